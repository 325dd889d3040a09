//! The network's half.

use std::sync::Arc;
use std::time::Duration;

use ergo_client_core::Notice;
use ergo_client_core::stream::{Event, Failure, Limits};
use ergo_proto::refusal::Refusal;
use ergo_proto::v1::{Frame, Spawn};

use crate::pair::{LIMITS, Pair, SECOND};

fn spawning(tick: u64, plan: &str) -> Event {
    let spawn = vec![Spawn { plan: plan.into(), agents: vec![tick] }];
    Event::Frame(Arc::new(Frame { tick, spawn, ..Frame::default() }))
}

#[test]
fn each_frame_is_answered_once_and_in_order_through_cuts_and_crashes() {
    for seed in 0..200 {
        let (mut chance, mut pair) = (fastrand::Rng::with_seed(seed), Pair::opened(LIMITS));
        pair.round_trip = Duration::from_millis(chance.u64(..120));
        let mut sent = 0;
        for _ in 0..300 {
            match chance.u32(..30) {
                0 => pair.cut(),
                1 => pair.crash(),
                2..5 => pair.checkpoint = pair.world.clone(),
                5..15 => pair.pass(Duration::from_millis(chance.u64(..50))),
                _ if sent < pair.answers.len() as u64 + 16 => {
                    sent += 1;
                    pair.send_empty([sent]);
                }
                _ => {}
            }
        }
        pair.tell(Event::Close);
        pair.pass(10 * SECOND);
        assert_eq!(pair.answered(), Vec::from_iter((1..=sent).map(Ok)), "seed {seed}");
        assert_eq!((pair.outcome, pair.world.tick), (Some(Ok(())), sent), "seed {seed}");
    }
}

#[test]
fn frames_behind_a_rejected_one_get_no_answer_however_late_they_come() {
    let mut pair = Pair::opened(LIMITS);
    (pair.round_trip, pair.world.max_agents) = (SECOND, Some(1));
    pair.tell(spawning(1, "p"));
    pair.tell(spawning(2, "p"));
    pair.send_empty([3]);
    pair.pass(3 * SECOND);
    pair.send_empty([4]);
    assert_eq!(pair.answered(), [Ok(1), Err(1)]);
    pair.send_empty([2, 3]);
    pair.pass(3 * SECOND);
    assert_eq!((pair.answered(), pair.world.tick), (vec![Ok(2), Ok(3)], 3));
}

#[test]
fn a_server_that_keeps_no_answers_gets_one_frame_at_a_time() {
    let mut pair = Pair::new(LIMITS);
    (pair.round_trip, pair.max_in_flight) = (SECOND, 0);
    pair.pass(SECOND);
    pair.send_empty(1..=3);
    assert_eq!(pair.world.tick, 1);
    pair.cut();
    pair.pass(5 * SECOND);
    assert_eq!(pair.answered(), [Ok(1), Ok(2), Ok(3)]);
    assert!(matches!(pair.notices[..], [Notice::OneFrameAtATime, Notice::Disconnected(_), Notice::Reconnected]));
}

#[test]
fn a_frame_names_the_version_that_it_first_uses_and_a_missing_plan_rejects_it() {
    let mut pair = Pair::opened(LIMITS);
    pair.tell(spawning(1, "p"));
    pair.tell(spawning(2, "p"));
    pair.tell(spawning(3, "q"));
    assert_eq!(pair.answered(), [Ok(1), Ok(2), Err(2)]);
    let versions = pair.frames.iter().map(|frame| frame.plans.iter().map(|plan| plan.version).collect());
    assert_eq!(Vec::<Vec<u64>>::from_iter(versions), [vec![7], vec![]]);
}

#[test]
fn only_a_server_that_owes_an_answer_runs_out_of_patience() {
    let mut pair = Pair::opened(LIMITS);
    pair.is_silent = true;
    pair.pass(60 * SECOND);
    pair.send_empty([1]);
    pair.pass(9 * SECOND);
    pair.send_empty([2]);
    pair.is_silent = false;
    pair.pass(2 * SECOND);
    assert_eq!(pair.dials, [Duration::ZERO, 70 * SECOND]);
    assert_eq!(pair.answered(), [Ok(1), Ok(2)]);
}

#[test]
fn opening_backs_off_until_its_deadline_or_a_refusal_that_will_not_pass() {
    let open_against = |code| {
        let mut pair = Pair::new(LIMITS);
        pair.refusing = Some(code);
        pair.pass(60 * SECOND);
        (pair.outcome.unwrap().unwrap_err(), pair.dials)
    };
    let (failure, dials) = open_against(Refusal::UNAVAILABLE);
    assert_eq!(failure, Failure::Unreachable("refused".into()));
    let pauses: Vec<Duration> = dials.windows(2).map(|two| two[1] - two[0]).collect();
    assert!(pauses[0].is_zero() && pauses[8..].iter().all(|pause| (SECOND / 2..=SECOND).contains(pause)), "{pauses:?}");
    for (code, tries) in [(Refusal::NOT_FOUND, 1), (Refusal::RESOURCE_EXHAUSTED, 4), (Refusal::INTERNAL, 6)] {
        let (failure, dials) = open_against(code);
        assert_eq!((failure, dials.len()), (Failure::NotOpened(Refusal::new(code, "refused")), tries));
    }
}

#[test]
fn what_cannot_be_mended_ends_the_stream() {
    let mut short = Pair::opened(Limits { log_bytes: 1, ..LIMITS });
    short.send_empty(1..=2);
    short.crash();
    assert_eq!(short.outcome, Some(Err(Failure::WentBack { tick: 0, answered: 2 })));
    assert!(matches!(short.notices[0], Notice::LogFull));

    let mut overtaken = Pair::opened(LIMITS);
    overtaken.send_empty([1]);
    overtaken.world.tick = 2;
    overtaken.cut();
    assert!(matches!(overtaken.outcome, Some(Err(Failure::Ended(Refusal { code: Refusal::ABORTED, .. })))));
}
