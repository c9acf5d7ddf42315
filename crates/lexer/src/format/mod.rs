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
mod plan;
mod records;
mod splitter;
mod tidy;
mod xes;

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;

pub use self::edit::Editor;
pub(crate) use self::flat::FlatObject;
pub(crate) use self::head::{Head, length_of_lines};
pub use self::parts::{Part, Survey};
use self::patterns::Patterns;
pub(crate) use self::records::Ending;
use crate::mapping::Mapped;
use crate::{Log, Options, Table, decode, limits};

/// The endings by which a file in a folder is known for a log, before any `.gz`.
pub const EXTENSIONS: [&str; 8] = ["log", "csv", "tsv", "jsonl", "ndjson", "json", "xes", "plan"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Lines,
    /// A game's own text.
    Patterns,
    Delimited,
    Json,
    Xes,
    Plan,
}

impl Format {
    fn of(file: &str, text: &str, options: &Options) -> Self {
        let format = Self::by_look(file, text, options);
        if options.lines.is_empty() {
            return format;
        }
        let patterns = Patterns::new(options);
        let is_own_text = match format {
            // A server may print a great deal before its first event.
            Self::Lines => patterns.suit(text) || patterns.match_anywhere(text) && !is_sound_log(text),
            Self::Delimited => !delimited::has_header(text, options) && patterns.suit(text),
            _ => false,
        };
        if is_own_text { Self::Patterns } else { format }
    }

    /// The format that the content or, failing that, the file's ending shows.
    fn by_look(file: &str, text: &str, options: &Options) -> Self {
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
            Some("plan") => Self::Plan,
            _ if options.lines.is_empty() && plan::looks_like_plan(text) => Self::Plan,
            _ if delimited::looks_like_table(text, options) => Self::Delimited,
            _ => Self::Lines,
        }
    }
}

fn is_sound_log(text: &str) -> bool {
    let mut table = Table::new("");
    lines::read(text, &mut table, &mut Vec::new());
    !is_mostly_refused(&table)
}

impl Log {
    /// Reads the contents of `file`, in whichever format they are.
    pub fn read(file: &str, bytes: &[u8], options: &Options) -> Self {
        let (mut table, mut diagnostics) = (Table::new(file), Vec::new());
        let bytes = gzip::unpack(file, bytes).map_err(|error| diagnostics.push(*error)).unwrap_or_default();
        let text = decode(file, &bytes, &mut diagnostics).unwrap_or_default();
        drop(bytes);
        match fill(&text, options, &mut table, &mut diagnostics) {
            // A line of text has only the fields that it gives, so its log need not have all that are mapped.
            Ok(Format::Lines | Format::Patterns | Format::Plan) => {
                let mapped = options.apply(&table);
                Self::of_mapped(table, mapped, &text, options, diagnostics)
            }
            Ok(Format::Delimited | Format::Json | Format::Xes) => Self::of_table(table, &text, options, diagnostics),
            Err(error) => Self::refused(file, *error),
        }
    }

    /// The log of a file of which nothing can be used.
    pub fn refused(file: &str, error: Diagnostic) -> Self {
        Self { table: Table::new(file), diagnostics: vec![error], ..Self::default() }
    }

    /// The log of a `table` that should have every column that is mapped. Its rows point into `text`.
    pub(crate) fn of_table(table: Table, text: &str, options: &Options, mut diagnostics: Vec<Diagnostic>) -> Self {
        let mapped = options.apply(&table);
        match check(&table, mapped.as_ref(), options, &mut diagnostics) {
            Ok(()) => Self::of_mapped(table, mapped, text, options, diagnostics),
            Err(error) => Self::refused(table.file(), *error),
        }
    }

