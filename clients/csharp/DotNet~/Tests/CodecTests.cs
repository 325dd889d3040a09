using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Ergo;

/// <summary>The other half of clients/rust/examples/prost_vectors.rs.</summary>
internal static class CodecTests
{
    private static Dictionary<string, byte[]> vectors = new();

    internal static void Load(string path) =>
        vectors = File.ReadLines(path).Select(line => line.Split(' ')).ToDictionary(words => words[0], words => Convert.FromHexString(words[1]));

    public static void RequestsAreProstsBytes()
    {
        var options = new OpenOptions { Mode = OpenMode.Fresh, Seed = ulong.MaxValue, TickRate = 128, Ephemeral = true };
        Matches("open", Requests.Open("世界", options, 1UL << 63, reconnecting: false, epoch: 5, answered: 6, sparse: true));
        Matches("put-plan", Requests.PutPlan(string.Concat(Enumerable.Repeat("# 🔥\n", 30)), "a.toml", new Dictionary<string, string> { ["../b.toml"] = "# b" }));
        Matches("get-plan", Requests.GetPlan("guard", 7));
        Matches("explain", Requests.Explain("w", 16_384));
        Matches("export", Requests.Export("w", 3));
        Matches("import", Requests.Import("w", replace: true, EveryByte()));
    }

    public static void FramesAreProstsBytes()
    {
        var builder = new FrameBuilder();
        AgentTable table = builder.AddTable(Responses.GetPlan(vectors["plan-got"]));
        ulong[] agents = Enumerable.Range(0, 5000).Select(agent => (ulong)agent).Append(ulong.MaxValue).ToArray();
        builder.Spawn(table, agents);
        table.Senses.Named("range").SetArray(Array.ConvertAll(agents, agent => (float)agent));
        table.Senses.Named("alarm").SetArray(Array.ConvertAll(agents, agent => agent < 9));
        Matches("frame-arrays", builder.TakeFrame(1).Frame.Finish());

        builder.Pending.Set(ulong.MaxValue, table.Senses.Named("weapon"), Sensed.OfNumber(1));
        builder.Pending.Set(0, table.Senses.Named("alarm"), Sensed.OfNumber(0));
        builder.Pending.Set(0, table.Senses.Named("range"), Sensed.OfNumber(-2.5f));
        builder.Pending.Add(300, new Signal(SignalKind.Calm, "attack", 1));
        builder.Pending.Add(3, new Signal(SignalKind.ActionFailed, "", 1));
        Matches("frame-singles", builder.TakeFrame(2).Frame.Finish());

        builder.Despawn(200);
        builder.Despawn(0);
        FrameWriter despawning = builder.TakeFrame(3).Frame;
        Matches("frame-unanswered", despawning.Finish(unanswered: 15));
        Matches("frame-despawn", despawning.Finish());
    }

    public static void MovesAndIdsAreProstsBytes()
    {
        var builder = new FrameBuilder { KeepRunning = true };
        Plan hound = Responses.GetPlan(vectors["hound-got"]);
        AgentTable hounds = builder.AddTable(hound), guards = builder.AddTable(Responses.GetPlan(vectors["plan-got"]));
        builder.Spawn(hounds, new ulong[] { 1, 2, 3, 4 });
        builder.TakeFrame(1);

        hounds.Follow(new Plan("hound", 2, hound.Senses.ToArray(), hound.Table) { Ids = hound.Ids, Digest = hound.Digest }, builder.Pending);
        builder.Moves.Export(new ulong[] { 4 });
        builder.Moves.Replan(guards, 3);
        builder.Moves.Import(hounds, 300, Encoding.UTF8.GetBytes("agent"));
        hounds.Senses.Named("prey", isId: true).SetArray(new ulong[] { ulong.MaxValue, 0, 7 });
        builder.Pending.Set(1, hounds.Senses.Named("hit"), Sensed.OfNumber(1));
        builder.Pending.Set(1, hounds.Senses.Named("grudge", isId: true), Sensed.OfId(1UL << 63));
        builder.Pending.SetPaused(300, true);
        builder.Pending.SetPaused(2, false);
        builder.Pending.SetPaused(1, true);
        builder.Pending.SetWorld("hour", 6.5f);
        builder.Pending.SetWorld("dark", 0);
        Matches("frame-moving", builder.TakeFrame(2).Frame.Finish());
    }

