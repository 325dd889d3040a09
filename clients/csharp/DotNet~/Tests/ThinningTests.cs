using System;
using System.Collections.Generic;
using System.Linq;
using Ergo;

/// <summary>A remote world, which sends and receives only what has changed, against a twin in this process that gets every frame whole.</summary>
internal static class ThinningTests
{
    private const string EveryForm = "bits,packed messages,packed signals,replay,some afraid,some foe,some hit,some hit.by,some hit.damage,"
        + "some hunger,some mood,some tally,sparse decisions,sparse layers";

    public static void NoSenseAndNoAnswerDiffersFromAWholeTwins() => Check.Equal(EveryForm, Play(seed: 1, maxInFlight: 1, downgrades: false));

    public static void NorWithFramesInFlight() => Check.Equal(EveryForm, Play(seed: 2, maxInFlight: 5, downgrades: false));

    public static void AnOldServerGetsThinFramesReplayedInTheSimpleForms()
    {
        foreach (int maxInFlight in new[] { 1, 5 })
        {
            Check.Equal(
                "bits,old: replay,packed signals,replay,some afraid,some hunger,some mood,some tally,sparse decisions,sparse layers",
                Play(seed: 2 + maxInFlight, maxInFlight, downgrades: true));
        }
    }

    public static void WithFewChangesATenthOfTheBytesCross()
    {
        using var server = new Server();
        (long Frames, long Replies) thin = BytesPerTick(server, isOld: false), whole = BytesPerTick(server, isOld: true);
        Console.WriteLine($"      bytes of a frame and its reply: {thin} thin, {whole} whole");
        Check.Equal((true, true), (whole.Frames > 5000 * 9, thin.Frames + thin.Replies < (whole.Frames + whole.Replies) / 10));
    }

    public static void SparseDecisionsThatDoNotFitEndTheWorld()
    {
        static Answer Reply(bool isSparse, int agents, params byte[] positions)
        {
            var writer = new Writer();
            int batch = writer.Begin(4);
            writer.Bytes(1, new byte[2 * agents]);
            writer.Bytes(2, new byte[agents]);
            writer.Flag(6, isSparse);
            writer.Bytes(7, positions);
            writer.End(batch);
            return new Answer(writer.Finish()[Writer.PrefixBytes..]);
        }
        var last = new LastReply();
        Check.Fails(ErrorKind.Ended, () => last.Widen(Reply(isSparse: true, 0)));
        byte[] whole = last.Widen(Reply(isSparse: false, 3)).ToArray();
        Check.Equal(true, last.Widen(Reply(isSparse: true, 1, 2, 0, 0, 0)).SequenceEqual(whole));
        Check.Fails(ErrorKind.Ended, () => last.Widen(Reply(isSparse: true, 1, 3, 0, 0, 0)));
        Check.Fails(ErrorKind.Ended, () => last.Widen(Reply(isSparse: true, 2, 0, 0, 0, 0)));
    }

    /// <summary>On each tick, one agent in fifty changes each of its senses.</summary>
    private static (long, long) BytesPerTick(Server server, bool isOld)
    {
        const int Agents = 5000, Ticks = 20;
        using var tap = new Tap { IsOld = isOld };
        using ErgoClient client = ErgoClient.ConnectAsync(server.Address, handler: tap).Get();
        client.PutPlanAsync("name = 'p'\nsenses = { hunger = 0, thirst = 0, afraid = false }\n"
            + "drive = [{ name = 'eat', arbiter = 'none', when = 'hunger > 50 and thirst > 50 and afraid' }]", "p.toml").Get();
        using ErgoWorld world = client.OpenAsync($"w{isOld}", new OpenOptions { Plans = { "p" } }).Get();
        world.Spawn("p", Enumerable.Range(0, Agents).Select(agent => (ulong)agent).ToArray());
        (var random, float[] hunger, float[] thirst, bool[] afraid) = (new Random(1), new float[Agents], new float[Agents], new bool[Agents]);
        for (int tick = 0; tick <= Ticks; tick++)
        {
            for (int agent = tick; agent < Agents; agent += 50)
            {
                (hunger[agent], thirst[agent], afraid[agent]) = (random.Next(1, 100), random.Next(1, 100), !afraid[agent]);
            }
            world.SetFloats("p", "hunger", hunger);
            world.SetFloats("p", "thirst", thirst);
            world.SetBools("p", "afraid", afraid);
            world.Tick();
            _ = tick == 0 ? tap.TakeBytes() : default;
        }
        (long frames, long replies) = tap.TakeBytes();
        return (frames / Ticks, replies / Ticks);
    }

    /// <summary>Returns the forms that crossed.</summary>
    private static string Play(int seed, int maxInFlight, bool downgrades)
    {
        using var server = new Server("checkpoint_interval=1h", $"max_agents={RandomGame.MaxAgents}");
        using var tap = new Tap();
        using ErgoClient remote = ErgoClient.ConnectAsync(server.Address, handler: tap).Get();
        using ErgoClient local = ErgoClient.Embedded(new EmbedOptions { MaxAgents = RandomGame.MaxAgents });
        using RandomGame game = new(remote, seed, maxInFlight, downgrades), twin = new(local, seed, maxInFlight, downgrades);
        for (int step = 1; step <= 240; step++)
        {
            game.Send(isDoomed: step % 45 == 0);
            twin.Send(isDoomed: step % 45 == 0);
            if (step is 62 or 163 or 204)
            {
                server.Kill();
                tap.IsOld = downgrades && step == 163;
                server.Start();
            }
            (bool looksAtSenses, int rejections) = (step % 8 == 0, twin.Rejections);
            while (twin.World.InFlight >= (looksAtSenses ? 1 : maxInFlight))
            {
                RequireSame(step, twin.Take(), game.Take());
            }
            // After a rejection, the game has agents that the world lacks.
            if (looksAtSenses && twin.Rejections == rejections)
            {
                // Asking the server about each agent would be slow.
                local.LoadAsync("copy", game.World.Save(), replace: true).Get();
                RequireSame(step, Senses(local, "w", twin), Senses(local, "copy", game));
            }
            if (step == 100)
            {
                // Later replays begin at this checkpoint, and not at the frame that gave the agents' order.
                server.Stop();
                server.Start();
            }
        }
        Check.Equal((5, 5), (twin.Rejections, game.Rejections));
        // Whether a rejection turns this event's array into single values is chance.
        return string.Join(',', tap.Seen.Keys.Where(form => form != "some knock").Order(StringComparer.Ordinal));
    }

    private static List<string> Senses(ErgoClient client, string world, RandomGame game) => game.Agents.Select(agent => client.ExplainAsync(world, agent).Get())
        .Select(it => $"{it.Decision.Agent} {it.Paused} {string.Join(',', it.Senses)} {string.Join(',', it.Ids)}").ToList();

    private static void RequireSame(int step, List<string> expected, List<string> actual)
    {
        foreach ((string wanted, string got) in expected.Append("the end").Zip(actual.Append("the end")))
        {
            Check.Equal((step, wanted), (step, got));
        }
    }
}
