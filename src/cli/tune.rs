//! `ergo tune`

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::experiment::{Bar, playable, print};
use super::output::{self, Passed};
use super::{check, habitat};
use crate::lab::experiment::{Estimate, Results, preset_names};
use crate::lab::trials::Trials;
use crate::lab::tune::{self, Knobs, NamedRange, SWARM};
use crate::plan::duration::Duration;
use crate::plan::source::{Source, decode, is_lap};
use crate::plan::{Plan, PlanLimits};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A TOML plan
    plan: PathBuf,
    /// Where the tuned plan goes [default: NAME.tuned.toml, beside the plan]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also search a sense's starting value, such as a latch's threshold; may be repeated
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = named_range)]
    sense: Vec<NamedRange>,
    /// Also search a [define], as a number or as a time such as patience=2s..8s; may be repeated
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = named_range)]
    define: Vec<NamedRange>,
    /// Leave the ramps as they are, and search only what --define and --sense name
    #[arg(long)]
    keep_ramps: bool,
    /// How many plans to try
    #[arg(long, default_value_t = 400, value_parser = clap::value_parser!(u32).range(SWARM as i64..=1_000_000))]
    budget: u32,
    /// Seeds that each plan is tried on [default: 10, or 1 with --score]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    trials: Option<u32>,
    /// Seeds for the report, none of which the search sees [default: 50, or 5 with --score]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    test_trials: Option<u32>,
    /// Another seed gives another search
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Score with this shell command, in place of the survival world. It is given a plan file as its last
    /// argument and a seed in ERGO_SEED, and prints a number as its last line; higher is better. Each file has the
    /// plan's own name, so the command must never put it on a server that a game uses
    #[arg(long, value_name = "COMMAND")]
    score: Option<String>,
    /// With --score, lower is better
    #[arg(long, requires = "score")]
    minimize: bool,
    /// How many plans to try at once [default: one for each core, or 1 with --score]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// The survival world's preset
    #[arg(long, default_value = "ergo-2014", value_parser = PossibleValuesParser::new(preset_names()), conflicts_with = "score")]
    preset: String,
    /// The numbers of interrupts that the score is averaged over
    #[arg(long, value_delimiter = ',', default_value = "1,2", conflicts_with = "score")]
    interrupts: Vec<u32>,
    #[command(flatten)]
    world: habitat::Flags,
}

fn named_range(text: &str) -> Result<NamedRange, &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(name, range)| {
        let ends: [&str; 2] = range.split_once("..")?.into();
        let (numbers, times) =
            (ends.map(|end| end.trim().parse().ok()), ends.map(|end| Duration::parse(end).ok()?.seconds()));
        let (low, high) = numbers[0].zip(numbers[1]).or(times[0].zip(times[1]))?;
        Some(NamedRange { name: name.trim().to_owned(), low, high, is_in_seconds: numbers[0].is_none() })
    });
    parsed
        .filter(|it| -1e30 < it.low && it.low < it.high && it.high < 1e30)
        .ok_or("expected a name and a range, such as thirsty_below=10..90 or patience=2s..8s")
}

