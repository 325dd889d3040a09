#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Ergo
{
    /// <summary>An answer's texts, by number. All are written in plans, so each is decoded once and kept.</summary>
    internal sealed class Texts
    {
        private readonly Dictionary<ReadOnlyMemory<byte>, string> known = new Dictionary<ReadOnlyMemory<byte>, string>(new ByContent());
        private readonly List<string> numbered = new List<string>();

        public string this[ulong number] => number < (ulong)numbered.Count ? numbered[(int)number] : "";

        public void Follow(Answer answer)
        {
            numbered.Clear();
            for (Reader fields = answer.Fields; fields.Next(15);)
            {
                numbered.Add(Decode(fields.Bytes));
            }
        }

        public string Decode(ReadOnlyMemory<byte> encoded)
        {
            if (!known.TryGetValue(encoded, out string? text))
            {
                known.Add(encoded.ToArray(), text = Encoding.UTF8.GetString(encoded.Span));
            }
            return text;
        }

        private sealed class ByContent : IEqualityComparer<ReadOnlyMemory<byte>>
        {
            public bool Equals(ReadOnlyMemory<byte> one, ReadOnlyMemory<byte> other) => one.Span.SequenceEqual(other.Span);

            public int GetHashCode(ReadOnlyMemory<byte> bytes)
            {
                int hash = 0;
                foreach (byte next in bytes.Span)
                {
                    hash = unchecked(31 * hash + next);
                }
                return hash;
            }
        }
    }
}
