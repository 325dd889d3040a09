//! Steps 1 to 5 of the tick rules (docs/tick-rules.md), for one block at a time.

use fearless_simd::{Level, dispatch};

use super::SignalKind;
use super::drive::DriveLanes;
use super::kernels::{self, Climb};
use super::lanes::{BLOCK, Lanes, each, has, lane};
use super::search::{Ground, Search, pass_checks};
use super::select::{Contest, Selection};
use super::shard::{Shard, ShardSignal};
use super::stamps::SWEEP_EVERY;
use super::trace::{BlockEvent, Event};
use super::truths::Truths;
use crate::plan::Plan;
use crate::plan::model::{Arbiter, FINISHED, Step};

/// In ticks. Halving the counts of switches keeps them about the recent past.
const SWITCH_HALF_LIFE: u64 = 256;

/// What is the same for all of a plan's agents on one tick.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub plan: &'a Plan,
    pub waits: &'a [Waits],
    pub seed: u64,
    pub tick: u64,
    pub level: Level,
}

/// A drive's durations at the world's tick rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waits {
    pub cooldown: u64,
    pub every: u64,
}

/// Working memory that one thread reuses from block to block.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    truths: Truths,
    search: Search,
    contest: Contest,
    /// By drive, then by kind.
    signals: Vec<Signalled>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Signalled([Lanes; 7]);

impl Signalled {
    fn of(&self, kind: SignalKind) -> Lanes {
        self.0[kind as usize]
    }
}

/// An action's result that came too late.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stale {
    pub agent: u64,
    pub drive: usize,
    pub kind: SignalKind,
    pub answers: u64,
    pub action_started: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Outcome {
    /// Agents that took up another drive.
    pub switches: u64,
    pub stale: Vec<Stale>,
    pub saw_nan: bool,
}

impl Shard {
    /// `signals` are sorted by seat.
    pub fn step(&mut self, rules: Rules, mut signals: &[ShardSignal], scratch: &mut Scratch, outcome: &mut Outcome) {
        self.tick = rules.tick;
        if rules.tick.is_multiple_of(SWITCH_HALF_LIFE) {
            self.switches.as_flattened_mut().iter_mut().for_each(|count| *count /= 2);
        }
        if rules.tick.is_multiple_of(SWEEP_EVERY) {
            let stamps = self.drives.iter_mut().flat_map(|state| [&mut state.action_started, &mut state.losing_since]);
            stamps.for_each(|stamps| stamps.sweep(rules.tick));
        }
        // A storm of signals must not leave its list behind for good.
        self.events.clear();
        self.events.shrink_to(2 * self.blocks.len());
        scratch.signals.clear();
        scratch.signals.resize(rules.plan.drives.len(), Signalled::default());
        for block in 0..self.blocks.len() {
            let here;
            (here, signals) =
                signals.split_at(signals.iter().take_while(|it| it.seat as usize / BLOCK == block).count());
            self.step_block(block, rules, here, scratch, outcome);
        }
    }

    fn step_block(
        &mut self,
        number: usize,
        rules: Rules,
        signals: &[ShardSignal],
        scratch: &mut Scratch,
        outcome: &mut Outcome,
    ) {
        let Rules { plan, .. } = rules;
        let block = &mut self.blocks[number];
        (block.started, block.changed) = (0, 0);
        let mut running = block.live & !block.finished;
        if running == 0 {
            return;
        }
        scratch.truths.evaluate(rules.level, &plan.program, &self.senses, number);
        let mut finishing = running & scratch.truths[plan.goal];
        running &= !finishing;

        let states = &mut self.drives[number * plan.drives.len()..][..plan.drives.len()];
        for signal in signals.iter().filter(|signal| has(running, signal.seat as usize)) {
            route(
                signal,
                rules.tick,
                self.ids[number][signal.seat as usize % BLOCK],
                states,
                &mut scratch.signals,
                outcome,
            );
        }
        for (index, (drive, state)) in plan.drives.iter().zip(&mut *states).enumerate() {
            let ground = Ground { plan, drive, truths: &scratch.truths };
            let signalled = std::mem::take(&mut scratch.signals[index]);
            let cooldown = rules.waits[index].cooldown;
            let mut turn = Turn { ground, state, running, tick: rules.tick, cooldown, dropped: 0, events: [0; 4] };
            let climb = turn.take(&signalled, &mut scratch.search);
            for (event, lanes) in Event::ALL.into_iter().zip(turn.events).filter(|(_, lanes)| *lanes != 0) {
                self.events.push(BlockEvent { block: number, drive: index, event, lanes });
            }
            if drive.arbiter == Arbiter::Ramp {
                let activations = &mut self.activations[index][number];
                let climb = Climb { frozen: block.live & !running, ..climb };
                dispatch!(rules.level, simd => kernels::climb(simd, activations, &drive.ramp, climb));
            }
        }

        let behaviours = &mut self.behaviours[number];
        let selection = Selection {
            rules,
            truths: &scratch.truths,
            ids: &self.ids[number],
            activations: &self.activations,
            number,
            running,
        };
        let (stranded, switched) = selection.run(block, states, behaviours, &mut scratch.search, &mut scratch.contest);
        finishing |= stranded;
        for index in each(switched) {
            self.switches[number][index] = self.switches[number][index].saturating_add(1);
            outcome.switches += 1;
        }
        each(finishing).for_each(|index| behaviours[index] = FINISHED);
        block.finished |= finishing;
        block.changed |= finishing;
    }
}

