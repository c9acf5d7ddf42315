//! CSV and its kin: a header, then rows parted by commas, semicolons, tabs or bars.

use std::io::Cursor;
use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::{Key, number};
use csv::StringRecord;

use super::{Line, filled_lines};
use crate::text::trim;
use crate::{Options, Table, spreadsheet};

/// In rising order of preference, where two split the header equally well.
const SEPARATORS: [u8; 4] = [b'|', b'\t', b';', b','];

/// How far down a header is looked for, under a title.
const TITLE_LINES: usize = 20;

/// The names by which a log's header is known.
pub(super) fn keys(options: &Options) -> Vec<&str> {
    let has_constant = options.constants.iter().any(|(field, _)| field == "action");
    let others = ["object", "actor", "time"].map(|field| options.source(field)).into_iter().filter(|_| has_constant);
    ["action", "text", options.source("action"), options.source("text")].into_iter().chain(others).collect()
}

/// Reads the table whose header has one of `keys`, and says whether there is one.
pub(super) fn read(text: &str, keys: &[&str], table: &mut Table, diagnostics: &mut Vec<Diagnostic>) -> bool {
    let Some(header) = Header::find(text, keys) else { return false };
    let file = table.file().to_owned();
    let is_title =
        |line: &Line| !line.text.to_ascii_lowercase().contains("sep=") && line.text.contains(char::is_alphanumeric);
    if let Some(title) = filled_lines(&text[..header.line.span.start]).find(is_title) {
        let warning =
            Diagnostic::warning(format!("skipped what stands above the header on line {}", header.line.number));
        diagnostics.push(warning.at(Place::line(&file, title.number, title.text)));
    }
    let named = header
        .names
        .iter()
        .collect::<Vec<_>>()
        .iter()
        .rposition(|name| !name.trim().is_empty())
        .map_or(0, |last| last + 1);
    for (index, name) in header.names.iter().take(named).map(str::trim).enumerate() {
        let name =
            if name.is_empty() { format!("column_{}", index + 1) } else { spreadsheet::restore(name).to_owned() };
        if table.add_column(&name) != index {
            if table.overflow().is_some() {
                return true;
            }
            let error = Diagnostic::error(format!("two columns are named `{name}`"));
            let place = Place::line(&file, header.line.number, header.line.text);
            diagnostics.push(error.at(place).hint("rename one; case does not tell names apart"));
            return true;
        }
    }
    table.reserve(text.len());
    let (at, line) = (header.line.span.end + 1, header.line.number + 1);
    Rows { text, header: &header, width: named, at, line, table, diagnostics }.read();
    true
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

/// If `line` is a header that has a session column: its separator, that column, and the time column.
pub(super) fn layout(line: &str, options: &Options) -> Option<(u8, usize, Option<usize>)> {
    let Header { separator, names, .. } = Header::find(line, &keys(options))?;
    let column = |field| {
        [options.source(field), field]
            .into_iter()
            .find_map(|wanted| names.iter().position(|name| Key::of(name.trim()) == Key::of(wanted)))
    };
    Some((separator, column("session")?, column("time")))
}

/// The bytes of each cell of one record, quotes included.
pub(super) fn cell_spans(record: &str, separator: u8) -> impl Iterator<Item = Range<usize>> {
    let has_quotes =
        memchr::memchr(b'"', record.as_bytes()).is_some() && Quoting::of(record, separator) == Quoting::Proper;
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let (start, mut inside) = (next?, false);
        let is_quoted = has_quotes && record[start..].starts_with('"');
        let end = record.as_bytes()[start..].iter().position(|&byte| {
            inside ^= is_quoted && byte == b'"';
            byte == separator && !inside
        });
        next = end.map(|end| start + end + 1);
        Some(start..end.map_or(record.len(), |end| start + end))
    })
}

/// Whether text of unknown format has a header, or at least starts with a line that has separators and no spaces.
pub(super) fn looks_like_table(text: &str, options: &Options) -> bool {
    let separated = |line: Line| line.text.contains([',', ';']) && !line.text.contains(' ');
    Header::find(text, &keys(options)).is_some() || filled_lines(text).next().is_some_and(separated)
}

