//! The requests that give edits: renaming, formatting and quick fixes.

use std::collections::BTreeMap;
use std::path::Path;

use behaviorc_diagnostic::{Diagnostic, Fix, Place};
use behaviorc_events::Name;
use behaviorc_grammar::symbols::{Kind, Occurrence};
use behaviorc_grammar::syntax::{self, spell_name, spell_value};
use behaviorc_pack::{Files, Pack, load_symbols};
use serde_json::{Value, json};

use crate::diagnostics::{range_of, to_json};
use crate::documents::Documents;
use crate::navigation::word;
use crate::positions::Range;
use crate::server::{Answer, Question};

pub(crate) fn format(Question { text, lines, .. }: &Question) -> Answer {
    // Its syntax errors are on show already, and many editors ask at each save.
    let Some(formatted) = syntax::format("", text).ok().filter(|formatted| formatted != text) else {
        return Ok(json!([]));
    };
    Ok(json!([{ "range": lines.range(&(0..text.len())), "newText": formatted }]))
}

pub(crate) fn prepare_rename(question: &Question) -> Answer {
    let range = &renamed(question)?.range;
    Ok(json!({ "range": question.lines.range(range), "placeholder": question.text[range.clone()] }))
}

/// What the request would rename, if that can be.
fn renamed<'q>(question: &'q Question) -> Result<&'q Occurrence, String> {
    let symbols = question.symbols;
    let here = question.occurrence().ok_or("this is not the name of a task, token, class, guard or variable")?;
    if symbols.symbols[here.symbol].kind == Kind::Action {
        return Err(
            "an action's name is a verb in the logs too, so to rename it would change what it matches".to_owned()
        );
    }
    let Some(doubtful) = symbols.occurrences_of(here.symbol).find(|own| symbols.statements[own.statement].is_broken)
    else {
        return Ok(here);
    };
    let file = &symbols.files[symbols.file_of(doubtful)];
    let place = Place::in_text(&file.name, &file.text, doubtful.range.clone());
    Err(format!("it may be used at {place}, in a statement that has a mistake; mend that first"))
}

pub(crate) fn rename(question: &Question) -> Answer {
    let (symbols, symbol) = (question.symbols, renamed(question)?.symbol);
    let (kind, asked) = (symbols.symbols[symbol].kind, question.params["newName"].as_str().unwrap_or_default().trim());
    let (name, is_word) = (asked.trim_start_matches('$').trim_matches('"'), |name| spell_value(name) == name);
    let spelled = match kind {
        _ if name.is_empty() => return Err("the new name is empty".to_owned()),
        Kind::Variable | Kind::Fragment if !is_word(name) => {
            return Err(format!("a {}'s name is one word", word(kind)));
        }
        Kind::Variable => format!("${name}"),
        Kind::Fragment if !name.starts_with('_') => return Err("a fragment's name starts with `_`".to_owned()),
        Kind::Fragment => name.to_owned(),
        _ => spell_name(name).into_owned(),
    };
    let names = [symbols.symbols[symbol].name.clone(), Name::new(name)];
    if let Some(logged) = names.iter().find(|name| kind == Kind::Class && question.checked.samples.has(name)) {
        return Err(format!("a class matches its own name too, and the samples have `{logged}`"));
    }
    // The edit is tried first. A name that is taken, or that is no name, links the pack in another way.
    let mut edited = question.documents.clone();
    for (number, file) in symbols.files.iter().enumerate() {
        let mut own: Vec<_> = symbols.occurrences_of(symbol).filter(|own| symbols.file_of(own) == number).collect();
        own.sort_by_key(|own| own.range.start);
        let (mut text, mut at) = (String::new(), 0);
        for Occurrence { range, .. } in own {
            text.extend([&file.text[at..range.start], &spelled]);
            at = range.end;
        }
        edited.set(&question.documents.uri(&file.name), None, &(text + &file.text[at..]));
    }
    if !load_symbols(&edited, question.pack).is_linked_like(symbols) {
        return Err(format!(
            "`{spelled}` cannot be this {}'s name: it is taken, or means something else here",
            word(kind)
        ));
    }
    let errors = |files: &Documents| {
        let mut found = Vec::new();
        Pack::load(files, question.pack, &mut found);
        Vec::from_iter(found.into_iter().filter(Diagnostic::is_error).map(|error| error.message))
    };
    let (before, after) = (errors(question.documents), errors(&edited));
    if let Some(new) = after.iter().find(|error| after.len() > before.len() && !before.contains(error)) {
        return Err(new.clone());
    }
    let mut changes = BTreeMap::<String, Vec<Value>>::new();
    for (uri, range) in question.locate(symbols.occurrences_of(symbol)) {
        changes.entry(uri).or_default().push(json!({ "range": range, "newText": spelled }));
    }
    Ok(json!({ "changes": changes }))
}

/// The fixes of the diagnostics on the lines of the request's range.
pub(crate) fn quick_fixes(question: &Question) -> Answer {
    let asked: Range = serde_json::from_value(question.params["range"].clone()).map_err(|error| error.to_string())?;
    let path = question.documents.canonical(Path::new(&question.symbols.files[question.file].name));
    let mut actions = Vec::new();
    for (file, diagnostic) in question.checked.diagnostics.iter() {
        let (Some(fix), Some(place)) = (&diagnostic.fix, &diagnostic.place) else { continue };
        if *file != path || !(asked.start.line + 1..=asked.end.line + 1).contains(&place.line) {
            continue;
        }
        if let Some((title, range, text)) = edit(question, fix, place) {
            actions.push(json!({
                "title": title,
                "kind": "quickfix",
                "diagnostics": [to_json(diagnostic, question.documents)],
                "edit": { "changes": { question.documents.uri(file): [{ "range": question.lines.range(&range), "newText": text }] } },
            }));
        }
    }
    Ok(actions.into())
}

/// The title of `fix`, the bytes that it replaces, and their new text. `None` if the line has changed since it was checked.
fn edit(question: &Question, fix: &Fix, place: &Place) -> Option<(String, std::ops::Range<usize>, String)> {
    let Question { text, lines, symbols, .. } = question;
    let (start, end) = (lines.offset(range_of(place).start), lines.offset(range_of(place).end));
    if text.split('\n').nth(place.line - 1) != Some(&place.source) {
        return None;
    }
    let statement = symbols.statements.iter().find(|own| own.file == question.file && own.range.contains(&start));
    Some(match fix {
        Fix::Respell(name) => {
            let spelled = if name.starts_with('$') { name.into() } else { spell_value(name) };
            (format!("Change to `{spelled}`"), start..end, spelled.into_owned())
        }
        // A name that has arguments already cannot take more.
        Fix::Append(_) if start < end && text[end..].starts_with('(') => return None,
        Fix::Append(more) => (format!("Add `{more}`"), end..end, more.clone()),
        Fix::Declare(own) => (format!("Add `{own}`"), statement?.comments..statement?.comments, format!("{own}\n\n")),
        // It has an extension, or another unused rule has it.
        Fix::Remove if symbols.occurrences_of(symbols.at(question.file, start)?.symbol).count() > 1 => return None,
        Fix::Remove => {
            let (from, to) = (statement?.comments, statement?.range.end);
            (
                format!("Remove `{}`", &text[start..end]),
                from..to + usize::from(text[to..].starts_with('\n')),
                String::new(),
            )
        }
    })
}
