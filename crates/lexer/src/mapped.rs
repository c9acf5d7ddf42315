//! A table under behaviorc's own column names, words and clock.

use behaviorc_events::{Key, field, number};

use crate::{Options, Table, TimeFormat};

/// A table under behaviorc's names, with the same rows as the one that it came from.
pub(crate) struct Mapped {
    pub table: Table,
    /// The rows whose times do not fit the format, with those times.
    pub misfits: Vec<(usize, String)>,
    /// Whether the times were all numbers that do not fit it, and so were left as seconds.
    pub is_format_unused: bool,
    /// For each of the game's columns, those that it goes to.
    places: Vec<Vec<usize>>,
    constants: Vec<(usize, String)>,
    speech: Vec<Key>,
    format: Option<TimeFormat>,
    action: Option<usize>,
    time: Option<usize>,
}

impl Mapped {
    /// The columns of `own` under `options`, with no rows yet. `None` if there is nothing to change.
    pub(crate) fn new(options: &Options, own: &Table) -> Option<Self> {
        let Options { columns, constants, speech, time: format, .. } = options;
        if columns.is_empty() && constants.is_empty() && speech.is_empty() && format.is_none() {
            return None;
        }
        let moved: Vec<(&str, usize)> = columns
            .iter()
            .filter(|(field, column)| options.source(field) == column)
            .filter_map(|(field, column)| Some((field.as_str(), own.column(column)?)))
            .collect();
        let (mut table, mut places) = (Table::new(own.file()), Vec::new());
        for (column, name) in own.columns().iter().enumerate() {
            let fields = moved.iter().filter(|&&(_, source)| source == column);
            let mut targets: Vec<usize> = fields.map(|(field, _)| table.add_column(field)).collect();
            if targets.is_empty() {
                // A column whose name has been given to another is kept, under a new one.
                let is_displaced = moved.iter().any(|(field, _)| Key::of(field) == name.key())
                    || name.key() == Key::of("task") && Key::of(options.source("task")) != name.key();
                targets.push(table.add_column(&if is_displaced { format!("log.{name}") } else { name.to_string() }));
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
            places,
            constants,
            speech: speech.iter().map(|verb| Key::of(verb)).collect(),
            format: format.clone(),
        })
    }

    /// Replaces its rows with those of `own`, which has the columns that it was made for.
    pub(crate) fn refill(&mut self, own: &Table) {
        self.table.clear();
        self.misfits.clear();
        self.is_format_unused = self.are_times_seconds(own);
        let format = self.format.as_ref().filter(|_| !self.is_format_unused);
        for row in 0..own.row_count() {
            self.table.add_row(own.line(row), own.source(row));
            for (column, cell) in own.cells(row) {
                for &place in &self.places[column] {
                    if Some(place) == self.time
                        && let Some(format) = format
                    {
                        match format.plain(cell) {
                            Some(plain) => self.table.add_cell(place, &plain),
                            None => self.misfits.push((row, cell.to_owned())),
                        }
                    } else if Some(place) == self.action && self.means_say(cell) {
                        self.table.add_cell(place, field::SAY.as_str());
                    } else {
                        self.table.add_cell(place, cell);
                    }
                }
            }
            for (place, value) in &self.constants {
                if self.table.cell(row, Some(*place)).is_none() {
                    self.table.add_cell(*place, value);
                }
            }
        }
    }

    fn means_say(&self, verb: &str) -> bool {
        !self.speech.is_empty() && self.speech.contains(&Key::of(verb))
    }

    /// Whether `own` has times, and all are numbers that do not fit the format. A pack's tests, and its own output,
    /// count in seconds whatever the game's dates look like.
    fn are_times_seconds(&self, own: &Table) -> bool {
        let (Some(format), Some(time)) = (&self.format, self.time) else { return false };
        let cells = (0..own.row_count()).flat_map(|row| own.cells(row));
        let mut times = cells.filter(|&(column, _)| self.places[column].contains(&time)).peekable();
        times.peek().is_some() && times.all(|(_, cell)| number(cell).is_some() && format.plain(cell).is_none())
    }
}
