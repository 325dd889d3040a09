//! The calls other than Run.

use std::sync::{Arc, Mutex, RwLock};

use ergo_proto::in_process::{Run, Service};
use ergo_proto::refusal::Refusal;
use ergo_proto::v1 as proto;
use prost::Message;

use super::errors::CallError;
use super::run::LeanRun;
use super::worlds::{Kept, Place, Shared};
use crate::engine::{Catalog, VersionedPlan, World};
use crate::plan::{EXAMPLE_PLANS, Plan, PlanLimits, check_name};
use crate::protocol::{FrameLimits, inspection, reply};

/// The service with nothing of the server in it.
pub(super) struct Lean(Arc<Shared>);

impl Service for Lean {
    fn call(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        Ok(self.answer(method, request)?)
    }

    fn run(&self) -> Result<Box<dyn Run>, Refusal> {
        Ok(Box::new(LeanRun { shared: self.0.clone(), opened: None }))
    }
}

impl Lean {
    pub fn new(limits: FrameLimits) -> Lean {
        let mut catalog = Catalog::new();
        for plan in EXAMPLE_PLANS.iter().flat_map(|(file_name, text)| Plan::parse(text, file_name)) {
            catalog.add(plan);
        }
        Lean(Arc::new(Shared { worlds: Mutex::default(), catalog: RwLock::new(catalog), limits }))
    }

    fn answer(&self, method: &str, request: &[u8]) -> Result<Vec<u8>, CallError> {
        Ok(match method {
            "PutPlan" => self.put_plan(Message::decode(request)?)?.encode_to_vec(),
            "GetPlan" => self.get_plan(Message::decode(request)?)?.encode_to_vec(),
            "ListPlans" => {
                let plans = reply::versions(self.0.catalog.read()?.latest_versions());
                proto::ListPlansResponse { plans }.encode_to_vec()
            }
            "DeletePlan" => self.delete_plan(Message::decode(request)?)?.encode_to_vec(),
            "Explain" => self.explain(Message::decode(request)?)?.encode_to_vec(),
            "ListWorlds" => proto::ListWorldsResponse { worlds: self.0.list()?, ..Default::default() }.encode_to_vec(),
            "DeleteWorld" => self.delete_world(Message::decode(request)?)?.encode_to_vec(),
            "ExportWorld" => self.export(Message::decode(request)?)?.encode_to_vec(),
            "ImportWorld" => self.import(Message::decode(request)?)?.encode_to_vec(),
            _ => return Err(CallError::NoCall(method.to_owned())),
        })
    }

    fn find(&self, name: &str, version: u64) -> Result<VersionedPlan, CallError> {
        self.0.catalog.read()?.find(name, version).ok_or_else(|| CallError::NoPlan(name.to_owned(), version))
    }

    fn put_plan(&self, request: proto::PutPlanRequest) -> Result<proto::PutPlanResponse, CallError> {
        let plan = Plan::from_source(&inspection::source(request), &PlanLimits::default())?;
        let (name, warnings) = (plan.name().to_owned(), plan.warnings().iter().map(ToString::to_string).collect());
        let version = self.0.catalog.write()?.add(plan);
        Ok(proto::PutPlanResponse { plan: Some(reply::plan_info(&self.find(&name, version)?)), warnings })
    }

    fn get_plan(&self, request: proto::GetPlanRequest) -> Result<proto::GetPlanResponse, CallError> {
        let wanted = request.plan.unwrap_or_default();
        Ok(inspection::plan(&self.find(&wanted.name, wanted.version)?))
    }

    fn delete_plan(&self, proto::DeletePlanRequest { name }: proto::DeletePlanRequest) -> Result<(), CallError> {
        self.find(&name, 0)?;
        if let Some(user) = self.0.list()?.into_iter().find(|world| world.plans.iter().any(|plan| plan.name == name)) {
            return Err(CallError::PlanInUse { world: user.name, plan: name });
        }
        self.0.catalog.write()?.remove(&name);
        Ok(())
    }

    fn explain(
        &self,
        proto::ExplainRequest { world, agent, tick, with_steps, label }: proto::ExplainRequest,
    ) -> Result<proto::ExplainResponse, CallError> {
        if tick != 0 || with_steps || !label.is_empty() {
            return Err(CallError::NeedsInspector);
        }
        let explanation = self.0.visit(&world, |world| world.explain(agent))?;
        Ok(inspection::explanation(agent, &explanation.ok_or(CallError::NoAgent(world, agent))?))
    }

    fn delete_world(&self, request: proto::DeleteWorldRequest) -> Result<(), CallError> {
        self.0.worlds.lock()?.remove(&request.world).ok_or(CallError::NoWorld(request.world))?.take();
        Ok(())
    }

    fn export(&self, request: proto::ExportWorldRequest) -> Result<proto::ExportWorldResponse, CallError> {
        self.0.visit(&request.world, |world| proto::ExportWorldResponse {
            chunk: world.save().into(),
            next_tick: world.latest_tick() + 1,
        })
    }

    fn import(&self, request: proto::ImportWorldRequest) -> Result<proto::ImportWorldResponse, CallError> {
        let proto::ImportWorldRequest { world: name, replace, chunk } = request;
        check_name("world", &name, PlanLimits::default().name_bytes)?;
        let mut world = World::load(&chunk)?;
        if world.agent_count() > self.0.limits.max_agents {
            return Err(CallError::SaveHasTooManyAgents(self.0.limits.max_agents));
        }
        let mut worlds = self.0.worlds.lock()?;
        match worlds.get(&name) {
            Some(_) if !replace => return Err(CallError::WorldExists(name)),
            Some(replaced) => _ = replaced.take(),
            None => {}
        }
        let mut catalog = self.0.catalog.write()?;
        let versions: Vec<u64> = world.plans().map(|plan| catalog.add_saved(plan)).collect();
        world.renumber_plans(versions);
        let kept = Kept { world, ephemeral: false, connected: false };
        let response = proto::ImportWorldResponse { world: Some(kept.info(&name)) };
        worlds.insert(name, Place::new(kept));
        Ok(response)
    }
}
