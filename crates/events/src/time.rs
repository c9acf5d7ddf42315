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

    /// From microseconds.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// From seconds; `None` if they are not finite, or are past some 140,000 years.
    pub fn from_seconds(seconds: f64) -> Option<Self> {
        let micros = (seconds * MICROS as f64).round();
        (micros.abs() < (i64::MAX / 2) as f64).then_some(Self(micros as i64))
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

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// Seconds, with no trailing zeros.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, micros) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let (mut fraction, mut digits) = (micros % MICROS as u64, 6);
        while digits > 0 && fraction % 10 == 0 {
            (fraction, digits) = (fraction / 10, digits - 1);
        }
        write!(f, "{sign}{}", micros / MICROS as u64)?;
        if digits > 0 { write!(f, ".{fraction:0digits$}") } else { Ok(()) }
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
