//! The same client for a game with no async runtime. With a server, it runs one thread of its own.
//!
//! ```no_run
//! use ergo_client::OpenOptions;
//! use ergo_client::blocking::Client;
//!
//! let client = Client::connect("127.0.0.1:50051")?;
//! let mut world = client.open("warehouse", OpenOptions::new().plan("guard"))?;
//! world.spawn("guard", [1])?;
//! world.tick()?;
//! # Ok::<(), ergo_client::Error>(())
//! ```

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ergo_proto::in_process::Service;
use tokio::runtime::Builder;

use crate::proto::{ExplainResponse, PutPlanResponse, WorldInfo};
use crate::{ConnectOptions, Error, OpenOptions};

/// Shuts down without waiting, so that dropping a client never holds up a frame.
struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    fn start(builder: &mut Builder) -> Result<Arc<Runtime>, Error> {
        let runtime =
            builder.build().map_err(|error| Error::Ended(format!("cannot start the client's thread: {error}")))?;
        Ok(Arc::new(Runtime(Some(runtime))))
    }

    fn block_on<F: Future>(&self, call: F) -> F::Output {
        self.0.as_ref().expect("only `drop` takes it").block_on(call)
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// As [`crate::Client`].
#[derive(Clone)]
pub struct Client {
    client: crate::Client,
    runtime: Arc<Runtime>,
}

impl Client {
    /// As [`crate::Client::connect`].
    pub fn connect(address: &str) -> Result<Client, Error> {
        Client::connect_with(address, ConnectOptions::new())
    }

    /// As [`crate::Client::connect_with`].
    pub fn connect_with(address: &str, options: ConnectOptions) -> Result<Client, Error> {
        let runtime = Runtime::start(Builder::new_multi_thread().worker_threads(1).thread_name("ergo").enable_all())?;
        Ok(Client { client: runtime.block_on(crate::Client::connect_with(address, options))?, runtime })
    }

    /// As [`crate::Client::embedded`].
    pub fn embedded(service: impl Service + 'static) -> Result<Client, Error> {
        let runtime = Runtime::start(Builder::new_current_thread().enable_time())?;
        Ok(Client { client: crate::Client::embedded(service), runtime })
    }

    /// As [`crate::Client::open`].
    pub fn open(&self, world: &str, options: OpenOptions) -> Result<World, Error> {
        Ok(World { world: self.call(|client| client.open(world, options))?, runtime: self.runtime.clone() })
    }

    /// As [`crate::Client::put_plan`].
    pub fn put_plan(&self, source: &str, file_name: &str) -> Result<PutPlanResponse, Error> {
        self.call(|client| client.put_plan(source, file_name))
    }

    /// As [`crate::Client::put_plan_with`].
    pub fn put_plan_with(
        &self,
        source: &str,
        file_name: &str,
        files: BTreeMap<String, String>,
    ) -> Result<PutPlanResponse, Error> {
        self.call(|client| client.put_plan_with(source, file_name, files))
    }

    /// As [`crate::Client::put_plan_file`].
    pub fn put_plan_file(&self, path: impl AsRef<Path>) -> Result<PutPlanResponse, Error> {
        self.call(|client| client.put_plan_file(path))
    }

    /// As [`crate::Client::explain`].
    pub fn explain(&self, world: &str, agent: u64) -> Result<ExplainResponse, Error> {
        self.call(|client| client.explain(world, agent))
    }

    /// As [`crate::Client::save`].
    pub fn save(&self, world: &str) -> Result<Vec<u8>, Error> {
        self.call(|client| client.save(world))
    }

    /// As [`crate::Client::load`].
    pub fn load(&self, world: &str, saved: Vec<u8>, replace: bool) -> Result<WorldInfo, Error> {
        self.call(|client| client.load(world, saved, replace))
    }

    /// Makes any other call, such as `client.call(|client| client.worlds())`.
    pub fn call<'a, F: Future>(&'a self, call: impl FnOnce(&'a crate::Client) -> F) -> F::Output {
        self.runtime.block_on(call(&self.client))
    }
}

/// As [`crate::World`], whose other methods never wait and are there as they are.
pub struct World {
    world: crate::World,
    runtime: Arc<Runtime>,
}

impl World {
    /// As [`crate::World::tick`].
    pub fn tick(&mut self) -> Result<(), Error> {
        self.runtime.block_on(self.world.tick())
    }

    /// As [`crate::World::wait`].
    pub fn wait(&mut self, longest: Duration) -> Result<bool, Error> {
        self.runtime.block_on(self.world.wait(longest))
    }

    /// As [`crate::World::save`].
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        self.runtime.block_on(self.world.save())
    }

    #[doc(hidden)]
    pub fn finish(&mut self) -> Result<(), Error> {
        self.runtime.block_on(self.world.finish())
    }

    /// As [`crate::World::use_plan`].
    pub fn use_plan(&mut self, name: &str, version: u64) -> Result<(), Error> {
        self.runtime.block_on(self.world.use_plan(name, version))
    }

    /// As [`crate::World::close`].
    pub fn close(self) -> Result<(), Error> {
        self.runtime.block_on(self.world.close())
    }
}

impl Deref for World {
    type Target = crate::World;

    fn deref(&self) -> &crate::World {
        &self.world
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut crate::World {
        &mut self.world
    }
}
