//! Notes, as events go by, what they have in the fields that rules test. It finds the tests that cannot be what was meant.

use std::collections::BTreeSet;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Event, Key, Name, field, fold};
use behaviorc_grammar::{Field, Grammar, Step, Task, TaskId, Variable};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::absent::they_have;

/// The fields that a grammar tests, and on which events.
pub struct Census {
    /// Each field, and whether some test needs it to have a value.
    fields: IndexMap<Field, bool>,
    /// The numbers of those that are tested on each verb, and on any.
    by_verb: FxHashMap<Key, Vec<usize>>,
    on_any_verb: Vec<usize>,
}

/// What some sessions have shown. The order in which they are [added](Self::add) makes no difference.
#[derive(Clone, Default)]
pub struct Findings {
    fields: Vec<Seen>,
    /// How many of those have yet to show whether they hold lists.
    unsettled: usize,
    columns: BTreeSet<String>,
}

/// What one field has held, in the events that it is tested on.
#[derive(Clone, Copy, Default)]
struct Seen {
    is_tested: bool,
    has_value: bool,
    has_single: bool,
    has_list: bool,
    has_numbers: bool,
}

impl Census {
    /// The census of those fields of `grammar` that `counts`.
    pub fn new(grammar: &Grammar, counts: impl Fn(&Field) -> bool) -> Self {
        let mut census = Self { fields: IndexMap::new(), by_verb: FxHashMap::default(), on_any_verb: Vec::new() };
        for task in grammar.tasks() {
            let tested =
                task.patterns().flat_map(|pattern| grammar.fields_of(pattern).map(move |field| (pattern, field)));
            let sources = task.measures().iter().filter_map(|measure| measure.source.as_ref());
            let totalled = sources.flat_map(|(field, _)| task.taken().map(move |pattern| (pattern, (field, true))));
            for (pattern, (field, needs_value)) in tested.chain(totalled) {
                if matches!(field, Field::Action | Field::Time) || !counts(field) {
                    continue;
                }
                let entry = census.fields.entry(field.clone());
                let number = entry.index();
                *entry.or_default() |= needs_value;
                match grammar.verbs_of(pattern.filter) {
                    Some(verbs) => verbs.for_each(|verb| census.by_verb.entry(verb).or_default().push(number)),
                    None => census.on_any_verb.push(number),
                }
            }
        }
        for numbers in census.by_verb.values_mut().chain([&mut census.on_any_verb]) {
            numbers.sort_unstable();
            numbers.dedup();
        }
        census
    }

    /// The findings of a session that has yet to begin.
    pub fn begin(&self) -> Findings {
        Findings {
            fields: vec![Seen::default(); self.fields.len()],
            unsettled: self.fields.len(),
            ..Findings::default()
        }
    }

    /// Takes note of a session's next event. A field is looked at only until it has shown what it holds.
    #[inline]
    pub fn note(&self, event: &Event, findings: &mut Findings) {
        if findings.unsettled > 0 {
            self.look_at(event, findings);
        }
    }

    fn look_at(&self, event: &Event, findings: &mut Findings) {
        for &number in self.by_verb.get(&event.action.kind()).into_iter().flatten().chain(&self.on_any_verb) {
            let seen = &mut findings.fields[number];
            if seen.has_single || seen.has_list {
                continue;
            }
            seen.is_tested = true;
            let Some(value) = self.fields.get_index(number).and_then(|(field, _)| field.of(event)) else { continue };
            seen.has_value = true;
            match value.members() {
                None => seen.has_single = true,
                Some([] | [_]) => continue,
                Some(members) => {
                    (seen.has_list, seen.has_numbers) = (true, members.iter().all(|member| member.number().is_some()));
                }
            }
            findings.unsettled -= 1;
        }
    }

    /// A warning for each field that is tested and never there, and for each variable that lists are likely to mislead.
    pub fn warnings(&self, findings: &Findings, grammar: &Grammar) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for ((field, &needs_value), seen) in self.fields.iter().zip(&findings.fields) {
            if seen.is_tested && !seen.has_value {
                warnings.extend(never_there(field, needs_value, findings).map(|warning| at(field, warning, grammar)));
            }
        }
        let seen = |field: &Field| self.fields.get_index_of(field).and_then(|number| findings.fields.get(number));
        for (id, task) in grammar.numbered_tasks() {
            for variable in (0..task.variables as u8).map(Variable) {
                let sources = sources(task, variable);
                let hold = |what: fn(&Seen) -> bool| {
                    sources.iter().all(|field| seen(field).is_some_and(|seen| what(seen) && !seen.has_single))
                };
                let (Some(&field), name) = (sources.first(), &task.origin.variables[variable.index()]) else {
                    continue;
                };
                if hold(|seen| seen.has_numbers) {
                    warnings.push(at(field, any_number(field.name(), name), grammar));
                } else if hold(|seen| seen.has_list) && is_tested_above(id, variable, grammar) {
                    warnings.push(first_member(&task.name, name).at(task.place.clone()));
                }
            }
        }
        warnings.dedup();
        warnings
    }
}

