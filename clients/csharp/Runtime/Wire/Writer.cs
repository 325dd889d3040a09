#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Ergo
{
    /// <summary>Encodes one protobuf message behind its gRPC prefix. As in proto3, default values are left out.</summary>
    internal sealed class Writer
    {
        /// <summary>A flag for compression, and a big-endian length.</summary>
        public const int PrefixBytes = 5;

        private readonly Growable<byte> bytes = new Growable<byte>();

        public Writer() => Restart();

        public int Length => bytes.Count;

        public void Restart() => Truncate(PrefixBytes);

        public void Truncate(int length) => bytes.Resize(length);

        /// <summary>The prefix and the message, until the next <see cref="Restart"/>.</summary>
        public ReadOnlyMemory<byte> Finish()
        {
            BinaryPrimitives.WriteInt32BigEndian(bytes.Span.Slice(1), bytes.Count - PrefixBytes);
            return bytes.Memory;
        }

        public void Number(int field, ulong value)
        {
            if (value != 0)
            {
                Key(field, WireType.Varint);
                Varint(value);
            }
        }

        public void Flag(int field, bool value) => Number(field, value ? 1UL : 0UL);

        public void Float(int field, float value)
        {
            int bits = BitConverter.SingleToInt32Bits(value);
            if (bits != 0)
            {
                Key(field, WireType.FourBytes);
                BinaryPrimitives.WriteInt32LittleEndian(bytes.Extend(4), bits);
            }
        }

        public void Text(int field, string value) =>
            Encoding.UTF8.GetBytes(value, Delimited(field, Encoding.UTF8.GetByteCount(value)));

        public void Bytes(int field, ReadOnlySpan<byte> value) => value.CopyTo(Delimited(field, value.Length));

        /// <summary>Adds a field that is encoded already.</summary>
        public void Copy(ReadOnlySpan<byte> encoded) => encoded.CopyTo(bytes.Extend(encoded.Length));

        public void Packed(int field, ReadOnlySpan<ulong> values)
        {
            if (!values.IsEmpty)
            {
                int start = Begin(field);
                foreach (ulong value in values)
                {
                    Varint(value);
                }
                End(start);
            }
        }

        /// <summary>Begins a nested message. The result is for <see cref="End"/>, which need not move one of about the size guessed.</summary>
        public int Begin(int field, int guessedBytes = 0)
        {
            Key(field, WireType.Delimited);
            int start = bytes.Count;
            Varint((ulong)guessedBytes);
            return start;
        }

        /// <summary>It may be called again, after the message has changed.</summary>
        public void End(int start)
        {
            int body = start + 1;
            while (bytes[body - 1] >= 0x80)
            {
                body++;
            }
            int length = bytes.Count - body;
            int wanted = start + VarintBytes((ulong)length);
            if (wanted != body)
            {
                bytes.Resize(Math.Max(body, wanted) + length);
                bytes.Span.Slice(body, length).CopyTo(bytes.Span.Slice(wanted));
                bytes.Resize(wanted + length);
            }
            PutVarint(bytes.Span.Slice(start), (ulong)length);
        }

        private Span<byte> Delimited(int field, int length)
        {
            if (length > 0)
            {
                Key(field, WireType.Delimited);
                Varint((ulong)length);
            }
            return bytes.Extend(length);
        }

        private void Key(int field, WireType type) => Varint((uint)field << 3 | (uint)type);

        private void Varint(ulong value) => PutVarint(bytes.Extend(VarintBytes(value)), value);

        private static int VarintBytes(ulong value)
        {
            int count = 1;
            while ((value >>= 7) != 0)
            {
                count++;
            }
            return count;
        }

        private static void PutVarint(Span<byte> into, ulong value)
        {
            int at = 0;
            for (; value >= 0x80; value >>= 7)
            {
                into[at++] = (byte)(value | 0x80);
            }
            into[at] = (byte)value;
        }
    }
}
