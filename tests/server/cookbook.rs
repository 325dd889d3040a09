//! The recipes of docs/cookbook.md, as they stand there.

use crate::designers::with_files;
use crate::harness::Ran;

/// A story that names an agent has three.
fn test(plan: &str, steps: &str) -> Ran {
    let keys = format!("seeds = 20\ntick_rate = 10\nagents = {}", if steps.contains("agent =") { 3 } else { 1 });
    let scenario = format!("plan = 'p.toml'\n[[test]]\nname = 't'\n{keys}\nsteps = [{steps}]");
    with_files(&[("p.toml", plan), ("t.toml", &scenario)], &["test", "t.toml"]).0
}

/// In the page's order.
const STORIES: [&str; 21] = [
    "{ tick = 1, senses.sees_foe = true, expect = 'chase' },
     { after = 1, senses.sees_foe = false, expect = 'search', for = '8s' }, { after = 1, expect = 'idle' }",
    "{ tick = 1, senses.in_fight = true, expect = 'shout' },
     { after = 1, signal = 'action_done', expect = 'idle', for = '9s' },
     { after = 1, senses.in_fight = false }, { after = 1, senses.in_fight = true, expect = 'shout' }",
    "{ tick = 1, expect = 'brawl' }, { after = 1, senses.health = 60, expect = 'take_off', for = '2s' },
     { after = 1, senses.health = 99, expect = 'circle' },
     { after = 1, signal = 'action_done', expect = 'circle', for = '9s', expect_memory.phase = 'air' }",
    "{ tick = 1 }, { tick = 2, senses.is_afraid = true, expect = 'raise_club', for = 9 },
     { after = 1, expect = 'smash', for = 5 }, { after = 1, expect = 'flee' },
     { after = 1, senses.is_afraid = false, expect = 'raise_club', within = '2s' },
     { after = 1, senses.is_dead = true, expect = 'die' }",
    "{ tick = 2, signal = 'action_done', expect = 'wait', for = '2s' },
     { after = 1, expect = 'walk_to_waypoint', within = '4s' }",
    "{ tick = 1, senses.is_thirsty = true, expect = 'walk_to_well', for = '10s' },
     { after = 1, expect = 'work', for = '30s' }, { after = 1, expect = 'walk_to_well' },
     { after = 1, signal = 'action_done', expect = 'sip' }, { after = 1, senses.is_thirsty = 0, expect = 'work' }",
    "{ tick = 1, expect = 'jab', within = '1s', for = '0.5s' }, { after = 1, expect = 'kick', for = '1s' },
     { after = 1, senses.rage = 1e9, expect = 'frenzy', for = '2s' }, { after = 1, expect_not = 'frenzy', for = '20s' }",
    "{ tick = 1, senses = { hunger = 60, thirst = 90 }, expect = 'drink' },
     { after = 1, senses.thirst = 10, expect = 'drink', for = '60s' }, { after = 1, senses.thirst = 0, expect = 'eat' }",
    "{ tick = 1, events = ['hit'], expect = 'reel', for = '1s' }, { after = '5s', events = ['hit'], expect = 'idle', for = '9s' },
     { after = 1, events = ['hit'], expect = 'reel' }",
    "{ tick = 1, expect = 'idle', for = '9s' }, { after = 1, senses.is_grounded = false },
     { after = 1, senses.is_grounded = true, expect = 'idle', for = '10s' },
     { after = 1, expect = 'breathe', within = '10.1s', for = '2s' }, { after = 1, expect = 'idle', for = '10s' },
     { after = 1, expect = 'breathe', within = '10.2s' }",
    "{ tick = 1, expect = 'cleave', within = '5.1s', for = '12s' }, { after = 1, signal = 'action_done', expect = 'flame' },
     { after = 1, signal = 'action_done', senses.is_grounded = false, expect = 'idle' },
     { after = 1, senses.is_grounded = true, expect = 'melee', for = '2s' }",
    "{ tick = 1, senses.patient = 7, expect = 'walk_over' },
     { after = 1, senses.patient = 8, signal = 'action_done', expect = 'inject', expect_with.whom = 7, within = '3s' },
     { after = 1, senses.foe = 5, expect_with.to = 5 }, { after = 1, senses.foe = 6, expect_with.to = 6 }",
    "{ tick = 1, senses.patient = 7 }, { tick = 2, signal = 'action_done', expect = 'inject', for = '1s' },
     { after = 2, senses.patient = 0, expect = 'idle', for = '9s' }",
    "{ tick = 1, expect = 'walk', expect_emit.loop.animation = 'walk' },
     { after = 1, senses.health = 9, expect = 'walk', expect_emit = 'say', count = 1, for = '5s' },
     { after = 1, signal = 'action_done', expect = 'stand', expect_emit.loop.animation = 'idle' }",
    "{ tick = 1, expect = 'approach', for = '9s' }, { tick = 2, expect = 'jeer', for = '2s' },
     { after = 1, layer = 'voice', expect = 'idle', for = '5s' }, { after = 1, expect = 'jeer' }",
    "{ tick = 1, expect = 'plough' }, { tick = 2, agent = 3, senses.profession = 'guard', world.hour = 23, expect = 'patrol' },
     { tick = 2, agent = [1, 2], expect = 'sleep' }",
    "{ tick = 1, expect = 'travel' }, { after = 1, signal = 'action_done', expect = 'live_here', for = '3min' },
     { after = 1, expect = 'travel' }",
    "{ tick = 1, senses.is_thirsty = true }, { tick = 2, agent = 2, senses.at_well = true },
     { tick = 4, agent = 3, senses.at_well = true }, { tick = 6, agent = 1, senses.at_well = true, expect = 'queue', for = 20 },
     { tick = 9, agent = 2, senses.is_thirsty = false }, { tick = 10, agent = 3, expect = 'draw_water' }",
    "{ tick = 1, senses.prey = 9 }, { tick = 2, agent = [1, 2], expect = 'bite', expect_no_emit = 'growl', for = '1s' },
     { tick = 3, agent = 3, expect = 'prowl', expect_emit = 'growl', for = '1s' }, { after = 1, agent = 3, expect = 'bite' }",
    "{ tick = 1, senses.health = 9, expect = 'run', for = '3s' }, { after = 1, pause = true, expect = 'run', for = '20s' },
     { after = 1, resume = true, senses.health = 40, expect = 'run', for = '3s' },
     { after = 1, change_world = true, expect = 'run', for = '4s' }, { after = 1, expect = 'rest' }",
    "{ tick = 1, agent = 1, senses = { range = 2, pause = 20 }, expect_with.within = 2 }, { tick = 1, agent = 2, expect_with.within = 7 },
     { tick = 2, signal = 'action_done' }, { tick = 2, agent = 1, expect = 'stand', for = '20s' },
     { tick = 3, agent = 2, expect = 'walk_somewhere', within = '7s' }",
];

