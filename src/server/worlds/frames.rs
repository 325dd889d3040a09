//! From one request of an open stream to its reply.

use std::collections::hash_map::Entry;
use std::time::Instant;

use bytes::Bytes;
use ergo_client::proto::{self, run_response::Response};
use foldhash::HashMap;
use prost::Message;
use tonic::Status;

use super::loaded::Loaded;
use super::stream::Told;
use super::{LARGE_WORLD, sized};
use crate::engine::{Checked, Decisions, Forecast, Frame, Precision, RejectReason, Rejected, VersionedPlan};
use crate::server::Context;
use crate::server::wire::{self, Fault, Request};

/// Rows and signals of this size take about a millisecond.
const LARGE_REQUEST: usize = 512 << 10;
/// The most that a row takes besides its names, and that the problems and the rest of a reply take.
const ROW_BYTES: usize = 26;
const REPLY_BYTES: usize = 96 << 10;

enum Refusal {
    Frame(Rejected),
    /// It is the server that cannot go on, so the frame may do better elsewhere.
    Stream(Status),
}

impl From<Rejected> for Refusal {
    fn from(rejected: Rejected) -> Refusal {
        Refusal::Frame(rejected)
    }
}

type Found<'a> = HashMap<(&'a str, u64), VersionedPlan>;

impl Loaded {
    /// An error ends the stream.
    pub async fn answer(&mut self, context: &Context, request: &Bytes, told: &mut Told) -> Result<Response, Status> {
        let began = Instant::now();
        match self.decide(context, request, told).await {
            Ok(decisions) => {
                let took = began.elapsed();
                context.metrics.tick_seconds.observe(took.as_secs_f64());
                self.pulse.note_tick(began, took, &decisions);
                Ok(Response::Decisions(decisions))
            }
            Err(Refusal::Frame(rejected)) => {
                tracing::debug!(world = ?self.record.name, reason = ?rejected.message, "rejected a frame");
                let rejected = wire::rejected(rejected, self.world.latest_tick());
                context.metrics.count_rejections(rejected.reason(), 1);
                self.pulse.note_rejection(&rejected);
                Ok(Response::Rejected(rejected))
            }
            Err(Refusal::Stream(status)) => Err(status),
        }
    }

    async fn decide(
        &mut self,
        context: &Context,
        request: &Bytes,
        told: &mut Told,
    ) -> Result<proto::Decisions, Refusal> {
        let malformed = |message: &str| Rejected::new(RejectReason::Malformed, message.to_owned()).into();
        // Arrays are not read here, so it takes a far larger request to be slow.
        let frame = match sized(request.len() > 4 * LARGE_REQUEST, || {
            wire::decode(request, context.settings.max_message_entries.0)
        }) {
            Ok(Request::Frame(frame)) => frame,
            Ok(Request::Open(_)) => return Err(malformed("this stream has opened its world already")),
            Ok(Request::Empty) => return Err(malformed("the request has neither an open nor a frame")),
            Err(Fault::Rejected(rejected)) => return Err(rejected.into()),
            Err(Fault::NotProtobuf) => {
                return Err(Refusal::Stream(Status::invalid_argument("a request is not a valid RunRequest")));
            }
        };
        let found = self.fetch_plans(context, &frame).await?;
        let is_large = request.len() > LARGE_REQUEST || self.world.agent_count() + frame.spawn_count() > LARGE_WORLD;
        let mut reply = sized(is_large, || self.apply(context, request, &frame, &found, told))?;
        self.add_newer_plans(context, told, &mut reply).await;
        Ok(reply)
    }

