//! Times that have a date, a zone, or AM and PM.

use behaviorc_events::{Time, number};
use jiff::civil::{self, Date, DateTime};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::{NOT_A_TIME, Reading, Scale, Unreadable};

/// The year in which a date that has none is read. It has a 29 February.
pub(super) const LEAP_YEAR: i16 = 2000;

/// Whether some date in a column can only have its day first, and whether some can only have its month first.
#[derive(Clone, Copy, Default)]
pub(super) struct DayOrder {
    has_day_first: bool,
    has_month_first: bool,
}

impl DayOrder {
    pub(super) fn of(cell: &str) -> Self {
        match ambiguous_date(cell) {
            Some(Numbers { first, second, .. }) => Self { has_day_first: first > 12, has_month_first: second > 12 },
            None => Self::default(),
        }
    }

    pub(super) fn join(&mut self, other: Self) {
        self.has_day_first |= other.has_day_first;
        self.has_month_first |= other.has_month_first;
    }
}

/// Whether a time can only be read in the light of the others in its column.
pub(crate) fn needs_company(cell: &str) -> bool {
    ambiguous_date(cell).is_some()
}

/// Whether it starts as ISO 8601 does, which spares the commonest dates being tried as anything else.
pub(super) fn starts_with_year(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'1'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', ..])
}

fn ambiguous_date(cell: &str) -> Option<Numbers<'_>> {
    let has_three_parts = cell.bytes().filter(|byte| !byte.is_ascii_digit()).nth(1).is_some();
    if !has_three_parts || starts_with_year(cell) || number(cell).is_some() {
        return None;
    }
    Numbers::of(cell).filter(|numbers| numbers.first < 100)
}

pub(super) fn read(cell: &str, order: DayOrder) -> Result<Reading, Unreadable> {
    if let Ok(pieces) = Pieces::parse(cell) {
        let named = || pieces.time_zone_annotation().map(|_| known_zone(pieces.to_time_zone().ok().flatten()));
        let zone = pieces.to_numeric_offset().map(|offset| Ok(TimeZone::fixed(offset))).or_else(named).transpose()?;
        return instant(pieces.date().to_datetime(pieces.time().unwrap_or_default()), zone);
    }
    let day = match named_month(cell).or_else(|| iso_with_no_year(cell)) {
        Some(day) => day,
        None => match Numbers::of(cell) {
            Some(numbers) => numbers.day(order)?,
            None if cell.contains(':') => return without_date(cell),
            None => return Err(NOT_A_TIME),
        },
    };
    let part = |number: i16| i8::try_from(number).map_err(|_| NOT_A_TIME);
    let date = Date::new(day.year.unwrap_or(LEAP_YEAR), part(day.month)?, part(day.day)?).map_err(|_| NOT_A_TIME)?;
    let (time, zone) = time_and_zone(day.rest.trim_start_matches([',', 'T', ' ']))?;
    match (day.year, zone) {
        (Some(_), zone) => instant(date.to_datetime(time), zone),
        (None, None) => Ok((since(civil::date(LEAP_YEAR, 1, 1), date.to_datetime(time)), Scale::DateWithNoYear)),
        (None, Some(_)) => Err(("has a zone, but no year", "leave the zone out of the `time` field, or add the year")),
    }
}

/// A time that a change of the clocks makes ambiguous is taken as the earlier.
pub(super) fn instant(date_time: DateTime, zone: Option<TimeZone>) -> Result<Reading, Unreadable> {
    let scale = if zone.is_some() { Scale::ZonedDate } else { Scale::LocalDate };
    let instant = zone.unwrap_or(TimeZone::UTC).to_timestamp(date_time).map_err(|_| NOT_A_TIME)?;
    Ok((Time::from_micros(instant.as_microsecond()), scale))
}

/// A date in ISO 8601.
pub(super) fn spell((time, scale): Reading) -> Option<String> {
    let instant = Timestamp::from_microsecond(time.micros()).ok()?;
    match scale {
        Scale::ZonedDate => Some(instant.to_string()),
        Scale::LocalDate => Some(Offset::UTC.to_datetime(instant).to_string()),
        Scale::DateWithNoYear => {
            let start = DateTime::from(civil::date(LEAP_YEAR, 1, 1));
            Some(without_year(start.checked_add(SignedDuration::from_micros(time.micros())).ok()?))
        }
        Scale::Elapsed | Scale::TimeOfDay => None,
    }
}

/// As in `--04-21T20:19:55`.
pub(super) fn without_year(date_time: DateTime) -> String {
    date_time.strftime("--%m-%dT%T%.f").to_string()
}

fn since(day: Date, date_time: DateTime) -> Time {
    Time::from_micros(date_time.duration_since(day.into()).as_micros() as i64)
}

/// A time of day such as `9:30 PM` or `21:30:05+02`.
fn without_date(cell: &str) -> Result<Reading, Unreadable> {
    let (time, zone) = time_and_zone(cell)?;
    let offset = zone.map_or(Ok(Offset::UTC), |zone| zone.to_fixed_offset()).map_err(|_| NOT_A_TIME)?;
    let time = time.wrapping_sub(SignedDuration::from(offset));
    Ok((since(Date::ZERO, Date::ZERO.to_datetime(time)), Scale::TimeOfDay))
}

/// A date, and what follows it in its cell.
struct Day<'a> {
    year: Option<i16>,
    month: i16,
    day: i16,
    rest: &'a str,
}

