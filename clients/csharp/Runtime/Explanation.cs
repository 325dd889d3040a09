#nullable enable
using System.Collections.Generic;

namespace Ergo
{
    /// <summary>The first reason why a drive was or was not chosen. A newer server may give a number that is not listed.</summary>
    public enum Verdict
    {
        /// <summary>The agent has finished.</summary>
        Unspecified = 0,
        /// <summary>It was chosen.</summary>
        Selected = 1,
        /// <summary>Its <c>when</c> has not armed it.</summary>
        NotArmed = 2,
        /// <summary>It waits for its <c>cooldown</c>, <c>retry_after</c>, <c>delay</c> or <c>every</c>.</summary>
        Waiting = 3,
        /// <summary>Its <c>only_if</c> is false.</summary>
        OnlyIfFalse = 4,
        /// <summary>It had no action to give.</summary>
        NoAction = 5,
        /// <summary>A drive of higher priority was chosen.</summary>
        LowerPriority = 6,
        /// <summary>A drive of the same priority was chosen.</summary>
        Suppressed = 7,
        /// <summary>A drive of lower priority is in a step that cannot be interrupted.</summary>
        Uninterruptible = 8,
        /// <summary>It would run, and has asked for a ticket of its slot.</summary>
        NoTicket = 9,
    }

    /// <summary>Why an agent chose as it did.</summary>
    public sealed class Explanation
    {
        internal Explanation(
            ulong tick, string plan, ulong version, Decision decision, IReadOnlyDictionary<string, float> senses, DriveReport[] drives) =>
            (Tick, Plan, PlanVersion, Decision, Senses, Drives) = (tick, plan, version, decision, senses, drives);

        /// <summary>The world's latest tick.</summary>
        public ulong Tick { get; }

        /// <summary>The name of the agent's plan.</summary>
        public string Plan { get; }

        /// <summary>The version that decided.</summary>
        public ulong PlanVersion { get; }

        /// <summary>What it chose in the main layer.</summary>
        public Decision Decision { get; }

        /// <summary>What it sensed, in order of name.</summary>
        public IReadOnlyDictionary<string, float> Senses { get; }

        /// <summary>Its senses that hold ids, in order of name.</summary>
        public IReadOnlyDictionary<string, ulong> Ids { get; internal set; } = null!;

        /// <summary>What it chose in the other layers.</summary>
        public IReadOnlyList<Decision> Layers { get; internal set; } = null!;

        /// <summary>If so, all but its senses are as on the last tick that it took part in.</summary>
        public bool Paused { get; internal set; }

        /// <summary>What the game calls it. Empty if it has not said.</summary>
        public string Label { get; internal set; } = "";

        /// <summary>In the plan's order.</summary>
        public IReadOnlyList<DriveReport> Drives { get; }
    }

    /// <summary>How one drive fared.</summary>
    public sealed class DriveReport
    {
        internal DriveReport(string name, Verdict verdict, bool armed, bool urgent, double activation, uint stickiness) =>
            (Name, Verdict, Armed, Urgent, Activation, Stickiness) = (name, verdict, armed, urgent, activation, stickiness);

        /// <summary>The drive's name.</summary>
        public string Name { get; }

        /// <summary>Why it was or was not chosen.</summary>
        public Verdict Verdict { get; }

        /// <summary>Its goal is wanted.</summary>
        public bool Armed { get; }

        /// <summary>A signal or a condition has made it urgent.</summary>
        public bool Urgent { get; }

        /// <summary>Its ramp's height, or 0 if it has no ramp.</summary>
        public double Activation { get; }

        /// <summary>The stickiness that its ramp has left.</summary>
        public uint Stickiness { get; }

        /// <summary>It holds a ticket of its slot.</summary>
        public bool HasTicket { get; internal set; }

        /// <summary>Empty for the main layer.</summary>
        public string Layer { get; internal set; } = "";
    }
}
