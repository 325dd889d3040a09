//! What a hurried designer types, or one who is used to C# or to behaviour trees. Each gets a message with the cause.

use ergo::engine::{Catalog, Frame, World};
use ergo::plan::Plan;

use crate::diagnostics::{drive, messages, says};

#[test]
fn a_toml_syntax_error_is_named_and_pointed_at() {
    for (line, expected) in [
        ("hp = “full”", "3:6: error ... curly quote"),
        ("hp = \"full”", "3:11: error ... curly quote"),
        ("\u{a0}\u{a0}hp = 1", "3:1: error ... no-break space"),
        ("hp\u{a0}= 1", "3:3: error ... no-break space"),
        ("hp =\u{2009}1", "3:5: error ... not an ordinary space"),
        ("hp = \u{200b}1", "3:6: error ... invisible"),
        ("größe = 1", "3:3: error ... must be in quotes"),
        ("hp = 1,5", "3:7: error ... comma"),
        ("hp = 1,", "3:7: error ... no comma at its end"),
        ("hp = 100 // health", "3:10: error ... //"),
        ("/* health */", "3:1: error ... begins with #"),
        ("; health", "3:1: error ... begins with #"),
        ("hp = 1;", "3:7: error ... semicolon"),
        ("hp: 1", "3:3: error ... colon"),
        ("hp == 1", "3:4: error ... one ="),
        ("hp = 0.5f", "3:9: error ... suffix"),
        ("hp = 2s", "3:7: error ... in quotes"),
        ("hp = .5", "3:6: error ... before its point"),
        ("hp = –1", "3:6: error ... minus"),
        ("hp = True", "3:6: error ... lower case"),
        ("hp = \"c:\\plans\"", "3:9: error ... backslash"),
        ("hp = 1\rmp = 2", "3:7: error ... carriage return"),
        ("```", "3:1: error ... Markdown"),
    ] {
        says(&format!("name = 'p'\n[senses]\n{line}\n"), &[expected]);
    }
}

#[test]
fn what_is_in_a_string_or_a_comment_is_not_taken_for_the_slip() {
    for line in ["hp = ['a // b; “c”' 'd']", "hp = [1,2 3] # 0.5f; True", "hp = { a = \"\\\"//\", b }"] {
        let messages = messages(&format!("name = 'p'\n[senses]\n{line}\n"));
        assert!(messages.len() == 1 && messages[0].contains("expected"), "{line}: {messages:?}");
    }
}

#[test]
fn another_languages_operator_or_number_is_named() {
    for (when, expected) in [
        ("water & 4", "no bit tests"),
        ("(water | 0x10) != 0", "no bit tests"),
        ("water >> 2", "no bit tests"),
        ("water > 1 & water < 3", "did you mean `and`?"),
        ("water === 1", "did you mean `==`?"),
        ("water <> 1", "did you mean `!=`?"),
        ("water ~= 1", "did you mean `!=`?"),
        ("water < 0.5f", "no suffix; write 0.5"),
        ("water < 1,5", "comma"),
    ] {
        says(&drive(&format!("when = '{when}'")), &[expected]);
    }
}

#[test]
fn a_key_from_code_or_a_behaviour_tree_gets_one_error_with_our_way_to_say_it() {
    for (keys, expected) in [
        ("while = 'water'", "`while` ... `only_if`"),
        ("if = 'water'", "`if` ... `when`"),
        ("enter = 'shout'", "`enter` ... pattern's first"),
        ("instant = ['drink']", "`instant` ... move it above"),
        ("[competence.drink]\nsteps = [{ action = 'sip' }]", "`action` ... `do`"),
        ("[pattern.drink]\nchildren = ['sip']", "`children` ... `steps`"),
        ("[pattern.drink]\nsteps = ['sip']\ntries = 2", "`tries` ... competence step"),
    ] {
        says(&drive(keys), &[expected]);
    }
}

