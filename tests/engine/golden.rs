//! The formats, each pinned by files that its first release wrote. Never change them: add new ones.
//!
//! Each case is a game that follows from its seed alone. `NAME.ergo` is its world part of the way through, and
//! `NAME.txt` has its plans' numbering and what happened afterwards.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use ergo::engine::{Batch, Catalog, Decisions, Frame, Signal, SignalKind, World};
use ergo::plan::{Plan, SenseKind};

struct Case {
    format: u8,
    name: &'static str,
    files: &'static [&'static str],
    agents: u64,
    saved_at: u64,
    /// Until this tick, frames only spawn now and then.
    quiet_until: u64,
    /// On this tick, the first plan gives way to an edited version.
    edited_at: u64,
}

const BUSY: Case = Case { format: 1, name: "", files: &[], agents: 150, saved_at: 60, quiet_until: 0, edited_at: 0 };
const CASES: [Case; 5] = [
    Case { name: "keep", files: &["keep.toml"], ..BUSY },
    Case { name: "forager", files: &["forager.lap"], ..BUSY },
    Case { name: "mixed", files: &["keep.toml", "forager.lap", "vigil.toml"], agents: 70, edited_at: 55, ..BUSY },
    Case { name: "vigil", files: &["vigil.toml"], agents: 6, saved_at: 70_000, quiet_until: 70_000, ..BUSY },
    Case { format: 2, name: "siege", files: &["siege.toml"], ..BUSY },
];
const TICKS_AFTER_SAVING: u64 = 40;
const KINDS: [SignalKind; 12] = {
    use SignalKind::{ActionDone as Done, ActionFailed as Failed, *};
    [Urgent, Calm, GoalReached, Interrupted, Cancelled, Done, Done, Done, Done, Failed, Failed, Failed]
};

impl Case {
    fn file(&self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{}/golden/{name}", self.format))
    }
}

/// A generator of our own, since a library's may change between its versions.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// One plan's agents, and their input for the next tick.
#[derive(Default)]
struct Troop {
    plan: String,
    senses: Vec<(String, Vec<f32>)>,
    agents: Vec<u64>,
    spawned: Vec<u64>,
    despawned: Vec<u64>,
    signals: Vec<Signal<'static>>,
}

impl Troop {
    fn draw(&mut self, case: &Case, tick: u64, first_id: u64, dice: &mut Dice) {
        let is_quiet = tick <= case.quiet_until;
        let arriving =
            if tick == 1 { case.agents } else { u64::from(tick.is_multiple_of(if is_quiet { 9_000 } else { 4 })) };
        self.despawned.clear();
        if !is_quiet && tick.is_multiple_of(7) {
            self.despawned.push(self.agents.swap_remove(dice.below(self.agents.len())));
        }
        self.spawned = (0..arriving).map(|number| first_id + 1000 * tick + number).collect();
        self.agents.extend(&self.spawned);
        for (_, values) in &mut self.senses {
            values.resize(self.agents.len(), 0.0);
            for value in values {
                if dice.below(if is_quiet { 50_000 } else { 5 }) == 0 {
                    *value = dice.below(4) as f32;
                }
            }
        }
        self.signals.clear();
        for agent in self.agents.iter().filter(|_| !is_quiet) {
            if dice.below(3) == 0 {
                // An answer to tick 1 is stale, and its problem says when the current action began.
                let answers = u64::from(dice.below(8) == 0);
                self.signals.push(Signal::new(*agent, KINDS[dice.below(KINDS.len())]).answering(answers));
            }
        }
    }
}

struct Game {
    case: &'static Case,
    catalog: Catalog,
    troops: Vec<Troop>,
    numbering: String,
    dice: Dice,
    tick: u64,
}

impl Game {
    fn new(case: &'static Case) -> Game {
        let (mut catalog, mut troops, mut numbering) = (Catalog::new(), Vec::new(), String::new());
        for file in case.files {
            let read = |name: &str| std::fs::read(case.file(name));
            let plan = Plan::from_bytes_with(&read(file).unwrap(), file, read).unwrap();
            for (number, it) in plan.senses().iter().enumerate() {
                writeln!(numbering, "{file} sense {number}: {} {} {:?}", it.name, it.start, it.choices).unwrap();
            }
            for (number, it) in plan.behaviours().iter().enumerate() {
                writeln!(numbering, "{file} behaviour {number}: {:?} {}/{}", it.status, it.drive, it.action).unwrap();
            }
            let sent = plan.senses().iter().filter(|sense| sense.kind != SenseKind::Memory);
            let senses = sent.map(|sense| (sense.name.clone(), Vec::new())).collect();
            troops.push(Troop { plan: plan.name().to_owned(), senses, ..Troop::default() });
            catalog.add(plan);
        }
        Game { case, catalog, troops, numbering, dice: Dice(case.agents), tick: 0 }
    }

    /// Draws the next tick's input.
    fn advance(&mut self) {
        self.tick += 1;
        for (number, troop) in (0..).zip(&mut self.troops) {
            troop.draw(self.case, self.tick, number << 40, &mut self.dice);
        }
        if self.tick == self.case.edited_at {
            let text = std::fs::read_to_string(self.case.file("keep.toml")).unwrap();
            let text = text.replace("\"calm\", \"wary\"", "\"wary\", \"calm\"").replace("ceiling = 40", "ceiling = 3");
            let text = text.replace("\"strict-latch\"", "\"flexible-latch\"").replace("\"watch\"", "\"guard\"");
            self.catalog.add(Plan::parse(&text, "keep.toml").unwrap());
        }
    }

