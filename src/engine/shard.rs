//! Some of one plan's agents, stored by column, behind one lock.

use fearless_simd::{Level, dispatch};

use super::SignalKind;
use super::catalog::VersionedPlan;
use super::drive::DriveLanes;
use super::frame::Values;
use super::kernels;
use super::lanes::{BLOCK, Lanes, lane};
use super::matching::{Matching, NOWHERE};
use super::trace::BlockEvent;
use crate::plan::model::{Arbiter, IDLE};

/// One value for each seat, block by block.
pub(super) type Column<T> = Vec<[T; BLOCK]>;

#[derive(Debug)]
pub(super) struct Shard {
    pub plan: VersionedPlan,
    /// The last tick that it was stepped on.
    pub tick: u64,
    pub blocks: Vec<Block>,
    pub ids: Column<u64>,
    pub behaviours: Column<u16>,
    /// Recent changes of drive. Only for people to see, so not saved.
    pub switches: Column<u8>,
    pub senses: Vec<Column<f32>>,
    /// By drive; empty for a drive with no ramp.
    pub activations: Vec<Column<f64>>,
    /// Block by block, and drive by drive within each.
    pub drives: Vec<DriveLanes>,
    /// Of the latest tick. Not saved either.
    pub events: Vec<BlockEvent>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block {
    pub live: Lanes,
    pub finished: Lanes,
    pub idle: Lanes,
    pub started: Lanes,
    /// An action started or the status changed.
    pub changed: Lanes,
}

impl Block {
    pub fn flags(&mut self) -> [&mut Lanes; 5] {
        let Block { live, finished, idle, started, changed } = self;
        [live, finished, idle, started, changed]
    }
}

/// What a frame asks of one shard, apart from its batch. Seats count from the shard's first.
#[derive(Debug, Default)]
pub(super) struct Orders {
    pub despawn: Vec<u32>,
    /// Seat, sense and value.
    pub senses: Vec<(u32, u16, f32)>,
    pub signals: Vec<ShardSignal>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ShardSignal {
    pub seat: u32,
    pub kind: SignalKind,
    pub drive: Option<u16>,
    pub answers: u64,
}

impl Shard {
    pub fn new(plan: VersionedPlan, tick: u64) -> Shard {
        Shard {
            tick,
            blocks: Vec::new(),
            ids: Vec::new(),
            behaviours: Vec::new(),
            switches: Vec::new(),
            senses: vec![Vec::new(); plan.plan.senses().len()],
            activations: vec![Vec::new(); plan.plan.drives.len()],
            drives: Vec::new(),
            events: Vec::new(),
            plan,
        }
    }

    /// Adds empty blocks until there are this many.
    pub fn grow(&mut self, blocks: usize) {
        if blocks <= self.blocks.len() {
            return;
        }
        let plan = &self.plan.plan;
        self.blocks.resize(blocks, Block::default());
        self.ids.resize(blocks, [0; BLOCK]);
        self.behaviours.resize(blocks, [IDLE; BLOCK]);
        self.switches.resize(blocks, [0; BLOCK]);
        self.drives.resize(blocks * plan.drives.len(), DriveLanes::default());
        for (column, sense) in self.senses.iter_mut().zip(plan.senses()) {
            column.resize(blocks, [sense.start; BLOCK]);
        }
        for (column, drive) in self.activations.iter_mut().zip(&plan.drives) {
            if drive.arbiter == Arbiter::Ramp {
                column.resize(blocks, [drive.ramp.base; BLOCK]);
            }
        }
    }

    pub fn states(&self, block: usize) -> &[DriveLanes] {
        let count = self.plan.plan.drives.len();
        &self.drives[block * count..][..count]
    }

    pub fn despawn(&mut self, seat: usize) {
        let (number, gone) = (seat / BLOCK, lane(seat));
        self.blocks[number].flags().into_iter().for_each(|flag| *flag &= !gone);
        let count = self.plan.plan.drives.len();
        self.drives[number * count..][..count].iter_mut().for_each(|state| state.reset(gone));
    }

    pub fn spawn(&mut self, seat: usize, agent: u64) {
        let (number, index) = (seat / BLOCK, seat % BLOCK);
        self.blocks[number].live |= lane(index);
        self.ids[number][index] = agent;
        self.switches[number][index] = 0;
        for (column, sense) in self.senses.iter_mut().zip(self.plan.plan.senses()) {
            column[number][index] = sense.start;
        }
        for (column, drive) in self.activations.iter_mut().zip(&self.plan.plan.drives) {
            if let Some(activations) = column.get_mut(number) {
                activations[index] = drive.ramp.base;
            }
        }
    }

    /// Takes this shard's part of a batch's column, and says whether it met a NaN.
    pub fn write_column(
        &mut self,
        level: Level,
        sense: u16,
        values: &Values,
        matching: Option<&Matching>,
        first_seat: usize,
    ) -> bool {
        let senses = self.senses[usize::from(sense)].as_flattened_mut();
        let positions = matching.and_then(|matching| matching.positions().get(first_seat..)).unwrap_or_default();
        match (values, matching) {
            (Values::Floats(bytes), None) => {
                let values = bytes.as_chunks().0.get(first_seat..).unwrap_or_default();
                dispatch!(level, _simd => kernels::copy_numbers(senses, values))
            }
            (Values::Floats(bytes), Some(matching)) => gather_numbers(senses, bytes.as_chunks().0, positions, matching),
            (Values::Bools(bytes), None) => {
                let values = bytes.get(first_seat..).unwrap_or_default();
                dispatch!(level, _simd => senses.iter_mut().zip(values).for_each(|(sense, value)| *sense = f32::from(*value != 0)));
                false
            }
            (Values::Bools(bytes), Some(_)) => {
                for (sense, position) in senses.iter_mut().zip(positions).filter(|(_, position)| **position != NOWHERE)
                {
                    *sense = f32::from(bytes[*position as usize] != 0);
                }
                false
            }
        }
    }

    /// Copies the decisions out, seat by seat.
    pub fn read_decisions(&self, behaviours: &mut [[u16; BLOCK]], started: &mut [[u8; BLOCK]]) {
        behaviours[..self.behaviours.len()].copy_from_slice(&self.behaviours);
        self.blocks.iter().zip(started).for_each(|(block, started)| kernels::spread(block.started, started));
    }
}

fn gather_numbers(senses: &mut [f32], values: &[[u8; 4]], positions: &[u32], matching: &Matching) -> bool {
    let mut saw_nan = false;
    for (sense, position) in senses.iter_mut().zip(positions) {
        let Some(value) = values.get(*position as usize).map(|value| f32::from_le_bytes(*value)) else { continue };
        if value.is_nan() {
            saw_nan = true;
            let mut earlier = matching.earlier_mentions(*position).map(|earlier| f32::from_le_bytes(values[earlier]));
            *sense = earlier.find(|value| !value.is_nan()).unwrap_or(*sense);
        } else {
            *sense = value;
        }
    }
    saw_nan
}
