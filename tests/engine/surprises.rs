//! Plans that are followed to the letter, and so surprise their authors. Each has a warning, and a line that mends it.

use crate::diagnostics::says;

const HEADING: &str = "name = 'p'\nsenses = { a = 0, b = 0 }\nmemory.m = 0\ngoal = 'a + b + m > 9'\n";
const IDLER: &str = "{ name = 'idle', priority = -1, arbiter = 'none' }";

/// `@` in the text is where the line goes.
#[track_caller]
fn warns_until(text: &str, line: &str, expected: &str) {
    let text = format!("{HEADING}{}", text.replace("IDLER", IDLER));
    says(&text.replace('@', ""), &[&format!("warning ... {expected}")]);
    says(&text.replace('@', line), &[]);
}

#[test]
fn a_drive_that_would_surprise_gets_a_warning_that_names_the_line_to_add() {
    let walk = "drive = [{ name = 'walk', until = 'a' @}, { name = 'eat', when = 'b', until = 'not b' }]";
    warns_until(walk, ", steps = [{ do = 'walk', timeout = '30s' }]", "`walk` outclimbs `eat` ... timeout");
    for part in ["competence.go.steps = [{ do = 'x', tries = 3 }]", "pattern.go.steps = ['x', { check = 'b' }, 'y']"] {
        let text = format!("drive = [{{ name = 'go', when = 'a', until = 'not a' @}}, IDLER]\n{part}");
        warns_until(&text, ", retry_after = '5s'", "gives up ... retry_after");
    }
    let chase = |when: &str, keys: &str| {
        format!("drive = [{{ name = 'go', when = '{when}', steps = [{{ do = 'x', timeout = '9s' }}] {keys} @}}, IDLER]")
    };
    warns_until(&chase("a", ", on_fail = 'forget'"), ", retry_after = '5s'", "gives up ... retry_after");
    warns_until(&format!("events.hit = {{}}\n{}", chase("hit", "")), ", on_fail = 'forget'", "gives up ... on_fail");
    for keys in ["", "arbiter = 'none',"] {
        let text =
            format!("drive = [{{ {keys} name = 'flee', when = 'a', until = 'b' }}, {{ {keys} name = 'idle' @}}]");
        warns_until(&text, ", until = false", "`idle` has no end ... `flee` cannot take over ... priority = -1");
    }
    let shout = "drive = [{ name = 'shout', arbiter = 'none', when = 'a', cooldown = '2s' @}, IDLER]";
    warns_until(shout, ", until = 'done'", "`cooldown` ... until = \"done\"");
    for line in [", until = 'not a'", ", until = false", ", arbiter = 'none'"] {
        warns_until("drive = [{ name = 'flee', when = 'a' @}, IDLER]", line, "goes on after ... `until`");
    }
    let howl = "instant = ['howl']\ndrive = [{ name = 'howl', until = 'done', cooldown = '5s' @}, IDLER]";
    warns_until(howl, ", delay = '0s..5s'", "same ticks ... delay");
    let flee = "drive = [{ name = 'graze' }, { name = 'flee', urgent = 'a', until = 'not a', when = 'a' }]\n@";
    warns_until(flee, "ramp = { increment = '3/s', doubling = '0.15s' }", "tick rate ... doubling");
    let reel = "drive = [{ name = 'reel', when = 'a', until = 'done', cooldown = '6s' @}, IDLER]";
    warns_until(reel, ", forget_after = '0s'", "long past ... forget_after");
    let dance = "@\ndrive = [{ name = 'dance', when = 'random < 0.1', arbiter = 'none' }, IDLER]";
    warns_until(dance, "instant = ['dance']", "at random");
    let turn = "events.hit = {}\ndrive = [{ name = 'turn', arbiter = 'none', when = 'hit and a @' }, IDLER]";
    warns_until(turn, "or b", "one tick ... `hit`");
}

