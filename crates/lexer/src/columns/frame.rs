//! Batches as one table of rows.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_schema::DataType;
use behaviorc_diagnostic::{Diagnostic, Interrupt, Place};
use behaviorc_events::Name;

use super::{Batches, Cells, Leaf, Piece, leaves, spell};
use crate::{Log, Options, Table, limits};

/// A table that is kept by column. Clones share it.
#[derive(Clone)]
pub struct Frame {
    inner: Arc<Inner>,
    /// The columns that a row's text begins with, even where they are null, so that a diagnostic names them.
    leading: Vec<usize>,
}

struct Inner {
    batches: Box<dyn Batches>,
    /// Its name and its columns, with no rows.
    header: Table,
    columns: Vec<Column>,
    /// How many files it has.
    files: usize,
    pieces: Vec<Piece>,
    /// For each piece, how many rows of the whole come before it.
    starts: Vec<usize>,
}

/// What is known of one column.
#[derive(Default)]
pub(super) struct Column {
    /// Its type in each file that has it.
    pub kinds: Vec<DataType>,
    /// The name of one of those, if that cannot be spelled.
    pub unreadable: Option<String>,
    /// Whether it has been seen to hold a float that is too large to tell one whole number from the next.
    pub is_inexact: AtomicBool,
}

impl Frame {
    /// The table `name`, which has the columns of all of `batches`.
    pub fn new(name: &str, batches: impl Batches + 'static) -> Result<Self, Box<Diagnostic>> {
        let (mut header, mut columns, schemas) = (Table::new(name), Vec::<Column>::new(), batches.schemas());
        let refusal = |message: String, hint: &str| Diagnostic::error(message).at(Place::file(name)).hint(hint).into();
        for schema in &schemas {
            let (mut listed, mut is_taken) = (Vec::new(), vec![false; limits::COLUMNS]);
            leaves::list(schema.fields(), None, &mut listed);
            for (leaf, field) in listed {
                let column = header.add_column(&leaf);
                if header.overflow().is_some() {
                    let message = format!("this table has more than {} columns", limits::COLUMNS);
                    return Err(refusal(message, "select those that the rules need"));
                } else if std::mem::replace(&mut is_taken[column], true) {
                    let message = format!("two columns are named `{leaf}`");
                    return Err(refusal(message, "rename one; case does not tell names apart"));
                }
                columns.resize_with(header.columns().len(), Column::default);
                columns[column].kinds.push(field.data_type().clone());
                columns[column].unreadable = columns[column].unreadable.take().or_else(|| spell::unreadable(&field));
            }
        }
        let (pieces, mut starts, mut rows) = (batches.pieces(), Vec::new(), 0);
        for piece in &pieces {
            starts.push(rows);
            rows += piece.rows;
        }
        let inner =
            Arc::new(Inner { batches: Box::new(batches), header, columns, files: schemas.len(), pieces, starts });
        Ok(Self { inner, leading: Vec::new() })
    }

    /// Its name and its columns, with no rows.
    pub fn header(&self) -> &Table {
        &self.inner.header
    }

    /// Where its rows come from.
    pub fn batches(&self) -> &dyn Batches {
        &*self.inner.batches
    }

    /// Its pieces, in order.
    pub fn pieces(&self) -> &[Piece] {
        &self.inner.pieces
    }

    /// About how many bytes its rows would take as text.
    pub fn size(&self) -> u64 {
        const PER_CELL: usize = 6;
        self.pieces().iter().map(|piece| (piece.rows * self.header().columns().len() * PER_CELL) as u64).sum()
    }

    /// The names of the columns that say which session a row is in.
    pub fn session_columns(&self, options: &Options) -> Vec<String> {
        let columns = options.own_sources("session", self.header()).unwrap_or_default();
        columns.into_iter().map(|column| self.header().columns()[column].to_string()).collect()
    }

    /// Whether it has such columns, or one whose JSON may say so.
    pub fn names_sessions(&self, options: &Options) -> bool {
        let is_inside =
            |name: &String| name.match_indices('.').any(|(dot, _)| self.header().column(&name[..dot]).is_some());
        !self.session_columns(options).is_empty() || options.sources("session").iter().any(is_inside)
    }

