//! Plays a recording into a server at the pace of a game, so that the inspector can show it.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::time::Duration;

use anyhow::ensure;
use ergo_client::proto::{PlanVersion, RunRequest, run_request::Request};
use ergo_client::{Client, OpenOptions};
use foldhash::HashMap;
use prost::Message;

use super::put_source;
use crate::engine::World;
use crate::plan::Plan;
use crate::plan::source::Source;
use crate::protocol::recording::{Replay, open_at, renumber_values};

pub(crate) const WORLD: &str = "replay";

/// Starts again, at the tick `from`, each time that it ends. `substitute` stands in for the recorded plan of its name.
pub(crate) async fn play(
    client: Client,
    (path, from): (&Path, u64),
    substitute: Option<Plan>,
    speed: f32,
) -> anyhow::Result<()> {
    let mut versions: HashMap<Source, u64> = HashMap::default();
    loop {
        let (mut recording, saved) = open_at(BufReader::new(File::open(path)?), from)?;
        // Says which texts each frame leaves in use; this server numbers them in its own way.
        let mut original = Replay::new(&saved)?;
        let period = Duration::from_secs(1).div_f32(World::load(&saved)?.tick_rate() as f32 * speed.max(0.001));
        let mut clock = tokio::time::interval(period.max(Duration::from_micros(1)));
        client.load(WORLD, saved, true).await?;
        let mut session = client.session(WORLD, OpenOptions::new().existing().on_notice(|_| {})).await?;
        while let Some(tick) = recording.next_tick()? {
            original.tick(&tick.input)?;
            let Some(Request::Frame(mut frame)) = RunRequest::decode(tick.input.request)?.request else { continue };
            substitute.iter().for_each(|plan| renumber_values(&mut frame, &original.world, plan));
            let choices = std::mem::take(&mut frame.plans);
            for used in original.world.plans() {
                let plan = substitute.as_ref().filter(|it| it.name() == used.plan.name()).unwrap_or(&used.plan);
                if !versions.contains_key(&plan.source) {
                    versions.insert(
                        plan.source.clone(),
                        put_source(&client, &plan.source).await?.plan.unwrap_or_default().version,
                    );
                }
                let keep_running = choices.iter().rfind(|it| it.name == plan.name()).is_some_and(|it| it.keep_running);
                frame.plans.push(PlanVersion {
                    name: plan.name().to_owned(),
                    version: versions[&plan.source],
                    keep_running,
                    digest: plan.source.digest(),
                });
            }
            clock.tick().await;
            session.tick(frame).await?;
        }
        ensure!(original.world.latest_tick() > session.opened().tick, "the recording has no ticks");
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}
