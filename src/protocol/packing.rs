//! A reply's arrays: batches with their layers and arguments, and messages.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use ergo_proto::v1 as proto;
use foldhash::HashMap;

use super::buffer::ReusedBuffer;
use crate::engine::{Argument, BatchDecisions, Decisions, Message, Value, little_endian};
use crate::plan::expr::ValueKind;
use crate::plan::ids::LayerId;

/// Packs one reply, and gathers its table of texts.
#[derive(Default)]
pub struct Packer {
    pub texts: Vec<String>,
    numbers: HashMap<Arc<str>, u32>,
}

impl Packer {
    pub fn batches(
        &mut self,
        decisions: Decisions,
        changes_only: bool,
        buffer: &mut ReusedBuffer,
    ) -> Vec<proto::BatchDecisions> {
        let mut bytes = buffer.take(decisions.batches().map(|batch| 3 * batch.started.len()).sum());
        for batch in decisions.batches() {
            bytes.extend_from_slice(&little_endian(batch.behaviours));
            bytes.extend_from_slice(batch.started);
        }
        let mut bytes = buffer.share(bytes);
        let batches = decisions.batches().map(|batch| {
            let main = self.arguments_of(batch, LayerId::MAIN, changes_only);
            let layers = batch.layers().zip(batch.plan.layer_ids().skip(1)).map(|(layer, id)| proto::BatchDecisions {
                behaviours: array(&layer.behaviours),
                started: layer.started.into(),
                ..self.arguments_of(batch, id, changes_only)
            });
            proto::BatchDecisions {
                behaviours: bytes.split_to(2 * batch.started.len()),
                started: bytes.split_to(batch.started.len()),
                layers: layers.collect(),
                ..main
            }
        });
        batches.collect()
    }

    fn arguments_of(&mut self, batch: BatchDecisions, layer: LayerId, changes_only: bool) -> proto::BatchDecisions {
        let arguments = batch.arguments(layer, changes_only);
        proto::BatchDecisions {
            with_arguments: array(&Vec::from_iter(arguments.iter().map(|(position, _)| *position as u32))),
            arguments: self.columns(arguments.iter().map(|(position, arguments)| (*position, &arguments[..]))),
            ..proto::BatchDecisions::default()
        }
    }

    pub fn messages(&mut self, messages: &[Message]) -> proto::PackedEmitted {
        proto::PackedEmitted {
            agents: array(&Vec::from_iter(messages.iter().map(|message| message.agent))),
            names: array(&Vec::from_iter(messages.iter().map(|message| self.number_of(&message.name)))),
            arguments: self.columns(messages.iter().map(|message| &message.arguments[..]).enumerate()),
        }
    }

    fn number_of(&mut self, text: &Arc<str>) -> u32 {
        *self.numbers.entry(text.clone()).or_insert_with(|| {
            self.texts.push(text.to_string());
            self.texts.len() as u32 - 1
        })
    }

    fn columns<'a>(
        &mut self,
        by_position: impl Iterator<Item = (usize, &'a [Argument])>,
    ) -> Vec<proto::ArgumentColumn> {
        let mut columns: BTreeMap<_, (Vec<u32>, Vec<u8>)> = BTreeMap::new();
        for (position, arguments) in by_position {
            for Argument { name, value } in arguments {
                let (kind, bytes): (_, &[u8]) = match value {
                    Value::Number(number) => (ValueKind::Number, &number.to_le_bytes()),
                    Value::Id(id) => (ValueKind::Id, &id.to_le_bytes()),
                    Value::Text(text) => (ValueKind::Text, &self.number_of(text).to_le_bytes()),
                };
                let (positions, values) = columns.entry((&**name, kind)).or_default();
                positions.push(position as u32);
                values.extend_from_slice(bytes);
            }
        }
        let columns = columns.into_iter().map(|((name, kind), (positions, values))| {
            let mut column =
                proto::ArgumentColumn { name: name.to_owned(), positions: array(&positions), ..Default::default() };
            *match kind {
                ValueKind::Number => &mut column.numbers,
                ValueKind::Id => &mut column.ids,
                ValueKind::Text => &mut column.texts,
            } = values.into();
            column
        });
        columns.collect()
    }
}

pub fn array<T: bytemuck::Pod>(values: &[T]) -> Bytes {
    little_endian(values).into_owned().into()
}
