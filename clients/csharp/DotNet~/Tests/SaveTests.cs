using System;
using System.Threading.Tasks;
using Ergo;

/// <summary>A save holds the tick that the game has seen, or else fails.</summary>
internal static class SaveTests
{
    public static void ATickThatTheGameHasNotSeenIsNotSaved()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld world = WorldTests.Guards(client, 1);
        world.Send();
        Check.Fails(ErrorKind.Mistake, () => client.SaveAsync("w").Get());
        world.Poll();
        Check.Equal<ulong?>(1, Responses.TickInFormatOne(world.Save()));
        Check.Equal(1UL, client.LoadAsync("copy", client.SaveAsync("w").Get()).Get());
        world.Send();
        world.Dispose();
        Check.Equal(2UL, client.LoadAsync("copy", client.SaveAsync("w").Get(), replace: true).Get());
    }

    public static void AWorldThatWasReplacedIsNotSaved()
    {
        using ErgoClient client = ErgoClient.Embedded();
        using ErgoWorld first = WorldTests.Guards(client, 1);
        first.Tick();
        using ErgoWorld second = client.OpenAsync("w").Get();
        Check.Fails(ErrorKind.TakenOver, () => first.Save());
        client.LoadAsync("w", second.Save(), replace: true).Get();
        Check.Fails(ErrorKind.TakenOver, () => second.Save());
    }

    public static void AWorldsSaveWaitsForAServerThatIsAway()
    {
        using var server = new Server("checkpoint_interval=1h");
        ErgoClient client = server.Connect();
        using ErgoWorld world = WorldTests.Guards(client, 1, _ => { });
        world.Tick();
        world.Tick();
        server.Kill();
        Task<byte[]> saving = world.SaveAsync();
        Check.Fails(ErrorKind.Unreachable, () => client.SaveAsync("w").Get());
        server.Start();
        Check.Equal(2UL, client.LoadAsync("copy", saving.Get()).Get());
    }

    public static void ASaveThatStaysBehindTimesOut()
    {
        using var caller = new EmbeddedCaller(new EmbedOptions());
        var wait = new Wait(Deadline.After(TimeSpan.FromMilliseconds(1)), default);
        caller.Open("w", new OpenOptions(), wait).Abandon();
        Check.Fails(ErrorKind.Timeout, () => ExactSave.AtTick(caller, "w", new Progress(), tick: 1, wait));
    }
}
