//! Ids, arguments, messages, layers, pausing and moves, on the wire.

use ergo_client::proto::*;

use crate::harness::Server;
use crate::saves::RECORDING;
use crate::wire::*;

const HOUND: &str = include_str!("../../clients/conformance/plans/hound-1.toml");

async fn with_hound(settings: &[&str]) -> Server {
    let server = Server::start(settings);
    server.client().await.put_plan(HOUND, "hound.toml").await.unwrap();
    server
}

fn numbers(numbers: &[u32]) -> bytes::Bytes {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Three hounds in the dark, of whom the last is hit by 77.
fn hit() -> Frame {
    frame().spawn("hound", 1..=3).set(3, "hit", 1.0).set(3, "hit.damage", 5.0).with(|frame| {
        frame.agents[0].ids.insert("hit.by".into(), 77);
        frame.world.insert("dark".into(), 1.0);
    })
}

fn argument(name: &str, value: argument::Value) -> Argument {
    Argument { name: name.into(), value: Some(value) }
}

#[tokio::test]
async fn rows_and_arrays_say_the_same() {
    use argument::Value::{Id, Number, Text};

    let server = with_hound(&[]).await;
    let simple = Run::open(&server, open("rows")).await.tick(hit()).await;
    assert_eq!(rows(&simple), "1:doze* 2:doze* 3:stalk*");
    assert_eq!(simple.agents[2].arguments, [argument("target", Id(77))]);
    let voices = Vec::from_iter(simple.layers.iter().map(|it| (it.agent, &*it.layer, it.arguments.clone())));
    let howl = |agent, line: &str| (agent, "voice", vec![argument("line", Text(line.into()))]);
    assert_eq!(voices, [howl(1, "moon"), howl(2, "moon"), howl(3, "rage")]);
    let arguments = vec![argument("at", Id(77)), argument("loudness", Number(2.5))];
    assert_eq!(simple.emitted, [Emitted { agent: 3, name: "yelp".into(), arguments }]);

    let mut run = Run::open(&server, Open { pack_emitted: true, ..open("arrays") }).await;
    let by = Column { sense: "hit.by".into(), ids: ids([77]), ..Column::default() };
    let columns =
        [bools("hit", &[1]), floats("hit.damage", &[5.0]), by].map(|it| Column { positions: numbers(&[2]), ..it });
    let packed = run.tick(Frame { agents: vec![], ..hit() }.batch("hound", 1..=3, &columns)).await;
    assert!(packed.agents.is_empty() && packed.layers.is_empty() && packed.emitted.is_empty());
    assert_eq!(batch_actions(&packed, &packed.plans[0]), "doze doze stalk");
    let texts = |bytes: &[u8]| {
        Vec::from_iter(bytes.as_chunks().0.iter().map(|it| &*packed.texts[u32::from_le_bytes(*it) as usize]))
    };
    let target =
        ArgumentColumn { name: "target".into(), positions: numbers(&[2]), ids: ids([77]), ..Default::default() };
    assert_eq!(packed.batches[0].arguments, [target]);
    assert_eq!(texts(&packed.batches[0].layers[0].arguments[0].texts), ["moon", "moon", "rage"]);
    let sent = packed.packed_emitted.as_ref().unwrap();
    assert_eq!((&sent.agents, texts(&sent.names), &sent.arguments[0].ids), (&ids([3]), vec!["yelp"], &ids([77])));

    let done = SignalBatch { agents: ids([1, 3]), kind: SignalKind::ActionDone.into(), drive: "howl".into(), tick: 1 };
    let next = run.tick(frame().same("hound", &[]).with(|frame| frame.signal_batches.push(done))).await;
    assert_eq!(next.batches[0].layers[0].started, [1, 0, 1][..]);
}

#[tokio::test]
async fn an_exported_agent_comes_again_after_a_kill() {
    let mut server = with_hound(&["checkpoint_interval=20ms"]).await;
    let mut run = Run::open(&server, leased("w", 5, OpenMode::Fresh)).await;
    run.tick(hit()).await;
    let leaving = frame().at(2).set(1, "hit", 1.0).with(|frame| frame.export_agents = vec![3, 9]);
    let first = run.tick(leaving.clone()).await;
    assert_eq!((first.exported_agents[1].len(), first.emitted.len()), (0, 1));
    while run.tick(leaving.clone()).await.durable_tick < 2 {}

    server.restart();
    let again = Run::open(&server, leased("w", 5, OpenMode::Resume)).await.tick(leaving).await;
    assert!(again.retry);
    assert_eq!((&again.exported_agents, &again.emitted), (&first.exported_agents, &first.emitted));

    let mut other = Run::open(&server, open("other")).await;
    let bytes = &again.exported_agents[0];
    let cut = other.rejected(frame().with(|frame| frame.import_agents.push(bytes.slice(..bytes.len() - 1)))).await;
    assert_eq!(cut.reason(), RejectReason::Malformed);
    assert_eq!(rows(&other.tick(frame().with(|frame| frame.import_agents.push(bytes.clone()))).await), "3:stalk");
}

#[tokio::test]
async fn an_event_waits_for_a_paused_agent_through_an_array_of_zeros() {
    let server = with_hound(&[]).await;
    let mut run = Run::open(&server, open("w")).await;
    run.tick(frame().spawn("hound", [1, 2]).with(|frame| frame.pause.push(1))).await;
    let hits = |values: [u8; 2]| frame().batch("hound", [1, 2], &[bools("hit", &values)]);
    let mut yelps = Vec::new();
    for frame in [hits([1, 1]), hits([0, 0]), hits([0, 0]).with(|frame| frame.resume.push(1)), hits([0, 0])] {
        yelps.push(Vec::from_iter(run.tick(frame).await.emitted.iter().map(|it| it.agent)));
    }
    assert_eq!(yelps, [vec![2], vec![], vec![1], vec![]]);
}

#[tokio::test]
async fn a_reply_is_held_to_its_limit_with_all_that_it_could_carry() {
    let server = with_hound(&["max_message_bytes=1MiB"]).await;
    let mut run = Run::open(&server, open("w")).await;
    let crowd = |plan| frame().spawn(plan, 0..20_000).batch(plan, 0..20_000, &[]);
    let refused = run.rejected(crowd("hound")).await;
    assert!(refused.reason() == RejectReason::OverLimit && refused.message.contains("every message"), "{refused:?}");
    run.tick(crowd("guard")).await;
    let refused = run.rejected(frame().with(|frame| frame.export_agents = (0..20_000).collect())).await;
    assert!(refused.message.contains("export fewer agents"), "{refused:?}");
    let names = (0..2000).map(|number| (format!("{number:050}"), 1.0));
    let refused = run.rejected(frame().same("guard", &[]).with(|frame| frame.world.extend(names))).await;
    assert!(refused.message.contains("the names of the world's senses"), "{refused:?}");
}

#[tokio::test]
async fn watch_survey_explain_and_a_replay_follow_layers_pauses_and_moves() {
    let mut server = with_hound(&RECORDING).await;
    let mut run = Run::open(&server, open("match")).await;
    run.tick(hit()).await;
    let request = WatchRequest { world: "match".into(), agent: 3 };
    let mut samples = stub(&server).await.watch(request).await.unwrap().into_inner();
    let leaving = run.tick(frame().with(|frame| (frame.pause, frame.export_agents) = (vec![1], vec![2]))).await;
    let state = samples.message().await.unwrap().unwrap().state.unwrap();
    assert_eq!((state.ids["grudge"], &*state.layers[0].action), (77, "howl"));

    let survey = stub(&server).await.survey(SurveyRequest { world: "match".into() }).await.unwrap().into_inner();
    let howling = survey.layer_headcounts.iter().map(|it| (it.behaviour.clone().unwrap().action, it.agents));
    assert_eq!((survey.paused, Vec::from_iter(howling)), (1, vec![("howl".to_owned(), 2)]));
    let said = server.cli(&["explain", "match", "3"]).succeeded();
    assert!(["stalk", "77", "voice", "rage"].iter().all(|word| said.contains(word)), "{said}");

    let replan = vec![Spawn { plan: "guard".into(), agents: vec![3] }];
    run.tick(Frame { import_agents: leaving.exported_agents, resume: vec![1], replan, ..frame() }).await;
    run.close().await;
    server.stop().await;
    let replayed = server.cli(&["replay", "recordings/match-1.ergorec"]).succeeded();
    assert_eq!(replayed, "3 ticks replayed: every decision is as recorded\n");
}
