//! Plays a demo in real time.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ergo_client::{Client, Error};

use super::game::{Game, WORLD};
use super::{survival, villages};
use crate::plan::source::Source;

const MAPS_IN_A_SECOND: u32 = 10;
const SECONDS_BETWEEN_REPORTS: u32 = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Demo {
    /// 3,000 villagers, guards, wolves and bosses
    Zone,
    /// The papers' world, with 2,000 agents
    Survival,
}

impl Demo {
    /// The plans that it needs and that a server does not come with.
    pub fn plans(self) -> Vec<Source> {
        match self {
            Demo::Zone => villages::sources(),
            Demo::Survival => Vec::new(),
        }
    }
}

pub(crate) async fn play(
    demo: Demo,
    client: impl Future<Output = Result<Client, Error>>,
    map: Arc<Mutex<String>>,
    report: impl Fn(String),
) {
    let played = async {
        match demo {
            Demo::Zone => run(villages::new(), client.await?, &map, report).await,
            Demo::Survival => run(survival::new(), client.await?, &map, report).await,
        }
    };
    if let Err(error) = played.await {
        tracing::error!(%error, "the demo has stopped");
    }
}

async fn run<G: Game>(mut game: G, client: Client, map: &Mutex<String>, report: impl Fn(String)) -> Result<(), Error> {
    let options = game.options().fresh().ephemeral().tick_rate(G::TICK_RATE);
    let mut world = client.open(WORLD, options.on_notice(|notice| tracing::warn!("demo: {notice}"))).await?;
    game.populate(&mut world)?;

    let mut clock = tokio::time::interval(Duration::from_secs(1) / G::TICK_RATE);
    clock.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        clock.tick().await;
        let began = Instant::now();
        match game.tick(&mut world).await {
            Err(Error::Timeout(_)) => continue,
            outcome => outcome?,
        }
        let (tick, millis) = (world.latest_tick(), began.elapsed().as_secs_f64() * 1e3);
        if tick % u64::from(G::TICK_RATE / MAPS_IN_A_SECOND) == 1 {
            let drawn = serde_json::to_string(&game.map(&world)).unwrap_or_default();
            *map.lock().unwrap_or_else(PoisonError::into_inner) = drawn;
        }
        if tick % u64::from(G::TICK_RATE * SECONDS_BETWEEN_REPORTS) == 1 {
            let agents = world.decisions().count();
            report(format!("demo: tick {tick}, {agents} agents in {millis:.1} ms: {}", game.summary(&world)));
        }
    }
}
