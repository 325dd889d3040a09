//! A database, and transactions on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::error::{Result, StoreError};
use super::tables::{Access, Database, Tables};

#[derive(Clone)]
pub(crate) struct Store {
    database: Arc<dyn Database>,
    answers: Arc<AtomicU64>,
}

impl Store {
    pub(super) fn new(database: impl Database + 'static) -> Store {
        Store { database: Arc::new(database), answers: Arc::default() }
    }

    /// How many calls the database has answered. While this rises it is there, however long any one call waits.
    pub fn answers(&self) -> u64 {
        self.answers.load(Ordering::Relaxed)
    }

    /// Makes the room of replaced checkpoints fit to use again.
    pub async fn reclaim(&self) -> Result<()> {
        self.run(|database| database.reclaim()).await
    }

    /// Runs `work` in one transaction. An error undoes it.
    pub(super) async fn transact<T: Send + 'static>(
        &self,
        access: Access,
        work: impl Fn(&mut dyn Tables) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.run(move |database| {
            let mut outcome = None;
            database.transact(access, &mut |tables| work(tables).map(|done| outcome = Some(done)))?;
            Ok(outcome.expect("a database commits only work that it has run"))
        });
        let outcome = outcome.await;
        if !matches!(outcome, Err(StoreError::Down(_))) {
            self.answers.fetch_add(1, Ordering::Relaxed);
        }
        outcome
    }

    /// Off the async threads.
    async fn run<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if !self.database.blocks() {
            return call(&*self.database);
        }
        let database = self.database.clone();
        let task = tokio::task::spawn_blocking(move || call(&*database));
        task.await.unwrap_or_else(|error| Err(StoreError::Down(error.to_string())))
    }
}
