//! Declares every register of an agent's state: its name, its start, what clears it, and what a new version keeps.
//!
//! To add state, declare it here and give it a handle in `model/layout.rs`. Format 2 then saves it by its name.

use crate::plan::expr::SampleKind;
use crate::plan::ids::{DriveId, numbered};
use crate::plan::model::OnNewVersion::{Clear, Keep, KeepNamedValue, KeepWithin, Restart};
use crate::plan::model::{
    Arbiter, Choosing, Declaration, Drive, DriveRegisters, Kind, Layout, LevelReach, LevelRegisters, Owner, Plan,
    Refers, Register, RegisterType, ScopeRegisters, Slots, Target,
};

/// One that differs from agent to agent, begins at 0 or with no value, and that a new version clears.
fn plain(owner: Owner, field: &'static str) -> Declaration {
    Declaration { owner, field, start: 0.0, on_new_version: Clear, refers: Refers::Nothing, varies: true }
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
    for (number, sense) in (0..=u16::MAX).zip(plan.senses()) {
        let value = plain(Owner::Sense(number), "value");
        layout.declare::<f32>(Declaration { start: sense.start.into(), on_new_version: KeepNamedValue, ..value });
    }
    for (id, sample) in numbered(plan.program.samples()) {
        let start = if sample.kind == SampleKind::Since { f64::INFINITY } else { -1.0 };
        let register = layout.declare(Declaration { start, ..kept(Owner::Sample(id), "sample") });
        layout.samples.push(register);
    }
    // A new version works these out from the last decisions.
    let doing = numbered(plan.program.doing()).map(|(id, _)| layout.declare(plain(Owner::Doing(id), "doing")));
    layout.doing = doing.collect();
    for (number, rule) in plan.rules.iter().enumerate() {
        let register = rule.cooldown.as_ref().map(|_| layout.declare(kept(Owner::Rule(number), "rule_ready_at")));
        layout.rules_ready_at.push(register);
    }
    for (id, scope) in numbered(&plan.scopes) {
        let register = scope.cooldown.as_ref().map(|_| layout.declare(kept(Owner::Scope(id), "step_ready_at")));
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
        layout.drives.push(registers);
    }
    layout
}

fn declare_drive(layout: &mut Layout, id: DriveId, drive: &Drive) -> DriveRegisters {
    let (own, ramp) = (|field| plain(Owner::Drive(id), field), drive.ramp);
    let is_ramp = drive.arbiter == Arbiter::Ramp;
    let has_steps = !matches!(drive.target, Target::Action(_));
    let outer_levels = &drive.levels[..drive.levels.len().saturating_sub(1)];

    let scopes = outer_levels
        .iter()
        .enumerate()
        .map(|(depth, level)| declare_scope(layout, Owner::Level(id, depth), level))
        .collect();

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
        gave_up_at: listed(layout, &mut disarm, own("gave_up_at")),
        ready_at: layout.declare(kept(Owner::Drive(id), "ready_at")),
        losing_since: layout.declare(Declaration { varies: drive.arbiter != Arbiter::None, ..own("losing_since") }),
        forgetting: drive
            .forget_after
            .map(|_| (listed(layout, &mut disarm, own("forget_after")), listed(layout, &mut disarm, own("forget_at")))),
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

fn declare_scope(layout: &mut Layout, owner: Owner, level: &LevelReach) -> ScopeRegisters {
    let (own, mut closed) = (|field| plain(owner, field), Slots::new());
    ScopeRegisters {
        open: listed(layout, &mut closed, Declaration { refers: Refers::Scope, ..own("scope") }),
        entered: listed(layout, &mut closed, own("entered")),
        always_holds: listed(layout, &mut closed, own("always_holds")),
        protects: level.has_uninterruptible.then(|| listed(layout, &mut closed, own("protects"))),
        done_at: level.has_for.then(|| listed(layout, &mut closed, own("done_at"))),
        fails_at: level.has_timeout.then(|| listed(layout, &mut closed, own("fails_at"))),
        cooldown: level.has_cooldown.then(|| listed(layout, &mut closed, own("cooldown"))),
        repeats_done: level.has_repeats.then(|| listed(layout, &mut closed, own("repeats_done"))),
        closed,
    }
}

/// What one agent's samples, cooldowns and scopes can come to take. Other limits bound the rest of its state.
pub(super) fn limited_bytes(layout: &Layout) -> usize {
    let is_limited = |it: &&Declaration| match it.owner {
        Owner::Sense(_) | Owner::Drive(_) | Owner::Counter(_, 0, _) => false,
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
