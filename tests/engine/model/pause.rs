//! What becomes of an agent on a tick that it takes no part in.

use std::collections::BTreeMap;

use ergo::plan::Status;

use super::agent::{Agent, Signal};
use super::arguments::arguments_of;
use super::happening::{Happening, Tally};
use super::state::Decision;
use crate::random_plan::Role;

impl Agent {
    pub(super) fn sit_out(&mut self, tally: &mut Tally) {
        let mut events = self.version.plan.senses.iter().filter(|sense| sense.role == Role::Event);
        tally.note_if(events.any(|event| self.mind.senses[event.name] != 0.0), Happening::EventWaited);
        tally.note_if(!self.signals.is_empty(), Happening::SignalWaited);
        tally.note_if(self.decisions.is_empty(), Happening::SpawnedPaused);
        self.merge_signals();
        for state in &mut self.drives {
            let is_protected = self.version.protector(state).is_some();
            tally.note_if(state.claim.has_ticket && is_protected, Happening::PausedWithTicket);
            tally.note_if(state.claim.has_ticket && !is_protected, Happening::PauseTookTicket);
            tally.note_if(state.claim.has_asked, Happening::AskedAcrossPause);
            state.claim.has_ticket &= is_protected;
            state.selected &= state.active;
        }
        let decisions = self.version.layers.iter().map(|layer| self.kept_decision(layer, tally)).collect();
        self.decide(decisions);
    }

    /// One waits for each kind and drive name, and answers the latest tick that any did.
    fn merge_signals(&mut self) {
        let mut latest = BTreeMap::new();
        for Signal { kind, drive, tick } in self.signals.drain(..) {
            let kept = latest.entry((kind, drive)).or_insert(tick);
            *kept = if *kept == 0 || tick == 0 { 0 } else { tick.max(*kept) };
        }
        self.signals.extend(latest.into_iter().map(|((kind, drive), tick)| Signal { kind, drive, tick }));
    }

    fn kept_decision(&self, layer: &str, tally: &mut Tally) -> Decision<'static> {
        if self.is_finished() {
            return Decision::without_action(Status::Finished);
        }
        let selected = self.version.drives_in(layer).into_iter().find(|drive| self.drives[*drive].selected);
        let Some((drive, (action, _))) = selected.and_then(|drive| Some((drive, self.drives[drive].action?))) else {
            let was_running = self.decisions.get(layer).is_some_and(|last| last.status == Status::Running);
            tally.note_if(was_running, Happening::IdledWhilePaused);
            return Decision::without_action(Status::Idle);
        };
        let (drive, arguments) = (self.version.plan.drives[drive].name, arguments_of(&self.drives[drive].scopes));
        Decision { status: Status::Running, drive, action, started: false, arguments }
    }
}
