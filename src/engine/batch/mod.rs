//! From a batch's order to seats, and back again for its decisions.
//!
//! While position n of a batch is seat n, arrays are copied whole. `reseat` moves agents to keep it so under churn,
//! or to make it so again after a shuffle, and `matching` copes with any other order. `apart` gives that order up
//! where most agents are paused.
//!
//! Invariants:
//! - Where an agent sits never shows in a decision or a problem.
//! - Of two values for one agent in a column, the later wins, unless it is a NaN.

mod answers;
mod apart;
mod columns;
mod matching;
mod order;
mod reseat;

pub(super) use answers::{BatchAnswers, ShardAnswers};
pub(super) use apart::Awake;
pub(super) use columns::{Placing, warm_column, write_column, write_ids};
pub(super) use matching::Matching;
pub(super) use order::BatchOrder;
pub(super) use reseat::{MovedAgents, reseat, settle};
