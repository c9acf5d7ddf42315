//! Gives a program's names their meaning, and builds its tasks.

mod classes;
mod definitions;
mod events;
mod formulas;
mod htn;
mod inline;
mod layers;
mod levels;
mod lookbacks;
mod recursion;
mod task;

use behaviorc_diagnostic::{Diagnostic, Fix, Place};
use behaviorc_events::{Key, Name};
use behaviorc_taxonomy::{Abilities, Forest};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use self::classes::Classes;
use self::definitions::Definitions;
use self::layers::Layers;
use crate::lints::{Mention, Notes};
use crate::packs::Program;
use crate::syntax::ast::{Span, Statement, Word};
use crate::{Filters, Grammar, Task, actions};

/// The grammar that `program` spells out. It is not to be run if `diagnostics` gains an error.
pub(crate) fn resolve(program: &Program, diagnostics: &mut Vec<Diagnostic>) -> Grammar {
    let mut report = Report { program, diagnostics };
    let classes = Classes::declare(&program.statements, &mut report);
    let (abilities, spans) = actions::declare(&program.statements, classes.forest(), &mut report);
    let behaviors: Vec<_> = actions::tasks(&abilities, &spans).into_iter().map(Statement::Rule).collect();
    let definitions = Definitions::collect(program.statements.iter().chain(&behaviors), &mut report);
    let (layers, mut filters) = (Layers::declare(&program.statements, &mut report), Filters::default());
    let mut context = Context {
        definitions: &definitions,
        classes: &classes,
        actions: &abilities.taxonomy,
        layers: &layers,
        filters: &mut filters,
        report,
        mentions: IndexSet::new(),
        used: FxHashSet::default(),
        warnings: Vec::new(),
        has_overflowed: false,
    };
    let mut tasks: Vec<Task> = definitions.tasks().map(|entry| task::build(entry, &mut context)).collect();
    layers.check_sub_tasks(&tasks, &mut context.report);
    let (mentions, used) =
        (std::mem::take(&mut context.mentions).into_iter().collect(), std::mem::take(&mut context.used));
    for entry in definitions.inlined() {
        task::check_alone(entry, &mut context);
        let Word { name, span, .. } = &entry.base.name;
        // A pack that is used may well offer more than this one needs.
        if !used.contains(&name.key()) && program.is_own[span.file] {
            context.warnings.push(
                Diagnostic::warning(format!("no task uses `{name}`"))
                    .at(program.place(*span))
                    .hint("use it, or take it out")
                    .or_fix(Fix::Remove),
            );
        }
    }
    let notes = Notes { warnings: context.warnings, mentions };
    let mut report = Report { program, diagnostics };
    let world = htn::add_tasks(&mut tasks, &mut filters, &mut report);
    levels::assign(&mut tasks, diagnostics);
    let mut grammar = Grammar::new(tasks, &layers.names, filters, abilities, definitions.into_guards());
    (grammar.notes, grammar.world) = (notes, world);
    grammar
}

/// The classes and actions of `program`, without its rules.
pub(crate) fn abilities(program: &Program, diagnostics: &mut Vec<Diagnostic>) -> Abilities {
    let mut report = Report { program, diagnostics };
    let classes = Classes::declare(&program.statements, &mut report);
    actions::declare(&program.statements, classes.forest(), &mut report).0
}

/// What every task is built from, and into.
struct Context<'a, 'p> {
    definitions: &'a Definitions<'p>,
    classes: &'a Classes,
    actions: &'a Forest,
    layers: &'a Layers,
    filters: &'a mut Filters,
    report: Report<'a>,
    mentions: IndexSet<Mention>,
    /// The names that have been referred to.
    used: FxHashSet<Key>,
    /// What only `check` reports.
    warnings: Vec<Diagnostic>,
    /// Whether a rule has passed the limit on steps.
    pub has_overflowed: bool,
}

/// Puts diagnostics in their places.
pub(crate) struct Report<'a> {
    program: &'a Program,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Report<'_> {
    /// Whether `name` may be defined by something that could not be read, so that using it is no second mistake.
    pub(crate) fn may_define(&self, name: &Name) -> bool {
        let seems_to = |statement: &Statement| matches!(statement, Statement::Broken(names) if names.contains(name));
        self.program.incomplete || self.program.statements.iter().any(seems_to)
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        self.program.place(span)
    }

    pub(crate) fn add(&mut self, span: Span, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic.at(self.place(span)));
    }

    pub(crate) fn error(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) {
        self.add(span, Diagnostic::error(message).hint(hint));
    }

    /// An error at `span` that comes of what stands at `first`.
    pub(crate) fn clash(&mut self, span: Span, first: Span, message: impl Into<String>, hint: impl Into<String>) {
        self.add(span, Diagnostic::error(message).see(self.place(first), "first here").hint(hint));
    }
}
