//! A plan, with what follows from its text alone.

use std::collections::BTreeSet;

use crate::random_plan::{Definition, Expr, Increment, Kind, Plan, Ramp, Step, TICK_RATE};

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

#[derive(Default)]
pub struct Version {
    pub plan: Plan,
    pub(super) climbs: Vec<Climb>,
    /// By definition. One that stands unused in a used file is no part of the plan.
    pub(super) is_included: Vec<bool>,
    pub(super) has_goal: Vec<bool>,
    /// Each once, inner ones first.
    pub(super) samples: Vec<Expr>,
}

fn climb(ramp: Ramp) -> Climb {
    let (multiplier, rate) = (ramp.multiplier.unwrap_or(1.1), f64::from(TICK_RATE));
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
    pub fn new(plan: Plan) -> Version {
        let own = plan.definitions.iter().map(|it| it.name).filter(|name| !plan.shared.contains(name));
        let included = plan.reach(own.chain(plan.drives.iter().map(|drive| drive.target)));
        let mut samples = plan.expressions_in(plan.definitions.iter().filter(|it| included.contains(it.name)));
        let mut texts = BTreeSet::new();
        samples.retain(|expr| matches!(expr, Expr::Sample { text, .. } if texts.insert(text)));
        let ramps = plan.drives.iter().map(|drive| match drive.arbiter {
            "ramp" => drive.ramp.over(&plan.ramp),
            _ => Ramp::default(),
        });
        Version {
            climbs: ramps.map(climb).collect(),
            is_included: plan.definitions.iter().map(|it| included.contains(it.name)).collect(),
            has_goal: plan.definitions.iter().map(|it| has_goal(&plan, it)).collect(),
            samples: samples.into_iter().cloned().collect(),
            plan,
        }
    }

    pub(super) fn step(&self, (definition, number): StepId) -> &Step {
        &self.plan.definitions[definition].steps[number]
    }

    pub(super) fn owner(&self, step: StepId) -> &Definition {
        &self.plan.definitions[step.0]
    }
}
