#nullable enable
using System;
using System.Globalization;

namespace Ergo
{
    /// <summary>What an argument holds.</summary>
    public enum ArgumentKind
    {
        /// <summary>A boolean is 0 or 1.</summary>
        Number = 0,
        /// <summary>One of the game's handles, or 0 for none.</summary>
        Id = 1,
        /// <summary>A quoted constant, or the name of a sense's value.</summary>
        Text = 2,
    }

    /// <summary>One of the values in a plan's <c>with</c>. Asking for another kind than it holds is a mistake.</summary>
    public readonly struct PlanArgument
    {
        private readonly ulong bits;
        private readonly string? text;

        internal PlanArgument(string name, ArgumentKind kind, ulong bits, string? text = null) =>
            (Name, Kind, this.bits, this.text) = (name, kind, bits, text);

        /// <summary>Its key in the plan.</summary>
        public string Name { get; }

        /// <summary>Which of the three it holds.</summary>
        public ArgumentKind Kind { get; }

        /// <summary>A boolean is 0 or 1.</summary>
        public float Number => Kind == ArgumentKind.Number ? BitConverter.Int32BitsToSingle((int)bits) : throw IsNot(ArgumentKind.Number);

        /// <summary>One of the game's handles, or 0 for none.</summary>
        public ulong Id => Kind == ArgumentKind.Id ? bits : throw IsNot(ArgumentKind.Id);

        /// <summary>A quoted constant, or the name of a sense's value.</summary>
        public string Text => Kind == ArgumentKind.Text ? text! : throw IsNot(ArgumentKind.Text);

        /// <summary>For a log: <c>speed=1.5</c>, <c>target=#7</c> or <c>line='halt'</c>.</summary>
        public override string ToString() => Kind switch
        {
            ArgumentKind.Id => $"{Name}=#{Id}",
            ArgumentKind.Text => $"{Name}='{Text}'",
            _ => $"{Name}={Number.ToString(CultureInfo.InvariantCulture)}",
        };

        internal bool IsSameAs(in PlanArgument other) => Name == other.Name && Kind == other.Kind && bits == other.bits && text == other.text;

        private static string Words(ArgumentKind kind) => kind == ArgumentKind.Id ? "an id" : kind == ArgumentKind.Text ? "a text" : "a number";

        private ErgoException IsNot(ArgumentKind asked) =>
            ErgoException.Mistake($"the argument \"{Name}\" holds {Words(Kind)}, and not {Words(asked)}");
    }
}
