//! The servers that share a store.

use std::time::Duration;

use super::tables::{Access, SERVER_SILENCE};
use super::{Result, Store};

/// What the store calls one run of one server. Two can have the same address, so a random number follows it.
/// The first release takes the whole for an address, and reaches it all the same, since a URL ignores its fragment.
pub(crate) fn server_name(address: &str, random: u64) -> String {
    format!("{address}#{random:016x}")
}

pub(crate) fn server_address(server: &str) -> &str {
    server.split_once('#').map_or(server, |(address, _)| address)
}

impl Store {
    /// For a server that is starting. One that has its store to itself has the same name each time, and its ephemeral
    /// worlds ended with its last run.
    /// Returns the database's incarnation.
    pub async fn join(&self, server: &str) -> Result<u64> {
        self.remove_orphans(|owner| owner == server).await?;
        self.note_server(server, true).await?;
        self.transact(Access::Read, |tables| tables.incarnation()).await
    }

    pub async fn note_server(&self, server: &str, is_running: bool) -> Result<()> {
        let server = server.to_owned();
        self.transact(Access::Write, move |tables| tables.note_server(&server, is_running)).await
    }

    pub async fn running_servers(&self, within: Duration) -> Result<Vec<String>> {
        self.transact(Access::Read, move |tables| tables.servers(within)).await
    }

    /// The database's incarnation, and the servers that are running.
    pub async fn probe(&self) -> Result<(u64, Vec<String>)> {
        self.transact(Access::Read, |tables| Ok((tables.incarnation()?, tables.servers(SERVER_SILENCE)?))).await
    }

    /// Removes the records of ephemeral worlds whose server has gone.
    pub async fn remove_orphans(&self, is_gone: impl Fn(&str) -> bool) -> Result<()> {
        let worlds = self.worlds_after("", usize::MAX).await?;
        for record in worlds.iter().filter(|record| record.ephemeral && is_gone(&record.owner)) {
            self.expire_world(&record.name, record.epoch).await?;
        }
        Ok(())
    }
}
