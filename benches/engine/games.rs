//! Games whose senses answer the decisions. They run outside the timing.

use fastrand::Rng;

pub const SURVIVAL: &str = include_str!("../../plans/survival.toml");
pub const GUARD: &str = include_str!("../../plans/guard.toml");

/// The signals that these games send.
#[derive(Clone, Copy)]
pub enum News {
    ActionDone,
    ActionFailed,
    GoalReached,
}

pub struct Input {
    /// In the plan's order.
    pub senses: Vec<Vec<f32>>,
    pub signals: Vec<(usize, News)>,
}

pub trait Game {
    /// Long enough for the agents to be spread over what they do.
    const WARM_UP_TICKS: usize = 80;

    fn new(agents: usize) -> Self;
    fn step(&mut self, decisions: &[u16], actions: &[&str]);
    fn input(&self) -> &Input;
}

pub struct Survival(Input);

impl Game for Survival {
    fn new(agents: usize) -> Survival {
        let mut rng = Rng::with_seed(1);
        Survival(Input {
            senses: (0..3).map(|_| (0..agents).map(|_| 190.0 + 110.0 * rng.f32()).collect()).collect(),
            signals: Vec::new(),
        })
    }

    fn step(&mut self, decisions: &[u16], actions: &[&str]) {
        for (levels, remedy) in self.0.senses.iter_mut().zip(["drink", "eat", "groom"]) {
            let changes: Vec<f32> = actions.iter().map(|action| if *action == remedy { 1.0 } else { -0.1 }).collect();
            levels.iter_mut().zip(decisions).for_each(|(level, decision)| *level += changes[usize::from(*decision)]);
        }
    }

    fn input(&self) -> &Input {
        &self.0
    }
}

/// A third of the guards face a thief at any time, and half have a club.
pub struct Guard(Input, Rng);

impl Game for Guard {
    fn new(agents: usize) -> Guard {
        let mut rng = Rng::with_seed(1);
        let mut column = |draw: fn(&mut Rng) -> f32| (0..agents).map(|_| draw(&mut rng)).collect();
        let senses = vec![
            column(|rng| f32::from(rng.u8(..3) == 0)),
            column(|_| 0.0),
            column(|rng| rng.f32() * 4.0),
            column(|rng| f32::from(rng.bool())),
        ];
        Guard(Input { senses, signals: Vec::new() }, rng)
    }

    fn step(&mut self, decisions: &[u16], actions: &[&str]) {
        let Guard(Input { senses, signals }, rng) = self;
        signals.clear();
        for (agent, decision) in decisions.iter().enumerate() {
            senses[1][agent] = f32::from(rng.u32(..400) == 0);
            if rng.u32(..if senses[0][agent] == 0.0 { 200 } else { 100 }) == 0 {
                senses[0][agent] = 1.0 - senses[0][agent];
            }
            senses[2][agent] = (senses[2][agent] + (rng.f32() - 0.5) * 0.3).clamp(0.0, 4.0);
            let signal = match (actions[usize::from(*decision)], rng.u32(..100)) {
                ("feint" | "strike" | "grab", 0..=7) => News::ActionDone,
                ("feint" | "strike", 8) => News::ActionFailed,
                ("extinguish", 0) => News::GoalReached,
                _ => continue,
            };
            signals.push((agent, signal));
        }
    }

    fn input(&self) -> &Input {
        &self.0
    }
}
