using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;
using Ergo;

/// <summary>Servers that die, hang or are not there.</summary>
internal static class OutageTests
{
    public static void CallsWorkRightAfterARestart()
    {
        using var server = new Server();
        ErgoClient client = server.Connect();
        using ErgoWorld world = WorldTests.Guards(client, 1);
        world.Tick();
        world.Close();
        T Restarted<T>(Func<Task<T>> call)
        {
            server.Kill();
            server.Start();
            return call().Get();
        }
        byte[] saved = Restarted(() => client.SaveAsync("w"));
        Check.Equal(1UL, Restarted(() => client.LoadAsync("copy", saved)));
        Check.Equal("patrol", Restarted(() => client.ExplainAsync("copy", 0)).Decision.Action);
        Check.Equal("idle", Restarted(() => client.PutPlanAsync("name = 'idle'\n[[drive]]\nname = 'rest'", "idle.toml")).Plan.Name);
        Check.Equal(1UL, Restarted(() => client.GetPlanAsync("idle")).Version);
    }

    public static void AHandlerWithoutHttp2IsNamedUnlessThereIsNoServer()
    {
        using var server = new Server();
        // Left to itself, it falls back to HTTP/1.1.
        using var handler = new Server.PlainHttp2 { Policy = HttpVersionPolicy.RequestVersionOrLower };
        bool BlamesHandler() =>
            Check.Fails(ErrorKind.Unreachable, () => ErgoClient.ConnectAsync(server.Address, handler: handler).Get()).Message.Contains("Http2Only = true");
        Check.Equal(true, BlamesHandler());
        server.Kill();
        Check.Equal(false, BlamesHandler());
    }

    public static void TheNativeLibraryCarriesRefusalsAndNamesWhatIsWrong()
    {
        using var server = new Server("play_token=the-token-0123456789");
        Task<ErgoClient> Connect(NativeOptions options) => ErgoClient.ConnectNativeAsync(server.Address, options);
        using ErgoClient stranger = Connect(new NativeOptions { Token = "another" }).Get();
        Check.Equal(16, Check.Fails(ErrorKind.Refused, () => stranger.GetPlanAsync("guard").Get()).Code);
        // These tests have the build that Unity has, which uses it when it is given no handler.
        using ErgoClient client = ErgoClient.ConnectAsync(server.Address, "the-token-0123456789").Get();
        Check.Equal("guard", client.GetPlanAsync("guard").Get().Name);
        Check.Equal(true, Check.Fails(ErrorKind.Mistake, () => Connect(new NativeOptions { ClientKey = "key" }).Get()).Message.Contains("both"));
        server.Kill();
        Check.Equal(true, Check.Fails(ErrorKind.Unreachable, () => Connect(new NativeOptions()).Get()).Message.Contains(server.Address));
    }

    public static void EveryLostTickIsReplayed()
    {
        using var server = new Server("checkpoint_interval=1h");
        ErgoClient client = server.Connect();
        var notices = new List<NoticeKind>();
        using ErgoWorld world = WorldTests.Guards(client, 10_000, notice => notices.Add(notice.Kind));
        world.Set(7, "sees_fire", true);
        // More in each direction than flow control lets wait unread.
        for (int tick = 0; tick < 400; tick++)
        {
            world.SetFloats("guard", "thief_distance", Enumerable.Repeat((float)tick, 10_000).ToArray());
            world.Tick();
        }
        server.Kill();
        server.Start();
        world.Tick();
        Explanation said = client.ExplainAsync("w", 7).Get();
        Check.Equal((401UL, "extinguish", 399f), (said.Tick, said.Decision.Action, said.Senses["thief_distance"]));
        Check.Listed("Disconnected Reconnected", notices);
    }

    public static void AnAbsentServerIsUnreachable()
    {
        using var server = new Server();
        ErgoClient client = server.Connect();
        server.Kill();
        Check.Equal(true, Check.Fails(ErrorKind.Unreachable, () => server.Connect()).Message.Contains(server.Address));
        Check.Fails(ErrorKind.Unreachable, () => client.ExplainAsync("w", 1).Get());
        Check.Fails(ErrorKind.Unreachable, () => client.OpenAsync("w", new OpenOptions { Deadline = TimeSpan.FromMilliseconds(50) }).Get());
    }

