//! Runs the phases in their order, for each block of a shard.

use super::commit::{Commit, finish};
use super::onlooker::Onlooker;
use super::select::{Entrant, Selection};
use super::signals::{Signalled, route};
use super::tickets::{self, Claimant, Claims, Tickets};
use super::turn::{DriveTurn, Happened};
use super::{arming, climb, dead_ends, disturbances, endings, goal, perception, results, steadiness, urgency};
use crate::engine::api::{Message, StaleResult};
use crate::engine::evaluate::{Evaluator, TickContext, Workings};
use crate::engine::steps::Search;
use crate::engine::storage::{
    AgentMask, BLOCK, BLOCKS_AHEAD, BlockEvent, BlockId, DriveEvent, DriveFlags, LayerFlags, Registers, SWEEP_EVERY,
    Shard, ShardSignal,
};
use crate::plan::Plan;
use crate::plan::ids::{LayerId, numbered};
use crate::plan::model::{Register, Slope};

/// In ticks. Halving the counts of switches keeps them about the recent past.
const SWITCH_HALF_LIFE: u64 = 256;

/// Working memory that one thread reuses from block to block.
#[derive(Debug, Default)]
pub struct Scratch {
    pub workings: Workings,
    search: Search,
    entrants: Vec<Entrant>,
    claimants: Vec<Claimant>,
    /// By drive.
    signals: Vec<Signalled>,
    happened: Vec<Happened>,
}

/// What comes out of a tick besides the decisions.
#[derive(Debug, Default)]
pub struct TickOutcome {
    /// Agents that took up another drive.
    pub switches: u64,
    pub stale: Vec<StaleResult>,
    /// A batch had a NaN for some agent.
    pub saw_nan: bool,
    /// The seed had a say.
    pub has_drawn: bool,
    /// Each agent's are in the order of their sending.
    pub emitted: Vec<Message>,
    pub claims: Claims,
}

impl TickOutcome {
    #[cfg(feature = "parallel")]
    pub fn add(&mut self, other: TickOutcome) {
        self.switches += other.switches;
        self.stale.extend(other.stale);
        self.saw_nan |= other.saw_nan;
        self.has_drawn |= other.has_drawn;
        self.emitted.extend(other.emitted);
        self.claims.held.extend(other.claims.held);
        self.claims.asks.extend(other.claims.asks);
    }
}

/// What all shards of a plan are stepped with.
#[derive(Clone, Copy)]
pub struct ShardTick<'a> {
    pub context: TickContext<'a>,
    /// By drive.
    pub slopes: &'a [Slope],
    /// Most senses have just been written whole, and so are in the cache.
    pub has_written_senses: bool,
    pub onlooker: Option<&'a dyn Onlooker>,
}

/// The senses have their new values already, and `signals` are sorted by block.
pub fn tick_shard(
    shard: &mut Shard,
    tick: &ShardTick,
    mut signals: &[ShardSignal],
    scratch: &mut Scratch,
    outcome: &mut TickOutcome,
) {
    let ShardTick { ref context, slopes, has_written_senses, onlooker } = *tick;
    if let Some(onlooker) = onlooker {
        onlooker.before(shard, signals);
    }
    shard.tick = context.tick;
    if shard.blocks.iter().any(|status| status.running().any()) {
        shard.registers.warm(context.tick);
    }
    let cached_senses = if has_written_senses { context.plan.events.end.into() } else { 0 };
    for block in 0..BLOCKS_AHEAD {
        shard.prefetch(block.into(), cached_senses);
    }
    if context.tick.is_multiple_of(SWITCH_HALF_LIFE) {
        for count in shard.switches.as_flattened_mut() {
            *count /= 2;
        }
    }
    if context.tick.is_multiple_of(SWEEP_EVERY) {
        shard.registers.sweep_stamps(context.tick);
    }
    // A storm of signals must not leave its list behind for good.
    shard.events.clear();
    shard.events.shrink_to(2 * shard.blocks.len());
    scratch.signals.resize(context.plan.drives.len(), Signalled::default());
    scratch.happened.resize(context.plan.drives.len(), Happened::default());
    for block in (0..shard.blocks.len()).map(BlockId::from) {
        shard.prefetch(BlockId::from(block.index() + BLOCKS_AHEAD), cached_senses);
        let here;
        (here, signals) = signals.split_at(signals.iter().take_while(|it| it.seat.block() == block).count());
        begin_block(shard, context.plan, block);
        if let Some(witness) = onlooker.and_then(Onlooker::witness) {
            shard.unsettle(block, AgentMask::ALL);
            scratch.workings.witness = Some(Box::new(witness));
        }
        tick_block(shard, block, (context, slopes), here, scratch, outcome);
        if let Some(onlooker) = onlooker
            && let Some(mut witness) = scratch.workings.witness.take()
        {
            witness.keep_state(&context.plan.layout, &shard.registers, block);
            onlooker.after(shard, block, *witness);
        }
        end_block(shard, context.plan, block, outcome);
    }
    outcome.has_drawn |= scratch.workings.take_has_drawn();
    outcome.emitted.append(&mut scratch.workings.emitted);
}

