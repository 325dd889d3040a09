//! Keeps a broken connection from ending the game.
//!
//! A write to one raises SIGPIPE, which a Rust program ignores and a C program dies of. How a process treats a signal is
//! not a library's to change, so it is blocked only on the threads that write.

/// Runs `start` on a thread that blocks SIGPIPE, as all the threads that it starts then do.
pub(crate) fn shielded<T: Send>(start: impl FnOnce() -> T + Send) -> T {
    let run = || {
        #[cfg(unix)]
        // SAFETY: the set is initialised before it is read, and the mask is this new thread's own.
        unsafe {
            let mut signals = std::mem::MaybeUninit::uninit();
            libc::sigemptyset(signals.as_mut_ptr());
            libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
            libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
        }
        start()
    };
    std::thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
