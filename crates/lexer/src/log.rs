//! A table's rows to sessions of events.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Label, Session, Time};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::clock::{self, Clock, Scale};
use crate::mapping::Mapped;
use crate::rows::{Meaning, Role, Rows};
use crate::{Options, Table, Tracker};

/// One file, read. A row with a mistake is reported and left out of its session, but stays in the table.
#[derive(Debug, Default)]
pub struct Log {
    /// The rows, as text.
    pub table: Table,
    /// The same rows under behaviorc's own column names, if the file has others.
    pub mapped: Option<Table>,
    /// The sessions, in order of their first row.
    pub sessions: Vec<Session>,
    /// The rows that were refused, in order.
    pub refused: Vec<usize>,
    /// What was wrong, in order of line.
    pub diagnostics: Vec<Diagnostic>,
}

impl Log {
    /// The log that `table` holds. `text` is what it was read from, and `diagnostics` what was wrong with that.
    pub fn new(table: Table, text: &str, options: &Options, mut diagnostics: Vec<Diagnostic>) -> Self {
        let mapped = options.apply(&table);
        let is_native = [".log", ".test"].iter().any(|ending| table.file().ends_with(ending));
        if !is_native && mapped.as_ref().is_some_and(|mapped| mapped.is_format_unused) {
            let warning =
                Diagnostic::warning("these times do not have the format that was given, so they were read as seconds");
            diagnostics.push(warning.at(Place::file(table.file())).hint("check the format, or give `--time s`"));
        }
        let (mapped, misfits) = mapped.map(|Mapped { table, misfits, .. }| (table, misfits)).unzip();
        let mut reader = Reader::new(mapped.as_ref().unwrap_or(&table), text, diagnostics);
        reader.refused.extend((0..table.row_count()).filter(|&row| table.is_refused(row)));
        for (row, cell) in misfits.unwrap_or_default() {
            reader.refuse(row, Some(&cell), misfit(&cell));
        }
        let sessions = reader.sessions(options);
        let Reader { mut refused, mut diagnostics, .. } = reader;
        if table.row_count() == 0 && diagnostics.is_empty() {
            diagnostics.push(Diagnostic::warning("this log has no events").at(Place::file(table.file())));
        }
        refused.sort_unstable();
        diagnostics.sort_by_key(|diagnostic| diagnostic.place.as_ref().map(|place| place.line));
        Self { table, mapped, sessions, refused, diagnostics }
    }

    /// The sessions of a table that is known to be sound, and is under behaviorc's own column names.
    pub fn sessions_of(table: &Table, options: &Options) -> Vec<Session> {
        Reader::new(table, "", Vec::new()).sessions(options)
    }

    /// The rows, under behaviorc's own column names.
    pub fn standard(&self) -> &Table {
        self.mapped.as_ref().unwrap_or(&self.table)
    }
}

pub(crate) fn misfit(time: &str) -> Diagnostic {
    Diagnostic::error(format!("`{time}` is not a time of the unit or format that was given"))
        .hint("check `--time`, or `time` under [log] in pack.toml")
}

pub(crate) fn no_action() -> Diagnostic {
    Diagnostic::error("this row has no action")
        .hint("give it an `action`, or `text` for an utterance, or an `object` whose state changes")
}

