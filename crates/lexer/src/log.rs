//! A table's rows to sessions of events.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Interner, Label, Name, Session, Time, field};
use indexmap::IndexMap;

use crate::clock::{Clock, Scale};
use crate::state::{self, Tracker};
use crate::table::UNREAD;
use crate::{Table, decode, format};

/// One file, read. A row with a mistake is reported and left out of its session, but stays in the table.
#[derive(Debug, Default)]
pub struct Log {
    /// The rows, as text.
    pub table: Table,
    /// The sessions, in order of their first row.
    pub sessions: Vec<Session>,
    /// The rows that were refused, in order.
    pub refused: Vec<usize>,
    /// What was wrong, in order of line.
    pub diagnostics: Vec<Diagnostic>,
}

/// How to read a log.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long after an action a state change still counts as its effect.
    pub effect_window: Time,
}

impl Default for Options {
    fn default() -> Self {
        Self { effect_window: Time::from_micros(1_000_000) }
    }
}

impl Log {
    /// Reads the contents of `file`, in whichever format they are.
    pub fn read(file: &str, bytes: &[u8], options: &Options) -> Self {
        let mut diagnostics = Vec::new();
        let text = decode(file, bytes, &mut diagnostics).unwrap_or_default();
        let table = format::read(file, &text, &mut diagnostics);
        let mut reader = Reader::new(&table, &text, diagnostics);
        let sessions =
            reader.group().into_iter().filter_map(|(name, rows)| reader.session(name, &rows, options)).collect();
        let Reader { mut refused, mut diagnostics, .. } = reader;
        if table.row_count() == 0 && diagnostics.is_empty() {
            diagnostics.push(Diagnostic::warning("this log has no events").at(Place::file(file)));
        }
        refused.sort_unstable();
        diagnostics.sort_by_key(|diagnostic| diagnostic.place.as_ref().map(|place| place.line));
        Self { table, sessions, refused, diagnostics }
    }
}

/// What a column is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Session,
    Fold,
    Time,
    Task,
    Unread,
    Action,
    Actor,
    Object,
    ObjectId,
    Text,
    Act,
    Attribute,
}

const ROLES: [(&str, Role); 11] = [
    ("session", Role::Session),
    ("fold", Role::Fold),
    ("time", Role::Time),
    ("task", Role::Task),
    (UNREAD, Role::Unread),
    ("action", Role::Action),
    ("actor", Role::Actor),
    ("object", Role::Object),
    ("object_id", Role::ObjectId),
    ("text", Role::Text),
    ("act", Role::Act),
];

