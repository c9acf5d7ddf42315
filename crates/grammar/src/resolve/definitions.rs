//! The table of every token, fragment, task and guard, with extensions joined to what they extend.

use behaviorc_diagnostic::{Diagnostic, Fix, counted};
use behaviorc_events::{Key, Name, fold};
use indexmap::IndexMap;
use indexmap::map::Entry as Slot;
use rustc_hash::FxHashSet;

use super::Report;
use crate::syntax::ast::{Definition, Span, Statement, Word};
use crate::syntax::spell_name;
use crate::{Guard, TaskId};

#[derive(Default)]
pub(super) struct Definitions<'p> {
    entries: IndexMap<Key, Entry<'p>>,
    guards: IndexMap<Key, (Guard, Span)>,
}

pub(super) struct Entry<'p> {
    pub kind: Kind,
    pub base: &'p Definition,
    extensions: Vec<&'p Definition>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Token,
    Fragment,
    Task(TaskId),
}

impl<'p> Entry<'p> {
    pub(super) fn name(&self) -> &'p Name {
        &self.base.name.name
    }

    /// The definition, and then its extensions.
    pub(super) fn parts(&self) -> impl Iterator<Item = &'p Definition> {
        std::iter::once(self.base).chain(self.extensions.iter().copied())
    }
}

impl<'p> Definitions<'p> {
    pub(super) fn collect(statements: impl Iterator<Item = &'p Statement> + Clone, report: &mut Report) -> Self {
        let mut table = Self::default();
        let mut tasks = 0;
        for statement in statements.clone() {
            match statement {
                Statement::Token(token) => _ = table.define(token, Kind::Token, report),
                Statement::Rule(rule) if !rule.name.quoted && rule.name.name.as_str().starts_with('_') => {
                    table.define(rule, Kind::Fragment, report);
                }
                Statement::Rule(rule) => {
                    check_task_name(&rule.name, report);
                    tasks += u32::from(table.define(rule, Kind::Task(TaskId(tasks)), report));
                }
                Statement::Guard { name, arity } => table.declare_guard(name, *arity, report),
                _ => {}
            }
        }
        for statement in statements {
            if let Statement::Extend(extension) = statement {
                table.extend(extension, report);
            }
        }
        table
    }

