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

use super::check;
use super::output::{self, Passed, counted};
use crate::engine::{Decision, Decisions};
use crate::hindsight::{self, Comparison};
use crate::lab::rerun;
use crate::protocol::recording::{self, Replay, Substitute};
use crate::server::{Recorded, Server};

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
    /// The last that was replayed, and the world's.
    #[serde(skip)]
    tick_and_rate: (u64, u32),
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
        inspect(&arguments, &report).await?;
    }
    Ok(arguments.plan.is_some() || report.first_difference.is_none())
}

async fn inspect(arguments: &Arguments, report: &Report) -> anyhow::Result<()> {
    let flags = [
        ("listen", "127.0.0.1:0"),
        ("http", &arguments.http),
        ("in_memory", "true"),
        ("builtin_plans", "false"),
        ("history", "1min"),
    ];
    let (server, signalled) = (Server::with_only(&flags).await?, super::serve::signal()?);
    // With another plan, the past is what has been played and not what the file has.
    if arguments.plan.is_none() && report.ticks > 0 {
        let (last, tick_rate) = report.tick_and_rate;
        let (world, path, ticks) =
            (rerun::WORLD.to_owned(), arguments.file.clone(), last + 1 - report.ticks as u64..=last);
        server.offer_recording(Recorded { world, path, ticks, tick_rate });
    }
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
    let mut original = Replay::new(&saved)?;
    let mut other = match &plan {
        Some(plan) => {
            let substitute = Substitute { plan: plan.clone(), keeps_running: false, sense: None };
            Some((Replay::new(&saved)?.with(substitute), Comparison::new(plan.clone())))
        }
        None => None,
    };
    let mut report = Report::default();
    while let Some(tick) =
        recording.next_tick().map_err(|fault| anyhow!("after {}, {fault}", counted(report.ticks, "tick")))?
    {
        report.ticks += 1;
        original.tick(&tick.input)?;
        let replayed = original.world.latest_decisions();
        // As bytes, since an argument can be a NaN.
        let is_faithful = recording::outcome(replayed).encode_to_vec() == tick.outcome.encode_to_vec();
        if let Some((other, comparison)) = &mut other {
            ensure!(
                is_faithful,
                "tick {} differs even with the recorded plan; replay it without --plan",
                tick.outcome.tick
            );
            other.follow(&tick.input, &original.world)?;
            comparison.add(&tick.input, [&original.world, &other.world], false);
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
    other.into_iter().for_each(|(_, comparison)| report.add(comparison));
    let tick_and_rate = (original.world.latest_tick(), original.world.tick_rate());
    Ok(Report { cut_short: recording.cut_short, tick_and_rate, ..report })
}

fn describe(decision: &Decision) -> String {
    hindsight::describe(decision.behaviour)
}

impl Report {
    fn add(&mut self, comparison: Comparison) {
        (self.decisions, self.decisions_changed) = (comparison.decisions, comparison.decisions_changed);
        self.first_difference = comparison.examples.first().map(|example| example.tick);
        let examples = comparison.examples.into_iter().filter(|example| Some(example.tick) == self.first_difference);
        self.examples =
            examples.map(|it| Difference { agent: it.agent, recorded: it.was, replayed: it.would_be }).collect();
        for ((_, name), [recorded, replayed]) in comparison.behaviours {
            let counts = self.behaviours.entry(name).or_default();
            *counts = [counts[0] + recorded, counts[1] + replayed];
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
