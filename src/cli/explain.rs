//! `ergo explain`

use std::cmp::Reverse;
use std::fs::File;
use std::io::BufReader;
use std::num::NonZeroU64;
use std::sync::Arc;

use anyhow::{Context, ensure};
use ergo_client::Client;
use ergo_client::proto::{Decision, DriveReport, ExplainRequest, ExplainResponse, Status, StepReport, Verdict};

use super::output::{self, Passed};
use super::remote::{Remote, fetch_plan};
use crate::hindsight::{Stretch, call, explain_at};
use crate::plan::{Plan, Worded};
use crate::server::json;

/// How far before the tick a recording is read, for the steps that were passed over earlier.
const TICKS_BACK: u64 = 600;

#[derive(clap::Args)]
pub(super) struct Arguments {
    world: String,
    /// Its id, or its label
    agent: String,
    /// An earlier tick, from the world's history [default: the latest]
    #[arg(long)]
    tick: Option<NonZeroU64>,
    /// WORLD is the file of a recording, so no server is needed
    #[arg(long, requires = "tick")]
    recording: bool,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let (agent, label) =
        arguments.agent.parse().map_or_else(|_| (0, arguments.agent.clone()), |id| (id, String::new()));
    let request = ExplainRequest {
        world: arguments.world.clone(),
        agent,
        label,
        tick: arguments.tick.map_or(0, NonZeroU64::get),
        with_steps: true,
    };
    let (explanation, compiled) = if arguments.recording {
        from_recording(&request).with_context(|| format!("cannot explain from {}", arguments.world))?
    } else {
        let client = arguments.remote.connect().await?;
        let explanation = from_server(&client, request).await?;
        // JSON has no need of the plan, so it works with a server of any later release.
        if arguments.json {
            return print_json(&explanation);
        }
        let compiled = fetch_plan(&client, &explanation.plan, explanation.plan_version).await?.plan;
        (explanation, compiled)
    };
    if arguments.json {
        return print_json(&explanation);
    }
    let ExplainResponse { tick, plan, plan_version, label, decision, .. } = &explanation;
    let label = if label.is_empty() { String::new() } else { format!(" ({})", label.escape_debug()) };
    say!("agent {}{label} on tick {tick}, plan {plan} v{plan_version}", decision.as_ref().map_or(agent, |it| it.agent));
    print(&explanation, &compiled);
    Ok(true)
}

fn print_json(explanation: &ExplainResponse) -> anyhow::Result<Passed> {
    output::json(&json::explanation(explanation)).map(|()| true)
}

async fn from_server(client: &Client, request: ExplainRequest) -> anyhow::Result<ExplainResponse> {
    let explanation = client.explain_with(request.clone()).await?;
    let is_as_asked =
        [0, explanation.tick].contains(&request.tick) && ["", &explanation.label].contains(&&*request.label);
    ensure!(is_as_asked, "this server is too old to explain an earlier tick, or by label; upgrade it");
    Ok(explanation)
}

fn from_recording(request: &ExplainRequest) -> anyhow::Result<(ExplainResponse, Arc<Plan>)> {
    let (file, tick) = (BufReader::new(File::open(&request.world)?), request.tick);
    let stretch = Stretch::from_recording(file, tick.saturating_sub(TICKS_BACK)..=tick, usize::MAX)?;
    let (explanation, trace) = explain_at(&stretch, tick, (request.agent, &request.label), &|| true)?;
    Ok((explanation, trace.explanation.plan))
}

fn sentence(decision: &Decision) -> String {
    let verb = if decision.started { "begins to" } else { "goes on with" };
    let words = match decision.status() {
        Status::Running => {
            format!("{verb} {}, for the drive {}", call(&decision.action, &decision.arguments), decision.drive)
        }
        status => format!("is {}", json::word(status.as_str_name())),
    };
    if decision.layer.is_empty() { words } else { format!("in the layer {}, {words}", decision.layer) }
}

pub(super) fn print(explanation: &ExplainResponse, plan: &Plan) {
    if explanation.paused {
        say!("is paused, and on its last tick:");
    }
    for decision in explanation.decision.iter().chain(&explanation.layers) {
        say!("{}", sentence(decision));
    }
    say!("");
    let mut drives = Vec::from_iter(explanation.drives.iter().zip(&plan.drives));
    drives.sort_by_key(|(_, declared)| (declared.layer.index(), Reverse(declared.priority)));
    output::table(&["DRIVE", "WHY", "ACTIVATION", "URGENT", "STICKINESS"], drives.iter().map(|(it, _)| row(it)));
    if !explanation.steps.is_empty() {
        say!("");
        output::table(&["DRIVE", "STEP", "WHY NOT"], explanation.steps.iter().map(|it| step_row(it, explanation.tick)));
    }
    let values = plan.senses().iter().filter_map(|sense| {
        let value = match sense.worded(*explanation.senses.get(&sense.name)?) {
            Worded::Name(name) => name.to_owned(),
            Worded::Truth(holds) => holds.to_string(),
            Worded::Number(number) => number.to_string(),
        };
        Some(vec![sense.name.clone(), value])
    });
    let ids = explanation
        .ids
        .iter()
        .map(|(name, id)| vec![name.clone(), if *id == 0 { "none".to_owned() } else { format!("#{id}") }]);
    if !(plan.senses().is_empty() && explanation.ids.is_empty()) {
        say!("");
        output::table(&["SENSE", "VALUE"], values.chain(ids));
    }
}

fn step_row(StepReport { drive, name, step, title, tick, reason }: &StepReport, now: u64) -> Vec<String> {
    let reason = if *tick == now { reason.clone() } else { format!("on tick {tick}, {reason}") };
    vec![drive.clone(), format!("{name} {}: {title}", step + 1), reason]
}

fn row(drive: &DriveReport) -> Vec<String> {
    let why = match drive.verdict() {
        Verdict::Unspecified => "the agent has finished",
        Verdict::Selected if drive.has_ticket => "selected, with a ticket",
        Verdict::Selected => "selected",
        Verdict::NotArmed => "not armed",
        Verdict::Waiting if drive.behind_uninterruptible => "a lower drive is in an uninterruptible step",
        Verdict::Waiting if drive.asks_for_ticket => "waiting for a ticket of its slot",
        Verdict::Waiting => "waiting, by `cooldown`, `retry_after`, `delay` or `every`",
        Verdict::OnlyIfFalse => "its `only_if` is false",
        Verdict::NoAction => "leads to no action",
        Verdict::LowerPriority => "a higher priority runs",
        Verdict::Suppressed => "a drive of its own priority won",
    };
    let for_ramps = |text: String| if drive.activation > 0.0 { text } else { "-".to_owned() };
    let urgent = if drive.urgent { "yes" } else { "no" };
    vec![
        if drive.layer.is_empty() { drive.name.clone() } else { format!("{} ({})", drive.name, drive.layer) },
        why.to_owned(),
        for_ramps(format!("{:.3}", drive.activation)),
        for_ramps(urgent.to_owned()),
        for_ramps(drive.stickiness.to_string()),
    ]
}
