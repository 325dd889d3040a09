//! Phase 6, up to the choice of each layer's winner.

use ergo::engine::Verdict;
use ergo::plan::Status;

use super::happening::Happening;
use super::search::Way;
use super::state::{Decision, DriveState};
use super::tick::Tick;
use super::values::mix;

/// How a drive stands as selection begins.
struct Standing {
    drive: usize,
    passes_only_if: bool,
    /// Its way, if it is able but for readiness and a ticket.
    way: Option<Way>,
    is_ready: bool,
    lacks_ticket: bool,
    is_protected: bool,
    rank: (i32, [u64; 4]),
}

impl Standing {
    fn is_able_but_for_ticket(&self) -> bool {
        self.way.is_some() && self.is_ready
    }

    fn is_able(&self) -> bool {
        self.is_able_but_for_ticket() && !self.lacks_ticket
    }
}

impl Tick<'_> {
    /// A decision for each layer, unless the agent finishes.
    pub fn select(&mut self, states: &mut [DriveState]) -> Option<Vec<Decision<'static>>> {
        for (drive, state) in states.iter_mut().enumerate() {
            state.selected = false;
            self.follow_per(drive, state);
        }
        let mut runs = Vec::new();
        for layer in &self.version.layers {
            let drives = self.version.drives_in(layer);
            let standings: Vec<Standing> = drives.iter().map(|drive| self.standing(*drive, &states[*drive])).collect();
            let winner = self.compete(&standings, states);
            if layer.is_empty() && self.plan.stop_when_idle && winner.is_none() {
                let waiting = standings.iter().find(|standing| standing.way.is_some())?;
                self.tally.note_if(waiting.is_ready, Happening::WaitedForTicketToFinish);
            }
            runs.push(winner.map(|it| self.take_control(it.drive, &mut states[it.drive], it.way.clone().unwrap())));
        }
        self.tally.note_if(runs.iter().flatten().count() > 1, Happening::RanInTwoLayers);
        let decisions = runs.into_iter().map(|run| {
            let Some(run) = run else { return Decision::without_action(Status::Idle) };
            let drive = run.drive;
            let decision = self.run_steps(run, &mut states[drive]);
            self.hand_over(drive, states);
            decision
        });
        Some(decisions.collect())
    }

    /// 6.1 to 6.3, for one layer.
    fn compete<'a>(&mut self, standings: &'a [Standing], states: &mut [DriveState]) -> Option<&'a Standing> {
        let drives = &self.plan.drives;
        let protected = standings.iter().find(|it| it.is_protected);
        let is_above = |it: &Standing| protected.is_some_and(|protected| it.rank.0 > protected.rank.0);
        let competes =
            |it: &Standing| protected.is_none() || (is_above(it) && drives[it.drive].breaks_in == Some(true));
        let winner = standings.iter().filter(|it| it.is_able() && competes(it)).max_by_key(|it| it.rank).or(protected);
        let has_held_out = winner.is_some_and(|winner| winner.is_protected);

        for it in standings {
            let (state, wins) = (&mut states[it.drive], winner.is_some_and(|winner| winner.drive == it.drive));
            let is_eager = it.is_able_but_for_ticket() && winner.is_none_or(|winner| it.rank >= winner.rank);
            if drives[it.drive].slot.is_some() {
                self.tally.note_if(wins && !state.claim.has_ticket, Happening::RanWithoutTicket);
                state.claim.judge(is_eager);
            }
            state.verdict = Some(match winner {
                _ if wins => Verdict::Selected,
                _ if !state.armed => Verdict::NotArmed,
                _ if !it.is_ready => Verdict::Waiting,
                _ if !it.passes_only_if => Verdict::OnlyIfFalse,
                _ if it.way.is_none() => Verdict::NoAction,
                _ if state.claim.has_asked => Verdict::NoTicket,
                _ if is_above(it) && !competes(it) => Verdict::Uninterruptible,
                Some(winner) if winner.rank.0 > it.rank.0 => Verdict::LowerPriority,
                _ => Verdict::Suppressed,
            });
            self.tally.note_if(has_held_out && it.is_able() && is_above(it), Happening::ProtectionWon);
            if !wins && state.active {
                let is_outranked = it.is_able() && winner.is_some_and(|winner| winner.rank.0 == it.rank.0);
                self.tally.note_if(is_outranked && drives[it.drive].arbiter != "ramp", Happening::ClaimOutrankedActive);
                self.lose_control(it, state);
            }
        }
        winner
    }

    fn lose_control(&mut self, standing: &Standing, state: &mut DriveState) {
        state.active = false;
        if standing.way.is_some() && !standing.is_ready && !standing.lacks_ticket {
            return;
        }
        self.tally.note_if(standing.is_protected, Happening::BrokeIn);
        self.tally.note_if(standing.lacks_ticket && standing.way.is_some(), Happening::LostControlForTicket);
        if !self.plan.drives[standing.drive].resume || standing.is_protected {
            state.rewind(0);
        }
        self.unlatch(standing.drive, state);
    }

    fn standing(&mut self, drive: usize, state: &DriveState) -> Standing {
        let (passes_only_if, is_protected) =
            (self.only_if_passes(drive, state), self.version.protector(state).is_some());
        Standing {
            drive,
            passes_only_if,
            way: if state.armed && passes_only_if { self.way(drive, state) } else { None },
            is_ready: state.ready <= self.now || (state.active && state.action.is_some()) || is_protected,
            lacks_ticket: self.plan.drives[drive].slot.is_some() && !state.claim.has_ticket && !is_protected,
            is_protected,
            rank: self.rank(drive, state),
        }
    }

    fn rank(&self, n: usize, state: &DriveState) -> (i32, [u64; 4]) {
        let has_claim = !state.active && (state.claim.has_ticket || state.claim.has_asked);
        let merit = match self.plan.drives[n].arbiter {
            "ramp" => [state.activation.to_bits(), state.urgent.into(), state.active.into(), mix(self.lot ^ n as u64)],
            _ => [has_claim.into(), state.active.into(), !state.gave_up, !(n as u64)],
        };
        (self.plan.drives[n].priority, merit)
    }
}
