#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Ergo
{
    /// <summary>A sense as one version of a plan has it.</summary>
    internal sealed class SenseInfo
    {
        public SenseInfo(string name, float start, string[] choices) => (Name, Start, Choices) = (name, start, choices);

        public string Name { get; }

        public float Start { get; }

        public string[] Choices { get; }

        /// <summary>The number that another version's named value has in this one.</summary>
        public float Translate(float value, SenseInfo from)
        {
            if (Choices.Length == 0 || from.Choices.Length == 0 || float.IsNaN(value))
            {
                return value;
            }
            if (value < 0 || value >= from.Choices.Length)
            {
                return Choices.AsSpan().SequenceEqual(from.Choices) ? value : Start;
            }
            int old = (int)value;
            int number = Array.IndexOf(Choices, from.Choices[old]);
            return number == old ? value : number >= 0 ? number : Start;
        }
    }

    /// <summary>A sense through every version of its plan, with the array that waits for the next frame.</summary>
    internal sealed class Sense
    {
        private readonly Growable<byte> bools = new Growable<byte>();

        /// <summary>The named values of earlier versions, which a running game may go on setting.</summary>
        private readonly HashSet<string> formerChoices = new HashSet<string>();
        private Growable<float> floats = new Growable<float>();
        private Form form;

        public Sense(SenseInfo info) => Info = info;

        private enum Form
        {
            NoArray,
            Floats,
            Bools,
        }

        public SenseInfo Info { get; private set; }

        /// <summary>False once a new version has dropped it.</summary>
        public bool InPlan { get; set; }

        public bool HasArray => form != Form.NoArray;

        public int ArrayBytes => !InPlan || !HasArray ? 0 : form == Form.Floats ? floats.Count * sizeof(float) : bools.Count;

        public float NumberFor(string choice)
        {
            int number = Array.IndexOf(Info.Choices, choice);
            if (number >= 0)
            {
                return number;
            }
            return formerChoices.Contains(choice) ? Info.Start : throw Spelling.Unknown($"the sense \"{Info.Name}\"", "value", choice, Info.Choices);
        }

        public void SetArray(ReadOnlySpan<float> values)
        {
            for (int position = 0; Info.Choices.Length > 0 && position < values.Length; position++)
            {
                RequireNamed(values[position]);
            }
            RestoreArray(values);
        }

        /// <summary>For values that were accepted once already.</summary>
        public void RestoreArray(ReadOnlySpan<float> values)
        {
            floats.CopyFrom(values);
            form = Form.Floats;
        }

        public void SetArray(ReadOnlySpan<bool> values)
        {
            for (int position = 0; Info.Choices.Length == 1 && position < values.Length; position++)
            {
                RequireNamed(values[position] ? 1 : 0);
            }
            bools.CopyFrom(MemoryMarshal.AsBytes(values));
            form = Form.Bools;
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

        /// <summary>Sets a position of the array, or adds one at its end.</summary>
        public void Put(int position, float value)
        {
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
        }

        public void Follow(SenseInfo info)
        {
            if (HasArray && info.Choices.Length > 0)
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
            if (HasArray && InPlan)
            {
                floats.Resize(form == Form.Floats ? floats.Count : 0);
                frame.Column(Info.Name, ref floats, form == Form.Bools ? bools.Span : default);
            }
            form = Form.NoArray;
        }

        /// <summary>If the sense has named values, refuses a number that no version has had a name for. NaN is the server's to report.</summary>
        private void RequireNamed(float number)
        {
            int named = Math.Max(Info.Choices.Length, formerChoices.Count);
            if (Info.Choices.Length > 0 && !float.IsNaN(number) && !(number >= 0 && number < named && number == (int)number))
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
