//! A length of time in a plan, which may differ from agent to agent and from tick to tick.

use crate::plan::duration::Duration;
use crate::plan::expr::{Formula, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    Fixed(Duration),
    /// A draw, with both ends included.
    Between(Duration, Duration, Site),
    Seconds(Formula),
}

impl Span {
    pub const fn ticks(ticks: u64) -> Span {
        Span::Fixed(Duration::Ticks(ticks))
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Span::Fixed(duration) if duration.ticks(1) == 0)
    }
}
