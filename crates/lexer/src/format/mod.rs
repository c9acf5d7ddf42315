//! The file formats, each read into a [`Table`].

mod delimited;
mod json;
mod lines;

use std::ops::Range;

use behaviorc_diagnostic::Diagnostic;

use crate::Table;

/// The endings by which a file in a folder is known for a log.
pub const EXTENSIONS: [&str; 5] = ["log", "csv", "tsv", "jsonl", "ndjson"];

/// Reads `text` in the format that its content or, failing that, its file's ending shows.
pub(crate) fn read(file: &str, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Table {
    let extension = file.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    let start = text.trim_start();
    let looks_like_json =
        start.starts_with('{') || start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    let reader = match extension.as_deref() {
        _ if looks_like_json => json::read,
        Some("jsonl" | "ndjson" | "json") => json::read,
        Some("csv" | "tsv") => delimited::read,
        Some("log") => lines::read,
        _ if delimited::looks_like_table(text) => delimited::read,
        _ => lines::read,
    };
    let mut table = Table::new(file);
    reader(text, &mut table, diagnostics);
    table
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
