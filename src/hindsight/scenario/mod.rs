//! Makes a scenario test of one agent's past.
//!
//! Invariants:
//! - The test passes: what it expects is what its own steps give, played as `ergo test` plays them.
//! - It is made shorter only in ways that leave every decision as it was.

mod excerpt;
mod rehearsal;
mod script;

use std::ops::RangeInclusive;

use super::error::Result;
use super::playback::IsWanted;
use super::stretch::Stretch;
use crate::plan::source::Source;
use crate::plan::tools::Study;
use excerpt::Excerpt;
use rehearsal::Rehearsal;

pub(crate) struct Test {
    pub text: String,
    pub ticks: RangeInclusive<u64>,
    /// The first tick on which the plan does other than what happened.
    pub departs_on: Option<u64>,
}

/// Of those ticks on which the agent ran a plan of this one's name, the first unbroken run.
pub(crate) fn make_test(
    stretch: &Stretch,
    agent: u64,
    ticks: RangeInclusive<u64>,
    source: &Source,
    is_wanted: IsWanted,
) -> Result<Test> {
    let study = Study::of(source)?;
    let mut excerpt = Excerpt::take(stretch, agent, ticks, &study.plan, is_wanted)?;
    let rehearsal = Rehearsal::new(source)?;
    let whole = rehearsal.play_without_stale_signals(&mut excerpt);
    let thinned = excerpt.thinned(&study, &whole.outcomes);
    let shorter = [Excerpt { state: None, ..thinned.clone() }, thinned].into_iter().find_map(|it| {
        let take = rehearsal.play(&it).ok().filter(|take| take.outcomes == whole.outcomes)?;
        Some((it, take))
    });
    let departure = whole.outcomes.iter().zip(&excerpt.happened).position(|(now, then)| now != then);
    let (first, last) = (excerpt.first_tick, excerpt.first_tick + excerpt.cues.len() as u64 - 1);
    let (excerpt, take) = shorter.unwrap_or((excerpt, whole));
    Ok(Test {
        text: script::write(&excerpt, &take, &study.plan, &source.file_name),
        ticks: first..=last,
        departs_on: departure.map(|position| first + position as u64),
    })
}