    /// Reads all of it, and gives the text that the log's rows point into.
    pub fn log(&self, options: &Options) -> io::Result<(Log, String)> {
        let (frame, options) = self.suit(options);
        if let Some(error) = self.refusal(&options) {
            return Ok((Log::refused(self.header().file(), error), String::new()));
        }
        let (mut table, mut text) = (self.header().clone(), String::new());
        for piece in 0..self.pieces().len() {
            Interrupt::check();
            frame.add_rows(piece, &self.leaves(piece, None)?, &mut table, Some(&mut text));
        }
        let warnings = self.warnings(&options, true);
        let mut log = Log::of_table(table, &text, &options, warnings);
        self.locate(&mut log.diagnostics);
        Ok((log, text))
    }

    /// It, as it is read with `options`; and those, with no unit or format of time if the column's type says that.
    pub(crate) fn suit<'a>(&self, options: &'a Options) -> (Self, Cow<'a, Options>) {
        let [time, action] =
            ["time", "action"].map(|field| options.own_sources(field, self.header()).unwrap_or_default());
        let options = match time[..] {
            [column] if options.time.is_some() && self.inner.columns[column].kinds.iter().all(spell::is_time) => {
                Cow::Owned(Options { time: None, ..options.clone() })
            }
            _ => Cow::Borrowed(options),
        };
        (Self { inner: self.inner.clone(), leading: [time, action].concat() }, options)
    }

    /// Each column's name, with what is known of it; and how many files there are.
    pub(super) fn columns(&self) -> (impl Iterator<Item = (&Name, &Column)>, usize) {
        (self.header().columns().iter().zip(&self.inner.columns), self.inner.files)
    }

    /// A piece's arrays, by column: all that it has, or those that `is_read`.
    pub(crate) fn leaves(&self, piece: usize, is_read: Option<&[bool]>) -> io::Result<Vec<Option<Leaf>>> {
        let columns = self.header().columns();
        let names: Option<Vec<&str>> = is_read.map(|is_read| {
            columns.iter().zip(is_read).filter(|(_, is_read)| **is_read).map(|(name, _)| name.as_str()).collect()
        });
        let mut found: Vec<Option<Leaf>> = columns.iter().map(|_| None).collect();
        leaves::each(&self.inner.batches.read(piece, names.as_deref())?, &mut |name, leaf| {
            if let Some(column) = self.header().column(name)
                && is_read.is_none_or(|is_read| is_read[column])
                && self.inner.columns[column].unreadable.is_none()
            {
                self.inner.columns[column].is_inexact.fetch_or(spell::has_inexact(&leaf.array), Ordering::Relaxed);
                found[column] = Some(leaf);
            }
        });
        Ok(found)
    }

    /// Adds a piece's rows to `table`. For diagnostics to show, any `text` gets a line for each: `time=3 action=null`.
    pub(crate) fn add_rows(
        &self,
        piece: usize,
        leaves: &[Option<Leaf>],
        table: &mut Table,
        mut text: Option<&mut String>,
    ) {
        let columns = leaves.iter().enumerate();
        let columns: Vec<_> = columns.filter_map(|(column, leaf)| Some((column, Cells::of(leaf.as_ref()?)))).collect();
        let mut cells = vec![None; leaves.len()];
        for row in 0..self.pieces()[piece].rows {
            for (column, own) in &columns {
                cells[*column] = own.get(row);
            }
            table.add_row(self.line(piece, row), text.as_mut().map_or(0..0, |text| self.describe(&cells, text)));
            for (column, _) in &columns {
                table.add_cell(*column, cells[*column].unwrap_or_default());
            }
        }
    }

    /// Adds the text of a row that has these `cells`, and says where that is.
    fn describe(&self, cells: &[Option<&str>], text: &mut String) -> Range<usize> {
        let start = text.len();
        let others = (0..cells.len()).filter(|column| cells[*column].is_some() && !self.leading.contains(column));
        for column in self.leading.iter().copied().chain(others) {
            text.extend([self.header().columns()[column].as_str(), "=", cells[column].unwrap_or("null"), " "]);
        }
        start..start + text[start..].trim_end().len()
    }

    /// A row's number in the whole, from 1.
    pub(crate) fn line(&self, piece: usize, row: usize) -> usize {
        self.inner.starts[piece] + row + 1
    }

    /// Moves each of `diagnostics` that is at a [line](Self::line) to the file that its row is in.
    pub(crate) fn locate(&self, diagnostics: &mut [Diagnostic]) {
        for place in diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.place.as_mut()) {
            let Some(piece) = self.inner.starts.partition_point(|&start| start < place.line).checked_sub(1) else {
                continue;
            };
            if let Piece { file: Some(file), rows_before, .. } = &self.pieces()[piece] {
                (place.file, place.line) = (file.clone(), place.line - self.inner.starts[piece] + rows_before);
            }
        }
    }
}