#[inline]
fn begin_block(shard: &mut Shard, plan: &Plan, block: BlockId) {
    let (paused, changed) = (shard.blocks[block].paused, std::mem::take(&mut shard.blocks[block].touched));
    if (paused & changed).any() {
        let drives = shard.drives_of(block);
        // A new version leaves a drive selected and not active if its arbiter changed. That must not outlast the frame.
        shard.drive_flags[drives].iter_mut().for_each(|flags| flags.selected &= flags.active | !paused);
    }
    for layer in plan.layer_ids() {
        let flags = LayerFlags { started: AgentMask::NONE, changed, ..shard.layer_flags(block, layer) };
        flags.write(plan, layer, &mut shard.blocks[block], &mut shard.registers, block);
    }
}

#[inline]
fn end_block(shard: &mut Shard, plan: &Plan, block: BlockId, outcome: &mut TickOutcome) {
    for event in plan.events.clone() {
        shard.registers[Register::of_sense(event)].fill(block, !shard.blocks[block].paused, 0.0);
    }
    if !plan.layout.doing.is_empty() {
        shard.note_doing(plan, block);
    }
    if !plan.slots.is_empty() {
        tickets::count(shard, plan, block, &mut outcome.claims.held);
    }
}

fn tick_block(
    shard: &mut Shard,
    block: BlockId,
    (context, slopes): (&TickContext, &[Slope]),
    signals: &[ShardSignal],
    scratch: &mut Scratch,
    outcome: &mut TickOutcome,
) {
    let drives = shard.drives_of(block);
    let watched = &mut shard.watched[block.index() * context.plan.layout.watched..][..context.plan.layout.watched];
    let (status, behaviours) = (&mut shard.blocks[block], &mut shard.behaviours[block]);
    let (ids, flags, registers) = (&shard.ids[block], &mut shard.drive_flags[drives], &mut shard.registers);
    let (plan, running) = (context.plan, status.running());
    if running.is_empty() {
        return;
    }
    let Scratch { workings, search, entrants, claimants, signals: signalled, happened } = scratch;
    let evaluator = &mut Evaluator::new(context, block, ids, registers, workings);

    // Phase 1.
    perception::take_samples(evaluator, running, registers);
    finish(status, behaviours, evaluator.holds(plan.goal, running, registers));
    let running = running & !status.finished;
    perception::fire_rules(evaluator, running, registers);

    for signal in signals.iter().filter(|signal| running.has(signal.seat.lane())) {
        route(signal, ids, context, (flags, registers), signalled, &mut outcome.stale);
    }
    let mut drives =
        Drives { evaluator, flags, watched, registers, signalled, happened, has_signals: !signals.is_empty(), running };
    drives.take_results(search);
    drives.update(search, slopes, status.finished | status.paused, &mut shard.events);
    if !signals.is_empty() {
        signalled.fill(Signalled::default());
    }

    // Phase 6.
    evaluator.note_selection();
    if !plan.slots.is_empty() {
        Tickets { plan, flags, registers, block }.begin(evaluator, running, claimants);
    }
    search.ways.clear();
    entrants.clear();
    for (id, layer) in numbered(&plan.layers) {
        // The main layer, which is first, may have finished some.
        let (running, first) = (running & !status.finished, entrants.len());
        let idle = Selection { evaluator, flags, registers, running }.run(layer, search, entrants);
        let behaviours = if id == LayerId::MAIN { &mut *behaviours } else { &mut [0; BLOCK] };
        let commit = Commit { evaluator, status, flags, registers, running };
        for lane in commit.settle((id, &entrants[first..]), &search.ways, idle, behaviours).lanes() {
            shard.switches[block][lane] = shard.switches[block][lane].saturating_add(1);
            outcome.switches += 1;
        }
    }
    Commit { evaluator, status, flags, registers, running }.run_steps(entrants, &search.ways);
    if !plan.slots.is_empty() {
        Tickets { plan, flags, registers, block }.end(
            claimants,
            entrants,
            (ids, status.paused),
            &mut outcome.claims.asks,
        );
    }
}

