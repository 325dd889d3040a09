#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>Encodes frames, each over the last. Field numbers are arbiter.proto's.</summary>
    internal sealed class FrameWriter
    {
        public const int TickField = 1, BatchField = 5, RowField = 6, SignalField = 7, SignalBatchField = 15, ColumnField = 4;

        private readonly Writer writer = new Writer();
        private readonly Growable<Growable<float>> lent = new Growable<Growable<float>>();
        private int lentCount;
        private bool lendsFloats;
        private int frame;
        private int unansweredBytes;

        /// <summary>If floats are lent, those of each column that has no values in the request.</summary>
        public ReadOnlySpan<Growable<float>> Lent => lent.Span.Slice(0, lentCount);

        /// <summary>The first <see cref="Feature"/> that the frame uses, if any.</summary>
        public string? NewerFeature { get; private set; }

        public void Begin(ulong tick, int arrayBytes, bool lendFloats = false)
        {
            (lendsFloats, lentCount, NewerFeature) = (lendFloats, 0, null);
            writer.Restart();
            (frame, unansweredBytes) = (writer.Begin(2, arrayBytes), 0);
            writer.Number(TickField, tick);
        }

        public void UsePlan(Plan plan, bool keepRunning) => Requests.PlanVersion(writer, 2, plan.Name, plan.Version, keepRunning, plan.Digest);

        public void Despawn(ReadOnlySpan<ulong> agents) => writer.Packed(3, agents);

        public void Spawn(string plan, ReadOnlySpan<ulong> agents) => PlanAndAgents(4, plan, agents);

        public int BeginBatch(string plan, ReadOnlySpan<ulong> agents, bool sameAgents, int arrayBytes)
        {
            int batch = writer.Begin(BatchField, arrayBytes);
            writer.Text(1, plan);
            writer.Bytes(2, sameAgents ? default : MemoryMarshal.AsBytes(agents));
            writer.Flag(3, sameAgents);
            return batch;
        }

        /// <summary>To lend <paramref name="floats"/>, it keeps them, and gives back a list that an earlier frame has done with.</summary>
        public void Column(string sense, ref Growable<float> floats, ReadOnlySpan<byte> bools)
        {
            ReadOnlySpan<byte> encoded = lendsFloats ? default : MemoryMarshal.AsBytes(floats.Span);
            if (lendsFloats && bools.IsEmpty)
            {
                if (lentCount == lent.Count)
                {
                    lent.Add(new Growable<float>());
                }
                (lent[lentCount], floats) = (floats, lent[lentCount]);
                lentCount++;
            }
            Column(sense, bools.IsEmpty ? ColumnForm.Floats : ColumnForm.Bools, bools.IsEmpty ? encoded : bools);
        }

        /// <summary>With <paramref name="positions"/>, the values are for those alone.</summary>
        public void Column(string sense, ColumnForm form, ReadOnlySpan<byte> values, ReadOnlySpan<int> positions = default)
        {
            int column = writer.Begin(ColumnField, values.Length + positions.Length * sizeof(int));
            writer.Text(1, sense);
            writer.Bytes((int)form, values);
            writer.Bytes(5, MemoryMarshal.AsBytes(positions));
            writer.End(column);
        }

        public void IdColumn(string sense, ReadOnlySpan<ulong> ids)
        {
            // A column without values would take another's lent floats.
            if (ids.IsEmpty)
            {
                return;
            }
            NewerFeature ??= Feature.Ids;
            Column(sense, ColumnForm.Ids, MemoryMarshal.AsBytes(ids));
        }

        public int BeginRow(ulong agent)
        {
            int row = writer.Begin(RowField);
            writer.Number(1, agent);
            return row;
        }

        public void RowValue(string sense, in Sensed value)
        {
            NewerFeature ??= value.IsId ? Feature.Ids : null;
            Entry(value.IsId ? 3 : 2, sense, value);
        }

        /// <summary>Ends a batch or a row.</summary>
        public void End(int start) => writer.End(start);

        public void Signal(ulong agent, in Signal signal)
        {
            int start = writer.Begin(SignalField);
            writer.Number(1, agent);
            EndSignal(start, signal);
        }

        public void SignalBatch(ReadOnlySpan<ulong> agents, in Signal signal)
        {
            int start = writer.Begin(SignalBatchField, agents.Length * sizeof(ulong));
            writer.Bytes(1, MemoryMarshal.AsBytes(agents));
            EndSignal(start, signal);
        }

        /// <summary>Adds a field of another frame, or of one of its batches.</summary>
        public void Copy(ReadOnlySpan<byte> encoded) => writer.Copy(encoded);

        public void Export(ReadOnlySpan<ulong> agents) => NewerList(8, agents, Feature.Exporting);

        public void Import(byte[] agent)
        {
            NewerFeature ??= Feature.Importing;
            writer.Bytes(9, agent);
        }

        public void Replan(string plan, ReadOnlySpan<ulong> agents)
        {
            if (!agents.IsEmpty)
            {
                NewerFeature ??= Feature.Replanning;
                PlanAndAgents(10, plan, agents);
            }
        }

        public void SetPaused(ReadOnlySpan<ulong> agents, bool isPaused) => NewerList(isPaused ? 11 : 12, agents, Feature.Pausing);

        public void Label(ulong agent, string label)
        {
            int start = writer.Begin(16);
            writer.Number(1, agent);
            writer.Text(2, label);
            writer.End(start);
        }

        public void WorldSense(string sense, float value)
        {
            NewerFeature ??= Feature.WorldSenses;
            Entry(13, sense, Sensed.OfNumber(value));
        }

        /// <summary>The request, with its prefix. It may be finished again, since each sending has its own count.</summary>
        public ReadOnlyMemory<byte> Finish(int unanswered = 0)
        {
            int end = writer.Length - unansweredBytes;
            writer.Truncate(end);
            writer.Number(14, (ulong)unanswered);
            unansweredBytes = writer.Length - end;
            writer.End(frame);
            return writer.Finish();
        }

        /// <summary>The finished Frame, without the request around it.</summary>
        public ReadOnlyMemory<byte> Body() => Reader.BytesOf(Finish().Slice(Writer.PrefixBytes), 2);

        private void EndSignal(int start, in Signal signal)
        {
            writer.Number(2, (ulong)signal.Kind);
            writer.Text(3, signal.Drive);
            writer.Number(4, signal.Tick);
            writer.End(start);
        }

        private void NewerList(int field, ReadOnlySpan<ulong> agents, string feature)
        {
            NewerFeature ??= agents.IsEmpty ? null : feature;
            writer.Packed(field, agents);
        }

        private void PlanAndAgents(int field, string plan, ReadOnlySpan<ulong> agents)
        {
            int start = writer.Begin(field);
            writer.Text(1, plan);
            writer.Packed(2, agents);
            writer.End(start);
        }

        private void Entry(int field, string sense, in Sensed value)
        {
            int entry = writer.Begin(field);
            writer.Text(1, sense);
            if (value.IsId)
            {
                writer.Number(2, value.Id);
            }
            else
            {
                writer.Float(2, value.Number);
            }
            writer.End(entry);
        }
    }
}