    /// Stops at the first that there is not, for which the frame will be rejected.
    async fn fetch_plans<'a>(&self, context: &Context, frame: &Frame<'a>) -> Result<Found<'a>, Refusal> {
        let mut found = Found::default();
        for wanted in self.world.plans_wanted(frame).filter(|_| !self.world.is_retry(frame.tick())) {
            if let Entry::Vacant(entry) = found.entry(wanted) {
                let Some(plan) =
                    context.library.get(wanted.0, wanted.1).await.map_err(|error| Refusal::Stream(error.into()))?
                else {
                    break;
                };
                entry.insert(plan);
            }
        }
        Ok(found)
    }

    fn apply(
        &mut self,
        context: &Context,
        request: &Bytes,
        frame: &Frame,
        found: &Found,
        told: &mut Told,
    ) -> Result<proto::Decisions, Refusal> {
        let checked = self.world.check(frame, |name, version| found.get(&(name, version)).cloned())?;
        if !checked.retry {
            self.admit(context, frame, &checked, Precision::UpperBound)
                .or_else(|_| self.admit(context, frame, &checked, Precision::Exact))?;
        }
        let plans_may_be_new = !checked.adopt.is_empty() || !told.has_decisions;
        let durable_tick = self.durable_tick();
        let decisions = self.world.apply(frame, checked);
        #[cfg(test)]
        assert!(self.record.name != "panics" || decisions.tick() < 3, "a fault planted for the test");

        let rows = if told.open.changes_only && told.has_decisions { decisions.changes() } else { decisions.agents() };
        let mut reply = proto::Decisions {
            tick: decisions.tick(),
            durable_tick,
            batches: wire::batches(decisions, &mut told.batches),
            agents: rows.iter().map(wire::decision).collect(),
            problems: decisions.problems().iter().map(wire::problem).collect(),
            problem_count: decisions.problem_count(),
            retry: decisions.is_retry(),
            ..proto::Decisions::default()
        };
        if !reply.retry {
            count(context, decisions);
            self.recorder.take_if(|recorder| {
                !recorder.tick(request, found.iter().map(|((_, asked), plan)| (*asked, plan)), decisions)
            });
            let agents = self.world.agent_count();
            self.agents.set(agents);
            context.metrics.agent_ticks.inc_by(agents as u64);
        }
        if plans_may_be_new {
            let unsent = self
                .world
                .plans()
                .filter(|it| told.plans.insert(it.plan.name().to_owned(), it.version) != Some(it.version));
            reply.plans = unsent.map(wire::plan_info).collect();
            (told.has_decisions, told.newer_as_of) = (true, 0);
        }
        Ok(reply)
    }

    /// Checks the limits, and reserves the memory.
    fn admit(
        &mut self,
        context: &Context,
        frame: &Frame,
        checked: &Checked,
        precision: Precision,
    ) -> Result<(), Refusal> {
        let parts = self.world.forecast(frame, checked, precision);
        let over = |message| Err(Rejected::new(RejectReason::OverLimit, message).into());
        let (agents, max_agents) = (parts.iter().map(|part| part.agents).sum::<usize>(), context.settings.max_agents.0);
        if agents > max_agents && agents > self.world.agent_count() {
            return over(format!(
                "the world would have {agents} agents, more than the limit of {max_agents} (max_agents)"
            ));
        }
        let reply_bytes = |part: &Forecast| {
            part.plan.table_bytes + 3 * part.batched + part.unbatched * (ROW_BYTES + part.plan.longest_behaviour)
        };
        let (bytes, max_bytes) =
            (REPLY_BYTES + parts.iter().map(reply_bytes).sum::<usize>(), context.settings.max_message_bytes.0);
        if bytes > max_bytes {
            return over(format!(
                "the reply could take {bytes} bytes, more than the limit of {max_bytes} (max_message_bytes); an agent in a batch takes only 3"
            ));
        }
        context.reserve(&mut self.memory, parts.iter().map(Forecast::bytes).sum()).map_err(Refusal::Stream)
    }

    async fn add_newer_plans(&self, context: &Context, told: &mut Told, reply: &mut proto::Decisions) {
        let generation = context.library.generation();
        if std::mem::replace(&mut told.newer_as_of, generation) != generation {
            let newer = self.world.plans().filter_map(|VersionedPlan { plan, version }| {
                context
                    .library
                    .latest(plan.name())
                    .filter(|latest| latest > version)
                    .map(|latest| (plan.name().to_owned(), latest))
            });
            told.newer = wire::versions(newer);
            told.newer_details.clear();
            for plan in told.newer.iter().filter(|_| told.open.describe_newer_plans) {
                if let Ok(Some(plan)) = context.library.get(&plan.name, plan.version).await {
                    told.newer_details.push(wire::plan_info(&plan));
                }
            }
        }
        if !told.newer.is_empty() {
            (reply.newer_plans, reply.newer_plan_details) = (told.newer.clone(), told.newer_details.clone());
            if reply.encoded_len() + 16 > context.settings.max_message_bytes.0 {
                reply.newer_plan_details.clear();
            }
        }
    }
}

fn count(context: &Context, decisions: Decisions) {
    context.metrics.switches.inc_by(decisions.switches());
    for (kind, count) in decisions.problem_counts().filter(|(_, count)| *count > 0) {
        context.metrics.count_problems(wire::problem_kind(kind), count.into());
    }
}
