//! From an agent's id to its seat.
//!
//! A table of our own, because the standard one takes twice the memory at a million agents, doubles again once
//! churn has filled it with tombstones, and cannot overlap the cache misses of many look-ups.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::ids::Seat;
use super::prefetch::stream_in;

/// How many ids to [`IdIndex::warm`] at a time: enough to keep the memory busy, few enough to stay in the cache.
pub const WARMED_AT_ONCE: usize = 128;

/// Seats are numbered across populations a page at a time, so that an address fits 32 bits.
const PAGE: u32 = 1024;
const VACANT: u32 = u32::MAX;

/// An agent's place: its plan's population, and its seat in that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub population: u32,
    pub seat: Seat,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
struct Slot {
    agent: u64,
    code: u32,
}

/// Linear probing, between a third and four fifths full.
#[derive(Debug, Default)]
pub struct IdIndex {
    slots: Vec<Slot>,
    agents: usize,
    hasher: RandomState,
    /// By page: its first seat.
    first_seats: Vec<Address>,
    /// By population: its pages, in order.
    pages: Vec<Vec<u32>>,
    spare_pages: Vec<u32>,
}

impl IdIndex {
    #[inline]
    pub fn get(&self, agent: u64) -> Option<Address> {
        self.find(agent).ok().map(|slot| self.decode(self.slots[slot].code))
    }

    /// Has the processor fetch these agents' slots all at once, for calls that would each wait for theirs.
    #[inline]
    pub fn warm(&self, agents: impl IntoIterator<Item = u64>) {
        let slots = agents.into_iter().filter_map(|agent| self.slots.get(self.home(agent)));
        std::hint::black_box(slots.fold(0, |all, slot| all ^ slot.code));
    }

    /// Fetches the whole table, if this many look-ups are going to need most of it.
    pub fn warm_for(&self, look_ups: usize) {
        if look_ups > self.agents / 4 {
            stream_in(&self.slots);
        }
    }

