#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    /// <summary>A rejected frame, or one behind it, on its way back into the builder.</summary>
    internal sealed class UnappliedFrame
    {
        private readonly FrameBuilder builder;
        private readonly Exchange exchange;
        private readonly SentFrame frame;

        /// <summary>If so, a table may have agents for which a sense's starting value is wrong, so no array can be made again.</summary>
        private readonly bool agentsHaveMoved;

        private UnappliedFrame(FrameBuilder builder, Exchange exchange, bool agentsHaveMoved) =>
            (this.builder, this.exchange, frame, this.agentsHaveMoved) = (builder, exchange, new SentFrame(exchange.Frame), agentsHaveMoved);

        private Pending Pending => builder.Pending;

        private Moves Moves => builder.Moves;

        /// <summary>
        /// Takes back the oldest frame's spawns, imports, exports and replans, or else its plan changes, and queues the rest of it again.
        /// If it had none of those, its size was the trouble, and its senses and signals are let go. The frames behind it are queued again whole.
        /// </summary>
        public static void TakeBackAll(FrameBuilder builder)
        {
            bool agentsHaveMoved = builder.InFlight.Any(HasMoves) || builder.Moves.Imports.Count > 0 || builder.Moves.Replans.Count > 0;
            // Newest first, since each gives way to what is queued already.
            foreach (Exchange exchange in builder.InFlight.Skip(1).Reverse())
            {
                var behind = new UnappliedFrame(builder, exchange, agentsHaveMoved);
                behind.QueueAgain();
                builder.Spawns.CopyFrom(behind.Unsend().Concat(builder.Spawns.Segment).ToArray());
                builder.Moves.Exports.InsertRange(0, exchange.Exported);
            }
            new UnappliedFrame(builder, builder.InFlight.Peek(), agentsHaveMoved).Undo();
            while (builder.InFlight.Count > 0)
            {
                builder.RetireOldest();
            }
        }

        private static bool HasMoves(Exchange exchange) => exchange.Imported.Count + exchange.Exported.Count + exchange.Replanned.Count > 0;

        /// <summary>The game may have changed the version, or the agent's plan, while the frame was in flight.</summary>
        private static Sensed AsNow(Plan sentFor, Sense sense, in Sensed sent) => sense.Info.Choices.Count > 0
            && sentFor.Senses.FirstOrDefault(info => info.Name == sense.Info.Name) is { } old ? sent.Translated(old, sense.Info) : sent;

        private void Undo()
        {
            bool changesAgents = frame.Spawned.Length > 0 || HasMoves(exchange);
            if (changesAgents || frame.NamesPlans)
            {
                QueueAgain();
            }
            Unsend().ForEach(agent => builder.Forget(agent));
            UndoMoves();
            builder.Tables.ForEach(table => table.ForgetSent());
            foreach (SentBatch batch in exchange.Batches)
            {
                if (!changesAgents && batch.Table.SentPlan is { } inUse && inUse.Version != batch.Plan.Version)
                {
                    batch.Table.RefusedVersion = batch.Plan.Version;
                    batch.Table.Follow(inUse, Pending);
                }
            }
        }

        private void UndoMoves()
        {
            foreach ((ulong agent, AgentTable from, AgentTable to) in exchange.Replanned)
            {
                if (SeatOf(agent)?.Table == to)
                {
                    Moves.Replan(from, agent);
                }
            }
            foreach ((ulong agent, Seat seat) in exchange.Exported)
            {
                if (builder.Seats.Find(agent) != null)
                {
                    // Another has its id by now, so it must go all the same.
                    Moves.Exports.Add((agent, seat));
                    continue;
                }
                seat.Table.SpillArrays(Pending);
                builder.Seats.Add(seat.Table, agent, seat.SpawnedOn);
                Moves.Newcomers.Add(agent);
            }
        }

        /// <summary>
        /// Queues again what the frame does to agents and to the world, but for its exports.
        /// Returns those of its spawns and imports that are still here, which are now unsent.
        /// </summary>
        private List<ulong> Unsend()
        {
            UnsendPauses(frame.Paused, isPaused: true);
            UnsendPauses(frame.Resumed, isPaused: false);
            foreach ((ulong agent, string label) in frame.Labels.Where(it => SeatOf(it.Agent) != null && !Pending.HasLabel(it.Agent)))
            {
                Pending.SetLabel(agent, label);
            }
            foreach (KeyValuePair<string, float> sense in frame.World.Where(sense => !Pending.HasWorld(sense.Key)))
            {
                Pending.SetWorld(sense.Key, sense.Value);
            }
            foreach ((ulong agent, AgentTable from, _) in exchange.Replanned.Where(replan => SeatOf(replan.Agent) != null))
            {
                builder.Seats.SetSentTable(agent, from);
                Moves.Replans.Add(agent);
            }
            Moves.Newcomers.AddRange(exchange.Newcomers);
            return UnsendArrivals();
        }

        private void UnsendPauses(ulong[] agents, bool isPaused)
        {
            foreach (ulong agent in agents.Where(agent => SeatOf(agent) != null && !Pending.HasPause(agent)))
            {
                Pending.SetPaused(agent, isPaused);
            }
        }

        private List<ulong> UnsendArrivals()
        {
            ulong[] arrivals = frame.Spawned.Concat(exchange.Imported.Select(import => import.Agent)).ToArray();
            var neverThere = new HashSet<ulong>(arrivals);
            builder.Despawns.CopyFrom(builder.Despawns.Segment.Where(agent => !neverThere.Contains(agent)).Concat(frame.Despawned).ToArray());
            Moves.Exports.RemoveAll(export => neverThere.Contains(export.Agent));
            foreach ((ulong agent, byte[] bytes) in exchange.Imported.Where(import => builder.Seats.Find(import.Agent)?.SpawnedOn == exchange.Tick))
            {
                Moves.Imports[agent] = bytes;
            }
            return arrivals.Where(agent => builder.Seats.MoveSpawn(agent, from: exchange.Tick, to: Seat.Unsent) != null).ToList();
        }

        private Seat? SeatOf(ulong agent) => builder.Seats.FindAsOf(exchange.Tick, agent);

        /// <summary>The frame's senses and signals. What is queued already is later, and wins.</summary>
        private void QueueAgain()
        {
            for (int number = 0; number < exchange.Batches.Count; number++)
            {
                SentBatch batch = exchange.Batches[number];
                QueueRowsAgain(batch);
                foreach ((string name, Sensed[] values) in frame.Batches[number].Where(column => column.Values.Length > 0))
                {
                    if (!agentsHaveMoved)
                    {
                        QueueArrayAgain(batch, batch.Table.Senses.Find(name, values[0].IsId)!, values);
                        continue;
                    }
                    for (int position = 0; position < values.Length; position++)
                    {
                        SetAgain(batch.Plan, batch.Order.Agents[position], name, values[position]);
                    }
                }
            }
            Pending.AddEarlier(frame.Signals.Where(signal => SeatOf(signal.Agent) != null));
        }

        private void QueueRowsAgain(SentBatch batch)
        {
            var named = new HashSet<ulong>(batch.Order.Agents.Segment);
            foreach ((ulong agent, (string, Sensed)[] values) in frame.Rows.Where(row => named.Contains(row.Agent)))
            {
                foreach ((string name, Sensed value) in values)
                {
                    SetAgain(batch.Plan, agent, name, value);
                }
            }
        }

        private void SetAgain(Plan sentFor, ulong agent, string name, in Sensed value)
        {
            if (SeatOf(agent)?.Table.Senses.Find(name, value.IsId) is { HasArray: false } sense)
            {
                Pending.Set(agent, sense, Pending.Get(agent, sense) ?? AsNow(sentFor, sense, value));
            }
        }

        private void QueueArrayAgain(in SentBatch batch, Sense sense, Sensed[] sent)
        {
            if (sense.HasArray)
            {
                return;
            }
            Growable<ulong> agents = batch.Table.Agents;
            Sensed[] values = Enumerable.Repeat(sense.Start, agents.Count).ToArray();
            for (int position = 0; position < sent.Length; position++)
            {
                if (SeatOf(batch.Order.Agents[position]) is { } seat)
                {
                    values[seat.Position] = AsNow(batch.Plan, sense, sent[position]);
                }
            }
            for (int position = 0; position < values.Length; position++)
            {
                values[position] = Pending.Get(agents[position], sense) ?? values[position];
            }
            sense.RestoreArray(values);
            Pending.Drop(sense);
        }
    }
}
