//! Parts of a total that the whole server has, such as its memory or its streams.

use prometheus_client::metrics::gauge::Gauge;

use super::error::{Result, ServerError};

/// A share of a gauge, given back on drop.
pub struct Share {
    gauge: Gauge,
    amount: i64,
}

impl Share {
    pub fn new(gauge: &Gauge, amount: usize) -> Share {
        let mut share = Share { gauge: gauge.clone(), amount: 0 };
        share.set(amount);
        share
    }

    pub fn set(&mut self, amount: usize) {
        if self.amount != amount as i64 {
            self.gauge.inc_by(amount as i64 - self.amount);
            self.amount = amount as i64;
        }
    }

    /// Changes nothing if that would take the whole gauge past `limit`.
    pub fn set_within(&mut self, amount: usize, limit: usize) -> bool {
        let before = self.amount as usize;
        self.set(amount.min(before.max(limit + 1)));
        let fits = amount <= before || self.gauge.get() <= limit as i64;
        if !fits {
            self.set(before);
        }
        fits
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// The setting `max_memory_bytes`, and how much of it is in use.
pub struct MemoryBudget {
    pub reserved: Gauge,
    pub limit: usize,
}

impl MemoryBudget {
    pub fn empty_share(&self) -> Share {
        Share::new(&self.reserved, 0)
    }

    /// Sets a share, or leaves it as it is.
    pub fn reserve(&self, share: &mut Share, bytes: usize) -> Result<()> {
        if share.set_within(bytes, self.limit) { Ok(()) } else { Err(ServerError::OutOfMemory(self.limit)) }
    }

    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.reserved.get() as usize)
    }
}
