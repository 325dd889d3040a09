//! Watch, Survey and the inspector's guards. tests/browser has the pages themselves.

use base64::prelude::{BASE64_STANDARD, Engine};
use ergo_client::proto::run_request::Request;
use ergo_client::proto::*;
use tonic::{Code, Streaming};

use crate::harness::Server;
use crate::wire::*;

async fn watch(server: &Server, agent: u64) -> Result<Streaming<WatchResponse>, tonic::Status> {
    stub(server).await.watch(WatchRequest { world: "w".into(), agent }).await.map(tonic::Response::into_inner)
}

#[tokio::test]
async fn a_watched_agent_is_traced_on_every_tick() {
    let server = Server::start(&["max_watchers=1"]);
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", [1])).await;
    assert_eq!(watch(&server, 2).await.unwrap_err().code(), Code::NotFound);
    let mut samples = watch(&server, 1).await.unwrap();
    assert!(watch(&server, 1).await.unwrap_err().message().contains("1 watchers (max_watchers)"));
    for frame in [
        frame().set(1, "sees_thief", 1.0),
        frame().set(1, "thief_distance", 1.0).set(1, "weapon", 1.0),
        frame().signal(1, SignalKind::ActionDone, "").set(1, "weapon", 0.0),
        frame().signal(1, SignalKind::Interrupted, ""),
        frame().signal(1, SignalKind::ActionFailed, ""),
        frame().set(1, "sees_thief", 0.0),
        frame().despawn([1]),
    ] {
        run.tick(frame).await;
    }
    let mut story = Vec::new();
    for _ in 0..7 {
        let sample = samples.message().await.unwrap().unwrap();
        let path = sample.path.iter().map(|step| format!("{}.{} ", step.name, step.step));
        let events = sample.events.iter().map(|event| format!("{} {:?}, ", event.drive, event.kind()));
        story.push(events.chain(path).collect::<String>() + &sample.state.unwrap().decision.unwrap().action);
    }
    let expected = [
        "patrol",
        "fight.2 chase",
        "fight.0 combo.0 feint",
        "fight.0 combo.2 strike",
        "attack Interrupted, fight.1 grab",
        "attack GaveUp, fight.1 grab",
        "attack Goal, patrol",
    ];
    assert_eq!(story, expected);
    assert_eq!(samples.message().await.unwrap_err().code(), Code::NotFound);
}

/// The path that Watch shows after each of these frames, for a drive whose `do` is `top`.
async fn paths(definitions: &str, frames: &[Frame]) -> Vec<String> {
    let server = Server::start(&[]);
    let plan = format!("name = 'p'\nsenses = {{ x = 0 }}\ndrive = [{{ name = 'top' }}]\n{definitions}");
    server.client().await.put_plan(&plan, "").await.unwrap();
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("p", [1])).await;
    let mut samples = watch(&server, 1).await.unwrap();
    for frame in frames {
        run.tick(frame.clone()).await;
    }
    let mut paths = Vec::new();
    for _ in 0..=frames.len() {
        let sample = samples.message().await.unwrap().unwrap();
        let steps = sample.path.iter().map(|step| format!("{}.{} ", step.name, step.step));
        paths.push(steps.collect::<String>() + &sample.state.unwrap().decision.unwrap().action);
    }
    paths
}

#[tokio::test]
async fn watch_shows_the_step_that_the_engine_took() {
    let [done, failed] = [SignalKind::ActionDone, SignalKind::ActionFailed].map(|kind| frame().signal(1, kind, ""));
    let set = frame().set(1, "x", 1.0);
    let cases: [(&str, &[&Frame], &[&str]); 9] = [
        (
            "competence.top.steps = [{ do = 'grab', tries = 1 }, { do = 'grab' }]",
            &[&failed],
            &["top.0 grab", "top.1 grab"],
        ),
        (
            "competence.top.steps = [{ do = 'c' }, { do = 'grab' }]\ncompetence.c = { goal = 'x', steps = [{ do = 'grab' }] }",
            &[&set],
            &["top.0 c.0 grab", "top.1 grab"],
        ),
        (
            "competence.top.steps = [{ do = 'p' }, { do = 'q' }]\npattern.p.steps = [{ check = 'x' }, 'q']\npattern.q.steps = ['grab']",
            &[&done.clone().set(1, "x", 1.0)],
            &["top.1 q.0 grab", "top.0 p.1 q.0 grab"],
        ),
        (
            "competence.top.steps = [{ do = 'p', tries = 1 }, { do = 'p' }]\npattern.p.steps = ['a', 'b']",
            &[&failed, &done],
            &["top.0 p.0 a", "top.1 p.0 a", "top.1 p.1 b"],
        ),
        (
            "competence.top.steps = [{ do = 'g' }, { do = 'm' }]\ncompetence.g = { goal = 'not x', steps = [{ do = 'm' }] }\n\
             competence.m.steps = [{ do = 'p' }]\npattern.p.steps = ['a', 'b']",
            &[&done],
            &["top.1 m.0 p.0 a", "top.1 m.0 p.1 b"],
        ),
        (
            "competence.top.steps = [{ do = 'g' }, { do = 'm' }]\npattern.g.steps = [{ check = 'x' }, 'm']\n\
             competence.m.steps = [{ do = 'p' }]\npattern.p.steps = ['a', 'b']",
            &[&done],
            &["top.1 m.0 p.0 a", "top.1 m.0 p.1 b"],
        ),
        // A running pattern stays under the step that began it, though an earlier one now leads there too.
        (
            "competence.top.steps = [{ when = 'x', do = 'p' }, { do = 'p' }]\npattern.p.steps = ['a', 'b']",
            &[&set, &done, &done],
            &["top.1 p.0 a", "top.1 p.0 a", "top.1 p.1 b", "top.0 p.0 a"],
        ),
        (
            "pattern.top.steps = ['a', 'c']\ncompetence.c.steps = [{ when = 'x', do = 'b' }, { do = 'top' }]",
            &[&done, &done.clone().set(1, "x", 1.0)],
            &["top.0 a", "top.0 a", "top.1 c.0 b"],
        ),
        (
            "competence.top.steps = [{ do = 'p' }]\npattern.p.steps = ['c']\ncompetence.c.steps = [{ do = 'top' }, { do = 'a' }]",
            &[&set],
            &["top.0 p.0 c.1 a", "top.0 p.0 c.1 a"],
        ),
    ];
    for (definitions, frames, expected) in cases {
        let frames: Vec<Frame> = frames.iter().copied().cloned().collect();
        assert_eq!(paths(definitions, &frames).await, expected, "{definitions}");
    }
}