#[test]
fn each_recipe_does_what_it_says() {
    let blocks = include_str!("../../docs/cookbook.md").split("```toml\n").skip(1);
    let recipes: Vec<&str> = blocks.map(|block| block.split("```").next().unwrap()).collect();
    assert_eq!(recipes.len(), STORIES.len());
    for (recipe, story) in recipes.into_iter().zip(STORIES) {
        test(recipe, story).succeeded();
    }
}

/// `@` in the plan is where the line goes.
#[track_caller]
fn mends(line: &str, plan: &str, story: &str) {
    let plan = format!("name = 'p'\nsenses = {{ a = 0, b = 0 }}\n{plan}");
    test(&plan.replace('@', ""), story).failed_with("0 passed, 1 failed");
    test(&plan.replace('@', line), story).succeeded();
}

#[test]
fn each_surprise_is_mended_by_its_line() {
    let above = |keys: &str, more: &str| {
        format!("drive = [{{ name = 'go', priority = 1, {keys} }}, {{ name = 'rest' }}]\n{more}")
    };
    mends(
        ", steps = [{ do = 'walk', timeout = '30s' }]",
        "drive = [{ name = 'walk', until = 'a' @}, { name = 'eat', when = 'b', until = 'not b' }]",
        "{ tick = 2, senses.b = 1, expect = 'eat', within = '5min' }",
    );
    let rests = "{ tick = 2, signal = 'action_failed', expect = 'rest', within = 50 }";
    mends("retry_after = '5s'", &above("@", "competence.go.steps = [{ do = 'x', tries = 1 }]"), rests);
    let rests = "{ tick = 1, senses.b = 1, expect = 'go' }, { tick = 2, senses.b = 0, expect = 'rest', within = 50 }";
    mends(", until = 'not b'", &above("when = 'b' @", ""), rests);
    let rests = "{ tick = 2, expect = 'rest', for = '2s' }";
    mends(", until = 'done'", &above("cooldown = '2s' @", "instant = ['go']"), rests);
    let meal = "instant = ['look']\npattern.go.steps = ['look', { check = 'a' }, 'chew']";
    mends("retry_after = '5s'", &above("@", meal), rests);
    mends(
        ", fail_if = 'not a'",
        "drive = [{ name = 'flee', priority = 1, arbiter = 'none', when = 'b' }, { name = 'mine' }]
         pattern.mine.steps = ['walk', { check = 'a' }, { do = 'dig' @}]",
        "{ tick = 2, senses.a = 1, signal = 'action_done', expect = 'dig' }, { tick = 3, senses = { a = 0, b = 1 } },
         { tick = 9, senses.b = 0, expect = 'walk' }",
    );
    let chooses =
        |steps: &str| above("", &format!("pattern.combo.steps = ['x', 'y']\n[competence.go]\nsteps = [{steps}"));
    mends(
        "choose = 'always'",
        &chooses("{ when = 'a', do = 'run' }, 'combo']\n@"),
        "{ tick = 2, senses.a = 1, expect = 'run' }",
    );
    mends(
        ", repeat = true",
        &chooses("{ when = 'a', do = 'pick', tries = 2 }, { when = 'a', do = 'kick' }, { do = 'walk' @}]"),
        "{ tick = 1, senses.a = 1 }, { tick = 2, signal = 'action_failed', senses.a = 0 },
         { tick = 3, signal = 'action_done', senses.a = 1 }, { tick = 4, signal = 'action_failed', expect = 'kick' }",
    );
    let falls_through = "{ tick = 2, signal = 'action_failed', expect = 'kick' }";
    mends(", tries = 1", &chooses("{ when = 'not a', do = 'pick' @}, 'kick']"), falls_through);
    mends(
        "ramp = { increment = '3/s', doubling = '0.15s' }",
        "drive = [{ name = 'graze' }, { name = 'flee', when = 'a', urgent = 'a', until = 'not a' }]\n@",
        "{ tick = '60s', senses.a = 1, expect = 'flee', within = '1.5s' }",
    );
}

