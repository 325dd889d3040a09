//! Holds the requests of a segment, end to end.
//!
//! A large world's requests come to tens of megabytes a second. Taken from the system a page at a time, that memory
//! costs a third as much as the ticks do. So it comes in blocks of one huge page each, which are used again.

use std::alloc::{Layout, handle_alloc_error};
use std::ops::Range;
use std::sync::Arc;

use memmap2::MmapMut;

const BLOCK_BYTES: usize = 2 << 20;

/// Twice as long as what is used of it, since a huge page must start at a multiple of its size.
struct Block(MmapMut);

impl Block {
    fn new() -> Block {
        let map = MmapMut::map_anon(2 * BLOCK_BYTES)
            .unwrap_or_else(|_| handle_alloc_error(Layout::new::<[u8; BLOCK_BYTES]>()));
        // A kernel without huge pages refuses, and the block works all the same.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Block(map)
    }

    fn used(&self) -> Range<usize> {
        let start = self.0.as_ptr().addr().wrapping_neg() % BLOCK_BYTES;
        start..start + BLOCK_BYTES
    }
}

/// Blocks that no tape needs any more.
#[derive(Default)]
pub(crate) struct SpareBlocks(Vec<Block>);

impl SpareBlocks {
    pub fn bytes(&self) -> usize {
        self.0.len() * BLOCK_BYTES
    }

    pub fn cut_to(&mut self, bytes: usize) {
        self.0.truncate(bytes / BLOCK_BYTES);
    }
}

/// Copies share their full blocks.
#[derive(Clone, Default)]
pub(super) struct Tape {
    blocks: Vec<Arc<Block>>,
    /// What does not fill a block yet. A small world's tape has nothing else.
    tail: Vec<u8>,
}

impl Tape {
    fn len(&self) -> usize {
        self.blocks.len() * BLOCK_BYTES + self.tail.len()
    }

    /// The memory that it takes. A tail that has once been full has touched all of its room.
    pub fn bytes(&self) -> usize {
        let tail = if self.blocks.is_empty() { self.tail.len() } else { self.tail.capacity().min(BLOCK_BYTES) };
        self.blocks.len() * BLOCK_BYTES + tail
    }

    pub fn would_fill_a_block(&self, length: usize) -> bool {
        self.tail.len() + length >= BLOCK_BYTES
    }

    /// Returns where to read them.
    pub fn append(&mut self, mut bytes: &[u8], spare: &mut SpareBlocks) -> Range<usize> {
        let start = self.len();
        while self.would_fill_a_block(bytes.len()) {
            let mut block = spare.0.pop().unwrap_or_else(Block::new);
            let used = block.used();
            let (front, back) = block.0[used].split_at_mut(self.tail.len());
            let (fitting, rest) = bytes.split_at(back.len());
            front.copy_from_slice(&self.tail);
            back.copy_from_slice(fitting);
            self.blocks.push(Arc::new(block));
            self.tail.clear();
            bytes = rest;
        }
        self.tail.extend_from_slice(bytes);
        start..self.len()
    }

    pub fn read(&self, range: Range<usize>) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(range.len());
        while bytes.len() < range.len() {
            let at = range.start + bytes.len();
            let whole = self.blocks.get(at / BLOCK_BYTES).map_or(&self.tail[..], |block| &block.0[block.used()]);
            let rest = &whole[at % BLOCK_BYTES..];
            bytes.extend_from_slice(&rest[..rest.len().min(range.end - at)]);
        }
        bytes
    }

    /// For when nothing more will be appended.
    pub fn finish(&mut self) {
        self.tail.shrink_to_fit();
    }

    /// Those of its blocks that no copy has.
    pub fn into_spare(self) -> SpareBlocks {
        SpareBlocks(self.blocks.into_iter().filter_map(Arc::into_inner).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_read_back_whole_wherever_the_blocks_cut_them() {
        let (mut tape, mut random) = (Tape::default(), fastrand::Rng::with_seed(1));
        let lengths = [0, 5, BLOCK_BYTES - 5, 0, BLOCK_BYTES - 1, 2, 2 * BLOCK_BYTES + 7, 100];
        let kept = lengths.map(|length| {
            let mut request = vec![0; length];
            random.fill(&mut request);
            (tape.append(&request, &mut SpareBlocks::default()), request)
        });
        tape.finish();
        assert!(kept.into_iter().all(|(range, request)| tape.read(range) == request));
        assert_eq!(tape.bytes(), lengths.iter().sum::<usize>());
    }

    #[test]
    fn a_block_is_used_again_only_once_no_copy_reads_it() {
        let mut tape = Tape::default();
        let held_range = tape.append(&vec![1; BLOCK_BYTES + 9], &mut SpareBlocks::default());
        let held = tape.clone();
        tape.append(&vec![2; BLOCK_BYTES], &mut SpareBlocks::default());
        let mut spare = tape.into_spare();
        assert_eq!(spare.bytes(), BLOCK_BYTES);

        let mut next = Tape::default();
        let range = next.append(&vec![3; 2 * BLOCK_BYTES], &mut spare);
        assert_eq!(spare.bytes(), 0);
        assert!(next.read(range) == vec![3; 2 * BLOCK_BYTES] && held.read(held_range) == vec![1; BLOCK_BYTES + 9]);
    }
}
