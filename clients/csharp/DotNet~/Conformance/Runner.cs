using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Ergo;

/// <summary>Carries out a trace's commands.</summary>
internal sealed class Runner
{
    private readonly ErgoClient client;
    private readonly int maxInFlight;
    private readonly List<string> notices = new();
    private readonly Dictionary<ulong, byte[]> exported = new();
    private ErgoWorld? world;
    private string name = "";
    private byte[] saved = Array.Empty<byte>();
    private Decision? held;

    public Runner(ErgoClient client, int maxInFlight) => (this.client, this.maxInFlight) = (client, maxInFlight);

    private ErgoWorld World => world ?? throw new InvalidOperationException("the trace has no open world");

    public object? Obey(string[] words) => words[0] switch
    {
        "open" => Open(words[1], words[2..]),
        "put" => Wait(client.PutPlanFileAsync(words[1])).Plan.Version,
        "load" => Wait(client.LoadAsync(words[1], saved, replace: true)),
        "explain" => Explain(ulong.Parse(words[1])),
        "explain-layers" => Words.Layers(Wait(client.ExplainAsync(name, ulong.Parse(words[1])))),
        "exported" => KeepExported(),
        "import" => World.Import(exported.GetValueOrDefault(ulong.Parse(words[1]), Array.Empty<byte>()).AsSpan()[..^(words.Length - 2)]),
        "unhandled" => Join(World.Unhandled(words[1], words[2..])),
        "emitted" => Join(World.Emitted.Select(it => $"{it.Agent}:{Words.Call(it.Name, it.Arguments)}")),
        "notices" => TakeNotices(),
        "agents" => Join(World.Agents(words[1]).ToArray()),
        "tick" => Tick(),
        "wait" => PollUntilDecided(),
        "send" => World.Send() ? "true" : "false",
        "poll" => World.Poll() ? "true" : "false",
        "decisions" => Join(World.DecisionsIn(string.Concat(words[1..])).OrderBy(it => it.Agent)
            .Select(it => $"{it.Agent}:{(int)it.Status}:{it.Drive}:{Words.Call(it.Action, it.Arguments)}:{(it.Started ? 1 : 0)}")),
        "started" => Join(World.StartedIn(string.Concat(words[1..])).Select(it => $"{it.Agent}:{Words.Call(it.Action, it.Arguments)}")),
        "stopped" => Join(World.StoppedIn(string.Concat(words[1..]))
            .OrderBy(it => it.Agent).ThenBy(it => it.Action, StringComparer.Ordinal).Select(it => $"{it.Agent}:{it.Action}")),
        "flying" => World.InFlight,
        "checksum" => string.Concat(saved[^4..].Select(it => it.ToString("x2"))),
#if NET
        "pace" => Bench.Pace(World, int.Parse(words[1]), int.Parse(words[2])),
        "bench" => Bench.Run(World, int.Parse(words[1])),
#endif
        _ => ObeySilently(words),
    };

    private static T Wait<T>(Task<T> task) => task.GetAwaiter().GetResult();

    private static string Join<T>(IEnumerable<T> items) => string.Join(' ', items);

    private static float? Number(string word) => word switch
    {
        "inf" => float.PositiveInfinity,
        "-inf" => float.NegativeInfinity,
        "nan" => float.NaN,
        _ => float.TryParse(word, out float number) ? number : null,
    };

    private static SenseValue Value(string word)
    {
        if (word.StartsWith('#'))
        {
            return SenseValue.Id(ulong.Parse(word[1..]));
        }
        return bool.TryParse(word, out bool truth) ? truth : Number(word) is { } number ? number : (SenseValue)word;
    }

    private static ulong[] Ids(string[] words) => Array.ConvertAll(words, ulong.Parse);

    private static SignalKind Kind(string word) => Enum.Parse<SignalKind>(word.Replace("_", ""), ignoreCase: true);

