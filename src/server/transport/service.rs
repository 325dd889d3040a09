//! The gRPC calls: who may make each, and where it goes.

use std::sync::Arc;

use ergo_proto::server::arbiter_service_server::ArbiterService;
use ergo_proto::v1 as proto;
use tokio::time::Instant;
use tokio_stream::{Stream, StreamExt};
use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status, Streaming};

use super::auth::{Gate, require};
use super::framing::Requests;
use super::grant::Role;
use super::peers::{Peer, Peers};
use super::status::from_transport;
use crate::engine::VersionedPlan;
use crate::plan::{Plan, quoted};
use crate::protocol::{inspection, reply};
use crate::server::error::ServerError;
use crate::server::host::{Call, stored_world_info};
use crate::server::inquiry::Inquiry;
use crate::server::runtime::run_long;
use crate::server::runtime::{Context, past, transfer, usage, worlds};
use crate::store::{Origin, StoreError};

const PAGE_SIZE: usize = 1000;
const FILE_NAME_BYTES: usize = 1024;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    pub context: Arc<Context>,
    pub gate: Arc<Gate>,
    /// The other servers of a shared store.
    pub peers: Option<Arc<Peers>>,
}

impl Service {
    /// Checks the caller. Then gives the answer of the replica that has the world, or `None` if this one should answer.
    async fn ask_owner<T: Clone, R, F: Future<Output = Reply<R>>>(
        &self,
        request: &Request<T>,
        (role, world): (Role, &str),
        call: impl FnOnce(Peer, Request<T>) -> F,
    ) -> Result<Option<Response<R>>, Status> {
        require(request, role)?.grant.allowance.check_world(world)?;
        self.context.check_stored_name(world)?;
        let Some(peers) = &self.peers else { return Ok(None) };
        // The store alone can delete a world, but only its replica can say how it is now.
        peers.forward(&self.context, request, (world, role == Role::Read), call).await.transpose()
    }
}

#[tonic::async_trait]
impl ArbiterService for Service {
    type WatchStream = BoxStream<proto::WatchResponse>;
    type InspectStream = BoxStream<proto::InspectResponse>;
    type RunStream = BoxStream<ergo_proto::outbound::Outbound>;
    type ExportWorldStream = BoxStream<proto::ExportWorldResponse>;

    async fn put_plan(&self, request: Request<proto::PutPlanRequest>) -> Reply<proto::PutPlanResponse> {
        let pass = require(&request, Role::Manage)?;
        let source = inspection::source(request.into_inner());
        if source.file_name.len() > FILE_NAME_BYTES {
            return Err(Status::invalid_argument(format!("the file name is longer than {FILE_NAME_BYTES} bytes")));
        }
        let plan = run_long(|| Plan::from_source(&source, &self.context.settings.plan_limits()));
        let plan = Arc::new(plan.map_err(ServerError::BadPlan)?);
        pass.grant.allowance.check_plan(plan.name())?;
        let warnings = plan.warnings().iter().map(ToString::to_string).collect();
        let version = self.context.plans.put(plan.clone(), Origin::Call).await?;
        Ok(Response::new(proto::PutPlanResponse {
            plan: Some(reply::plan_info(&VersionedPlan { plan, version })),
            warnings,
        }))
    }

    async fn get_plan(&self, request: Request<proto::GetPlanRequest>) -> Reply<proto::GetPlanResponse> {
        let pass = require(&request, Role::Read)?;
        let wanted = request.into_inner().plan.unwrap_or_default();
        pass.grant.allowance.check_plan(&wanted.name)?;
        Ok(Response::new(inspection::plan(&self.context.plan(&wanted.name, wanted.version).await?)))
    }

    async fn list_plans(&self, request: Request<proto::ListPlansRequest>) -> Reply<proto::ListPlansResponse> {
        let pass = require(&request, Role::Read)?;
        let mut plans = self.context.plans.refresh().await?;
        plans.retain(|(name, _)| pass.grant.allowance.plans.has(name));
        Ok(Response::new(proto::ListPlansResponse { plans: reply::versions(plans) }))
    }

