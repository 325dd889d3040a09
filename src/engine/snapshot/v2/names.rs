//! The tables before a plan's blocks, which say what each register and each number in them stands for.

use foldhash::HashMap;

use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::snapshot::masks::{misfit, require};
use crate::plan::Plan;
use crate::plan::model::{AnyStep, Kind, Refers};

/// The order of the tables of registers, and then of the registers in a block.
pub const KINDS: [Kind; Kind::ALL.len()] =
    [Kind::F32, Kind::F64, Kind::U16, Kind::U32, Kind::U64, Kind::Stamp, Kind::Flag];
const PARTS: [Refers; 4] = [Refers::Behaviour, Refers::PatternStep, Refers::Choice, Refers::Scope];

/// From a save's numbers to this release's.
pub struct Names {
    /// In the order of [`KINDS`]: each saved register's slot.
    pub slots: Vec<Vec<usize>>,
    /// In the order of [`PARTS`].
    parts: Vec<Vec<usize>>,
}

impl Names {
    /// `None` if the save's table has no such entry.
    pub fn renumber(&self, refers: Refers, saved: u64) -> Option<u64> {
        let Some(table) = PARTS.iter().position(|part| *part == refers) else { return Some(saved) };
        Some(*self.parts[table].get(usize::try_from(saved).ok()?)? as u64)
    }
}

fn register_names(plan: &Plan, kind: Kind) -> Vec<String> {
    plan.layout.of_kind(kind).iter().map(|it| plan.register_name(it.owner, it.field)).collect()
}

fn part_names(plan: &Plan, part: Refers) -> Vec<String> {
    let steps = |count, step: fn(usize) -> AnyStep| (0..count).map(|number| plan.step_name(step(number))).collect();
    match part {
        Refers::Nothing => Vec::new(),
        // Only the first three have no drive, and no register holds those.
        Refers::Behaviour => (plan.behaviours().iter().enumerate())
            .map(
                |(number, it)| {
                    if it.drive.is_empty() { number.to_string() } else { format!("{}\n{}", it.drive, it.action) }
                },
            )
            .collect(),
        Refers::PatternStep => steps(plan.steps.len(), |number| AnyStep::PatternStep(number.into())),
        Refers::Choice => steps(plan.choices.len(), |number| AnyStep::Choice(number.into())),
        Refers::Scope => plan.scopes.iter().map(|scope| plan.step_name(scope.step)).collect(),
    }
}

pub fn write_names(plan: &Plan, out: &mut Writer) {
    for names in
        KINDS.map(|kind| register_names(plan, kind)).into_iter().chain(PARTS.map(|part| part_names(plan, part)))
    {
        out.count(names.len());
        for name in &names {
            out.text(name);
        }
    }
}

pub fn read_names(plan: &Plan, input: &mut Reader) -> Result<Names, LoadError> {
    let slots = KINDS.iter().map(|kind| read_table(register_names(plan, *kind), input)).collect::<Result<_, _>>()?;
    let parts = PARTS.iter().map(|part| read_table(part_names(plan, *part), input)).collect::<Result<_, _>>()?;
    Ok(Names { slots, parts })
}

/// The position among `own` of each name in the table. None may come twice.
fn read_table(own: Vec<String>, input: &mut Reader) -> Result<Vec<usize>, LoadError> {
    let (count, mut numbers) = (input.count()?, own.into_iter().zip(0..).collect::<HashMap<String, usize>>());
    require(count <= numbers.len())?;
    (0..count).map(|_| numbers.remove(input.text()?).ok_or_else(misfit)).collect()
}
