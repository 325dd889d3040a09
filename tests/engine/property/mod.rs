//! The engine against the model, on random plans and frames. `ERGO_SEEDS=5000` runs more seeds, and
//! `ERGO_FIRST_SEED` other ones.

mod compare;
mod explain;
mod game;
mod roster;
mod senses;
mod signals;
mod stage;

use ergo::engine::{Catalog, Frame, Tuning, World};
use fastrand::Rng;
use fearless_simd::Level;

use self::compare::Seen;
use self::game::{Game, Traveller};
use self::stage::Stage;
use crate::random_plan::{Language, random_plan};

const TICKS: u64 = 40;

fn seeds(default: u64) -> std::ops::Range<u64> {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("ERGO_FIRST_SEED", 0);
    first..first + number("ERGO_SEEDS", default)
}

fn small_shards() -> Tuning {
    Tuning { shard_seats: 64, ..Tuning::default() }
}

/// A small shard's masks are one word long, and a large one's are several.
fn either_size(seed: u64) -> Tuning {
    if seed % 5 < 3 { small_shards() } else { Tuning::default() }
}

fn play(seed: u64, language: Language, tuning: Tuning, as_rows: bool, reload_every: u64, seen: &mut Seen) {
    let mut game = Game::new(seed, language);
    let mut stages = game.stages();
    let mut worlds: Vec<World> = stages.iter().map(|stage| empty_world(stage, tuning, &game.catalog)).collect();
    for round in 1..=TICKS {
        for (stage, world) in stages.iter_mut().zip(&mut worlds) {
            game.advance(stage, seen);
            let decisions = world.tick(&stage.frame(as_rows), &game.catalog).unwrap();
            stage.check_answer(decisions, as_rows, game.is_full());
            let exported = decisions.exported().to_vec();
            if round % reload_every == 0 {
                let save = world.save();
                assert!(language != Language::Plain || save[8..12] == 1u32.to_le_bytes(), "seed {seed}: not format 1");
                *world = World::load(&save).unwrap();
                let decisions = world.tick(Frame::new().for_tick(stage.model.tick), &game.catalog).unwrap();
                stage.check_answer(decisions, as_rows, game.is_full());
                assert!(decisions.exported() == exported, "{}", stage.moment());
            }
            stage.check_state(world, seen);
            let leavers = stage.input.leavers.drain(..).zip(exported);
            game.travellers.extend(leavers.filter_map(|(agent, bytes)| Some(Traveller { agent: agent?, bytes })));
        }
    }
}

fn empty_world(stage: &Stage, tuning: Tuning, catalog: &Catalog) -> World {
    let mut world = World::with_tuning(stage.model.seed, stage.rate, tuning);
    for _ in 0..stage.start {
        world.tick(&Frame::new(), catalog).unwrap();
    }
    world
}

/// Plays a game for each seed. `--nocapture` shows what came up.
fn games(default: u64, play: impl Fn(u64, &mut Seen)) -> Seen {
    let mut seen = Seen::default();
    seeds(default).for_each(|seed| play(seed, &mut seen));
    println!("{} plans: {}", seen.plans, seen.happenings);
    seen
}

/// For tests that have few seeds to share between them.
fn any_language(seed: u64) -> Language {
    [Language::Plain, Language::Full, Language::Solo, Language::Full, Language::Full][seed as usize % 5]
}

#[test]
fn plain_batches_agree_with_the_model() {
    let seen = games(80, |seed, seen| play(seed, Language::Plain, small_shards(), false, u64::MAX, seen));
    assert_eq!(seen.reports.len(), 8 + 3, "every status and plain verdict should come up: {:?}", seen.reports);
}

#[test]
fn plain_rows_agree_with_the_model() {
    games(40, |seed, seen| play(seed, Language::Plain, small_shards(), true, u64::MAX, seen));
}

#[test]
fn a_plain_world_saves_as_format_1_repeats_its_last_decisions_and_goes_on_alike() {
    games(30, |seed, seen| play(100_000 + seed, Language::Plain, small_shards(), seed % 3 == 0, 3, seen));
}

#[test]
fn solo_batches_agree_with_the_model() {
    let seen = games(240, |seed, seen| play(400_000 + seed, Language::Solo, either_size(seed), false, u64::MAX, seen));
    assert_eq!(seen.reports.len(), 9 + 3, "every status and verdict but one should come up: {:?}", seen.reports);
    assert_eq!(seen.happenings.missing(Language::Solo), [], "these never came up");
}

#[test]
fn solo_rows_agree_with_the_model() {
    games(20, |seed, seen| play(500_000 + seed, Language::Solo, small_shards(), true, u64::MAX, seen));
}

#[test]
fn a_solo_world_that_is_loaded_repeats_its_last_decisions_and_goes_on_alike() {
    games(40, |seed, seen| play(600_000 + seed, Language::Solo, either_size(seed), seed % 3 == 0, 3, seen));
}

#[test]
fn full_batches_agree_with_the_model() {
    let seen = games(170, |seed, seen| play(700_000 + seed, Language::Full, either_size(seed), false, u64::MAX, seen));
    assert_eq!(seen.reports.len(), 10 + 3, "every verdict and status should come up: {:?}", seen.reports);
    assert_eq!(seen.happenings.missing(Language::Full), [], "these never came up");
}

#[test]
fn full_rows_agree_with_the_model() {
    games(40, |seed, seen| play(800_000 + seed, Language::Full, small_shards(), true, u64::MAX, seen));
}

#[test]
fn a_full_world_that_is_loaded_repeats_its_last_decisions_and_goes_on_alike() {
    games(60, |seed, seen| play(900_000 + seed, Language::Full, either_size(seed), seed % 3 == 0, 3, seen));
}

#[test]
fn full_plans_use_every_key_and_function() {
    let mut rng = Rng::with_seed(0);
    let text: String = (0..100).map(|_| random_plan("one", Language::Full, &mut rng).text()).collect();
    let keys = "use steps delay forget_after retry_after on_fail breaks_in doubling gain wait check set when until for \
                fail_if timeout repeat optional cooldown interruptible weight no_repeat choose with emit layer slot size per";
    let others = "[define] [memory] [events] [[rule]] min( max( abs( if( since( held( doing( random hit.damage \
                  s..0 /s\" 0.002min 0.00005h \"always\" \"once\" \"forget\" \"id\" [world] hit.by";
    let words = keys.split(' ').map(|key| format!("{key} = ")).chain(others.split(' ').map(str::to_owned));
    let missing: Vec<String> = words.filter(|word| !text.contains(word)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_instruction_set_of_this_processor_agrees() {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [Level::new().as_sse4_2().map(Level::Sse4_2), Level::new().as_avx2().map(Level::Avx2)].into_iter().flatten(),
    );
    for level in levels {
        games(10, |seed, seen| {
            play(200_000 + seed, any_language(seed), Tuning { level, ..small_shards() }, false, u64::MAX, seen)
        });
    }
}

#[test]
#[cfg(feature = "parallel")]
fn every_thread_count_agrees() {
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            games(10, |seed, seen| {
                let tuning = Tuning { parallel_from: 0, ..small_shards() };
                play(300_000 + seed, any_language(seed), tuning, false, u64::MAX, seen)
            })
        });
    }
}
