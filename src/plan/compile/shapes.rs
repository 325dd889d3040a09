//! A drive's *shape*: all that must be unchanged for it to keep running through a new version.
//!
//! Exported agents hold these hashes, so the text that is hashed never changes.

use foldhash::HashSet;

use crate::plan::expr::hash;
use crate::plan::model::{Drive, Plan, Run, Step, Target};

pub(super) struct Shapes {
    by_definition: Vec<u64>,
}

impl Shapes {
    pub fn new(plan: &Plan) -> Shapes {
        let of_definition = |definition| {
            let steps: Vec<String> = match definition {
                Target::Pattern(id) => plan.pattern_steps(id).map(|step| step_shape(plan, step)).collect(),
                _ => plan.runs(definition).map(|(_, run)| run_shape(plan, run)).collect(),
            };
            hash(&format!("{}\n{}", target_shape(plan, definition), steps.join("\n")))
        };
        Shapes { by_definition: plan.definitions().map(of_definition).collect() }
    }

    pub fn of(&self, plan: &Plan, drive: &Drive, reached: &HashSet<Target>) -> u64 {
        let definitions = reached.iter().filter_map(|target| plan.definition_number(*target));
        // A sum, since the order of the definitions in the file is no part of it.
        let steps = definitions.fold(0, |sum: u64, number| sum.wrapping_add(self.by_definition[number]));
        let (arbiter, layer) = (drive.arbiter.name(), &plan.layers[drive.layer].name);
        hash(&format!("{arbiter}\n{layer}\n{}\n{steps}", target_shape(plan, drive.target)))
    }
}

fn target_shape(plan: &Plan, target: Target) -> String {
    let kind = match target {
        Target::Action(_) => "action",
        Target::Competence(_) => "competence",
        Target::Pattern(_) => "pattern",
    };
    format!("{kind} {}", plan.target_name(target))
}

fn run_shape(plan: &Plan, run: Run) -> String {
    let scoping = run.scope.map_or("plain", |scope| if plan.scopes[scope].is_wait { "wait" } else { "scoped" });
    format!("{scoping} {}", target_shape(plan, run.target))
}

fn step_shape(plan: &Plan, step: Step) -> String {
    match step {
        Step::Run(run) => run_shape(plan, run),
        Step::Set { writes, .. } if plan.writes[writes].emit.is_some() => "emit".to_owned(),
        Step::Set { .. } => "set".to_owned(),
        Step::Check { .. } | Step::End => "check".to_owned(),
    }
}
