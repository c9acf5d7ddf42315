//! The rows of a table that need no work: nearly all of them.
//!
//! A *tidy* row is a line with a cell for each column and no quotes, whose cells are read and written just as they
//! stand. All that is kept of it is where each cell ends.

use super::marks::Marks;
use super::records::{Dialect, Position};
use crate::row::tidy_cell;
use crate::{Table, spreadsheet};

/// Adds the rows of `text` from `at` on to `table`, which has adopted it, for as long as they are tidy. Returns where
/// it stopped.
pub(super) fn read(text: &str, mut at: Position, dialect: &Dialect, ends: &mut [u16], table: &mut Table) -> Position {
    let mut marks = Marks::new(text.as_bytes(), at.byte, dialect.separator);
    while let Some(line) = next_line(text, at.byte, dialect, &mut marks, ends) {
        // A row that names no session is written with its file's.
        let is_unnamed = dialect.session.is_some_and(|column| tidy_cell(line, ends, column).is_empty());
        let source = at.byte..at.byte + line.len() + 1;
        if !table.add_tidy_row(at.line, source.clone(), ends, dialect.separator == b',' && !is_unnamed) {
            break;
        }
        at = Position { byte: source.end, line: at.line + 1 };
    }
    at
}

/// The line at `start`, if it is a tidy row. Then `ends` has the end of each of its cells.
#[inline]
fn next_line<'a>(
    text: &'a str,
    start: usize,
    dialect: &Dialect,
    marks: &mut Marks,
    ends: &mut [u16],
) -> Option<&'a str> {
    let (bytes, separator) = (text.as_bytes(), dialect.separator);
    // The columns from the first to the last whose cell has to be looked at.
    let (mut column, mut doubtful) = (0, ends.len()..0);
    let end = loop {
        let mark = marks.next()?;
        let byte = *bytes.get(mark)?;
        if byte == separator {
            // If this does not fit, nor does the line's length, below.
            *ends.get_mut(column)? = (mark - start) as u16;
            column += 1;
        } else if byte == b'\n' {
            break mark;
        } else if byte == b'"' || byte == b',' && separator == b';' {
            return None;
        } else {
            doubtful = doubtful.start.min(column)..column + 1;
        }
    };
    let line = &text[start..end];
    let is_blank = line.len() == column;
    if column + 1 != ends.len() || is_blank || line == dialect.header {
        return None;
    }
    ends[column] = u16::try_from(line.len()).ok()?;
    for column in doubtful {
        if !is_tidy(tidy_cell(line, ends, column)) {
            return None;
        }
    }
    Some(line)
}

#[inline(never)]
fn is_tidy(cell: &str) -> bool {
    !cell.starts_with(|first: char| first.is_whitespace() || first == '\u{feff}')
        && !cell.ends_with(char::is_whitespace)
        && !spreadsheet::needs_protection(cell)
}
