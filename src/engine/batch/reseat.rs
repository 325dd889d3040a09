//! Keeps agents seated in their batch's order, as a game fills each gap with the last of its list.
//!
//! Otherwise churn or one shuffle would scatter them, and every sense of every later tick would cost a cache miss.

use super::order::BatchOrder;
use crate::engine::storage::{Address, BLOCK, Directory, Seat, Seats, Shard, ShardSeat, Version};

/// Agents between two seats. Until their new shard is stepped, a reader does not find them.
#[derive(Debug)]
pub struct MovedAgents {
    /// Their state, in the order of `seats`.
    pub state: Shard,
    /// Where they are going, in rising order.
    pub seats: Vec<Seat>,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub agent: u64,
    pub from: Seat,
    pub to: Seat,
}

/// Gives each agent the seat of its position. Does nothing, and returns `None`, unless the ids name each agent once
/// and few need to move.
pub fn reseat(
    seats: &mut Seats,
    order: &mut BatchOrder,
    ids: &[[u8; 8]],
    directory: &Directory,
) -> Option<MovedAgents> {
    if ids.len() != seats.agents {
        return None;
    }
    // A gap makes two moves: the last agent's into it, and that of a new agent who had been given it.
    // Moved agents are held twice for a tick, which the memory budget does not count, hence the cap.
    let most = (2 * order.gaps() + ids.len() / 64).min(BLOCK.max(ids.len() / 2));
    let displaced = order.displaced(ids, most)?;
    let mut moves = find_moves(seats.population, ids, &displaced, directory)?;
    moves.retain(|it| it.from != it.to);
    if moves.len() > most {
        return None;
    }
    order.note_reseating(ids, &displaced);
    seats.mark_packed();
    Some(carry_out(seats, moves, directory))
}

/// Moves some agents of a scattered population to the seats of their positions. Some 64 ticks of this put all in order.
/// The batch must name each agent once, and have few `strangers`.
pub fn settle(
    seats: &mut Seats,
    order: &mut BatchOrder,
    strangers: usize,
    directory: &Directory,
) -> Option<MovedAgents> {
    order.matching()?;
    // It must also keep up with churn.
    let origins = order.swap_into_order(seats.agents.div_ceil(64) + 2 * strangers);
    let ids = order.ids()?;
    let moves = origins.into_iter().map(|(position, from)| Move {
        agent: u64::from_le_bytes(ids[position as usize]),
        from,
        to: order.seat(position as usize),
    });
    let mut moves: Vec<Move> = moves.collect();
    moves.sort_unstable_by_key(|it| it.to);
    moves.iter().for_each(|it| seats.mark(it.from, false));
    moves.iter().for_each(|it| seats.mark(it.to, true));
    Some(carry_out(seats, moves, directory))
}

/// `moves` are in the order of their destinations.
pub fn carry_out(seats: &mut Seats, moves: Vec<Move>, directory: &Directory) -> MovedAgents {
    for moves in moves.chunks(BLOCK) {
        let mut index = directory.index_mut();
        for it in moves {
            index.replace(it.agent, Address { population: seats.population, seat: it.to });
        }
    }
    let moves = redirect_arrivals(&mut seats.arrivals, moves);
    pick_up(seats, &moves, directory.shard_seats)
}

/// `None` if an id is not of this population's, or comes twice.
fn find_moves(population: u32, ids: &[[u8; 8]], displaced: &[u32], directory: &Directory) -> Option<Vec<Move>> {
    let (index, agent_at) = (directory.index(), |position: &u32| u64::from_le_bytes(ids[*position as usize]));
    let moves = index.warming(displaced, agent_at).map(|position| {
        let (agent, to) = (agent_at(position), Seat(*position));
        let from = index.get(agent).filter(|at| at.population == population)?.seat;
        let also_stays = from != to && ids.get(from.index()) == Some(&agent.to_le_bytes());
        (!also_stays).then_some(Move { agent, from, to })
    });
    let moves: Vec<Move> = moves.collect::<Option<_>>()?;
    let mut origins: Vec<Seat> = moves.iter().map(|it| it.from).collect();
    origins.sort_unstable();
    origins.windows(2).all(|pair| pair[0] != pair[1]).then_some(moves)
}

/// The frame's new agents have no state to carry, so their moves are done here. Returns the others.
fn redirect_arrivals(arrivals: &mut [(Seat, u64)], moves: Vec<Move>) -> Vec<Move> {
    let given: Vec<Seat> = arrivals.iter().map(|(seat, _)| *seat).collect();
    let mut others = Vec::new();
    for it in moves {
        match given.binary_search(&it.from) {
            Ok(arrival) => arrivals[arrival].0 = it.to,
            Err(_) => others.push(it),
        }
    }
    arrivals.sort_unstable();
    others
}

fn pick_up(seats: &mut Seats, moves: &[Move], shard_seats: usize) -> MovedAgents {
    let shard_of = |it: &Move| it.from.in_shard(shard_seats).0;
    let version = Version { plan: &seats.plan, keep_running: seats.keep_running };
    let mut state = Shard::new(seats.plan.clone(), 0);
    state.grow(moves.len().div_ceil(BLOCK));
    let mut places = (0..).map(ShardSeat);
    for moves in moves.chunk_by(|one, next| shard_of(one) == shard_of(next)) {
        let (shard, orders) = &mut seats.shards[shard_of(&moves[0])];
        let mut shard = shard.lock();
        version.apply_to(&mut shard);
        for (it, place) in moves.iter().zip(&mut places) {
            let (_, seat) = it.from.in_shard(shard_seats);
            state.copy_agent(place, &shard, seat);
            orders.despawn.push(seat);
        }
    }
    MovedAgents { state, seats: moves.iter().map(|it| it.to).collect() }
}
