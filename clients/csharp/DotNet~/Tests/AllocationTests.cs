using System;
using System.Linq;
using System.Threading;
using Ergo;

internal static class AllocationTests
{
    private const int Agents = 1000, Ticks = 320;

    public static void NeitherThreadAllocatesOverAHandlerThatDoesNot() => WithOneAndSixteenInFlight(options =>
    {
        var scripted = new ScriptedWorld(Agents) { MaxInFlight = 64, Revision = 1 };
        (string? Name, long Bytes) talker = default;
        // This handler completes inline, so the loops that write and read run on the thread that it samples.
        var handler = new ScriptedHandler((request, response) =>
        {
            talker = (Thread.CurrentThread.Name, GC.GetAllocatedBytesForCurrentThread());
            return scripted.Answer(request, response);
        });
        using ErgoClient client = ErgoClient.ConnectAsync("localhost:1", handler: handler).Get();
        using ErgoWorld world = client.OpenAsync("w", options).Get();
        world.UsePlan(ScriptedWorld.Guard, stay: true);
        Check.Equal(0, BytesInSteadyState(world, options, () => talker.Bytes + GC.GetAllocatedBytesForCurrentThread()));
        Check.Equal("ERGO world", talker.Name);
    });

    public static void TheGamesThreadDoesNotAllocateAgainstARealServer()
    {
        using var server = new Server();
        TheGamesThreadDoesNotAllocate(server.Connect());
    }

    public static void NothingAllocatesInProcess()
    {
        using ErgoClient client = ErgoClient.Embedded();
        TheGamesThreadDoesNotAllocate(client);
    }

