//! Time, in whole microseconds, so that limits are exact: 0.1 + 0.2 is within 0.3.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// A moment on a session's clock, or the span between two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(i64);

const MICROS: i64 = 1_000_000;

impl Time {
    /// The clock's origin, or no time at all.
    pub const ZERO: Self = Self(0);

    /// Before every other time.
    pub const MIN: Self = Self(i64::MIN);

    /// After every other time.
    pub const MAX: Self = Self(i64::MAX);

    /// From microseconds.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// From seconds; `None` if they are not finite, or are past some 140,000 years.
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        let micros = (seconds * MICROS as f64).round();
        (micros.abs() < (i64::MAX / 2) as f64).then_some(Self(micros as i64))
    }

    /// When `limit` runs out, counting from this time. A limit of [`Self::MAX`] never does.
    #[inline]
    pub fn plus_limit(self, limit: Self) -> Self {
        if limit == Self::MAX { limit } else { self + limit }
    }

    /// In microseconds.
    pub const fn micros(self) -> i64 {
        self.0
    }

    /// In seconds.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / MICROS as f64
    }
}

impl Add for Time {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Time {
    /// The most bytes in the digits of a time.
    pub(crate) const LONGEST: usize = 24;

    /// Seconds, with no trailing zeros, written at the end of `room`.
    pub(crate) fn digits(self, room: &mut [u8; Self::LONGEST]) -> &str {
        let (mut rest, mut decimals, mut start) = (self.0.unsigned_abs(), 6, room.len());
        while decimals > 0 && rest % 10 == 0 {
            (rest, decimals) = (rest / 10, decimals - 1);
        }
        let mut put = |byte| {
            start -= 1;
            room[start] = byte;
        };
        while rest > 0 || decimals >= 0 {
            put(b'0' + (rest % 10) as u8);
            (rest, decimals) = (rest / 10, decimals - 1);
            (decimals == 0).then(|| put(b'.'));
        }
        (self.0 < 0).then(|| put(b'-'));
        std::str::from_utf8(&room[start..]).unwrap_or_default()
    }
}

/// Seconds, with no trailing zeros.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.digits(&mut [0; Self::LONGEST]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_print_as_they_were_written() {
        for text in ["0", "10", "12.4", "-0.25", "1203898814.000001"] {
            assert_eq!(Time::from_seconds(text.parse().unwrap()).unwrap().to_string(), text);
        }
        assert_eq!(Time::from_seconds(f64::NAN), None);
        assert_eq!(Time::from_seconds(1e30), None);
    }
}
