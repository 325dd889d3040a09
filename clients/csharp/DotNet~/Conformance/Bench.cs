#if NET
using System;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Ergo;

internal static class Bench
{
    private const int WindowTicks = 100;

    /// <summary>
    /// Microseconds a tick, actions begun, and bytes allocated a tick on the game's thread and in the whole process.
    /// The process's mean includes any growth of the replay log, and its median does not.
    /// </summary>
    public static string Run(ErgoWorld world, int ticks)
    {
        float[] levels = Enumerable.Range(0, world.Agents("survival").Length).Select(index => 150f + index % 200).ToArray();
        string[] senses = { "water", "food", "social" };
        long[] processByWindow = new long[(ticks + WindowTicks - 1) / WindowTicks + 1];
        long started = 0;
        var clock = Stopwatch.StartNew();
        long thread = -GC.GetAllocatedBytesForCurrentThread();
        for (int tick = 0; tick < ticks; tick++)
        {
            if (tick % WindowTicks == 0)
            {
                processByWindow[tick / WindowTicks] = GC.GetTotalAllocatedBytes(precise: true);
            }
            levels[tick % levels.Length] = 500 - levels[tick % levels.Length];
            foreach (string sense in senses)
            {
                world.SetFloats("survival", sense, levels);
            }
            world.Tick();
            foreach (Decision _ in world.Started)
            {
                started++;
            }
        }
        thread += GC.GetAllocatedBytesForCurrentThread();
        processByWindow[^1] = GC.GetTotalAllocatedBytes(precise: true);
        double microseconds = clock.Elapsed.TotalMicroseconds / ticks;
        long[] windows = processByWindow.Zip(processByWindow[1..], (before, after) => after - before).Order().ToArray();
        return $"{microseconds:F0} {started} game-thread={(double)thread / ticks:0.###} "
            + $"process-mean={windows.Sum() / ticks} process-median={windows[windows.Length / 2] / Math.Min(ticks, WindowTicks)}";
    }

    /// <summary>60 steps a second, in bursts. Returns how many were sent.</summary>
    public static int Pace(ErgoWorld world, int steps, int burst)
    {
        var clock = Stopwatch.StartNew();
        int sent = 0;
        for (int step = 0; step < steps; step++)
        {
            TimeSpan early = TimeSpan.FromSeconds((step - step % burst) / 60.0) - clock.Elapsed;
            if (early > TimeSpan.Zero)
            {
                Thread.Sleep(early);
            }
            while (world.Poll())
            {
            }
            sent += world.Send() ? 1 : 0;
        }
        return sent;
    }
}
#endif
