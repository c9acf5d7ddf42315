//! Times that are numbers, or numbers with colons between them.

use std::ops::Range;

use behaviorc_events::{Time, number};
use jiff::civil::DateTime;

use super::{DAY, NOT_A_TIME, Reading, Scale, Unreadable, dates};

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

/// `None` if `cell` is not such a time.
pub(super) fn read(cell: &str) -> Result<Option<Reading>, Unreadable> {
    if let Some(date_time) = run_together(cell) {
        return dates::instant(date_time, None).map(Some);
    } else if let Some(time) = ticks(cell) {
        return Ok(Some((time, Scale::Elapsed)));
    }
    let Some(seconds) = seconds(cell)?.or_else(|| minutes_and_seconds(cell)) else { return Ok(None) };
    let time = Time::from_seconds(seconds).ok_or(NOT_A_TIME)?;
    let has_hours = cell.matches(':').count() == 2;
    Ok(Some((time, if has_hours && time < DAY { Scale::TimeOfDay } else { Scale::Elapsed })))
}

/// A date and time with nothing between its parts: `202603011000`, `20260301100005` or `20260301100005250`.
fn run_together(cell: &str) -> Option<DateTime> {
    let digits = cell.bytes().take_while(u8::is_ascii_digit).count();
    let is_recent = cell.starts_with("19") || cell.starts_with("20");
    let format = match digits {
        12 if is_recent => "%Y%m%d%H%M",
        14 => "%Y%m%d%H%M%S%.f",
        // With 16 or 19 digits it would look like the micro- or nanoseconds since 1970 of the 2030s.
        17 | 18 | 20..=23 if is_recent => "%Y%m%d%H%M%S%f",
        _ => return None,
    };
    DateTime::strptime(format, cell).ok()
}

/// Tenths of a microsecond since the year 1, as .NET counts, or since 1601, as Windows does. Taken for nanoseconds since
/// 1970, those of this century would be in about 1990 and 1974, from when no game has logs.
fn ticks(cell: &str) -> Option<Time> {
    const SECONDS_BEFORE_1970: [i64; 2] = [62_135_596_800, 11_644_473_600];
    const THIS_CENTURY: Range<f64> = 946_684_800.0..4_102_444_800.0;
    // A spreadsheet writes them with an exponent.
    let ticks: i64 = cell.parse().ok().or_else(|| number(cell).map(|ticks| ticks as i64))?;
    let times = SECONDS_BEFORE_1970.map(|origin| Time::from_micros(ticks / 10 - origin * 1_000_000));
    times.into_iter().find(|time| THIS_CENTURY.contains(&time.seconds()))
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
pub(super) fn minutes_and_seconds(cell: &str) -> Option<f64> {
    let (larger, seconds) = cell.rsplit_once(':')?;
    let whole = |text: &str| text.parse::<u32>().ok().map(f64::from);
    let minutes = match larger.split_once(':') {
        Some((hours, minutes)) => whole(hours)? * 60.0 + whole(minutes).filter(|&minutes| minutes < 60.0)?,
        None => whole(larger)?,
    };
    Some(minutes * 60.0 + number(&seconds.replacen(',', ".", 1)).filter(|seconds| (0.0..60.0).contains(seconds))?)
}

/// Whether a session from `first` to `last` would be some hours of a recent day, if its seconds were days since 1900.
pub(super) fn look_like_day_numbers(first: Time, last: Time) -> bool {
    (30_000.0..60_000.0).contains(&first.seconds()) && first < last && (last - first).seconds() < 1.0
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn plain_seconds_are_what_floating_point_gives(cell in "1?[0-9]{0,10}(\\.[0-9]{0,8})?") {
            if let Some(time) = plain_seconds(&cell) {
                assert_eq!(Some(time), number(&cell).and_then(Time::from_seconds));
            }
        }
    }
}
