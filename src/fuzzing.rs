//! What the targets in `fuzz/` do with their input. The tests run the same over `fuzz/seeds`, where every find is kept.

use std::sync::LazyLock;

use ergo_proto::v1::{self as proto, run_request::Request};
use prost::Message;

use crate::engine::{
    Batch, Catalog, Column, Frame, Precision, Signal, SignalKind, Values, World, most_agent_bytes, seal, survey, trace,
};
use crate::plan::tools::{coverage, lap_to_toml, to_mermaid};
use crate::plan::{EXAMPLE_PLANS, Plan};
use crate::protocol::read_frame;
use crate::protocol::recording::outcome;

/// Ticks on with every kind of signal, and reads all that can be read.
fn exercise(world: &mut World, catalog: &Catalog) {
    use SignalKind::*;

    for kind in [ActionDone, ActionFailed, Urgent, ActionDone, Interrupted, GoalReached, Cancelled] {
        let agents: Vec<u64> = world.agents_by_plan().flat_map(|(_, agents)| agents).take(4).collect();
        let mut frame = Frame::new();
        for agent in agents {
            assert!(trace(&world.directory(), agent).is_some());
            frame.signal(Signal::new(agent, kind));
        }
        survey(&world.directory());
        outcome(world.tick(&frame, catalog).expect("a frame of signals is never rejected"));
    }
    World::load(&world.save()).expect("what was saved can be loaded");
}

fn run_alone(plan: Plan) {
    let (name, mut catalog, mut world) = (plan.name().to_owned(), Catalog::new(), World::new(0, 0));
    let senses = plan.senses().to_vec();
    to_mermaid(&plan);
    coverage::parts(&plan);
    catalog.add(plan);
    let mut frame = Frame::new();
    frame.spawn(&name, &[1, 2]).senses(2, senses.iter().map(|sense| (sense.name.as_str(), 1.0)));
    world.tick(&frame, &catalog).expect("a plan that compiles can run");
    exercise(&mut world, &catalog);
}

/// A TOML plan is refused, or runs. After each form feed comes a file that it may use: `1`, `2` and so on.
pub fn plan(bytes: &[u8]) {
    let files: Vec<&[u8]> = bytes.split(|byte| *byte == b'\x0c').collect();
    let read = |path: &str| {
        let file = path.parse().ok().and_then(|number: usize| files.get(number));
        file.map(|file| file.to_vec()).ok_or(std::io::ErrorKind::NotFound.into())
    };
    let plan = Plan::from_bytes_with(files[0], "fuzz.toml", read);
    plan.map_or_else(|error| assert!(!error.to_string().is_empty()), run_alone);
}

/// A .lap plan is refused, or runs and converts to the same plan.
pub fn lap(bytes: &[u8]) {
    if let Ok(plan) = Plan::from_bytes(bytes, "fuzz.lap") {
        let converted = Plan::parse(&lap_to_toml(&plan), "fuzz.toml").expect("a conversion compiles");
        assert_eq!((converted.senses(), converted.behaviours()), (plan.senses(), plan.behaviours()));
        assert_eq!(converted.program.tests(), plan.program.tests());
        run_alone(plan);
    }
}

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog::new();
    let other_guard = EXAMPLE_PLANS[0].1.replace("\"antelope\"", "\"guard\"");
    let boss = include_str!("../plans/characters/boss.toml");
    let other_boss = include_str!("../plans/characters/town_guard.toml").replace("town_guard", "boss");
    let hound = include_str!("../tests/fixtures/format-2/golden/hound.toml");
    for text in EXAMPLE_PLANS.iter().map(|(_, text)| *text).chain([&other_guard, boss, &other_boss, hound]) {
        catalog.add(Plan::parse(text, "").expect("the example plans compile"));
    }
    catalog
});