struct Header<'a> {
    line: Line<'a>,
    separator: u8,
    names: StringRecord,
}

impl<'a> Header<'a> {
    /// The first line with one of `keys` for a cell.
    fn find(text: &'a str, keys: &[&str]) -> Option<Self> {
        let is_header = |names: &StringRecord| {
            names.iter().any(|name| keys.iter().any(|known| Key::of(name.trim()) == Key::of(known)))
        };
        filled_lines(text).take(TITLE_LINES).find_map(|line| {
            let (separator, names) =
                splits(line.text).filter(|(_, names)| is_header(names)).max_by_key(|(_, names)| names.len())?;
            Some(Self { line, separator, names })
        })
    }
}

/// A line's cells under each separator.
fn splits(line: &str) -> impl Iterator<Item = (u8, StringRecord)> {
    SEPARATORS.into_iter().filter_map(|separator| {
        let plain = (!line.contains(['"', '\u{feff}'])).then(|| line.split(char::from(separator)).collect());
        Some((separator, plain.or_else(|| reader(line, separator).records().next()?.ok())?))
    })
}

fn reader(text: &str, separator: u8) -> csv::Reader<Cursor<&str>> {
    let mut builder = csv::ReaderBuilder::new();
    // Each seek throws the buffer away.
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(256).from_reader(Cursor::new(text))
}

/// The error for a table with no column of verbs. The line with the most cells is taken for its header.
pub(super) fn missing_header(file: &str, text: &str, options: &Options) -> Option<Diagnostic> {
    let widest = |line: Line| {
        Some((
            splits(line.text).map(|(_, names)| names).max_by_key(StringRecord::len)?,
            Place::line(file, line.number, line.text),
        ))
    };
    let (names, place) = filled_lines(text)
        .take(TITLE_LINES)
        .filter_map(widest)
        .min_by_key(|(names, _)| std::cmp::Reverse(names.len()))?;
    Some(options.no_action(names.iter().collect::<Vec<_>>().into_iter()).at(place))
}

