//! A game's own text log, read by the line patterns of a pack.

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use regex::{Regex, RegexBuilder};

use super::filled_lines;
use crate::{LinePattern, Table};

/// How far down a file a line must match for the patterns to be taken as its format.
const TRIAL_LINES: usize = 1_000;

pub(super) struct Patterns<'a>(Vec<(Regex, &'a LinePattern)>);

impl<'a> Patterns<'a> {
    pub(super) fn new(patterns: &'a [LinePattern]) -> Result<Self, Box<Diagnostic>> {
        patterns.iter().map(|line| Ok((line.compile()?, line))).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn suit(&self, text: &str) -> bool {
        filled_lines(text)
            .take(TRIAL_LINES)
            .any(|line| self.0.iter().any(|(regex, pattern)| !pattern.skip && regex.is_match(line.text)))
    }

    /// The first pattern that matches a line makes its row.
    pub(super) fn read(&self, text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
        let (mut unmatched, mut first) = (0, None);
        for line in filled_lines(text) {
            let Some((captures, regex, pattern)) = self
                .0
                .iter()
                .find_map(|(regex, pattern)| Some((regex.captures(line.text.trim_end())?, regex, pattern)))
            else {
                unmatched += 1;
                first.get_or_insert_with(|| Place::line(table.file(), line.number, line.text));
                continue;
            };
            if !pattern.skip {
                table.add_row(line.number, line.span);
                let groups = regex
                    .capture_names()
                    .flatten()
                    .filter_map(|name| Some((name, captures.name(name)?.as_str().trim())));
                for (column, cell) in
                    groups.chain(pattern.constants.iter().map(|(column, cell)| (column.as_str(), cell.as_str())))
                {
                    if table.cell(table.row_count() - 1, table.column(column)).is_none() {
                        table.add_named(column, cell);
                    }
                }
            }
        }
        let warning = Diagnostic::warning(format!(
            "no pattern matches {}, of which this is the first",
            counted(unmatched, "line")
        ));
        diagnostics.extend(first.map(|first| {
            warning
                .at(first)
                .hint("add a [[lines]] pattern for such lines to pack.toml, with `skip = true` if they are of no use")
        }));
    }
}

impl LinePattern {
    /// Its regular expression, or what is wrong with it.
    pub fn compile(&self) -> Result<Regex, Box<Diagnostic>> {
        let refusal =
            |message: String, hint: &str| Box::new(Diagnostic::error(message).at(self.place.clone()).hint(hint));
        let regex = RegexBuilder::new(&self.pattern).build().map_err(|error| {
            let cause = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
            refusal(
                format!("this pattern is not a regular expression: {cause}"),
                "write it between single quotes, with each field as `(?<actor>\\w+)`",
            )
        })?;
        let mut columns =
            regex.capture_names().flatten().chain(self.constants.iter().map(|(column, _)| column.as_str()));
        if self.skip || columns.any(|column| ["action", "text", "object"].contains(&column)) {
            return Ok(regex);
        }
        Err(refusal(
            "this pattern gives its lines no action".to_owned(),
            "add a group `(?<action>…)`, or a line `action = \"VERB\"`, or `skip = true`",
        ))
    }
}
