//! The answers that a world keeps for a client with several frames in flight.

use ergo_client::proto::{Decisions, Frame, OpenMode, RejectReason};

use crate::harness::Server;
use crate::script::frames;
use crate::wire::*;

fn ahead(frame: Frame, tick: u64, unanswered: u32) -> Frame {
    Frame { tick, unanswered, ..frame }
}

/// All that a retry must repeat.
fn substance(decisions: Decisions) -> Decisions {
    Decisions { retry: false, durable_tick: 0, plans: Vec::new(), ..decisions }
}

#[tokio::test]
async fn it_repeats_just_those_that_the_client_lacks_also_after_a_restart() {
    let mut server = Server::start(&[]);
    let mut run = Run::open(&server, leased("w", 1, OpenMode::Fresh)).await;
    let mut answers = Vec::new();
    for (tick, frame) in (1..).zip(frames(5, 12)) {
        answers.push(substance(run.tick(ahead(frame.set(1, "watr", 1.0), tick, 4)).await));
    }
    let saved = server.client().await.save("w").await.unwrap();
    assert_eq!(saved[8], 1, "a save holds no answers, and so stays in format 1");
    run.close().await;
    server.restart();
    // Loading packs a column whose values have become equal, so both sides are loaded.
    let client = server.client().await;
    client.load("copy", saved, false).await.unwrap();
    assert!(client.save("w").await.unwrap() == client.save("copy").await.unwrap());

    let mut run = Run::open(&server, leased("w", 1, OpenMode::Resume)).await;
    assert_eq!(run.rejected(frame().at(7)).await.reason(), RejectReason::WrongTick);
    for tick in 8..=12 {
        let again = run.tick(frame().at(tick)).await;
        assert!(again.retry && again.problem_count > 0);
        assert_eq!(substance(again), answers[tick as usize - 1]);
    }
    run.tick(frame().at(13)).await;
    assert_eq!(run.rejected(frame().at(12)).await.reason(), RejectReason::WrongTick);
}

#[tokio::test]
async fn it_keeps_no_more_than_it_says() {
    let server = Server::start(&[]);
    let mut run = Run::open(&server, open("w")).await;
    for tick in 1..=100 {
        run.tick(ahead(frame(), tick, u32::MAX)).await;
    }
    let oldest = 101 - u64::from(run.opened.max_in_flight);
    assert_eq!(run.tick(frame().at(oldest)).await.tick, oldest);
    assert_eq!(run.rejected(frame().at(oldest - 1)).await.reason(), RejectReason::WrongTick);
}
