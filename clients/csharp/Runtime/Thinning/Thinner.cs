#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>
    /// Leaves out of a frame what the server has already, and packs the rest. A thin frame does just what the whole one
    /// would to the world that the frames before it leave. So it can be sent again, and replayed from any checkpoint.
    /// </summary>
    internal sealed class Thinner
    {
        private readonly Dictionary<AgentTable, KnownSenses> plans = new Dictionary<AgentTable, KnownSenses>();
        private readonly HashSet<ulong> gone = new HashSet<ulong>();
        private readonly ValuePacker values = new ValuePacker();
        private readonly SignalPacker signals = new SignalPacker();

        /// <summary>Writes <see cref="Exchange.Thin"/>. It must see each frame once, in order.</summary>
        public void Thin(Exchange exchange)
        {
            ReadOnlyMemory<byte> whole = exchange.Frame.Body();
            // An id at the same position could then be of an agent with other senses.
            if (exchange.Imported.Count + exchange.Replanned.Count > 0 || Respawns(exchange, whole))
            {
                Forget();
            }
            values.Gather(exchange.Values.Span);
            FrameWriter thin = exchange.Thin;
            thin.Begin(exchange.Tick, whole.Length);
            int batches = 0;
            for (var fields = new Reader(whole); fields.Next(out ReadOnlySpan<byte> encoded);)
            {
                if (fields.Field == FrameWriter.BatchField)
                {
                    WriteBatch(thin, exchange.Batches[batches++], fields.Bytes);
                }
                else if (fields.Field is not (FrameWriter.TickField or FrameWriter.RowField or FrameWriter.SignalField))
                {
                    thin.Copy(encoded);
                }
            }
            values.WriteRows(thin, exchange.Values.Span);
            signals.Write(thin, exchange.Signals.Span);
        }

        /// <summary>The next arrays go whole.</summary>
        public void Forget()
        {
            foreach (KeyValuePair<AgentTable, KnownSenses> plan in plans)
            {
                plan.Value.Forget();
            }
        }

        private void WriteBatch(FrameWriter thin, in SentBatch batch, ReadOnlyMemory<byte> whole)
        {
            if (!plans.TryGetValue(batch.Table, out KnownSenses? known))
            {
                plans.Add(batch.Table, known = new KnownSenses());
            }
            bool sameAgents = Reader.NumberOf(whole, 3) != 0;
            int start = thin.BeginBatch(batch.Plan.Name, batch.Order.Agents.Span, sameAgents, whole.Length);
            known.WriteColumns(thin, batch, sameAgents, whole);
            values.WriteColumns(thin, batch.Table, known);
            thin.End(start);
        }

        private bool Respawns(Exchange exchange, ReadOnlyMemory<byte> whole)
        {
            gone.Clear();
            foreach (ulong agent in exchange.Leavers.Span)
            {
                gone.Add(agent);
            }
            for (var spawns = new Reader(whole); gone.Count > 0 && spawns.Next(4);)
            {
                for (var agents = new Reader(Reader.BytesOf(spawns.Bytes, 2)); agents.NextPacked(out ulong agent);)
                {
                    if (gone.Contains(agent))
                    {
                        return true;
                    }
                }
            }
            return false;
        }
    }
}
