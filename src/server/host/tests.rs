//! The host's rules, one at a time.

use std::time::Duration;

use ergo_proto::v1 as proto;

use super::bench::{Bench, SECOND, down, plan};
use super::messages::{Call, CallId, Event, StoreAnswer, StreamId};
use crate::server::error::ServerError;
use crate::server::share::Share;
use crate::store::{Saved, Start, WorldRecord};

const NOTHING: &str = "";
const TAKEN_OVER: &str = "the world `w` was taken over by another client, or deleted or replaced";
const DOWN: &str = "the store is not working: down";

#[test]
fn a_checkpoint_follows_a_reply_if_one_comes_in_time_and_is_tried_again_if_it_fails() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.wait(SECOND), NOTHING);
    assert_eq!(bench.tick(), "1: tick 2 (0 durable); store: save 2");
    assert_eq!(bench.tick(), "1: tick 3 (0 durable)");
    assert_eq!(bench.store_saves(), NOTHING);
    assert_eq!(bench.tick(), "1: tick 4 (2 durable)");

    assert_eq!(bench.host.deadline(), Some(Duration::from_millis(2100)));
    assert_eq!(bench.wait(Duration::from_millis(1100)), "store: save 4");
    assert_eq!(bench.store_fails_to_save(), NOTHING);
    assert_eq!(bench.wait(SECOND), "store: save 4");
    assert_eq!(bench.store_saves(), NOTHING);
    assert_eq!(bench.host.deadline(), None);
}

#[test]
fn frames_are_answered_while_anyone_elses_store_call_hangs_and_after_it_fails() {
    let checkpoint = crate::store::Checkpoint { record: WorldRecord::default(), bytes: None };
    let open = |lease, mode: proto::OpenMode| {
        Event::Open(StreamId(2), proto::Open { lease, mode: mode.into(), ..Default::default() }, Default::default())
    };
    for (event, call, failure, ending) in [
        (open(1, proto::OpenMode::Resume), "open", StoreAnswer::Opened(down()), "2 ends"),
        (open(2, proto::OpenMode::Fresh), "open", StoreAnswer::Opened(down()), "2 ends"),
        (open(2, proto::OpenMode::Resume), "save 1", StoreAnswer::Saved(down(), Vec::new()), "2 ends"),
        (Event::Call(CallId(1), Call::Delete { lease: 0 }), "delete", StoreAnswer::Replaced(down()), "answer"),
        (
            Event::Call(CallId(1), Call::Import { checkpoint, replace: true }),
            "import",
            StoreAnswer::Replaced(down()),
            "answer",
        ),
        (Event::Call(CallId(1), Call::Verify), "read", StoreAnswer::Verified(down()), "answer"),
    ] {
        let mut bench = Bench::playing(false);
        assert_eq!(bench.send(event), format!("store: {call}"));
        assert_eq!(bench.tick(), "1: tick 2 (0 durable)");
        assert_eq!(bench.store_answers(failure), format!("{ending}: {DOWN}"));
        assert_eq!(bench.tick(), "1: tick 3 (0 durable)");
    }
}

#[test]
fn checkpoints_and_other_calls_take_turns() {
    let mut bench = Bench::playing(false);
    let delete = || Event::Call(CallId(1), Call::Delete { lease: 9 });
    assert_eq!(
        [bench.send(delete()), bench.send(delete()), bench.wait(2 * SECOND)],
        ["store: delete", NOTHING, NOTHING]
    );
    assert_eq!(bench.store_answers(StoreAnswer::Replaced(down())), format!("answer: {DOWN}; store: save 1"));
    bench.tick();
    bench.wait(2 * SECOND);
    assert_eq!(bench.store_saves(), "store: delete");
    assert_eq!(bench.store_answers(StoreAnswer::Replaced(Ok(()))), format!("1 ends: {TAKEN_OVER}; answer: ok"));
    assert!(bench.host.is_finished() && bench.config.memory.reserved.get() == 0);
}

#[test]
fn the_same_lease_goes_on_from_memory() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.open(2, 1), "store: open");
    bench.tick();
    assert_eq!(
        bench.store_opens(Start::Memory),
        "1 ends: the world was opened again under the same lease; 2: opened at 2 (0 durable)"
    );
    assert_eq!(bench.wait(2 * SECOND), "store: save 2");
    bench.store_saves();
}

#[test]
fn a_reopened_world_is_saved_again_if_the_store_has_lost_its_checkpoint() {
    let mut bench = Bench::playing(false);
    assert_eq!([bench.wait(2 * SECOND), bench.store_saves()], ["store: save 1", NOTHING]);
    bench.record.tick = 0;
    bench.open(2, 1);
    assert!(bench.store_opens(Start::Memory).ends_with("2: opened at 1 (0 durable)"));
    assert_eq!([bench.send(Event::Closing), bench.store_saves()], ["store: save 1", "2 ends: ok"]);
}

