//! The agents that a plan's last batch named, in its order.

use foldhash::HashMap;

use super::matching::{Matching, clear_for};
use crate::engine::storage::{AgentMask, BLOCK, IdIndex, Seat};

#[derive(Debug, Default)]
pub struct BatchOrder {
    /// Little-endian, as they came. `None` before the first batch.
    ids: Option<Vec<[u8; 8]>>,
    /// `None` while position n is seat n, so that arrays can be copied whole.
    matching: Option<Matching>,
    /// While that is so: the seats whose agents have gone since.
    vacated: Vec<AgentMask>,
    /// Agents have come or gone since the ids were matched.
    outdated: bool,
}

impl BatchOrder {
    pub fn ids(&self) -> Option<&[[u8; 8]]> {
        self.ids.as_deref()
    }

    pub fn len(&self) -> usize {
        self.ids.as_ref().map_or(0, Vec::len)
    }

    pub fn matching(&self) -> Option<&Matching> {
        self.matching.as_ref()
    }

    /// By position.
    pub fn seats(&self) -> impl Iterator<Item = Seat> {
        (0..self.len()).map(|position| self.seat(position))
    }

    #[inline]
    pub fn seat(&self, position: usize) -> Seat {
        match &self.matching {
            Some(matching) => matching.seats()[position],
            None if self.names(position.into()) => position.into(),
            None => Seat::NOWHERE,
        }
    }

    /// Each id, and whether it is that of an agent of the plan.
    pub fn mentions(&self) -> impl Iterator<Item = (u64, bool)> {
        let ids = self.ids().unwrap_or_default().iter();
        ids.zip(self.seats()).map(|(id, seat)| (u64::from_le_bytes(*id), seat != Seat::NOWHERE))
    }

    #[inline]
    pub fn names(&self, seat: Seat) -> bool {
        let is_vacated = || self.vacated.get(seat.index() / BLOCK).is_some_and(|vacated| vacated.has(seat.index()));
        self.matching()
            .map_or_else(|| seat.index() < self.len() && !is_vacated(), |matching| matching.position(seat).is_some())
    }

    /// Every position that names a seat.
    #[cfg(feature = "protocol")]
    pub fn positions_of(&self, seat: Seat) -> impl Iterator<Item = usize> {
        let last = self.matching().map_or_else(|| self.names(seat).then_some(seat.index()), |it| it.position(seat));
        let earlier = self.matching().zip(last).into_iter().flat_map(|(it, last)| it.earlier_mentions(last as u32));
        last.into_iter().chain(earlier)
    }

    /// From a value for each seat, to one for each position.
    pub fn by_position<T: Copy>(&self, mut by_seat: Vec<T>, of_nobody: T) -> Vec<T> {
        if self.matching.is_none() && !self.outdated {
            by_seat.truncate(self.len());
            return by_seat;
        }
        self.seats().map(|seat| by_seat.get(seat.index()).copied().unwrap_or(of_nobody)).collect()
    }

    pub fn has_missing(&self) -> bool {
        self.matching().is_some_and(|matching| matching.missing() > 0)
    }

    pub fn has_repeats(&self) -> bool {
        self.matching().is_some_and(|matching| matching.repeats() > 0)
    }

    /// How many agents it names.
    pub fn named(&self) -> usize {
        self.len() - self.matching().map_or(0, |matching| matching.missing() + matching.repeats())
    }

    pub fn note_spawn(&mut self) {
        self.outdated |= self.has_missing();
    }

    pub fn note_despawn(&mut self, seat: Seat) {
        if self.names(seat) {
            self.outdated = true;
            match &mut self.matching {
                Some(matching) => matching.forget(seat),
                None => {
                    self.vacated.resize(self.len().div_ceil(BLOCK), AgentMask::NONE);
                    self.vacated[seat.index() / BLOCK] |= AgentMask::only(seat.index());
                }
            }
        }
    }

    /// Whether a batch with these ids, or with `None` for the same, needs no look-up.
    pub fn is_current(&self, ids: Option<&[[u8; 8]]>) -> bool {
        !self.outdated && self.ids.is_some() && ids.is_none_or(|ids| self.ids() == Some(ids))
    }

