//! Lengths of time in a plan, kept exact until the world's tick rate is known.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duration {
    Ticks(u64),
    Seconds { numerator: u64, denominator: u64 },
}

impl Duration {
    /// Reads text such as `2s`, `250ms`, `1.5 min` or `1/3s`.
    pub fn parse(text: &str) -> Option<Duration> {
        let text = text.trim();
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != '/')?);
        let (times, per) = match unit.trim_start() {
            "ms" => (1, 1_000),
            "s" => (1, 1),
            "m" | "min" => (60, 1),
            "h" => (3_600, 1),
            _ => return None,
        };
        let (number, divisor) = number.split_once('/').unwrap_or((number, "1"));
        Duration::decimal_seconds(number)?
            .scaled(times, divisor.parse::<u64>().ok().filter(|divisor| *divisor > 0)?.checked_mul(per)?)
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

    /// Rounds up.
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
        ] {
            assert_eq!(Duration::parse(text).unwrap().ticks(rate), ticks, "{text}");
        }
    }

    #[test]
    fn refuses_other_text() {
        for text in ["", "s", ".s", "2", "-1s", "1e3s", "1/0s", "1.2.3s", "2 days", "99999999999999999999s"] {
            assert_eq!(Duration::parse(text), None, "{text}");
        }
    }
}
