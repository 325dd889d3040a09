//! Format 2's last sections and its exported agents, pinned as `golden.rs` pins the rest.

use std::path::{Path, PathBuf};

use ergo::engine::{Catalog, Frame, Signal, SignalKind, World};
use ergo::plan::Plan;

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-2/golden").join(name)
}

fn catalog() -> Catalog {
    let mut catalog = Catalog::new();
    catalog.add(Plan::from_bytes(&std::fs::read(file("hound.toml")).unwrap(), "hound.toml").unwrap());
    catalog
}

/// 1 chases with a ticket, 2 waits for it, and 3 has a grudge. Then 3 and 4 are paused with a hit waiting, and 4 leaves.
fn played() -> [(&'static str, Vec<u8>); 2] {
    let (mut world, catalog, mut first) = (World::new(9, 20), catalog(), Frame::new());
    first.spawn("hound", &[1, 2, 3, 4]).world("dark", 1.0).ids(1, [("prey", 50)]).ids(2, [("prey", 50)]);
    world.tick(first.ids(3, [("grudge", 60)]).ids(4, [("grudge", u64::MAX)]), &catalog).unwrap();
    let mut second = Frame::new();
    for agent in [3, 4] {
        second.senses(agent, [("hit", 1.0)]).ids(agent, [("hit.by", 70)]);
        second.signal(Signal::new(agent, SignalKind::ActionDone).drive("howl"));
    }
    world.tick(second.pause(&[3, 4]), &catalog).unwrap();
    let agent = world.tick(Frame::new().export(&[4]).senses(2, [("hit", 1.0)]), &catalog).unwrap().exported().concat();
    [("hounds.ergo", world.save()), ("hound.agent", agent)]
}

#[test]
fn the_golden_hounds_load_and_play_on() {
    let [saved, agent] = ["hounds.ergo", "hound.agent"].map(|name| std::fs::read(file(name)).unwrap());
    assert!(played().map(|(_, bytes)| bytes) == [&saved[..], &agent]);

    let (mut world, catalog) = (World::load(&saved).unwrap(), catalog());
    let retry = world.tick(Frame::new().for_tick(3), &catalog).unwrap();
    assert_eq!((retry.exported().concat(), retry.emitted().len()), (agent.clone(), 1));
    let next = world.tick(Frame::new().import(&agent).resume(&[3, 4]), &catalog).unwrap();
    assert_eq!(Vec::from_iter(next.emitted().iter().map(|it| (it.agent, &*it.name))), [(3, "yelp"), (4, "yelp")]);
    let doing = Vec::from_iter(next.agents().into_iter().map(|it| (&*it.behaviour.action, it.started)));
    assert_eq!(doing, [("chase", false), ("doze", false), ("stalk", true), ("stalk", true)]);
}

#[test]
#[ignore = "writes golden files to target/tmp"]
fn write_golden_files() {
    for (name, bytes) in played() {
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), bytes).unwrap();
    }
}
