//! A stream's answers, and plans' tables, as protobuf messages.

use ergo_proto::revision::REVISION;
use ergo_proto::v1 as proto;

use super::buffer::ReusedBuffer;
use super::limits::MAX_IN_FLIGHT;
use super::packing::{Packer, array};
use crate::engine::{
    Argument, Decisions, Message, Problem, ProblemKind, RejectReason, Rejected, Value, VersionedPlan, World,
};
use crate::plan::{Behaviour, Sense, SenseKind, Status};

fn status(status: Status) -> i32 {
    i32::from(match status {
        Status::Running => proto::Status::Running,
        Status::Idle => proto::Status::Idle,
        Status::Finished => proto::Status::Finished,
        Status::NoSuchAgent => proto::Status::NoSuchAgent,
    })
}

pub(crate) fn plan_info(VersionedPlan { plan, version }: &VersionedPlan) -> proto::PlanInfo {
    proto::PlanInfo {
        name: plan.name().to_owned(),
        version: *version,
        senses: plan.senses().iter().map(sense_info).collect(),
        behaviours: plan.behaviours().iter().map(behaviour).collect(),
        ids: plan.ids().iter().map(sense_info).collect(),
        layers: plan.layers().skip(1).map(str::to_owned).collect(),
        messages: plan.messages().into_iter().map(str::to_owned).collect(),
        digest: plan.source.digest(),
    }
}

fn sense_info(sense: &Sense) -> proto::SenseInfo {
    let kind = match sense.kind {
        SenseKind::Sense => proto::SenseKind::Unspecified,
        SenseKind::World => proto::SenseKind::World,
        SenseKind::Event => proto::SenseKind::Event,
        SenseKind::Memory => proto::SenseKind::Memory,
    };
    proto::SenseInfo { name: sense.name.clone(), start: sense.start, choices: sense.choices.clone(), kind: kind.into() }
}

pub(crate) fn versions(plans: impl IntoIterator<Item = (String, u64)>) -> Vec<proto::PlanVersion> {
    plans.into_iter().map(|(name, version)| proto::PlanVersion { name, version, ..Default::default() }).collect()
}

/// All but what only a store can say: whether the world is ephemeral, and how much of it is durable.
pub(crate) fn opened(world: &World, open: &proto::Open) -> proto::Opened {
    let populations = open.list_agents.then(|| world.agents_by_plan()).into_iter().flatten();
    let populations =
        populations.map(|(plan, agents)| proto::Population { plan: Some(plan_info(plan)), agents: array(&agents) });
    proto::Opened {
        tick: world.latest_tick(),
        lease: open.lease,
        agent_count: world.agent_count() as u64,
        populations: populations.collect(),
        tick_rate: world.tick_rate(),
        max_in_flight: MAX_IN_FLIGHT,
        revision: REVISION,
        ..proto::Opened::default()
    }
}

/// The fields of an `Open` that shape a reply.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Form {
    pub changes_only: bool,
    pub pack_emitted: bool,
}

pub(super) fn without_rows(decisions: Decisions, form: Form, buffer: &mut ReusedBuffer) -> proto::Decisions {
    let (mut packer, messages) = (Packer::default(), decisions.emitted());
    let is_packed = form.pack_emitted && !messages.is_empty();
    proto::Decisions {
        tick: decisions.tick(),
        batches: packer.batches(decisions, form.changes_only, buffer),
        emitted: messages.iter().take_while(|_| !is_packed).map(emitted).collect(),
        packed_emitted: is_packed.then(|| packer.messages(messages)),
        texts: packer.texts,
        exported_agents: decisions.exported().iter().map(|agent| agent.clone().into()).collect(),
        problems: decisions.problems().iter().map(problem).collect(),
        problem_count: decisions.problem_count(),
        retry: decisions.is_retry(),
        ..proto::Decisions::default()
    }
}

pub(super) fn row(
    agent: u64,
    (layer, behaviour): (&str, &Behaviour),
    started: bool,
    arguments: &[Argument],
) -> proto::Decision {
    proto::Decision {
        agent,
        status: status(behaviour.status),
        drive: behaviour.drive.clone(),
        action: behaviour.action.clone(),
        started,
        arguments: arguments.iter().map(argument).collect(),
        layer: layer.to_owned(),
    }
}

pub(crate) fn argument(Argument { name, value }: &Argument) -> proto::Argument {
    let value = match value {
        Value::Number(number) => proto::argument::Value::Number(*number),
        Value::Id(id) => proto::argument::Value::Id(*id),
        Value::Text(text) => proto::argument::Value::Text(text.to_string()),
    };
    proto::Argument { name: name.to_string(), value: Some(value) }
}

fn emitted(Message { agent, name, arguments }: &Message) -> proto::Emitted {
    proto::Emitted { agent: *agent, name: name.to_string(), arguments: arguments.iter().map(argument).collect() }
}

pub(crate) fn problem_kind(kind: ProblemKind) -> proto::ProblemKind {
    match kind {
        ProblemKind::NoSuchAgent => proto::ProblemKind::NoSuchAgent,
        ProblemKind::AgentExists => proto::ProblemKind::AgentExists,
        ProblemKind::NoSuchSense => proto::ProblemKind::NoSuchSense,
        ProblemKind::NotANumber => proto::ProblemKind::NotANumber,
        ProblemKind::BadSignal => proto::ProblemKind::BadSignal,
        ProblemKind::StaleSignal => proto::ProblemKind::StaleSignal,
    }
}

pub(crate) fn problem(problem: &Problem) -> proto::Problem {
    proto::Problem { kind: problem_kind(problem.kind).into(), agent: problem.agent, message: problem.message.clone() }
}

pub(crate) fn rejected(rejected: Rejected, tick: u64) -> proto::Rejected {
    let reason = match rejected.reason {
        RejectReason::WrongTick => proto::RejectReason::WrongTick,
        RejectReason::NoSuchPlan => proto::RejectReason::NoSuchPlan,
        RejectReason::Malformed => proto::RejectReason::Malformed,
        RejectReason::OverLimit => proto::RejectReason::OverLimit,
    };
    proto::Rejected { reason: reason.into(), message: rejected.message, tick }
}

pub(super) fn behaviour(behaviour: &Behaviour) -> proto::Behaviour {
    proto::Behaviour {
        status: status(behaviour.status),
        drive: behaviour.drive.clone(),
        action: behaviour.action.clone(),
        layer: behaviour.layer.clone(),
    }
}