#[test]
fn a_takeover_gets_every_tick_that_was_answered_and_none_before_it_is_durable() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.open(2, 2), "store: save 1");
    bench.tick();
    assert_eq!(bench.store_saves(), "store: open");
    assert_eq!(bench.tick(), "1: tick 3 (1 durable)");
    assert_eq!(bench.store_opens(Start::Memory), format!("1 ends: {TAKEN_OVER}; loaded; store: save 3"));
    assert!(!bench.host.takes_requests());

    // Its retry has the world's own lease by now, and still must wait.
    assert_eq!(bench.store_fails_to_save(), format!("2 ends: {DOWN}"));
    assert_eq!(bench.open(3, 2), "store: open");
    assert_eq!(bench.store_opens(Start::Memory), "store: save 3");
    assert_eq!(bench.store_saves(), "3: opened at 3 (3 durable)");
}

#[test]
fn an_open_whose_client_has_gone_is_never_made() {
    let mut bench = Bench::playing(false);
    assert_eq!([bench.wait(2 * SECOND), bench.open(2, 1)], ["store: save 1", NOTHING]);
    assert_eq!(bench.send(Event::Broken(StreamId(2), ServerError::ClientGone)), "2 ends: the client has gone");
    assert_eq!([bench.store_saves(), bench.tick()], [NOTHING, "1: tick 2 (1 durable)"]);
}

#[test]
fn a_refused_checkpoint_or_another_epoch_in_the_store_ends_the_world_in_memory() {
    for (lease, ending) in
        [(Some(1), "the world was opened again under the same lease"), (Some(2), TAKEN_OVER), (None, TAKEN_OVER)]
    {
        let mut bench = Bench::playing(false);
        bench.wait(2 * SECOND);
        assert_eq!(
            bench.store_answers(StoreAnswer::Saved(Ok(Saved::Fenced { lease }), Vec::new())),
            format!("1 ends: {ending}")
        );
        assert!(bench.host.is_finished());
    }
    let mut bench = Bench::playing(false);
    for (outcome, expected) in [
        (Saved::Durable, "answer: ok".to_owned()),
        (Saved::Fenced { lease: Some(2) }, format!("1 ends: {TAKEN_OVER}; answer: ok")),
    ] {
        bench.send(Event::Call(CallId(1), Call::Verify));
        assert_eq!(bench.store_answers(StoreAnswer::Verified(Ok(outcome))), expected);
    }
}

#[test]
fn closing_waits_for_the_last_tick_and_an_idle_world_comes_back_from_its_checkpoint() {
    let mut bench = Bench::playing(false);
    bench.wait(2 * SECOND);
    bench.tick();
    assert_eq!(
        [bench.send(Event::Closing), bench.store_saves(), bench.store_saves()],
        [NOTHING, "store: save 2", "1 ends: ok"]
    );
    bench.wait(59 * SECOND);
    assert!(!bench.host.is_finished());
    bench.wait(SECOND);
    assert!(bench.host.is_finished());

    bench.open(2, 1);
    let damaged = bench.store_opens(Start::Checkpoint(bench.checkpoint[..40].to_vec()));
    assert!(
        damaged.starts_with("2 ends: the checkpoint of the world `w` cannot be loaded") && bench.host.is_finished()
    );
    bench.open(3, 1);
    assert_eq!(bench.store_opens(Start::Checkpoint(bench.checkpoint.clone())), "loaded; 3: opened at 2 (2 durable)");
}

#[test]
fn an_ephemeral_world_stays_until_its_record_is_gone() {
    let mut bench = Bench::playing(true);
    assert_eq!([bench.send(Event::Closing), bench.store_saves()], ["1 ends: ok; store: save 1", NOTHING]);
    assert_eq!(bench.wait(60 * SECOND), "store: expire");
    assert_eq!(
        [bench.store_answers(StoreAnswer::Replaced(down())), bench.wait(61 * SECOND)],
        [NOTHING, "store: expire"]
    );
    bench.store_answers(StoreAnswer::Replaced(Ok(())));
    assert!(bench.host.is_finished());
}

#[test]
fn draining_refuses_what_waits_and_saves_once_more() {
    let stopping = "ends: the server is shutting down";
    for is_saved in [true, false] {
        let mut bench = Bench::playing(false);
        assert_eq!([bench.wait(2 * SECOND), bench.open(2, 2)], ["store: save 1", NOTHING]);
        assert_eq!(bench.send(Event::Drain), format!("2 {stopping}"));
        assert!(!bench.host.takes_requests());
        assert_eq!(bench.store_fails_to_save(), "store: save 1");
        match is_saved {
            true => assert_eq!(bench.store_saves(), format!("1 {stopping}")),
            false => assert_eq!(bench.store_fails_to_save(), format!("left unsaved; 1 {stopping}")),
        }
        assert!(bench.host.is_finished());
    }
}

