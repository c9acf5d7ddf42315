//! Tables that are kept by column, as Arrow's arrays: a data frame in memory, or Parquet files.
//!
//! Each value means what its text would in JSON Lines. A struct's members are columns such as `pos.x`, a list is one
//! cell, and a null or a NaN is an empty cell. A row's "line" is its number, from 1.

mod cells;
mod faults;
mod frame;
mod leaves;
mod spell;

use std::io;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

pub(crate) use self::cells::{Cells, Times};
pub use self::frame::Frame;
pub(crate) use self::leaves::Leaf;
pub use self::spell::as_text;

/// Where a [`Frame`]'s rows come from. They come in pieces, which can be read in any order, and more than once.
pub trait Batches: Send + Sync {
    /// The columns of its pieces. Those of different files may differ.
    fn schemas(&self) -> Vec<SchemaRef>;

    /// Its pieces, in order.
    fn pieces(&self) -> Vec<Piece>;

    /// The rows of a piece. If some `columns` are named, as in `pos.x`, it may leave out the others, and keep text in
    /// whichever form is quickest.
    fn read(&self, piece: usize, columns: Option<&[&str]>) -> io::Result<RecordBatch>;
}

/// Some rows that are read together.
#[derive(Clone)]
pub struct Piece {
    /// The file that they are in, unless that is the frame itself.
    pub file: Option<String>,
    /// How many rows of that file come before them.
    pub rows_before: usize,
    /// How many there are.
    pub rows: usize,
}

/// Batches that are in memory.
pub struct Held {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl Held {
    /// Few enough for a piece's records to stay in the processor's cache.
    const MOST_ROWS: usize = 16 << 10;

    /// These `batches`, each of which has `schema`.
    pub fn new(schema: SchemaRef, batches: impl IntoIterator<Item = RecordBatch>) -> Self {
        let mut pieces = Vec::new();
        for batch in batches {
            for start in (0..batch.num_rows()).step_by(Self::MOST_ROWS) {
                pieces.push(batch.slice(start, Self::MOST_ROWS.min(batch.num_rows() - start)));
            }
        }
        Self { schema, batches: pieces }
    }
}

impl Batches for Held {
    fn schemas(&self) -> Vec<SchemaRef> {
        vec![self.schema.clone()]
    }

    fn pieces(&self) -> Vec<Piece> {
        let (mut pieces, mut rows_before) = (Vec::new(), 0);
        for batch in &self.batches {
            pieces.push(Piece { file: None, rows_before, rows: batch.num_rows() });
            rows_before += batch.num_rows();
        }
        pieces
    }

    fn read(&self, piece: usize, _: Option<&[&str]>) -> io::Result<RecordBatch> {
        Ok(self.batches[piece].clone())
    }
}
