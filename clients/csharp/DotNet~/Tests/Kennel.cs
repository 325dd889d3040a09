using System.Linq;
using Ergo;

/// <summary>Two plans with ids, events, arguments, messages and layers.</summary>
internal static class Kennel
{
    public const string Pup = @"
name = 'pup'
senses = { speed = 1, prey = 'id' }
drive = [{ name = 'hunt', arbiter = 'none', when = 'prey', do = 'chase', with = { target = 'prey', speed = 'speed' } }]";

    public const string Hound = @"
name = 'hound'
senses = { prey = 'id', speed = 1 }
events = { hit = { by = 'id', damage = 0, part = ['head', 'tail'] } }
world = { dark = false }
rule = [{ when = 'hit', emit = 'yelp', with = { at = 'hit.by', loudness = 'hit.damage', part = 'hit.part' } }]
drive = [
  { name = 'hunt', arbiter = 'none', when = 'prey', do = 'chase', with = { target = 'prey', speed = 'speed' } },
  { name = 'howl', layer = 'voice', arbiter = 'none', when = 'dark', with = { line = ""'moon'"" } },
]";

    /// <summary>The hounds' ids count from 1.</summary>
    public static ErgoWorld Open(ErgoClient client, int hounds, OpenOptions? options = null)
    {
        client.PutPlanAsync(Hound, "hound.toml").Get();
        client.PutPlanAsync(Pup, "pup.toml").Get();
        options ??= new OpenOptions { MaxInFlight = 16, OnNotice = _ => { } };
        options.Plans.Add("hound");
        options.Plans.Add("pup");
        ErgoWorld world = client.OpenAsync("w", options).Get();
        world.Spawn("hound", Enumerable.Range(1, hounds).Select(agent => (ulong)agent).ToArray());
        return world;
    }
}