    async fn delete_plan(&self, request: Request<proto::DeletePlanRequest>) -> Reply<proto::DeletePlanResponse> {
        let (pass, name) = (require(&request, Role::Manage)?, request.into_inner().name);
        pass.grant.allowance.check_plan(&name)?;
        if name.contains('\0') {
            return Err(ServerError::NoPlan { name, version: 0 }.into());
        }
        let deleted = match self.context.worlds.user_of(&name) {
            Some(world) => Err(StoreError::plan_in_use(&name, &world)),
            None => self.context.plans.delete(&name).await,
        };
        deleted.map_err(|error| match error {
            // The world may be another game's.
            StoreError::InUse(_) if pass.grant.allowance.worlds.0.is_some() => {
                StoreError::InUse(format!("a world uses the plan {}", quoted(&name)))
            }
            error => error,
        })?;
        Ok(Response::new(proto::DeletePlanResponse {}))
    }

    async fn run(&self, request: Request<Streaming<proto::RunRequest>>) -> Reply<Self::RunStream> {
        let pass = require(&request, Role::Play)?;
        let (grant, requests) = (pass.grant.clone(), Requests::of(request, self.context.settings.max_message_bytes.0)?);
        let allowance = grant.allowance.clone();
        let requests = self.gate.guard(pass, requests).then(move |request| {
            let wait = grant.pace.as_ref().map(|pace| pace.count(Instant::now())).filter(|wait| !wait.is_zero());
            async move {
                if let Some(wait) = wait {
                    tokio::time::sleep(wait).await;
                }
                request.map_err(from_transport)
            }
        });
        Ok(streamed(worlds::run(&self.context, Box::pin(requests), allowance)?))
    }

    async fn explain(&self, request: Request<proto::ExplainRequest>) -> Reply<proto::ExplainResponse> {
        let proto::ExplainRequest { world, agent, tick, with_steps, label } = request.get_ref();
        if let Some(reply) =
            self.ask_owner(&request, (Role::Read, world), async |mut peer, request| peer.explain(request).await).await?
        {
            return Ok(reply);
        }
        if *tick == 0 && !with_steps && label.is_empty() {
            return Ok(Response::new(worlds::explain(&self.context, world, *agent).await?));
        }
        let (pass, mut explanation) =
            (require(&request, Role::Read)?, past::explain(&self.context, request.into_inner()).await?);
        // Their reasons quote the plan's text.
        explanation.steps.retain(|_| pass.grant.allowance.plans.has(&explanation.plan));
        Ok(Response::new(explanation))
    }

    async fn delete_world(&self, request: Request<proto::DeleteWorldRequest>) -> Reply<proto::DeleteWorldResponse> {
        let proto::DeleteWorldRequest { world, lease } = request.get_ref();
        if let Some(reply) = self
            .ask_owner(&request, (Role::Manage, world), async |mut peer, request| peer.delete_world(request).await)
            .await?
        {
            return Ok(reply);
        }
        worlds::call(&self.context, world, Call::Delete { lease: *lease }).await?;
        Ok(Response::new(proto::DeleteWorldResponse {}))
    }

    async fn list_worlds(&self, request: Request<proto::ListWorldsRequest>) -> Reply<proto::ListWorldsResponse> {
        let pass = require(&request, Role::Read)?;
        let proto::ListWorldsRequest { page_size, page_token } = request.get_ref();
        if page_token.contains('\0') {
            return Err(Status::invalid_argument("the page token is not one that this server gave"));
        }
        let page_size = if *page_size == 0 { PAGE_SIZE } else { PAGE_SIZE.min(*page_size as usize) };
        let names = &pass.grant.allowance.worlds;
        // Even a page's token must not give away another's world.
        let most = if names.0.is_some() { usize::MAX } else { page_size + 1 };
        let mut records = self.context.store.worlds_after(page_token, most).await?;
        records.retain(|record| names.has(&record.name));
        let next_page_token =
            if records.len() > page_size { records[page_size - 1].name.clone() } else { String::new() };
        records.truncate(page_size);
        let mut remote = match &self.peers {
            Some(peers) => peers.worlds_elsewhere(&self.context, &request, &records).await,
            None => Default::default(),
        };
        let worlds = records.into_iter().map(|record| {
            let live = if record.owner == self.context.hosts.own_name {
                self.context.worlds.info(&record.name)
            } else {
                remote.remove(&record.name)
            };
            live.unwrap_or_else(|| stored_world_info(record))
        });
        Ok(Response::new(proto::ListWorldsResponse { worlds: worlds.collect(), next_page_token }))
    }

