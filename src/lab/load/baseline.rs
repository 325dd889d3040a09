//! A tonic server that decodes each frame, decides nothing, and repeats a reply that the real server gave.

use std::time::{Duration, Instant};

use bytes::Bytes;
use ergo_client::proto::run_request::Request as Asked;
use ergo_client::proto::run_response::Response as Answer;
use ergo_client::proto::{Batch, Decisions, Frame, GetUsageRequest, GetUsageResponse, Opened, RunRequest, RunResponse};
use ergo_proto::revision::REVISION;
use ergo_proto::sparse::LastReply;
use prost::Message;
use tokio::net::TcpListener;
use tokio_stream::StreamExt;
use tonic::codegen::BoxStream;
use tonic::server::{Grpc, StreamingService, UnaryService};
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Streaming};
use tonic_prost::ProstCodec;

use super::job::Job;
use crate::protocol::reply::plan_info;

type Ready<T> = std::future::Ready<Result<Response<T>, tonic::Status>>;

/// A frame that tells the baseline what to reply from now on. The reply travels as if it were an imported agent.
pub(super) fn lesson(job: &Job, batches: Vec<Batch>, reply: &Decisions) -> Frame {
    let plans = job.plans.iter().map(plan_info).collect();
    Frame {
        plans: job.plan_versions(),
        batches,
        import_agents: vec![Decisions { plans, ..reply.clone() }.encode_to_vec().into()],
        ..Frame::default()
    }
}

pub(crate) async fn serve_baseline(listener: TcpListener) -> anyhow::Result<()> {
    let run = async |request: axum::extract::Request| {
        Grpc::new(ProstCodec::default()).max_decoding_message_size(usize::MAX).streaming(Bare, request).await
    };
    let usage = async |request: axum::extract::Request| Grpc::new(ProstCodec::default()).unary(Bare, request).await;
    let routes = axum::Router::new()
        .route("/ergo.v1.ArbiterService/Run", axum::routing::post(run))
        .route("/ergo.v1.ArbiterService/GetUsage", axum::routing::post(usage));
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    Ok(crate::server::grpc_builder()
        .max_concurrent_streams(None)
        .add_routes(routes.into())
        .serve_with_incoming(incoming)
        .await?)
}

struct Bare;

impl UnaryService<GetUsageRequest> for Bare {
    type Response = GetUsageResponse;
    type Future = Ready<GetUsageResponse>;

    fn call(&mut self, _: Request<GetUsageRequest>) -> Self::Future {
        std::future::ready(Ok(Response::new(crate::server::usage())))
    }
}

impl StreamingService<RunRequest> for Bare {
    type Response = RunResponse;
    type ResponseStream = BoxStream<RunResponse>;
    type Future = Ready<Self::ResponseStream>;

    fn call(&mut self, request: Request<Streaming<RunRequest>>) -> Self::Future {
        let mut pretence =
            Pretence { is_sparse: false, reply: Decisions::default(), durable_tick: 0, durable_at: Instant::now() };
        let replies = request.into_inner().map(move |request| {
            let response = match request?.request {
                Some(Asked::Frame(frame)) => Answer::Decisions(pretence.answer(&frame)?),
                Some(Asked::Open(open)) => {
                    pretence.is_sparse = open.sparse_decisions;
                    Answer::Opened(Opened { ephemeral: open.ephemeral, revision: REVISION, ..Opened::default() })
                }
                None => return Err(tonic::Status::invalid_argument("an empty request")),
            };
            Ok(RunResponse { response: Some(response) })
        });
        std::future::ready(Ok(Response::new(Box::pin(replies))))
    }
}

struct Pretence {
    is_sparse: bool,
    reply: Decisions,
    durable_tick: u64,
    durable_at: Instant,
}

impl Pretence {
    fn answer(&mut self, frame: &Frame) -> Result<Decisions, tonic::Status> {
        // As often as the real server, so that the client keeps as many frames.
        if self.durable_at.elapsed() >= Duration::from_secs(1) {
            (self.durable_tick, self.durable_at) = (frame.tick - 1, Instant::now());
        }
        let reply = match frame.import_agents.first() {
            Some(lesson) => self.learn(lesson.clone()).map_err(|it| tonic::Status::from_error(it.into()))?,
            None => self.reply.clone(),
        };
        Ok(Decisions { tick: frame.tick, durable_tick: self.durable_tick, ..reply })
    }

    /// Returns the reply whole. Its repeats take the form that the real server would give them.
    fn learn(&mut self, lesson: Bytes) -> Result<Decisions, prost::DecodeError> {
        let whole = Decisions::decode(lesson)?;
        self.reply = Decisions { tick: whole.tick + 1, plans: Vec::new(), ..whole.clone() };
        if self.is_sparse {
            let mut last = LastReply::default();
            last.narrow(&mut whole.clone());
            last.narrow(&mut self.reply);
        }
        Ok(whole)
    }
}
