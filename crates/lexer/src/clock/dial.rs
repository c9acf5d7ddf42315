//! Clocks that go round: a time of day with no date, and a date with no year.

use behaviorc_events::Time;

use super::{DAY, Scale};

/// On a leap year's calendar.
const LEAP_DAY: Time = days(31 + 28);

/// How late a row may be, and still be taken for one from before the clock turned.
const LATEST: Time = Time::from_micros(60_000_000);

/// Counts how often one session's clock has gone round.
#[derive(Clone, Copy, Default)]
pub(super) struct Dial {
    /// What the clock last showed.
    shown: Option<Time>,
    /// The length of the turns so far.
    turned: Time,
    /// Whether the session has a 29 February. If not, 1 March follows the 28th.
    has_leap_day: bool,
}

impl Dial {
    /// How long one turn of a clock on `scale` takes, if it goes round.
    pub(super) fn period(&self, scale: Scale) -> Option<Time> {
        match scale {
            Scale::TimeOfDay => Some(DAY),
            Scale::DateWithNoYear => Some(days(365 + i64::from(self.has_leap_day))),
            Scale::Elapsed | Scale::LocalDate | Scale::ZonedDate => None,
        }
    }

    /// `time` on the session's own calendar, as far as the times that it has been given show what that is.
    pub(super) fn place(&mut self, time: Time, scale: Scale) -> Time {
        if scale != Scale::DateWithNoYear || time < LEAP_DAY {
            return time;
        }
        self.has_leap_day |= time < LEAP_DAY + DAY;
        if self.has_leap_day { time } else { time - DAY }
    }

    /// The next row's time, counted from the start of the first day or year. A step back of over half a turn is a step
    /// forward into the next.
    pub(super) fn unwind(&mut self, time: Time, scale: Scale) -> Time {
        let time = self.place(time, scale);
        if let Some(period) = self.period(scale)
            && let Some(before) = self.shown.replace(time)
        {
            if (before - time).micros() > period.micros() / 2 {
                self.turned = self.turned + period;
            } else if time - before >= period - LATEST && self.turned > Time::ZERO {
                self.turned = self.turned - period;
            }
        }
        time + self.turned
    }
}

const fn days(count: i64) -> Time {
    Time::from_micros(count * DAY.micros())
}
