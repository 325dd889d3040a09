//! The calls, when all goes well.

use ergo_client::proto::run_request::Request;
use ergo_client::proto::*;
use tonic::Code;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1 as reflection;

use crate::harness::{Server, refusal};
use crate::script::guard_version;
use crate::wire::*;

#[tokio::test]
async fn batches_and_rows_mix_and_the_later_value_wins() {
    let server = Server::start(&[]);
    let mut run = Run::open(&server, open("w")).await;
    let first = frame().spawn("guard", [4, 3, 2, 1]).spawn("survival", [9]).batch(
        "guard",
        [2, 1, 2, 4],
        &[bools("sees_fire", &[1, 7, 0, 1])],
    );
    let decisions = run.tick(first.set(4, "sees_fire", 0.0)).await;
    let guard = decisions.plans.iter().find(|plan| plan.name == "guard").unwrap().clone();
    assert_eq!(batch_actions(&decisions, &guard), "patrol extinguish patrol patrol");
    assert_eq!((rows(&decisions), &decisions.batches[0].started[..]), ("3:patrol* 9:explore*".to_owned(), &[1; 4][..]));
    assert_eq!(
        guard.senses[3],
        SenseInfo {
            name: "weapon".into(),
            start: 0.0,
            choices: vec!["fists".into(), "club".into()],
            ..Default::default()
        }
    );

    let decisions = run.tick(frame().same("guard", &[floats("sees_thief", &[1.0, 0.0, f32::NAN, 0.0])])).await;
    assert_eq!(batch_actions(&decisions, &guard), "chase extinguish chase patrol");
    assert!(decisions.plans.is_empty(), "a stream is sent each version once");
    assert_eq!(rows(&run.tick(frame()).await), "1:extinguish 2:chase 3:patrol 4:patrol 9:explore");
}

#[tokio::test]
async fn changes_only_lists_everyone_once_and_then_what_changes() {
    let server = Server::start(&[]);
    let plan = "name = 'p'\nsenses = { work = true, over = false }\ngoal = 'over'\ndrive = [{ name = 'work', arbiter = 'none', when = 'work' }]";
    server.client().await.put_plan(plan, "").await.unwrap();
    let mut run = Run::open(&server, Open { changes_only: true, ..open("w") }).await;
    assert_eq!(rows(&run.tick(frame().spawn("p", 1..4)).await), "1:work* 2:work* 3:work*");
    assert_eq!(rows(&run.tick(frame()).await), "");
    let changed = run.tick(frame().set(1, "work", 0.0).set(2, "over", 1.0)).await;
    assert_eq!(
        changed.agents.iter().map(|it| (it.agent, it.status())).collect::<Vec<_>>(),
        [(1, Status::Idle), (2, Status::Finished)]
    );
    assert_eq!(rows(&run.tick(frame().set(2, "over", 0.0)).await), "");
    let mut next = Run::open(&server, Open { changes_only: true, ..open("w") }).await;
    assert_eq!(rows(&next.tick(frame()).await), "1: 2: 3:work");
}

#[tokio::test]
async fn a_retry_applies_nothing_and_gets_the_same_decisions() {
    let server = Server::start(&[]);
    let mut run = Run::open(&server, open("w")).await;
    let first = run.tick(frame().at(1).spawn("guard", [1, 2]).batch("guard", [2], &[]).set(9, "sees_fire", 1.0)).await;
    let again = run.tick(frame().at(1).despawn([1]).spawn("nothing", [3])).await;
    assert!(again.retry && !first.retry && again.problem_count == 1);
    assert_eq!(essence(again), essence(first));
    assert_eq!(rows(&run.tick(frame().at(2)).await), "1:patrol 2:patrol");
}

