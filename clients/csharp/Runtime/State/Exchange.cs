#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>A frame and its reply, in buffers that are reused. It is the link's from when it is sent until it is answered or void.</summary>
    internal sealed class Exchange
    {
        public ulong Tick { get; set; }

        public FrameWriter Frame { get; } = new FrameWriter();

        /// <summary>The same frame in fewer bytes, once a remote world's thread has written it. A rejection takes back the whole one.</summary>
        public FrameWriter Thin { get; } = new FrameWriter();

        /// <summary>What the frame's rows and signals hold, for a remote world to pack.</summary>
        public Growable<SingleValue> Values { get; } = new Growable<SingleValue>();

        public Growable<(ulong Agent, Signal Signal)> Signals { get; } = new Growable<(ulong, Signal)>();

        public List<SentBatch> Batches { get; } = new List<SentBatch>();

        public List<(ulong Agent, byte[] Bytes)> Imported { get; } = new List<(ulong, byte[])>();

        /// <summary>Each with the seat that it had.</summary>
        public List<(ulong Agent, Seat Seat)> Exported { get; } = new List<(ulong, Seat)>();

        public List<(ulong Agent, AgentTable From, AgentTable To)> Replanned { get; } = new List<(ulong, AgentTable, AgentTable)>();

        /// <summary>All that it despawns, exports or replans.</summary>
        public Growable<ulong> Leavers { get; } = new Growable<ulong>();

        /// <summary>Those whose actions are under way, and are new to the game.</summary>
        public List<ulong> Newcomers { get; } = new List<ulong>();

        /// <summary>An encoded RunResponse.</summary>
        public Growable<byte> Reply { get; } = new Growable<byte>();

        /// <summary>Makes it ready for another frame. Its reply can still be read.</summary>
        public void Retire()
        {
            foreach (SentBatch batch in Batches)
            {
                batch.Order.BatchesInFlight--;
            }
            Values.Clear();
            Signals.Clear();
            Batches.Clear();
            Imported.Clear();
            Exported.Clear();
            Replanned.Clear();
            Leavers.Clear();
            Newcomers.Clear();
        }
    }

    /// <summary>One value of a row, with its agent's place in the same frame's batches.</summary>
    internal readonly struct SingleValue
    {
        public SingleValue(ulong agent, in Seat seat, Sense sense, in Sensed value) =>
            (Agent, Table, Position, Sense, Value) = (agent, seat.Table, seat.Position, sense, value);

        public ulong Agent { get; }

        public AgentTable Table { get; }

        public int Position { get; }

        public Sense Sense { get; }

        public Sensed Value { get; }
    }

    /// <summary>What the answer to a batch is read by.</summary>
    internal readonly struct SentBatch
    {
        public SentBatch(AgentTable table, Plan plan, SentOrder order, bool changesVersion) =>
            (Table, Plan, Order, ChangesVersion) = (table, plan, order, changesVersion);

        public AgentTable Table { get; }

        public Plan Plan { get; }

        public SentOrder Order { get; }

        public bool ChangesVersion { get; }
    }

    /// <summary>A plan's ids as they were sent. Batches share one for as long as no agent comes or goes.</summary>
    internal sealed class SentOrder
    {
        public Growable<ulong> Agents { get; } = new Growable<ulong>();

        public int BatchesInFlight { get; set; }
    }
}
