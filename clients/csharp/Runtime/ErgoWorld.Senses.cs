#nullable enable
using System;
using System.Linq;

namespace Ergo
{
    // What a game tells its world's agents of their surroundings. A call that is a mistake changes nothing.
    public sealed partial class ErgoWorld
    {
        private readonly Growable<float> numbersOfNames = new Growable<float>();
        private readonly Growable<(string Name, SenseValue Value)> givenFields = new Growable<(string, SenseValue)>();
        private readonly Growable<(Sense Sense, Sensed Value)> checkedFields = new Growable<(Sense, Sensed)>();

        /// <summary>Sets one agent's sense, which keeps its value until it is set again.</summary>
        public void Set(ulong agent, string sense, float value) => Set(agent, sense, Sensed.OfNumber(value));

        /// <summary>Sets a sense to 1 or 0.</summary>
        public void Set(ulong agent, string sense, bool value) => Set(agent, sense, value ? 1f : 0f);

        /// <summary>Sets a sense to one of its named values. A name that only earlier versions had gives its starting value.</summary>
        public void Set(ulong agent, string sense, string value) =>
            Set(agent, sense, builder.Seats[agent].Table.Senses.Named(sense).NumberFor(value));

        /// <summary>Sets a sense that holds an id. 0 is none.</summary>
        public void SetId(ulong agent, string sense, ulong id) => Set(agent, sense, Sensed.OfId(id));

        /// <summary>
        /// Sets a sense for all of a plan's agents, in the order of <see cref="Agents"/>. The values are copied.
        /// If the sense has named values, each number must be the index of one.
        /// </summary>
        public void SetFloats(string plan, string sense, ReadOnlySpan<float> values)
        {
            Sense found = SenseForArray(plan, sense, values.Length);
            found.SetArray(values);
            builder.Pending.Drop(found);
        }

        /// <summary>As <see cref="SetFloats"/>, in a quarter of the bytes.</summary>
        public void SetBools(string plan, string sense, ReadOnlySpan<bool> values)
        {
            Sense found = SenseForArray(plan, sense, values.Length);
            found.SetArray(values);
            builder.Pending.Drop(found);
        }

        /// <summary>As <see cref="SetFloats"/>, for a sense that holds ids.</summary>
        public void SetIds(string plan, string sense, ReadOnlySpan<ulong> ids)
        {
            Sense found = SenseForArray(plan, sense, ids.Length, isId: true);
            found.SetArray(ids);
            builder.Pending.Drop(found);
        }

        /// <summary>As <see cref="SetFloats"/>, with the names of values.</summary>
        public void SetNames(string plan, string sense, ReadOnlySpan<string> values)
        {
            Sense found = SenseForArray(plan, sense, values.Length);
            numbersOfNames.Resize(values.Length);
            for (int position = 0; position < values.Length; position++)
            {
                numbersOfNames[position] = found.NumberFor(values[position]);
            }
            SetFloats(plan, sense, numbersOfNames.Span);
        }

        /// <summary>As <see cref="SetFloats"/>, with one value for all.</summary>
        public void SetAll(string plan, string sense, float value)
        {
            AgentTable table = TableOf(plan);
            Sense found = table.Senses.Named(sense);
            found.FillArray(value, table.Agents.Count);
            builder.Pending.Drop(found);
        }

        /// <summary>Sets a sense to 1 or 0 for all of a plan's agents.</summary>
        public void SetAll(string plan, string sense, bool value) => SetAll(plan, sense, value ? 1f : 0f);

        /// <summary>Sets a sense to one of its named values for all of a plan's agents.</summary>
        public void SetAll(string plan, string sense, string value) => SetAll(plan, sense, TableOf(plan).Senses.Named(sense).NumberFor(value));

        /// <summary>As <see cref="SetIds"/>, with one id for all.</summary>
        public void SetAllIds(string plan, string sense, ulong id)
        {
            AgentTable table = TableOf(plan);
            Sense found = table.Senses.Named(sense, isId: true);
            found.FillIds(id, table.Agents.Count);
            builder.Pending.Drop(found);
        }

        /// <summary>Sets a sense that plans have under <c>[world]</c>, for every agent, to a number or a boolean.</summary>
        public void SetWorld(string sense, SenseValue value)
        {
            session.RequireNewServer(Feature.WorldSenses);
            RequireWorldSense(sense);
            bool isNumber = !value.Sensed.IsId && value.Choice == null;
            builder.Pending.SetWorld(sense, isNumber ? value.Sensed.Number : throw ErgoException.Mistake($"the world sense \"{sense}\" holds a number"));
        }

        /// <summary>
        /// Makes an event true for one tick, and sets up to three of its fields, as in
        /// <c>Event(1, "hit", ("by", SenseValue.Id(7)), ("damage", 5))</c>. Unlike <c>params</c>, these allocate nothing.
        /// </summary>
        public void Event(
            ulong agent, string name, (string Name, SenseValue Value)? first = null, (string Name, SenseValue Value)? second = null,
            (string Name, SenseValue Value)? third = null)
        {
            givenFields.Clear();
            Give(first);
            Give(second);
            Give(third);
            Event(agent, name, givenFields.Span);

            void Give((string, SenseValue)? field)
            {
                if (field != null)
                {
                    givenFields.Add(field.Value);
                }
            }
        }

        /// <summary>Makes an event true for one tick, and sets any number of its fields.</summary>
        public void Event(ulong agent, string name, ReadOnlySpan<(string Name, SenseValue Value)> fields)
        {
            Seat seat = builder.Seats[agent];
            Senses senses = seat.Table.Senses;
            if (!(senses.FindOfKind(name, SenseKind.Event) is { } happened))
            {
                session.RequireNewServer(Feature.Events);
                throw Spelling.Unknown($"the plan \"{seat.Table.Plan.Name}\"", "event", name, senses.NamesOfKind(SenseKind.Event));
            }
            checkedFields.Clear();
            foreach ((string field, SenseValue value) in fields)
            {
                Sense sense = senses.Named(happened.FieldName(field), value.Sensed.IsId);
                checkedFields.Add((sense, sense.ValueFor(value)));
            }
            checkedFields.Add((happened, Sensed.OfNumber(1)));
            foreach ((Sense sense, Sensed value) in checkedFields.Span)
            {
                builder.Set(agent, seat, sense, value);
            }
        }

        private void Set(ulong agent, string sense, in Sensed value)
        {
            Seat seat = builder.Seats[agent];
            builder.Set(agent, seat, seat.Table.Senses.Named(sense, value.IsId), value);
        }

        private void RequireWorldSense(string name)
        {
            foreach (AgentTable table in builder.Tables)
            {
                if (table.Senses.FindOfKind(name, SenseKind.World) != null)
                {
                    return;
                }
            }
            throw Spelling.Unknown(
                "this world, in the plans that it has fetched,", "world sense", name, builder.Tables.SelectMany(table => table.Senses.NamesOfKind(SenseKind.World)));
        }

        private Sense SenseForArray(string plan, string name, int length, bool isId = false)
        {
            AgentTable table = TableOf(plan);
            Sense sense = table.Senses.Named(name, isId);
            if (length != table.Agents.Count)
            {
                throw ErgoException.Mistake($"{length} values of \"{name}\" were given for the {table.Agents.Count} agents of \"{plan}\"");
            }
            return sense;
        }
    }
}
