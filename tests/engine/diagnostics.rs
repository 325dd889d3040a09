//! What a designer is told about a plan.

use ergo::engine::{Catalog, Frame, World};
use ergo::plan::{EXAMPLE_PLANS, Plan};

pub fn messages(text: &str) -> Vec<String> {
    let diagnostics =
        Plan::parse(text, "p.toml").map_or_else(|error| error.diagnostics().to_vec(), |plan| plan.warnings().to_vec());
    diagnostics.iter().map(|diagnostic| diagnostic.to_string().lines().next().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn says(text: &str, expected: &[&str]) {
    let messages = messages(text);
    assert_eq!(messages.len(), expected.len(), "{messages:#?}");
    for (message, expected) in messages.iter().zip(expected) {
        assert!(expected.split(" ... ").all(|part| message.contains(part)), "{expected:?} is not in {messages:#?}");
    }
}

/// A plan with one sense, and a drive that has these keys from line 5 on.
pub fn drive(keys: &str) -> String {
    format!("name = 'p'\nsenses = {{ water = 1 }}\n[[drive]]\nname = 'drink'\n{keys}\n")
}

#[test]
fn the_example_plans_have_nothing_to_remark() {
    EXAMPLE_PLANS.iter().for_each(|(_, text)| says(text, &[]));
}

#[test]
fn every_mistake_is_listed_at_once_with_its_place_and_a_suggestion() {
    let text = drive(
        "priorty = 1\nwhen = 'watr < 3'\nuntil = 'water = 9'\narbiter = 'rmap'\ncooldown = '2 weeks'\nramp = { increment = 0 }",
    );
    says(
        &text,
        &[
            "p.toml:5:1: error ... did you mean `priority`?",
            "p.toml:6:9: error ... did you mean `water`?",
            "p.toml:7:16: error ... `==`",
            "p.toml:8:11: error ... did you mean `ramp`?",
            "p.toml:9:12: error",
            "p.toml:10:22: error ... increment",
        ],
    );
    let shown = Plan::parse(&text, "p.toml").unwrap_err().to_string();
    assert!(shown.contains("    when = 'watr < 3'\n            ^\n"), "{shown}");
}

#[test]
fn what_the_rules_forbid_is_an_error() {
    for (keys, expected) in [
        ("when = '1 < water < 3'", "error ... chain"),
        ("when = 'done and water'", "error ... `done`"),
        ("when = 'tick > water'", "error ... reserved"),
        ("when = 'water'\narbiter = 'none'\nurgent = 'water'", "error ... `urgent`"),
        ("when = 'water'\nhold_if = 'water'", "error ... `hold_if`"),
        ("when = 'water'\nramp = { base = 5, ceiling = 5 }", "error ... `ceiling`"),
        ("when = 'water'\nramp = { stickiness = 65536 }", "error ... stickiness"),
        ("when = 'water'\n[[drive]]\nname = 'drink'", "error ... already"),
        ("when = 'water'\n[[drive]]\nname = 'idle'\narbiter = 'none'", "error ... one priority"),
        ("[pattern.drink]\nsteps = [{ check = 'water' }]", "error ... only checks"),
        ("[pattern.drink]\nsteps = [{ check = 'water' }, 'drink']", "error ... back to itself"),
        ("[pattern.drink]\nsteps = ['drink', { check = 'water' }, 'sip']", "error ... leads back to this step"),
    ] {
        let messages = messages(&drive(keys));
        assert!(
            messages.iter().any(|message| expected.split(" ... ").all(|part| message.contains(part))),
            "{keys}: {messages:#?}"
        );
    }
}

#[test]
fn a_missing_key_is_an_error_even_beside_a_key_that_looks_like_it() {
    says("ramp = {}\ndrive = [{ name = 'd' }]", &["error: a plan needs `name`"]);
    says("name = 'p'\ndrive = [{ ramp = {} }]", &["error: a drive needs `name`"]);
}

#[test]
fn drives_in_single_brackets_get_one_error_that_says_so() {
    says("name = 'p'\n[drive]\nname = 'a'\n[drive]\nname = 'b'\n[drive]\nname = 'c'", &["4:2: error ... [[drive]]"]);
}

#[test]
fn likely_mistakes_are_warnings() {
    says(&drive(""), &["2:12: warning ... `water`"]);
    let steps = |first| drive(&format!("[competence.drink]\nsteps = [{first}, {{ when = 'water', do = 'gulp' }}]"));
    says(&steps("{ do = 'sip' }"), &["6:49: warning ... never reached: `sip`"]);
    says(&steps("{ do = 'sip', tries = 2 }"), &[]);
    let named = |when| format!("name = 'p'\nsenses.job = ['a', 'b']\ndrive = [{{ name = 'd', when = '{when}' }}]");
    says(&named("job == 2"), &["2:8: warning ... `job` is compared with 2"]);
    says(&named("job == 1"), &[]);
    says(&drive("when = 'water < 1 and water > 2'"), &["warning ... never run"]);
    says(&drive("when = 'water < 1'\nuntil = 'water > 3 and water < 2'"), &["warning ... never"]);
    says(
        &drive("priority = 1\narbiter = 'none'\n[[drive]]\nname = 'eat'\nwhen = 'water'"),
        &["warning ... `eat` ... never run"],
    );
    says(
        &drive("when = 'water'\ndo = 'fihgt'\n[competence.fight]\nsteps = [{ do = 'hit' }]"),
        &["warning ... `fihgt` ... `fight`", "warning ... `fight`"],
    );
}

#[test]
fn a_file_loads_alike_however_it_was_saved() {
    let text = include_str!("../../plans/guard.toml");
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let plain = Plan::parse(text, "guard.toml").unwrap();
    for bytes in [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let plan = Plan::from_bytes(&bytes, "guard.toml").unwrap();
        assert_eq!((plan.senses(), plan.behaviours()), (plain.senses(), plain.behaviours()));
    }
    assert!(
        Plan::from_bytes(b"name = 'caf\xe9'", "p.toml")
            .unwrap_err()
            .to_string()
            .starts_with("p.toml:1:12: error: this is not UTF-8")
    );
}

#[test]
fn utf_16_with_no_mark_is_refused_by_name() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = drive("when = 'water'").encode_utf16().flat_map(unit).collect();
        let error = Plan::from_bytes(&bytes, "p.toml").unwrap_err();
        assert!(
            matches!(error.diagnostics(), [only] if only.message.contains("UTF-16 with a byte-order mark")),
            "{error}"
        );
    }
}