pub(super) fn run(arguments: &Arguments) -> anyhow::Result<Passed> {
    ensure!(
        !is_lap(&arguments.plan.to_string_lossy()),
        "a .lap file has no ramps; make it TOML with `ergo convert` first"
    );
    let plan = check::read_plan(&arguments.plan)?;
    let knobs = Knobs::new(&plan, &arguments.sense, &arguments.define, arguments.keep_ramps)?;
    let out = arguments.out.clone().unwrap_or_else(|| arguments.plan.with_extension("tuned.toml"));
    ensure!(folder_of(&out).is_some(), "there is no folder for {}", out.display());
    ensure!(
        plan.source.files.is_empty() || folder_of(&out) == folder_of(&arguments.plan),
        "the plan uses other files, so the tuned one must go in the same folder"
    );
    let (trials, test_trials, jobs) = if arguments.score.is_some() { (1, 5, 1) } else { (10, 50, 0) };
    let (trials, test_trials) = (arguments.trials.unwrap_or(trials), arguments.test_trials.unwrap_or(test_trials));
    let (seen, unseen) =
        (habitat::seeds(arguments.seed, 0, trials), habitat::seeds(arguments.seed, trials, test_trials));

    if arguments.score.is_some() {
        eprintln!(
            "warning: every candidate is called `{}`. A scorer that puts one on a server moves that server's agents to it, so score in-process.",
            plan.name()
        );
    }

    let sign = if arguments.minimize { -1.0 } else { 1.0 };
    let judge = |text: &str, seeds| arguments.judge(&Source { text: text.to_owned(), ..plan.source.clone() }, seeds);
    let merit = |text: &str| judge(text, seen.clone()).map(|(score, _)| sign * score.value);
    let untuned = merit(plan.source())?;
    let bar = Bar { done: 0.into(), total: arguments.budget as usize };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(jobs).into()).build()?;
    let found = pool.install(|| {
        tune::search(&knobs, bar.total, arguments.seed.into(), |text| merit(text).inspect(|_| bar.advance()))
    });
    output::end_progress();
    let (text, best) = found?;
    let tuned = if best > untuned { text.as_str() } else { plan.source() };
    output::write_file(&out, tuned.as_bytes())?;

    let verdicts = [("before", judge(plan.source(), unseen.clone())?), ("tuned", judge(tuned, unseen)?)];
    let [score_before, score_tuned] = verdicts.each_ref().map(|(_, (score, _))| sign * score.value);
    let is_worse = score_tuned < score_before;
    if is_worse {
        eprintln!(
            "warning: on seeds that the search never saw, {} scores worse than the original. Keep the original, or search again with more --trials.",
            out.display()
        );
    }
    if arguments.json {
        let mut report = json!({
            "out": out.to_string_lossy(),
            "plans_tried": bar.total,
            "improved_in_search": best > untuned,
            "worse_on_unseen_seeds": is_worse,
        });
        for (name, (score, rows)) in &verdicts {
            let rows: Vec<_> =
                rows.iter().map(|(interrupts, results)| results.add_to(json!({ "interrupts": interrupts }))).collect();
            report[*name] = json!({ "score": score.value, "score_ci95": [score.low, score.high], "rows": rows });
        }
        return output::json(&report).map(|()| true);
    }
    say!(
        "wrote {}{}",
        out.display(),
        if best > untuned { "" } else { ", unchanged: no plan that was tried did better" }
    );
    let old_lines: HashSet<&str> = plan.source().lines().collect();
    for line in tuned.lines().filter(|line| !old_lines.contains(line) && !line.is_empty()) {
        say!("  {line}");
    }
    say!("\nOn {} that the search never saw:", output::counted(test_trials as usize, "seed"));
    verdicts
        .iter()
        .for_each(|(name, (score, _))| say!("  {name:6}  score {:.4} ±{:.4}", score.value, score.high - score.value));
    if arguments.score.is_none() {
        say!("\nThese are scores in the survival world. To tune for a game of your own, give --score COMMAND.\n");
        print(
            &["PLAN", "N"],
            verdicts.iter().flat_map(|(name, (_, rows))| {
                rows.iter().map(|(count, results)| (vec![(*name).to_owned(), count.to_string()], *results))
            }),
        );
    }
    Ok(true)
}

impl Arguments {
    /// A plan's mean score over these seeds, and in the survival world its results for each number of interrupts.
    fn judge(&self, source: &Source, seeds: Range<u64>) -> anyhow::Result<(Estimate, Vec<(u32, Results)>)> {
        let plan = Plan::from_source(source, &PlanLimits::default())?;
        if let Some(command) = &self.score {
            // Its paths must still lead to the files that it uses.
            let folder = folder_of(&self.plan).filter(|_| !source.files.is_empty()).unwrap_or_else(std::env::temp_dir);
            let scores =
                seeds.map(|seed| score_by(command, &source.text, &folder, seed)).collect::<anyhow::Result<Vec<_>>>()?;
            return Ok((Estimate::of_mean(&scores), Vec::new()));
        }
        let plan = Arc::new(playable(plan).context(
            "without --score, a plan is tuned in the survival world; give --score COMMAND to tune it in your own game",
        )?);
        let (mut scores, mut rows) = (vec![0.0; seeds.clone().count()], Vec::new());
        for &interrupts in &self.interrupts {
            let trials = Trials {
                plan: plan.clone(),
                constants: self.world.constants(&self.preset, interrupts)?,
                seeds: seeds.clone(),
                ticks: self.world.ticks,
            };
            let (tallies, agents) = (trials.run()?, trials.constants.troop as f64);
            for (score, tally) in scores.iter_mut().zip(&tallies) {
                // Survival first. Time alive gives a slope where all die, and spare time one where none do.
                let share = |ticks: u64| ticks as f64 / agents / trials.ticks as f64;
                *score += (1.0 - tally.deaths as f64 / agents
                    + 0.1 * share(tally.alive)
                    + 0.01 * share(tally.groom + tally.explore))
                    / self.interrupts.len() as f64;
            }
            rows.push((interrupts, Results::of(&tallies, trials.constants.troop)));
        }
        Ok((Estimate::of_mean(&scores), rows))
    }
}

fn folder_of(file: &Path) -> Option<PathBuf> {
    file.with_file_name(".").canonicalize().ok()
}

fn score_by(command: &str, text: &str, folder: &Path, seed: u64) -> anyhow::Result<f64> {
    let mut file = tempfile::Builder::new().prefix(".ergo-tune-").suffix(".toml").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    if cfg!(windows) {
        shell.args(["/C", command])
    } else {
        shell.args(["-c", &format!("{} \"$0\"", command.trim_end())])
    };
    let ran = shell
        .arg(file.path())
        .env("ERGO_SEED", seed.to_string())
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run the score command")?;
    ensure!(ran.status.success(), "the score command failed ({})", ran.status);
    let printed = ran.stdout.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let last = decode(printed).context("the score command's last line cannot be read")?;
    let last = last.trim();
    last.parse()
        .ok()
        .filter(|score: &f64| score.is_finite())
        .with_context(|| format!("the score command's last line, {last:.80?}, is not a number"))
}