#[tokio::test]
async fn a_watcher_that_does_not_read_loses_samples_and_holds_up_nothing() {
    let server = Server::start(&[]);
    let senses: String = (0..200).map(|number| format!("senses.{}{number} = 0\n", "s".repeat(100))).collect();
    server.client().await.put_plan(&format!("name = 'wide'\ndrive = [{{ name = 'd' }}]\n{senses}"), "").await.unwrap();
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("wide", [1])).await;
    let mut samples = watch(&server, 1).await.unwrap();
    (0..2000).for_each(|_| run.send(Request::Frame(frame())));
    for _ in 0..2000 {
        run.next().await.unwrap();
    }
    let mut last_tick = 0;
    loop {
        run.tick(frame()).await;
        let sample = samples.message().await.unwrap().unwrap();
        assert_eq!(sample.state.unwrap().tick, last_tick + 1 + sample.skipped);
        last_tick += 1;
        if sample.skipped > 0 {
            break;
        }
    }
}

#[tokio::test]
async fn a_survey_finds_who_dithers_and_who_waits() {
    let server = Server::start(&[]);
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("guard", 0..3000).set(2500, "sees_thief", 1.0).set(7, "sees_thief", 1.0)).await;
    for tick in 2..=9 {
        let fire = frame().set(if tick < 6 { 2500 } else { 7 }, "sees_fire", 1.0);
        run.tick(fire.set(1500, "sees_thief", (tick % 2) as f32).despawn([9999])).await;
    }
    let survey = stub(&server).await.survey(SurveyRequest { world: "w".into() }).await.unwrap().into_inner();
    let counts: Vec<_> = survey.headcounts.iter().map(|it| (it.behaviour.clone().unwrap().action, it.agents)).collect();
    assert_eq!(counts, [("chase".to_owned(), 3), ("patrol".to_owned(), 2997)]);
    assert_eq!(survey.ditherers[0], Ranking { agent: 1500, drive: "attack".into(), score: 8 });
    assert_eq!(
        survey.waiters,
        [(2500, 8), (7, 4)].map(|(agent, score)| Ranking { agent, drive: "extinguish".into(), score })
    );
    let pulse = survey.world.unwrap().pulse.unwrap();
    assert_eq!((pulse.trouble_count, pulse.troubles.len(), pulse.troubles[0].tick), (8, 1, 9));
}

#[test]
fn tokens_and_roles_guard_the_pages() {
    let server = Server::start(&["read_token=reader", "manage_token=manager"]);
    let as_ = |token: &str, line: &str| {
        format!(
            "{line}\nContent-Type: application/json\nAuthorization: Basic {}",
            BASE64_STANDARD.encode(format!("any:{token}"))
        )
    };
    for path in ["/", "/main.js", "/api/home", "/api/plan?name=guard", "/api/map"] {
        let line = format!("GET {path}");
        assert_eq!(
            [
                server.http(&line, "").0,
                server.http(&as_("wrong", &line), "").0,
                server.http(&as_("reader", &line), "").0
            ],
            [401, 401, 200],
            "{path}"
        );
    }
    let edit = r#"{"name": "guard", "version": 1, "file_name": "", "base": {},
        "texts": {"": "name = 'guard'\ndrive = [{ name = 'd' }]"}}"#;
    assert_eq!(
        ["reader", "manager", "manager"].map(|token| server.http(&as_(token, "POST /api/plan"), edit).0),
        [403, 200, 409]
    );
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let server = Server::start(&["http_hosts=ergo.test"]);
    for (headers, status) in [
        ("Host: ergo.test:8080\nOrigin: https://ergo.test:8080", 200),
        ("Host: [::1]:8080", 200),
        ("Host: elsewhere.test", 403),
        ("Host: 127.0.0.1.elsewhere.test", 403),
        ("Origin: http://elsewhere.test", 403),
        ("Host: ergo.test:8080\nOrigin: http://ergo.test:9090", 403),
        ("Origin: null", 403),
    ] {
        assert_eq!(
            [server.http(&format!("GET /\n{headers}"), "").0, server.http(&format!("GET /api/home\n{headers}"), "").0],
            [status; 2],
            "{headers}"
        );
    }
}
