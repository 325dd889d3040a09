#nullable enable
using System.Collections.Generic;
using System.Threading;

namespace Ergo
{
    /// <summary>How far an open world has come, for any thread. A save is held against it.</summary>
    internal sealed class Progress
    {
        private long seenTick;
        private volatile ErgoException? ending;

        public ulong Lease { get; } = Requests.NewLease();

        /// <summary>The tick of the last answer that the game has taken.</summary>
        public ulong SeenTick { get => (ulong)Interlocked.Read(ref seenTick); set => Interlocked.Exchange(ref seenTick, (long)value); }

        /// <summary>The final error, as soon as it is known. The game may not have been told yet.</summary>
        public ErgoException? Ending { get => ending; set => ending = value; }
    }

    /// <summary>The worlds that one client has open, for any thread.</summary>
    internal sealed class OpenWorlds
    {
        private readonly Dictionary<string, Progress> worlds = new Dictionary<string, Progress>();

        public Progress? Find(string world)
        {
            lock (worlds)
            {
                return worlds.TryGetValue(world, out Progress? progress) ? progress : null;
            }
        }

        public void Add(string world, Progress progress)
        {
            lock (worlds)
            {
                Supersede(world);
                worlds.Add(world, progress);
            }
        }

        public void Remove(string world, Progress progress)
        {
            lock (worlds)
            {
                if (Find(world) == progress)
                {
                    worlds.Remove(world);
                }
            }
        }

        /// <summary>This client has itself opened the world again, or replaced it.</summary>
        public void Supersede(string world)
        {
            lock (worlds)
            {
                if (worlds.Remove(world, out Progress? progress))
                {
                    progress.Ending ??= new ErgoException(ErrorKind.TakenOver, $"the world \"{world}\" was opened again or replaced");
                }
            }
        }
    }
}
