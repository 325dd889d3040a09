//! Untidy batches, against a twin world that gets the same senses as rows.

use ergo::engine::{Batch, Catalog, Frame, ProblemKind, Tuning, World};
use ergo::plan::{Plan, Status};
use fastrand::Rng;

fn catalog() -> Catalog {
    let mut catalog = Catalog::new();
    catalog.add(Plan::parse(include_str!("../../plans/survival.toml"), "survival.toml").unwrap());
    catalog.add(Plan::parse(include_str!("../../plans/guard.toml"), "guard.toml").unwrap());
    catalog
}

const GUARD: u64 = 9_999;

/// Mostly the game's list as it is, and otherwise with one kind of slip.
fn batch_order(agents: &[u64], rng: &mut Rng) -> Vec<u64> {
    let mut ids = agents.to_vec();
    let (one, other) = (rng.usize(..ids.len()), rng.usize(..ids.len()));
    match rng.u32(..40) {
        0 => ids[one] = ids[other],
        1 => ids[one] = ids[ids.len() - 1],
        2 => ids[one] = GUARD,
        3 => ids[one] = u64::MAX,
        4 => _ = ids.drain(one.min(other)..one.max(other)),
        5 => ids.push(ids[one]),
        6..=9 => ids.swap(one, other),
        _ => {}
    }
    ids
}

fn play(seed: u64) {
    let (mut rng, catalog) = (Rng::with_seed(seed), catalog());
    let (mut world, mut twin) =
        (World::with_tuning(seed, 30, Tuning { shard_seats: 64, ..Tuning::default() }), World::new(seed, 30));
    let (mut agents, mut ids): (Vec<u64>, _) = ((0..200).collect(), (0..200).collect::<Vec<u64>>());
    let mut first = Frame::new();
    first.spawn("survival", &agents).spawn("guard", &[GUARD]).batch(Batch::new("survival", &ids));
    for world in [&mut world, &mut twin] {
        world.tick(&first, &catalog).unwrap();
    }
    for tick in 2..25 {
        // Most are paused for a while, so that the others are seated apart, and then go back.
        let share = |share: f32, rng: &mut Rng| Vec::from_iter(agents.iter().copied().filter(|_| rng.f32() < share));
        let (pausing, resuming) = match tick {
            _ if seed.is_multiple_of(2) => (0.0, 0.0),
            3 => (0.9, 0.0),
            18 => (0.0, 1.0),
            _ => (0.1, 0.02),
        };
        let (mut pausing, mut resuming) = (share(pausing, &mut rng), share(resuming, &mut rng));
        // In some worlds the order often stays as it is, which is answered from what has changed.
        let is_calm = seed % 4 == 1 && rng.u32(..4) != 0;
        let leaving = if rng.u32(..20) == 0 { agents.len() / 2 } else { rng.usize(..4).min(agents.len() - 1) };
        let (leaving, coming) = if is_calm { (0, 0) } else { (leaving, rng.u64(..4)) };
        let gone: Vec<u64> = (0..leaving).map(|_| agents.swap_remove(rng.usize(..agents.len()))).collect();
        let mut come: Vec<u64> = (0..coming).map(|number| 10_000 * tick + number).collect();
        come.extend(gone.first().filter(|_| rng.bool()));
        agents.extend(&come);
        [&mut pausing, &mut resuming].into_iter().for_each(|list| list.retain(|agent| agents.contains(agent)));
        if seed.is_multiple_of(3) && tick % 16 == 4 {
            rng.shuffle(&mut agents);
        }
        let (has_batch, same_agents) = (rng.u32(..8) != 0, rng.u32(..20) == 0);
        if has_batch && !same_agents {
            ids = batch_order(&agents, &mut rng);
        }
        let water: Vec<f32> = ids.iter().map(|_| 350.0 * rng.f32()).collect();

        let (mut frame, mut rows) = (Frame::new(), Frame::new());
        frame.despawn(&gone).spawn("survival", &come).pause(&pausing).resume(&resuming);
        rows.despawn(&gone).spawn("survival", &come).pause(&pausing).resume(&resuming);
        if has_batch {
            let batch = if same_agents { Batch::same_agents("survival") } else { Batch::new("survival", &ids) };
            frame.batch(batch.floats("water", &water));
            for (agent, water) in ids.iter().zip(&water).filter(|(agent, _)| agents.contains(agent)) {
                rows.senses(*agent, [("water", *water)]);
            }
        }
        let (decisions, expected) =
            (world.tick(&frame, &catalog).unwrap(), twin.tick(&rows, &catalog).unwrap().agents());
        let (batched, unbatched): (Vec<_>, _) =
            (decisions.batches().flat_map(|it| it.iter()).collect(), decisions.agents());
        assert!(!has_batch || batched.iter().map(|it| it.agent).eq(ids.iter().copied()), "seed {seed}");
        let (strangers, mut all): (Vec<_>, Vec<_>) =
            batched.into_iter().partition(|it| it.behaviour.status == Status::NoSuchAgent);
        assert!(strangers.iter().all(|it| !agents.contains(&it.agent)), "seed {seed}");
        assert!(decisions.problems().iter().all(|problem| problem.kind == ProblemKind::NoSuchAgent));
        assert_eq!(decisions.problem_count() as usize, strangers.len(), "seed {seed}");
        all.extend(unbatched);
        all.sort_by_key(|decision| decision.agent);
        all.dedup();
        assert!(all == expected, "seed {seed}, tick {tick}");

        if rng.u32(..6) == 0 {
            let loaded = World::load(&world.save()).unwrap();
            // A loaded world has large shards, in which nobody is seated apart.
            world = if seed.is_multiple_of(2) || tick > 20 { loaded } else { world };
        }
        for agent in &agents {
            let (got, expected) = (world.explain(*agent).unwrap(), twin.explain(*agent).unwrap());
            assert_eq!((got.senses, got.drives), (expected.senses, expected.drives), "seed {seed}, tick {tick}");
        }
    }
}

#[test]
fn repeats_strangers_gaps_shuffles_and_pauses_in_a_batch_decide_as_rows_do() {
    (0..120).for_each(play);
}
