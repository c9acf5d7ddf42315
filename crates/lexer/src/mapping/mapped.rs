//! A table under behaviorc's own column names, words and clock.

use behaviorc_events::{Key, Name, field, number};

use super::derived::Derived;
use super::{COMPILED_SESSION, FILE};
use crate::meaning::is_standard;
use crate::{Options, Table, TimeFormat};

/// A table under behaviorc's names, with the same rows as the one that it came from.
pub(crate) struct Mapped {
    pub table: Table,
    /// The rows whose times do not fit the format, with those times.
    pub misfits: Vec<(usize, String)>,
    /// Whether the times were all numbers that do not fit it, and so were left as seconds.
    pub is_format_unused: bool,
    derived: Derived,
    /// Whether all that it does is to add members of JSON, after the game's own columns.
    only_adds_members: bool,
    /// For each of the game's columns and each derived one, those that it goes to.
    places: Vec<Vec<usize>>,
    constants: Vec<(usize, String)>,
    speech: Vec<Key>,
    format: Option<TimeFormat>,
    action: Option<usize>,
    time: Option<usize>,
}

/// A field that comes from a column of another name.
struct Move<'a> {
    field: &'a str,
    column: usize,
    /// That column, or those that it combines.
    parts: Vec<usize>,
}

impl Options {
    /// `table` under behaviorc's names. `None` if there is nothing to change.
    pub(crate) fn apply(&self, table: &Table) -> Option<Mapped> {
        let mut mapped = Mapped::new(self, table).filter(|mapped| mapped.changes(table))?;
        mapped.refill(table);
        Some(mapped)
    }

    /// The session of each row of `table`.
    pub fn sessions_of_rows(&self, table: &Table) -> Vec<String> {
        let mapped = self.apply(table);
        let table = mapped.as_ref().map_or(table, |mapped| &mapped.table);
        let column = table.column("session");
        (0..table.row_count())
            .map(|row| table.cell(row, column).unwrap_or(table.default_session()).to_owned())
            .collect()
    }

    /// Whether the sessions of a table with these `columns` are named by anything but one called `session`.
    pub fn maps_sessions(&self, columns: &[Name]) -> bool {
        let mut table = Table::new("");
        for column in columns {
            table.add_column(column.as_str());
        }
        let plain = Vec::from_iter(table.column("session"));
        self.names_sessions_by_file() || self.own_sources("session", &table) != Some(plain)
    }

    /// The columns of `own` that `field` comes from. `None` if it comes from inside a cell.
    pub(crate) fn own_sources(&self, field: &str, own: &Table) -> Option<Vec<usize>> {
        let derived = Derived::new(self, own);
        let Some(moved) = moves(self, own, &derived).into_iter().rfind(|moved| moved.field == field) else {
            return Some(Vec::from_iter(own.column(field)));
        };
        // The file's name is the same in every row.
        let parts = moved.parts.into_iter().filter(|&part| derived.columns.column(FILE) != Some(part));
        parts.map(|part| Some(part).filter(|&part| part < own.columns().len())).collect()
    }
}

/// Of two for one field, the later counts.
fn moves<'a>(options: &'a Options, own: &Table, derived: &Derived) -> Vec<Move<'a>> {
    let mut moves = Vec::new();
    for (field, columns) in options.mappings() {
        moves.extend(derived.source(field, columns).map(|(column, parts)| Move { field, column, parts }));
    }
    for (field, name) in options.xes_names(own).into_iter().chain([("session", COMPILED_SESSION)]) {
        moves.extend(own.column(name).map(|column| Move { field, column, parts: vec![column] }));
    }
    moves
}

impl Mapped {
    /// The columns of `own` under `options`, with no rows yet. `None` if no rows would be changed.
    pub(crate) fn new(options: &Options, own: &Table) -> Option<Self> {
        let Options { constants, speech, time: format, .. } = options;
        let derived = Derived::new(options, own);
        let moves = moves(options, own, &derived);
        let only_adds_members = moves.is_empty()
            && options.sources("task").is_empty()
            && constants.is_empty()
            && speech.is_empty()
            && format.is_none();
        if only_adds_members && !derived.has_members() {
            return None;
        }
        let is_last = |&(at, moved): &(usize, &Move)| moves[at + 1..].iter().all(|later| later.field != moved.field);
        let in_force: Vec<&Move> = moves.iter().enumerate().filter(is_last).map(|(_, moved)| moved).collect();
        let (mut table, mut places) = (Table::new(own.file()), Vec::new());
        for (column, name) in derived.columns.columns().iter().enumerate() {
            let fields = in_force.iter().filter(|moved| moved.column == column);
            let mut targets: Vec<usize> = fields.map(|moved| table.add_column(moved.field)).collect();
            let is_displaced = moves.iter().any(|moved| Key::of(moved.field) == name.key())
                || name.key() == Key::of("task") && Key::of(options.source("task")) != name.key();
            if !moves.iter().any(|moved| moved.column == column || moved.parts.contains(&column)) {
                // A column whose name has been given to another is kept, under a new one.
                targets.push(table.add_column(&if is_displaced { format!("log.{name}") } else { name.to_string() }));
            } else if options.asks_for(name) && !is_displaced && !is_standard(name) {
                targets.push(table.add_column(name.as_str()));
            }
            places.push(targets);
        }
        let constants = constants.iter().rev().map(|(field, value)| (table.add_column(field), value.clone())).collect();
        Some(Self {
            action: table.column("action"),
            time: table.column("time"),
            table,
            misfits: Vec::new(),
            is_format_unused: false,
            derived,
            only_adds_members,
            places,
            constants,
            speech: speech.iter().map(|verb| Key::of(verb)).collect(),
            format: format.clone(),
        })
    }

