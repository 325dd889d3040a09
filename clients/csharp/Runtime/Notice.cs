#nullable enable

namespace Ergo
{
    /// <summary>What a notice is about.</summary>
    public enum NoticeKind
    {
        /// <summary>The server skipped a part of a frame.</summary>
        Problem = 1,
        /// <summary>The server skipped more parts than it listed.</summary>
        MoreProblems = 2,
        /// <summary>The stream broke, and the client is reconnecting.</summary>
        Disconnected = 3,
        /// <summary>The stream is back, and the world is where it was.</summary>
        Reconnected = 4,
        /// <summary>The log of frames that are not yet durable is full. A server's crash now would end the world.</summary>
        LogFull = 5,
        /// <summary>The next frame moves a plan to a new version.</summary>
        PlanChanged = 6,
        /// <summary>A new version has dropped a sense. Setting it is no error, and does nothing.</summary>
        SenseRemoved = 7,
        /// <summary>A new version has dropped a named value. Setting it is no error, and gives the sense's starting value.</summary>
        ValueRemoved = 8,
        /// <summary>A new version has dropped a drive. Signalling it is no error, and does nothing.</summary>
        DriveRemoved = 9,
        /// <summary>Send found too many frames in flight, so some of the game's steps were not ticks, and durations stretch.</summary>
        StepsLost = 10,
        /// <summary>The world was created with another tick rate, and keeps it.</summary>
        TickRateDiffers = 11,
        /// <summary>The server is too old to have several frames in flight, so each waits for the answer to the one before.</summary>
        OneFrameAtATime = 12,
        /// <summary>The server is too old to keep actions running through a new version, so they start again.</summary>
        ReloadRestarts = 13,
    }

    /// <summary>Why the server skipped a part of a frame.</summary>
    public enum ProblemKind
    {
        /// <summary>The notice is not of a problem.</summary>
        Unspecified = 0,
        /// <summary>The world has no such agent.</summary>
        NoSuchAgent = 1,
        /// <summary>A spawn's id is taken.</summary>
        AgentExists = 2,
        /// <summary>The agent's plan has no such sense.</summary>
        NoSuchSense = 3,
        /// <summary>A NaN. The sense keeps its previous value.</summary>
        NotANumber = 4,
        /// <summary>A signal that does not suit its drive, such as urgency for one with no ramp.</summary>
        BadSignal = 5,
        /// <summary>The result of an action that is no longer the drive's current one.</summary>
        StaleSignal = 6,
    }

    /// <summary>Something that a programmer should know of, but that stops nothing.</summary>
    public sealed class Notice
    {
        private readonly string message;

        private Notice(NoticeKind kind, string message) => (Kind, this.message) = (kind, message);

        /// <summary>What it is about.</summary>
        public NoticeKind Kind { get; }

        /// <summary>For a problem, which.</summary>
        public ProblemKind Problem { get; private set; }

        /// <summary>For a problem, whose.</summary>
        public ulong Agent { get; private set; }

        /// <summary>For more problems or lost steps, how many.</summary>
        public uint Count { get; private set; }

        /// <summary>For lost steps, of how many.</summary>
        public uint Steps { get; private set; }

        /// <summary>For a tick rate that differs, the world's.</summary>
        public uint TickRate { get; private set; }

        /// <summary>For a tick rate that differs, the one that the world was opened with.</summary>
        public uint AskedTickRate { get; private set; }

        /// <summary>For a changed plan or a removed sense, value or drive, the new version.</summary>
        public Plan? Plan { get; private set; }

        /// <summary>For a removed sense or value, the sense's name.</summary>
        public string? Sense { get; private set; }

        /// <summary>For a removed value, its name.</summary>
        public string? Value { get; private set; }

        /// <summary>For a removed drive, its name.</summary>
        public string? Drive { get; private set; }

        /// <summary>The notice as a sentence, for a log.</summary>
        public override string ToString() => message;

        internal static Notice ForProblem(ProblemKind kind, ulong agent, string message) =>
            new Notice(NoticeKind.Problem, message) { Problem = kind, Agent = agent };

        internal static Notice MoreProblems(uint count) => new Notice(NoticeKind.MoreProblems, $"and {count} more problems") { Count = count };

        internal static Notice Disconnected(string cause) => new Notice(NoticeKind.Disconnected, $"reconnecting: {cause}");

        internal static Notice Reconnected() => new Notice(NoticeKind.Reconnected, "reconnected");

        internal static Notice LogFull() => new Notice(NoticeKind.LogFull, "the replay log is full, so a server's crash now would end this world");

        internal static Notice StepsLost(uint lost, uint steps)
        {
            string message = $"{lost} of the last {steps} steps were not ticks, so durations stretch; "
                + "unless the server is away, call Poll until it gives false, and open the world with a larger MaxInFlight";
            return new Notice(NoticeKind.StepsLost, message) { Count = lost, Steps = steps };
        }

        internal static Notice TickRateDiffers(uint tickRate, uint asked)
        {
            string message = $"the world keeps the tick rate of {tickRate} that it was created with, not {asked}; only a fresh world takes a new one";
            return new Notice(NoticeKind.TickRateDiffers, message) { TickRate = tickRate, AskedTickRate = asked };
        }

        internal static Notice OneFrameAtATime() =>
            new Notice(NoticeKind.OneFrameAtATime, "this server takes one frame at a time; upgrade it to have more in flight");

        internal static Notice ReloadRestarts() =>
            new Notice(NoticeKind.ReloadRestarts, "this server starts every action again on a new version; upgrade it to keep them running");

        internal static Notice PlanChanged(Plan plan) =>
            new Notice(NoticeKind.PlanChanged, $"moving to version {plan.Version} of the plan \"{plan.Name}\"") { Plan = plan };

        internal static Notice SenseRemoved(Plan plan, string sense) =>
            new Notice(NoticeKind.SenseRemoved, $"the plan \"{plan.Name}\" no longer has the sense \"{sense}\"") { Plan = plan, Sense = sense };

        internal static Notice ValueRemoved(Plan plan, string sense, string value) =>
            new Notice(NoticeKind.ValueRemoved, $"the sense \"{sense}\" of the plan \"{plan.Name}\" no longer has the value \"{value}\"")
            {
                Plan = plan,
                Sense = sense,
                Value = value,
            };

        internal static Notice DriveRemoved(Plan plan, string drive) =>
            new Notice(NoticeKind.DriveRemoved, $"the plan \"{plan.Name}\" no longer has the drive \"{drive}\"") { Plan = plan, Drive = drive };
    }
}
