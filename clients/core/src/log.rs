//! The frames that have been answered but are not yet durable.

use std::collections::VecDeque;

use ergo_proto::v1::Frame;
use prost::Message;

use crate::outgoing::Outgoing;

pub(crate) struct Log {
    /// Consecutive ticks, each with its size.
    frames: VecDeque<(Outgoing, usize)>,
    bytes: usize,
    max_bytes: usize,
    /// The last tick that had to be dropped before it was durable.
    lost_up_to: u64,
    durable_tick: u64,
}

impl Log {
    pub fn new(max_bytes: usize) -> Log {
        Log { frames: VecDeque::new(), bytes: 0, max_bytes, lost_up_to: 0, durable_tick: 0 }
    }

    /// Returns true if the log has just become too short to cover a crash.
    pub fn keep(&mut self, outgoing: Outgoing, durable_tick: u64) -> bool {
        let size = outgoing.frame.encoded_len() + size_of::<Frame>();
        self.frames.push_back((outgoing, size));
        self.bytes += size;
        self.durable_tick = self.durable_tick.max(durable_tick);
        let was_whole = self.is_whole();
        while let Some((Outgoing { frame, .. }, size)) = self.frames.front() {
            if frame.tick > self.durable_tick {
                if self.bytes <= self.max_bytes {
                    break;
                }
                self.lost_up_to = frame.tick;
            }
            self.bytes -= size;
            self.frames.pop_front();
        }
        was_whole && !self.is_whole()
    }

    fn is_whole(&self) -> bool {
        self.lost_up_to <= self.durable_tick
    }

    /// The frames after `tick`, if it has them all.
    pub fn after(&self, tick: u64) -> Option<impl Iterator<Item = &Outgoing>> {
        let (first, _) = self.frames.front().filter(|(first, _)| first.frame.tick <= tick + 1)?;
        Some(self.frames.iter().skip((tick + 1 - first.frame.tick) as usize).map(|(outgoing, _)| outgoing))
    }
}
