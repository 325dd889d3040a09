//! A Run stream with nothing between the test and the protocol, and short ways to write frames.

use ergo_client::proto::arbiter_service_client::ArbiterServiceClient;
use ergo_client::proto::run_request::Request;
use ergo_client::proto::run_response::Response;
use ergo_client::proto::*;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Channel;
use tonic::{Code, Streaming};

use crate::harness::{PATIENCE, Server};

pub async fn stub(server: &Server) -> ArbiterServiceClient<Channel> {
    ArbiterServiceClient::new(server.client().await.channel()).max_decoding_message_size(usize::MAX)
}

pub struct Run {
    requests: Option<mpsc::UnboundedSender<RunRequest>>,
    responses: Streaming<RunResponse>,
    pub opened: Opened,
}

pub fn open(world: &str) -> Open {
    Open { world: world.to_owned(), ..Open::default() }
}

pub fn leased(world: &str, lease: u64, mode: OpenMode) -> Open {
    Open { lease, mode: mode.into(), ..open(world) }
}

impl Run {
    pub async fn call(mut stub: ArbiterServiceClient<Channel>) -> Result<Run, tonic::Status> {
        let (requests, outgoing) = mpsc::unbounded_channel();
        let responses = stub.run(UnboundedReceiverStream::new(outgoing)).await?.into_inner();
        Ok(Run { requests: Some(requests), responses, opened: Opened::default() })
    }

    pub async fn try_open(server: &Server, open: Open) -> Result<Run, tonic::Status> {
        let mut run = Run::call(stub(server).await).await?;
        run.send(Request::Open(open));
        let Some(Response::Opened(opened)) = run.next().await? else { panic!("no Opened") };
        Ok(Run { opened, ..run })
    }

    pub async fn open(server: &Server, open: Open) -> Run {
        Run::try_open(server, open).await.unwrap()
    }

    pub async fn refused(server: &Server, open: Open) -> tonic::Status {
        Run::try_open(server, open).await.map(|run| run.opened).unwrap_err()
    }

    pub fn send(&self, request: Request) {
        _ = self.requests.as_ref().unwrap().send(RunRequest { request: Some(request) });
    }

    pub async fn next(&mut self) -> Result<Option<Response>, tonic::Status> {
        Ok(tokio::time::timeout(PATIENCE, self.responses.message()).await.unwrap()?.map(|it| it.response.unwrap()))
    }

    pub async fn tick(&mut self, frame: Frame) -> Decisions {
        self.send(Request::Frame(frame));
        match self.next().await {
            Ok(Some(Response::Decisions(decisions))) => decisions,
            other => panic!("expected Decisions, got {other:?}"),
        }
    }

    pub async fn rejected(&mut self, frame: Frame) -> Rejected {
        self.send(Request::Frame(frame));
        match self.next().await {
            Ok(Some(Response::Rejected(rejected))) => rejected,
            other => panic!("expected Rejected, got {other:?}"),
        }
    }

    /// Reads to the end of the stream.
    pub async fn ending(&mut self) -> tonic::Status {
        loop {
            match self.next().await {
                Ok(Some(_)) => {}
                Ok(None) => return tonic::Status::ok(""),
                Err(status) => return status,
            }
        }
    }

    pub async fn close(mut self) {
        self.requests = None;
        assert_eq!(self.ending().await.code(), Code::Ok);
    }
}

pub fn ids(agents: impl IntoIterator<Item = u64>) -> bytes::Bytes {
    agents.into_iter().flat_map(u64::to_le_bytes).collect()
}

pub fn floats(sense: &str, values: &[f32]) -> Column {
    Column {
        sense: sense.to_owned(),
        floats: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        ..Column::default()
    }
}

pub fn bools(sense: &str, values: &[u8]) -> Column {
    Column { sense: sense.to_owned(), bools: values.to_vec().into(), ..Column::default() }
}

pub fn frame() -> Frame {
    Frame::default()
}

pub trait Build: Sized {
    fn with(self, change: impl FnOnce(&mut Frame)) -> Frame;

    fn at(self, tick: u64) -> Frame {
        self.with(|frame| frame.tick = tick)
    }

    fn version(self, plan: &str, version: u64) -> Frame {
        self.with(|frame| frame.plans.push(PlanVersion { name: plan.to_owned(), version, ..Default::default() }))
    }

    fn spawn(self, plan: &str, agents: impl IntoIterator<Item = u64>) -> Frame {
        self.with(|frame| frame.spawn.push(Spawn { plan: plan.to_owned(), agents: agents.into_iter().collect() }))
    }

    fn despawn(self, agents: impl IntoIterator<Item = u64>) -> Frame {
        self.with(|frame| frame.despawn.extend(agents))
    }

    fn set(self, agent: u64, sense: &str, value: f32) -> Frame {
        self.with(|frame| {
            frame.agents.push(AgentSenses { agent, senses: [(sense.to_owned(), value)].into(), ..Default::default() })
        })
    }

    fn batch(self, plan: &str, agents: impl IntoIterator<Item = u64>, columns: &[Column]) -> Frame {
        self.with(|frame| {
            frame.batches.push(Batch {
                plan: plan.to_owned(),
                agents: ids(agents),
                same_agents: false,
                columns: columns.to_vec(),
            })
        })
    }

    fn same(self, plan: &str, columns: &[Column]) -> Frame {
        self.with(|frame| {
            frame.batches.push(Batch {
                plan: plan.to_owned(),
                same_agents: true,
                columns: columns.to_vec(),
                ..Batch::default()
            })
        })
    }

    fn signal(self, agent: u64, kind: SignalKind, drive: &str) -> Frame {
        self.with(|frame| frame.signals.push(Signal { agent, kind: kind.into(), drive: drive.to_owned(), tick: 0 }))
    }
}

impl Build for Frame {
    fn with(mut self, change: impl FnOnce(&mut Frame)) -> Frame {
        change(&mut self);
        self
    }
}

/// Each row as `id:action`, with a `*` if it starts.
pub fn rows(decisions: &Decisions) -> String {
    let row = |it: &Decision| format!("{}:{}{}", it.agent, it.action, if it.started { "*" } else { "" });
    decisions.agents.iter().map(row).collect::<Vec<_>>().join(" ")
}

/// The first batch's actions, with the status in place of one where there is none.
pub fn batch_actions(decisions: &Decisions, plan: &PlanInfo) -> String {
    let behaviours = decisions.batches[0]
        .behaviours
        .as_chunks()
        .0
        .iter()
        .map(|it| &plan.behaviours[usize::from(u16::from_le_bytes(*it))]);
    behaviours
        .map(|it| if it.action.is_empty() { it.status().as_str_name() } else { &it.action })
        .collect::<Vec<_>>()
        .join(" ")
}

/// Leaves out what depends on the stream or on the disk, and not on the world.
pub fn essence(decisions: Decisions) -> Decisions {
    Decisions {
        durable_tick: 0,
        retry: false,
        plans: vec![],
        newer_plans: vec![],
        newer_plan_details: vec![],
        ..decisions
    }
}
