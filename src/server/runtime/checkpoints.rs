//! Writes checkpoints in the background, many worlds to a commit.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::long_work::run_long;
use super::metrics::Metrics;
use super::store_health::StoreHealth;
use crate::engine::seal;
use crate::store::{Checkpoint, Result, Saved, Store, StoreError};

/// Keeps one commit short, so that an Open never waits long behind it.
const COMMIT_BYTES: usize = 64 << 20;
/// PostgreSQL takes a lock for each, from a table that by default holds 6,400.
const COMMIT_WORLDS: usize = 512;

type Order = (Checkpoint, oneshot::Sender<Written>);

/// How a checkpoint fared, and its buffer.
type Written = (Result<Saved>, Vec<u8>);

/// A world has one checkpoint on its way at most, which bounds the queue.
pub struct Checkpointer {
    orders: mpsc::UnboundedSender<Order>,
}

impl Checkpointer {
    pub fn start(store: Store, metrics: Arc<Metrics>, health: Arc<StoreHealth>) -> Checkpointer {
        let (orders, queue) = mpsc::unbounded_channel();
        tokio::spawn(write(queue, store, metrics, health));
        Checkpointer { orders }
    }

    /// `checkpoint` is not yet sealed.
    pub async fn write(&self, checkpoint: Checkpoint) -> Written {
        let (reply, outcome) = oneshot::channel();
        _ = self.orders.send((checkpoint, reply));
        outcome.await.unwrap_or_else(|_| (Err(StoreError::Down("its writer has stopped".to_owned())), Vec::new()))
    }
}

async fn write(
    mut queue: mpsc::UnboundedReceiver<Order>,
    store: Store,
    metrics: Arc<Metrics>,
    health: Arc<StoreHealth>,
) {
    while let Some(first) = queue.recv().await {
        let (mut checkpoints, mut replies, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut next = Some(first);
        while let Some((checkpoint, reply)) = next {
            bytes += checkpoint.bytes.as_ref().map_or(0, Vec::len);
            checkpoints.push(checkpoint);
            replies.push(reply);
            next = if bytes < COMMIT_BYTES && replies.len() < COMMIT_WORLDS { queue.try_recv().ok() } else { None };
        }
        let began = Instant::now();
        let mut seal_all = || checkpoints.iter_mut().flat_map(|it| &mut it.bytes).for_each(seal);
        if bytes > 1 << 20 {
            run_long(seal_all)
        } else {
            seal_all()
        }
        let checkpoints = Arc::new(checkpoints);
        let outcomes = store.save(checkpoints.clone()).await;
        metrics.checkpoint_seconds.observe(began.elapsed().as_secs_f64());
        report(&outcomes, bytes, &metrics, &health);
        let mut buffers = Arc::into_inner(checkpoints).into_iter().flatten().map(|it| it.bytes.unwrap_or_default());
        for (number, reply) in replies.into_iter().enumerate() {
            let outcome = outcomes.as_ref().map(|outcomes| outcomes[number]).map_err(Clone::clone);
            _ = reply.send((outcome, buffers.next().unwrap_or_default()));
        }
    }
}

fn report(outcomes: &Result<Vec<Saved>>, bytes: usize, metrics: &Metrics, health: &StoreHealth) {
    match outcomes {
        Ok(outcomes) => {
            health.note_written_checkpoint();
            metrics.checkpoint_bytes.inc_by(bytes as u64);
            for saved in outcomes {
                if *saved == Saved::Durable { &metrics.checkpoints } else { &metrics.checkpoints_refused }.inc();
            }
        }
        Err(error) => {
            health.note_failed_checkpoint(error);
            metrics.checkpoint_failures.inc();
        }
    }
}
