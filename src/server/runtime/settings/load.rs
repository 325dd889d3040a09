//! The list of settings, and reading them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{Config, ConfigError, Environment, File, FileFormat, Source};
use serde::de::DeserializeOwned;

use super::findings::Findings;
use super::values::{Address, Count, List, LogFormat, Secret, Size, Time};
use crate::plan::tools::check_toml;
use crate::plan::{PlanError, PlanLimits, did_you_mean, quoted};
use crate::protocol::FrameLimits;
use crate::server::files::{FileError, expand_home, read_text};

macro_rules! settings {
    ($($name:ident: $type:ty = $default:literal,)*) => {
        #[derive(Clone, Debug)]
        pub(crate) struct Settings {
            $(pub $name: $type,)*
        }

        /// Each name with its default. Empty means not set.
        const DEFAULTS: &[(&str, &str)] = &[$((stringify!($name), $default),)*];

        impl Settings {
            fn read(config: &Config, findings: &mut Findings) -> Option<Settings> {
                $(let $name = read(config, stringify!($name), $default, findings);)*
                Some(Settings { $($name: $name?,)* })
            }
        }
    };
}

settings! {
    listen: Address = "127.0.0.1:50051",
    http: Address = "127.0.0.1:50052",
    data_dir: PathBuf = "ergo-data",
    in_memory: bool = "false",
    plans: Option<PathBuf> = "",
    plans_poll: Time = "500ms",
    builtin_plans: bool = "true",
    keep_plan_versions: Option<Count> = "",
    log: String = "info",
    log_format: LogFormat = "text",

    checkpoint_interval: Time = "1s",
    idle_timeout: Time = "60s",
    open_timeout: Time = "10s",
    read_timeout: Time = "30s",
    keepalive: Time = "10s",
    shutdown_delay: Time = "0s",
    shutdown_timeout: Time = "8s",

    database_url: Option<Secret> = "",
    database_ca: Option<PathBuf> = "",
    database_pool: Count = "8",
    database_timeout: Time = "5s",
    advertise: Option<String> = "",
    peer_ca: Option<PathBuf> = "",
    peer_name: Option<String> = "",

    record_dir: Option<PathBuf> = "",
    record_worlds: List = "*",
    max_recording_bytes: Size = "1GiB",
    history: Option<Time> = "",
    max_history_bytes: Size = "256MiB",

    tls_cert: Option<PathBuf> = "",
    tls_key: Option<PathBuf> = "",
    tls_client_ca: Option<PathBuf> = "",
    token_file: Option<PathBuf> = "",
    read_token: Option<Secret> = "",
    play_token: Option<Secret> = "",
    manage_token: Option<Secret> = "",
    insecure: bool = "false",
    http_hosts: List = "localhost",

    max_message_bytes: Size = "64MiB",
    max_message_entries: Count = "4000000",
    max_agents: Count = "2000000",
    max_memory_bytes: Size = "4GiB",
    max_plans: Count = "1000",
    max_worlds: Count = "100000",
    max_connections: Count = "20000",
    max_streams: Count = "4096",
    max_watchers: Count = "64",
    max_name_bytes: Size = "128",
    max_plan_bytes: Size = "1MiB",
    max_plan_files: Count = "64",
    max_plan_state_bytes: Size = "16KiB",
    max_plan_senses: Count = "1024",
    max_plan_drives: Count = "256",
    max_plan_behaviours: Count = "65535",
    max_plan_nesting: Count = "64",
}

