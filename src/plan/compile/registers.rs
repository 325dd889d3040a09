//! Declares every register of an agent's state: its name, its start, what clears it, and what a new version keeps.
//!
//! To add state, declare it here and give it a handle in `model/layout.rs`. Format 2 then saves it by its name.

use crate::plan::expr::SampleKind;
use crate::plan::ids::{DriveId, LayerId, numbered};
use crate::plan::model::OnNewVersion::{Clear, Keep, KeepNamedValue, KeepWithin, Restart};
use crate::plan::model::Timing::{Deadline, Length, Order, Timeless};
use crate::plan::model::{
    Arbiter, ArgumentRegister, Choosing, Declaration, Drive, DriveRegisters, Kind, LayerRegisters, Layout, LevelReach,
    LevelRegisters, Owner, Plan, Refers, Register, RegisterType, ScopeRegisters, Slots, Target, TicketRegisters,
    Timing,
};

/// One that differs from agent to agent, begins at 0 or with no value, and that a new version clears.
fn plain(owner: Owner, field: &'static str) -> Declaration {
    Declaration {
        owner,
        field,
        start: 0.0,
        on_new_version: Clear,
        refers: Refers::Nothing,
        timing: Timeless,
        varies: true,
    }
}

fn timed(timing: Timing, declaration: Declaration) -> Declaration {
    Declaration { timing, ..declaration }
}

fn kept(owner: Owner, field: &'static str) -> Declaration {
    Declaration { on_new_version: Keep, ..plain(owner, field) }
}

/// Declares it, and lists it among those that are cleared together.
fn listed<T: RegisterType>(layout: &mut Layout, list: &mut Slots, declaration: Declaration) -> Register<T> {
    let register = layout.declare::<T>(declaration);
    list.push((T::KIND, register.slot()));
    register
}

pub(super) fn lay_out(plan: &Plan) -> Layout {
    let mut layout = Layout::default();
    layout.watched = plan.drives.iter().flat_map(|drive| &drive.watched).map(Vec::len).sum();
    for (number, sense) in (0..=u16::MAX).zip(plan.senses()) {
        let value = plain(Owner::Sense(number), "value");
        layout.declare::<f32>(Declaration { start: sense.start.into(), on_new_version: KeepNamedValue, ..value });
    }
    layout.ids = (0..=u16::MAX).zip(plan.ids()).map(|(id, _)| layout.declare(kept(Owner::Id(id), "id"))).collect();
    for (id, _) in numbered(&plan.layers) {
        let registers = (id != LayerId::MAIN).then(|| LayerRegisters {
            idle: layout.declare(kept(Owner::Layer(id), "idle")),
            started: layout.declare(plain(Owner::Layer(id), "started")),
            changed: layout.declare(plain(Owner::Layer(id), "changed")),
        });
        layout.layers.push(registers);
    }
    for (id, sample) in numbered(plan.program.samples()) {
        let start = if sample.kind == SampleKind::Since { f64::INFINITY } else { -1.0 };
        let register = layout.declare(Declaration { start, ..kept(Owner::Sample(id), "sample") });
        layout.samples.push(register);
    }
    // A new version works these out from the last decisions.
    let doing = numbered(plan.program.doing())
        .map(|(id, _)| layout.declare(Declaration { on_new_version: Restart, ..plain(Owner::Doing(id), "doing") }));
    layout.doing = doing.collect();
    for (number, rule) in plan.rules.iter().enumerate() {
        let register =
            rule.cooldown.as_ref().map(|_| layout.declare(timed(Deadline, kept(Owner::Rule(number), "rule_ready_at"))));
        layout.rules_ready_at.push(register);
    }
    for (id, scope) in numbered(&plan.scopes) {
        let register =
            scope.cooldown.as_ref().map(|_| layout.declare(timed(Deadline, kept(Owner::Scope(id), "step_ready_at"))));
        layout.steps_ready_at.push(register);
    }
    for (id, competence) in numbered(&plan.competences) {
        let last = Declaration { refers: Refers::Choice, ..plain(Owner::Competence(id), "last_entered") };
        let register =
            matches!(competence.choosing, Choosing::ByWeight { no_repeat: true, .. }).then(|| layout.declare(last));
        layout.last_entered.push(register);
    }
    for (id, drive) in numbered(&plan.drives) {
        let registers = declare_drive(&mut layout, id, drive);
        layout.can_protect |= registers.can_protect;
        layout.has_arguments |= registers.scopes.iter().any(|scope| !scope.arguments.is_empty());
        layout.drives.push(registers);
    }
    layout
}

