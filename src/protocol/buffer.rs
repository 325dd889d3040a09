//! One allocation for all of a stream's messages in one direction.
//!
//! A large world's messages take megabytes. Allocated afresh, each would cost its page faults, and then stay with the
//! allocator's share of whichever thread had asked for it.

use std::collections::VecDeque;

use bytes::Bytes;

/// After this many messages, the buffer shrinks to the largest of them.
const REVIEW_EVERY: usize = 32;
/// A smaller buffer costs less to allocate than to look for.
const WORTH_AWAITING: usize = 64 << 10;

/// A sixteenth is spare, so that messages which grow a little need no new buffer.
pub(crate) fn room_for(length: usize) -> usize {
    length + length / 16
}

#[derive(Default)]
pub(crate) struct ReusedBuffer {
    last: Bytes,
    /// Earlier ones that were still in use, as by a world's history. The oldest is first.
    awaited: VecDeque<Bytes>,
    uses: usize,
    largest: usize,
}

impl ReusedBuffer {
    /// Empty, with room for this much. It is the last one shared, unless that is still in use.
    pub fn take(&mut self, length: usize) -> Vec<u8> {
        let mut buffer = match std::mem::take(&mut self.last).try_into_mut() {
            Ok(last) => Vec::from(last),
            Err(in_use) => self.exchange(in_use, length),
        };
        buffer.clear();
        (self.uses, self.largest) = (self.uses + 1, self.largest.max(length));
        if self.uses.is_multiple_of(REVIEW_EVERY) {
            let largest = std::mem::take(&mut self.largest);
            buffer.shrink_to(room_for(largest));
            // A history frees up to half of its buffers at once, and then needs as many.
            if 3 * self.awaited.iter().filter(|it| it.is_unique()).count() > 2 * self.awaited.len() {
                self.awaited.retain(|it| !it.is_unique());
            }
        }
        if buffer.capacity() < length {
            buffer.reserve_exact(room_for(length));
        }
        buffer
    }

    /// An earlier buffer that has come free, cut to size, or else an empty one.
    fn exchange(&mut self, in_use: Bytes, length: usize) -> Vec<u8> {
        if in_use.len() >= WORTH_AWAITING {
            self.awaited.push_back(in_use);
        }
        let free = (length >= WORTH_AWAITING).then(|| self.awaited.iter().position(Bytes::is_unique)).flatten();
        let mut buffer = free.and_then(|position| self.awaited.remove(position)).map_or_else(Vec::new, Vec::from);
        buffer.clear();
        buffer.shrink_to(room_for(length));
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
    fn buffers_that_were_kept_for_a_while_are_used_again_and_then_let_go() {
        let mut buffer = ReusedBuffer::default();
        let mut history = Vec::from_iter((0..4).map(|byte| message(&mut buffer, WORTH_AWAITING, byte)));
        let address = history.remove(1).as_ptr();
        let _would_take_it_if_freed = vec![0u8; WORTH_AWAITING * 17 / 16];
        assert_eq!(message(&mut buffer, WORTH_AWAITING, 9).as_ptr(), address);
        assert_eq!(Vec::from_iter(history.drain(..).map(|it| it[0])), [0, 2, 3]);
        (0..REVIEW_EVERY).for_each(|_| _ = message(&mut buffer, WORTH_AWAITING, 0));
        assert!(buffer.awaited.is_empty());
    }

    #[test]
    fn a_message_still_in_use_is_left_alone() {
        let mut buffer = ReusedBuffer::default();
        let (first, second) = (message(&mut buffer, 3, 1), message(&mut buffer, 3, 2));
        assert_eq!((&first[..], &second[..]), (&[1; 3][..], &[2; 3][..]));
    }
}
