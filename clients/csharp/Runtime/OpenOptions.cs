#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>What to do about a world of the same name.</summary>
    public enum OpenMode
    {
        /// <summary>Resume it, or create one if there is none.</summary>
        ResumeOrCreate = 0,
        /// <summary>Resume it, and fail if there is none.</summary>
        Existing = 1,
        /// <summary>Discard it.</summary>
        Fresh = 2,
    }

    /// <summary>How to open a world. Changes made after opening have no effect on it.</summary>
    public sealed class OpenOptions
    {
        internal const int DefaultTickRate = 30;
        private const int MostInFlight = 64;

        /// <summary>The plans to fetch, so that agents can be spawned with them.</summary>
        public IList<string> Plans { get; private set; } = new List<string>();

        /// <summary>By default a world is resumed, or created if there is none.</summary>
        public OpenMode Mode { get; set; }

        /// <summary>Whether to move to each new version of a plan as it appears. The default is true.</summary>
        public bool FollowPlans { get; set; } = true;

        /// <summary>
        /// Whether a drive whose steps are unchanged goes on through a new version. The default is true. With false, every action starts again.
        /// </summary>
        public bool KeepRunning { get; set; } = true;

        /// <summary>For a new world: the seed that settles ties.</summary>
        public ulong Seed { get; set; }

        /// <summary>For a new world: the ticks per second that turn a plan's durations into ticks. The default is 30.</summary>
        public int TickRate { get; set; } = DefaultTickRate;

        /// <summary>For a new world: never stored, so it does not outlive its server.</summary>
        public bool Ephemeral { get; set; }

        /// <summary>
        /// How many frames may await their answers at once, from 1 to 64. The default is 1. A loop of Poll and Send needs enough
        /// for the steps of a round trip, and for those that come in a burst, as Unity's fixed steps do. 16 suits 60 steps a second.
        /// </summary>
        public int MaxInFlight { get; set; } = 1;

        /// <summary>How long opening, a tick, saving or closing waits, reconnecting included. The default is 30 s.</summary>
        public TimeSpan Deadline { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How long a server may leave a request unanswered before the client reconnects. The default is 10 s.</summary>
        public TimeSpan Patience { get; set; } = TimeSpan.FromSeconds(10);

        /// <summary>The most bytes of frames to keep for a replay. The default is 256 MiB.</summary>
        public int LogBytes { get; set; } = 256 << 20;

        /// <summary>
        /// Where notices go, in place of standard error or Unity's console. It is called on the game's
        /// thread, from Tick, Send, Poll, UsePlan, Close and Dispose.
        /// </summary>
        public Action<Notice>? OnNotice { get; set; }

        internal OpenOptions CheckedCopy(string world)
        {
            if (TickRate < 0 || LogBytes < 0 || !Ergo.Deadline.CanBeAfter(Deadline) || !Ergo.Deadline.CanBeAfter(Patience))
            {
                throw ErgoException.Mistake("TickRate and LogBytes cannot be negative, and Deadline and Patience must be above zero");
            }
            if (MaxInFlight < 1 || MaxInFlight > MostInFlight)
            {
                throw ErgoException.Mistake($"MaxInFlight must be from 1 to {MostInFlight}, not {MaxInFlight}");
            }
            var copy = (OpenOptions)MemberwiseClone();
            copy.Plans = new List<string>(Plans);
            copy.OnNotice ??= notice => Warn($"ergo: world \"{world}\": {notice}");
            return copy;
        }

        private static void Warn(string text) =>
#if UNITY_5_3_OR_NEWER
            UnityEngine.Debug.LogWarning(text);
#else
            Console.Error.WriteLine(text);
#endif
    }
}
