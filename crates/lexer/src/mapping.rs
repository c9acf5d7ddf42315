//! A game's own columns, words and clock, in behaviorc's terms.

use behaviorc_diagnostic::{Diagnostic, Place, closest};
use behaviorc_events::{Key, Name, Time, number};

use crate::Table;
use crate::mapped::Mapped;

/// How to read a log.
#[derive(Clone, Debug)]
pub struct Options {
    /// How long after an action a state change still counts as its effect.
    pub effect_window: Time,
    /// Each field that comes from a column of another name, and that column.
    pub columns: Vec<(String, String)>,
    /// Each field that has a value in the rows that give it none.
    pub constants: Vec<(String, String)>,
    /// The verbs that mean `say`.
    pub speech: Vec<String>,
    /// How times are written, if that is not to be told from the cells.
    pub time: Option<TimeFormat>,
    /// The shapes of the lines of a game's own text log.
    pub lines: Vec<LinePattern>,
}

impl Default for Options {
    fn default() -> Self {
        let (columns, constants, speech, lines) = Default::default();
        Self { effect_window: Time::from_micros(1_000_000), columns, constants, speech, time: None, lines }
    }
}

/// A kind of line.
#[derive(Clone, Debug)]
pub struct LinePattern {
    /// A regular expression, whose named groups are columns.
    pub pattern: String,
    /// Other columns of the rows that it makes.
    pub constants: Vec<(String, String)>,
    /// Whether such lines make no row.
    pub skip: bool,
    /// Where it is written.
    pub place: Place,
}

/// How a `time` column is written.
#[derive(Clone, Debug, PartialEq)]
pub enum TimeFormat {
    /// As a number of units, each of this many seconds.
    Unit(f64),
    /// As a date or a time of day, in a `strptime` format.
    Pattern(String),
}

impl std::str::FromStr for TimeFormat {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const UNITS: [(&str, f64); 7] =
            [("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("days", 86_400.0)];
        let rate = text.strip_suffix("/s").and_then(number).filter(|&rate| rate > 0.0).map(f64::recip);
        match UNITS.iter().find(|(name, _)| *name == text).map(|&(_, seconds)| seconds).or(rate) {
            Some(seconds) => Ok(Self::Unit(seconds)),
            None if text.contains('%') => Ok(Self::Pattern(text.to_owned())),
            None => Err(
                "give a unit (ns, us, ms, s, m, h, days), a tick rate such as 60/s, or a format such as %d/%m/%Y %H:%M",
            ),
        }
    }
}

impl TimeFormat {
    /// `cell` as the clock reads it unaided.
    pub(crate) fn plain(&self, cell: &str) -> Option<String> {
        match self {
            Self::Unit(seconds) => Some(Time::from_seconds(number(cell)? * seconds)?.to_string()),
            Self::Pattern(format) => {
                // ISO 8601 means one thing whatever the format, and is what a library's export has.
                let is_iso = || cell.get(4..5) == Some("-") && cell.get(10..11) == Some("T");
                let Ok(parts) = jiff::fmt::strtime::parse(format, cell) else {
                    return is_iso().then(|| cell.to_owned());
                };
                let whole = parts
                    .to_timestamp()
                    .map(|instant| instant.to_string())
                    .or_else(|_| parts.to_datetime().map(|local| local.to_string()));
                whole.or_else(|_| parts.to_time().map(|time| time.to_string())).ok()
            }
        }
    }
}

impl Options {
    /// The column that `field` comes from.
    pub fn source<'a>(&'a self, field: &'a str) -> &'a str {
        self.columns.iter().rfind(|(own, _)| Key::of(own) == Key::of(field)).map_or(field, |(_, column)| column)
    }

    /// The column to write labels of the kind `field` in, unless another field is read from it.
    pub fn label_column<'a>(&'a self, field: &'a str) -> Result<&'a str, String> {
        let column = self.source(field);
        let is_rival =
            |(other, _): &&(String, String)| other != field && Key::of(self.source(other)) == Key::of(column);
        self.columns.iter().find(is_rival).map_or(Ok(column), |(other, _)| {
            Err(format!(
                "`{other}` is read from the column `{column}`, so name another for labels, as in `--map {field}=label`"
            ))
        })
    }

    /// `table` under behaviorc's names. `None` if there is nothing to change.
    pub(crate) fn apply(&self, table: &Table) -> Option<Mapped> {
        let mut mapped = Mapped::new(self, table)?;
        mapped.refill(table);
        Some(mapped)
    }

    /// What is wrong with the columns of `table`: that none holds verbs, or that one which is mapped is not there.
    pub fn check(&self, table: &Table) -> Vec<Diagnostic> {
        let has = |field: &str| {
            [field, self.source(field)].iter().any(|column| table.column(column).is_some())
                || self.constants.iter().any(|(own, _)| Key::of(own) == Key::of(field))
        };
        let (place, names) = (Place::file(table.file()), || table.columns().iter().map(Name::as_str));
        if !has("action") && (!has("text") || self.source("action") != "action") {
            return vec![self.no_action(names()).at(place)];
        }
        let missing = |(field, column): &(String, String)| {
            let warning = Diagnostic::warning(format!(
                "`{field}` is to come from the column `{column}`, which this log does not have"
            ));
            warning.at(place.clone()).suggest(column, names(), &format!("its columns are {}", listed(names())))
        };
        // Many logs have no chat at all, and a line of text has only the fields that its pattern gives.
        let is_missed = |(field, column): &&(String, String)| {
            let is_typo =
                table.column(column).is_none() && closest(column, names().filter(|name| name != field)).is_some();
            (!has(field) || is_typo) && !["text", "act", "task"].contains(&field.as_str())
        };
        let mut warnings: Vec<Diagnostic> = self.columns.iter().filter(is_missed).map(missing).collect();
        for field in ["session", "time", "actor", "object", "target"].into_iter().filter(|field| !has(field)) {
            let misspelt = self.columns.iter().find(|(own, _)| own != field && closest(own, [field]).is_some());
            let inner = names().find(|name| name.to_lowercase().starts_with(&format!("{field}.")));
            let (cause, column) = match (misspelt, inner) {
                (Some((own, column)), _) => (format!("`{own}` is mapped"), column.as_str()),
                (_, Some(inner)) => (format!("it has `{inner}`"), inner),
                _ => continue,
            };
            let warning = Diagnostic::warning(format!("this log has no `{field}`, though {cause}"));
            warnings.push(warning.at(place.clone()).hint(format!("to use that, give `--map {field}={column}`")));
        }
        warnings
    }

    pub(crate) fn no_action<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Diagnostic {
        const LIKELY: [&str; 6] = ["verb", "activity", "event", "type", "command", "name"];
        let is_likely = |word: &str, name: &str| {
            name.to_lowercase().contains(word) && !["time", "id"].iter().any(|end| name.to_lowercase().ends_with(end))
        };
        let likely = closest(self.source("action"), names.clone())
            .or_else(|| LIKELY.iter().find_map(|word| names.clone().find(|name| is_likely(word, name))));
        let example = format!("action={}", likely.unwrap_or("COLUMN"));
        Diagnostic::error(format!("this log has no `{}` column", self.source("action")))
            .hint(format!("its columns are {}", listed(names)))
            .hint(format!(
                "say which holds the verbs, with `--map {}` or under [columns] in pack.toml",
                if example.contains(' ') { format!("\"{example}\"") } else { example }
            ))
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names
        .take(40)
        .map(|name| format!("`{}`", name.trim().chars().take(60).collect::<String>()))
        .collect::<Vec<_>>()
        .join(", ")
}
