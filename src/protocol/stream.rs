//! From one frame of an open stream to its reply.

use std::convert::Infallible;
use std::sync::Arc;

use ergo_proto::sparse::LastReply;
use ergo_proto::v1::{self as proto, run_response::Response};
use foldhash::HashMap;
use prost::Message;

use super::buffer::ReusedBuffer;
use super::errors::StreamError;
use super::limits::{FrameLimits, check_world_senses};
use super::reply::{self, Form};
use super::request::read_frame;
use super::rows::Rows;
use crate::engine::{Catalog, Checked, Frame, Precision, RejectReason, Rejected, SizeEstimate, VersionedPlan, World};
use crate::plan::quoted;

/// What a stream asked for when it opened, and what it has been told since.
#[derive(Default)]
pub(crate) struct StreamState {
    pub open: proto::Open,
    limits: FrameLimits,
    has_had_decisions: bool,
    /// That of its latest decisions, or of its first if it has had none.
    pub form: Form,
    /// By name: the version whose tables it has.
    plans_told: HashMap<String, VersionedPlan>,
    newer_plans: Vec<proto::PlanVersion>,
    newer_plan_details: Vec<proto::PlanInfo>,
    batch_buffer: ReusedBuffer,
    last_reply: LastReply,
    /// If it is `Some`, each reply's rows are left here, encoded, for the caller to take.
    pub rows: Option<Vec<u8>>,
}

/// Why a frame is not applied.
pub(crate) enum Refusal<E> {
    Frame(Rejected),
    /// There may be room later. A frame that is sent again must never be rejected, so the caller ends the stream.
    #[cfg_attr(not(feature = "server"), expect(dead_code, reason = "only a server has a budget"))]
    NoRoom(E),
}

impl StreamState {
    pub fn new(open: proto::Open, limits: FrameLimits) -> StreamState {
        let form = Form { changes_only: false, pack_emitted: open.pack_emitted };
        StreamState { open, form, limits, ..StreamState::default() }
    }

    /// Ticks the world, or rejects the frame. `reserve` is asked for the agents and bytes that the world would come to.
    pub fn answer<E>(
        &mut self,
        world: &mut World,
        frame: &Result<Frame, Rejected>,
        find: impl Fn(&str, u64) -> Option<VersionedPlan>,
        mut reserve: impl FnMut(usize, usize) -> Result<(), Refusal<E>>,
    ) -> Result<Response, E> {
        let admitted = frame.as_ref().map_err(|rejected| Refusal::Frame(rejected.clone())).and_then(|frame| {
            let checked = world.check(frame, find).map_err(Refusal::Frame)?;
            if !checked.retry {
                check_digests(world, frame, &checked).map_err(Refusal::Frame)?;
                check_world_senses(world.world_sense_bytes(frame)).map_err(Refusal::Frame)?;
                self.admit(world, frame, &checked, Precision::UpperBound, &mut reserve)
                    .or_else(|_| self.admit(world, frame, &checked, Precision::Exact, &mut reserve))?;
            }
            Ok((frame, checked))
        });
        match admitted {
            Ok((frame, checked)) => Ok(Response::Decisions(self.apply(world, frame, checked))),
            Err(Refusal::Frame(rejected)) => Ok(Response::Rejected(reply::rejected(rejected, world.latest_tick()))),
            Err(Refusal::NoRoom(error)) => Err(error),
        }
    }

    /// Reads and answers a request, for a caller that has all of its plans in a catalog and no budget of memory.
    pub fn answer_from(
        &mut self,
        catalog: &Catalog,
        world: &mut World,
        request: &[u8],
        lent: &[&[u8]],
    ) -> Result<Response, StreamError> {
        let frame = read_frame(request, lent, self.limits.max_message_entries)?;
        let find = |name: &str, version| catalog.find(name, version);
        let Ok(mut response) = self.answer::<Infallible>(world, &frame, find, |_, _| Ok(()));
        if let Response::Decisions(decisions) = &mut response {
            self.forget_newer_plans();
            for used in world.plans() {
                // A loaded world's numbers come from another catalog, so a lower one may have the later text.
                let latest = catalog.find(used.plan.name(), 0);
                if let Some(latest) = latest.filter(|latest| latest.version > used.version || !latest.has_text_of(used))
                {
                    self.note_newer_plan(used.plan.name(), latest.version, Some(&latest));
                }
            }
            self.add_newer_plans(decisions);
        }
        Ok(response)
    }

