//! Lengths of time, kept exact until the world's tick rate is known. Plans, scenarios, settings and flags all use these.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duration {
    Ticks(u64),
    Seconds { numerator: u64, denominator: u64 },
}

/// Why a text is not a duration, as the end of a sentence about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum DurationFault {
    #[error("it has no unit")]
    NoUnit,
    #[error("its unit is not one of ms, s, min and h")]
    UnknownUnit,
    #[error("its comma could mark decimals or thousands, so write a point or nothing")]
    AmbiguousComma,
    #[error("it cannot be negative")]
    Negative,
    #[error("ticks are whole, and cannot be mixed with other units")]
    BadTicks,
    #[error("it is too long, or has too many digits")]
    OutOfRange,
    #[error("it is not a number and a unit")]
    Malformed,
}

/// Each unit's spellings, and its length in seconds as a fraction.
const UNITS: [(&[&str], u64, u64); 4] = [
    (&["ms", "msec", "msecs", "millis", "millisecond", "milliseconds"], 1, 1_000),
    (&["s", "sec", "secs", "second", "seconds"], 1, 1),
    (&["m", "min", "mins", "minute", "minutes"], 60, 1),
    (&["h", "hr", "hrs", "hour", "hours"], 3_600, 1),
];

impl Duration {
    /// Reads text such as `2s`, `250 ms`, `1.5 minutes`, `1m30s`, `1/3s` or `30 ticks`, in either case.
    pub fn parse(text: &str) -> Result<Duration, DurationFault> {
        let text = text.trim().to_ascii_lowercase();
        if text.starts_with('-') {
            return Err(DurationFault::Negative);
        }
        let (mut total, mut rest) = first_part(&text)?;
        while !rest.is_empty() {
            let part;
            (part, rest) = first_part(rest)?;
            total = total.plus(part)?;
        }
        Ok(total)
    }

    pub(super) fn decimal_seconds(number: &str) -> Option<Duration> {
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        Some(Duration::Seconds {
            numerator: format!("{whole}{fraction}").parse().ok()?,
            denominator: 10u64.checked_pow(u32::try_from(fraction.len()).ok()?)?,
        })
    }

    pub(super) fn scaled(self, times: u64, per: u64) -> Option<Duration> {
        let Duration::Seconds { numerator, denominator } = self else { return None };
        Some(Duration::Seconds { numerator: numerator.checked_mul(times)?, denominator: denominator.checked_mul(per)? })
    }

    fn plus(self, other: Duration) -> Result<Duration, DurationFault> {
        let (Duration::Seconds { numerator: a, denominator: b }, Duration::Seconds { numerator: c, denominator: d }) =
            (self, other)
        else {
            return Err(DurationFault::BadTicks);
        };
        let sum = || {
            let numerator = a.checked_mul(d)?.checked_add(c.checked_mul(b)?)?;
            Some(Duration::Seconds { numerator, denominator: b.checked_mul(d)? })
        };
        sum().ok_or(DurationFault::OutOfRange)
    }

    /// Whether the first release read this spelling: one number without a comma, and a short unit in lower case.
    pub fn is_format_1(text: &str) -> bool {
        let unit = text.trim().trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '/');
        ["ms", "s", "m", "min", "h"].contains(&unit.trim_start())
    }

    /// `None` for a number of ticks.
    pub fn seconds(self) -> Option<f64> {
        let Duration::Seconds { numerator, denominator } = self else { return None };
        Some(numerator as f64 / denominator as f64)
    }

    /// `None` if only one of them is in ticks.
    pub fn compare(self, other: Duration) -> Option<Ordering> {
        match (self, other) {
            (Duration::Ticks(a), Duration::Ticks(b)) => Some(a.cmp(&b)),
            (
                Duration::Seconds { numerator: a, denominator: b },
                Duration::Seconds { numerator: c, denominator: d },
            ) => Some((u128::from(a) * u128::from(d)).cmp(&(u128::from(c) * u128::from(b)))),
            _ => None,
        }
    }

    /// Rounds up.
    #[inline]
    pub fn ticks(self, tick_rate: u32) -> u64 {
        match self {
            Duration::Ticks(ticks) => ticks,
            Duration::Seconds { numerator, denominator } => {
                let ticks = (u128::from(numerator) * u128::from(tick_rate)).div_ceil(u128::from(denominator));
                u64::try_from(ticks).unwrap_or(u64::MAX)
            }
        }
    }
}

/// One number with its unit, and the text after them.
fn first_part(text: &str) -> Result<(Duration, &str), DurationFault> {
    let (number, rest) = split_while(text, |c| c.is_ascii_digit() || ".,/".contains(c));
    let (unit, rest) = split_while(rest, char::is_alphabetic);
    if !number.contains(|c: char| c.is_ascii_digit()) {
        return Err(DurationFault::Malformed);
    }
    let (times, per) = match unit {
        "" => return Err(if rest.is_empty() { DurationFault::NoUnit } else { DurationFault::Malformed }),
        "tick" | "ticks" => return Ok((Duration::Ticks(number.parse().map_err(|_| DurationFault::BadTicks)?), rest)),
        _ => UNITS
            .iter()
            .find(|(names, ..)| names.contains(&unit))
            .map(|it| (it.1, it.2))
            .ok_or(DurationFault::UnknownUnit)?,
    };
    let (number, divisor) = number.split_once('/').unwrap_or((number, "1"));
    let divisor = divisor.parse::<u64>().ok().filter(|divisor| *divisor > 0).ok_or(DurationFault::Malformed)?;
    if number.split_once(',').is_some_and(|(_, after)| after.len() == 3) {
        return Err(DurationFault::AmbiguousComma);
    }
    let number = number.replace(',', ".");
    if number.matches('.').count() > 1 {
        return Err(DurationFault::Malformed);
    }
    let part = Duration::decimal_seconds(&number).and_then(|it| it.scaled(times, divisor.checked_mul(per)?));
    Ok((part.ok_or(DurationFault::OutOfRange)?, rest))
}

/// The start that passes the test, and the rest from its first character that is not a space.
fn split_while(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    let (start, rest) = text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()));
    (start, rest.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_exactly_and_rounds_up() {
        for (text, rate, ticks) in [
            ("1.1s", 50, 55),
            ("250ms", 30, 8),
            ("2 s", 30, 60),
            (".5s", 3, 2),
            ("1min", 60, 3600),
            ("0s", 30, 0),
            ("1/3s", 30, 10),
            ("2sec", 30, 60),
            ("2 Seconds", 30, 60),
            ("2\u{a0}S", 30, 60),
            ("1,5s", 30, 45),
            ("1m30s", 30, 2700),
            ("1 hour 1 min 500 ms", 2, 7321),
            ("30 ticks", 60, 30),
        ] {
            assert_eq!(Duration::parse(text).unwrap().ticks(rate), ticks, "{text}");
        }
    }

    #[test]
    fn refuses_other_text_and_says_why() {
        use DurationFault::*;

        for (texts, fault) in [
            (&["", "s", ".s", "1/0s", "1.2.3s", "1:30", "2s-4s", "two seconds"][..], Malformed),
            (&["2", "1m30"], NoUnit),
            (&["-1s"], Negative),
            (&["1e3s", "2 days", "60 frames"], UnknownUnit),
            (&["1,500s"], AmbiguousComma),
            (&["1.5 ticks", "1s 2 ticks"], BadTicks),
            (&["99999999999999999999s"], OutOfRange),
        ] {
            texts.iter().for_each(|text| assert_eq!(Duration::parse(text), Err(fault.clone()), "{text}"));
        }
    }
}
