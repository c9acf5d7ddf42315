//! JSON Lines: an object a line, whose keys are the columns. Nested objects give columns such as `pos.x`.

use behaviorc_diagnostic::{Diagnostic, Place};
use serde_json::{Map, Value};

use super::filled_lines;
use crate::Table;
use crate::table::UNREAD;

pub(super) fn read(text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
    const HINT: &str = r#"write one object a line, such as {"time": 1.5, "actor": "ann", "action": "jump"}"#;
    if let Some(line) =
        filled_lines(text).next().filter(|line| line.text.trim() == "{" || line.text.trim_start().starts_with('['))
    {
        let error = Diagnostic::error("this is one JSON document, not JSON Lines").at(Place::line(
            table.file(),
            line.number,
            line.text,
        ));
        diagnostics.push(error.hint(HINT));
        return;
    }
    for line in filled_lines(text) {
        table.add_row(line.number, line.span);
        match serde_json::from_str::<Map<String, Value>>(line.text) {
            Ok(object) => add_cells(table, "", &object),
            Err(error) => {
                let at = error.column().saturating_sub(1);
                let place = Place { line: line.number, ..Place::in_text(table.file(), line.text, at..at + 1) };
                let cause = error.to_string();
                let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
                diagnostics
                    .push(Diagnostic::error(format!("this line is not a JSON object: {cause}")).at(place).hint(HINT));
                table.add_named(UNREAD, line.text);
            }
        }
    }
}

/// The recursion is bounded by `serde_json`'s limit on nesting.
fn add_cells(table: &mut Table, prefix: &str, object: &Map<String, Value>) {
    for (key, value) in object {
        let column = format!("{prefix}{}", key.trim());
        match value {
            Value::Null => table.add_named(&column, ""),
            Value::String(text) => table.add_named(&column, text.trim()),
            Value::Object(inner) => add_cells(table, &format!("{column}."), inner),
            other => table.add_named(&column, &other.to_string()),
        }
    }
}
