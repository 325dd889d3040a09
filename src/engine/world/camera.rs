//! Takes close-ups of a few agents, tick after tick.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::world::World;
use crate::engine::api::Message;
use crate::engine::inspect::{Before, CloseUp, Queue};
use crate::engine::phases::Onlooker;
use crate::engine::state::WorldState;
use crate::engine::storage::{BlockId, Directory, Shard, ShardSeat, ShardSignal};
use crate::plan::ids::{DriveId, numbered};

/// Of a slot's holders, and of those that wait for it.
const LISTED: usize = 12;

#[derive(Debug)]
pub struct Camera {
    directory: Arc<Directory>,
    agents: Vec<u64>,
    /// By agent: as its latest tick began.
    shots: Mutex<HashMap<u64, Arc<Before>>>,
}

impl Camera {
    /// From the world's next tick on, in place of any other onlooker.
    pub fn follow(world: &World, agents: Vec<u64>) -> Arc<Camera> {
        let camera = Arc::new(Camera { agents, ..Camera::too_late(world) });
        *world.state.onlooker() = (!camera.agents.is_empty()).then(|| camera.clone() as _);
        camera
    }

    /// One that sees only what ticks leave behind.
    pub fn too_late(world: &World) -> Camera {
        Camera { directory: world.state.directory.clone(), agents: Vec::new(), shots: Mutex::default() }
    }

    pub fn agents(&self) -> &[u64] {
        &self.agents
    }

    fn shots(&self) -> MutexGuard<'_, HashMap<u64, Arc<Before>>> {
        self.shots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Of the latest tick.
    pub fn close_up(&self, world: &World, agent: u64) -> Option<CloseUp> {
        let world = &world.state;
        let after = world.directory.look_at(agent, Shard::alone)?;
        Some(CloseUp {
            before: self.shots().get(&agent).filter(|before| before.shard.tick + 1 == world.tick).cloned(),
            now: world.clock_of(agent).now,
            seed_and_tick_rate: world.directory.seed_and_tick_rate,
            sent: Message::sent_by(&world.emitted, agent).to_vec(),
            queues: numbered(&after.plan.plan.drives).filter_map(|(drive, _)| queue(world, &after, drive)).collect(),
            after,
        })
    }
}

impl Onlooker for Camera {
    fn before(&self, shard: &Shard, signals: &[ShardSignal]) {
        for &agent in &self.agents {
            let Some(address) = self.directory.index().get(agent) else { continue };
            let (_, seat) = address.seat.in_shard(self.directory.shard_seats);
            if shard.has(agent, seat) {
                let own =
                    signals.iter().filter(|it| it.seat == seat).map(|it| ShardSignal { seat: ShardSeat(0), ..*it });
                self.shots().insert(agent, Arc::new(Before { shard: shard.alone(seat), signals: own.collect() }));
            }
        }
    }
}

/// For an agent that is `alone` in a shard.
fn queue(world: &WorldState, alone: &Shard, drive: DriveId) -> Option<Queue> {
    let (plan, agent) = (&alone.plan.plan, alone.ids[0][0]);
    let (slot, tickets) = (&plan.slots[plan.drives[drive].slot?], plan.layout.drives[drive].tickets?);
    let asks = world.populations.iter().zip(&world.claims).flat_map(|(population, claims)| {
        claims.asks.iter().filter(|ask| population.plan().slots[ask.slot].name == slot.name)
    });
    let asked = || asks.clone().find(|ask| (ask.agent, ask.drive) == (agent, drive)).map(|ask| ask.per);
    let held = alone.registers[tickets.held].at(BlockId(0)).get(0);
    let per = held.or_else(asked)?;

    let mut holders = Vec::new();
    for population in &world.populations {
        let plan = population.plan();
        let sharing = plan
            .drives
            .iter()
            .zip(&plan.layout.drives)
            .filter(|(it, _)| it.slot.is_some_and(|it| plan.slots[it].name == slot.name));
        for tickets in sharing.filter_map(|(_, declared)| declared.tickets) {
            population.seats.each_block(|shard, block, _| {
                let held = shard.registers[tickets.held].at(block);
                holders
                    .extend(held.matching(held.present(), |it| it == per).lanes().map(|lane| shard.ids[block][lane]));
            });
        }
    }
    holders.sort_unstable();
    let waiting = asks.filter(|ask| ask.per == per && holders.binary_search(&ask.agent).is_err());
    let mut waiting = Vec::from_iter(waiting.map(|ask| (Reverse(ask.ticks), ask.agent)));
    waiting.sort_unstable();
    holders.truncate(LISTED);
    Some(Queue {
        drive,
        per,
        holders,
        turn: waiting.iter().position(|(_, it)| *it == agent).map(|position| position + 1),
        waiting_count: waiting.len(),
        waiting: waiting.into_iter().take(LISTED).map(|(_, agent)| agent).collect(),
    })
}
