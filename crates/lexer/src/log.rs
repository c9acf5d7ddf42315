//! A table's rows to sessions of events.

use std::borrow::Cow;

use behaviorc_diagnostic::{Diagnostic, Interrupt, Place};
use behaviorc_events::{Label, Session};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::clock::{Clock, Stamp, Timeline};
use crate::fault::Fault;
use crate::meaning::{Meaning, RowReader};
use crate::{Options, Roster, Table, Tracker};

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
    /// The log that `table` holds, which is `mapped` if need be. `misfits` are the rows whose times do not fit their
    /// format, `text` is what it was read from, and `diagnostics` what was wrong with that.
    pub(crate) fn new(
        table: Table,
        mapped: Option<Table>,
        misfits: Vec<(usize, String)>,
        text: &str,
        options: &Options,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let standard = mapped.as_ref().unwrap_or(&table);
        let mut reader = Reader::new(standard, options);
        reader.refused.extend((0..table.row_count()).filter(|&row| table.is_refused(row)));
        for (row, cell) in misfits {
            reader.report(row, Fault::Misfit(cell));
        }
        let sessions = reader.sessions();
        let Reader { mut refused, mut faults, .. } = reader;
        Fault::put_in_order(&mut faults);
        diagnostics.extend(faults.iter().filter_map(|(row, fault)| fault.report(standard, text, *row)));
        if table.row_count() == 0 && diagnostics.is_empty() {
            diagnostics.push(Diagnostic::warning("this log has no events").at(Place::file(table.file())));
        }
        refused.sort_unstable();
        diagnostics.sort_by_key(|diagnostic| diagnostic.place.as_ref().map(|place| place.line));
        Self { table, mapped, sessions, refused, diagnostics }
    }

    /// The sessions of a table that is known to be sound, and is under behaviorc's own column names.
    pub fn sessions_of(table: &Table, options: &Options) -> Vec<Session> {
        Reader::new(table, options).sessions()
    }

    /// The rows, under behaviorc's own column names.
    pub fn standard(&self) -> &Table {
        self.mapped.as_ref().unwrap_or(&self.table)
    }

    /// The same, to be kept by session: a time that needs other sessions' dates, or a list of zones, is spelled out.
    pub fn self_contained(&self) -> Cow<'_, Table> {
        let table = self.standard();
        let time = table.column("time");
        let times = || (0..table.row_count()).filter_map(|row| table.cell(row, time));
        let clock = Clock::new(times());
        if times().all(|cell| clock.spell_out(cell).is_none()) {
            return Cow::Borrowed(table);
        }
        let mut spelled = table.without_rows();
        for row in 0..table.row_count() {
            spelled.add_row(table.line(row), table.source(row));
            for (column, cell) in table.cells(row) {
                let plain = if Some(column) == time { clock.spell_out(cell) } else { None };
                spelled.add_cell(column, plain.as_deref().unwrap_or(cell));
            }
        }
        Cow::Owned(spelled)
    }
}

struct Reader<'a> {
    table: &'a Table,
    options: &'a Options,
    rows: RowReader,
    clock: Clock,
    refused: Vec<usize>,
    faults: Vec<(usize, Fault)>,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, options: &'a Options) -> Self {
        let time = table.column("time");
        let clock = Clock::new((0..table.row_count()).filter_map(|row| table.cell(row, time)));
        let rows = RowReader::new(table.columns(), options);
        Self { table, options, rows, clock, refused: Vec::new(), faults: Vec::new() }
    }

    fn report(&mut self, row: usize, fault: Fault) {
        if fault.refuses() {
            self.refused.push(row);
        }
        self.faults.push((row, fault));
    }

    fn sessions(&mut self) -> Vec<Session> {
        let (unnamed, mut unread) = (self.table.default_session(), self.refused.clone());
        unread.sort_unstable();
        let mut sessions = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for row in (0..self.table.row_count()).filter(|row| unread.binary_search(row).is_err()) {
            let outline = self.rows.outline(self.table.row(row));
            if outline.meaning == Meaning::Nothing {
                self.report(row, Fault::NoAction);
            } else {
                sessions.entry(outline.session.unwrap_or(unnamed)).or_default().push(row);
            }
        }
        sessions.into_iter().filter_map(|(name, rows)| self.session(name, &rows)).collect()
    }

    /// `None` if every row is refused.
    fn session(&mut self, name: &str, rows: &[usize]) -> Option<Session> {
        Interrupt::check();
        let (table, options) = (self.table, self.options);
        let [time_column, task_column, fold_column] = ["time", "task", "fold"].map(|name| table.column(name));
        let stamp = |&row: &usize| (row, table.cell(row, time_column).map_or(Stamp::Missing, Stamp::Written));
        let mut timeline = Timeline::new(rows.iter().map(stamp), &self.clock, options.order);
        for (row, fault) in timeline.faults.drain(..) {
            self.report(row, fault);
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
        let mut roster = Roster::new(&options.identities);
        for &(time, row) in &timeline.rows {
            let time = timeline.when(time, session.rows.len());
            if let Meaning::Action(verb) = self.rows.outline(table.row(row)).meaning {
                let mut event = self.rows.event(time, verb, table.cells(row));
                roster.identify(&mut event);
                session.events.extend(tracker.act(event, &options.states));
                session.rows.push(row);
                session.labels.push(match table.cell(row, task_column) {
                    Some(task) => Label::parse(task, |part| self.rows.names.get(part)),
                    None if annotated => Label::Path(Vec::new()),
                    None => Label::Unknown,
                });
            } else if let Err(fault) = self.rows.track(&mut tracker, &mut roster, time, table.cells(row)) {
                self.report(row, fault);
            }
        }
        session.events.extend(tracker.release());
        Some(session)
    }
}
