//! Which seat each position of a batch stands for, where the two are not in the same order.

use foldhash::HashMap;

use crate::engine::storage::{IdIndex, Seat, WARMED_AT_ONCE};

const NOWHERE: Seat = Seat::NOWHERE;
/// In place of a position, for a seat that the batch does not name.
const UNNAMED: u32 = u32::MAX;

/// How many agents in a row a batch can leave out, and the stretch after them still be found.
const LONGEST_GAP: usize = 1024;

#[derive(Debug, Default)]
pub struct Matching {
    /// By position in the batch.
    seats: Vec<Seat>,
    /// By seat: the last position that names it.
    positions: Vec<u32>,
    /// For a position that repeats an agent, the one before that names it.
    earlier: HashMap<u32, u32>,
    missing: usize,
    /// How many positions are not for the seat after their neighbour's.
    jumps: usize,
}

impl Matching {
    /// Only `seats` is filled in, so call `update` or `invert` before anything else.
    pub fn from_seats(seats: Vec<Seat>) -> Matching {
        Matching { seats, ..Matching::default() }
    }

    pub fn seats(&self) -> &[Seat] {
        &self.seats
    }

    pub fn positions(&self) -> &[u32] {
        &self.positions
    }

    /// The last that names it.
    pub fn position(&self, seat: Seat) -> Option<usize> {
        self.positions.get(seat.index()).filter(|position| **position != UNNAMED).map(|position| *position as usize)
    }

    /// How many ids matched no agent of the plan.
    pub fn missing(&self) -> usize {
        self.missing
    }

    pub fn repeats(&self) -> usize {
        self.earlier.len()
    }

    pub fn is_in_seat_order(&self) -> bool {
        self.jumps == 0 && self.seats.first().is_none_or(|first| *first == Seat(0))
    }

    /// Going through the seats means reading all over the batch.
    pub fn is_scattered(&self) -> bool {
        self.jumps > self.seats.len() / 8
    }

    /// Returns the positions that they had. Each must be named once.
    pub fn swap_seats(&mut self, one: Seat, other: Seat) -> [usize; 2] {
        let positions = [one, other].map(|seat| self.positions[seat] as usize);
        self.positions.swap(one.index(), other.index());
        self.seats.swap(positions[0], positions[1]);
        // No more than an estimate is needed until the next update, so long as it is not 0.
        self.jumps = self.jumps.max(1);
        positions
    }

    /// Gives up to `most` more positions their own seats, by swapping. It must name every agent once.
    ///
    /// Returns each position whose seat has been touched, with the one that it had.
    pub fn swap_into_order(&mut self, most: usize) -> HashMap<u32, Seat> {
        let (mut origins, mut left) = (HashMap::default(), most);
        for position in 0..self.seats.len() as u32 {
            let from = self.seats[position as usize];
            if from == Seat(position) {
                continue;
            }
            origins.entry(position).or_insert(from);
            self.seats[position as usize] = Seat(position);
            let ousted = std::mem::replace(&mut self.positions[position as usize], position);
            self.positions[from] = ousted;
            if ousted != UNNAMED {
                origins.entry(ousted).or_insert(Seat(position));
                self.seats[ousted as usize] = from;
            }
            left -= 1;
            if left == 0 {
                break;
            }
        }
        self.count_jumps();
        origins
    }

    fn count_jumps(&mut self) {
        self.jumps = self.seats.windows(2).filter(|pair| pair[0].0.wrapping_add(1) != pair[1].0).count();
    }

    pub fn earlier_mentions(&self, position: u32) -> impl Iterator<Item = usize> {
        std::iter::successors(self.earlier.get(&position), |position| self.earlier.get(position)).map(|it| *it as usize)
    }

    /// The agent in this seat, which the batch names, has gone.
    pub fn forget(&mut self, seat: Seat) {
        let mut position = Some(std::mem::replace(&mut self.positions[seat], UNNAMED));
        while let Some(mention) = position {
            self.seats[mention as usize] = NOWHERE;
            position = self.earlier.get(&mention).copied();
        }
    }

