//! Some of one plan's agents, stored by column.

use super::drive_state::{DriveFlags, DriveState};
use super::ids::{BlockId, ShardSeat};
use super::mask::{AgentMask, BLOCK};
use super::prefetch::prefetch;
use super::registers::Registers;
use crate::engine::api::VersionedPlan;
use crate::plan::Plan;
use crate::plan::ids::DriveId;
use crate::plan::model::{IDLE, Register};

#[derive(Debug)]
pub struct Shard {
    pub plan: VersionedPlan,
    /// The last tick that it was stepped on.
    pub tick: u64,
    pub blocks: Vec<BlockFlags>,
    pub ids: Vec<[u64; BLOCK]>,
    /// The latest decisions of the main layer.
    pub behaviours: Vec<[u16; BLOCK]>,
    /// Recent changes of drive. Only for people to see, so not saved.
    pub switches: Vec<[u8; BLOCK]>,
    /// Block by block, and drive by drive within each.
    pub drive_flags: Vec<DriveFlags>,
    /// In the same order: for whom each of a drive's `watched` conditions held, when it last looked.
    pub watched: Vec<AgentMask>,
    pub registers: Registers,
    /// Of the latest tick. Not saved either.
    pub events: Vec<BlockEvent>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockFlags {
    /// The seats that are taken.
    pub live: AgentMask,
    pub finished: AgentMask,
    /// These three are of the main layer.
    pub idle: AgentMask,
    /// An action started on the latest tick.
    pub started: AgentMask,
    /// An action started or the status changed.
    pub changed: AgentMask,
    pub paused: AgentMask,
    /// The frame in hand has done something to them that makes them count as changed, in every layer.
    pub touched: AgentMask,
}

impl BlockFlags {
    /// Those that take part in a tick.
    #[inline(always)]
    pub fn running(&self) -> AgentMask {
        self.live & !self.finished & !self.paused
    }

    fn masks(&mut self) -> [&mut AgentMask; 7] {
        let BlockFlags { live, finished, idle, started, changed, paused, touched } = self;
        [live, finished, idle, started, changed, paused, touched]
    }
}

/// Something that can befall a drive, whether by a signal or by a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriveEvent {
    Goal,
    Interrupted,
    Cancelled,
    GaveUp,
}

impl DriveEvent {
    pub const ALL: [DriveEvent; 4] = [Self::Goal, Self::Interrupted, Self::Cancelled, Self::GaveUp];
}

/// What befell one drive of some agents of one block.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only Watch reads these"))]
pub struct BlockEvent {
    pub block: BlockId,
    pub drive: DriveId,
    pub event: DriveEvent,
    pub agents: AgentMask,
}

impl Shard {
    pub fn new(plan: VersionedPlan, tick: u64) -> Shard {
        Shard {
            tick,
            blocks: Vec::new(),
            ids: Vec::new(),
            behaviours: Vec::new(),
            switches: Vec::new(),
            drive_flags: Vec::new(),
            watched: Vec::new(),
            registers: Registers::new(&plan.plan.layout),
            events: Vec::new(),
            plan,
        }
    }

    /// Adds empty blocks until there are this many.
    pub fn grow(&mut self, blocks: usize) {
        if blocks <= self.blocks.len() {
            return;
        }
        self.blocks.resize(blocks, BlockFlags::default());
        self.ids.resize(blocks, [0; BLOCK]);
        self.behaviours.resize(blocks, [IDLE; BLOCK]);
        self.switches.resize(blocks, [0; BLOCK]);
        self.drive_flags.resize(blocks * self.plan.plan.drives.len(), DriveFlags::default());
        self.watched.resize(blocks * self.plan.plan.layout.watched, AgentMask::NONE);
        self.registers.grow(&self.plan.plan.layout, blocks);
    }

    /// Whether this agent has this seat.
    pub fn has(&self, agent: u64, seat: ShardSeat) -> bool {
        let is_taken = self.blocks.get(seat.block().index()).is_some_and(|status| status.live.has(seat.lane()));
        is_taken && self.ids.as_flattened()[seat] == agent
    }

    /// A block's part of `drive_flags`.
    #[inline]
    pub fn drives_of(&self, block: BlockId) -> std::ops::Range<usize> {
        let count = self.plan.plan.drives.len();
        block.index() * count..(block.index() + 1) * count
    }

