//! A unit or a format that the user gives for times. Every part that a format parses is used, or it is refused.

use behaviorc_events::{Time, number};
use jiff::civil::{self, Date};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{DAY, dates, numbers};

/// How a `time` column is written.
#[derive(Clone, Debug, PartialEq)]
pub enum TimeFormat {
    /// As a number of units, each of this many seconds.
    Unit(f64),
    /// In a `strptime` format.
    Pattern(String),
}

impl std::str::FromStr for TimeFormat {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const UNITS: [(&str, f64); 7] =
            [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("days", 86_400.0)];
        let rate = text.strip_suffix("/s").and_then(number).filter(|&rate| rate > 0.0).map(f64::recip);
        match UNITS.iter().find(|(name, _)| *name == text).map(|&(_, seconds)| seconds).or(rate) {
            Some(seconds) => Ok(Self::Unit(seconds)),
            None if text.contains('%') => Ok(Self::Pattern(text.to_owned())),
            None => Err(
                "give a unit (ns, us, ms, s, m, h, days), a tick rate such as 60/s, or a format such as %d/%m/%Y %H:%M",
            ),
        }
    }
}

impl TimeFormat {
    /// Why no time could be read in it, if none could. It finds out by writing one, and reading that back.
    pub fn flaw(&self) -> Option<&'static str> {
        let Self::Pattern(format) = self else { return None };
        let Some(parts) = self.sample() else {
            return Some(if format.contains("%Z") {
                "`%Z` is a zone's abbreviation, which several may share"
            } else {
                "it has a `%` that is not known"
            });
        };
        spell(&parts).err()
    }

    /// Whether its times are kept as seconds, though they are written in some other way.
    pub fn counts_up(&self) -> bool {
        match self {
            Self::Unit(seconds) => *seconds != 1.0,
            Self::Pattern(_) => self.sample().is_some_and(|parts| parts.hour().is_none() && parts.day().is_none()),
        }
    }

    /// The parts that its pattern reads back, of a time that has them all.
    fn sample(&self) -> Option<BrokenDownTime> {
        let Self::Pattern(format) = self else { return None };
        let zone = TimeZone::get("Europe/Paris").unwrap_or(TimeZone::UTC);
        let sample = civil::datetime(2026, 11, 23, 22, 34, 56, 123_456_789).to_zoned_datetime(zone).ok()?;
        parse(format, &jiff::fmt::strtime::format(format, &sample).ok()?)
    }

    /// `cell` as the clock reads it unaided.
    pub(crate) fn plain(&self, cell: &str) -> Option<String> {
        let format = match self {
            Self::Unit(seconds) => return Some(Time::from_seconds(number(cell)? * seconds)?.to_string()),
            Self::Pattern(format) => format,
        };
        if let Some(parts) = parse(format, cell) {
            return spell(&parts).ok();
        }
        // ISO 8601 means one thing whatever the format, and is what a library's export has.
        let has_date_of = |length: usize| cell.get(length..=length) == Some("T") && cell.get(4..5) == Some("-");
        let is_time_of_day = cell.get(5..6) == Some(":")
            && cell.parse::<civil::Time>().is_ok()
            && self.sample().is_some_and(|parts| parts.hour().is_some() && parts.day().is_none());
        let is_iso = has_date_of(10) || cell.starts_with("--") && has_date_of(7) || is_time_of_day;
        // A match's clock goes on past 59:59.
        let is_past_the_hour = format.starts_with("%M:%S") && numbers::minutes_and_seconds(cell).is_some();
        if is_iso || is_past_the_hour { Some(cell.to_owned()) } else { None }
    }
}

/// An offset at the end may be written in any way, whichever the format has.
fn parse(format: &str, cell: &str) -> Option<BrokenDownTime> {
    let Some(before) = ["%z", "%:z", "%::z", "%:::z"].iter().find_map(|offset| format.strip_suffix(offset)) else {
        return BrokenDownTime::parse(format, cell).ok();
    };
    let (mut parts, length) = BrokenDownTime::parse_prefix(before, cell).ok()?;
    parts.set_offset(Some(dates::offset(cell.get(length..)?)?));
    Some(parts)
}

