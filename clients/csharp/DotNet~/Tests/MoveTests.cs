using System;
using System.Linq;
using Ergo;

/// <summary>What the shared traces cannot see of exports, imports and changes of plan.</summary>
internal static class MoveTests
{
    public static void APlansOwnSpanOfAgentsCanBeMoved()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 5);
        world.Replan("pup", world.Agents("hound"));
        Check.Listed("1 2 3 4 5", world.Agents("pup").ToArray());
        world.Tick();
        world.Export(world.Agents("pup"));
        world.Tick();
        Check.Listed("1 2 3 4 5", world.Exported.Select(it => it.Agent));
    }

    public static void MovingInsideALoopOverDecisionsThrows()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 4);
        world.Tick();
        foreach (Action<ulong> move in new Action<ulong>[] { world.Export, agent => world.Replan("pup", agent) })
        {
            Check.Throws<InvalidOperationException>(() =>
            {
                foreach (Decision decision in world.Decisions)
                {
                    move(decision.Agent);
                }
            });
        }
    }

    public static void BytesWithNoWholeHeadingAreAMistake()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = Kennel.Open(client, 1);
        world.Tick();
        world.Export(1);
        world.Tick();
        byte[] bytes = world.Exported.Single().Bytes;
        for (int length = 0; length < 28 + "hound".Length; length++)
        {
            Check.Fails(ErrorKind.Mistake, () => world.Import(bytes.AsSpan(0, length)));
        }
        Check.Fails(ErrorKind.Mistake, () => world.Import(world.Save()));
        Check.Equal(1UL, world.Import(bytes));
    }

    public static void AnImportUsesTheGamesVersionEvenIfItMovesOnAtOnce()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld first = Kennel.Open(client, 1);
        first.SetId(1, "prey", 7);
        first.Tick();
        first.Export(1);
        first.Tick();
        using ErgoWorld second = client.OpenAsync("other", new OpenOptions { Plans = { "hound", "pup" }, FollowPlans = false }).Get();
        client.PutPlanAsync("name = 'hound'\n[[drive]]\nname = 'rest'", "hound.toml").Get();
        second.Replan("pup", second.Import(first.Exported.Single().Bytes));
        second.Tick();
        Check.Equal(7UL, second.Started.Single().Arguments["target"].Id);
    }
}
