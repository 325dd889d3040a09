#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>Writes a frame's signals, in batches if there are many. Their order means nothing.</summary>
    internal sealed class SignalPacker
    {
        /// <summary>Fewer signals than this are not worth packing.</summary>
        private const int Many = 8;

        private readonly Dictionary<(int Kind, string Drive, ulong Tick), int> numbers = new Dictionary<(int, string, ulong), int>();

        /// <summary>For each batch, the index of its first and its last signal. For each signal, that of the next in its batch, or 0.</summary>
        private readonly Growable<(int First, int Last)> batches = new Growable<(int, int)>();
        private readonly Growable<int> next = new Growable<int>();
        private readonly Growable<ulong> agents = new Growable<ulong>();

        public void Write(FrameWriter thin, ReadOnlySpan<(ulong Agent, Signal Signal)> signals)
        {
            if (signals.Length < Many)
            {
                foreach ((ulong agent, Signal signal) in signals)
                {
                    thin.Signal(agent, signal);
                }
                return;
            }
            Link(signals);
            foreach ((int first, _) in batches.Span)
            {
                agents.Clear();
                agents.Add(signals[first].Agent);
                for (int index = next[first]; index != 0; index = next[index])
                {
                    agents.Add(signals[index].Agent);
                }
                thin.SignalBatch(agents.Span, signals[first].Signal);
            }
        }

        private void Link(ReadOnlySpan<(ulong Agent, Signal Signal)> signals)
        {
            numbers.Clear();
            batches.Clear();
            next.Resize(signals.Length);
            next.Span.Clear();
            for (int index = 0; index < signals.Length; index++)
            {
                Signal signal = signals[index].Signal;
                (int, string, ulong) key = ((int)signal.Kind, signal.Drive, signal.Tick);
                if (numbers.TryGetValue(key, out int number))
                {
                    next[batches[number].Last] = index;
                    batches[number].Last = index;
                }
                else
                {
                    numbers.Add(key, batches.Count);
                    batches.Add((index, index));
                }
            }
        }
    }
}
