//! The messages of the calls about plans, and of Explain, Watch and Survey.

use ergo_proto::v1 as proto;

use super::reply::{plan_info, row};
use crate::engine::{Explanation, Verdict, VersionedPlan};
use crate::plan::source::Source;
#[cfg(feature = "server")]
use {
    super::reply::behaviour,
    crate::engine::{DriveEvent, Ranked, Survey, Trace},
};

pub(crate) fn source(proto::PutPlanRequest { source, file_name, files }: proto::PutPlanRequest) -> Source {
    Source { file_name: if file_name.is_empty() { "plan.toml".to_owned() } else { file_name }, text: source, files }
}

pub(crate) fn plan(plan: &VersionedPlan) -> proto::GetPlanResponse {
    let Source { file_name, text, files } = plan.plan.source.clone();
    proto::GetPlanResponse { plan: Some(plan_info(plan)), source: text, file_name, files }
}

pub(crate) fn explanation(agent: u64, explanation: &Explanation) -> proto::ExplainResponse {
    let plan = &explanation.plan;
    let drives = explanation.drives.iter().zip(&plan.drives).map(|(drive, declared)| proto::DriveReport {
        name: drive.name.clone(),
        verdict: i32::from(match drive.verdict {
            None => proto::Verdict::Unspecified,
            Some(Verdict::Selected) => proto::Verdict::Selected,
            Some(Verdict::NotArmed) => proto::Verdict::NotArmed,
            Some(Verdict::Waiting | Verdict::Uninterruptible | Verdict::NoTicket) => proto::Verdict::Waiting,
            Some(Verdict::OnlyIfFalse) => proto::Verdict::OnlyIfFalse,
            Some(Verdict::NoAction) => proto::Verdict::NoAction,
            Some(Verdict::LowerPriority) => proto::Verdict::LowerPriority,
            Some(Verdict::Suppressed) => proto::Verdict::Suppressed,
        }),
        behind_uninterruptible: drive.verdict == Some(Verdict::Uninterruptible),
        asks_for_ticket: drive.verdict == Some(Verdict::NoTicket),
        has_ticket: drive.has_ticket,
        layer: plan.layers[declared.layer].name.clone(),
        armed: drive.armed,
        urgent: drive.urgent,
        activation: drive.activation,
        stickiness: drive.stickiness.into(),
    });
    proto::ExplainResponse {
        tick: explanation.tick,
        plan: plan.name().to_owned(),
        plan_version: explanation.plan_version,
        decision: Some(row(agent, ("", &explanation.behaviour), explanation.started, &explanation.arguments)),
        layers: (explanation.layers.iter())
            .map(|it| row(agent, (&it.name, &it.behaviour), it.started, &it.arguments))
            .collect(),
        senses: plan.senses().iter().map(|it| it.name.clone()).zip(explanation.senses.iter().copied()).collect(),
        ids: plan.ids().iter().map(|it| it.name.clone()).zip(explanation.ids.iter().copied()).collect(),
        drives: drives.collect(),
        paused: explanation.paused,
        label: explanation.label.clone(),
        steps: Vec::new(),
    }
}

#[cfg(feature = "server")]
pub(crate) fn sample(agent: u64, trace: &Trace, skipped: u64) -> proto::WatchResponse {
    let events = trace.events.iter().map(|(drive, event)| proto::DriveEvent {
        drive: trace.explanation.drives[*drive].name.clone(),
        kind: i32::from(match event {
            DriveEvent::Goal => proto::DriveEventKind::Goal,
            DriveEvent::Interrupted => proto::DriveEventKind::Interrupted,
            DriveEvent::Cancelled => proto::DriveEventKind::Cancelled,
            DriveEvent::GaveUp => proto::DriveEventKind::GaveUp,
        }),
    });
    let steps = trace.explanation.plan.layers().zip(&trace.paths).flat_map(|(layer, path)| {
        path.iter().map(|(name, step)| proto::PathStep { name: name.clone(), step: *step, layer: layer.to_owned() })
    });
    let (path, layer_paths) = steps.partition(|step| step.layer.is_empty());
    proto::WatchResponse {
        state: Some(explanation(agent, &trace.explanation)),
        events: events.collect(),
        path,
        layer_paths,
        skipped,
    }
}

#[cfg(feature = "server")]
pub(crate) fn survey(world: proto::WorldInfo, survey: &Survey) -> proto::SurveyResponse {
    let headcounts = survey.headcounts.iter().flat_map(|(plan, counts)| {
        let present = plan.behaviours().iter().zip(counts).filter(|(_, count)| **count > 0);
        present.map(|(it, count)| proto::Headcount {
            plan: plan.name().to_owned(),
            behaviour: Some(behaviour(it)),
            agents: *count,
        })
    });
    let is_main = |it: &proto::Headcount| it.behaviour.as_ref().is_some_and(|it| it.layer.is_empty());
    let (headcounts, layer_headcounts) = headcounts.partition(is_main);
    let ranking = |ranked: &[Ranked]| {
        ranked.iter().map(|it| proto::Ranking { agent: it.agent, drive: it.drive.clone(), score: it.score }).collect()
    };
    proto::SurveyResponse {
        world: Some(world),
        headcounts,
        layer_headcounts,
        paused: survey.paused,
        ditherers: ranking(&survey.ditherers),
        waiters: ranking(&survey.waiters),
    }
}