#[tokio::test]
async fn open_modes_resume_create_and_discard() {
    let server = Server::start(&[]);
    assert_eq!(Run::refused(&server, leased("w", 0, OpenMode::Resume)).await.code(), Code::NotFound);
    assert_eq!(Run::refused(&server, open("")).await.code(), Code::InvalidArgument);
    assert_eq!(Run::refused(&server, Open { mode: 9, ..open("w") }).await.code(), Code::InvalidArgument);
    let mut run = Run::open(&server, open("w")).await;
    assert_ne!(run.opened.lease, 0);
    run.tick(frame().spawn("guard", [5, 1, 3, 2]).batch("guard", [3, 8, 1], &[])).await;

    let resumed = Run::open(&server, Open { list_agents: true, ..open("w") }).await.opened;
    assert_eq!((resumed.tick, resumed.agent_count, resumed.populations[0].agents.clone()), (1, 4, ids([3, 1, 2, 5])));
    let fresh = Run::open(&server, leased("w", 0, OpenMode::Fresh)).await.opened;
    assert_eq!((fresh.tick, fresh.agent_count), (0, 0));

    let mut unopened = Run::call(stub(&server).await).await.unwrap();
    unopened.send(Request::Frame(frame()));
    assert_eq!(unopened.ending().await.code(), Code::InvalidArgument);
}

#[tokio::test]
async fn explain_gives_each_drive_its_verdict() {
    let server = Server::start(&[]);
    let client = server.client().await;
    let plan = r#"
        name = "p"
        senses = { no = false }
        competence.stuck.steps = [{ when = "no", do = "act" }]
        drive = [
            { name = "unarmed", when = "no" }, { name = "resting", cooldown = "1s" }, { name = "barred", only_if = "no" }, { name = "stuck" },
            { name = "strong", ramp = { increment = 1, stickiness = 4 }, urgent = "not no" }, { name = "weak" },
            { name = "low", priority = -1, arbiter = "none" },
        ]"#;
    client.put_plan(plan, "").await.unwrap();
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("p", [1]).signal(1, SignalKind::GoalReached, "resting")).await;
    let explained = client.explain("w", 1).await.unwrap();
    use Verdict::*;
    assert_eq!(
        explained.drives.iter().map(|it| it.verdict()).collect::<Vec<_>>(),
        [NotArmed, Waiting, OnlyIfFalse, NoAction, Selected, Suppressed, LowerPriority]
    );
    assert_eq!(
        explained.drives[4],
        DriveReport {
            name: "strong".into(),
            verdict: Selected.into(),
            armed: true,
            urgent: true,
            activation: 2.0,
            stickiness: 4,
            ..Default::default()
        }
    );
    assert_eq!((explained.tick, explained.senses["no"], explained.drives[6].activation), (1, 0.0, 0.0));
    assert_eq!(refusal(client.explain("w", 2).await).0, Code::NotFound);
    assert_eq!(refusal(client.explain("v", 1).await).0, Code::NotFound);
}

#[tokio::test]
async fn plan_versions_count_up_and_are_never_reused() {
    let server = Server::start(&[]);
    let client = server.client().await;
    let put = async |text: &str| client.put_plan(text, "guard.toml").await.map(|put| put.plan.unwrap().version);
    let names: Vec<String> = client.plans().await.unwrap().into_iter().map(|plan| plan.name).collect();
    assert_eq!(names, ["antelope", "curious", "guard", "survival"]);
    assert_eq!(
        [
            put(&guard_version(2)).await.unwrap(),
            put(&guard_version(2)).await.unwrap(),
            put(&guard_version(3)).await.unwrap()
        ],
        [2, 2, 3]
    );
    assert_eq!(client.get_plan("guard", 2).await.unwrap().source, guard_version(2));

    let faulty = guard_version(4).replace("\"sees_fire\"", "\"sees_fier\"");
    assert_eq!(
        refusal(put(&faulty).await),
        (Code::InvalidArgument, ergo::plan::Plan::parse(&faulty, "guard.toml").unwrap_err().to_string())
    );
    let (_, long) = refusal(put(&(0..500).map(|n| format!("key{n} = 1\n")).collect::<String>()).await);
    assert!(long.len() < 7000 && long.ends_with("which `ergo check` lists"), "{long}");
    assert!(
        client.put_plan("name = 'p'\nsenses.unused = 0\ndrive = [{ name = 'd' }]", "").await.unwrap().warnings[0]
            .contains("`unused`")
    );

    Run::open(&server, open("w")).await.tick(frame().spawn("guard", [1])).await;
    assert_eq!(refusal(client.delete_plan("guard").await).0, Code::FailedPrecondition);
    client.delete_world("w").await.unwrap();
    client.delete_plan("guard").await.unwrap();
    assert_eq!(refusal(client.get_plan("guard", 2).await).0, Code::NotFound);
    assert_eq!(put(&guard_version(2)).await.unwrap(), 4);
}

