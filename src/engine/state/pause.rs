//! What a world keeps for a paused agent.

use std::collections::BTreeMap;

use crate::engine::api::{Signal, SignalKind};

#[derive(Clone, Debug, Default)]
pub struct Pause {
    /// The world's tick when it was paused. Its deadlines still count from then.
    pub since: u64,
    /// By kind and by the drive's name: the latest tick that any such signal answers, where 0 is the latest of all.
    pub signals: BTreeMap<(SignalKind, String), u64>,
}

impl Pause {
    /// Repeats count once, so however long it lasts there are only so many.
    pub fn keep(&mut self, kind: SignalKind, drive: &str, answers: u64) {
        let kept = self.signals.entry((kind, drive.to_owned())).or_insert(answers);
        *kept = if *kept == 0 || answers == 0 { 0 } else { answers.max(*kept) };
    }

    pub fn signals(&self, agent: u64) -> impl Iterator<Item = Signal<'_>> {
        self.signals.iter().map(move |((kind, drive), tick)| Signal::new(agent, *kind).drive(drive).answering(*tick))
    }
}
