//! A compiled step in its author's terms: what it wants, and why an event is not that.

use std::fmt;

use behaviorc_events::{Event, Key, Name};

use crate::filter::{Check, Test, Values};
use crate::pattern::Spelled;
use crate::syntax::{quote, spell_name, spell_value};
use crate::{Amount, Assumed, Condition, Grammar, Inputs, Pattern, Step, Task, Variable};

/// What a step wants, with its variables' values filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Want {
    /// The sub-task; or the verb or class of verbs, which is `_` for any.
    pub name: Name,
    /// Whether it is a sub-task.
    pub is_task: bool,
    /// What is asked of each field, or of each of the sub-task's parameters.
    pub demands: Vec<Demand>,
}

/// One test of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Demand {
    /// The field.
    pub field: Name,
    /// The test as a rule spells it after the field: `: pie | cake`, or ` > 3`.
    pub test: String,
    /// The one value or class that it asks for, if it is that simple.
    pub value: Option<Name>,
}

/// What was asked, what was found, and the variable that was tested, if one was.
type FailedTest = (Demand, Option<Name>, Option<Variable>);

impl Want {
    /// The value or class that the field with this key must have, if only one will do.
    pub fn value(&self, field: Key) -> Option<&Name> {
        self.demands.iter().filter(|demand| demand.field.key() == field).find_map(|demand| demand.value.as_ref())
    }
}

impl fmt::Display for Want {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.as_str() == "_" { "_".into() } else { spell_name(self.name.as_str()) };
        f.write_str(&name)?;
        let Some((first, others)) = self.demands.split_first() else {
            return if self.is_task { Ok(()) } else { f.write_str("()") };
        };
        f.write_str("(")?;
        first.fmt(f)?;
        for demand in others {
            f.write_str(", ")?;
            demand.fmt(f)?;
        }
        f.write_str(")")
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell_name(self.field.as_str()))?;
        f.write_str(&self.test)
    }
}

impl Grammar {
    /// What `step` of `task` wants, given the task's `values`. A test of a variable that has none is left out.
    pub fn want(&self, task: &Task, step: &Step, values: &[Option<Name>]) -> Want {
        match step {
            Step::Take(pattern) | Step::Observe(pattern) => self.wanted_event(pattern, values),
            Step::Call(call) => {
                let callee = self.task(call.task);
                let demands = call
                    .joins
                    .iter()
                    .filter_map(|join| joined(&callee.origin.variables[join.source], &join.condition, values));
                Want { name: callee.name.clone(), is_task: true, demands: demands.collect() }
            }
            Step::End(label) => {
                let start =
                    task.steps.iter().find(|step| matches!(step, Step::Call(call) if call.label == Some(*label)));
                let name = start.map_or(task.name.clone(), |start| self.want(task, start, &[]).name);
                Want { name: Name::verbatim(&format!("the end of {name}")), is_task: true, demands: Vec::new() }
            }
        }
    }

    /// The steps that an instance of `task` has `assumed`, as a rule would spell them with its `arguments`.
    pub fn spell_assumed(&self, task: &Task, assumed: Assumed, arguments: &[Option<Name>]) -> Vec<String> {
        let mut values = arguments.to_vec();
        values.resize(task.variables, None);
        let spell = |step| self.want(task, step, &values).to_string();
        assumed.steps().filter_map(|step| task.steps.get(step)).map(spell).collect()
    }

    /// What a pattern wants, given its task's `values`.
    pub fn wanted_event(&self, pattern: &Pattern, values: &[Option<Name>]) -> Want {
        let filter = self.filters().get(pattern.filter);
        let joins = pattern.joins.iter().filter(|join| join.condition.variables() & pattern.private == 0);
        let demands = filter
            .tests
            .iter()
            // `f: !$v` leaves a test that excludes nothing.
            .filter(|test| !matches!(&test.check, Check::NotIn(values) if values.written().is_empty()))
            .map(demand)
            .chain(joins.filter_map(|join| joined(join.source.name(), &join.condition, values)));
        Want {
            name: filter
                .verbs
                .as_ref()
                .and_then(|verbs| verbs.written().first())
                .cloned()
                .unwrap_or_else(|| Name::new("_")),
            is_task: false,
            demands: demands.collect(),
        }
    }