#[tokio::test]
async fn worlds_are_listed_a_page_at_a_time() {
    let server = Server::start(&[]);
    for name in ["c", "a"] {
        Run::open(&server, open(name)).await.close().await;
    }
    let mut run = Run::open(&server, Open { ephemeral: true, tick_rate: 60, ..open("b") }).await;
    run.tick(frame().spawn("guard", [1, 2])).await;
    let mut stub = stub(&server).await;
    let first =
        stub.list_worlds(ListWorldsRequest { page_size: 2, page_token: String::new() }).await.unwrap().into_inner();
    let plans = vec![PlanVersion { name: "guard".into(), version: 1, ..Default::default() }];
    let b = WorldInfo {
        name: "b".into(),
        tick: 1,
        durable_tick: 0,
        agent_count: 2,
        tick_rate: 60,
        ephemeral: true,
        connected: true,
        pulse: first.worlds[1].pulse.clone(),
        plans,
    };
    assert_eq!(
        first.worlds,
        [WorldInfo { name: "a".into(), tick_rate: 30, pulse: Some(Pulse::default()), ..WorldInfo::default() }, b]
    );
    let second = stub
        .list_worlds(ListWorldsRequest { page_size: 2, page_token: first.next_page_token })
        .await
        .unwrap()
        .into_inner();
    assert_eq!((second.worlds.len(), &second.worlds[0].name[..], &second.next_page_token[..]), (1, "c", ""));
}

#[tokio::test]
async fn health_reflection_and_metrics_answer() {
    let server = Server::start(&[]);
    let channel = server.client().await.channel();
    let health = HealthClient::new(channel.clone())
        .check(tonic_health::pb::HealthCheckRequest { service: "ergo.v1.ArbiterService".into() })
        .await;
    assert_eq!(health.unwrap().get_ref().status, 1);
    let list = reflection::server_reflection_request::MessageRequest::ListServices(String::new());
    let asked =
        tokio_stream::once(reflection::ServerReflectionRequest { host: String::new(), message_request: Some(list) });
    let mut answers = reflection::server_reflection_client::ServerReflectionClient::new(channel)
        .server_reflection_info(asked)
        .await
        .unwrap()
        .into_inner();
    assert!(format!("{:?}", answers.message().await).contains("ergo.v1.ArbiterService"));

    let mut run = Run::open(&server, open("secret-name")).await;
    run.tick(frame().spawn("guard", 0..5).despawn([9])).await;
    run.tick(frame().set(1, "sees_fire", 1.0)).await;
    let names = [
        "ergo_agents",
        "ergo_worlds",
        "ergo_tick_seconds_count",
        "ergo_switches_total",
        "ergo_problems_total{kind=\"no_such_agent\"}",
    ];
    assert_eq!(names.map(|name| server.metric(name)), [5.0, 1.0, 2.0, 6.0, 1.0]);
    assert!(!server.http("GET /metrics", "").1.contains("secret-name"));
    assert_eq!([server.http("GET /healthz", "").0, server.http("GET /readyz", "").0], [200, 200]);
}
