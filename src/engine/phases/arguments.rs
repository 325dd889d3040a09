//! A scope's arguments: worked out as it is entered and then kept, but for the ids that go straight to an action.

use crate::engine::evaluate::Evaluator;
use crate::engine::storage::{AgentMask, DriveStateMut};
use crate::plan::expr::ValueKind;
use crate::plan::model::{Scope, Target};

/// The agents whose arguments are not as they were on the last tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passing {
    /// They had no value for one, so the scope has just been entered, or a new version has added it.
    pub filled: AgentMask,
    /// An id has changed, which starts the action again.
    pub retargeted: AgentMask,
}

/// For agents whose drive is selected on this tick with this scope open.
pub fn pass(
    evaluator: &mut Evaluator,
    state: &mut DriveStateMut,
    (depth, scope): (usize, &Scope),
    agents: AgentMask,
    passing: &mut Passing,
) {
    let Some(declared) = state.declared.scopes.get(depth) else { return };
    for passed in &scope.arguments {
        let is_id = passed.kind == ValueKind::Id;
        let found = declared.arguments.binary_search_by(|it| (&it.name, it.is_id).cmp(&(&passed.name, is_id)));
        let Ok(register) = found.map(|position| declared.arguments[position].word) else { continue };
        let missing = agents & !state.get(register).present();
        let follows = is_id && matches!(scope.target, Target::Action(_));
        let fresh = if follows { missing | (agents & !state.read_only().protected_from(0)) } else { missing };
        if fresh.is_empty() {
            continue;
        }
        // When the game changes an id, its agent ceases to be steady. Any other must be worked out on every tick.
        if !evaluator.context.plan.program.is_sensed_id(passed.formula) {
            state.flags.steady &= !fresh;
        }
        let (words, kept) = (evaluator.words(passed.formula, passed.kind, state.registers), state.get_mut(register));
        for lane in fresh.lanes() {
            if kept.get(lane) != Some(words[lane]) {
                kept.set(AgentMask::only(lane), words[lane]);
                passing.retargeted |= AgentMask::only(lane) & !missing;
            }
        }
        passing.filled |= missing;
    }
}
