//! Logs back out as one CSV table, with some columns filled in.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Name, fold};
use behaviorc_lexer::{Log, Options, spreadsheet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::console::Console;
use crate::inputs::Input;

pub(crate) struct TableWriter {
    /// The columns of all the logs. With one log, it is read only once, so they are learned when it is written.
    columns: Vec<Name>,
    filled: Vec<Name>,
    started: bool,
    /// The file in which each session was first met.
    sessions: FxHashMap<String, String>,
}

impl TableWriter {
    /// A writer for `inputs`, which puts values of its caller's in the `filled` columns.
    pub(crate) fn new(inputs: &[Input], options: &Options, filled: &[&str]) -> Self {
        let filled = filled.iter().copied().map(Name::verbatim).collect();
        let mut writer = Self { columns: Vec::new(), filled, started: false, sessions: FxHashMap::default() };
        if inputs.len() > 1 {
            writer.add_columns(&[Name::verbatim("session")]);
            let headers: Vec<_> = inputs.par_iter().map(|input| input.read(options).table.columns().to_vec()).collect();
            headers.iter().for_each(|header| writer.add_columns(header));
        }
        writer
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
        let table = &log.table;
        let mut csv = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        // Writing to memory cannot fail.
        if !self.started && !table.columns().is_empty() {
            self.started = true;
            self.add_columns(table.columns());
            self.add_columns(&self.filled.clone());
            _ = csv
                .write_record(self.columns.iter().map(|name| spreadsheet::protect(&fold(name.as_str())).into_owned()));
        }
        self.check_sessions(log, console);
        let place_of = |name: &Name| self.columns.iter().position(|column| column == name);
        let places: Vec<_> = table.columns().iter().map(place_of).collect();
        let filled: Vec<_> = self.filled.iter().map(place_of).zip(values).collect();
        let session = place_of(&Name::verbatim("session"));
        let mut cells = vec![""; self.columns.len()];
        for row in 0..table.row_count() {
            cells.fill("");
            let own = table.cells(row).map(|(column, text)| (places[column], text));
            let given = filled.iter().map(|(place, values)| (*place, values[row].as_str()));
            for (place, text) in [(session, table.default_session())].into_iter().chain(own).chain(given) {
                place.into_iter().for_each(|place| cells[place] = text);
            }
            cells.iter().for_each(|cell| _ = csv.write_field(spreadsheet::protect(cell).as_bytes()));
            _ = csv.write_record(None::<&[u8]>);
        }
        csv.into_inner().unwrap_or_default()
    }

    fn check_sessions(&mut self, log: &Log, console: &Console) {
        let file = log.table.file();
        let mut clashes = log
            .sessions
            .iter()
            .filter_map(|session| Some((&session.name, self.sessions.insert(session.name.clone(), file.to_owned())?)));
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