struct Reader<'a> {
    rows: Rows<'a>,
    text: &'a str,
    clock: Clock,
    refused: Vec<usize>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, text: &'a str, diagnostics: Vec<Diagnostic>) -> Self {
        let time = table.column("time");
        let clock = Clock::new((0..table.row_count()).filter_map(|row| table.cell(row, time)));
        Self { rows: Rows::new(table), text, clock, refused: Vec::new(), diagnostics }
    }

    fn refuse(&mut self, row: usize, part: Option<&str>, error: Diagnostic) {
        self.refused.push(row);
        self.diagnostics.push(error.at(self.rows.table.place(self.text, row, part)));
    }

    fn sessions(&mut self, options: &Options) -> Vec<Session> {
        let (unnamed, mut unread) = (self.rows.table.default_session(), self.refused.clone());
        unread.sort_unstable();
        let mut sessions = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for row in (0..self.rows.table.row_count()).filter(|row| unread.binary_search(row).is_err()) {
            if self.rows.has_meaning(row) {
                sessions.entry(self.rows.cell(row, Role::Session).unwrap_or(unnamed)).or_default().push(row);
            } else {
                self.refuse(row, None, no_action());
            }
        }
        sessions.into_iter().filter_map(|(name, rows)| self.session(name, &rows, options)).collect()
    }

    fn session(&mut self, name: &str, rows: &[usize], options: &Options) -> Option<Session> {
        let first = |role| rows.iter().find_map(|&row| self.rows.cell(row, role));
        let (timed, annotated) = (first(Role::Time).is_some(), first(Role::Task).is_some());
        let mut session =
            Session { name: name.to_owned(), timed, fold: first(Role::Fold).map(str::to_owned), ..Session::default() };
        let ordered =
            if timed { self.in_time_order(rows) } else { rows.iter().map(|&row| (Time::ZERO, row)).collect() };
        self.rows.begin_session();
        session.events.reserve_exact(ordered.len());
        let mut tracker = Tracker::new(timed.then_some(options.effect_window));
        for &(time, row) in &ordered {
            let time = if timed { time } else { Time::from_micros(1_000_000 * (session.rows.len() as i64 + 1)) };
            match self.rows.read(row, time) {
                Some(Meaning::Action(event)) => {
                    session.events.extend(tracker.act(event));
                    session.rows.push(row);
                    let task = self.rows.cell(row, Role::Task);
                    session.labels.push(match task {
                        Some(task) => Label::parse(task, |part| self.rows.names.name(part)),
                        None if annotated => Label::Path(Vec::new()),
                        None => Label::Unknown,
                    });
                }
                None => {}
                Some(Meaning::Change(object, attributes)) if !attributes.is_empty() => {
                    attributes.into_iter().for_each(|(name, value)| tracker.change(time, &object, &name, value));
                }
                Some(Meaning::Change(object, _)) => {
                    let warning =
                        Diagnostic::warning(format!("this row has no action, and changes nothing about `{object}`"));
                    self.diagnostics
                        .push(warning.at(self.rows.table.place(self.text, row, None)).hint("is its action missing?"));
                }
            }
        }
        session.events.extend(tracker.release());
        (!ordered.is_empty()).then_some(session)
    }

    /// The rows whose times can be read, each with its time; ties keep the file's order.
    fn in_time_order(&mut self, rows: &[usize]) -> Vec<(Time, usize)> {
        let mut timed = Vec::with_capacity(rows.len());
        let mut session_scale: Option<Scale> = None;
        for &row in rows {
            let Some(cell) = self.rows.cell(row, Role::Time) else {
                let error = Diagnostic::error("this row has no time, but others in its session do");
                self.refuse(row, None, error.hint("give every row of a session a time, or none of them"));
                continue;
            };
            match self.clock.read(cell) {
                Ok((time, scale)) if *session_scale.get_or_insert(scale) == scale => timed.push((time, row)),
                Ok((_, scale)) => {
                    let earlier = session_scale.unwrap_or(scale).describe();
                    let error = Diagnostic::error(format!(
                        "this time is {}, but its session began with {earlier}",
                        scale.describe()
                    ));
                    self.refuse(row, Some(cell), error.hint("write all of a session's times in one way"));
                }
                Err((why, hint)) => {
                    self.refuse(row, Some(cell), Diagnostic::error(format!("`{cell}` {why}")).hint(hint))
                }
            }
        }
        if let Some(row) = self.midnight(&timed) {
            let warning = Diagnostic::warning(
                "this time of day is far earlier than the one before, so it was put before the session's others",
            );
            let place = self.rows.table.place(self.text, row, self.rows.cell(row, Role::Time));
            self.diagnostics
                .push(warning.at(place).hint("if the session ran past midnight, give its times their dates"));
        }
        timed.sort_by_key(|&(time, _)| time);
        if let Some((&(first, row), &(last, _))) = timed.first().zip(timed.last())
            && clock::look_like_day_numbers(first, last)
            && let cell @ Some(text) = self.rows.cell(row, Role::Time)
            && text.rsplit_once(['.', ',']).is_some_and(|(_, fraction)| fraction.len() > 3)
        {
            let warning =
                Diagnostic::warning("these times were read as seconds, but look like a spreadsheet's count of days");
            self.diagnostics.push(
                warning
                    .at(self.rows.table.place(self.text, row, cell))
                    .hint("give `--time days`, or format the column as a date and time"),
            );
        }
        timed
    }

    /// The first row at which a clock that showed the last hours of a day shows the first.
    fn midnight(&self, timed: &[(Time, usize)]) -> Option<usize> {
        let wraps = |pair: &&[(Time, usize)]| {
            (72_000.0..86_400.0).contains(&pair[0].0.seconds()) && pair[1].0.seconds() < 14_400.0
        };
        timed
            .windows(2)
            .find(wraps)
            .map(|pair| pair[1].1)
            .filter(|&row| self.rows.cell(row, Role::Time).is_some_and(|cell| cell.contains(':')))
    }
}
