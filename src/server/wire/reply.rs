//! The engine's answers as protobuf messages.

use ergo_client::proto;

use super::ReusedBuffer;
use crate::engine::{
    Decision, Decisions, Event, Explanation, Problem, ProblemKind, Ranked, RejectReason, Rejected, Survey, Trace,
    Verdict, VersionedPlan, little_endian,
};
use crate::plan::{Behaviour, Status};
use crate::store::WorldRecord;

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

fn row(agent: u64, behaviour: &Behaviour, started: bool) -> proto::Decision {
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

pub(crate) fn explanation(agent: u64, explanation: &Explanation) -> proto::ExplainResponse {
    let drives = explanation.drives.iter().map(|drive| proto::DriveReport {
        name: drive.name.clone(),
        verdict: i32::from(match drive.verdict {
            None => proto::Verdict::Unspecified,
            Some(Verdict::Selected) => proto::Verdict::Selected,
            Some(Verdict::NotArmed) => proto::Verdict::NotArmed,
            Some(Verdict::Waiting) => proto::Verdict::Waiting,
            Some(Verdict::OnlyIfFalse) => proto::Verdict::OnlyIfFalse,
            Some(Verdict::NoAction) => proto::Verdict::NoAction,
            Some(Verdict::LowerPriority) => proto::Verdict::LowerPriority,
            Some(Verdict::Suppressed) => proto::Verdict::Suppressed,
        }),
        armed: drive.armed,
        urgent: drive.urgent,
        activation: drive.activation,
        stickiness: drive.stickiness.into(),
    });
    proto::ExplainResponse {
        tick: explanation.tick,
        plan: explanation.plan.name().to_owned(),
        plan_version: explanation.plan_version,
        decision: Some(row(agent, &explanation.behaviour, explanation.started)),
        senses: explanation
            .plan
            .senses()
            .iter()
            .map(|sense| sense.name.clone())
            .zip(explanation.senses.iter().copied())
            .collect(),
        drives: drives.collect(),
    }
}

/// A world as the store has it.
pub(crate) fn world_info(record: WorldRecord) -> proto::WorldInfo {
    proto::WorldInfo {
        name: record.name,
        tick: record.tick,
        durable_tick: if record.ephemeral { 0 } else { record.tick },
        agent_count: record.agents,
        tick_rate: record.tick_rate,
        ephemeral: record.ephemeral,
        connected: false,
        pulse: None,
        plans: versions(record.plans),
    }
}

fn behaviour(behaviour: &Behaviour) -> proto::Behaviour {
    proto::Behaviour {
        status: status(behaviour.status),
        drive: behaviour.drive.clone(),
        action: behaviour.action.clone(),
    }
}

pub(crate) fn sample(agent: u64, trace: &Trace, skipped: u64) -> proto::WatchResponse {
    let events = trace.events.iter().map(|(drive, event)| proto::DriveEvent {
        drive: trace.explanation.drives[*drive].name.clone(),
        kind: i32::from(match event {
            Event::Goal => proto::DriveEventKind::Goal,
            Event::Interrupted => proto::DriveEventKind::Interrupted,
            Event::Cancelled => proto::DriveEventKind::Cancelled,
            Event::GaveUp => proto::DriveEventKind::GaveUp,
        }),
    });
    let path = trace.path.iter().map(|(name, step)| proto::PathStep { name: name.clone(), step: *step });
    proto::WatchResponse {
        state: Some(explanation(agent, &trace.explanation)),
        events: events.collect(),
        path: path.collect(),
        skipped,
    }
}

pub(crate) fn survey(world: proto::WorldInfo, survey: &Survey) -> proto::SurveyResponse {
    let headcounts = survey.headcounts.iter().flat_map(|(plan, counts)| {
        let present = plan.behaviours().iter().zip(counts).filter(|(_, count)| **count > 0);
        present.map(|(it, count)| proto::Headcount {
            plan: plan.name().to_owned(),
            behaviour: Some(behaviour(it)),
            agents: *count,
        })
    });
    let ranking = |ranked: &[Ranked]| {
        ranked.iter().map(|it| proto::Ranking { agent: it.agent, drive: it.drive.clone(), score: it.score }).collect()
    };
    proto::SurveyResponse {
        world: Some(world),
        headcounts: headcounts.collect(),
        ditherers: ranking(&survey.ditherers),
        waiters: ranking(&survey.waiters),
    }
}
