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
    public sealed class ErgoWorld : IDisposable
    {
        private readonly FrameBuilder builder = new FrameBuilder();
        private readonly Growable<float> numbersOfNames = new Growable<float>();
        private readonly Session session;
        private readonly ulong openedTick;

        internal ErgoWorld(Caller caller, string name, Link link, Plan[] plans, OpenOptions options)
        {
            foreach ((Plan plan, ulong[] agents) in link.Opened.Populations)
            {
                AgentTable table = builder.AddTable(plan);
                table.Decided.Plan = plan;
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

        /// <summary>What every agent should do, apart from those that no tick has decided yet.</summary>
        public DecisionSequence Decisions => new DecisionSequence(builder, DecisionSequence.Selection.All);

        /// <summary>
        /// The agents whose action begins on the latest tick. Those of a resumed or loaded world are already
        /// under way, so read <see cref="Decisions"/> once, after its first tick.
        /// </summary>
        public DecisionSequence Started => new DecisionSequence(builder, DecisionSequence.Selection.Started);

        /// <summary>
        /// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or finished,
        /// or has been despawned since. Read them before <see cref="Started"/>.
        /// </summary>
        public DecisionSequence Stopped => new DecisionSequence(builder, DecisionSequence.Selection.Stopped);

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

        /// <summary>A plan's agents, in the order of its arrays. Good until the next spawn, despawn, tick or poll.</summary>
        public ReadOnlySpan<ulong> Agents(string plan) => builder.FindTable(plan) is { } table ? table.Agents.Span : default;

        /// <summary>Sets one agent's sense, which keeps its value until it is set again.</summary>
        public void Set(ulong agent, string sense, float value)
        {
            Seat seat = builder.Seats[agent];
            builder.Set(agent, seat, seat.Table.SenseNamed(sense), value);
        }

        /// <summary>Sets a sense to 1 or 0.</summary>
        public void Set(ulong agent, string sense, bool value) => Set(agent, sense, value ? 1f : 0f);

        /// <summary>Sets a sense to one of its named values. A name that only earlier versions had gives its starting value.</summary>
        public void Set(ulong agent, string sense, string value) =>
            Set(agent, sense, builder.Seats[agent].Table.SenseNamed(sense).NumberFor(value));

        /// <summary>
        /// Sets a sense for all of a plan's agents, in the order of <see cref="Agents"/>. The values are copied.
        /// If the sense has named values, each number must be the index of one.
        /// </summary>
        public void SetFloats(string plan, string sense, ReadOnlySpan<float> values)
        {
            Sense found = SenseForArray(plan, sense, values.Length);
            found.SetArray(values);
            builder.Pending.Drop(found);
        }

        /// <summary>As <see cref="SetFloats"/>, in a quarter of the bytes.</summary>
        public void SetBools(string plan, string sense, ReadOnlySpan<bool> values)
        {
            Sense found = SenseForArray(plan, sense, values.Length);
            found.SetArray(values);
            builder.Pending.Drop(found);
        }

        /// <summary>As <see cref="SetFloats"/>, with the names of values.</summary>
        public void SetNames(string plan, string sense, ReadOnlySpan<string> values)
        {
            Sense found = SenseForArray(plan, sense, values.Length);
            numbersOfNames.Resize(values.Length);
            for (int position = 0; position < values.Length; position++)
            {
                numbersOfNames[position] = found.NumberFor(values[position]);
            }
            SetFloats(plan, sense, numbersOfNames.Span);
        }

        /// <summary>As <see cref="SetFloats"/>, with one value for all.</summary>
        public void SetAll(string plan, string sense, float value)
        {
            AgentTable table = TableOf(plan);
            Sense found = table.SenseNamed(sense);
            found.FillArray(value, table.Agents.Count);
            builder.Pending.Drop(found);
        }

        /// <summary>Sets a sense to 1 or 0 for all of a plan's agents.</summary>
        public void SetAll(string plan, string sense, bool value) => SetAll(plan, sense, value ? 1f : 0f);

        /// <summary>Sets a sense to one of its named values for all of a plan's agents.</summary>
        public void SetAll(string plan, string sense, string value) => SetAll(plan, sense, TableOf(plan).SenseNamed(sense).NumberFor(value));

        /// <summary>Signals the drive of the agent's latest decision. An agent that is not running has none to signal.</summary>
        public void Signal(ulong agent, SignalKind kind)
        {
            Seat seat = builder.Seats[agent];
            string drive = seat.Table.DecisionAt(seat.Position)?.Drive ?? "";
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
        /// timeout, it waits for the oldest instead. After <see cref="ErrorKind.Rejected"/>, that frame's spawns
        /// are undone, or else its plan changes. The rest of it, and all of the frames behind it, go with the next
        /// tick. If it had neither, its own senses and signals are let go.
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

        /// <summary>What an agent should do. Null until a tick has decided it.</summary>
        public Decision? DecisionOf(ulong agent) => builder.Seats.Find(agent) is { } seat ? seat.Table.DecisionAt(seat.Position) : null;

        /// <summary>
        /// A plan's decisions, in the order of <see cref="Agents"/> and good for as long. Each indexes the
        /// behaviours of <see cref="PlanInUse"/>, or is <see cref="ushort.MaxValue"/> for an agent not yet decided.
        /// </summary>
        public ReadOnlySpan<ushort> Behaviours(string plan) => builder.FindTable(plan) is { } table ? table.Decided.Behaviours : default;

        /// <summary>The version of a plan that made the latest decisions.</summary>
        public Plan PlanInUse(string plan)
        {
            AgentTable table = TableOf(plan);
            return table.Decided.Plan ?? table.Plan;
        }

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

        private void SignalDrive(ulong agent, in Signal signal)
        {
            if (builder.Seats[agent].Table.StillHasDrive(signal.Drive))
            {
                builder.Pending.Add(agent, signal);
            }
        }

        private Sense SenseForArray(string plan, string name, int length)
        {
            AgentTable table = TableOf(plan);
            Sense sense = table.SenseNamed(name);
            if (length != table.Agents.Count)
            {
                throw ErgoException.Mistake($"{length} values of \"{name}\" were given for the {table.Agents.Count} agents of \"{plan}\"");
            }
            return sense;
        }
    }
}
