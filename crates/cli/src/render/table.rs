//! Logs back out as one CSV table, with some columns filled in.

use std::io;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Name, fold};
use behaviorc_lexer::blocks::Labelled;
use behaviorc_lexer::{Log, Options, Table};
use behaviorc_pack::unreadable;
use indexmap::IndexSet;
use memchr::{memchr_iter, memrchr};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::columns::{csv_cell, csv_row};
use crate::console::{Console, Result};
use crate::inputs::Input;
use crate::spool::Spool;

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
        let headers: Vec<_> = headed.par_iter().map(|input| input.columns(options)).collect();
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
        let sessions = log.sessions.iter().map(|session| session.name.as_str());
        [self.begin(&log.table, sessions, console), self.rows(&log.table, values)].concat()
    }

    /// Takes note of the next log and its sessions, and returns the header if it is the first.
    pub(crate) fn begin<'a>(
        &mut self,
        table: &Table,
        sessions: impl Iterator<Item = &'a str>,
        console: &Console,
    ) -> Vec<u8> {
        self.check_sessions(table.file(), sessions, console);
        if table.columns().is_empty() || std::mem::replace(&mut self.started, true) {
            return Vec::new();
        }
        self.add_columns(table.columns());
        self.add_columns(&self.filled.clone());
        super::columns::csv(&[], [self.columns.iter().map(|name| fold(name.as_str()).into_owned()).collect()])
            .into_bytes()
    }

    /// The rows of a log that has been [begun](Self::begin). `values` holds each filled column's cells.
    pub(crate) fn rows<V: AsRef<str>>(&self, table: &Table, values: &[impl AsRef<[V]>]) -> Vec<u8> {
        let mut out = Vec::with_capacity(table.size() + table.row_count() * 2 * self.columns.len());
        let places: Vec<_> = table.columns().iter().map(|name| self.place_of(name)).collect();
        let filled: Vec<_> = self.filled.iter().map(|name| self.place_of(name)).zip(values).collect();
        let session = self.place_of(&Name::verbatim("session"));
        let (splice, unnamed) = (self.splice(table.header()), table.default_session());
        let mut cells = vec![""; self.columns.len()];
        for row in 0..table.row_count() {
            if let (Some(splice), Some(line), [labels]) = (&splice, table.verbatim(row), values) {
                splice.write(line.as_bytes(), labels.as_ref()[row].as_ref(), &mut out);
                continue;
            }
            cells.fill("");
            let mut set = |place: Option<usize>, text| {
                if let Some(place) = place {
                    cells[place] = text;
                }
            };
            set(session, unnamed);
            for (column, text) in table.cells(row) {
                set(places[column], text);
            }
            for (place, values) in &filled {
                set(*place, values.as_ref()[row].as_ref());
            }
            csv_row(&cells, &mut out);
        }
        out
    }

    /// Gives `write` the rows of a large table that has been [begun](Self::begin), a block at a time.
    pub(crate) fn blocks(&self, log: &Labelled<Spool>, mut write: impl FnMut(&[u8]) -> Result + Send) -> Result {
        let splice = self.splice(log.table.header());
        let copy = splice.map(|splice| move |lines: &str, labels: &[&str]| splice.lines(lines.as_bytes(), labels));
        let render = |table: &Table, labels: &[&str]| self.rows(table, &[labels]);
        log.write(render, copy, |bytes: io::Result<Vec<u8>>| {
            write(&bytes.map_err(|error| unreadable(log.table.file(), &error))?)
        })
    }

    fn place_of(&self, name: &Name) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// How to add a label to a line that has a cell for each of `header`. `None` if its cells have to be moved.
    fn splice(&self, header: &[Name]) -> Option<Splice> {
        let [filled] = &self.filled[..] else { return None };
        let (label, width) = (self.place_of(filled)?, header.len());
        let needs_session = self.place_of(&Name::verbatim("session")).is_some_and(|session| session >= width);
        if width < 2 || label < width - 1 || needs_session || !self.columns.starts_with(header) {
            return None;
        }
        Some(Splice {
            replaces_last: label < width,
            before: label.saturating_sub(width),
            after: self.columns.len() - label - 1,
        })
    }

    fn check_sessions<'a>(&mut self, file: &str, sessions: impl Iterator<Item = &'a str>, console: &Console) {
        let number = self.files.insert_full(file.to_owned()).0;
        let mut first_clash = None;
        for name in sessions {
            if let Some(earlier) = self.sessions.insert(xxh3_64(name.as_bytes()), number) {
                first_clash.get_or_insert((name, earlier));
            }
        }
        if let Some((name, earlier)) = first_clash {
            let warning = Diagnostic::warning(format!("`{}` also has a session named `{name}`", self.files[earlier]));
            console.report(
                &warning
                    .at(Place::file(file))
                    .hint("they were compiled apart, but whoever reads this table will take them for one"),
            );
        }
    }
}

/// How a [verbatim](Table::verbatim) line becomes a row of the output.
struct Splice {
    /// Whether its last cell is an earlier label.
    replaces_last: bool,
    /// How many columns that the line does not have come before the label, and after it.
    before: usize,
    after: usize,
}

impl Splice {
    /// Each of `lines`, which all have an end, with its label.
    fn lines(&self, lines: &[u8], labels: &[&str]) -> Vec<u8> {
        let (mut out, mut start) = (Vec::with_capacity(2 * lines.len()), 0);
        for (end, label) in memchr_iter(b'\n', lines).zip(labels) {
            self.write(&lines[start..end], label, &mut out);
            start = end + 1;
        }
        out
    }

    #[inline(always)]
    fn write(&self, line: &[u8], label: &str, out: &mut Vec<u8>) {
        let kept = if self.replaces_last { memrchr(b',', line).unwrap_or(line.len()) } else { line.len() };
        out.extend_from_slice(&line[..kept]);
        out.push(b',');
        if self.before > 0 {
            out.resize(out.len() + self.before, b',');
        }
        csv_cell(label, out);
        if self.after > 0 {
            out.resize(out.len() + self.after, b',');
        }
        out.push(b'\n');
    }
}
