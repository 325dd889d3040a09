//! Phase 5.3: `only_if` rewinds a drive, and one whose failures have left it no action gives up.

use super::turn::DriveTurn;
use crate::engine::steps::Search;
use crate::plan::expr::Condition;

#[inline]
pub fn apply(turn: &mut DriveTurn, search: &mut Search) {
    if turn.drive.only_if != Condition::ALWAYS {
        let tested = turn.running & !turn.protected();
        let allowed = turn.holds(turn.drive.only_if, tested);
        turn.state.rewind(tested & !allowed);
    }
    let state = turn.state.read_only();
    let failing = (1..state.declared.levels.len()).fold(state.flags.failing, |all, depth| all | state.failing(depth));
    let failing = failing & turn.running;
    if failing.any() {
        let stuck = failing & !search.run(&mut turn.search_context(), failing);
        turn.give_up(stuck);
    }
}
