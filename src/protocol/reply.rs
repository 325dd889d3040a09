//! A stream's answers, and plans' tables, as protobuf messages.

use ergo_proto::v1 as proto;

use super::buffer::ReusedBuffer;
use super::limits::MAX_IN_FLIGHT;
use crate::engine::{
    Decision, Decisions, Problem, ProblemKind, RejectReason, Rejected, VersionedPlan, World, little_endian,
};
use crate::plan::{Behaviour, Status};

fn status(status: Status) -> i32 {
    i32::from(match status {
        Status::Running => proto::Status::Running,
        Status::Idle => proto::Status::Idle,
        Status::Finished => proto::Status::Finished,
        Status::NoSuchAgent => proto::Status::NoSuchAgent,
    })
}

pub(crate) fn plan_info(VersionedPlan { plan, version }: &VersionedPlan) -> proto::PlanInfo {
    let senses = plan.senses().iter().map(|it| proto::SenseInfo {
        name: it.name.clone(),
        start: it.start,
        choices: it.choices.clone(),
    });
    let behaviours = plan.behaviours().iter().map(behaviour);
    proto::PlanInfo {
        name: plan.name().to_owned(),
        version: *version,
        senses: senses.collect(),
        behaviours: behaviours.collect(),
    }
}

pub(crate) fn versions(plans: impl IntoIterator<Item = (String, u64)>) -> Vec<proto::PlanVersion> {
    plans.into_iter().map(|(name, version)| proto::PlanVersion { name, version }).collect()
}

/// All but what only a store can say: whether the world is ephemeral, and how much of it is durable.
pub(crate) fn opened(world: &World, open: &proto::Open) -> proto::Opened {
    let populations = open.list_agents.then(|| world.agents_by_plan()).into_iter().flatten();
    let populations = populations.map(|(plan, agents)| proto::Population {
        plan: Some(plan_info(plan)),
        agents: little_endian(&agents).into_owned().into(),
    });
    proto::Opened {
        tick: world.latest_tick(),
        lease: open.lease,
        agent_count: world.agent_count() as u64,
        populations: populations.collect(),
        tick_rate: world.tick_rate(),
        max_in_flight: MAX_IN_FLIGHT,
        ..proto::Opened::default()
    }
}

/// With `changes_only`, its rows are those of the agents whose action starts or whose status changes.
pub(crate) fn decisions(decisions: Decisions, changes_only: bool, buffer: &mut ReusedBuffer) -> proto::Decisions {
    let rows = if changes_only { decisions.changes() } else { decisions.agents() };
    proto::Decisions {
        tick: decisions.tick(),
        batches: batches(decisions, buffer),
        agents: rows.iter().map(decision).collect(),
        problems: decisions.problems().iter().map(problem).collect(),
        problem_count: decisions.problem_count(),
        retry: decisions.is_retry(),
        ..proto::Decisions::default()
    }
}

pub(crate) fn batches(decisions: Decisions, buffer: &mut ReusedBuffer) -> Vec<proto::BatchDecisions> {
    let mut bytes = buffer.take(decisions.batches().map(|batch| 3 * batch.started.len()).sum());
    for batch in decisions.batches() {
        bytes.extend_from_slice(&little_endian(batch.behaviours));
        bytes.extend_from_slice(batch.started);
    }
    let mut bytes = buffer.share(bytes);
    let batches = decisions.batches().map(|batch| proto::BatchDecisions {
        behaviours: bytes.split_to(2 * batch.started.len()),
        started: bytes.split_to(batch.started.len()),
    });
    batches.collect()
}

pub(crate) fn decision(decision: &Decision) -> proto::Decision {
    row(decision.agent, decision.behaviour, decision.started)
}

pub(super) fn row(agent: u64, behaviour: &Behaviour, started: bool) -> proto::Decision {
    proto::Decision {
        agent,
        status: status(behaviour.status),
        drive: behaviour.drive.clone(),
        action: behaviour.action.clone(),
        started,
    }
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
    }
}
