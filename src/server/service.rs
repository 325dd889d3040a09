//! The gRPC calls: who may make each, and where it goes.

use std::sync::Arc;

use ergo_client::proto;
use tonic::codegen::BoxStream;
use tonic::{Request, Response, Status, Streaming};

use super::auth::{Role, require};
use super::wire::{self, ArbiterService, Requests};
use super::{Context, metrics, peers, plan_refusal, worlds};
use crate::engine::VersionedPlan;
use crate::plan::{Plan, no_such_plan};
use crate::store::{Origin, StoreError};

const PAGE_SIZE: usize = 1000;
const FILE_NAME_BYTES: usize = 1024;

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub(super) struct Service(pub Arc<Context>);

#[tonic::async_trait]
impl ArbiterService for Service {
    type WatchStream = BoxStream<proto::WatchResponse>;
    type RunStream = worlds::Outflow<proto::RunResponse>;
    type ExportWorldStream = BoxStream<proto::ExportWorldResponse>;

    async fn put_plan(&self, request: Request<proto::PutPlanRequest>) -> Reply<proto::PutPlanResponse> {
        require(&request, Role::Manage)?;
        let proto::PutPlanRequest { source, file_name } = request.into_inner();
        if file_name.len() > FILE_NAME_BYTES {
            return Err(Status::invalid_argument(format!("the file name is longer than {FILE_NAME_BYTES} bytes")));
        }
        let file_name = if file_name.is_empty() { "plan.toml" } else { &file_name };
        let plan =
            tokio::task::block_in_place(|| Plan::parse_within(&source, file_name, &self.0.settings.plan_limits()));
        let plan = Arc::new(plan.map_err(|error| plan_refusal(&error))?);
        let warnings = plan.warnings().iter().map(ToString::to_string).collect();
        let version = self.0.library.put(plan.clone(), Origin::Call).await?;
        Ok(Response::new(proto::PutPlanResponse {
            plan: Some(wire::plan_info(&VersionedPlan { plan, version })),
            warnings,
        }))
    }

    async fn get_plan(&self, request: Request<proto::GetPlanRequest>) -> Reply<proto::GetPlanResponse> {
        require(&request, Role::Read)?;
        let wanted = request.into_inner().plan.unwrap_or_default();
        let plan = self.0.plan(&wanted.name, wanted.version).await?;
        Ok(Response::new(proto::GetPlanResponse {
            plan: Some(wire::plan_info(&plan)),
            source: plan.plan.source().to_owned(),
            file_name: plan.plan.file_name().to_owned(),
        }))
    }

    async fn list_plans(&self, request: Request<proto::ListPlansRequest>) -> Reply<proto::ListPlansResponse> {
        require(&request, Role::Read)?;
        Ok(Response::new(proto::ListPlansResponse { plans: wire::versions(self.0.library.refresh().await?) }))
    }

    async fn delete_plan(&self, request: Request<proto::DeletePlanRequest>) -> Reply<proto::DeletePlanResponse> {
        require(&request, Role::Manage)?;
        let name = request.into_inner().name;
        if name.contains('\0') {
            return Err(Status::not_found(no_such_plan(&name, 0)));
        }
        if let Some(world) = self.0.worlds.user_of(&name) {
            return Err(StoreError::plan_in_use(&name, &world).into());
        }
        self.0.library.delete(&name).await?;
        Ok(Response::new(proto::DeletePlanResponse {}))
    }

    async fn run(&self, request: Request<Streaming<proto::RunRequest>>) -> Reply<Self::RunStream> {
        require(&request, Role::Play)?;
        worlds::accept(&self.0, Requests::of(request, self.0.settings.max_message_bytes.0)?).map(Response::new)
    }

    async fn explain(&self, request: Request<proto::ExplainRequest>) -> Reply<proto::ExplainResponse> {
        require(&request, Role::Read)?;
        let proto::ExplainRequest { world, agent } = request.get_ref();
        self.0.check_stored_name(world)?;
        if let Some(reply) =
            peers::forward(&self.0, &request, world, async |mut peer, request| peer.explain(request).await).await
        {
            return reply;
        }
        worlds::explain(&self.0, world, *agent).await.map(Response::new)
    }