#[test]
fn a_step_that_would_surprise_gets_a_warning_that_names_the_line_to_add() {
    let go = |parts: &str| format!("drive = [{{ name = 'go', arbiter = 'none' }}]\n{parts}");
    let mine = "drive = [{ name = 'flee', priority = 1, arbiter = 'none', when = 'a' }, { name = 'mine' }]
        pattern.mine.steps = ['walk', { check = 'b' }, { do = 'dig' @}]";
    warns_until(mine, ", fail_if = 'not b'", "`dig` goes on without this check ... fail_if");
    let combat =
        go("pattern.combo.steps = ['x', 'y']\n[competence.go]\nsteps = [{ when = 'a', do = 'run' }, 'combo']\n@");
    warns_until(&combat, "choose = 'always'", "`run` above it ... choose = \"always\"");
    let door = go("competence.go.steps = [
        { when = 'a', do = 'pick', tries = 2 }, { when = 'a', do = 'kick' }, { do = 'walk' @}]");
    warns_until(&door, ", repeat = true", "`pick` gets all its `tries` back ... repeat = true");
    let coin = go("[competence.go]\nsteps = [{ when = 'random < 0.5', do = 'x' }, 'y']\n@");
    warns_until(&coin, "choose = 'once'", "at random ... `weight`");
    let count = go("pattern.go.steps = [{ set.m = 1 }, @{ do = 'x', when = 'm' }, 'y']");
    warns_until(&count, "{ wait = '0s' }, ", "still see the old `m`");
    let spells = go("pattern.go.steps = [{ do = 'cast', repeat = 3 }]
        competence.cast.steps = [{ do = 'x', cooldown = '5s' }, @]");
    warns_until(&spells, "{ wait = '1s' }", "repeat ends early ... cooling down");
    let last = go("when_idle = 'stop'\ncompetence.go.steps = [{ do = 'x', cooldown = '5s' }, @]");
    warns_until(&last, "'y'", "finish for good");
    warns_until(&go("pattern.go.steps = [{ do = 'x', repeat = true @}, 'y']"), ", for = '1s'", "never reached");
    warns_until(&go("pattern.go.steps = [{ do = 'x', for = '5s', timeout = '@2s' }]"), "1", "before its own length");
}

#[test]
fn comparing_values_of_different_lists_gets_a_warning() {
    let plan = "name = 'p'\nsenses = { a = ['x', 'y'], b = [@] }\ndrive = [{ name = 'go', only_if = 'a == b' }]";
    says(&plan.replace('@', "'y', 'x'"), &["warning ... `a` and `b` list different values"]);
    says(&plan.replace('@', "'x', 'y', 'z'"), &[]);
}

#[test]
fn a_drive_that_is_switched_off_gets_no_warning() {
    says("name = 'p'\ndrive = [{ name = 'go', only_if = false }, { name = 'stay' }]", &[]);
}

#[test]
fn a_line_that_does_not_say_what_it_seems_to_gets_a_warning() {
    for (line, slip, meant, expected) in [
        ("when = '@'", "b and since(a)", "b and since(a) < 5s", "`since` is a time"),
        ("steps = [{ do = 'x', until = '@' }]", "held(hit) > 1s", "held(not hit) > 1s", "lasts one tick"),
        ("when = '@'", "random < 30", "random < 0.3", "random < 0.3"),
        ("steps = ['x', { set.phase = @ }]", "2", "1", "`phase` is set to 2"),
        ("do = '@'", "Attack()", "Attack", "without the brackets"),
        ("do = '@'", "aim, fire", "aim at it", "list a sequence"),
        ("do = '@'", "wait 2s", "wait here", "a pause is a step"),
    ] {
        let until = if line.starts_with("when") { "until = 'done'," } else { "" };
        let plan = format!(
            "name = 'p'\nsenses = {{ a = 0, b = 0 }}\nevents.hit = {{}}\nmemory.phase = ['one', 'two']\n\
             goal = 'a + b + hit + phase > 9'\nrule = [{{ when = 'a', set.phase = 0 }}]\n\
             drive = [{{ name = 'go', {until} {line} }}]"
        );
        says(&plan.replace('@', slip), &[&format!("warning ... {expected}")]);
        says(&plan.replace('@', meant), &[]);
    }
}
