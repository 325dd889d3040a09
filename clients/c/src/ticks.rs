//! The calls that move a world on, and that may bring notices.

use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use ergo_client::Error;

use crate::arena::ErgoText;
use crate::error::{ErgoCode, Outcome, guarded};
use crate::handles::ErgoHandle;
use crate::input::{output, text};
use crate::open_world::{OpenWorld, find, with_world};
use crate::records::{self, ErgoBytes};

/// The longest that a notice waits for its callback while a call waits for the server.
const NOTICE_DELAY: Duration = Duration::from_millis(20);

/// How far a world has come.
#[repr(C)]
pub struct ErgoProgress {
    /// The tick of the latest decisions.
    pub latest_tick: u64,
    /// Ticks up to this one would survive the loss of both server and game. In-process it is 0.
    pub durable_tick: u64,
    /// How many frames have been sent whose decisions the game has not taken.
    pub in_flight: u32,
    /// How many agents the latest tick took out.
    pub exported: usize,
}

fn tick(open: &OpenWorld) -> Outcome {
    open.notifying(|world| if world.in_flight() == 0 { world.send() } else { Ok(false) })?;
    let began = Instant::now();
    // A callback, or another thread, may take the answer first.
    while !open.notifying(|world| Ok(world.wait(NOTICE_DELAY.min(open.deadline))? || world.in_flight() == 0))? {
        if began.elapsed() >= open.deadline {
            return Err(Error::Timeout(open.deadline).into());
        }
    }
    Ok(())
}

/// Fetches a plan to spawn with, or moves its agents to another version. Version 0 means the latest; any other is kept to.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_use_plan(world: ErgoHandle, plan: ErgoText, version: u64) -> ErgoCode {
    guarded(|| {
        let plan = text(&plan, "plan")?;
        find(world)?.notifying(|world| world.use_plan(plan, version))
    })
}

/// Sends what has collected and waits for the decisions. If frames are in flight already, it waits for the oldest instead.
///
/// After ERGO_REJECTED, that frame's spawns, imports, exports and replans are undone, or else its plan changes. The rest
/// of it, and all of the frames behind it, go with the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_tick(world: ErgoHandle) -> ErgoCode {
    guarded(|| tick(&*find(world)?))
}

/// Sends what has collected as one tick, without waiting for a server. While `max_in_flight` frames are in flight, it
/// keeps that for later and gives false. `sent` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_send(world: ErgoHandle, sent: Option<&mut MaybeUninit<bool>>) -> ErgoCode {
    guarded(|| {
        let was_sent = find(world)?.notifying(|world| world.send())?;
        if let Some(sent) = sent {
            sent.write(was_sent);
        }
        Ok(())
    })
}

/// Takes the next tick's decisions, if they have come. Never waits. Call it until it gives false, and read
/// ergo_world_stopped() and ergo_world_started() each time.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_poll(world: ErgoHandle, ticked: Option<&mut MaybeUninit<bool>>) -> ErgoCode {
    guarded(|| {
        let ticked = output(ticked, "ticked")?;
        ticked.write(find(world)?.notifying(|world| world.poll())?);
        Ok(())
    })
}

/// How far the world has come.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_progress(world: ErgoHandle, progress: Option<&mut MaybeUninit<ErgoProgress>>) -> ErgoCode {
    with_world(world, |world| {
        let (latest_tick, durable_tick) = (world.latest_tick(), world.durable_tick());
        output(progress, "progress")?.write(ErgoProgress {
            latest_tick,
            durable_tick,
            in_flight: world.in_flight() as u32,
            exported: world.exported().len(),
        });
        Ok(())
    })
}

/// The world at its latest tick, without what has collected since. It waits for a server that is away. No frame may be in
/// flight, so first tick until none is.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_save(world: ErgoHandle, saved: Option<&mut MaybeUninit<ErgoBytes>>) -> ErgoCode {
    guarded(|| {
        let saved = output(saved, "saved")?;
        saved.write(records::bytes(find(world)?.notifying(|world| world.save())?));
        Ok(())
    })
}

/// Waits until every tick sent is durable. Whatever the result, the world can then only be read and released.
#[unsafe(no_mangle)]
pub extern "C" fn ergo_world_close(world: ErgoHandle) -> ErgoCode {
    guarded(|| find(world)?.notifying(|world| world.finish()))
}
