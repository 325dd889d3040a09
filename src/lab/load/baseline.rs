//! A tonic server that decodes each frame, decides nothing, and sends a reply of the usual size.

use std::time::{Duration, Instant};

use bytes::Bytes;
use ergo_client::proto::run_request::Request as Asked;
use ergo_client::proto::run_response::Response as Answer;
use ergo_client::proto::{
    BatchDecisions, Decision, Decisions, Frame, GetUsageRequest, GetUsageResponse, Opened, RunRequest, RunResponse,
    Status,
};
use tokio::net::TcpListener;
use tokio_stream::StreamExt;
use tonic::codegen::BoxStream;
use tonic::server::{Grpc, StreamingService, UnaryService};
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Streaming};
use tonic_prost::ProstCodec;

type Ready<T> = std::future::Ready<Result<Response<T>, tonic::Status>>;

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
        let mut pretence = Pretence { agents: 0, durable_tick: 0, durable_at: Instant::now() };
        let replies = request.into_inner().map(move |request| {
            let response = match request?.request {
                Some(Asked::Frame(frame)) => Answer::Decisions(pretence.answer(&frame)),
                Some(Asked::Open(open)) => Answer::Opened(Opened { ephemeral: open.ephemeral, ..Opened::default() }),
                None => return Err(tonic::Status::invalid_argument("an empty request")),
            };
            Ok(RunResponse { response: Some(response) })
        });
        std::future::ready(Ok(Response::new(Box::pin(replies))))
    }
}

struct Pretence {
    agents: usize,
    durable_tick: u64,
    durable_at: Instant,
}

impl Pretence {
    fn answer(&mut self, frame: &Frame) -> Decisions {
        // As often as the real server, so that the client keeps as many frames.
        if self.durable_at.elapsed() >= Duration::from_secs(1) {
            (self.durable_tick, self.durable_at) = (frame.tick - 1, Instant::now());
        }
        let batches = frame.batches.iter().map(|batch| {
            self.agents = if batch.same_agents { self.agents } else { batch.agents.len() / 8 };
            BatchDecisions {
                behaviours: Bytes::from(vec![0; 2 * self.agents]),
                started: Bytes::from(vec![0; self.agents]),
                ..Default::default()
            }
        });
        let row = |agent| Decision {
            agent,
            status: Status::Running.into(),
            drive: "action".to_owned(),
            action: "action".to_owned(),
            started: false,
            ..Default::default()
        };
        let (batches, agents) = (batches.collect(), frame.agents.iter().map(|senses| row(senses.agent)).collect());
        Decisions { tick: frame.tick, durable_tick: self.durable_tick, batches, agents, ..Decisions::default() }
    }
}
