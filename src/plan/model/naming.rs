//! What each register and each part of a plan is called. No name in a plan holds a line break, so that parts them.
//!
//! Format 2 and exported agents hold these names, so they never change.

use super::layout::{Declaration, Kind, Owner, Refers};
use super::plan::{Behaviour, Plan};
use super::state_names::{NameTable, StateNames};
use super::steps::{AnyStep, Cooldown};
use crate::plan::ids::DriveId;

impl Plan {
    pub(crate) fn state_names(&self) -> &StateNames {
        self.state_names.get_or_init(|| StateNames {
            registers: Kind::ALL
                .map(|kind| self.layout.of_kind(kind).iter().map(|it| self.register_name(it)).collect()),
            parts: Refers::ALL.map(|part| self.part_names(part)),
        })
    }

    fn step_name(&self, step: AnyStep) -> String {
        let (owner, position) = self.position_of(step);
        format!("{}\n{position}", self.target_name(owner))
    }

    fn part_names(&self, part: Refers) -> NameTable {
        let steps = |count, step: fn(usize) -> AnyStep| (0..count).map(|number| self.step_name(step(number))).collect();
        // Only the first three have no drive, and no register holds those.
        let behaviour = |(number, Behaviour { drive, action, .. }): (usize, &Behaviour)| {
            if drive.is_empty() { number.to_string() } else { format!("{drive}\n{action}") }
        };
        match part {
            Refers::Nothing => NameTable::default(),
            Refers::Behaviour => self.behaviours.iter().enumerate().map(behaviour).collect(),
            Refers::PatternStep => steps(self.steps.len(), |number| AnyStep::PatternStep(number.into())),
            Refers::Choice => steps(self.choices.len(), |number| AnyStep::Choice(number.into())),
            Refers::Scope => self.scopes.iter().map(|scope| self.step_name(scope.step)).collect(),
        }
    }

    fn register_name(&self, Declaration { owner, field, .. }: &Declaration) -> String {
        let drive = |id: DriveId| format!("{}\n{}", self.drives[id].name, self.drives[id].arbiter.name());
        let cooling = |cooldown: &Option<Cooldown>| cooldown.as_ref().map(|it| it.name.clone()).unwrap_or_default();
        let owner = match *owner {
            Owner::Sense(sense) => self.senses[usize::from(sense)].name.clone(),
            Owner::Id(id) => self.ids[usize::from(id)].name.clone(),
            Owner::Layer(id) => self.layers[id].name.clone(),
            Owner::Sample(id) => self.program.samples()[id].text.clone(),
            Owner::Doing(id) => self.program.doing()[id].clone(),
            Owner::Rule(number) => cooling(&self.rules[number].cooldown),
            Owner::Scope(id) => cooling(&self.scopes[id].cooldown),
            Owner::Competence(id) => self.competences[id].name.clone(),
            Owner::Drive(id) => drive(id),
            Owner::Level(id, depth) => format!("{}\n{depth}", drive(id)),
            Owner::Counter(id, depth, step) => {
                format!("{}\n{depth}\n{}", drive(id), self.step_name(AnyStep::Choice(step)))
            }
            Owner::Argument(id, depth, position) => {
                format!("{}\n{depth}\n{}", drive(id), self.drives[id].levels[depth].arguments[position].0)
            }
            Owner::Ticket(id) => {
                format!("{}\n{}", drive(id), self.drives[id].slot.map_or("", |slot| &self.slots[slot].name))
            }
        };
        format!("{field}\n{owner}")
    }
}
