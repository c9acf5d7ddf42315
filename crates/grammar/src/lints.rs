//! What is allowed, but cannot be what the author meant. Only `check` reports it.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use rustc_hash::FxHashMap;

use crate::filter::{Check, Filter};
use crate::{Field, Grammar, Span, Step, Task};

/// What resolving a pack found out on the way.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    pub warnings: Vec<Diagnostic>,
    pub mentions: Vec<Mention>,
}

/// A verb, field or value that a rule spells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    /// The field; [`Field::Action`] for a verb.
    pub field: Field,
    /// The value, or `None` for the field itself.
    pub value: Option<Name>,
    /// Where it is written.
    pub span: Span,
}

impl Grammar {
    /// Every verb, field and value that the rules ask for.
    pub fn mentions(&self) -> &[Mention] {
        &self.notes.mentions
    }

    /// Warnings of rules that can never match, duplicate alternatives and unused names, in order of place.
    pub fn lints(&self) -> Vec<Diagnostic> {
        let mut warnings = self.notes.warnings.clone();
        let mut order: Vec<usize> = (0..self.tasks().len()).collect();
        order.sort_by_key(|&task| self.tasks()[task].level);
        let mut can_match = vec![true; order.len()];
        for number in order {
            let task = &self.tasks()[number];
            let possible = |(step, &span): (&Step, &Span)| match step {
                Step::Take(pattern) | Step::Observe(pattern) => contradiction(self.filters().get(pattern.filter))
                    .is_none_or(|field| {
                        let warning = Diagnostic::warning(format!(
                            "no event can match this: no value of `{field}` passes all its tests"
                        ));
                        warnings.push(
                            warning
                                .at(self.place(span))
                                .hint(format!("every test must hold; for either value, write `{field}: a | b`")),
                        );
                        false
                    }),
                Step::Call(call) => can_match[call.task.0 as usize],
                Step::End(_) => true,
            };
            let possible: Vec<bool> = task.steps.iter().zip(&task.origin.steps).map(possible).collect();
            if let Some(methods) = &task.methods {
                let warning = Diagnostic::warning(format!(
                    "`{}` has no method that the problem's objects and facts allow",
                    task.name
                ));
                warnings.extend(
                    methods.is_empty().then(|| warning.at(task.place.clone()).hint("it will never be recognized")),
                );
                continue;
            }
            can_match[number] = can_finish(task, &possible);
            if let Some(step) = possible.iter().position(|possible| !possible).filter(|_| !can_match[number]) {
                let warning = Diagnostic::warning(format!("`{}` can never match", task.name)).at(task.place.clone());
                warnings.push(warning.see(self.place(task.origin.steps[step]), "it needs a step that cannot happen"));
            }
        }
        warnings.extend(self.shadowed());
        warnings.sort_by_cached_key(|warning| {
            warning.place.as_ref().map(|place| (place.file.clone(), place.line, place.span.start))
        });
        warnings.dedup();
        warnings
    }

    /// Ties go to the earlier rule, so of two equal ones that no parent tells apart, the later is never chosen.
    fn shadowed(&self) -> Vec<Diagnostic> {
        let mut first = FxHashMap::default();
        let warn = |(task, id): (&'_ Task, u32)| {
            let rule = (&task.origin.shape, &task.steps, task.within, task.gap, &task.unless, &task.absences);
            let earlier: &Task = first
                .entry(format!("{rule:?}{:?}{}{:?}", task.proviso, task.lane, task.missing))
                .or_insert(&self.tasks()[id as usize]);
            let warning = Diagnostic::warning(format!(
                "`{}` can never be chosen: `{}` has the same steps, and comes first",
                task.name, earlier.name
            ));
            let warning = warning
                .at(task.place.clone())
                .see(earlier.place.clone(), "the earlier rule")
                .hint("tell them apart by a step, a parent or learned weights");
            (earlier.name != task.name
                && !task.only_watches
                && task.methods.is_none()
                && self.parent_level(crate::TaskId(id)) == 0)
                .then_some(warning)
        };
        self.tasks().iter().zip(0..).filter_map(warn).collect()
    }
}

/// Whether it can be done with only the steps that are `possible`.
pub(crate) fn can_finish(task: &Task, possible: &[bool]) -> bool {
    let states = &task.automaton.states;
    let (mut reached, mut pending) = (vec![false; states.len()], vec![0]);
    while let Some(state) = pending.pop() {
        for edge in states[state].edges().filter(|edge| possible[edge.step as usize]) {
            pending
                .extend((!std::mem::replace(&mut reached[edge.target as usize], true)).then_some(edge.target as usize));
        }
    }
    states.iter().zip(reached).any(|(state, reached)| reached && !state.exits.is_empty())
}

/// A field whose tests no value passes. If any value does, one of those that the tests spell or border on does.
fn contradiction(filter: &Filter) -> Option<&Name> {
    let is_contradictory = |field: &&Field| {
        let checks: Vec<&Check> =
            filter.tests.iter().filter(|test| test.field == **field).map(|test| &test.check).collect();
        let mut candidates = vec![Name::new("\0")];
        let parts: String = checks
            .iter()
            .filter_map(|check| if let Check::Contains(part) = check { Some(part.as_str()) } else { None })
            .collect();
        for check in &checks {
            match check {
                Check::In(values) => candidates.extend(
                    values.all().iter().flat_map(|value| [value.clone(), Name::new(&format!("{value}#\0{parts}"))]),
                ),
                Check::Compare(_, bound) => candidates.extend(
                    bound
                        .number()
                        .into_iter()
                        .flat_map(|bound| [bound.next_down(), bound, bound.next_up()])
                        .map(|number| Name::new(&number.to_string())),
                ),
                _ => candidates.push(Name::verbatim(&format!("\0{parts}"))),
            }
        }
        !candidates.iter().map(Some).chain([None]).any(|value| checks.iter().all(|check| check.holds(value)))
    };
    filter.tests.iter().map(|test| &test.field).find(is_contradictory).map(Field::name)
}
