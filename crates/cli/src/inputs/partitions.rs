//! Folders with names such as `day=2026-03-01`, which give a column to the files in them.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::path::Path;

use percent_encoding::percent_decode_str;

/// What Hive, Spark and Arrow call the folder of the rows that have no value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// A column's name, and its value in all of a file's rows.
pub(super) struct Partition {
    pub column: String,
    pub value: Option<String>,
}

/// Those of the folders that `file` is directly in, the outermost first.
pub(super) fn of(file: &Path) -> Vec<Partition> {
    let mut all: Vec<_> = file.ancestors().skip(1).map_while(|folder| parse(folder.file_name()?)).collect();
    all.reverse();
    all
}

/// The folder of the table that `folder` is a partition of, or else itself.
pub(super) fn root(folder: &Path) -> &Path {
    folder.ancestors().find(|own| own.file_name().and_then(parse).is_none()).unwrap_or(folder)
}

/// By name, except that `day=2` comes before `day=10`.
pub(super) fn order(one: &Path, other: &Path) -> Ordering {
    fn key(name: &OsStr) -> (Option<i64>, &OsStr) {
        (parse(name).and_then(|partition| partition.value?.parse().ok()), name)
    }
    one.iter().map(key).cmp(other.iter().map(key))
}

fn parse(name: &OsStr) -> Option<Partition> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (column, value) = name.to_str()?.split_once('=').filter(|(column, _)| !column.is_empty())?;
    Some(Partition { column: decode(column), value: (value != NO_VALUE).then(|| decode(value)) })
}
