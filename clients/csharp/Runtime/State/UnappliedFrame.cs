#nullable enable
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    /// <summary>A rejected frame, or one behind it, on its way back into the builder.</summary>
    internal sealed class UnappliedFrame
    {
        private readonly FrameBuilder builder;
        private readonly SentFrame frame;
        private readonly List<SentBatch> batches;
        private readonly ulong tick;

        private UnappliedFrame(FrameBuilder builder, Exchange exchange) =>
            (this.builder, frame, batches, tick) = (builder, new SentFrame(exchange.Frame), exchange.Batches, exchange.Tick);

        private Pending Pending => builder.Pending;

        /// <summary>
        /// Takes back the oldest frame's spawns, or else its plan changes, and queues the rest of it again. If it had neither,
        /// its size was the trouble, and its senses and signals are let go. The frames behind it are queued again whole.
        /// </summary>
        public static void TakeBackAll(FrameBuilder builder)
        {
            // Newest first, since each gives way to what is queued already.
            foreach (Exchange exchange in builder.InFlight.Skip(1).Reverse())
            {
                var behind = new UnappliedFrame(builder, exchange);
                behind.QueueAgain();
                builder.Spawns.CopyFrom(behind.UnsendAgents().Concat(builder.Spawns.Span.ToArray()).ToArray());
            }
            new UnappliedFrame(builder, builder.InFlight.Peek()).Undo();
            while (builder.InFlight.Count > 0)
            {
                builder.RetireOldest();
            }
        }

        /// <summary>The game may have changed version while the frame was in flight.</summary>
        private static float AsNow(in SentBatch batch, Sense sense, float sent) => batch.Table.Plan == batch.Plan
            ? sent
            : sense.Info.Translate(sent, batch.Plan.Senses.First(info => info.Name == sense.Info.Name));

        private void Undo()
        {
            if (frame.Spawned.Length > 0 || frame.NamesPlans)
            {
                QueueAgain();
            }
            UnsendAgents().ForEach(agent => builder.Forget(agent));
            builder.Tables.ForEach(table => table.ForgetSent());
            foreach (SentBatch batch in batches)
            {
                if (frame.Spawned.Length == 0 && batch.Table.SentPlan is { } inUse && inUse.Version != batch.Plan.Version)
                {
                    batch.Table.RefusedVersion = batch.Plan.Version;
                    batch.Table.Follow(inUse, Pending);
                }
            }
        }

        /// <summary>Queues the despawns again. Returns those of the spawns that are still here, which are now unsent.</summary>
        private List<ulong> UnsendAgents()
        {
            builder.Despawns.CopyFrom(builder.Despawns.Span.ToArray().Except(frame.Spawned).Concat(frame.Despawned).ToArray());
            return frame.Spawned.Where(agent => builder.Seats.MoveSpawn(agent, from: tick, to: Seat.Unsent) != null).ToList();
        }

        private Seat? SeatOf(ulong agent) => builder.Seats.FindAsOf(tick, agent);

        /// <summary>What is queued already is later, and wins.</summary>
        private void QueueAgain()
        {
            foreach ((ulong agent, (string, float)[] values) in frame.Rows)
            {
                foreach ((string name, float value) in values)
                {
                    if (SeatOf(agent) is { } seat && seat.Table.SenseNamed(name) is { HasArray: false } sense)
                    {
                        Pending.Set(agent, sense, Pending.Get(agent, sense) ?? AsNow(batches.Find(batch => batch.Table == seat.Table), sense, value));
                    }
                }
            }
            for (int batch = 0; batch < batches.Count; batch++)
            {
                foreach ((string name, float[] values) in frame.Batches[batch])
                {
                    QueueArrayAgain(batches[batch], batches[batch].Table.SenseNamed(name), values);
                }
            }
            Pending.AddEarlier(frame.Signals.Where(signal => SeatOf(signal.Agent) != null));
        }

        private void QueueArrayAgain(in SentBatch batch, Sense sense, float[] sent)
        {
            if (sense.HasArray)
            {
                return;
            }
            Growable<ulong> agents = batch.Table.Agents;
            float[] values = Enumerable.Repeat(sense.Info.Start, agents.Count).ToArray();
            for (int position = 0; position < sent.Length; position++)
            {
                if (SeatOf(batch.Order.Agents[position]) is { } seat)
                {
                    values[seat.Position] = AsNow(batch, sense, sent[position]);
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