#[derive(Debug, thiserror::Error)]
enum SettingFault {
    #[error("there is no setting {}{}", quoted(.0), did_you_mean(.0, DEFAULTS.iter().map(|(name, _)| *name)))]
    NoSuchSetting(String),
    /// The cause is in the words of the value's own type.
    #[error("{name}: {cause}")]
    BadValue { name: &'static str, cause: String },
    #[error("{name}: {value} is not between {lowest} and {highest}")]
    OutOfRange { name: &'static str, value: usize, lowest: usize, highest: usize },
    #[error("{0}: it must be more than 0")]
    Zero(&'static str),
    #[error("plans: {} is not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{0}: {1}")]
    BadPath(&'static str, FileError),
    /// Only the headlines, since the lines themselves may hold secrets.
    #[error("{}", .0.diagnostics().iter().map(|it| it.headline()).collect::<Vec<_>>().join("\n  "))]
    NotToml(PlanError),
    #[error("{} is not TOML that settings can be read from", .0.display())]
    Unusable(PathBuf),
}

/// Variables that the other commands read.
const NOT_SETTINGS: &[&str] = &["config", "server", "token", "ca", "client_cert", "client_key"];

/// A faulty value is noted and its default stands in, so that the checks after this one can run too.
fn read<T: DeserializeOwned>(config: &Config, name: &'static str, default: &str, findings: &mut Findings) -> Option<T> {
    let default = || config::Value::from((!default.is_empty()).then_some(default)).try_deserialize().ok();
    let Some(value) = config.get::<config::Value>(name).ok().filter(|value| !value.to_string().is_empty()) else {
        return default();
    };
    value.try_deserialize().ok().or_else(|| {
        let cause = match config.get::<T>(name).err() {
            Some(ConfigError::At { error, .. }) => error.to_string(),
            Some(ConfigError::Type { expected, .. }) => format!("expected {expected}"),
            other => other.map(|error| error.to_string()).unwrap_or_default(),
        };
        findings.fault(SettingFault::BadValue { name, cause });
        default()
    })
}

impl Settings {
    pub const USUAL_HISTORY: Duration = Duration::from_secs(60);

    /// The result is fit to run with only if `findings` has no faults.
    pub fn load(
        file: Option<&Path>,
        variables: impl Iterator<Item = (String, String)>,
        flags: &[(String, String)],
        findings: &mut Findings,
    ) -> Option<Settings> {
        let mut builder = Config::builder();
        if let Some(config) = findings.passed(file.map(read_file).transpose()).flatten() {
            for key in unknown_keys(&config) {
                findings.fault(SettingFault::NoSuchSetting(key));
            }
            builder = builder.add_source(config);
        }

        // Kubernetes sets ERGO_PORT and the like beside a service named ergo, so these only warn.
        let (mut known, mut unknown) = (config::Map::new(), Vec::new());
        for (name, value) in variables {
            match name.strip_prefix("ERGO_").map(str::to_ascii_lowercase) {
                Some(key) if is_setting(&key) => _ = known.insert(name, value),
                Some(key) if !NOT_SETTINGS.contains(&key.as_str()) => {
                    unknown.push(format!("{name} is ignored: {}", SettingFault::NoSuchSetting(key)))
                }
                _ => {}
            }
        }
        findings.warnings.extend(unknown);
        builder = builder.add_source(Environment::with_prefix("ERGO").source(Some(known)).ignore_empty(true));

        for (key, value) in flags {
            if is_setting(key) {
                builder = findings.passed(builder.set_override(key, value.as_str()))?;
            } else {
                findings.fault(SettingFault::NoSuchSetting(key.clone()));
            }
        }
        let config = findings.passed(builder.build())?;
        let mut settings = Settings::read(&config, findings)?;
        settings.expand_paths(findings);
        settings.check_ranges(findings);
        Some(settings)
    }

    fn expand_paths(&mut self, findings: &mut Findings) {
        let paths = [
            ("data_dir", Some(&mut self.data_dir)),
            ("plans", self.plans.as_mut()),
            ("database_ca", self.database_ca.as_mut()),
            ("peer_ca", self.peer_ca.as_mut()),
            ("record_dir", self.record_dir.as_mut()),
            ("tls_cert", self.tls_cert.as_mut()),
            ("tls_key", self.tls_key.as_mut()),
            ("tls_client_ca", self.tls_client_ca.as_mut()),
            ("token_file", self.token_file.as_mut()),
        ];
        for (name, path) in paths.into_iter().filter_map(|(name, path)| Some((name, path?))) {
            match expand_home(path) {
                Ok(expanded) => *path = expanded,
                Err(fault) => findings.fault(SettingFault::BadPath(name, fault)),
            }
        }
    }

    fn check_ranges(&self, findings: &mut Findings) {
        let highest = PlanLimits::HIGHEST;
        for (name, value, lowest, highest) in [
            // Room for a hundred problems; and protobuf's own limit.
            ("max_message_bytes", self.max_message_bytes.0, 128 << 10, (2 << 30) - 1),
            ("max_message_entries", self.max_message_entries.0, 1, 1 << 30),
            ("max_agents", self.max_agents.0, 1, 1 << 30),
            ("max_memory_bytes", self.max_memory_bytes.0, 64 << 10, usize::MAX / 2),
            ("database_pool", self.database_pool.0, 1, 1000),
            ("max_plans", self.max_plans.0, 1, 1 << 20),
            ("max_worlds", self.max_worlds.0, 1, 1 << 30),
            ("keep_plan_versions", self.keep_plan_versions.map_or(1, |keep| keep.0), 1, 1 << 30),
            ("max_connections", self.max_connections.0, 1, 1 << 24),
            ("max_streams", self.max_streams.0, 1, 1 << 24),
            ("max_name_bytes", self.max_name_bytes.0, 16, highest.name_bytes),
            ("max_plan_bytes", self.max_plan_bytes.0, 1, highest.bytes),
            ("max_plan_files", self.max_plan_files.0, 0, highest.files),
            ("max_plan_state_bytes", self.max_plan_state_bytes.0, 0, highest.state_bytes),
            ("max_plan_senses", self.max_plan_senses.0, 1, highest.senses),
            ("max_plan_drives", self.max_plan_drives.0, 1, highest.drives),
            ("max_plan_behaviours", self.max_plan_behaviours.0, 4, highest.behaviours),
            ("max_plan_nesting", self.max_plan_nesting.0, 1, highest.nesting),
        ] {
            if !(lowest..=highest).contains(&value) {
                findings.fault(SettingFault::OutOfRange { name, value, lowest, highest });
            }
        }
        let times = [
            ("plans_poll", self.plans_poll),
            ("checkpoint_interval", self.checkpoint_interval),
            ("open_timeout", self.open_timeout),
            ("read_timeout", self.read_timeout),
            ("database_timeout", self.database_timeout),
            ("keepalive", self.keepalive),
            ("shutdown_timeout", self.shutdown_timeout),
        ];
        for (name, _) in times.into_iter().filter(|(_, time)| time.0.is_zero()) {
            findings.fault(SettingFault::Zero(name));
        }
        if let Some(folder) = self.plans.as_ref().filter(|folder| !folder.is_dir()) {
            findings.fault(SettingFault::NotAFolder(folder.clone()));
        }
    }

    /// How much of its past each world keeps. Where plans are watched, someone is at work on them.
    pub fn history(&self) -> Duration {
        self.history.map_or(if self.plans.is_some() { Settings::USUAL_HISTORY } else { Duration::ZERO }, |time| time.0)
    }

    pub fn frame_limits(&self) -> FrameLimits {
        FrameLimits {
            max_message_bytes: self.max_message_bytes.0,
            max_message_entries: self.max_message_entries.0,
            max_agents: self.max_agents.0,
        }
    }

    pub fn plan_limits(&self) -> PlanLimits {
        PlanLimits {
            bytes: self.max_plan_bytes.0,
            files: self.max_plan_files.0,
            state_bytes: self.max_plan_state_bytes.0,
            senses: self.max_plan_senses.0,
            drives: self.max_plan_drives.0,
            behaviours: self.max_plan_behaviours.0,
            nesting: self.max_plan_nesting.0,
            name_bytes: self.max_name_bytes.0,
        }
    }
}

fn is_setting(key: &str) -> bool {
    DEFAULTS.iter().any(|(name, _)| *name == key)
}

fn unknown_keys(config: &Config) -> Vec<String> {
    let mut keys: Vec<String> =
        config.collect().unwrap_or_default().into_keys().filter(|key| !is_setting(key)).collect();
    keys.sort();
    keys
}

fn read_file(path: &Path) -> Result<Config, SettingFault> {
    let text = read_text(&expand_home(path)?)?;
    check_toml(&text, &path.to_string_lossy()).map_err(SettingFault::NotToml)?;
    let config = Config::builder().add_source(File::from_str(&text, FileFormat::Toml)).build();
    config.map_err(|_| SettingFault::Unusable(path.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_in_process_has_the_servers_default_limits() {
        let settings = Settings::load(None, std::iter::empty(), &[], &mut Findings::default()).unwrap();
        assert_eq!(settings.frame_limits(), FrameLimits::default());
    }

    #[test]
    fn the_manual_lists_every_setting_with_its_default() {
        let manual = include_str!("../../../../docs/settings.md");
        for (name, default) in DEFAULTS {
            let default = if default.is_empty() { "none".to_owned() } else { format!("`{default}`") };
            assert!(manual.contains(&format!("| `{name}` | {default} |")), "{name}");
        }
        assert_eq!(manual.lines().filter(|line| line.starts_with("| `")).count(), DEFAULTS.len());
    }
}