    public static void IdsLayersAndMessagesOfAPlanAreRead() => Both("hound-got", message =>
    {
        Plan plan = Responses.GetPlan(message);
        Check.Listed("(dark, World) (hit, Event)", plan.Senses.Select(it => (it.Name, it.Kind)));
        Check.Listed("(prey, Ordinary) (grudge, Memory)", plan.Ids.Select(it => (it.Name, it.Kind)));
        Check.Equal(("voice", "voice"), (plan.Layers.Single(), plan.Behaviours.Single().Layer));
        Check.Listed("yelp snarl", plan.Messages);
    });

    public static void PackedArgumentsAndMessagesAreRead() => Both("decisions-layered", message =>
    {
        Answer answer = new RunResponse(message).AsAnswer();
        FrameBuilder Sent(params ulong[] exports)
        {
            var builder = new FrameBuilder();
            AgentTable table = builder.AddTable(Responses.GetPlan(vectors["hound-got"]));
            Array.ForEach(exports.Prepend(2UL).Prepend(1UL).ToArray(), agent => builder.Seats.Add(table, agent, spawnedOn: 0));
            builder.Moves.Export(exports);
            builder.TakeFrame(1);
            return builder;
        }
        Check.Fails(ErrorKind.Ended, () => Sent(8).TakeDecisions(answer));
        FrameBuilder taken = Sent(8, 9);
        taken.TakeDecisions(answer);
        IEnumerable<string> In(string layer) =>
            new DecisionSequence(taken, DecisionSequence.Selection.All, layer).Select(it => $"{it.Layer}{it.Agent}({string.Join(',', it.Arguments)})");
        Check.Listed($"1(to='forêt') 2(speed=-1.5,to=#{ulong.MaxValue}) voice1() voice2(speed=-1.5)", In("").Concat(In("voice")));
        Check.Listed($"2:snarl() 2:yelp(to=#{ulong.MaxValue})", taken.Passed.Emitted.Segment.Select(it => $"{it.Agent}:{it.Name}({string.Join(',', it.Arguments)})"));
        Check.Listed("8:agent 9:", taken.Exported.Segment.Select(it => $"{it.Agent}:{Encoding.UTF8.GetString(it.Bytes)}"));
    });

    public static void LayersAndTicketsAreExplained() => Both("explained-layered", message =>
    {
        Explanation said = Responses.Explain(message);
        Check.Equal((true, "voice"), (said.Paused, said.Layers.Single().Layer));
        Check.Listed($"[grudge, 0] [prey, {ulong.MaxValue}]", said.Ids);
        Check.Listed("a=0.5 b=#0 c=''", said.Layers[0].Arguments);
        Check.Listed("(NoTicket, False, ) (Waiting, True, voice)", said.Drives.Select(it => (it.Verdict, it.HasTicket, it.Layer)));
    });

    public static void OpenedIsRead() => Both("opened", message =>
    {
        Opened opened = new RunResponse(message).AsOpened();
        Check.Equal((300UL, 290UL, true), (opened.Tick, opened.DurableTick, opened.Ephemeral));
        Check.Equal((144U, 64), (opened.TickRate, opened.MaxInFlight));
        IsGuard(opened.Populations.Single().Plan);
        Check.Listed($"{ulong.MaxValue} 4", opened.Populations[0].Agents);
    });

    public static void DecisionsAreRead() => Both("decisions", message =>
    {
        Answer answer = new RunResponse(message).AsAnswer();
        Check.Equal((1UL << 40, 127UL), (answer.Tick, answer.DurableTick));
        var batches = new List<string>();
        Reader fields = answer.Fields;
        while (batches.Count < 2)
        {
            var batch = new BatchAnswer(ref fields);
            batches.Add($"[{string.Join(',', batch.Behaviours.ToArray())}/{string.Join(',', batch.Started.ToArray())}]");
        }
        Check.Listed("[1,0,0,1/1,0] [/]", batches);

        var notices = new List<Notice>();
        answer.ReportProblems(notices.Add);
        Check.Listed("too late and 130 more problems", notices);
        Check.Equal((ProblemKind.StaleSignal, ulong.MaxValue, 130U), (notices[0].Problem, notices[0].Agent, notices[1].Count));

        Reader plans = answer.Fields;
        Answer.NextNewerPlan(ref plans, out var name, out ulong version, out var info);
        Check.Equal(("guard", 7UL), (Encoding.UTF8.GetString(name), version));
        IsGuard(Responses.PlanInfo(info));
        Check.Equal(false, Answer.NextNewerPlan(ref plans, out _, out _, out _));
    });

