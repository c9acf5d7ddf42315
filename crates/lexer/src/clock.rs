//! The `time` column: seconds, `mm:ss`, or a date and time.

use behaviorc_events::{Time, number};
use jiff::civil::{self, Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// How long each event takes in a session that has no times.
pub(crate) const UNTIMED_STEP: Time = Time::from_micros(1_000_000);

/// Reads one column's times. A date such as 03/04/2026 can only be read in the light of the others.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    /// Whether some date in the column can only have its day first, and whether some can only have its month first.
    has_day_first: bool,
    has_month_first: bool,
}

/// What a time counts from. Times on different scales cannot be put in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    Elapsed,
    LocalDate,
    ZonedDate,
}

impl Scale {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Elapsed => "a number of seconds",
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
        if needs_company(cell)
            && let Some(([first, second, _], _)) = numeric_date(cell)
        {
            self.has_day_first |= first > 12;
            self.has_month_first |= second > 12;
        }
    }

    /// Learns what `other` has, from another stretch of the column.
    pub(crate) fn join(&mut self, other: Self) {
        self.has_day_first |= other.has_day_first;
        self.has_month_first |= other.has_month_first;
    }

    /// A time that a clock which has noted nothing can read is read in the same way by every other.
    pub(crate) fn read(&self, cell: &str) -> Result<(Time, Scale), Unreadable> {
        if let Some(time) = plain_seconds(cell) {
            return Ok((time, Scale::Elapsed));
        }
        if let Some(date_time) = (cell.len() == 14).then(|| DateTime::strptime("%Y%m%d%H%M%S", cell).ok()).flatten() {
            return instant(date_time, None);
        }
        if let Some(seconds) = seconds(cell)?.or_else(|| minutes_and_seconds(cell)) {
            return Time::from_seconds(seconds).map(|time| (time, Scale::Elapsed)).ok_or(NOT_A_TIME);
        }
        let (cell, utc) = cell.strip_suffix(" UTC").map_or((cell, None), |rest| (rest, Some(Offset::UTC)));
        let (date_time, offset) = match Pieces::parse(cell) {
            Ok(pieces) => (pieces.date().to_datetime(pieces.time().unwrap_or_default()), pieces.to_numeric_offset()),
            Err(_) => named_month(cell).map_or_else(|| self.written_date(cell), Ok)?,
        };
        instant(date_time, offset.or(utc))
    }

    /// A date as a spreadsheet or a logger writes it, outside ISO 8601.
    fn written_date(&self, cell: &str) -> Result<(DateTime, Option<Offset>), Unreadable> {
        let ([first, second, third], rest) = numeric_date(cell).ok_or(NOT_A_TIME)?;
        let (year, month, day) = match (self.has_day_first, self.has_month_first) {
            _ if first >= 100 => (first, second, third),
            _ if third < 100 => {
                return Err((
                    "has no four-digit year",
                    "give its format, as in `--time \"%d/%m/%y %H:%M\"`, or write `2026-03-01`",
                ));
            }
            (true, false) => (third, second, first),
            (false, true) => (third, first, second),
            _ if first == second => (third, first, second),
            _ => {
                return Err((
                    "could have the day or the month first",
                    "say which, as in `--time \"%d/%m/%Y %H:%M\"`, or write `2026-03-01`",
                ));
            }
        };
        let part = |number: i16| i8::try_from(number).map_err(|_| NOT_A_TIME);
        let date = Date::new(year, part(month)?, part(day)?).map_err(|_| NOT_A_TIME)?;
        let (time, offset) = time_of_day(rest.trim_start_matches([',', 'T', ' '])).ok_or(NOT_A_TIME)?;
        Ok((date.to_datetime(time), offset))
    }
}

/// Seconds as most logs write them, such as `12.5`, read with no detour through floating point. It takes only the
/// numbers to which that would give the same microsecond.
#[inline]
pub(crate) fn plain_seconds(cell: &str) -> Option<Time> {
    const MICROS_IN_LAST_DIGIT: [u64; 7] = [1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];
    const EXACT_BELOW: u64 = 2_000_000_000_000_000;
    let (mut digits, mut point) = (0_u64, None);
    for (at, byte) in cell.bytes().enumerate() {
        if byte.is_ascii_digit() {
            digits = digits.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
        } else if byte == b'.' && point.is_none() {
            point = Some(at);
        } else {
            return None;
        }
    }
    let (whole, decimals) = point.map_or((cell.len(), 0), |point| (point, cell.len() - point - 1));
    if !(1..=10).contains(&whole) {
        return None;
    }
    let micros = digits * MICROS_IN_LAST_DIGIT.get(decimals)?;
    (micros < EXACT_BELOW).then_some(Time::from_micros(micros as i64))
}

/// Whether a clock that showed the last hours of a day at `before` shows the first at `after`.
pub(crate) fn wraps_at_midnight(before: Time, after: Time) -> bool {
    (72_000.0..86_400.0).contains(&before.seconds()) && after.seconds() < 14_400.0
}

/// Whether a session from `first` to `last` would be some hours of a recent day, if its seconds were days since 1900.
pub(crate) fn look_like_day_numbers(first: Time, last: Time) -> bool {
    (30_000.0..60_000.0).contains(&first.seconds()) && first < last && (last - first).seconds() < 1.0
}

