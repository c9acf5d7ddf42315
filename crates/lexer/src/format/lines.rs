//! The `.log` format, for people and for games that print lines.

use std::borrow::Cow;
use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use logos::Logos;

use super::filled_lines;
use crate::Table;
use crate::table::UNREAD;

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
                vec![(UNREAD, line.text.into())]
            }
        };
        table.add_row(line.number, line.span);
        let inherited =
            session.iter().filter(|(column, _)| !cells.iter().any(|(own, _)| own.eq_ignore_ascii_case(column)));
        inherited.chain(&cells).for_each(|(column, text)| table.add_named(column, text));
    }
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
        let mut cells = Cells::new();
        if words.first().is_some_and(Word::is_time) {
            cells.push(("time", words.remove(0).text));
        }
        let columns: &[&str] = match &words[..] {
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
        !self.quoted && self.text.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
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
