//! A match played through kills and cuts sees exactly what an undisturbed one does.

use std::time::Duration;

use ergo_client::proto::{Decisions, Frame, PlanVersion};
use ergo_client::{Error, OpenOptions, Session};
use fastrand::Rng;

use crate::harness::Server;
use crate::proxy::{DECISIONS, OPENED, Proxy};
use crate::script::{frames, guard_version};
use crate::wire::{Build, essence, frame};

const TICKS: u64 = 900;

struct Match {
    server: Server,
    proxy: Proxy,
    session: Session,
    newer: Vec<PlanVersion>,
    seen: Vec<Decisions>,
}

impl Match {
    async fn begin(options: OpenOptions, lose_first_opened: bool) -> Match {
        let server = Server::start(&["checkpoint_interval=40ms"]);
        let proxy = Proxy::start(&server.address).await;
        if lose_first_opened {
            proxy.lose_next(OPENED);
        }
        let session = proxy.client().await.session("match", options.fresh().seed(9).on_notice(|_| {})).await.unwrap();
        Match { server, proxy, session, newer: Vec::new(), seen: Vec::new() }
    }

    /// Now and then there is a new version first, or a frame that is rejected.
    async fn send(&mut self, frame: Frame) {
        let tick = self.seen.len() as u64 + 1;
        if tick.is_multiple_of(50) {
            self.server.client().await.put_plan(&guard_version(tick / 50), "").await.unwrap();
        }
        if tick.is_multiple_of(70) {
            assert!(matches!(
                self.session.tick(frame.clone().same("antelope", &[])).await,
                Err(Error::Rejected { .. })
            ));
        }
        // Taken up some ticks late, so that a replay crosses the time when there are two versions.
        let plans = if tick % 50 == 5 { std::mem::take(&mut self.newer) } else { Vec::new() };
        self.session.send(Frame { plans, ..frame }).unwrap();
    }

    async fn receive(&mut self) {
        let decisions = self.session.receive().await.unwrap();
        self.newer.clone_from(&decisions.newer_plans);
        self.seen.push(essence(decisions));
    }

    async fn undisturbed(script: &[Frame]) -> Vec<Decisions> {
        let mut calm = Match::begin(OpenOptions::new(), false).await;
        for frame in script {
            calm.send(frame.clone()).await;
            calm.receive().await;
        }
        calm.seen
    }

    fn crash(&mut self) {
        self.proxy.point_at("");
        self.server.restart();
        self.proxy.point_at(&self.server.address);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_and_cuts_change_no_decision() {
    let script = frames(3, TICKS);
    let expected = Match::undisturbed(&script).await;
    let mut rough = Match::begin(OpenOptions::new(), true).await;
    let mut rng = Rng::with_seed(4);
    let (mut kills, mut cuts) = (0, 0);
    for frame in script {
        let trouble = rng.u32(..60);
        match trouble {
            0 => rough.proxy.lose_next(DECISIONS),
            1 => rough.proxy.lose_next(OPENED),
            _ => {}
        }
        rough.send(frame).await;
        if trouble < 6 {
            // Lands anywhere from before the frame arrives to the middle of a commit.
            std::thread::sleep(Duration::from_micros(rng.u64(..2000)));
        }
        if matches!(trouble, 1 | 2) {
            rough.proxy.cut();
            cuts += 1;
        }
        if matches!(trouble, 3..=5) {
            rough.crash();
            kills += 1;
        }
        if trouble == 5 {
            // Again, perhaps in the middle of the replay.
            std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
            rough.crash();
        }
        rough.receive().await;
    }
    assert!(
        kills >= 20 && cuts >= 20 && rough.proxy.lost(OPENED) >= 5 && rough.proxy.lost(DECISIONS) >= 5,
        "{kills} kills, {cuts} cuts"
    );
    assert_eq!(
        rough.seen.iter().zip(&expected).position(|(seen, expected)| seen != expected),
        None,
        "the first tick that differs, less one"
    );
    rough.session.close().await.unwrap();
    let world = rough.server.client().await.worlds().await.unwrap().remove(0);
    assert_eq!((world.durable_tick, world.plans[0].version), (TICKS, TICKS / 50));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_answer_after_a_crash_offers_the_newer_plan() {
    let mut game = Match::begin(OpenOptions::new(), false).await;
    game.session.tick(frame().spawn("guard", [1])).await.unwrap();
    game.session.close().await.unwrap();
    let version = game.server.client().await.put_plan(&guard_version(2), "").await.unwrap().plan.unwrap().version;
    game.server.restart();
    let mut session = game.server.client().await.session("match", OpenOptions::new()).await.unwrap();
    let answer = session.tick(frame()).await.unwrap();
    assert_eq!(answer.newer_plans, [PlanVersion { name: "guard".to_owned(), version, ..Default::default() }]);
    assert_eq!(answer.newer_plan_details[0].version, version);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_connection_that_goes_silent_is_replaced() {
    let mut game = Match::begin(OpenOptions::new().patience(Duration::from_millis(500)), false).await;
    game.session.tick(frame().spawn("guard", [1])).await.unwrap();
    game.proxy.freeze();
    assert_eq!(game.session.tick(frame().set(1, "sees_fire", 1.0)).await.unwrap().agents[0].action, "extinguish");
}