fn declare_drive(layout: &mut Layout, id: DriveId, drive: &Drive) -> DriveRegisters {
    let (own, ramp) = (|field| plain(Owner::Drive(id), field), drive.ramp);
    let is_ramp = drive.arbiter == Arbiter::Ramp;
    let has_steps = !matches!(drive.target, Target::Action(_));
    let outer_levels = &drive.levels[..drive.levels.len().saturating_sub(1)];

    let scopes =
        outer_levels.iter().enumerate().map(|(depth, level)| declare_scope(layout, id, depth, level)).collect();

    let [mut end_action, mut drop, mut disarm] = Default::default();
    // The climb sets it back to its base, so no verb does.
    let on_new_version = KeepWithin { lowest: ramp.base, highest: ramp.ceiling };
    let activation = Declaration { start: ramp.base, on_new_version, ..own("activation") };
    let action = Declaration { refers: Refers::Behaviour, varies: has_steps, ..own("action") };
    DriveRegisters {
        activation: is_ramp.then(|| layout.declare(activation)),
        gain: drive.gain.map(|_| layout.declare(Declaration { on_new_version: Restart, ..own("gain") })),
        action: listed(layout, &mut end_action, action),
        action_started: listed(layout, &mut end_action, own("action_started")),
        stickiness_spent: listed(layout, &mut drop, Declaration { varies: is_ramp, ..own("stickiness_spent") }),
        gave_up_at: listed(layout, &mut disarm, timed(Order, own("gave_up_at"))),
        ready_at: layout.declare(timed(Deadline, kept(Owner::Drive(id), "ready_at"))),
        losing_since: layout.declare(Declaration { varies: drive.arbiter != Arbiter::None, ..own("losing_since") }),
        forgetting: drive.forget_after.map(|_| {
            (
                listed(layout, &mut disarm, timed(Length, own("forget_after"))),
                listed(layout, &mut disarm, timed(Deadline, own("forget_at"))),
            )
        }),
        tickets: drive.slot.map(|_| TicketRegisters {
            held: listed(layout, &mut drop, plain(Owner::Ticket(id), "ticket")),
            last: layout.declare(plain(Owner::Ticket(id), "last_ticket")),
            asking: layout.declare(timed(Length, plain(Owner::Ticket(id), "asking"))),
        }),
        levels: drive.levels.iter().enumerate().map(|(depth, level)| declare_level(layout, id, depth, level)).collect(),
        scopes,
        can_protect: drive.levels.iter().any(|level| level.has_uninterruptible),
        cleared_by: [end_action, drop, disarm],
    }
}

fn declare_level(layout: &mut Layout, drive: DriveId, depth: usize, level: &LevelReach) -> LevelRegisters {
    let own = |field, refers, varies| Declaration { refers, varies, ..plain(Owner::Level(drive, depth), field) };
    let mut rewound = Slots::new();
    // These are cleared together, by the verb "clear the counts".
    let counter =
        |choice| Declaration { on_new_version: Restart, ..plain(Owner::Counter(drive, depth, choice), "failures") };
    LevelRegisters {
        failures: level.counters.iter().map(|choice| layout.declare(counter(*choice))).collect(),
        failing: (depth > 0).then(|| layout.declare(own("failing", Refers::Nothing, false))),
        place: listed(layout, &mut rewound, own("place", Refers::PatternStep, level.has_patterns)),
        entered_by: listed(layout, &mut rewound, own("entered_by", Refers::Choice, level.has_patterns)),
        blame: listed(layout, &mut rewound, own("blame", Refers::Choice, !level.counters.is_empty())),
        rewound,
    }
}

fn declare_scope(layout: &mut Layout, drive: DriveId, depth: usize, level: &LevelReach) -> ScopeRegisters {
    let (own, mut closed) = (|field| plain(Owner::Level(drive, depth), field), Slots::new());
    ScopeRegisters {
        open: listed(layout, &mut closed, Declaration { refers: Refers::Scope, ..own("scope") }),
        entered: listed(layout, &mut closed, own("entered")),
        always_holds: listed(layout, &mut closed, own("always_holds")),
        protects: level.has_uninterruptible.then(|| listed(layout, &mut closed, own("protects"))),
        done_at: level.has_for.then(|| listed(layout, &mut closed, timed(Deadline, own("done_at")))),
        fails_at: level.has_timeout.then(|| listed(layout, &mut closed, timed(Deadline, own("fails_at")))),
        cooldown: level.has_cooldown.then(|| listed(layout, &mut closed, timed(Length, own("cooldown")))),
        repeats_done: level.has_repeats.then(|| listed(layout, &mut closed, own("repeats_done"))),
        arguments: (level.arguments.iter().cloned().enumerate())
            .map(|(position, (name, is_id))| {
                let declaration =
                    plain(Owner::Argument(drive, depth, position), if is_id { "id_argument" } else { "argument" });
                ArgumentRegister { name, is_id, word: listed(layout, &mut closed, declaration) }
            })
            .collect(),
        closed,
    }
}

/// What one agent's samples, cooldowns and scopes can come to take. Other limits bound the rest of its state.
pub(super) fn limited_bytes(layout: &Layout) -> usize {
    let is_limited = |it: &&Declaration| match it.owner {
        Owner::Sense(_) | Owner::Id(_) | Owner::Drive(_) | Owner::Counter(_, 0, _) => false,
        Owner::Level(drive, _) => !layout.drives[drive].scopes.is_empty(),
        _ => true,
    };
    let bytes = |kind| match kind {
        Kind::Flag => 1,
        Kind::U16 => 2,
        Kind::F32 | Kind::U32 => 4,
        Kind::F64 | Kind::U64 | Kind::Stamp => 8,
    };
    Kind::ALL.into_iter().map(|kind| bytes(kind) * layout.of_kind(kind).iter().filter(is_limited).count()).sum()
}
