//! The file formats, each read into a [`Table`].

mod delimited;
mod edit;
mod flat;
pub(crate) mod gzip;
mod head;
mod json;
mod lines;
mod marks;
mod parts;
mod patterns;
mod records;
mod splitter;
mod tidy;
mod xes;

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};

pub use self::edit::Editor;
pub(crate) use self::flat::FlatObject;
pub(crate) use self::head::{Head, length_of_lines};
pub use self::parts::{Part, Survey};
use self::patterns::Patterns;
pub(crate) use self::records::Ending;
use crate::{Log, Options, Table, decode, limits};

/// The endings by which a file in a folder is known for a log, before any `.gz`.
pub const EXTENSIONS: [&str; 7] = ["log", "csv", "tsv", "jsonl", "ndjson", "json", "xes"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Lines,
    Delimited,
    Json,
    Xes,
}

impl Format {
    /// The format that the content or, failing that, the file's ending shows.
    fn of(file: &str, text: &str, options: &Options) -> Self {
        let name = file.to_ascii_lowercase();
        let start = text.trim_start();
        match name.trim_end_matches(".gz").rsplit_once('.').map(|(_, ending)| ending) {
            _ if start.starts_with('{')
                || start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{')) =>
            {
                Self::Json
            }
            _ if ["<?xml", "<log", "<!--"].iter().any(|opening| start.starts_with(opening)) => Self::Xes,
            Some("jsonl" | "ndjson" | "json") => Self::Json,
            Some("xes") => Self::Xes,
            Some("csv" | "tsv") => Self::Delimited,
            Some("log") => Self::Lines,
            _ if delimited::looks_like_table(text, options) => Self::Delimited,
            _ => Self::Lines,
        }
    }
}

impl Log {
    /// Reads the contents of `file`, in whichever format they are.
    pub fn read(file: &str, bytes: &[u8], options: &Options) -> Self {
        let (mut table, mut diagnostics) = (Table::new(file), Vec::new());
        let bytes = gzip::unpack(file, bytes).map_err(|error| diagnostics.push(*error)).unwrap_or_default();
        let text = decode(file, &bytes, &mut diagnostics).unwrap_or_default();
        drop(bytes);
        if let Err(error) = fill(&text, options, &mut table, &mut diagnostics) {
            return Self { table: Table::new(file), diagnostics: vec![*error], ..Self::default() };
        }
        Self::new(table, &text, options, diagnostics)
    }

    /// The text that the rows of `bytes` were read from, to point into.
    pub fn text(bytes: &[u8]) -> String {
        decode("", &gzip::unpack("", bytes).unwrap_or_default(), &mut Vec::new()).unwrap_or_default()
    }
}

/// Reads one line of JSON, as line `number` of the stream `name`.
pub(crate) fn read_json_line(name: &str, line: &str, number: usize, options: &Options) -> (Table, Vec<Diagnostic>) {
    let (mut table, mut diagnostics) = (Table::new(name), Vec::new());
    json::read(line, options, &mut table, &mut diagnostics);
    table.shift(0, number - 1, &mut diagnostics);
    (table, diagnostics)
}

impl Table {
    /// Reads a table that is no log, and is known by its having `column`.
    pub fn with_column(file: &str, text: &str, column: &str, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut table = Self::new(file);
        if !delimited::read(text, &[column], &mut table, diagnostics) {
            diagnostics.push(
                Diagnostic::error(format!("this table has no `{column}` column"))
                    .at(Place::file(file))
                    .hint("its first row must name its columns"),
            );
        }
        table
    }
}

/// An error is one that leaves nothing of the file to use.
fn fill(
    text: &str,
    options: &Options,
    table: &mut Table,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(), Box<Diagnostic>> {
    let (file, patterns) = (table.file().to_owned(), Patterns::new(&options.lines)?);
    let format = Format::of(&file, text, options);
    let is_document = format == Format::Xes || format == Format::Json && json::is_document(text);
    if !is_document
        && text.len() > limits::LINE
        && let Some(line) = filled_lines(text).find(|line| line.text.len() > limits::LINE)
    {
        return Err(too_long(&file, line.number));
    }
    match format {
        Format::Lines if patterns.suit(text) => patterns.read(text, table, diagnostics),
        Format::Lines => lines::read(text, table, diagnostics),
        Format::Json => json::read(text, options, table, diagnostics),
        Format::Xes => xes::read(text, table, diagnostics),
        Format::Delimited if delimited::read(text, &delimited::keys(options), table, diagnostics) => {}
        Format::Delimited => {
            return delimited::missing_header(&file, text, options).map_or(Ok(()), |error| Err(error.into()));
        }
    }
    if let Some(row) = table.overflow() {
        let error = Diagnostic::error(format!("this log has more than {} columns", limits::COLUMNS))
            .at(row.map_or(Place::file(&file), |row| table.place(text, row, None)));
        return Err(error.hint("if keys hold identities or numbers, make those values").into());
    }
    let is_read = (0..table.row_count()).any(|row| !table.is_refused(row));
    for problem in options.check(table).into_iter().filter(|_| is_read && format != Format::Lines) {
        if problem.is_error() {
            return Err(problem.into());
        }
        diagnostics.push(problem);
    }
    Ok(())
}

/// The error for a line past the limit.
pub fn too_long(file: &str, line: usize) -> Box<Diagnostic> {
    let error = Diagnostic::error(format!("this line is longer than {} MiB", limits::LINE >> 20))
        .at(Place::line(file, line, ""));
    error.hint("a log has one event on each line; check that the file has line ends").into()
}

/// A line that is not blank.
struct Line<'a> {
    number: usize,
    span: Range<usize>,
    text: &'a str,
}

fn filled_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    text.split('\n').zip(1..).filter_map(move |(text, number)| {
        let span = start..start + text.len();
        start = span.end + 1;
        (!text.trim().is_empty()).then_some(Line { number, span, text })
    })
}
