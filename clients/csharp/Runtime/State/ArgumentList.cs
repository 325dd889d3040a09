#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>The memory behind <see cref="PlanArguments"/>.</summary>
    internal sealed class ArgumentList
    {
        private PlanArgument[] items = new PlanArgument[4];
        private int count;

        /// <summary>Counts its uses, so that a game which kept an earlier one never reads another agent's values.</summary>
        public int Use { get; private set; }

        public ReadOnlySpan<PlanArgument> Items => items.AsSpan(0, count);

        public void Add(in PlanArgument argument)
        {
            if (count == items.Length)
            {
                Array.Resize(ref items, 2 * count);
            }
            items[count++] = argument;
        }

        public void Clear() => (count, Use) = (0, unchecked(Use + 1));

        public bool IsSameAs(ArgumentList other)
        {
            bool isSame = count == other.count;
            for (int index = 0; isSame && index < count; index++)
            {
                isSame = items[index].IsSameAs(other.items[index]);
            }
            return isSame;
        }
    }

    /// <summary>Lists of arguments, which are used again a tick after they are let go.</summary>
    internal sealed class ArgumentPool
    {
        private readonly Stack<ArgumentList> spare = new Stack<ArgumentList>(), retiring = new Stack<ArgumentList>();

        public ArgumentList Take() => spare.Count > 0 ? spare.Pop() : new ArgumentList();

        /// <summary>The game can read it until the next tick begins.</summary>
        public void Retire(ArgumentList list) => retiring.Push(list);

        public void BeginTick()
        {
            while (retiring.TryPop(out ArgumentList? list))
            {
                list.Clear();
                spare.Push(list);
            }
        }
    }
}
