#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>An array as it was last sent, and the search for what differs in the next.</summary>
    internal sealed class KeptArray
    {
        /// <summary>Both are copies, since a frame's bytes may be unaligned.</summary>
        private Growable<byte> latest = new Growable<byte>(), earlier = new Growable<byte>();

        /// <summary>Null while the server's values are not known.</summary>
        private ColumnForm? form;
        private bool hasNoNaN, isOfThisFrame;

        public void Forget() => form = null;

        /// <summary>An array that the frame did not have is still in the old order.</summary>
        public void EndFrame(bool agentsMoved) => (form, isOfThisFrame) = (agentsMoved && !isOfThisFrame ? null : form, false);

        /// <summary>
        /// Keeps these values, and lists the positions that differ, are new or have <paramref name="moved"/>.
        /// False if the values must go whole, as they must if there are more than <paramref name="most"/> such positions.
        /// </summary>
        public bool Replace(ReadOnlySpan<byte> values, ColumnForm next, ReadOnlySpan<int> moved, int most, Growable<int> changed)
        {
            (latest, earlier) = (earlier, latest);
            latest.CopyFrom(values);
            changed.Clear();
            int width = next == ColumnForm.Bools ? 1 : next == ColumnForm.Floats ? sizeof(float) : sizeof(ulong);
            // The server reports a NaN each time that it is sent.
            bool isFew = form == next && FindChanges(width, moved, most, changed) && !(next == ColumnForm.Floats && HasNaN(changed.Span));
            (form, hasNoNaN, isOfThisFrame) = (next, isFew, true);
            return isFew;
        }

        /// <summary>By words and not vectors, which Mono and IL2CPP would take an item at a time.</summary>
        private bool FindChanges(int width, ReadOnlySpan<int> moved, int most, Growable<int> changed)
        {
            ReadOnlySpan<ulong> now = MemoryMarshal.Cast<byte, ulong>(latest.Span), before = MemoryMarshal.Cast<byte, ulong>(earlier.Span);
            int words = Math.Min(now.Length, before.Length), each = sizeof(ulong) / width;
            ulong mask = ulong.MaxValue >> (64 - 8 * width);
            for (int word = 0; word < words; word++)
            {
                ulong difference = now[word] ^ before[word];
                if (difference == 0)
                {
                    continue;
                }
                for (int part = 0; part < each; part++)
                {
                    if ((difference >> (8 * width * part) & mask) != 0)
                    {
                        changed.Add(word * each + part);
                    }
                }
                if (changed.Count > most)
                {
                    return false;
                }
            }
            for (int position = words * each; position < latest.Count / width && changed.Count <= most; position++)
            {
                if (!IsSame(position * width, width))
                {
                    changed.Add(position);
                }
            }
            foreach (int position in moved)
            {
                // The others are listed already.
                if (IsSame(position * width, width))
                {
                    changed.Add(position);
                }
            }
            return changed.Count <= most;
        }

        private bool IsSame(int start, int width) => start < earlier.Count && latest.Span.Slice(start, width).SequenceEqual(earlier.Span.Slice(start, width));

        private bool HasNaN(ReadOnlySpan<int> changed)
        {
            ReadOnlySpan<float> floats = MemoryMarshal.Cast<byte, float>(latest.Span);
            for (int index = 0, count = hasNoNaN ? changed.Length : floats.Length; index < count; index++)
            {
                if (float.IsNaN(floats[hasNoNaN ? changed[index] : index]))
                {
                    return true;
                }
            }
            return false;
        }
    }
}
