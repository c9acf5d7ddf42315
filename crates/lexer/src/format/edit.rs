//! Changes some cells of a log, and leaves every other byte of its file as it was.

use std::collections::BTreeMap;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use serde_json::Value;
use serde_json::value::RawValue;

use super::splitter::Splitter;
use super::{Format, delimited, json, lines};
use crate::{Options, Table, spreadsheet, text};

/// The text of one file, ready to edit.
pub struct Editor<'a> {
    table: &'a Table,
    options: &'a Options,
    format: Format,
    encoding: &'static Encoding,
    mark: &'a [u8],
    /// The text as the file has it, and as the table was read from it: with `\n` for every line end.
    raw: String,
    text: String,
}

type Splice = (Range<usize>, String);

impl<'a> Editor<'a> {
    /// An editor of `bytes`, from which `table` was read; or why they cannot be edited.
    pub fn new(bytes: &'a [u8], table: &'a Table, options: &'a Options) -> Result<Self, &'static str> {
        let (encoding, mark) = text::encoding_of(bytes);
        let raw = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
        let text = raw.replace("\r\n", "\n").replace('\r', "\n");
        match Format::of(table.file(), &text, options) {
            _ if bytes.starts_with(&[0x1f, 0x8b]) => Err("it is compressed"),
            Format::Patterns => Err("it is read by line patterns"),
            Format::Xes => Err("it is XES"),
            Format::Plan => Err("it is a plan"),
            format => Ok(Self { table, options, format, encoding, mark: &bytes[..mark], raw, text }),
        }
    }

    /// The file with these `cells`: for each row, each field and its new value. A field that the file lacks is added.
    pub fn with(&self, cells: &BTreeMap<usize, Vec<(&str, String)>>) -> Result<Vec<u8>, String> {
        let column = |field: &str| {
            let wanted = self.options.label_column(field)?;
            // A log that lacks the mapped column has its acts, if any, under their own name.
            let is_own = field != "task" && self.table.column(wanted).is_none() && self.table.column(field).is_some();
            let is_read = self.options.is_mapped(field);
            Ok::<_, String>(if is_own && !is_read { field } else { wanted }.to_owned())
        };
        let mut named = BTreeMap::<usize, Vec<(String, &str)>>::new();
        for (&row, (field, value)) in cells.iter().flat_map(|(row, cells)| cells.iter().map(move |cell| (row, cell))) {
            named.entry(row).or_default().push((column(field)?, value));
        }
        let cells = named;
        let mut splices = match self.format {
            Format::Delimited => self.in_table(&cells).ok_or("its header cannot be found")?,
            _ => cells.iter().map(|(&row, cells)| self.in_row(row, cells)).collect(),
        };
        splices.sort_by_key(|(span, _)| span.start);
        let (mut edited, mut raw, mut at) = (String::new(), self.raw.as_str(), 0);
        // Takes as much of the raw text as spells the next `length` bytes of the plain one.
        let mut take = |length: usize| {
            let end =
                (0..length).fold(0, |end, _| end + if raw.as_bytes()[end..].starts_with(b"\r\n") { 2 } else { 1 });
            let (taken, rest) = raw.split_at(end);
            raw = rest;
            taken
        };
        for (span, new) in splices {
            edited += take(span.start - at);
            take(span.len());
            edited += &new;
            at = span.end;
        }
        edited += take(self.text.len() - at);
        self.encode(&edited).map(|bytes| [self.mark, &bytes].concat())
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        match self.encoding.encode(text) {
            _ if self.encoding == UTF_16LE => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            _ if self.encoding == UTF_16BE => Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            (_, _, true) => Err(format!("a label has a character that its encoding, {}, lacks", self.encoding.name())),
            (bytes, ..) => Ok(bytes.into_owned()),
        }
    }

    /// A row's bytes, without its line end.
    fn span(&self, row: usize) -> Range<usize> {
        let span = self.table.source(row);
        span.start..span.start + self.text[span].trim_end_matches('\n').len()
    }

    fn in_row(&self, row: usize, cells: &[(String, &str)]) -> Splice {
        let span = self.span(row);
        let set = if self.format == Format::Json { with_member } else { lines::with_attribute };
        let new =
            cells.iter().fold(self.text[span.clone()].to_owned(), |text, (column, value)| set(&text, column, value));
        // Only what differs is replaced, so that a row of several lines keeps its own line ends.
        let old = &self.text[span.clone()];
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum::<usize>()
        };
        let head = same(&mut old.chars().zip(new.chars()));
        let tail = same(&mut old[head..].chars().rev().zip(new[head..].chars().rev()));
        let line_end = if self.raw.contains("\r\n") { "\r\n" } else { "\n" };
        (span.start + head..span.end - tail, new[head..new.len() - tail].replace('\n', line_end))
    }

