#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static Ergo.Reader;
using static Ergo.Responses;

namespace Ergo
{
    /// <summary>What <see cref="FrameWriter"/> wrote, read back. Rejections are rare, so no other copy is kept for them.</summary>
    internal sealed class SentFrame
    {
        public SentFrame(FrameWriter written)
        {
            var lent = new Queue<Growable<float>>(written.Lent.ToArray());
            ReadOnlyMemory<byte> frame = BytesOf(written.Finish().Slice(Writer.PrefixBytes), 2);
            NamesPlans = new Reader(frame).Next(2);
            Despawned = Unpack(BytesOf(frame, 3));
            Spawned = Each(frame, 4, spawn => Unpack(BytesOf(spawn, 2))).SelectMany(agents => agents).ToArray();
            Batches = Each(frame, 5, batch => Each(batch, 4, column => (TextOf(column, 1), ColumnValues(column, lent))));
            Rows = Each(frame, 6, row => (NumberOf(row, 1), Each(row, 2, entry => (TextOf(entry, 1), FloatOf(entry, 2)))));
            Signals = Each(frame, 7, signal =>
                (NumberOf(signal, 1), new Signal((SignalKind)NumberOf(signal, 2), TextOf(signal, 3), NumberOf(signal, 4))));
        }

        public bool NamesPlans { get; }

        public ulong[] Despawned { get; }

        public ulong[] Spawned { get; }

        public (string Sense, float[] Values)[][] Batches { get; }

        public (ulong Agent, (string Sense, float Value)[] Values)[] Rows { get; }

        public (ulong Agent, Signal Signal)[] Signals { get; }

        private static float[] ColumnValues(ReadOnlyMemory<byte> column, Queue<Growable<float>> lent)
        {
            byte[] bools = BytesOf(column, 3).ToArray();
            return bools.Length > 0
                ? Array.ConvertAll(bools, truth => truth == 0 ? 0f : 1f)
                : lent.Count > 0 ? lent.Dequeue().Span.ToArray() : MemoryMarshal.Cast<byte, float>(BytesOf(column, 2).ToArray()).ToArray();
        }

        private static ulong[] Unpack(ReadOnlyMemory<byte> packed)
        {
            var numbers = new List<ulong>();
            for (var reader = new Reader(packed); reader.NextPacked(out ulong number);)
            {
                numbers.Add(number);
            }
            return numbers.ToArray();
        }
    }
}
