//! The commands that measure.

use std::time::{Duration, Instant};

use ergo::engine::{Batch, Catalog, Frame};
use ergo::plan::{EXAMPLE_PLANS, Plan};
use ergo_client::Error;
use ergo_client::blocking::World;

const SENSES: [&str; 3] = ["water", "food", "social"];

/// Microseconds a tick, and actions begun.
fn measure(agents: usize, ticks: u32, mut tick: impl FnMut(&[f32]) -> Result<usize, Error>) -> Result<String, Error> {
    let mut levels: Vec<f32> = (0..agents).map(|index| 150.0 + (index % 200) as f32).collect();
    let (began, mut started) = (Instant::now(), 0);
    for number in 0..ticks as usize {
        levels[number % agents] = 500.0 - levels[number % agents];
        started += tick(&levels)?;
    }
    Ok(format!("{} {started}", (began.elapsed() / ticks).as_micros()))
}

pub fn client(world: &mut World, ticks: u32) -> Result<String, Error> {
    measure(world.agents("survival").len(), ticks, |levels| {
        SENSES.iter().try_for_each(|sense| world.set_floats("survival", sense, levels))?;
        world.tick()?;
        Ok(world.started().count())
    })
}

/// The same job with no client and no protocol, on a new world, of which the second run is timed.
pub fn engine(agents: usize, ticks: u32) -> String {
    let mut catalog = Catalog::new();
    for (file_name, text) in EXAMPLE_PLANS {
        catalog.add(Plan::parse(text, file_name).expect("a built-in plan"));
    }
    let (mut world, ids) = (ergo::engine::World::new(0, 0), Vec::from_iter(0..agents as u64));
    let mut tick = |levels: &[f32]| {
        let (mut frame, mut batch) = (Frame::new(), Batch::same_agents("survival"));
        if world.latest_tick() == 0 {
            frame.spawn("survival", &ids);
            batch = Batch::new("survival", &ids);
        }
        frame.batch(SENSES.iter().fold(batch, |batch, sense| batch.floats(sense, levels)));
        let decisions = world.tick(&frame, &catalog).expect("a good frame");
        Ok(decisions
            .batches()
            .flat_map(|batch| batch.started.chunks(128))
            .map(|it| usize::from(it.iter().sum::<u8>()))
            .sum())
    };
    measure(agents, ticks, &mut tick).and_then(|_| measure(agents, ticks, &mut tick)).unwrap_or_default()
}

pub fn pace(world: &mut World, steps: u32, burst: u32) -> Result<String, Error> {
    let (began, mut sent) = (Instant::now(), 0);
    for step in 0..steps {
        let due = began + Duration::from_secs(1) * (step - step % burst) / 60;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        while world.poll()? {}
        sent += u32::from(world.send()?);
    }
    Ok(sent.to_string())
}
