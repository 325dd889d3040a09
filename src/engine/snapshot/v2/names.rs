//! The tables before a plan's blocks, which say what each register and each number in them stands for.

use foldhash::HashSet;

use crate::engine::api::LoadError;
use crate::engine::snapshot::bytes::{Reader, Writer};
use crate::engine::snapshot::masks::misfit;
use crate::plan::Plan;
use crate::plan::model::{Kind, NameTable, Refers};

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

pub fn write_names(plan: &Plan, out: &mut Writer) {
    let own = plan.state_names();
    for NameTable { names, .. } in
        KINDS.map(|kind| own.registers(kind)).into_iter().chain(PARTS.map(|part| own.parts(part)))
    {
        out.list(names, |out, name| out.text(name));
    }
}

pub fn read_names(plan: &Plan, input: &mut Reader) -> Result<Names, LoadError> {
    let own = plan.state_names();
    let slots = KINDS.iter().map(|kind| read_table(own.registers(*kind), input)).collect::<Result<_, _>>()?;
    let parts = PARTS.iter().map(|part| read_table(own.parts(*part), input)).collect::<Result<_, _>>()?;
    Ok(Names { slots, parts })
}

/// The position among `own` of each name in the table. None may come twice.
fn read_table(own: &NameTable, input: &mut Reader) -> Result<Vec<usize>, LoadError> {
    let mut seen = HashSet::default();
    input.list(|input| own.number(input.text()?).filter(|number| seen.insert(*number)).ok_or_else(misfit))
}
