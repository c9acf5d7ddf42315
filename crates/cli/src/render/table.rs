//! Logs back out as one CSV table, with some columns filled in.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Name, fold};
use behaviorc_lexer::{Log, Options};
use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::console::{Console, Result};
use crate::inputs::Input;

pub(crate) struct TableWriter {
    /// The columns of all the logs. With one log, it is read only once, so they are learned when it is written.
    columns: Vec<Name>,
    filled: Vec<Name>,
    started: bool,
    /// The files so far, and for a digest of each session's name, the one in which it was last met.
    files: IndexSet<String>,
    sessions: FxHashMap<u64, usize>,
}

impl TableWriter {
    /// A writer for `inputs`, which puts values of its caller's in the `filled` columns.
    pub(crate) fn new(inputs: &[Input], options: &Options, filled: &[&str]) -> Result<Self> {
        let filled = filled.iter().map(|field| options.label_column(field).map(Name::verbatim));
        let filled = filled.collect::<std::result::Result<_, _>>().map_err(Diagnostic::error)?;
        let mut writer = Self {
            columns: Vec::new(),
            filled,
            started: false,
            files: IndexSet::new(),
            sessions: FxHashMap::default(),
        };
        if inputs.iter().any(|input| input.path != inputs[0].path) {
            writer.add_columns(&[Name::verbatim("session")]);
        }
        let headed: Vec<&Input> = inputs.iter().filter(|input| inputs.len() > 1 && !input.repeats_columns()).collect();
        let headers: Vec<_> = headed.par_iter().map(|input| input.read(options).table.columns().to_vec()).collect();
        headers.iter().for_each(|header| writer.add_columns(header));
        Ok(writer)
    }

    fn add_columns(&mut self, names: &[Name]) {
        for name in names {
            if !self.columns.contains(name) {
                self.columns.push(name.clone());
            }
        }
    }

    /// The rows of `log`, after the header if they are the first. `values` holds each filled column's cells.
    pub(crate) fn render(&mut self, log: &Log, values: &[Vec<String>], console: &Console) -> Vec<u8> {
        [self.begin(log, console), self.rows(log, values)].concat()
    }

    /// Takes note of the next log, and returns the header if it is the first.
    pub(crate) fn begin(&mut self, log: &Log, console: &Console) -> Vec<u8> {
        self.check_sessions(log, console);
        if log.table.columns().is_empty() || std::mem::replace(&mut self.started, true) {
            return Vec::new();
        }
        self.add_columns(log.table.columns());
        self.add_columns(&self.filled.clone());
        super::columns::csv(&[], [self.columns.iter().map(|name| fold(name.as_str()).into_owned()).collect()])
            .into_bytes()
    }

    /// The rows of a log that has been [begun](Self::begin).
    pub(crate) fn rows(&self, log: &Log, values: &[Vec<String>]) -> Vec<u8> {
        let table = &log.table;
        let mut out = Vec::with_capacity(table.size() + table.row_count() * 2 * self.columns.len());
        let place_of = |name: &Name| self.columns.iter().position(|column| column == name);
        let places: Vec<_> = table.columns().iter().map(place_of).collect();
        let filled: Vec<_> = self.filled.iter().map(place_of).zip(values).collect();
        let session = place_of(&Name::verbatim("session"));
        let unnamed = table.default_session();
        let mut cells = vec![""; self.columns.len()];
        for row in 0..table.row_count() {
            cells.fill("");
            let mut set = |place: Option<usize>, text| place.into_iter().for_each(|place| cells[place] = text);
            set(session, unnamed);
            table.cells(row).for_each(|(column, text)| set(places[column], text));
            filled.iter().for_each(|(place, values)| set(*place, &values[row]));
            super::columns::csv_row(&cells, &mut out);
        }
        out
    }

    fn check_sessions(&mut self, log: &Log, console: &Console) {
        let file = log.table.file();
        let number = self.files.insert_full(file.to_owned()).0;
        let mut clashes = log.sessions.iter().filter_map(|session| {
            Some((&session.name, &self.files[self.sessions.insert(xxh3_64(session.name.as_bytes()), number)?]))
        });
        if let Some((name, earlier)) = clashes.next() {
            let warning = Diagnostic::warning(format!("`{earlier}` also has a session named `{name}`"));
            console.report(
                &warning
                    .at(Place::file(file))
                    .hint("they were compiled apart, but whoever reads this table will take them for one"),
            );
        }
        clashes.for_each(drop);
    }
}
