//! Phase 5.3: `only_if` rewinds a drive, and one whose failures have left it no action gives up.

use super::turn::DriveTurn;
use crate::engine::steps::Search;

#[inline]
pub fn apply(turn: &mut DriveTurn, search: &mut Search) {
    turn.state.rewind(turn.running & !turn.conditions[turn.drive.only_if]);
    let failing = turn.state.flags.failing & turn.running;
    if failing.any() {
        let stuck = failing & !search.run(&turn.search_context(), failing);
        turn.give_up(stuck);
    }
}
