//! Messages as prost encodes them, one `NAME HEX` a line, for the C# client's codec to be checked against.
//!
//! Each response comes twice: as it is, and as `NAME+unknown`, with fields from a later protocol at every depth.

use bytes::Bytes;
use ergo_client::proto::run_request::Request;
use ergo_client::proto::run_response::Response;
use ergo_client::proto::*;
use prost::Message;
use prost::encoding::{self, DecodeContext};

/// One field of each wire type.
#[derive(Message)]
struct Unknown {
    #[prost(int64, tag = "100")]
    varint: i64,
    #[prost(double, tag = "101")]
    eight_bytes: f64,
    #[prost(string, tag = "102")]
    delimited: String,
    #[prost(group, optional, tag = "103")]
    group: Option<PlanVersion>,
    #[prost(float, tag = "536870911")]
    four_bytes: f32,
}

fn main() {
    requests();
    frames();
    moving_frames();
    run_responses();
    other_responses();
    layered_responses();
}

fn print(name: &str, bytes: &[u8]) {
    println!("{name} {}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat());
}

fn print_frame(name: &str, frame: Frame) {
    print(name, &RunRequest { request: Some(Request::Frame(frame)) }.encode_to_vec());
}

/// `nested` has the field numbers that lead to each innermost message.
fn print_response(name: &str, message: impl Message, nested: &[&[u32]]) {
    print(name, &message.encode_to_vec());
    print(&format!("{name}+unknown"), &with_unknown_fields(&message.encode_to_vec(), nested));
}

fn with_unknown_fields(mut rest: &[u8], nested: &[&[u32]]) -> Vec<u8> {
    let group = Some(guard_version());
    let unknown = Unknown { varint: -1, eight_bytes: 0.1, delimited: "later".repeat(40), group, four_bytes: 0.2 };
    let mut out = unknown.encode_to_vec();
    while !rest.is_empty() {
        let before = rest;
        let (tag, wire_type) = encoding::decode_key(&mut rest).expect("a key");
        let inner: Vec<_> = nested.iter().filter_map(|path| path.strip_prefix(&[tag])).collect();
        if inner.is_empty() {
            encoding::skip_field(wire_type, tag, &mut rest, DecodeContext::default()).expect("a field");
            out.extend(&before[..before.len() - rest.len()]);
        } else {
            let mut message = Vec::<u8>::new();
            encoding::bytes::merge(wire_type, &mut message, &mut rest, DecodeContext::default()).expect("a message");
            encoding::bytes::encode(tag, &with_unknown_fields(&message, &inner), &mut out);
        }
        out.extend(unknown.encode_to_vec());
    }
    out
}

fn guard_version() -> PlanVersion {
    PlanVersion { name: "guard".into(), version: 7, ..Default::default() }
}

fn guard() -> Option<PlanInfo> {
    let sense = |name: &str, start, choices| SenseInfo { name: name.into(), start, choices, ..Default::default() };
    Some(PlanInfo {
        name: "guard".into(),
        version: 7,
        senses: vec![
            sense("alarm", 0.0, vec![]),
            sense("range", f32::INFINITY, vec![]),
            sense("weapon", 1.0, vec!["fists".into(), "épée".into()]),
        ],
        behaviours: vec![
            Behaviour { status: Status::Idle.into(), ..Default::default() },
            Behaviour {
                status: Status::Running.into(),
                drive: "attack".into(),
                action: "chase".into(),
                ..Default::default()
            },
        ],
        ..Default::default()
    })
}

fn hound() -> Option<PlanInfo> {
    let sense = |name: &str, kind: SenseKind| SenseInfo { name: name.into(), kind: kind.into(), ..Default::default() };
    let howl =
        Behaviour { status: Status::Running.into(), drive: "d".into(), action: "howl".into(), layer: "voice".into() };
    Some(PlanInfo {
        name: "hound".into(),
        version: 1,
        senses: vec![sense("dark", SenseKind::World), sense("hit", SenseKind::Event)],
        behaviours: vec![howl],
        ids: vec![sense("prey", SenseKind::Unspecified), sense("grudge", SenseKind::Memory)],
        layers: vec!["voice".into()],
        messages: vec!["yelp".into(), "snarl".into()],
        digest: u64::MAX,
    })
}

fn index_bytes(indexes: &[u32]) -> Bytes {
    indexes.iter().flat_map(|index| index.to_le_bytes()).collect()
}

fn id_bytes(ids: &[u64]) -> Bytes {
    ids.iter().flat_map(|id| id.to_le_bytes()).collect()
}

fn requests() {
    let open = Open {
        world: "世界".into(),
        mode: OpenMode::Fresh.into(),
        seed: u64::MAX,
        tick_rate: 128,
        ephemeral: true,
        lease: 1 << 63,
        list_agents: true,
        describe_newer_plans: true,
        changes_only: true,
        pack_emitted: true,
        replay: Some(Replay { epoch: 5, answered_tick: 6, log_bytes: 256 << 20 }),
        sparse_decisions: true,
    };
    print("open", &RunRequest { request: Some(Request::Open(open)) }.encode_to_vec());
    let files = [("../b.toml".into(), "# b".into())].into();
    print(
        "put-plan",
        &PutPlanRequest { source: "# 🔥\n".repeat(30), file_name: "a.toml".into(), files }.encode_to_vec(),
    );
    print("get-plan", &GetPlanRequest { plan: Some(guard_version()) }.encode_to_vec());
    print("explain", &ExplainRequest { world: "w".into(), agent: 16_384, ..Default::default() }.encode_to_vec());
    print("export", &ExportWorldRequest { world: "w".into(), lease: 3 }.encode_to_vec());
    print(
        "import",
        &ImportWorldRequest { world: "w".into(), replace: true, chunk: (0..=255).collect() }.encode_to_vec(),
    );
}

/// Enough agents for lengths of three bytes.
fn frames() {
    let batch = |agents: &[u64], columns| {
        vec![Batch { plan: "guard".into(), agents: id_bytes(agents), same_agents: agents.is_empty(), columns }]
    };
    let mut agents: Vec<u64> = (0..5000).chain([u64::MAX]).collect();
    let bools = agents.iter().map(|agent| u8::from(*agent < 9)).collect();
    let floats = agents.iter().flat_map(|agent| (*agent as f32).to_le_bytes()).collect();
    let columns = vec![
        Column { sense: "alarm".into(), bools, ..Default::default() },
        Column { sense: "range".into(), floats, ..Default::default() },
    ];
    let spawn = vec![Spawn { plan: "guard".into(), agents: agents.clone() }];
    let batches = batch(&agents, columns);
    print_frame("frame-arrays", Frame { tick: 1, plans: vec![guard_version()], spawn, batches, ..Default::default() });

    let rows = vec![
        AgentSenses { agent: 0, senses: [("alarm".into(), 0.0), ("range".into(), -2.5)].into(), ..Default::default() },
        AgentSenses { agent: u64::MAX, senses: [("weapon".into(), 1.0)].into(), ..Default::default() },
    ];
    let signal =
        |agent, kind: SignalKind, drive: &str| Signal { agent, kind: kind.into(), drive: drive.into(), tick: 1 };
    let signals = vec![signal(3, SignalKind::ActionFailed, ""), signal(300, SignalKind::Calm, "attack")];
    let batches = batch(&[], vec![]);
    print_frame("frame-singles", Frame { tick: 2, batches, agents: rows, signals, ..Default::default() });

    let despawn = vec![agents.swap_remove(200), agents.swap_remove(0)];
    let despawning = Frame { tick: 3, despawn, batches: batch(&agents, vec![]), ..Default::default() };
    print_frame("frame-despawn", despawning.clone());
    print_frame("frame-unanswered", Frame { unanswered: 15, ..despawning });
}

/// The frame after one that spawned the hounds 1 to 4.
fn moving_frames() {
    let prey = Column { sense: "prey".into(), ids: id_bytes(&[u64::MAX, 0, 7]), ..Default::default() };
    let batch = |plan: &str, agents, columns| Batch {
        plan: plan.into(),
        agents: id_bytes(agents),
        same_agents: false,
        columns,
    };
    let (senses, ids) = ([("hit".into(), 1.0)].into(), [("grudge".into(), 1 << 63)].into());
    let frame = Frame {
        tick: 2,
        plans: vec![
            PlanVersion { name: "hound".into(), version: 2, keep_running: true, digest: u64::MAX },
            guard_version(),
        ],
        export_agents: vec![4],
        import_agents: vec![Bytes::from_static(b"agent")],
        replan: vec![Spawn { plan: "guard".into(), agents: vec![3] }],
        pause: vec![1, 300],
        resume: vec![2],
        world: [("dark".into(), 0.0), ("hour".into(), 6.5)].into(),
        batches: vec![batch("hound", &[1, 2, 300], vec![prey]), batch("guard", &[3], vec![])],
        agents: vec![AgentSenses { agent: 1, senses, ids }],
        ..Default::default()
    };
    print_frame("frame-moving", frame);
}

fn run_responses() {
    let run = |response| RunResponse { response: Some(response) };
    let populations = vec![Population { plan: guard(), agents: id_bytes(&[u64::MAX, 4]) }];
    let opened = Opened {
        tick_rate: 144,
        max_in_flight: 64,
        tick: 300,
        durable_tick: 290,
        lease: 5,
        agent_count: 2,
        ephemeral: true,
        populations,
        ..Default::default()
    };
    print_response("opened", run(Response::Opened(opened)), &[&[1, 6, 1, 3], &[1, 6, 1, 4]]);

    let batch =
        BatchDecisions { behaviours: vec![1, 0, 0, 1].into(), started: vec![1, 0].into(), ..Default::default() };
    let decisions = Decisions {
        tick: 1 << 40,
        durable_tick: 127,
        plans: guard().into_iter().collect(),
        batches: vec![batch, BatchDecisions::default()],
        agents: vec![Decision { agent: 8, ..Default::default() }],
        problems: vec![Problem { kind: ProblemKind::StaleSignal.into(), agent: u64::MAX, message: "too late".into() }],
        problem_count: 131,
        retry: true,
        newer_plans: vec![guard_version()],
        newer_plan_details: guard().into_iter().collect(),
        ..Default::default()
    };
    print_response("decisions", run(Response::Decisions(decisions)), &[&[2, 4], &[2, 6], &[2, 10, 3], &[2, 10, 4]]);

    let rejected = Rejected { reason: RejectReason::OverLimit.into(), message: "too many".into(), tick: 9 };
    print_response("rejected", run(Response::Rejected(rejected)), &[&[3]]);
}

fn other_responses() {
    let warnings = vec!["unused".into(), String::new()];
    print_response("plan-put", PutPlanResponse { plan: guard(), warnings }, &[&[1, 3], &[1, 4]]);
    let got =
        GetPlanResponse { plan: guard(), source: "text".into(), file_name: "a.toml".into(), ..Default::default() };
    print_response("plan-got", got, &[&[1, 3], &[1, 4]]);

    let (drive, action) = ("attack".to_owned(), "chase".to_owned());
    let verdict = Verdict::Suppressed.into();
    let report = DriveReport {
        name: drive.clone(),
        verdict,
        armed: true,
        urgent: true,
        activation: 1.1,
        stickiness: 3,
        ..Default::default()
    };
    let explained = ExplainResponse {
        tick: 12,
        plan: "guard".into(),
        decision: Some(Decision {
            agent: 6,
            status: Status::Running.into(),
            drive,
            action,
            started: true,
            ..Default::default()
        }),
        senses: [("alarm".into(), 0.0), ("range".into(), f32::NEG_INFINITY)].into(),
        drives: vec![report, DriveReport { verdict: 99, ..Default::default() }],
        plan_version: 7,
        ..Default::default()
    };
    print_response("explained", explained, &[&[3], &[4], &[5]]);

    print_response("exported", ExportWorldResponse { chunk: (0..=255).collect(), next_tick: 301 }, &[]);
    let world = WorldInfo { name: "w".into(), tick: 77, plans: vec![guard_version()], ..Default::default() };
    print_response("imported", ImportWorldResponse { world: Some(world) }, &[&[1, 8]]);
}

/// With ids, arguments, messages and layers.
fn layered_responses() {
    print_response("hound-got", GetPlanResponse { plan: hound(), ..Default::default() }, &[&[1, 3], &[1, 4], &[1, 5]]);

    let column =
        |name: &str, at| ArgumentColumn { name: name.into(), positions: index_bytes(at), ..Default::default() };
    let speed = ArgumentColumn { numbers: index_bytes(&[(-1.5f32).to_bits()]), ..column("speed", &[1]) };
    let to_id = ArgumentColumn { ids: id_bytes(&[u64::MAX]), ..column("to", &[1]) };
    let to_text = ArgumentColumn { texts: index_bytes(&[1]), ..column("to", &[0]) };
    let layer = |arguments, layers| BatchDecisions {
        behaviours: vec![0; 4].into(),
        started: vec![1, 0].into(),
        with_arguments: index_bytes(&[0, 1]),
        arguments,
        layers,
        ..Default::default()
    };
    let voice = layer(vec![speed.clone()], vec![]);
    let messages =
        PackedEmitted { agents: id_bytes(&[2, 2]), names: index_bytes(&[2, 0]), arguments: vec![to_id.clone()] };
    let decisions = Decisions {
        tick: 1,
        batches: vec![layer(vec![speed, to_id, to_text], vec![voice])],
        exported_agents: vec![Bytes::from_static(b"agent"), Bytes::new()],
        packed_emitted: Some(messages),
        texts: vec!["yelp".into(), "forêt".into(), "snarl".into()],
        ..Default::default()
    };
    let response = RunResponse { response: Some(Response::Decisions(decisions)) };
    print_response("decisions-layered", response, &[&[2, 4, 4], &[2, 4, 5, 4], &[2, 14, 3]]);

    let values = [argument::Value::Number(0.5), argument::Value::Id(0), argument::Value::Text(String::new())];
    let arguments =
        ["a", "b", "c"].into_iter().zip(values).map(|(name, it)| Argument { name: name.into(), value: Some(it) });
    let waiting = DriveReport { verdict: Verdict::Waiting.into(), ..Default::default() };
    let explained = ExplainResponse {
        ids: [("grudge".into(), 0), ("prey".into(), u64::MAX)].into(),
        layers: vec![Decision { layer: "voice".into(), arguments: arguments.collect(), ..Default::default() }],
        paused: true,
        drives: vec![
            DriveReport { asks_for_ticket: true, ..waiting.clone() },
            DriveReport { has_ticket: true, layer: "voice".into(), ..waiting },
        ],
        ..Default::default()
    };
    print_response("explained-layered", explained, &[&[5], &[7], &[8, 6]]);
}
