//! What a `.bhv` file says, before its names mean anything.

use behaviorc_events::{Name, Time};

use crate::filter::Comparison;

/// Bytes of one of the grammar's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

/// A name, value or variable where it was written. A variable's name has no `$`.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub name: Name,
    pub quoted: bool,
    pub span: Span,
}

impl Word {
    /// Whether this is the bare `_`, which stands for anything.
    pub(crate) fn is_wildcard(&self) -> bool {
        !self.quoted && self.name.as_str() == "_"
    }
}

#[derive(Debug)]
pub(crate) enum Statement {
    Use(Word),
    Class(Class),
    Guard {
        name: Word,
        arity: usize,
    },
    Token(Definition),
    Rule(Definition),
    Extend(Definition),
    /// A statement that did not parse, and the names that it seems to define: using them is no second mistake.
    Broken(Vec<Name>),
}

#[derive(Debug)]
pub(crate) struct Class {
    pub name: Word,
    pub properties: Vec<(Word, Word)>,
    pub members: Vec<Word>,
}

/// A token, task, fragment or extension.
#[derive(Debug)]
pub(crate) struct Definition {
    pub name: Word,
    pub parameters: Vec<Word>,
    pub limits: Vec<Limit>,
    pub body: Expr,
    pub unless: Vec<Expr>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub kind: LimitKind,
    /// `None` if it is too long to hold.
    pub time: Option<Time>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimitKind {
    Within,
    Gap,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind {
    Event {
        verb: Word,
        tests: Vec<Test>,
    },
    Reference(Reference),
    Start {
        task: Reference,
        label: Option<Word>,
    },
    End(Word),
    Observe(Box<Expr>),
    Absent(Box<Expr>),
    Guarded {
        step: Box<Expr>,
        conditions: Vec<Condition>,
    },
    /// Each item, and whether `then` follows it.
    Sequence(Vec<(Expr, bool)>),
    Choice(Vec<Expr>),
    All(Vec<Expr>),
    Repeat {
        body: Box<Expr>,
        min: u32,
        max: Option<u32>,
    },
}

#[derive(Debug)]
pub(crate) struct Reference {
    pub name: Word,
    pub arguments: Vec<Argument>,
}

#[derive(Debug)]
pub(crate) enum Argument {
    Operand(Operand),
    Rebind(Word),
}

#[derive(Debug)]
pub(crate) enum Operand {
    Value(Word),
    Variable(Word),
}

#[derive(Debug)]
pub(crate) struct Condition {
    pub guard: Word,
    pub negated: bool,
    pub arguments: Vec<Operand>,
}

#[derive(Debug)]
pub(crate) struct Test {
    pub field: Word,
    pub kind: TestKind,
}

#[derive(Debug)]
pub(crate) enum TestKind {
    OneOf(Vec<Operand>),
    NoneOf(Vec<Operand>),
    Compare(Comparison, Operand),
    Contains(Word),
    Rebind(Word),
}
