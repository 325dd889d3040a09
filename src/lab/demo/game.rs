//! What the demo's loop needs of a game.

use ergo_client::{Error, OpenOptions, World};

use super::map::Map;

pub const WORLD: &str = "demo";

pub trait Game {
    const TICK_RATE: u32;

    fn options(&self) -> OpenOptions;

    fn populate(&self, world: &mut World) -> Result<(), Error>;

    /// Senses, waits for the decisions, and acts on them.
    fn tick(&mut self, world: &mut World) -> impl Future<Output = Result<(), Error>> + Send;

    fn map<'w>(&self, world: &'w World) -> Map<'w>;

    /// What its agents are doing, in a few words.
    fn summary(&self, world: &World) -> String;
}