    fn admit<E>(
        &self,
        world: &World,
        frame: &Frame,
        checked: &Checked,
        precision: Precision,
        reserve: impl FnOnce(usize, usize) -> Result<(), Refusal<E>>,
    ) -> Result<(), Refusal<E>> {
        let after = world.estimate_size(frame, checked, precision);
        self.limits.check(&after, world.agent_count(), self.open.pack_emitted).map_err(Refusal::Frame)?;
        let bytes = after.iter().map(SizeEstimate::bytes).sum::<usize>() + world.label_bytes(frame);
        reserve(after.iter().map(|part| part.agents).sum(), bytes)
    }

    fn apply(&mut self, world: &mut World, frame: &Frame, checked: Checked) -> proto::Decisions {
        let is_first = !std::mem::replace(&mut self.has_had_decisions, true);
        let plans_may_be_new = is_first || !checked.adopt.is_empty();
        self.form.changes_only = self.open.changes_only && !is_first;
        let decisions = world.apply(frame, checked);
        let mut reply = reply::without_rows(decisions, self.form, &mut self.batch_buffer);
        let rows = Rows::new(decisions, self.form.changes_only);
        match &mut self.rows {
            Some(encoded) => *encoded = rows.encode(),
            None => rows.add_to(&mut reply),
        }
        if self.open.sparse_decisions {
            self.last_reply.narrow(&mut reply);
        }
        for plan in world.plans().filter(|_| plans_may_be_new) {
            let told = self.plans_told.insert(plan.plan.name().to_owned(), plan.clone());
            if told.is_none_or(|told| !told.is_same(plan)) {
                reply.plans.push(reply::plan_info(plan));
            }
        }
        reply
    }

    pub fn forget_newer_plans(&mut self) {
        self.newer_plans.clear();
        self.newer_plan_details.clear();
    }

    /// Notes a later version of a plan in use. A stream that asked for descriptions needs `plan` too.
    pub fn note_newer_plan(&mut self, name: &str, version: u64, plan: Option<&VersionedPlan>) {
        self.newer_plans.extend(reply::versions([(name.to_owned(), version)]));
        self.newer_plan_details.extend(plan.filter(|_| self.open.describe_newer_plans).map(reply::plan_info));
    }

    /// Every reply repeats them, until the game moves to them.
    pub fn add_newer_plans(&self, reply: &mut proto::Decisions) {
        if !self.newer_plans.is_empty() {
            (reply.newer_plans, reply.newer_plan_details) = (self.newer_plans.clone(), self.newer_plan_details.clone());
            if reply.encoded_len() + self.rows.as_ref().map_or(0, Vec::len) + 16 > self.limits.max_message_bytes {
                reply.newer_plan_details.clear();
            }
        }
    }
}

fn check_digests(world: &World, frame: &Frame, checked: &Checked) -> Result<(), Rejected> {
    if frame.digests.is_empty() {
        return Ok(());
    }
    let wanted: HashMap<(&str, u64), u64> = frame.digests.iter().copied().collect();
    for VersionedPlan { plan, version } in world.plans().chain(&checked.adopt) {
        let is_replaced = |new: &VersionedPlan| new.plan.name() == plan.name() && !Arc::ptr_eq(&new.plan, plan);
        if wanted.get(&(plan.name(), *version)).is_some_and(|digest| *digest != plan.source.digest())
            && !checked.adopt.iter().any(is_replaced)
        {
            let message = format!(
                "version {version} of the plan {} has another text than the game was given, as after a store has lost \
                 commits; fetch the plan again",
                quoted(plan.name())
            );
            return Err(Rejected::new(RejectReason::NoSuchPlan, message));
        }
    }
    Ok(())
}
