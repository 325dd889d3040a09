#nullable enable

namespace Ergo
{
    /// <summary>A sense's value as it is sent: a number, or an id.</summary>
    internal readonly struct Sensed
    {
        private Sensed(ulong id, float number, bool isId) => (Id, Number, IsId) = (id, number, isId);

        public ulong Id { get; }

        public float Number { get; }

        public bool IsId { get; }

        public static Sensed OfNumber(float number) => new Sensed(0, number, isId: false);

        public static Sensed OfId(ulong id) => new Sensed(id, 0, isId: true);

        /// <summary>From one version or plan to another.</summary>
        public Sensed Translated(PlanSense from, PlanSense to) => IsId ? this : OfNumber(to.Translate(Number, from));
    }
}