/// Requests, each after its length in two bytes. A twin gets each as prost reads it, and must agree.
pub fn frames(mut bytes: &[u8]) {
    let (mut world, mut twin) = (World::new(0, 0), World::new(0, 0));
    while let Some((length, rest)) = bytes.split_first_chunk() {
        let request;
        (request, bytes) = rest.split_at(usize::from(u16::from_le_bytes(*length)).min(rest.len()));
        let Ok(Ok(frame)) = read_frame(request, &[], 1000) else { continue };
        let by_prost = decode_with_prost(request);
        if let Some(message) = &by_prost {
            assert_read_as_prost_does(message);
        }
        let Ok(checked) = world.check(&frame, |name, version| CATALOG.find(name, version)) else { continue };
        let estimates = (!checked.retry)
            .then(|| [Precision::Exact, Precision::UpperBound].map(|it| world.estimate_size(&frame, &checked, it)));
        let decisions = world.apply(&frame, checked);
        let (rows, decided) = (decisions.agents().len(), outcome(decisions));
        if let Some(estimates) = estimates {
            let [exact, bound] = estimates
                .map(|parts| parts.iter().fold((0, 0), |sum, part| (sum.0 + part.agents, sum.1 + part.unbatched())));
            assert!(exact == (world.agent_count(), rows) && bound.0 >= exact.0 && bound.1 >= exact.1);
        }

        // prost keeps one value for each key of a map, which loses an earlier value to a later NaN.
        match by_prost.as_ref().filter(|_| decided.problem_count == 0) {
            Some(message) => {
                let theirs = twin.tick(&frame_from(message), &CATALOG).map(|it| outcome(it).encode_to_vec());
                assert_eq!(theirs, Ok(decided.encode_to_vec()));
            }
            None => twin = World::load(&world.save()).expect("what was saved can be loaded"),
        }
    }
    exercise(&mut world, &CATALOG);
}

fn decode_with_prost(request: &[u8]) -> Option<proto::Frame> {
    match proto::RunRequest::decode(request).ok()?.request? {
        Request::Frame(frame) => Some(frame),
        Request::Open(_) => None,
    }
}

/// Field by field, whether or not a field makes a difference to this world.
fn assert_read_as_prost_does(message: &proto::Frame) {
    let bytes = proto::RunRequest { request: Some(Request::Frame(message.clone())) }.encode_to_vec();
    let theirs = decode_with_prost(&bytes).expect("prost reads what it writes");
    let ours =
        read_frame(&bytes, &[], usize::MAX).expect("prost writes protobuf").expect("the frame was read once already");
    // As text, since a NaN is not equal to itself.
    assert_eq!(format!("{ours:?}"), format!("{:?}", frame_from(&theirs)));
}

