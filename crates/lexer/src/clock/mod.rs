//! The `time` column: what each cell says, and the order in which that puts a session's rows.

mod dates;
mod dial;
mod format;
mod numbers;
#[cfg(feature = "formats")]
mod session;
mod timeline;

use behaviorc_events::Time;

use self::dates::DayOrder;
pub(crate) use self::dates::needs_company;
pub use self::format::TimeFormat;
pub(crate) use self::numbers::plain_seconds;
#[cfg(feature = "formats")]
pub use self::session::{SessionClock, Verdict};
pub use self::timeline::Order;
pub(crate) use self::timeline::{Stamp, Timeline};

/// How long each event takes in a session that has no times.
const UNTIMED_STEP: Time = Time::from_micros(1_000_000);

const DAY: Time = Time::from_micros(86_400_000_000);

/// Reads one column's times. A date such as 03/04/2026 can only be read in the light of the others.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock(DayOrder);

/// What a cell says.
pub(crate) type Reading = (Time, Scale);

/// What a time counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    Elapsed,
    /// The last midnight. It may also be hours, minutes and seconds that have elapsed.
    TimeOfDay,
    /// The last New Year, as if that began a leap year.
    DateWithNoYear,
    LocalDate,
    ZonedDate,
}

impl Scale {
    /// The scale of a session that has times on both, unless they cannot be put in order.
    pub(crate) fn beside(self, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Elapsed, Self::TimeOfDay) | (Self::TimeOfDay, Self::Elapsed) => Some(Self::Elapsed),
            _ => None,
        }
    }

    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Elapsed => "a number of seconds",
            Self::TimeOfDay => "a time of day",
            Self::DateWithNoYear => "a date with no year",
            Self::LocalDate => "a date with no offset",
            Self::ZonedDate => "a date with an offset",
        }
    }
}

/// Why a cell is not a time: what is wrong with it, and what to do.
pub(crate) type Unreadable = (&'static str, &'static str);

const NOT_A_TIME: Unreadable =
    ("is not a time", "write seconds (`12.5`), `mm:ss`, or a date and time (`2026-03-01T10:00:05Z`)");

impl Clock {
    pub(crate) fn new<'a>(column: impl Iterator<Item = &'a str>) -> Self {
        let mut clock = Self::default();
        for cell in column {
            clock.note(cell);
        }
        clock
    }

    /// Learns what it can from one cell of the column.
    pub(crate) fn note(&mut self, cell: &str) {
        self.0.join(DayOrder::of(cell));
    }

    /// Learns what `other` has, from another stretch of the column.
    pub(crate) fn join(&mut self, other: Self) {
        self.0.join(other.0);
    }

    /// A time that a clock which has noted nothing can read is read in the same way by every other.
    pub(crate) fn read(&self, cell: &str) -> Result<Reading, Unreadable> {
        if let Some(time) = plain_seconds(cell) {
            return Ok((time, Scale::Elapsed));
        }
        let number = if dates::starts_with_year(cell) { None } else { numbers::read(cell)? };
        number.map_or_else(|| dates::read(cell, self.0), Ok)
    }

    /// `cell` in ISO 8601, if it could not be read as it stands without the rest of its column, or a list of zones.
    pub(crate) fn spell_out(&self, cell: &str) -> Option<String> {
        let is_ambiguous = needs_company(cell) && Self::default().read(cell).is_err();
        let names_zone = cell.split('/').skip(1).any(|part| part.starts_with(|first: char| first.is_ascii_uppercase()));
        if is_ambiguous || names_zone { dates::spell(self.read(cell).ok()?) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds from the first cell to the second.
    fn span(cells: [&str; 2]) -> Result<f64, &'static str> {
        let clock = Clock::new(cells.into_iter());
        let [from, to] = cells.map(|cell| clock.read(cell).map(|(time, _)| time).map_err(|(why, _)| why));
        Ok((to? - from?).seconds())
    }

    #[test]
    fn every_way_to_write_a_time_gives_the_same_span() {
        for cells in [
            ["1", "91.5"],
            ["0,5", "91"],
            ["0:30", "2:00.5"],
            ["59:30", "1:01:00,5"],
            ["1772359200000", "1772359290500"],
            ["2026-03-01 10:00", "2026-03-01 10:01:30.5"],
            ["2026-03-01T10:00:00+02:00", "2026-03-01T08:01:30.5Z"],
            ["2026-03-01 10:00:00 +0200", "2026-03-01 08:01:30.5 UTC"],
            ["31.03.2026 23:59", "01.04.2026 00:00:30,5"],
            ["3/31/2026 11:59 PM", "4/1/2026 12:00:30.5 AM"],
            ["20260301100000", "2026-03-01 10:01:30.5"],
            ["Mar 1, 2026 9:00 AM", "01-Mar-2026 09:01:30.5"],
            ["Sun, 01 Mar 2026 10:00:00 +0200", "1 March 2026 08:01:30.5 GMT"],
            ["2026/3/1 9:00", "2026/3/1 9:01:30.5"],
            ["639079560000000000", "639079560905000000"],
            ["6.3907956E+17", "1772359290.5"],
            ["134168328000000000", "1772359290500000000"],
            ["202603012359", "20260302000030500"],
            ["20260301235900.25", "20260302000030750000"],
            ["7/28/2025 14:36:55.287-4", "7/28/2025 20:38:25.787+2"],
            ["2026-03-01 10:00:00+5:30", "2026-03-01 01:31:30.5 GMT-03"],
            ["2026-03-29T01:59:00[Europe/Paris]", "2026-03-29T03:00:30.5[Europe/Paris]"],
            ["2026-03-08 01:59 America/New_York", "8 Mar 2026 07:00:30.5 UTC"],
            ["2026-10-25T02:59:00+02:00[Europe/Paris]", "2026-10-25T02:00:30.5+01:00[Europe/Paris]"],
            ["4/30 23:59:00", "5/1 00:00:30.5"],
            ["Apr 30 23:59:00", "--05-01T00:00:30.5"],
            ["11:59 AM", "12:00:30.5 PM"],
        ] {
            assert_eq!(span(cells), Ok(90.5), "{cells:?}");
        }
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        assert_eq!(span(["01/02/2026", "03/02/2026"]), Err("could have the day or the month first"));
        assert_eq!(span(["1", "1,500"]), Err("could have a decimal comma or a thousands separator"));
        assert_eq!(span(["4/3 10:00", "4/5 10:00"]), Err("could have the day or the month first"));
        assert_eq!(
            span(["1", "2026-03-01 10:00 CST"]),
            Err("has an abbreviation for its zone, which several may share")
        );
        assert_eq!(span(["1", "2026-03-01T10:00[Mars/Olympus]"]), Err("is in a zone that is not known"));
        for cell in ["soon", "nan", "1:75", "1e300", "2026-02-30"] {
            assert_eq!(span(["1", cell]), Err("is not a time"), "{cell}");
        }
    }
}
