//! `ergo worlds`

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use ergo_client::Error;
use ergo_client::proto::WorldInfo;

use super::output::{self, Passed, counted};
use super::remote::Remote;
use crate::engine::{LoadError, World};
use crate::plan::quoted;
use crate::server::json;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the list as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Every world (the default)
    List,
    /// Write a world to a file, as it stands between two ticks
    Save { world: String, file: PathBuf },
    /// Store a saved world under a name
    Load {
        world: String,
        file: PathBuf,
        /// Replace a world of that name, and end its stream
        #[arg(long)]
        replace: bool,
    },
    /// Remove a world, and end its stream
    Delete { world: String },
}

pub(super) async fn run(arguments: Arguments) -> anyhow::Result<Passed> {
    let client = arguments.remote.connect().await?;
    match arguments.command.unwrap_or(Command::List) {
        Command::List if arguments.json => {
            output::json(&client.worlds().await?.iter().map(json::world).collect::<Vec<_>>())?
        }
        Command::List => output::table(
            &["WORLD", "TICK", "DURABLE", "AGENTS", "CONNECTED", "PLANS"],
            client.worlds().await?.into_iter().map(row),
        ),
        Command::Save { world, file } => {
            ensure!(!holds_something_else(&file), "{} is not a saved world, so it is not overwritten", file.display());
            let saved = client.save(&world).await?;
            output::write_file(&file, &saved)?;
            say!("saved {world} to {} ({})", file.display(), counted(saved.len(), "byte"));
        }
        Command::Load { world, file, replace } => {
            let loaded = match client.load(&world, output::read_file(&file)?, replace).await {
                Err(Error::Refused { code: tonic::Code::AlreadyExists, .. }) => {
                    bail!("there is already a world {}; add --replace to replace it", quoted(&world))
                }
                loaded => loaded?,
            };
            say!("loaded {world} at tick {}, with {}", loaded.tick, counted(loaded.agent_count as usize, "agent"));
        }
        Command::Delete { world } => {
            client.delete_world(&world).await?;
            say!("deleted the world {world}");
        }
    }
    Ok(true)
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok_and(|length| length > 0)
        && matches!(World::load(&start), Err(LoadError::NotAWorld))
}

fn row(world: WorldInfo) -> Vec<String> {
    let durable = match world {
        WorldInfo { tick_rate: 0, .. } => "damaged".to_owned(),
        WorldInfo { ephemeral: true, .. } => "ephemeral".to_owned(),
        _ => world.durable_tick.to_string(),
    };
    let plans: Vec<String> = world.plans.iter().map(|plan| format!("{} v{}", plan.name, plan.version)).collect();
    let connected = if world.connected { "yes" } else { "no" };
    vec![
        world.name,
        world.tick.to_string(),
        durable,
        world.agent_count.to_string(),
        connected.to_owned(),
        plans.join(", "),
    ]
}
