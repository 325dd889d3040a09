//! Made-up senses for any plan, which answer its decisions so that agents really switch.
//!
//! A sense that some drive wants higher or lower drifts the wrong way, and moves the right way while
//! that drive runs. Every other sense jumps now and then between values that the plan tells apart.
//! Events happen now and then, and memory is left to the plan.

use fastrand::Rng;

use crate::plan::expr::{Comparison, Condition, Test};
use crate::plan::{Plan, SenseKind};

/// A tick's movement as a share of a sense's range. These give the papers' rates for the survival plan.
const SERVED: f32 = 0.005;
const DRIFT: f32 = 0.0005;
const TICKS_BETWEEN_JUMPS: usize = 40;
const TICKS_BETWEEN_EVENTS: usize = 300;

pub(super) enum SenseModel {
    /// By behaviour: the change on each tick.
    Sliding {
        low: f32,
        high: f32,
        steps: Vec<f32>,
    },
    /// By behaviour: the value that it jumps to, if that behaviour's drive wants one.
    Jumping {
        values: Vec<f32>,
        wanted: Vec<Option<f32>>,
    },
    Event,
}

/// A comparison of a sense with a number, and whether a drive is after its being true.
struct Wish {
    sense: usize,
    comparison: Comparison,
    number: f32,
    holds: bool,
}

fn comparisons(plan: &Plan, root: Condition, holds: bool) -> Vec<Wish> {
    let (mut pending, mut seen, mut wishes) = (vec![(root, holds)], foldhash::HashSet::default(), Vec::new());
    while let Some((condition, holds)) = pending.pop() {
        match &plan.program.tests()[condition.index()] {
            _ if !seen.insert(condition) => {}
            Test::Not(inner) => pending.push((*inner, !holds)),
            Test::And(left, right) | Test::Or(left, right) => pending.extend([(*left, holds), (*right, holds)]),
            test => wishes.extend(wish(test, holds)),
        }
    }
    wishes
}

fn wish(test: &Test, holds: bool) -> Option<Wish> {
    let (sense, comparison, number) = test.threshold().filter(|(.., number)| number.abs() < 1e30)?;
    Some(Wish { sense: usize::from(sense), comparison, number, holds })
}

impl Wish {
    fn direction(&self) -> Option<f32> {
        match self.comparison {
            Comparison::Equal | Comparison::NotEqual => None,
            Comparison::Less | Comparison::LessOrEqual => Some(if self.holds { -1.0 } else { 1.0 }),
            Comparison::Greater | Comparison::GreaterOrEqual => Some(if self.holds { 1.0 } else { -1.0 }),
        }
    }
}

/// One for each of the plan's senses, as far as its memory.
pub(super) fn models(plan: &Plan) -> Vec<SenseModel> {
    let wishes: Vec<Vec<Wish>> = (plan.drives.iter())
        .map(|drive| {
            if drive.until == Condition::NEVER {
                comparisons(plan, drive.when, false)
            } else {
                comparisons(plan, drive.until, true)
            }
        })
        .collect();
    let mentions: Vec<Wish> = plan.program.tests().iter().filter_map(|test| wish(test, true)).collect();
    let sent = plan.senses().iter().take_while(|sense| sense.kind != SenseKind::Memory);
    let models = sent.enumerate().map(|(number, sense)| {
        if sense.kind == SenseKind::Event {
            return SenseModel::Event;
        }
        let mentions: Vec<&Wish> = mentions.iter().filter(|wish| wish.sense == number).collect();
        let mut by_behaviour = vec![None; plan.behaviours().len()];
        for (drive, wishes) in plan.drives.iter().zip(&wishes) {
            by_behaviour[drive.behaviours()].fill(wishes.iter().find(|wish| wish.sense == number));
        }
        let (low, high) = mentions
            .iter()
            .fold((f32::MAX, f32::MIN), |(low, high), wish| (low.min(wish.number), high.max(wish.number)));
        if let Some(direction) = by_behaviour.iter().flatten().find_map(|wish| wish.direction()) {
            let range = if high > low { high - low } else { high.abs().max(1.0) };
            let steps = by_behaviour.iter().map(|wish| {
                range * wish.and_then(Wish::direction).map_or(-direction * DRIFT, |served| served * SERVED)
            });
            return SenseModel::Sliding { low: low - range / 8.0, high: high + range / 8.0, steps: steps.collect() };
        }
        let near = |wish: &&Wish| {
            if wish.direction().is_some() {
                [wish.number - 0.5, wish.number + 0.5]
            } else {
                [wish.number, wish.number + 1.0]
            }
        };
        let values: Vec<f32> = match (sense.choices.len(), &mentions[..]) {
            (0, []) => vec![sense.start, sense.start * 0.5, sense.start + 1.0],
            (0, _) => mentions.iter().flat_map(near).collect(),
            (choices, _) => (0..choices).map(|choice| choice as f32).collect(),
        };
        let granting =
            |wish: &Wish| values.iter().copied().find(|value| wish.comparison.holds(*value, wish.number) == wish.holds);
        SenseModel::Jumping { wanted: by_behaviour.iter().map(|wish| wish.and_then(granting)).collect(), values }
    });
    models.collect()
}

impl SenseModel {
    pub fn is_boolean(&self) -> bool {
        match self {
            SenseModel::Sliding { .. } => false,
            SenseModel::Jumping { values, .. } => values.iter().all(|value| [0.0, 1.0].contains(value)),
            SenseModel::Event => true,
        }
    }

    pub fn draw(&self, rng: &mut Rng) -> f32 {
        match self {
            SenseModel::Sliding { low, high, .. } => low + (high - low) * rng.f32(),
            SenseModel::Jumping { values, .. } => values[rng.usize(..values.len())],
            SenseModel::Event => 0.0,
        }
    }

    /// Gives this share of the values other ones, whatever the agents do. Events happen as ever.
    pub fn change(&self, values: &mut [f32], share: f64, rng: &mut Rng) {
        if let SenseModel::Event = self {
            return self.step(values, &[], rng);
        }
        for _ in 0..(values.len() as f64 * share + rng.f64()) as usize {
            let value = &mut values[rng.usize(..values.len())];
            *value = (0..8).map(|_| self.draw(rng)).find(|new| new != value).unwrap_or(*value);
        }
    }

    pub fn step(&self, values: &mut [f32], behaviours: &[u16], rng: &mut Rng) {
        match self {
            SenseModel::Sliding { low, high, steps } => {
                for (value, behaviour) in values.iter_mut().zip(behaviours) {
                    *value = (*value + steps.get(usize::from(*behaviour)).unwrap_or(&0.0)).max(*low).min(*high);
                }
            }
            SenseModel::Jumping { wanted, .. } => {
                for _ in 0..how_many_now(values.len(), TICKS_BETWEEN_JUMPS, rng) {
                    let index = rng.usize(..values.len());
                    values[index] =
                        wanted.get(usize::from(behaviours[index])).copied().flatten().unwrap_or_else(|| self.draw(rng));
                }
            }
            SenseModel::Event => {
                values.fill(0.0);
                for _ in 0..how_many_now(values.len(), TICKS_BETWEEN_EVENTS, rng) {
                    values[rng.usize(..values.len())] = 1.0;
                }
            }
        }
    }
}

/// Rounds at random, so that a small world gets its share over time.
fn how_many_now(agents: usize, ticks_between: usize, rng: &mut Rng) -> usize {
    (agents + rng.usize(..ticks_between)) / ticks_between
}
