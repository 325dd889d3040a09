//! One action of one agent, from its start to its stop.

use ergo_client::{Decision, SignalKind, Ticket};
use godot::prelude::*;

use crate::handle::Handle;
use crate::values::{dictionary, signal_kind};

/// Something that a plan wants an agent to do. The game carries it out, and reports how it went.
///
/// Once an action has stopped, reporting on it does nothing, so a late result cannot complete the next one.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct ErgoAction {
    /// The action's name in the plan.
    #[var(no_set)]
    name: StringName,
    /// The drive that chose it.
    #[var(no_set)]
    drive: StringName,
    /// Its layer. The main one has an empty name.
    #[var(no_set)]
    layer: StringName,
    /// What the plan passes with `with`. If an id came from an object, `instance_from_id()` finds it.
    #[var(no_set)]
    arguments: VarDictionary,
    /// False once it has stopped.
    #[var(no_set)]
    running: bool,
    ticket: Ticket,
    world: Handle,
}

impl ErgoAction {
    pub fn begin(decision: &Decision, world: &Handle) -> Gd<ErgoAction> {
        Gd::from_object(ErgoAction {
            name: decision.action.into(),
            drive: decision.drive.into(),
            layer: decision.layer.into(),
            arguments: dictionary(decision.arguments),
            running: true,
            ticket: decision.ticket(),
            world: world.clone(),
        })
    }

    pub fn stop(&mut self) {
        self.running = false;
    }

    fn report(&self, kind: SignalKind) {
        if self.running {
            self.world.call(|world| world.signal_for(&self.ticket, kind));
        }
    }
}

#[godot_api]
impl ErgoAction {
    /// Reports that the action has succeeded, so that the plan goes on.
    #[func]
    fn done(&self) {
        self.report(SignalKind::ActionDone);
    }

    /// Reports that the action has failed.
    #[func]
    fn fail(&self) {
        self.report(SignalKind::ActionFailed);
    }

    /// Signals its drive: `"goal_reached"`, `"urgent"`, `"calm"`, `"interrupted"` or `"cancelled"`.
    #[func]
    fn signal_drive(&self, kind: String) {
        if let Some(kind) = self.world.call(|_| signal_kind(&kind)) {
            self.report(kind);
        }
    }
}
