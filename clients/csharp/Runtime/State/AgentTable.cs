#nullable enable
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Ergo
{
    /// <summary>The agents of one plan, in the order of their arrays, with their latest decisions.</summary>
    internal sealed class AgentTable
    {
        private readonly List<SentOrder> orders = new List<SentOrder>();

        /// <summary>Those of earlier versions, and of plans that its agents have left, which a running game may go on signalling.</summary>
        private readonly HashSet<string> formerDrives = new HashSet<string>();

        /// <summary>The ids of the last batch sent, for as long as <see cref="Agents"/> equals them.</summary>
        private SentOrder? orderAsSent;

        public AgentTable(Plan plan, Pending pending)
        {
            (Plan, Senses) = (plan, new Senses(plan.Name));
            Layers.Add(new Decided("", Agents));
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

        public Senses Senses { get; }

        /// <summary>The main layer, and then every other that one of its agents has been decided in.</summary>
        public List<Decided> Layers { get; } = new List<Decided>();

        public Decided Main => Layers[0];

        /// <summary>Those that the frame being written spawns, or later those that it moves here.</summary>
        public Growable<ulong> Joiners { get; } = new Growable<ulong>();

        /// <summary>The next frame must name the version, if the table takes part.</summary>
        public bool HasUnsentVersion => SentPlan?.Version != Plan.Version;

        /// <summary>A world takes up a plan only when it first has agents for it.</summary>
        public bool TakesPart => SentPlan != null || Agents.Count > 0;

        /// <summary>The size of the next batch, but for names and lengths.</summary>
        public int ArrayBytes
        {
            get
            {
                int bytes = orderAsSent == null ? Agents.Count * sizeof(ulong) : 0;
                foreach (Sense sense in Senses.All)
                {
                    bytes += sense.ArrayBytes;
                }
                return bytes;
            }
        }

        public Decided? FindLayer(string name)
        {
            for (int number = 0; number < Layers.Count; number++)
            {
                if (Layers[number].Layer == name)
                {
                    return Layers[number];
                }
            }
            return null;
        }

        /// <summary>It adds the layer if need be.</summary>
        public Decided LayerNamed(string name)
        {
            if (!(FindLayer(name) is { } layer))
            {
                Layers.Add(layer = new Decided(name, Agents));
            }
            return layer;
        }

        /// <summary>False for a drive that only earlier versions had. Throws for one that none had.</summary>
        public bool StillHasDrive(string drive)
        {
            bool has = Plan.HasDrive(drive);
            return has || formerDrives.Contains(drive) ? has : throw Spelling.Unknown($"the plan \"{Plan.Name}\"", "drive", drive, Plan.Drives.Distinct());
        }

        public void Follow(Plan plan, Pending pending)
        {
            Senses.Follow(plan, pending);
            RememberDrives(Plan);
            Plan = plan;
        }

        public void RememberDrives(Plan plan)
        {
            foreach (PlanBehaviour behaviour in plan.Table)
            {
                if (behaviour.Drive.Length > 0)
                {
                    formerDrives.Add(behaviour.Drive);
                }
            }
        }

        /// <summary>
        /// Turns the waiting arrays into single values. They have none for an agent that is about to join,
        /// and the starting value would wipe out its own.
        /// </summary>
        public void SpillArrays(Pending pending)
        {
            foreach (Sense sense in Senses.All)
            {
                for (int position = 0; sense.HasArray && position < Agents.Count; position++)
                {
                    pending.Set(Agents[position], sense, sense.At(position));
                }
                sense.DropArray();
            }
        }

        /// <summary>Returns the agent's position.</summary>
        public int Push(ulong agent)
        {
            int position = Agents.Count;
            Agents.Add(agent);
            foreach (Decided layer in Layers)
            {
                layer.Push();
            }
            foreach (Sense sense in Senses.All)
            {
                if (sense.HasArray)
                {
                    sense.Put(position, sense.Start);
                }
            }
            orderAsSent = null;
            return position;
        }

        public void SwapRemove(int position)
        {
            foreach (Decided layer in Layers)
            {
                layer.SwapRemove(position);
            }
            Agents.SwapRemove(position);
            foreach (Sense sense in Senses.All)
            {
                sense.SwapRemove(position);
            }
            orderAsSent = null;
        }

        /// <summary>The world is as the latest decisions left it, and no frame is in flight.</summary>
        public void ForgetSent() => (SentPlan, orderAsSent) = (Main.Plan, null);

        public SentBatch MoveBatchTo(FrameWriter frame)
        {
            int batch = frame.BeginBatch(Plan.Name, Agents.Span, sameAgents: orderAsSent != null, ArrayBytes);
            foreach (Sense sense in Senses.All)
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
            var sent = new SentBatch(this, Plan, orderAsSent, HasUnsentVersion);
            SentPlan = Plan;
            return sent;
        }

        /// <summary>No agent has come or gone since.</summary>
        public bool IsAsSent(in SentBatch batch) => batch.Order == orderAsSent;

        /// <summary>Begins a tick in every layer, with this table's batch if the frame had one.</summary>
        public void BeginTick(ulong tick, SentBatch? batch)
        {
            Plan? plan = batch?.Plan ?? Main.Plan;
            for (int number = 0; batch != null && number < plan!.Layers.Count; number++)
            {
                LayerNamed(plan.Layers[number]);
            }
            bool isWhole = batch is { } sent && IsAsSent(sent);
            foreach (Decided layer in Layers)
            {
                layer.BeginTick(tick, plan, willTakeAll: isWhole && (layer == Main || plan!.Layers.Contains(layer.Layer)));
            }
        }

        public void CountAsStarted(int position)
        {
            foreach (Decided layer in Layers)
            {
                layer.CountAsStarted(position);
            }
        }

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
