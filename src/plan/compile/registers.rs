//! Declares every register of an agent's state: its name, its start, what clears it, and what a new version keeps.
//!
//! To add state, declare it here, give it a handle in `DriveRegisters`, and give it a place in the saved format.

use crate::plan::ids::{DriveId, numbered};
use crate::plan::model::OnNewVersion::{self, Clear, Keep, KeepNamedValue, KeepWithin};
use crate::plan::model::{
    Arbiter, Declaration, Drive, DriveRegisters, Kind, Layout, Owner, Plan, Register, RegisterType, Target, Verb,
};

pub(super) fn lay_out(plan: &Plan) -> Layout {
    let mut layout = Layout::default();
    for (number, sense) in (0..=u16::MAX).zip(plan.senses()) {
        let (owner, start) = (Owner::Sense(number), sense.start.into());
        layout.declare::<f32>(Declaration {
            owner,
            field: "value",
            start,
            on_new_version: KeepNamedValue,
            varies: true,
        });
    }
    for (id, drive) in numbered(&plan.drives) {
        let registers = declare_drive(&mut layout, id, drive);
        layout.drives.push(registers);
    }
    layout
}

fn declare_drive(layout: &mut Layout, id: DriveId, drive: &Drive) -> DriveRegisters {
    let (owner, ramp) = (Owner::Drive(id), drive.ramp);
    let is_ramp = drive.arbiter == Arbiter::Ramp;
    let has_steps = !matches!(drive.target, Target::Action(_));

    // The climb sets it back to its base, so no verb does.
    let on_new_version = KeepWithin { lowest: ramp.base, highest: ramp.ceiling };
    let activation = Declaration { owner, field: "activation", start: ramp.base, on_new_version, varies: true };
    let activation = is_ramp.then(|| layout.declare(activation));

    // These are cleared together, by the verb "clear the counts". No new version keeps them.
    let failures = drive.counters.iter().map(|choice| {
        let owner = Owner::Choice(id, *choice);
        layout.declare(Declaration { owner, field: "failures", start: 0.0, on_new_version: Clear, varies: true })
    });
    let failures = failures.collect();

    let mut it = DriveLayout { layout, owner, cleared_by: Default::default() };
    DriveRegisters {
        activation,
        failures,
        action: it.declare("action", Some(Verb::EndAction), Clear, has_steps),
        action_started: it.declare("action_started", Some(Verb::EndAction), Clear, true),
        place: it.declare("place", Some(Verb::Rewind), Clear, has_steps),
        entered_by: it.declare("entered_by", Some(Verb::Rewind), Clear, has_steps),
        blame: it.declare("blame", Some(Verb::Rewind), Clear, !drive.counters.is_empty()),
        stickiness_spent: it.declare("stickiness_spent", Some(Verb::Drop), Clear, is_ramp),
        gave_up_at: it.declare("gave_up_at", Some(Verb::Disarm), Clear, true),
        ready_at: it.declare("ready_at", None, Keep, true),
        losing_since: it.declare("losing_since", None, Clear, drive.arbiter != Arbiter::None),
        cleared_by: it.cleared_by,
    }
}

struct DriveLayout<'a> {
    layout: &'a mut Layout,
    owner: Owner,
    cleared_by: [Vec<(Kind, usize)>; 4],
}

impl DriveLayout<'_> {
    /// A register that begins with no value.
    fn declare<T: RegisterType>(
        &mut self,
        field: &'static str,
        cleared_by: Option<Verb>,
        on_new_version: OnNewVersion,
        varies: bool,
    ) -> Register<T> {
        let register =
            self.layout.declare(Declaration { owner: self.owner, field, start: 0.0, on_new_version, varies });
        if let Some(verb) = cleared_by {
            self.cleared_by[verb as usize].push((T::KIND, register.slot()));
        }
        register
    }
}
