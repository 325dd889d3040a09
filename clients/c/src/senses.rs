//! What a game tells a world: senses and signals. It all collects for the next frame, and nothing here waits.

use ergo_client::{SignalKind, Ticket, Value};

use crate::arena::ErgoText;
use crate::error::{ErgoCode, Failure, Outcome};
use crate::handles::ErgoHandle;
use crate::input::{list, optional_text, text};
use crate::open_world::{ErgoDecision, with_world};
use crate::values::ErgoValue;

#[repr(i32)]
#[expect(dead_code, reason = "it names the protocol's numbers in the header")]
pub enum ErgoSignal {
    /// Holds until CALM, or until the drive reaches its goal.
    Urgent = 1,
    Calm = 2,
    GoalReached = 3,
    /// The world disturbed the drive, whose goal is still wanted.
    Interrupted = 4,
    /// The goal is no longer wanted.
    Cancelled = 5,
    ActionDone = 6,
    ActionFailed = 7,
}

fn signal_kind(signal: i32) -> Outcome<SignalKind> {
    let kind = SignalKind::try_from(signal).ok().filter(|kind| *kind != SignalKind::Unspecified);
    kind.ok_or_else(|| Failure::Misuse(format!("{signal} is no ErgoSignal")))
}

/// Sets one agent's sense, which keeps its value until it is set again. Booleans are 0 and 1.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set(world: ErgoHandle, agent: u64, sense: ErgoText, value: f32) -> ErgoCode {
    with_world(world, |world| Ok(world.set(agent, text(&sense, "sense")?, value)?))
}

/// As ergo_world_set(), with one of the sense's named values.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_name(world: ErgoHandle, agent: u64, sense: ErgoText, value: ErgoText) -> ErgoCode {
    with_world(world, |world| Ok(world.set(agent, text(&sense, "sense")?, text(&value, "value")?)?))
}

/// As ergo_world_set(), for a sense that holds an id. 0 is nobody.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_id(world: ErgoHandle, agent: u64, sense: ErgoText, id: u64) -> ErgoCode {
    with_world(world, |world| Ok(world.set_id(agent, text(&sense, "sense")?, id)?))
}

/// Makes an event true for one tick, and sets these of its fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_event(
    world: ErgoHandle,
    agent: u64,
    event: ErgoText,
    fields: *const ErgoValue,
    count: usize,
) -> ErgoCode {
    with_world(world, |world| {
        // SAFETY: the header asks for `count` of them.
        let fields = unsafe { list(fields, count, "fields") }?;
        Ok(world.event(
            agent,
            text(&event, "event")?,
            fields.iter().map(ErgoValue::read).collect::<Outcome<Vec<_>>>()?,
        )?)
    })
}

/// Sets a sense that plans have under `[world]`, for every agent.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_world(world: ErgoHandle, sense: ErgoText, value: f32) -> ErgoCode {
    with_world(world, |world| Ok(world.set_world(text(&sense, "sense")?, value)?))
}

/// Sets a sense for all of a plan's agents, in the order of ergo_world_agents(). If the sense has named values, each
/// number must be the index of one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_set_floats(
    world: ErgoHandle,
    plan: ErgoText,
    sense: ErgoText,
    values: *const f32,
    count: usize,
) -> ErgoCode {
    with_world(world, |world| {
        // SAFETY: the header asks for `count` of them.
        let values = unsafe { list(values, count, "values") }?;
        Ok(world.set_floats(text(&plan, "plan")?, text(&sense, "sense")?, values)?)
    })
}

/// As ergo_world_set_floats(), in a quarter of the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_set_bools(
    world: ErgoHandle,
    plan: ErgoText,
    sense: ErgoText,
    values: *const bool,
    count: usize,
) -> ErgoCode {
    with_world(world, |world| {
        // SAFETY: the header asks for `count` of them.
        let values = unsafe { list(values.cast::<u8>(), count, "values") }?;
        Ok(world.set_bytes(text(&plan, "plan")?, text(&sense, "sense")?, values)?)
    })
}

/// As ergo_world_set_floats(), with the names of values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_set_names(
    world: ErgoHandle,
    plan: ErgoText,
    sense: ErgoText,
    values: *const ErgoText,
    count: usize,
) -> ErgoCode {
    with_world(world, |world| {
        // SAFETY: the header asks for `count` of them.
        let values = unsafe { list(values, count, "values") }?;
        let names = values.iter().map(|name| text(name, "a value")).collect::<Outcome<Vec<_>>>()?;
        Ok(world.set_names(text(&plan, "plan")?, text(&sense, "sense")?, &names)?)
    })
}

/// As ergo_world_set_floats(), for a sense that holds ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_set_ids(
    world: ErgoHandle,
    plan: ErgoText,
    sense: ErgoText,
    ids: *const u64,
    count: usize,
) -> ErgoCode {
    with_world(world, |world| {
        // SAFETY: the header asks for `count` of them.
        let ids = unsafe { list(ids, count, "ids") }?;
        Ok(world.set_ids(text(&plan, "plan")?, text(&sense, "sense")?, ids)?)
    })
}

/// As ergo_world_set_floats(), with one id for all.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_all_id(world: ErgoHandle, plan: ErgoText, sense: ErgoText, id: u64) -> ErgoCode {
    with_world(world, |world| Ok(world.set_all(text(&plan, "plan")?, text(&sense, "sense")?, Value::Id(id))?))
}

/// As ergo_world_set_floats(), with one number for all.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_all(world: ErgoHandle, plan: ErgoText, sense: ErgoText, value: f32) -> ErgoCode {
    with_world(world, |world| Ok(world.set_all(text(&plan, "plan")?, text(&sense, "sense")?, value)?))
}

/// As ergo_world_set_floats(), with one named value for all.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_all_name(
    world: ErgoHandle,
    plan: ErgoText,
    sense: ErgoText,
    value: ErgoText,
) -> ErgoCode {
    with_world(world, |world| {
        Ok(world.set_all(text(&plan, "plan")?, text(&sense, "sense")?, text(&value, "value")?)?)
    })
}

/// Gives an ErgoSignal to the drive of the agent's latest decision in the main layer. An agent that is not running has none.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_signal(world: ErgoHandle, agent: u64, signal: i32) -> ErgoCode {
    with_world(world, |world| Ok(world.signal(agent, signal_kind(signal)?)?))
}

/// Gives an ErgoSignal to a drive by name.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_signal_drive(world: ErgoHandle, agent: u64, drive: ErgoText, signal: i32) -> ErgoCode {
    with_world(world, |world| Ok(world.signal_drive(agent, text(&drive, "drive")?, signal_kind(signal)?)?))
}

/// Gives an ErgoSignal for a decision, however many ticks ago. Once its drive has left that action, a result is skipped,
/// with a notice, and cannot complete the next. For an agent that is gone, it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_signal_for(world: ErgoHandle, decision: Option<&ErgoDecision>, signal: i32) -> ErgoCode {
    with_world(world, |world| {
        let ErgoDecision { agent, tick, drive, .. } =
            decision.ok_or_else(|| Failure::Misuse("`decision` is null".to_owned()))?;
        let drive = optional_text(drive, "decision->drive")?.unwrap_or_default().to_owned();
        Ok(world.signal_for(&Ticket { agent: *agent, drive, tick: *tick }, signal_kind(signal)?)?)
    })
}
