#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;

namespace Ergo
{
    /// <summary>The agents of one plan, in the order of their arrays, with their latest decisions.</summary>
    internal sealed class AgentTable
    {
        /// <summary>Every sense that any version of the plan has had.</summary>
        private readonly List<Sense> senses = new List<Sense>();
        private readonly Dictionary<string, Sense> sensesByName = new Dictionary<string, Sense>();
        private readonly List<SentOrder> orders = new List<SentOrder>();

        /// <summary>Those of earlier versions, which a running game may go on signalling.</summary>
        private readonly HashSet<string> formerDrives = new HashSet<string>();

        /// <summary>The ids of the last batch sent, for as long as <see cref="Agents"/> equals them.</summary>
        private SentOrder? orderAsSent;

        public AgentTable(Plan plan, Pending pending)
        {
            Plan = plan;
            EncodedName = Encoding.UTF8.GetBytes(plan.Name);
            Follow(plan, pending);
        }

        public byte[] EncodedName { get; }

        /// <summary>The version that the next frame is for.</summary>
        public Plan Plan { get; private set; }

        /// <summary>The version that the world will have once it has applied the frames in flight.</summary>
        public Plan? SentPlan { get; private set; }

        /// <summary>The game chose the version, so newer ones are not followed.</summary>
        public bool Pinned { get; set; }

        /// <summary>A version that the server would not move to.</summary>
        public ulong RefusedVersion { get; set; }

        public Growable<ulong> Agents { get; } = new Growable<ulong>();

        public Decided Decided { get; } = new Decided();

        /// <summary>Those that the frame being written spawns.</summary>
        public Growable<ulong> Spawns { get; } = new Growable<ulong>();

        /// <summary>A world takes up a plan only when it first has agents for it.</summary>
        public bool TakesPart => SentPlan != null || Agents.Count > 0;

        /// <summary>The size of the next batch, but for names and lengths.</summary>
        public int ArrayBytes
        {
            get
            {
                int bytes = orderAsSent == null ? Agents.Count * sizeof(ulong) : 0;
                foreach (Sense sense in senses)
                {
                    bytes += sense.ArrayBytes;
                }
                return bytes;
            }
        }

        public Sense SenseNamed(string name) => sensesByName.TryGetValue(name, out Sense? sense)
            ? sense
            : throw Spelling.Unknown($"the plan \"{Plan.Name}\"", "sense", name, Plan.Senses.Select(known => known.Name));

        /// <summary>False for a drive that only earlier versions had. Throws for one that none had.</summary>
        public bool StillHasDrive(string drive)
        {
            bool has = Plan.HasDrive(drive);
            return has || formerDrives.Contains(drive) ? has : throw Spelling.Unknown($"the plan \"{Plan.Name}\"", "drive", drive, Plan.Drives.Distinct());
        }

        public void Follow(Plan plan, Pending pending)
        {
            senses.ForEach(sense => sense.InPlan = false);
            foreach (SenseInfo info in plan.Senses)
            {
                if (!sensesByName.TryGetValue(info.Name, out Sense? sense))
                {
                    senses.Add(sensesByName[info.Name] = sense = new Sense(info));
                }
                SenseInfo old = sense.Info;
                sense.Follow(info);
                pending.Translate(sense, old);
            }
            formerDrives.UnionWith(Plan.Drives);
            Plan = plan;
        }

        /// <summary>Returns the agent's position.</summary>
        public int Push(ulong agent)
        {
            int position = Agents.Count;
            Agents.Add(agent);
            Decided.Push();
            foreach (Sense sense in senses)
            {
                if (sense.HasArray)
                {
                    sense.Put(position, sense.Info.Start);
                }
            }
            orderAsSent = null;
            return position;
        }

        public void SwapRemove(int position)
        {
            Decided.SwapRemove(position, Agents[position]);
            Agents.SwapRemove(position);
            foreach (Sense sense in senses)
            {
                sense.SwapRemove(position);
            }
            orderAsSent = null;
        }

        /// <summary>The world is as the latest decisions left it, and no frame is in flight.</summary>
        public void ForgetSent() => (SentPlan, orderAsSent) = (Decided.Plan, null);

        public SentBatch MoveBatchTo(FrameWriter frame)
        {
            int batch = frame.BeginBatch(Plan.Name, Agents.Span, sameAgents: orderAsSent != null, ArrayBytes);
            foreach (Sense sense in senses)
            {
                sense.MoveArrayTo(frame);
            }
            frame.End(batch);
            if (orderAsSent == null)
            {
                orderAsSent = UnusedOrder();
                orderAsSent.Agents.CopyFrom(Agents.Span);
            }
            orderAsSent.BatchesInFlight++;
            SentPlan = Plan;
            return new SentBatch(this, Plan, orderAsSent);
        }

        public void TakeDecisions(ulong tick, in SentBatch batch, ReadOnlySpan<ushort> behaviours, ReadOnlySpan<byte> starts, Seats seats)
        {
            ReadOnlySpan<ulong> sentAgents = batch.Order.Agents.Span;
            if (behaviours.Length != sentAgents.Length || starts.Length != sentAgents.Length)
            {
                throw ErgoException.OutOfTurn();
            }
            Decided.BeginTick(tick, batch.Plan);
            if (batch.Order == orderAsSent)
            {
                Decided.TakeAll(behaviours, starts);
                return;
            }
            // The wire's bytes may be unaligned, which some processors cannot read in place.
            ReadOnlySpan<byte> bytes = MemoryMarshal.AsBytes(behaviours);
            for (int sent = 0; sent < sentAgents.Length; sent++)
            {
                bool unmoved = sent < Agents.Count && Agents[sent] == sentAgents[sent] && Decided.WasDecidedEarlier(sent);
                if ((unmoved ? sent : seats.FindAsOf(tick, sentAgents[sent])?.Position) is { } position)
                {
                    Decided.TakeOne(position, (ushort)(bytes[2 * sent] | bytes[2 * sent + 1] << 8), starts[sent]);
                }
            }
        }

        public Decision? DecisionAt(int position) => Decided.At(position, Agents[position]);

        private SentOrder UnusedOrder()
        {
            foreach (SentOrder order in orders)
            {
                if (order.BatchesInFlight == 0)
                {
                    return order;
                }
            }
            orders.Add(new SentOrder());
            return orders[orders.Count - 1];
        }
    }
}
