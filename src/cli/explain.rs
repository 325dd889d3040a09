//! `ergo explain`

use ergo_client::proto::{DriveReport, ExplainResponse, SenseInfo, Status, Verdict};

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

pub(super) fn print(explanation: &ExplainResponse, senses: &[SenseInfo]) {
    let decision = explanation.decision.clone().unwrap_or_default();
    match decision.status() {
        Status::Running => say!(
            "{} {}, for the drive {}\n",
            if decision.started { "begins to" } else { "goes on with" },
            decision.action,
            decision.drive
        ),
        status => say!("is {}\n", json::word(status.as_str_name())),
    }
    output::table(&["DRIVE", "WHY", "ACTIVATION", "URGENT", "STICKINESS"], explanation.drives.iter().map(row));
    let values = senses.iter().filter_map(|sense| {
        let value = *explanation.senses.get(&sense.name)?;
        let name = sense.choices.get(value as usize).filter(|_| value >= 0.0 && value.fract() == 0.0);
        Some(vec![sense.name.clone(), name.cloned().unwrap_or_else(|| value.to_string())])
    });
    if !senses.is_empty() {
        say!("");
        output::table(&["SENSE", "VALUE"], values);
    }
}

fn row(drive: &DriveReport) -> Vec<String> {
    let why = match drive.verdict() {
        Verdict::Unspecified => "the agent has finished",
        Verdict::Selected => "selected",
        Verdict::NotArmed => "not armed",
        Verdict::Waiting if drive.behind_uninterruptible => "a lower drive is in an uninterruptible step",
        Verdict::Waiting => "waiting, by `cooldown`, `retry_after`, `delay` or `every`",
        Verdict::OnlyIfFalse => "its `only_if` is false",
        Verdict::NoAction => "leads to no action",
        Verdict::LowerPriority => "a higher priority runs",
        Verdict::Suppressed => "a drive of its own priority won",
    };
    let for_ramps = |text: String| if drive.activation > 0.0 { text } else { "-".to_owned() };
    let urgent = if drive.urgent { "yes" } else { "no" };
    vec![
        drive.name.clone(),
        why.to_owned(),
        for_ramps(format!("{:.3}", drive.activation)),
        for_ramps(urgent.to_owned()),
        for_ramps(drive.stickiness.to_string()),
    ]
}
