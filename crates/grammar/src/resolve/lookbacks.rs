//! A `!` that comes first in a rule, which is about the time before the instance began.
//!
//! Whether it holds depends only on the first event and on those before it. So the first step gets a filter of its own,
//! which a recognizer takes off an event that came too soon after a forbidden one. No engine need know more.

use behaviorc_diagnostic::Diagnostic;

use super::Report;
use crate::{Edge, Filters, Lookback, Pattern, Span, State, Step, Task};

/// The `!` steps that stand before a first step, and after none, a bit each.
pub(super) fn leading(task: &Task) -> u64 {
    let states = &task.automaton.states;
    let targets = states.iter().flat_map(State::edges).map(|edge| &states[edge.target as usize]);
    let in_force = targets.fold(0, |bits, state| bits | state.absences);
    states.iter().take(1).flat_map(State::edges).fold(0, |bits, edge| bits | edge.marks.absent) & !in_force
}

/// Makes the `leading` absences of `task` its lookbacks.
pub(super) fn separate(task: &mut Task, leading: u64, filters: &mut Filters, report: &mut Report) {
    let numbers = |bits: u64| (0..u64::BITS as usize).filter(move |number| (bits & leading) >> number & 1 == 1);
    let mut start = std::mem::take(&mut task.automaton.states[0]);
    for number in numbers(leading) {
        let span = task.origin.absences[number];
        if start.calls.iter().any(|edge| edge.marks.absent >> number & 1 == 1) {
            report.error(span, "a `!` that comes first must be followed by an event", "put it first in the sub-task");
        } else if task.absences[number].iter().any(|pattern| !pattern.guards.is_empty()) {
            report.error(
                span,
                "a `!` that comes first cannot have a guard",
                "record the answer as a field of the event",
            );
        } else if task.within.is_none() {
            let hint = format!("say how far back it looks: `{} within 30s : …`", task.name);
            report.error(span, "this `!` comes first, and nothing says how long it lasts", hint);
        }
    }
    for edges in [&mut start.takes, &mut start.observes] {
        for edge in edges.iter_mut().filter(|edge| edge.marks.absent & leading != 0) {
            let forbidden = numbers(edge.marks.absent).flat_map(|number| task.absences[number].clone()).collect();
            redirect(edge, forbidden, task, filters);
        }
        edges.sort_by_key(|edge| edge.trigger);
    }
    task.automaton.states[0] = start;
    if let Some(number) = numbers(leading).next() {
        check_variables(task, task.origin.absences[number], report);
    }
    for number in numbers(leading) {
        task.absences[number].clear();
    }
}

/// A variable that only a later step binds has no value yet, and so anyone's event would match.
fn check_variables(task: &Task, span: Span, report: &mut Report) {
    let bound_by = |pattern: &Pattern| pattern.joins.iter().fold(0, |bits, join| bits | join.condition.binds());
    let in_steps = task.taken().fold(0, |bits, pattern| bits | bound_by(pattern));
    for Lookback { first, forbidden } in &task.lookbacks {
        let used = forbidden.iter().fold(0, |bits, pattern| bits | pattern.variables & !pattern.private);
        if let Some(name) = task.origin.variables.get((used & in_steps & !bound_by(first)).trailing_zeros() as usize) {
            let warning =
                Diagnostic::warning(format!("the first step does not bind `${name}`, so here it matches any value"));
            report.add(span, warning.hint("a `!` that comes first has only the variables of the first event"));
        }
    }
}

/// Gives `edge` a step of its own, which is as its old one but for the number of its filter.
fn redirect(edge: &mut Edge, forbidden: Vec<Pattern>, task: &mut Task, filters: &mut Filters) {
    let mut step = task.steps[edge.step as usize].clone();
    let (Step::Take(first) | Step::Observe(first)) = &mut step else { return };
    first.filter = filters.copy(first.filter);
    task.lookbacks.push(Lookback { first: first.clone(), forbidden });
    task.origin.steps.push(task.origin.steps[edge.step as usize]);
    (edge.trigger, edge.step) = (first.filter.0, task.steps.len() as u32);
    task.steps.push(step);
}
