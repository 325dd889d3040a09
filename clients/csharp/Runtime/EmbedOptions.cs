#nullable enable

namespace Ergo
{
    /// <summary>How to run ERGO in this process.</summary>
    public sealed class EmbedOptions
    {
        /// <summary>Loads the plans in this folder, and again when they change. Needs a library built with <c>inspector</c>.</summary>
        public string? WatchPlans { get; set; }

        /// <summary>Serves the inspector on this loopback address, such as <c>127.0.0.1:50052</c>. Needs the same.</summary>
        public string? Inspector { get; set; }

        /// <summary>The most agents in a world. The default is 2,000,000.</summary>
        public int MaxAgents { get; set; } = 2_000_000;

        internal EmbedOptions Checked() => MaxAgents > 0 && !$"{WatchPlans}{Inspector}".Contains('\0')
            ? this
            : throw ErgoException.Mistake("MaxAgents must be above zero, and WatchPlans and Inspector cannot hold a NUL");
    }
}
