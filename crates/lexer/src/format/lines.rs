//! The `.log` format, for people and for games that print lines.

use std::borrow::Cow;
use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use logos::Logos;

use super::filled_lines;
use crate::Table;

pub(super) fn read(text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
    const COLUMN_ORDER: [&str; 6] = ["session", "time", "actor", "action", "object", "target"];
    COLUMN_ORDER.iter().for_each(|name| _ = table.add_column(name));
    let mut session: Cells = Vec::new();
    for line in filled_lines(text) {
        let cells = match Parts::of(line.text).and_then(Parts::interpret) {
            Ok(Meaning::Nothing) => continue,
            Ok(Meaning::Session(cells)) => {
                session = cells;
                continue;
            }
            Ok(Meaning::Row(cells)) => cells,
            Err(Mistake { span, message, hint }) => {
                let place = Place { span, ..Place::line(table.file(), line.number, line.text) };
                diagnostics.push(Diagnostic::error(message).at(place).hint(hint));
                table.add_row(line.number, line.span);
                session.iter().for_each(|(column, text)| table.add_named(column, text));
                table.add_unread(line.text);
                continue;
            }
        };
        table.add_row(line.number, line.span);
        let inherited =
            session.iter().filter(|(column, _)| !cells.iter().any(|(own, _)| own.eq_ignore_ascii_case(column)));
        inherited.chain(&cells).for_each(|(column, text)| table.add_named(column, text));
    }
}

/// The session that `line` starts, if it starts one.
pub(super) fn session_of(line: &str) -> Option<String> {
    line.trim_start().get(..7).filter(|word| word.eq_ignore_ascii_case("session"))?;
    match Parts::of(line).and_then(Parts::interpret) {
        Ok(Meaning::Session(cells)) => cells.into_iter().next().map(|(_, name)| name.into_owned()),
        _ => None,
    }
}

/// `line` with its attribute `key` set to `value`, or taken out if that is empty. A task is written after `@`.
pub(super) fn with_attribute(line: &str, key: &str, value: &str) -> String {
    let lexemes: Vec<(Lexeme, Range<usize>)> =
        Lexeme::lexer(line).spanned().filter_map(|(lexeme, span)| Some((lexeme.ok()?, span))).collect();
    let is_own = |(lexeme, span): &(Lexeme, Range<usize>)| match lexeme {
        Lexeme::At => key == "task",
        Lexeme::Key => line[span.start..span.end - 1].eq_ignore_ascii_case(key),
        _ => false,
    };
    let end_before = |at: usize| at.checked_sub(1).map_or(0, |at| lexemes[at].1.end);
    let is_bare = |value: &str| {
        !value.contains(|c: char| c.is_whitespace() || c == '"' || c == '=')
            && !value.starts_with('@')
            && !value.starts_with("//")
    };
    let spelled = if is_bare(value) {
        value.to_owned()
    } else {
        format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let new = if key == "task" { format!("@ {spelled}") } else { format!("{key}={spelled}") };
    let (span, new) = match lexemes.iter().position(is_own) {
        Some(at) => {
            let (lexeme, own) = &lexemes[at];
            let end = lexemes
                .get(at + 1)
                .filter(|(_, next)| *lexeme == Lexeme::At || next.start == own.end)
                .map_or(own.end, |(_, next)| next.end);
            if value.is_empty() { (end_before(at)..end, String::new()) } else { (own.start..end, new) }
        }
        None => {
            let at = end_before(
                lexemes
                    .iter()
                    .position(|(lexeme, _)| matches!(lexeme, Lexeme::Comment | Lexeme::At))
                    .unwrap_or(lexemes.len()),
            );
            (at..at, if value.is_empty() { String::new() } else { format!(" {new}") })
        }
    };
    [&line[..span.start], &new, &line[span.end..]].concat()
}

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
enum Lexeme {
    #[regex(r"//.*", priority = 10, allow_greedy = true)]
    Comment,
    #[regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}[0-9:.Z+-]*")]
    DateAndTime,
    #[regex(r#"[^\s"=@][^\s"=]*"#)]
    Word,
    #[regex(r#"[^\s"=@][^\s"=]*="#)]
    Key,
    #[regex(r#""([^"\\]|\\.)*""#)]
    Quoted,
    #[token("@")]
    At,
}

type Cells<'a> = Vec<(&'a str, Cow<'a, str>)>;

enum Meaning<'a> {
    Nothing,
    /// Cells that every row inherits, until the next session.
    Session(Cells<'a>),
    Row(Cells<'a>),
}

struct Mistake {
    span: Range<usize>,
    message: &'static str,
    hint: &'static str,
}

const SHAPE: &str = "an action is `time actor verb object target key=value`; a state change is `time thing key=value`";

/// A line's bare or quoted words, and then its `key=value` pairs and annotation.
struct Parts<'a> {
    words: Vec<Word<'a>>,
    pairs: Cells<'a>,
}

struct Word<'a> {
    text: Cow<'a, str>,
    quoted: bool,
    span: Range<usize>,
}

