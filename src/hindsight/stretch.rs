//! Some of a world's past, as key frames and the frames that follow each. Copies share their memory.

use std::collections::VecDeque;
use std::io::{Read, Seek};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use bytes::Bytes;

use super::error::{HindsightError, Result};
use super::tape::{SpareBlocks, Tape};
use crate::engine::{VersionedPlan, World};
use crate::protocol::recording::{PastTick, ReplayError, open_at};

/// A `PastTick` whose request is on its segment's tape.
#[derive(Clone)]
struct KeptTick {
    request: Range<usize>,
    plans: Vec<(u64, VersionedPlan)>,
}

#[derive(Clone)]
pub(crate) struct Segment {
    /// The world after this tick, saved.
    pub tick: u64,
    pub saved: Bytes,
    pub tick_rate: u32,
    ticks: Vec<KeptTick>,
    tape: Tape,
    /// What its world can take once it is loaded.
    world_bytes: usize,
    agents: usize,
}

impl Segment {
    pub fn length(&self) -> u64 {
        self.ticks.len() as u64
    }

    pub fn bytes(&self) -> usize {
        self.saved.len() + self.tape.bytes() + self.ticks.capacity() * size_of::<KeptTick>()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Stretch {
    /// Two stretches with the same number are of one run of a world.
    pub run: u64,
    segments: VecDeque<Arc<Segment>>,
}

impl Stretch {
    pub fn empty(run: u64) -> Stretch {
        Stretch { run, segments: VecDeque::new() }
    }

    /// As many of these ticks as a recording has, and as fit.
    pub fn from_recording(input: impl Read + Seek, ticks: RangeInclusive<u64>, max_bytes: usize) -> Result<Stretch> {
        let ((mut recording, saved), mut stretch) = (open_at(input, *ticks.start())?, Stretch::default());
        stretch.add_key_frame(&World::load(&saved).map_err(ReplayError::from)?);
        while stretch.last() < *ticks.end() && stretch.bytes() < max_bytes {
            let Some(tick) = recording.next_tick().map_err(ReplayError::from)? else { break };
            stretch.add_tick(tick.input, &mut SpareBlocks::default());
        }
        Ok(stretch)
    }

    pub fn add_key_frame(&mut self, world: &World) {
        if let Some(last) = self.segments.back_mut() {
            Arc::make_mut(last).tape.finish();
        }
        let mut saved = world.save();
        saved.shrink_to_fit();
        self.segments.push_back(Arc::new(Segment {
            tick: world.latest_tick(),
            tick_rate: world.tick_rate(),
            saved: saved.into(),
            ticks: Vec::new(),
            tape: Tape::default(),
            world_bytes: world.most_bytes(),
            agents: world.agent_count(),
        }));
    }

    /// It is left out if there is no key frame for it to follow.
    pub fn add_tick(&mut self, PastTick { request, plans }: PastTick, spare: &mut SpareBlocks) {
        if let Some(segment) = self.segments.back_mut().map(Arc::make_mut) {
            segment.ticks.push(KeptTick { request: segment.tape.append(&request, spare), plans });
        }
    }

    pub fn is_slow_to_add(&self, tick: &PastTick) -> bool {
        self.newest().is_some_and(|segment| segment.tape.would_fill_a_block(tick.request.len()))
    }

    pub fn newest(&self) -> Option<&Segment> {
        self.segments.back().map(|segment| &**segment)
    }

    /// How many ticks there would be without the oldest segment. `None` if that is the only one.
    pub fn length_without_oldest(&self) -> Option<u64> {
        self.segments.get(1).map(|second| self.last() - second.tick)
    }

    /// Returns the memory that it leaves for later ticks.
    pub fn drop_oldest(&mut self) -> SpareBlocks {
        let unshared = self.segments.pop_front().and_then(Arc::into_inner);
        unshared.map(|segment| segment.tape.into_spare()).unwrap_or_default()
    }

    /// It is above the last if there are no ticks.
    pub fn first(&self) -> u64 {
        self.segments.front().map_or(0, |segment| segment.tick) + 1
    }

    pub fn last(&self) -> u64 {
        self.newest().map_or(0, |segment| segment.tick + segment.length())
    }

    pub fn bytes(&self) -> usize {
        self.segments.iter().map(|segment| segment.bytes()).sum()
    }

    /// What several take together, with the segments that they share counted once.
    pub fn bytes_of<'s>(stretches: impl Iterator<Item = &'s Stretch>) -> usize {
        let segments = stretches.flat_map(|stretch| &stretch.segments).map(|it| (Arc::as_ptr(it), it.bytes()));
        foldhash::HashMap::from_iter(segments).into_values().sum()
    }

    /// The most memory and the most agents that its world has at any key frame.
    pub fn world_size(&self) -> (usize, usize) {
        self.segments.iter().fold((0, 0), |(bytes, agents), it| (bytes.max(it.world_bytes), agents.max(it.agents)))
    }

    /// The segment that has a tick.
    pub(super) fn segment_of(&self, tick: u64) -> Result<&Segment> {
        let found = self.segments.iter().find(|it| tick > it.tick && tick - it.tick <= it.length());
        found.map(|segment| &**segment).ok_or(HindsightError::NotKept { tick, first: self.first(), last: self.last() })
    }

    pub fn tick(&self, tick: u64) -> Option<PastTick> {
        let segment = self.segment_of(tick).ok()?;
        let KeptTick { request, plans } = segment.ticks[(tick - segment.tick - 1) as usize].clone();
        Some(PastTick { request: segment.tape.read(request).into(), plans })
    }
}
