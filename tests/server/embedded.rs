//! `ergo::embedded`, with and without the inspector, against the real server.

use std::fmt::Debug;

use ergo::embedded::Options;
use ergo_client::{Client, Error, OpenOptions};
use ergo_proto::in_process::{Run, Service};
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::{Batch, Column, ExportWorldResponse, Frame};
use prost::Message;

use crate::harness::Server;
use crate::script::guard_version;
use crate::wire::{Build, bools, essence, floats, frame, ids};

#[derive(Default)]
struct Transcript(Vec<String>);

impl Transcript {
    #[track_caller]
    fn note<T: Debug>(&mut self, outcome: Result<T, Error>) {
        let said = match outcome {
            Err(Error::TakenOver(_)) => "taken over".to_owned(),
            other => format!("{other:?}"),
        };
        self.0.push(format!("line {}: {said}", std::panic::Location::caller().line()));
    }
}

/// Every call, both where it works and where it does not.
async fn transcript(client: Client) -> Vec<String> {
    let mut said = Transcript::default();
    let guards = || OpenOptions::new().plan("guard").seed(3).on_notice(|_| {});
    said.note(client.put_plan(&guard_version(2), "").await);
    said.note(client.put_plan("name = 'p'\ndrives = 1", "p.toml").await);
    said.note(client.get_plan("guard", 9).await);
    said.note(client.open("w", guards().existing()).await.map(drop));
    said.note(client.open("", guards()).await.map(drop));

    let mut session = client.session("raw", guards()).await.unwrap();
    let both = Column { bools: vec![1].into(), ..floats("sees_fire", &[1.0]) };
    // Floats are lent in-process, and must reach their own columns whatever comes before them.
    for first in [both, floats("sees_fire", &[]), bools("sees_fire", &[0])] {
        let columns = vec![first, floats("sees_thief", &[1.0]), floats("thief_distance", &[9.0])];
        let batch = Batch { plan: "guard".to_owned(), agents: ids([1]), same_agents: false, columns };
        said.note(session.tick(Frame { batches: vec![batch], ..frame().spawn("guard", [1]) }).await.map(essence));
    }
    said.note(client.explain("raw", 1).await.map(|it| it.senses["thief_distance"]));
    session.close().await.unwrap();
    client.delete_world("raw").await.unwrap();

    let mut world = client.open("w", guards()).await.unwrap();
    world.spawn("guard", [1, 2]).unwrap();
    world.set(1, "sees_fire", true).unwrap();
    world.tick().await.unwrap();
    let saved = world.save().await.unwrap();
    said.note(Ok(&saved));
    for (world, agent) in [("w", 1), ("w", 3), ("nowhere", 1)] {
        said.note(client.explain(world, agent).await);
    }
    said.note(client.delete_plan("guard").await);
    said.note(client.load("w", saved.clone(), false).await);
    said.note(client.load("copy", saved[1..].to_vec(), false).await);
    world.spawn("guard", [3, 4]).unwrap();
    said.note(world.tick().await);

    let mut usurper = client.open("w", guards()).await.unwrap();
    said.note(Ok(usurper.agents("guard")));
    said.note(world.save().await);
    said.note(world.tick().await);
    said.note(client.delete_world("w").await);
    said.note(usurper.tick().await);
    said.note(client.delete_world("w").await);

    // A save brings its own text, under a number that has never been used, and that is not the latest.
    said.note(client.delete_plan("guard").await);
    said.note(client.delete_plan("guard").await);
    said.note(client.put_plan(&guard_version(3), "guard.toml").await);
    said.note(client.load("copy", saved, false).await.map(|world| (world.tick, world.plans)));
    said.note(client.plans().await);
    let mut copy = client.open("copy", guards()).await.unwrap();
    for _ in 0..3 {
        copy.tick().await.unwrap();
    }
    said.note(Ok(Vec::from_iter(copy.decisions())));
    said.note(copy.save().await);
    said.note(
        client.worlds().await.map(|all| Vec::from_iter(all.into_iter().map(|it| (it.name, it.tick, it.connected)))),
    );
    said.note(copy.close().await);
    said.0
}

#[tokio::test]
async fn each_call_gives_what_a_server_gives() {
    let server = Server::start(&["max_agents=3"]);
    let expected = transcript(server.client().await).await;
    for options in [Options::new(), Options::new().inspector("127.0.0.1:0")] {
        let client = Client::embedded(options.max_agents(3).start().unwrap());
        for (said, expected) in transcript(client).await.iter().zip(&expected) {
            assert_eq!(said, expected);
        }
    }
}

#[tokio::test]
async fn an_ephemeral_world_goes_with_its_stream() {
    let client = Client::embedded(Options::new().start().unwrap());
    for (name, options) in [("kept", OpenOptions::new()), ("passing", OpenOptions::new().ephemeral())] {
        client.open(name, options).await.unwrap().close().await.unwrap();
    }
    assert_eq!(Vec::from_iter(client.worlds().await.unwrap().into_iter().map(|world| world.name)), ["kept"]);
}

#[tokio::test]
async fn a_save_of_an_open_world_is_never_ahead_of_the_game() {
    let start = || Options::new().start().unwrap();
    for client in [Client::embedded(start()), Client::embedded(Released(start()))] {
        let mut world = client.open("w", OpenOptions::new().seed(7)).await.unwrap();
        world.send().unwrap();
        assert!(matches!(client.save("w").await, Err(Error::Mistake(why)) if why.contains("in flight")));
        world.tick().await.unwrap();
        assert_eq!(client.load("copy", client.save("w").await.unwrap(), false).await.unwrap().tick, 1);
    }
}

/// As the first release, which does not say which tick it saved.
struct Released<S>(S);

impl<S: Service> Service for Released<S> {
    fn call(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        let response = self.0.call(method, request)?;
        if method != "ExportWorld" {
            return Ok(response);
        }
        Ok(ExportWorldResponse { next_tick: 0, ..Message::decode(&response[..]).unwrap() }.encode_to_vec())
    }

    fn run(&self) -> Result<Box<dyn Run>, Refusal> {
        self.0.run()
    }
}
