//! CSV and its kin: a header, then rows parted by commas, semicolons, tabs or bars.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Key;

use super::records::{self, Dialect, Ending, Position};
use super::splitter::Splitter;
use super::{Line, filled_lines};
use crate::mapping::XES_NAMES;
use crate::{Options, Table, spreadsheet};

/// In rising order of preference, where two split the header equally well.
const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];

/// How far down a header is looked for, under a title.
const TITLE_LINES: usize = 20;

/// The names by which a log's header is known.
pub(super) fn keys(options: &Options) -> Vec<&str> {
    let has_constant = options.constants.iter().any(|(field, _)| field == "action");
    let others = ["object", "actor", "time"].map(|field| options.source(field)).into_iter().filter(|_| has_constant);
    let sources = [options.source("action"), options.source("text")];
    // The verb may be inside a cell.
    let holders = sources.into_iter().flat_map(|source| source.match_indices('.').map(|(dot, _)| &source[..dot]));
    ["action", "text", XES_NAMES[0].1].into_iter().chain(sources).chain(holders).chain(others).collect()
}

pub(super) fn has_header(text: &str, options: &Options) -> bool {
    Header::find(text, &keys(options)).is_some()
}

/// Reads the table whose header has one of `keys`, and says whether there is one.
pub(super) fn read(text: &str, keys: &[&str], table: &mut Table, diagnostics: &mut Vec<Diagnostic>) -> bool {
    let Some(header) = Header::find(text, keys) else { return false };
    if let Some(dialect) = header.add_columns(text, table, diagnostics) {
        let start = Position { byte: header.line.span.end + 1, line: header.line.number + 1 };
        records::read(text, start, Ending::File, &dialect, table, diagnostics);
    }
    true
}

/// Gives `table` the columns of the log that starts with `text`. Returns how to read its rows, and the number of lines
/// before them.
pub(super) fn read_header(
    text: &str,
    options: &Options,
    table: &mut Table,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Dialect, usize)> {
    let header = Header::find(text, &keys(options))?;
    Some((header.add_columns(text, table, diagnostics)?, header.line.number))
}

/// The bytes of a log's header and of each repeat of it, and its separator.
pub(super) fn headers(text: &str, options: &Options) -> Option<(Vec<Range<usize>>, u8)> {
    let header = Header::find(text, &keys(options))?;
    let repeats = filled_lines(text).filter(|line| {
        line.span == header.line.span
            || header.names.len() > 1 && line.text.trim_start_matches('\u{feff}') == header.line.text
    });
    Some((repeats.map(|line| line.span).collect(), header.separator))
}

/// If `line` is a header: its separator, and a table with its columns.
pub(super) fn layout(line: &str, options: &Options) -> Option<(u8, Table)> {
    let (header, mut table) = (Header::find(line, &keys(options))?, Table::new(""));
    header.add_columns(line, &mut table, &mut Vec::new())?;
    Some((header.separator, table))
}

/// Whether text of unknown format has a header, or at least starts with a line that has separators and no spaces.
pub(super) fn looks_like_table(text: &str, options: &Options) -> bool {
    let separated = |line: Line| line.text.contains([',', ';']) && !line.text.contains(' ');
    has_header(text, options) || filled_lines(text).next().is_some_and(separated)
}

struct Header<'a> {
    line: Line<'a>,
    separator: u8,
    names: Vec<String>,
}

impl<'a> Header<'a> {
    /// The first line with one of `keys` for a cell.
    fn find(text: &'a str, keys: &[&str]) -> Option<Self> {
        let is_header =
            |names: &[String]| names.iter().any(|name| keys.iter().any(|known| Key::of(name) == Key::of(known)));
        filled_lines(text).take(TITLE_LINES).find_map(|line| {
            let (separator, names) =
                splits(line.text).filter(|(_, names)| is_header(names)).max_by_key(|(_, names)| names.len())?;
            Some(Self { line, separator, names })
        })
    }

    /// `None` if its names cannot be a table's columns.
    fn add_columns(&self, text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) -> Option<Dialect> {
        let file = table.file().to_owned();
        let is_title =
            |line: &Line| !line.text.to_ascii_lowercase().contains("sep=") && line.text.contains(char::is_alphanumeric);
        if let Some(title) = filled_lines(&text[..self.line.span.start]).find(is_title) {
            let warning =
                Diagnostic::warning(format!("skipped what stands above the header on line {}", self.line.number));
            diagnostics.push(warning.at(Place::line(&file, title.number, title.text)));
        }
        let names = &self.names;
        let width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        for (index, name) in names[..width].iter().enumerate() {
            let name =
                if name.is_empty() { format!("column_{}", index + 1) } else { spreadsheet::restore(name).to_owned() };
            if table.add_column(&name) != index {
                if table.overflow().is_none() {
                    let error = Diagnostic::error(format!("two columns are named `{name}`"));
                    let place = Place::line(&file, self.line.number, self.line.text);
                    diagnostics.push(error.at(place).hint("rename one; case does not tell names apart"));
                }
                return None;
            }
        }
        table.end_header();
        Some(Dialect {
            separator: self.separator,
            width,
            session: table.column("session"),
            header: self.line.text.to_owned(),
        })
    }
}

/// A line's cells under each separator.
fn splits(line: &str) -> impl Iterator<Item = (u8, Vec<String>)> {
    SEPARATORS.into_iter().map(|separator| {
        (
            separator,
            Splitter::new(separator)
                .split(line.trim_start_matches('\u{feff}'))
                .cells()
                .map(|cell| cell.trim().to_owned())
                .collect(),
        )
    })
}

/// The error for a table with no column of verbs. The line with the most cells is taken for its header.
pub(super) fn missing_header(file: &str, text: &str, options: &Options) -> Option<Diagnostic> {
    let widest = |line: Line| {
        Some((
            splits(line.text).map(|(_, names)| names).max_by_key(Vec::len)?,
            Place::line(file, line.number, line.text),
        ))
    };
    let (names, place) = filled_lines(text)
        .take(TITLE_LINES)
        .filter_map(widest)
        .min_by_key(|(names, _)| std::cmp::Reverse(names.len()))?;
    Some(options.no_action(names.iter().map(String::as_str)).at(place))
}
