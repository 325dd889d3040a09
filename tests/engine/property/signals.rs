//! Draws a frame's signals.

use ergo::engine::SignalKind;

use super::game::Game;
use super::stage::Stage;
use crate::model::Signal;
use crate::random_plan::{Language, Plan};

const KINDS: [SignalKind; 12] = {
    use SignalKind::*;
    [
        Urgent,
        Calm,
        GoalReached,
        GoalReached,
        Interrupted,
        Cancelled,
        ActionDone,
        ActionDone,
        ActionDone,
        ActionFailed,
        ActionFailed,
        ActionFailed,
    ]
};

impl Game {
    pub fn signal(&mut self, stage: &mut Stage) {
        for agent in stage.model.agents.values() {
            let signals = self.signals_for(&agent.version.plan, stage.model.tick);
            stage.input.signals.extend(signals.into_iter().map(|signal| (agent.id, signal)));
        }
        self.rng.shuffle(&mut stage.input.signals);
        for (agent, signal) in &stage.input.signals {
            stage.model.signal(*agent, signal.clone());
        }
    }

    fn signals_for(&mut self, plan: &Plan, tick: u64) -> Vec<Signal> {
        let count = self.rng.u32(..7).saturating_sub(4);
        let mut signals: Vec<_> = (0..count).map(|_| self.any_signal(plan, tick)).collect();
        // Nested steps need a longer run of success to get anywhere.
        if self.language != Language::Plain && self.rng.u32(..3) > 0 {
            signals.iter_mut().for_each(|signal| signal.kind = SignalKind::ActionDone);
        }
        // Blame, counts and the order of giving up need many failures instead.
        if self.seed % 5 == 3 && self.rng.u32(..5) < 2 {
            signals.push(Signal { kind: SignalKind::ActionFailed, drive: "", tick: 0 });
        }
        // Only a signal that names its drive reaches another layer.
        for drive in plan.drives.iter().filter(|drive| !drive.layer().is_empty()) {
            if self.rng.u32(..6) == 0 {
                signals.push(Signal { kind: SignalKind::ActionDone, drive: drive.name, tick: 0 });
            }
        }
        if self.rng.u32(..200) == 0 {
            signals.push(Signal { kind: SignalKind::Cancelled, drive: "nothing", tick: 0 });
        }
        signals
    }

    fn any_signal(&mut self, plan: &Plan, tick: u64) -> Signal {
        let kind = *self.rng.choice(&KINDS).unwrap();
        let drive = self.rng.choice(&plan.drives).unwrap();
        let may_name = drive.arbiter == "ramp" || !matches!(kind, SignalKind::Urgent | SignalKind::Calm);
        Signal {
            kind,
            drive: if may_name && self.rng.u32(..4) == 0 { drive.name } else { "" },
            tick: if self.rng.u32(..4) == 0 { tick.saturating_sub(self.rng.u64(1..5)) } else { 0 },
        }
    }
}
