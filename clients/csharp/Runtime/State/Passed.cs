#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>
    /// What plans pass besides an action's name: arguments, of which the server sends only the changes, and messages.
    /// It follows the answers alone, whatever the game has done since their frames.
    /// </summary>
    internal sealed class Passed
    {
        private readonly Texts texts = new Texts();
        private readonly ArgumentPool pool = new ArgumentPool();
        private readonly Dictionary<string, LayerArguments> layers = new Dictionary<string, LayerArguments>();
        private readonly Growable<ArgumentList?> messageArguments = new Growable<ArgumentList?>();

        /// <summary>The latest tick's.</summary>
        public Growable<PlanMessage> Emitted { get; } = new Growable<PlanMessage>();

        /// <summary>Null if no agent has had an argument in it.</summary>
        public LayerArguments? In(string layer) => layers.TryGetValue(layer, out LayerArguments? found) ? found : null;

        public void Follow(Exchange exchange, Answer answer)
        {
            pool.BeginTick();
            texts.Follow(answer);
            ResetThoseThatMoved(exchange);
            Reader batches = answer.Fields;
            foreach (SentBatch batch in exchange.Batches)
            {
                for (var layer = new BatchAnswer(ref batches); layer.Next();)
                {
                    TakeArguments(batch, layer);
                }
            }
            foreach (KeyValuePair<string, LayerArguments> layer in layers)
            {
                layer.Value.Commit();
            }
            TakeMessages(answer.Messages);
        }

        /// <summary>Another plan or version may pass nothing, and then says nothing.</summary>
        private void ResetThoseThatMoved(Exchange exchange)
        {
            foreach (KeyValuePair<string, LayerArguments> layer in layers)
            {
                Reset(layer.Value, exchange.Leavers.Span);
                foreach (SentBatch batch in exchange.Batches)
                {
                    Reset(layer.Value, batch.ChangesVersion ? batch.Order.Agents.Span : default);
                }
            }
        }

        private static void Reset(LayerArguments layer, ReadOnlySpan<ulong> agents)
        {
            foreach (ulong agent in agents)
            {
                layer.Reset(agent);
            }
        }

        private void TakeArguments(in SentBatch batch, in BatchAnswer answer)
        {
            PackedNumbers listed = answer.WithArguments;
            if (listed.Count == 0)
            {
                return;
            }
            string name = batch.Plan.LayerNumbered(answer.Layer);
            LayerArguments layer = In(name) ?? (layers[name] = new LayerArguments(pool));
            Growable<ulong> agents = batch.Order.Agents;
            for (int index = 0; index < listed.Count; index++)
            {
                if (listed[index] < (ulong)agents.Count)
                {
                    layer.Reset(agents[(int)listed[index]]);
                }
            }
            for (ArgumentColumns columns = answer.Arguments(texts); columns.Next(out int position, out PlanArgument argument);)
            {
                layer.Add(agents[position], argument);
            }
        }

        private void TakeMessages(in PackedMessages packed)
        {
            messageArguments.Resize(packed.Count);
            messageArguments.Span.Clear();
            for (ArgumentColumns columns = packed.Arguments(texts); columns.Next(out int position, out PlanArgument argument);)
            {
                (messageArguments[position] ??= pool.Take()).Add(argument);
            }
            Emitted.Clear();
            for (int position = 0; position < packed.Count; position++)
            {
                ArgumentList? arguments = messageArguments[position];
                Emitted.Add(new PlanMessage(packed.Agents[position], texts[packed.Names[position]], new PlanArguments(arguments)));
                if (arguments != null)
                {
                    pool.Retire(arguments);
                }
            }
        }
    }
}
