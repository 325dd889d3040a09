//! The C ABI. `include/ergo.h` is generated from it, so its comments are written for a C programmer.
//!
//! Invariants:
//! - No panic crosses it: each function's body runs in `error::guarded`.
//! - What the caller owns is a handle, which is never used twice, so a stale or wrong one is an error code.
//! - No lock is held while a callback runs.
//! - The only memory that it cannot check is what a pointer that is not null points to.

mod agents;
mod arena;
mod client;
mod decisions;
mod error;
mod handles;
mod input;
mod messages;
mod notices;
mod open_world;
mod options;
mod records;
mod senses;
mod sigpipe;
mod ticks;
mod transport;
mod values;

#[cfg(test)]
mod tests {
    #[test]
    fn the_header_is_current() {
        let mut generated = Vec::new();
        let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_file("cbindgen.toml").unwrap());
        builder.with_src("src/lib.rs").generate().unwrap().write(&mut generated);
        if std::env::var_os("ERGO_WRITE_HEADER").is_some() {
            std::fs::write("include/ergo.h", &generated).unwrap();
        }
        assert!(std::fs::read("include/ergo.h").unwrap() == generated, "run this again with ERGO_WRITE_HEADER=1");
    }
}
