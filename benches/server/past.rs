//! What a live world pays for keeping its last minute, and for questions about it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use ergo_client::Client;
use ergo_client::proto::ExplainRequest;
use serde_json::Value;

use crate::{GUARDS, ROUNDS, load, median};

fn print_ratios(name: &str, pairs: &[[Value; 2]]) {
    let mut ratios = Vec::from_iter(
        pairs.iter().map(|[with, without]| with[name].as_f64().unwrap() / without[name].as_f64().unwrap()),
    );
    ratios.sort_by(f64::total_cmp);
    println!("  {name:20} {:.2} ({:.2} to {:.2})", median(ratios.clone()), ratios[0], ratios[ratios.len() - 1]);
}

pub fn keeping() {
    let guards = format!("--agents 100000 {GUARDS}");
    let roomy = format!("{guards} --set max_history_bytes=4GiB");
    for (history, seconds, flags) in [
        ("0s", 5, "--agents 3000 --zone"),
        ("1min", 5, "--agents 3000 --zone"),
        ("1min", 5, "--agents 10000"),
        ("1min", 5, &guards),
        ("1min", 30, &roomy),
        ("1min", 40, "--agents 100000 --zone"),
        // These end before the history has taken all of its memory.
        ("1min", 5, "--agents 100000 --zone"),
        ("1min", 2, &roomy),
    ] {
        let flags = format!("--flat-out --set history={history} --against history=0s --duration {seconds} {flags}");
        let pairs = [(); ROUNDS].map(|()| load(&flags)).map(|figures| [figures.clone(), figures["baseline"].clone()]);
        println!("{flags}");
        print_ratios("p50_ms", &pairs);
        print_ratios("server_ms_per_tick", &pairs);
    }
}

/// Each question plays ten seconds of the world again, or all that it has.
async fn ask_without_a_break(client: &Client, answers: &mut u32) {
    loop {
        let world = client.worlds().await.unwrap().pop().map(|it| it.name).unwrap_or_default();
        match client.explain_with(ExplainRequest { world, agent: 1, with_steps: true, ..Default::default() }).await {
            Ok(_) => *answers += 1,
            // The load's world has not begun, or has ended.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn asking() {
    let mut server = Command::new(env!("CARGO_BIN_EXE_ergo"))
        .args(["serve", "--in-memory", "--until-stdin-ends", "--listen=127.0.0.1:0", "--http=127.0.0.1:0"])
        .args(["--set=log=warn", "--set=history=1min"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let first_line = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = first_line.strip_prefix("gRPC: ").unwrap();
    let client = Client::connect(address).await.unwrap();
    for agents in [3000, 30_000] {
        let flags = format!("--server {address} --zone --agents {agents} --duration 8");
        let (mut pairs, mut answers) = (Vec::new(), 0);
        for _ in 0..ROUNDS {
            let (without, flags) = (load(&flags), flags.clone());
            tokio::select! {
                with = tokio::task::spawn_blocking(move || load(&flags)) => pairs.push([with.unwrap(), without]),
                () = ask_without_a_break(&client, &mut answers) => {}
            }
        }
        assert!(answers > 0, "no question was answered");
        let missed = [0, 1].map(|side| pairs.iter().map(|it| it[side]["missed_ticks"].as_u64().unwrap()).sum::<u64>());
        println!("the zone with {agents}: {answers} answers; ticks missed with and without questions: {missed:?}");
        print_ratios("p50_ms", &pairs);
        print_ratios("p99_ms", &pairs);
    }
    server.wait().unwrap();
}
