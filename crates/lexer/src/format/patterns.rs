//! A game's own text log, read by the line patterns of a pack.

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::Key;
use indexmap::IndexMap;
use regex::{CaptureLocations, Regex};

use super::{Line, filled_lines};
use crate::members::one_or_list;
use crate::{Expression, LinePattern, Options, SessionNames, Table, limits};

/// How far down a file a line must match for the patterns to be taken as its format, if it could have another.
const TRIAL_LINES: usize = 1_000;

pub(super) struct Patterns<'a> {
    lines: Vec<(&'a Regex, &'a LinePattern)>,
    pairs: Option<&'a Regex>,
}

impl<'a> Patterns<'a> {
    /// It leaves out any that has a [mistake](Options::mistakes).
    pub(super) fn new(options: &'a Options) -> Self {
        Self {
            lines: options.lines.iter().filter_map(|line| Some((line.pattern.regex().ok()?, line))).collect(),
            pairs: options.pairs.as_ref().and_then(|pairs| pairs.regex().ok()),
        }
    }

    /// Whether they make a row of one of the first lines.
    pub(super) fn suit(&self, text: &str) -> bool {
        filled_lines(text).take(TRIAL_LINES).any(|line| self.make_row(&line))
    }

    /// Whether they make a row of any.
    pub(super) fn match_anywhere(&self, text: &str) -> bool {
        filled_lines(text).any(|line| self.make_row(&line))
    }

    fn make_row(&self, line: &Line) -> bool {
        self.lines.iter().any(|(regex, pattern)| !pattern.skip && regex.is_match(line.text.trim_end()))
    }

