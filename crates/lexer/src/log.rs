//! A table's rows to sessions of events.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Label, Session};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::clock::Clock;
use crate::fault::Fault;
use crate::mapped::Mapped;
use crate::meaning::{Meaning, RowReader};
use crate::timeline::{Stamp, Timeline};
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
        if mapped.as_ref().is_some_and(|mapped| mapped.is_format_unused) {
            diagnostics.extend(unused_format(table.file()));
        }
        let (mapped, misfits) = mapped.map(|Mapped { table, misfits, .. }| (table, misfits)).unzip();
        let mut reader = Reader::new(mapped.as_ref().unwrap_or(&table), text, diagnostics);
        reader.refused.extend((0..table.row_count()).filter(|&row| table.is_refused(row)));
        for (row, cell) in misfits.unwrap_or_default() {
            reader.report(row, &Fault::Misfit(cell));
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

/// The warning that the times of `file` do not fit the format, unless it is one of behaviorc's own.
pub(crate) fn unused_format(file: &str) -> Option<Diagnostic> {
    if [".log", ".test"].iter().any(|ending| file.ends_with(ending)) {
        return None;
    }
    let warning =
        Diagnostic::warning("these times do not have the format that was given, so they were read as seconds");
    Some(warning.at(Place::file(file)).hint("check the format, or give `--time s`"))
}

struct Reader<'a> {
    table: &'a Table,
    text: &'a str,
    rows: RowReader,
    clock: Clock,
    refused: Vec<usize>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, text: &'a str, diagnostics: Vec<Diagnostic>) -> Self {
        let time = table.column("time");
        let clock = Clock::new((0..table.row_count()).filter_map(|row| table.cell(row, time)));
        Self { table, text, rows: RowReader::new(table.columns()), clock, refused: Vec::new(), diagnostics }
    }

    fn report(&mut self, row: usize, fault: &Fault) {
        if fault.refuses() {
            self.refused.push(row);
        }
        self.diagnostics.extend(fault.report(self.table, self.text, row));
    }

    fn sessions(&mut self, options: &Options) -> Vec<Session> {
        let (unnamed, mut unread) = (self.table.default_session(), self.refused.clone());
        unread.sort_unstable();
        let mut sessions = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for row in (0..self.table.row_count()).filter(|row| unread.binary_search(row).is_err()) {
            let outline = self.rows.outline(self.table.row(row));
            if outline.meaning == Meaning::Nothing {
                self.report(row, &Fault::NoAction);
            } else {
                sessions.entry(outline.session.unwrap_or(unnamed)).or_default().push(row);
            }
        }
        sessions.into_iter().filter_map(|(name, rows)| self.session(name, &rows, options)).collect()
    }

    /// `None` if every row is refused.
    fn session(&mut self, name: &str, rows: &[usize], options: &Options) -> Option<Session> {
        let table = self.table;
        let [time_column, task_column, fold_column] = ["time", "task", "fold"].map(|name| table.column(name));
        let stamp = |&row: &usize| (row, table.cell(row, time_column).map_or(Stamp::Missing, Stamp::Written));
        let timeline = Timeline::new(rows.iter().map(stamp), &self.clock);
        for (row, fault) in &timeline.faults {
            self.report(*row, fault);
        }
        if timeline.rows.is_empty() {
            return None;
        }
        let first = |column| rows.iter().find_map(|&row| table.cell(row, column));
        let (annotated, fold) = (first(task_column).is_some(), first(fold_column).map(str::to_owned));
        let mut session = Session { name: name.to_owned(), timed: timeline.timed, fold, ..Session::default() };
        session.events.reserve_exact(timeline.rows.len());
        self.rows.begin_session();
        let mut tracker = Tracker::new(timeline.timed.then_some(options.effect_window));
        for &(time, row) in &timeline.rows {
            let time = timeline.when(time, session.rows.len());
            if let Meaning::Action(verb) = self.rows.outline(table.row(row)).meaning {
                session.events.extend(tracker.act(self.rows.event(time, verb, table.cells(row))));
                session.rows.push(row);
                session.labels.push(match table.cell(row, task_column) {
                    Some(task) => Label::parse(task, |part| self.rows.names.get(part)),
                    None if annotated => Label::Path(Vec::new()),
                    None => Label::Unknown,
                });
            } else if let Err(fault) = self.rows.track(&mut tracker, time, table.cells(row)) {
                self.report(row, &fault);
            }
        }
        session.events.extend(tracker.release());
        Some(session)
    }
}
