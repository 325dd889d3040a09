using System;
using System.Collections.Generic;
using System.Linq;
using Ergo;

/// <summary>A server of revision 0, which would ignore ids, world senses, pausing and moves.</summary>
internal static class OldServerTests
{
    private static readonly Plan Hound = new("hound", 1, new[] { new PlanSense("dark", 0, Array.Empty<string>(), SenseKind.World) }, ScriptedWorld.Guard.Table)
    {
        Ids = new[] { new PlanSense("prey", 0, Array.Empty<string>()) },
    };

    public static void CallsThatItWouldIgnoreAreMistakes()
    {
        using ErgoWorld world = OutageTests.OneGuard(new ScriptedHandler(new ScriptedWorld(1).Answer), new OpenOptions());
        world.Tick();
        (string, Action)[] calls =
        {
            ("events", () => world.Event(1, "hit")),
            ("world senses", () => world.SetWorld("dark", true)),
            ("pausing", () => world.Pause(1)),
            ("pausing", () => world.Resume(1)),
            ("changing an agent's plan", () => world.Replan("guard", 1)),
            ("exporting agents", () => world.Export(1)),
            ("importing agents", () => world.Import(default)),
        };
        foreach ((string feature, Action call) in calls)
        {
            Check.Equal($"this server is too old for {feature}; upgrade it", Check.Fails(ErrorKind.Mistake, call).Message);
        }
        world.Tick();
        Check.Equal("chase", world.Started.Single().Action);
    }

    public static void ThatReloadsRestartIsSaidOnceAndOnlyIfItMatters()
    {
        int Notices(ulong revision, bool keepRunning, bool hasTicked)
        {
            var notices = new List<NoticeKind>();
            var options = new OpenOptions { KeepRunning = keepRunning, OnNotice = notice => notices.Add(notice.Kind) };
            using ErgoWorld world = OutageTests.OneGuard(new ScriptedHandler(new ScriptedWorld(1) { Revision = revision }.Answer), options);
            if (hasTicked)
            {
                world.Tick();
            }
            world.UsePlan(new Plan("guard", 2, ScriptedWorld.Guard.Senses.ToArray(), ScriptedWorld.Guard.Table));
            world.UsePlan(ScriptedWorld.Guard);
            return notices.Count(kind => kind == NoticeKind.ReloadRestarts);
        }
        Check.Equal((1, 0, 0, 0), (Notices(0, true, true), Notices(1, true, true), Notices(0, false, true), Notices(0, true, false)));
    }

    public static void AfterAReconnectAFrameThatItWouldIgnoreEndsTheWorld()
    {
        (string, Action<ErgoWorld>)[] calls =
        {
            ("ids", world => world.SetId(1, "prey", 7)),
            ("ids", world => world.SetAllIds("hound", "prey", 7)),
            ("world senses", world => world.SetWorld("dark", true)),
            ("pausing", world => world.Resume(1)),
            ("changing an agent's plan", world => world.Replan("guard", 1)),
            ("exporting agents", world => world.Export(1)),
        };
        foreach ((string feature, Action<ErgoWorld> call) in calls)
        {
            using ErgoWorld world = DowngradedOnTickTwo();
            world.Tick();
            world.Tick();
            call(world);
            Check.Equal($"this server is too old for {feature}; upgrade it", Check.Fails(ErrorKind.Ended, world.Tick).Message);
        }
    }

    public static void AReplayThatItWouldIgnoreEndsTheWorld()
    {
        using ErgoWorld world = DowngradedOnTickTwo();
        world.Pause(1);
        world.Tick();
        Check.Equal("this server is too old for pausing; upgrade it", Check.Fails(ErrorKind.Ended, world.Tick).Message);
    }

    /// <summary>The newer server falls silent, and the older one that follows has lost the first tick.</summary>
    private static ErgoWorld DowngradedOnTickTwo()
    {
        ScriptedWorld newer = new(1) { Revision = 1 }, older = new(1), current = newer;
        var handler = new ScriptedHandler((request, response) =>
        {
            bool fallsSilent = current == newer && Reader.NumberOf(Reader.BytesOf(request, 2), 1) == 2;
            current = fallsSilent ? older : current;
            return !fallsSilent && current.Answer(request, response);
        });
        var options = new OpenOptions { Patience = TimeSpan.FromMilliseconds(50), OnNotice = _ => { } };
        ErgoWorld world = ErgoClient.ConnectAsync("localhost:1", handler: handler).Get().OpenAsync("w", options).Get();
        world.UsePlan(Hound);
        world.UsePlan(ScriptedWorld.Guard, stay: true);
        world.Spawn("hound", 1);
        return world;
    }
}
