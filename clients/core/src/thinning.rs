//! Leaves out of a frame what the server has already, and packs the rest.
//!
//! A thin frame does just what the whole one would to the world that the frames before it leave. So it can be sent
//! again, and replayed from any checkpoint.

use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::sparse::{FEWEST_AGENTS, differing, pick, position_bytes};
use ergo_proto::v1::{Batch, Column, Frame, PlanInfo, SenseKind, Signal, SignalBatch};
use foldhash::{HashMap, HashSet};

use crate::array::ids_in;
use crate::outgoing::Outgoing;

/// A value with a position costs the server about eight times what one in a whole array does.
const FEW_NUMBERS: usize = 8;
/// A boolean with a position takes the room of forty bits.
const FEW_BOOLS: usize = 40;
/// Fewer signals than this are not worth packing.
const MANY_SIGNALS: usize = 8;

#[derive(Default)]
pub(crate) struct Thinner(HashMap<String, Known>);

/// What the server has of one plan, once it has applied every frame so far.
#[derive(Default)]
struct Known {
    /// The latest version that the server has described, with the kind of each sense.
    told: (Version, HashMap<String, SenseKind>),
    /// The latest that an answered frame has named, and the tick of the latest frame that names one at all.
    named: Option<Version>,
    named_on: u64,
    /// The ids of the latest batch, and of the latest that has been answered. Empty if they are not known.
    order: Bytes,
    answered_order: Bytes,
    /// By sense, in the order of `order`.
    columns: HashMap<String, Kept>,
}

/// Its number and its digest.
type Version = (u64, u64);

struct Kept {
    column: Column,
    has_no_nan: bool,
}

impl Thinner {
    /// Each batch must name agents of its plan, each once, and each sense once.
    pub fn thin(&mut self, frame: Arc<Frame>, answered: u64, is_server_old: bool) -> Outgoing {
        self.forget_what_changes(&frame);
        let gone: HashSet<&u64> = frame.despawn.iter().chain(&frame.export_agents).collect();
        let spawned = frame.spawn.iter().flat_map(|it| &it.agents).take_while(|_| !gone.is_empty());
        let reborn: HashSet<u64> = spawned.filter(|it| gone.contains(it)).copied().collect();
        let (mut thinned, mut orders) = (Vec::new(), Vec::new());
        for (number, batch) in frame.batches.iter().enumerate() {
            let known = self.plan(&batch.plan);
            if is_server_old {
                // It would have to be sent rows, which cost far more than whole arrays.
                known.columns.clear();
                known.follow_order(batch);
            } else {
                thinned.extend(known.thin(batch, &reborn, answered).map(|columns| (number, columns)));
            }
            orders.push(known.order.clone());
        }
        // These apply after the arrays.
        for sense in frame.agents.iter().flat_map(|row| row.senses.keys().chain(row.ids.keys())) {
            self.0.values_mut().for_each(|known| _ = known.columns.remove(sense));
        }
        let has_many_signals = frame.signals.len() >= MANY_SIGNALS && !is_server_old;
        if thinned.is_empty() && !has_many_signals {
            return Outgoing { frame, orders };
        }
        let mut frame = Arc::unwrap_or_clone(frame);
        for (number, columns) in thinned {
            frame.batches[number].columns = columns;
        }
        if has_many_signals {
            frame.signal_batches.extend(pack(&std::mem::take(&mut frame.signals)));
        }
        Outgoing { frame: Arc::new(frame), orders }
    }

    pub fn note_told(&mut self, plans: &[PlanInfo]) {
        for plan in plans {
            let senses = plan.senses.iter().chain(&plan.ids);
            let kinds = senses.map(|sense| (sense.name.clone(), sense.kind()));
            self.plan(&plan.name).told = ((plan.version, plan.digest), kinds.collect());
        }
    }

    pub fn note_answered(&mut self, Outgoing { frame, orders }: &Outgoing) {
        for plan in &frame.plans {
            self.plan(&plan.name).named = Some((plan.version, plan.digest));
        }
        for (batch, order) in frame.batches.iter().zip(orders) {
            self.plan(&batch.plan).answered_order = order.clone();
        }
    }

    /// No frame that is unanswered will be applied.
    pub fn note_rejection(&mut self) {
        for known in self.0.values_mut() {
            (known.order, known.named_on) = (known.answered_order.clone(), 0);
            known.columns.clear();
        }
    }

    fn plan(&mut self, name: &str) -> &mut Known {
        self.0.entry(name.to_owned()).or_default()
    }

    fn forget_what_changes(&mut self, frame: &Frame) {
        for plan in &frame.plans {
            self.plan(&plan.name).named_on = frame.tick;
        }
        // An id at the same position could then be of an agent with other senses.
        let has_travellers = !(frame.import_agents.is_empty() && frame.replan.is_empty());
        for (name, known) in &mut self.0 {
            if has_travellers || known.named_on == frame.tick || frame.batches.iter().all(|batch| batch.plan != *name) {
                known.columns.clear();
            }
        }
    }
}