impl Findings {
    /// Adds what another session has shown.
    pub fn add(&mut self, other: &Self) {
        self.fields.resize(other.fields.len().max(self.fields.len()), Seen::default());
        for (own, other) in self.fields.iter_mut().zip(&other.fields) {
            own.is_tested |= other.is_tested;
            own.has_value |= other.has_value;
            own.has_single |= other.has_single;
            own.has_list |= other.has_list;
            own.has_numbers |= other.has_numbers;
        }
    }

    /// The columns that it has been told of.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(String::as_str)
    }

    /// Takes note of some of the logs' columns, under behaviorc's names.
    pub fn add_columns<'a>(&mut self, columns: impl IntoIterator<Item = &'a Name>) {
        self.columns.extend(columns.into_iter().map(|name| fold(name.as_str()).into_owned()));
    }
}

/// `None` if that may well be meant: it is a class property, or is spelled right and only ever required to be empty.
fn never_there(field: &Field, needs_value: bool, findings: &Findings) -> Option<Diagnostic> {
    let name = fold(field.name().as_str());
    let holder =
        name.rmatch_indices('.').map(|(dot, _)| &name[..dot]).find(|holder| findings.columns.contains(*holder));
    let is_column = holder.is_none() && findings.columns.contains(&*name);
    let is_state = name.starts_with(field::PRE) || name.starts_with(field::POST);
    let is_property = matches!(field, Field::Property { .. }) && (holder.is_some() || name.starts_with("action."));
    if is_property || !needs_value && (is_column || is_state) {
        return None;
    }
    let warning =
        Diagnostic::warning(format!("the logs never have `{}` in an event that is tested for it", field.name()));
    let columns = findings.columns.iter().map(String::as_str);
    Some(match holder {
        _ if is_column => warning.hint("they have such a column, but it is empty in those rows"),
        _ if is_state => warning.hint("it comes from rows that have an object and no action, which change its state"),
        Some(holder) => warning.hint(format!(
            "they have `{holder}`, but no JSON in it has that member, and no change of state gives its values that"
        )),
        None => warning.suggest(&name, columns.clone(), &they_have(columns)),
    })
}

fn any_number(field: &Name, variable: &Name) -> Diagnostic {
    Diagnostic::warning(format!(
        "`{field}` holds lists of numbers, and `${variable}` takes any one member, so [3, 4] agrees with [4, 9]"
    ))
    .hint(format!("if they are places, give each member a variable: `{field}.0: $x, {field}.1: $y`"))
}

fn first_member(task: &Name, variable: &Name) -> Diagnostic {
    Diagnostic::warning(format!(
        "`{task}` takes `${variable}` from a list, and shows its parent only the first member that fits"
    ))
    .hint("to let the parent choose, make it a fragment, whose name starts with `_`")
}

/// `warning`, where a rule first names `field`.
fn at(field: &Field, warning: Diagnostic, grammar: &Grammar) -> Diagnostic {
    let first = grammar.mentions().iter().find(|mention| mention.field == *field && mention.value.is_none());
    Diagnostic { place: first.map(|mention| grammar.place(mention.span)), ..warning }
}

/// The fields that can give `variable` its value. There are none if a sub-task can.
fn sources(task: &Task, variable: Variable) -> Vec<&Field> {
    if task.steps.iter().any(|step| matches!(step, Step::Call(call) if call.variables & variable.bit() != 0)) {
        return Vec::new();
    }
    let joins = task.patterns().flat_map(|pattern| &pattern.joins);
    joins.filter(|join| join.condition.binds() & variable.bit() != 0).map(|join| &join.source).collect()
}

fn is_tested_above(task: TaskId, parameter: Variable, grammar: &Grammar) -> bool {
    let mut steps = grammar.tasks().iter().flat_map(|parent| &parent.steps);
    steps.any(|step| match step {
        Step::Call(call) => call.task == task && call.joins.iter().any(|join| join.source == parameter.index()),
        _ => false,
    })
}
