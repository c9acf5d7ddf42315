//! A log's rows as text, whatever format they came in.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Key, Name};
use rustc_hash::FxHashMap;

use crate::limits;
use crate::row::{Cell, Row};

/// The rows of one file, in its order. Empty cells take little or no room.
#[derive(Clone, Debug, Default)]
pub struct Table {
    file: String,
    columns: Vec<Name>,
    /// How many of those a header named.
    named: usize,
    column_index: FxHashMap<Key, usize>,
    rows: Vec<Entry>,
    /// The cells of the listed rows.
    cells: Vec<Cell>,
    /// The ends of the cells of the tidy rows, which each have `named`.
    ends: Vec<u16>,
    tidy_rows: u32,
    /// What the cells point into: the text that was [adopted](Self::adopt), if any, and then each cell that was added.
    contents: String,
    /// If there are too many columns: the row, if any, that brought the first of those.
    overflow: Option<Option<usize>>,
}

/// What the table keeps of a row.
#[derive(Clone, Debug)]
struct Entry {
    line: usize,
    source: Range<usize>,
    first_cell: usize,
    form: Form,
}

/// See [`Row`].
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Listed,
    /// It is listed, and its format has found a mistake in it.
    Refused,
    Tidy {
        /// How many tidy rows come before it.
        number: u32,
        /// Whether writing its cells as CSV would give its line again.
        is_verbatim: bool,
    },
}

/// The column that keeps the text of a line that could not be split into cells.
pub(crate) const UNREAD: &str = "unread";

