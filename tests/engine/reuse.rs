//! Plans that `use` other files.

use ergo::engine::{Catalog, Frame, World};
use ergo::plan::{Plan, PlanError};

type Files<'a> = &'a [(&'a str, &'a str)];

fn read(own: &str, files: Files) -> Result<Plan, PlanError> {
    let read = |path: &str| {
        let found = files.iter().find(|(name, _)| *name == path);
        found.map(|(_, text)| text.as_bytes().to_vec()).ok_or(std::io::ErrorKind::NotFound.into())
    };
    Plan::from_bytes_with(format!("name = 'p'\n{own}").as_bytes(), "plans/p.toml", read)
}

/// One agent's first actions, and then its senses and activations.
fn story(plan: Plan) -> String {
    let (mut catalog, mut world, mut story) = (Catalog::new(), World::new(3, 10), String::new());
    catalog.add(plan);
    for tick in 1..=30 {
        let decided = world.tick(Frame::new().spawn("p", if tick == 1 { &[1] } else { &[] }), &catalog).unwrap();
        story += &format!("{} ", decided.agents()[0].behaviour.action);
    }
    let agent = world.explain(1).unwrap();
    let drives: Vec<_> = agent.drives.iter().map(|drive| (&drive.name, drive.activation)).collect();
    let senses: Vec<_> = agent.plan.senses().iter().map(|it| &it.name).zip(&agent.senses).collect();
    format!("{story}{senses:?} {drives:?}")
}

#[track_caller]
fn comes_to(own: &str, files: Files, merged: &str) {
    assert_eq!(story(read(own, files).unwrap()), story(read(merged, &[]).unwrap()));
}

#[test]
fn a_later_drive_changes_only_the_keys_that_it_gives_and_keeps_its_position() {
    let base = "name = 'base'\nramp = { base = 2, increment = 3 }
        drive = [{ name = 'a', do = 'x', ramp = { multiplier = 2, ceiling = 50 } }, { name = 'b', when = false }]";
    comes_to(
        "use = ['base.toml']\nramp.increment = 1
         drive = [{ name = 'c', priority = -1 }, { name = 'a', ramp.ceiling = 40 }]",
        &[("base.toml", base)],
        "ramp = { base = 2, increment = 1 }
         drive = [{ name = 'a', do = 'x', ramp = { multiplier = 2, ceiling = 40 } },
           { name = 'b', when = false }, { name = 'c', priority = -1 }]",
    );
}

#[test]
fn do_and_steps_replace_each_other_and_another_arbiter_drops_the_old_ones_keys() {
    let base = "drive = [{ name = 'a', steps = [{ wait = '1s' }, 'y'], urgent = true, ramp.base = 5 }]";
    comes_to(
        "use = ['base.toml']\ndrive = [{ name = 'a', do = 'z', arbiter = 'none' }]",
        &[("base.toml", base)],
        "drive = [{ name = 'a', do = 'z', arbiter = 'none' }]",
    );
    comes_to(
        "use = ['base.toml']\ndrive = [{ name = 'a', steps = [{ wait = '1s..2s' }, 'y'] }]",
        &[("base.toml", "drive = [{ name = 'a', do = 'z' }]")],
        "drive = [{ name = 'a', steps = [{ wait = '1s..2s' }, 'y'] }]",
    );
}

#[test]
fn a_name_replaces_whatever_had_it_and_rules_add_up_with_each_file_once() {
    let files = [
        ("lib/count.toml", "memory.n = 0\ndefine.step = 1\nrule = [{ set.n = 'n + step' }]\ninstant = ['x']"),
        ("lib/left.toml", "use = ['count.toml']\npattern.go.steps = ['never']"),
        ("right.toml", "use = ['./lib/../lib/count.toml']\nrule = [{ set.n = 'n * 2' }]\ninstant = ['y']"),
    ];
    let own =
        "senses.step = 3\ncompetence.go.steps = ['both']\npattern.both.steps = ['x', 'y']\ndrive = [{ name = 'go' }]";
    comes_to(
        &format!("use = ['lib\\left.toml', 'right.toml']\n{own}"),
        &files,
        &format!("memory.n = 0\nrule = [{{ set.n = 'n + step' }}, {{ set.n = 'n * 2' }}]\ninstant = ['x', 'y']\n{own}"),
    );
    let plan = read(&format!("use = ['right.toml']\n{own}"), &files).unwrap();
    assert_eq!(plan.files().map(|(path, _)| path).collect::<Vec<_>>(), ["lib/count.toml", "right.toml"]);
}

