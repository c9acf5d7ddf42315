//! Text to nested lists.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;
use logos::Logos;

/// How deep lists may nest.
const DEEPEST: usize = 64;

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r";.*", allow_greedy = true))]
enum Lexeme {
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    // Some domains write `(at?x)`, and some `?x -block`.
    #[regex(r"[^\s();\-][^\s();?]*|-[0-9.]*")]
    Word,
}

/// A word, in lower case, or a list.
pub(super) struct Item {
    pub word: Option<Name>,
    pub items: Vec<Item>,
    pub span: Range<usize>,
}

/// The file that items come from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

impl Source<'_> {
    pub(super) fn place(self, item: &Item) -> Place {
        Place::in_text(self.file, self.text, item.span.clone())
    }

    pub(super) fn error(self, item: &Item, message: impl Into<String>, hint: &str) -> Box<Diagnostic> {
        Diagnostic::error(message).at(self.place(item)).hint(hint).into()
    }

    pub(super) fn parse(self) -> Result<Vec<Item>, Box<Diagnostic>> {
        let (mut open, mut outermost) = (Vec::<Item>::new(), Vec::new());
        for (lexeme, span) in Lexeme::lexer(self.text).spanned() {
            let item = Item { word: None, items: Vec::new(), span: span.clone() };
            let finished = match lexeme {
                Ok(Lexeme::Open) if open.len() >= DEEPEST => {
                    return Err(self.error(
                        &item,
                        format!("lists are nested more than {DEEPEST} deep"),
                        "flatten the nested `and`s",
                    ));
                }
                Ok(Lexeme::Open) => {
                    open.push(item);
                    continue;
                }
                Ok(Lexeme::Close) => {
                    let list = open.pop().ok_or_else(|| {
                        self.error(&item, "this `)` closes nothing", "a list above may be closed too early")
                    })?;
                    Item { span: list.span.start..span.end, ..list }
                }
                _ => Item { word: Some(Name::verbatim(&self.text[span].to_lowercase())), ..item },
            };
            open.last_mut().map_or(&mut outermost, |list| &mut list.items).push(finished);
        }
        open.pop().map_or(Ok(outermost), |list| {
            Err(self.error(&list, "this `(` is never closed", "the missing `)` may belong to a list inside it"))
        })
    }
}

impl Item {
    /// Its text, if it is a word.
    pub(super) fn text(&self) -> &str {
        self.word.as_ref().map_or("", Name::as_str)
    }

    /// A list's first word.
    pub(super) fn head(&self) -> &str {
        self.items.first().map_or("", Self::text)
    }

    /// A list's items after the first.
    pub(super) fn rest(&self) -> &[Self] {
        self.items.get(1..).unwrap_or_default()
    }

    /// What follows any of `keywords` in a list.
    pub(super) fn after(&self, keywords: &[&str]) -> Option<&Self> {
        self.items.windows(2).skip(1).find(|pair| keywords.contains(&pair[0].text())).map(|pair| &pair[1])
    }

    /// The members of an `and`, however nested; none for `()`; or else itself.
    pub(super) fn conjuncts(&self) -> Vec<&Self> {
        match self.head() {
            "and" => self.rest().iter().flat_map(Self::conjuncts).collect(),
            _ if self.word.is_none() && self.items.is_empty() => Vec::new(),
            _ => vec![self],
        }
    }
}

/// Each word of a list such as `?a ?b - block ?c`, with its type if it has one. `(either a b)` is the type `a_or_b`.
pub(super) fn typed(items: &[Item]) -> Vec<(&Item, Option<Name>)> {
    let (mut list, mut untyped_from) = (Vec::new(), 0);
    let mut items = items.iter();
    while let Some(item) = items.next() {
        if item.text() != "-" {
            list.extend(item.word.is_some().then_some((item, None)));
            continue;
        }
        let either = |kind: &Item| Name::verbatim(&kind.rest().iter().map(Item::text).collect::<Vec<_>>().join("_or_"));
        let kind = items
            .next()
            .map(|kind| kind.word.clone().unwrap_or_else(|| either(kind)))
            .filter(|kind| !kind.as_str().is_empty());
        list[untyped_from..].iter_mut().for_each(|(_, slot)| slot.clone_from(&kind));
        untyped_from = list.len();
    }
    list
}