    /// The first plan's batch is in seat order, the second's is not and names a stranger, and the third has rows.
    fn play<'w>(&self, world: &'w mut World) -> Decisions<'w> {
        let mut frame = Frame::new();
        let mut reversed = self.troops.get(1).map(|troop| troop.agents.clone()).unwrap_or_default();
        reversed.reverse();
        if let Some(first) = reversed.first_mut() {
            *first = 404;
        }
        for (number, troop) in self.troops.iter().enumerate() {
            frame.use_plan(&troop.plan, 0).despawn(&troop.despawned).spawn(&troop.plan, &troop.spawned);
            if let Some(agents) = [&troop.agents, &reversed].get(number) {
                let batch = Batch::new(&troop.plan, agents);
                frame.batch(troop.senses.iter().fold(batch, |batch, (sense, values)| batch.floats(sense, values)));
            } else {
                for (position, agent) in troop.agents.iter().enumerate() {
                    frame.senses(*agent, troop.senses.iter().map(|(sense, values)| (&sense[..], values[position])));
                }
                let agent = troop.agents[0];
                frame.spawn(&troop.plan, &troop.agents[..1]).senses(agent, [("alarm", f32::NAN), ("alram", 1.0)]);
                frame.signal(Signal::new(agent, SignalKind::Urgent).drive("stand"));
            }
            for signal in &troop.signals {
                frame.signal(*signal);
            }
        }
        world.tick(&frame, &self.catalog).unwrap()
    }

    /// Repeats the saved tick, plays on, and describes it all.
    fn transcript(mut self, mut world: World) -> String {
        let mut text = self.numbering.clone();
        text += &describe(world.tick(Frame::new().for_tick(self.tick), &self.catalog).unwrap());
        for _ in 0..TICKS_AFTER_SAVING {
            let state = self.state(&world);
            self.advance();
            let decided = describe(self.play(&mut world));
            let [state, decided] = [state, decided].map(|text| crc32fast::hash(text.as_bytes()));
            writeln!(text, "tick {}: state before {state:08x}, decisions {decided:08x}", self.tick).unwrap();
        }
        text
    }

    fn state(&self, world: &World) -> String {
        let mut text = String::new();
        for agent in self.troops.iter().flat_map(|troop| &troop.agents) {
            let it = world.explain(*agent).unwrap();
            write!(text, "{agent} {} {:?}", it.plan_version, it.senses).unwrap();
            for it in it.drives {
                write!(text, "{:?}", (it.verdict, it.armed, it.urgent, it.activation, it.stickiness)).unwrap();
            }
        }
        text
    }
}

fn describe(decisions: Decisions) -> String {
    let mut text = String::new();
    for it in decisions.batches().flat_map(|batch| batch.iter()).chain(decisions.agents()).chain(decisions.changes()) {
        let (status, drive, action) = (it.behaviour.status, &it.behaviour.drive, &it.behaviour.action);
        writeln!(text, "{}: {status:?} {drive}/{action}{}", it.agent, if it.started { " starts" } else { "" }).unwrap();
    }
    for problem in decisions.problems() {
        writeln!(text, "{:?} {}: {}", problem.kind, problem.agent, problem.message).unwrap();
    }
    text + &format!("{} problems\n", decisions.problem_count())
}

fn play_until_saved(case: &'static Case) -> (Game, World) {
    let (mut game, mut world) = (Game::new(case), World::new(9, 20));
    while game.tick < case.saved_at {
        game.advance();
        game.play(&mut world);
    }
    (game, world)
}

#[test]
fn the_golden_saves_load_and_play_on_as_they_did() {
    for case in &CASES {
        let mut game = Game::new(case);
        (0..case.saved_at).for_each(|_| game.advance());
        let world = World::load(&std::fs::read(case.file(&format!("{}.ergo", case.name))).unwrap()).unwrap();
        let expected = std::fs::read_to_string(case.file(&format!("{}.txt", case.name))).unwrap();
        let transcript = game.transcript(world);
        assert_eq!(transcript.lines().zip(expected.lines()).find(|(now, then)| now != then), None, "{}", case.name);
        assert_eq!(transcript.len(), expected.len(), "{}", case.name);
    }
}

/// So a rolling upgrade can be rolled back.
#[test]
fn the_same_games_still_save_the_same_bytes() {
    for case in &CASES {
        let expected = std::fs::read(case.file(&format!("{}.ergo", case.name))).unwrap();
        assert!(play_until_saved(case).1.save() == expected, "{}", case.name);
    }
}

#[test]
#[ignore = "writes golden files to target/tmp/golden"]
fn write_golden_files() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("golden");
    std::fs::create_dir_all(&folder).unwrap();
    for case in &CASES {
        let (game, world) = play_until_saved(case);
        std::fs::write(folder.join(format!("{}.ergo", case.name)), world.save()).unwrap();
        std::fs::write(folder.join(format!("{}.txt", case.name)), game.transcript(world)).unwrap();
    }
}
