//! What each row of a table means: an action, or a change of state.

use behaviorc_events::{Event, Interner, Name, Time, field};

use crate::Table;
use crate::state;
use crate::table::UNREAD;

/// What a column is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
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

/// Reads the rows of one table.
pub(crate) struct Rows<'a> {
    pub table: &'a Table,
    roles: Vec<Role>,
    /// The column of each role but the last.
    columns: [Option<usize>; ROLES.len()],
    /// Each column's name, as this session's events share it.
    fields: Vec<Option<Name>>,
    pub names: Interner,
    /// The present row's fields; kept for its capacity.
    found: Vec<(Name, Name)>,
}

/// What one row says.
pub(crate) enum Meaning {
    Action(Event),
    /// An object, and its attributes' new values.
    Change(Name, Vec<(Name, Name)>),
}

impl<'a> Rows<'a> {
    pub(crate) fn new(table: &'a Table) -> Self {
        let mut roles = vec![Role::Attribute; table.columns().len()];
        let columns = ROLES.map(|(name, role)| table.column(name).inspect(|&column| roles[column] = role));
        Self { table, fields: vec![None; roles.len()], roles, columns, names: Interner::default(), found: Vec::new() }
    }

    /// Sessions go to different threads, which would contend for the counts of names that they shared.
    pub(crate) fn begin_session(&mut self) {
        self.names = Interner::default();
        self.fields.fill(None);
    }

    pub(crate) fn cell(&self, row: usize, role: Role) -> Option<&'a str> {
        self.table.cell(row, *self.columns.get(role as usize)?)
    }

    /// Whether it is an action, an utterance or a change of state.
    pub(crate) fn has_meaning(&self, row: usize) -> bool {
        [Role::Action, Role::Text, Role::Object].iter().any(|&role| self.cell(row, role).is_some())
    }

    pub(crate) fn read(&mut self, row: usize, time: Time) -> Option<Meaning> {
        let said = || self.cell(row, Role::Text).map(|_| field::SAY.as_str());
        if let Some(action) = self.cell(row, Role::Action).or_else(said) {
            return Some(Meaning::Action(Event::new(time, self.names.name(action), self.fields(row))));
        }
        let object = self.object(row)?;
        let cells = self.table.cells(row).filter(|&(column, _)| self.roles[column] == Role::Attribute);
        let attributes = cells.map(|(column, cell)| (self.table.columns()[column].clone(), self.names.name(cell)));
        Some(Meaning::Change(object, attributes.collect()))
    }

    /// The row's object, with the identity from `object_id` if it has none of its own.
    fn object(&mut self, row: usize) -> Option<Name> {
        let object = self.names.name(self.cell(row, Role::Object)?);
        Some(match self.cell(row, Role::ObjectId) {
            Some(id) if !object.has_identity() => self.names.name(&format!("{object}#{}", id.replace('#', "_"))),
            _ => object,
        })
    }

    fn fields(&mut self, row: usize) -> std::vec::Drain<'_, (Name, Name)> {
        let mut fields = std::mem::take(&mut self.found);
        for (column, cell) in self.table.cells(row) {
            let value = match self.roles[column] {
                Role::Object => self.object(row),
                Role::Text => Some(Name::verbatim(cell)),
                Role::Actor | Role::ObjectId | Role::Attribute => Some(self.names.name(cell)),
                _ => None,
            };
            fields.extend(value.map(|value| {
                (
                    self.fields[column].get_or_insert_with(|| Name::new(self.table.columns()[column].as_str())).clone(),
                    value,
                )
            }));
        }
        for (name, value) in self.cell(row, Role::Act).into_iter().flat_map(field::of_act) {
            state::add(&mut fields, self.names.name(name.as_str()), self.names.name(value));
        }
        self.found = fields;
        self.found.drain(..)
    }
}
