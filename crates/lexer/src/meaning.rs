//! What a row means: an action, a change of state, or nothing. Every reader of logs and streams asks here.

use behaviorc_events::{Event, Key, Name, Time, field};

use crate::fault::Fault;
use crate::names::Names;
use crate::row::AnyRow;
use crate::table::UNREAD;
use crate::{Options, Roster, Tracker};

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

/// In the order of [`Role`].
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

/// Whether a column of this name means something to behaviorc.
pub(crate) fn is_standard(column: &Name) -> bool {
    *column == *field::TARGET || ROLES.iter().any(|(name, _)| Key::of(name) == column.key())
}

/// The cells of one row that are not empty, each with its column.
pub(crate) trait Cells<'a>: Iterator<Item = (usize, &'a str)> + Clone {}

impl<'a, T: Iterator<Item = (usize, &'a str)> + Clone> Cells<'a> for T {}

/// Where a row belongs, and what kind of row it is.
pub(crate) struct Outline<'a> {
    pub session: Option<&'a str>,
    pub time: Option<&'a str>,
    pub meaning: Meaning<'a>,
}

/// What one row says.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Meaning<'a> {
    /// An action or an utterance, with this verb.
    Action(&'a str),
    /// An object's attributes have new values.
    Change,
    Nothing,
}

/// A change of state: an object, and its attributes' new values.
pub(crate) type Change = (Name, Vec<(Name, Name)>);

/// Reads rows that have one set of columns.
pub(crate) struct RowReader {
    columns: Vec<Name>,
    roles: Vec<Role>,
    /// For each column, whether a rule tests it, so that a list in it needs its members.
    is_tested: Vec<bool>,
    by_role: [Option<usize>; ROLES.len()],
    /// Each column's name as a field, once an event has had it.
    fields: Vec<Option<Name>>,
    pub names: Names,
}

impl RowReader {
    pub(crate) fn new(columns: &[Name], options: &Options) -> Self {
        let known = ROLES.map(|(name, role)| (Key::of(name), role));
        let role_of = |column: &Name| match known.iter().find(|(key, _)| *key == column.key()) {
            Some(&(_, role)) => role,
            None => Role::Attribute,
        };
        let roles: Vec<Role> = columns.iter().map(role_of).collect();
        Self {
            columns: columns.to_vec(),
            by_role: ROLES.map(|(_, wanted)| roles.iter().position(|&role| role == wanted)),
            roles,
            is_tested: columns.iter().map(|column| options.asks_for(column)).collect(),
            fields: vec![None; columns.len()],
            names: Names::all(),
        }
    }

    /// Shares no name with the events so far. Sessions go to different threads, which would contend for the counts
    /// of names that they shared.
    pub(crate) fn begin_session(&mut self) {
        self.names = Names::all();
        self.fields.fill(None);
    }

