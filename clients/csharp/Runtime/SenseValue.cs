#nullable enable

namespace Ergo
{
    /// <summary>A value for an event's field or a world sense. Numbers, booleans and the names of values convert to it.</summary>
    public readonly struct SenseValue
    {
        private SenseValue(Sensed sensed, string? choice = null) => (Sensed, Choice) = (sensed, choice);

        internal Sensed Sensed { get; }

        internal string? Choice { get; }

        /// <summary>A number.</summary>
        public static implicit operator SenseValue(float number) => new SenseValue(Sensed.OfNumber(number));

        /// <summary>1 or 0.</summary>
        public static implicit operator SenseValue(bool truth) => truth ? 1f : 0f;

        /// <summary>One of the sense's named values.</summary>
        public static implicit operator SenseValue(string name) => new SenseValue(default, name ?? "");

        /// <summary>One of the game's handles, or 0 for none.</summary>
        public static SenseValue Id(ulong id) => new SenseValue(Sensed.OfId(id));
    }
}
