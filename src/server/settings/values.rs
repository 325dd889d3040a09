//! The kinds of value that settings take. Each can be written as text, so as a variable too.

use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use serde::Deserialize;

use crate::plan::{duration, quoted};

/// A length of time, such as `250ms` or `2s`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Time(pub Duration);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Time, String> {
        parse_time(&text).map(Time)
    }
}

/// Settings go by whole milliseconds, as tokio's timers do.
pub(crate) fn parse_time(text: &str) -> Result<Duration, String> {
    parse_fine_time(text).map(|time| Duration::from_millis(time.as_micros().div_ceil(1000) as u64))
}

/// To the microsecond.
pub(crate) fn parse_fine_time(text: &str) -> Result<Duration, String> {
    const YEAR_MICROS: u64 = 365 * 24 * 3_600_000_000;
    let micros = if text == "0" { Some(0) } else { duration::Duration::parse(text).map(|time| time.ticks(1_000_000)) };
    let micros = micros.filter(|micros| *micros <= YEAR_MICROS);
    micros.map(Duration::from_micros).ok_or_else(|| format!("{} is not a time such as 250ms, 2s or 5min", quoted(text)))
}

/// A number of bytes, such as `1000` or `64MiB`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Size(pub usize);

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Size, String> {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let unit: Option<usize> = match unit.trim().to_ascii_lowercase().as_str() {
            "" | "b" => Some(1),
            "kb" => Some(1_000),
            "mb" => Some(1_000_000),
            "gb" => Some(1_000_000_000),
            "kib" | "ki" => Some(1 << 10),
            "mib" | "mi" => Some(1 << 20),
            "gib" | "gi" => Some(1 << 30),
            _ => None,
        };
        let bytes = unit.and_then(|unit| unit.checked_mul(digits.parse().ok()?));
        bytes.map(Size).ok_or_else(|| format!("{} is not a size such as 500KiB, 64MiB or 4GiB", quoted(&text)))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Count(pub usize);

impl TryFrom<String> for Count {
    type Error = String;

    fn try_from(text: String) -> Result<Count, String> {
        text.replace('_', "")
            .parse()
            .map(Count)
            .map_err(|_| format!("{} is not a whole number of 0 or more", quoted(&text)))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub SocketAddr);

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Address, String> {
        let found = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
        found
            .map(Address)
            .ok_or_else(|| format!("{} is not an address and port such as 127.0.0.1:50051", quoted(&text)))
    }
}

/// A TOML array, or text with commas.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Written")]
pub(crate) struct List(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, or a list of texts")]
enum Written {
    Text(String),
    Array(Vec<String>),
}

impl From<Written> for List {
    fn from(written: Written) -> List {
        List(match written {
            Written::Text(text) => {
                text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
            }
            Written::Array(items) => items,
        })
    }
}

/// Text that must stay out of logs and messages.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub(crate) struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("(secret)")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum LogFormat {
    Text,
    Json,
}

impl TryFrom<String> for LogFormat {
    type Error = String;

    fn try_from(text: String) -> Result<LogFormat, String> {
        match text.as_str() {
            "text" => Ok(LogFormat::Text),
            "json" => Ok(LogFormat::Json),
            _ => Err(format!("{} is neither text nor json", quoted(&text))),
        }
    }
}
