//! The text of PDDL and HDDL, as nested lists.

use std::ops::Range;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Key, Name};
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
pub struct Item {
    /// `None` for a list.
    pub word: Option<Name>,
    /// A list's items.
    pub items: Vec<Item>,
    /// Its bytes in the text.
    pub span: Range<usize>,
}

/// The file that items come from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// What messages call it.
    pub file: &'a str,
    /// Its text.
    pub text: &'a str,
}

/// Two subtasks' places, the earlier first.
pub type Ordering = (usize, usize);

impl Source<'_> {
    /// A word as it was spelled.
    pub fn name(self, item: &Item) -> Name {
        Name::verbatim(&self.text[item.span.clone()])
    }

    /// Where `item` is.
    pub fn place(self, item: &Item) -> Place {
        Place::in_text(self.file, self.text, item.span.clone())
    }

    /// An error at `item`.
    pub fn error(self, item: &Item, message: impl Into<String>, hint: &str) -> Box<Diagnostic> {
        Diagnostic::error(message).at(self.place(item)).hint(hint).into()
    }

    /// A method's subtasks, and by their places among those, each pair of which the first must come before the second.
    pub fn subtasks(self, method: &Item) -> Result<(Vec<&Item>, Vec<Ordering>), Box<Diagnostic>> {
        let ordered = method.after(&Item::SUBTASKS[..2]);
        let listed = ordered.or(method.after(&Item::SUBTASKS)).map(Item::conjuncts).unwrap_or_default();
        let mut orderings = Vec::new();
        if ordered.is_some() {
            orderings.extend((1..listed.len()).map(|later| (later - 1, later)));
        }
        for constraint in method.after(&[":ordering", ":order"]).map(Item::conjuncts).unwrap_or_default() {
            let ids = constraint.items.iter().filter(|item| item.text() != "<");
            let named: Vec<_> = ids.map(|id| listed.iter().position(|subtask| subtask.head() == id.text())).collect();
            let [Some(earlier), Some(later)] = named[..] else {
                let hint = "write `(< first second)`, with the subtasks' ids";
                return Err(self.error(constraint, "this ordering does not name two of the method's subtasks", hint));
            };
            orderings.push((earlier, later));
        }
        // A subtask is `(task arguments)`, or `(id (task arguments))`.
        let calls =
            listed.into_iter().map(|item| item.rest().first().filter(|inner| inner.word.is_none()).unwrap_or(item));
        Ok((calls.collect(), orderings))
    }

    /// Its outermost items.
    pub fn parse(self) -> Result<Vec<Item>, Box<Diagnostic>> {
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
    /// The keywords before a method's subtasks. The first two put them in order.
    pub const SUBTASKS: [&str; 4] = [":ordered-subtasks", ":ordered-tasks", ":subtasks", ":tasks"];

    /// A word's key. Every list has the same one.
    pub(crate) fn key(&self) -> Key {
        self.word.as_ref().map_or(Key(0), Name::key)
    }

    /// Whether it is a word, and neither a keyword nor a number.
    pub(crate) fn is_name(&self) -> bool {
        self.word.as_ref().is_some_and(|word| word.number().is_none() && !word.as_str().starts_with([':', '-']))
    }

    /// The lists in it that start with `head`.
    pub fn sections(&self, head: &str) -> impl Iterator<Item = &Self> {
        self.rest().iter().filter(move |section| section.head() == head)
    }

    /// Its text, if it is a word.
    pub fn text(&self) -> &str {
        self.word.as_ref().map_or("", Name::as_str)
    }

    /// A list's first word.
    pub fn head(&self) -> &str {
        self.items.first().map_or("", Self::text)
    }

    /// A list's items after the first.
    pub fn rest(&self) -> &[Self] {
        self.items.get(1..).unwrap_or_default()
    }

    /// What follows any of `keywords` in a list.
    pub fn after(&self, keywords: &[&str]) -> Option<&Self> {
        self.items.windows(2).skip(1).find(|pair| keywords.contains(&pair[0].text())).map(|pair| &pair[1])
    }

    /// The members of an `and`, however nested; none for `()`; or else itself.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self.head() {
            "and" => self.rest().iter().flat_map(Self::conjuncts).collect(),
            _ if self.word.is_none() && self.items.is_empty() => Vec::new(),
            _ => vec![self],
        }
    }
}

/// Each word of a list such as `?a ?b - block ?c`, with its type if it has one.
pub fn declared(items: &[Item]) -> Vec<(&Item, Option<&Item>)> {
    let (mut list, mut untyped_from) = (Vec::new(), 0);
    let mut items = items.iter();
    while let Some(item) = items.next() {
        if item.text() == "-" {
            let kind = items.next();
            list[untyped_from..].iter_mut().for_each(|(_, slot)| *slot = kind);
            untyped_from = list.len();
        } else if item.word.is_some() {
            list.push((item, None));
        }
    }
    list
}

/// The `:parameters` of a task, a method or an action, with their types.
pub(crate) fn parameters(section: &Item) -> Vec<(&Item, Option<&Item>)> {
    declared(section.after(&[":parameters"]).map_or(&[], |list| &list.items))
}

/// A type, or the members of an `either`.
pub fn alternatives(kind: &Item) -> &[Item] {
    if kind.word.is_some() { std::slice::from_ref(kind) } else { kind.rest() }
}
