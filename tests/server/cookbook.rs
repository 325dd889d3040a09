//! The recipes of docs/cookbook.md, as they stand there.

use crate::designers::with_files;
use crate::harness::Ran;

fn test(plan: &str, steps: &str) -> Ran {
    let scenario = format!("plan = 'p.toml'\n[[test]]\nname = 't'\nseeds = 20\ntick_rate = 10\nsteps = [{steps}]");
    with_files(&[("p.toml", plan), ("t.toml", &scenario)], &["test", "t.toml"]).0
}

/// In the page's order.
const STORIES: [&str; 10] = [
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
