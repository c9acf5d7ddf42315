//! The time in one session of a stream, whose lines cannot be sorted as a file's are.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Time;

use super::dial::Dial;
use super::{Order, Scale, UNTIMED_STEP};
use crate::Entry;

/// Follows the times of one session's lines. It never goes back.
pub struct SessionClock {
    now: Time,
    /// How the session gives times, once a line has shown that.
    timing: Option<Timing>,
    dial: Dial,
    order: Order,
    /// How far its lines' times have gone back, where that counts as no time passing.
    lost: Time,
    has_been_late: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Timing {
    /// Each event takes a second.
    Untimed,
    Timed(Scale),
}

/// What a clock makes of a line. The diagnostics have no place.
pub enum Verdict {
    /// The line happens [now](SessionClock::now).
    Taken,
    /// So it does, but it is the first of its session to be late.
    Late(Diagnostic),
    /// Its time is not of the session's kind.
    Refused(Diagnostic),
}

impl SessionClock {
    /// The clock of a session that begins with `first`, which it has yet to [take](Self::take).
    pub fn new(first: &Entry, order: Order) -> Self {
        let mut dial = Dial::default();
        let now = first.time.map_or(Time::ZERO, |(time, scale)| dial.place(time, scale));
        Self { now, timing: None, dial, order, lost: Time::ZERO, has_been_late: false }
    }

    /// The time of the last line that was taken.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Moves on to the session's next line.
    pub fn take(&mut self, entry: &Entry) -> Verdict {
        let (timing, time) = match entry.time {
            Some((time, scale)) => (Timing::Timed(scale), time),
            None if entry.is_untimed_event() => (Timing::Untimed, self.now + UNTIMED_STEP),
            None => return Verdict::Taken,
        };
        let first = *self.timing.get_or_insert(timing);
        let Some(both) = first.beside(timing) else {
            let cause = format!("this line has {}, but its session began with {}", timing.describe(), first.describe());
            return Verdict::Refused(
                Diagnostic::error(cause).hint("write all of a session's times in one way, or give none"),
            );
        };
        self.timing = Some(both);
        let time = match (both, self.order) {
            (Timing::Untimed, _) => time,
            (Timing::Timed(scale), Order::Time) => self.dial.place(time, scale),
            (Timing::Timed(scale), Order::Unsaid) => self.dial.unwind(time, scale),
            (Timing::Timed(scale), Order::File) => {
                let time = self.dial.unwind(time, scale);
                self.lost = self.lost.max(self.now - time);
                time + self.lost
            }
        };
        if time >= self.now {
            self.now = time;
        } else if !self.has_been_late {
            self.has_been_late = true;
            let warning =
                Diagnostic::warning("this line is earlier than the one before, so it is taken as happening now");
            return Verdict::Late(warning.hint(
"this is said once for each session; if its clock was set back, give `order = \"file\"` under [log] in pack.toml"));
        }
        Verdict::Taken
    }
}

impl Timing {
    fn beside(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Untimed, Self::Untimed) => Some(self),
            (Self::Timed(one), Self::Timed(other)) => one.beside(other).map(Self::Timed),
            _ => None,
        }
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Untimed => "no time",
            Self::Timed(scale) => scale.describe(),
        }
    }
}