    #[inline(always)]
    pub(crate) fn outline<'a>(&self, row: impl AnyRow<'a>) -> Outline<'a> {
        let meaning = if let Some(verb) = row.cell(self.column(Role::Action)) {
            Meaning::Action(verb)
        } else if row.cell(self.column(Role::Text)).is_some() {
            Meaning::Action(field::SAY.as_str())
        } else if row.cell(self.column(Role::Object)).is_some() {
            Meaning::Change
        } else {
            Meaning::Nothing
        };
        Outline { session: row.cell(self.column(Role::Session)), time: row.cell(self.column(Role::Time)), meaning }
    }

    /// For each column, whether a row's [outline](Self::outline) needs it.
    pub(crate) fn columns_for_outline(&self) -> Vec<bool> {
        let is_needed = |role| matches!(role, Role::Session | Role::Time | Role::Action | Role::Text | Role::Object);
        self.roles.iter().copied().map(is_needed).collect()
    }

    /// The column that has `role`, which is any but that of an attribute.
    #[inline]
    fn column(&self, role: Role) -> Option<usize> {
        self.by_role[role as usize]
    }

    /// For each column, whether an action needs it to have the right values for `fields`.
    pub(crate) fn columns_for_actions(&self, fields: &[Key]) -> Vec<bool> {
        let parts_of_act = [&field::ACT, &field::SPEECH, &field::CONTENT, &field::REFERENT];
        let is_needed = |(column, role): (&Name, &Role)| match role {
            // The object's state gives the `pre.` and `post.` fields.
            Role::Object | Role::ObjectId => true,
            Role::Act => parts_of_act.iter().any(|part| fields.contains(&part.key())),
            Role::Actor | Role::Text | Role::Attribute => fields.contains(&column.key()),
            Role::Session | Role::Fold | Role::Time | Role::Task | Role::Unread | Role::Action => false,
        };
        self.columns.iter().zip(&self.roles).map(is_needed).collect()
    }

    /// For each column, whether a change of state needs it.
    pub(crate) fn columns_for_changes(&self) -> Vec<bool> {
        self.roles.iter().map(|role| matches!(role, Role::Object | Role::ObjectId | Role::Attribute)).collect()
    }

    /// The event of a row that is an action.
    pub(crate) fn event<'a>(&mut self, time: Time, verb: &str, cells: impl Cells<'a>) -> Event {
        let mut event = Event::new(time, self.names.get(verb), []);
        self.refill_fields(&mut event, cells);
        event
    }

    /// The same, in place of another event.
    pub(crate) fn refill<'a>(&mut self, event: &mut Event, time: Time, verb: &str, cells: impl Cells<'a>) {
        event.time = time;
        if event.action.as_str() != verb {
            event.action = self.names.get(verb);
        }
        self.refill_fields(event, cells);
    }

    fn refill_fields<'a>(&mut self, event: &mut Event, cells: impl Cells<'a>) {
        let fields = event.fields_mut();
        let (mut filled, mut act) = (0, None);
        for (column, cell) in cells.clone() {
            let value = match self.roles[column] {
                Role::Object => self.object(column, cell, cells.clone()),
                Role::Text => Name::verbatim(cell),
                Role::Actor | Role::ObjectId | Role::Attribute => self.value(column, cell),
                Role::Act => {
                    act = act.or(Some(cell));
                    continue;
                }
                Role::Session | Role::Fold | Role::Time | Role::Task | Role::Unread | Role::Action => continue,
            };
            let name = self.fields[column].get_or_insert_with(|| Name::new(self.columns[column].as_str()));
            match fields.get_mut(filled) {
                Some((present, old)) if present == name => *old = value,
                Some(other) => *other = (name.clone(), value),
                None => fields.push((name.clone(), value)),
            }
            filled += 1;
        }
        fields.truncate(filled);
        let Some(act) = act else { return };
        for (name, value) in field::of_act(act) {
            // A part of the act that has a column of its own is taken from there.
            if fields.iter().all(|(present, _)| present != name) {
                fields.push((self.names.get(name.as_str()), self.names.get(value)));
            }
        }
    }

    /// What a row that is a change of state says.
    pub(crate) fn change<'a>(&mut self, cells: impl Cells<'a>) -> Change {
        let (column, object) = self.find(Role::Object, cells.clone()).unwrap_or_default();
        let object = self.object(column, object, cells.clone());
        let mut attributes = Vec::new();
        for (column, cell) in cells {
            if self.roles[column] == Role::Attribute {
                attributes.push((self.columns[column].clone(), self.value(column, cell)));
            }
        }
        (object, attributes)
    }

    /// Gives `tracker` a row that is a change of state.
    pub(crate) fn track<'a>(
        &mut self,
        tracker: &mut Tracker,
        roster: &mut Roster,
        time: Time,
        cells: impl Cells<'a>,
    ) -> Result<(), Fault> {
        let (mut object, attributes) = self.change(cells);
        roster.identify_object(&mut object, &attributes);
        if attributes.is_empty() {
            return Err(Fault::NoChange(object));
        }
        for (attribute, value) in attributes {
            tracker.change(time, &object, &attribute, value);
        }
        Ok(())
    }

    /// The row's object, with the identity from `object_id` if it has none of its own.
    fn object<'a>(&mut self, column: usize, cell: &str, cells: impl Cells<'a>) -> Name {
        let object = self.value(column, cell);
        if self.column(Role::ObjectId).is_some()
            && !object.has_identity()
            && let Some((_, id)) = self.find(Role::ObjectId, cells)
        {
            return self.names.get(&format!("{object}#{}", id.replace('#', "_")));
        }
        object
    }

    fn find<'a>(&self, role: Role, mut cells: impl Cells<'a>) -> Option<(usize, &'a str)> {
        cells.find(|&(column, _)| self.roles[column] == role)
    }

    #[inline(always)]
    fn value(&mut self, column: usize, cell: &str) -> Name {
        if cell.starts_with('[') && self.is_tested[column] { self.list(cell) } else { self.names.get(cell) }
    }

    /// `cell` with its members, if it is a list. A game links no reader of JSON, and matches no rules against logs.
    #[cold]
    fn list(&mut self, cell: &str) -> Name {
        #[cfg(feature = "formats")]
        if let Some(members) = crate::members::list(cell) {
            return Name::list(cell, members.map(|member| self.names.get(&member)).collect());
        }
        self.names.get(cell)
    }
}
