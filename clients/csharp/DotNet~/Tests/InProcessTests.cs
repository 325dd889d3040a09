using System;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Threading;
using Ergo;

/// <summary>What only the in-process mode has.</summary>
internal static class InProcessTests
{
    public static void AWorldOutlivesItsClientAndIsNeverDurable()
    {
        ErgoClient client = ErgoClient.Embedded();
        Check.Equal(null, client.InspectorUrl);
        ErgoWorld world = WorldTests.Guards(client, 1);
        client.Dispose();
        Check.Fails(ErrorKind.Ended, () => client.GetPlanAsync("guard").Get());
        world.Send();
        Check.Equal((true, "patrol"), (world.Poll(), world.Started.Single().Action));
        using ErgoClient other = ErgoClient.Embedded();
        Check.Equal(1UL, other.LoadAsync("copy", world.Save()).Get());
        world.Close();
        Check.Equal(0UL, world.DurableTick);
    }

    public static void FailuresAreThoseOfAServer()
    {
        using ErgoClient client = ErgoClient.Embedded();
        Check.Equal(5, Check.Fails(ErrorKind.Refused, () => client.OpenAsync("w", new OpenOptions { Mode = OpenMode.Existing }).Get()).Code);
        Check.Equal(true, client.GetPlanAsync("guard", 0, new CancellationToken(canceled: true)).IsCanceled);
        using ErgoWorld first = WorldTests.Guards(client, 1);
        using ErgoWorld second = client.OpenAsync("w").Get();
        Check.Fails(ErrorKind.TakenOver, first.Tick);
        Check.Fails(ErrorKind.Mistake, () => ErgoClient.Embedded(new EmbedOptions { MaxAgents = -1 }));
        Check.Fails(ErrorKind.Mistake, () => ErgoClient.Embedded(new EmbedOptions { Inspector = "nowhere" }));
    }

    public static void ItLoadsAFolderAndServesTheInspector()
    {
        DirectoryInfo plans = Directory.CreateTempSubdirectory("ergo-plans-é");
        try
        {
            File.WriteAllText(Path.Combine(plans.FullName, "idle.toml"), "name = 'idle'\n[[drive]]\nname = 'rest'");
            using ErgoClient client = ErgoClient.Embedded(new EmbedOptions { WatchPlans = plans.FullName, Inspector = "127.0.0.1:0" });
            Check.Equal(1UL, client.GetPlanAsync("idle").Get().Version);
            using var browser = new HttpClient(new SocketsHttpHandler { UseProxy = false });
            Check.Equal(true, browser.GetStringAsync(client.InspectorUrl).Get().Contains("<html", StringComparison.OrdinalIgnoreCase));
        }
        finally
        {
            plans.Delete(recursive: true);
        }
    }
}
