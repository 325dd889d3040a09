//! Saved worlds that are damaged, forged, very old, or loaded beside another catalog.

use std::collections::BTreeMap;

use ergo::engine::{Batch, Catalog, Frame, LoadError, Signal, SignalKind, World};
use ergo::plan::{Behaviour, Plan, Status};

fn busy_guards() -> (Vec<u8>, Catalog) {
    let mut catalog = Catalog::new();
    catalog.add(Plan::parse(include_str!("../../plans/guard.toml"), "guard.toml").unwrap());
    let mut world = World::new(1, 30);
    let batch = Batch::new("guard", &[3, 1, 9])
        .floats("thief_distance", &[1.0; 3])
        .bools("sees_thief", &[true; 3])
        .bools("weapon", &[true, false, true]);
    world.tick(Frame::new().spawn("guard", &[1, 2, 3]).batch(batch), &catalog).unwrap();
    world
        .tick(
            Frame::new().batch(Batch::same_agents("guard")).signal(Signal::new(3, SignalKind::ActionFailed)),
            &catalog,
        )
        .unwrap();
    (world.save(), catalog)
}

/// Three bosses, at different points of a fight.
fn busy_bosses() -> (Vec<u8>, Catalog) {
    let (mut catalog, mut world) = (Catalog::new(), World::new(1, 2));
    catalog.add(Plan::parse(include_str!("../../plans/characters/boss.toml"), "boss.toml").unwrap());
    let batch = Batch::new("boss", &[3, 1, 2]).floats("foe_distance", &[1.0, 1.0, 9.0]);
    world.tick(Frame::new().spawn("boss", &[1, 2, 3]).batch(batch), &catalog).unwrap();
    for tick in 2..=9 {
        let mut frame = Frame::new();
        frame
            .senses(1, [("health", if tick < 7 { 99.0 } else { 50.0 })])
            .senses(2, [("staggered", f32::from(tick == 9))]);
        world.tick(frame.batch(Batch::same_agents("boss")), &catalog).unwrap();
    }
    (world.save(), catalog)
}

#[test]
fn a_world_is_saved_in_format_1_unless_the_first_release_would_refuse_its_plan() {
    let lists = [include_str!("../fixtures/format-1/keys.txt"), include_str!("../fixtures/format-2/keys.txt")];
    for (format, keys) in (1..).zip(lists).flat_map(|(format, list)| list.split("\n\n").map(move |keys| (format, keys)))
    {
        let text = format!("name = 'p'\nsenses = {{ a = 0, 'a.b' = 0 }}\n[[drive]]\nname = 'd'\n{keys}");
        let (mut catalog, mut world) = (Catalog::new(), World::new(0, 0));
        catalog.add(Plan::parse(&text, "").unwrap());
        world.tick(Frame::new().spawn("p", &[1]), &catalog).unwrap();
        assert_eq!(world.save()[8], format, "{keys}");
    }
}

#[test]
fn any_changed_byte_or_missing_end_is_refused() {
    let (saved, _) = busy_guards();
    for index in 0..saved.len() {
        let mut changed = saved.clone();
        changed[index] ^= 0x10;
        assert!(World::load(&changed).is_err(), "byte {index}");
        assert!(World::load(&saved[..index]).is_err(), "{index} bytes");
    }
    assert_eq!(World::load(b"name = 'guard'").unwrap_err(), LoadError::NotAWorld);
    assert_eq!(World::load(&[b"ERGOWRLD\x03\0\0\0", &saved[12..]].concat()).unwrap_err(), LoadError::NewerFormat(3));
}

/// The decision for each agent that exists.
fn decide(world: &mut World, frame: &Frame, catalog: &Catalog) -> BTreeMap<u64, (Behaviour, bool)> {
    let decisions = world.tick(frame, catalog).unwrap();
    let all = decisions.batches().flat_map(|batch| batch.iter()).chain(decisions.agents());
    let existing = all.filter(|it| it.behaviour.status != Status::NoSuchAgent);
    existing.map(|it| (it.agent, (it.behaviour.clone(), it.started))).collect()
}

#[test]
fn a_forgery_with_a_good_checksum_is_refused_or_runs() {
    forge_each_byte(busy_guards(), b"\"strike\"");
    forge_each_byte(busy_bosses(), b"breath_attack\n2");
}

