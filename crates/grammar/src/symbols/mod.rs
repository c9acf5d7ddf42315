//! What each name in a pack stands for, and everywhere that it is written. An editor asks this of packs with mistakes too.

mod link;
mod walk;

use std::ops::Range;

use behaviorc_events::Name;

use crate::packs::Program;
use crate::{SourceFile, Sources};

/// The symbols of a pack, and of those that it uses.
pub struct Symbols {
    /// Their files.
    pub files: Vec<SourceFile>,
    /// Each symbol, in the order of its first occurrence.
    pub symbols: Vec<Symbol>,
    /// Each place where one is written, a statement at a time.
    pub occurrences: Vec<Occurrence>,
    /// Each statement, in order within its file.
    pub statements: Vec<Extent>,
}

/// Something that has a name.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// As it is first defined. A variable's has no `$`.
    pub name: Name,
    /// What it is.
    pub kind: Kind,
}

/// What a symbol can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "docs/language.md defines them")]
pub enum Kind {
    Task,
    Fragment,
    Token,
    Class,
    Guard,
    /// An action, a template or a class of them.
    Action,
    Scene,
    Layer,
    Variable,
    /// What `start(task as name)` calls an instance.
    Label,
}

/// A place where a symbol is written.
#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The number of the symbol.
    pub symbol: usize,
    /// The number of the statement that it is in.
    pub statement: usize,
    /// Its bytes in that one's file, with any quotes or `$`.
    pub range: Range<usize>,
    /// What it does there.
    pub role: Role,
}

/// What an occurrence does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is the name of its statement, or of a parameter or a label.
    Defines,
    /// It follows `extend`.
    Extends,
    /// Any other.
    Uses,
}

/// Where a statement is.
#[derive(Clone, Debug)]
pub struct Extent {
    /// The number of its file.
    pub file: usize,
    /// Its bytes there.
    pub range: Range<usize>,
    /// Where the comments on the lines just above it start.
    pub comments: usize,
    /// Whether it does not parse, so that its occurrences are only likely ones.
    pub is_broken: bool,
}

impl Symbols {
    /// Those of the pack at `path`.
    pub fn of(sources: &mut dyn Sources, path: &str) -> Self {
        let program = Program::gather(sources, path, &mut Vec::new());
        let statements = program.statements.iter().zip(&program.spans);
        let walked: Vec<_> =
            statements.map(|(own, &span)| walk::walk(own, span, &program.files[span.file].text)).collect();
        let (symbols, occurrences) = link::link(&walked);
        let statements = walked.into_iter().map(|walked| walked.extent).collect();
        Self { files: program.files, symbols, occurrences, statements }
    }

    /// The occurrence that touches the byte `offset` of a file.
    pub fn at(&self, file: usize, offset: usize) -> Option<&Occurrence> {
        let touches = |own: &&Occurrence| own.range.start <= offset && offset <= own.range.end;
        self.occurrences.iter().filter(|own| self.file_of(own) == file).rfind(touches)
    }

    /// The number of the file that `occurrence` is in.
    pub fn file_of(&self, occurrence: &Occurrence) -> usize {
        self.statements[occurrence.statement].file
    }

    /// Those of one symbol.
    pub fn occurrences_of(&self, symbol: usize) -> impl Iterator<Item = &Occurrence> {
        self.occurrences.iter().filter(move |own| own.symbol == symbol)
    }

    /// Where a symbol is defined or extended. A variable that is no parameter is defined where it is first written.
    pub fn definitions_of(&self, symbol: usize) -> Vec<&Occurrence> {
        let found: Vec<_> = self.occurrences_of(symbol).filter(|own| own.role != Role::Uses).collect();
        if found.is_empty() { self.occurrences_of(symbol).take(1).collect() } else { found }
    }

    /// The occurrences that name the statements of a file.
    pub fn heads(&self, file: usize) -> impl Iterator<Item = &Occurrence> {
        self.occurrences.iter().filter(move |own| {
            let is_local = matches!(self.symbols[own.symbol].kind, Kind::Variable | Kind::Label);
            own.role != Role::Uses && !is_local && self.file_of(own) == file
        })
    }

    /// Whether `other` differs at most in how its names are spelled: the same places stand for the same things.
    pub fn is_linked_like(&self, other: &Self) -> bool {
        fn links(own: &Symbols) -> impl Iterator<Item = (usize, usize, Kind, bool)> {
            own.occurrences.iter().map(|at| {
                (at.statement, at.symbol, own.symbols[at.symbol].kind, own.statements[at.statement].is_broken)
            })
        }
        links(self).eq(links(other))
    }
}