    /// The tests of `pattern` that `event` fails, each with the value that it has there, and whether the test is of a
    /// variable. `None` if it has another verb.
    pub fn failed_tests(&self, pattern: &Pattern, values: &[Option<Name>], event: &Event) -> Option<Vec<FailedTest>> {
        let filter = Some(self.filters().get(pattern.filter))
            .filter(|filter| filter.verbs.as_ref().is_none_or(|verbs| verbs.contains(&event.action)))?;
        let mut failed: Vec<_> = filter
            .tests
            .iter()
            .filter(|test| !test.holds(event))
            .map(|test| (demand(test), test.field.of(event).map(|value| value.into_owned()), None))
            .collect();
        let mut values = pattern.without_private(values);
        for join in &pattern.joins {
            let (found, mut ways) = (join.source.of(event), Vec::new());
            join.condition.apply_to_list(&Spelled, found.as_deref().map_or(&[], Name::each), &values, &mut ways);
            if let Some(first) = ways.into_iter().next() {
                values = first;
            } else {
                let present = || Demand { field: join.source.name().clone(), test: ": _".to_owned(), value: None };
                let demand = joined(join.source.name(), &join.condition, &values);
                let variable = demand
                    .as_ref()
                    .map(|_| Variable(join.condition.variables().trailing_zeros() as u8))
                    .filter(|variable| variable.index() < values.len());
                failed.push((demand.unwrap_or_else(present), found.map(|found| found.into_owned()), variable));
            }
        }
        Some(failed)
    }
}

/// `lead`, and then `values` as alternatives.
fn listed<'a>(lead: &str, values: impl IntoIterator<Item = &'a Name>) -> String {
    let mut text = String::with_capacity(24);
    text.push_str(lead);
    for (number, value) in values.into_iter().enumerate() {
        if number > 0 {
            text.push_str(" | ");
        }
        text.push_str(&spell_value(value.as_str()));
    }
    text
}

fn only(values: &Values) -> Option<Name> {
    if let [only] = values.written() { Some(only.clone()) } else { None }
}

fn demand(Test { field, check }: &Test) -> Demand {
    let test = match check {
        Check::Present => ": _".to_owned(),
        Check::Empty => ": !_".to_owned(),
        Check::In(values) => listed(": ", values.written()),
        Check::NotIn(values) => listed(": !(", values.written()) + ")",
        Check::Compare(comparison, bound) => format!(" {} {bound}", comparison.sign()),
        Check::Contains(part) => format!(" ~ {}", quote(part)),
    };
    Demand { field: field.name().clone(), test, value: if let Check::In(values) = check { only(values) } else { None } }
}

fn joined(field: &Name, condition: &Condition, values: &[Option<Name>]) -> Option<Demand> {
    let value = |variable: &Variable| values.get(variable.index())?.as_ref();
    let (test, value) = match condition {
        Condition::Equal(variable) => (listed(": ", [value(variable)?]), value(variable).cloned()),
        Condition::Differ(variable) => (listed(": !", [value(variable)?]), None),
        Condition::Compare(comparison, Amount::Variable(variable)) => {
            (format!(" {} {}", comparison.sign(), value(variable)?), None)
        }
        Condition::Compare(comparison, bound) => {
            (format!(" {} {}", comparison.sign(), bound.number(&Inputs::of(&Spelled, values))?), None)
        }
        Condition::OneOf(constants, variables) => {
            let bound: Vec<&Name> = variables.iter().map(value).collect::<Option<_>>()?;
            (listed(": ", constants.written().iter().chain(bound)), only(constants).filter(|_| variables.is_empty()))
        }
        Condition::Rebind(_) => return None,
    };
    Some(Demand { field: field.clone(), test, value })
}
