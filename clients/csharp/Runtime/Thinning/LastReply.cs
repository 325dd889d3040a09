#nullable enable
using System;
using System.Collections.Generic;
using static Ergo.Reader;

namespace Ergo
{
    /// <summary>The behaviours of the last reply, by batch and then by layer. With them it makes sparse decisions whole.</summary>
    internal sealed class LastReply
    {
        private const int BatchField = 4, BehavioursField = 1, StartedField = 2, LayerField = 5, SparseField = 6, PositionsField = 7;

        private readonly List<List<Growable<byte>>> batches = new List<List<Growable<byte>>>();
        private readonly Growable<byte> started = new Growable<byte>();
        private readonly Writer writer = new Writer();

        /// <summary>The RunResponse that a server would have sent unasked, until the next call. It must see each tick once, in order.</summary>
        public ReadOnlySpan<byte> Widen(Answer answer)
        {
            int guessedBytes = writer.Length, number = 0;
            writer.Restart();
            int start = writer.Begin(2, guessedBytes);
            for (Reader fields = answer.Fields; fields.Next(out ReadOnlySpan<byte> encoded);)
            {
                if (fields.Field == BatchField)
                {
                    Write(BatchField, fields.Bytes, At(batches, number++), layer: 0);
                }
                else
                {
                    writer.Copy(encoded);
                }
            }
            writer.End(start);
            return writer.Finish().Span.Slice(Writer.PrefixBytes);
        }

        private static T At<T>(List<T> list, int index) where T : new()
        {
            if (index == list.Count)
            {
                list.Add(new T());
            }
            return list[index];
        }

        private void Write(int field, ReadOnlyMemory<byte> decisions, List<Growable<byte>> layers, int layer)
        {
            Growable<byte> last = At(layers, layer);
            ReadOnlySpan<byte> behaviours = BytesOf(decisions, BehavioursField).Span, starts = BytesOf(decisions, StartedField).Span;
            if (NumberOf(decisions, SparseField) == 0)
            {
                last.CopyFrom(behaviours);
            }
            else
            {
                starts = Apply(last.Span, new PackedNumbers(BytesOf(decisions, PositionsField), sizeof(uint)), behaviours, starts);
            }
            int start = writer.Begin(field, last.Count + starts.Length);
            writer.Bytes(BehavioursField, last.Span);
            writer.Bytes(StartedField, starts);
            for (var fields = new Reader(decisions); fields.Next(out ReadOnlySpan<byte> encoded);)
            {
                if (fields.Field == LayerField && field == BatchField)
                {
                    Write(LayerField, fields.Bytes, layers, ++layer);
                }
                else if (fields.Field is not (BehavioursField or StartedField or SparseField or PositionsField))
                {
                    writer.Copy(encoded);
                }
            }
            writer.End(start);
        }

        /// <summary>Returns whether each agent has started.</summary>
        private ReadOnlySpan<byte> Apply(Span<byte> last, PackedNumbers positions, ReadOnlySpan<byte> behaviours, ReadOnlySpan<byte> starts)
        {
            if (last.IsEmpty || positions.Count != starts.Length || behaviours.Length != sizeof(ushort) * starts.Length)
            {
                throw ErgoException.OutOfTurn();
            }
            started.Resize(last.Length / sizeof(ushort));
            started.Span.Clear();
            for (int index = 0; index < positions.Count; index++)
            {
                int position = positions[index] < (ulong)started.Count ? (int)positions[index] : throw ErgoException.OutOfTurn();
                (last[2 * position], last[2 * position + 1], started[position]) = (behaviours[2 * index], behaviours[2 * index + 1], starts[index]);
            }
            return started.Span;
        }
    }
}
