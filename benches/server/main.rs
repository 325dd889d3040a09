//! The server's ratios over gRPC, from one run: `cargo bench --bench server`. With `-- memory`, its memory instead.
//! docs/performance.md has the method.

use std::process::{Command, Stdio};

use serde_json::Value;

/// Cases take turns, so that a busy minute on the machine touches them all.
const ROUNDS: usize = 5;

/// The figures of one `ergo load`, which starts a server of its own.
fn load(flags: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ergo"));
    let output = command.args(["load", "--json"]).args(flags.split(' ')).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "ergo load {flags}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// One case's figures, a set for each round.
struct Turns(Vec<Value>);

impl Turns {
    fn median(&self, pointer: &str) -> f64 {
        median(self.0.iter().map(|figures| figures.pointer(pointer).and_then(Value::as_f64).unwrap()))
    }
}

fn take_turns<const N: usize>(cases: [&str; N]) -> [Turns; N] {
    let mut turns = cases.map(|_| Turns(Vec::new()));
    for round in 1..=ROUNDS {
        eprintln!("round {round} of {ROUNDS}");
        turns.iter_mut().zip(cases).for_each(|(turns, flags)| turns.0.push(load(flags)));
    }
    for (turns, flags) in turns.iter().zip(cases) {
        let [p50, p99, cores] = ["/p50_ms", "/p99_ms", "/server_cores"].map(|figure| turns.median(figure));
        let bytes = turns.median("/frame_bytes") + turns.median("/reply_bytes");
        println!("{flags}\n  p50 {p50:6.2} ms   p99 {p99:6.2} ms   {cores:.2} cores   {bytes} bytes a tick");
        if flags.contains("--baseline") {
            let [ratio, low, high] =
                ["/p50_ratio", "/p50_ratio_spread/0", "/p50_ratio_spread/1"].map(|it| turns.median(it));
            println!("  {ratio:.2} times the baseline's p50 ({low:.2} to {high:.2})");
        }
    }
    turns
}

fn speed() {
    let guards = "--duration 2 --agents 100000 --flat-out --plan plans/characters/town_guard.toml";
    let [_, sparse, dense, steady, _, churning, shuffled, paused, million, saved, unsaved, _, batches, rows] =
        take_turns([
            &format!("{guards} --baseline"),
            &format!("{guards} --changing 2%"),
            &format!("{guards} --changing 2% --dense"),
            "--duration 2 --agents 100000 --flat-out --baseline",
            "--duration 2 --agents 100000 --flat-out --signal-rate 5% --baseline",
            "--duration 2 --agents 100000 --flat-out --churn 1%",
            "--duration 2 --agents 100000 --flat-out --shuffle",
            "--duration 2 --agents 100000 --flat-out --paused 90%",
            "--duration 3 --agents 1000000 --flat-out --baseline",
            "--duration 7 --agents 100000",
            "--duration 7 --agents 100000 --ephemeral",
            "--duration 3 --worlds 500 --agents 200 --flat-out --baseline",
            "--duration 2 --agents 10000 --flat-out",
            "--duration 2 --agents 10000 --flat-out --rows",
        ]);
    let p50 = |turns: &Turns| turns.median("/p50_ms");
    println!();
    for (what, ratio) in [
        ("sending what changed, against sending all", p50(&sparse) / p50(&dense)),
        ("with churn, against steady", p50(&churning) / p50(&steady)),
        ("shuffled, against steady", p50(&shuffled) / p50(&steady)),
        ("mostly paused, against steady", p50(&paused) / p50(&steady)),
        ("an agent in a million, against one in 100,000", p50(&million) / p50(&steady) / 10.0),
        ("p99 with checkpoints, against without", saved.median("/p99_ms") / unsaved.median("/p99_ms")),
        ("rows, against batches", p50(&rows) / p50(&batches)),
    ] {
        println!("{what:48} {ratio:6.2}");
    }
}

fn memory() {
    for flags in ["--duration 1min --ephemeral", "--duration 1min", "--duration 10min --churn 0.01"] {
        let figures = load(&format!("--agents 1000000 --tick-rate 10 --dense {flags}"));
        let samples = figures["server_resident_bytes"].as_array().unwrap();
        let each: Vec<f64> = samples.iter().map(|bytes| bytes.as_f64().unwrap() / 1e6).collect();
        let by_minute: Vec<f64> = each.chunks_exact(60).map(|minute| median(minute.iter().copied())).collect();
        let peak = each.iter().copied().fold(0.0, f64::max);
        let (ticks, missed) = (&figures["ticks"], &figures["missed_ticks"]);
        println!("{flags}: {ticks} ticks, {missed} missed");
        println!("  bytes an agent: median {:.0}, highest {peak:.0}, by minute {by_minute:.0?}", median(each));
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "memory") { memory() } else { speed() }
}
