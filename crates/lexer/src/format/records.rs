//! The rows of CSV and its kin, under their header.

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::number;

use super::splitter::{Record, Splitter};
use super::tidy;
use crate::text::trim;
use crate::{Table, spreadsheet};

/// What a header says about the rows under it.
pub(super) struct Dialect {
    pub separator: u8,
    /// How many columns it names.
    pub width: usize,
    /// The column named `session`.
    pub session: Option<usize>,
    /// Its own line.
    pub header: String,
}

/// The start of a line: its byte in the text, and its number.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub byte: usize,
    pub line: usize,
}

/// What ends where a text does.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    File,
    /// Only a line, so a quoted cell may go on.
    Line,
}

/// Adds the rows of `text` from `start` on to `table`, which has none yet. Returns where it stopped: past the end, or
/// before a row that may go on after it.
pub(super) fn read(
    text: &str,
    start: Position,
    ending: Ending,
    dialect: &Dialect,
    table: &mut Table,
    diagnostics: &mut Vec<Diagnostic>,
) -> Position {
    table.adopt(text);
    let mut rows = Rows { text, dialect, at: start.byte, line: start.line, table, diagnostics };
    rows.read(ending);
    Position { byte: rows.at, line: rows.line }
}

struct Rows<'a> {
    text: &'a str,
    dialect: &'a Dialect,
    /// The byte at which the next row starts, and the number of its line.
    at: usize,
    line: usize,
    table: &'a mut Table,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Rows<'_> {
    fn read(&mut self, ending: Ending) {
        let (text, mut splitter) = (self.text, Splitter::new(self.dialect.separator));
        let mut ends = vec![0; self.dialect.width];
        loop {
            let start = Position { byte: self.at, line: self.line };
            Position { byte: self.at, line: self.line } = tidy::read(text, start, self.dialect, &mut ends, self.table);
            if self.at >= text.len() {
                return;
            }
            let record = splitter.split(&text[self.at..]);
            if ending == Ending::Line && record.is_cut_short {
                return;
            }
            let taken = self.add_record(&record);
            self.line += 1 + taken[record.first_line.len()..].matches('\n').count();
            self.at += taken.len() + 1;
        }
    }

    /// Returns as much of the record as was one row, since a stray quote takes in the rows after it.
    fn add_record<'r>(&mut self, record: &Record<'r>) -> &'r str {
        let first_line = record.first_line;
        if first_line.len() < record.raw.len() && self.looks_like_rows(record.raw) {
            let mut place = Place::line(self.table.file(), self.line, first_line);
            if let Some(quote) = first_line.find('"') {
                place.span = quote..quote + 1;
            }
            let warning =
                Diagnostic::warning("a quoted cell takes in the lines after this one, though each looks like a row");
            let hint = "if they are rows, put the cell in quotes, and write each quote inside it twice";
            self.diagnostics.push(warning.at(place).hint(hint));
        }
        let Some(quote) = record.stray_quote else {
            self.add_row(record);
            return record.raw;
        };
        let mut place = Place::line(self.table.file(), self.line, first_line);
        place.span.start = if quote < first_line.len() { quote } else { 0 };
        let error = Diagnostic::error("this quote is not closed at the end of its cell").at(place);
        self.diagnostics.push(error.hint("put the whole cell in quotes, and write each quote inside it twice"));
        self.begin_row(first_line);
        self.table.add_unread(first_line);
        first_line
    }

    fn add_row(&mut self, record: &Record) {
        let (raw, width) = (record.raw, self.dialect.width);
        let is_blank_from = |column| record.cells_from(column).all(|cell| trim(cell).is_empty());
        if is_blank_from(0) && !raw.contains('\n') || self.repeats_header(raw) {
            return;
        }
        self.begin_row(raw);
        if is_blank_from(width) {
            return self.add_cells(record.cells().take(width));
        }
        let cause = format!("this row has {}, but the header names {width}", counted(record.cells().len(), "cell"));
        let place = self.table.place(self.text, self.table.row_count() - 1, None);
        self.diagnostics
            .push(Diagnostic::error(cause).at(place).hint("put a cell in quotes if it holds the separator"));
        self.table.add_unread(raw);
    }

    fn begin_row(&mut self, raw: &str) {
        self.table.add_row(self.line, self.at..self.text.len().min(self.at + raw.len() + 1));
    }

    fn looks_like_rows(&self, raw: &str) -> bool {
        let is_full = |line: &str| line.split(char::from(self.dialect.separator)).count() == self.dialect.width;
        self.dialect.width > 1 && raw.lines().all(is_full)
    }

    /// Files joined end to end repeat their header.
    fn repeats_header(&self, raw: &str) -> bool {
        self.dialect.width > 1 && raw.trim_start_matches('\u{feff}') == self.dialect.header
    }

    fn add_cells<'c>(&mut self, cells: impl Iterator<Item = &'c str>) {
        for (column, cell) in cells.enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let cell = spreadsheet::restore(trim(cell));
            let is_label = || ["text", "session"].iter().any(|name| self.table.column(name) == Some(column));
            let pointed = (self.dialect.separator == b';' && cell.contains(',')).then(|| cell.replacen(',', ".", 1));
            let pointed = pointed.filter(|pointed| number(pointed).is_some() && !is_label());
            self.table.add_cell(column, pointed.as_deref().unwrap_or(cell));
        }
    }
}
