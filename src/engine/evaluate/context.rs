//! What is the same for all of a plan's agents on one tick, and the hash that gives each its luck.

use fearless_simd::Level;

use crate::plan::Plan;

#[derive(Clone, Copy)]
pub struct TickContext<'a> {
    pub plan: &'a Plan,
    pub seed: u64,
    pub tick: u64,
    pub tick_rate: u32,
    pub level: Level,
}

impl TickContext<'_> {
    /// An agent's draw at a site, or for a tie at a drive's position.
    #[inline(always)]
    pub fn draw(&self, agent: u64, site: u64) -> u64 {
        mix(mix(mix(self.seed ^ agent) ^ self.tick) ^ site)
    }
}

/// SplitMix64's first output for the state `x`.
#[inline(always)]
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