struct Reader<'a> {
    table: &'a Table,
    text: &'a str,
    roles: Vec<Role>,
    clock: Clock,
    names: Interner,
    /// The lines that the format has already refused.
    unread_lines: Vec<usize>,
    refused: Vec<usize>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(table: &'a Table, text: &'a str, diagnostics: Vec<Diagnostic>) -> Self {
        let mut roles = vec![Role::Attribute; table.columns().len()];
        for (name, role) in ROLES {
            table.column(name).into_iter().for_each(|column| roles[column] = role);
        }
        let time = table.column("time");
        let clock = Clock::new((0..table.row_count()).filter_map(|row| table.cell(row, time)));
        let unread_lines =
            diagnostics.iter().filter(|d| d.is_error()).filter_map(|d| Some(d.place.as_ref()?.line)).collect();
        Self { table, text, roles, clock, names: Interner::default(), unread_lines, refused: Vec::new(), diagnostics }
    }

    fn cell(&self, row: usize, role: Role) -> Option<&'a str> {
        self.table.cells(row).find(|&(column, _)| self.roles[column] == role).map(|(_, text)| text)
    }

    fn refuse(&mut self, row: usize, part: Option<&str>, error: Diagnostic) {
        self.refused.push(row);
        self.diagnostics.push(error.at(self.table.place(self.text, row, part)));
    }

    /// Each session's name and usable rows.
    fn group(&mut self) -> IndexMap<&'a str, Vec<usize>> {
        let unnamed = self.table.default_session();
        let mut sessions = IndexMap::<_, Vec<_>>::new();
        for row in 0..self.table.row_count() {
            if self.unread_lines.binary_search(&self.table.line(row)).is_ok() {
                self.refused.push(row);
            } else if [Role::Action, Role::Text, Role::Object].iter().any(|&role| self.cell(row, role).is_some()) {
                sessions.entry(self.cell(row, Role::Session).unwrap_or(unnamed)).or_default().push(row);
            } else {
                let hint = "give it an `action`, or `text` for an utterance, or an `object` whose state changes";
                self.refuse(row, None, Diagnostic::error("this row has no action").hint(hint));
            }
        }
        sessions
    }

    fn session(&mut self, name: &str, rows: &[usize], options: &Options) -> Option<Session> {
        let timed = rows.iter().any(|&row| self.cell(row, Role::Time).is_some());
        let fold = rows.iter().find_map(|&row| self.cell(row, Role::Fold)).map(str::to_owned);
        let mut session = Session { name: name.to_owned(), timed, fold, ..Session::default() };
        let ordered =
            if timed { self.in_time_order(rows) } else { rows.iter().map(|&row| (Time::ZERO, row)).collect() };
        // Sessions go to different threads, which would contend for the counts of names that they shared.
        self.names = Interner::default();
        let mut tracker = Tracker::new(timed.then_some(options.effect_window));
        let annotated = rows.iter().any(|&row| self.cell(row, Role::Task).is_some());
        for &(time, row) in &ordered {
            let said = || self.cell(row, Role::Text).map(|_| field::SAY.as_str());
            let Some(action) = self.cell(row, Role::Action).or_else(said) else {
                self.change_state(&mut tracker, time, row);
                continue;
            };
            let time = if timed { time } else { Time::from_micros(1_000_000 * (session.rows.len() as i64 + 1)) };
            let (action, fields) = (self.names.name(action), self.fields(row));
            session.events.extend(tracker.act(time, action, fields, &mut self.names));
            session.rows.push(row);
            let task = self.cell(row, Role::Task).unwrap_or(if annotated { "" } else { "?" });
            session.labels.push(Label::parse(task, |part| self.names.name(part)));
        }
        session.events.extend(tracker.finish());
        (!ordered.is_empty()).then_some(session)
    }

    /// The rows whose times can be read, each with its time; ties keep the file's order.
    fn in_time_order(&mut self, rows: &[usize]) -> Vec<(Time, usize)> {
        let mut timed = Vec::with_capacity(rows.len());
        let mut session_scale: Option<Scale> = None;
        for &row in rows {
            let Some(cell) = self.cell(row, Role::Time) else {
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
        timed.sort_by_key(|&(time, _)| time);
        timed
    }

    /// The row's object, with the identity from `object_id` if it has none of its own.
    fn object(&mut self, row: usize) -> Option<Name> {
        let object = self.names.name(self.cell(row, Role::Object)?);
        Some(match self.cell(row, Role::ObjectId) {
            Some(id) if !object.has_identity() => self.names.name(&format!("{object}#{}", id.replace('#', "_"))),
            _ => object,
        })
    }

    fn fields(&mut self, row: usize) -> Vec<(Name, Name)> {
        let mut fields = Vec::with_capacity(8);
        for (column, cell) in self.table.cells(row) {
            let value = match self.roles[column] {
                Role::Object => self.object(row),
                Role::Text => Some(Name::verbatim(cell)),
                Role::Actor | Role::ObjectId | Role::Attribute => Some(self.names.name(cell)),
                _ => None,
            };
            fields.extend(value.map(|value| (self.names.name(self.table.columns()[column].as_str()), value)));
        }
        for (name, value) in self.cell(row, Role::Act).into_iter().flat_map(field::of_act) {
            state::add(&mut fields, self.names.name(name.as_str()), self.names.name(value));
        }
        fields
    }

    fn change_state(&mut self, tracker: &mut Tracker, time: Time, row: usize) {
        let Some(object) = self.object(row) else { return };
        let mut changed = false;
        for (column, cell) in self.table.cells(row).filter(|&(column, _)| self.roles[column] == Role::Attribute) {
            tracker.change(time, &object, &self.table.columns()[column], self.names.name(cell), &mut self.names);
            changed = true;
        }
        if !changed {
            let warning = Diagnostic::warning(format!("this row has no action, and changes nothing about `{object}`"));
            self.diagnostics.push(warning.at(self.table.place(self.text, row, None)).hint("is its action missing?"));
        }
    }
}