impl Table {
    /// An empty table.
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned(), ..Self::default() }
    }

    /// The file's name, as the user gave it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The session of a row that names none: the file's name, without its folder or ending.
    pub fn default_session(&self) -> &str {
        let name = self.file.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".gz");
        name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or(name, |(stem, _)| stem)
    }

    /// The columns' names.
    pub fn columns(&self) -> &[Name] {
        &self.columns
    }

    /// The first columns, which the file's header names. A [verbatim](Self::verbatim) line has a cell for each.
    pub fn header(&self) -> &[Name] {
        &self.columns[..self.named]
    }

    /// Takes the columns so far for the header's.
    pub(crate) fn end_header(&mut self) {
        self.named = self.columns.len();
    }

    /// The column with this name, in any case.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.column_index.get(&Key::of(name)).copied()
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The bytes of text that it holds.
    pub fn size(&self) -> usize {
        self.contents.len()
    }

    /// Keeps the file's `text`, for its [tidy rows](Self::add_tidy_row). It must have no rows yet.
    pub(crate) fn adopt(&mut self, text: &str) {
        debug_assert!(self.contents.is_empty());
        self.contents.push_str(text);
        // Room that is never touched costs nothing, but a limit on address space counts it.
        let bytes = text.len().min(1 << 20);
        self.ends.reserve(bytes / 4);
        self.rows.reserve(bytes / 24);
    }

    /// Removes the rows, and keeps the columns and the room.
    pub(crate) fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
        self.ends.clear();
        self.tidy_rows = 0;
        self.contents.clear();
    }

    /// A table with the same name and columns.
    pub fn without_rows(&self) -> Self {
        Self { columns: self.columns.clone(), column_index: self.column_index.clone(), ..Self::new(&self.file) }
    }

    /// Whether any cell may hold JSON.
    pub(crate) fn has_brackets(&self) -> bool {
        memchr::memchr2(b'{', b'[', self.contents.as_bytes()).is_some()
    }

    /// A row's line, if that is just what writing its cells as CSV would give.
    #[inline]
    pub fn verbatim(&self, row: usize) -> Option<&str> {
        let Entry { source, form: Form::Tidy { is_verbatim: true, .. }, .. } = &self.rows[row] else { return None };
        Some(&self.contents[source.start..source.end - 1])
    }

    /// Whether every row is [verbatim](Self::verbatim).
    pub(crate) fn is_verbatim(&self) -> bool {
        self.rows.iter().all(|row| matches!(row.form, Form::Tidy { is_verbatim: true, .. }))
    }

    /// The line of the file on which a row starts, from 1.
    pub fn line(&self, row: usize) -> usize {
        self.rows[row].line
    }

    /// A row's cells that are not empty, each with its column.
    #[inline]
    pub fn cells(&self, row: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
        self.row(row).cells()
    }

    /// One cell, unless it is empty or the column is absent.
    #[inline]
    pub fn cell(&self, row: usize, column: Option<usize>) -> Option<&str> {
        self.row(row).cell(column)
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> Row<'_> {
        let Entry { source, first_cell, form, .. } = &self.rows[row];
        if let Form::Tidy { number, .. } = *form {
            let ends = &self.ends[number as usize * self.named..][..self.named];
            return Row::Tidy { line: &self.contents[source.start..], ends };
        }
        let end = self.rows.get(row + 1).map_or(self.cells.len(), |next| next.first_cell);
        Row::Listed { contents: &self.contents, cells: &self.cells[*first_cell..end] }
    }

    /// The first line of a row in the file's `text`, pointing at `part` if that is found in it.
    pub fn place(&self, text: &str, row: usize, part: Option<&str>) -> Place {
        let Entry { line, source, .. } = &self.rows[row];
        let mut place = Place::line(&self.file, *line, text[source.clone()].lines().next().unwrap_or_default());
        if let Some((start, part)) = part.and_then(|part| place.source.match_indices(part).next()) {
            place.span = start..start + part.len();
        }
        place
    }

    /// The column with this name, added if it is new.
    pub fn add_column(&mut self, name: &str) -> usize {
        if self.columns.len() >= limits::COLUMNS && self.column(name).is_none() {
            self.overflow.get_or_insert(self.rows.len().checked_sub(1));
            return self.columns.len() - 1;
        }
        *self.column_index.entry(Key::of(name)).or_insert_with(|| {
            self.columns.push(Name::verbatim(name));
            self.columns.len() - 1
        })
    }

    /// Starts a row, which is the bytes `source` of the file.
    #[inline]
    pub fn add_row(&mut self, line: usize, source: Range<usize>) {
        self.rows.push(Entry { line, source, first_cell: self.cells.len(), form: Form::Listed });
    }

    /// Fills a cell of the last row.
    #[inline]
    pub fn add_cell(&mut self, column: usize, text: &str) {
        if !text.is_empty() {
            let start = self.contents.len();
            self.contents.push_str(text);
            self.cells.push(Cell { column, text: start..self.contents.len() });
        }
    }

    /// Adds the line that is the bytes `source` of the adopted text, line end included, and whose cells have these
    /// `ends`. Says whether there was room to number it.
    #[inline]
    pub(crate) fn add_tidy_row(&mut self, line: usize, source: Range<usize>, ends: &[u16], is_verbatim: bool) -> bool {
        debug_assert_eq!(ends.len(), self.named);
        let Some(count) = self.tidy_rows.checked_add(1) else { return false };
        let form = Form::Tidy { number: self.tidy_rows, is_verbatim };
        self.rows.push(Entry { line, source, first_cell: self.cells.len(), form });
        self.ends.extend_from_slice(ends);
        self.tidy_rows = count;
        true
    }

    /// Marks the last row as having a mistake.
    pub(crate) fn refuse_last(&mut self) {
        if let Some(row) = self.rows.last_mut() {
            row.form = Form::Refused;
        }
    }

    pub(crate) fn is_refused(&self, row: usize) -> bool {
        self.rows[row].form == Form::Refused
    }

    pub(crate) fn overflow(&self) -> Option<Option<usize>> {
        self.overflow
    }

    /// A row's bytes in the file's text.
    pub(crate) fn source(&self, row: usize) -> Range<usize> {
        self.rows[row].source.clone()
    }

    /// Moves the lines after the first `kept` down `by` lines, here and in `diagnostics`.
    pub(crate) fn shift(&mut self, kept: usize, by: usize, diagnostics: &mut [Diagnostic]) {
        let places =
            diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.place.as_mut()).map(|place| &mut place.line);
        self.rows
            .iter_mut()
            .map(|row| &mut row.line)
            .chain(places)
            .filter(|line| **line > kept)
            .for_each(|line| *line += by);
    }

    /// Keeps the `text` of the last row, which could not be split into cells.
    pub(crate) fn add_unread(&mut self, text: &str) {
        self.add_named(UNREAD, text);
        self.refuse_last();
    }

    /// Fills the cell of the last row in the column with this name.
    pub(crate) fn add_named(&mut self, column: &str, text: &str) {
        let column = self.add_column(column);
        self.add_cell(column, text);
    }

    /// The same, unless that cell is filled already. Says whether it was free.
    pub(crate) fn add_unless_filled(&mut self, column: &str, text: &str) -> bool {
        let column = self.add_column(column);
        let is_free = self.cell(self.rows.len() - 1, Some(column)).is_none();
        if is_free {
            self.add_cell(column, text);
        }
        is_free
    }
}
