//! Which agents of a block a question's condition holds for.

use fearless_simd::Level;

use crate::engine::evaluate::{Evaluator, TickContext, Workings};
use crate::engine::storage::{AgentMask, BlockId, Shard};
use crate::plan::Behaviour;
use crate::plan::tools::Question;

/// The question is of the shard's plan. Its `doing` is about the latest decisions.
pub fn answer(question: &Question, shard: &Shard, block: BlockId, (seed, tick_rate): (u64, u32)) -> AgentMask {
    let context = TickContext { plan: &question.plan, seed, tick: shard.tick, tick_rate, level: Level::baseline() };
    let mut workings = Workings::default();
    workings.give_doing(
        question.doing().iter().map(|name| doing(shard, block, |it| it.drive == *name || it.action == *name)),
    );
    let mut evaluator = Evaluator::new(&context, block, &shard.ids[block], &shard.registers, &mut workings);
    evaluator.holds(question.condition, shard.blocks[block].live, &shard.registers)
}

/// The agents that have such a behaviour in any layer. Only the main one counts as idle or finished.
pub fn doing(shard: &Shard, block: BlockId, is_wanted: impl Fn(&Behaviour) -> bool) -> AgentMask {
    let (plan, mut agents) = (&shard.plan.plan, AgentMask::NONE);
    for layer in plan.layer_ids() {
        let behaviours = shard.decided(block, layer).map(|number| &plan.behaviours()[usize::from(number)]);
        let counts = |behaviour: &Behaviour| behaviour.layer == plan.layers[layer].name && is_wanted(behaviour);
        agents |= AgentMask::from_answers(behaviours.into_iter().map(counts));
    }
    agents & shard.blocks[block].live
}
