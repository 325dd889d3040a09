//! The names by which state outlives one compiled plan: in format 2, through a new version, and between worlds.

use foldhash::HashMap;

use super::layout::{Kind, Refers};

/// Some names, and the number of each.
#[derive(Debug, Default)]
pub(crate) struct NameTable {
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl NameTable {
    pub fn number(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }
}

impl FromIterator<String> for NameTable {
    fn from_iter<T: IntoIterator<Item = String>>(names: T) -> NameTable {
        let names = Vec::from_iter(names);
        NameTable { numbers: names.iter().cloned().zip(0..).collect(), names }
    }
}

#[derive(Debug)]
pub(crate) struct StateNames {
    pub(super) registers: [NameTable; Kind::ALL.len()],
    pub(super) parts: [NameTable; Refers::ALL.len()],
}

impl StateNames {
    /// By slot.
    pub fn registers(&self, kind: Kind) -> &NameTable {
        &self.registers[kind as usize]
    }

    /// Of the parts of the plan that a register's value can be the number of.
    pub fn parts(&self, refers: Refers) -> &NameTable {
        &self.parts[refers as usize]
    }
}
