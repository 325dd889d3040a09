//! What needs a fault planted in the server, and so cannot be shown with the binary.

use ergo_client::{Client, Error, OpenOptions};
use tracing_subscriber::prelude::*;

use super::Server;

/// Stands in for the log, and panics on the world's own task once the world `panics` has had its third tick.
struct PlantedFault;

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for PlantedFault {
    fn on_event(&self, event: &tracing::Event, _: tracing_subscriber::layer::Context<S>) {
        let mut line = String::new();
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!("{field}={value:?} ")
        });
        assert_ne!(line, "message=ticked world=\"panics\" tick=3 ", "a fault planted for the test");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_ends_one_stream_and_leaves_its_checkpoint_good() {
    tracing_subscriber::registry().with(PlantedFault).init();
    let server =
        Server::with_only(&[("listen", "127.0.0.1:0"), ("http", "127.0.0.1:0"), ("in_memory", "true")]).await.unwrap();
    let (address, context) = (server.grpc_address.to_string(), server.service.context.clone());
    tokio::spawn(server.run(std::future::pending()));
    let client = Client::connect(&address).await.unwrap();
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
