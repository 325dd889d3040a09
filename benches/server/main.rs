//! The server's ratios over gRPC, from one run: `cargo bench --bench server`. With `-- memory`, `-- growth`,
//! `-- history` or `-- questions`, those instead. docs/performance.md has the method.

#[path = "../large_plan.rs"]
mod large_plan;
mod past;

use std::process::{Command, Stdio};

use serde_json::Value;

/// Cases take turns, so that a busy minute on the machine touches them all.
const ROUNDS: usize = 5;
const GUARDS: &str = "--plan plans/characters/town_guard.toml";
/// All ask, and few are served.
const QUEUE: &str = "name = 'queue'
    senses = { thirsty = false }
    slot.well = { size = 10 }
    drive = [{ name = 'drink', when = 'thirsty', until = 'not thirsty', slot = 'well' }]";

/// The flag for a plan that has no file of its own. It is relative, since flags are split at spaces.
fn plan_flag(name: &str, text: &str) -> String {
    std::fs::create_dir_all("target/plans").unwrap();
    std::fs::write(format!("target/plans/{name}.toml"), text).unwrap();
    format!("--plan target/plans/{name}.toml")
}

fn large(drives: usize, layers: usize) -> String {
    plan_flag(&format!("large-{drives}-{layers}"), &large_plan::text(drives, layers))
}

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

    fn p50(&self) -> f64 {
        self.median("/p50_ms")
    }

    /// The server's processor time for a tick.
    fn cpu_ms(&self) -> f64 {
        self.median("/server_ms_per_tick")
    }

    fn bytes(&self) -> f64 {
        self.median("/frame_bytes") + self.median("/reply_bytes")
    }
}

fn take_turns<const N: usize>(cases: [&str; N]) -> [Turns; N] {
    let mut turns = cases.map(|_| Turns(Vec::new()));
    for round in 1..=ROUNDS {
        eprintln!("round {round} of {ROUNDS}");
        turns.iter_mut().zip(cases).for_each(|(turns, flags)| turns.0.push(load(flags)));
    }
    for (turns, flags) in turns.iter().zip(cases) {
        let (p50, p99, cpu, bytes) = (turns.p50(), turns.median("/p99_ms"), turns.cpu_ms(), turns.bytes());
        println!(
            "{flags}\n  p50 {p50:6.2} ms   p99 {p99:6.2} ms   {cpu:6.2} ms of the server's   {bytes} bytes a tick"
        );
        if flags.contains("--baseline") {
            let [ratio, low, high] =
                ["/p50_ratio", "/p50_ratio_spread/0", "/p50_ratio_spread/1"].map(|it| turns.median(it));
            println!("  {ratio:.2} times the baseline's p50 ({low:.2} to {high:.2})");
        }
    }
    turns
}

fn speed() {
    let (flat_out, large) = ("--duration 2 --agents 100000 --flat-out", large(large_plan::DRIVES, 1));
    let [_, guards, paused_guards, all, paused_large, sparse, dense] = take_turns([
        "--duration 4 --agents 100000 --flat-out --zone --baseline",
        &format!("{flat_out} {GUARDS} --baseline"),
        &format!("{flat_out} {GUARDS} --paused 90%"),
        &format!("{flat_out} {large} --baseline"),
        &format!("{flat_out} {large} --paused 90%"),
        &format!("{flat_out} {large} --changing 2%"),
        &format!("{flat_out} {large} --changing 2% --dense"),
    ]);
    let [steady, _, churning, shuffled, paused, million, saved, unsaved, _, batches, rows] = take_turns([
        &format!("{flat_out} --baseline"),
        &format!("{flat_out} --signal-rate 5% --baseline"),
        &format!("{flat_out} --churn 1%"),
        &format!("{flat_out} --shuffle"),
        &format!("{flat_out} --paused 90%"),
        "--duration 3 --agents 1000000 --flat-out --baseline",
        "--duration 4 --agents 100000",
        "--duration 4 --agents 100000 --ephemeral",
        "--duration 3 --worlds 500 --agents 200 --flat-out --baseline",
        "--duration 2 --agents 10000 --flat-out",
        "--duration 2 --agents 10000 --flat-out --rows",
    ]);
    println!("\n{:48} {:>6} {:>14}", "", "p50", "server's time");
    for (what, one, other) in [
        ("sending what changed, against sending all", &sparse, &dense),
        ("town guards mostly paused, against none", &paused_guards, &guards),
        ("the large plan mostly paused, against none", &paused_large, &all),
        ("survival mostly paused, against none", &paused, &steady),
        ("with churn, against steady", &churning, &steady),
        ("shuffled, against steady", &shuffled, &steady),
        ("a million, against 100,000", &million, &steady),
        ("rows, against batches", &rows, &batches),
    ] {
        println!("{what:48} {:6.2} {:14.2}", one.p50() / other.p50(), one.cpu_ms() / other.cpu_ms());
    }
    println!("p99 with checkpoints, against without: {:.2}", saved.median("/p99_ms") / unsaved.median("/p99_ms"));
}

fn growth() {
    let queue = plan_flag("queue", QUEUE);
    let flags = |agents: usize, plan: &str| {
        format!("--duration 1 --flat-out --ephemeral --changing 2% --agents {agents} {plan}")
    };
    let resident = |turns: &Turns| turns.median("/server_resident_bytes/0");
    for (what, (agents, plan), (more_agents, larger_plan)) in [
        ("agents", (40_000, large(20, 1)), (400_000, large(20, 1))),
        ("drives", (40_000, large(20, 1)), (40_000, large(200, 1))),
        ("layers", (40_000, large(3, 3)), (40_000, large(30, 30))),
        ("slot askers", (40_000, queue.clone()), (400_000, queue.clone())),
    ] {
        let [empty, small, big] =
            take_turns([&flags(1, &plan), &flags(agents, &plan), &flags(more_agents, &larger_plan)]);
        let (time, memory) = (
            big.cpu_ms() / small.cpu_ms(),
            (resident(&big) - resident(&empty)) / (resident(&small) - resident(&empty)),
        );
        println!("ten times the {what}: {time:.1} times the server's time, and {memory:.1} times the memory\n");
    }
}

fn memory() {
    let guards = format!("--duration 1min {GUARDS}");
    for flags in [&guards, "--duration 1min", "--duration 1min --ephemeral", "--duration 3min --churn 0.01"] {
        let figures = load(&format!("--agents 1000000 --tick-rate 10 {flags}"));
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
    match std::env::args().nth(1).as_deref() {
        Some("memory") => memory(),
        Some("growth") => growth(),
        Some("history") => past::keeping(),
        Some("questions") => past::asking(),
        _ => speed(),
    }
}
