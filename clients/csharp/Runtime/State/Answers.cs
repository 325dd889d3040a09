#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>Takes an answer's decisions to the agents that its frame meant, wherever they are by now.</summary>
    internal static class Answers
    {
        public static void RequireFit(Exchange exchange, Answer answer)
        {
            bool fits = true;
            Reader fields = answer.Fields;
            foreach (SentBatch batch in exchange.Batches)
            {
                var layer = new BatchAnswer(ref fields);
                for (int agents = batch.Order.Agents.Count; layer.Next();)
                {
                    fits &= layer.Started.Length == agents && layer.Behaviours.Length == agents * sizeof(ushort);
                }
                fits &= layer.Layer == batch.Plan.Layers.Count;
            }
            int exported = 0;
            for (fields = answer.Fields; Answer.NextExported(ref fields, out _);)
            {
                exported++;
            }
            if (!fits || exported != exchange.Exported.Count)
            {
                throw ErgoException.OutOfTurn();
            }
        }

        public static void TakeDecisions(Exchange exchange, Answer answer, List<AgentTable> tables, Seats seats)
        {
            // Every table begins first, since a batch may decide agents that have gone to any other.
            int next = 0;
            foreach (AgentTable table in tables)
            {
                bool hasBatch = next < exchange.Batches.Count && exchange.Batches[next].Table == table;
                table.BeginTick(exchange.Tick, hasBatch ? exchange.Batches[next++] : default(SentBatch?));
            }
            Reader fields = answer.Fields;
            foreach (SentBatch batch in exchange.Batches)
            {
                for (var layer = new BatchAnswer(ref fields); layer.Next();)
                {
                    Decided decided = batch.Table.LayerNamed(batch.Plan.LayerNumbered(layer.Layer));
                    if (batch.Table.IsAsSent(batch))
                    {
                        decided.TakeAll(layer.Behaviours, layer.Started);
                    }
                    else
                    {
                        TakeEach(exchange.Tick, batch, layer, decided, seats);
                    }
                }
            }
            foreach (ulong agent in exchange.Newcomers)
            {
                if (seats.FindAsOf(exchange.Tick, agent) is { } seat)
                {
                    seat.Table.CountAsStarted(seat.Position);
                }
            }
        }

        public static void TakeExported(Exchange exchange, Answer answer, Growable<(ulong Agent, byte[] Bytes)> into)
        {
            into.Span.Clear();
            into.Clear();
            Reader fields = answer.Fields;
            foreach ((ulong agent, _) in exchange.Exported)
            {
                Answer.NextExported(ref fields, out ReadOnlyMemory<byte> bytes);
                into.Add((agent, bytes.ToArray()));
            }
        }

        private static void TakeEach(ulong tick, in SentBatch batch, in BatchAnswer answer, Decided decided, Seats seats)
        {
            ReadOnlySpan<ulong> sentAgents = batch.Order.Agents.Span, agents = batch.Table.Agents.Span;
            ReadOnlySpan<byte> behaviours = answer.Behaviours, starts = answer.Started;
            Decided main = batch.Table.Main;
            for (int sent = 0; sent < sentAgents.Length; sent++)
            {
                ulong agent = sentAgents[sent];
                ushort number = (ushort)(behaviours[2 * sent] | behaviours[2 * sent + 1] << 8);
                if (sent < agents.Length && agents[sent] == agent && main.WasDecidedEarlier(sent))
                {
                    decided.TakeOne(sent, number, starts[sent]);
                }
                else if (seats.FindAsOf(tick, agent) is { } seat)
                {
                    if (seat.Table == batch.Table)
                    {
                        decided.TakeOne(seat.Position, number, starts[sent]);
                    }
                    else if (batch.Plan.BehaviourNumbered(number) is { } behaviour)
                    {
                        seat.Table.LayerNamed(decided.Layer).TakeForeign(seat.Position, agent, (behaviour, tick), starts[sent]);
                    }
                }
            }
        }
    }
}
