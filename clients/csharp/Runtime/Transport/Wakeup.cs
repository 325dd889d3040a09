#nullable enable
using System;
using System.Diagnostics;
using System.Threading;

namespace Ergo
{
    /// <summary>Wakes one thread to look again at whatever it waits for. A call before the wait is not lost.</summary>
    internal sealed class Wakeup
    {
        private readonly object gate = new object();
        private bool woken;
        private bool cancelled;

        public void Wake()
        {
            lock (gate)
            {
                woken = true;
                Monitor.Pulse(gate);
            }
        }

        /// <summary>Makes every wait throw from now on.</summary>
        public void Cancel()
        {
            lock (gate)
            {
                cancelled = true;
                Monitor.Pulse(gate);
            }
        }

        /// <summary>Only cancelling cuts it short.</summary>
        public void SleepUntil(Deadline deadline)
        {
            while (Wait(deadline))
            {
            }
        }

        /// <summary>Returns false once the deadline has passed.</summary>
        public bool Wait(Deadline deadline)
        {
            lock (gate)
            {
                int milliseconds = deadline.MillisecondsLeft;
                if (!woken && !cancelled)
                {
                    Monitor.Wait(gate, milliseconds);
                }
                woken = false;
                return cancelled ? throw new OperationCanceledException() : milliseconds > 0;
            }
        }
    }

    internal readonly struct Deadline
    {
        private readonly double at;

        private Deadline(double at) => this.at = at;

        public static Deadline Never => new Deadline(double.PositiveInfinity);

        public int MillisecondsLeft => (int)Math.Clamp(Math.Ceiling(at - Now), 0, int.MaxValue);

        private static double Now => Stopwatch.GetTimestamp() * 1000.0 / Stopwatch.Frequency;

        public static bool CanBeAfter(TimeSpan span) => span > TimeSpan.Zero || span == Timeout.InfiniteTimeSpan;

        public static Deadline After(TimeSpan span) => span == Timeout.InfiniteTimeSpan ? Never : new Deadline(Now + span.TotalMilliseconds);

        public Deadline OrSooner(Deadline other) => at <= other.at ? this : other;
    }
}