    private object? ObeySilently(string[] words)
    {
        switch (words[0])
        {
            case "close":
                World.Close();
                break;
            case "save":
                saved = Wait(client.SaveAsync(name));
                break;
            case "world-save":
                saved = World.Save();
                break;
            case "hold":
                held = World.DecisionIn(string.Concat(words[2..]), ulong.Parse(words[1]));
                break;
            case "answer":
                World.Signal(held ?? throw new InvalidOperationException("the trace holds no decision"), Kind(words[1]));
                break;
            case "use":
                World.UsePlan(Wait(client.GetPlanAsync(words[1], ulong.Parse(words[2]))), stay: words[2] != "0");
                break;
            case "spawn":
                World.Spawn(words[1], Ids(words[2..]));
                break;
            case "despawn":
                World.Despawn(ulong.Parse(words[1]));
                break;
            case "label":
                World.SetLabel(ulong.Parse(words[2]), words[1]);
                break;
            case "pause":
                World.Pause(Ids(words[1..]));
                break;
            case "resume":
                World.Resume(Ids(words[1..]));
                break;
            case "export":
                World.Export(Ids(words[1..]));
                break;
            case "replan":
                World.Replan(words[1], Ids(words[2..]));
                break;
            case "world":
                World.SetWorld(words[1], Value(words[2]));
                break;
            case "event":
                World.Event(ulong.Parse(words[1]), words[2], words[3..].Select(field => field.Split('=')).Select(it => (it[0], Value(it[1]))).ToArray());
                break;
            case "ids":
                World.SetIds(words[1], words[2], Ids(words[3..]));
                break;
            case "set" when words[3].StartsWith('#'):
                World.SetId(ulong.Parse(words[1]), words[2], ulong.Parse(words[3][1..]));
                break;
            case "all" when words[3].StartsWith('#'):
                World.SetAllIds(words[1], words[2], ulong.Parse(words[3][1..]));
                break;
            case "set" when bool.TryParse(words[3], out bool truth):
                World.Set(ulong.Parse(words[1]), words[2], truth);
                break;
            case "set" when Number(words[3]) is { } number:
                World.Set(ulong.Parse(words[1]), words[2], number);
                break;
            case "set":
                World.Set(ulong.Parse(words[1]), words[2], words[3]);
                break;
            case "all" when bool.TryParse(words[3], out bool truth):
                World.SetAll(words[1], words[2], truth);
                break;
            case "all" when Number(words[3]) is { } number:
                World.SetAll(words[1], words[2], number);
                break;
            case "all":
                World.SetAll(words[1], words[2], words[3]);
                break;
            case "names":
                World.SetNames(words[1], words[2], words[3..]);
                break;
            case "floats":
                World.SetFloats(words[1], words[2], Array.ConvertAll(words[3..], word => Number(word) ?? throw new FormatException(word)));
                break;
            case "bools":
                World.SetBools(words[1], words[2], Array.ConvertAll(words[3..], word => word == "1"));
                break;
            case "signal" when words.Length > 3:
                World.Signal(ulong.Parse(words[1]), Kind(words[2]), words[3]);
                break;
            case "signal":
                World.Signal(ulong.Parse(words[1]), Kind(words[2]));
                break;
            default:
                throw new FormatException($"the trace has an unknown command: {words[0]}");
        }
        return null;
    }

    private ulong Open(string newName, string[] words)
    {
        IEnumerable<string> Values(string key) => words.Where(word => word.StartsWith($"{key}=")).Select(word => word[(key.Length + 1)..]);
        var options = new OpenOptions
        {
            Mode = words.Contains("fresh") ? OpenMode.Fresh : words.Contains("existing") ? OpenMode.Existing : OpenMode.ResumeOrCreate,
            Ephemeral = words.Contains("ephemeral"),
            FollowPlans = !words.Contains("stay"),
            KeepRunning = !words.Contains("restart"),
            Seed = Values("seed").Select(ulong.Parse).LastOrDefault(),
            MaxInFlight = Values("flight").Select(int.Parse).DefaultIfEmpty(maxInFlight).Last(),
            OnNotice = Record,
        };
        options.TickRate = Values("rate").Select(int.Parse).DefaultIfEmpty(options.TickRate).Last();
        options.LogBytes = Values("log").Select(int.Parse).DefaultIfEmpty(options.LogBytes).Last();
        options.Deadline = Values("deadline").Select(int.Parse).Select(it => TimeSpan.FromMilliseconds(it)).DefaultIfEmpty(options.Deadline).Last();
        Values("plan").ToList().ForEach(options.Plans.Add);
        world?.Dispose();
        name = newName;
        world = Wait(client.OpenAsync(name, options));
        // Notices are given on the game's thread, so those of opening wait for its first call.
        world.Poll();
        return world.LatestTick;
    }

    private void Record(Notice notice)
    {
        string? word = notice.Kind switch
        {
            NoticeKind.Problem => $"problem:{(int)notice.Problem}:{notice.Agent}",
            NoticeKind.MoreProblems => $"more-problems:{notice.Count}",
            NoticeKind.PlanChanged => $"plan:{notice.Plan!.Name}:{notice.Plan.Version}",
            NoticeKind.SenseRemoved => $"sense-removed:{notice.Sense}",
            NoticeKind.ValueRemoved => $"value-removed:{notice.Sense}:{notice.Value}",
            NoticeKind.DriveRemoved => $"drive-removed:{notice.Drive}",
            NoticeKind.LogFull => "log-full",
            NoticeKind.StepsLost => $"steps-lost:{notice.Count}:{notice.Steps}",
            NoticeKind.TickRateDiffers => $"tick-rate:{notice.TickRate}:{notice.AskedTickRate}",
            _ => null,
        };
        if (word != null)
        {
            notices.Add(word);
        }
    }

    private string KeepExported()
    {
        foreach ((ulong agent, byte[] bytes) in World.Exported)
        {
            exported[agent] = bytes;
        }
        return Join(World.Exported.Select(it => it.Agent));
    }

    private string TakeNotices()
    {
        string all = Join(notices);
        notices.Clear();
        return all;
    }

    private ulong Tick()
    {
        World.Tick();
        return World.LatestTick;
    }

    private ulong PollUntilDecided()
    {
        SpinWait.SpinUntil(World.Poll);
        return World.LatestTick;
    }

    private string Explain(ulong agent)
    {
        Explanation said = Wait(client.ExplainAsync(name, agent));
        IEnumerable<string> drives = said.Drives.Select(drive => $"{drive.Name}:{(int)drive.Verdict}:{drive.Activation:F3}");
        IEnumerable<string> senses = said.Senses.Select(sense => $"{sense.Key}={Words.Number(sense.Value)}");
        return $"{said.Tick} {said.Plan} {said.PlanVersion} {Join(drives.Concat(senses))}";
    }
}
