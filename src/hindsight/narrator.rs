//! Tells one agent's tick in its plan's own words.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use super::error::Result;
use super::outline::{Node, Outline};
use super::sentences::{Evidence, Shown};
use crate::engine::{CloseUp, Fate, Gauge, GaugeKind, Note, Part, Reading, Rerun, part_of};
use crate::plan::expr::{Readable, Term};
use crate::plan::ids::DriveId;
use crate::plan::model::Target;
use crate::plan::tools::Study;
use crate::plan::{Plan, Worded};

/// For one version of one plan.
pub(crate) struct Narrator {
    of: Arc<Plan>,
    study: Study,
    pub outline: Outline,
    /// Each but the drives.
    places: HashMap<Part, Place>,
}

/// Where a part is in the outline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Rule(usize),
    Drive(DriveId),
    Definition(usize),
    Step(usize, usize),
}

pub(crate) struct Account {
    /// By piece.
    pub values: Vec<Shown>,
    pub remarks: Vec<Remark>,
    pub gauges: Vec<Gauge>,
}

pub(crate) struct Remark {
    pub drive: Option<DriveId>,
    pub place: Place,
    pub fate: Fate,
    /// If it was passed over, or has ended.
    pub reason: Option<String>,
}

impl Narrator {
    /// The one that is kept, or else a new one in its place. Also says whether it is new.
    pub fn for_plan<'k>(kept: &'k mut Option<Narrator>, plan: &Arc<Plan>) -> Result<(&'k Narrator, bool)> {
        let fitting = kept.take().filter(|it| Arc::ptr_eq(&it.of, plan) || it.of.source.has_texts_of(&plan.source));
        let is_new = fitting.is_none();
        Ok((kept.insert(fitting.map_or_else(|| Narrator::new(plan), Ok)?), is_new))
    }

    fn new(plan: &Arc<Plan>) -> Result<Narrator> {
        let (study, mut places) = (Study::of(&plan.source)?, HashMap::default());
        places.extend(plan.rules.iter().enumerate().map(|(number, it)| (Part::Writes(it.writes), Place::Rule(number))));
        for (number, definition) in plan.definitions().enumerate() {
            if let Target::Competence(id) = definition {
                places.insert(Part::Competence(id), Place::Definition(number));
            }
            let steps = plan.steps_of(definition).enumerate();
            places.extend(steps.map(|(position, step)| (part_of(plan, step), Place::Step(number, position))));
        }
        Ok(Narrator { of: plan.clone(), outline: Outline::of_study(&study), study, places })
    }

    pub fn place(&self, drive: Option<DriveId>, part: Part) -> Option<Place> {
        self.places.get(&part).copied().or(drive.map(Place::Drive))
    }

    pub fn node(&self, place: Place) -> &Node {
        match place {
            Place::Rule(number) => &self.outline.rules[number],
            Place::Drive(id) => &self.outline.drives[id].node,
            Place::Definition(number) => &self.outline.definitions[number].node,
            Place::Step(number, position) => &self.outline.definitions[number].steps[position],
        }
    }

    pub fn tell(&self, close_up: &CloseUp) -> Account {
        let (rerun, gauges, pieces) = (Rerun::new(close_up, &self.study.plan), close_up.gauges(), self.study.pieces());
        let by_state = vec![OnceCell::new(); rerun.state_count()];
        let values_in = |state: usize| -> &Vec<Shown> {
            by_state[state].get_or_init(|| {
                let readings = rerun.read(state, pieces.iter().map(|piece| piece.value));
                readings.into_iter().zip(pieces).map(|(reading, piece)| self.shown(reading, piece.value)).collect()
            })
        };
        // Memory can change within a tick, so each part has the values that it was judged by.
        let (mut values, mut remarks) = (values_in(rerun.selection).clone(), Vec::new());
        for &Note { drive, part, fate, state, .. } in &rerun.notes {
            let Some(place) = self.place(drive, part) else { continue };
            let node = self.node(place);
            for clause in &node.clauses {
                match fate {
                    Fate::Done if clause.pieces_if_done.len() == clause.pieces.len() => values[clause.pieces.clone()]
                        .clone_from_slice(&values_in(rerun.selection)[clause.pieces_if_done.clone()]),
                    Fate::Done => {}
                    _ => values[clause.pieces.clone()].clone_from_slice(&values_in(state)[clause.pieces.clone()]),
                }
            }
            let cooling =
                gauges.iter().find(|it| it.part == part && it.kind == GaugeKind::Ready).map_or(0, |it| it.value);
            let cooling_seconds = cooling as f64 / f64::from(close_up.seed_and_tick_rate.1);
            let reason = Evidence { node, pieces, values: values_in(state), cooling_seconds }.sentence(fate);
            remarks.push(Remark { drive, place, fate, reason });
        }
        Account { values, remarks, gauges }
    }

    fn shown(&self, reading: Reading, readable: Readable) -> Shown {
        let number = match reading {
            Reading::Truth(holds) => return Shown::Truth(holds),
            Reading::Id(0) => return Shown::Other("nobody".to_owned(), false),
            Reading::Id(id) => return Shown::Other(format!("#{id}"), true),
            Reading::Number(number) => number,
        };
        let sense = match readable {
            Readable::Number(formula) => match self.study.plan.program.formula(formula) {
                [Term::Sense(sense)] => Some(&self.study.plan.senses()[usize::from(*sense)]),
                _ => None,
            },
            _ => None,
        };
        match sense.map_or(Worded::Number(number), |sense| sense.worded(number)) {
            Worded::Name(name) => Shown::Other(format!("'{name}'"), number != 0.0),
            Worded::Truth(holds) => Shown::Truth(holds),
            Worded::Number(number) => Shown::Other(number.to_string(), number != 0.0),
        }
    }
}
