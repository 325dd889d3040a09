using System;
using System.Collections.Generic;
using System.Linq;
using Ergo;

/// <summary>A seeded game whose senses mostly stay as they are. Two with one seed play alike for as long as they are answered alike.</summary>
internal sealed class RandomGame : IDisposable
{
    public const int MaxAgents = 400;

    private const int Hunger = 0, Afraid = 1, Tally = 2, Knock = 3, Foe = 4;

    private const string Drives = @"
drive = [
  { name = 'eat', when = 'hunger > 90 or knock', until = 'hunger < 90', priority = 2 },
  { name = 'hide', arbiter = 'none', when = 'afraid and tally > 50', priority = 1, with = { from = 'foe' } },
  { name = 'hum', layer = 'voice', arbiter = 'none', when = 'afraid' },
]
events = { knock = {}, hit = { by = 'id', damage = 0 } }
";

    private const string Yelp = "{ when = 'hit', emit = 'yelp', with = { at = 'hit.by', loudness = 'hit.damage' } }";
    private const string Plain = Drives + "senses = { hunger = 0, afraid = false, foe = 'id', tally = 0, mood = 0 }\nrule = [" + Yelp + "]";

    /// <summary>Here a rule overwrites the tally, so the game's value counts only if it is sent again.</summary>
    private const string Counting = Drives + "senses = { hunger = 0, afraid = false, foe = 'id', mood = 0 }\nmemory = { tally = 0 }\n"
        + "rule = [{ when = 'afraid', set = { tally = 'tally + 1' } }, " + Yelp + "]";

    private readonly Random random;
    private readonly Plan[] versions;
    private readonly Dictionary<ulong, float[]> senses = new();
    private readonly List<string> problems = new();
    private readonly Queue<(ulong Agent, byte[] Bytes)> travellers = new();

    /// <summary>It uses nothing that the first release lacks.</summary>
    private readonly bool isSimple;

    /// <summary>No rejection has left changes waiting, which would make an export a mistake.</summary>
    private bool isSettled;
    private ulong nextId = 1000;

    public RandomGame(ErgoClient client, int seed, int maxInFlight, bool isSimple)
    {
        (random, this.isSimple) = (new Random(seed), isSimple);
        versions = new[] { Plain, Counting }.Select(text => client.PutPlanAsync($"name = 'p'{text}", "p.toml").Get().Plan).ToArray();
        Plan other = client.PutPlanAsync($"name = 'q'{Plain.Replace("hunger = 0, ", "").Replace("hunger", "mood")}", "q.toml").Get().Plan;
        // An old server turns KeepRunning off, which the twin would not follow.
        World = client.OpenAsync("w", new OpenOptions { MaxInFlight = maxInFlight, FollowPlans = false, KeepRunning = !isSimple, OnNotice = Note }).Get();
        World.UsePlan(other, stay: true);
        World.UsePlan(versions[0], stay: true);
        World.Spawn("q", Enumerable.Range(500, 10).Select(agent => (ulong)agent).ToArray());
        World.Spawn("p", Enumerable.Range(0, 275).Select(agent => (ulong)agent).ToArray());
    }

    public ErgoWorld World { get; }

    public int Rejections { get; private set; }

    public IEnumerable<ulong> Agents => World.Agents("p").ToArray().Concat(World.Agents("q").ToArray());

    /// <summary>With <paramref name="isDoomed"/>, the frame has too many agents.</summary>
    public void Send(bool isDoomed)
    {
        Stir();
        SetArrays();
        SetSingles();
        if (isDoomed)
        {
            World.Spawn("q", Enumerable.Range(0, MaxAgents).Select(_ => nextId++).ToArray());
        }
        Check.Equal(true, World.Send());
        isSettled = true;
    }

    /// <summary>Takes the oldest frame's answer, and gives all that a game can see of it.</summary>
    public List<string> Take()
    {
        problems.Clear();
        try
        {
            World.Tick();
        }
        catch (ErgoException error) when (error.Kind == ErrorKind.Rejected)
        {
            (Rejections, isSettled) = (Rejections + 1, false);
            return new List<string> { $"{error.Reason}" };
        }
        World.Exported.ToList().ForEach(travellers.Enqueue);
        IEnumerable<Decision> decisions = new[] { "", "voice" }.SelectMany(layer => World.DecisionsIn(layer).Concat(World.StoppedIn(layer)));
        return decisions.Select(it => $"{it.Tick} {it.Agent} {it.Layer} {it.Status} {it.Action} {it.Started} {string.Join(',', it.Arguments)}")
            .Concat(World.Emitted.Select(it => $"{it.Agent} {it.Name} {string.Join(',', it.Arguments)}")).Concat(problems.Order()).ToList();
    }

