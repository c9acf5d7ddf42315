//! Logs back out as one table of text, with some columns filled in.

use std::io;

use behaviorc_answers::{Cell, Kind};
use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Name, fold};
use behaviorc_lexer::blocks::Labelled;
use behaviorc_lexer::{COMPILED_SESSION, Log, Options, SessionNames, Table};
use behaviorc_pack::unreadable;
use memchr::{memchr_iter, memrchr};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::columns::{csv_cell, csv_row};
use super::sheet::Layout;
use crate::console::{Console, Result};
use crate::inputs::{Input, batches};
use crate::output::{Chunk, Output};
use crate::spool::Spool;

/// Parts one row's labels, where a large table has several for each. Those that are empty at the end are left off.
pub(crate) const BETWEEN_LABELS: char = '\u{1f}';

pub(crate) struct TableWriter<'a> {
    options: &'a Options,
    /// The columns of all the logs. With one log, it is read only once, so they are learned when it is written.
    columns: Vec<Name>,
    filled: Vec<Name>,
    /// Whether the game's own columns would not tell the sessions of all the logs apart.
    needs_sessions: bool,
    started: bool,
    /// Whether it makes Arrow's batches, and not CSV.
    in_batches: bool,
    sessions: SessionNames,
}

/// What the table calls the sessions of one log, where its own cells will not do.
#[derive(Default)]
pub(crate) struct Naming {
    /// The column in which to write each row's session, if one needs it.
    place: Option<usize>,
    renamed: FxHashMap<String, String>,
}

impl<'a> TableWriter<'a> {
    /// A writer for `inputs`, which puts values of its caller's in the `filled` columns.
    pub(crate) fn new(inputs: &[Input], options: &'a Options, filled: &[&str], in_batches: bool) -> Result<Self> {
        let filled = filled.iter().map(|field| options.label_column(field).map(Name::verbatim));
        let filled = filled.collect::<std::result::Result<_, _>>().map_err(Diagnostic::error)?;
        let (columns, sessions) = (Vec::new(), SessionNames::default());
        let mut writer = Self { options, columns, filled, needs_sessions: false, started: false, in_batches, sessions };
        if inputs.len() < 2 {
            return Ok(writer);
        }
        let has_several_files = inputs.iter().any(|input| input.path != inputs[0].path);
        if has_several_files {
            writer.add_columns(&[Name::verbatim("session")]);
        }
        let (mut names, mut would_merge) = (SessionNames::default(), options.names_sessions_by_file());
        for batch in batches(inputs) {
            for (table, sessions) in batch.par_iter().map(|input| input.outline(options)).collect::<Vec<_>>() {
                writer.add_columns(table.columns());
                for name in sessions {
                    would_merge |= names.rename(&name).is_some() || name == table.default_session();
                }
            }
        }
        writer.needs_sessions = has_several_files && would_merge && options.maps_sessions(&writer.columns);
        Ok(writer)
    }

    /// The columns that get its caller's values.
    pub(crate) fn filled(&self) -> &[Name] {
        &self.filled
    }

    fn add_columns(&mut self, names: &[Name]) {
        for name in names {
            if !self.columns.contains(name) {
                self.columns.push(name.clone());
            }
        }
    }

    /// Writes the rows of `log`, after the header if they are the first. `values` holds each filled column's cells.
    pub(crate) fn write(
        &mut self,
        log: &Log,
        values: &[Vec<String>],
        output: &mut Output,
        console: &Console,
    ) -> Result {
        output.put(self.header(&log.table))?;
        let naming = self.name(&log.table, log.sessions.iter().map(|session| session.name.as_str()), console);
        output.put(self.rows(&log.table, &naming, values))
    }

    /// The header, if `table` is the first log.
    pub(crate) fn header(&mut self, table: &Table) -> Chunk {
        if table.columns().is_empty() || std::mem::replace(&mut self.started, true) {
            return Chunk::Bytes(Vec::new());
        }
        self.add_columns(table.columns());
        self.add_columns(&self.filled.clone());
        if self.needs_sessions {
            self.add_columns(&[Name::verbatim(COMPILED_SESSION)]);
        }
        self.layout().header()
    }

    /// What must end the table. Batches need columns, even if no log had any.
    pub(crate) fn end(&mut self) -> Chunk {
        if self.started || !self.in_batches {
            return Chunk::Bytes(Vec::new());
        }
        self.add_columns(&self.filled.clone());
        self.layout().header()
    }

    fn layout(&self) -> Layout {
        Layout::new(self.columns.iter().map(|name| (fold(name.as_str()), Kind::Text)), self.in_batches)
    }