impl<'a> Parts<'a> {
    fn of(line: &'a str) -> Result<Self, Mistake> {
        let mut parts = Self { words: Vec::new(), pairs: Vec::new() };
        let mut lexemes = Lexeme::lexer(line).spanned().peekable();
        while let Some((lexeme, span)) = lexemes.next() {
            let text = &line[span.clone()];
            let mistake = |message, hint| Err(Mistake { span: span.clone(), message, hint });
            let (key, value) = match lexeme {
                Ok(Lexeme::Comment) => break,
                Ok(Lexeme::Key) => {
                    let value = lexemes.next_if(|(next, at)| {
                        at.start == span.end && matches!(next, Ok(Lexeme::Word | Lexeme::Quoted | Lexeme::DateAndTime))
                    });
                    (&text[..text.len() - 1], value.map_or(Cow::Borrowed(""), |(_, at)| unquote(&line[at])))
                }
                Ok(Lexeme::At) => match lexemes.next() {
                    Some((Ok(Lexeme::Word | Lexeme::Quoted), at)) => ("task", unquote(&line[at])),
                    _ => {
                        return mistake(
                            "no task follows this `@`",
                            "write the task's path, as in `@ dinner#1/serve#7`",
                        );
                    }
                },
                Ok(_) if !parts.pairs.is_empty() => {
                    return mistake(
                        "this word comes after the line's attributes",
                        "put a value in quotes if it has spaces",
                    );
                }
                Ok(lexeme) => {
                    parts.words.push(Word { text: unquote(text), quoted: lexeme == Lexeme::Quoted, span });
                    continue;
                }
                Err(()) if text.starts_with('"') => {
                    return mistake(
                        "this quote is never closed",
                        r#"close it on this line; write `\n` for a line break"#,
                    );
                }
                Err(()) => {
                    return mistake(
                        "this `=` has no key",
                        "write `key=value` with no spaces; quote a value that holds `=`",
                    );
                }
            };
            if parts.pairs.iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(key)) {
                return mistake("this attribute is given twice", "keep one");
            }
            parts.pairs.push((key, value));
        }
        Ok(parts)
    }

    fn interpret(self) -> Result<Meaning<'a>, Mistake> {
        let Self { mut words, pairs } = self;
        let whole = words.first().zip(words.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end);
        let mistake = |span, message, hint| Err(Mistake { span, message, hint });
        if words.is_empty() && pairs.is_empty() {
            return Ok(Meaning::Nothing);
        }
        if words.first().is_some_and(|word| word.is("session")) {
            let Ok([_, name]) = <[Word; 2]>::try_from(words) else {
                return mistake(
                    whole,
                    "a session takes one name",
                    "write `session NAME`, with quotes if the name has spaces",
                );
            };
            return Ok(Meaning::Session(std::iter::once(("session", name.text)).chain(pairs).collect()));
        }
        if words.first().is_some_and(|word| !word.quoted && word.text.starts_with('#')) {
            return mistake(whole, "this line starts with `#`", "a comment starts with `//`");
        }
        let mut cells = Cells::new();
        if words.first().is_some_and(Word::is_time) {
            cells.push(("time", words.remove(0).text.trim_matches(['[', ']']).to_owned().into()));
        }
        let columns: &[&str] = match &words[..] {
            [_] if pairs
                .iter()
                .any(|(key, _)| ["action", "text"].iter().any(|name| key.eq_ignore_ascii_case(name))) =>
            {
                &["actor"]
            }
            [_] if !pairs.is_empty() => &["object"],
            [] | [_] => return mistake(whole, "this line has no action", SHAPE),
            [_, verb, rest @ ..] if verb.is("say") => match rest {
                [] => &["actor", "action"],
                [first, ..] if first.quoted => &["actor", "action", "text", "target"],
                [_, second, ..] if second.quoted => &["actor", "action", "target", "text"],
                [first, ..] => {
                    return mistake(
                        first.span.start..whole.end,
                        "what is said is not in quotes",
                        r#"write `ann say "hello there"`"#,
                    );
                }
            },
            _ => &["actor", "action", "object", "target"],
        };
        if let Some(extra) = words.get(columns.len()) {
            return mistake(extra.span.start..whole.end, "this line has too many words", SHAPE);
        }
        cells.extend(
            columns
                .iter()
                .copied()
                .zip(words)
                .filter(|(_, word)| !word.is("_"))
                .map(|(column, word)| (column, word.text)),
        );
        if pairs.iter().any(|(key, _)| cells.iter().any(|(column, _)| column.eq_ignore_ascii_case(key))) {
            return mistake(
                whole,
                "an attribute repeats one of these words' fields",
                "give each field by its position or by name, not both",
            );
        }
        cells.extend(pairs);
        Ok(Meaning::Row(cells))
    }
}

impl Word<'_> {
    fn is(&self, keyword: &str) -> bool {
        !self.quoted && self.text.eq_ignore_ascii_case(keyword)
    }

    fn is_time(&self) -> bool {
        !self.quoted && self.text.trim_start_matches(['[', '-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
    }
}

/// A quoted word's text, or a bare word as it is. A backslash that starts no escape stands for itself.
fn unquote(word: &str) -> Cow<'_, str> {
    let Some(inner) = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else { return word.into() };
    if !inner.contains('\\') {
        return inner.into();
    }
    let mut text = String::with_capacity(inner.len());
    let mut chars = inner.chars().peekable();
    while let Some(c) = chars.next() {
        text.push(match chars.next_if(|next| c == '\\' && matches!(next, 'n' | 't' | '"' | '\\')) {
            Some('n') => '\n',
            Some('t') => '\t',
            escaped => escaped.unwrap_or(c),
        });
    }
    text.into()
}