#[test]
fn what_is_accepted_but_cannot_be_meant_is_a_warning() {
    let pattern = |step: &str| drive(&format!("when = 'water'\n[pattern.drink]\nsteps = ['sip', '{step}', 'gulp']"));
    for condition in ["water < 1", "water==0", "not water", "!water"] {
        says(&pattern(condition), &["7:17: warning ... name of an action ... { check ="]);
    }
    for action in ["water", "fetch water", "fetch water and wood", "hp=1"] {
        says(&pattern(action), &[]);
    }
    says(&drive("when = 'water'\ndo = 'water > 1'"), &["6:6: warning ... `when`"]);

    let until = |condition: &str| messages(&drive(&format!("only_if = 'water'\nuntil = '{condition}'")));
    assert!(until("water == 1 or 2").iter().any(|it| it.contains("6:24: warning: a number on its own always holds")));
    assert!(until("0 or water == 1").iter().any(|it| it.contains("6:10: warning: a number on its own never holds")));
    says(&drive("when = 'water > 1 and true or 2 < water'"), &[]);

    let top = |lines: &str| format!("name = 'p'\ndrive = [{{ name = 'd' }}]\n{lines}");
    says(&top("[senses]\ninstant = ['d']"), &["4:1: warning ... move it above [senses]"]);
    says(&top("goal = 'hp - 1 < 0'\nsenses.hp = 0"), &["3:8: warning ... starting values"]);
    says(&top("goal = 'hp - 1 < 0'\nsenses.hp = 1"), &[]);
    says(&top("goal = 'now < 0'\nsenses.now = 1800000030"), &["4:14: warning ... becomes 1800000000"]);
    says(&drive("when = 'water > 16777217 or water < -16777216'"), &["5:17: warning ... becomes 16777216"]);
}

#[test]
fn a_duration_that_cannot_be_read_says_why() {
    for (value, cause) in
        [("2.0", "ticks or seconds"), ("'2'", "no unit"), ("'1,500s'", "comma"), ("'2 days'", "unit is not")]
    {
        says(&drive(&format!("when = 'water'\ncooldown = {value}")), &[cause]);
    }
}

#[test]
fn a_lap_number_may_have_the_suffix_of_its_engines_language() {
    let mut catalog = Catalog::new();
    let lap = "((SDC p (drives ((flee (trigger ((health 0.5f <) (view 3d !=))) run)) ((stay nil stand)))))";
    catalog.add(Plan::parse(lap, "p.lap").unwrap());
    let mut frame = Frame::new();
    frame.spawn("p", &[1, 2]).senses(1, [("health", 0.4)]).senses(2, [("health", 0.6)]);
    let mut world = World::new(0, 0);
    let actions: Vec<_> =
        world.tick(&frame, &catalog).unwrap().agents().iter().map(|it| it.behaviour.action.clone()).collect();
    assert_eq!(actions, ["run", "stand"]);
    assert_eq!(world.explain(1).unwrap().plan.senses()[1].choices, ["nil", "3d"]);
}

/// A plan with a sense, a memory and a define, and these lines after them.
fn with_memory(lines: &str) -> String {
    let heading = "name = 'p'\nsenses.hp = 1\nmemory.mood = ['calm', 'angry']\ndefine.low = 'hp < 3 and mood'";
    format!("{heading}\n[[drive]]\nname = 'd'\nonly_if = 'low'\n{lines}")
}

