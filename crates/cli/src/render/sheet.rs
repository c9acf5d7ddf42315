//! A table whose columns have kinds, as CSV or as Arrow's batches.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::builder::{Float64Builder, Int64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::concat::concat_batches;
use behaviorc_answers::{Cell, Kind};

use super::columns::{csv_cell, csv_row};
use crate::output::Chunk;

/// A table's columns, and the form that its rows take.
#[derive(Clone)]
pub(crate) struct Layout {
    schema: SchemaRef,
    in_batches: bool,
}

impl Layout {
    /// There is at least one of the `columns`.
    pub(crate) fn new<N: Into<String>>(columns: impl IntoIterator<Item = (N, Kind)>, in_batches: bool) -> Self {
        let field = |(name, kind): (N, Kind)| match kind {
            Kind::Text => Field::new(name, DataType::Utf8, true),
            Kind::Count => Field::new(name, DataType::Int64, true),
            Kind::Number => Field::new(name, DataType::Float64, true),
        };
        Self { schema: Schema::new(Vec::from_iter(columns.into_iter().map(field))).into(), in_batches }
    }

    /// What goes before any rows.
    pub(crate) fn header(&self) -> Chunk {
        let mut rows = self.rows();
        self.name_columns(&mut rows);
        rows.finish()
    }

    /// No rows yet.
    pub(crate) fn rows(&self) -> Rows {
        const ROWS: usize = 256;
        if !self.in_batches {
            return Rows::Csv { bytes: Vec::new(), spelled: String::new() };
        }
        let column = |field: &Arc<Field>| match field.data_type() {
            DataType::Int64 => Column::Count(Int64Builder::with_capacity(ROWS)),
            DataType::Float64 => Column::Number(Float64Builder::with_capacity(ROWS)),
            _ => Column::Text(StringBuilder::with_capacity(ROWS, 8 * ROWS)),
        };
        Rows::Batch { schema: self.schema.clone(), columns: self.schema.fields().iter().map(column).collect() }
    }

    /// A whole table, from cells that have been spelled.
    pub(crate) fn table(&self, spelled: impl IntoIterator<Item = Vec<String>>) -> Chunk {
        let mut rows = self.rows();
        self.name_columns(&mut rows);
        for row in spelled {
            rows.add(&Vec::from_iter(row.iter().map(|cell| Cell::Text(cell))));
        }
        rows.finish()
    }

    fn name_columns(&self, rows: &mut Rows) {
        if let Rows::Csv { bytes, .. } = rows {
            csv_row(&Vec::from_iter(self.schema.fields().iter().map(|field| field.name())), bytes);
        }
    }
}

/// Some rows of a table.
pub(crate) enum Rows {
    Csv { bytes: Vec<u8>, spelled: String },
    Batch { schema: SchemaRef, columns: Vec<Column> },
}

pub(crate) enum Column {
    Text(StringBuilder),
    Count(Int64Builder),
    Number(Float64Builder),
}

impl Rows {
    pub(crate) fn add(&mut self, cells: &[Cell]) {
        match self {
            Self::Csv { bytes, spelled } => {
                for (column, cell) in cells.iter().enumerate() {
                    if column > 0 {
                        bytes.push(b',');
                    }
                    if let Cell::Text(text) = cell {
                        csv_cell(text, bytes);
                    } else {
                        spelled.clear();
                        spell(*cell, spelled);
                        csv_cell(spelled, bytes);
                    }
                }
                bytes.push(b'\n');
            }
            Self::Batch { columns, .. } => {
                for (column, cell) in columns.iter_mut().zip(cells) {
                    column.add(*cell);
                }
            }
        }
    }

    pub(crate) fn finish(self) -> Chunk {
        match self {
            Self::Csv { bytes, .. } => Chunk::Bytes(bytes),
            Self::Batch { schema, columns } => {
                let arrays = columns.into_iter().map(Column::finish).collect();
                Chunk::Batch(RecordBatch::try_new(schema, arrays).expect("each row has a cell for each column"))
            }
        }
    }
}

impl Column {
    #[inline]
    fn add(&mut self, cell: Cell) {
        match (self, cell) {
            (Self::Text(texts), Cell::Text("")) => texts.append_null(),
            (Self::Text(texts), Cell::Text(text)) => texts.append_value(text),
            (Self::Text(texts), cell) => {
                spell(cell, texts);
                texts.append_value("");
            }
            (Self::Count(counts), Cell::Count(count)) => counts.append_value(count as i64),
            (Self::Count(counts), Cell::Text(text)) => counts.append_option(text.parse().ok()),
            (Self::Count(counts), _) => counts.append_null(),
            (Self::Number(numbers), Cell::Seconds(time)) => numbers.append_value(time.seconds()),
            (Self::Number(numbers), Cell::Text(text)) => numbers.append_option(text.parse().ok()),
            (Self::Number(numbers), _) => numbers.append_null(),
        }
    }

    fn finish(self) -> ArrayRef {
        match self {
            Self::Text(mut texts) => Arc::new(texts.finish()),
            Self::Count(mut counts) => Arc::new(counts.finish()),
            Self::Number(mut numbers) => Arc::new(numbers.finish()),
        }
    }
}

fn spell(cell: Cell, out: &mut impl Write) {
    let mut digits = itoa::Buffer::new();
    _ = match cell {
        Cell::Text(text) => out.write_str(text),
        Cell::Numbered(name, number) => {
            [name.as_str(), "#", digits.format(number)].into_iter().try_for_each(|part| out.write_str(part))
        }
        Cell::Count(count) => out.write_str(digits.format(count)),
        Cell::Seconds(time) => write!(out, "{time}"),
    };
}

/// `chunks`, with small batches joined, since whoever takes them pays for each.
pub(crate) fn joined(chunks: impl IntoIterator<Item = Chunk>) -> Vec<Chunk> {
    const ENOUGH_ROWS: usize = 16 << 10;
    let (mut done, mut waiting, mut rows) = (Vec::new(), Vec::<RecordBatch>::new(), 0);
    let mut chunks = chunks.into_iter().peekable();
    while let Some(chunk) = chunks.next() {
        let Chunk::Batch(batch) = chunk else {
            done.push(chunk);
            continue;
        };
        rows += batch.num_rows();
        waiting.push(batch);
        if rows >= ENOUGH_ROWS || chunks.peek().is_none() {
            match concat_batches(waiting[0].schema_ref(), &waiting) {
                Ok(batch) => done.push(Chunk::Batch(batch)),
                Err(_) => done.extend(waiting.iter().cloned().map(Chunk::Batch)),
            }
            (waiting, rows) = (Vec::new(), 0);
        }
    }
    done
}
