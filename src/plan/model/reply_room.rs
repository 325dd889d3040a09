//! The most room that a plan can take in a reply, so that a limit can refuse a frame before it is applied.

use std::iter::Sum;

/// A number of bytes, in each of the protocol's two forms.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Room {
    pub simple: usize,
    pub packed: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ReplyRoom {
    /// Its name, its tables, and the headings of its packed arrays.
    pub tables: usize,
    /// One agent's decisions in all layers, with their arguments.
    pub decisions: Room,
    /// One agent's messages on one tick.
    pub messages: Room,
}

impl Room {
    pub fn max(self, other: Room) -> Room {
        Room { simple: self.simple.max(other.simple), packed: self.packed.max(other.packed) }
    }
}

impl Sum for Room {
    fn sum<T: Iterator<Item = Room>>(parts: T) -> Room {
        parts.fold(Room::default(), |sum, part| Room {
            simple: sum.simple.saturating_add(part.simple),
            packed: sum.packed.saturating_add(part.packed),
        })
    }
}
