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
        private readonly bool startedOnly;

        internal DecisionSequence(FrameBuilder builder, bool startedOnly) => (this.builder, this.startedOnly) = (builder, startedOnly);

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
                for (List<AgentTable> tables = sequence.builder.Tables; tableNumber < tables.Count; tableNumber++, position = 0)
                {
                    AgentTable table = tables[tableNumber];
                    while ((position = sequence.startedOnly ? table.NextStarted(position) : position) < table.Agents.Count)
                    {
                        if (table.DecisionAt(position++) is { } decision)
                        {
                            Current = decision;
                            return true;
                        }
                    }
                }
                return false;
            }

            void IEnumerator.Reset() => (tableNumber, position) = (0, 0);

            /// <summary>Does nothing.</summary>
            public void Dispose()
            {
            }
        }
    }
}
