#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    /// <summary>
    /// A decision's or a message's arguments, in order of name. Reading them allocates nothing, because their memory is reused:
    /// once the world has taken a tick after the one that stopped the action or sent the message, it may throw
    /// <see cref="InvalidOperationException"/>. A <see cref="PlanArgument"/> can be kept for good.
    /// </summary>
    public readonly struct PlanArguments : IReadOnlyList<PlanArgument>
    {
        private readonly ArgumentList? list;
        private readonly int use;

        internal PlanArguments(ArgumentList? list) => (this.list, use) = (list, list?.Use ?? 0);

        /// <summary>How many there are.</summary>
        public int Count => Items.Length;

        private ReadOnlySpan<PlanArgument> Items => list == null ? default : list.Use == use
            ? list.Items
            : throw new InvalidOperationException("these arguments are of an action that has stopped, or an earlier tick's message; copy what you keep");

        /// <inheritdoc/>
        public PlanArgument this[int index] => Items[index];

        /// <summary>The one of this name. It is a mistake if there is none.</summary>
        public PlanArgument this[string name] =>
            TryGet(name, out PlanArgument found) ? found : throw Spelling.Unknown("this action or message", "argument", name, this.Select(it => it.Name));

        /// <summary>For an argument that is not always passed.</summary>
        public bool TryGet(string name, out PlanArgument argument)
        {
            foreach (ref readonly PlanArgument item in Items)
            {
                if (item.Name == name)
                {
                    argument = item;
                    return true;
                }
            }
            argument = default;
            return false;
        }

        /// <summary>For <c>foreach</c>.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<PlanArgument> IEnumerable<PlanArgument>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>A place among the arguments.</summary>
        public struct Enumerator : IEnumerator<PlanArgument>
        {
            private readonly PlanArguments arguments;
            private int index;

            internal Enumerator(PlanArguments arguments) => (this.arguments, index) = (arguments, -1);

            /// <inheritdoc/>
            public PlanArgument Current => arguments[index];

            object IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => ++index < arguments.Count;

            void IEnumerator.Reset() => index = -1;

            /// <summary>Does nothing.</summary>
            public void Dispose()
            {
            }
        }
    }
}