/// Notes a signal against its drive, unless it has none or is stale.
fn route(
    signal: &ShardSignal,
    tick: u64,
    agent: u64,
    states: &[DriveLanes],
    signalled: &mut [Signalled],
    outcome: &mut Outcome,
) {
    let index = signal.seat as usize;
    let selected = || states.iter().position(|state| has(state.selected, index));
    let Some(drive) = signal.drive.map(usize::from).or_else(selected) else { return };
    if matches!(signal.kind, SignalKind::ActionDone | SignalKind::ActionFailed) {
        let action_started = states[drive].action_started.get(index, tick);
        if action_started.is_none_or(|started| signal.answers != 0 && signal.answers < started) {
            return outcome.stale.push(Stale {
                agent,
                drive,
                kind: signal.kind,
                answers: signal.answers,
                action_started,
            });
        }
    }
    signalled[drive].0[signal.kind as usize] |= lane(index);
}

/// One drive's part in a tick, up to the climb.
struct Turn<'a> {
    ground: Ground<'a>,
    state: &'a mut DriveLanes,
    running: Lanes,
    tick: u64,
    cooldown: u64,
    dropped: Lanes,
    /// By [`Event`].
    events: [Lanes; 4],
}

impl Turn<'_> {
    fn take(&mut self, signalled: &Signalled, search: &mut Search) -> Climb {
        let Ground { drive, truths, .. } = self.ground;
        if drive.arbiter == Arbiter::Ramp {
            self.state.urgency_flag &= !signalled.of(SignalKind::Calm);
            self.state.urgency_flag |= signalled.of(SignalKind::Urgent);
        }
        let done = self.action_results(signalled.of(SignalKind::ActionDone), signalled.of(SignalKind::ActionFailed));
        self.disturbances(signalled.of(SignalKind::Interrupted), signalled.of(SignalKind::Cancelled));
        let until = (done & truths[drive.until_done]) | (!done & truths[drive.until]);
        self.goal(until & self.running, signalled.of(SignalKind::GoalReached));
        self.arm();

        self.state.rewind(self.running & !truths[drive.only_if]);
        let failing = self.state.extras().failing & self.running;
        if failing != 0 {
            let stuck = failing & !search.run(self.ground, self.state, failing);
            self.give_up(stuck);
        }
        Climb {
            frozen: 0,
            to_base: !self.state.armed | self.dropped,
            urgent: self.state.urgent,
            active: self.state.active,
        }
    }

    /// Returns the lanes where `done` is true.
    fn action_results(&mut self, done: Lanes, mut failed: Lanes) -> Lanes {
        let state = &mut *self.state;
        let mut done = (done | state.instant) & state.action.present() & self.running & !failed;
        if done | failed == 0 {
            return 0;
        }
        let mut placed = done;
        while let Some((group, place)) = state.extras().place.take_group(&mut placed) {
            let (next, passed) = pass_checks(self.ground, place + 1, group);
            failed |= group & !passed;
            if let Step::Do(_) = self.ground.plan.steps[next as usize] {
                state.end_action(passed);
                state.extras_mut().place.set(passed, next);
                done &= !passed;
            }
        }
        done &= !failed;
        state.rewind(done);
        state.clear_failures(done);

        let mut blameless = failed;
        while let Some((group, counter)) = state.extras().blame.take_group(&mut blameless) {
            state.count_failure(group, counter);
            state.rewind(group);
        }
        self.give_up(blameless);
        done
    }

    fn disturbances(&mut self, interrupted: Lanes, cancelled: Lanes) {
        if interrupted | cancelled == 0 {
            return;
        }
        self.events[Event::Interrupted as usize] = interrupted;
        self.events[Event::Cancelled as usize] = cancelled;
        match self.ground.drive.arbiter {
            Arbiter::Ramp => self.drop(interrupted),
            Arbiter::FlexibleLatch => self.state.disarm(interrupted & !self.ground.truths[self.ground.drive.hold_if]),
            Arbiter::StrictLatch | Arbiter::None => {}
        }
        self.state.rewind(interrupted);
        self.drop(cancelled);
        self.state.disarm(cancelled);
        self.state.urgency_flag &= !cancelled;
    }

    fn goal(&mut self, until: Lanes, signalled: Lanes) {
        let Ground { drive, .. } = self.ground;
        let mut reached = until | signalled;
        self.events[Event::Goal as usize] = reached & self.state.armed;
        if drive.arbiter == Arbiter::Ramp && drive.ramp.stickiness > 0 {
            let active = reached & self.state.active;
            let spent = &mut self.state.extras_mut().stickiness_spent;
            let sticking = active & !spent.matching(active, |spent| spent >= drive.ramp.stickiness);
            spent.update(sticking, |spent| spent.unwrap_or(0) + 1);
            reached &= !sticking;
        }
        self.dropped |= reached & self.state.begun;
        self.state.rest(reached & (self.state.begun | signalled), self.tick, self.cooldown);
        self.state.disarm(reached);
        self.state.urgency_flag &= !reached;
    }

    fn arm(&mut self) {
        let Ground { drive, truths, .. } = self.ground;
        let urgent = (self.state.urgency_flag | truths[drive.urgent]) & self.running;
        self.state.urgent = urgent | (self.state.urgent & !self.running);
        let arming = (truths[drive.when] | urgent) & !truths[drive.until] & self.running;
        self.state.armed |= arming;
        if drive.arbiter == Arbiter::None {
            self.state.disarm(self.running & !arming);
        }
    }

    fn drop(&mut self, lanes: Lanes) {
        self.state.let_go(lanes);
        self.dropped |= lanes;
    }

    fn give_up(&mut self, lanes: Lanes) {
        if lanes == 0 {
            return;
        }
        self.drop(lanes);
        self.state.rest(lanes, self.tick, self.cooldown);
        self.state.extras_mut().gave_up_at.set(lanes, self.tick);
        self.events[Event::GaveUp as usize] |= lanes;
    }
}
