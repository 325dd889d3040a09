#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Ergo
{
    // What a game reads from its world, as of the latest answer that it has taken.
    public sealed partial class ErgoWorld
    {
        /// <summary>What every agent should do in the main layer, apart from those that no tick has decided yet.</summary>
        public DecisionSequence Decisions => DecisionsIn("");

        /// <summary>
        /// The agents whose action begins on the latest tick. Those of a resumed or loaded world are already
        /// under way, so read <see cref="Decisions"/> once, after its first tick.
        /// </summary>
        public DecisionSequence Started => StartedIn("");

        /// <summary>
        /// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or finished,
        /// or has been despawned since. Read them before <see cref="Started"/>.
        /// </summary>
        public DecisionSequence Stopped => StoppedIn("");

        /// <summary>
        /// The latest tick's messages: by agent, and then in the order of their sending. Their agents may have gone since.
        /// Good until the next tick or poll.
        /// </summary>
        public ArraySegment<PlanMessage> Emitted => builder.Passed.Emitted.Segment;

        /// <summary>
        /// The agents that the latest tick took out. The next tick or poll replaces the list, but the bytes are the game's to keep,
        /// for <see cref="Import"/>.
        /// </summary>
        public ArraySegment<(ulong Agent, byte[] Bytes)> Exported => builder.Exported.Segment;

        /// <summary>As <see cref="Decisions"/>, for any layer.</summary>
        public DecisionSequence DecisionsIn(string layer) => new DecisionSequence(builder, DecisionSequence.Selection.All, layer);

        /// <summary>As <see cref="Started"/>, for any layer.</summary>
        public DecisionSequence StartedIn(string layer) => new DecisionSequence(builder, DecisionSequence.Selection.Started, layer);

        /// <summary>As <see cref="Stopped"/>, for any layer.</summary>
        public DecisionSequence StoppedIn(string layer) => new DecisionSequence(builder, DecisionSequence.Selection.Stopped, layer);

        /// <summary>What an agent should do in the main layer. Null until a tick has decided it.</summary>
        public Decision? DecisionOf(ulong agent) => DecisionIn("", agent);

        /// <summary>As <see cref="DecisionOf"/>, for any layer. Null too if the agent's plan has no such layer.</summary>
        public Decision? DecisionIn(string layer, ulong agent) =>
            builder.Seats.Find(agent) is { } seat ? seat.Table.FindLayer(layer)?.At(seat.Position, builder.Passed.In(layer)) : null;

        /// <summary>
        /// A plan's decisions in the main layer, in the order of <see cref="Agents"/> and good for as long. Each indexes the
        /// behaviours of <see cref="PlanInUse"/>, or is <see cref="ushort.MaxValue"/> for an agent not yet decided.
        /// </summary>
        public ReadOnlySpan<ushort> Behaviours(string plan) => builder.FindTable(plan) is { } table ? table.Main.Behaviours : default;

        /// <summary>The version of a plan that made the latest decisions.</summary>
        public Plan PlanInUse(string plan)
        {
            AgentTable table = TableOf(plan);
            return table.Main.Plan ?? table.Plan;
        }

        /// <summary>
        /// Those of a plan's actions and messages that are not among these names, sorted.
        /// Ask at start-up, and again on <see cref="NoticeKind.PlanChanged"/>.
        /// </summary>
        public IReadOnlyList<string> Unhandled(string plan, IEnumerable<string> handled)
        {
            Plan next = TableOf(plan).Plan;
            IEnumerable<string> actions = next.Behaviours.Select(behaviour => behaviour.Action).Where(action => action.Length > 0);
            return actions.Concat(next.Messages).Except(handled).OrderBy(name => name, StringComparer.Ordinal).ToArray();
        }
    }
}