    /// The tasks, by number.
    pub(super) fn tasks(&self) -> impl Iterator<Item = &Entry<'p>> {
        self.entries.values().filter(|entry| matches!(entry.kind, Kind::Task(_)))
    }

    /// The tokens and fragments.
    pub(super) fn inlined(&self) -> impl Iterator<Item = &Entry<'p>> {
        self.entries.values().filter(|entry| !matches!(entry.kind, Kind::Task(_)))
    }

    pub(super) fn into_guards(self) -> Vec<Guard> {
        self.guards.into_values().map(|(guard, _)| guard).collect()
    }

    pub(super) fn kind(&self, name: &Name) -> Option<Kind> {
        self.entries.get(&name.key()).map(|entry| entry.kind)
    }

    /// What `word` names. If nothing, that is reported.
    pub(super) fn find(&self, word: &Word, report: &mut Report) -> Option<&Entry<'p>> {
        let (name, found) = (&word.name, self.entries.get(&word.name.key()));
        if found.is_none() && !report.may_define(name) {
            let error = Diagnostic::error(format!("no token, task or fragment is named `{name}`"));
            let known = self.entries.values().map(|entry| entry.name().as_str());
            let suggest = |otherwise: &str| error.suggest(name.as_str(), known, otherwise);
            let error = match &*fold(name.as_str()) {
                "within" | "gap" => suggest(&format!("a limit goes before the colon: `task {name} 30s : …`")),
                "prior" | "missing" => suggest(&format!("it goes before the colon: `task {name} 2 : …`")),
                "if" | "where" | "and" | "or" => {
                    suggest("a condition compares two things, as in `$x > 3` or `count() >= 3`")
                }
                _ => suggest(&format!("for an event with this verb, write `{name}()`"))
                    .or_fix(Fix::Append("()".to_owned())),
            };
            report.add(word.span, error);
        }
        found
    }

    /// The number of the guard that `word` names, if it takes `arity` arguments. If not, that is reported.
    pub(super) fn find_guard(&self, word: &Word, arity: usize, report: &mut Report) -> Option<usize> {
        let name = &word.name;
        match self.guards.get_full(&name.key()) {
            Some((index, _, (guard, _))) if guard.arity == arity => return Some(index),
            Some((_, _, (guard, _))) => {
                let error = Diagnostic::error(format!(
                    "the guard `{name}` takes {}, not {arity}",
                    counted(guard.arity, "argument")
                ));
                report.add(
                    word.span,
                    error.see(guard.place.clone(), "declared here").hint("give one for each that it declares"),
                );
            }
            None if !report.may_define(name) => {
                let known = self.guards.values().map(|(guard, _)| guard.name.as_str());
                let error = Diagnostic::error(format!("no guard is named `{name}`"));
                let error = error.suggest(name.as_str(), known, &format!("declare it, as in `guard {name}(a, b);`"));
                let parameters: Vec<String> = ('a'..='z').cycle().take(arity).map(String::from).collect();
                let declaration = format!("guard {}({});", spell_name(name.as_str()), parameters.join(", "));
                report.add(word.span, error.or_fix(Fix::Declare(declaration)));
            }
            None => {}
        }
        None
    }

    /// Whether the name was new.
    fn define(&mut self, definition: &'p Definition, kind: Kind, report: &mut Report) -> bool {
        check_head(definition, kind, report);
        let Word { name, span, .. } = &definition.name;
        match self.entries.entry(name.key()) {
            Slot::Vacant(slot) => {
                slot.insert(Entry { kind, base: definition, extensions: Vec::new() });
                true
            }
            Slot::Occupied(first) => {
                let hint = format!("names ignore case; rename one, or add alternatives with `extend {name} : … ;`");
                report.clash(*span, first.get().base.name.span, format!("`{name}` is defined twice"), hint);
                false
            }
        }
    }

    fn declare_guard(&mut self, word: &Word, arity: usize, report: &mut Report) {
        let guard = Guard { name: word.name.clone(), arity, place: report.place(word.span) };
        let (first, span) = self.guards.entry(word.name.key()).or_insert((guard, word.span));
        if first.arity != arity {
            let message = format!("the guard `{}` is declared twice, with different arguments", word.name);
            report.clash(word.span, *span, message, "make the two agree, or rename one");
        }
    }

    fn extend(&mut self, extension: &'p Definition, report: &mut Report) {
        let Word { name, span, .. } = &extension.name;
        let Some(entry) = self.entries.get_mut(&name.key()) else {
            if !report.may_define(name) {
                let error = Diagnostic::error(format!("there is no `{name}` to extend"));
                let known = self.entries.values().map(|entry| entry.name().as_str());
                report.add(
                    *span,
                    error.suggest(name.as_str(), known, "`use` the pack that defines it, or drop `extend`"),
                );
            }
            return;
        };
        check_head(extension, entry.kind, report);
        let (declared, given) = (entry.base.parameters.len(), extension.parameters.len());
        if given != 0 && given != declared {
            let message = format!("`{name}` has {}, not {given}", counted(declared, "parameter"));
            return report.clash(*span, entry.base.name.span, message, "list them all, or none to keep their names");
        }
        entry.extensions.push(extension);
    }
}

/// A task's name is written into `task` cells, and must read back as itself.
pub(super) fn check_task_name(word: &Word, report: &mut Report) {
    let name = word.name.as_str();
    if name.eq_ignore_ascii_case("other")
        || name == "?"
        || name.trim() != name
        || name.is_empty()
        || name.contains(['/', '#'])
    {
        let hint = "in a log, `OTHER` marks noise, `?` no annotation, and `/` and `#` part a path; choose another name";
        report.error(word.span, format!("a task cannot be named `{name}`"), hint);
    }
}

fn check_head(definition: &Definition, kind: Kind, report: &mut Report) {
    let mut seen = FxHashSet::default();
    for parameter in definition.parameters.iter().filter(|parameter| !seen.insert(parameter.name.key())) {
        report.error(parameter.span, format!("two parameters are named `${}`", parameter.name), "rename one");
    }
    if !matches!(kind, Kind::Task(_)) {
        let clauses =
            definition.unless.iter().map(|event| event.span).chain(definition.proviso.iter().map(|&(_, span)| span));
        for span in definition.limits.iter().map(|limit| limit.span).chain(clauses) {
            let hint = "this covers a whole task; move it to the task that uses this one";
            report.error(span, format!("`{}` is inlined, so it has no limits of its own", definition.name.name), hint);
        }
    }
}