impl Known {
    /// `None` if the columns are best left as they are.
    fn thin(&mut self, batch: &Batch, reborn: &HashSet<u64>, answered: u64) -> Option<Vec<Column>> {
        let mut moved = self.follow_order(batch);
        if let Some(moved) = moved.as_mut().filter(|_| !reborn.is_empty()) {
            moved.extend((0..).zip(ids_in(&self.order)).filter(|(_, id)| reborn.contains(id)).map(|(at, _)| at));
        }
        let agents = self.order.len() / size_of::<u64>();
        if agents < FEWEST_AGENTS {
            self.columns.clear();
            return None;
        }
        let (version, kinds) = &self.told;
        let is_told = answered >= self.named_on
            && self.named.is_none_or(|(number, digest)| number == version.0 && [0, version.1].contains(&digest));
        let mut old = std::mem::take(&mut self.columns);
        let mut columns = Vec::new();
        for column in &batch.columns {
            let (kept, kind) = (old.remove(&column.sense), kinds.get(&column.sense).filter(|_| is_told));
            if !is_whole(column, agents) {
                columns.push(column.clone());
                continue;
            }
            let changes = match kind {
                Some(SenseKind::Unspecified) => {
                    kept.zip(moved.as_deref()).and_then(|(kept, moved)| kept.changes(column, moved, agents))
                }
                Some(SenseKind::Event) => Kept::no_events(column).changes(column, &[], agents),
                // The plan may have written its memory since.
                _ => None,
            };
            self.columns.insert(column.sense.clone(), Kept { column: column.clone(), has_no_nan: changes.is_some() });
            match changes {
                Some(changes) if changes.positions.is_empty() => {}
                Some(changes) => columns.push(changes),
                None if column.bools.is_empty() => columns.push(column.clone()),
                None => columns.push(Column { bits: bits(&column.bools), bools: Bytes::new(), ..column.clone() }),
            }
        }
        if batch.same_agents && reborn.is_empty() {
            self.columns.extend(old);
        }
        let is_thinner = |column: &Column| !(column.positions.is_empty() && column.bits.is_empty());
        (columns.len() < batch.columns.len() || columns.iter().any(is_thinner)).then_some(columns)
    }

    /// Returns the positions that have other agents than before, if they are few.
    fn follow_order(&mut self, batch: &Batch) -> Option<Vec<u32>> {
        if batch.same_agents {
            return Some(Vec::new());
        }
        let old = std::mem::replace(&mut self.order, batch.agents.clone());
        let [before, now] = [&old, &self.order].map(|ids| ids.len() / size_of::<u64>());
        let mut moved = differing::<8>(&old, &self.order, now / FEW_NUMBERS)?;
        moved.extend(before as u32..now as u32);
        Some(moved)
    }
}

/// Whether it has one value for each agent, in one form. Any other is sent as it is.
fn is_whole(Column { floats, bools, ids, positions, bits, .. }: &Column, agents: usize) -> bool {
    let lengths = [floats.len(), bools.len(), ids.len()];
    let fits = [[4 * agents, 0, 0], [0, agents, 0], [0, 0, 8 * agents]].contains(&lengths);
    fits && positions.is_empty() && bits.is_empty()
}

impl Kept {
    /// An event is false again after each tick, and a false one does not undo one that waits for a paused agent.
    fn no_events(like: &Column) -> Kept {
        let [floats, bools] = [&like.floats, &like.bools].map(|values| vec![0; values.len()].into());
        Kept { column: Column { floats, bools, ..Column::default() }, has_no_nan: true }
    }

    /// The part of `new` that differs or has `moved`, if that is small.
    fn changes(&self, new: &Column, moved: &[u32], agents: usize) -> Option<Column> {
        fn changes<const WIDTH: usize>(old: &[u8], new: &[u8], moved: &[u32], most: usize) -> Option<(Bytes, Bytes)> {
            let mut changed = differing::<WIDTH>(old, new, most).filter(|_| !old.is_empty())?;
            if !moved.is_empty() {
                changed.extend(moved);
                changed.sort();
                changed.dedup();
            }
            (changed.len() <= most).then(|| (position_bytes(&changed), pick::<WIDTH>(new, &changed)))
        }
        let (old, mut thin) = (&self.column, Column { sense: new.sense.clone(), ..Column::default() });
        if !new.bools.is_empty() {
            (thin.positions, thin.bools) = changes::<1>(&old.bools, &new.bools, moved, agents / FEW_BOOLS)?;
        } else if !new.ids.is_empty() {
            (thin.positions, thin.ids) = changes::<8>(&old.ids, &new.ids, moved, agents / FEW_NUMBERS)?;
        } else {
            (thin.positions, thin.floats) = changes::<4>(&old.floats, &new.floats, moved, agents / FEW_NUMBERS)?;
        }
        // The server reports a NaN each time that it is sent.
        let unchecked = if self.has_no_nan { &thin.floats } else { &new.floats };
        let has_nan = unchecked.as_chunks().0.iter().fold(false, |any, it| any | f32::from_le_bytes(*it).is_nan());
        (!has_nan).then_some(thin)
    }
}

fn bits(bools: &[u8]) -> Bytes {
    let byte = |eight: &[u8]| eight.iter().rfold(0, |byte, value| byte << 1 | u8::from(*value != 0));
    let (whole, last) = bools.as_chunks::<8>();
    Vec::from_iter(whole.iter().map(|eight| byte(eight)).chain((!last.is_empty()).then(|| byte(last)))).into()
}

/// The order of a frame's signals means nothing.
fn pack(signals: &[Signal]) -> impl Iterator<Item = SignalBatch> + use<> {
    let (mut numbers, mut batches) = (HashMap::default(), Vec::new());
    for Signal { agent, kind, drive, tick } in signals {
        // Comparing two empty strings is slow with AVX-512, whose masked loads stall on their dangling pointers.
        let key = (*kind, Some(drive).filter(|drive| !drive.is_empty()), *tick);
        let number = *numbers.entry(key).or_insert_with(|| {
            batches.push((
                SignalBatch { kind: *kind, drive: drive.clone(), tick: *tick, agents: Bytes::new() },
                Vec::new(),
            ));
            batches.len() - 1
        });
        batches[number].1.extend(agent.to_le_bytes());
    }
    batches.into_iter().map(|(batch, agents)| SignalBatch { agents: agents.into(), ..batch })
}
