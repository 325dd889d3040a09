//! How to connect, to embed and to open.

use std::ffi::c_void;
use std::time::Duration;

use ergo_client::{ConnectOptions, Error, OpenOptions};

use crate::arena::ErgoText;
use crate::error::{Failure, Outcome};
use crate::input::{list, optional_text, text};
use crate::notices::ErgoOnNotice;

/// Zero it, and set `size`. A field that is 0 has its default.
#[repr(C)]
pub struct ErgoConnectOptions {
    /// sizeof(ErgoConnectOptions)
    pub size: usize,
    /// A bearer token, sent with every call.
    pub token: ErgoText,
    /// PEM. Uses TLS, and trusts this certificate in place of the system's.
    pub ca_certificate: ErgoText,
    /// PEM. With `client_key`, uses mutual TLS.
    pub client_certificate: ErgoText,
    pub client_key: ErgoText,
    /// How long each of the client's calls waits. The default is 30 s.
    pub deadline_ms: u64,
}

/// Zero it, and set `size`. A field that is 0 has its default.
#[repr(C)]
pub struct ErgoEmbedOptions {
    /// sizeof(ErgoEmbedOptions)
    pub size: usize,
    /// Loads the plans in this folder, and again when they change. Needs a library built with `inspector`.
    pub watch_plans: ErgoText,
    /// Serves the inspector on this loopback address, such as "127.0.0.1:50052". Needs the same.
    pub inspector: ErgoText,
    /// The most agents in a world. The default is 2,000,000.
    pub max_agents: usize,
}

#[repr(i32)]
pub enum ErgoOpenMode {
    ResumeOrCreate = 0,
    /// Fails if there is no world of this name.
    Existing = 1,
    /// Discards any world of this name.
    Fresh = 2,
}

#[repr(C)]
pub struct ErgoPlanVersion {
    pub name: ErgoText,
    /// 0 means the latest. Any other is kept to.
    pub version: u64,
}

/// Zero it, and set `size`. A field that is 0 has its default.
#[repr(C)]
pub struct ErgoOpenOptions {
    /// sizeof(ErgoOpenOptions)
    pub size: usize,
    /// The plans to spawn with.
    pub plans: *const ErgoPlanVersion,
    pub plan_count: usize,
    /// An ErgoOpenMode.
    pub mode: i32,
    /// How many frames may await their answers at once, up to 64. The default is 1; a loop of send and poll wants 16.
    pub max_in_flight: u32,
    /// For a new world: the seed that settles ties and draws.
    pub seed: u64,
    /// For a new world: the ticks per second that turn a plan's durations into ticks. The default is 30.
    pub tick_rate: u32,
    /// For a new world: never stored, and removed soon after it is released.
    pub ephemeral: bool,
    /// Does not move to each new version of a plan as it appears.
    pub stay_on_versions: bool,
    /// A new version starts every action again. Without this, those that it still has go on.
    pub restart_on_reload: bool,
    /// How long opening, a tick, saving or closing waits, reconnecting included. The default is 30 s.
    pub deadline_ms: u64,
    /// How long a server may leave a request unanswered before the client reconnects. The default is 10 s.
    pub patience_ms: u64,
    /// The most bytes of frames to keep for a replay. The default is 256 MiB.
    pub log_bytes: usize,
    /// Where notices go, in place of standard error. It runs inside the world's calls, on the caller's thread.
    pub on_notice: ErgoOnNotice,
    /// Passed to `on_notice`.
    pub context: *mut c_void,
}

fn duration(millis: u64) -> Option<Duration> {
    (millis != 0).then(|| Duration::from_millis(millis))
}

impl ErgoConnectOptions {
    pub(crate) fn read(&self) -> Outcome<ConnectOptions> {
        let mut options = ConnectOptions::new();
        if let Some(token) = optional_text(&self.token, "token")? {
            options = options.token(token);
        }
        if let Some(pem) = optional_text(&self.ca_certificate, "ca_certificate")? {
            options = options.ca_certificate(pem);
        }
        match (
            optional_text(&self.client_certificate, "client_certificate")?,
            optional_text(&self.client_key, "client_key")?,
        ) {
            (Some(certificate), Some(key)) => options = options.identity(certificate, key),
            (None, None) => {}
            _ => Err(Error::Mistake("mutual TLS needs both client_certificate and client_key".to_owned()))?,
        }
        Ok(duration(self.deadline_ms).into_iter().fold(options, ConnectOptions::deadline))
    }
}

impl ErgoEmbedOptions {
    pub(crate) fn read(&self) -> Outcome<ergo::embedded::Options> {
        let mut options = ergo::embedded::Options::new();
        if let Some(folder) = optional_text(&self.watch_plans, "watch_plans")? {
            options = options.watch_plans(folder);
        }
        if let Some(address) = optional_text(&self.inspector, "inspector")? {
            options = options.inspector(address);
        }
        Ok(if self.max_agents == 0 { options } else { options.max_agents(self.max_agents) })
    }
}

impl ErgoOpenOptions {
    pub(crate) fn deadline(&self) -> Duration {
        duration(self.deadline_ms).unwrap_or(Duration::from_secs(30))
    }

    pub(crate) fn read(&self) -> Outcome<OpenOptions> {
        let options = OpenOptions::new().seed(self.seed).tick_rate(self.tick_rate).follow_plans(!self.stay_on_versions);
        let options = options.deadline(self.deadline()).max_in_flight(self.max_in_flight.max(1) as usize);
        let options = options.keep_running(!self.restart_on_reload);
        let mut options = match self.mode {
            mode if mode == ErgoOpenMode::ResumeOrCreate as i32 => options,
            mode if mode == ErgoOpenMode::Existing as i32 => options.existing(),
            mode if mode == ErgoOpenMode::Fresh as i32 => options.fresh(),
            mode => return Err(Failure::Misuse(format!("{mode} is no ErgoOpenMode"))),
        };
        // SAFETY: the header asks for `plan_count` of them.
        for plan in unsafe { list(self.plans, self.plan_count, "plans") }? {
            options = options.plan_version(text(&plan.name, "a plan's name")?, plan.version);
        }
        if self.ephemeral {
            options = options.ephemeral();
        }
        if let Some(patience) = duration(self.patience_ms) {
            options = options.patience(patience);
        }
        Ok(if self.log_bytes == 0 { options } else { options.log_bytes(self.log_bytes) })
    }
}
