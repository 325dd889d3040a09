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

/// A virtual machine's host may take back free memory within seconds, and then be slow to give it again. This leaves
/// some that it has not yet taken.
fn touch_and_free_memory() {
    let mut memory = memmap2::MmapMut::map_anon(3 << 30).unwrap();
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    memory.fill(1);
    std::hint::black_box(memory);
}

fn compare(flags: &str, prepare: fn()) {
    let figures = [(); ROUNDS].map(|()| {
        prepare();
        load(&format!("--against history=0s {flags}"))
    });
    let pairs = figures.map(|figures| [figures.clone(), figures["baseline"].clone()]);
    println!("{flags}");
    ["p50_ms", "p99_ms", "server_ms_per_tick"].into_iter().for_each(|name| print_ratios(name, &pairs));
}

pub fn keeping() {
    let guards = format!("--agents 100000 {GUARDS}");
    let roomy = format!("{guards} --set max_history_bytes=4GiB");
    let flat_out = |seconds: u32, flags: &str| format!("--flat-out --set history=1min --duration {seconds} {flags}");
    compare("--flat-out --set history=0s --duration 5 --agents 3000 --zone", || ());
    for (seconds, flags) in [
        (15, "--agents 3000 --zone"),
        (5, "--agents 10000"),
        (10, &guards),
        (30, &roomy),
        (40, "--agents 100000 --zone"),
        // These end before the history has taken all of its memory.
        (5, "--agents 100000 --zone"),
        (2, &roomy),
    ] {
        compare(&flat_out(seconds, flags), || ());
    }
    println!("with memory that the host has already given:");
    compare(&flat_out(2, &roomy), touch_and_free_memory);
    println!("at 30 Hz:");
    compare(&format!("--set history=1min --duration 8 {guards}"), || ());
}

/// Each question plays ten seconds of the world again, or all that it has.
async fn ask_without_a_break(client: &Client, answers: &mut u32) {
    loop {
        let world = client.worlds().await.unwrap().pop().map(|it| it.name).unwrap_or_default();
        match client.explain_with(ExplainRequest { world, agent: 1, with_steps: true, ..Default::default() }).await {
            Ok(_) => *answers += 1,
            // Made-up agents have random ids, but the past is played before that is found.
            Err(error) if error.to_string().starts_with("there was no agent") => *answers += 1,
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
    for world in ["--zone --agents 3000", "--zone --agents 30000", &format!("{GUARDS} --agents 100000")] {
        let flags = format!("--server {address} --duration 8 {world}");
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
        println!("{world}: {answers} answers; ticks missed with and without questions: {missed:?}");
        print_ratios("p50_ms", &pairs);
        print_ratios("p99_ms", &pairs);
    }
    server.wait().unwrap();
}
