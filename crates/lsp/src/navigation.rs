//! The requests that only look: where a name is defined and used, what it is, and what a file holds.

use behaviorc_diagnostic::counted;
use behaviorc_events::Name;
use behaviorc_grammar::symbols::{Kind, Occurrence, Role, Symbol};
use behaviorc_grammar::syntax::{Context, Wanted};
use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::positions::{Lines, Range};
use crate::server::{Answer, Question};

impl Question<'_> {
    /// The symbol at the request's position.
    pub(crate) fn occurrence(&self) -> Option<&Occurrence> {
        self.symbols.at(self.file, self.offset)
    }

    /// The URI of each of `occurrences`, and its range.
    pub(crate) fn locate<'o>(&self, occurrences: impl IntoIterator<Item = &'o Occurrence>) -> Vec<(String, Range)> {
        let files = self.symbols.files.iter();
        let files: Vec<_> = files.map(|file| (self.documents.uri(&file.name), Lines::new(&file.text))).collect();
        let locate = |own: &Occurrence| {
            let (uri, lines) = &files[self.symbols.file_of(own)];
            (uri.clone(), lines.range(&own.range))
        };
        occurrences.into_iter().map(locate).collect()
    }
}

fn locations(located: Vec<(String, Range)>) -> Value {
    located.into_iter().map(|(uri, range)| json!({ "uri": uri, "range": range })).collect()
}

pub(crate) fn definition(question: &Question) -> Answer {
    let Some(here) = question.occurrence() else { return Ok(Value::Null) };
    Ok(locations(question.locate(question.symbols.definitions_of(here.symbol))))
}

pub(crate) fn references(question: &Question) -> Answer {
    let Some(here) = question.occurrence() else { return Ok(Value::Null) };
    let has_definition = question.params["context"]["includeDeclaration"] != false;
    let all = question.symbols.occurrences_of(here.symbol);
    Ok(locations(question.locate(all.filter(|own| has_definition || own.role != Role::Defines))))
}

pub(crate) fn highlights(question: &Question) -> Answer {
    let Some(here) = question.occurrence() else { return Ok(Value::Null) };
    let own = question.symbols.occurrences_of(here.symbol).filter(|own| question.symbols.file_of(own) == question.file);
    Ok(own.map(|own| json!({ "range": question.lines.range(&own.range) })).collect())
}

pub(crate) fn outline(Question { symbols, file, lines, .. }: &Question) -> Answer {
    let entry = |head: &Occurrence| {
        let Symbol { name, kind } = &symbols.symbols[head.symbol];
        // The protocol's `SymbolKind`s.
        let icon = match kind {
            Kind::Layer => 3,
            Kind::Class => 5,
            Kind::Fragment | Kind::Action => 6,
            Kind::Token => 14,
            Kind::Guard => 17,
            Kind::Scene => 19,
            Kind::Task | Kind::Variable | Kind::Label => 12,
        };
        json!({
            // An editor refuses a whole outline for one blank name.
            "name": if name.as_str().trim().is_empty() { "\"\"" } else { name.as_str() },
            "detail": if head.role == Role::Extends { "extension" } else { word(*kind) },
            "kind": icon,
            "range": lines.range(&symbols.statements[head.statement].range),
            "selectionRange": lines.range(&head.range),
        })
    };
    Ok(symbols.heads(*file).map(entry).collect())
}

pub(crate) fn word(kind: Kind) -> &'static str {
    match kind {
        Kind::Task => "task",
        Kind::Fragment => "fragment",
        Kind::Token => "token",
        Kind::Class => "class",
        Kind::Guard => "guard",
        Kind::Action => "action",
        Kind::Scene => "scene",
        Kind::Layer => "layer",
        Kind::Variable => "variable",
        Kind::Label => "label",
    }
}

/// Above each task, how many instances it finds.
pub(crate) fn counts(question: &Question) -> Answer {
    let Question { symbols, lines, .. } = question;
    let lens = |head: &Occurrence| {
        let title = count(question, &symbols.symbols[head.symbol]).filter(|_| head.role == Role::Defines)?;
        Some(json!({ "range": lines.range(&head.range), "command": { "title": title, "command": "" } }))
    };
    Ok(symbols.heads(question.file).filter_map(lens).collect())
}

fn count(Question { checked, .. }: &Question, symbol: &Symbol) -> Option<String> {
    let coverage = match checked.coverage.as_ref()? {
        _ if !matches!(symbol.kind, Kind::Task | Kind::Action) => return None,
        Ok(coverage) => coverage,
        Err(cause) => return Some((*cause).to_owned()),
    };
    let (found, sessions) = (coverage.tasks.get(&symbol.name)?, counted(checked.samples.sessions.len(), "session"));
    // Lines that came and went with each mistake would make the text jump.
    let age = if checked.has_errors { ", when the pack last had no errors" } else { "" };
    Some(format!("{} in {} of {sessions}{age}", counted(found.instances, "instance"), found.sessions))
}

pub(crate) fn hover(question: &Question) -> Answer {
    let (text, range) = match question.occurrence() {
        Some(here) => (describe(question, here.symbol), here.range.clone()),
        None => match describe_verb(question) {
            Some(found) => found,
            None => return Ok(Value::Null),
        },
    };
    Ok(json!({ "contents": { "kind": "markdown", "value": text }, "range": question.lines.range(&range) }))
}

fn describe(question: &Question, symbol: usize) -> String {
    const MOST_SHOWN: usize = 8;
    let (symbols, own) = (question.symbols, &question.symbols.symbols[symbol]);
    if matches!(own.kind, Kind::Variable | Kind::Label) {
        let statements: IndexSet<usize> = symbols.occurrences_of(symbol).map(|own| own.statement).collect();
        let heads = (0..symbols.files.len()).flat_map(|file| symbols.heads(file));
        let heads = heads.filter(|head| statements.contains(&head.statement));
        let rules: IndexSet<&str> = heads.map(|head| symbols.symbols[head.symbol].name.as_str()).collect();
        return fenced("text", &format!("a {} of {}", word(own.kind), Vec::from_iter(rules).join(", ")));
    }
    let source = |head: &&Occurrence| {
        let extent = &symbols.statements[head.statement];
        &symbols.files[extent.file].text[extent.comments..extent.range.end]
    };
    let sources: Vec<&str> = symbols.definitions_of(symbol).iter().take(MOST_SHOWN).map(source).collect();
    fenced("bhv", &sources.join("\n")) + &count(question, own).unwrap_or_default()
}

/// What the samples have of the verb at the request's position, and where that is.
fn describe_verb(question: &Question) -> Option<(String, std::ops::Range<usize>)> {
    let end = question.offset + question.text[question.offset..].find('(')?;
    let Context { wanted: Wanted::Step, begun, .. } = Context::at(question.text, end) else { return None };
    let name = Name::new(question.text[begun.clone()].trim_matches('"'));
    let verb = question.checked.samples.verbs.get(&name).filter(|_| begun.contains(&question.offset))?;
    let mut text = format!("{name}: {} in the samples", counted(verb.events, "event"));
    for (field, values) in &verb.fields {
        let some: Vec<&str> = values.keys().take(4).map(Name::as_str).collect();
        text += &format!("\n  {field}: {}{}", some.join(", "), if values.len() > some.len() { ", …" } else { "" });
    }
    Some((fenced("text", &text), begun))
}

/// `text` as a block of Markdown, which nothing in it can end.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n")
}