/// A date that spells its month, in English: `1 Mar 2026 10:00`, `Sunday, March 1, 2026 10:00 AM` or `Mar 1 10:00`.
fn named_month(cell: &str) -> Option<Day<'_>> {
    const MONTHS: &str = "january february march april may june july august september october november december";
    let clock =
        cell.find(':').map_or(cell.len(), |colon| cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date, rest) = cell.split_at(clock);
    let words: Vec<String> = date.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect();
    let month_of = |word: &String| MONTHS.split(' ').position(|month| word.len() >= 3 && month.starts_with(word));
    let month = words.iter().find_map(month_of)? as i16 + 1;
    // The day may be an ordinal, as in `1st`.
    let numbers: Vec<i16> =
        words.iter().filter_map(|word| word.trim_end_matches(char::is_alphabetic).parse().ok()).collect();
    match numbers[..] {
        [day] if !rest.is_empty() => Some(Day { year: None, month, day, rest }),
        [one, other] if one.max(other) >= 1000 => {
            Some(Day { year: Some(one.max(other)), month, day: one.min(other), rest })
        }
        _ => None,
    }
}

/// What [`without_year`] writes.
fn iso_with_no_year(cell: &str) -> Option<Day<'_>> {
    let Numbers { first, second, third: None, rest } = Numbers::of(cell.strip_prefix("--")?)? else { return None };
    Some(Day { year: None, month: first, day: second, rest })
}

/// The numbers of a date such as `3/4/2026`, `2026.03.04` or, before a time of day, `3/4`; and what follows them.
struct Numbers<'a> {
    first: i16,
    second: i16,
    third: Option<i16>,
    rest: &'a str,
}

impl<'a> Numbers<'a> {
    fn of(cell: &'a str) -> Option<Self> {
        let (date, rest) = cell.split_at(cell.find([' ', 'T', ',']).unwrap_or(cell.len()));
        let mut parts = date.split(['/', '.', '-']).map(|part| part.parse().ok());
        let (first, second) = (parts.next()??, parts.next()??);
        match (parts.next(), parts.next()) {
            (Some(third), None) => Some(Self { first, second, third: Some(third?), rest }),
            (None, _) if first < 100 && rest.contains(':') => Some(Self { first, second, third: None, rest }),
            _ => None,
        }
    }

    fn day(self, order: DayOrder) -> Result<Day<'a>, Unreadable> {
        let Self { first, second, third, rest } = self;
        let (month, day) = match (third, order.has_day_first, order.has_month_first) {
            (Some(day), ..) if first >= 100 => return Ok(Day { year: Some(first), month: second, day, rest }),
            (Some(..100), ..) => {
                let hint = "give its format, as in `--time \"%d/%m/%y %H:%M\"`, or write `2026-03-01`";
                return Err(("has no four-digit year", hint));
            }
            (_, true, false) => (second, first),
            (_, false, true) => (first, second),
            _ if first == second => (first, second),
            _ => {
                let hint = match third {
                    Some(_) => "say which, as in `--time \"%d/%m/%Y %H:%M\"`, or write `2026-03-01`",
                    None => "say which, as in `--time \"%m/%d %H:%M:%S%.f\"`",
                };
                return Err(("could have the day or the month first", hint));
            }
        };
        Ok(Day { year: third, month, day, rest })
    }
}

/// Either may be left out.
fn time_and_zone(text: &str) -> Result<(civil::Time, Option<TimeZone>), Unreadable> {
    let text = text.replace('\u{202f}', " ").replacen(',', ".", 1);
    let has_meridiem = text.split(' ').any(|word| ["am", "pm"].iter().any(|half| word.to_lowercase().ends_with(half)));
    let formats = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
    let mut parses = formats[if has_meridiem { 0 } else { 2 }..].iter();
    let (time, rest) = match parses.find_map(|format| BrokenDownTime::parse_prefix(format, &text).ok()) {
        Some((parts, length)) => (parts.to_time().map_err(|_| NOT_A_TIME)?, text[length..].trim()),
        None => (civil::Time::midnight(), text.trim()),
    };
    Ok((time, if rest.is_empty() { None } else { Some(zone(rest)?) }))
}

/// An [offset], or a name such as `Europe/Paris`.
fn zone(text: &str) -> Result<TimeZone, Unreadable> {
    if let Some(offset) = offset(text) {
        return Ok(TimeZone::fixed(offset));
    }
    let name = text.trim_matches(['[', ']']);
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.contains('/') {
        known_zone(TimeZone::get(name).ok())
    } else if (3..=5).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase()) {
        Err((
            "has an abbreviation for its zone, which several may share",
            "write an offset, or a name such as `Europe/Paris`; if it never changes, give a format that spells it",
        ))
    } else {
        Err(NOT_A_TIME)
    }
}

/// A game links no list of zones. It only reads the times of a library, which were sound, and takes them as local.
fn known_zone(found: Option<TimeZone>) -> Result<TimeZone, Unreadable> {
    match found {
        Some(zone) => Ok(zone),
        None if cfg!(feature = "formats") => {
            Err(("is in a zone that is not known", "write an offset, or a name such as `Europe/Paris`"))
        }
        None => Ok(TimeZone::UTC),
    }
}

/// `Z`, `UTC`, `+02:00`, `+0200`, `-4` or `GMT+5:30`.
pub(super) fn offset(text: &str) -> Option<Offset> {
    let signed = text.strip_prefix("UTC").or(text.strip_prefix("GMT")).unwrap_or(text);
    if text == "Z" || signed.is_empty() && !text.is_empty() {
        return Some(Offset::UTC);
    }
    let (sign, digits) = signed.split_at_checked(1)?;
    let has_one_digit_hours = digits.len() == 1 || digits.find(':') == Some(1);
    let padded = format!("{sign}{}{digits}", if has_one_digit_hours { "0" } else { "" });
    ["%:::z", "%z"].iter().find_map(|format| BrokenDownTime::parse(format, &padded).ok())?.offset()
}