    /// In the plan's order.
    pub fn drive_states(&self, block: BlockId) -> impl Iterator<Item = DriveState<'_>> {
        let drives = self.drive_flags[self.drives_of(block)].iter().zip(&self.plan.plan.layout.drives);
        drives.map(move |(flags, declared)| DriveState { flags, declared, registers: &self.registers, block })
    }

    /// Has the processor begin to fetch a block's state. It is in more columns than the processor would follow by itself.
    #[inline]
    pub fn prefetch(&self, block: BlockId, cached_senses: usize) {
        if self.blocks.get(block.index()).is_some_and(|status| status.running().any()) {
            for flags in &self.drive_flags[self.drives_of(block)] {
                prefetch(flags);
            }
            prefetch(&self.behaviours[block]);
            prefetch(&self.switches[block]);
            self.registers.prefetch(block, cached_senses);
        }
    }

    /// For an id that the game sets, which an action may be following.
    #[inline]
    pub fn set_id(&mut self, register: Register<u64>, seat: ShardSeat, id: u64) {
        if self.registers[register].set_id(seat.block(), seat.lane(), id) {
            self.unsettle(seat.block(), seat.mask());
        }
    }

    /// Has these agents searched for again, in every drive.
    #[inline]
    pub fn unsettle(&mut self, block: BlockId, agents: AgentMask) {
        let drives = self.drives_of(block);
        for flags in &mut self.drive_flags[drives] {
            flags.steady &= !agents;
        }
    }

    pub fn spawn(&mut self, seat: ShardSeat, agent: u64) {
        self.blocks[seat.block()].live |= seat.mask();
        self.ids.as_flattened_mut()[seat] = agent;
        self.behaviours.as_flattened_mut()[seat] = IDLE;
        self.switches.as_flattened_mut()[seat] = 0;
        self.registers.spawn(&self.plan.plan.layout, seat);
    }

    pub fn despawn(&mut self, seat: ShardSeat) {
        for mask in self.blocks[seat.block()].masks() {
            *mask &= !seat.mask();
        }
        self.unsettle(seat.block(), seat.mask());
        let drives = self.drives_of(seat.block());
        for flags in &mut self.drive_flags[drives] {
            for mask in flags.masks() {
                *mask &= !seat.mask();
            }
        }
        self.registers.despawn(seat);
    }

    /// Into a free seat, from a shard of the same plan.
    pub fn copy_agent(&mut self, seat: ShardSeat, source: &Shard, from: ShardSeat) {
        let mut source_block = source.blocks[from.block()];
        for (mask, source) in self.blocks[seat.block()].masks().into_iter().zip(source_block.masks()) {
            mask.copy_lane(seat.lane(), *source, from.lane());
        }
        self.ids.as_flattened_mut()[seat] = source.ids.as_flattened()[from];
        self.behaviours.as_flattened_mut()[seat] = source.behaviours.as_flattened()[from];
        self.switches.as_flattened_mut()[seat] = source.switches.as_flattened()[from];
        let (drives, source_drives) = (self.drives_of(seat.block()), source.drives_of(from.block()));
        for (flags, source) in self.drive_flags[drives].iter_mut().zip(&source.drive_flags[source_drives]) {
            flags.copy_lane(seat.lane(), *source, from.lane());
        }
        self.registers.copy_agent(seat, &source.registers, from);
    }

    /// A copy of one agent, in the first seat of a shard of its own.
    #[cfg(feature = "server")]
    pub fn alone(&self, seat: ShardSeat) -> Shard {
        let mut alone = Shard::new(self.plan.clone(), self.tick);
        alone.grow(1);
        alone.copy_agent(ShardSeat(0), self, seat);
        alone
    }

    /// The most that a block of this plan's agents can come to take.
    pub fn block_bytes(plan: &Plan) -> usize {
        let per_drive = size_of::<DriveFlags>() + DriveEvent::ALL.len() * size_of::<BlockEvent>();
        let per_agent = size_of::<u64>() + size_of::<u16>() + size_of::<u8>();
        let watched = plan.layout.watched * size_of::<AgentMask>();
        BLOCK * per_agent + plan.drives.len() * per_drive + watched + Registers::block_bytes(&plan.layout)
    }
}
