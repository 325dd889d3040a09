//! `ergo experiment`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use rayon::prelude::*;
use serde_json::json;
use tokio::task::JoinSet;

use super::output::{self, Passed};
use super::remote::Credentials;
use super::{check, habitat};
use crate::lab::experiment::{self, ARBITERS, Estimate, Results, Row};
use crate::lab::habitat::{Activity, Tally};
use crate::lab::trials::Trials;
use crate::lab::{charts, put_source};
use crate::plan::Plan;
use crate::server::files::expand_home;

const WORLDS_AT_ONCE: usize = 32;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Presets, with commas between [default: all]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(experiment::preset_names()))]
    preset: Vec<String>,
    /// Arbiters, with commas between [default: all, or with --plan none]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(ARBITERS.map(|(name, _)| name)))]
    arbiter: Vec<String>,
    /// A plan of your own, with the actions drink, eat, groom and explore; may be repeated
    #[arg(long, value_name = "FILE")]
    plan: Vec<PathBuf>,
    /// How often each need is interrupted, with commas between
    #[arg(long, value_delimiter = ',', default_value = "0,1,2,3,4,5,6,7,8,9,10,20")]
    interrupts: Vec<u32>,
    /// Trials for each setting
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    trials: u32,
    /// Another seed gives other trials
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Where the CSV file and the charts go
    #[arg(long, value_name = "DIR", default_value = "ergo-experiment", value_parser = |text: &str| expand_home(text.as_ref()))]
    out: PathBuf,
    /// Print the rows as a JSON array
    #[arg(long)]
    json: bool,
    /// Decide on this server, over gRPC; the results are the same
    #[arg(long, value_name = "ADDR")]
    server: Option<String>,
    #[command(flatten)]
    world: habitat::Flags,
    #[command(flatten)]
    credentials: Credentials,
}

pub(super) async fn run(mut arguments: Arguments) -> anyhow::Result<Passed> {
    arguments.interrupts.sort_unstable();
    arguments.interrupts.dedup();
    let presets: Vec<&str> = experiment::preset_names()
        .into_iter()
        .filter(|name| arguments.preset.is_empty() || arguments.preset.iter().any(|it| it == name))
        .collect();
    let plans = plans(&arguments)?;
    let (mut labels, mut settings) = (Vec::new(), Vec::new());
    for preset in &presets {
        for ((arbiter, plan), &interrupts) in
            plans.iter().flat_map(|plan| std::iter::repeat(plan).zip(&arguments.interrupts))
        {
            let (constants, seeds) =
                (arguments.world.constants(preset, interrupts)?, habitat::seeds(arguments.seed, 0, arguments.trials));
            labels.push(((*preset).to_owned(), arbiter.clone(), interrupts));
            settings.push(Trials { plan: plan.clone(), constants, seeds, ticks: arguments.world.ticks });
        }
    }
    std::fs::create_dir_all(&arguments.out)
        .with_context(|| format!("cannot make the folder {}", arguments.out.display()))?;

    let bar = Bar { done: AtomicUsize::new(0), total: settings.len() };
    let tallies = match &arguments.server {
        Some(address) => run_on_server(&arguments.credentials.connect(address).await?, &settings, &bar).await,
        None => tokio::task::block_in_place(|| {
            settings.par_iter().with_max_len(1).map(|trials| trials.run().inspect(|_| bar.advance())).collect()
        }),
    };
    output::end_progress();
    let rows =
        labels.into_iter().zip(tallies?).zip(&settings).map(|(((preset, arbiter, interrupts), tallies), trials)| Row {
            preset,
            arbiter,
            interrupts,
            results: Results::of(&tallies, trials.constants.troop),
        });
    let rows: Vec<Row> = rows.collect();
    if arguments.json {
        output::json(
            &rows
                .iter()
                .map(|it| {
                    it.results
                        .add_to(json!({ "preset": it.preset, "arbiter": it.arbiter, "interrupts": it.interrupts }))
                })
                .collect::<Vec<_>>(),
        )?;
    } else {
        print(
            &["PRESET", "ARBITER", "N"],
            rows.iter()
                .map(|row| (vec![row.preset.clone(), row.arbiter.clone(), row.interrupts.to_string()], row.results)),
        );
    }
    write_files(&arguments.out, &rows, &presets, arguments.world.ticks).map(|()| true)
}

