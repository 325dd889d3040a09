//! Plans drawn at random, as plain trees that the model reads and as the text that the engine reads.

mod arguments;
mod author;
mod document;
mod drives;
mod duet;
mod edit;
mod expr;
mod formulas;
mod ids;
mod retouch;
mod shape;
mod split;
mod steps;
mod tree;

pub use author::{Language, random_plan};
pub use edit::edited;
pub use expr::{Duration, Expr, Length, Sort};
pub use tree::{Act, Definition, Drive, Increment, Kind, Plan, Ramp, Repeat, Role, Rule, Sense, Step, Writes};
