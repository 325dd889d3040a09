#nullable enable
using System;
using System.Buffers.Binary;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>Writes a frame's single values: as a column with positions for a sense that has many, and otherwise as rows.</summary>
    internal sealed class ValuePacker
    {
        /// <summary>Fewer values than this are not worth a column.</summary>
        private const int Many = 8;

        private readonly Dictionary<Sense, Group> groups = new Dictionary<Sense, Group>();

        /// <summary>Those that this frame has values of.</summary>
        private readonly List<Group> used = new List<Group>();

        public void Gather(ReadOnlySpan<SingleValue> singles)
        {
            foreach (Group group in used)
            {
                group.Positions.Clear();
                group.Values.Clear();
            }
            used.Clear();
            foreach (ref readonly SingleValue single in singles)
            {
                // It leaves the server's value as it is, and stays a row so that problems come in the same order.
                if (float.IsNaN(single.Value.Number))
                {
                    continue;
                }
                if (!groups.TryGetValue(single.Sense, out Group? group))
                {
                    groups.Add(single.Sense, group = new Group(single.Table, single.Sense));
                }
                if (group.Positions.Count == 0)
                {
                    used.Add(group);
                }
                group.Add(single.Position, single.Value);
            }
        }

        /// <summary>Call it after the batch's arrays, since single values apply after those.</summary>
        public void WriteColumns(FrameWriter thin, AgentTable table, KnownSenses known)
        {
            foreach (Group group in used)
            {
                if (group.Table == table)
                {
                    known.Forget(group.Name);
                    if (group.Positions.Count >= Many)
                    {
                        thin.Column(group.Name, group.Form, group.Values.Span, group.Positions.Span);
                    }
                }
            }
        }

        /// <summary>Writes those that no column has. Each agent's values stand together.</summary>
        public void WriteRows(FrameWriter thin, ReadOnlySpan<SingleValue> singles)
        {
            for (int index = 0; index < singles.Length;)
            {
                int? row = null;
                for (ulong agent = singles[index].Agent; index < singles.Length && singles[index].Agent == agent; index++)
                {
                    ref readonly SingleValue single = ref singles[index];
                    if (float.IsNaN(single.Value.Number) || groups[single.Sense].Positions.Count < Many)
                    {
                        row ??= thin.BeginRow(agent);
                        thin.RowValue(single.Sense.Info.Name, single.Value);
                    }
                }
                if (row != null)
                {
                    thin.End(row.Value);
                }
            }
        }

        private sealed class Group
        {
            public Group(AgentTable table, Sense sense) => (Table, Name, Form) = (table, sense.Info.Name, sense.IsId ? ColumnForm.Ids : ColumnForm.Floats);

            public AgentTable Table { get; }

            public string Name { get; }

            public ColumnForm Form { get; }

            public Growable<int> Positions { get; } = new Growable<int>();

            public Growable<byte> Values { get; } = new Growable<byte>();

            public void Add(int position, in Sensed value)
            {
                Positions.Add(position);
                if (Form == ColumnForm.Ids)
                {
                    BinaryPrimitives.WriteUInt64LittleEndian(Values.Extend(sizeof(ulong)), value.Id);
                }
                else
                {
                    BinaryPrimitives.WriteInt32LittleEndian(Values.Extend(sizeof(float)), BitConverter.SingleToInt32Bits(value.Number));
                }
            }
        }
    }
}
