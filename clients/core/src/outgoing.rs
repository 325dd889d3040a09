//! A frame as a stream keeps it, and its form for a server that knows no packed ones.

use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::sparse::each_bit;
use ergo_proto::v1::{AgentSenses, Column, Frame, Signal};

use crate::array::{Sensed, by_agent, ids_in};

pub(crate) struct Outgoing {
    pub frame: Arc<Frame>,
    /// If it may have been thinned: the ids of each of its batches, or none where they are not known.
    pub orders: Vec<Bytes>,
}

impl Outgoing {
    /// A world can move to a server of the first release, and then has to replay what was thinned for another.
    pub fn simple(&self) -> Frame {
        let (mut frame, mut rows) = (Frame::clone(&self.frame), Vec::new());
        for (batch, order) in frame.batches.iter_mut().zip(&self.orders).filter(|(_, order)| !order.is_empty()) {
            for column in batch.columns.iter_mut().filter(|it| it.positions.is_empty() && !it.bits.is_empty()) {
                column.bools =
                    each_bit(&std::mem::take(&mut column.bits)).take(order.len() / size_of::<u64>()).collect();
            }
            batch.columns.retain(|column| as_rows(column, order).map(|more| rows.extend(more)).is_none());
        }
        frame.agents.splice(..0, rows);
        for batch in frame.signal_batches.extract_if(.., |batch| batch.agents.len() % size_of::<u64>() == 0) {
            let signal = |agent| Signal { agent, kind: batch.kind, drive: batch.drive.clone(), tick: batch.tick };
            frame.signals.extend(ids_in(&batch.agents).map(signal));
        }
        frame
    }
}

/// For a column of numbers that has positions, all of them in `order`.
fn as_rows(column: &Column, order: &[u8]) -> Option<Vec<AgentSenses>> {
    let rows = by_agent(column, order).take(column.positions.len()).map_while(|(agent, value)| {
        let Sensed::Number(value) = value else { return None };
        Some(AgentSenses { agent, senses: [(column.sense.clone(), value)].into(), ..AgentSenses::default() })
    });
    Some(Vec::from_iter(rows))
        .filter(|rows| !rows.is_empty() && rows.len() == column.positions.len() / size_of::<u32>())
}
