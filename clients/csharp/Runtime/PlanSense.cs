#nullable enable
using System;
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>Where a plan declares a sense.</summary>
    public enum SenseKind
    {
        /// <summary>Under <c>[senses]</c>, or as an event's field.</summary>
        Ordinary = 0,
        /// <summary>Under <c>[world]</c>. It is set once for all agents.</summary>
        World = 1,
        /// <summary>Under <c>[events]</c>. It goes back to false at the end of the tick.</summary>
        Event = 2,
        /// <summary>Under <c>[memory]</c>. The plan may write it too.</summary>
        Memory = 3,
    }

    /// <summary>A sense as one version of a plan has it.</summary>
    public sealed class PlanSense
    {
        private readonly string[] choices;

        internal PlanSense(string name, float start, string[] choices, SenseKind kind = SenseKind.Ordinary) =>
            (Name, Start, this.choices, Choices, Kind) = (name, start, choices, Array.AsReadOnly(choices), kind);

        /// <summary>An event's field has a name such as <c>hit.damage</c>.</summary>
        public string Name { get; }

        /// <summary>Its value until it is set.</summary>
        public float Start { get; }

        /// <summary>The names of its values, if they have names. A value's number is its index here.</summary>
        public IReadOnlyList<string> Choices { get; }

        /// <summary>Where the plan declares it.</summary>
        public SenseKind Kind { get; }

        /// <summary>-1 if it has no such value.</summary>
        internal int NumberOf(string choice) => Array.IndexOf(choices, choice);

        internal bool Renumbers(PlanSense from) => choices.Length > 0 && from.choices.Length > 0 && !choices.AsSpan().SequenceEqual(from.choices);

        /// <summary>The number that a named value of another version or plan has in this one.</summary>
        internal float Translate(float value, PlanSense from)
        {
            if (float.IsNaN(value) || !Renumbers(from))
            {
                return value;
            }
            int number = value >= 0 && value < from.choices.Length ? NumberOf(from.choices[(int)value]) : -1;
            return number >= 0 ? number : Start;
        }
    }
}
