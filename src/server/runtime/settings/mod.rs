//! The server's settings: defaults, then a file, then `ERGO_*` variables, then flags.
//!
//! Invariants:
//! - docs/settings.md lists every setting with its default, and a test keeps it so.
//! - Every fault is reported in one go, and no message quotes a line that could hold a secret.

mod findings;
mod load;
mod values;

pub(crate) use findings::Findings;
pub(crate) use load::Settings;
pub(crate) use values::{LogFormat, Time, parse_fine_time, parse_time};
