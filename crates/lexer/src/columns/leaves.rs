//! A table's columns, with each struct opened out into its members.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, FieldRef, Fields};

/// A column that is no struct.
pub(crate) struct Leaf {
    pub array: ArrayRef,
    /// The rows in which it has no value, or a struct around it has none.
    pub nulls: Option<NullBuffer>,
}

/// Adds the name and the field of each leaf of `fields`, which are in the struct `outer`, if any.
pub(super) fn list(fields: &Fields, outer: Option<&str>, out: &mut Vec<(String, FieldRef)>) {
    for field in fields {
        let name = path(outer, field.name());
        match field.data_type() {
            DataType::Struct(members) => list(members, Some(&name), out),
            _ => out.push((name, field.clone())),
        }
    }
}

/// Gives `take` each leaf of `batch`, with its name.
pub(super) fn each(batch: &RecordBatch, take: &mut dyn FnMut(&str, Leaf)) {
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        open(&path(None, field.name()), array, None, take);
    }
}

fn open(name: &str, array: &ArrayRef, outer: Option<&NullBuffer>, take: &mut dyn FnMut(&str, Leaf)) {
    let nulls = NullBuffer::union(outer, array.nulls()).filter(|nulls| nulls.null_count() > 0);
    let Some(members) = array.as_struct_opt() else { return take(name, Leaf { array: array.clone(), nulls }) };
    for (field, member) in members.fields().iter().zip(members.columns()) {
        open(&path(Some(name), field.name()), member, nulls.as_ref(), take);
    }
}

fn path(outer: Option<&str>, name: &str) -> String {
    outer.map_or_else(|| name.trim().to_owned(), |outer| format!("{outer}.{}", name.trim()))
}
