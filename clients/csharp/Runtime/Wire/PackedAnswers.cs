#nullable enable
using System;
using System.Buffers.Binary;
using static Ergo.Reader;

namespace Ergo
{
    /// <summary>Little-endian numbers of 4 or 8 bytes. They may be unaligned, which some processors cannot read in place.</summary>
    internal readonly struct PackedNumbers
    {
        private readonly ReadOnlyMemory<byte> bytes;
        private readonly int width;

        public PackedNumbers(ReadOnlyMemory<byte> bytes, int width) => (this.bytes, this.width, Count) = (bytes, width, bytes.Length / width);

        public int Count { get; }

        public ulong this[int index] => width == sizeof(ulong)
            ? BinaryPrimitives.ReadUInt64LittleEndian(bytes.Span.Slice(index * width))
            : BinaryPrimitives.ReadUInt32LittleEndian(bytes.Span.Slice(index * width));
    }

    /// <summary>Walks the protocol's BatchDecisions: the main layer's, and then those of the others.</summary>
    internal struct BatchAnswer
    {
        private ReadOnlyMemory<byte> body;
        private Reader others;

        /// <summary>Takes the next batch from an answer's fields. One that is missing has no agents.</summary>
        public BatchAnswer(ref Reader fields)
        {
            body = fields.Next(4) ? fields.Bytes : default;
            (others, Layer) = (new Reader(body), -1);
        }

        /// <summary>0 for the main one.</summary>
        public int Layer { get; private set; }

        /// <summary>Two bytes for each agent.</summary>
        public readonly ReadOnlySpan<byte> Behaviours => BytesOf(body, 1).Span;

        public readonly ReadOnlySpan<byte> Started => BytesOf(body, 2).Span;

        public readonly PackedNumbers WithArguments => new PackedNumbers(BytesOf(body, 3), sizeof(uint));

        public readonly ArgumentColumns Arguments(Texts texts) => new ArgumentColumns(body, 4, Started.Length, texts);

        public bool Next()
        {
            bool found = Layer < 0 || others.Next(5);
            if (found && ++Layer > 0)
            {
                body = others.Bytes;
            }
            return found;
        }
    }

    /// <summary>The protocol's PackedEmitted.</summary>
    internal readonly struct PackedMessages
    {
        private readonly ReadOnlyMemory<byte> body;

        public PackedMessages(ReadOnlyMemory<byte> body) =>
            (this.body, Agents, Names) = (body, new PackedNumbers(BytesOf(body, 1), sizeof(ulong)), new PackedNumbers(BytesOf(body, 2), sizeof(uint)));

        public PackedNumbers Agents { get; }

        public PackedNumbers Names { get; }

        public int Count => Math.Min(Agents.Count, Names.Count);

        public ArgumentColumns Arguments(Texts texts) => new ArgumentColumns(body, 3, Count, texts);
    }

    /// <summary>Walks the values of a message's ArgumentColumns, in order of name. Whatever does not fit the protocol is left out.</summary>
    internal struct ArgumentColumns
    {
        private readonly int field, owners;
        private readonly Texts texts;
        private Reader columns;
        private string name;
        private ArgumentKind kind;
        private PackedNumbers positions, values;
        private int index;

        /// <summary>There are <paramref name="owners"/> positions.</summary>
        public ArgumentColumns(ReadOnlyMemory<byte> message, int field, int owners, Texts texts) : this() =>
            (columns, this.field, this.owners, this.texts, name) = (new Reader(message), field, owners, texts, "");

        public bool Next(out int position, out PlanArgument argument)
        {
            do
            {
                for (; index < Math.Min(positions.Count, values.Count); index++)
                {
                    if (positions[index] < (ulong)owners)
                    {
                        (position, argument) = ((int)positions[index], Value(values[index++]));
                        return true;
                    }
                }
            }
            while (NextColumn());
            (position, argument) = (0, default);
            return false;
        }

        private PlanArgument Value(ulong bits) =>
            kind == ArgumentKind.Text ? new PlanArgument(name, kind, 0, texts[bits]) : new PlanArgument(name, kind, bits);

        private bool NextColumn()
        {
            if (!columns.Next(field))
            {
                return false;
            }
            ReadOnlyMemory<byte> column = columns.Bytes, numbers = BytesOf(column, 3), ids = BytesOf(column, 4);
            (name, positions, index) = (texts.Decode(BytesOf(column, 1)), new PackedNumbers(BytesOf(column, 2), sizeof(uint)), 0);
            (kind, values) = !numbers.IsEmpty ? (ArgumentKind.Number, new PackedNumbers(numbers, sizeof(float)))
                : !ids.IsEmpty ? (ArgumentKind.Id, new PackedNumbers(ids, sizeof(ulong)))
                : (ArgumentKind.Text, new PackedNumbers(BytesOf(column, 5), sizeof(uint)));
            return true;
        }
    }
}
