//! The `time` column: seconds, `mm:ss`, or a date and time.

use behaviorc_events::{Time, number};
use jiff::civil::{self, Date, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Reads one column's times. A date such as 03/04/2026 can only be read in the light of the others.
pub(crate) struct Clock {
    day_first: Option<bool>,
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
        let (mut day_first, mut month_first) = (false, false);
        for ([first, second, _], _) in column.filter(|cell| needs_company(cell)).filter_map(numeric_date) {
            day_first |= first > 12;
            month_first |= second > 12;
        }
        Self { day_first: (day_first != month_first).then_some(day_first) }
    }

    pub(crate) fn read(&self, cell: &str) -> Result<(Time, Scale), Unreadable> {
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
        let (year, month, day) = match self.day_first {
            _ if first >= 100 => (first, second, third),
            _ if third < 100 => {
                return Err((
                    "has no four-digit year",
                    "give its format, as in `--time \"%d/%m/%y %H:%M\"`, or write `2026-03-01`",
                ));
            }
            Some(true) => (third, second, first),
            Some(false) => (third, first, second),
            None if first == second => (third, first, second),
            None => {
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

    #[test]
    fn what_could_mean_two_things_is_refused() {
        assert_eq!(span(["01/02/2026", "03/02/2026"]), Err("could have the day or the month first"));
        assert_eq!(span(["1", "1,500"]), Err("could have a decimal comma or a thousands separator"));
        for cell in ["soon", "nan", "1:75", "1e300", "2026-02-30"] {
            assert_eq!(span(["1", cell]), Err("is not a time"), "{cell}");
        }
    }
}