    fn in_table(&self, cells: &BTreeMap<usize, Vec<(String, &str)>>) -> Option<Vec<Splice>> {
        let (headers, separator) = delimited::headers(&self.text, self.options)?;
        let mut splitter = Splitter::new(separator);
        let own = splitter.split(&self.text[headers.first()?.clone()]).cells().len();
        let added: indexmap::IndexSet<&str> = cells
            .values()
            .flatten()
            .map(|(column, _)| column.as_str())
            .filter(|column| self.table.column(column).is_none())
            .collect();
        let (mark, width) = (char::from(separator), own + added.len());
        let quoted = |value: &str| match spreadsheet::protect(value) {
            value if value.contains([mark, '"', '\n']) => format!("\"{}\"", value.replace('"', "\"\"")),
            value => value.into_owned(),
        };
        let mut splices: Vec<Splice> = headers
            .iter()
            .map(|header| (header.end..header.end, added.iter().map(|name| format!("{mark}{name}")).collect()))
            .collect();
        for row in (0..self.table.row_count())
            .filter(|&row| !self.table.is_refused(row) && (!added.is_empty() || cells.contains_key(&row)))
        {
            let span = self.span(row);
            let present: Vec<Range<usize>> = splitter.split(&self.text[span.clone()]).spans().collect();
            let mut missing = vec![String::new(); width.saturating_sub(present.len())];
            for (column, value) in cells.get(&row).into_iter().flatten() {
                let at = self.table.column(column).or(added.get_index_of(column.as_str()).map(|at| own + at))?;
                match present.get(at) {
                    Some(cell) => splices.push((span.start + cell.start..span.start + cell.end, quoted(value))),
                    None => *missing.get_mut(at - present.len())? = quoted(value),
                }
            }
            splices.push((span.end..span.end, missing.iter().map(|cell| format!("{mark}{cell}")).collect()));
        }
        Some(splices)
    }
}

/// A JSON `object` with the member at the path `column` set to `value`.
fn with_member(object: &str, column: &str, value: &str) -> String {
    let members: indexmap::IndexMap<String, &RawValue> = serde_json::from_str(object).unwrap_or_default();
    let member = |name: &str| {
        members
            .iter()
            .find(|(key, _)| key.trim().eq_ignore_ascii_case(name))
            .map(|(_, value)| json::span_in(object, value))
    };
    let nested = column
        .split_once('.')
        .and_then(|(outer, inner)| Some((member(outer).filter(|span| object[span.clone()].starts_with('{'))?, inner)));
    let (span, new) = match (member(column), nested) {
        (Some(span), _) => (span, Value::from(value).to_string()),
        (None, Some((span, inner))) => (span.clone(), with_member(&object[span], inner, value)),
        (None, None) => {
            let end = object.trim_end().strip_suffix('}').map_or(object.len(), |inside| inside.trim_end().len());
            let (comma, colon) = if object.contains("\": ") { (", ", ": ") } else { (",", ":") };
            (
                end..end,
                format!(
                    "{}{}{colon}{}",
                    if members.is_empty() { "" } else { comma },
                    Value::from(column),
                    Value::from(value)
                ),
            )
        }
    };
    [&object[..span.start], &new, &object[span.end..]].concat()
}
