//! Rows of cells, for a terminal or for a spreadsheet.

use behaviorc_lexer::spreadsheet;
use unicode_width::UnicodeWidthStr;

use crate::console::printable;

/// Columns of numbers are set to the right, and others to the left.
pub(crate) fn aligned(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut rows: Vec<Vec<String>> =
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect()).collect();
    let is_numeric: Vec<bool> = (0..header.len())
        .map(|column| {
            rows.iter().all(|row| row[column].trim_end_matches('%').parse::<f64>().is_ok() || row[column] == "-")
        })
        .collect();
    rows.insert(0, header.iter().map(|&name| name.to_owned()).collect());
    let widths: Vec<usize> =
        (0..header.len()).map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0)).collect();
    let line = |row: &Vec<String>| {
        let cell = |((cell, width), &is_numeric): ((&String, &usize), &bool)| {
            let padding = " ".repeat(width - cell.width());
            if is_numeric { padding + cell } else { cell.clone() + &padding }
        };
        row.iter().zip(&widths).zip(&is_numeric).map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// CSV, under `header` unless that is empty.
pub(crate) fn csv(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut csv = csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    if !header.is_empty() {
        _ = csv.write_record(header);
    }
    for row in rows {
        row.iter().for_each(|cell| _ = csv.write_field(spreadsheet::protect(cell).as_bytes()));
        _ = csv.write_record(None::<&[u8]>);
    }
    String::from_utf8(csv.into_inner().unwrap_or_default()).unwrap_or_default()
}
