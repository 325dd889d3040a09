//! Following the server's contact with the store, and telling balancers and other replicas of it.

use std::time::Duration;

use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use super::peers::STORE_HEALTH;
use super::service::Service;
use crate::server::host::{Contact, Event};

/// The whole server and its one service, as the health service names them; and its contact with the store.
pub const HEALTH_NAMES: [&str; 3] = ["", "ergo.v1.ArbiterService", STORE_HEALTH];

pub async fn report(Service { context, .. }: &Service, health: &HealthReporter) {
    let is_ready = context.unready_because().is_none();
    let is_steady = is_ready && context.hosts.contact().is_steady();
    for (name, is_serving) in HEALTH_NAMES.into_iter().zip([is_ready, is_ready, is_steady]) {
        health
            .set_service_status(name, if is_serving { ServingStatus::Serving } else { ServingStatus::NotServing })
            .await;
    }
}

/// For a server that shares its store.
pub async fn follow_contact(service: Service, health: HealthReporter) {
    let (context, Some(peers)) = (&service.context, &service.peers) else { return };
    let mut reported = (false, true);
    loop {
        tokio::time::sleep(Contact::ROUND).await;
        context.hosts.contact().note_round(context.store.answers());
        if context.hosts.contact().should_ask_others() {
            context.store_health.note_failure("the store is not answering", Duration::ZERO);
            let is_any_steady = peers.is_any_steady().await;
            let mut contact = context.hosts.contact();
            // The store may have answered meanwhile.
            contact.note_round(context.store.answers());
            if contact.note_others(is_any_steady) {
                tracing::error!("other replicas can reach the store and this one cannot; handing its games over");
                context.worlds.tell_all(|| Event::CutOff);
            }
        }
        let present = {
            let contact = context.hosts.contact();
            (contact.is_cut_off(), contact.is_steady())
        };
        if std::mem::replace(&mut reported, present) != present {
            if context.metrics.cut_off.set(present.0.into()) == 1 && !present.0 {
                tracing::info!("this replica is no longer cut off, and takes games again");
            }
            report(&service, &health).await;
        }
    }
}
