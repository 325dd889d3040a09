//! What an agent keeps when it goes to another version of its plan, or to another plan: "A new version" in
//! docs/tick-rules.md.

use super::drive_state::DriveFlags;
use super::mask::AgentMask;
use crate::plan::Plan;
use crate::plan::ids::DriveId;
use crate::plan::model::{Declaration, OnNewVersion, Owner};

/// All that the rules ask about a drive of the plan that is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriveOutline<'a> {
    pub name: &'a str,
    pub arbiter: &'a str,
    pub layer: &'a str,
    pub shape: u64,
}

impl DriveOutline<'_> {
    pub fn all(plan: &Plan) -> impl Iterator<Item = DriveOutline<'_>> {
        plan.drives.iter().map(|drive| DriveOutline {
            name: &drive.name,
            arbiter: drive.arbiter.name(),
            layer: &plan.layers[drive.layer].name,
            shape: drive.shape,
        })
    }
}

/// How one of the new plan's drives stands to the old one of its name.
#[derive(Clone, Copy, Debug)]
pub struct Kinship {
    /// Its position among the old ones.
    pub was: usize,
    has_arbiter: bool,
    has_layer: bool,
    keeps_running: bool,
}

impl Kinship {
    pub fn flags(self, old: DriveFlags) -> DriveFlags {
        let mut flags = match self {
            Kinship { keeps_running: true, .. } => old,
            Kinship { has_arbiter: true, .. } => DriveFlags { failing: AgentMask::NONE, counters_in_use: 0, ..old },
            // A signal that names no drive is still for this one.
            _ => DriveFlags { selected: old.selected, ..DriveFlags::default() },
        };
        if !self.has_layer {
            (flags.active, flags.selected, flags.instant) = Default::default();
        }
        flags
    }
}

pub struct Heritage {
    /// By the new plan's drive.
    pub drives: Vec<Option<Kinship>>,
    /// By competence: a drive that keeps running can reach it.
    is_reached: Vec<bool>,
}

impl Heritage {
    pub fn new<'a>(old: impl Iterator<Item = DriveOutline<'a>>, plan: &Plan, keep_running: bool) -> Heritage {
        let (mut drives, mut is_reached) = (vec![None; plan.drives.len()], vec![false; plan.competences.len()]);
        for (was, old) in old.enumerate() {
            let Some(id) = plan.drive_id(old.name) else { continue };
            let drive = &plan.drives[id];
            let keeps_running = keep_running && old.shape == drive.shape;
            let (has_arbiter, has_layer) =
                (old.arbiter == drive.arbiter.name(), old.layer == plan.layers[drive.layer].name);
            drives[id] = Some(Kinship { was, has_arbiter, has_layer, keeps_running });
            for competence in drive.no_repeats.iter().filter(|_| keeps_running) {
                is_reached[*competence] = true;
            }
        }
        Heritage { drives, is_reached }
    }

    fn keeps_running(&self, drive: DriveId) -> bool {
        self.drives[drive].is_some_and(|kinship| kinship.keeps_running)
    }

    /// What becomes of a register of the new plan, if the old one had one of its name.
    pub fn fate(&self, declared: &Declaration) -> OnNewVersion {
        let is_kept = match declared.owner {
            Owner::Competence(id) => self.is_reached[id],
            owner => owner.drive().is_some_and(|drive| self.keeps_running(drive)),
        };
        match declared.on_new_version {
            OnNewVersion::Clear | OnNewVersion::Restart if is_kept => OnNewVersion::Keep,
            usual => usual,
        }
    }
}
