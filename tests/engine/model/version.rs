//! A plan, with what follows from its text and a world's tick rate.

use std::collections::BTreeSet;

use super::state::{DriveState, Scope};
use crate::random_plan::{Definition, Expr, Increment, Kind, Plan, Ramp, Repeat, Step};

/// A definition's number, and a step's.
pub type StepId = (usize, usize);

/// A drive's ramp, with every default filled in.
pub struct Climb {
    pub base: f64,
    pub increment: f64,
    pub multiplier: f64,
    /// What an urgent ramp is multiplied by.
    pub growth: f64,
    pub stickiness: u16,
    pub ceiling: f64,
    pub gain: Option<Expr>,
}

pub struct Version {
    pub plan: Plan,
    /// In the catalog.
    pub number: u64,
    pub(super) rate: u32,
    /// The main one, and then the others in the order of their first drives.
    pub layers: Vec<&'static str>,
    pub(super) climbs: Vec<Climb>,
    /// By definition. One that stands unused in a used file is no part of the plan.
    pub(super) is_included: Vec<bool>,
    pub(super) has_goal: Vec<bool>,
    /// Each once, inner ones first.
    pub(super) samples: Vec<Expr>,
    pub(super) asked_doing: BTreeSet<&'static str>,
    /// Every text that an argument can be.
    pub(super) texts: BTreeSet<&'static str>,
}

/// A failure's message gives the plan's text apart.
impl std::fmt::Debug for Version {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {} at {} ticks a second", self.plan.name, self.number, self.rate)
    }
}

fn climb(ramp: Ramp, rate: u32) -> Climb {
    let (multiplier, rate) = (ramp.multiplier.unwrap_or(1.1), f64::from(rate));
    Climb {
        base: ramp.base.unwrap_or(1.0),
        increment: match ramp.increment {
            None => 0.1,
            Some(Increment::PerTick(amount)) => amount,
            Some(Increment::PerSecond(amount)) => amount / rate,
        },
        multiplier,
        growth: ramp.doubling.map_or(multiplier, |(_, seconds)| libm::exp2(1.0 / (seconds * rate))),
        stickiness: ramp.stickiness.unwrap_or(0),
        ceiling: ramp.ceiling.unwrap_or(1e9),
        gain: ramp.gain,
    }
}

fn has_goal(plan: &Plan, definition: &Definition) -> bool {
    if definition.kind == Kind::Competence {
        return definition.goal.is_some();
    }
    let names_a_goal = |name| plan.definition(name).is_some_and(|number| has_goal(plan, &plan.definitions[number]));
    !plan.reach(definition.steps.iter().filter_map(Step::target)).contains(definition.name)
        && definition.steps.iter().all(|step| step.until.is_some() || step.target().is_none_or(names_a_goal))
}

impl Version {
    pub fn new(plan: Plan, number: u64, rate: u32) -> Version {
        let own = plan.definitions.iter().map(|it| it.name).filter(|name| !plan.shared.contains(name));
        let included = plan.reach(own.chain(plan.drives.iter().map(|drive| drive.target)));
        let mut samples = plan.expressions_in(plan.definitions.iter().filter(|it| included.contains(it.name)));
        let texts = samples.iter().flat_map(|expr| match expr {
            Expr::Text(text) => vec![*text],
            Expr::NameOf(sense) => plan.sense(sense).unwrap().values.clone(),
            _ => vec![],
        });
        let asked_doing =
            samples.iter().filter_map(|it| if let Expr::Doing(name) = it { Some(*name) } else { None }).collect();
        let (texts, mut calls) = (texts.collect(), BTreeSet::new());
        samples.retain(|expr| matches!(expr, Expr::Sample { text, .. } if calls.insert(text)));
        let mut named = BTreeSet::new();
        let layers = [""].into_iter().chain(plan.drives.iter().map(|drive| drive.layer()));
        let ramps = plan.drives.iter().map(|drive| match drive.arbiter {
            "ramp" => drive.ramp.over(&plan.ramp),
            _ => Ramp::default(),
        });
        Version {
            number,
            rate,
            layers: layers.filter(|layer| named.insert(*layer)).collect(),
            asked_doing,
            texts,
            climbs: ramps.map(|ramp| climb(ramp, rate)).collect(),
            is_included: plan.definitions.iter().map(|it| included.contains(it.name)).collect(),
            has_goal: plan.definitions.iter().map(|it| has_goal(&plan, it)).collect(),
            samples: samples.into_iter().cloned().collect(),
            plan,
        }
    }

    pub(super) fn step(&self, (definition, number): StepId) -> &Step {
        &self.plan.definitions[definition].steps[number]
    }

    pub(super) fn drives_in(&self, layer: &str) -> Vec<usize> {
        (0..self.plan.drives.len()).filter(|drive| self.plan.drives[*drive].layer() == layer).collect()
    }

    pub(super) fn tries(&self, id: StepId) -> Option<u32> {
        let step = self.step(id);
        let is_once = self.owner(id).kind == Kind::Competence && step.weight.is_none() && step.timeout.is_some();
        step.tries.or(is_once.then_some(1))
    }

    /// How many times a scoped step runs in all, if that is limited.
    pub(super) fn rounds(&self, id: StepId) -> Option<u32> {
        let step = self.step(id);
        let named = step.target().and_then(|name| self.plan.definition(name));
        let by_default = named.is_some_and(|it| self.plan.definitions[it].goal.is_some() || step.ends_by_itself());
        match step.repeat.unwrap_or(Repeat::Forever(by_default)) {
            Repeat::Times(times) => Some(times),
            Repeat::Forever(is_so) => (!is_so).then_some(1),
        }
    }

    pub(super) fn protects(&self, scope: &Scope) -> bool {
        self.step(scope.step).interruptible == Some(false) && (scope.entered.is_some() || scope.follows_protection)
    }

    /// The innermost scope that protects the drive.
    pub(super) fn protector(&self, state: &DriveState) -> Option<usize> {
        state.scopes.iter().rposition(|scope| state.active && self.protects(scope))
    }

    pub(super) fn owner(&self, step: StepId) -> &Definition {
        &self.plan.definitions[step.0]
    }
}
