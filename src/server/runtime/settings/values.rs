//! The kinds of value that settings take. Each can be written as text, so as a variable too.

use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use serde::Deserialize;

use crate::plan::duration::{self, DurationFault};
use crate::plan::quoted;

/// Each has the text that was given.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ValueFault {
    #[error("{} is not a time such as 250ms, 2s or 5min: {}", quoted(.0), .1)]
    Time(String, DurationFault),
    #[error("{} is in ticks, which have no length outside a world; give a time such as 250ms", quoted(.0))]
    Ticks(String),
    #[error("{} is not a size such as 500KiB, 64MiB or 4GiB", quoted(.0))]
    Size(String),
    #[error("{} is not a whole number of 0 or more", quoted(.0))]
    Count(String),
    #[error("{} is not an address and port such as 127.0.0.1:50051", quoted(.0))]
    Address(String),
    #[error("{} is neither text nor json", quoted(.0))]
    LogFormat(String),
}

/// A length of time, such as `250ms` or `2s`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Time(pub Duration);

impl TryFrom<String> for Time {
    type Error = ValueFault;

    fn try_from(text: String) -> Result<Time, ValueFault> {
        parse_time(&text).map(Time)
    }
}

/// Settings go by whole milliseconds, as tokio's timers do.
pub(crate) fn parse_time(text: &str) -> Result<Duration, ValueFault> {
    parse_fine_time(text).map(|time| Duration::from_millis(time.as_micros().div_ceil(1000) as u64))
}

/// To the microsecond.
pub(crate) fn parse_fine_time(text: &str) -> Result<Duration, ValueFault> {
    const YEAR_MICROS: u64 = 365 * 24 * 3_600_000_000;
    let refuse = |fault| Err(ValueFault::Time(text.to_owned(), fault));
    match duration::Duration::parse(text) {
        _ if text.trim() == "0" => Ok(Duration::ZERO),
        Err(fault) => refuse(fault),
        Ok(duration::Duration::Ticks(_)) => Err(ValueFault::Ticks(text.to_owned())),
        Ok(time) if time.ticks(1_000_000) > YEAR_MICROS => refuse(DurationFault::OutOfRange),
        Ok(time) => Ok(Duration::from_micros(time.ticks(1_000_000))),
    }
}

/// A number of bytes, such as `1000` or `64MiB`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Size(pub usize);

impl TryFrom<String> for Size {
    type Error = ValueFault;

    fn try_from(text: String) -> Result<Size, ValueFault> {
        let bytes = text.trim().parse::<bytesize::ByteSize>().ok().and_then(|size| usize::try_from(size.as_u64()).ok());
        // A number that is too large comes out as the largest.
        bytes.filter(|bytes| *bytes != usize::MAX).map(Size).ok_or(ValueFault::Size(text))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Count(pub usize);

impl TryFrom<String> for Count {
    type Error = ValueFault;

    fn try_from(text: String) -> Result<Count, ValueFault> {
        text.replace('_', "").parse().map(Count).map_err(|_| ValueFault::Count(text))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Address(pub SocketAddr);

impl TryFrom<String> for Address {
    type Error = ValueFault;

    fn try_from(text: String) -> Result<Address, ValueFault> {
        let found = text.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
        found.map(Address).ok_or(ValueFault::Address(text))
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
    type Error = ValueFault;

    fn try_from(text: String) -> Result<LogFormat, ValueFault> {
        match text.trim().to_ascii_lowercase().as_str() {
            "text" => Ok(LogFormat::Text),
            "json" => Ok(LogFormat::Json),
            _ => Err(ValueFault::LogFormat(text)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let read = |text: &str| Size::try_from(text.to_owned()).ok().map(|size| size.0);
        for (texts, bytes) in [
            (&["1000", "1000b", "1kB", "1 KB "][..], 1000),
            (&["2MB", "2mb"], 2_000_000),
            (&["3GB"], 3_000_000_000),
            (&["512KiB", "512Ki", "512 kib", "0.5MiB"], 512 << 10),
            (&["4GiB", "4Gi", "4096Mi"], 4 << 30),
        ] {
            texts.iter().for_each(|text| assert_eq!(read(text), Some(bytes), "{text}"));
        }
        ["", "lots", "-1", "MiB", "1,5GiB", "4 gigs", "99999999999GiB"]
            .iter()
            .for_each(|text| assert_eq!(read(text), None, "{text}"));
    }
}
