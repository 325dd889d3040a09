//! One register's values for a whole shard, block by block.

use super::cells::Cell;
use super::ids::{BlockId, ShardSeat};
use super::mask::{AgentMask, BLOCK};
use super::sparse::Sparse;

/// What can be done to a register without knowing what it means.
pub trait Column: Default {
    /// Adds blocks, of agents at `start`, until there are this many.
    fn grow(&mut self, _blocks: usize, _start: f64) {}
    fn spawn(&mut self, _seat: ShardSeat, _start: f64) {}
    /// Takes these agents' values away, if they can be without one.
    fn clear(&mut self, _block: BlockId, _agents: AgentMask) {}
    /// Into a free seat.
    fn copy_agent(&mut self, seat: ShardSeat, source: &Self, source_seat: ShardSeat);
    /// Replaces each value, if every agent has one.
    fn map_numbers(&mut self, _new_value: impl Fn(f64) -> f64) {}
    /// Replaces each value that is the number of something, or takes it away.
    fn renumber(&mut self, _new_number: impl Fn(usize) -> Option<usize>) {}
    /// One agent's value, whatever its type. That of a number is the bits of an `f64`.
    fn bits(&self, seat: ShardSeat, now: u64) -> Option<u64>;
    /// The reverse of `bits`. It ignores what the register cannot hold.
    fn set_bits(&mut self, seat: ShardSeat, bits: u64, now: u64);
    /// Has the processor fetch it ahead of a tick, if it is too short for that to happen by itself.
    fn warm(&self) {}
    /// The most that a block can come to take.
    fn block_bytes(varies: bool) -> usize;
}

/// A ramp's activation or a count of ticks, which every agent has.
#[derive(Debug, Default)]
pub struct Dense(pub Vec<[f64; BLOCK]>);

impl Column for Dense {
    fn grow(&mut self, blocks: usize, start: f64) {
        self.0.resize(blocks, [start; BLOCK]);
    }

    #[inline]
    fn spawn(&mut self, seat: ShardSeat, start: f64) {
        self.0.as_flattened_mut()[seat] = start;
    }

    #[inline]
    fn copy_agent(&mut self, seat: ShardSeat, source: &Self, source_seat: ShardSeat) {
        self.spawn(seat, source.0.as_flattened()[source_seat]);
    }

    fn map_numbers(&mut self, new_value: impl Fn(f64) -> f64) {
        for value in self.0.as_flattened_mut() {
            *value = new_value(*value);
        }
    }

    fn bits(&self, seat: ShardSeat, _: u64) -> Option<u64> {
        Some(self.0.as_flattened()[seat].to_bits())
    }

    fn set_bits(&mut self, seat: ShardSeat, bits: u64, _: u64) {
        if !f64::from_bits(bits).is_nan() {
            self.spawn(seat, f64::from_bits(bits));
        }
    }

    fn block_bytes(_varies: bool) -> usize {
        size_of::<[f64; BLOCK]>()
    }
}

/// A value that an agent may lack. It takes no memory until it is first written.
#[derive(Debug, Default)]
pub struct Optional<C>(Vec<C>);

impl<C: Cell> Optional<C> {
    #[inline(always)]
    pub fn at(&self, block: BlockId) -> &C {
        self.0.get(block.index()).unwrap_or(C::vacant())
    }

    /// This makes room for the block, so call it only with something to keep.
    #[inline(always)]
    pub fn at_mut(&mut self, block: BlockId) -> &mut C {
        if self.0.len() <= block.index() {
            self.make_room(block);
        }
        &mut self.0[block]
    }

    /// For a block in which no agent has a value yet.
    pub fn put(&mut self, block: BlockId, values: C) {
        if values.holders().any() {
            *self.at_mut(block) = values;
        }
    }

    #[cold]
    fn make_room(&mut self, block: BlockId) {
        // Doubling from any other length would overshoot a full shard.
        let length = block.index() + 1;
        self.0.reserve_exact(length.next_power_of_two() - self.0.len());
        self.0.resize_with(length, C::default);
    }

    pub fn cells(&self) -> &[C] {
        &self.0
    }

    pub fn cells_mut(&mut self) -> &mut [C] {
        &mut self.0
    }
}

impl<T: Copy + Ord> Optional<Sparse<T>>
where
    Sparse<T>: Cell,
{
    /// Gives these agents a value, or takes theirs away.
    #[inline(always)]
    pub fn assign(&mut self, block: BlockId, agents: AgentMask, value: Option<T>) {
        match value {
            _ if agents.is_empty() => {}
            Some(value) => self.at_mut(block).set(agents, value),
            None => self.clear(block, agents),
        }
    }

    /// As `assign`. Returns the agents for which that changed anything.
    #[inline(always)]
    pub fn replace(&mut self, block: BlockId, agents: AgentMask, value: Option<T>) -> AgentMask {
        let old = self.at(block);
        let changing = agents & value.map_or(old.present(), |value| !old.matching(agents, |it| it == value));
        self.assign(block, changing, value);
        changing
    }
}

impl Optional<Sparse<u64>> {
    /// For a register of ids, in which none is no value. Returns whether that changed it.
    #[inline]
    pub fn set_id(&mut self, block: BlockId, lane: usize, id: u64) -> bool {
        let is_new = self.at(block).get(lane).unwrap_or(0) != id;
        if is_new {
            self.assign(block, AgentMask::only(lane), Some(id).filter(|id| *id != 0));
        }
        is_new
    }
}

impl Optional<AgentMask> {
    #[inline(always)]
    pub fn raise(&mut self, block: BlockId, agents: AgentMask) {
        if agents.any() {
            *self.at_mut(block) |= agents;
        }
    }
}

impl<C: Cell> Column for Optional<C> {
    #[inline(always)]
    fn clear(&mut self, block: BlockId, agents: AgentMask) {
        if let Some(cell) = self.0.get_mut(block.index()) {
            cell.remove(agents);
        }
    }

    #[inline]
    fn copy_agent(&mut self, seat: ShardSeat, source: &Self, source_seat: ShardSeat) {
        let source = source.at(source_seat.block());
        if source.holders().has(source_seat.lane()) {
            self.at_mut(seat.block()).copy_lane(seat.lane(), source, source_seat.lane());
        }
    }

    fn renumber(&mut self, new_number: impl Fn(usize) -> Option<usize>) {
        for cell in &mut self.0 {
            cell.renumber(&new_number);
        }
    }

    fn bits(&self, seat: ShardSeat, now: u64) -> Option<u64> {
        self.at(seat.block()).bits(seat.lane(), now)
    }

    fn set_bits(&mut self, seat: ShardSeat, bits: u64, now: u64) {
        self.at_mut(seat.block()).set_bits(seat.lane(), bits, now);
    }

    #[inline]
    fn warm(&self) {
        std::hint::black_box(self.0.iter().fold(AgentMask::NONE, |all, cell| all | cell.holders()));
    }

    fn block_bytes(varies: bool) -> usize {
        size_of::<C>() + if varies { BLOCK * C::AGENT_BYTES } else { 0 }
    }
}
