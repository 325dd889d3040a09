using System;
using System.Collections.Generic;
using System.Linq;
using Ergo;

/// <summary>What the shared traces cannot see of frames in flight, starts and stops.</summary>
internal static class FlightTests
{
    public static void TheServersWindowBoundsWhatIsUnansweredOnTheWire()
    {
        var scripted = new ScriptedWorld(1) { MaxInFlight = 3 };
        var counts = new List<ulong>();
        var handler = new ScriptedHandler((request, response) =>
        {
            ReadOnlyMemory<byte> frame = Reader.BytesOf(request, 2);
            if (!frame.IsEmpty)
            {
                counts.Add(Reader.NumberOf(frame, 14));
            }
            // The first three frames are ignored, and then the stream is dropped.
            return (frame.IsEmpty || counts.Count > 3) && scripted.Answer(request, response);
        });
        using var connection = new Connection("localhost:1", null, handler);
        var wakeup = new Wakeup();
        using var stream = new ResumableStream(connection, "w", new OpenOptions { MaxInFlight = 16 }, 1, wakeup, _ => { });
        stream.Open(Deadline.Never);
        var builder = new FrameBuilder();
        for (ulong tick = 1; tick <= 5; tick++)
        {
            stream.Add(builder.TakeFrame(tick), tick);
        }
        int replies = 0;
        for (int step = 0; step < 4; step++)
        {
            wakeup.Wake();
            stream.Step(() => replies++);
        }
        Check.Listed("0 1 2", counts);
        stream.Dispose();
        while (replies < 5)
        {
            stream.Step(() => replies++);
        }
        Check.Listed("0 1 2 0 0 0 0 0", counts);
    }

    public static void AnOldServerGetsOneFrameAtATimeWithANotice()
    {
        var scripted = new ScriptedWorld(1);
        var notices = new List<NoticeKind>();
        using ErgoWorld world = OutageTests.OneGuard(
            new ScriptedHandler(scripted.Answer), new OpenOptions { MaxInFlight = 16, OnNotice = notice => notices.Add(notice.Kind) });
        Check.Equal((true, true, true), (world.Send(), world.Send(), world.Send()));
        for (ulong tick = 1; tick <= 3; tick++)
        {
            world.Tick();
            Check.Equal((tick, 3 - (int)tick), (world.Started.Single().Tick, world.InFlight));
        }
        Check.Listed("OneFrameAtATime", notices);
    }

    public static void StridesMissNoStartOrStop()
    {
        using ErgoClient client = ErgoClient.Embedded();
        client.PutPlanAsync("name = 'guard'\n[senses]\nawake = false\n[[drive]]\nname = 'watch'\nwhen = 'awake'\nuntil = 'not awake'", "guard.toml").Get();
        using ErgoWorld world = WorldTests.Guards(client, 200);
        world.Tick();
        for (ulong agent = 0; agent < 200; agent++)
        {
            world.Set(agent, "awake", true);
            world.Tick();
            Check.Equal((agent, 0), (world.Started.Single().Agent, world.Stopped.Count()));
            world.Set(agent, "awake", false);
            world.Tick();
            Decision stopped = world.Stopped.Single();
            Check.Equal((agent, "watch", world.LatestTick - 1, 0), (stopped.Agent, stopped.Action, stopped.Tick, world.Started.Count()));
        }
    }

    public static void ADecisionCannotSignalTheNextAgentWithItsId()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = WorldTests.Guards(client, 1);
        Decision Extinguishing()
        {
            world.Set(0, "sees_fire", true);
            world.Tick();
            world.Set(0, "sees_fire", false);
            return world.Started.Single();
        }
        Decision former = Extinguishing();
        world.Despawn(0);
        world.Signal(former, SignalKind.GoalReached);
        world.Spawn("guard", 0);
        Decision present = Extinguishing();
        world.Signal(former, SignalKind.GoalReached);
        world.Tick();
        Check.Equal("extinguish", world.DecisionOf(0)?.Action);
        world.Signal(present, SignalKind.GoalReached);
        world.Tick();
        Check.Equal("patrol", world.DecisionOf(0)?.Action);
    }

    public static void ARefusedArrayLeavesWhatWaits()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = WorldTests.Guards(client, 2);
        world.Set(0, "weapon", "club");
        Check.Equal(
            "the sense \"weapon\" has no value numbered 0.5; from 0, its values are fists, club",
            Check.Fails(ErrorKind.Mistake, () => world.SetFloats("guard", "weapon", new[] { 0, 0.5f })).Message);
        Check.Fails(ErrorKind.Mistake, () => world.SetNames("guard", "weapon", new[] { "fists", "axe" }));
        Check.Fails(ErrorKind.Mistake, () => world.SetAll("guard", "weapon", 2));
        world.Tick();
        Check.Equal(1, client.ExplainAsync("w", 0).Get().Senses["weapon"]);
    }
}