    fn of_mapped(
        table: Table,
        mapped: Option<Mapped>,
        text: &str,
        options: &Options,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        if mapped.as_ref().is_some_and(|mapped| mapped.is_format_unused) {
            diagnostics.extend(unused_format(table.file()));
        }
        let (mapped, misfits) = mapped.map(|Mapped { table, misfits, .. }| (table, misfits)).unzip();
        Self::new(table, mapped, misfits.unwrap_or_default(), text, options, diagnostics)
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

/// Returns the format that it was read in. An error is one that leaves nothing of the file to use.
fn fill(
    text: &str,
    options: &Options,
    table: &mut Table,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Format, Box<Diagnostic>> {
    if let Some(mistake) = options.mistakes().into_iter().next() {
        return Err(mistake.into());
    }
    let file = table.file().to_owned();
    let format = Format::of(&file, text, options);
    let is_document = format == Format::Xes || format == Format::Json && json::is_document(text);
    if !is_document
        && text.len() > limits::LINE
        && let Some(line) = filled_lines(text).find(|line| line.text.len() > limits::LINE)
    {
        return Err(too_long(&file, line.number));
    }
    match format {
        Format::Patterns => Patterns::new(options).read(text, table, diagnostics),
        Format::Lines if options.lines.is_empty() || file.ends_with(".test") => lines::read(text, table, diagnostics),
        Format::Lines => read_unmatched(text, table, diagnostics)?,
        Format::Json => json::read(text, options, table, diagnostics),
        Format::Xes => xes::read(text, table, diagnostics),
        Format::Plan => plan::read(text, table, diagnostics),
        Format::Delimited if delimited::read(text, &delimited::keys(options), table, diagnostics) => {}
        Format::Delimited => {
            return delimited::missing_header(&file, text, options).map_or(Ok(format), |error| Err(error.into()));
        }
    }
    if let Some(row) = table.overflow() {
        let error = Diagnostic::error(format!("this log has more than {} columns", limits::COLUMNS))
            .at(row.map_or(Place::file(&file), |row| table.place(text, row, None)));
        return Err(error.hint("if keys hold identities or numbers, make those values").into());
    }
    Ok(format)
}

/// Reads, as the `.log` format, text that none of the pack's patterns matches. Most likely one was meant to.
fn read_unmatched(text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) -> Result<(), Box<Diagnostic>> {
    const CAUSE: &str = "none of the pack's [[lines]] patterns makes a row of any line";
    let Some(first) = filled_lines(text).next() else { return Ok(()) };
    let place = Place::line(table.file(), first.number, first.text);
    let hint = "compare the patterns in pack.toml with this line";
    lines::read(text, table, diagnostics);
    if is_mostly_refused(table) {
        return Err(Diagnostic::error(CAUSE).at(place).hint(hint).into());
    }
    diagnostics.push(
        Diagnostic::warning(format!("{CAUSE}, so it was read as behaviorc's `.log` format")).at(place).hint(hint),
    );
    Ok(())
}

fn is_mostly_refused(table: &Table) -> bool {
    2 * (0..table.row_count()).filter(|&row| table.is_refused(row)).count() > table.row_count()
}

/// Adds what is wrong with the columns of a table, or returns it if that leaves nothing to use.
fn check(
    table: &Table,
    mapped: Option<&Mapped>,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<(), Box<Diagnostic>> {
    if (0..table.row_count()).all(|row| table.is_refused(row)) {
        return Ok(());
    }
    let members: Vec<Name> = mapped.iter().flat_map(|mapped| mapped.members()).cloned().collect();
    let standard = mapped.map_or(table, |mapped| &mapped.table);
    for problem in options.check(table, &members).into_iter().chain(options.check_rows(table, standard)) {
        if problem.is_error() {
            return Err(problem.into());
        }
        diagnostics.push(problem);
    }
    Ok(())
}

/// The warning that the times of `file` do not fit the format, unless it is one of behaviorc's own.
pub(crate) fn unused_format(file: &str) -> Option<Diagnostic> {
    if [".log", ".test"].iter().any(|ending| file.ends_with(ending)) {
        return None;
    }
    let warning =
        Diagnostic::warning("these times do not have the format that was given, so they were read as seconds");
    Some(warning.at(Place::file(file)).hint("check the format, or give `--time s`"))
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
