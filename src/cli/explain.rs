//! `ergo explain`

use ergo_client::proto::{
    Argument, Decision, DriveReport, ExplainResponse, SenseInfo, Status, Verdict, argument::Value,
};

use super::output::{self, Passed};
use super::remote::Remote;
use crate::server::json;

#[derive(clap::Args)]
pub(super) struct Arguments {
    world: String,
    agent: u64,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let client = arguments.remote.connect().await?;
    let explanation = client.explain(&arguments.world, arguments.agent).await?;
    if arguments.json {
        return output::json(&json::explanation(&explanation)).map(|()| true);
    }
    let senses = client.get_plan(&explanation.plan, explanation.plan_version).await?.plan.unwrap_or_default().senses;
    say!(
        "agent {} on tick {}, plan {} v{}",
        arguments.agent,
        explanation.tick,
        explanation.plan,
        explanation.plan_version
    );
    print(&explanation, &senses);
    Ok(true)
}

/// An action or a message, such as `walk(speed: 1.4, to: #7)`. Texts are escaped, so that none can pass for a line.
pub(super) fn call(name: &str, arguments: &[Argument]) -> String {
    let arguments = arguments.iter().map(|Argument { name, value }| match value {
        Some(Value::Number(number)) => format!("{name}: {number}"),
        Some(Value::Id(id)) => format!("{name}: #{id}"),
        Some(Value::Text(text)) => format!("{name}: {text:?}"),
        None => name.clone(),
    });
    let arguments = Vec::from_iter(arguments);
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(", ")) }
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

pub(super) fn print(explanation: &ExplainResponse, senses: &[SenseInfo]) {
    if explanation.paused {
        say!("is paused, and on its last tick:");
    }
    for decision in explanation.decision.iter().chain(&explanation.layers) {
        say!("{}", sentence(decision));
    }
    say!("");
    output::table(&["DRIVE", "WHY", "ACTIVATION", "URGENT", "STICKINESS"], explanation.drives.iter().map(row));
    let values = senses.iter().filter_map(|sense| {
        let value = *explanation.senses.get(&sense.name)?;
        let name = sense.choices.get(value as usize).filter(|_| value >= 0.0 && value.fract() == 0.0);
        Some(vec![sense.name.clone(), name.cloned().unwrap_or_else(|| value.to_string())])
    });
    let ids = explanation
        .ids
        .iter()
        .map(|(name, id)| vec![name.clone(), if *id == 0 { "none".to_owned() } else { format!("#{id}") }]);
    if !(senses.is_empty() && explanation.ids.is_empty()) {
        say!("");
        output::table(&["SENSE", "VALUE"], values.chain(ids));
    }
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
