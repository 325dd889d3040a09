//! Drives many worlds at once, and measures what a game would feel.
//!
//! Invariants:
//! - Latency counts from when a tick was due, and not from when it was sent.
//! - A run ends by itself.

mod baseline;
mod capacity;
mod figures;
mod game;
mod job;
mod made_up;
mod senses;
mod side;
mod zone;

use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use ergo_client::{Client, Error, Notice, OpenOptions};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tonic::Code;

pub(crate) use baseline::serve_baseline;
pub(crate) use capacity::{Outcome, Try, find_capacity};
pub(crate) use figures::{Comparison, Figures};
use game::Game;
pub(crate) use job::{Job, Shape};
use made_up::MadeUp;
use side::{Player, Side};
use zone::ZoneGame;

use super::zone::Zone;

const WARM_UP: Duration = Duration::from_secs(1);
/// A shared machine's speed drifts over seconds, so a turn is shorter than that.
const TURN: Duration = Duration::from_millis(250);

pub(crate) fn is_past_a_limit(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Rejected { .. })) || error.to_string().contains("(max_")
}

/// A second server, to take turns with.
#[derive(Clone, Copy)]
pub(crate) enum Baseline<'a> {
    /// It repeats the replies that it is taught.
    Bare(&'a Client),
    /// It has the job's plans, and is thrown away afterwards.
    Ergo(&'a Client),
}

/// `show` is given the time and the ticks so far.
pub(crate) async fn run(
    (client, baseline): (&Client, Option<Baseline<'_>>),
    job: &Job,
    show: impl Fn(Duration, u64),
) -> anyhow::Result<(Figures, Option<Comparison>)> {
    let prefix = format!("load-{:08x}", fastrand::u32(..));
    let names: Vec<String> = (0..job.worlds).map(|number| format!("{prefix}-{number}")).collect();
    let (refusals, mut refused) = mpsc::unbounded_channel();
    let options = options(job, refusals);
    let measure = async {
        let mut ergo = Side::new(client, job, open(client, job, &names, &options).await?)?;
        let comparison = match baseline {
            Some(other) => Some(take_turns(&mut ergo, other, job, (&names, &options), show).await?),
            None => ergo.play(WARM_UP.min(job.duration), job.duration, show).await.map(|_| None)?,
        };
        anyhow::Ok((ergo.figures()?, comparison))
    };
    let figures = tokio::select! {
        figures = measure => figures,
        Some(cause) = refused.recv() => Err(anyhow::anyhow!("{cause}")),
        () = job.stop.cancelled() => Err(anyhow::anyhow!("interrupted")),
    };
    for name in &names {
        let cause = match tokio::time::timeout(Duration::from_secs(10), client.delete_world(name)).await {
            Ok(Ok(()) | Err(Error::Refused { code: Code::NotFound, .. })) => continue,
            Ok(Err(Error::Refused { code: Code::Unimplemented, .. })) => break,
            // A token that may not use these names has made none.
            Ok(Err(Error::Refused { message, .. })) if message.contains("may not use") => break,
            Ok(Err(Error::Refused { code: Code::PermissionDenied | Code::Unauthenticated, .. })) => {
                ", which takes a manage token".to_owned()
            }
            Ok(Err(error)) => format!(": {error}"),
            Err(_) => ": the server does not answer".to_owned(),
        };
        eprintln!("the worlds {prefix}-* could not be deleted{cause}");
        break;
    }
    figures
}

fn options(job: &Job, refusals: mpsc::UnboundedSender<String>) -> OpenOptions {
    let options = OpenOptions::new().fresh().tick_rate(job.tick_rate).on_notice(move |notice| match notice {
        // A game would wait for room; a test should say that there is none.
        Notice::Disconnected(cause) if cause.contains("(max_") => _ = refusals.send(cause.clone()),
        Notice::LogFull => {}
        notice => eprintln!("{notice}"),
    });
    let options = if job.dense { options } else { options.sparse() };
    if job.ephemeral { options.ephemeral() } else { options }
}

/// Opens the worlds, and spawns their agents.
async fn open(client: &Client, job: &Job, names: &[String], options: &OpenOptions) -> anyhow::Result<Vec<Player>> {
    let models: Arc<[_]> = senses::models(&job.plans[0].plan).into();
    let villages = job.agents() / Zone::CHARACTERS_IN_A_VILLAGE;
    let mut opening = JoinSet::new();
    for (seed, name) in (0..).zip(names) {
        let (client, name, options) = (client.clone(), name.clone(), options.clone().seed(seed));
        let made_up = (!job.is_zone).then(|| MadeUp::new(job, models.clone(), seed));
        let ticks = if job.is_zone { ZoneGame::OPENING_TICKS } else { 1 };
        let begin = move |options| async move {
            if let Some(game) = made_up {
                return Ok((client.session(&name, options).await?, Game::MadeUp(game.into())));
            }
            let (session, game) = ZoneGame::open(&client, &name, options, Zone::new(seed, villages)).await?;
            Ok((session, Game::Zone(game.into())))
        };
        opening.spawn(async move {
            let mut player = Player::open(options, begin).await?;
            for _ in 0..ticks {
                player.tick_unmeasured().await?;
            }
            Ok(player)
        });
    }
    opening.join_all().await.into_iter().collect()
}

async fn take_turns(
    ergo: &mut Side<'_>,
    other: Baseline<'_>,
    job: &Job,
    (names, options): (&[String], &OpenOptions),
    show: impl Fn(Duration, u64),
) -> anyhow::Result<Comparison> {
    let mut baseline = match other {
        Baseline::Ergo(client) => Side::new(client, job, open(client, job, names, options).await?)?,
        Baseline::Bare(bare) => {
            let mut players = Vec::new();
            for (name, real) in names.iter().zip(&ergo.players) {
                let begin =
                    |options| async { Ok((bare.session(name, options).await?, real.game.for_the_baseline().0)) };
                players.push(Player::open(options.clone(), begin).await?);
            }
            Side::new(bare, job, players)?
        }
    };
    let whole_ticks = |period: Duration| period * TURN.div_duration_f64(period).ceil() as u32;
    let length = job.period().map_or(TURN, whole_ticks).min(job.duration);
    let (mut warm_up, mut turns) = (WARM_UP.min(job.duration), Vec::new());
    for _ in 0..job.duration.div_duration_f64(length).round() as u64 {
        let own = ergo.play(warm_up, length, &show).await?;
        if let Baseline::Bare(_) = other {
            for (copy, real) in baseline.players.iter_mut().zip(&ergo.players) {
                copy.follow(real, job).await?;
            }
        }
        turns.extend(own.zip(baseline.play(std::mem::take(&mut warm_up), length, |_, _| {}).await?));
    }
    ensure!(!turns.is_empty(), figures::NO_TICKS);
    Ok(Comparison::new(baseline.figures()?, &turns))
}
