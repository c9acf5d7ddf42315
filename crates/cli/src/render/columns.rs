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
    let mut out = Vec::new();
    if !header.is_empty() {
        csv_row(header, &mut out);
    }
    rows.into_iter().for_each(|row| csv_row(&row, &mut out));
    String::from_utf8(out).unwrap_or_default()
}

/// Adds one row of CSV. The `csv` crate's writer takes several times as long over a log's short and empty cells.
pub(crate) fn csv_row(cells: &[impl AsRef<str>], out: &mut Vec<u8>) {
    for (column, cell) in cells.iter().map(AsRef::as_ref).enumerate() {
        if column > 0 {
            out.push(b',');
        }
        csv_cell(cell, out);
    }
    // One empty cell is quoted, or it would be a blank line.
    if matches!(cells, [only] if only.as_ref().is_empty()) {
        out.extend_from_slice(b"\"\"");
    }
    out.push(b'\n');
}

/// Adds one cell of a row that has several.
#[inline]
pub(crate) fn csv_cell(cell: &str, out: &mut Vec<u8>) {
    if cell.is_empty() {
        return;
    }
    let cell = spreadsheet::protect(cell);
    if cell.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
        out.extend(format!("\"{}\"", cell.replace('"', "\"\"")).bytes());
    } else {
        out.extend_from_slice(cell.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_quoted_only_where_they_must_be() {
        let rows = [&["a", "", "b,c", "say \"hi\"", "x\ny", "=1"][..], &[""]];
        let rows = rows.map(|row| row.iter().map(|&cell| cell.to_owned()).collect());
        assert_eq!(csv(&[], rows), "a,,\"b,c\",\"say \"\"hi\"\"\",\"x\ny\",'=1\n\"\"\n");
    }
}
