//! A database, and transactions on it.

use std::sync::Arc;

use super::error::{Result, StoreError};
use super::tables::{Access, Database, Tables};

#[derive(Clone)]
pub(crate) struct Store {
    database: Arc<dyn Database>,
}

impl Store {
    pub(super) fn new(database: impl Database + 'static) -> Store {
        Store { database: Arc::new(database) }
    }

    pub async fn note_server(&self, address: &str, is_running: bool) -> Result<()> {
        let address = address.to_owned();
        self.transact(Access::Write, move |tables| tables.note_server(&address, is_running)).await
    }

    pub async fn servers(&self, within_seconds: u32) -> Result<Vec<String>> {
        self.transact(Access::Read, move |tables| tables.servers(within_seconds)).await
    }

    /// Runs `work` in one transaction, off the async threads. An error undoes it.
    pub(super) async fn transact<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&mut dyn Tables) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let database = self.database.clone();
        let task = tokio::task::spawn_blocking(move || {
            let mut tables = database.begin(access)?;
            let outcome = work(&mut *tables)?;
            tables.commit().map(|()| outcome)
        });
        task.await.unwrap_or_else(|error| Err(StoreError::Down(error.to_string())))
    }
}
