//! A world behind its handle.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ergo_client::blocking::World;
use foldhash::HashMap;

use crate::arena::{Arena, ErgoText};
use crate::client;
use crate::error::{ErgoCode, Outcome, guarded};
use crate::handles::{self, ErgoHandle};
use crate::input::{self, output, text};
use crate::notices::Notices;
use crate::options::ErgoOpenOptions;
use crate::records::ErgoPlan;
use crate::values::{ErgoValue, ErgoValues};

/// What one agent should do. It may be kept: its names last as long as its world, and only `arguments` does not.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoDecision {
    pub agent: u64,
    /// The tick that it was made on.
    pub tick: u64,
    /// Both are empty unless it is running.
    pub drive: ErgoText,
    pub action: ErgoText,
    /// An ErgoStatus.
    pub status: i32,
    /// The action begins on this tick, even if it is the same as the one before.
    pub started: bool,
    /// Empty for the main layer.
    pub layer: ErgoText,
    /// It lasts until the function that gave it is next called for the same world. A stopped decision has none.
    pub arguments: ErgoValues,
}

/// Something that an agent says or plays without stopping. It lasts as a decision does.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoMessage {
    pub agent: u64,
    pub name: ErgoText,
    pub arguments: ErgoValues,
}

pub(crate) struct OpenWorld {
    pub world: Mutex<World>,
    /// Locked after the world.
    pub views: Mutex<Views>,
    pub notices: Notices,
    pub deadline: Duration,
}

/// What the caller has been given pointers into.
#[derive(Default)]
pub(crate) struct Views {
    pub names: HashMap<String, ErgoText>,
    pub arena: Arena,
    /// All, started, stopped and one agent's, so that a loop over one may ask for another.
    pub lists: [Listed<ErgoDecision>; 4],
    pub messages: Listed<ErgoMessage>,
    pub unhandled: Vec<ErgoText>,
    pub plans: HashMap<String, (ErgoPlan, Arena)>,
}

/// Items, and the arguments that they point into.
pub(crate) type Listed<T> = (Vec<T>, Vec<ErgoValue>);

pub(crate) fn find(world: ErgoHandle) -> Outcome<Arc<OpenWorld>> {
    handles::find(world, "a world")
}

/// For a call that can bring no notice.
pub(crate) fn with_world(world: ErgoHandle, call: impl FnOnce(&mut World) -> Outcome) -> ErgoCode {
    guarded(|| call(&mut *find(world)?.world.lock()?))
}

impl OpenWorld {
    /// Gives the notices afterwards, when the world is free for the callback to use.
    pub fn notifying<T>(&self, call: impl FnOnce(&mut World) -> Result<T, ergo_client::Error>) -> Outcome<T> {
        let outcome = call(&mut *self.world.lock()?);
        self.notices.deliver();
        Ok(outcome?)
    }
}

/// Opens a world, and takes it over from any client that has it open. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ergo_open(
    client: ErgoHandle,
    name: ErgoText,
    options: *const ErgoOpenOptions,
    world: Option<&mut MaybeUninit<ErgoHandle>>,
) -> ErgoCode {
    guarded(|| {
        // SAFETY: the header asks for a struct that begins with its size.
        let given = unsafe { input::options(options) }?;
        let handle = output(world, "world")?;
        let (options, notices) = Notices::collect(given.read()?, given.on_notice, given.context);
        let world = Mutex::new(client::find(client)?.client.open(text(&name, "name")?, options)?);
        notices.deliver();
        handle.write(handles::add(OpenWorld { world, views: Mutex::default(), notices, deadline: given.deadline() }));
        Ok(())
    })
}
