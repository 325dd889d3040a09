#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>A sense through every version of its plan, with the array that waits for the next frame.</summary>
    internal sealed class Sense
    {
        private readonly Growable<byte> bools = new Growable<byte>();
        private readonly Growable<ulong> ids = new Growable<ulong>();
        private readonly Dictionary<string, string> fieldNames = new Dictionary<string, string>();

        /// <summary>The named values of earlier versions, which a running game may go on setting.</summary>
        private readonly HashSet<string> formerChoices = new HashSet<string>();
        private Growable<float> floats = new Growable<float>();
        private Form form;

        public Sense(PlanSense info, bool isId) => (Info, IsId) = (info, isId);

        private enum Form
        {
            NoArray,
            Floats,
            Bools,
            Ids,
        }

        public PlanSense Info { get; private set; }

        public bool IsId { get; }

        public Sensed Start => IsId ? Sensed.OfId(0) : Sensed.OfNumber(Info.Start);

        /// <summary>False once a new version has dropped it.</summary>
        public bool InPlan { get; set; }

        public bool HasArray => form != Form.NoArray;

        public int ArrayBytes => !InPlan ? 0 : form switch
        {
            Form.Floats => floats.Count * sizeof(float),
            Form.Bools => bools.Count,
            Form.Ids => ids.Count * sizeof(ulong),
            _ => 0,
        };

        /// <summary>For an event, the name of a field's sense. It is kept, so that an event allocates nothing.</summary>
        public string FieldName(string field) => fieldNames.TryGetValue(field, out string? name) ? name : fieldNames[field] = $"{Info.Name}.{field}";

        public Sensed ValueFor(in SenseValue value) => value.Choice == null ? value.Sensed : Sensed.OfNumber(NumberFor(value.Choice));

        public float NumberFor(string choice)
        {
            int number = Info.NumberOf(choice);
            if (number >= 0)
            {
                return number;
            }
            return formerChoices.Contains(choice) ? Info.Start : throw Spelling.Unknown($"the sense \"{Info.Name}\"", "value", choice, Info.Choices);
        }

        public void SetArray(ReadOnlySpan<float> values)
        {
            for (int position = 0, checks = Info.Choices.Count > 0 ? values.Length : 0; position < checks; position++)
            {
                RequireNamed(values[position]);
            }
            floats.CopyFrom(values);
            form = Form.Floats;
        }

        public void SetArray(ReadOnlySpan<ulong> values)
        {
            ids.CopyFrom(values);
            form = Form.Ids;
        }

        /// <summary>For values that were accepted once already.</summary>
        public void RestoreArray(Sensed[] values)
        {
            floats.Clear();
            ids.Clear();
            form = IsId ? Form.Ids : Form.Floats;
            for (int position = 0; position < values.Length; position++)
            {
                Put(position, values[position]);
            }
        }

        public void SetArray(ReadOnlySpan<bool> values)
        {
            for (int position = 0, checks = Info.Choices.Count == 1 ? values.Length : 0; position < checks; position++)
            {
                RequireNamed(values[position] ? 1 : 0);
            }
            bools.CopyFrom(MemoryMarshal.AsBytes(values));
            form = Form.Bools;
        }

        public void FillIds(ulong id, int length)
        {
            ids.Resize(length);
            ids.Span.Fill(id);
            form = Form.Ids;
        }

        public void FillArray(float value, int length)
        {
            RequireNamed(value);
            form = value == 0 || value == 1 ? Form.Bools : Form.Floats;
            if (form == Form.Bools)
            {
                bools.Resize(length);
                bools.Span.Fill((byte)value);
            }
            else
            {
                floats.Resize(length);
                floats.Span.Fill(value);
            }
        }

        public Sensed At(int position) =>
            form == Form.Ids ? Sensed.OfId(ids[position]) : Sensed.OfNumber(form == Form.Floats ? floats[position] : bools[position] == 0 ? 0 : 1);

        /// <summary>Sets a position of the array, or adds one at its end.</summary>
        public void Put(int position, in Sensed sensed)
        {
            if (form == Form.Ids)
            {
                ids.Resize(Math.Max(ids.Count, position + 1));
                ids[position] = sensed.Id;
                return;
            }
            float value = sensed.Number;
            if (form == Form.Bools && (value == 0 || value == 1))
            {
                bools.Resize(Math.Max(bools.Count, position + 1));
                bools[position] = (byte)value;
                return;
            }
            Widen();
            floats.Resize(Math.Max(floats.Count, position + 1));
            floats[position] = value;
        }

        public void SwapRemove(int position)
        {
            if (form == Form.Floats)
            {
                floats.SwapRemove(position);
            }
            else if (form == Form.Bools)
            {
                bools.SwapRemove(position);
            }
            else if (form == Form.Ids)
            {
                ids.SwapRemove(position);
            }
        }

        public void Follow(PlanSense info)
        {
            if (HasArray && info.Renumbers(Info))
            {
                Widen();
                foreach (ref float value in floats.Span)
                {
                    value = info.Translate(value, Info);
                }
            }
            formerChoices.UnionWith(Info.Choices);
            (Info, InPlan) = (info, true);
        }

        public void MoveArrayTo(FrameWriter frame)
        {
            if (form == Form.Ids && InPlan)
            {
                frame.IdColumn(Info.Name, ids.Span);
            }
            else if (HasArray && InPlan)
            {
                floats.Resize(form == Form.Floats ? floats.Count : 0);
                frame.Column(Info.Name, ref floats, form == Form.Bools ? bools.Span : default);
            }
            DropArray();
        }

        public void DropArray() => form = Form.NoArray;

        /// <summary>If the sense has named values, refuses a number that no version has had a name for. NaN is the server's to report.</summary>
        private void RequireNamed(float number)
        {
            int named = Math.Max(Info.Choices.Count, formerChoices.Count);
            if (Info.Choices.Count > 0 && !float.IsNaN(number) && !(number >= 0 && number < named && number == (int)number))
            {
                throw ErgoException.Mistake(FormattableString.Invariant(
                    $"the sense \"{Info.Name}\" has no value numbered {number}; from 0, its values are {string.Join(", ", Info.Choices)}"));
            }
        }

        private void Widen()
        {
            if (form == Form.Bools)
            {
                floats.Resize(bools.Count);
                for (int position = 0; position < bools.Count; position++)
                {
                    floats[position] = bools[position] == 0 ? 0 : 1;
                }
                form = Form.Floats;
            }
        }
    }
}
