using System;
using System.Linq;
using Ergo;

/// <summary>What the shared traces cannot see of ids, events, arguments and messages.</summary>
internal static class ArgumentTests
{
    public static void MistakesSayWhatIsWrong()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 1);
        world.SetId(1, "prey", 7);
        world.Tick();
        PlanArguments arguments = world.Started.Single().Arguments;
        string Refusal(Action call) => Check.Fails(ErrorKind.Mistake, call).Message;
        Check.Equal("this action or message has no argument \"targte\"; did you mean \"target\"?", Refusal(() => _ = arguments["targte"]));
        Check.Equal("the argument \"target\" holds an id, and not a number", Refusal(() => _ = arguments["target"].Number));
        Check.Equal("in the plan \"hound\", \"prey\" holds an id, and not a number", Refusal(() => world.Set(1, "prey", 7UL)));
        Check.Equal("the plan \"hound\" has no event \"hti\"; did you mean \"hit\"?", Refusal(() => world.Event(1, "hti")));
        Check.Equal((false, 0), (arguments.TryGet("line", out _), default(Decision).Arguments.Count));
    }

    public static void KeptArgumentsLastUntilTheirActionHasStopped()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 1);
        world.SetId(1, "prey", 7);
        world.Tick();
        Decision kept = world.Started.Single();
        PlanArgument copied = kept.Arguments["target"];
        // A new version makes the server give them again.
        world.UsePlan(client.PutPlanAsync(Kennel.Hound + "\n# Edited.", "hound.toml").Get().Plan);
        world.Tick();
        world.Tick();
        world.SetId(1, "prey", 8);
        world.Tick();
        Check.Equal((7UL, 8UL), (kept.Arguments["target"].Id, world.Started.Single().Arguments["target"].Id));
        Check.Equal(0, world.Stopped.Single().Arguments.Count);
        world.Tick();
        Check.Throws<InvalidOperationException>(() => _ = kept.Arguments["target"]);
        Check.Equal(7UL, copied.Id);
    }

    public static void AMessagesArgumentsLastForItsTick()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 1);
        world.Event(1, "hit", ("by", SenseValue.Id(7)), ("damage", 5), ("part", "tail"));
        world.Tick();
        PlanMessage kept = world.Emitted.Single();
        Check.Listed("at=#7 loudness=5 part='tail'", kept.Arguments);
        world.Event(1, "hit", ("damage", 6));
        world.Tick();
        Check.Listed("at=#7 loudness=6 part='tail'", world.Emitted.Single().Arguments);
        Check.Throws<InvalidOperationException>(() => _ = kept.Arguments["loudness"]);
    }

    public static void FloatsThatFollowIdsReachTheirSenseInProcess()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 1);
        world.Spawn("pup", 2);
        world.SetAllIds("hound", "prey", 7);
        world.SetAllIds("pup", "prey", 8);
        world.SetAll("hound", "speed", 2.5f);
        world.SetAll("pup", "speed", 0.5f);
        world.Tick();
        Check.Listed("speed=2.5 target=#7 speed=0.5 target=#8", world.Started.SelectMany(it => it.Arguments));
    }
}