#[test]
fn only_a_frame_whose_plan_is_not_in_memory_waits() {
    let mut bench = Bench::playing(false);
    let fetched = |plans| Event::Fetched(StreamId(1), plans);
    assert_eq!(bench.spawn(2, 0), "fetch 2");
    assert!(!bench.host.takes_requests());
    assert_eq!(bench.send(fetched(Ok(Vec::new()))), "1: there is no version 2 of the plan `p`");
    assert_eq!(bench.spawn(0, 0), "fetch 0");
    assert_eq!(bench.send(fetched(Ok(vec![(0, plan(2))]))), "1: tick 2 (0 durable)");
    assert_eq!(bench.spawn(2, 0), "1: tick 3 (0 durable)");
    assert_eq!([bench.spawn(3, 0), bench.send(fetched(down()))], ["fetch 3", &format!("1 ends: {DOWN}")]);
}

#[test]
fn a_frames_plans_are_fetched_a_few_at_a_time_as_far_as_the_first_that_is_missing() {
    let mut bench = Bench::playing(false);
    let fetched = |versions: std::ops::Range<u64>| {
        Event::Fetched(StreamId(1), Ok(versions.map(|version| (version, plan(version))).collect()))
    };
    let plans =
        (1..10_000).map(|version| proto::PlanVersion { name: "p".to_owned(), version, ..Default::default() }).collect();
    assert_eq!(bench.frame(proto::Frame { plans, ..proto::Frame::default() }), "fetch 65");
    assert_eq!(bench.send(fetched(2..66)), "fetch 129");
    assert_eq!(bench.send(fetched(66..70)), "1: there is no version 70 of the plan `p`");
}

#[test]
fn a_newer_plan_is_offered_from_the_next_tick_until_it_is_taken_up() {
    let mut bench = Bench::playing(true);
    *bench.plans.0.lock().unwrap() = 2;
    assert_eq!([bench.tick(), bench.tick()], ["1: tick 2 (0 durable), newer 2", "1: tick 3 (0 durable), newer 2"]);
    assert_eq!(bench.spawn(2, 0), "1: tick 4 (0 durable)");
}

#[test]
fn a_frame_that_the_budget_has_no_room_for_ends_the_stream_and_is_not_applied() {
    let mut bench = Bench::playing(false);
    let _other_worlds = Share::new(&bench.config.memory.reserved, 900 << 10);
    assert!(bench.spawn(1, 100_000).contains("more than the server's whole budget"), "it could never fit");
    assert!(bench.spawn(1, 3000).starts_with("1 ends: the server's memory budget"));
    assert_eq!(bench.host.hosted().unwrap().world.latest_tick(), 1);
}

const REOPENED: &str = "1 ends: the world was opened again under the same lease";
const CUT_OFF: &str = "ends: this replica cannot reach the store, and another can";

#[test]
fn a_client_that_names_the_copy_in_memory_needs_no_store() {
    let mut bench = Bench::playing(false);
    assert_eq!(bench.wait(2 * SECOND), "store: save 1");
    assert_eq!(bench.reconnect(2, 1, 1000), format!("{REOPENED}; 2: opened at 1 (0 durable)"));
    assert_eq!(bench.reconnect(3, 2, 1000), NOTHING, "it has been elsewhere since");
    assert_eq!(bench.open(4, 1), NOTHING, "it does not say where it has been");
}

#[test]
fn a_replica_that_is_cut_off_keeps_only_the_games_that_could_not_go_on_elsewhere() {
    for (is_ephemeral, log_bytes, moves) in [(false, 1000, true), (false, 10, false), (true, 1000, false)] {
        let mut bench = Bench::playing(is_ephemeral);
        bench.reconnect(2, 1, log_bytes);
        bench.cut_off();
        assert_eq!(bench.send(Event::CutOff), if moves { format!("2 {CUT_OFF}") } else { String::new() });
        assert_eq!(bench.reconnect(3, 1, log_bytes).ends_with(CUT_OFF), moves);
        assert_eq!(bench.open(4, 2), format!("4 {CUT_OFF}"));
    }
}

#[test]
fn a_slow_last_checkpoint_holds_only_a_game_that_needs_it() {
    for (log_bytes, expected) in [(1000, "2 ends: the server is shutting down"), (10, NOTHING)] {
        let mut bench = Bench::playing(false);
        bench.reconnect(2, 1, log_bytes);
        assert_eq!([bench.send(Event::Drain), bench.wait(SECOND)], ["store: save 1", expected]);
        bench.store_saves();
        assert!(bench.host.is_finished());
    }
}

#[test]
fn a_saved_world_is_saved_again_when_the_database_restarts() {
    let mut bench = Bench::playing(false);
    assert_eq!([bench.wait(2 * SECOND), bench.store_saves()], ["store: save 1", NOTHING]);
    assert_eq!([bench.send(Event::StoreRestarted), bench.store_fails_to_save()], ["store: save 1", NOTHING]);
    assert_eq!(
        [bench.wait(2 * SECOND), bench.store_saves(), bench.wait(2 * SECOND)],
        ["store: save 1", NOTHING, NOTHING]
    );
}
