#nullable enable
using System;

namespace Ergo
{
    /// <summary>Saves of open worlds, which hold a tick that the game has seen or else fail.</summary>
    internal static class ExactSave
    {
        /// <summary>Between two looks at a world that is still being replayed.</summary>
        private static readonly TimeSpan Pause = TimeSpan.FromMilliseconds(50);

        /// <summary>For the client's call, during which the game may go on ticking.</summary>
        public static byte[] AsSeen(Caller caller, string world, Progress progress, Wait wait) =>
            Save(world, progress, () => progress.SeenTick, () => caller.Export(world, progress.Lease, wait), wait);

        /// <summary>For the world's call, which waits for a server that is away.</summary>
        public static byte[] AtTick(Caller caller, string world, Progress progress, ulong tick, Wait wait) =>
            Save(world, progress, () => tick, () => ExportUnlessAway(caller, world, progress.Lease, wait), wait);

        public static ErgoException FramesInFlight(string world) => ErgoException.Mistake(
            $"the world \"{world}\" has frames in flight, so a save would hold ticks that the game has not seen; "
            + "tick until none is in flight, and then save");

        /// <summary>After a server's crash the world is behind, until its stream has replayed what was lost.</summary>
        private static byte[] Save(string world, Progress progress, Func<ulong> seenTick, Func<(byte[]?, ulong?)> export, Wait wait)
        {
            while (true)
            {
                ulong seenBefore = seenTick();
                (byte[]? saved, ulong? tick) = UnlessEnded(progress, export);
                if (tick > seenTick())
                {
                    throw FramesInFlight(world);
                }
                if (saved != null && (tick == null || tick >= seenBefore))
                {
                    return saved;
                }
                wait.Wakeup.SleepUntil(Deadline.After(Pause).OrSooner(wait.Deadline));
                if (wait.Deadline.MillisecondsLeft == 0)
                {
                    throw new ErgoException(ErrorKind.Timeout, $"the world \"{world}\" has not come back to tick {seenBefore} in time");
                }
            }
        }

        /// <summary>A world that has ended may be another's now, whatever its tick.</summary>
        private static T UnlessEnded<T>(Progress progress, Func<T> export)
        {
            try
            {
                T exported = export();
                return progress.Ending is { } ending ? throw ending : exported;
            }
            catch (ErgoException error) when (progress.Ending is { } ending && ending != error)
            {
                throw ending;
            }
            catch (ErgoException error) when (error.Code == GrpcStatus.Aborted)
            {
                throw error.AsFinal();
            }
        }

        private static (byte[]?, ulong?) ExportUnlessAway(Caller caller, string world, ulong lease, Wait wait)
        {
            try
            {
                return caller.Export(world, lease, wait);
            }
            catch (ErgoException error)
                when (error.Kind == ErrorKind.Unreachable || error.Code is GrpcStatus.Unavailable or GrpcStatus.Unknown or GrpcStatus.Cancelled)
            {
                return default;
            }
        }
    }
}
