//! Splits one record of a table into its cells. Quotes that do more than wrap a cell are left to `csv-core`.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use memchr::{memchr, memchr_iter};

/// Keeps its room from one record to the next.
pub(super) struct Splitter {
    separator: u8,
    /// It takes a while to build, and most tables have no use for it.
    reader: Option<Box<Reader>>,
    cells: Vec<Cell>,
    /// The text of the cells of a record that has quotes, end to end.
    unquoted: Vec<u8>,
}

/// A line, or more if a quoted cell holds line ends.
pub(super) struct Record<'a> {
    /// As it is written, without its last line end.
    pub raw: &'a str,
    pub first_line: &'a str,
    /// The byte of a quote that is never closed, or that takes in a line end and is closed in mid-cell.
    pub stray_quote: Option<usize>,
    /// Whether the text ends inside a quoted cell.
    pub is_cut_short: bool,
    cells: &'a [Cell],
    /// What the cells' text is part of.
    text: &'a str,
}

struct Cell {
    /// Its bytes in the record, quotes included.
    span: Range<usize>,
    text: Range<usize>,
}

impl Splitter {
    pub(super) fn new(separator: u8) -> Self {
        Self { separator, reader: None, cells: Vec::new(), unquoted: Vec::new() }
    }

    /// The record that `text` starts with.
    pub(super) fn split<'a>(&'a mut self, text: &'a str) -> Record<'a> {
        let line = &text[..memchr(b'\n', text.as_bytes()).unwrap_or(text.len())];
        self.cut(line);
        if self.unwrap_cells(line) {
            return self.record_of(line);
        }
        let is_cut_short = !self.read_cells(text.as_bytes());
        let raw = text[..self.cells.last().map_or(0, |last| last.span.end)].trim_end_matches('\n');
        let misquoted = self.cells.iter().position(|cell| !self.is_quoted_properly(cell, text));
        let is_only_unclosed = is_cut_short && misquoted.is_none_or(|cell| cell + 1 == self.cells.len());
        let stray = if is_only_unclosed { self.cells.last() } else { misquoted.map(|cell| &self.cells[cell]) };
        let stray_quote = stray.map(|cell| cell.span.start);
        if stray.is_some() && !is_only_unclosed && raw.len() == line.len() {
            // Whoever wrote a cell such as `"hi" he said` meant the line's quotes as text.
            self.cut(line);
            return Record { is_cut_short, ..self.record_of(line) };
        }
        let length = self.cells.last().map_or(0, |last| last.text.end);
        // Taking quotes out of UTF-8 leaves UTF-8.
        let text = str::from_utf8(&self.unquoted[..length]).unwrap_or_default();
        Record { raw, first_line: line, stray_quote, is_cut_short, cells: &self.cells, text }
    }

    /// Makes a cell of what lies between each two separators. Cells are too short for a search to pay.
    fn cut(&mut self, line: &str) {
        self.cells.clear();
        let mut start = 0;
        for cell in line.as_bytes().split(|&byte| byte == self.separator) {
            let span = start..start + cell.len();
            start = span.end + 1;
            self.cells.push(Cell { text: span.clone(), span });
        }
    }

    /// Takes the quotes off each cell that is wrapped in them, and says whether the line has no others.
    fn unwrap_cells(&mut self, line: &str) -> bool {
        let mut wrapped = 0;
        for Cell { text, .. } in &mut self.cells {
            if let [b'"', .., b'"'] = line.as_bytes()[text.clone()] {
                (*text, wrapped) = (text.start + 1..text.end - 1, wrapped + 1);
            }
        }
        memchr_iter(b'"', line.as_bytes()).count() == 2 * wrapped
    }

    fn record_of<'a>(&'a self, line: &'a str) -> Record<'a> {
        Record { raw: line, first_line: line, stray_quote: None, is_cut_short: false, cells: &self.cells, text: line }
    }

