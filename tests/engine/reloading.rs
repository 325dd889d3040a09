//! Reloads that meet other things in one frame, or change something under a running action.

use ergo::engine::{Catalog, Frame, World};
use ergo::plan::Plan;

fn catalog(texts: &[&str]) -> Catalog {
    let mut catalog = Catalog::new();
    for text in texts {
        catalog.add(Plan::from_bytes(text.as_bytes(), "plan.toml").unwrap());
    }
    catalog
}

/// A world in which these agents have run for a tick in version 1 of `p`.
fn world_with(agents: &[u64], catalog: &Catalog) -> World {
    let mut world = World::new(0, 50);
    world.tick(Frame::new().use_plan("p", 1).spawn("p", agents), catalog).unwrap();
    world
}

fn action(world: &World, agent: u64) -> String {
    world.explain(agent).unwrap().behaviour.action
}

#[test]
fn a_kept_action_is_instant_if_the_new_version_says_so() {
    let plan = |instant| format!("name = 'p'\ninstant = {instant}\ndrive = [{{ name = 'go', steps = ['a', 'b'] }}]");
    for (before, after, expected) in [("[]", "['a']", "b"), ("['a']", "[]", "a")] {
        let catalog = catalog(&[&plan(before), &plan(after)]);
        let mut world = world_with(&[1], &catalog);
        world.tick(Frame::new().reload("p", 2), &catalog).unwrap();
        assert_eq!(action(&world, 1), expected);
    }
}
