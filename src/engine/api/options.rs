//! What a world is created with.

use fearless_simd::Level;

pub(crate) fn tick_rate_or_default(tick_rate: u32) -> u32 {
    if tick_rate == 0 { 30 } else { tick_rate }
}

/// How the work is cut up, which never changes a decision. For tests and benchmarks: not a stable interface.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Rounded up to a power of two.
    pub shard_seats: usize,
    /// A population this large is stepped on several threads, and a smaller one if it has more than four drives.
    pub parallel_from: usize,
    pub level: Level,
}

impl Default for Tuning {
    fn default() -> Self {
        // A shard takes some 50 µs: short for a reader to wait, with arrays long enough for memory to stream.
        // Waking a second thread costs about as much as stepping 16,000 agents.
        Tuning { shard_seats: 4096, parallel_from: 32_768, level: Level::new() }
    }
}
