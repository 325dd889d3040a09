//! `ergo replay`

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use ergo_client::proto;
use prost::Message;
use serde::Serialize;

use super::output::{self, Passed, counted};
use super::{check, explain};
use crate::engine::{Argument, Decision, Decisions};
use crate::lab::rerun;
use crate::plan::Status;
use crate::protocol::recording::{self, Replay};
use crate::protocol::reply;
use crate::server::Server;

/// How many of a tick's differing agents are listed.
const EXAMPLES: usize = 10;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file from the server's record_dir
    file: PathBuf,
    /// Show what this plan would have changed, in place of the recorded one of the same name
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Begin at this tick, with the world as it was recorded until then
    #[arg(long, value_name = "TICK", default_value_t = 0, hide_default_value = true)]
    from: u64,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Play it over and over in the inspector, until Ctrl-C
    #[arg(long, conflicts_with = "json")]
    inspect: bool,
    /// The inspector's address, on this machine
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", requires = "inspect")]
    http: String,
    /// How many times as fast as it was played
    #[arg(long, default_value_t = 1.0, requires = "inspect", value_parser = super::habitat::positive)]
    speed: f32,
}

#[derive(Default, Serialize)]
struct Report {
    ticks: usize,
    cut_short: bool,
    /// The first tick on which the replay, or with a plan that plan, decides otherwise.
    first_difference: Option<u64>,
    examples: Vec<Difference>,
    decisions: usize,
    decisions_changed: usize,
    /// Agent-ticks in each behaviour, as recorded and with the plan.
    behaviours: BTreeMap<String, [usize; 2]>,
}

#[derive(Serialize)]
struct Difference {
    agent: u64,
    recorded: String,
    replayed: String,
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let report = replay(&arguments).with_context(|| format!("cannot replay {}", arguments.file.display()))?;
    if arguments.json {
        output::json(&report)?;
    } else {
        print(&report, arguments.plan.is_some());
    }
    if arguments.inspect {
        inspect(&arguments).await?;
    }
    Ok(arguments.plan.is_some() || report.first_difference.is_none())
}

async fn inspect(arguments: &Arguments) -> anyhow::Result<()> {
    let flags =
        [("listen", "127.0.0.1:0"), ("http", &arguments.http), ("in_memory", "true"), ("builtin_plans", "false")];
    let (server, signalled) = (Server::with_only(&flags).await?, super::serve::signal()?);
    say!("Inspector: {}/#world={}", server.http_url(), rerun::WORLD);
    let (client, plan) =
        (super::remote::own_client(&server), arguments.plan.as_deref().map(check::read_plan).transpose()?);
    tokio::select! {
        served = server.run(signalled) => served,
        played = async { rerun::play(client.await?, (&arguments.file, arguments.from), plan, arguments.speed).await } => played,
    }
}

fn replay(arguments: &Arguments) -> anyhow::Result<Report> {
    let plan = arguments.plan.as_deref().map(check::read_plan).transpose()?.map(Arc::new);
    let (mut recording, saved) = recording::open_at(BufReader::new(File::open(&arguments.file)?), arguments.from)?;
    let mut original = Replay::new(&saved, None)?;
    let mut other = plan.clone().map(|plan| Replay::new(&saved, Some(plan))).transpose()?;
    let mut report = Report::default();
    while let Some(tick) =
        recording.next_tick().map_err(|fault| anyhow!("after {}, {fault}", counted(report.ticks, "tick")))?
    {
        report.ticks += 1;
        original.tick(&tick)?;
        let replayed = original.world.latest_decisions();
        // As bytes, since an argument can be a NaN.
        let is_faithful = recording::outcome(replayed).encode_to_vec() == tick.outcome.encode_to_vec();
        if let Some(other) = &mut other {
            ensure!(
                is_faithful,
                "tick {} differs even with the recorded plan; replay it without --plan",
                tick.outcome.tick
            );
            report.compare(replayed, other.follow(&tick, &original.world)?);
        } else if !is_faithful {
            report.first_difference = Some(tick.outcome.tick);
            report.examples = differences(&tick.outcome, replayed);
            break;
        }
    }
    if let Some(plan) = plan {
        ensure!(
            original.world.plans().any(|used| used.plan.name() == plan.name()),
            "it uses no plan named {:?}",
            plan.name()
        );
    }
    Ok(Report { cut_short: recording.cut_short, ..report })
}

fn describe(decision: &Decision) -> String {
    let behaviour = decision.behaviour;
    match behaviour.status {
        Status::Running if behaviour.drive == behaviour.action => behaviour.action.clone(),
        Status::Running => format!("{} / {}", behaviour.drive, behaviour.action),
        status => format!("({status:?})").to_lowercase(),
    }
}