    public static void RejectionsAreRead() => Both("rejected", message =>
    {
        ErgoException rejection = new RunResponse(message).Rejection!;
        Check.Equal((RejectReason.OverLimit, "the frame was rejected: too many"), (rejection.Reason, rejection.Message));
        Check.Equal(9UL, new RunResponse(message).RejectedAt);
        Check.Fails(ErrorKind.Ended, () => new RunResponse(message).AsAnswer());
    });

    public static void ExplanationsAreRead() => Both("explained", message =>
    {
        Explanation said = Responses.Explain(message);
        Decision chosen = said.Decision;
        Check.Equal((12UL, "guard", 7UL), (said.Tick, said.Plan, said.PlanVersion));
        Check.Equal((6UL, AgentStatus.Running, "attack", "chase", true), (chosen.Agent, chosen.Status, chosen.Drive, chosen.Action, chosen.Started));
        Check.Listed("[alarm, 0] [range, -Infinity]", said.Senses);
        Check.Listed(
            "(attack, Suppressed, True, True, 1.1, 3) (, 99, False, False, 0, 0)",
            said.Drives.Select(it => (it.Name, it.Verdict, it.Armed, it.Urgent, it.Activation, it.Stickiness)));
    });

    public static void PlansAndSavesAreRead()
    {
        Both("plan-got", message => IsGuard(Responses.GetPlan(message)));
        Both("plan-put", message => IsGuard(Responses.PutPlan(message).Plan));
        Both("plan-put", message => Check.Listed("unused ", Responses.PutPlan(message).Warnings));
        Both("exported", message => Check.Equal(true, Responses.ExportedChunk(message).Span.SequenceEqual(EveryByte())));
        Both("exported", message => Check.Equal(300UL, Responses.ExportedTick(message)));
        Both("imported", message => Check.Equal(77UL, Responses.ImportedTick(message)));
    }

    public static void DamagedMessagesAreRefused()
    {
        byte[] whole = vectors["decisions"];
        for (int length = 1; length < whole.Length; length++)
        {
            Check.Throws<InvalidDataException>(() => _ = new RunResponse(whole.AsMemory(0, length)));
        }
        // An endless number, a huge length, field 0, wire type 7, groups unended and unbegun, and a number for a message.
        foreach (string hex in new[] { "20ffffffffffffffffffff01", "22ffffffffffffffff7f", "0001", "27", "23", "24", "1001" })
        {
            Check.Throws<InvalidDataException>(() => _ = new RunResponse(Convert.FromHexString(hex)));
        }
    }

    private static byte[] EveryByte() => Enumerable.Range(0, 256).Select(value => (byte)value).ToArray();

    private static void Matches(string name, ReadOnlyMemory<byte> prefixed) =>
        Check.Equal($"00{vectors[name].Length:X8}{Convert.ToHexString(vectors[name])}", Convert.ToHexString(prefixed.Span));

    private static void Both(string name, Action<ReadOnlyMemory<byte>> check)
    {
        check(vectors[name]);
        check(vectors[$"{name}+unknown"]);
    }

    private static void IsGuard(Plan plan)
    {
        Check.Equal(("guard", 7UL), (plan.Name, plan.Version));
        Check.Listed("alarm=0: range=Infinity: weapon=1:fists,épée", plan.Senses.Select(it => $"{it.Name}={it.Start}:{string.Join(',', it.Choices)}"));
        Check.Listed("Idle:: Running:attack:chase", plan.Behaviours.Select(it => $"{it.Status}:{it.Drive}:{it.Action}"));
    }
}
