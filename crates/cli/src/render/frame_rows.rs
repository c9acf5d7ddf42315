//! A frame's own rows, with their own types, and with their labels.

use std::io;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Key, Name, fold};
use behaviorc_lexer::columns::{Frame, as_text};
use indexmap::{IndexMap, IndexSet};

use crate::console::Console;

pub(crate) struct FrameRows {
    frame: Frame,
    schema: SchemaRef,
    /// The place of each column of labels.
    filled: Vec<usize>,
}

impl FrameRows {
    /// The labels go in the `filled` columns. Any other on whose type its files do not agree becomes text.
    pub(crate) fn new(frame: &Frame, filled: &[Name], console: &Console) -> Self {
        let schemas = frame.batches().schemas();
        let (mut fields, mut disputed) = (IndexMap::<Key, Field>::new(), IndexSet::new());
        for field in schemas.iter().flat_map(|schema| schema.fields()) {
            let own = Field::clone(field).with_nullable(true);
            let known = fields.entry(key(field)).or_insert_with(|| own.clone());
            if known.data_type().is_null() {
                *known = own;
            } else if known.data_type() != own.data_type() && !own.data_type().is_null() {
                disputed.insert(key(field));
            }
        }
        for own in disputed.into_iter().filter(|&own| filled.iter().all(|name| name.key() != own)) {
            let name = fields[&own].name().clone();
            let warning =
                Diagnostic::warning(format!("these files give `{name}` different types, so it is written as text"));
            console.report(&warning.at(Place::file(frame.header().file())));
            fields[&own] = Field::new(name, DataType::Utf8, true);
        }
        // pandas keeps its index and its types there, which would be wrong for a column that is replaced.
        let is_unchanged = schemas.len() == 1 && filled.iter().all(|name| !fields.contains_key(&name.key()));
        let metadata = if is_unchanged { schemas[0].metadata().clone() } else { Default::default() };
        let mut places = Vec::new();
        for name in filled {
            let spelled =
                fields.get(&name.key()).map_or_else(|| fold(name.as_str()).into_owned(), |own| own.name().clone());
            places.push(fields.insert_full(name.key(), Field::new(spelled, DataType::Utf8, true)).0);
        }
        let schema = Schema::new_with_metadata(Vec::from_iter(fields.into_values()), metadata).into();
        Self { frame: frame.clone(), schema, filled: places }
    }

    /// Its columns, with no rows.
    pub(crate) fn header(&self) -> RecordBatch {
        RecordBatch::new_empty(self.schema.clone())
    }

    /// The rows of one piece. `labels` has the cells of each filled column.
    pub(crate) fn piece<V: AsRef<str>>(&self, piece: usize, labels: &[impl AsRef<[V]>]) -> io::Result<RecordBatch> {
        let own = self.frame.batches().read(piece, None)?;
        let by_key: IndexMap<Key, &ArrayRef> =
            own.schema_ref().fields().iter().map(|field| key(field)).zip(own.columns()).collect();
        let mut arrays = Vec::new();
        for (place, field) in self.schema.fields().iter().enumerate() {
            arrays.push(match (self.filled.iter().position(|&filled| filled == place), by_key.get(&key(field))) {
                (Some(layer), _) => {
                    let cells = labels[layer]
                        .as_ref()
                        .iter()
                        .map(|label| Some(label.as_ref()).filter(|label| !label.is_empty()));
                    Arc::new(StringArray::from_iter(cells))
                }
                (None, Some(&array)) if array.data_type() == field.data_type() => array.clone(),
                (None, Some(&array)) if !array.data_type().is_null() => Arc::new(as_text(array)),
                (None, _) => new_null_array(field.data_type(), own.num_rows()),
            });
        }
        RecordBatch::try_new(self.schema.clone(), arrays).map_err(io::Error::other)
    }

    /// Those of every piece. `labels` has the cells of each filled column, for the whole frame.
    pub(crate) fn all(&self, labels: &[Vec<String>]) -> io::Result<Vec<RecordBatch>> {
        let (mut batches, mut start) = (Vec::new(), 0);
        for (number, piece) in self.frame.pieces().iter().enumerate() {
            // A frame that was refused has no labels.
            let Some(own) = labels.iter().map(|cells| cells.get(start..start + piece.rows)).collect::<Option<Vec<_>>>()
            else {
                break;
            };
            batches.push(self.piece(number, &own)?);
            start += piece.rows;
        }
        Ok(batches)
    }
}

fn key(field: &Field) -> Key {
    Key::of(field.name().trim())
}
