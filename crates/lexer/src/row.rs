//! One row of a table, in either of the forms in which a table keeps it.

use std::ops::Range;

/// A cell that is not empty.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    pub column: usize,
    pub text: Range<usize>,
}

/// The cells of one row.
#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    /// Text that starts with a cell for each column, with one byte between each two. `ends` says where each ends.
    Tidy { line: &'a str, ends: &'a [u16] },
    /// Those that are not empty, as spans of `contents`.
    Listed { contents: &'a str, cells: &'a [Cell] },
}

/// A row of a table, or of some columns that are kept apart.
pub(crate) trait AnyRow<'a>: Copy {
    /// One cell, unless it is empty or the column is absent.
    fn cell(self, column: Option<usize>) -> Option<&'a str>;

    /// Its cells, if one can only be found by passing those before it.
    fn listed(self) -> Option<Filled<'a>> {
        None
    }
}

impl<'a> AnyRow<'a> for Row<'a> {
    #[inline(always)]
    fn cell(self, column: Option<usize>) -> Option<&'a str> {
        Row::cell(self, column)
    }

    #[inline(always)]
    fn listed(self) -> Option<Filled<'a>> {
        if let Self::Listed { .. } = self { Some(self.cells()) } else { None }
    }
}

impl<'a> Row<'a> {
    /// One cell, unless it is empty or the column is absent.
    #[inline(always)]
    pub(crate) fn cell(self, column: Option<usize>) -> Option<&'a str> {
        let column = column?;
        match self {
            Self::Tidy { line, ends } if column < ends.len() => {
                Some(tidy_cell(line, ends, column)).filter(|cell| !cell.is_empty())
            }
            Self::Tidy { .. } => None,
            Self::Listed { contents, cells } => {
                cells.iter().find(|cell| cell.column == column).map(|cell| &contents[cell.text.clone()])
            }
        }
    }

    /// The cells that are not empty, each with its column.
    #[inline]
    pub(crate) fn cells(self) -> Filled<'a> {
        Filled { row: self, next: 0, start: 0 }
    }
}

/// The cell in `column` of a tidy line whose cells have these `ends`.
#[inline(always)]
pub(crate) fn tidy_cell<'a>(line: &'a str, ends: &[u16], column: usize) -> &'a str {
    let start = if column == 0 { 0 } else { usize::from(ends[column - 1]) + 1 };
    &line[start..usize::from(ends[column])]
}

/// See [`Row::cells`].
#[derive(Clone)]
pub(crate) struct Filled<'a> {
    row: Row<'a>,
    /// The next of a tidy row's columns, or of the listed cells.
    next: usize,
    /// Where that starts in a tidy line.
    start: usize,
}

impl<'a> Iterator for Filled<'a> {
    type Item = (usize, &'a str);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match self.row {
            Row::Tidy { line, ends } => loop {
                let (column, span) = (self.next, self.start..usize::from(*ends.get(self.next)?));
                (self.next, self.start) = (column + 1, span.end + 1);
                if !span.is_empty() {
                    return Some((column, &line[span]));
                }
            },
            Row::Listed { contents, cells } => {
                let cell = cells.get(self.next)?;
                self.next += 1;
                Some((cell.column, &contents[cell.text.clone()]))
            }
        }
    }
}
