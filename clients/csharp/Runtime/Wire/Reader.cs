#nullable enable
using System;
using System.Buffers.Binary;
using System.IO;
using System.Text;

namespace Ergo
{
    /// <summary>Walks a protobuf message's fields. Each is consumed whole, so unknown ones need only be ignored.</summary>
    internal struct Reader
    {
        private ReadOnlyMemory<byte> rest;
        private WireType type;
        private ulong number;
        private ReadOnlyMemory<byte> bytes;

        public Reader(ReadOnlyMemory<byte> message) : this() => rest = message;

        public int Field { get; private set; }

        public ulong Number => type == WireType.Varint ? number : throw WrongType();

        public bool Flag => Number != 0;

        public float Float => type == WireType.FourBytes ? BitConverter.Int32BitsToSingle((int)number) : throw WrongType();

        public double Double => type == WireType.EightBytes ? BitConverter.Int64BitsToDouble((long)number) : throw WrongType();

        public ReadOnlyMemory<byte> Bytes => type == WireType.Delimited ? bytes : throw WrongType();

        public string Text => Encoding.UTF8.GetString(Bytes.Span);

        /// <summary>A singular string, bytes or message field. Empty if it is absent.</summary>
        public static ReadOnlyMemory<byte> BytesOf(ReadOnlyMemory<byte> message, int field) => Last(message, field, WireType.Delimited).Bytes;

        public static string TextOf(ReadOnlyMemory<byte> message, int field) => Last(message, field, WireType.Delimited).Text;

        public static ulong NumberOf(ReadOnlyMemory<byte> message, int field) => Last(message, field, WireType.Varint).Number;

        public static float FloatOf(ReadOnlyMemory<byte> message, int field) => Last(message, field, WireType.FourBytes).Float;

        public static double DoubleOf(ReadOnlyMemory<byte> message, int field) => Last(message, field, WireType.EightBytes).Double;

        /// <summary>Moves to the next value of a repeated field.</summary>
        public bool Next(int field)
        {
            while (Next())
            {
                if (Field == field)
                {
                    return true;
                }
            }
            return false;
        }

        /// <summary>Also gives the field as it is encoded, for <see cref="Writer.Copy"/>.</summary>
        public bool Next(out ReadOnlySpan<byte> encoded)
        {
            ReadOnlySpan<byte> before = rest.Span;
            bool found = Next();
            encoded = before.Slice(0, before.Length - rest.Length);
            return found;
        }

        public bool Next()
        {
            int openGroups = 0;
            while (!rest.IsEmpty)
            {
                ReadField();
                if (type == WireType.GroupStart)
                {
                    openGroups++;
                }
                else if (type == WireType.GroupEnd)
                {
                    openGroups = openGroups > 0 ? openGroups - 1 : throw Malformed("a group ends that never began");
                }
                else if (openGroups == 0)
                {
                    return true;
                }
            }
            return openGroups == 0 ? false : throw Malformed("a group never ends");
        }

        /// <summary>For a reader over a packed field's bytes.</summary>
        public bool NextPacked(out ulong value)
        {
            bool more = !rest.IsEmpty;
            value = more ? Varint() : 0;
            return more;
        }

        private static Reader Last(ReadOnlyMemory<byte> message, int field, WireType type)
        {
            var found = new Reader { type = type };
            for (var reader = new Reader(message); reader.Next(field);)
            {
                found = reader;
            }
            return found;
        }

        private void ReadField()
        {
            ulong key = Varint();
            Field = key >= 8 && key <= uint.MaxValue ? (int)(key >> 3) : throw Malformed("a field's number is out of range");
            type = (WireType)(key & 7);
            switch (type)
            {
                case WireType.Varint:
                    number = Varint();
                    break;
                case WireType.EightBytes:
                    number = BinaryPrimitives.ReadUInt64LittleEndian(Take(8).Span);
                    break;
                case WireType.FourBytes:
                    number = BinaryPrimitives.ReadUInt32LittleEndian(Take(4).Span);
                    break;
                case WireType.Delimited:
                    bytes = Take(Varint());
                    break;
                case WireType.GroupStart:
                case WireType.GroupEnd:
                    break;
                default:
                    throw WrongType();
            }
        }

        private ulong Varint()
        {
            ReadOnlySpan<byte> span = rest.Span;
            ulong value = 0;
            for (int at = 0; at < Math.Min(span.Length, 10); at++)
            {
                value |= (ulong)(span[at] & 0x7f) << (7 * at);
                if (span[at] < 0x80)
                {
                    rest = rest.Slice(at + 1);
                    return value;
                }
            }
            throw Malformed("a number never ends");
        }

        private ReadOnlyMemory<byte> Take(ulong count)
        {
            ReadOnlyMemory<byte> taken = count <= (ulong)rest.Length ? rest.Slice(0, (int)count) : throw Malformed("it is cut short");
            rest = rest.Slice(taken.Length);
            return taken;
        }

        private Exception WrongType() => Malformed($"field {Field} has the wrong type");

        private static Exception Malformed(string why) => new InvalidDataException($"the server's message cannot be read: {why}");
    }
}