    public void Dispose() => World.Dispose();

    private void Note(Notice notice)
    {
        if (notice.Kind == NoticeKind.Problem)
        {
            problems.Add($"{notice.Problem} {notice.Agent}");
        }
    }

    private ulong Anyone(string plan = "p") => World.Agents(plan)[random.Next(World.Agents(plan).Length)];

    private float[] SensesOf(ulong agent) => senses.TryGetValue(agent, out float[]? found) ? found : senses[agent] = new[] { 5f, 0, 60, 0, 3 };

    /// <summary>The last agent is often the one, since it can go and come back at the same position.</summary>
    private void Stir()
    {
        ulong anyone = Anyone(), last = World.Agents("p")[^1];
        if (travellers.TryPeek(out (ulong Agent, byte[] Bytes) back) && Agents.Contains(back.Agent))
        {
            // It takes the id and the position of its stand-in, whose hunger was another.
            World.Despawn(back.Agent);
            World.Import(travellers.Dequeue().Bytes);
            return;
        }
        switch (random.Next(isSimple ? 12 : 20))
        {
            case 0:
                World.UsePlan(versions[random.Next(2)], stay: true);
                break;
            case 1:
                World.Despawn(last);
                World.Spawn("p", last);
                break;
            case 2:
                World.Despawn(anyone);
                World.Spawn("p", nextId++);
                break;
            case 3:
                World.Despawn(anyone);
                break;
            case 4:
                World.Spawn("p", nextId++);
                break;
            case 5:
                float[] odd = SensesOf(World.Agents("p")[7]);
                odd[Hunger] = float.IsNaN(odd[Hunger]) ? 1 : float.NaN;
                break;
            case 6:
                for (int left = 20; left > 0; left--)
                {
                    SignalKind kind = new[] { SignalKind.Urgent, SignalKind.Calm, SignalKind.ActionDone }[random.Next(3)];
                    World.Signal(Anyone(), kind, random.Next(3) == 0 ? "hide" : "eat");
                }
                break;
            case 12:
                World.Pause(anyone);
                break;
            case 13:
                World.Resume(World.Agents("p"));
                break;
            case 14:
                World.Replan("q", anyone);
                break;
            case 15:
                World.Replan("p", Anyone("q"));
                break;
            case 16 or 17 when isSettled:
                World.Export(anyone);
                break;
            case 18 or 19 when travellers.TryPeek(out (ulong Agent, byte[] Bytes) away) && !Agents.Contains(away.Agent):
                World.Spawn("p", away.Agent);
                SensesOf(away.Agent)[Hunger] += 100;
                break;
        }
    }

    private void SetArrays()
    {
        for (int left = new[] { 0, 3, 8, 8, 8, 8, 8, 400 }[random.Next(8)]; left > 0; left--)
        {
            int sense = random.Next(5);
            SensesOf(Anyone())[sense] = random.Next(new[] { 100, 2, 100, 2, 5 }[sense]);
        }
        float[] Each(int sense) => Array.ConvertAll(World.Agents("p").ToArray(), agent => SensesOf(agent)[sense]);
        Action[] arrays =
        {
            () => World.SetFloats("p", "hunger", Each(Hunger)),
            () => World.SetBools("p", "afraid", Array.ConvertAll(Each(Afraid), it => it != 0)),
            () => World.SetFloats("p", "tally", Each(Tally)),
            () => World.SetBools("p", "knock", Array.ConvertAll(Each(Knock), it => it != 0)),
            () => World.SetIds("p", "foe", Array.ConvertAll(Each(Foe), it => (ulong)it)),
        };
        foreach (Action set in arrays.SkipLast(isSimple ? 1 : 0).Where(_ => random.Next(6) != 0))
        {
            set();
        }
    }

    private void SetSingles()
    {
        string sense = new[] { "hunger", "afraid", "tally", "mood" }[random.Next(4)];
        for (int left = new[] { 0, 1, 3, 20 }[random.Next(4)]; left > 0; left--)
        {
            World.Set(Anyone(), sense, random.Next(40) == 0 ? float.NaN : random.Next(100));
            World.Set(Anyone("q"), "mood", random.Next(100));
        }
        for (int left = isSimple ? 0 : new[] { 0, 0, 2, 12 }[random.Next(4)]; left > 0; left--)
        {
            World.Event(Anyone(), "hit", ("by", SenseValue.Id(Anyone())), ("damage", left));
        }
    }
}