    /// The items in order, with their agents' slots fetched ahead.
    pub fn warming<'a, T>(&self, items: &'a [T], agent: impl Fn(&T) -> u64) -> impl Iterator<Item = &'a T> {
        items.chunks(WARMED_AT_ONCE).inspect(move |items| self.warm(items.iter().map(&agent))).flatten()
    }

    /// Asks for an address only if the agent is new, and says whether it was.
    pub fn insert(&mut self, agent: u64, address: impl FnOnce() -> Address) -> bool {
        self.reserve(1);
        let Err(slot) = self.find(agent) else { return false };
        self.slots[slot] = Slot { agent, code: self.encode(address()) };
        self.agents += 1;
        true
    }

    pub fn replace(&mut self, agent: u64, address: Address) {
        if let Ok(slot) = self.find(agent) {
            self.slots[slot].code = self.encode(address);
        }
    }

    /// Later slots close the gap, so a removal leaves nothing behind.
    pub fn remove(&mut self, agent: u64) -> Option<Address> {
        let mut gap = self.find(agent).ok()?;
        let address = self.decode(self.slots[gap].code);
        let mut slot = self.after(gap);
        while self.slots[slot].code != VACANT {
            if self.distance(self.home(self.slots[slot].agent), slot) >= self.distance(gap, slot) {
                self.slots[gap] = self.slots[slot];
                gap = slot;
            }
            slot = self.after(slot);
        }
        self.slots[gap].code = VACANT;
        self.agents -= 1;
        Some(address)
    }

    pub fn reserve(&mut self, more: usize) {
        if (self.agents + more) * 5 > self.slots.len() * 4 {
            self.rebuild(self.agents + more);
        }
    }

    pub fn shrink_if_sparse(&mut self) {
        if self.slots.len() > 3 * self.agents + 64 {
            self.rebuild(self.agents);
        }
    }

    /// For a population that has no agent past this many seats.
    pub fn release_seats(&mut self, population: u32, seats_kept: usize) {
        if let Some(pages) = self.pages.get_mut(population as usize) {
            self.spare_pages.extend(pages.drain(seats_kept.div_ceil(PAGE as usize).min(pages.len())..));
        }
    }

    /// Homes keep their order at any size, so this reads and writes memory from end to end.
    fn rebuild(&mut self, room_for: usize) {
        let old = std::mem::replace(&mut self.slots, vec![Slot { agent: 0, code: VACANT }; room_for * 3 / 2 + 8]);
        for taken in old.into_iter().filter(|slot| slot.code != VACANT) {
            let (Ok(slot) | Err(slot)) = self.find(taken.agent);
            self.slots[slot] = taken;
        }
    }

    /// The agent's slot, or else the one that it would take.
    #[inline]
    fn find(&self, agent: u64) -> Result<usize, usize> {
        let mut slot = self.home(agent);
        while let Some(taken) = self.slots.get(slot).filter(|slot| slot.code != VACANT) {
            if taken.agent == agent {
                return Ok(slot);
            }
            slot = self.after(slot);
        }
        Err(slot)
    }

    #[inline]
    fn home(&self, agent: u64) -> usize {
        ((u128::from(self.hasher.hash_one(agent)) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline]
    fn after(&self, slot: usize) -> usize {
        if slot + 1 == self.slots.len() { 0 } else { slot + 1 }
    }

    fn distance(&self, from: usize, to: usize) -> usize {
        if from <= to { to - from } else { to + self.slots.len() - from }
    }

    fn encode(&mut self, Address { population, seat: Seat(seat) }: Address) -> u32 {
        if self.pages.len() <= population as usize {
            self.pages.resize(population as usize + 1, Vec::new());
        }
        let pages = &mut self.pages[population as usize];
        while pages.len() <= (seat / PAGE) as usize {
            let first_seat = Address { population, seat: Seat(pages.len() as u32 * PAGE) };
            let page = self.spare_pages.pop().unwrap_or(self.first_seats.len() as u32);
            match self.first_seats.get_mut(page as usize) {
                Some(reused) => *reused = first_seat,
                None => self.first_seats.push(first_seat),
            }
            pages.push(page);
        }
        pages[(seat / PAGE) as usize] * PAGE + seat % PAGE
    }

    #[inline]
    fn decode(&self, code: u32) -> Address {
        let first = self.first_seats[(code / PAGE) as usize];
        Address { seat: Seat(first.seat.0 + code % PAGE), ..first }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn it_agrees_with_a_map_as_it_fills_and_empties() {
        let mut rng = fastrand::Rng::with_seed(1);
        for ids in [3, 40, 5000] {
            let (mut index, mut map) = (IdIndex::default(), HashMap::new());
            for step in 0..60_000 {
                // Around zero, so that 0 and u64::MAX come up.
                let agent = rng.u64(..ids).wrapping_sub(ids / 2);
                if rng.u32(..10) < [9, 5, 0][step / 10_000 % 3] {
                    let address = Address { population: rng.u32(..4), seat: Seat(rng.u32(..5000)) };
                    assert_eq!(index.insert(agent, || address), !map.contains_key(&agent));
                    map.entry(agent).or_insert(address);
                } else {
                    assert_eq!(index.remove(agent), map.remove(&agent));
                    index.shrink_if_sparse();
                }
                if step % 500 == 0 {
                    assert!(map.iter().all(|(agent, address)| index.get(*agent) == Some(*address)));
                }
            }
        }
    }

    #[test]
    fn churn_never_grows_it_and_emptying_shrinks_it() {
        let (mut index, address) = (IdIndex::default(), Address { population: 0, seat: Seat(0) });
        index.reserve(1000);
        let slots = index.slots.len();
        for agent in 0..200_000_u64 {
            index.remove(agent.wrapping_sub(1000));
            index.insert(agent, || address);
        }
        assert_eq!((index.agents, index.slots.len()), (1000, slots));
        (199_000..199_990).for_each(|agent| _ = index.remove(agent));
        index.shrink_if_sparse();
        assert!(index.slots.len() < 30 && index.get(199_995) == Some(address));
    }

    #[test]
    fn released_pages_serve_another_population() {
        let mut index = IdIndex::default();
        let (stays, goes) = (Address { population: 0, seat: Seat(1023) }, Address { population: 0, seat: Seat(3000) });
        let comes = Address { population: 1, seat: Seat(2000) };
        index.insert(1, || stays);
        index.insert(2, || goes);
        index.remove(2);
        index.release_seats(0, 1024);
        index.insert(3, || comes);
        assert_eq!((index.get(1), index.get(3), index.first_seats.len()), (Some(stays), Some(comes), 3));
    }
}
