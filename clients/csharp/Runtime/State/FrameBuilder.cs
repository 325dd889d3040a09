#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    /// <summary>The game's picture of a world, and the frame that will bring the server up to it.</summary>
    internal sealed class FrameBuilder
    {
        private readonly FrameWriter writer = new FrameWriter();
        private readonly Growable<ulong> despawns = new Growable<ulong>();
        private readonly HashSet<ulong> seen = new HashSet<ulong>();

        /// <summary>The table of each batch in flight.</summary>
        private readonly List<AgentTable> batches = new List<AgentTable>();
        private ReadOnlyMemory<byte> inFlight;

        public List<AgentTable> Tables { get; } = new List<AgentTable>();

        public Seats Seats { get; } = new Seats();

        public Pending Pending { get; } = new Pending();

        /// <summary>Counts what would make a loop over decisions miss or repeat one.</summary>
        public int Upheavals { get; private set; }

        public AgentTable? FindTable(string plan)
        {
            foreach (AgentTable table in Tables)
            {
                if (table.Plan.Name == plan)
                {
                    return table;
                }
            }
            return null;
        }

        public AgentTable AddTable(Plan plan)
        {
            var table = new AgentTable(plan, Pending);
            Tables.Add(table);
            return table;
        }

        public void Spawn(AgentTable table, ReadOnlySpan<ulong> agents)
        {
            seen.Clear();
            foreach (ulong agent in agents)
            {
                if (Seats.Find(agent) != null || !seen.Add(agent))
                {
                    throw ErgoException.Mistake($"there is already an agent {agent}");
                }
            }
            foreach (ulong agent in agents)
            {
                Seats.Add(table, agent, sent: false);
                table.Spawns.Add(agent);
            }
        }

        public void Despawn(ulong agent)
        {
            if (Forget(agent).Sent)
            {
                despawns.Add(agent);
            }
        }

        public void Set(ulong agent, in Seat seat, Sense sense, float value)
        {
            if (sense.HasArray)
            {
                sense.Put(seat.Position, value);
            }
            else
            {
                Pending.Set(agent, sense, value);
            }
        }

        /// <summary>The bytes last until the next frame is taken.</summary>
        public ReadOnlyMemory<byte> TakeFrame(ulong tick)
        {
            writer.Begin(tick);
            batches.Clear();
            foreach (AgentTable table in Tables)
            {
                if (table.TakesPart)
                {
                    batches.Add(table);
                    // An exact version, since "the latest" could mean another when the frame is sent again.
                    if (table.ServerPlan?.Version != table.Plan.Version)
                    {
                        writer.UsePlan(table.Plan);
                    }
                }
            }
            writer.Despawn(despawns.Span);
            despawns.Clear();
            foreach (AgentTable table in Tables)
            {
                MoveSpawns(table);
            }
            foreach (AgentTable table in batches)
            {
                table.MoveBatchTo(writer);
            }
            Pending.MoveTo(writer);
            return inFlight = writer.Finish();
        }

        public void TakeDecisions(Answer answer)
        {
            Upheavals++;
            Reader fields = answer.Fields;
            foreach (AgentTable table in batches)
            {
                Answer.NextBatch(ref fields, out ReadOnlySpan<ushort> behaviours, out ReadOnlySpan<byte> started);
                table.TakeDecisions(behaviours, started, Seats);
            }
        }

        /// <summary>
        /// Takes back a rejected frame's spawns, or else its plan changes, and queues the rest of it again.
        /// If it had neither, its size was the trouble, and its senses and signals are let go.
        /// </summary>
        public void TakeBack()
        {
            var frame = new SentFrame(inFlight);
            despawns.CopyFrom(despawns.Span.ToArray().Except(frame.Spawned).Concat(frame.Despawned).ToArray());
            foreach (ulong agent in frame.Spawned.Where(agent => Seats.FindSent(agent) != null))
            {
                Forget(agent);
            }
            if (frame.Spawned.Length > 0 || frame.NamesPlans)
            {
                QueueAgain(frame);
            }
            foreach (AgentTable table in batches)
            {
                table.OrderAsSent = false;
                if (frame.Spawned.Length == 0 && table.ServerPlan is { } plan && plan.Version != table.SentPlan.Version)
                {
                    table.RefusedVersion = table.SentPlan.Version;
                    table.Follow(plan, Pending);
                }
            }
        }

        private Seat Forget(ulong agent)
        {
            Seat seat = Seats.Remove(agent);
            Pending.Forget(agent);
            Upheavals++;
            return seat;
        }

        private void MoveSpawns(AgentTable table)
        {
            int living = 0;
            foreach (ulong agent in table.Spawns.Span)
            {
                if (Seats.MarkSent(table, agent))
                {
                    table.Spawns[living++] = agent;
                }
            }
            if (living > 0)
            {
                writer.Spawn(table.Plan.Name, table.Spawns.Span.Slice(0, living));
            }
            table.Spawns.Clear();
        }

        /// <summary>What the game has set since wins.</summary>
        private void QueueAgain(SentFrame frame)
        {
            foreach ((ulong agent, (string, float)[] values) in frame.Rows)
            {
                foreach ((string name, float value) in values)
                {
                    if (Seats.FindSent(agent) is { } seat && seat.Table.SenseNamed(name) is { HasArray: false } sense)
                    {
                        Pending.Set(agent, sense, Pending.Get(agent, sense) ?? AsNow(seat.Table, sense, value));
                    }
                }
            }
            for (int batch = 0; batch < batches.Count; batch++)
            {
                foreach ((string name, float[] values) in frame.Batches[batch])
                {
                    QueueArrayAgain(batches[batch], batches[batch].SenseNamed(name), values);
                }
            }
            Pending.AddEarlier(frame.Signals.Where(signal => Seats.FindSent(signal.Agent) != null));
        }

        private void QueueArrayAgain(AgentTable table, Sense sense, float[] sent)
        {
            if (sense.HasArray)
            {
                return;
            }
            float[] values = Enumerable.Repeat(sense.Info.Start, table.Agents.Count).ToArray();
            for (int position = 0; position < sent.Length; position++)
            {
                if (Seats.FindSent(table.SentAgents[position]) is { } seat)
                {
                    values[seat.Position] = AsNow(table, sense, sent[position]);
                }
            }
            for (int position = 0; position < values.Length; position++)
            {
                values[position] = Pending.Get(table.Agents[position], sense) ?? values[position];
            }
            sense.SetArray(values);
            Pending.Drop(sense);
        }

        /// <summary>The game may have changed version while the frame was in flight.</summary>
        private static float AsNow(AgentTable table, Sense sense, float sent) => table.Plan == table.SentPlan
            ? sent
            : sense.Info.Translate(sent, table.SentPlan.Senses.First(info => info.Name == sense.Info.Name));
    }
}