    /// Whether it would change the rows of `own`. If not, those can be read as if they had its columns.
    pub(crate) fn changes(&self, own: &Table) -> bool {
        !self.only_adds_members || self.derived.may_find_members(own)
    }

    /// For each of the game's first `count` columns, whether it goes into one of its own that is `needed`.
    pub(crate) fn sources_of(&self, needed: &[bool], count: usize) -> Vec<bool> {
        let mut is_source: Vec<bool> =
            self.places.iter().map(|places| places.iter().any(|&place| needed[place])).collect();
        for column in self.derived.inputs() {
            is_source[column] = true;
        }
        is_source.truncate(count);
        is_source
    }

    /// For each of its columns, the one of the game's that it is, if all that it does is to rename them.
    pub(crate) fn renamed_from(&self) -> Option<Vec<usize>> {
        if self.derived.has_any() || !self.constants.is_empty() || !self.speech.is_empty() || self.format.is_some() {
            return None;
        }
        let mut sources = vec![None; self.table.columns().len()];
        for (column, places) in self.places.iter().enumerate() {
            for &place in places {
                if sources[place].replace(column).is_some() {
                    return None;
                }
            }
        }
        sources.into_iter().collect()
    }

    /// Whether any field is looked for in the JSON of a cell.
    pub(crate) fn seeks_members(&self) -> bool {
        self.derived.has_members()
    }

    /// The members of JSON in cells that were asked for, and that some row has had.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Name> {
        self.derived.found()
    }

    /// Replaces its rows with those of `own`, which has the columns that it was made for.
    pub(crate) fn refill(&mut self, own: &Table) {
        self.table.clear();
        self.misfits.clear();
        let (has_derived, mut derived) = (self.derived.has_any(), Vec::new());
        self.is_format_unused = self.are_times_seconds(own, &mut derived);
        for row in 0..own.row_count() {
            self.table.add_row(own.line(row), own.source(row));
            for (column, cell) in own.cells(row) {
                self.add_cell(row, column, cell);
            }
            if has_derived {
                self.derived.fill(own, row, &mut derived);
                for (column, cell) in derived.iter().filter(|(_, cell)| !cell.is_empty()) {
                    self.add_cell(row, *column, cell);
                }
            }
            for (place, value) in &self.constants {
                if self.table.cell(row, Some(*place)).is_none() {
                    self.table.add_cell(*place, value);
                }
            }
        }
    }

    #[inline(always)]
    fn add_cell(&mut self, row: usize, column: usize, cell: &str) {
        for &place in &self.places[column] {
            if Some(place) == self.time
                && let Some(format) = self.format.as_ref().filter(|_| !self.is_format_unused)
            {
                match format.plain(cell) {
                    Some(plain) => self.table.add_cell(place, &plain),
                    None => self.misfits.push((row, cell.to_owned())),
                }
            } else if Some(place) == self.action && !self.speech.is_empty() && self.speech.contains(&Key::of(cell)) {
                self.table.add_cell(place, field::SAY.as_str());
            } else {
                self.table.add_cell(place, cell);
            }
        }
    }

    /// Whether `own` has times, and all are numbers that do not fit the format. A pack's tests, and its own output,
    /// count in seconds whatever the game's dates look like.
    fn are_times_seconds(&mut self, own: &Table, derived: &mut Vec<(usize, String)>) -> bool {
        let (Some(format), Some(time)) = (&self.format, self.time) else { return false };
        let mut has_times = false;
        for row in 0..own.row_count() {
            self.derived.fill(own, row, derived);
            let cells = own.cells(row).chain(derived.iter().map(|(column, cell)| (*column, cell.as_str())));
            for (_, cell) in cells.filter(|(column, cell)| self.places[*column].contains(&time) && !cell.is_empty()) {
                if number(cell).is_none() || format.plain(cell).is_some() {
                    return false;
                }
                has_times = true;
            }
        }
        has_times
    }
}
