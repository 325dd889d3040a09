//! Keeps agents seated in their batch's order, as a game fills each gap with the last of its list.
//!
//! Otherwise churn would scatter them, and every sense of every later tick would cost a cache miss.

use super::directory::Directory;
use super::index::Address;
use super::lanes::{BLOCK, Lanes, copy_flag};
use super::population::Population;
use super::shard::Shard;

/// Agents between two seats. Until their new shard is stepped, a reader does not find them.
#[derive(Debug)]
pub(super) struct Travellers {
    /// Their state, in the order of `seats`.
    pub state: Shard,
    /// Where they are going, in rising order.
    pub seats: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Move {
    agent: u64,
    from: u32,
    to: u32,
}

impl Population {
    /// Does nothing, and returns false, unless the ids name each agent once and few need to move.
    pub fn reseat(&mut self, ids: &[[u8; 8]], directory: &Directory) -> bool {
        if ids.len() != self.agents {
            return false;
        }
        // A gap makes two moves: the last agent's into it, and that of a new agent who had been given it.
        // Travellers are held twice for a tick, which the memory budget does not count, hence the cap.
        let most = (2 * self.roster.gaps() + ids.len() / 64).min(BLOCK.max(ids.len() / 2));
        let Some(displaced) = self.roster.displaced(ids, most) else { return false };
        let Some(mut moves) = self.find_moves(ids, &displaced, directory) else { return false };
        moves.retain(|it| it.from != it.to);
        if moves.len() > most {
            return false;
        }
        self.roster.note_reseating(ids, &displaced);
        if moves.is_empty() {
            return true;
        }
        for moves in moves.chunks(BLOCK) {
            let mut index = directory.index_mut();
            moves.iter().for_each(|it| index.replace(it.agent, Address { population: self.number, seat: it.to }));
        }
        self.redirect_arrivals(&mut moves);
        self.travellers = self.pick_up(&moves, directory);
        self.taken.fill(0);
        for (block, taken) in self.taken.iter_mut().enumerate().take(ids.len().div_ceil(BLOCK)) {
            *taken = Lanes::MAX >> ((block + 1) * BLOCK).saturating_sub(ids.len());
        }
        self.first_with_room = ids.len() / BLOCK;
        self.trim(directory);
        true
    }

    /// `None` if an id is not of this population's, or comes twice.
    fn find_moves(&self, ids: &[[u8; 8]], displaced: &[u32], directory: &Directory) -> Option<Vec<Move>> {
        let (index, agent_at) = (directory.index(), |position: &u32| u64::from_le_bytes(ids[*position as usize]));
        let moves = index.warming(displaced, agent_at).map(|position| {
            let agent = agent_at(position);
            let from = index.get(agent).filter(|at| at.population == self.number)?.seat;
            let also_stays = from != *position && ids.get(from as usize) == Some(&agent.to_le_bytes());
            (!also_stays).then_some(Move { agent, from, to: *position })
        });
        let moves: Vec<Move> = moves.collect::<Option<_>>()?;
        let mut origins: Vec<u32> = moves.iter().map(|it| it.from).collect();
        origins.sort_unstable();
        origins.windows(2).all(|pair| pair[0] != pair[1]).then_some(moves)
    }

    /// The frame's new agents have no state to carry, so their moves are done here.
    fn redirect_arrivals(&mut self, moves: &mut Vec<Move>) {
        let seats: Vec<u32> = self.arrivals.iter().map(|(seat, _)| *seat).collect();
        moves.retain(|it| seats.binary_search(&it.from).map(|arrival| self.arrivals[arrival].0 = it.to).is_err());
        self.arrivals.sort_unstable();
    }

    fn pick_up(&mut self, moves: &[Move], directory: &Directory) -> Option<Travellers> {
        let shard_of = |it: &Move| it.from as usize / directory.shard_seats;
        // The shards may not yet have followed a change of plan.
        let mut state = Shard::new(self.shards[shard_of(moves.first()?)].0.lock().plan.clone(), 0);
        state.grow(moves.len().div_ceil(BLOCK));
        let mut places = 0..;
        for moves in moves.chunk_by(|one, next| shard_of(one) == shard_of(next)) {
            let (shard, orders) = &mut self.shards[shard_of(&moves[0])];
            let shard = shard.lock();
            for (it, place) in moves.iter().zip(&mut places) {
                let seat = it.from as usize % directory.shard_seats;
                state.copy_agent(place, &shard, seat);
                orders.despawn.push(seat as u32);
            }
        }
        if state.plan.version != self.plan.version {
            state.migrate(self.plan.clone());
        }
        Some(Travellers { state, seats: moves.iter().map(|it| it.to).collect() })
    }
}

impl Shard {
    /// Into a free seat, from a shard of the same plan.
    pub fn copy_agent(&mut self, seat: usize, source: &Shard, source_seat: usize) {
        let (number, index) = (seat / BLOCK, seat % BLOCK);
        let (from, lane) = (source_seat / BLOCK, source_seat % BLOCK);
        for (flags, source) in self.blocks[number].flags().into_iter().zip({ source.blocks[from] }.flags()) {
            copy_flag(flags, index, *source, lane);
        }
        self.ids[number][index] = source.ids[from][lane];
        self.behaviours[number][index] = source.behaviours[from][lane];
        self.switches[number][index] = source.switches[from][lane];
        for (column, source) in self.senses.iter_mut().zip(&source.senses) {
            column[number][index] = source[from][lane];
        }
        for (column, source) in self.activations.iter_mut().zip(&source.activations).filter(|(it, _)| !it.is_empty()) {
            column[number][index] = source[from][lane];
        }
        let states = source.states(from);
        for (state, source) in self.drives[number * states.len()..].iter_mut().zip(states) {
            state.copy_lane(index, source, lane);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::{Batch, Catalog, Frame, World};
    use crate::plan::Plan;

    #[test]
    fn churn_and_a_stray_batch_leave_agents_in_order_but_a_shuffle_moves_none() {
        let (mut catalog, mut world) = (Catalog::new(), World::new(0, 0));
        catalog.add(Plan::parse("name = 'p'\ndrive = [{ name = 'd' }]", "").unwrap());
        let mut is_in_order_after = |gone: &[u64], come: &[u64], ids: &[u64]| {
            world.tick(Frame::new().despawn(gone).spawn("p", come).batch(Batch::new("p", ids)), &catalog).unwrap();
            world.populations[0].roster.matching().is_none()
        };
        let mut ids: Vec<u64> = (0..1000).collect();
        assert!(is_in_order_after(&[], &ids, &ids));
        for (tick, leaving) in (1..).zip([1, 10, 0, 200, 3]) {
            let gone: Vec<u64> = (0..leaving).map(|number| ids.swap_remove(3 * number)).collect();
            let come: Vec<u64> = (0..20).map(|number| 1000 * tick + number).collect();
            ids.extend(&come);
            assert!(is_in_order_after(&gone, &come, &ids), "{leaving}");
        }
        assert!(!is_in_order_after(&[ids[5]], &[], &ids));
        ids.swap_remove(5);
        assert!(is_in_order_after(&[], &[], &ids));

        assert!(is_in_order_after(&[], &[], &ids[..1]));
        ids.reverse();
        assert!(!is_in_order_after(&[], &[], &ids));
    }
}
