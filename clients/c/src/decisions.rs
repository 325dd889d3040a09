//! What a game reads from a world. Nothing here waits.

use std::mem::MaybeUninit;

use ergo_client::{Arguments, Decision, Error, World};
use foldhash::HashMap;

use crate::arena::{Arena, ErgoText};
use crate::error::{ErgoCode, Outcome, guarded};
use crate::handles::ErgoHandle;
use crate::input::{list, optional_text, output, text};
use crate::open_world::{ErgoDecision, ErgoMessage, Views, find, with_world};
use crate::records::{self, ErgoPlan};
use crate::values::{ErgoValue, ErgoValues};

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

/// It lasts as ErgoDecisions does.
#[repr(C)]
pub struct ErgoMessages {
    pub items: *const ErgoMessage,
    pub count: usize,
}

/// It lasts as ErgoDecisions does.
#[repr(C)]
pub struct ErgoNames {
    pub items: *const ErgoText,
    pub count: usize,
}

/// A plan's agents. Both arrays last until agents next come, go or change plan, or the next tick, poll or close.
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

    /// Its `items` are null until `link`, since `values` may yet move.
    #[inline]
    fn arguments(&mut self, arguments: Arguments, values: &mut Vec<ErgoValue>) -> ErgoValues {
        for (name, value) in arguments.iter() {
            values.push(ErgoValue::new(name, value, |text| self.name(text)));
        }
        ErgoValues { count: arguments.iter().len(), ..ErgoValues::NONE }
    }

    fn list<'w>(&mut self, number: usize, decisions: impl Iterator<Item = Decision<'w>>) -> &[ErgoDecision] {
        // Many agents share a few behaviours, and an address is quicker to look up than their names.
        let mut names_at = HashMap::default();
        let (mut items, mut values) = std::mem::take(&mut self.lists[number]);
        items.clear();
        values.clear();
        for Decision { agent, tick, status, started, drive, action, layer, arguments, .. } in decisions {
            let names = names_at.entry((drive.as_ptr(), action.as_ptr()));
            let [drive, action, layer] = *names.or_insert_with(|| [drive, action, layer].map(|name| self.name(name)));
            let arguments = self.arguments(arguments, &mut values);
            items.push(ErgoDecision { agent, tick, drive, action, status: status.into(), started, layer, arguments });
        }
        link(items.iter_mut().map(|it| &mut it.arguments), &values);
        self.lists[number] = (items, values);
        &self.lists[number].0
    }
}

fn link<'a>(all: impl Iterator<Item = &'a mut ErgoValues>, mut values: &[ErgoValue]) {
    if !values.is_empty() {
        for arguments in all {
            arguments.items = values.as_ptr();
            values = &values[arguments.count..];
        }
    }
}

fn give(items: &[ErgoDecision]) -> ErgoDecisions {
    ErgoDecisions { items: items.as_ptr(), count: items.len() }
}

fn layer_name(layer: &ErgoText) -> Outcome<&str> {
    Ok(optional_text(layer, "layer")?.unwrap_or_default())
}

/// What every agent should do in a layer, apart from those that no tick has decided yet. Here and below, a null or empty
/// `layer` is the main one.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_decisions(
    world: ErgoHandle,
    layer: ErgoText,
    list: Option<&mut MaybeUninit<ErgoDecisions>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        output(list, "list")?.write(give(views.list(0, world.decisions_in(layer_name(&layer)?))));
        Ok(())
    })
}

/// The decisions whose action begins on the latest tick. The agents of a resumed or loaded world are under way already,
/// so read ergo_world_decisions() once, after its first tick.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_started(
    world: ErgoHandle,
    layer: ErgoText,
    list: Option<&mut MaybeUninit<ErgoDecisions>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        output(list, "list")?.write(give(views.list(1, world.started_in(layer_name(&layer)?))));
        Ok(())
    })
}

/// The running decisions of the tick before that ended on the latest: the agent began an action, went idle or finished, or
/// has been despawned since. Read them before those that start.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_stopped(
    world: ErgoHandle,
    layer: ErgoText,
    list: Option<&mut MaybeUninit<ErgoDecisions>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        output(list, "list")?.write(give(views.list(2, world.stopped_in(layer_name(&layer)?))));
        Ok(())
    })
}

/// What one agent should do.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_decision(
    world: ErgoHandle,
    layer: ErgoText,
    agent: u64,
    decision: Option<&mut MaybeUninit<ErgoDecision>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        let (none, status, arguments) = (ErgoText::EMPTY, ErgoStatus::Undecided as i32, ErgoValues::NONE);
        let undecided =
            ErgoDecision { agent, tick: 0, drive: none, action: none, status, started: false, layer: none, arguments };
        let (decision, found) = (output(decision, "decision")?, world.decision_in(layer_name(&layer)?, agent));
        decision.write(*views.list(3, found.into_iter()).first().unwrap_or(&undecided));
        Ok(())
    })
}

/// The latest tick's messages: by agent, and then in the order of their sending. Their agents may have gone since.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_emitted(world: ErgoHandle, list: Option<&mut MaybeUninit<ErgoMessages>>) -> ErgoCode {
    with_views(world, |world, views| {
        let (list, mut values) = (output(list, "list")?, Vec::new());
        let mut items = Vec::from_iter(world.emitted().map(|it| ErgoMessage {
            agent: it.agent,
            name: views.name(it.name),
            arguments: views.arguments(it.arguments, &mut values),
        }));
        link(items.iter_mut().map(|it| &mut it.arguments), &values);
        list.write(ErgoMessages { items: items.as_ptr(), count: items.len() });
        views.messages = (items, values);
        Ok(())
    })
}

/// Those of a plan's actions and messages that are not among `handled`, sorted. Ask at start-up, and again on
/// ERGO_NOTICE_KIND_PLAN_CHANGED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_unhandled(
    world: ErgoHandle,
    plan: ErgoText,
    handled: *const ErgoText,
    count: usize,
    names: Option<&mut MaybeUninit<ErgoNames>>,
) -> ErgoCode {
    with_views(world, |world, views| {
        // SAFETY: the header asks for `count` of them.
        let (handled, names) = (unsafe { list(handled, count, "handled") }?, output(names, "names")?);
        let handled = handled.iter().map(|name| text(name, "a name")).collect::<Outcome<Vec<_>>>()?;
        views.unhandled =
            world.unhandled(text(&plan, "plan")?, &handled)?.into_iter().map(|it| views.name(it)).collect();
        names.write(ErgoNames { items: views.unhandled.as_ptr(), count: views.unhandled.len() });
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
