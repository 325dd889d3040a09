//! What a game reads from a world. Nothing here waits.

use std::mem::MaybeUninit;

use ergo_client::{Decision, Error, World};
use foldhash::HashMap;

use crate::arena::{Arena, ErgoText};
use crate::error::{ErgoCode, Outcome, guarded};
use crate::handles::ErgoHandle;
use crate::input::{output, text};
use crate::open_world::{ErgoDecision, Views, find, with_world};
use crate::records::{self, ErgoPlan};

#[repr(i32)]
pub enum ErgoStatus {
    /// No tick has decided the agent yet, or there is no such agent.
    Undecided = 0,
    #[expect(dead_code, reason = "it names the protocol's number in the header")]
    Running = 1,
    /// No drive could run on this tick.
    #[expect(dead_code, reason = "it names the protocol's number in the header")]
    Idle = 2,
    /// The plan has ended for this agent.
    #[expect(dead_code, reason = "it names the protocol's number in the header")]
    Finished = 3,
}

/// It lasts until the same function is next called for the same world, so a loop over it may change the world.
#[repr(C)]
pub struct ErgoDecisions {
    pub items: *const ErgoDecision,
    pub count: usize,
}

/// A plan's agents. Both arrays last until the world's next spawn, despawn, tick, poll or close.
#[repr(C)]
pub struct ErgoAgents {
    pub ids: *const u64,
    /// Each indexes the behaviours of ergo_world_plan(), or is UINT16_MAX for an agent not yet decided.
    pub behaviours: *const u16,
    pub count: usize,
}

fn with_views(world: ErgoHandle, call: impl FnOnce(&World, &mut Views) -> Outcome) -> ErgoCode {
    guarded(|| {
        let open = find(world)?;
        call(&*open.world.lock()?, &mut *open.views.lock()?)
    })
}

impl Views {
    fn name(&mut self, name: &str) -> ErgoText {
        self.names.get(name).copied().unwrap_or_else(|| {
            let text = self.arena.text(name);
            self.names.insert(name.to_owned(), text);
            text
        })
    }

    fn list<'w>(
        &mut self,
        number: usize,
        decisions: impl Iterator<Item = Decision<'w>>,
        list: &mut MaybeUninit<ErgoDecisions>,
    ) -> Outcome {
        // Many agents share a few behaviours, and an address is quicker to look up than two names.
        let mut names_at = HashMap::default();
        let mut items = std::mem::take(&mut self.lists[number]);
        items.clear();
        for decision in decisions {
            let names = names_at.entry((decision.drive.as_ptr(), decision.action.as_ptr()));
            items.push(describe(
                decision,
                *names.or_insert_with(|| [self.name(decision.drive), self.name(decision.action)]),
            ));
        }
        list.write(ErgoDecisions { items: items.as_ptr(), count: items.len() });
        self.lists[number] = items;
        Ok(())
    }
}

fn describe(Decision { agent, tick, status, started, .. }: Decision, [drive, action]: [ErgoText; 2]) -> ErgoDecision {
    ErgoDecision { agent, tick, drive, action, status: status.into(), started }
}

/// What every agent should do, apart from those that no tick has decided yet.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_decisions(world: ErgoHandle, list: Option<&mut MaybeUninit<ErgoDecisions>>) -> ErgoCode {
    with_views(world, |world, views| views.list(0, world.decisions(), output(list, "list")?))
}

/// The decisions whose action begins on the latest tick. The agents of a resumed or loaded world are under way already,
/// so read ergo_world_decisions() once, after its first tick.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_started(world: ErgoHandle, list: Option<&mut MaybeUninit<ErgoDecisions>>) -> ErgoCode {
    with_views(world, |world, views| views.list(1, world.started(), output(list, "list")?))
}

/// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or finished, or
/// has been despawned since. Read them before those that start.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_stopped(world: ErgoHandle, list: Option<&mut MaybeUninit<ErgoDecisions>>) -> ErgoCode {
    with_views(world, |world, views| views.list(2, world.stopped(), output(list, "list")?))
}

/// What one agent should do.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_decision(
    world: ErgoHandle,
    agent: u64,
    decision: Option<&mut MaybeUninit<ErgoDecision>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        let (drive, action, status) = (ErgoText::EMPTY, ErgoText::EMPTY, ErgoStatus::Undecided as i32);
        output(decision, "decision")?.write(match world.decision(agent) {
            Some(decision) => describe(decision, [views.name(decision.drive), views.name(decision.action)]),
            None => ErgoDecision { agent, tick: 0, drive, action, status, started: false },
        });
        Ok(())
    })
}

/// An agent's plan, whose name lasts as long as the world, and its position in that plan's arrays.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_position(
    world: ErgoHandle,
    agent: u64,
    plan: Option<&mut MaybeUninit<ErgoText>>,
    position: Option<&mut MaybeUninit<usize>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        let (plan, position) = (output(plan, "plan")?, output(position, "position")?);
        let found = world.position(agent).ok_or_else(|| Error::Mistake(format!("there is no agent {agent}")))?;
        plan.write(views.name(found.0));
        position.write(found.1);
        Ok(())
    })
}

/// The version of a plan that made the latest decisions. It lasts until this function gives another version, and its
/// `memory` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_plan(
    world: ErgoHandle,
    name: ErgoText,
    plan: Option<&mut MaybeUninit<ErgoPlan>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        let (name, plan) = (text(&name, "name")?, output(plan, "plan")?);
        let info =
            world.plan(name).ok_or_else(|| Error::Mistake(format!("this world has not fetched the plan {name:?}")))?;
        if views.plans.get(name).is_none_or(|(known, _)| known.version != info.version) {
            let mut arena = Arena::default();
            views.plans.insert(name.to_owned(), (records::plan(info, &[], &mut arena), arena));
        }
        plan.write(views.plans[name].0);
        Ok(())
    })
}

/// A plan's agents and their decisions, in the order of its arrays.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_agents(
    world: ErgoHandle,
    plan: ErgoText,
    agents: Option<&mut MaybeUninit<ErgoAgents>>,
) -> ErgoCode {
    with_world(world, |world| {
        let plan = text(&plan, "plan")?;
        let (ids, behaviours) = (world.agents(plan), world.behaviours(plan).as_ptr());
        output(agents, "agents")?.write(ErgoAgents { ids: ids.as_ptr(), behaviours, count: ids.len() });
        Ok(())
    })
}
