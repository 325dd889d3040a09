//! Finds the arrays in a tick's encoded messages. The reader is told where they are, so this is no part of the format.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::protocol::fields::{Field, each_field};

/// A shorter one would cost more to describe than it could save.
const SHORTEST: usize = 64;

/// The fields of a message that hold arrays, by their numbers in arbiter.proto.
pub(super) struct Schema {
    /// Its first field is a name, which tells it from its siblings better than its place does.
    is_named: bool,
    /// Each with the bytes in one of its values.
    arrays: &'static [(u64, u8)],
    messages: &'static [(u64, &'static Schema)],
}

pub(super) static RUN_REQUEST: Schema = Schema { is_named: false, arrays: &[], messages: &[(2, &FRAME)] };
static FRAME: Schema = Schema { is_named: false, arrays: &[], messages: &[(5, &BATCH)] };
static BATCH: Schema = Schema { is_named: true, arrays: &[(2, 8)], messages: &[(4, &COLUMN)] };
static COLUMN: Schema = Schema { is_named: true, arrays: &[(2, 4), (3, 1), (4, 8), (6, 1)], messages: &[] };
pub(super) static DECISIONS: Schema = Schema { is_named: false, arrays: &[], messages: &[(4, &BATCH_DECISIONS)] };
static BATCH_DECISIONS: Schema =
    Schema { is_named: false, arrays: &[(1, 2), (2, 1)], messages: &[(5, &BATCH_DECISIONS)] };

pub(super) struct Array<'a> {
    /// The same from tick to tick for the same sense of the same plan, and so on.
    pub key: u64,
    pub width: u8,
    pub bytes: &'a [u8],
}

impl Schema {
    /// Adds a message's arrays, in the order of their bytes. Those after a fault in it are left out.
    pub fn find<'a>(&self, message: &'a [u8], mut key: u64, arrays: &mut Vec<Array<'a>>) {
        let (hasher, mut place) = (FixedState::default(), 0);
        _ = each_field(message, |tag, field| {
            let Field::Bytes(bytes) = field else { return Ok(()) };
            if self.is_named && tag == 1 {
                key = hasher.hash_one((key, bytes));
            } else if let Some(&(_, width)) = self.arrays.iter().find(|(number, _)| *number == tag) {
                if bytes.len() >= SHORTEST && bytes.len().is_multiple_of(width.into()) {
                    arrays.push(Array { key: hasher.hash_one((key, tag)), width, bytes });
                }
            } else if let Some((_, inner)) = self.messages.iter().find(|(number, _)| *number == tag) {
                place += u64::from(!inner.is_named);
                inner.find(bytes, hasher.hash_one((key, tag, place)), arrays);
            }
            Ok(())
        });
    }
}
