//! What a record holds: a key frame or a tick.

use bytes::Bytes;
use ergo_proto::v1 as proto;
use prost::Message;

use crate::engine::{Decisions, Format, LoadError, Reader, SavedPlan, VersionedPlan, World, Writer};
use crate::protocol::reply;
use crate::protocol::rows::whole_reply;

/// In a tick's count of plans: they are written as format 2 has them.
const IN_FORMAT_2: u64 = 1 << 63;

/// All that is done on the tick's path. Compressing is left to the writer.
pub(crate) enum Record {
    KeyFrame { tick: u64, saved: Vec<u8> },
    Tick { plans: Vec<u8>, outcome: Box<proto::Decisions>, request: Bytes },
}

impl Record {
    pub fn key_frame(world: &World) -> Record {
        Record::KeyFrame { tick: world.latest_tick(), saved: world.save() }
    }

    pub fn tick(PastTick { request, plans }: &PastTick, decisions: Decisions) -> Record {
        let mut out = Writer::default();
        out.value(plans.len() as u64 | IN_FORMAT_2);
        for (asked, plan) in plans {
            out.value(*asked);
            SavedPlan::write(plan, Format::Two, &mut out);
        }
        Record::Tick { plans: out.0, outcome: Box::new(outcome(decisions)), request: request.clone() }
    }

    /// About as much as it takes in memory.
    pub fn bytes(&self) -> usize {
        match self {
            Record::KeyFrame { saved, .. } => saved.len(),
            Record::Tick { plans, outcome, request } => {
                size_of::<proto::Decisions>() + plans.len() + outcome.encoded_len() + request.len()
            }
        }
    }
}

/// What a recording keeps of a tick's decisions. Rows that did not change follow from those before, and exported agents
/// are no decision.
pub(crate) fn outcome(decisions: Decisions) -> proto::Decisions {
    let form = reply::Form { changes_only: true, pack_emitted: false };
    let whole = whole_reply(decisions, form);
    proto::Decisions { problems: Vec::new(), exported_agents: Vec::new(), retry: false, ..whole }
}

/// All that it takes to make a tick again.
#[derive(Clone)]
pub(crate) struct PastTick {
    pub request: Bytes,
    /// Those that were looked up for the frame, each with the version that it asked for.
    pub plans: Vec<(u64, VersionedPlan)>,
}

pub(crate) struct RecordedTick {
    pub input: PastTick,
    pub outcome: proto::Decisions,
}

pub(super) fn read_tick(mut input: Reader<'_>) -> Result<RecordedTick, LoadError> {
    let count: u64 = input.value()?;
    let format = if count & IN_FORMAT_2 == 0 { Format::One } else { Format::Two };
    let plans =
        (0..count & !IN_FORMAT_2).map(|_| Ok((input.value()?, SavedPlan::read(format, &mut input)?.compile()?)));
    let plans = plans.collect::<Result<_, LoadError>>()?;
    let outcome = proto::Decisions::decode(input.bytes()?).map_err(|error| LoadError::Damaged(error.to_string()))?;
    Ok(RecordedTick { input: PastTick { plans, request: Bytes::copy_from_slice(input.0) }, outcome })
}