#[test]
fn the_caret_stands_under_the_mistake_after_wide_characters() {
    let shown = Plan::parse("name = 'p'\ndrive = [{ name = '見張り', when = 'x' }]", "p.toml").unwrap_err().to_string();
    assert!(shown.ends_with(&format!("when = 'x' }}]\n{}^", " ".repeat(4 + 36))), "{shown}");
}

#[test]
fn a_plan_past_a_limit_gets_a_short_refusal_that_names_it() {
    let many = |count, line: fn(usize) -> String| format!("name = 'p'\n{}", (0..count).map(line).collect::<String>());
    let chain =
        many(70, |n| format!("[competence.c{n}]\nsteps = [{{ do = 'c{}' }}]\n", n + 1)) + "[[drive]]\nname = 'c0'";
    let scopes = many(9, |n| format!("pattern.p{n}.steps = ['p{}', 'x']\n", n + 1))
        + "pattern.p9.steps = ['x']\n[[drive]]\nname = 'p0'";
    let doubling = many(40, |n| format!("define.d{n} = 'd{0} + d{0}'\n", n + 1))
        + "senses.d40 = 0\ndrive = [{ name = 'd', when = 'd0' }]";
    let timers =
        many(2100, |n| format!("[[rule]]\nset.m = 'since(m > {n})'\n")) + "[memory]\nm = 0\n[[drive]]\nname = 'd'";
    for (text, setting) in [
        (scopes, "deeper than the limit of 8"),
        (doubling, "max_plan_bytes"),
        (timers, "max_plan_state_bytes"),
        (drive(&format!("when = '{}water'", "since(".repeat(100_000))), "max_plan_nesting"),
        (drive(&format!("when = '{}'", "(".repeat(100_000))), "max_plan_nesting"),
        (drive(&format!("when = '{}water'", "-".repeat(100_000))), "max_plan_nesting"),
        (drive(&format!("when = '{}water'", "not ".repeat(100_000))), "max_plan_nesting"),
        (drive(&format!("do = '{}'", "x".repeat(129))), "max_name_bytes"),
        (chain, "max_plan_nesting"),
        (many(257, |n| format!("[[drive]]\nname = 'd{n}'\n")), "max_plan_drives"),
        (many(1025, |n| format!("senses.s{n} = 0\n")) + "[[drive]]\nname = 'd'", "max_plan_senses"),
        ("#".repeat((1 << 20) + 1), "max_plan_bytes"),
    ] {
        let refusal = Plan::parse(&text, "p.toml").unwrap_err().to_string();
        assert!(refusal.contains(setting) && refusal.len() < 700, "{setting}: {refusal:.700}");
    }
    assert!(Plan::parse(&format!("name = {}", "[".repeat(100_000)), "p.toml").unwrap_err().to_string().len() < 700);
    assert!(Plan::parse(&drive(&format!("when = '{}water'", "water + ".repeat(100_000))), "p.toml").is_ok());
}

/// A search that tried each way through these would take 40^8 steps.
#[test]
fn wide_and_deep_scopes_that_all_lead_nowhere_are_searched_once_each() {
    let steps = |depth| format!("{{ do = 'c{depth}', for = '1s' }},").repeat(40);
    let levels: String = (0..8).map(|depth| format!("competence.c{depth}.steps = [{}]\n", steps(depth + 1))).collect();
    let rest =
        "name = 'p'\nsenses.go = 0\ndrive = [{ name = 'c0' }]\ncompetence.c8.steps = [{ when = 'go', do = 'x' }]";
    let (mut catalog, mut world) = (Catalog::new(), World::new(0, 0));
    catalog.add(Plan::parse(&(levels + rest), "p.toml").unwrap());
    let decided = world.tick(Frame::new().spawn("p", &[1, 2]).senses(2, [("go", 1.0)]), &catalog).unwrap().agents();
    assert_eq!([&decided[0].behaviour.action, &decided[1].behaviour.action], ["", "x"]);
}
