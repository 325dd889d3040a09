//! Plans, explanations and bytes, as the caller reads them.

use ergo_client::Argument;
use ergo_client::proto::{Behaviour, ExplainResponse, PlanInfo, SenseInfo};

use crate::arena::{Arena, ErgoText};
use crate::handles::{self, ErgoHandle};
use crate::values::{ErgoValue, ErgoValues};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoBehaviour {
    /// An ErgoStatus.
    pub status: i32,
    /// Both are empty unless it is running.
    pub drive: ErgoText,
    pub action: ErgoText,
    /// Empty for the main layer.
    pub layer: ErgoText,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoSense {
    pub name: ErgoText,
    pub start: f32,
    /// For a sense with named values, their names. In an array of numbers, a value is its index here.
    pub choices: *const ErgoText,
    pub choice_count: usize,
    /// The protocol's SenseKind.
    pub kind: i32,
}

/// One version of a plan.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoPlan {
    pub name: ErgoText,
    pub version: u64,
    pub senses: *const ErgoSense,
    pub sense_count: usize,
    /// The senses that hold ids, which are not among `senses`.
    pub ids: *const ErgoSense,
    pub id_count: usize,
    /// Those besides the main one.
    pub layers: *const ErgoText,
    pub layer_count: usize,
    pub messages: *const ErgoText,
    pub message_count: usize,
    /// Every answer that it can give.
    pub behaviours: *const ErgoBehaviour,
    pub behaviour_count: usize,
    /// Only putting a plan gives any.
    pub warnings: *const ErgoText,
    pub warning_count: usize,
    /// Release this when done.
    pub memory: ErgoHandle,
}

// SAFETY: it is only ever read, and whoever owns its arena keeps that alive.
unsafe impl Send for ErgoPlan {}

/// What an agent chose in one layer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoLayerReport {
    pub behaviour: ErgoBehaviour,
    pub started: bool,
    pub arguments: ErgoValues,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoDriveReport {
    pub name: ErgoText,
    /// The protocol's Verdict.
    pub verdict: i32,
    /// It waits for a drive of lower priority, whose step cannot be interrupted.
    pub behind_uninterruptible: bool,
    /// It waits for a ticket of its slot.
    pub asks_for_ticket: bool,
    pub has_ticket: bool,
    pub armed: bool,
    pub urgent: bool,
    /// Both are 0 for a drive without a ramp.
    pub activation: f64,
    pub stickiness: u32,
    pub layer: ErgoText,
}

/// Why an agent chose as it did.
#[repr(C)]
pub struct ErgoExplanation {
    pub tick: u64,
    pub plan: ErgoText,
    pub plan_version: u64,
    pub paused: bool,
    pub label: ErgoText,
    /// The main layer is first.
    pub layers: *const ErgoLayerReport,
    pub layer_count: usize,
    /// Those that hold numbers, and those that hold ids.
    pub senses: ErgoValues,
    pub ids: ErgoValues,
    /// In the plan's order.
    pub drives: *const ErgoDriveReport,
    pub drive_count: usize,
    /// Release this when done.
    pub memory: ErgoHandle,
}

#[repr(C)]
pub struct ErgoBytes {
    pub data: *const u8,
    pub length: usize,
    /// Release this when done.
    pub memory: ErgoHandle,
}

pub(crate) fn bytes(bytes: Vec<u8>) -> ErgoBytes {
    ErgoBytes { data: bytes.as_ptr(), length: bytes.len(), memory: handles::add(bytes) }
}

fn senses(senses: &[SenseInfo], arena: &mut Arena) -> *const ErgoSense {
    let senses = senses.iter().map(|sense| ErgoSense {
        name: arena.text(&sense.name),
        start: sense.start,
        choices: arena.texts(&sense.choices),
        choice_count: sense.choices.len(),
        kind: sense.kind,
    });
    let senses = senses.collect();
    arena.list(senses)
}

fn behaviour(status: i32, names: [&String; 3], arena: &mut Arena) -> ErgoBehaviour {
    let [drive, action, layer] = names.map(|name| arena.text(name));
    ErgoBehaviour { status, drive, action, layer }
}

/// Its `memory` is 0.
pub(crate) fn plan(plan: &PlanInfo, warnings: &[String], arena: &mut Arena) -> ErgoPlan {
    let behaviours = plan.behaviours.iter();
    let behaviours =
        behaviours.map(|Behaviour { status, drive, action, layer }| behaviour(*status, [drive, action, layer], arena));
    let behaviours = behaviours.collect();
    ErgoPlan {
        name: arena.text(&plan.name),
        version: plan.version,
        senses: senses(&plan.senses, arena),
        sense_count: plan.senses.len(),
        ids: senses(&plan.ids, arena),
        id_count: plan.ids.len(),
        layers: arena.texts(&plan.layers),
        layer_count: plan.layers.len(),
        messages: arena.texts(&plan.messages),
        message_count: plan.messages.len(),
        behaviours: arena.list(behaviours),
        behaviour_count: plan.behaviours.len(),
        warnings: arena.texts(warnings),
        warning_count: warnings.len(),
        memory: 0,
    }
}

fn values<'a>(values: impl Iterator<Item = (&'a String, Argument)>, arena: &mut Arena) -> ErgoValues {
    let values = values.map(|(name, value)| ErgoValue::new(name, &value, |text| arena.text(text))).collect();
    ErgoValues::kept_in(arena, values)
}

pub(crate) fn explanation(said: ExplainResponse) -> ErgoExplanation {
    let (mut arena, main) = (Arena::default(), said.decision.unwrap_or_default());
    let layers = [&main].into_iter().chain(&said.layers).map(|it| ErgoLayerReport {
        behaviour: behaviour(it.status, [&it.drive, &it.action, &it.layer], &mut arena),
        started: it.started,
        arguments: ErgoValues::from_wire(&it.arguments, &mut arena),
    });
    let layers = layers.collect();
    let drives = said.drives.iter().map(|drive| ErgoDriveReport {
        name: arena.text(&drive.name),
        verdict: drive.verdict,
        behind_uninterruptible: drive.behind_uninterruptible,
        asks_for_ticket: drive.asks_for_ticket,
        has_ticket: drive.has_ticket,
        armed: drive.armed,
        urgent: drive.urgent,
        activation: drive.activation,
        stickiness: drive.stickiness,
        layer: arena.text(&drive.layer),
    });
    let drives = drives.collect();
    ErgoExplanation {
        tick: said.tick,
        plan: arena.text(&said.plan),
        plan_version: said.plan_version,
        paused: said.paused,
        label: arena.text(&said.label),
        layers: arena.list(layers),
        layer_count: said.layers.len() + 1,
        senses: values(said.senses.iter().map(|(name, value)| (name, Argument::Number(*value))), &mut arena),
        ids: values(said.ids.iter().map(|(name, id)| (name, Argument::Id(*id))), &mut arena),
        drives: arena.list(drives),
        drive_count: said.drives.len(),
        memory: handles::add(arena),
    }
}
