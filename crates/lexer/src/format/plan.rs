//! A planner's output: `(verb argument …)`, each an event.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::field;

use super::filled_lines;
use crate::Table;

/// Whether the first thing in `text` that is no comment is a step.
pub(super) fn looks_like_plan(text: &str) -> bool {
    let mut lines = filled_lines(text).map(|line| without_comment(line.text)).filter(|line| !line.is_empty());
    lines.next().is_some_and(|line| line.starts_with('(') && line.ends_with(')'))
}

/// A line may have any number of steps. Each may follow its number or its time, as in `3:`, and come before its length,
/// as in `[1.0]`. Neither is kept.
pub(super) fn read(text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
    for line in filled_lines(text) {
        let Some(steps) = steps(without_comment(line.text)) else {
            table.add_row(line.number, line.span);
            table.add_unread(line.text);
            let error = Diagnostic::error("this line is not a step of a plan").at(Place::line(
                table.file(),
                line.number,
                line.text,
            ));
            diagnostics.push(error.hint("write each as `(verb argument …)` on one line; a comment starts with `;`"));
            continue;
        };
        for step in steps {
            table.add_row(line.number, line.span.clone());
            for (position, word) in step.split_whitespace().enumerate() {
                let column = position.checked_sub(1).map_or_else(|| field::ACTION.clone(), field::argument);
                table.add_named(column.as_str(), word);
            }
        }
    }
}

fn without_comment(line: &str) -> &str {
    line.split(';').next().unwrap_or_default().trim()
}

/// What is inside each pair of parentheses, unless there is something else on the line.
fn steps(mut line: &str) -> Option<Vec<&str>> {
    let is_padding = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || ".:[]".contains(c));
    let mut steps = Vec::new();
    while let Some((before, rest)) = line.split_once('(') {
        let (step, rest) = rest.split_once(')')?;
        if !is_padding(before) || step.contains('(') || step.trim().is_empty() {
            return None;
        }
        steps.push(step);
        line = rest;
    }
    if line.is_empty() || !steps.is_empty() && is_padding(line) { Some(steps) } else { None }
}