/// The frame that a message means, with no use of our own reader. The patterns name every field, so a new one does
/// not compile until it is compared too.
fn frame_from(message: &proto::Frame) -> Frame<'_> {
    let proto::Frame {
        tick,
        labels,
        plans,
        export_agents,
        despawn,
        spawn,
        import_agents,
        replan,
        pause,
        resume,
        world,
        batches,
        agents,
        signals,
        signal_batches,
        unanswered,
    } = message;
    let mut frame = Frame::new();
    frame.unanswered = *unanswered;
    frame.for_tick(*tick);
    for proto::PlanVersion { name, version, keep_running, digest } in plans {
        frame.digests.extend((*digest != 0).then_some(((name.as_str(), *version), *digest)));
        if *keep_running {
            frame.reload(name, *version)
        } else {
            frame.use_plan(name, *version)
        };
    }
    let lists = [&mut frame.export, &mut frame.despawn, &mut frame.pause, &mut frame.resume];
    for (list, agents) in lists.into_iter().zip([export_agents, despawn, pause, resume]) {
        list.extend((!agents.is_empty()).then(|| agents.into()));
    }
    for (list, parts) in [(&mut frame.spawn, spawn), (&mut frame.replan, replan)] {
        list.extend(parts.iter().map(|proto::Spawn { plan, agents }| (plan.as_str(), agents.into())));
    }
    import_agents.iter().for_each(|agent| _ = frame.import(agent));
    labels.iter().for_each(|proto::Label { agent, text }| _ = frame.label(*agent, text));
    world.iter().for_each(|(sense, value)| _ = frame.world(sense, *value));
    for proto::Batch { plan, agents, same_agents, columns } in batches {
        let batch = if *same_agents { Batch::same_agents(plan) } else { Batch::from_id_bytes(plan, agents) };
        frame.batch(columns.iter().map(column_from).fold(batch, Batch::column));
    }
    for proto::AgentSenses { agent, senses, ids } in agents {
        let senses = senses.iter().map(|(sense, value)| (sense.as_str(), *value));
        frame.row(*agent, senses, ids.iter().map(|(sense, id)| (sense.as_str(), *id)));
    }
    let single = signals.iter().map(|proto::Signal { agent, kind, drive, tick }| (*agent, kind, drive, tick));
    let packed = signal_batches.iter().flat_map(|proto::SignalBatch { agents, kind, drive, tick }| {
        agents.as_chunks().0.iter().map(move |agent| (u64::from_le_bytes(*agent), kind, drive, tick))
    });
    for (agent, kind, drive, tick) in single.chain(packed) {
        let known = (1..).zip(SignalKind::ALL).find(|(number, _)| number == kind).map(|(_, kind)| kind);
        frame.signal(Signal::of_any_kind(agent, known.ok_or(*kind)).drive(drive).answering(*tick));
    }
    frame
}

fn column_from(proto::Column { sense, floats, bools, ids, positions, bits }: &proto::Column) -> Column<'_> {
    let values = match (&bools[..], &ids[..], &bits[..]) {
        ([], [], []) => Values::Floats(floats[..].into()),
        (bools, [], []) => Values::Bools(bools),
        (_, ids, []) => Values::Ids(ids.into()),
        (.., bits) => Values::Bits(bits),
    };
    Column { sense, values, positions: Some(&positions[..]).filter(|it| !it.is_empty()) }
}

/// An exported agent less its checksum. It is refused, or runs, is saved and moves on.
pub fn agent(bytes: &[u8]) {
    let (mut sealed, mut world) = (bytes.to_vec(), World::new(0, 20));
    seal(&mut sealed);
    if world.tick(Frame::new().import(&sealed), &CATALOG).map(outcome).is_ok() {
        World::load(&world.save()).expect("what was saved can be loaded");
        let agents: Vec<u64> = world.agents_by_plan().flat_map(|(_, agents)| agents).collect();
        let exported = world
            .tick(Frame::new().export(&agents), &CATALOG)
            .expect("an export is never rejected")
            .exported()
            .concat();
        assert!(world.plans().all(|it| exported.len() <= most_agent_bytes(&it.plan)));
        world
            .tick(Frame::new().import(&exported).resume(&agents), &CATALOG)
            .expect("what was exported can be imported");
        exercise(&mut world, &CATALOG);
    }
}

/// A checkpoint less its checksum, which is added so that the reader behind it is reached.
pub fn checkpoint(bytes: &[u8]) {
    let mut sealed = bytes.to_vec();
    seal(&mut sealed);
    if let Ok(mut world) = World::load(&sealed) {
        let tick = world.latest_tick();
        outcome(world.tick(Frame::new().for_tick(tick), &CATALOG).expect("a retry is never rejected"));
        exercise(&mut world, &CATALOG);
        let names: Vec<String> = world.plans().map(|plan| plan.plan.name().to_owned()).collect();
        names.iter().for_each(|name| _ = world.tick(Frame::new().use_plan(name, 0), &CATALOG).map(outcome));
    }
}

#[cfg(test)]
mod tests {
    use super::proto;

