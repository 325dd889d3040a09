#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Ergo
{
    /// <summary>
    /// An open world, for one thread at a time. Spawns, senses and signals collect here, and go to the
    /// server with the next tick. Only <see cref="Tick"/>, <see cref="Save"/> and <see cref="Close"/> wait for a server.
    /// </summary>
    public sealed partial class ErgoWorld : IDisposable
    {
        private readonly FrameBuilder builder = new FrameBuilder();
        private readonly Session session;
        private readonly ulong openedTick;

        internal ErgoWorld(Caller caller, string name, Link link, Plan[] plans, OpenOptions options)
        {
            foreach ((Plan plan, ulong[] agents) in link.Opened.Populations)
            {
                AgentTable table = builder.AddTable(plan);
                table.Main.Plan = plan;
                table.ForgetSent();
                Array.ForEach(agents, agent => builder.Seats.Add(table, agent, spawnedOn: 0));
            }
            foreach (Plan plan in plans)
            {
                // A resumed world goes on with the version that it has, until it hears of a newer one.
                _ = builder.FindTable(plan.Name) ?? builder.AddTable(plan);
            }
            session = new Session(caller, name, link, builder, options);
            openedTick = link.Opened.Tick;
        }

        /// <summary>The tick of the latest decisions.</summary>
        public ulong LatestTick => session.LatestTick;

        /// <summary>Ticks up to this one would survive the loss of both server and game. In-process it is 0.</summary>
        public ulong DurableTick => session.DurableTick;

        /// <summary>How many frames have been sent whose decisions the game has not taken.</summary>
        public int InFlight => session.InFlight;

        /// <summary>
        /// Takes up a plan to spawn with, or moves its agents to this version.
        /// With <paramref name="stay"/>, newer ones are not followed.
        /// </summary>
        public void UsePlan(Plan plan, bool stay = false) => session.UsePlan(plan, stay);

        /// <summary>Adds an agent at the end of <see cref="Agents"/>.</summary>
        public void Spawn(string plan, ulong agent) => Spawn(plan, MemoryMarshal.CreateReadOnlySpan(ref agent, 1));

        /// <summary>Adds agents at the end of <see cref="Agents"/>. If any id is taken, none is added.</summary>
        public void Spawn(string plan, ReadOnlySpan<ulong> agents) => builder.Spawn(TableOf(plan), agents);

        /// <summary>Removes an agent. The last of its plan's <see cref="Agents"/> takes its position.</summary>
        public void Despawn(ulong agent) => builder.Despawn(agent);

        /// <summary>Moves an agent to another plan.</summary>
        public void Replan(string plan, ulong agent) => Replan(plan, MemoryMarshal.CreateReadOnlySpan(ref agent, 1));

        /// <summary>
        /// Moves agents to the end of another plan's <see cref="Agents"/>. They keep what the two plans have in common, running actions included.
        /// </summary>
        public void Replan(string plan, ReadOnlySpan<ulong> agents)
        {
            session.RequireNewServer(Feature.Replanning);
            builder.Moves.Replan(TableOf(plan), agents);
        }

        /// <summary>Says what people call an agent, so that they can find it in the inspector. The first 128 bytes are kept.</summary>
        public void SetLabel(ulong agent, string label)
        {
            builder.Seats.RequireAll(MemoryMarshal.CreateReadOnlySpan(ref agent, 1));
            builder.Pending.SetLabel(agent, label ?? "");
        }

        /// <summary>Stops time for an agent.</summary>
        public void Pause(ulong agent) => Pause(MemoryMarshal.CreateReadOnlySpan(ref agent, 1));

        /// <summary>Stops time for these agents. They keep their decisions, and their events and signals wait.</summary>
        public void Pause(ReadOnlySpan<ulong> agents) => SetPaused(agents, true);

        /// <summary>Has a paused agent go on.</summary>
        public void Resume(ulong agent) => Resume(MemoryMarshal.CreateReadOnlySpan(ref agent, 1));

        /// <summary>Has paused agents go on as if no time had passed.</summary>
        public void Resume(ReadOnlySpan<ulong> agents) => SetPaused(agents, false);

        /// <summary>Takes an agent out, for <see cref="Exported"/>.</summary>
        public void Export(ulong agent) => Export(MemoryMarshal.CreateReadOnlySpan(ref agent, 1));

        /// <summary>
        /// Removes agents as <see cref="Despawn"/> does, and has <see cref="Exported"/> hold them once that frame is answered.
        /// Senses and signals that have collected for them are dropped. It is a mistake for one that has been added, moved,
        /// paused or resumed since the last frame.
        /// </summary>
        public void Export(ReadOnlySpan<ulong> agents)
        {
            session.RequireNewServer(Feature.Exporting);
            builder.Moves.Export(agents);
        }

        /// <summary>
        /// Adds an agent that any world exported, and returns its id. This world must have fetched its plan.
        /// The action that it is in the middle of is listed in <see cref="Started"/>.
        /// </summary>
        public ulong Import(ReadOnlySpan<byte> exported)
        {
            session.RequireNewServer(Feature.Importing);
            (ulong agent, string plan) = AgentHeading.Read(exported);
            builder.Moves.Import(TableOf(plan), agent, exported);
            return agent;
        }

        /// <summary>A plan's agents, in the order of its arrays. Good until an agent comes or goes, or the next tick or poll.</summary>
        public ReadOnlySpan<ulong> Agents(string plan) => builder.FindTable(plan) is { } table ? table.Agents.Span : default;

        /// <summary>Signals the drive of the agent's latest decision in the main layer. An agent that is not running has none to signal.</summary>
        public void Signal(ulong agent, SignalKind kind)
        {
            Seat seat = builder.Seats[agent];
            string drive = seat.Table.Main.At(seat.Position, null)?.Drive ?? "";
            // Just after resuming, only the server knows what the agent was doing.
            if (drive.Length > 0 || (LatestTick == openedTick && LatestTick != 0))
            {
                builder.Pending.Add(agent, new Signal(kind, drive, LatestTick));
            }
        }

        /// <summary>Signals a drive by name. Does nothing for a drive that only earlier versions had.</summary>
        public void Signal(ulong agent, SignalKind kind, string drive) => SignalDrive(agent, new Signal(kind, drive, LatestTick));

        /// <summary>
        /// Signals for a decision, however many ticks ago. Once its drive has left that action, a result is skipped,
        /// with a notice, and cannot complete the next. For an agent that is gone, it does nothing.
        /// </summary>
        public void Signal(in Decision decision, SignalKind kind)
        {
            // An action may outlive its agent, whose id may have gone to another.
            if (decision.Drive.Length > 0 && builder.Seats.FindAsOf(decision.Tick, decision.Agent) != null)
            {
                SignalDrive(decision.Agent, new Signal(kind, decision.Drive, decision.Tick));
            }
        }

        /// <summary>
        /// Sends what has collected and waits for the decisions. If frames are in flight already, as after a
        /// timeout, it waits for the oldest instead. After <see cref="ErrorKind.Rejected"/>, that frame's spawns, imports,
        /// exports and replans are undone, or else its plan changes. The rest of it, and all of the frames behind it, go with
        /// the next tick. If it had none of those, its own senses and signals are let go.
        /// </summary>
        public void Tick() => session.Tick();

        /// <summary>
        /// Sends what has collected as one tick, without waiting for a server. Returns false, and keeps it for later, while
        /// <see cref="OpenOptions.MaxInFlight"/> frames are in flight.
        /// </summary>
        public bool Send() => session.Send();

        /// <summary>
        /// Takes the next tick's decisions, if they have come. Never waits: until they do, agents keep their last ones.
        /// Call it until it returns false, and read <see cref="Stopped"/> and <see cref="Started"/> each time.
        /// </summary>
        public bool Poll() => session.Poll();

        /// <summary>
        /// The world at <see cref="LatestTick"/>, without what has collected since. It waits for a server that is away.
        /// No frame may be in flight, so first <see cref="Tick"/> until none is.
        /// </summary>
        public byte[] Save() => SaveAsync().GetAwaiter().GetResult();

        /// <summary>As <see cref="Save"/>. Send nothing until it is done, or it may fail.</summary>
        public Task<byte[]> SaveAsync(CancellationToken cancellation = default) => session.SaveAsync(cancellation);

        /// <summary>Waits until every tick sent is durable, and then disposes. What has collected since the last is not sent.</summary>
        public void Close() => session.Close();

        /// <summary>Leaves the world on the server as it is, and ends its thread here. Never waits.</summary>
        public void Dispose() => session.Dispose();

        private AgentTable TableOf(string plan) => builder.FindTable(plan)
            ?? throw ErgoException.Mistake($"this world has not fetched the plan \"{plan}\"; name it in OpenOptions.Plans, or call UsePlan");

        private void SetPaused(ReadOnlySpan<ulong> agents, bool isPaused)
        {
            session.RequireNewServer(Feature.Pausing);
            builder.Seats.RequireAll(agents);
            foreach (ulong agent in agents)
            {
                builder.Pending.SetPaused(agent, isPaused);
            }
        }

        private void SignalDrive(ulong agent, in Signal signal)
        {
            if (builder.Seats[agent].Table.StillHasDrive(signal.Drive))
            {
                builder.Pending.Add(agent, signal);
            }
        }
    }
}
