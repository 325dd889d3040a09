//! The game's half.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use ergo_client_core::stream::{Event, Limits};
use ergo_client_core::{Notice, Value, WorldState};
use ergo_proto::v1::run_response::Response;
use ergo_proto::v1::{Decisions, Opened, SignalKind};

use crate::pair::{LIMITS, Pair, SECOND};
use crate::toy_server::{ToyWorld, plan};

fn new_world() -> WorldState {
    WorldState::new(Opened::default(), 60, vec![(plan(), false)], true)
}

fn tick(world: &mut WorldState, server: &mut ToyWorld) {
    let Response::Decisions(decisions) = server.answer(&world.take_frame()) else { panic!("it was rejected") };
    assert!(world.take_decisions(decisions));
}

/// How many of 600 steps were ticks, and the notices.
fn play_at_60_hz(max_in_flight: usize, round_trip_ms: u64, burst: u32) -> (u64, Vec<Notice>) {
    let (mut world, mut pair, mut in_flight) = (new_world(), Pair::opened(Limits { max_in_flight, ..LIMITS }), 0);
    pair.round_trip = Duration::from_millis(round_trip_ms).max(Duration::from_micros(100));
    for step in 0..600 {
        pair.pass(SECOND * (step - step % burst) / 60 - pair.now);
        while let Some(answer) = pair.answers.pop_front() {
            assert!(world.take_decisions(answer.unwrap()));
            in_flight -= 1;
        }
        world.count_step(in_flight < max_in_flight);
        if in_flight < max_in_flight {
            pair.tell(Event::Frame(world.take_frame()));
            in_flight += 1;
        }
    }
    (pair.world.tick, world.take_notices())
}

#[test]
fn sixteen_in_flight_lose_no_step_and_one_says_what_it_loses() {
    for round_trip in [0, 50, 120] {
        for burst in [1, 2, 6] {
            let (ticks, notices) = play_at_60_hz(16, round_trip, burst);
            assert_eq!((ticks, notices.len()), (600, 0), "{round_trip} ms, bursts of {burst}");
        }
    }
    for (round_trip, burst) in [(20, 1), (0, 2)] {
        let (ticks, notices) = play_at_60_hz(1, round_trip, burst);
        assert!(
            matches!((ticks, &notices[..]), (300, [Notice::StepsLost { lost: 30, steps: 60 }])),
            "{ticks} {notices:?}"
        );
    }
}

/// A game that trusts `started` and `stopped` alone, and changes a few agents at random with frames in flight.
#[test]
fn rejections_lose_nothing_but_their_own_spawns_and_every_start_has_its_stop() {
    let mut rejections = 0;
    for seed in 0..500 {
        let (mut chance, mut world, mut server) = (fastrand::Rng::with_seed(seed), new_world(), ToyWorld::default());
        server.max_agents = Some(5);
        let (mut wanted, mut doing, mut answers) = (BTreeMap::new(), BTreeMap::new(), VecDeque::new());
        for step in 0..300 {
            let (agent, value) = (chance.u64(..8), f32::from(chance.u8(..3)));
            // At the end it takes the answers, and sends what is left.
            match if step < 250 {
                chance.u32(..8)
            } else if answers.is_empty() {
                4
            } else {
                7
            } {
                0 if world.spawn("p", &[agent]).is_ok() => _ = wanted.insert(agent, 0.0),
                1 if world.despawn(agent).is_ok() => _ = wanted.remove(&agent),
                2 if world.set(agent, "s", Value::Number(value)).is_ok() => _ = wanted.insert(agent, value),
                3 if chance.bool() => {
                    let values: Vec<f32> = world.agents("p").iter().map(|_| f32::from(chance.u8(..3))).collect();
                    world.set_floats("p", "s", &values).unwrap();
                    wanted.extend(world.agents("p").iter().copied().zip(values));
                }
                4 | 5 if answers.len() < 16 => {
                    let frame = world.take_frame();
                    let is_void = answers.iter().any(|answer| matches!(answer, Response::Rejected(_)));
                    let numbered =
                        ergo_proto::v1::Frame { tick: if is_void { u64::MAX } else { frame.tick }, ..(*frame).clone() };
                    answers.push_back(server.answer(&numbered));
                }
                6 | 7 => match answers.pop_front() {
                    Some(Response::Decisions(decisions)) => {
                        assert!(world.take_decisions(decisions));
                        follow(&world, &mut doing, seed);
                    }
                    Some(_) => {
                        world.take_rejection();
                        answers.clear();
                        wanted.retain(|agent, _| world.position(*agent).is_some());
                        rejections += 1;
                    }
                    None => {}
                },
                _ => {}
            }
        }
        assert_eq!(
            BTreeMap::from_iter(server.agents.iter().map(|(agent, (sense, _))| (*agent, *sense))),
            wanted,
            "seed {seed}"
        );
    }
    assert!(rejections > 500, "{rejections}");
}

