//! Saved worlds, out and in.

use std::time::Duration;

use bytes::Bytes;
use tonic::Code;

use crate::client::Backend;
use crate::connection::Connection;
use crate::error::within;
use crate::progress::Progress;
use crate::proto::{ExportWorldRequest, ExportWorldResponse, ImportWorldRequest, ImportWorldResponse, WorldInfo};
use crate::{Client, Error};

const CHUNK_BYTES: usize = 1 << 20;
/// Between two looks at a world that is still being replayed.
const PAUSE: Duration = Duration::from_millis(50);
/// A server too old to name the tick writes format 1, which has it here.
const TICK_IN_FORMAT_1: usize = 24;

#[derive(Default)]
struct Export {
    bytes: Vec<u8>,
    tick: Option<u64>,
}

impl Export {
    fn add(&mut self, part: &ExportWorldResponse) {
        self.bytes.extend_from_slice(&part.chunk);
        let as_stored = || self.bytes.get(TICK_IN_FORMAT_1..)?.first_chunk().copied().map(u64::from_le_bytes);
        self.tick = part.next_tick.checked_sub(1).or_else(as_stored);
    }
}

impl Client {
    /// A world between two ticks, with the plans that it uses. If this client has it open, that is the tick which the game
    /// has seen, or else the call fails.
    pub async fn save(&self, world: &str) -> Result<Vec<u8>, Error> {
        match self.open_worlds.find(world) {
            Some(progress) => within(self.deadline, self.save_as_seen(world, &progress, false)).await,
            None => Ok(within(self.deadline, self.export(world, 0)).await?.bytes),
        }
    }

    /// After a server's crash the world is behind, until its stream has replayed what was lost.
    pub(crate) async fn save_as_seen(
        &self,
        world: &str,
        progress: &Progress,
        awaits_server: bool,
    ) -> Result<Vec<u8>, Error> {
        loop {
            let seen_before = progress.seen_tick();
            let export = self.export(world, progress.lease).await;
            if let Some(ending) = progress.ending.get() {
                return Err(ending.clone());
            }
            match export {
                Ok(Export { tick: Some(tick), .. }) if tick > progress.seen_tick() => {
                    return Err(frames_in_flight(world));
                }
                Ok(Export { tick: Some(tick), .. }) if tick < seen_before => {}
                Ok(export) => return Ok(export.bytes),
                Err(Error::Refused { code: Code::Unavailable, .. }) if awaits_server => {}
                Err(Error::Refused { code: Code::Aborted, message }) => return Err(Error::TakenOver(message)),
                Err(error) => return Err(error),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn export(&self, world: &str, lease: u64) -> Result<Export, Error> {
        let request = || ExportWorldRequest { world: world.to_owned(), lease };
        let Backend::Remote(connector) = &self.backend else {
            let mut export = Export::default();
            export.add(&self.call("ExportWorld", request()).await?);
            return Ok(export);
        };
        let download = |connection: Connection| async move {
            let mut parts = connection.stub().export_world(request()).await?.into_inner();
            let mut export = Export::default();
            while let Some(part) = parts.message().await? {
                export.add(&part);
            }
            Ok(export)
        };
        connector.call(true, download).await
    }

    /// Stores a saved world under a name, ready to be opened. Without `replace`, the name must be free.
    pub async fn load(&self, world: &str, saved: Vec<u8>, replace: bool) -> Result<WorldInfo, Error> {
        let whole = ImportWorldRequest { world: world.to_owned(), replace, chunk: saved.into() };
        let response: ImportWorldResponse = match &self.backend {
            Backend::InProcess(_) => self.call("ImportWorld", whole).await?,
            Backend::Remote(connector) => {
                let upload = |connection: Connection| {
                    let parts = tokio_stream::iter(in_parts(&whole));
                    async move { Ok(connection.stub().import_world(parts).await?.into_inner()) }
                };
                within(self.deadline, connector.call(false, upload)).await?
            }
        };
        self.open_worlds.supersede(world);
        Ok(response.world.unwrap_or_default())
    }
}

fn in_parts(whole: &ImportWorldRequest) -> Vec<ImportWorldRequest> {
    let heading = ImportWorldRequest { chunk: Bytes::new(), ..whole.clone() };
    let part = |chunk| ImportWorldRequest { chunk: whole.chunk.slice_ref(chunk), ..Default::default() };
    [heading].into_iter().chain(whole.chunk.chunks(CHUNK_BYTES).map(part)).collect()
}

pub(crate) fn frames_in_flight(world: &str) -> Error {
    Error::Mistake(format!(
        "the world {world:?} has frames in flight, so a save would hold ticks that the game has not seen; \
         tick until none is in flight, and then save"
    ))
}
