//! The tick rules of docs/tick-rules.md, for one block of agents at a time.
//!
//! | Rule | File |
//! |---|---|
//! | The order of it all | `tick` |
//! | 1: samples, the plan's goal and rules | `perception` |
//! | The verbs *drop*, *rest* and *give up* | `turn` |
//! | A drive's `cooldown`, `retry_after`, `delay` and `every`, and a step's `cooldown` | `cooldown` |
//! | Opening and entering scopes, and their clocks | `scopes` |
//! | Which drive a signal is for, and stale results | `signals` |
//! | 2: urgency | `urgency` |
//! | 3: results, and then scopes that end | `results`, `endings` |
//! | 4: INTERRUPTED and CANCELLED | `disturbances` |
//! | 5.1 to 5.4 | `goal`, `arming`, `dead_ends`, `climb` |
//! | Who needs no search | `steadiness` |
//! | 6.1 and 6.2: who wins | `select` |
//! | 6.3 to 6.5: what winning and losing do | `commit`, `winning_way` |
//! | Arguments | `arguments` |
//! | Slots | `tickets` |
//! | Showing a tick to the inspector | `onlooker` |
//!
//! Invariants:
//! - `select` only reads. The commit alone starts an action, enters a scope, and keeps the way that was found.
//! - A finished agent's state never changes again, but for ceasing to be selected.
//! - A paused agent's changes only by giving up tickets.
//! - No agent's outcome depends on its lane, or on another's but through the tickets of earlier ticks.

mod arguments;
mod arming;
mod climb;
mod commit;
mod cooldown;
mod dead_ends;
mod disturbances;
mod endings;
mod goal;
mod onlooker;
mod perception;
mod results;
mod scopes;
mod select;
mod signals;
mod steadiness;
mod tick;
mod tickets;
mod turn;
mod urgency;
mod winning_way;

pub(super) use onlooker::Onlooker;
pub(super) use signals::selected_drive;
pub(super) use tick::{Scratch, ShardTick, TickOutcome, tick_shard};
pub(super) use tickets::{Claims, grant};
