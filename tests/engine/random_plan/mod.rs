//! Plans drawn at random, as plain trees that the model reads and as the text that the engine reads.

mod author;
mod document;
mod drives;
mod edit;
mod expr;
mod formulas;
mod shape;
mod split;
mod steps;
mod tree;

pub use author::{Language, random_plan};
pub use edit::edited;
pub use expr::{Duration, Expr};
pub use tree::{Act, Definition, Increment, Kind, Plan, Ramp, Repeat, Role, Rule, Step, Writes};

pub const TICK_RATE: u32 = 50;
