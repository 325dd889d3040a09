//! Makes a recorded frame fit another plan's order of named values.

use ergo_proto::sparse::each_bit;
use ergo_proto::v1::Frame;

use crate::engine::{World, little_endian};
use crate::plan::Plan;

/// `original` has just applied the frame, and so has the version that its numbers were meant for.
pub(crate) fn renumber_values(frame: &mut Frame, original: &World, substitute: &Plan) {
    let Some(recorded) = original.plans().find(|used| used.plan.name() == substitute.name()) else { return };
    let batch = original.latest_decisions().batches().find(|batch| batch.plan.name() == substitute.name());
    let batch_length = batch.map_or(0, |batch| batch.started.len());
    for old in recorded.plan.senses() {
        let new = substitute.sense_number(&old.name).map(|number| &substitute.senses()[usize::from(number)]);
        let Some(renumber) = new.and_then(|new| new.renumbering(&old.choices)) else { continue };
        for batch in frame.batches.iter_mut().filter(|batch| batch.plan == substitute.name()) {
            for column in batch.columns.iter_mut().filter(|column| column.sense == old.name) {
                let count = if column.positions.is_empty() { batch_length } else { column.positions.len() / 4 };
                let floats = column.floats.as_chunks().0.iter().map(|value| f32::from_le_bytes(*value));
                let bools = std::mem::take(&mut column.bools).into_iter().map(|value| f32::from(value != 0));
                let bits = std::mem::take(&mut column.bits);
                let bits = each_bit(&bits).take(count).map(f32::from);
                let values: Vec<f32> = floats.chain(bools).chain(bits).map(&renumber).collect();
                column.floats = little_endian(&values).into_owned().into();
            }
        }
        for row in &mut frame.agents {
            if let Some(value) = row.senses.get_mut(&old.name)
                && original.explain(row.agent).is_some_and(|agent| agent.plan.name() == substitute.name())
            {
                *value = renumber(*value);
            }
        }
    }
}
