//! The calls that open a world. They stand apart from `client`, which an open world uses.

use crate::{Client, Error, OpenOptions, Session, World};

impl Client {
    /// Opens a world, and takes it over from any client that has it open.
    pub async fn open(&self, world: &str, options: OpenOptions) -> Result<World, Error> {
        options.check()?;
        World::open(self, world, options).await
    }

    /// As [`Client::open`], for a game that builds its own frames.
    pub async fn session(&self, world: &str, options: OpenOptions) -> Result<Session, Error> {
        options.check()?;
        Session::open(self, world, &options).await
    }
}
