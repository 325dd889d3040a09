//! An action: where every way ends.

use crate::plan::ids::ActionId;
use crate::plan::model::Drive;

/// The number of the decision "this drive runs this action".
///
/// Only a forged saved world can hold a place that leads outside its drive, and then there is none.
#[inline]
pub fn behaviour(drive: &Drive, action: ActionId) -> Option<u16> {
    drive.actions.binary_search(&action).ok().map(|offset| drive.first_behaviour + offset as u16)
}
