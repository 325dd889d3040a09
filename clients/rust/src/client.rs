//! The calls that need no open world.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ergo_proto::in_process::Service;
use prost::Message;
use tonic::transport::{Channel, Endpoint};

use crate::connection::{Connector, DEFAULT_DEADLINE};
use crate::error::within;
use crate::progress::OpenWorlds;
use crate::proto::{self, ExplainResponse, GetPlanResponse, PlanVersion, PutPlanResponse, WorldInfo};
use crate::{ConnectOptions, Error, plan_files};

/// A connection to a server, or ERGO in this process. Clones share it, and so do its worlds.
#[derive(Clone)]
pub struct Client {
    pub(crate) backend: Backend,
    pub(crate) deadline: Duration,
    pub(crate) open_worlds: Arc<OpenWorlds>,
}

#[derive(Clone)]
pub(crate) enum Backend {
    Remote(Arc<Connector>),
    InProcess(Arc<dyn Service>),
}

impl Client {
    /// Connects to `host:port`, `http://host:port` or `https://host:port`.
    pub async fn connect(address: &str) -> Result<Client, Error> {
        Client::connect_with(address, ConnectOptions::new()).await
    }

    /// Connects with a token or certificates.
    pub async fn connect_with(address: &str, options: ConnectOptions) -> Result<Client, Error> {
        let deadline = options.deadline.unwrap_or(DEFAULT_DEADLINE);
        let connector = within(deadline, Connector::connect(address, options)).await?;
        Ok(Client { backend: Backend::Remote(Arc::new(connector)), deadline, open_worlds: Arc::default() })
    }

    /// A client with no server, of what `ergo::embedded::start` gives. Its calls do their work before they return.
    pub fn embedded(service: impl Service + 'static) -> Client {
        Client {
            backend: Backend::InProcess(Arc::new(service)),
            deadline: DEFAULT_DEADLINE,
            open_worlds: Arc::default(),
        }
    }

    /// The connection, for the standard health service. It does not add the token. In-process, it reaches nothing.
    pub fn channel(&self) -> Channel {
        match &self.backend {
            Backend::Remote(connector) => connector.connection().channel,
            Backend::InProcess(_) => Endpoint::from_static("http://127.0.0.1:0").connect_lazy(),
        }
    }

    /// A call by its name in the protocol.
    pub(crate) async fn call<Q, A>(&self, method: &str, request: Q) -> Result<A, Error>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        match &self.backend {
            Backend::Remote(connector) => {
                let is_safe_to_repeat = !method.starts_with("Delete");
                let call = connector.call(is_safe_to_repeat, |connection| connection.unary(method, request.clone()));
                within(self.deadline, call).await
            }
            Backend::InProcess(service) => {
                let response = service.call(method, &request.encode_to_vec()).map_err(Error::refused)?;
                A::decode(bytes::Bytes::from(response)).map_err(|error| Error::Ended(error.to_string()))
            }
        }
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
        self.call("PutPlan", request).await
    }

    /// As [`Client::put_plan`], for a file. It reads those that the plan uses too.
    pub async fn put_plan_file(&self, path: impl AsRef<Path>) -> Result<PutPlanResponse, Error> {
        let (source, files) = plan_files::read_plan_files(path.as_ref(), |path| std::fs::read(path))?;
        self.put_plan_with(&source, &path.as_ref().to_string_lossy(), files).await
    }

    /// A plan's text, senses and behaviours. Version 0 means the latest.
    pub async fn get_plan(&self, name: &str, version: u64) -> Result<GetPlanResponse, Error> {
        let plan = Some(PlanVersion { name: name.to_owned(), version, ..PlanVersion::default() });
        self.call("GetPlan", proto::GetPlanRequest { plan }).await
    }

    /// The latest version of every plan.
    pub async fn plans(&self) -> Result<Vec<PlanVersion>, Error> {
        let listed: proto::ListPlansResponse = self.call("ListPlans", proto::ListPlansRequest {}).await?;
        Ok(listed.plans)
    }

    /// Removes a plan that no world uses.
    pub async fn delete_plan(&self, name: &str) -> Result<(), Error> {
        self.call("DeletePlan", proto::DeletePlanRequest { name: name.to_owned() }).await
    }

    /// Every world, by name.
    pub async fn worlds(&self) -> Result<Vec<WorldInfo>, Error> {
        let (mut worlds, mut page_token) = (Vec::new(), String::new());
        loop {
            let page: proto::ListWorldsResponse =
                self.call("ListWorlds", proto::ListWorldsRequest { page_size: 0, page_token }).await?;
            worlds.extend(page.worlds);
            page_token = page.next_page_token;
            if page_token.is_empty() {
                return Ok(worlds);
            }
        }
    }

    /// Why an agent chose as it did on its world's latest tick.
    pub async fn explain(&self, world: &str, agent: u64) -> Result<ExplainResponse, Error> {
        self.explain_with(proto::ExplainRequest { world: world.to_owned(), agent, ..Default::default() }).await
    }

    /// As [`Client::explain`], for an earlier tick, by label, or with the steps that were passed over.
    pub async fn explain_with(&self, request: proto::ExplainRequest) -> Result<ExplainResponse, Error> {
        self.call("Explain", request).await
    }

    /// Removes a world, and ends any stream that drives it.
    pub async fn delete_world(&self, world: &str) -> Result<(), Error> {
        let () = self.call("DeleteWorld", proto::DeleteWorldRequest { world: world.to_owned(), lease: 0 }).await?;
        self.open_worlds.supersede(world);
        Ok(())
    }

    /// The processor time and memory that the server's process has used.
    pub async fn usage(&self) -> Result<proto::GetUsageResponse, Error> {
        self.call("GetUsage", proto::GetUsageRequest {}).await
    }
}