    async fn delete_world(&self, request: Request<proto::DeleteWorldRequest>) -> Reply<proto::DeleteWorldResponse> {
        require(&request, Role::Manage)?;
        let proto::DeleteWorldRequest { world, lease } = request.get_ref();
        self.0.check_stored_name(world)?;
        if let Some(reply) =
            peers::forward(&self.0, &request, world, async |mut peer, request| peer.delete_world(request).await).await
        {
            return reply;
        }
        worlds::delete(&self.0, world, *lease).await?;
        Ok(Response::new(proto::DeleteWorldResponse {}))
    }

    async fn list_worlds(&self, request: Request<proto::ListWorldsRequest>) -> Reply<proto::ListWorldsResponse> {
        require(&request, Role::Read)?;
        let proto::ListWorldsRequest { page_size, page_token } = request.get_ref();
        if page_token.contains('\0') {
            return Err(Status::invalid_argument("the page token is not one that this server gave"));
        }
        let page_size = if *page_size == 0 { PAGE_SIZE } else { PAGE_SIZE.min(*page_size as usize) };
        let mut records = self.0.store.worlds_after(page_token, page_size + 1).await?;
        let next_page_token =
            if records.len() > page_size { records[page_size - 1].name.clone() } else { String::new() };
        records.truncate(page_size);
        let mut remote = peers::worlds_elsewhere(&self.0, &request, &records).await;
        let worlds = records.into_iter().map(|record| {
            let live = if record.owner == self.0.own_address() {
                self.0.worlds.info(&record.name)
            } else {
                remote.remove(&record.name)
            };
            live.unwrap_or_else(|| wire::world_info(record))
        });
        Ok(Response::new(proto::ListWorldsResponse { worlds: worlds.collect(), next_page_token }))
    }

    async fn export_world(&self, request: Request<proto::ExportWorldRequest>) -> Reply<Self::ExportWorldStream> {
        require(&request, Role::Read)?;
        let world = &request.get_ref().world;
        self.0.check_stored_name(world)?;
        if let Some(reply) =
            peers::forward(&self.0, &request, world, async |mut peer, request| peer.export_world(request).await).await
        {
            return reply.map(boxed);
        }
        let chunks = worlds::export(&self.0, world).await?;
        Ok(Response::new(Box::pin(tokio_stream::iter(chunks.map(Ok)))))
    }

    async fn import_world(
        &self,
        request: Request<Streaming<proto::ImportWorldRequest>>,
    ) -> Reply<proto::ImportWorldResponse> {
        let role = require(&request, Role::Play)?;
        let world = worlds::import(&self.0, request.into_inner(), role).await?;
        Ok(Response::new(proto::ImportWorldResponse { world: Some(world) }))
    }

    async fn watch(&self, request: Request<proto::WatchRequest>) -> Reply<Self::WatchStream> {
        require(&request, Role::Read)?;
        let proto::WatchRequest { world, agent } = request.get_ref();
        self.0.check_stored_name(world)?;
        if let Some(reply) =
            peers::forward(&self.0, &request, world, async |mut peer, request| peer.watch(request).await).await
        {
            return reply.map(boxed);
        }
        Ok(Response::new(Box::pin(worlds::watch(&self.0, world, *agent).await?)))
    }

    async fn survey(&self, request: Request<proto::SurveyRequest>) -> Reply<proto::SurveyResponse> {
        require(&request, Role::Read)?;
        let world = &request.get_ref().world;
        self.0.check_stored_name(world)?;
        if let Some(reply) =
            peers::forward(&self.0, &request, world, async |mut peer, request| peer.survey(request).await).await
        {
            return reply;
        }
        worlds::survey(&self.0, world).await.map(Response::new)
    }

    async fn get_usage(&self, request: Request<proto::GetUsageRequest>) -> Reply<proto::GetUsageResponse> {
        require(&request, Role::Read)?;
        Ok(Response::new(metrics::usage()))
    }
}

fn boxed<T: Send + 'static>(reply: Response<Streaming<T>>) -> Response<BoxStream<T>> {
    Response::new(Box::pin(reply.into_inner()))
}
