#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>A frame and its reply, in buffers that are reused. It is the link's from when it is sent until it is answered or void.</summary>
    internal sealed class Exchange
    {
        public ulong Tick { get; set; }

        public FrameWriter Frame { get; } = new FrameWriter();

        public List<SentBatch> Batches { get; } = new List<SentBatch>();

        /// <summary>An encoded RunResponse.</summary>
        public Growable<byte> Reply { get; } = new Growable<byte>();
    }

    /// <summary>What the answer to a batch is read by.</summary>
    internal readonly struct SentBatch
    {
        public SentBatch(AgentTable table, Plan plan, SentOrder order) => (Table, Plan, Order) = (table, plan, order);

        public AgentTable Table { get; }

        public Plan Plan { get; }

        public SentOrder Order { get; }
    }

    /// <summary>A plan's ids as they were sent. Batches share one for as long as no agent comes or goes.</summary>
    internal sealed class SentOrder
    {
        public Growable<ulong> Agents { get; } = new Growable<ulong>();

        public int BatchesInFlight { get; set; }
    }
}