#[test]
fn what_a_used_file_offers_and_the_plan_does_not_take_costs_nothing() {
    let spare = "senses.s = 0\ndefine.d = 'since(s)'\npattern.spare.steps = [{ do = 'x', until = 'd > 1' }]";
    let plan = read("use = ['spare.toml']\ndrive = [{ name = 'a' }]", &[("spare.toml", spare)]).unwrap();
    assert_eq!((plan.warnings(), plan.behaviours().len()), (&[][..], 4));
}

#[test]
fn a_mistake_is_placed_in_its_own_file() {
    let uses = "use = ['a.toml']";
    for (own, used, expected) in [
        (uses, "\n[[drive]]\nname = 'd'\nwhen = 'hp'", "plans/a.toml:4:9: error: unknown sense `hp`"),
        (uses, "\u{feff}drive = [\r\n}", "plans/a.toml:2:1: error"),
        (uses, "use = ['b.toml']", "plans/a.toml:1:8: error: cannot read `b.toml`"),
        (uses, "use = ['p.toml']", "plans/a.toml:1:8: error: these files use each other in a circle: `p.toml` uses"),
        ("use = ['/etc/a.toml']", "", "plans/p.toml:2:8: error: a path in `use` is relative"),
        ("use = ['C:\\a.toml']", "", "plans/p.toml:2:8: error: a path in `use` is relative"),
        ("use = ['a.lap']", "", "plans/p.toml:2:8: error: only a TOML file"),
        ("use = 'a.toml'\ndrive = [{ name = 'd' }]", "", "plans/p.toml:2:7: error: `use` must be a list"),
    ] {
        let error = read(own, &[("a.toml", used)]).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    let nameless = Plan::from_bytes_with(uses.as_bytes(), "", |_| Ok(b"name = 'a'\ndrive = [{ name = 'd' }]".to_vec()));
    assert!(nameless.unwrap_err().to_string().contains("needs `name`"), "a name is never taken over");
}

#[test]
fn a_bundle_past_a_limit_gets_a_short_refusal_that_names_it() {
    let endless = |path: &str| Ok(format!("use = ['x{path}']").into_bytes());
    let large = |_: &str| Ok(vec![b'#'; 600_000]);
    for (error, setting) in [
        (Plan::from_bytes_with(b"use = ['x']", "", endless).unwrap_err(), "max_plan_files"),
        (Plan::from_bytes_with(b"use = ['a', 'b', 'c']", "", large).unwrap_err(), "max_plan_bytes"),
    ] {
        assert!(matches!(error.diagnostics(), [only] if only.message.contains(setting)), "{error}");
    }
}

#[test]
fn a_change_to_a_used_file_alone_is_a_new_version_and_a_save_holds_that_file() {
    let version =
        |action: &str| read("use = ['a.toml']", &[("a.toml", &format!("drive = [{{ name = '{action}' }}]"))]).unwrap();
    let (mut catalog, mut world) = (Catalog::new(), World::new(0, 0));
    assert_eq!(["sit", "sit", "stand"].map(|action| catalog.add(version(action))), [1, 1, 2]);
    world.tick(Frame::new().spawn("p", &[1]), &catalog).unwrap();
    let mut loaded = World::load(&world.save()).unwrap();
    assert_eq!(loaded.tick(&Frame::new(), &Catalog::new()).unwrap().agents()[0].behaviour.action, "stand");
}
