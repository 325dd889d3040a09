//! Scenarios with several agents, ids, arguments, messages, layers, pauses and moves.

use crate::designers::with_files;
use crate::harness::Ran;

const HUNTER: &str = "name = 'hunter'\nworld.night = false\nsenses.prey = 'id'\nevents.shot = { by = 'id' }
    memory.grudge = 'id'\nslot.kill.size = 1
    rule = [{ when = 'shot', set.grudge = 'shot.by', emit = 'cry', with.line = \"'ouch'\" }]
    drive = [{ name = 'chase', priority = 1, arbiter = 'none', when = 'prey', slot = 'kill', with = { to = 'prey', speed = '2 + random' } },
      { name = 'rest', steps = [{ do = 'sit', for = 5 }, { do = 'doze', for = 5 }] },
      { name = 'sing', layer = 'voice', arbiter = 'none', when = 'night', steps = ['hum'] }]";
const HOUND: &str =
    "name = 'hound'\nsenses.scent = false\nslot.kill.size = 1\nrule = [{ when = 'scent', emit = 'bay' }]
    drive = [{ name = 'run', arbiter = 'none', when = 'scent', slot = 'kill' }]";
const PAIR: &str = "agents = { ann = 'hunter.toml', rex = 'hound.toml' }";

fn test(keys: &str, steps: &str) -> Ran {
    let scenario = format!("plan = 'hunter.toml'\n[[test]]\nname = 't'\nseeds = 3\n{keys}\nsteps = [{steps}]");
    let twin = HOUND.replace("'hound'", "'hunter'");
    let files = [("hunter.toml", HUNTER), ("hound.toml", HOUND), ("twin.toml", &twin), ("t.toml", &scenario)];
    with_files(&files, &["test", "--coverage", "t.toml"]).0
}

/// `@` in the steps is where the two differ.
#[track_caller]
fn tells_apart(keys: &str, steps: &str, [right, wrong]: [&str; 2], complaint: &str) {
    test(keys, &steps.replace('@', right)).succeeded();
    test(keys, &steps.replace('@', wrong)).failed_with("0 passed, 1 failed").failed_with(complaint);
}

#[test]
fn agents_of_different_plans_share_a_slot_until_one_changes_world() {
    let steps = "{ tick = 1, agent = 'rex', senses.scent = true },
        { tick = 3, agent = 'ann', senses.prey = 'rex', expect = 'rest', for = 9 },
        { after = 1, agent = 'ann', @ expect = 'chase', expect_with.to = 2, within = 1 }";
    tells_apart(PAIR, steps, ["change_world = true,", ""], "the agent `ann` of `hunter`");
}

#[test]
fn a_pause_stops_the_clock_of_those_that_it_names_even_across_worlds() {
    let steps = "{ tick = 3, agent = 1, pause = true }, { tick = 9, agent = 1, change_world = true },
        { tick = 6, agent = 2, expect = 'doze' }, { tick = 20, agent = 1, resume = true, expect = 'sit', for = @ }";
    tells_apart("agents = 2", steps, ["3", "4"], "on tick 23");
}

#[test]
fn arguments_and_ids_are_compared() {
    let chase = "{ tick = 1, senses.prey = 18446744073709551615 }, { tick = 2, expect_with = { @ } }";
    tells_apart("", chase, ["to = 18446744073709551615", "to = 18446744073709551614"], "with to = #1844");
    tells_apart("", chase, ["speed = '2..3'", "speed = ['0..1.9', 4]"], "speed = 0..1.9 or 4");
    tells_apart("", "{ tick = 1, events.shot.by = 7, expect_memory.grudge = @ }", ["7", "8"], "`grudge` to be #8");
}

#[test]
fn messages_are_awaited_counted_and_ruled_out() {
    let shots = |step: &str| {
        format!("{{ tick = 3, events = 'shot' }}, {{ tick = 6, events = 'shot' }}, {{ tick = 1, {step} }}")
    };
    tells_apart("", &shots("expect_emit.cry.line = 'ouch', within = @"), ["2", "1"], "the message `cry` with line");
    let counted = shots("expect_emit = 'cry', within = 2, @");
    tells_apart("", &counted, ["count = 2, for = 4", "count = 2, for = 3"], "and counted 1");
    tells_apart("", &counted, ["count = 1, for = 3", "count = 1, for = 4"], "sends cry(line: \"ouch\")");
    tells_apart("", &shots("expect_no_emit = 'cry', for = @"), ["2", "3"], "expected no message `cry` for 3 ticks");
    tells_apart("", &shots("expect_no_emit = 'cry', within = 9, expect = '@'"), ["sit", "doze"], "on tick 3");
}

#[test]
fn a_name_is_found_in_its_layer_and_a_world_sense_stays_in_its_world() {
    let night = "{ tick = 1, expect = 'idle', layer = 'voice' }, { tick = 2, world.night = true, expect = 'hum' }";
    let steps =
        format!("{night}, {{ tick = 3, agent = 2, change_world = true }}, {{ tick = 3, agent = @, expect = 'hum' }}");
    tells_apart("agents = 2", &steps, ["1", "2"], "expected `hum` in the layer `voice`");
}

#[test]
fn coverage_counts_each_layer_and_keeps_plans_apart() {
    let steps = "{ tick = 1, agent = 'rex', senses.scent = true, world.night = true, expect = 'run', within = 1 }";
    let report = test(PAIR, steps).succeeded();
    let missed: Vec<&str> = report.lines().filter_map(|line| Some(line.split_once("no test reaches ")?.1)).collect();
    assert!(missed.contains(&"the rule that sets `grudge`") && missed.contains(&"the drive `chase`"), "{report}");
    assert!(!["sing", "hum", "bay", "run"].iter().any(|reached| missed.concat().contains(reached)), "{report}");
}

#[test]
fn a_wrong_name_or_a_test_that_cannot_fail_is_refused_before_playing() {
    for (keys, step, words) in [
        (PAIR, "agent = 'anne', expect = 'sit'", "no agent `anne`; did you mean `ann`?"),
        (PAIR, "senses.prey = 1, expect = 'idle'", "does not suit `rex`, who runs `hound`"),
        ("agents = { a = 'twin.toml' }", "expect = 'idle'", "another plan here is called `hunter` too"),
        ("agents = { a = 'lost.toml' }", "expect = 'idle'", "this plan cannot be used"),
        ("agents = ['a', 'a']", "expect = 'idle'", "two agents are called `a`"),
        ("agents = []", "expect = 'idle'", "from 1 to 1000 agents"),
        ("", "senses.prey = -1, expect = 'sit'", "must be an id"),
        ("", "senses.night = true, expect = 'sit'", "set it under `world`"),
        ("", "world.nihgt = true, expect = 'sit'", "did you mean `night`?"),
        ("", "expect = 'chase', expect_with.sped = 1", "did you mean `speed`?"),
        ("", "expect = 'sit', expect_with.speed = 1", "no argument there called `speed`"),
        ("", "expect_with.speed = '3..2'", "the lower end first"),
        ("", "expect_no_emit = 'cri'", "no message `cri`; did you mean `cry`?"),
        ("", "expect_no_emit.cry.line = 'oush'", "no text `oush`; did you mean `ouch`?"),
        ("", "expect_not = 'sit', layer = 'voice'", "in that layer called `sit`"),
        ("", "expect = 'idle', layer = 'vioce'", "did you mean `voice`?"),
        ("", "expect_no_emit = 'cry', within = 9", "with `for`, not `within`"),
        ("", "expect_emit = 'cry', for = 9", "a message takes no time"),
        ("", "expect = 'sit', count = 2", "`count` needs `expect_emit`"),
        ("", "expect_emit = [], expect_with = {}", "expects nothing, so it cannot fail"),
        ("", "expect = 'sit', pause = false", "`resume = true` ends a pause"),
        ("", "expect = 'sit', pause = true, resume = true", "but not both"),
        ("", "expect = 'sit', change_world = true", "from tick 2"),
    ] {
        test(keys, &format!("{{ tick = 1, {step} }}")).failed_with(words).failed_with("1 file could not be used");
    }
}

#[test]
fn a_used_file_may_list_an_instant_action_that_the_plan_has_replaced() {
    let check = |action: &str| {
        let plan = format!("use = ['base.toml']\nname = 'p'\ndrive = [{{ name = 'd', do = '{action}' }}]");
        let files = [("base.toml", "instant = ['shout']\ndrive = [{ name = 'd', do = 'shout' }]"), ("p.toml", &plan)];
        with_files(&files, &["check", "--strict", "p.toml"]).0
    };
    check("wave").succeeded();
    check("shuot").failed_with("did you mean `shuot`?");
}
