#nullable enable

namespace Ergo
{
    /// <summary>Whether an agent has something to do.</summary>
    public enum AgentStatus
    {
        /// <summary>Never sent.</summary>
        Unspecified = 0,
        /// <summary>It has a drive and an action.</summary>
        Running = 1,
        /// <summary>No drive could run on this tick.</summary>
        Idle = 2,
        /// <summary>Its plan has ended. It stays so until it is despawned.</summary>
        Finished = 3,
        /// <summary>The server has no such agent under this plan.</summary>
        NoSuchAgent = 4,
    }

    /// <summary>What one agent should do. It may be kept, to signal its result later.</summary>
    public readonly struct Decision
    {
        private readonly PlanBehaviour? behaviour;
        private readonly string? layer;

        internal Decision(ulong agent, PlanBehaviour behaviour, bool started, ulong tick, string layer, PlanArguments arguments = default) =>
            (Agent, this.behaviour, Started, Tick, this.layer, Arguments) = (agent, behaviour, started, tick, layer, arguments);

        /// <summary>The game's id for it.</summary>
        public ulong Agent { get; }

        /// <summary>Whether it has something to do.</summary>
        public AgentStatus Status => behaviour?.Status ?? AgentStatus.Unspecified;

        /// <summary>Empty unless it is running.</summary>
        public string Drive => behaviour?.Drive ?? "";

        /// <summary>Empty unless it is running.</summary>
        public string Action => behaviour?.Action ?? "";

        /// <summary>The action begins on this tick, even if it is the same as the one before.</summary>
        public bool Started { get; }

        /// <summary>The tick that it was made on.</summary>
        public ulong Tick { get; }

        /// <summary>Empty for the main layer.</summary>
        public string Layer => layer ?? "";

        /// <summary>
        /// What the plan passes to the action. Those of a decision that is kept are good up to and including the tick that stops it.
        /// The decisions in <see cref="ErgoWorld.Stopped"/> have none.
        /// </summary>
        public PlanArguments Arguments { get; }
    }
}
