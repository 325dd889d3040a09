#nullable enable
using System;

namespace Ergo
{
    /// <summary>A list that gives spans, and keeps its memory when it is cleared.</summary>
    internal sealed class Growable<T>
    {
        private T[] items = Array.Empty<T>();

        public int Count { get; private set; }

        public Span<T> Span => items.AsSpan(0, Count);

        public Memory<T> Memory => items.AsMemory(0, Count);

        public ArraySegment<T> Segment => new ArraySegment<T>(items, 0, Count);

        /// <summary>For a call that takes no span. It may be longer than <see cref="Count"/>.</summary>
        public T[] Items => items;

        public ref T this[int index] => ref items[index];

        public void Clear() => Count = 0;

        public void Add(T item) => Extend(1)[0] = item;

        /// <summary>Adds items of no certain value, for the caller to fill.</summary>
        public Span<T> Extend(int count)
        {
            int start = Count;
            Resize(checked(start + count));
            return items.AsSpan(start, count);
        }

        public void Resize(int count)
        {
            if (count > items.Length)
            {
                Array.Resize(ref items, Math.Max(count, Math.Max(8, items.Length * 2)));
            }
            Count = count;
        }

        public void CopyFrom(ReadOnlySpan<T> source)
        {
            Resize(source.Length);
            source.CopyTo(items);
        }

        public void SwapRemove(int index) => items[index] = items[--Count];
    }
}
