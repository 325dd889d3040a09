#nullable enable

namespace Ergo
{
    /// <summary>What an <c>emit</c> sent.</summary>
    public readonly struct PlanMessage
    {
        internal PlanMessage(ulong agent, string name, PlanArguments arguments) => (Agent, Name, Arguments) = (agent, name, arguments);

        /// <summary>The agent that sent it.</summary>
        public ulong Agent { get; }

        /// <summary>Its name in the plan.</summary>
        public string Name { get; }

        /// <summary>Its own, and those of the steps around it. Good until the next tick or poll.</summary>
        public PlanArguments Arguments { get; }
    }
}
