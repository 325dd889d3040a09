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
        private const ushort Undecided = ushort.MaxValue;

        /// <summary>Every sense that any version of the plan has had.</summary>
        private readonly List<Sense> senses = new List<Sense>();
        private readonly Dictionary<string, Sense> sensesByName = new Dictionary<string, Sense>();
        private readonly Growable<byte> started = new Growable<byte>();

        /// <summary>Those of earlier versions, which a running game may go on signalling.</summary>
        private readonly HashSet<string> formerDrives = new HashSet<string>();

        public AgentTable(Plan plan, Pending pending)
        {
            Plan = SentPlan = plan;
            EncodedName = Encoding.UTF8.GetBytes(plan.Name);
            Follow(plan, pending);
        }

        public byte[] EncodedName { get; }

        /// <summary>The version that the next frame is for.</summary>
        public Plan Plan { get; private set; }

        /// <summary>The version that the frame in flight is for.</summary>
        public Plan SentPlan { get; private set; }

        /// <summary>The version that the world uses, which made <see cref="Behaviours"/>.</summary>
        public Plan? ServerPlan { get; set; }

        /// <summary>The game chose the version, so newer ones are not followed.</summary>
        public bool Pinned { get; set; }

        /// <summary>A version that the server would not move to.</summary>
        public ulong RefusedVersion { get; set; }

        public Growable<ulong> Agents { get; } = new Growable<ulong>();

        public Growable<ushort> Behaviours { get; } = new Growable<ushort>();

        /// <summary>Those whose spawn waits for the next frame, and any that have been despawned since.</summary>
        public Growable<ulong> Spawns { get; } = new Growable<ulong>();

        /// <summary>The ids of the last batch sent.</summary>
        public Growable<ulong> SentAgents { get; } = new Growable<ulong>();

        public bool OrderAsSent { get; set; }

        /// <summary>A world takes up a plan only when it first has agents for it.</summary>
        public bool TakesPart => ServerPlan != null || Agents.Count > 0;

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
            Behaviours.Add(Undecided);
            started.Add(0);
            foreach (Sense sense in senses)
            {
                if (sense.HasArray)
                {
                    sense.Put(position, sense.Info.Start);
                }
            }
            OrderAsSent = false;
            return position;
        }

        public void SwapRemove(int position)
        {
            Agents.SwapRemove(position);
            Behaviours.SwapRemove(position);
            started.SwapRemove(position);
            foreach (Sense sense in senses)
            {
                sense.SwapRemove(position);
            }
            OrderAsSent = false;
        }

        public void MoveBatchTo(FrameWriter frame)
        {
            int batch = frame.BeginBatch(Plan.Name, Agents.Span, sameAgents: OrderAsSent);
            foreach (Sense sense in senses)
            {
                sense.MoveArrayTo(frame);
            }
            frame.End(batch);
            if (!OrderAsSent)
            {
                SentAgents.CopyFrom(Agents.Span);
            }
            (SentPlan, OrderAsSent) = (Plan, true);
        }

        public void TakeDecisions(ReadOnlySpan<ushort> behaviours, ReadOnlySpan<byte> starts, Seats seats)
        {
            if (behaviours.Length != SentAgents.Count || starts.Length != SentAgents.Count)
            {
                throw ErgoException.OutOfTurn();
            }
            ServerPlan = SentPlan;
            if (OrderAsSent)
            {
                Behaviours.CopyFrom(behaviours);
                started.CopyFrom(starts);
                return;
            }
            // The wire's bytes may be unaligned, which some processors cannot read in place.
            ReadOnlySpan<byte> bytes = MemoryMarshal.AsBytes(behaviours);
            for (int sent = 0; sent < SentAgents.Count; sent++)
            {
                bool unmoved = sent < Agents.Count && Agents[sent] == SentAgents[sent] && Behaviours[sent] != Undecided;
                if ((unmoved ? sent : seats.FindSent(SentAgents[sent])?.Position) is { } position)
                {
                    Behaviours[position] = (ushort)(bytes[2 * sent] | bytes[2 * sent + 1] << 8);
                    started[position] = starts[sent];
                }
            }
        }

        public Decision? DecisionAt(int position)
        {
            ushort index = Behaviours[position];
            return ServerPlan != null && index < ServerPlan.Table.Length
                ? new Decision(Agents[position], ServerPlan.Table[index], started[position] != 0)
                : default(Decision?);
        }

        /// <summary>The first position from this one whose action starts, or the number of agents.</summary>
        public int NextStarted(int position)
        {
            ReadOnlySpan<byte> flags = started.Span;
            while (position < flags.Length && flags[position] == 0)
            {
                position++;
            }
            return position;
        }
    }
}
