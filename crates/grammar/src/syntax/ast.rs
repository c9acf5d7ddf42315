//! What a `.bhv` file says, before its names mean anything.

use behaviorc_events::{Name, Time};

use crate::Operator;
use crate::filter::Comparison;

/// Bytes of one of the grammar's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(crate) file: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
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
    Layer(Word),
    Class(Class),
    Guard {
        name: Word,
        arity: usize,
    },
    Action(Action),
    ActionClass(Class),
    Scene(Scene),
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

/// An action or a template.
#[derive(Debug)]
pub(crate) struct Action {
    pub name: Word,
    pub runnable: bool,
    /// Each parameter, and its type.
    pub parameters: Vec<(Word, Option<Word>)>,
    pub parent: Option<Parent>,
    pub components: Vec<(Word, Vec<Term>)>,
    pub behavior: Option<Tree>,
}

/// `is name(arguments) except components`
#[derive(Debug)]
pub(crate) struct Parent {
    pub name: Word,
    pub arguments: Vec<Word>,
    pub except: Vec<Word>,
}

#[derive(Debug)]
pub(crate) struct Term {
    pub negated: bool,
    pub head: Word,
    pub arguments: Vec<Term>,
}

#[derive(Debug)]
pub(crate) enum Tree {
    Connector(Word, Vec<Tree>),
    Leaf(Word, Vec<Word>),
}

#[derive(Debug)]
pub(crate) struct Scene {
    pub name: Word,
    pub objects: Vec<(Word, Option<Word>)>,
    pub cast: Vec<Word>,
    pub given: Vec<Term>,
    pub goals: Vec<Term>,
}

/// A token, task, fragment or extension.
#[derive(Debug)]
pub(crate) struct Definition {
    pub name: Word,
    pub parameters: Vec<Word>,
    pub limits: Vec<Limit>,
    pub body: Expr,
    pub unless: Vec<Expr>,
    /// Its `where`.
    pub proviso: Option<(Criterion, Span)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub kind: LimitKind,
    /// `None` if it is too long to hold.
    pub time: Option<Time>,
    /// What follows `prior` or `missing`.
    pub number: f64,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimitKind {
    Within,
    Gap,
    Prior,
    Missing,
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
        conditions: Vec<Criterion>,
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
pub(crate) enum Criterion {
    Relation(Amount, Relation, Amount),
    Guard { guard: Word, arguments: Vec<Operand> },
    Not(Box<Criterion>),
    All(Vec<Criterion>),
    Any(Vec<Criterion>),
}

#[derive(Debug)]
pub(crate) enum Relation {
    Compare(Comparison),
    /// `=`, or with `false`, `!=`.
    Same(bool),
}

#[derive(Debug)]
pub(crate) struct Amount {
    pub kind: AmountKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum AmountKind {
    Operand(Operand),
    /// `None` if it is too long to hold.
    Period(Option<Time>),
    Chain(Box<Amount>, Vec<(Operator, Amount)>),
    Function(Word, Vec<Amount>),
    /// Its word, and the field or verb that it is of.
    Aggregate(Word, Option<Word>),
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
    Compare(Comparison, Amount),
    Contains(Word),
    Rebind(Word),
}
