//! What needs a fault planted in the server, and so cannot be shown with the binary.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use ergo_client::{Client, Error, OpenOptions};
use tracing_subscriber::prelude::*;

use super::Server;
use super::runtime::Context;

static IS_SLOW_WORLD_HELD: AtomicBool = AtomicBool::new(false);

/// Stands in for the log, and so runs on a world's own task after each tick.
struct PlantedFault;

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for PlantedFault {
    fn on_event(&self, event: &tracing::Event, _: tracing_subscriber::layer::Context<S>) {
        let mut line = String::new();
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!("{field}={value:?} ")
        });
        assert_ne!(line, "message=ticked world=\"panics\" tick=3 ", "a fault planted for the test");
        if line == "message=ticked world=\"slow\" tick=1 " {
            std::thread::sleep(Duration::from_millis(5));
        } else if line == "message=ticked world=\"slow\" tick=2 " {
            IS_SLOW_WORLD_HELD.store(true, Ordering::SeqCst);
            let began = Instant::now();
            while IS_SLOW_WORLD_HELD.load(Ordering::SeqCst) && began.elapsed() < Duration::from_secs(60) {
                std::thread::sleep(Duration::from_millis(1));
            }
            IS_SLOW_WORLD_HELD.store(false, Ordering::SeqCst);
        }
    }
}

async fn start() -> (Client, Arc<Context>) {
    static PLANTED: Once = Once::new();
    PLANTED.call_once(|| tracing_subscriber::registry().with(PlantedFault).init());
    let server =
        Server::with_only(&[("listen", "127.0.0.1:0"), ("http", "127.0.0.1:0"), ("in_memory", "true")]).await.unwrap();
    let (address, context) = (server.grpc_address.to_string(), server.service.context.clone());
    tokio::spawn(server.run(std::future::pending()));
    (Client::connect(&address).await.unwrap(), context)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_small_world_that_is_slow_holds_up_no_other() {
    let (client, _) = start().await;
    let open = async |name| client.session(name, OpenOptions::new()).await.unwrap();
    let (mut neighbour, mut slow) = (open("neighbour").await, open("slow").await);
    slow.tick(Default::default()).await.unwrap();
    slow.send(Default::default()).unwrap();
    while !IS_SLOW_WORLD_HELD.load(Ordering::SeqCst) {
        tokio::task::yield_now().await;
    }
    neighbour.tick(Default::default()).await.unwrap();
    assert!(IS_SLOW_WORLD_HELD.swap(false, Ordering::SeqCst), "the neighbour waited for the slow world's tick to end");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_ends_one_stream_and_leaves_its_checkpoint_good() {
    let (client, context) = start().await;
    let open = async |name| client.open(name, OpenOptions::new().plan("guard").on_notice(|_| {})).await.unwrap();

    let (mut bystander, mut doomed) = (open("bystander").await, open("panics").await);
    doomed.spawn("guard", [1]).unwrap();
    doomed.tick().await.unwrap();
    doomed.tick().await.unwrap();
    doomed.close().await.unwrap();
    let good = client.save("panics").await.unwrap();

    let mut doomed = open("panics").await;
    doomed.despawn(1).unwrap();
    assert!(matches!(doomed.tick().await, Err(Error::Ended(message)) if message.contains("a fault in the server")));
    assert!(client.save("panics").await.unwrap() == good);
    bystander.tick().await.unwrap();
    assert!(context.metrics.panics.get() > 0);
    assert_eq!((context.metrics.worlds.get(), context.metrics.agents.get()), (1, 0));
}
