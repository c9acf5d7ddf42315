//! The start of a CSV file, with which any stretch of its lines can be read.

use behaviorc_diagnostic::Diagnostic;
use memchr::{memchr2, memrchr2};

use super::records::{self, Dialect, Ending, Position};
use super::{Format, delimited};
use crate::text::decode_lines;
use crate::{Options, Table};

/// A table's header, and what stands above it.
pub(crate) struct Head {
    /// The columns, with no rows.
    pub table: Table,
    pub bytes: usize,
    pub lines: usize,
    pub diagnostics: Vec<Diagnostic>,
    dialect: Dialect,
}

impl Head {
    /// How much of a file it is looked for in.
    pub(crate) const LONGEST: usize = 16 << 10;

    /// `None` unless `start`, the first bytes of `file`, begins a UTF-8 table whose columns can be used.
    pub(crate) fn read(file: &str, start: &[u8], options: &Options) -> Option<Self> {
        // A `\r` at the very end may be half of a line end.
        let start = start.strip_suffix(b"\r").unwrap_or(start);
        let start = &start[..=memrchr2(b'\n', b'\r', start)?];
        let text = decode_lines(start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start))?;
        if Format::of(file, &text, options) != Format::Delimited || !options.mistakes().is_empty() {
            return None;
        }
        let (mut table, mut diagnostics) = (Table::new(file), Vec::new());
        let (dialect, lines) = delimited::read_header(&text, options, &mut table, &mut diagnostics)?;
        Some(Self { table, bytes: length_of_lines(start, lines), lines, diagnostics, dialect })
    }

    /// Makes the rows of `text`, which are numbered from line 1, those of `table`. Returns where it stopped: past the
    /// end, or before a row that may go on after it.
    pub(crate) fn read_rows(
        &self,
        text: &str,
        ending: Ending,
        table: &mut Table,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Position {
        if table.columns().len() == self.table.columns().len() {
            table.clear();
        } else {
            table.clone_from(&self.table);
        }
        records::read(text, Position { byte: 0, line: 1 }, ending, &self.dialect, table, diagnostics)
    }
}

/// The number of bytes in the first `count` lines, with their ends.
pub(crate) fn length_of_lines(bytes: &[u8], count: usize) -> usize {
    let mut length = 0;
    for _ in 0..count {
        let Some(line) = memchr2(b'\n', b'\r', &bytes[length..]) else { return bytes.len() };
        length += line;
        length += if bytes[length..].starts_with(b"\r\n") { 2 } else { 1 };
    }
    length
}
