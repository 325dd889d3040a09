//! A close-up's tick again, alone and before a witness: what became of each step, and what each expression came to.

use std::sync::{Mutex, PoisonError};

use fearless_simd::Level;
use foldhash::{HashMap, HashSet};

use super::close_up::{Before, CloseUp};
use crate::engine::evaluate::{Evaluator, Fate, Note, Part, TickContext, Witness, Workings};
use crate::engine::phases::{Onlooker, Scratch, ShardTick, TickOutcome, tick_shard};
use crate::engine::steps::{Search, SearchContext};
use crate::engine::storage::{AgentMask, BLOCK, BlockId, Registers, Shard, ShardSeat};
use crate::plan::Plan;
use crate::plan::expr::{Readable, ValueKind};
use crate::plan::model::{AnyStep, Step, Target};

const AGENT: AgentMask = AgentMask(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Truth(bool),
    Number(f32),
    Id(u64),
}

pub struct Rerun<'p> {
    /// For each drive and part: how it ended, if it did, and the last that was made of it.
    pub notes: Vec<Note>,
    /// The number of the state that selection saw.
    pub selection: usize,
    /// The agent's senses and memory, before each write and after the last.
    states: Vec<Registers>,
    context: TickContext<'p>,
    ids: [u64; BLOCK],
}

#[derive(Debug, Default)]
struct Stenographer(Mutex<Witness>);

impl Onlooker for Stenographer {
    fn witness(&self) -> Option<Witness> {
        Some(keeping_states())
    }

    fn after(&self, _: &Shard, _: BlockId, witness: Witness) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = witness;
    }
}

fn keeping_states() -> Witness {
    Witness { states: Some(Vec::new()), ..Witness::default() }
}

impl<'p> Rerun<'p> {
    /// `plan` has the agent's source, and knows its pieces.
    pub fn new(close_up: &CloseUp, plan: &'p Plan) -> Rerun<'p> {
        let (after, (seed, tick_rate)) = (&close_up.after, close_up.seed_and_tick_rate);
        let context = TickContext { plan, seed, tick: after.tick, tick_rate, level: Level::baseline() };
        let witness = match &close_up.before {
            Some(before) => tick_again(before, after, context),
            None => search_again(after, &context),
        };
        let (states, selection) = (witness.states.unwrap_or_default(), witness.selection.unwrap_or(0));
        Rerun { notes: settle(witness.notes, plan), selection, states, context, ids: after.ids[0] }
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// What these come to in one of the states.
    pub fn read(&self, state: usize, wanted: impl IntoIterator<Item = Readable>) -> Vec<Reading> {
        let (registers, workings) = (&self.states[state], &mut Workings::default());
        let mut evaluator = Evaluator::new(&self.context, BlockId(0), &self.ids, registers, workings);
        let readings = wanted.into_iter().map(|readable| match readable {
            Readable::Truth(condition) => Reading::Truth(evaluator.holds(condition, AGENT, registers).any()),
            Readable::Number(formula) => Reading::Number(evaluator.values(formula, registers)[0]),
            Readable::Id(formula) => Reading::Id(evaluator.words(formula, ValueKind::Id, registers)[0]),
        });
        readings.collect()
    }
}

fn tick_again(before: &Before, after: &Shard, context: TickContext) -> Witness {
    let (mut shard, stenographer) = (before.shard.alone(ShardSeat(0)), Stenographer::default());
    let slopes = Vec::from_iter(context.plan.drives.iter().map(|drive| drive.ramp.slope(context.tick_rate)));
    let tick = ShardTick { context, slopes: &slopes, has_written_senses: false, onlooker: Some(&stenographer) };
    tick_shard(&mut shard, &tick, &before.signals, &mut Scratch::default(), &mut TickOutcome::default());
    let decided = |shard: &Shard| Vec::from_iter(context.plan.layer_ids().map(|it| shard.decided(BlockId(0), it)[0]));
    debug_assert_eq!(decided(&shard), decided(after), "an agent alone decides as it did in its world");
    stenographer.0.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// With the tick itself gone, this is what its search would find now.
fn search_again(after: &Shard, context: &TickContext) -> Witness {
    let (mut workings, mut witness) = (Workings::default(), keeping_states());
    witness.begin_selection();
    workings.witness = Some(Box::new(witness));
    let evaluator = &mut Evaluator::new(context, BlockId(0), &after.ids[0], &after.registers, &mut workings);
    for (drive, state) in context.plan.drives.iter().zip(after.drive_states(BlockId(0))) {
        let allowed = evaluator.holds(drive.only_if, state.flags.armed, &after.registers) | state.protected_from(0);
        Search::<()>::default()
            .run(&mut SearchContext::new(drive, evaluator, state), allowed & after.blocks[0].running());
    }
    let mut witness = workings.witness.map(|witness| *witness).unwrap_or_default();
    witness.keep_state(&context.plan.layout, &after.registers, BlockId(0));
    witness
}

/// Several searches go the same way on one tick, and none knows as it takes a step whether that leads anywhere.
fn settle(all: Vec<Note>, plan: &Plan) -> Vec<Note> {
    let (mut notes, mut positions, mut last_taken) = (Vec::<Note>::new(), HashMap::default(), None::<usize>);
    for note in all {
        if note.fate == Fate::Circles {
            last_taken.take().into_iter().for_each(|position| notes[position].fate = Fate::Circles);
            continue;
        }
        // A step that has just been ended can be passed over for the same cause, or taken again.
        let position = *positions.entry((note.drive, note.part, note.fate.is_ending())).or_insert(notes.len());
        match notes.get_mut(position) {
            Some(earlier) => *earlier = note,
            None => notes.push(note),
        }
        last_taken = (note.fate == Fate::Taken).then_some(position);
    }

    let target_of = |part| match part {
        Part::Step(AnyStep::Choice(id)) => Some(plan.choices[id].run.target),
        Part::Step(AnyStep::PatternStep(id)) => {
            if let Step::Run(run) = plan.steps[id] {
                Some(run.target)
            } else {
                None
            }
        }
        _ => None,
    };
    let mut leading = HashSet::default();
    let leads = |note: &Note, leading: &HashSet<_>| {
        target_of(note.part).is_some_and(|it| matches!(it, Target::Action(_)) || leading.contains(&(note.drive, it)))
    };
    loop {
        let known = leading.len();
        for note in notes.iter().rev().filter(|note| note.fate == Fate::Taken) {
            if let (Part::Step(step), true) = (note.part, leads(note, &leading)) {
                leading.insert((note.drive, plan.position_of(step).0));
            }
        }
        if leading.len() == known {
            break;
        }
    }
    for note in notes.iter_mut().filter(|note| note.fate == Fate::Taken && !leads(note, &leading)) {
        note.fate = Fate::LeadsNowhere;
    }
    notes.retain(|note| note.fate != Fate::Taken || note.is_of_selection);
    notes
}
