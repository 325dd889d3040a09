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
            ReadOnlyMemory<byte> frame = written.Body();
            NamesPlans = new Reader(frame).Next(2);
            Despawned = Unpack(BytesOf(frame, 3));
            Spawned = Each(frame, 4, spawn => Unpack(BytesOf(spawn, 2))).SelectMany(agents => agents).ToArray();
            Batches = Each(frame, 5, batch => Each(batch, 4, column => (TextOf(column, 1), ColumnValues(column, lent))));
            Rows = Each(frame, 6, row => (NumberOf(row, 1), RowValues(row)));
            Signals = Each(frame, 7, signal =>
                (NumberOf(signal, 1), new Signal((SignalKind)NumberOf(signal, 2), TextOf(signal, 3), NumberOf(signal, 4))));
            (Paused, Resumed, World) = (Unpack(BytesOf(frame, 11)), Unpack(BytesOf(frame, 12)), Map(frame, 13, FloatOf));
            Labels = Each(frame, 16, label => (NumberOf(label, 1), TextOf(label, 2)));
        }

        public bool NamesPlans { get; }

        public ulong[] Despawned { get; }

        public ulong[] Spawned { get; }

        public (string Sense, Sensed[] Values)[][] Batches { get; }

        public (ulong Agent, (string Sense, Sensed Value)[] Values)[] Rows { get; }

        public (ulong Agent, Signal Signal)[] Signals { get; }

        public ulong[] Paused { get; }

        public ulong[] Resumed { get; }

        public (ulong Agent, string Text)[] Labels { get; }

        public IReadOnlyDictionary<string, float> World { get; }

        private static (string, Sensed)[] RowValues(ReadOnlyMemory<byte> row) =>
            Each(row, 2, entry => (TextOf(entry, 1), Sensed.OfNumber(FloatOf(entry, 2))))
                .Concat(Each(row, 3, entry => (TextOf(entry, 1), Sensed.OfId(NumberOf(entry, 2))))).ToArray();

        private static Sensed[] ColumnValues(ReadOnlyMemory<byte> column, Queue<Growable<float>> lent)
        {
            byte[] bools = BytesOf(column, 3).ToArray(), ids = BytesOf(column, 4).ToArray();
            if (ids.Length > 0)
            {
                return Array.ConvertAll(MemoryMarshal.Cast<byte, ulong>(ids).ToArray(), Sensed.OfId);
            }
            float[] numbers = bools.Length > 0
                ? Array.ConvertAll(bools, truth => truth == 0 ? 0f : 1f)
                : lent.Count > 0 ? lent.Dequeue().Span.ToArray() : MemoryMarshal.Cast<byte, float>(BytesOf(column, 2).ToArray()).ToArray();
            return Array.ConvertAll(numbers, Sensed.OfNumber);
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