/// The time that `parts` make, or what they lack.
fn spell(parts: &BrokenDownTime) -> Result<String, &'static str> {
    const GAP: &str = "it leaves out a part between two others";
    if let Some(whole) = parts.timestamp() {
        let fraction = SignedDuration::from_nanos(parts.subsec_nanosecond().unwrap_or(0).into());
        return whole.checked_add(fraction).as_ref().map(Timestamp::to_string).map_err(|_| GAP);
    }
    if parts.year().is_some() || parts.iso_week_year().is_some() {
        let spelled = match (parts.iana_time_zone(), parts.offset()) {
            (_, Some(_)) => parts.to_timestamp().map(|instant| instant.to_string()),
            (Some(_), None) => parts.to_zoned_datetime().map(|zoned| zoned.timestamp().to_string()),
            (None, None) => parts.to_datetime().map(|local| local.to_string()),
        };
        return spelled.map_err(|_| "it has a year, but not every part from there to its smallest, or no day");
    }
    let weekday = parts.weekday().map(|weekday| weekday.to_monday_zero_offset().into());
    let days: Option<i16> = parts.day_of_year().or(parts.day().map(i16::from)).or(weekday);
    if parts.iso_week().or(parts.sunday_based_week()).or(parts.monday_based_week()).is_some() {
        return Err("it has a week, but no year");
    } else if parts.iana_time_zone().is_some() || parts.offset().is_some() && (days.is_some() || parts.hour().is_none())
    {
        return Err("it has a zone, but no year");
    }
    match (parts.month(), parts.day(), days, parts.hour()) {
        (Some(month), Some(day), ..) => {
            let date = Date::new(dates::LEAP_YEAR, month, day).map_err(|_| GAP)?;
            Ok(dates::without_year(date.to_datetime(parts.to_time().map_err(|_| GAP)?)))
        }
        (Some(_), None, ..) => Err("it has a month, but no day"),
        (None, _, Some(days), _) => Ok(elapsed(days, parts.to_time().map_err(|_| GAP)?)),
        (None, _, None, Some(_)) => {
            let offset = parts.offset().map_or(SignedDuration::ZERO, SignedDuration::from);
            Ok(parts.to_time().map_err(|_| GAP)?.wrapping_sub(offset).to_string())
        }
        (None, _, None, None) => {
            let (minute, second, fraction) = (parts.minute(), parts.second(), parts.subsec_nanosecond());
            if parts.meridiem().is_some() || second.is_none() && (minute.is_none() || fraction.is_some()) {
                return Err("it has too few parts to tell a time by");
            }
            let time = civil::Time::new(0, minute.unwrap_or(0), second.unwrap_or(0), fraction.unwrap_or(0));
            Ok(elapsed(0, time.map_err(|_| GAP)?))
        }
    }
}

/// As seconds.
fn elapsed(days: i16, time: civil::Time) -> String {
    let micros = time.duration_since(civil::Time::midnight()).as_micros() as i64;
    Time::from_micros(i64::from(days) * DAY.micros() + micros).to_string()
}

#[cfg(all(test, feature = "formats"))]
mod tests {
    use super::*;
    use crate::clock::Clock;

    #[test]
    fn every_part_counts() {
        for (format, cells) in [
            ("%m/%d %H:%M:%S%.f", ["4/30 23:59:00", "5/1 00:00:30.5"]),
            ("%a %b %e %T%.f", ["Thu Apr 30 23:59:00", "Fri May  1 00:00:30.5"]),
            ("%M:%S%.f", ["0:30", "02:00.5"]),
            ("%M:%S%.f", ["59:30", "61:00.5"]),
            ("%Mm%S%.fs", ["0m30s", "2m0.5s"]),
            ("Day %d %T%.f", ["Day 3 23:59:00", "Day 4 00:00:30.5"]),
            ("%j %T%.f", ["100 23:59:00", "101 00:00:30.5"]),
            ("%a %T%.f", ["Mon 23:59:00", "Tue 00:00:30.5"]),
            ("%s.%f", ["1772359200.25", "1772359290.75"]),
            ("%Y%m%d%H%M%S%3f", ["20260301235900000", "20260302000030500"]),
            ("%Y.%m.%d-%H.%M.%S:%3f", ["2026.03.01-23.59.00:000", "2026.03.02-00.00.30:500"]),
            ("%m/%d/%Y %T%.f%z", ["7/4/2025 14:00:00-4", "7/4/2025 20:01:30.5+0200"]),
            ("%F %T%.f %Q", ["2026-03-29 01:59:00 Europe/Paris", "2026-03-29 03:00:30.5 Europe/Paris"]),
            ("%T%.f %:z", ["10:00:00 +02:00", "09:01:30.5 +01:00"]),
            ("%G-W%V-%u %T%.f", ["2026-W09-7 23:59:00", "2026-W10-1 00:00:30.5"]),
        ] {
            let format: TimeFormat = format.parse().unwrap();
            let [from, to] = cells.map(|cell| Clock::default().read(&format.plain(cell).expect(cell)).expect(cell).0);
            assert_eq!((format.flaw(), (to - from).seconds()), (None, 90.5), "{format:?}");
        }
    }

    #[test]
    fn a_format_with_a_part_that_could_not_count_is_refused() {
        for format in [
            "%Y %H:%M",
            "%Y-%m",
            "%m %H:%M",
            "%F %M:%S",
            "%H:%S",
            "%V %T",
            "%F %T %Z",
            "%T %Q",
            "%m/%d %T%z",
            "%p",
            "%K",
            "%%",
        ] {
            assert!(format.parse::<TimeFormat>().unwrap().flaw().is_some(), "{format}");
        }
    }
}
