using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Ergo;

/// <summary>What the shared traces cannot see.</summary>
internal static class WorldTests
{
    public static void MisspeltNamesGetASuggestion()
    {
        using var server = new Server();
        using ErgoWorld world = Guards(server.Connect(), 1);
        string Refusal(Action call) => Check.Fails(ErrorKind.Mistake, call).Message;
        Check.Equal("the plan \"guard\" has no sense \"sees_fier\"; did you mean \"sees_fire\"?", Refusal(() => world.Set(0, "sees_fier", true)));
        Check.Equal("the sense \"weapon\" has no value \"clb\"; did you mean \"club\"?", Refusal(() => world.Set(0, "weapon", "clb")));
        Check.Equal("the plan \"guard\" has no drive \"atack\"; did you mean \"attack\"?", Refusal(() => world.Signal(0, SignalKind.Calm, "atack")));
        Check.Equal("the plan \"guard\" has no sense \"mood\"", Refusal(() => world.SetFloats("guard", "mood", new float[1])));
    }

    public static void ClosingGivesTheLastProblemsOnTheGamesThread()
    {
        using var server = new Server();
        var seen = new List<(Notice Notice, int Thread)>();
        using ErgoWorld world = Guards(server.Connect(), 130, notice => seen.Add((notice, Environment.CurrentManagedThreadId)));
        world.SetFloats("guard", "thief_distance", Enumerable.Repeat(float.NaN, 130).ToArray());
        world.Send();
        world.Close();
        Check.Equal((100, 30U), (seen.Count(it => it.Notice.Problem == ProblemKind.NotANumber), seen[^1].Notice.Count));
        Check.Equal(Environment.CurrentManagedThreadId, seen.Select(it => it.Thread).Distinct().Single());
        Check.Equal(1UL, world.DurableTick);
        Check.Throws<ObjectDisposedException>(world.Tick);
    }

    public static void ARejectedVersionIsUndoneAndLaterValuesWin()
    {
        using var server = new Server();
        ErgoClient client = server.Connect();
        using ErgoWorld world = Guards(client, 2, _ => { });
        world.Tick();
        Plan real = world.PlanInUse("guard");
        PlanSense[] reordered = real.Senses.Select(it => new PlanSense(it.Name, it.Start, it.Choices.Reverse().ToArray())).ToArray();
        world.UsePlan(new Plan("guard", 99, reordered, real.Table));
        world.SetFloats("guard", "thief_distance", new[] { 5f, 6f });
        world.Set(0, "weapon", "club");
        world.Set(1, "sees_fire", true);
        world.Send();
        world.Set(1, "thief_distance", 7);
        world.Set(1, "sees_fire", false);
        Check.Equal(RejectReason.NoSuchPlan, Check.Fails(ErrorKind.Rejected, world.Tick).Reason);
        world.Tick();
        Check.Listed("0 0 5 1", client.ExplainAsync("w", 0).Get().Senses.Values);
        Check.Listed("0 0 7 0", client.ExplainAsync("w", 1).Get().Senses.Values);
    }

    public static void BehavioursIndexThePlanInUse()
    {
        using var server = new Server();
        using ErgoWorld world = Guards(server.Connect(), 2);
        world.Set(1, "sees_fire", true);
        world.Tick();
        world.Spawn("guard", 2);
        ushort[] indexes = world.Behaviours("guard").ToArray();
        Check.Listed("patrol extinguish", indexes[..2].Select(index => world.PlanInUse("guard").Behaviours[index].Action));
        Check.Equal((ushort.MaxValue, false), (indexes[2], world.DecisionOf(2).HasValue));
    }

    public static void DespawningInALoopOverDecisionsIsRefused()
    {
        using var server = new Server();
        using ErgoWorld world = Guards(server.Connect(), 3);
        world.Tick();
        Check.Throws<InvalidOperationException>(() =>
        {
            foreach (Decision decision in world.Started)
            {
                world.Despawn(decision.Agent);
            }
        });
    }

    public static void ALargeSaveLoadsAndRefusalsKeepTheirCode()
    {
        const string Token = "csharp-test-token-0123456789";
        using var server = new Server($"manage_token={Token}");
        ErgoClient client = server.Connect(Token);
        using ErgoWorld world = Guards(client, 100_000);
        world.Tick();
        byte[] saved = client.SaveAsync("w").Get();
        Check.Equal(true, saved.Length > 2 << 20);
        Check.Equal(1UL, client.LoadAsync("copy", saved).Get());
        Check.Equal("patrol", client.ExplainAsync("copy", 99_999).Get().Decision.Action);
        Check.Equal(6, Check.Fails(ErrorKind.Refused, () => client.LoadAsync("copy", saved).Get()).Code);
        Check.Equal(16, Check.Fails(ErrorKind.Refused, () => server.Connect().LoadAsync("other", saved).Get()).Code);
        Check.Equal(16, Check.Fails(ErrorKind.Refused, () => server.Connect("wrong").OpenAsync("w").Get()).Code);
    }

    public static void AFrameThatIsTooLargeEndsTheWorld()
    {
        using var server = new Server("max_message_bytes=1MiB");
        using ErgoWorld world = Guards(server.Connect(), 400_000);
        Check.Equal(true, Check.Fails(ErrorKind.Ended, world.Tick).Message.Contains("max_message_bytes"));
    }

    public static void ASecondOpenTakesTheWorldOver()
    {
        using var server = new Server();
        using ErgoWorld first = Guards(server.Connect(), 2);
        first.Tick();
        using ErgoWorld second = server.Connect().OpenAsync("w").Get();
        Check.Equal(true, Check.Fails(ErrorKind.TakenOver, first.Tick).IsFinal);
        Check.Listed("0 1", second.Agents("guard").ToArray());
    }

    public static void AMissingUsedFileIsNamed()
    {
        const string Source = "name = 'p'\nuse = ['parts/rest.toml']";
        using var server = new Server();
        ErgoClient client = server.Connect();
        string path = Path.GetTempFileName();
        File.WriteAllText(path, Source);
        ErgoException unread = Check.Fails(ErrorKind.Mistake, () => client.PutPlanFileAsync(path).Get());
        File.Delete(path);
        Check.Equal(true, unread.Message.Contains("parts/rest.toml"));
        Check.Equal(true, Check.Fails(ErrorKind.Refused, () => client.PutPlanAsync(Source, "p.toml").Get()).Message.Contains("parts/rest.toml"));
        var files = new Dictionary<string, string> { ["parts/rest.toml"] = "[[drive]]\nname = 'rest'" };
        Check.Equal(1UL, client.PutPlanWithAsync(Source, "p.toml", files).Get().Plan.Version);
    }

    public static void UnusableSettingsAreMistakes()
    {
        Check.Fails(ErrorKind.Mistake, () => ErgoClient.ConnectAsync("ftp://localhost:1", handler: new ScriptedHandler((_, _) => false)).Get());
        Check.Fails(ErrorKind.Mistake, () => ErgoClient.ConnectAsync("localhost:1", "two\nlines", new ScriptedHandler((_, _) => false)).Get());
        using var server = new Server();
        Check.Fails(ErrorKind.Mistake, () => server.Connect().OpenAsync("w", new OpenOptions { Patience = TimeSpan.Zero }).Get());
    }

    internal static ErgoWorld Guards(ErgoClient client, int count, Action<Notice>? onNotice = null)
    {
        ErgoWorld world = client.OpenAsync("w", new OpenOptions { Plans = { "guard" }, OnNotice = onNotice }).Get();
        world.Spawn("guard", Enumerable.Range(0, count).Select(agent => (ulong)agent).ToArray());
        return world;
    }
}
