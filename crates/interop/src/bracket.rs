//! Bracket notation: `{a{b}{c}}`, a tree a line. A backslash makes the next brace or backslash part of a label.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Action, Behavior};

const SHAPE: &str = r"a tree is `{label{child}{child}}`, on one line; write `\{` for a brace in a label";

/// The trees of `text`, each named by its line number. Blank lines, and those that start with `#`, are skipped.
pub fn read(file: &str, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Abilities {
    let mut abilities = Abilities::default();
    for (line, number) in
        text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
    {
        let name = number.to_string();
        match tree(line, &name) {
            Ok(behavior) => {
                let action = Action::new(Name::verbatim(&name), Place::line(file, number, line));
                abilities.add(Action { behavior: Some(behavior), ..action });
            }
            Err((span, error)) => diagnostics.push(error.at(Place { span, ..Place::line(file, number, line) })),
        }
    }
    abilities
}

fn tree(line: &str, name: &str) -> Result<Behavior, (Range<usize>, Box<Diagnostic>)> {
    let mut tree = Behavior::default();
    let mut characters = line.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let span = at..at + character.len_utf8();
        let mistake = |message| Err((span.clone(), Diagnostic::error(message).hint(SHAPE).into()));
        match character {
            '{' if tree.depth() == 0 && !tree.nodes().is_empty() => {
                return mistake("a second tree starts on this line");
            }
            '{' => {
                let mut label = String::new();
                while let Some((_, next)) = characters.next_if(|(_, next)| !matches!(next, '{' | '}')) {
                    let escaped = characters.next_if(|(_, after)| next == '\\' && matches!(after, '{' | '}' | '\\'));
                    label.push(escaped.map_or(next, |(_, escaped)| escaped));
                }
                tree.open(Name::verbatim(&label)).map_err(|large| (span, large.of(name).into()))?;
            }
            '}' => match tree.close() {
                Some(node) => node.is_connector = node.size > 1,
                None => return mistake("this `}` closes nothing"),
            },
            _ if character.is_whitespace() => {}
            _ => return mistake("this text is in no label"),
        }
    }
    match tree.depth() {
        0 => Ok(tree),
        open => Err((
            line.len()..line.len(),
            Diagnostic::error(format!("the line ends with {open} `{{` still open")).hint(SHAPE).into(),
        )),
    }
}