    /// Keeps the `sessions` of the next log apart from those before, for whoever reads the table. It follows the header.
    pub(crate) fn name<'s>(
        &mut self,
        table: &Table,
        sessions: impl Iterator<Item = &'s str>,
        console: &Console,
    ) -> Naming {
        let mut renamed = FxHashMap::default();
        for name in sessions {
            let Some(new) = self.sessions.rename(name) else { continue };
            if renamed.is_empty() {
                let warning = Diagnostic::warning(format!("an earlier log also has a session named `{name}`"));
                let hint = format!("to keep them apart, the table calls this one `{new}`, and numbers any others too");
                console.report(&warning.at(Place::file(table.file())).hint(hint));
            }
            renamed.insert(name.to_owned(), new);
        }
        let is_mapped = |columns| self.options.maps_sessions(columns);
        let place = match self.place_of(&Name::verbatim(COMPILED_SESSION)) {
            Some(place) => Some(place),
            None if renamed.is_empty() && !is_mapped(table.columns()) || is_mapped(&self.columns) => None,
            None => self.place_of(&Name::verbatim("session")),
        };
        Naming { place, renamed }
    }

    /// The rows of a log. `values` holds each filled column's cells.
    pub(crate) fn rows<V: AsRef<str>>(&self, table: &Table, naming: &Naming, values: &[impl AsRef<[V]>]) -> Chunk {
        let mut batch = (self.in_batches && table.row_count() > 0).then(|| self.layout().rows());
        let mut out = Vec::with_capacity(table.size() + table.row_count() * 2 * self.columns.len());
        let places: Vec<_> = table.columns().iter().map(|name| self.place_of(name)).collect();
        let filled: Vec<_> = self.filled.iter().map(|name| self.place_of(name)).zip(values).collect();
        let session = self.place_of(&Name::verbatim("session"));
        let (splice, unnamed) = (self.splice(table.header(), naming), table.default_session());
        let sessions = if naming.place.is_some() { self.options.sessions_of_rows(table) } else { Vec::new() };
        let mut cells = vec![""; self.columns.len()];
        for row in 0..table.row_count() {
            if let (Some(splice), Some(line)) = (&splice, table.verbatim(row)) {
                splice.write(line.as_bytes(), values.iter().map(|labels| labels.as_ref()[row].as_ref()), &mut out);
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
            if let Some(name) = sessions.get(row) {
                set(naming.place, naming.renamed.get(name).unwrap_or(name));
            }
            for (place, values) in &filled {
                set(*place, values.as_ref()[row].as_ref());
            }
            match &mut batch {
                Some(batch) => batch.add(&Vec::from_iter(cells.iter().map(|cell| Cell::Text(cell)))),
                None => csv_row(&cells, &mut out),
            }
        }
        batch.map_or(Chunk::Bytes(out), |batch| batch.finish())
    }

    /// Gives `write` the rows of a large table, a block at a time.
    pub(crate) fn blocks(
        &self,
        log: &Labelled<Spool>,
        naming: &Naming,
        mut write: impl FnMut(Chunk) -> Result + Send,
    ) -> Result {
        let splice = self.splice(log.table.header(), naming);
        let copy = splice
            .map(|splice| move |lines: &str, labels: &[&str]| Chunk::Bytes(splice.lines(lines.as_bytes(), labels)));
        let render = |table: &Table, labels: &[&str]| self.rows(table, naming, &by_column(labels, self.filled.len()));
        log.write(render, copy, |chunk: io::Result<Chunk>| {
            write(chunk.map_err(|error| unreadable(log.table.file(), &error))?)
        })
    }

    fn place_of(&self, name: &Name) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// How to add a label to a line that has a cell for each of `header`. `None` if its cells have to be moved.
    fn splice(&self, header: &[Name], naming: &Naming) -> Option<Splice> {
        let (label, width, count) = (self.place_of(self.filled.first()?)?, header.len(), self.filled.len());
        if self.in_batches || !self.columns[label..].starts_with(&self.filled) {
            return None;
        }
        let needs_session =
            naming.place.is_some() || self.place_of(&Name::verbatim("session")).is_some_and(|session| session >= width);
        if width < 2 || label < width - 1 || needs_session || !self.columns.starts_with(header) {
            return None;
        }
        Some(Splice {
            replaces_last: label < width,
            before: label.saturating_sub(width),
            count,
            after: self.columns.len() - label - count,
        })
    }
}

/// The cells of each of `count` columns, from each row's `labels`.
pub(crate) fn by_column<'a>(labels: &[&'a str], count: usize) -> Vec<Vec<&'a str>> {
    let mut columns = vec![Vec::with_capacity(labels.len()); count];
    for joined in labels {
        columns.iter_mut().zip(apart(joined, count)).for_each(|(column, label)| column.push(label));
    }
    columns
}

/// The `count` labels that `joined` has. A row that was not compiled is unknown in every layer.
#[inline]
fn apart(joined: &str, count: usize) -> impl Iterator<Item = &str> {
    joined.splitn(count, BETWEEN_LABELS).chain(std::iter::repeat(if joined == "?" { joined } else { "" })).take(count)
}

/// How a [verbatim](Table::verbatim) line becomes a row of the output.
struct Splice {
    /// Whether its last cell is an earlier label.
    replaces_last: bool,
    /// How many labels it gets.
    count: usize,
    /// How many columns that the line does not have come before those, and after them.
    before: usize,
    after: usize,
}

impl Splice {
    /// Each of `lines`, which all have an end, with its label.
    fn lines(&self, lines: &[u8], labels: &[&str]) -> Vec<u8> {
        let (mut out, mut start) = (Vec::with_capacity(2 * lines.len()), 0);
        for (end, label) in memchr_iter(b'\n', lines).zip(labels) {
            if self.count == 1 {
                self.write(&lines[start..end], [*label].into_iter(), &mut out);
            } else {
                self.write(&lines[start..end], apart(label, self.count), &mut out);
            }
            start = end + 1;
        }
        out
    }

    #[inline(always)]
    fn write<'l>(&self, line: &[u8], labels: impl Iterator<Item = &'l str>, out: &mut Vec<u8>) {
        let kept = if self.replaces_last { memrchr(b',', line).unwrap_or(line.len()) } else { line.len() };
        out.extend_from_slice(&line[..kept]);
        if self.before > 0 {
            out.resize(out.len() + self.before, b',');
        }
        for label in labels {
            out.push(b',');
            csv_cell(label, out);
        }
        if self.after > 0 {
            out.resize(out.len() + self.after, b',');
        }
        out.push(b'\n');
    }
}
