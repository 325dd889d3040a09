using System;
using System.Linq;
using System.Threading;
using Ergo;

internal static class AllocationTests
{
    private const int Agents = 1000, Ticks = 300;

    public static void NeitherThreadAllocatesOverAHandlerThatDoesNot()
    {
        var scripted = new ScriptedWorld(Agents);
        (string? Name, long Bytes) talker = default;
        // This handler completes inline, so the loops that write and read run on the thread that it samples.
        var handler = new ScriptedHandler((request, response) =>
        {
            talker = (Thread.CurrentThread.Name, GC.GetAllocatedBytesForCurrentThread());
            return scripted.Answer(request, response);
        });
        using ErgoClient client = ErgoClient.ConnectAsync("localhost:1", handler: handler).Get();
        using ErgoWorld world = client.OpenAsync("w", new OpenOptions { OnNotice = _ => { } }).Get();
        world.UsePlan(ScriptedWorld.Guard, stay: true);
        Check.Equal(0, BytesInSteadyState(world, () => talker.Bytes + GC.GetAllocatedBytesForCurrentThread()));
        Check.Equal("ERGO world", talker.Name);
    }

    public static void TheGamesThreadDoesNotAllocateAgainstARealServer()
    {
        using var server = new Server();
        using ErgoWorld world = server.Connect().OpenAsync("w", new OpenOptions { Plans = { "guard" }, OnNotice = _ => { } }).Get();
        Check.Equal(0, BytesInSteadyState(world, GC.GetAllocatedBytesForCurrentThread));
    }

    private static long BytesInSteadyState(ErgoWorld world, Func<long> allocated)
    {
        DropAValueAndADrive(world);
        world.Spawn("guard", Enumerable.Range(0, Agents).Select(agent => (ulong)agent).ToArray());
        Play(world);
        long before = allocated();
        long decisionsRead = Play(world);
        long bytes = allocated() - before;
        Check.Equal(2UL * Ticks, world.LatestTick);
        Check.Equal(true, decisionsRead > Agents * Ticks);
        return bytes;
    }

    /// <summary>No frame is sent in between, so the server need not have the other version.</summary>
    private static void DropAValueAndADrive(ErgoWorld world)
    {
        Plan plan = world.PlanInUse("guard");
        SenseInfo[] senses = { new("weapon", 0, new[] { "axe" }) };
        world.UsePlan(new Plan("guard", plan.Version + 1, senses, new[] { new PlanBehaviour(AgentStatus.Running, "doze", "nap") }));
        world.UsePlan(plan, stay: true);
    }

    /// <summary>Uses everything that a game may use on every tick.</summary>
    private static long Play(ErgoWorld world)
    {
        Span<float> distances = stackalloc float[Agents];
        Span<bool> thieves = stackalloc bool[Agents];
        long decisionsRead = 0;
        for (int tick = 0; tick < Ticks; tick++)
        {
            distances.Fill(tick % 5);
            thieves.Fill(tick % 7 < 4);
            world.SetFloats("guard", "thief_distance", distances);
            world.SetBools("guard", "sees_thief", thieves);
            world.Despawn(world.Agents("guard")[tick]);
            world.Spawn("guard", Agents + world.LatestTick);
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
            }
            Advance(world, blocking: tick % 2 == 0);
            decisionsRead += Read(world);
        }
        return decisionsRead;
    }

    private static void Advance(ErgoWorld world, bool blocking)
    {
        if (blocking)
        {
            world.Tick();
            return;
        }
        world.Send();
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
        return count + (world.PlanInUse("guard").Behaviours[world.Behaviours("guard")[0]].Status == AgentStatus.Running ? 1 : 0);
    }
}
