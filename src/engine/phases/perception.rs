//! Phase 1: `since` and `held` take their samples, and rules fire.

use fearless_simd::dispatch;

use crate::engine::evaluate::{Evaluator, Fate, Part};
use crate::engine::storage::{AgentMask, Registers, kernels};

/// Nothing has read a sample yet on this tick, and each looks only at those before it.
#[inline]
pub fn take_samples(evaluator: &mut Evaluator, running: AgentMask, registers: &mut Registers) {
    let (plan, level) = (evaluator.context.plan, evaluator.context.level);
    for (sample, register) in plan.program.samples().iter().zip(&plan.layout.samples) {
        let holds = evaluator.holds(sample.of, running, registers);
        let counts = &mut registers[*register].0[evaluator.block];
        dispatch!(level, simd => kernels::sample(simd, counts, sample.kind, holds, running));
    }
}

#[inline]
pub fn fire_rules(evaluator: &mut Evaluator, running: AgentMask, registers: &mut Registers) {
    let (plan, tick, block) = (evaluator.context.plan, evaluator.context.tick, evaluator.block);
    for (rule, ready_at) in plan.rules.iter().zip(&plan.layout.rules_ready_at) {
        let wanting = evaluator.holds(rule.when, running, registers);
        let mut firing = wanting;
        if let Some(ready_at) = *ready_at {
            firing &= !registers[ready_at].at(block).matching(firing, |ready_at| tick < ready_at);
        }
        let fates = [(Fate::WhenFails, running & !wanting), (Fate::Cooling, wanting & !firing), (Fate::Ran, firing)];
        evaluator.note(None, Part::Writes(rule.writes), fates);
        evaluator.write(rule.writes, firing, &[], registers);
        if let Some((cooldown, ready_at)) = rule.cooldown.as_ref().zip(*ready_at) {
            evaluator.ticks(cooldown.span, firing, registers, |registers, agents, ticks| {
                registers[ready_at].assign(block, agents, Some(tick.saturating_add(ticks)));
            });
        }
    }
}
