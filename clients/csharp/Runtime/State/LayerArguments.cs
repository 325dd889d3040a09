#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>The arguments of every agent's latest decision in one layer. A tick's changes collect until they are committed.</summary>
    internal sealed class LayerArguments
    {
        private readonly ArgumentPool pool;
        private readonly Dictionary<ulong, ArgumentList> kept = new Dictionary<ulong, ArgumentList>();
        private readonly Dictionary<ulong, ArgumentList?> incoming = new Dictionary<ulong, ArgumentList?>();

        /// <summary>The keys of <see cref="incoming"/>, which would cost as much to clear as its largest tick.</summary>
        private readonly Growable<ulong> changed = new Growable<ulong>();

        public LayerArguments(ArgumentPool pool) => this.pool = pool;

        public PlanArguments Of(ulong agent) => kept.TryGetValue(agent, out ArgumentList? list) ? new PlanArguments(list) : default;

        /// <summary>The agent will have only those that are added on this tick.</summary>
        public void Reset(ulong agent)
        {
            if (kept.ContainsKey(agent) && incoming.TryAdd(agent, null))
            {
                changed.Add(agent);
            }
        }

        public void Add(ulong agent, in PlanArgument argument)
        {
            if (!incoming.TryGetValue(agent, out ArgumentList? list))
            {
                changed.Add(agent);
            }
            (list ?? (incoming[agent] = pool.Take())).Add(argument);
        }

        public void Commit()
        {
            foreach (ulong agent in changed.Span)
            {
                incoming.Remove(agent, out ArgumentList? list);
                if (kept.Remove(agent, out ArgumentList? old))
                {
                    // A reconnect or a reload repeats the arguments of an action that goes on, whose decision the game may have kept.
                    if (list != null && list.IsSameAs(old))
                    {
                        (list, old) = (old, list);
                    }
                    pool.Retire(old);
                }
                if (list != null)
                {
                    kept.Add(agent, list);
                }
            }
            changed.Clear();
        }
    }
}