    /// Takes a new batch's ids, wherever their agents sit. Returns how many were not where the last had led it to expect.
    pub fn update(
        &mut self,
        new_ids: Option<&[[u8; 8]]>,
        seat_count: usize,
        population: u32,
        index: &IdIndex,
    ) -> usize {
        let mut matching = self.matching.take().unwrap_or_else(|| Matching::from_seats(self.seats().collect()));
        let ids = self.ids.get_or_insert_default();
        let strangers = matching.update(ids, new_ids.unwrap_or(ids), seat_count, population, index);
        if let Some(new_ids) = new_ids {
            clear_for(ids, new_ids.len());
            ids.extend_from_slice(new_ids);
        }
        self.matching = Some(matching).filter(|matching| !matching.is_in_seat_order());
        (self.vacated, self.outdated) = (Vec::new(), false);
        strangers
    }

    /// For the seats of two agents that it names once. Returns their ids.
    pub fn swap_seats(&mut self, one: Seat, other: Seat, seat_count: usize) -> [u64; 2] {
        let ids = self.ids.as_deref().unwrap_or_default();
        let matching = self.matching.get_or_insert_with(|| {
            let mut in_order = Matching::from_seats((0..ids.len()).map(Seat::from).collect());
            in_order.invert(seat_count);
            in_order
        });
        matching.swap_seats(one, other).map(|position| u64::from_le_bytes(ids[position]))
    }

    /// As [`Matching::swap_into_order`].
    pub fn swap_into_order(&mut self, most: usize) -> HashMap<u32, Seat> {
        let origins = self.matching.as_mut().map(|matching| matching.swap_into_order(most));
        self.matching.take_if(|matching| matching.is_in_seat_order());
        origins.unwrap_or_default()
    }

    /// How many of its positions name no agent now.
    pub fn gaps(&self) -> usize {
        match &self.matching {
            Some(matching) => matching.seats().iter().filter(|seat| **seat == Seat::NOWHERE).count(),
            None => self.vacated.iter().map(|vacated| vacated.count()).sum(),
        }
    }

    /// The positions at which these ids are not known to be in their seats. `None` if more than `most` of the
    /// last batch's are among them.
    pub fn displaced(&self, ids: &[[u8; 8]], most: usize) -> Option<Vec<u32>> {
        let old_ids = self.ids()?;
        let (mut displaced, kept) = (Vec::new(), ids.len().min(old_ids.len()));
        for (block, (ids, old_ids)) in ids[..kept].chunks(BLOCK).zip(old_ids.chunks(BLOCK)).enumerate() {
            let changed = AgentMask::from_answers(ids.iter().zip(old_ids).map(|(id, old)| id != old));
            let lanes = (changed | self.out_of_place(block)).lanes().take_while(|lane| *lane < ids.len());
            displaced.extend(lanes.map(|lane| (block * BLOCK + lane) as u32));
            if displaced.len() > most {
                return None;
            }
        }
        displaced.extend(kept as u32..ids.len() as u32);
        Some(displaced)
    }

    /// Of 64 positions, those whose agent is gone or has another seat.
    fn out_of_place(&self, block: usize) -> AgentMask {
        let Some(matching) = &self.matching else { return self.vacated.get(block).copied().unwrap_or_default() };
        let seats = matching.seats().iter().enumerate().skip(block * BLOCK).take(BLOCK);
        AgentMask::from_answers(seats.map(|(position, seat)| seat.index() != position))
    }

    /// For ids whose agents have all been given the seats of their positions.
    pub fn note_reseating(&mut self, new_ids: &[[u8; 8]], displaced: &[u32]) {
        let ids = self.ids.get_or_insert_default();
        ids.resize(new_ids.len(), [0; 8]);
        ids.shrink_to(2 * new_ids.len());
        for position in displaced {
            ids[*position as usize] = new_ids[*position as usize];
        }
        self.vacated.clear();
        (self.matching, self.outdated) = (None, false);
    }
}
