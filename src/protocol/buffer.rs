//! One allocation for all of a stream's messages in one direction.
//!
//! A large world's messages take megabytes. Allocated afresh, each would cost its page faults, and then stay with the
//! allocator's share of whichever thread had asked for it.

use bytes::Bytes;

/// After this many messages, the buffer shrinks to the largest of them.
const REVIEW_EVERY: usize = 32;

/// A sixteenth is spare, so that messages which grow a little need no new buffer.
fn room_for(length: usize) -> usize {
    length + length / 16
}

#[derive(Default)]
pub(crate) struct ReusedBuffer {
    last: Bytes,
    uses: usize,
    largest: usize,
}

impl ReusedBuffer {
    /// Empty, with room for this much. It is the last one shared, unless that is still in use.
    pub fn take(&mut self, length: usize) -> Vec<u8> {
        let mut buffer = std::mem::take(&mut self.last).try_into_mut().map_or_else(|_| Vec::new(), Vec::from);
        buffer.clear();
        (self.uses, self.largest) = (self.uses + 1, self.largest.max(length));
        if self.uses.is_multiple_of(REVIEW_EVERY) {
            let largest = std::mem::take(&mut self.largest);
            buffer.shrink_to(room_for(largest));
        }
        if buffer.capacity() < length {
            buffer.reserve_exact(room_for(length));
        }
        buffer
    }

    pub fn share(&mut self, buffer: Vec<u8>) -> Bytes {
        self.last = buffer.into();
        self.last.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(buffer: &mut ReusedBuffer, length: usize, byte: u8) -> Bytes {
        let mut bytes = buffer.take(length);
        bytes.resize(length, byte);
        buffer.share(bytes)
    }

    #[test]
    fn it_keeps_a_large_buffer_only_while_large_messages_come() {
        let mut buffer = ReusedBuffer::default();
        for number in 0..100 {
            message(&mut buffer, if number % 10 == 0 { 16_000 } else { 160 }, 0);
        }
        let large = buffer.take(0);
        assert_eq!(large.capacity(), 17_000);
        buffer.share(large);
        (0..2 * REVIEW_EVERY).for_each(|_| _ = message(&mut buffer, 160, 0));
        assert_eq!(buffer.take(0).capacity(), 170);
    }

    #[test]
    fn a_message_still_in_use_is_left_alone() {
        let mut buffer = ReusedBuffer::default();
        let (first, second) = (message(&mut buffer, 3, 1), message(&mut buffer, 3, 2));
        assert_eq!((&first[..], &second[..]), (&[1; 3][..], &[2; 3][..]));
    }
}
