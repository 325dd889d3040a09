//! Things that a programmer should know of, but that stop nothing.

use std::fmt;

use ergo_proto::v1::{PlanInfo, Problem};
use foldhash::HashSet;

use crate::agent_table::drives;

/// Passed to `OpenOptions::on_notice`, or else printed to standard error.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Notice {
    /// The server skipped a part of a frame.
    Problem(Problem),
    /// The server skipped this many more parts than it listed.
    MoreProblems(u32),
    /// The stream broke, for this reason, and the client is reconnecting.
    Disconnected(String),
    /// The stream is back, and the world is where it was.
    Reconnected,
    /// The log of frames that are not yet durable is full. A server's crash now would end the world.
    LogFull,
    /// The next frame moves a plan to a new version.
    PlanChanged {
        /// The plan's name.
        plan: String,
        /// Its new version.
        version: u64,
    },
    /// A new version has dropped a sense. Setting it is no error, and does nothing.
    SenseRemoved {
        /// The plan's name.
        plan: String,
        /// The sense's name.
        sense: String,
    },
    /// A new version has dropped a named value. Setting it is no error, and gives the sense's starting value.
    ValueRemoved {
        /// The plan's name.
        plan: String,
        /// The sense's name.
        sense: String,
        /// The value's name.
        value: String,
    },
    /// A new version has dropped a drive. Signalling it is no error, and does nothing.
    DriveRemoved {
        /// The plan's name.
        plan: String,
        /// The drive's name.
        drive: String,
    },
    /// `send` found too many frames in flight, so some of the game's steps were not ticks, and durations stretch.
    StepsLost {
        /// How many were not.
        lost: u32,
        /// Of how many.
        steps: u32,
    },
    /// The world was created with another tick rate, and keeps it.
    TickRateDiffers {
        /// The world's.
        tick_rate: u32,
        /// The one that it was opened with.
        asked: u32,
    },
    /// The server is too old to have several frames in flight, so each waits for the answer to the one before.
    OneFrameAtATime,
    /// The server is too old to keep actions running through a new version, so they start again.
    ReloadRestarts,
}

/// What a game may still name, and the new version lacks.
pub(crate) fn removals(old: &PlanInfo, new: &PlanInfo) -> Vec<Notice> {
    let mut notices = Vec::new();
    for sense in &old.senses {
        let (plan, name) = (&new.name, &sense.name);
        let Some(kept) = new.senses.iter().find(|new| new.name == *name) else {
            notices.push(Notice::SenseRemoved { plan: plan.clone(), sense: name.clone() });
            continue;
        };
        let gone = sense.choices.iter().filter(|value| !kept.choices.contains(value)).cloned();
        notices.extend(gone.map(|value| Notice::ValueRemoved { plan: plan.clone(), sense: name.clone(), value }));
    }
    let gone = old.ids.iter().filter(|id| new.ids.iter().all(|kept| kept.name != id.name));
    notices.extend(gone.map(|id| Notice::SenseRemoved { plan: new.name.clone(), sense: id.name.clone() }));
    let mut settled: HashSet<&str> = drives(new).collect();
    let gone = drives(old).filter(|drive| settled.insert(drive));
    notices.extend(gone.map(|drive| Notice::DriveRemoved { plan: new.name.clone(), drive: drive.to_owned() }));
    notices
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Notice::Problem(problem) => out.write_str(&problem.message),
            Notice::MoreProblems(count) => write!(out, "and {count} more problems"),
            Notice::Disconnected(cause) => write!(out, "reconnecting: {cause}"),
            Notice::Reconnected => out.write_str("reconnected"),
            Notice::LogFull => out.write_str("the replay log is full, so a server's crash now would end this world"),
            Notice::PlanChanged { plan, version } => write!(out, "moving to version {version} of the plan {plan:?}"),
            Notice::SenseRemoved { plan, sense } => write!(out, "the plan {plan:?} no longer has the sense {sense:?}"),
            Notice::ValueRemoved { plan, sense, value } => {
                write!(out, "the sense {sense:?} of the plan {plan:?} no longer has the value {value:?}")
            }
            Notice::DriveRemoved { plan, drive } => write!(out, "the plan {plan:?} no longer has the drive {drive:?}"),
            Notice::StepsLost { lost, steps } => write!(
                out,
                "{lost} of the last {steps} steps were not ticks, so durations stretch; \
                 unless the server is away, poll until that gives false, and allow more frames in flight"
            ),
            Notice::TickRateDiffers { tick_rate, asked } => write!(
                out,
                "the world keeps the tick rate of {tick_rate} that it was created with, not {asked}; \
                 only a fresh world takes a new one"
            ),
            Notice::OneFrameAtATime => {
                out.write_str("this server takes one frame at a time; upgrade it to have more in flight")
            }
            Notice::ReloadRestarts => {
                out.write_str("this server starts every action again on a new version; upgrade it to keep them running")
            }
        }
    }
}
