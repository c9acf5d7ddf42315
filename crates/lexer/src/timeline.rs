//! Puts the rows of one session in order of time, and finds those whose times are at fault.

use behaviorc_events::Time;

use crate::clock::{self, Clock, Scale};
use crate::fault::Fault;

/// A row's `time` cell.
#[derive(Clone, Copy)]
pub(crate) enum Stamp<'a> {
    Missing,
    Read(Time, Scale),
    /// It has yet to be read.
    Written(&'a str),
}

/// One session's rows. `R` is however the caller knows a row.
pub(crate) struct Timeline<R> {
    /// Whether any row has a time. If none does, each event takes a second.
    pub timed: bool,
    /// The rows that were not refused; ties keep the file's order.
    pub rows: Vec<(Time, R)>,
    pub faults: Vec<(R, Fault)>,
}

impl<R: Copy> Timeline<R> {
    /// `rows` are in the file's order.
    pub(crate) fn new<'a>(rows: impl Iterator<Item = (R, Stamp<'a>)>, clock: &Clock) -> Self {
        let mut timeline = Self { timed: false, rows: Vec::with_capacity(rows.size_hint().0), faults: Vec::new() };
        let mut first_scale = None;
        for (row, stamp) in rows {
            let read = match stamp {
                Stamp::Missing if timeline.timed => Err(Fault::NoTime),
                Stamp::Missing => {
                    timeline.rows.push((Time::ZERO, row));
                    continue;
                }
                Stamp::Read(time, scale) => Ok((time, scale)),
                Stamp::Written(cell) => clock.read(cell).map_err(Fault::Unreadable),
            };
            if !timeline.timed {
                timeline.timed = true;
                timeline.faults.extend(timeline.rows.drain(..).map(|(_, row)| (row, Fault::NoTime)));
            }
            match read {
                Ok((time, scale)) => match *first_scale.get_or_insert(scale) {
                    first if first == scale => timeline.rows.push((time, row)),
                    first => timeline.faults.push((row, Fault::OtherScale { scale, first })),
                },
                Err(fault) => timeline.faults.push((row, fault)),
            }
        }
        timeline.sort();
        timeline
    }

    fn sort(&mut self) {
        if !self.rows.is_sorted_by_key(|&(time, _)| time) {
            if let Some(pair) = self.rows.windows(2).find(|pair| clock::wraps_at_midnight(pair[0].0, pair[1].0)) {
                self.faults.push((pair[1].1, Fault::Midnight));
            }
            self.rows.sort_by_key(|&(time, _)| time);
        }
        if let (Some(&(first, row)), Some(&(last, _))) = (self.rows.first(), self.rows.last())
            && clock::look_like_day_numbers(first, last)
        {
            self.faults.push((row, Fault::DayNumbers));
        }
    }

    /// When a row happens, given its time in [`Self::rows`] and how many events come before it.
    pub(crate) fn when(&self, time: Time, events_before: usize) -> Time {
        if self.timed { time } else { Time::from_micros(clock::UNTIMED_STEP.micros() * (events_before as i64 + 1)) }
    }
}
