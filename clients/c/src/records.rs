//! Plans, explanations and bytes, as the caller reads them.

use ergo_client::proto::{Behaviour, ExplainResponse, PlanInfo};

use crate::arena::{Arena, ErgoText};
use crate::handles::{self, ErgoHandle};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoBehaviour {
    /// An ErgoStatus.
    pub status: i32,
    /// Both are empty unless it is running.
    pub drive: ErgoText,
    pub action: ErgoText,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoSense {
    pub name: ErgoText,
    pub start: f32,
    /// For a sense with named values, their names. In an array of numbers, a value is its index here.
    pub choices: *const ErgoText,
    pub choice_count: usize,
}

/// One version of a plan.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoPlan {
    pub name: ErgoText,
    pub version: u64,
    pub senses: *const ErgoSense,
    pub sense_count: usize,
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

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoSenseValue {
    pub name: ErgoText,
    pub value: f32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ErgoDriveReport {
    pub name: ErgoText,
    /// The protocol's Verdict.
    pub verdict: i32,
    /// It waits for a drive of lower priority, whose step cannot be interrupted.
    pub behind_uninterruptible: bool,
    pub armed: bool,
    pub urgent: bool,
    /// Both are 0 for a drive without a ramp.
    pub activation: f64,
    pub stickiness: u32,
}

/// Why an agent chose as it did.
#[repr(C)]
pub struct ErgoExplanation {
    pub tick: u64,
    pub plan: ErgoText,
    pub plan_version: u64,
    pub behaviour: ErgoBehaviour,
    pub started: bool,
    /// By name.
    pub senses: *const ErgoSenseValue,
    pub sense_count: usize,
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

/// Its `memory` is 0.
pub(crate) fn plan(plan: &PlanInfo, warnings: &[String], arena: &mut Arena) -> ErgoPlan {
    let senses = plan.senses.iter().map(|sense| ErgoSense {
        name: arena.text(&sense.name),
        start: sense.start,
        choices: arena.texts(&sense.choices),
        choice_count: sense.choices.len(),
    });
    let senses = senses.collect();
    let behaviours = plan.behaviours.iter().map(|Behaviour { status, drive, action, .. }| ErgoBehaviour {
        status: *status,
        drive: arena.text(drive),
        action: arena.text(action),
    });
    let behaviours = behaviours.collect();
    ErgoPlan {
        name: arena.text(&plan.name),
        version: plan.version,
        senses: arena.list(senses),
        sense_count: plan.senses.len(),
        behaviours: arena.list(behaviours),
        behaviour_count: plan.behaviours.len(),
        warnings: arena.texts(warnings),
        warning_count: warnings.len(),
        memory: 0,
    }
}

pub(crate) fn explanation(said: ExplainResponse) -> ErgoExplanation {
    let (mut arena, decision) = (Arena::default(), said.decision.unwrap_or_default());
    let senses =
        said.senses.iter().map(|(name, value)| ErgoSenseValue { name: arena.text(name), value: *value }).collect();
    let drives = said.drives.iter().map(|drive| ErgoDriveReport {
        name: arena.text(&drive.name),
        verdict: drive.verdict,
        behind_uninterruptible: drive.behind_uninterruptible,
        armed: drive.armed,
        urgent: drive.urgent,
        activation: drive.activation,
        stickiness: drive.stickiness,
    });
    let drives = drives.collect();
    ErgoExplanation {
        tick: said.tick,
        plan: arena.text(&said.plan),
        plan_version: said.plan_version,
        behaviour: ErgoBehaviour {
            status: decision.status,
            drive: arena.text(&decision.drive),
            action: arena.text(&decision.action),
        },
        started: decision.started,
        senses: arena.list(senses),
        sense_count: said.senses.len(),
        drives: arena.list(drives),
        drive_count: said.drives.len(),
        memory: handles::add(arena),
    }
}
