//! The calls that need no open world.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use tonic::transport::Channel;

use crate::connection::{Connector, Stub};
use crate::proto::{self, ExplainResponse, GetPlanResponse, PlanVersion, PutPlanResponse, WorldInfo};
use crate::{ConnectOptions, Error, plan_files};

const CHUNK_BYTES: usize = 1 << 20;

/// A connection to a server. Clones share it.
#[derive(Clone)]
pub struct Client {
    pub(crate) connector: Arc<Connector>,
    channel: Channel,
}

impl Client {
    /// Connects to `host:port`, `http://host:port` or `https://host:port`.
    pub async fn connect(address: &str) -> Result<Client, Error> {
        Client::connect_with(address, ConnectOptions::new()).await
    }

    /// Connects with a token or certificates.
    pub async fn connect_with(address: &str, options: ConnectOptions) -> Result<Client, Error> {
        let connector = Connector::new(address, options)?;
        Ok(Client { channel: connector.connect().await?, connector: Arc::new(connector) })
    }

    /// The same client on a connection of its own.
    pub(crate) fn reconnected(&self) -> Client {
        Client { channel: self.connector.fresh_channel(), connector: self.connector.clone() }
    }

    /// The connection, for the standard health service. It does not add the token.
    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }

    pub(crate) fn stub(&self) -> Stub {
        self.connector.stub(self.channel.clone())
    }

    /// Adds a plan, or a new version of one. `file_name` is what messages call it.
    pub async fn put_plan(&self, source: &str, file_name: &str) -> Result<PutPlanResponse, Error> {
        self.put_plan_with(source, file_name, BTreeMap::new()).await
    }

    /// As [`Client::put_plan`], with the text of each file that the plan uses, by its path from the plan's folder.
    pub async fn put_plan_with(
        &self,
        source: &str,
        file_name: &str,
        files: BTreeMap<String, String>,
    ) -> Result<PutPlanResponse, Error> {
        let request = proto::PutPlanRequest { source: source.to_owned(), file_name: file_name.to_owned(), files };
        Ok(self.stub().put_plan(request).await?.into_inner())
    }

    /// As [`Client::put_plan`], for a file. It reads those that the plan uses too.
    pub async fn put_plan_file(&self, path: impl AsRef<Path>) -> Result<PutPlanResponse, Error> {
        let (source, files) = plan_files::read(path.as_ref())?;
        self.put_plan_with(&source, &path.as_ref().to_string_lossy(), files).await
    }

    /// A plan's text, senses and behaviours. Version 0 means the latest.
    pub async fn get_plan(&self, name: &str, version: u64) -> Result<GetPlanResponse, Error> {
        let plan = Some(PlanVersion { name: name.to_owned(), version });
        Ok(self.stub().get_plan(proto::GetPlanRequest { plan }).await?.into_inner())
    }

    /// The latest version of every plan.
    pub async fn plans(&self) -> Result<Vec<PlanVersion>, Error> {
        Ok(self.stub().list_plans(proto::ListPlansRequest {}).await?.into_inner().plans)
    }

    /// Removes a plan that no world uses.
    pub async fn delete_plan(&self, name: &str) -> Result<(), Error> {
        self.stub().delete_plan(proto::DeletePlanRequest { name: name.to_owned() }).await?;
        Ok(())
    }

    /// Every world, by name.
    pub async fn worlds(&self) -> Result<Vec<WorldInfo>, Error> {
        let (mut worlds, mut page_token) = (Vec::new(), String::new());
        loop {
            let page =
                self.stub().list_worlds(proto::ListWorldsRequest { page_size: 0, page_token }).await?.into_inner();
            worlds.extend(page.worlds);
            page_token = page.next_page_token;
            if page_token.is_empty() {
                return Ok(worlds);
            }
        }
    }

    /// Why an agent chose as it did on its world's latest tick.
    pub async fn explain(&self, world: &str, agent: u64) -> Result<ExplainResponse, Error> {
        Ok(self.stub().explain(proto::ExplainRequest { world: world.to_owned(), agent }).await?.into_inner())
    }

    /// Removes a world, and ends any stream that drives it.
    pub async fn delete_world(&self, world: &str) -> Result<(), Error> {
        self.stub().delete_world(proto::DeleteWorldRequest { world: world.to_owned(), lease: 0 }).await?;
        Ok(())
    }

    /// The processor time and memory that the server's process has used.
    pub async fn usage(&self) -> Result<proto::GetUsageResponse, Error> {
        Ok(self.stub().get_usage(proto::GetUsageRequest {}).await?.into_inner())
    }

    /// A world between two ticks, with the plans that it uses.
    pub async fn save(&self, world: &str) -> Result<Vec<u8>, Error> {
        let mut chunks =
            self.stub().export_world(proto::ExportWorldRequest { world: world.to_owned() }).await?.into_inner();
        let mut saved = Vec::new();
        while let Some(part) = chunks.message().await? {
            saved.extend_from_slice(&part.chunk);
        }
        Ok(saved)
    }

    /// Stores a saved world under a name, ready to be opened. Without `replace`, the name must be free.
    pub async fn load(&self, world: &str, saved: Vec<u8>, replace: bool) -> Result<WorldInfo, Error> {
        let saved = Bytes::from(saved);
        let heading = proto::ImportWorldRequest { world: world.to_owned(), replace, chunk: Bytes::new() };
        let parts = saved
            .chunks(CHUNK_BYTES)
            .map(|chunk| proto::ImportWorldRequest { chunk: saved.slice_ref(chunk), ..Default::default() });
        let requests: Vec<_> = [heading].into_iter().chain(parts).collect();
        Ok(self.stub().import_world(tokio_stream::iter(requests)).await?.into_inner().world.unwrap_or_default())
    }
}