struct Rows<'a> {
    text: &'a str,
    header: &'a Header<'a>,
    width: usize,
    /// The byte at which the next row starts, and the number of its line.
    at: usize,
    line: usize,
    table: &'a mut Table,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Rows<'_> {
    fn read(&mut self) {
        let (text, separator) = (self.text, self.header.separator);
        let (mut quoted, mut record, mut cells) = (None, StringRecord::new(), Vec::new());
        while self.at < text.len() {
            let rest = &text[self.at..];
            let stop = memchr::memchr2(b'\n', b'"', rest.as_bytes()).unwrap_or(rest.len());
            if !rest[stop..].starts_with('"') {
                split(&rest[..stop], separator, &mut cells);
                self.add_row(&rest[..stop], &cells);
                self.pass(stop);
                continue;
            }
            // Valid UTF-8 in memory, with rows of any length: the reader has no way to fail.
            let reader = quoted.get_or_insert_with(|| reader(text, separator));
            let mut start = csv::Position::new();
            _ = reader.seek(start.set_byte(self.at as u64).clone()).and_then(|()| reader.read_record(&mut record));
            let raw = text[self.at..reader.position().byte() as usize].trim_end_matches('\n');
            let taken = self.add_quoted(raw, &record);
            self.line += taken.matches('\n').count();
            self.pass(taken.len());
        }
    }

    /// Moves on by `length` bytes and a line end.
    fn pass(&mut self, length: usize) {
        (self.at, self.line) = (self.at + length + 1, self.line + 1);
    }

    /// Adds a record that has quotes, and returns as much of it as was one row: the `csv` crate lets a stray quote
    /// swallow the rows after it.
    fn add_quoted<'r>(&mut self, raw: &'r str, record: &StringRecord) -> &'r str {
        let separator = self.header.separator;
        let first_line = raw.lines().next().unwrap_or_default();
        if self.looks_like_rows(raw) {
            let mut place = Place::line(self.table.file(), self.line, first_line);
            first_line.find('"').into_iter().for_each(|quote| place.span = quote..quote + 1);
            let warning =
                Diagnostic::warning("a quoted cell takes in the lines after this one, though each looks like a row");
            let hint = "if they are rows, put the cell in quotes, and write each quote inside it twice";
            self.diagnostics.push(warning.at(place).hint(hint));
        }
        match Quoting::of(raw, separator) {
            Quoting::Proper => self.add_row(raw, &record.iter().collect::<Vec<_>>()),
            Quoting::Literal => self.add_row(raw, &raw.split(char::from(separator)).collect::<Vec<_>>()),
            Quoting::Stray(quote) => {
                let mut place = Place::line(self.table.file(), self.line, first_line);
                place.span.start = if quote < first_line.len() { quote } else { 0 };
                let error = Diagnostic::error("this quote is not closed at the end of its cell").at(place);
                self.diagnostics.push(error.hint("put the whole cell in quotes, and write each quote inside it twice"));
                self.begin_row(first_line);
                self.table.add_unread(first_line);
                return first_line;
            }
        }
        raw
    }

    fn add_row(&mut self, raw: &str, cells: &[&str]) {
        let is_blank = |cells: &[&str]| cells.iter().all(|cell| trim(cell).is_empty());
        if is_blank(cells) && !raw.contains('\n') || self.repeats_header(raw) {
            return;
        }
        self.begin_row(raw);
        let (named, others) = cells.split_at(self.width.min(cells.len()));
        if is_blank(others) {
            return self.add_cells(named);
        }
        let cause = format!("this row has {}, but the header names {}", counted(cells.len(), "cell"), self.width);
        let place = self.table.place(self.text, self.table.row_count() - 1, None);
        self.diagnostics
            .push(Diagnostic::error(cause).at(place).hint("put a cell in quotes if it holds the separator"));
        self.table.add_unread(raw);
    }

    fn begin_row(&mut self, raw: &str) {
        self.table.add_row(self.line, self.at..self.text.len().min(self.at + raw.len() + 1));
    }

    fn looks_like_rows(&self, raw: &str) -> bool {
        let is_full = |line: &str| line.split(char::from(self.header.separator)).count() == self.width;
        self.width > 1 && raw.contains('\n') && raw.lines().all(is_full)
    }

    /// Files joined end to end repeat their header.
    fn repeats_header(&self, raw: &str) -> bool {
        self.width > 1 && raw.trim_start_matches('\u{feff}') == self.header.line.text
    }

    fn add_cells(&mut self, cells: &[&str]) {
        for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let cell = spreadsheet::restore(trim(cell));
            let is_label = || ["text", "session"].iter().any(|name| self.table.column(name) == Some(column));
            let pointed = (self.header.separator == b';' && cell.contains(',')).then(|| cell.replacen(',', ".", 1));
            let pointed = pointed.filter(|pointed| number(pointed).is_some() && !is_label());
            self.table.add_cell(column, pointed.as_deref().unwrap_or(cell));
        }
    }
}

/// Fills `cells` from a line that has no quotes. Cells are too short for a search to pay.
fn split<'a>(line: &'a str, separator: u8, cells: &mut Vec<&'a str>) {
    cells.clear();
    let mut start = 0;
    for (at, _) in line.bytes().enumerate().filter(|&(_, byte)| byte == separator) {
        cells.push(&line[start..at]);
        start = at + 1;
    }
    cells.push(&line[start..]);
}

/// How a record uses quotes.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Proper,
    /// A cell such as `"hi" he said`: whoever wrote the line meant its quotes as text.
    Literal,
    /// The quote at this byte is never closed, or takes in a line end and is closed in mid-cell.
    Stray(usize),
}

impl Quoting {
    fn of(record: &str, separator: u8) -> Self {
        let bytes = record.as_bytes();
        let mut at = 0;
        while let Some(open) = record[at..].find('"').map(|found| at + found) {
            at = open + 1;
            if open > 0 && bytes[open - 1] != separator {
                continue;
            }
            loop {
                let Some(found) = record[at..].find('"') else { return Self::Stray(open) };
                at += found + 1;
                if bytes.get(at) != Some(&b'"') {
                    break;
                }
                at += 1;
            }
            if record[at..].trim_start_matches(' ').bytes().next().is_some_and(|next| next != separator) {
                return if record.contains('\n') { Self::Stray(open) } else { Self::Literal };
            }
        }
        Self::Proper
    }
}