/// Each with the name that it is shown under.
fn plans(arguments: &Arguments) -> anyhow::Result<Vec<(String, Arc<Plan>)>> {
    let is_wanted = |name: &str| {
        arguments.arbiter.iter().any(|it| it == name) || (arguments.arbiter.is_empty() && arguments.plan.is_empty())
    };
    let mut plans = Vec::new();
    for (name, text) in ARBITERS.into_iter().filter(|(name, _)| is_wanted(name)) {
        plans.push((name.to_owned(), Arc::new(Plan::parse(text, &format!("{name}.toml"))?)));
    }
    for path in &arguments.plan {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let label = if plans.iter().any(|(name, _)| *name == stem) { path.to_string_lossy() } else { stem };
        plans.push((label.replace(char::is_control, " "), Arc::new(playable(check::read_plan(path)?)?)));
    }
    Ok(plans)
}

pub(super) fn playable(plan: Plan) -> anyhow::Result<Plan> {
    let can_act = plan.behaviours().iter().any(|behaviour| Activity::of(&behaviour.action) != Activity::Rest);
    ensure!(
        can_act,
        "the plan {:?} has none of the survival world's actions: drink, eat, groom and explore",
        plan.name()
    );
    Ok(plan)
}

async fn run_on_server(
    client: &ergo_client::Client,
    settings: &[Trials],
    bar: &Bar,
) -> anyhow::Result<Vec<Vec<Tally>>> {
    let (mut running, mut done) = (JoinSet::new(), Vec::new());
    let mut versions = foldhash::HashMap::default();
    let mut waiting = settings.iter().cloned().enumerate();
    loop {
        for (number, trials) in waiting.by_ref().take(WORLDS_AT_ONCE - running.len()) {
            let (source, client) = (trials.plan.source.clone(), client.clone());
            if !versions.contains_key(&source) {
                versions.insert(source.clone(), put_source(&client, &source).await?.plan.unwrap_or_default().version);
            }
            let version = versions[&source];
            running.spawn(async move { trials.run_on(&client, version).await.map(|tallies| (number, tallies)) });
        }
        let Some(finished) = running.join_next().await else { break };
        done.push(finished??);
        bar.advance();
    }
    done.sort_by_key(|(number, _)| *number);
    Ok(done.into_iter().map(|(_, tallies)| tallies).collect())
}

pub(super) struct Bar {
    pub done: AtomicUsize,
    pub total: usize,
}

impl Bar {
    /// A log gets a line for each tenth.
    pub fn advance(&self) {
        const WIDTH: usize = 30;
        let (done, total) = (self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
        if std::io::stderr().is_terminal() || done * 10 / total > (done - 1) * 10 / total {
            output::progress(format_args!(
                "[{:WIDTH$}] {done} of {total}",
                "#".repeat((done * WIDTH / total).min(WIDTH))
            ));
        }
    }
}

/// Each row's labels, and then its results.
pub(super) fn print(labels: &[&str], rows: impl Iterator<Item = (Vec<String>, Results)>) {
    let mean = |it: Estimate| format!("{:.0} ±{:.0}", it.value, it.high - it.value);
    let rows = rows.map(|(mut cells, results)| {
        let [(_, dead), rest @ ..] = results.named();
        cells.push(format!("{:.0}% ({:.0}-{:.0})", dead.value * 100.0, dead.low * 100.0, dead.high * 100.0));
        cells.into_iter().chain(rest.map(|(_, estimate)| mean(estimate))).collect()
    });
    output::table(
        &[labels, &["DEAD", "ALIVE", "CONSUME", "TRAVEL", "GROOM", "EXPLORE", "PRIMARY", "SWITCHES"]].concat(),
        rows,
    );
    say!("\nMean ticks for each agent, with 95% intervals. N is the number of interrupts.");
}

fn write_files(folder: &Path, rows: &[Row], presets: &[&str], ticks: u64) -> anyhow::Result<()> {
    let mut files =
        vec![("results.csv".to_owned(), experiment::csv(rows)), ("figure-3.svg".to_owned(), charts::figure_3()?)];
    for preset in presets {
        let rows: Vec<&Row> = rows.iter().filter(|row| row.preset == *preset).collect();
        let charts =
            [charts::figure_6(preset, &rows, ticks), charts::figure_7(preset, &rows), charts::figure_8(preset, &rows)];
        files.extend((6..).zip(charts).map(|(number, chart)| (format!("figure-{number}-{preset}.svg"), chart)));
    }
    files.iter().try_for_each(|(name, text)| output::write_file(&folder.join(name), text.as_bytes()))?;
    output::complain(format_args!(
        "wrote results.csv and {} to {}",
        output::counted(files.len() - 1, "chart"),
        folder.display()
    ));
    Ok(())
}
