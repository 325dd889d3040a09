//! What a server does for its store, whether or not any world is running.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::context::Context;
use crate::server::host::{Contact, Event};

const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
/// In checkpoint intervals. The table comes to about this many times its live size, and one more.
const RECLAIM_EVERY: u32 = 3;

/// Keeps asking the store something, so that its silence shows, and mends what it has lost. `on_servers` is given those
/// that share it.
pub async fn probe(context: Arc<Context>, on_servers: impl Fn(&[String])) {
    loop {
        if let Ok((incarnation, servers)) = context.store.probe().await {
            context.store_health.note_answer();
            on_servers(&servers);
            context.metrics.replicas.set(servers.len() as i64);
            if context.hosts.contact().note_incarnation(incarnation) {
                tracing::warn!(
                    "the database has restarted or been replaced; saving every world and plan in memory again"
                );
                context.worlds.tell_all(|| Event::StoreRestarted);
                context.plans.doubt(None);
                _ = context.plans.refresh().await;
            }
        }
        sleep(2 * Contact::ROUND).await;
    }
}

/// Removes old leases, plan versions and held stretches.
pub async fn sweep(context: Arc<Context>) {
    let keep = context.settings.keep_plan_versions.map(|keep| keep.0 as u64);
    loop {
        sleep(SWEEP_INTERVAL).await;
        context.holds.drop_unused();
        let swept = async {
            context.store.forget_leases(Duration::ZERO).await?;
            context.store.prune_plans(keep, Duration::ZERO).await?;
            context.plans.refresh().await
        };
        if let Err(error) = swept.await {
            tracing::warn!(%error, "cannot tidy the store");
        }
    }
}

/// Has the database reuse the room of the checkpoints that this server has replaced.
pub async fn reclaim(context: Arc<Context>) {
    let mut written = 0;
    loop {
        sleep((RECLAIM_EVERY * context.settings.checkpoint_interval.0).max(Contact::ROUND)).await;
        if std::mem::replace(&mut written, context.metrics.checkpoints.get()) != written
            && let Err(error) = context.store.reclaim().await
        {
            tracing::debug!(%error, "cannot reclaim the room of old checkpoints");
        }
    }
}
