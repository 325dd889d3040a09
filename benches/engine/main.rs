//! The engine beside bonsai-bt, on the same jobs in one run: `cargo bench --bench engine`.
//! docs/performance.md has the method.

mod games;
mod trees;

use std::hint::black_box;
use std::time::Instant;

use ergo::engine::{Batch, Catalog, Frame, Signal, Tuning, World};
use ergo::plan::{EXAMPLE_PLANS, Plan};
use games::{Game, Guard, Input, Survival};
use trees::{Duties, Needs, Shape, forest};

/// Contestants take turns of this many ticks, so that a busy moment on the machine touches them all.
const TICKS_A_TURN: usize = 20;
const WARM_UP_TURNS: usize = 4;
const TURNS: usize = 10;
const AGENTS: usize = 100_000;
const MILLION: usize = 1_000_000;

/// Writes the senses and signals, decides, and reads each agent's action out as a number of its own choosing.
trait Decider {
    fn decide(&mut self, input: &Input, decisions: &mut [u16]);
    /// The action that each number stands for.
    fn actions(&self) -> Vec<&str>;
}

struct Engine {
    world: World,
    catalog: Catalog,
    plan: Plan,
}

impl Engine {
    fn new(name: &str, agents: usize, parallel_from: usize) -> Engine {
        let (file, text) = EXAMPLE_PLANS.iter().find(|(file, _)| file.starts_with(name)).unwrap();
        let mut catalog = Catalog::new();
        catalog.add(Plan::parse(text, file).unwrap());
        let mut world = World::with_tuning(0, 30, Tuning { parallel_from, ..Tuning::default() });
        let ids: Vec<u64> = (0..agents as u64).collect();
        world.tick(Frame::new().spawn(name, &ids).batch(Batch::new(name, &ids)), &catalog).unwrap();
        Engine { world, catalog, plan: Plan::parse(text, file).unwrap() }
    }
}

impl Decider for Engine {
    fn decide(&mut self, input: &Input, decisions: &mut [u16]) {
        let columns = self.plan.senses().iter().zip(&input.senses);
        let mut frame = Frame::new();
        frame
            .batch(columns.fold(Batch::same_agents(self.plan.name()), |batch, (sense, values)| {
                batch.floats(&sense.name, values)
            }));
        input.signals.iter().for_each(|(agent, kind)| _ = frame.signal(Signal::new(*agent as u64, *kind)));
        self.world
            .tick(&frame, &self.catalog)
            .unwrap()
            .batches()
            .for_each(|batch| decisions.copy_from_slice(batch.behaviours));
    }

    fn actions(&self) -> Vec<&str> {
        self.plan.behaviours().iter().map(|behaviour| behaviour.action.as_str()).collect()
    }
}

/// Each decider plays a game of its own from the same seed. Returns each one's median nanoseconds for an agent and tick.
fn race<G: Game, const N: usize>(title: &str, contestants: [(&str, usize, Box<dyn Decider>); N]) -> [f64; N] {
    let mut runs =
        contestants.map(|(name, agents, decider)| (name, decider, G::new(agents), vec![0; agents], Vec::new(), 0));
    for turn in 0..WARM_UP_TURNS + TURNS {
        for (_, decider, game, decisions, times, changes) in &mut runs {
            for _ in 0..TICKS_A_TURN {
                let before = decisions.clone();
                game.step(decisions, &decider.actions());
                let began = Instant::now();
                decider.decide(black_box(game.input()), black_box(decisions));
                if turn >= WARM_UP_TURNS {
                    times.push(began.elapsed().as_secs_f64() * 1e9 / decisions.len() as f64);
                    *changes += before.iter().zip(&*decisions).filter(|(before, now)| before != now).count();
                }
            }
        }
    }
    println!("\n{title}");
    runs.map(|(name, _, _, decisions, mut times, changes)| {
        times.sort_by(f64::total_cmp);
        let (median, changing) =
            (times[times.len() / 2], 100.0 * changes as f64 / (times.len() * decisions.len()) as f64);
        println!("  {name:46} {median:7.2} ns an agent-tick   ({changing:.2}% change action on a tick)");
        median
    })
}

fn alone(plan: &str, agents: usize) -> Box<Engine> {
    Box::new(Engine::new(plan, agents, usize::MAX))
}

fn survival() {
    let [ergo, leaves, resuming, sequences] = race::<Survival, 4>(
        "survival, 100,000 agents, one thread",
        [
            ("ergo", AGENTS, alone("survival", AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<Needs>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<Needs>(AGENTS, Shape::Resuming)),
            ("bonsai-bt, a selector of sequences", AGENTS, forest::<Needs>(AGENTS, Shape::Sequences)),
        ],
    );
    println!("  {:.2}, {:.2} and {:.1} times as fast", leaves / ergo, resuming / ergo, sequences / ergo);
}

fn guard() {
    let [ergo, leaves, resuming] = race::<Guard, 3>(
        "guard, 100,000 agents, one thread",
        [
            ("ergo", AGENTS, alone("guard", AGENTS)),
            ("bonsai-bt, condition and action in one leaf", AGENTS, forest::<Duties>(AGENTS, Shape::Leaves)),
            ("bonsai-bt, resuming at the running leaf", AGENTS, forest::<Duties>(AGENTS, Shape::Resuming)),
        ],
    );
    println!("  {:.2} and {:.2} times as fast", leaves / ergo, resuming / ergo);
}

fn scale() {
    let [small, one, two] = race::<Survival, 3>(
        "survival, at scale",
        [
            ("100,000 agents, one thread", AGENTS, alone("survival", AGENTS)),
            ("a million agents, one thread", MILLION, alone("survival", MILLION)),
            ("a million agents, two threads", MILLION, Box::new(Engine::new("survival", MILLION, 0))),
        ],
    );
    println!(
        "  two threads are {:.2} times as fast as one; an agent in a million costs {:.2} times one in 100,000",
        one / two,
        one / small
    );
}

/// Runs the races that are named, or all.
fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
    println!("instruction set: {:?}", Tuning::default().level);
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, race) in [("survival", survival as fn()), ("guard", guard), ("scale", scale)] {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            race();
        }
    }
}
