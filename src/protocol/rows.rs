//! A reply's rows: the decisions of the agents that no batch named.

use ergo_proto::v1 as proto;
use foldhash::HashMap;
use prost::Message;
use prost::encoding::{self, WireType};

use super::reply::{argument, row};
use crate::engine::{Argument, Decision, Decisions};

/// The numbers of fields of `Decisions`, and of `Decision`.
const AGENTS: u32 = 5;
const LAYERS: u32 = 11;
const AGENT: u32 = 1;
const ARGUMENTS: u32 = 6;

/// A reply that shares no buffer with a stream's.
#[cfg(feature = "server")]
pub(crate) fn whole_reply(decisions: Decisions, form: super::reply::Form) -> proto::Decisions {
    let mut reply = super::reply::without_rows(decisions, form, &mut Default::default());
    Rows::new(decisions, form.changes_only).add_to(&mut reply);
    reply
}

pub(super) struct Rows<'w> {
    decisions: Decisions<'w>,
    may_have_arguments: bool,
    /// Of the main layer, and of the others.
    lists: [Vec<Decision<'w>>; 2],
}

impl<'w> Rows<'w> {
    pub fn new(decisions: Decisions<'w>, changes_only: bool) -> Rows<'w> {
        let lists = match changes_only {
            true => [decisions.changes(), decisions.layer_changes()],
            false => [decisions.agents(), decisions.layers()],
        };
        Rows { decisions, may_have_arguments: decisions.may_have_arguments(), lists }
    }

    fn arguments(&self, decision: &Decision) -> Vec<Argument> {
        if self.may_have_arguments { self.decisions.arguments(decision) } else { Vec::new() }
    }

    pub fn add_to(&self, reply: &mut proto::Decisions) {
        let message = |it: &Decision| row(it.agent, (it.layer, it.behaviour), it.started, &self.arguments(it));
        [reply.agents, reply.layers] = self.lists.each_ref().map(|list| list.iter().map(message).collect());
    }

    /// The same as fields of a `Decisions`. What rows have in common is encoded once.
    pub fn encode(&self) -> Vec<u8> {
        let (mut out, mut shared) = (Vec::new(), HashMap::default());
        for (field, list) in [AGENTS, LAYERS].into_iter().zip(&self.lists) {
            for it in list {
                let common = shared
                    .entry((std::ptr::from_ref(it.behaviour), it.layer.as_ptr(), it.started))
                    .or_insert_with(|| row(0, (it.layer, it.behaviour), it.started, &[]).encode_to_vec());
                let arguments = Vec::from_iter(self.arguments(it).iter().map(argument));
                let length = encoding::uint64::encoded_len(AGENT, &it.agent)
                    + common.len()
                    + encoding::message::encoded_len_repeated(ARGUMENTS, &arguments);
                encoding::encode_key(field, WireType::LengthDelimited, &mut out);
                encoding::encode_varint(length as u64, &mut out);
                encoding::uint64::encode(AGENT, &it.agent, &mut out);
                out.extend_from_slice(common);
                encoding::message::encode_repeated(ARGUMENTS, &arguments, &mut out);
            }
        }
        out
    }
}
