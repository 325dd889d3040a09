//! The threads that work out the past. They give way to those that tick, and a world never waits for them.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use super::timetable::{Pace, Timetable};
use crate::hindsight::IsWanted;
use crate::server::error::{Result, ServerError};

#[derive(Default)]
pub struct BackRoom {
    /// They start when they are first needed.
    threads: OnceLock<Option<ThreadPool>>,
    pub timetable: Arc<Timetable>,
}

impl BackRoom {
    /// The job ceases to be wanted when this is dropped. Whenever it asks, it may be kept waiting for a live tick to pass.
    /// A large world's tick in it stays on these threads.
    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce(IsWanted) -> Result<T> + Send + 'static) -> Result<T> {
        let ((reply, outcome), timetable) = (oneshot::channel(), self.timetable.clone());
        self.threads.get_or_init(start).as_ref().ok_or(ServerError::TaskEnded)?.spawn_fifo(move || {
            let pace = RefCell::new(Pace::new(Instant::now()));
            let is_wanted = || {
                std::thread::sleep(pace.borrow_mut().wait_before_step(&timetable, Instant::now()));
                !reply.is_closed()
            };
            let answer = if is_wanted() { job(&is_wanted) } else { return };
            _ = reply.send(answer);
        });
        outcome.await.unwrap_or(Err(ServerError::Panicked))
    }
}

fn start() -> Option<ThreadPool> {
    let half_of_the_cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
    let builder = ThreadPoolBuilder::new().num_threads(half_of_the_cores).thread_name(|_| "ergo-past".to_owned());
    let builder =
        builder.start_handler(|_| give_way()).panic_handler(|_| tracing::error!("a fault ended a look at the past"));
    builder.build().inspect_err(|error| tracing::error!(%error, "cannot start a thread to work out the past")).ok()
}

/// Only on Linux is a priority the thread's own. The idle class would give way sooner, but on a full machine it
/// would answer nothing, and could hold the allocator's locks while it starved.
fn give_way() {
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::nice(10) {
        tracing::debug!(%error, "cannot lower a thread's priority");
    }
}