/// As [`mends`], and `ergo check` names the line until it is there.
#[track_caller]
fn warns_and_mends(line: &str, advice: &str, plan: &str, story: &str) {
    let check = |line: &str| {
        let plan = format!("name = 'p'\n{}", plan.replace('@', line));
        (with_files(&[("p.toml", &plan)], &["check", "--strict", "p.toml"]).0, test(&plan, story))
    };
    let (checked, tested) = check("");
    checked.failed_with(advice).failed_with("0 errors, 1 warning");
    tested.failed_with("0 passed, 1 failed");
    let (checked, tested) = check(line);
    checked.succeeded();
    tested.succeeded();
}

#[test]
fn a_drive_that_would_set_out_for_no_one_is_warned_of_and_mended() {
    let story = "{ tick = 1, senses.patient = 7, expect = 'walk' }, { tick = 2, signal = 'action_done' },
                 { tick = 3, senses.patient = 0, expect = 'idle', for = '9s' }";
    let robot = |keys: &str| {
        format!("senses.patient = 'id'\n[[drive]]\nname = 'treat'\nwhen = 'patient'\ncooldown = '5s'\n{keys}")
    };
    let (advice, with) = ("`patient` has gone back to 0; add `forget_after", "with.to = 'patient'");
    warns_and_mends("forget_after = '0s'", advice, &robot(&format!("until = 'done'\ndo = 'walk'\n{with}\n@")), story);
    warns_and_mends(", when = 'patient'", advice, &robot(&format!("steps = [{{ do = 'walk', {with} @}}]")), story);
}

#[test]
fn a_fallback_that_speaks_before_the_ticket_comes_is_warned_of_and_mended() {
    let plan = "senses.prey = 'id'\nslot.attack.size = 1\ndrive = [
        { name = 'bite', priority = 1, arbiter = 'none', when = 'prey', slot = 'attack' },
        { name = 'circle', arbiter = 'none', when = 'prey', steps = [@{ emit = 'growl' }, 'prowl'] }]";
    let story = "{ tick = 1, senses.prey = 7, expect = 'bite', within = 1, for = 9, expect_no_emit = 'growl' }";
    warns_and_mends("{ wait = '2 ticks' }, ", "begin with `{ wait = \"2 ticks\" }`", plan, story);
    // A wait of one tick ends, and the message goes, before the drive with the ticket is selected.
    let too_short = plan.replace('@', "{ wait = '0s' }, @");
    warns_and_mends("{ wait = '2 ticks' }, ", "2 ticks", &too_short, story);
}
