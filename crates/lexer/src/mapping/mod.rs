//! A game's own columns, words and clock, in behaviorc's terms.

#[cfg(feature = "formats")]
mod checks;
#[cfg(feature = "formats")]
mod derived;
#[cfg(feature = "formats")]
mod mapped;

use std::sync::Arc;

use behaviorc_diagnostic::Place;
use behaviorc_events::field::StateField;
use behaviorc_events::{Key, Name, Time};

#[cfg(feature = "formats")]
pub(crate) use self::mapped::Mapped;
use crate::{Order, Table, TimeFormat};

/// Stands for the file's name where a column is wanted.
const FILE: &str = "$file";

/// The column in which an export names each row's session, if the game's own columns no longer tell them apart.
pub const COMPILED_SESSION: &str = "compiled_session";

/// What XES calls the fields. Tools for process mining keep these names in the tables that they export.
pub(crate) const XES_NAMES: [(&str, &str); 4] = [
    ("action", "concept:name"),
    ("time", "time:timestamp"),
    ("actor", "org:resource"),
    ("session", "case:concept:name"),
];

/// How to read a log.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long after an action a state change still counts as its effect.
    pub effect_window: Time,
    /// Each field that comes from a column of another name, or from several, and those. A later entry comes first.
    pub columns: Vec<(String, Vec<String>)>,
    /// Each field that has a value in the rows that give it none.
    pub constants: Vec<(String, String)>,
    /// Each field that names someone who is known by an id, and the field that has the id.
    pub identities: Vec<(Name, Name)>,
    /// The verbs that mean `say`.
    pub speech: Vec<String>,
    /// How times are written, if that is not to be told from the cells.
    pub time: Option<TimeFormat>,
    /// Where that is said, if it is in a file.
    pub time_place: Option<Place>,
    /// What to do with rows that are not in order of time.
    pub order: Order,
    /// The shapes of the lines of a game's own text log.
    pub lines: Vec<LinePattern>,
    /// What a key and its value look like in those lines.
    pub pairs: Option<Expression>,
    /// The fields that the rules ask for. Only those are looked for inside cells, or read as lists.
    pub tested: Vec<Name>,
    /// Those of them that may be the state of another field's value.
    pub states: Arc<[StateField]>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            effect_window: Time::from_micros(1_000_000),
            columns: Vec::new(),
            constants: Vec::new(),
            identities: Vec::new(),
            speech: Vec::new(),
            time: None,
            time_place: None,
            order: Order::default(),
            lines: Vec::new(),
            pairs: None,
            tested: Vec::new(),
            states: Arc::default(),
        }
    }
}

/// A kind of line.
#[derive(Clone, Debug)]
pub struct LinePattern {
    /// Its named groups are columns.
    pub pattern: Expression,
    /// Other columns of the rows that it makes.
    pub constants: Vec<(String, String)>,
    /// Whether such lines make no row.
    pub skip: bool,
    /// Whether such a line starts a session.
    pub new_session: bool,
}

/// A regular expression in a pack. It is compiled when it is first used, which in a game is never.
#[derive(Clone, Debug)]
pub struct Expression {
    pub(crate) text: String,
    pub(crate) place: Place,
    #[cfg(feature = "formats")]
    pub(crate) compiled: std::sync::OnceLock<Result<regex::Regex, regex::Error>>,
}

impl Expression {
    /// The expression `text`, which is written at `place`.
    pub fn new(text: &str, place: Place) -> Self {
        Self {
            text: text.to_owned(),
            place,
            #[cfg(feature = "formats")]
            compiled: std::sync::OnceLock::new(),
        }
    }
}

impl Options {
    /// The columns that `field` is said to come from, if any are.
    pub(crate) fn sources(&self, field: &str) -> &[String] {
        self.columns.iter().rfind(|(own, _)| Key::of(own) == Key::of(field)).map_or(&[], |(_, columns)| columns)
    }

    /// The column that `field` comes from, or the first of several.
    pub fn source<'a>(&'a self, field: &'a str) -> &'a str {
        self.sources(field).first().map_or(field, String::as_str)
    }

    /// The entries of [`Self::columns`] that no later one overrides.
    pub(crate) fn mappings(&self) -> impl Iterator<Item = (&str, &[String])> {
        let all = self.columns.iter().map(|(field, columns)| (field.as_str(), columns.as_slice()));
        all.filter(|(field, columns)| std::ptr::eq(self.sources(field), *columns))
    }

    /// Whether a rule tests `field`, or it gives another field an identity.
    pub(crate) fn asks_for(&self, field: &Name) -> bool {
        self.tested.contains(field) || self.identities.iter().any(|(_, id)| id == field)
    }

    /// Whether some field is said to come from `column`.
    pub(crate) fn is_mapped(&self, column: &str) -> bool {
        self.mappings().flat_map(|(_, columns)| columns).any(|own| Key::of(own) == Key::of(column))
    }

    /// The fields that `table` has under the names that XES gives them, each with that name.
    pub(crate) fn xes_names(&self, table: &Table) -> Vec<(&'static str, &'static str)> {
        let has = |column: &str| table.column(column).is_some();
        let is_open = |field: &str| {
            !has(field) && self.sources(field).is_empty() && self.constants.iter().all(|(own, _)| own != field)
        };
        let found = XES_NAMES.into_iter().filter(|(field, name)| has(name) && is_open(field) && !self.is_mapped(name));
        if has(XES_NAMES[0].1) { found.collect() } else { Vec::new() }
    }

    /// The column to write labels of the kind `field` in, unless another field is read from it.
    pub fn label_column<'a>(&'a self, field: &'a str) -> Result<&'a str, String> {
        let column = self.source(field);
        let is_rival = |(other, columns): &(&str, &[String])| {
            *other != field && columns.iter().any(|own| Key::of(own) == Key::of(column))
        };
        self.mappings().find(is_rival).map_or(Ok(column), |(other, _)| {
            Err(format!(
                "`{other}` is read from the column `{column}`, so name another for labels, as in `--map {field}=label`"
            ))
        })
    }

    /// Whether a session's name has its file's in it.
    pub fn names_sessions_by_file(&self) -> bool {
        self.sources("session").iter().any(|column| column == FILE)
    }
}
