//! Replies as JSON, for the command line and the inspector. Agent ids are text: JavaScript would round them.

use ergo_proto::v1::{
    Argument, Decision, ExplainResponse, Headcount, PathStep, Pulse, Ranking, StepReport, SurveyResponse,
    WatchResponse, WorldInfo, argument,
};
use serde_json::{Value, json};

use crate::plan::Diagnostic;

/// `VERDICT_NOT_ARMED` becomes `not_armed`.
pub(crate) fn word(proto_name: &str) -> String {
    let kinds = ["STATUS_", "VERDICT_", "DRIVE_EVENT_KIND_", "PROBLEM_KIND_", "REJECT_REASON_"];
    kinds.iter().find_map(|kind| proto_name.strip_prefix(kind)).unwrap_or(proto_name).to_ascii_lowercase()
}

/// JSON has no infinity, so that is text. Going by way of text keeps 0.1 from becoming 0.10000000149.
pub(crate) fn float(value: f32) -> Value {
    let text = value.to_string();
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map_or(Value::String(text), Value::from)
}

pub(crate) fn world(world: &WorldInfo) -> Value {
    json!({
        "name": world.name,
        "tick": world.tick,
        "durable_tick": world.durable_tick,
        "agents": world.agent_count,
        "tick_rate": world.tick_rate,
        "ephemeral": world.ephemeral,
        "connected": world.connected,
        "pulse": world.pulse.as_ref().map(pulse),
        "plans": world.plans.iter().map(|plan| json!({ "name": plan.name, "version": plan.version })).collect::<Value>(),
    })
}

pub(super) fn arguments(arguments: &[Argument]) -> Value {
    let arguments = arguments.iter().map(|argument| match &argument.value {
        Some(argument::Value::Number(number)) => json!({ "name": argument.name, "number": float(*number) }),
        Some(argument::Value::Id(id)) => json!({ "name": argument.name, "id": id.to_string() }),
        Some(argument::Value::Text(text)) => json!({ "name": argument.name, "text": text }),
        None => json!({ "name": argument.name }),
    });
    arguments.collect()
}

fn decision(decision: &Decision) -> Value {
    json!({
        "agent": decision.agent.to_string(),
        "layer": decision.layer,
        "status": word(decision.status().as_str_name()),
        "drive": decision.drive,
        "action": decision.action,
        "started": decision.started,
        "arguments": arguments(&decision.arguments),
    })
}

pub(crate) fn explanation(explanation: &ExplainResponse) -> Value {
    let drives = explanation.drives.iter().map(|drive| {
        json!({
            "name": drive.name,
            "verdict": word(drive.verdict().as_str_name()),
            "behind_uninterruptible": drive.behind_uninterruptible,
            "asks_for_ticket": drive.asks_for_ticket,
            "has_ticket": drive.has_ticket,
            "layer": drive.layer,
            "armed": drive.armed,
            "urgent": drive.urgent,
            "activation": drive.activation,
            "stickiness": drive.stickiness,
        })
    });
    let mut value = decision(&explanation.decision.clone().unwrap_or_default());
    value["tick"] = explanation.tick.into();
    value["plan"] = explanation.plan.as_str().into();
    value["plan_version"] = explanation.plan_version.into();
    value["paused"] = explanation.paused.into();
    value["layers"] = explanation.layers.iter().map(decision).collect();
    value["senses"] = explanation.senses.iter().map(|(name, value)| (name, float(*value))).collect();
    value["ids"] = explanation.ids.iter().map(|(name, id)| (name, id.to_string())).collect();
    value["drives"] = drives.collect();
    value["label"] = explanation.label.as_str().into();
    let step = |it: &StepReport| json!({ "drive": it.drive, "name": it.name, "step": it.step, "title": it.title, "tick": it.tick, "reason": it.reason });
    value["steps"] = explanation.steps.iter().map(step).collect();
    value
}

fn pulse(pulse: &Pulse) -> Value {
    json!({
        "ticks_per_second": pulse.ticks_per_second,
        "tick_seconds": pulse.tick_seconds,
        "trouble_count": pulse.trouble_count,
        "troubles": pulse.troubles.iter().map(|it| json!({ "tick": it.tick, "message": it.message })).collect::<Value>(),
    })
}

pub(super) fn sample(sample: &WatchResponse) -> Value {
    let mut value = explanation(&sample.state.clone().unwrap_or_default());
    value["events"] =
        sample.events.iter().map(|it| json!({ "drive": it.drive, "kind": word(it.kind().as_str_name()) })).collect();
    let step = |it: &PathStep| json!({ "name": it.name, "step": it.step });
    value["path"] = sample.path.iter().map(step).collect();
    for layer in value["layers"].as_array_mut().into_iter().flatten() {
        layer["path"] = sample.layer_paths.iter().filter(|it| layer["layer"] == it.layer).map(step).collect();
    }
    value["skipped"] = sample.skipped.into();
    value
}

pub(super) fn survey(survey: &SurveyResponse) -> Value {
    let headcount = |count: &Headcount| {
        let it = count.behaviour.clone().unwrap_or_default();
        json!({ "plan": count.plan, "status": word(it.status().as_str_name()), "drive": it.drive, "action": it.action, "layer": it.layer, "agents": count.agents })
    };
    let ranking = |it: &Ranking| json!({ "agent": it.agent.to_string(), "drive": it.drive, "score": it.score });
    json!({
        "world": survey.world.as_ref().map(world),
        "headcounts": survey.headcounts.iter().map(headcount).collect::<Value>(),
        "layer_headcounts": survey.layer_headcounts.iter().map(headcount).collect::<Value>(),
        "paused": survey.paused,
        "ditherers": survey.ditherers.iter().map(ranking).collect::<Value>(),
        "waiters": survey.waiters.iter().map(ranking).collect::<Value>(),
    })
}

pub(crate) fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let severity = if diagnostic.is_error { "error" } else { "warning" };
    json!({ "file": diagnostic.file_name(), "line": diagnostic.line, "column": diagnostic.column, "severity": severity, "message": diagnostic.message })
}