/// One block's drives, in phases 2 to 5.
struct Drives<'a, 'e> {
    evaluator: &'a mut Evaluator<'e>,
    flags: &'a mut [DriveFlags],
    watched: &'a mut [AgentMask],
    registers: &'a mut Registers,
    /// By drive.
    signalled: &'a [Signalled],
    /// By drive. It is left empty for the next block.
    happened: &'a mut [Happened],
    has_signals: bool,
    running: AgentMask,
}

impl<'e> Drives<'_, 'e> {
    #[inline(always)]
    fn turn(&mut self, drive: usize) -> DriveTurn<'_, 'e> {
        let (flags, happened) = (&mut self.flags[drive], &mut self.happened[drive]);
        DriveTurn::new(drive.into(), self.evaluator, flags, self.registers, self.running, happened)
    }

    /// Phase 3. It can write memory, so every drive goes through it before any goes on.
    #[inline]
    fn take_results(&mut self, search: &mut Search) {
        for drive in 0..self.flags.len() {
            let instant = self.flags[drive].instant & self.running;
            if !self.has_signals && instant.is_empty() {
                continue;
            }
            let (done, failed) = self.signalled[drive].results(instant);
            if (done | failed).any() {
                results::apply(&mut self.turn(drive), done, failed);
            }
        }
        if !self.watched.is_empty() {
            steadiness::note_changes(self.evaluator, self.flags, self.watched, self.registers);
        }
        // An ending can write memory that ends an earlier drive's scope, so each round begins from the first drive.
        let mut agents = if self.evaluator.context.plan.scopes.is_empty() { AgentMask::NONE } else { self.running };
        while agents.any() {
            let (mut ended, version) = (AgentMask::NONE, self.evaluator.version());
            for drive in 0..self.flags.len() {
                ended |= endings::apply(&mut self.turn(drive), search, agents & !ended);
            }
            if self.evaluator.version() != version {
                steadiness::note_changes(self.evaluator, self.flags, self.watched, self.registers);
            }
            agents = ended;
        }
    }

    /// Phases 2, 4 and 5. No drive's part in them reads another's state, so each goes through them all in its turn.
    #[inline]
    fn update(&mut self, search: &mut Search, slopes: &[Slope], frozen: AgentMask, events: &mut Vec<BlockEvent>) {
        let (block, has_signals) = (self.evaluator.block, self.has_signals);
        for (drive, slope) in slopes.iter().enumerate() {
            let signalled = &self.signalled[drive];
            let turn = &mut self.turn(drive);
            let was_armed = turn.state.flags.armed | turn.happened.forgotten;
            if has_signals {
                urgency::apply(turn, signalled);
                disturbances::apply(turn, signalled);
            }
            goal::apply(turn, signalled);
            arming::apply(turn, was_armed);
            dead_ends::apply(turn, search);
            climb::apply(turn, slope, frozen);

            for (event, agents) in DriveEvent::ALL.into_iter().zip(turn.happened.events) {
                if agents.any() {
                    events.push(BlockEvent { block, drive: drive.into(), event, agents });
                }
            }
            *turn.happened = Happened::default();
        }
    }
}