#[test]
fn a_slip_in_an_expression_or_a_time_is_named() {
    for (keys, expected) in [
        ("when = 'mood == angry'", "error ... the value 'angry', in quotes"),
        ("when = 'Mathf.Abs(hp) > 1'", "error ... did you mean `abs`?"),
        ("when = 'Random.Range(0, 1) > 0.5'", "error ... `random` is a number"),
        ("when = 'random() > 0.5'", "error ... `random` is a number"),
        ("when = 'hp > 1 ? 1 : 0'", "error ... if(condition, a, b)"),
        ("when = 'clamp(hp, 0, 1)'", "error ... min(max("),
        ("when = 'min(hp)'", "error ... min(a, b)"),
        ("when = 'since(hp) > 8 s'", "error ... follows its number at once"),
        ("when = 'since(hp) > 8sec'", "error ... ms, s, min or h"),
        ("when = 'since(random < 0.1) > 1s'", "error ... cannot contain `random`"),
        ("when = 'time > 8'", "error ... `since` or `held`"),
        ("when = 'doing(d)'", "error ... name in quotes"),
        ("when = \"doing('dd')\"", "error ... did you mean `d`?"),
        ("delay = 2", "warning ... 2 ticks, not seconds"),
        ("delay = '2..5'", "error ... unit at each end"),
        ("delay = '2..5s'", "error ... unit at each end"),
        ("delay = '5s..2s'", "error ... lower end first"),
        ("delay = '2s-5s'", "warning ... a range is written"),
        ("ramp.increment = '3'", "error ... \"3/s\""),
        ("ramp = { doubling = '1s', multiplier = 0.5 }", "error ... at least 1"),
        ("ramp.doubling = 'hp'", "error ... fixed time"),
    ] {
        says(&with_memory(keys), &[expected]);
    }
    says("name = 'p'\ndefine.t = 8\ndrive = [{ name = 'd', delay = 't' }]", &["error ... no unit"]);
    says("name = 'p'\ndefine = { a = 'b', b = 'a' }\ndrive = [{ name = 'd', when = 'a' }]", &["error ... itself"]);
}

#[test]
fn a_slip_in_a_step_or_a_rule_is_named() {
    for (lines, expected) in [
        ("steps = [{ do = 'x', while = 'hp' }]", "`while` ... `until` or `fail_if`"),
        ("steps = [{ do = 'x', enter = 'y' }]", "`enter` ... first or last step"),
        ("steps = [{ do = 'x', tries = 2 }]", "`tries` ... competence step"),
        ("steps = [{ do = 'x', weight = 2 }]", "`weight` ... only a competence"),
        ("steps = [{ do = 'x', duration = '2s' }]", "`duration` ... `for`"),
        ("steps = [{ do = 'x', wait = '2s' }]", "both `do` and `wait` ... `for`"),
        ("steps = [{ do = 'x', set.mood = 1 }]", "both `do` and `set`"),
        ("steps = [{ do = 'x', repeat = 0 }]", "`repeat` must be true, or how many"),
        ("steps = ['x', { set.hp = 1 }]", "only the game can set `hp`"),
        ("steps = ['x', { set.mod = 1 }]", "unknown memory `mod`; did you mean `mood`?"),
        ("steps = ['x', { set.mood = 'angyr' }]", "did you mean `angry`?"),
        ("steps = ['x', { set.mood = 'if(hp, angry, 0)' }]", "'angry', in quotes"),
        ("steps = ['x', { set.mood = 1, for = '1s' }]", "takes no time"),
        ("steps = ['x']\ndo = 'y'", "in place of `do`"),
        ("timeout = '2s'", "`timeout` ... is for a step"),
        ("[[rule]]\nwhen = 'hp'\nset.mood = 1\ndo = 'x'", "a rule only writes memory"),
        ("[competence.d]\nsteps = [{ do = 'x', weight = 1 }, 'y']", "needs a `weight`"),
        ("[competence.d]\nsteps = ['x']\nno_repeat = true", "only for a competence whose steps have weights"),
        ("[competence.d]\nsteps = [{ do = 'd', when = 'hp', timeout = '1s' }, 'y']", "leads back to this step"),
        ("[events]\nhit = false", "a table of the event's fields"),
        ("[events]\nhp = {}", "`hp` already names"),
    ] {
        let messages = messages(&with_memory(lines));
        let errors: Vec<_> = messages.iter().filter(|message| message.contains(": error: ")).collect();
        let is_named = matches!(errors[..], [only] if expected.split(" ... ").all(|part| only.contains(part)));
        assert!(is_named, "{lines}: {messages:#?}");
    }
}