/// From the `last_text` of the plan on.
fn forge_each_byte((saved, catalog): (Vec<u8>, Catalog), last_text: &[u8]) {
    let (mut refused, mut ran, latest) = (0, 0, World::load(&saved).unwrap().latest_tick());
    let text_ends = saved.windows(last_text.len()).rposition(|window| window == last_text).unwrap();
    for (index, byte) in (text_ends..saved.len() - 4).flat_map(|index| [(index, 1), (index, 0xff)]) {
        let mut forged = saved[..saved.len() - 4].to_vec();
        forged[index] = byte;
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        let Ok(mut world) = World::load(&forged) else {
            refused += 1;
            continue;
        };
        let mut twin = World::load(&world.save()).unwrap();
        for (tick, kind) in (latest..).zip([SignalKind::ActionDone, SignalKind::ActionDone, SignalKind::ActionFailed]) {
            let mut frame = Frame::new();
            frame.for_tick(tick).signal(Signal::new(3, kind));
            let decided = decide(&mut world, &frame, &catalog);
            assert_eq!(decided, decide(&mut twin, &frame, &catalog), "byte {index} as {byte}, tick {tick}");
            // No one byte can add an agent or take one away and still leave the rest readable.
            assert_eq!((decided.len(), world.agent_count()), (3, 3), "byte {index} as {byte}, tick {tick}");
            for (agent, decision) in decided {
                let explanation = world.explain(agent).unwrap();
                assert_eq!((explanation.behaviour, explanation.started), decision, "byte {index} as {byte}");
            }
        }
        ran += 1;
    }
    assert!(refused > 100 && ran > 100, "{refused} refused, {ran} ran");
}

#[test]
fn an_actions_start_is_known_however_long_it_runs() {
    let (_, catalog) = busy_guards();
    let mut world = World::new(1, 30);
    let began = [1, 2, 32_768, 40_000];
    let mut agents = Vec::new();
    for tick in 1..=105_536 {
        // Each guard has the tick of her spawn as her id. One more, in the first seat, leaves so that the last moves.
        let come: Vec<u64> =
            [0].into_iter().filter(|_| tick == 1).chain(began.contains(&tick).then_some(tick)).collect();
        agents.extend(&come);
        let gone = Vec::from_iter((tick == 99_000).then(|| agents.swap_remove(0)));
        let mut frame = Frame::new();
        frame.despawn(&gone).spawn("guard", &come).batch(Batch::new("guard", &agents));
        let is_checked = [65_536, 65_537, 65_538, 98_304, 105_536].contains(&tick);
        for agent in began[1..].iter().filter(|_| is_checked) {
            frame.signal(Signal::new(*agent, SignalKind::ActionDone).answering(agent - 1));
        }
        let problems = world.tick(&frame, &catalog).unwrap().problems();
        if is_checked {
            assert_eq!(problems.len(), 3, "tick {tick}");
            for problem in problems {
                assert!(
                    problem.message.ends_with(&format!("started on tick {}", problem.agent)),
                    "{tick}: {problem:?}"
                );
            }
            world = World::load(&world.save()).unwrap();
        }
    }
}

fn villager(action: &str) -> Plan {
    Plan::parse(&format!("name = 'p'\ndrive = [{{ name = 'd', do = '{action}' }}]"), "p.toml").unwrap()
}

#[test]
fn a_loaded_world_moves_to_an_edited_plan_that_has_the_same_number() {
    let mut before = Catalog::new();
    before.add(villager("walk"));
    let mut world = World::new(1, 30);
    let agents: Vec<u64> = (0..100).collect();
    world.tick(Frame::new().spawn("p", &agents).batch(Batch::new("p", &agents)), &before).unwrap();

    // The last agent fills a gap on the same tick, so it changes plan between two seats.
    let staying = [&agents[99..], &agents[1..99]].concat();
    for (text, version, expected) in [
        (Some("run"), 0, ("run", true)),
        (Some("run"), 1, ("run", true)),
        (Some("walk"), 0, ("walk", false)),
        (None, 1, ("walk", false)),
    ] {
        let mut catalog = Catalog::new();
        assert!(text.is_none_or(|action| catalog.add(villager(action)) == 1));
        let mut loaded = World::load(&world.save()).unwrap();
        let mut frame = Frame::new();
        frame.use_plan("p", version).despawn(&[0]).batch(Batch::new("p", &staying));
        let decisions = loaded.tick(&frame, &catalog).unwrap().batches().flat_map(|batch| batch.iter());
        let decisions: Vec<_> = decisions.map(|it| (&it.behaviour.action[..], it.started)).collect();
        assert_eq!(decisions, [expected; 99], "{text:?} as version {version}");
        assert_eq!(loaded.explain(99).unwrap().plan.source(), villager(expected.0).source());
    }
}