    /// Reads the cells of the first record of `bytes`, and says whether its last quote is closed.
    fn read_cells(&mut self, bytes: &[u8]) -> bool {
        let reader = self.reader.get_or_insert_with(|| {
            ReaderBuilder::new().delimiter(self.separator).terminator(Terminator::Any(b'\n')).build().into()
        });
        reader.reset();
        self.cells.clear();
        let mut cell = Cell { span: 0..0, text: 0..0 };
        loop {
            let (result, read, written) =
                reader.read_field(&bytes[cell.span.end..], &mut self.unquoted[cell.text.end..]);
            (cell.span.end, cell.text.end) = (cell.span.end + read, cell.text.end + written);
            if let ReadFieldResult::Field { record_end } = result {
                let next = Cell { span: cell.span.end..cell.span.end, text: cell.text.end..cell.text.end };
                self.cells.push(Cell { span: cell.span.start..cell.span.end - 1, text: cell.text });
                if record_end {
                    return true;
                }
                cell = next;
            } else if cell.span.end < bytes.len() {
                self.unquoted.resize(2 * self.unquoted.len() + 256, 0);
            }
            if cell.span.end == bytes.len() {
                self.cells.push(cell);
                // A line end ends the record, unless it is inside quotes.
                return matches!(reader.read_field(b"\n", &mut [0]).0, ReadFieldResult::Field { .. });
            }
        }
    }

    /// Whether the cell has no quote at its start, or else has one at its end, and each of the others twice.
    fn is_quoted_properly(&self, cell: &Cell, record: &str) -> bool {
        let (raw, text) = (&record[cell.span.clone()], &self.unquoted[cell.text.clone()]);
        // The reader drops a byte-order mark before the record.
        let raw = raw.strip_prefix('\u{feff}').filter(|_| cell.span.start == 0).unwrap_or(raw);
        if !raw.starts_with('"') {
            return true;
        }
        let taken_out = raw.len() - text.len();
        let is_doubled = || taken_out == 2 + text.iter().filter(|&&byte| byte == b'"').count();
        raw.trim_end_matches(' ').ends_with('"') && is_doubled()
    }
}

impl Record<'_> {
    /// Each cell's text.
    pub(super) fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        self.cells_from(0)
    }

    /// The same, from a column on.
    #[inline]
    pub(super) fn cells_from(&self, column: usize) -> impl ExactSizeIterator<Item = &str> {
        self.cells.get(column..).unwrap_or_default().iter().map(|cell| &self.text[cell.text.clone()])
    }

    /// Each cell's bytes in the record, quotes included.
    pub(super) fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.cells.iter().map(|cell| cell.span.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_are_read_as_their_writer_meant_them() {
        let cases: [(&str, &[&str], Option<usize>); 12] = [
            ("\"a\",\"\",b\nc", &["a", "", "b"], None),
            ("\"a\"\",\"\"b\"", &["a\",\"b"], None),
            ("a,,b\nc", &["a", "", "b"], None),
            ("\"a,\"\"b\"\"\nc\" ,\"\",\nd", &["a,\"b\"\nc ", "", ""], None),
            ("\u{feff}\"a\",", &["a", ""], None),
            ("5\" nail,{\"a\": 1}", &["5\" nail", "{\"a\": 1}"], None),
            ("\"hi\" he said,\"b\"\n", &["\"hi\" he said", "\"b\""], None),
            ("\"a\" or \"b\"", &["\"a\" or \"b\""], None),
            ("\"a\" x\"", &["\"a\" x\""], None),
            ("a,\"b", &["a", "b"], Some(2)),
            ("a,\"b\"\"", &["a", "b\""], Some(2)),
            ("a,\"b\nc,5\" nail\nd", &["a", "b\nc,5 nail"], Some(2)),
        ];
        let mut splitter = Splitter::new(b',');
        for (text, cells, stray_quote) in cases {
            let record = splitter.split(text);
            assert_eq!((&record.cells().collect::<Vec<_>>()[..], record.stray_quote), (cells, stray_quote), "{text}");
        }
    }
}