fn everyone(decisions: Decisions<'_>) -> impl Iterator<Item = Decision<'_>> {
    decisions.batches().flat_map(|batch| batch.iter()).chain(decisions.agents())
}

/// By agent: all that it does besides its main layer's action. That is its arguments, its other layers and its messages.
fn details(decisions: Decisions) -> BTreeMap<u64, String> {
    let shown = |name: &str, arguments: &[Argument]| {
        explain::call(name, &Vec::from_iter(arguments.iter().map(reply::argument)))
    };
    let mut others = decisions.layers();
    for batch in decisions.batches() {
        for layer in batch.layers() {
            let behaviours = layer.behaviours.iter().map(|number| &batch.plan.behaviours()[usize::from(*number)]);
            others.extend(batch.iter().zip(behaviours).map(|(main, behaviour)| Decision {
                behaviour,
                layer: layer.layer,
                ..main
            }));
        }
    }
    let main = everyone(decisions).take_while(|_| decisions.may_have_arguments());
    let main = main.map(|it| (it.agent, shown("", &decisions.arguments(&it))));
    let others = others.iter().filter(|it| it.behaviour.status == Status::Running);
    let others =
        others.map(|it| (it.agent, format!("; {}: {}", it.layer, shown(&describe(it), &decisions.arguments(it)))));
    let messages =
        decisions.emitted().iter().map(|it| (it.agent, format!("; emits {}", shown(&it.name, &it.arguments))));
    let mut details = BTreeMap::<u64, String>::new();
    for (agent, words) in main.chain(others).chain(messages) {
        details.entry(agent).or_default().push_str(&words);
    }
    details
}

impl Report {
    fn compare(&mut self, recorded: Decisions, other: Decisions) {
        let (tick, details) = (recorded.tick(), [recorded, other].map(details));
        for (recorded, other) in everyone(recorded).zip(everyone(other)) {
            let [before, after] = [describe(&recorded), describe(&other)];
            self.decisions += 1;
            let [more_before, more_after] =
                details.each_ref().map(|it| it.get(&recorded.agent).map_or("", String::as_str));
            if recorded.behaviour != other.behaviour || more_before != more_after {
                self.decisions_changed += 1;
                if *self.first_difference.get_or_insert(tick) == tick && self.examples.len() < EXAMPLES {
                    self.examples.push(Difference {
                        agent: recorded.agent,
                        recorded: format!("{before}{more_before}"),
                        replayed: format!("{after}{more_after}"),
                    });
                }
            }
            self.behaviours.entry(before).or_default()[0] += 1;
            self.behaviours.entry(after).or_default()[1] += 1;
        }
    }
}

fn differences(recorded: &proto::Decisions, replayed: Decisions) -> Vec<Difference> {
    let text = |what: String, started: bool| if started { format!("{what}, starting") } else { what };
    let in_batches = recorded.batches.iter().zip(replayed.batches()).flat_map(|(recorded, batch)| {
        let numbers = recorded.behaviours.as_chunks().0.iter().map(|number| usize::from(u16::from_le_bytes(*number)));
        numbers.zip(&recorded.started).zip(batch.iter()).map(move |((number, started), now)| {
            let then = batch
                .plan
                .behaviours()
                .get(number)
                .map_or_else(|| format!("behaviour {number}"), |behaviour| describe(&Decision { behaviour, ..now }));
            (text(then, *started != 0), now)
        })
    });
    let changes = replayed.changes();
    let in_rows = replayed.agents().into_iter().filter_map(|now| {
        let then =
            recorded.agents.binary_search_by_key(&now.agent, |row| row.agent).ok().map(|index| &recorded.agents[index]);
        let changed = changes.binary_search_by_key(&now.agent, |change| change.agent).is_ok();
        let same = then.map_or(!changed, |then| {
            then.action == now.behaviour.action && then.drive == now.behaviour.drive && then.started == now.started
        });
        (!same).then(|| {
            (
                then.map_or_else(
                    || "no change".to_owned(),
                    |then| text(format!("{} / {}", then.drive, then.action), then.started),
                ),
                now,
            )
        })
    });
    let both = in_batches.chain(in_rows).map(|(recorded, now)| Difference {
        agent: now.agent,
        recorded,
        replayed: text(describe(&now), now.started),
    });
    both.filter(|difference| difference.recorded != difference.replayed).take(EXAMPLES).collect()
}

fn print(report: &Report, with_plan: bool) {
    if report.cut_short {
        say!("the file ends in the middle of a tick, which is left out");
    }
    let Some(first) = report.first_difference else {
        return say!(
            "{} replayed: {}",
            counted(report.ticks, "tick"),
            if with_plan { "the plan changes no decision" } else { "every decision is as recorded" }
        );
    };
    let column = if with_plan { "WITH THE PLAN" } else { "REPLAYED" };
    say!("tick {first} is the first that differs\n");
    let examples =
        report.examples.iter().map(|it| vec![it.agent.to_string(), it.recorded.clone(), it.replayed.clone()]);
    if report.examples.is_empty() {
        say!("every agent's main action is as recorded, so it differs in arguments, layers, messages or problems");
    } else {
        output::table(&["AGENT", "RECORDED", column], examples);
    }
    if with_plan {
        say!(
            "\n{} of {} differ over {}\n",
            report.decisions_changed,
            counted(report.decisions, "decision"),
            counted(report.ticks, "tick")
        );
        let share = |count: usize| format!("{:.1}%", 100.0 * count as f64 / report.decisions as f64);
        output::table(
            &["BEHAVIOUR", "RECORDED", column],
            report.behaviours.iter().map(|(name, counts)| vec![name.clone(), share(counts[0]), share(counts[1])]),
        );
        say!("\nThe senses and signals are the recorded ones: the game did not react to the other decisions.");
    }
}
