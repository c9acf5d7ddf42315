//! One session's records, played back as events.

use behaviorc_events::{Event, Name, Time, field};

use super::kept::{Address, Kept, KeptCells, Kind, Records};
use super::labels::Labels;
use super::packed::{Mark, Packed};
use crate::clock::{Clock, Timeline};
use crate::fault::Fault;
use crate::meaning::RowReader;
use crate::names::Names;
use crate::{Options, Roster, Tracker};

/// What happens next in a session.
pub enum Step<'a> {
    /// An event that is heeded. It has the fields that were asked for, and may lack the others.
    Event(&'a mut Event),
    /// Events that are not.
    Passed {
        /// How many.
        count: usize,
        /// When the last of them happened.
        time: Time,
    },
}

/// One session, to play and then to label. Events are numbered from 0, those that are passed included.
pub struct Replay<'a> {
    name: &'a str,
    records: &'a Packed,
    timeline: Timeline<Mark>,
    has_changes: bool,
    options: &'a Options,
    player: &'a mut Player,
    findings: &'a mut Findings,
    line_of: &'a dyn Fn(Address) -> usize,
}

/// What a thread keeps from one session to the next.
pub(super) struct Player {
    reader: RowReader,
    event: Event,
    /// The row and the time of each event that has been played.
    rows: Vec<(Address, Time)>,
}

/// What some sessions have to say about their rows.
#[derive(Default)]
pub(super) struct Findings {
    pub labels: Labels,
    pub faults: Vec<(Address, Fault)>,
    /// How many of the sessions were skipped.
    pub skipped: usize,
}

/// What every session of a file is played with.
pub(super) struct Setting<'a> {
    pub clock: Clock,
    pub options: &'a Options,
    /// The line on which a row starts.
    pub line_of: &'a (dyn Fn(Address) -> usize + Sync),
}

impl Player {
    pub(super) fn new(columns: &[Name], options: &Options) -> Self {
        let event = Event::new(Time::ZERO, Name::new(field::SAY.as_str()), []);
        let mut reader = RowReader::new(columns, options);
        reader.names = Names::recent();
        Self { reader, event, rows: Vec::new() }
    }
}

impl<'a> Replay<'a> {
    /// `None` if every row is refused.
    pub(super) fn new(
        name: &'a str,
        records: &'a Packed,
        setting: &Setting<'a>,
        player: &'a mut Player,
        findings: &'a mut Findings,
    ) -> Option<Self> {
        let mut has_changes = false;
        let stamps = Records(records.cursor(Mark::default())).map(|(at, kept)| {
            has_changes |= kept.kind == Kind::Change;
            (at, kept.stamp)
        });
        let mut timeline = Timeline::new(stamps, &setting.clock, setting.options.order);
        for (at, fault) in timeline.faults.drain(..) {
            let address = Kept::take(&mut records.cursor(at)).address;
            if fault.refuses() {
                findings.labels.add(address, Labels::UNKNOWN);
            }
            findings.faults.push((address, fault));
        }
        if timeline.rows.is_empty() {
            return None;
        }
        player.rows.clear();
        let Setting { options, line_of, .. } = *setting;
        Some(Self { name, records, timeline, has_changes, options, player, findings, line_of })
    }

    /// What the log calls it.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Whether the log gives it times.
    pub fn is_timed(&self) -> bool {
        self.timeline.timed
    }

    /// Gives `take` each step in order of time. It is called once, before any event is labelled.
    pub fn play(&mut self, take: &mut dyn FnMut(Step)) {
        let Player { reader, event, rows } = &mut *self.player;
        let mut tracker = Tracker::new(self.timeline.timed.then_some(self.options.effect_window));
        let mut roster = Roster::new(&self.options.identities);
        // The events that have been passed since the last step, and the time of the last.
        let (mut passed, mut passed_until) = (0, Time::ZERO);
        for &(time, at) in &self.timeline.rows {
            let time = self.timeline.when(time, rows.len());
            let mut cursor = self.records.cursor(at);
            let Kept { address, kind, .. } = Kept::take(&mut cursor);
            if kind == Kind::Change {
                if let Err(fault) = reader.track(&mut tracker, &mut roster, time, KeptCells(cursor)) {
                    self.findings.faults.push((address, fault));
                }
                continue;
            }
            rows.push((address, time));
            // Any action, heeded or not, ends the effects of the one before.
            if self.has_changes
                && let Some(mut held) = tracker.release()
            {
                take(Step::Event(&mut held));
            }
            if kind == Kind::Passed {
                (passed, passed_until) = (passed + 1, time);
                continue;
            }
            if passed > 0 {
                take(Step::Passed { count: std::mem::take(&mut passed), time: passed_until });
            }
            let verb = cursor.text();
            if self.has_changes {
                let mut event = reader.event(time, verb, KeptCells(cursor));
                roster.identify(&mut event);
                tracker.act(event, &self.options.states);
            } else {
                reader.refill(event, time, verb, KeptCells(cursor));
                roster.identify(event);
                take(Step::Event(event));
            }
        }
        if let Some(mut held) = tracker.release() {
            take(Step::Event(&mut held));
        }
        if passed > 0 {
            take(Step::Passed { count: passed, time: passed_until });
        }
    }

    /// Gives the row of an event its label.
    #[inline]
    pub fn label(&mut self, event: usize, label: &str) {
        self.findings.labels.add(self.player.rows[event].0, label);
    }

    /// Plays it to nobody, and labels each event as not compiled.
    pub fn skip(&mut self) {
        self.play(&mut |_| {});
        self.findings.skipped += 1;
        for &(address, _) in &self.player.rows {
            self.findings.labels.add(address, Labels::UNKNOWN);
        }
    }

    /// When an event that has been played happened.
    pub fn time(&self, event: usize) -> Time {
        self.player.rows[event].1
    }

    /// The line of the file on which an event's row starts. It may take as long as reading a thousand rows.
    pub fn line(&self, event: usize) -> usize {
        (self.line_of)(self.player.rows[event].0)
    }
}