    #[test]
    fn rows_that_are_alike_or_nearly_so_are_read_as_prost_reads_them() {
        let (mut rng, long) = (fastrand::Rng::with_seed(1), "n".repeat(130));
        let shapes: [&[&str]; 7] =
            [&["a", "b"], &["a", "b"], &["a", "bb"], &["a"], &["a", "b", "c"], &["", "a"], &[&long]];
        let row = |_| {
            let names = rng.choice(shapes).unwrap().iter().map(|name| name.to_string());
            let senses = names.map(|name| (name, rng.choice([0.0, -0.0, 1.5, f32::NAN]).unwrap())).collect();
            let ids = (rng.u8(..9) == 0).then(|| ("foe".to_owned(), 7)).into_iter().collect();
            proto::AgentSenses { agent: rng.choice([0, 1, u64::MAX]).unwrap(), senses, ids }
        };
        super::assert_read_as_prost_does(&proto::Frame { agents: (0..500).map(row).collect(), ..Default::default() });
    }

    #[test]
    fn a_frame_with_every_field_is_read_as_prost_reads_it() {
        let (name, none) = (|name: &str| name.to_owned(), bytes::Bytes::new);
        let column = |sense| proto::Column { sense: name(sense), ..Default::default() };
        let columns = vec![
            proto::Column { floats: vec![1, 2, 3, 4].into(), ..column("f") },
            proto::Column { bools: vec![5].into(), ..column("b") },
            proto::Column { ids: vec![6; 8].into(), positions: vec![0; 4].into(), ..column("i") },
        ];
        let (senses, ids) = ([(name("y"), 1.5), (name("x"), f32::NAN)].into(), [(name("foe"), u64::MAX)].into());
        super::assert_read_as_prost_does(&proto::Frame {
            tick: 6,
            unanswered: 3,
            plans: [false, true]
                .map(|keep_running| proto::PlanVersion { name: name("p"), version: 7, keep_running, digest: 9 })
                .into(),
            export_agents: vec![15],
            import_agents: vec![vec![16].into(), none()],
            replan: vec![proto::Spawn { plan: name("t"), agents: vec![17] }],
            pause: vec![18],
            resume: vec![19],
            labels: vec![proto::Label { agent: 23, text: name("Ann") }],
            world: [(name("hour"), 20.5), (name("dark"), 1.0)].into(),
            signal_batches: vec![proto::SignalBatch {
                agents: vec![21; 16].into(),
                kind: 6,
                drive: name("e"),
                tick: 22,
            }],
            despawn: vec![8, u64::MAX],
            spawn: vec![proto::Spawn { plan: name("q"), agents: vec![9, 10] }],
            batches: vec![
                proto::Batch { plan: name("r"), agents: vec![11; 8].into(), same_agents: false, columns },
                proto::Batch { plan: name("s"), agents: none(), same_agents: true, columns: Vec::new() },
            ],
            agents: vec![proto::AgentSenses { agent: 12, senses, ids }],
            signals: (-1..=8).map(|kind| proto::Signal { agent: 13, kind, drive: name("d"), tick: 14 }).collect(),
        });
    }

    #[test]
    fn an_exported_agent_with_any_byte_changed_is_refused_or_runs() {
        let seed = include_bytes!("../fuzz/seeds/agent/a-paused-hound");
        for (index, change) in (0..seed.len()).flat_map(|index| [1, 2, 0x80].map(|change| (index, change))) {
            let mut bytes = seed.to_vec();
            bytes[index] ^= change;
            super::agent(&bytes);
        }
    }

    #[test]
    fn every_seed_and_past_find_passes() {
        for (name, target) in [
            ("plan", super::plan as fn(&[u8])),
            ("lap", super::lap),
            ("frames", super::frames),
            ("checkpoint", super::checkpoint),
            ("agent", super::agent),
        ] {
            let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(name);
            let inputs = std::fs::read_dir(folder).unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
            assert!(inputs.inspect(|input| target(input)).count() > 0, "{name}");
        }
    }
}