    /// Stretches that the old ids have in the same order cost no look-ups. Returns how many ids were in none.
    pub fn update(
        &mut self,
        old_ids: &[[u8; 8]],
        ids: &[[u8; 8]],
        seat_count: usize,
        population: u32,
        index: &IdIndex,
    ) -> usize {
        // The two arrays change places, since a third would stay with the allocator. Collecting reuses their memory.
        let mut seats: Vec<Seat> = std::mem::take(&mut self.positions).into_iter().map(Seat).collect();
        clear_for(&mut seats, ids.len());
        copy_known_seats(old_ids, &self.seats, ids, &mut seats);
        let strangers = seats.iter().filter(|seat| **seat == NOWHERE).count();
        index.warm_for(strangers);
        look_up_the_rest(ids, &mut seats, population, index);
        self.positions = std::mem::replace(&mut self.seats, seats).into_iter().map(|seat| seat.0).collect();
        self.invert(seat_count);
        strangers
    }

    pub fn invert(&mut self, seat_count: usize) {
        clear_for(&mut self.positions, seat_count);
        self.positions.resize(seat_count, UNNAMED);
        self.earlier = HashMap::default();
        self.missing = 0;
        self.count_jumps();
        for (position, seat) in (0..).zip(&self.seats) {
            match self.positions.get_mut(seat.index()).map(|last| std::mem::replace(last, position)) {
                None => self.missing += 1,
                Some(UNNAMED) => {}
                Some(earlier) => _ = self.earlier.insert(position, earlier),
            }
        }
    }
}

pub fn clear_for<T>(values: &mut Vec<T>, length: usize) {
    values.clear();
    values.shrink_to(2 * length);
    values.reserve(length);
}

/// Follows the old batch along, and gives `NOWHERE` to each id that is not next in it.
fn copy_known_seats(old_ids: &[[u8; 8]], old_seats: &[Seat], ids: &[[u8; 8]], seats: &mut Vec<Seat>) {
    let (mut cursor, mut misses_in_a_row) = (0, 0_usize);
    while seats.len() < ids.len() {
        cursor += old_seats[cursor..].iter().take_while(|seat| **seat == NOWHERE).count();
        let (rest, old) = (&ids[seats.len()..], old_ids[cursor..].iter().zip(&old_seats[cursor..]));
        let same = rest.iter().zip(old).take_while(|(id, (old, seat))| id == old && **seat != NOWHERE).count();
        if same > 0 {
            seats.extend_from_slice(&old_seats[cursor..][..same]);
            (cursor, misses_in_a_row) = (cursor + same, 0);
            continue;
        }
        // One stranger is usual after churn. In a shuffled batch all are, so look for a stretch less and less often.
        let ahead = old_ids[cursor..].iter().take(if misses_in_a_row < 2 { 0 } else { LONGEST_GAP });
        if let Some(gap) = ahead.skip(1).position(|old| *old == rest[0]) {
            cursor += gap + 1;
        } else {
            let skipped = misses_in_a_row.clamp(1, rest.len());
            seats.resize(seats.len() + skipped, NOWHERE);
            misses_in_a_row += skipped;
        }
    }
}

fn look_up_the_rest(ids: &[[u8; 8]], seats: &mut [Seat], population: u32, index: &IdIndex) {
    let mut unknown = ids.iter().map(|id| u64::from_le_bytes(*id)).zip(seats).filter(|(_, seat)| **seat == NOWHERE);
    let mut some = Vec::with_capacity(WARMED_AT_ONCE);
    loop {
        some.extend(unknown.by_ref().take(WARMED_AT_ONCE));
        if some.is_empty() {
            return;
        }
        index.warm(some.iter().map(|(agent, _)| *agent));
        for (agent, seat) in some.drain(..) {
            *seat = index.get(agent).filter(|at| at.population == population).map_or(NOWHERE, |at| at.seat);
        }
    }
}
