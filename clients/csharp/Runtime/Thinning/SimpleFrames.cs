#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static Ergo.Reader;

namespace Ergo
{
    /// <summary>Logged thin frames, in the forms that a server of the first release knows. It is rarely needed, so it allocates.</summary>
    internal sealed class SimpleFrames
    {
        /// <summary>By plan, the ids of its latest batch.</summary>
        private readonly Dictionary<string, ulong[]> orders;

        /// <summary>The server has listed its agents, since the frame that gave their order may have left the log.</summary>
        public SimpleFrames(Opened opened) => orders = opened.Populations.ToDictionary(it => it.Plan.Name, it => it.Agents);

        /// <summary>The frames follow the tick that the world was found at, and use no <see cref="Feature"/>.</summary>
        public IEnumerable<ReadOnlyMemory<byte>> Of(Memory<byte> first, Memory<byte> second)
        {
            Memory<byte> rest = new byte[first.Length + second.Length];
            first.CopyTo(rest);
            second.CopyTo(rest.Slice(first.Length));
            while (!rest.IsEmpty)
            {
                int length = BinaryPrimitives.ReadInt32BigEndian(rest.Span.Slice(1));
                yield return Simple(BytesOf(rest.Slice(Writer.PrefixBytes, length), 2));
                rest = rest.Slice(Writer.PrefixBytes + length);
            }
        }

        private static T[] ArrayOf<T>(ReadOnlyMemory<byte> message, int field) where T : struct =>
            MemoryMarshal.Cast<byte, T>(BytesOf(message, field).ToArray()).ToArray();

        private ReadOnlyMemory<byte> Simple(ReadOnlyMemory<byte> thin)
        {
            var frame = new FrameWriter();
            frame.Begin(NumberOf(thin, FrameWriter.TickField), thin.Length);
            for (var fields = new Reader(thin); fields.Next(out ReadOnlySpan<byte> encoded);)
            {
                if (fields.Field == FrameWriter.BatchField)
                {
                    WriteBatch(frame, fields.Bytes);
                }
                else if (fields.Field == FrameWriter.SignalBatchField)
                {
                    var signal = new Signal((SignalKind)NumberOf(fields.Bytes, 2), TextOf(fields.Bytes, 3), NumberOf(fields.Bytes, 4));
                    Array.ForEach(ArrayOf<ulong>(fields.Bytes, 1), agent => frame.Signal(agent, signal));
                }
                else if (fields.Field != FrameWriter.TickField)
                {
                    frame.Copy(encoded);
                }
            }
            return frame.Finish();
        }

        private void WriteBatch(FrameWriter frame, ReadOnlyMemory<byte> batch)
        {
            string plan = TextOf(batch, 1);
            bool sameAgents = NumberOf(batch, 3) != 0;
            if (!sameAgents)
            {
                orders[plan] = ArrayOf<ulong>(batch, 2);
            }
            var rows = new List<(ulong Agent, string Sense, float Value)>();
            int start = frame.BeginBatch(plan, sameAgents ? default : orders[plan], sameAgents, batch.Length);
            for (var columns = new Reader(batch); columns.Next(FrameWriter.ColumnField);)
            {
                string sense = TextOf(columns.Bytes, 1);
                int[] positions = ArrayOf<int>(columns.Bytes, 5);
                float[] floats = ArrayOf<float>(columns.Bytes, (int)ColumnForm.Floats);
                byte[] bools = ArrayOf<byte>(columns.Bytes, (int)ColumnForm.Bools), bits = ArrayOf<byte>(columns.Bytes, (int)ColumnForm.Bits);
                if (positions.Length > 0)
                {
                    rows.AddRange(positions.Zip(floats.Concat(bools.Select(it => it == 0 ? 0f : 1f)), (at, value) => (orders[plan][at], sense, value)));
                }
                else if (bits.Length > 0)
                {
                    frame.Column(sense, ColumnForm.Bools, orders[plan].Select((_, position) => (byte)(bits[position / 8] >> position % 8 & 1)).ToArray());
                }
                else
                {
                    ColumnForm form = bools.Length > 0 ? ColumnForm.Bools : ColumnForm.Floats;
                    frame.Column(sense, form, BytesOf(columns.Bytes, (int)form).Span);
                }
            }
            frame.End(start);
            foreach ((ulong agent, string sense, float value) in rows)
            {
                int row = frame.BeginRow(agent);
                frame.RowValue(sense, Sensed.OfNumber(value));
                frame.End(row);
            }
        }
    }
}
