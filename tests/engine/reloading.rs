//! Reloads that meet other things in one frame, or change something under a running action.

use ergo::engine::{Catalog, Frame, Signal, SignalKind, World};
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

#[test]
fn doing_outlasts_a_restart_and_a_change_of_plan_in_one_frame() {
    let plan = |name, edit| {
        let then = "{ name = 'then', priority = 1, when = \"doing('first')\" }";
        format!("name = '{name}'\ndrive = [{{ name = 'first' }}, {then}] # {edit}")
    };
    let catalog = catalog(&[&plan("p", 1), &plan("p", 2), &plan("q", 1)]);
    let mut world = world_with(&[1], &catalog);
    world.tick(Frame::new().use_plan("p", 2).replan("q", &[1]), &catalog).unwrap();
    assert_eq!(action(&world, 1), "then");
}

#[test]
fn a_paused_agent_takes_its_signals_alike_whether_or_not_others_run() {
    let plan = |arbiter| format!("name = 'p'\ndrive = [{{ name = 'go', arbiter = '{arbiter}', cooldown = 9 }}]");
    let catalog = catalog(&[&plan("ramp"), &plan("none")]);
    for agents in [&[1][..], &[1, 2]] {
        let mut world = world_with(agents, &catalog);
        world.tick(Frame::new().use_plan("p", 2).pause(&[1]), &catalog).unwrap();
        world.tick(Frame::new().resume(&[1]).signal(Signal::new(1, SignalKind::GoalReached)), &catalog).unwrap();
        assert_eq!(action(&world, 1), "go", "with {agents:?}");
    }
}
