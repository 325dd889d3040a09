#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>The latest decisions of one plan's agents, and those of the tick before, by position.</summary>
    internal sealed class Decided
    {
        private const ushort Undecided = ushort.MaxValue;

        /// <summary>Few agents start or stop on a tick, so they are passed over this many at a time.</summary>
        private const int Stride = 32;

        private readonly Growable<byte> started = new Growable<byte>();
        private OneTick latest = new OneTick(), earlier = new OneTick();

        /// <summary>The running decisions of despawned agents that will stop on the next tick.</summary>
        private Growable<Decision> departing = new Growable<Decision>();

        /// <summary>The running decisions of despawned agents that stopped on the latest tick.</summary>
        public Growable<Decision> Departed { get; private set; } = new Growable<Decision>();

        /// <summary>The version that <see cref="Behaviours"/> index. Null until the world has the plan.</summary>
        public Plan? Plan { get => latest.Plan; set => latest.Plan = value; }

        public ReadOnlySpan<ushort> Behaviours => latest.Numbers.Span;

        public void Push()
        {
            latest.Numbers.Add(Undecided);
            earlier.Numbers.Add(Undecided);
            started.Add(0);
        }

        public void SwapRemove(int position, ulong agent)
        {
            if (StoppedAt(position, agent) is { } stopped)
            {
                Departed.Add(stopped);
            }
            if (latest.RunningAt(position, agent) is { } running)
            {
                departing.Add(running);
            }
            latest.Numbers.SwapRemove(position);
            earlier.Numbers.SwapRemove(position);
            started.SwapRemove(position);
        }

        /// <summary>The latest behaviours become the earlier ones. Then take all, or one for each agent in the batch.</summary>
        public void BeginTick(ulong tick, Plan plan)
        {
            (latest, earlier, Departed, departing) = (earlier, latest, departing, Departed);
            (latest.Tick, latest.Plan) = (tick, plan);
            departing.Clear();
        }

        public void TakeAll(ReadOnlySpan<ushort> numbers, ReadOnlySpan<byte> starts)
        {
            latest.Numbers.CopyFrom(numbers);
            started.CopyFrom(starts);
        }

        public void TakeOne(int position, ushort number, byte starts) => (latest.Numbers[position], started[position]) = (number, starts);

        public bool WasDecidedEarlier(int position) => earlier.Numbers[position] != Undecided;

        public Decision? At(int position, ulong agent) =>
            latest.At(position) is { } behaviour ? new Decision(agent, behaviour, started[position] != 0, latest.Tick) : default(Decision?);

        /// <summary>The earlier decision, if it was running and is over.</summary>
        public Decision? StoppedAt(int position, ulong agent) => GoesOn(position) ? null : earlier.RunningAt(position, agent);

        /// <summary>The first position from this one whose action starts, or the number of agents.</summary>
        public int NextStarted(int position)
        {
            while (position < started.Count && started[position] == 0)
            {
                position = PassQuietStrides(position + 1, startsOnly: true);
            }
            return position;
        }

        /// <summary>The first position from this one whose behaviour does not go on, or the number of agents.</summary>
        public int NextChanged(int position)
        {
            while (position < started.Count && GoesOn(position))
            {
                position = latest.Plan == earlier.Plan ? PassQuietStrides(position + 1, startsOnly: false) : position + 1;
            }
            return position;
        }

        private bool GoesOn(int position)
        {
            if (started[position] != 0)
            {
                return false;
            }
            if (latest.Plan == earlier.Plan)
            {
                return latest.Numbers[position] == earlier.Numbers[position];
            }
            return latest.At(position) is { } now && earlier.At(position) is { } before
                && now.Status == before.Status && now.Drive == before.Drive && now.Action == before.Action;
        }

        /// <summary>By words and not vectors, which Mono and IL2CPP would take an item at a time.</summary>
        private int PassQuietStrides(int position, bool startsOnly)
        {
            const int FlagWords = Stride / sizeof(ulong), NumberWords = FlagWords * sizeof(ushort);
            if (position % Stride != 0)
            {
                return position;
            }
            ReadOnlySpan<ulong> flags = MemoryMarshal.Cast<byte, ulong>(started.Span);
            ReadOnlySpan<ulong> now = MemoryMarshal.Cast<ushort, ulong>(latest.Numbers.Span);
            ReadOnlySpan<ulong> before = MemoryMarshal.Cast<ushort, ulong>(earlier.Numbers.Span);
            int stride = position / Stride;
            for (int strides = started.Count / Stride; stride < strides; stride++)
            {
                int first = stride * FlagWords;
                ulong changes = flags[first] | flags[first + 1] | flags[first + 2] | flags[first + 3];
                for (int word = stride * NumberWords; !startsOnly && word < (stride + 1) * NumberWords; word++)
                {
                    changes |= now[word] ^ before[word];
                }
                if (changes != 0)
                {
                    break;
                }
            }
            return stride * Stride;
        }

        private sealed class OneTick
        {
            public Growable<ushort> Numbers { get; } = new Growable<ushort>();

            public Plan? Plan { get; set; }

            public ulong Tick { get; set; }

            public PlanBehaviour? At(int position) => Plan != null && Numbers[position] < Plan.Table.Length ? Plan.Table[Numbers[position]] : null;

            public Decision? RunningAt(int position, ulong agent) =>
                At(position) is { Status: AgentStatus.Running } behaviour ? new Decision(agent, behaviour, started: false, Tick) : default(Decision?);
        }
    }
}
