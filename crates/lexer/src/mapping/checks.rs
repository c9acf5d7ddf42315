//! Says when a table's columns cannot be what was meant.

use behaviorc_diagnostic::{Diagnostic, Place, closest};
use behaviorc_events::{Key, Name};

use super::{COMPILED_SESSION, FILE};
use crate::meaning::is_standard;
use crate::{Options, Table};

impl Options {
    /// What is wrong with the columns of `table`, whose cells had these `members`: that none holds verbs, or that one
    /// which is mapped is not there.
    pub(crate) fn check(&self, table: &Table, members: &[Name]) -> Vec<Diagnostic> {
        let is_there = |column: &str| {
            column == FILE || table.column(column).is_some() || members.iter().any(|name| name.key() == Key::of(column))
        };
        // A column gives way to a member of another's cells, whether or not any has that.
        let is_displaced = |field: &str| {
            let source = self.source(field);
            source.match_indices('.').any(|(dot, _)| table.column(&source[..dot]).is_some())
        };
        let has = |field: &str| {
            is_there(field) && (self.sources(field).is_empty() || !is_displaced(field))
                || !self.sources(field).is_empty() && self.sources(field).iter().all(|column| is_there(column))
                || self.constants.iter().any(|(own, _)| Key::of(own) == Key::of(field))
                || self.xes_names(table).iter().any(|(own, _)| *own == field)
                || field == "session" && is_there(COMPILED_SESSION)
        };
        let (place, names) = (Place::file(table.file()), || table.columns().iter().map(Name::as_str));
        if !has("action") && (!has("text") || self.source("action") != "action") {
            return vec![self.no_action(names()).at(place)];
        }
        let mut warnings = Vec::new();
        // Many logs have no chat at all, and no labels.
        for (field, columns) in self.mappings().filter(|(field, _)| !["text", "act", "task"].contains(field)) {
            let is_part = |column: &String| column != FILE && Key::of(column) != Key::of(field) && is_there(column);
            for column in columns.iter().filter(|column| !is_there(column)) {
                let others = || names().filter(|name| !self.is_mapped(name) && Key::of(name) != Key::of(field));
                if !has(field) || columns.iter().any(is_part) || closest(column, others()).is_some() {
                    let warning = Diagnostic::warning(format!(
                        "`{field}` is to come from the column `{column}`, which this log does not have"
                    ));
                    let otherwise = format!("its columns are {}", listed(names()));
                    warnings.push(warning.at(place.clone()).suggest(column, others(), &otherwise));
                }
            }
        }
        for field in ["session", "time", "actor", "object", "target"].into_iter().filter(|field| !has(field)) {
            let misspelt =
                self.mappings().find(|&(own, _)| !is_standard(&Name::new(own)) && closest(own, [field]).is_some());
            let inner = self.free(names()).find(|name| name.to_lowercase().starts_with(&format!("{field}.")));
            let (cause, column) = match (misspelt, inner) {
                (Some((own, _)), _) => (format!("`{own}` is mapped"), self.source(own)),
                (_, Some(inner)) => (format!("it has `{inner}`"), inner),
                _ => continue,
            };
            let warning = Diagnostic::warning(format!("this log has no `{field}`, though {cause}"));
            warnings.push(warning.at(place.clone()).hint(format!("to use that, give `--map {field}={column}`")));
        }
        for (field, id) in self.identities.iter().filter(|(field, id)| has(field.as_str()) && !has(id.as_str())) {
            let warning =
                Diagnostic::warning(format!("`{field}` is to be known by `{id}`, which this log does not have"));
            let otherwise = "so those who share a name will be taken for one";
            warnings.push(warning.at(place.clone()).suggest(id.as_str(), self.free(names()), otherwise));
        }
        warnings
    }

    /// What is wrong with a table that has `text` and no `action`, if its other rows look like actions too. They would
    /// all be taken for changes of state. `standard` is `own` under behaviorc's names.
    pub(crate) fn check_rows(&self, own: &Table, standard: &Table) -> Option<Diagnostic> {
        if standard.column("action").is_some() {
            return None;
        }
        let rows = || (0..own.row_count()).filter(|&row| !own.is_refused(row));
        let count = |table: &Table, name: &str| {
            let column = table.column(name);
            rows().filter(|&row| table.cell(row, column).is_some()).count()
        };
        let (all, spoken) = (rows().count(), count(standard, "text"));
        if spoken == 0 || spoken == all {
            return None;
        }
        let names = || own.columns().iter().map(Name::as_str);
        // An attribute of a state is empty in the rows that are speech.
        let is_always_a_word = |name: &&str| {
            let column = own.column(name);
            rows().all(|row| own.cell(row, column).is_some_and(|cell| cell.starts_with(char::is_alphabetic)))
        };
        let likely = self.likely_verbs(names()).or_else(|| self.free(names()).find(is_always_a_word));
        let has_verbs = self.likely_verbs(names()).is_some_and(|name| is_always_a_word(&name));
        let may_be_changes = !has_verbs && spoken + count(standard, "object") >= all;
        let message = format!("this log has no `action` column, and only {spoken} of its {all} rows have `text`");
        let diagnostic = match (2 * spoken < all, may_be_changes) {
            (true, false) => Diagnostic::error(message),
            (false, true) if likely.is_none() => return None,
            _ => Diagnostic::warning(message),
        };
        Some(with_verb_hints(diagnostic, names(), likely).at(Place::file(own.file())))
    }

    pub(crate) fn no_action<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Diagnostic {
        let error = Diagnostic::error(format!("this log has no `{}` column", self.source("action")));
        with_verb_hints(error, names.clone(), self.likely_verbs(names))
    }

    /// The column whose name says that it holds the verbs, if one does.
    fn likely_verbs<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
        const LIKELY: [&str; 6] = ["verb", "activity", "event", "type", "command", "name"];
        let is_likely = |word: &str, name: &str| {
            let name = name.to_lowercase();
            name.contains(word) && !["time", "timestamp", "id", "data"].iter().any(|end| name.ends_with(end))
        };
        closest(self.source("action"), self.free(names.clone()))
            .or_else(|| LIKELY.iter().find_map(|word| self.free(names.clone()).find(|name| is_likely(word, name))))
    }

    /// Those of `names` that no field comes from yet.
    fn free<'a>(&self, names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a str> {
        let is_taken =
            |name: &str| self.is_mapped(name) || (is_standard(&Name::new(name)) && self.sources(name).is_empty());
        names.filter(move |name| !is_taken(name))
    }
}

fn with_verb_hints<'a>(
    diagnostic: Diagnostic,
    names: impl Iterator<Item = &'a str>,
    likely: Option<&str>,
) -> Diagnostic {
    let example = format!("action={}", likely.unwrap_or("COLUMN"));
    diagnostic.hint(format!("its columns are {}", listed(names))).hint(format!(
        "say which holds the verbs, with `--map {}` or under [columns] in pack.toml",
        if example.contains(' ') { format!("\"{example}\"") } else { example }
    ))
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names
        .take(40)
        .map(|name| format!("`{}`", name.trim().chars().take(60).collect::<String>()))
        .collect::<Vec<_>>()
        .join(", ")
}
