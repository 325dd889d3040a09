//! The server's settings: defaults, then a file, then `ERGO_*` variables, then flags.
//! docs/settings.md describes each, and a test keeps it in step with this list.

mod values;

use std::path::{Path, PathBuf};

use config::{Config, ConfigError, Environment, File, FileFormat, Source};
use serde::de::DeserializeOwned;
pub(crate) use values::{LogFormat, parse_fine_time, parse_time};

use crate::plan::{PlanLimits, decode_file, did_you_mean, quoted};
use values::{Address, Count, List, Secret, Size, Time};

macro_rules! settings {
    ($($name:ident: $type:ty = $default:literal,)*) => {
        #[derive(Clone, Debug)]
        pub(crate) struct Settings {
            $(pub $name: $type,)*
        }

        /// Each name with its default. Empty means not set.
        const DEFAULTS: &[(&str, &str)] = &[$((stringify!($name), $default),)*];

        impl Settings {
            fn read(config: &Config, faults: &mut Vec<String>) -> Option<Settings> {
                $(let $name = read(config, stringify!($name), $default, faults);)*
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
    max_streams: Count = "4096",
    max_watchers: Count = "64",
    max_name_bytes: Size = "128",
    max_plan_bytes: Size = "1MiB",
    max_plan_senses: Count = "1024",
    max_plan_drives: Count = "256",
    max_plan_behaviours: Count = "65535",
    max_plan_nesting: Count = "64",
}

/// Variables that the other commands read.
const NOT_SETTINGS: &[&str] = &["config", "server", "token", "ca", "client_cert", "client_key"];

/// A faulty value is noted and its default stands in, so that the checks after this one can run too.
fn read<T: DeserializeOwned>(config: &Config, name: &str, default: &str, faults: &mut Vec<String>) -> Option<T> {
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
        faults.push(format!("{name}: {cause}"));
        default()
    })
}

/// What was wrong with the settings. Only faults stop the server.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
}

impl Settings {
    /// The result is fit to run with only if `findings` has no faults.
    pub fn load(
        file: Option<&Path>,
        variables: impl Iterator<Item = (String, String)>,
        flags: &[(String, String)],
        findings: &mut Findings,
    ) -> Option<Settings> {
        let mut builder = Config::builder();
        match file.map(read_file).transpose() {
            Ok(None) => {}
            Ok(Some(config)) => {
                findings.faults.extend(unknown_keys(&config).into_iter().map(|key| no_such_setting(&key)));
                builder = builder.add_source(config);
            }
            Err(fault) => findings.faults.push(fault),
        }

        // Kubernetes sets ERGO_PORT and the like beside a service named ergo, so these only warn.
        let (mut known, mut unknown) = (config::Map::new(), Vec::new());
        for (name, value) in variables {
            match name.strip_prefix("ERGO_").map(str::to_ascii_lowercase) {
                Some(key) if is_setting(&key) => _ = known.insert(name, value),
                Some(key) if !NOT_SETTINGS.contains(&key.as_str()) => {
                    unknown.push(format!("{name} is ignored: {}", no_such_setting(&key)))
                }
                _ => {}
            }
        }
        findings.warnings.extend(unknown);
        builder = builder.add_source(Environment::with_prefix("ERGO").source(Some(known)).ignore_empty(true));

        for (key, value) in flags {
            if is_setting(key) {
                builder = builder
                    .set_override(key, value.as_str())
                    .map_err(|error| findings.faults.push(error.to_string()))
                    .ok()?;
            } else {
                findings.faults.push(no_such_setting(key));
            }
        }
        let config = builder.build().map_err(|error| findings.faults.push(error.to_string())).ok()?;
        let settings = Settings::read(&config, &mut findings.faults)?;
        settings.check_ranges(&mut findings.faults);
        Some(settings)
    }

    fn check_ranges(&self, faults: &mut Vec<String>) {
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
            ("max_streams", self.max_streams.0, 1, 1 << 24),
            ("max_name_bytes", self.max_name_bytes.0, 16, highest.name_bytes),
            ("max_plan_bytes", self.max_plan_bytes.0, 1, highest.bytes),
            ("max_plan_senses", self.max_plan_senses.0, 1, highest.senses),
            ("max_plan_drives", self.max_plan_drives.0, 1, highest.drives),
            ("max_plan_behaviours", self.max_plan_behaviours.0, 4, highest.behaviours),
            ("max_plan_nesting", self.max_plan_nesting.0, 1, highest.nesting),
        ] {
            if !(lowest..=highest).contains(&value) {
                faults.push(format!("{name}: {value} is not between {lowest} and {highest}"));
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
        faults.extend(
            times
                .iter()
                .filter(|(_, time)| time.0.is_zero())
                .map(|(name, _)| format!("{name}: it must be more than 0")),
        );
        if let Some(folder) = self.plans.as_ref().filter(|folder| !folder.is_dir()) {
            faults.push(format!("plans: {} is not a folder", folder.display()));
        }
    }

    pub fn plan_limits(&self) -> PlanLimits {
        PlanLimits {
            bytes: self.max_plan_bytes.0,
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

fn no_such_setting(key: &str) -> String {
    format!("there is no setting {}{}", quoted(key), did_you_mean(key, DEFAULTS.iter().map(|(name, _)| *name)))
}

fn unknown_keys(config: &Config) -> Vec<String> {
    let mut keys: Vec<String> =
        config.collect().unwrap_or_default().into_keys().filter(|key| !is_setting(key)).collect();
    keys.sort();
    keys
}

/// The text of a file that an operator wrote, in whichever encoding their editor chose.
pub(super) fn read_text(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    decode_file(&bytes, path.display()).map(|text| text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn read_file(path: &Path) -> Result<Config, String> {
    Config::builder().add_source(File::from_str(&read_text(path)?, FileFormat::Toml)).build().map_err(|error| {
        // The parser quotes the line, which may hold a secret.
        let text = error.to_string();
        let said: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.contains(" |")).collect();
        format!("{}: {}", path.display(), said.join(": "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_setting_with_its_default() {
        let manual = include_str!("../../../docs/settings.md");
        for (name, default) in DEFAULTS {
            let default = if default.is_empty() { "none".to_owned() } else { format!("`{default}`") };
            assert!(manual.contains(&format!("| `{name}` | {default} |")), "{name}");
        }
        assert_eq!(manual.lines().filter(|line| line.starts_with("| `")).count(), DEFAULTS.len());
    }
}
