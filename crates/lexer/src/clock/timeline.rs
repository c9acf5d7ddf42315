//! Puts the rows of one session in order of time, and finds those whose times are at fault.

use behaviorc_events::Time;

use super::dial::Dial;
use super::{Clock, Scale, UNTIMED_STEP, numbers};
use crate::fault::Fault;

/// What to do with a session whose times are not in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// Sort it, and warn if it looks like several sessions, or like one whose clock was set back.
    #[default]
    #[serde(skip)]
    Unsaid,
    /// Sort it by its times as they are written.
    Time,
    /// Leave it. A step back in time counts as no time passing.
    File,
}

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
    pub(crate) fn new<'a>(rows: impl Iterator<Item = (R, Stamp<'a>)>, clock: &Clock, order: Order) -> Self {
        let mut timeline = Self { timed: false, rows: Vec::with_capacity(rows.size_hint().0), faults: Vec::new() };
        let mut session_scale = None;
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
                Ok((time, scale)) if session_scale == Some(scale) => timeline.rows.push((time, row)),
                Ok((time, scale)) => {
                    let first = session_scale.unwrap_or(scale);
                    match first.beside(scale) {
                        Some(both) => {
                            session_scale = Some(both);
                            timeline.rows.push((time, row));
                        }
                        None => timeline.faults.push((row, Fault::OtherScale { scale, first })),
                    }
                }
                Err(fault) => timeline.faults.push((row, fault)),
            }
        }
        if let Some(scale) = session_scale {
            timeline.unwind(scale, order);
            timeline.arrange(order);
        }
        timeline
    }

    /// Counts the midnights or New Years that a clock on `scale` has passed. Only the order of the rows can show them.
    fn unwind(&mut self, scale: Scale, order: Order) {
        let mut dial = Dial::default();
        if dial.period(scale).is_none() {
            return;
        }
        // A 29 February moves the later dates, wherever its row stands.
        for &(time, _) in &self.rows {
            dial.place(time, scale);
        }
        let unwound: Vec<(Time, R)> = self.rows.iter().map(|&(time, row)| (dial.unwind(time, scale), row)).collect();
        for (time, _) in &mut self.rows {
            *time = dial.place(*time, scale);
        }
        let period = dial.period(scale).unwrap_or(Time::MAX).micros();
        let step = |pair: &[(Time, R)]| (pair[1].0 - pair[0].0).micros();
        match order {
            Order::Time => {}
            Order::File => self.rows = unwound,
            Order::Unsaid if is_mostly_in_order(&unwound) => {
                // Several players' rows for one day, each after the last, look like several days with long nights.
                let is_long = (unwound[unwound.len() - 1].0 - unwound[0].0).micros() > period;
                let night = if is_long { period / 24 } else { period / 6 };
                let is_night = |(shown, unwound): &(&[_], &[_])| step(shown) < 0 && step(unwound) > night;
                if let Some((pair, _)) = self.rows.windows(2).zip(unwound.windows(2)).find(is_night) {
                    self.faults.push((pair[1].1, Fault::TakenForTurn(scale)));
                }
                self.rows = unwound;
            }
            Order::Unsaid => {
                let across = self.rows.windows(2).find(|pair| step(pair).abs() > period / 3 * 2);
                self.faults.extend(across.map(|pair| (pair[1].1, Fault::MayHaveTurned(scale))));
            }
        }
    }

    fn arrange(&mut self, order: Order) {
        if !self.rows.is_sorted_by_key(|&(time, _)| time) {
            match order {
                Order::File => self.close_steps_back(),
                Order::Time => self.rows.sort_by_key(|&(time, _)| time),
                Order::Unsaid => {
                    self.faults.extend(self.far_step_back());
                    self.rows.sort_by_key(|&(time, _)| time);
                }
            }
        }
        if let (Some(&(first, row)), Some(&(last, _))) = (self.rows.first(), self.rows.last())
            && numbers::look_like_day_numbers(first, last)
        {
            self.faults.push((row, Fault::DayNumbers));
        }
    }

    /// Moves each row on by all that the clock has gone back so far.
    fn close_steps_back(&mut self) {
        let (mut lost, mut latest) = (Time::ZERO, Time::MIN);
        for (time, _) in &mut self.rows {
            lost = lost.max(latest - *time);
            *time = *time + lost;
            latest = *time;
        }
    }

    /// The first step back that is too far for a row that was merely written late: over a minute, or over ten seconds
    /// and half of the session so far.
    fn far_step_back(&self) -> Option<(R, Fault)> {
        let start = self.rows.first()?.0;
        let is_far = |pair: &&[(Time, R)]| {
            let (back, so_far) = ((pair[0].0 - pair[1].0).seconds(), (pair[0].0 - start).seconds());
            back > 60.0 || back > 10.0 && back > so_far / 2.0
        };
        let pair = self.rows.windows(2).find(is_far).filter(|_| is_mostly_in_order(&self.rows))?;
        Some((pair[1].1, Fault::StepBack { by: pair[0].0 - pair[1].0, other_sessions: 0 }))
    }

    /// When a row happens, given its time in [`Self::rows`] and how many events come before it.
    pub(crate) fn when(&self, time: Time, events_before: usize) -> Time {
        if self.timed { time } else { Time::from_micros(UNTIMED_STEP.micros() * (events_before as i64 + 1)) }
    }
}

/// Whether about twice as many steps go forward as go back by over a second. In shuffled rows, they are as many.
fn is_mostly_in_order<R>(rows: &[(Time, R)]) -> bool {
    let steps = || rows.windows(2).map(|pair| (pair[1].0 - pair[0].0).seconds());
    let (forward, back) = (steps().filter(|&step| step > 0.0).count(), steps().filter(|&step| step < -1.0).count());
    2 * back <= forward + 2
}
