//! A long random game, reduced to a number that must be the same on every platform.

use std::hash::Hasher;

use ergo::engine::{Catalog, Frame, Signal, SignalKind, World};
use ergo::plan::{Plan, Sense, SenseKind};
use fastrand::Rng;

const TICKS: u64 = 1500;
const AGENTS_A_PLAN: u64 = 70;
const VALUES: [f32; 10] = [0.0, 0.0, 1.0, 1.0, -0.0, 0.1, 1e-42, 3e38, f32::INFINITY, f32::NEG_INFINITY];

macro_rules! files {
    ($($folder:literal: $($name:literal)*;)*) => {
        [$($((concat!($name, ".toml"), include_str!(concat!($folder, "/", $name, ".toml")))),*),*]
    };
}

/// WebAssembly has no files to read.
const FILES: [(&str, &str); 18] = files! {
    ".": "arithmetic";
    "../../plans": "survival" "guard" "antelope" "curious";
    "../../plans/characters": "arena_fighter" "boss" "elite_guard" "medical_robot" "raid_dragon" "town_guard" "traveller"
        "villager" "wandering" "zone_mortal" "zone_villager" "zone_wolf" "zone_boss";
};

fn plans() -> Vec<Plan> {
    let read = |path: &str| Ok(FILES.iter().find(|(name, _)| *name == path).expect(path).1.into());
    let plans = FILES.iter().filter(|(name, _)| !["wandering.toml", "zone_mortal.toml"].contains(name));
    plans.map(|(name, text)| Plan::from_bytes_with(text.as_bytes(), name, read).expect(name)).collect()
}

/// It draws a `u32`, since a `usize` is drawn differently on 32 bits.
fn any<'a, T>(rng: &mut Rng, all: &'a [T]) -> Option<&'a T> {
    all.get(rng.u32(..all.len().max(1) as u32) as usize)
}

fn disturb<'a>(frame: &mut Frame<'a>, plan: &'a Plan, agent: u64, rng: &mut Rng) {
    let value = if rng.bool() { rng.f32() * 120.0 } else { VALUES[rng.u32(..10) as usize] };
    match any(rng, plan.senses()) {
        Some(Sense { name, kind: SenseKind::World, .. }) => _ = frame.world(name, value),
        Some(sense) => _ = frame.senses(agent, [(sense.name.as_str(), value)]),
        None => {}
    }
    if let Some(sense) = any(rng, plan.ids()) {
        frame.ids(agent, [(sense.name.as_str(), rng.u64(..3) << 40)]);
    }
    use SignalKind::*;
    let kinds = [ActionDone, ActionDone, ActionDone, ActionFailed, GoalReached, Interrupted, Urgent, Calm, Cancelled];
    frame.signal(Signal::new(agent, kinds[rng.u32(..9) as usize]));
}

/// Of every decision, argument, message, exported agent and saved byte. node calls it by this name.
// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
pub extern "C" fn digest(seed: u32) -> u64 {
    let (plans, mut catalog) = (plans(), Catalog::new());
    self::plans().into_iter().for_each(|plan| _ = catalog.add(plan));
    let ids_from = |first: u64| Vec::from_iter(first..first + AGENTS_A_PLAN);
    let agents = Vec::from_iter((0..plans.len() as u64).map(|plan| ids_from(plan << 33)));
    let (mut world, mut rng) = (World::new(seed.into(), 30), Rng::with_seed(seed.into()));
    let (mut hasher, mut away, mut starts) = (fnv::FnvHasher::default(), Vec::<Vec<u8>>::new(), 0);
    for tick in 0..TICKS {
        let (mut frame, returning) = (Frame::new(), std::mem::take(&mut away));
        returning.iter().for_each(|agent| _ = frame.import(agent));
        for (plan, agents) in plans.iter().zip(&agents) {
            match tick % 50 {
                _ if tick == 0 => _ = frame.spawn(plan.name(), agents),
                10 => _ = frame.pause(&agents[..5]),
                20 => _ = frame.export(&agents[3..8]),
                30 => _ = frame.resume(&agents[..5]),
                _ => {}
            }
            for _ in 0..6 {
                disturb(&mut frame, plan, agents[0] + rng.u64(..AGENTS_A_PLAN), &mut rng);
            }
        }
        let decisions = world.tick(&frame, &catalog).expect("every frame can be applied");
        for decision in decisions.changes().iter().chain(&decisions.layer_changes()) {
            hasher.write(format!("{tick} {decision:?} {:?}", decisions.arguments(decision)).as_bytes());
            starts += u64::from(decision.started);
        }
        hasher.write(format!("{:?} {:?}", decisions.emitted(), decisions.exported()).as_bytes());
        away = decisions.exported().to_vec();
        if tick % 97 == 0 {
            let saved = world.save();
            hasher.write(&saved);
            world = World::load(&saved).expect("a save loads");
        }
    }
    assert!(starts > TICKS * 10, "only {starts} actions began");
    hasher.finish()
}

fn main() {
    for seed in std::env::args().skip(1) {
        println!("{}", digest(seed.parse().expect("a seed is a number")));
    }
}
