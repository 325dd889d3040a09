//! Turns a plan's lengths of time into ticks.

use super::evaluator::Evaluator;
use crate::engine::storage::{AgentMask, Registers};
use crate::plan::model::Span;

impl Evaluator<'_> {
    /// Works a length out for each of `agents`, and then calls `keep` with some of them and their number of ticks, until
    /// all have had theirs. `u64::MAX` is for ever.
    #[inline(always)]
    pub fn ticks(
        &mut self,
        span: Span,
        agents: AgentMask,
        registers: &mut Registers,
        mut keep: impl FnMut(&mut Registers, AgentMask, u64),
    ) {
        match span {
            _ if agents.is_empty() => {}
            Span::Fixed(duration) => keep(registers, agents, duration.ticks(self.context.tick_rate)),
            _ => self.varying_ticks(span, agents, registers, &mut keep),
        }
    }

    fn varying_ticks(
        &mut self,
        span: Span,
        agents: AgentMask,
        registers: &mut Registers,
        keep: &mut dyn FnMut(&mut Registers, AgentMask, u64),
    ) {
        let rate = self.context.tick_rate;
        match span {
            Span::Fixed(duration) => keep(registers, agents, duration.ticks(rate)),
            Span::Between(low, high, site) => {
                let (low, high) = (low.ticks(rate), high.ticks(rate));
                for lane in agents.lanes() {
                    let offset = (u128::from(self.draw(lane, site.0)) * (u128::from(high - low) + 1)) >> 64;
                    keep(registers, AgentMask::only(lane), low + offset as u64);
                }
            }
            Span::Seconds(formula) => {
                let seconds = self.values(formula, registers);
                for lane in agents.lanes() {
                    // The cast makes 0 of a NaN or of less than 0, and the highest number of infinity.
                    keep(registers, AgentMask::only(lane), (f64::from(seconds[lane]) * f64::from(rate)).round() as u64);
                }
            }
        }
    }
}
