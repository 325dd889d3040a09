//! The engine against the model, on random plans and frames. `ERGO_SEEDS=5000` runs more seeds, and
//! `ERGO_FIRST_SEED` other ones.

mod compare;
mod game;

use ergo::engine::{Frame, Tuning, World};
use fastrand::Rng;
use fearless_simd::Level;

use self::compare::Seen;
use self::game::Game;
use crate::random_plan::{Language, TICK_RATE, random_plan};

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
    let mut world = World::with_tuning(seed, TICK_RATE, tuning);
    for tick in 1..=TICKS {
        game.advance(seen);
        game.check_decisions(world.tick(&game.frame(as_rows), &game.catalog).unwrap(), as_rows);
        if tick % reload_every == 0 {
            let save = world.save();
            assert!(language == Language::Full || save[8..12] == 1u32.to_le_bytes(), "seed {seed}: not format 1");
            world = World::load(&save).unwrap();
            game.check_decisions(world.tick(Frame::new().for_tick(tick), &game.catalog).unwrap(), as_rows);
        }
        game.check_state(&world, seen);
    }
}

/// Plays a game for each seed. `--nocapture` shows what came up.
fn games(default: u64, play: impl Fn(u64, &mut Seen)) -> Seen {
    let mut seen = Seen::default();
    seeds(default).for_each(|seed| play(seed, &mut seen));
    println!("{} plans: {}", seen.plans, seen.happenings);
    seen
}

/// For tests that have few seeds to share between the two.
fn either_language(seed: u64) -> Language {
    if seed % 5 < 2 { Language::Plain } else { Language::Full }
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
fn full_batches_agree_with_the_model() {
    let seen = games(400, |seed, seen| play(400_000 + seed, Language::Full, either_size(seed), false, u64::MAX, seen));
    assert_eq!(seen.reports.len(), 9 + 3, "every verdict and status should come up: {:?}", seen.reports);
    assert_eq!(seen.happenings.missing(), [], "these never came up");
}

#[test]
fn full_rows_agree_with_the_model() {
    games(60, |seed, seen| play(500_000 + seed, Language::Full, small_shards(), true, u64::MAX, seen));
}

#[test]
fn a_full_world_that_is_loaded_repeats_its_last_decisions_and_goes_on_alike() {
    games(100, |seed, seen| play(600_000 + seed, Language::Full, either_size(seed), seed % 3 == 0, 3, seen));
}

#[test]
fn full_plans_use_every_key_and_function() {
    let mut rng = Rng::with_seed(0);
    let text: String = (0..100).map(|_| random_plan("one", Language::Full, &mut rng).text()).collect();
    let keys = "use steps delay forget_after retry_after on_fail breaks_in doubling gain wait check set when until for \
                fail_if timeout repeat optional cooldown interruptible weight no_repeat choose";
    let others = "[define] [memory] [events] [[rule]] min( max( abs( if( since( held( doing( random hit.damage \
                  s..0 /s\" 0.002min 0.00005h \"always\" \"once\" \"forget\"";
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
            play(200_000 + seed, either_language(seed), Tuning { level, ..small_shards() }, false, u64::MAX, seen)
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
                play(300_000 + seed, either_language(seed), tuning, false, u64::MAX, seen)
            })
        });
    }
}
