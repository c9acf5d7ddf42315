//! The rows of CSV and its kin, under their header.

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::number;
use csv::StringRecord;

use super::delimited::{Quoting, reader};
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
        let (text, separator) = (self.text, self.dialect.separator);
        let (mut quoted, mut record, mut cells) = (None, StringRecord::new(), Vec::new());
        let mut ends = vec![0; self.dialect.width];
        loop {
            let start = Position { byte: self.at, line: self.line };
            Position { byte: self.at, line: self.line } = tidy::read(text, start, self.dialect, &mut ends, self.table);
            if self.at >= text.len() {
                return;
            }
            let rest = &text[self.at..];
            let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
            if split(line, separator, &mut cells) {
                self.add_row(line, &cells);
                self.pass(line.len());
                continue;
            }
            // Valid UTF-8 in memory, with rows of any length: the reader has no way to fail.
            let reader = quoted.get_or_insert_with(|| reader(text, separator));
            let mut start = csv::Position::new();
            _ = reader.seek(start.set_byte(self.at as u64).clone()).and_then(|()| reader.read_record(&mut record));
            let end = reader.position().byte() as usize;
            let has_last_line_end = record.iter().next_back().is_some_and(|cell| cell.ends_with('\n'));
            if ending == Ending::Line && end == text.len() && has_last_line_end {
                return;
            }
            let raw = text[self.at..end].trim_end_matches('\n');
            let taken = self.add_quoted(raw, &record);
            self.line += taken.matches('\n').count();
            self.pass(taken.len());
        }
    }

    /// Moves on by `length` bytes and a line end.
    fn pass(&mut self, length: usize) {
        (self.at, self.line) = (self.at + length + 1, self.line + 1);
    }

    /// Adds a record that has quotes, and returns as much of it as was one row: the `csv` crate lets a stray quote
    /// swallow the rows after it.
    fn add_quoted<'r>(&mut self, raw: &'r str, record: &StringRecord) -> &'r str {
        let separator = self.dialect.separator;
        let first_line = raw.lines().next().unwrap_or_default();
        if self.looks_like_rows(raw) {
            let mut place = Place::line(self.table.file(), self.line, first_line);
            if let Some(quote) = first_line.find('"') {
                place.span = quote..quote + 1;
            }
            let warning =
                Diagnostic::warning("a quoted cell takes in the lines after this one, though each looks like a row");
            let hint = "if they are rows, put the cell in quotes, and write each quote inside it twice";
            self.diagnostics.push(warning.at(place).hint(hint));
        }
        match Quoting::of(raw, separator) {
            Quoting::Proper => self.add_row(raw, &record.iter().collect::<Vec<_>>()),
            Quoting::Literal => self.add_row(raw, &raw.split(char::from(separator)).collect::<Vec<_>>()),
            Quoting::Stray(quote) => {
                let mut place = Place::line(self.table.file(), self.line, first_line);
                place.span.start = if quote < first_line.len() { quote } else { 0 };
                let error = Diagnostic::error("this quote is not closed at the end of its cell").at(place);
                self.diagnostics.push(error.hint("put the whole cell in quotes, and write each quote inside it twice"));
                self.begin_row(first_line);
                self.table.add_unread(first_line);
                return first_line;
            }
        }
        raw
    }

    fn add_row(&mut self, raw: &str, cells: &[&str]) {
        let is_blank = |cells: &[&str]| cells.iter().all(|cell| trim(cell).is_empty());
        if is_blank(cells) && !raw.contains('\n') || self.repeats_header(raw) {
            return;
        }
        self.begin_row(raw);
        let (named, others) = cells.split_at(self.dialect.width.min(cells.len()));
        if is_blank(others) {
            return self.add_cells(named);
        }
        let cause =
            format!("this row has {}, but the header names {}", counted(cells.len(), "cell"), self.dialect.width);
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
        self.dialect.width > 1 && raw.contains('\n') && raw.lines().all(is_full)
    }

    /// Files joined end to end repeat their header.
    fn repeats_header(&self, raw: &str) -> bool {
        self.dialect.width > 1 && raw.trim_start_matches('\u{feff}') == self.dialect.header
    }

    fn add_cells(&mut self, cells: &[&str]) {
        for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let cell = spreadsheet::restore(trim(cell));
            let is_label = || ["text", "session"].iter().any(|name| self.table.column(name) == Some(column));
            let pointed = (self.dialect.separator == b';' && cell.contains(',')).then(|| cell.replacen(',', ".", 1));
            let pointed = pointed.filter(|pointed| number(pointed).is_some() && !is_label());
            self.table.add_cell(column, pointed.as_deref().unwrap_or(cell));
        }
    }
}

/// Fills `cells` from a line, unless it has quotes other than a pair around a cell with no separator in it. Cells are
/// too short for a search to pay.
fn split<'a>(line: &'a str, separator: u8, cells: &mut Vec<&'a str>) -> bool {
    cells.clear();
    let (mut start, mut quotes) = (0, 0);
    for (at, byte) in line.bytes().chain([separator]).enumerate() {
        if byte == b'"' {
            quotes += 1;
        } else if byte == separator {
            let cell = &line[start..at];
            match quotes {
                0 => cells.push(cell),
                2 if cell.starts_with('"') && cell.ends_with('"') => cells.push(&cell[1..cell.len() - 1]),
                _ => return false,
            }
            (start, quotes) = (at + 1, 0);
        }
    }
    // The `csv` crate, which reads the other lines with quotes, drops a byte-order mark.
    !(line.starts_with('\u{feff}') && line.contains('"'))
}