    /// The first pattern that matches a line makes its row.
    pub(super) fn read(&self, text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
        let mut groups: Vec<CaptureLocations> = self.lines.iter().map(|(regex, _)| regex.capture_locations()).collect();
        let (mut sessions, mut unmatched, mut first) = (Sessions::default(), 0, None);
        for line in filled_lines(text) {
            let text = line.text.trim_end();
            let mut tries = self.lines.iter().zip(&mut groups);
            let Some((&(regex, pattern), groups)) =
                tries.find_map(|(tried, groups)| tried.0.captures_read(groups, text).map(|_| (tried, &*groups)))
            else {
                unmatched += 1;
                first.get_or_insert_with(|| Place::line(table.file(), line.number, line.text));
                continue;
            };
            let named = regex.capture_names().enumerate().filter_map(|(number, name)| {
                let (name, (start, end)) = (name?, groups.get(number)?);
                Some((name, text[start..end].trim()))
            });
            let cells = named.chain(pattern.constants.iter().map(|(column, cell)| (column.as_str(), cell.as_str())));
            let is_session =
                |&(column, cell): &(&str, &str)| column.eq_ignore_ascii_case("session") && !cell.is_empty();
            if pattern.new_session {
                sessions.begin(cells.clone().find(is_session).map(|(_, name)| name), table);
            }
            if pattern.skip {
                continue;
            }
            table.add_row(line.number, line.span.clone());
            if let Some(name) = &sessions.present
                && (pattern.new_session || !cells.clone().any(|cell| is_session(&cell)))
            {
                table.add_named("session", name);
            }
            for (column, cell) in cells {
                table.add_unless_filled(column, cell);
            }
            diagnostics.extend(self.pairs.and_then(|pairs| add_pairs(pairs, &line, table)));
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

/// The sessions that lines have started.
#[derive(Default)]
struct Sessions {
    present: Option<String>,
    count: usize,
    names: SessionNames,
}

impl Sessions {
    fn begin(&mut self, name: Option<&str>, table: &Table) {
        if self.count == 0 && table.row_count() > 0 {
            // The rows so far are in a session that has the file's name.
            self.names.rename(table.default_session());
        }
        self.count += 1;
        let numbered = format!("{} {}", table.default_session(), self.count);
        self.present = Some(self.names.unique(name.unwrap_or(&numbered)));
    }
}

/// Adds the pairs of `line` to its row, which is the last. A key that comes again makes a list. Returns the error if
/// there are too many.
fn add_pairs(pairs: &Regex, line: &Line, table: &mut Table) -> Option<Diagnostic> {
    let mut found = IndexMap::<Key, (&str, Vec<String>)>::new();
    for (number, pair) in pairs.captures_iter(line.text.trim_end()).enumerate() {
        if number == limits::PAIRS {
            table.add_unread(line.text);
            let error = Diagnostic::error(format!("this line has more than {} pairs", limits::PAIRS));
            let hint = "check that `pairs`, under [log] in pack.toml, matches no more than it should";
            return Some(error.at(Place::line(table.file(), line.number, line.text)).hint(hint));
        }
        let [key, value] = ["key", "value"].map(|group| pair.name(group).map_or("", |text| text.as_str().trim()));
        if !key.is_empty() && !value.is_empty() {
            found.entry(Key::of(key)).or_insert((key, Vec::new())).1.push(value.to_owned());
        }
    }
    for (key, values) in found.into_values() {
        table.add_unless_filled(key, &one_or_list(values));
    }
    None
}

impl Expression {
    fn regex(&self) -> Result<&Regex, Box<Diagnostic>> {
        self.compiled.get_or_init(|| Regex::new(&self.text)).as_ref().map_err(|error| {
            let cause = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
            self.refusal(
                &format!("this pattern is not a regular expression: {cause}"),
                "write it between single quotes, with each field as `(?<actor>\\w+)`",
            )
        })
    }

    fn refusal(&self, message: &str, hint: &str) -> Box<Diagnostic> {
        Diagnostic::error(message).at(self.place.clone()).hint(hint).into()
    }
}

impl Options {
    /// What is wrong with its patterns and its format of times. A game reads no logs, so loading a pack does not ask.
    pub fn mistakes(&self) -> Vec<Diagnostic> {
        let checked = self
            .lines
            .iter()
            .map(|line| self.check_line(line))
            .chain(self.pairs.iter().map(|pairs| self.check_pairs(pairs)));
        let mut mistakes: Vec<Diagnostic> = checked.filter_map(|result| Some(*result.err()?)).collect();
        if let Some(flaw) = self.time.as_ref().and_then(|format| format.flaw()) {
            let error = Diagnostic::error(format!("no time can be read in this format: {flaw}"));
            let error = error.hint("leave what cannot be used out of the `time` field, or spell it as it stands");
            mistakes.push(Diagnostic { place: self.time_place.clone(), ..error });
        }
        mistakes
    }

    fn check_line(&self, line: &LinePattern) -> Result<(), Box<Diagnostic>> {
        let groups = line.pattern.regex()?.capture_names().flatten();
        let mut columns = groups.chain(line.constants.iter().map(|(column, _)| column.as_str()));
        let says_what = |column: &str| {
            let is_source =
                |field| [field, self.source(field)].iter().any(|name| name.split('.').next() == Some(column));
            ["action", "text", "object"].into_iter().any(is_source)
        };
        if line.skip || self.pairs.is_some() || columns.any(says_what) {
            return Ok(());
        }
        Err(line.pattern.refusal(
            "this pattern gives its lines no action",
            "add a group `(?<action>…)`, or a line `action = \"VERB\"`, or `skip = true`",
        ))
    }

    fn check_pairs(&self, pairs: &Expression) -> Result<(), Box<Diagnostic>> {
        let groups: Vec<&str> = pairs.regex()?.capture_names().flatten().collect();
        if !groups.contains(&"key") || !groups.contains(&"value") {
            Err(pairs.refusal("`pairs` needs the groups `key` and `value`", "as in '(?<key>\\w+)=(?<value>\\S+)'"))
        } else if self.lines.is_empty() {
            Err(pairs
                .refusal("`pairs` is for a game's own text, but there are no [[lines]]", "add a pattern for its lines"))
        } else {
            Ok(())
        }
    }
}