fn follow(world: &WorldState, doing: &mut BTreeMap<u64, String>, seed: u64) {
    for stopped in world.stopped("") {
        assert_eq!(doing.remove(&stopped.agent).as_deref(), Some(stopped.action), "seed {seed}");
    }
    for started in world.started("") {
        assert_eq!(doing.insert(started.agent, started.action.to_owned()), None, "seed {seed}");
    }
    let running = world.decisions("").filter(|it| !it.action.is_empty()).map(|it| (it.agent, it.action.to_owned()));
    assert_eq!(BTreeMap::from_iter(running), *doing, "seed {seed}");
}

#[test]
fn a_ticket_names_its_tick_and_never_reaches_an_agent_that_took_over_the_id() {
    let (mut world, mut server) = (new_world(), ToyWorld::default());
    world.spawn("p", &[1, 2]).unwrap();
    tick(&mut world, &mut server);
    let tickets: Vec<_> = world.started("").map(|decision| decision.ticket()).collect();
    world.despawn(2).unwrap();
    world.spawn("p", &[2]).unwrap();
    tick(&mut world, &mut server);
    for ticket in tickets {
        world.signal_for(ticket, SignalKind::GoalReached).unwrap();
    }
    let frame = world.take_frame();
    assert_eq!(Vec::from_iter(frame.signals.iter().map(|it| (it.agent, &it.drive[..], it.tick))), [(1, "d", 1)]);
}

#[test]
fn an_answer_that_does_not_fit_its_frame_changes_nothing() {
    let mut world = new_world();
    world.spawn("p", &[1]).unwrap();
    world.take_frame();
    for batches in [vec![], vec![Default::default()]] {
        assert!(!world.take_decisions(Decisions { tick: 1, batches, ..Decisions::default() }));
    }
    assert_eq!((world.latest_tick(), world.decision(1, "")), (0, None));
}

#[test]
fn what_a_server_of_the_first_release_lacks_is_a_mistake_that_says_so() {
    let mut world = new_world();
    let plan = plan().name;
    world.spawn(&plan, &[1]).unwrap();
    for outcome in [
        world.set_paused(&[1], true),
        world.export(&[1]),
        world.replan(&plan, &[1]),
        world.import(b"").map(drop),
        world.set_world("hour", 1.0.into()),
        world.event(1, "hit", []),
    ] {
        assert!(outcome.unwrap_err().0.contains("upgrade"));
    }
}

#[test]
fn many_single_values_go_packed_and_outlast_a_rejection_and_a_change_of_order() {
    for (revision, is_packed) in [(1, true), (0, false)] {
        let mut world = WorldState::new(Opened { revision, ..Opened::default() }, 60, vec![(plan(), false)], true);
        let mut server = ToyWorld::default();
        server.max_agents = Some(40);
        world.spawn("p", &Vec::from_iter((0..40).rev())).unwrap();
        tick(&mut world, &mut server);

        (0..40).step_by(3).for_each(|agent| world.set(agent, "s", Value::Number(1.0)).unwrap());
        world.spawn("p", &[99]).unwrap();
        let frame = world.take_frame();
        assert_eq!((frame.agents.is_empty(), frame.batches[0].columns.len()), (is_packed, is_packed.into()));
        assert!(matches!(server.answer(&frame), Response::Rejected(_)));
        world.despawn(38).unwrap();
        world.set(3, "s", Value::Number(2.0)).unwrap();
        world.take_rejection();
        tick(&mut world, &mut server);
        for (agent, (sense, _)) in &server.agents {
            assert_eq!(*sense, if *agent == 3 { 2.0 } else { f32::from(agent % 3 == 0) }, "agent {agent}");
        }
    }
}
