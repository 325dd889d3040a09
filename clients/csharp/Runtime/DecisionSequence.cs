#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>
    /// Decisions by plan, and then in the order of the arrays. <c>foreach</c> allocates nothing.
    /// The loop may set, signal and spawn, but not despawn or take another tick.
    /// </summary>
    public readonly struct DecisionSequence : IEnumerable<Decision>
    {
        private readonly FrameBuilder builder;
        private readonly Selection selection;

        internal DecisionSequence(FrameBuilder builder, Selection selection) => (this.builder, this.selection) = (builder, selection);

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
            private readonly int upheavals;
            private int tableNumber;
            private int position;
            private int departure;

            internal Enumerator(DecisionSequence sequence) : this() => (this.sequence, upheavals) = (sequence, sequence.builder.Upheavals);

            /// <inheritdoc/>
            public Decision Current { get; private set; }

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext()
            {
                if (upheavals != sequence.builder.Upheavals)
                {
                    throw new InvalidOperationException("despawn and tick after a loop over decisions, not inside it");
                }
                for (List<AgentTable> tables = sequence.builder.Tables; tableNumber < tables.Count; tableNumber++, position = departure = 0)
                {
                    if (NextIn(tables[tableNumber]) is { } decision)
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

            private Decision? NextIn(AgentTable table)
            {
                Decided decided = table.Decided;
                bool stopped = sequence.selection == Selection.Stopped;
                if (stopped && departure < decided.Departed.Count)
                {
                    return decided.Departed[departure++];
                }
                Decision? found = null;
                while (found == null && (position = NextCandidate(decided)) < table.Agents.Count)
                {
                    found = stopped ? decided.StoppedAt(position, table.Agents[position]) : table.DecisionAt(position);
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
