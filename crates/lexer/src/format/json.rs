//! JSON Lines, and JSON documents that hold a list of objects. An object's keys are the columns, and nested objects
//! give columns such as `pos.x`.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Interrupt, Place};
use behaviorc_events::{Key, Name};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};

use super::{FlatObject, filled_lines};
use crate::{Options, Table};

const HINT: &str =
    r#"write one object a line, such as {"time": 1.5, "actor": "ann", "action": "jump"}, or a list of them"#;

type Object = Map<String, Value>;

/// Whether `text` is to be read as a whole, and not a line at a time.
pub(super) fn is_document(text: &str) -> bool {
    let mut lines = filled_lines(text).map(|line| line.text.trim());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next());
    first.starts_with('[')
        || first.ends_with(['{', '['])
        || second.is_none() && first.contains('[')
        || first.ends_with(',') && second.is_some_and(|line| line.starts_with('"'))
}

pub(super) fn read(text: &str, options: &Options, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
    let is_document = is_document(text);
    let mut reader = Reader { text, options, table, diagnostics, line: 1, counted_to: 0 };
    if !is_document {
        return filled_lines(text).for_each(|line| reader.row(line.span, &Object::new()));
    }
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        match value {
            Ok(value) => reader.document(value),
            Err(error) => {
                return reader.diagnostics.push(malformed("this is not JSON", &error, reader.table.file(), text));
            }
        }
    }
}

/// The bytes of `text` that `value` was parsed from.
pub(super) fn span_in(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}

/// The diagnostic for an `error` in `text`.
fn malformed(lead: &str, error: &serde_json::Error, file: &str, text: &str) -> Diagnostic {
    let lines_before: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let (at, cause) = (lines_before + error.column().saturating_sub(1), error.to_string());
    let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
    Diagnostic::error(format!("{lead}: {cause}")).at(Place::in_text(file, text, at..at + 1)).hint(HINT)
}

struct Reader<'a> {
    text: &'a str,
    options: &'a Options,
    table: &'a mut Table,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// The number of the line that holds the byte `counted_to`.
    line: usize,
    counted_to: usize,
}

impl Reader<'_> {
    fn span(&self, value: &RawValue) -> Range<usize> {
        span_in(self.text, value)
    }

    /// A list of rows; or an object that wraps one such list, whose other members every row shares; or one row.
    fn document(&mut self, value: &RawValue) {
        let list = |value| serde_json::from_str::<Vec<&RawValue>>(RawValue::get(value)).ok();
        if let Some(rows) = list(value) {
            return rows.into_iter().for_each(|row| self.row(self.span(row), &Object::new()));
        }
        let members: indexmap::IndexMap<String, &RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
        let verbs = Key::of(self.options.source("action").split('.').next().unwrap_or_default());
        let has_verb = |value: &RawValue| {
            serde_json::from_str::<Object>(value.get())
                .is_ok_and(|object| object.keys().any(|key| Key::of(key) == verbs))
        };
        let mut lists: Vec<_> = members
            .iter()
            .filter_map(|(key, &value)| {
                Some((key, list(value).filter(|rows| rows.first().is_some_and(|row| row.get().starts_with('{')))?))
            })
            .collect();
        if lists.len() > 1 {
            lists.retain(|(_, rows)| rows.iter().any(|row| has_verb(row)));
        }
        match &lists[..] {
            [(wrapped, rows)] if members.keys().all(|key| Key::of(key) != verbs) => {
                let others = members.iter().filter(|(key, value)| key != wrapped && !value.get().starts_with('['));
                let shared: Object = others
                    .filter_map(|(key, value)| Some((key.clone(), serde_json::from_str(value.get()).ok()?)))
                    .collect();
                rows.iter().for_each(|row| self.row(self.span(row), &shared));
            }
            _ => self.row(self.span(value), &Object::new()),
        }
    }

    fn row(&mut self, span: Range<usize>, shared: &Object) {
        Interrupt::check();
        self.line += self.text.as_bytes()[self.counted_to..span.start].iter().filter(|&&byte| byte == b'\n').count();
        self.counted_to = span.start;
        let (row, json) = (self.table.row_count(), &self.text[span.clone()]);
        self.table.add_row(self.line, span);
        if shared.is_empty() && self.add_flat(json) {
            return;
        }
        let error = match serde_json::from_str::<Object>(json) {
            Ok(object) => {
                let inherited = shared.iter().filter(|(key, _)| !object.contains_key(*key));
                object.iter().chain(inherited).for_each(|(key, value)| self.cell(key.trim(), value));
                let mut columns: Vec<usize> = self.table.cells(row).map(|(column, _)| column).collect();
                columns.sort_unstable();
                let Some(twice) = columns.windows(2).find(|pair| pair[0] == pair[1]) else { return };
                let error = Diagnostic::error(format!("two keys are named `{}`", self.table.columns()[twice[0]]));
                error.at(self.table.place(self.text, row, None)).hint("rename one; case does not tell names apart")
            }
            Err(error) => {
                self.table.add_unread(json);
                let mut error = malformed("this row is not a JSON object", &error, self.table.file(), json);
                error.place.iter_mut().for_each(|place| place.line += self.line - 1);
                error
            }
        };
        self.table.refuse_last();
        self.diagnostics.push(error);
    }

    /// Fills the last row, if `json` is a flat object whose keys all differ.
    fn add_flat(&mut self, json: &str) -> bool {
        let Some(object) = FlatObject::read(json) else { return false };
        let mut columns = Vec::with_capacity(object.members().len());
        for (key, _) in object.members() {
            let column = self.table.add_column(key);
            if columns.contains(&column) {
                return false;
            }
            columns.push(column);
        }
        for (column, (_, cell)) in columns.into_iter().zip(object.members()) {
            self.table.add_cell(column, cell);
        }
        true
    }

    /// A list is one cell, unless a column is mapped from inside it, as `targets.0` is. `serde_json` bounds the depth.
    fn cell(&mut self, column: &str, value: &Value) {
        let options = self.options;
        let is_opened = || {
            let mut sources = options.mappings().flat_map(|(_, columns)| columns);
            sources.any(|source| path_inside(column, source).is_some_and(starts_with_place))
        };
        let is_wanted_whole = || {
            let is_of_all =
                |name: &Name| path_inside(column, name.as_str()).is_some_and(|path| !starts_with_place(path));
            options.tested.iter().any(|name| name.key() == Key::of(column) || is_of_all(name))
        };
        match value {
            Value::Null => self.table.add_named(column, ""),
            Value::String(text) => self.table.add_named(column, text.trim()),
            Value::Object(inner) => {
                inner.iter().for_each(|(key, value)| self.cell(&format!("{column}.{}", key.trim()), value))
            }
            Value::Array(items) if is_opened() => {
                items.iter().enumerate().for_each(|(at, item)| self.cell(&format!("{column}.{at}"), item));
                if is_wanted_whole() {
                    self.table.add_named(column, &value.to_string());
                }
            }
            other => self.table.add_named(column, &other.to_string()),
        }
    }
}

/// What follows `column` and a dot in `name`.
fn path_inside<'a>(column: &str, name: &'a str) -> Option<&'a str> {
    let (start, rest) = name.split_at_checked(column.len())?;
    rest.strip_prefix('.').filter(|_| Key::of(start) == Key::of(column))
}

fn starts_with_place(path: &str) -> bool {
    path.starts_with(|first: char| first.is_ascii_digit())
}
