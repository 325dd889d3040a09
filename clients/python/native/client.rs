//! The calls that need no open world.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use ergo_client::proto::PutPlanResponse;
use ergo_client::{ConnectOptions, Error, OpenOptions, blocking};
use pyo3::prelude::*;

use crate::errors::{Id, OrRaise};
use crate::records;
use crate::waiting::wait_for;
use crate::world::World;

#[pyclass(frozen)]
pub struct Client {
    runtime: blocking::Client,
    client: ergo_client::Client,
    #[pyo3(get)]
    inspector_url: Option<String>,
}

/// As `Client.open` takes them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    plans: Vec<(String, u64)>,
    fresh: bool,
    existing: bool,
    ephemeral: bool,
    seed: u64,
    tick_rate: u32,
    follow_plans: bool,
    keep_running: bool,
    max_in_flight: usize,
    deadline: Duration,
    patience: Duration,
    log_bytes: usize,
}

impl Options {
    fn read(self) -> OpenOptions {
        let options = OpenOptions::new().seed(self.seed).tick_rate(self.tick_rate).follow_plans(self.follow_plans);
        let options = options.max_in_flight(self.max_in_flight).deadline(self.deadline).patience(self.patience);
        let options = self.plans.iter().fold(options, |options, (plan, version)| options.plan_version(plan, *version));
        let options = options.keep_running(self.keep_running);
        let options = if self.fresh { options.fresh() } else { options };
        let options = if self.existing { options.existing() } else { options };
        if self.ephemeral { options.ephemeral() } else { options }.log_bytes(self.log_bytes)
    }
}

impl Client {
    fn new(runtime: blocking::Client, inspector_url: Option<String>) -> Client {
        Client { client: runtime.call(|client| std::future::ready(client.clone())), runtime, inspector_url }
    }
}

fn stored_plan(py: Python, put: PutPlanResponse) -> PyResult<Bound<PyAny>> {
    records::plan(py, &put.plan.unwrap_or_default(), &put.warnings)
}

#[pymethods]
impl Client {
    #[staticmethod]
    fn connect(
        py: Python,
        address: &str,
        token: Option<&str>,
        ca: Option<&[u8]>,
        identity: Option<(Vec<u8>, Vec<u8>)>,
        deadline: Duration,
    ) -> PyResult<Client> {
        let options = token.into_iter().fold(ConnectOptions::new().deadline(deadline), ConnectOptions::token);
        let options = ca.into_iter().fold(options, ConnectOptions::ca_certificate);
        let options =
            identity.into_iter().fold(options, |options, (certificate, key)| options.identity(certificate, key));
        Ok(Client::new(py.detach(|| blocking::Client::connect_with(address, options)).or_raise(py)?, None))
    }

    #[staticmethod]
    fn embedded(
        py: Python,
        watch_plans: Option<PathBuf>,
        inspector: Option<&str>,
        max_agents: Option<usize>,
    ) -> PyResult<Client> {
        use ergo::embedded::Options;

        let options = watch_plans.into_iter().fold(Options::new(), Options::watch_plans);
        let options = inspector.into_iter().fold(options, Options::inspector);
        let options = max_agents.into_iter().fold(options, Options::max_agents);
        let embedded = py.detach(|| options.start()).map_err(|error| Error::Mistake(error.to_string())).or_raise(py)?;
        let url = embedded.inspector_url().map(str::to_owned);
        Ok(Client::new(blocking::Client::embedded(embedded).or_raise(py)?, url))
    }

    /// Makes a call that changes nothing.
    fn probe(&self, py: Python) -> PyResult<()> {
        wait_for(py, &self.runtime, self.client.usage()).map(drop)
    }

    fn open(&self, py: Python, world: &str, options: Options) -> PyResult<World> {
        World::open(&self.runtime, options.read(), |options| {
            wait_for(py, &self.runtime, self.client.open(world, options))
        })
    }

    fn put_plan<'py>(
        &self,
        py: Python<'py>,
        source: &str,
        file_name: &str,
        files: BTreeMap<String, String>,
    ) -> PyResult<Bound<'py, PyAny>> {
        stored_plan(py, wait_for(py, &self.runtime, self.client.put_plan_with(source, file_name, files))?)
    }

    fn put_plan_file<'py>(&self, py: Python<'py>, path: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        stored_plan(py, wait_for(py, &self.runtime, self.client.put_plan_file(path))?)
    }

    fn explain<'py>(&self, py: Python<'py>, world: &str, agent: Id) -> PyResult<Bound<'py, PyAny>> {
        records::explanation(py, wait_for(py, &self.runtime, self.client.explain(world, agent.0))?)
    }

    fn save(&self, py: Python, world: &str) -> PyResult<Vec<u8>> {
        wait_for(py, &self.runtime, self.client.save(world))
    }

    fn load(&self, py: Python, world: &str, saved: &[u8], replace: bool) -> PyResult<u64> {
        Ok(wait_for(py, &self.runtime, self.client.load(world, saved.to_vec(), replace))?.tick)
    }

    fn delete_world(&self, py: Python, world: &str) -> PyResult<()> {
        wait_for(py, &self.runtime, self.client.delete_world(world))
    }
}
