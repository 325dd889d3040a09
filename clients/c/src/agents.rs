//! Agents that come, go, pause and move. It all collects for the next frame, and nothing here waits.

use std::mem::MaybeUninit;

use crate::arena::ErgoText;
use crate::error::{ErgoCode, Outcome};
use crate::handles::ErgoHandle;
use crate::input::{list, output, text};
use crate::open_world::with_world;
use crate::records::{self, ErgoBytes};

/// # Safety
/// As for `list`.
unsafe fn ids<'a>(agents: *const u64, count: usize) -> Outcome<impl Iterator<Item = u64> + 'a> {
    // SAFETY: it is the caller's promise.
    Ok(unsafe { list(agents, count, "agents") }?.iter().copied())
}

/// Adds agents, by the game's own ids, at the end of ergo_world_agents(). If any id is taken, none is added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_spawn(
    world: ErgoHandle,
    plan: ErgoText,
    agents: *const u64,
    count: usize,
) -> ErgoCode {
    // SAFETY: the header asks for `count` of them.
    with_world(world, |world| Ok(world.spawn(text(&plan, "plan")?, unsafe { ids(agents, count) }?)?))
}

/// Removes an agent. The last of its plan's agents takes its position.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_despawn(world: ErgoHandle, agent: u64) -> ErgoCode {
    with_world(world, |world| Ok(world.despawn(agent)?))
}

/// Moves agents to the end of another plan's. They keep what the two plans have in common, running actions included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_replan(
    world: ErgoHandle,
    plan: ErgoText,
    agents: *const u64,
    count: usize,
) -> ErgoCode {
    // SAFETY: the header asks for `count` of them.
    with_world(world, |world| Ok(world.replan(text(&plan, "plan")?, unsafe { ids(agents, count) }?)?))
}

/// Says what people call an agent, so that they can find it in the inspector. The first 128 bytes are kept.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_set_label(world: ErgoHandle, agent: u64, label: ErgoText) -> ErgoCode {
    with_world(world, |world| Ok(world.set_label(agent, text(&label, "label")?)?))
}

/// Stops time for these agents. They keep their decisions, and their events and signals wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_pause(world: ErgoHandle, agents: *const u64, count: usize) -> ErgoCode {
    // SAFETY: the header asks for `count` of them.
    with_world(world, |world| Ok(world.pause(unsafe { ids(agents, count) }?)?))
}

/// Has paused agents go on as if no time had passed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_resume(world: ErgoHandle, agents: *const u64, count: usize) -> ErgoCode {
    // SAFETY: the header asks for `count` of them.
    with_world(world, |world| Ok(world.resume(unsafe { ids(agents, count) }?)?))
}

/// Removes agents as ergo_world_despawn() does. Once that frame is answered, ergo_world_exported() has them. Senses and
/// signals that have collected for them since the last frame are dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_export(world: ErgoHandle, agents: *const u64, count: usize) -> ErgoCode {
    // SAFETY: the header asks for `count` of them.
    with_world(world, |world| Ok(world.export(unsafe { ids(agents, count) }?)?))
}

/// One of the agents that the latest tick took out, as bytes for ergo_world_import(). `index` is below the `exported`
/// of ergo_world_progress(). The next tick replaces them.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_exported(
    world: ErgoHandle,
    index: usize,
    agent: Option<&mut MaybeUninit<u64>>,
    bytes: Option<&mut MaybeUninit<ErgoBytes>>,
) -> ErgoCode {
    with_world(world, |world| {
        let (agent, bytes) = (output(agent, "agent")?, output(bytes, "bytes")?);
        let too_large =
            || ergo_client::Error::Mistake(format!("the latest tick exported no agent at the index {index}"));
        let found = world.exported().nth(index).ok_or_else(too_large)?;
        agent.write(found.0);
        bytes.write(records::bytes(found.1.to_vec()));
        Ok(())
    })
}

/// Adds an agent that any world exported, and gives its id. This world must have fetched its plan. The action that it is
/// in the middle of is listed by ergo_world_started().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_world_import(
    world: ErgoHandle,
    bytes: *const u8,
    length: usize,
    agent: Option<&mut MaybeUninit<u64>>,
) -> ErgoCode {
    with_world(world, |world| {
        // SAFETY: the header asks for `length` of them.
        output(agent, "agent")?.write(world.import(unsafe { list(bytes, length, "bytes") }?)?);
        Ok(())
    })
}