/// Whether a time can only be read in the light of the others in its column.
pub(crate) fn needs_company(cell: &str) -> bool {
    let has_three_parts = cell.bytes().filter(|byte| !byte.is_ascii_digit()).nth(1).is_some();
    has_three_parts && number(cell).is_none() && numeric_date(cell).is_some_and(|([first, ..], _)| first < 100)
}

/// A date that spells its month, in English: `1 Mar 2026 10:00`, or `Sunday, March 1, 2026 10:00 AM`.
fn named_month(cell: &str) -> Option<(DateTime, Option<Offset>)> {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let (cell, utc) = cell.strip_suffix(" GMT").map_or((cell, None), |rest| (rest, Some(Offset::UTC)));
    let clock =
        cell.find(':').map_or(cell.len(), |colon| cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let words: Vec<String> =
        cell[..clock].split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect();
    let month = words.iter().find_map(|word| MONTHS.iter().position(|month| word.starts_with(month)))?;
    let numbers: Vec<i16> = words.iter().filter_map(|word| word.parse().ok()).collect();
    let [first, second] = numbers[..] else { return None };
    let (day, year) = Some((first.min(second), first.max(second))).filter(|&(day, year)| day <= 31 && year >= 1000)?;
    let (time, offset) = time_of_day(&cell[clock..])?;
    Some((Date::new(year, month as i8 + 1, day as i8).ok()?.to_datetime(time), offset.or(utc)))
}

fn instant(date_time: DateTime, offset: Option<Offset>) -> Result<(Time, Scale), Unreadable> {
    let instant = offset.unwrap_or(Offset::UTC).to_timestamp(date_time).map_err(|_| NOT_A_TIME)?;
    Ok((
        Time::from_micros(instant.as_microsecond()),
        if offset.is_some() { Scale::ZonedDate } else { Scale::LocalDate },
    ))
}

fn seconds(cell: &str) -> Result<Option<f64>, Unreadable> {
    if let Some(mut value) = number(cell) {
        // No session lasts 3,000 years: such a number counts milliseconds, or less, from 1970.
        for _ in 0..3 {
            value = if value.abs() >= 1e11 { value / 1e3 } else { value };
        }
        return Ok(Some(value));
    }
    let Some((whole, fraction)) = cell.split_once(',') else { return Ok(None) };
    match number(&format!("{whole}.{fraction}")) {
        Some(_) if fraction.len() == 3 && whole.len() <= 3 && whole != "0" => {
            Err(("could have a decimal comma or a thousands separator", "write a decimal point, and no separator"))
        }
        value => Ok(value),
    }
}

/// `mm:ss` or `hh:mm:ss`, with any fraction.
fn minutes_and_seconds(cell: &str) -> Option<f64> {
    let (larger, seconds) = cell.rsplit_once(':')?;
    let whole = |text: &str| text.parse::<u32>().ok().map(f64::from);
    let minutes = match larger.split_once(':') {
        Some((hours, minutes)) => whole(hours)? * 60.0 + whole(minutes).filter(|&minutes| minutes < 60.0)?,
        None => whole(larger)?,
    };
    Some(minutes * 60.0 + number(&seconds.replacen(',', ".", 1)).filter(|seconds| (0.0..60.0).contains(seconds))?)
}

/// The three numbers of a date such as `3/4/2026` or `2026.03.04`, and what follows them.
fn numeric_date(cell: &str) -> Option<([i16; 3], &str)> {
    let (date, rest) = cell.split_at(cell.find([' ', 'T', ',']).unwrap_or(cell.len()));
    let mut parts = date.split(['/', '.', '-']).map(|part| part.parse().ok());
    let numbers = [parts.next()??, parts.next()??, parts.next()??];
    parts.next().is_none().then_some((numbers, rest))
}

fn time_of_day(text: &str) -> Option<(civil::Time, Option<Offset>)> {
    const FORMATS: [&str; 6] =
        ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f %z", "%H:%M:%S%.f %:z"];
    if text.is_empty() {
        return Some((civil::Time::midnight(), None));
    }
    let text = text.replace('\u{202f}', " ").replacen(',', ".", 1);
    let parsed = FORMATS.iter().find_map(|format| jiff::fmt::strtime::parse(format, &text).ok())?;
    Some((parsed.to_time().ok()?, parsed.offset()))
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
        ] {
            assert_eq!(span(cells), Ok(90.5), "{cells:?}");
        }
    }

    proptest::proptest! {
        #[test]
        fn plain_seconds_are_what_floating_point_gives(cell in "1?[0-9]{0,10}(\\.[0-9]{0,8})?") {
            if let Some(time) = plain_seconds(&cell) {
                assert_eq!(Some(time), number(&cell).and_then(Time::from_seconds));
            }
        }
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        assert_eq!(span(["01/02/2026", "03/02/2026"]), Err("could have the day or the month first"));
        assert_eq!(span(["1", "1,500"]), Err("could have a decimal comma or a thousands separator"));
        for cell in ["soon", "nan", "1:75", "1e300", "2026-02-30"] {
            assert_eq!(span(["1", cell]), Err("is not a time"), "{cell}");
        }
    }
}
