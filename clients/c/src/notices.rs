//! Notices, which wait for the game's own thread.

use std::ffi::c_void;
use std::sync::{Mutex, mpsc};

use ergo_client::{Notice, OpenOptions};

use crate::arena::{Arena, ErgoText};

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum ErgoNoticeKind {
    /// The server skipped a part of a frame. See `problem` and `agent`.
    Problem = 0,
    /// The server skipped `count` more parts than it listed.
    MoreProblems = 1,
    /// The stream broke, and the client is reconnecting.
    Disconnected = 2,
    /// The stream is back, and the world is where it was.
    Reconnected = 3,
    /// The replay log is full. A server's crash now would end the world.
    LogFull = 4,
    /// The next frame moves `plan` to `version`.
    PlanChanged = 5,
    /// A new version of `plan` has dropped `sense`. Setting it is no error, and does nothing.
    SenseRemoved = 6,
    /// A new version of `plan` has dropped `value` from `sense`. Setting it gives the sense's starting value.
    ValueRemoved = 7,
    /// A new version of `plan` has dropped `drive`. Signalling it is no error, and does nothing.
    DriveRemoved = 8,
    /// `count` of the last `steps` sends found too many frames in flight, so durations stretch.
    StepsLost = 9,
    /// The world keeps the `tick_rate` that it was created with, and not `asked_tick_rate`.
    TickRateDiffers = 10,
    /// The server is too old to have several frames in flight.
    OneFrameAtATime = 11,
    /// The server is too old to keep actions running through a new version of a plan.
    ReloadRestarts = 12,
}

/// Something that a programmer should know of, but that stops nothing. It lasts through the callback.
#[repr(C)]
pub struct ErgoNotice {
    pub kind: ErgoNoticeKind,
    /// The whole of it, for a person.
    pub message: ErgoText,
    /// The protocol's ProblemKind.
    pub problem: i32,
    pub agent: u64,
    pub count: u32,
    pub steps: u32,
    pub tick_rate: u32,
    pub asked_tick_rate: u32,
    pub plan: ErgoText,
    pub version: u64,
    pub sense: ErgoText,
    pub value: ErgoText,
    pub drive: ErgoText,
}

/// It may call the library, but must not throw or longjmp.
pub type ErgoOnNotice = Option<extern "C" fn(context: *mut c_void, notice: *const ErgoNotice)>;

pub(crate) struct Notices {
    waiting: Mutex<mpsc::Receiver<Notice>>,
    callback: ErgoOnNotice,
    context: usize,
}

impl Notices {
    /// Without a callback, the options keep their default.
    pub fn collect(options: OpenOptions, callback: ErgoOnNotice, context: *mut c_void) -> (OpenOptions, Notices) {
        let (sender, waiting) = mpsc::channel();
        let options =
            if callback.is_some() { options.on_notice(move |notice| _ = sender.send(notice.clone())) } else { options };
        (options, Notices { waiting: Mutex::new(waiting), callback, context: context.expose_provenance() })
    }

    pub fn deliver(&self) {
        let next = || self.waiting.lock().ok()?.try_recv().ok();
        while let Some((callback, notice)) = self.callback.zip(next()) {
            let mut arena = Arena::default();
            if let Some(notice) = describe(&notice, &mut arena) {
                callback(std::ptr::with_exposed_provenance_mut(self.context), &notice);
            }
        }
    }
}

fn describe(notice: &Notice, arena: &mut Arena) -> Option<ErgoNotice> {
    use ErgoNoticeKind::*;

    let (message, none) = (arena.text(&notice.to_string()), ErgoText::EMPTY);
    let bare = |kind| ErgoNotice {
        kind,
        message,
        problem: 0,
        agent: 0,
        count: 0,
        steps: 0,
        tick_rate: 0,
        asked_tick_rate: 0,
        plan: none,
        version: 0,
        sense: none,
        value: none,
        drive: none,
    };
    let mut text = |text: &str| arena.text(text);
    Some(match notice {
        Notice::Problem(problem) => ErgoNotice { problem: problem.kind, agent: problem.agent, ..bare(Problem) },
        Notice::MoreProblems(count) => ErgoNotice { count: *count, ..bare(MoreProblems) },
        Notice::Disconnected(_) => bare(Disconnected),
        Notice::Reconnected => bare(Reconnected),
        Notice::LogFull => bare(LogFull),
        Notice::PlanChanged { plan, version } => {
            ErgoNotice { plan: text(plan), version: *version, ..bare(PlanChanged) }
        }
        Notice::SenseRemoved { plan, sense } => {
            ErgoNotice { plan: text(plan), sense: text(sense), ..bare(SenseRemoved) }
        }
        Notice::ValueRemoved { plan, sense, value } => {
            ErgoNotice { plan: text(plan), sense: text(sense), value: text(value), ..bare(ValueRemoved) }
        }
        Notice::DriveRemoved { plan, drive } => {
            ErgoNotice { plan: text(plan), drive: text(drive), ..bare(DriveRemoved) }
        }
        Notice::StepsLost { lost, steps } => ErgoNotice { count: *lost, steps: *steps, ..bare(StepsLost) },
        Notice::TickRateDiffers { tick_rate, asked } => {
            ErgoNotice { tick_rate: *tick_rate, asked_tick_rate: *asked, ..bare(TickRateDiffers) }
        }
        Notice::OneFrameAtATime => bare(OneFrameAtATime),
        Notice::ReloadRestarts => bare(ReloadRestarts),
        _ => return None,
    })
}
