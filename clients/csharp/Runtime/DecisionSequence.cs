#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>
    /// Decisions by plan, and then in the order of the arrays. <c>foreach</c> allocates nothing.
    /// The loop may set, signal, pause, spawn and import, but not despawn, export, replan or take another tick.
    /// </summary>
    public readonly struct DecisionSequence : IEnumerable<Decision>
    {
        private readonly FrameBuilder builder;
        private readonly Selection selection;
        private readonly string layer;

        internal DecisionSequence(FrameBuilder builder, Selection selection, string layer) =>
            (this.builder, this.selection, this.layer) = (builder, selection, layer);

        internal enum Selection
        {
            All,
            Started,
            Stopped,
        }

        /// <summary>For <c>foreach</c>.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<Decision> IEnumerable<Decision>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>A place in the sequence.</summary>
        public struct Enumerator : IEnumerator<Decision>
        {
            private readonly DecisionSequence sequence;
            private readonly LayerArguments? arguments;
            private readonly int upheavals;
            private int tableNumber;
            private int position;
            private int departure;

            internal Enumerator(DecisionSequence sequence) : this() =>
                (this.sequence, arguments, upheavals) = (sequence, sequence.builder.Passed.In(sequence.layer), sequence.builder.Upheavals);

            /// <inheritdoc/>
            public Decision Current { get; private set; }

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext()
            {
                if (upheavals != sequence.builder.Upheavals)
                {
                    throw new InvalidOperationException("despawn, export, replan and tick after a loop over decisions, not inside it");
                }
                for (List<AgentTable> tables = sequence.builder.Tables; tableNumber < tables.Count; tableNumber++, position = departure = 0)
                {
                    if (tables[tableNumber].FindLayer(sequence.layer) is { } decided && NextIn(decided) is { } decision)
                    {
                        Current = decision;
                        return true;
                    }
                }
                return false;
            }

            void IEnumerator.Reset() => (tableNumber, position, departure) = (0, 0, 0);

            /// <summary>Does nothing.</summary>
            public void Dispose()
            {
            }

            private Decision? NextIn(Decided decided)
            {
                bool stopped = sequence.selection == Selection.Stopped;
                if (stopped && departure < decided.Departed.Count)
                {
                    return decided.Departed[departure++];
                }
                Decision? found = null;
                while (found == null && (position = NextCandidate(decided)) < decided.Count)
                {
                    found = stopped ? decided.StoppedAt(position) : decided.At(position, arguments);
                    position++;
                }
                return found;
            }

            private int NextCandidate(Decided decided) => sequence.selection switch
            {
                Selection.Started => decided.NextStarted(position),
                Selection.Stopped => decided.NextChanged(position),
                _ => position,
            };
        }
    }
}