    public static void AFrameThatIsIgnoredGoesAgainOnANewStream()
    {
        var scripted = new ScriptedWorld(1);
        var requests = new List<string>();
        var handler = new ScriptedHandler((request, response) =>
        {
            requests.Add(ScriptedWorld.IsOpen(request) ? "open" : "frame");
            return requests.Count != 2 && scripted.Answer(request, response);
        });
        using ErgoWorld world = OneGuard(handler, new OpenOptions { Patience = TimeSpan.FromMilliseconds(50), OnNotice = _ => { } });
        world.Tick();
        Check.Listed("open frame open frame", requests);
        Check.Equal("chase", world.Started.Single().Action);
    }

    public static void NothingWaitsForAHandlerThatIsStuck()
    {
        using ManualResetEventSlim writing = new(), cancelling = new();
        var unstuck = new TaskCompletionSource();
        void Stick(ManualResetEventSlim reached)
        {
            reached.Set();
            unstuck.Task.Wait();
        }
        var scripted = new ScriptedWorld(1);
        bool StickOnFrames(ReadOnlyMemory<byte> request, Writer response)
        {
            if (!ScriptedWorld.IsOpen(request))
            {
                Stick(writing);
            }
            return scripted.Answer(request, response);
        }
        ErgoWorld sending = OneGuard(new ScriptedHandler(StickOnFrames), new OpenOptions());
        sending.Send();
        writing.Wait();
        Check.Equal((false, false), (sending.Poll(), sending.Send()));
        sending.Dispose();
        OneGuard(new ScriptedHandler(scripted.Answer) { OnCancel = () => Stick(cancelling) }, new OpenOptions()).Dispose();
        cancelling.Wait();
        unstuck.SetResult();
    }

    public static void OpeningCanBeCancelled()
    {
        using var cancellation = new CancellationTokenSource();
        var handler = new ScriptedHandler((_, _) =>
        {
            cancellation.Cancel();
            return false;
        });
        Task<ErgoWorld> opening = ErgoClient.ConnectAsync("localhost:1", handler: handler).Get().OpenAsync("w", null, cancellation.Token);
        Check.Throws<OperationCanceledException>(() => opening.Get());
        Check.Equal(TaskStatus.Canceled, opening.Status);
    }

    public static void ACallToASilentServerTimesOut()
    {
        using var silent = new TcpListener(IPAddress.Loopback, 0);
        silent.Start();
        using var client = new ErgoClient(new RemoteCaller(new Connection($"{silent.LocalEndpoint}", null, new Server.PlainHttp2())));
        Check.Equal(TimeSpan.FromSeconds(30), client.Deadline);
        Check.Fails(ErrorKind.Mistake, () => client.Deadline = TimeSpan.Zero);
        client.Deadline = TimeSpan.FromMilliseconds(20);
        Task[] calls =
        {
            client.PutPlanAsync("", "p.toml"), client.GetPlanAsync("p"), client.ExplainAsync("w", 1), client.SaveAsync("w"), client.LoadAsync("w", default),
        };
        Array.ForEach(calls, call => Check.Fails(ErrorKind.Timeout, call.GetAwaiter().GetResult));
    }

    public static void WorldsShareOneConnectionAlsoAfterARestartAndWithoutTheirClient()
    {
        using var server = new Server();
        var client = new ErgoClient(new RemoteCaller(new Connection(server.Address, null, () => new HttpMessageInvoker(new Server.PlainHttp2()))));
        ErgoWorld[] worlds = Enumerable.Range(0, 5).Select(number => client.OpenAsync($"w{number}", new OpenOptions { OnNotice = _ => { } }).Get()).ToArray();
        void TickAllOnOneConnection()
        {
            Array.ForEach(worlds, world => world.Tick());
            Check.Equal(1, server.Connections);
        }
        TickAllOnOneConnection();
        server.Kill();
        server.Start();
        TickAllOnOneConnection();
        client.Dispose();
        Check.Fails(ErrorKind.Ended, () => client.GetPlanAsync("guard").Get());
        server.Kill();
        server.Start();
        TickAllOnOneConnection();
        Array.ForEach(worlds, world => world.Close());
    }

    public static void WorldsThatDistrustOneConnectionShareTheNext()
    {
        using var connection = new Connection("localhost:1", null, new ScriptedHandler((_, _) => false));
        Connection.Channel silent = connection.Borrow();
        connection.Distrust(silent);
        Connection.Channel next = connection.Borrow();
        connection.Distrust(silent);
        Check.Equal((false, true), (next == silent, next == connection.Borrow()));
    }

    internal static ErgoWorld OneGuard(ScriptedHandler handler, OpenOptions options)
    {
        ErgoWorld world = ErgoClient.ConnectAsync("localhost:1", handler: handler).Get().OpenAsync("w", options).Get();
        world.UsePlan(ScriptedWorld.Guard, stay: true);
        world.Spawn("guard", 1);
        return world;
    }
}