    async fn export_world(&self, request: Request<proto::ExportWorldRequest>) -> Reply<Self::ExportWorldStream> {
        let proto::ExportWorldRequest { world, lease } = request.get_ref();
        if let Some(reply) = self
            .ask_owner(&request, (Role::Read, world), async |mut peer, request| peer.export_world(request).await)
            .await?
        {
            return Ok(reply.map(|stream| Box::pin(stream) as _));
        }
        let chunks = transfer::export(&self.context, world, *lease).await?;
        Ok(Response::new(Box::pin(tokio_stream::iter(chunks.map(Ok)))))
    }

    async fn import_world(
        &self,
        request: Request<Streaming<proto::ImportWorldRequest>>,
    ) -> Reply<proto::ImportWorldResponse> {
        let grant = require(&request, Role::Play)?.grant;
        let parts = request.into_inner().map(|part| part.map_err(from_transport));
        let world = transfer::import(&self.context, parts, &grant.allowance, grant.role >= Role::Manage).await?;
        Ok(Response::new(proto::ImportWorldResponse { world: Some(world) }))
    }

    async fn watch(&self, request: Request<proto::WatchRequest>) -> Reply<Self::WatchStream> {
        let proto::WatchRequest { world, agent } = request.get_ref();
        if let Some(reply) =
            self.ask_owner(&request, (Role::Read, world), async |mut peer, request| peer.watch(request).await).await?
        {
            return Ok(reply.map(|stream| Box::pin(stream) as _));
        }
        let (agent, sightings) = (*agent, worlds::watch(&self.context, world, *agent, false).await?);
        let samples = streamed(sightings.map(move |it| it.map(|it| inspection::sample(agent, &it.trace, it.skipped))));
        Ok(Response::new(Box::pin(self.gate.guard(require(&request, Role::Read)?, samples.into_inner()))))
    }

    async fn inspect(&self, request: Request<proto::InspectRequest>) -> Reply<Self::InspectStream> {
        let proto::InspectRequest { world, question } = request.get_ref();
        if let Some(reply) =
            self.ask_owner(&request, (Role::Read, world), async |mut peer, request| peer.inspect(request).await).await?
        {
            return Ok(reply.map(|stream| Box::pin(stream) as _));
        }
        let pass = require(&request, Role::Read)?;
        let inquiry =
            Inquiry { context: self.context.clone(), world: world.clone(), allowance: pass.grant.allowance.clone() };
        let answers = inquiry.answer(question).await?.map(|line| line.map(|answer| proto::InspectResponse { answer }));
        Ok(Response::new(Box::pin(self.gate.guard(pass, streamed(answers).into_inner()))))
    }

    async fn survey(&self, request: Request<proto::SurveyRequest>) -> Reply<proto::SurveyResponse> {
        let world = &request.get_ref().world;
        if let Some(reply) =
            self.ask_owner(&request, (Role::Read, world), async |mut peer, request| peer.survey(request).await).await?
        {
            return Ok(reply);
        }
        Ok(Response::new(worlds::survey(&self.context, world).await?))
    }

    async fn get_usage(&self, request: Request<proto::GetUsageRequest>) -> Reply<proto::GetUsageResponse> {
        require(&request, Role::Read)?;
        Ok(Response::new(usage()))
    }
}

fn streamed<T>(replies: impl Stream<Item = Result<T, ServerError>> + Send + 'static) -> Response<BoxStream<T>> {
    Response::new(Box::pin(replies.map(|reply| reply.map_err(Status::from))))
}