    public static void ArgumentsLayersMessagesAndMovesAllocateNothingInProcess() => WithOneAndSixteenInFlight(options =>
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, Agents, options);
        Hunt(world, options.MaxInFlight);
        long before = GC.GetAllocatedBytesForCurrentThread();
        (long targets, long lines, long messages) = Hunt(world, options.MaxInFlight);
        Check.Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
        Check.Equal((true, true, true), (targets > Agents * Ticks / 2, lines > Agents * Ticks / 8, messages > 50 * Ticks));
    });

    /// <summary>Every hound gets a new target on every tick.</summary>
    private static (long Targets, long Lines, long Messages) Hunt(ErgoWorld world, int maxInFlight)
    {
        Span<ulong> prey = stackalloc ulong[Agents];
        long targets = 0, lines = 0, messages = 0;
        for (int tick = 0; tick < Ticks; tick++)
        {
            prey.Fill((ulong)tick + 1);
            world.SetAllIds("hound", "prey", 1);
            world.SetIds("hound", "prey", prey[..world.Agents("hound").Length]);
            world.SetWorld("dark", tick % 4 < 2);
            world.Replan(tick % 2 == 0 ? "pup" : "hound", 500);
            world.Pause(600UL + (ulong)tick % 2);
            world.Resume(601UL - (ulong)tick % 2);
            for (ulong agent = 1; agent <= 100; agent++)
            {
                world.SetId(agent, "prey", (ulong)tick + 2);
                world.Event(agent, "hit", ("by", SenseValue.Id(agent)), ("damage", tick), ("part", "tail"));
            }
            world.Send();
            for (int left = world.InFlight == maxInFlight ? maxInFlight : 0; left > 0; left--)
            {
                world.Tick();
                foreach (Decision decision in world.Started)
                {
                    targets += decision.Arguments["target"].Id > 0 ? 1 : 0;
                }
                foreach (Decision decision in world.StartedIn("voice"))
                {
                    lines += world.DecisionIn("voice", decision.Agent)?.Arguments["line"].Text == "moon" ? 1 : 0;
                }
                foreach (PlanMessage message in world.Emitted)
                {
                    foreach (PlanArgument argument in message.Arguments)
                    {
                        messages += argument.Kind == ArgumentKind.Id && argument.Id == message.Agent ? 1 : 0;
                    }
                }
            }
        }
        return (targets, lines, messages);
    }

    private static void TheGamesThreadDoesNotAllocate(ErgoClient client) => WithOneAndSixteenInFlight(options =>
    {
        options.Plans.Add("guard");
        using ErgoWorld world = client.OpenAsync("w", options).Get();
        Check.Equal(0, BytesInSteadyState(world, options, GC.GetAllocatedBytesForCurrentThread));
    });

    private static void WithOneAndSixteenInFlight(Action<OpenOptions> test)
    {
        foreach (int frames in new[] { 1, 16 })
        {
            test(new OpenOptions { Mode = OpenMode.Fresh, MaxInFlight = frames, OnNotice = _ => { } });
        }
    }

    private static long BytesInSteadyState(ErgoWorld world, OpenOptions options, Func<long> allocated)
    {
        DropAValueAndADrive(world);
        world.Spawn("guard", Enumerable.Range(0, Agents).Select(agent => (ulong)agent).ToArray());
        string[] weapons = Enumerable.Repeat("club", Agents).ToArray();
        Play(world, options.MaxInFlight, weapons);
        long before = allocated();
        (long decisionsRead, long stopsRead) = Play(world, options.MaxInFlight, weapons);
        long bytes = allocated() - before;
        Check.Equal(2UL * Ticks, world.LatestTick);
        Check.Equal((true, true), (decisionsRead > Agents * Ticks, stopsRead > Ticks));
        return bytes;
    }

    /// <summary>No frame is sent in between, so the server need not have the other version.</summary>
    private static void DropAValueAndADrive(ErgoWorld world)
    {
        Plan plan = world.PlanInUse("guard");
        PlanSense[] senses = { new("weapon", 0, new[] { "axe" }) };
        world.UsePlan(new Plan("guard", plan.Version + 1, senses, new[] { new PlanBehaviour(AgentStatus.Running, "doze", "nap") }));
        world.UsePlan(plan, stay: true);
    }

    /// <summary>Uses everything that a game may use on every tick.</summary>
    private static (long Decisions, long Stops) Play(ErgoWorld world, int maxInFlight, string[] weapons)
    {
        Span<float> distances = stackalloc float[Agents];
        Span<bool> thieves = stackalloc bool[Agents];
        long decisionsRead = 0, stopsRead = 0;
        for (int tick = 0; tick < Ticks; tick++)
        {
            // Some ticks change every value, and the others only one.
            distances.Fill(tick / 2 % 5);
            distances[tick] = 9;
            thieves.Fill(tick % 7 < 4);
            world.SetFloats("guard", "thief_distance", distances);
            world.SetBools("guard", "sees_thief", thieves);
            world.SetNames("guard", "weapon", weapons);
            if (tick % 4 == 0)
            {
                world.SetAll("guard", "weapon", "fists");
                world.SetAll("guard", "thief_distance", 2.5f);
            }
            world.Despawn(world.Agents("guard")[tick]);
            world.Spawn("guard", Agents + world.LatestTick + (ulong)world.InFlight);
            for (int position = 400; position > 0; position -= 2)
            {
                ulong agent = world.Agents("guard")[position];
                world.Set(agent, "sees_fire", tick % 2 == 0);
                world.Set(agent, "weapon", "axe");
                world.Set(agent, "weapon", "club");
                world.Set(agent, "thief_distance", 3);
                world.Signal(agent, SignalKind.Interrupted);
                world.Signal(agent, SignalKind.Urgent, "attack");
                world.Signal(agent, SignalKind.Calm, "attack");
                world.Signal(agent, SignalKind.Urgent, "doze");
                world.Signal(world.DecisionOf(agent) ?? default, SignalKind.Interrupted);
            }
            world.Send();
            // The frames pile up until there is no room, and are then all taken.
            for (int left = world.InFlight == maxInFlight ? maxInFlight : 0; left > 0; left--)
            {
                TakeOldest(world, blocking: world.LatestTick % 2 == 0);
                decisionsRead += Read(world);
                foreach (Decision _ in world.Stopped)
                {
                    stopsRead++;
                }
            }
        }
        return (decisionsRead, stopsRead);
    }

    private static void TakeOldest(ErgoWorld world, bool blocking)
    {
        if (blocking)
        {
            world.Tick();
            return;
        }
        while (!world.Poll())
        {
            Thread.Yield();
        }
    }

    private static int Read(ErgoWorld world)
    {
        int count = 0;
        foreach (Decision decision in world.Started)
        {
            count += world.DecisionOf(decision.Agent)?.Action == decision.Action ? 1 : 0;
        }
        foreach (Decision decision in world.Decisions)
        {
            count += decision.Drive.Length > 0 ? 1 : 0;
        }
        return count + (world.PlanInUse("guard").Behaviours[world.Behaviours("guard")[Agents / 2]].Status == AgentStatus.Running ? 1 : 0);
    }
}
