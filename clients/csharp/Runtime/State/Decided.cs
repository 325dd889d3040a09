#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>The latest decisions of one plan's agents in one layer, and those of the tick before, by position.</summary>
    internal sealed class Decided
    {
        private const ushort Undecided = ushort.MaxValue;

        /// <summary>Few agents start or stop on a tick, so they are passed over this many at a time.</summary>
        private const int Stride = 32;

        private readonly Growable<byte> started = new Growable<byte>();
        private readonly Growable<ulong> agents;
        private OneTick latest, earlier;

        /// <summary>The running decisions of despawned agents that will stop on the next tick.</summary>
        private Growable<Decision> departing = new Growable<Decision>();

        /// <summary>It reads <paramref name="agents"/>, which are its table's.</summary>
        public Decided(string layer, Growable<ulong> agents)
        {
            (Layer, this.agents, latest, earlier) = (layer, agents, new OneTick(agents), new OneTick(agents));
            while (Count < agents.Count)
            {
                Push();
            }
        }

        public string Layer { get; }

        public int Count => started.Count;

        /// <summary>The running decisions of despawned agents that stopped on the latest tick.</summary>
        public Growable<Decision> Departed { get; private set; } = new Growable<Decision>();

        /// <summary>The version that <see cref="Behaviours"/> index. Null until the world has the plan.</summary>
        public Plan? Plan { get => latest.Plan; set => latest.Plan = value; }

        public ReadOnlySpan<ushort> Behaviours => latest.Numbers.Span;

        /// <summary>A number means the same behaviour on both ticks.</summary>
        private bool HasSameNumbers => latest.Plan == earlier.Plan && latest.Foreign.Count == 0 && earlier.Foreign.Count == 0;

        public void Push()
        {
            latest.Numbers.Add(Undecided);
            earlier.Numbers.Add(Undecided);
            started.Add(0);
        }

        /// <summary>For an agent that is about to leave the world.</summary>
        public void NoteDeparture(int position)
        {
            if (StoppedAt(position) is { } stopped)
            {
                Departed.Add(stopped);
            }
            if (RunningAt(latest, position) is { } running)
            {
                departing.Add(running);
            }
        }

        /// <summary>For an agent that is about to leave for a new position in another table.</summary>
        public void HandOver(int position, Decided other, int otherPosition)
        {
            latest.HandOver(position, other.latest);
            earlier.HandOver(position, other.earlier);
            other.started[otherPosition] = started[position];
        }

        /// <summary>Call it while the table still has the agent.</summary>
        public void SwapRemove(int position)
        {
            latest.SwapRemove(position);
            earlier.SwapRemove(position);
            started.SwapRemove(position);
        }

        /// <summary>The latest behaviours become the earlier ones. Unless it will take all, no agent is decided until it is taken.</summary>
        public void BeginTick(ulong tick, Plan? plan, bool willTakeAll)
        {
            (latest, earlier, Departed, departing) = (earlier, latest, departing, Departed);
            (latest.Tick, latest.Plan) = (tick, plan);
            latest.Foreign.Clear();
            departing.Clear();
            if (!willTakeAll)
            {
                latest.Numbers.Span.Fill(Undecided);
                started.Span.Clear();
            }
        }

        public void TakeAll(ReadOnlySpan<byte> numbers, ReadOnlySpan<byte> starts)
        {
            numbers.CopyTo(MemoryMarshal.AsBytes(latest.Numbers.Span));
            starts.CopyTo(started.Span);
        }

        public void TakeForeign(int position, ulong agent, (PlanBehaviour, ulong) decided, byte starts) =>
            (latest.Foreign[agent], started[position]) = (decided, starts);

        /// <summary>For an agent whose action is under way, and is new to the game.</summary>
        public void CountAsStarted(int position) => started[position] = (byte)(RunningAt(latest, position) == null ? 0 : 1);

        public void TakeOne(int position, ushort number, byte starts) => (latest.Numbers[position], started[position]) = (number, starts);

        public bool WasDecidedEarlier(int position) => earlier.Numbers[position] != Undecided;

        public Decision? At(int position, LayerArguments? arguments) => latest.At(position, out ulong tick) is { } behaviour
            ? new Decision(agents[position], behaviour, started[position] != 0, tick, Layer, arguments?.Of(agents[position]) ?? default)
            : default(Decision?);

        /// <summary>The earlier decision, if it was running and is over.</summary>
        public Decision? StoppedAt(int position) => GoesOn(position) ? null : RunningAt(earlier, position);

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
                position = HasSameNumbers ? PassQuietStrides(position + 1, startsOnly: false) : position + 1;
            }
            return position;
        }

        private bool GoesOn(int position)
        {
            if (started[position] != 0)
            {
                return false;
            }
            if (HasSameNumbers)
            {
                return latest.Numbers[position] == earlier.Numbers[position];
            }
            return latest.At(position, out _) is { } now && earlier.At(position, out _) is { } before && now.IsSameAs(before);
        }

        private Decision? RunningAt(OneTick when, int position) => when.At(position, out ulong tick) is { Status: AgentStatus.Running } behaviour
            ? new Decision(agents[position], behaviour, started: false, tick, Layer)
            : default(Decision?);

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
            private readonly Growable<ulong> agents;

            public OneTick(Growable<ulong> agents) => this.agents = agents;

            /// <summary>By agent, for those that have been moved here, and that this tick still had in another plan.</summary>
            public Dictionary<ulong, (PlanBehaviour Behaviour, ulong Tick)> Foreign { get; } = new Dictionary<ulong, (PlanBehaviour, ulong)>();

            public Growable<ushort> Numbers { get; } = new Growable<ushort>();

            public Plan? Plan { get; set; }

            public ulong Tick { get; set; }

            /// <summary>With the tick that it was decided on.</summary>
            public PlanBehaviour? At(int position, out ulong tick)
            {
                tick = Tick;
                if (Numbers[position] != Undecided)
                {
                    return Plan?.BehaviourNumbered(Numbers[position]);
                }
                Foreign.TryGetValue(agents[position], out (PlanBehaviour Behaviour, ulong Tick) foreign);
                tick = foreign.Tick;
                return foreign.Behaviour;
            }

            public void HandOver(int position, OneTick other)
            {
                if (At(position, out ulong tick) is { } behaviour)
                {
                    other.Foreign[agents[position]] = (behaviour, tick);
                }
            }

            public void SwapRemove(int position)
            {
                Foreign.Remove(agents[position]);
                Numbers.SwapRemove(position);
            }
        }
    }
}
