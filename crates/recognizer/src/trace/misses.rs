//! What kept an event from being the step that an attempt waited for.

use behaviorc_events::Name;
use behaviorc_grammar::{Demand, Step, Task};

use super::{Awaited, Level};
use crate::step::Track;

/// An event, or the start of a sub-task, that nearly was a step.
#[derive(Clone, Debug)]
pub struct Miss {
    /// Its position.
    pub position: usize,
    /// The first thing wrong with it.
    pub cause: Cause,
    /// How far off it was. The nearest miss is the one to report.
    pub distance: usize,
}

/// One way to miss.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// It fits, but the reading gave it to this instance.
    Taken(usize),
    /// A field fails a test, and has this value.
    Field(Demand, Option<Name>),
    /// A field or an argument does not agree with this variable, and has this value.
    Binding(Demand, Option<Name>, Name),
    /// The host answered no to one of the step's guards.
    Guard,
    /// The step's `if` does not hold.
    Condition,
    /// It would be the last step, but the task's `where` does not hold with it.
    Proviso,
    /// It is a first step, and came too soon after an event that a `!` before that forbids.
    TooSoon,
    /// It came while a sub-task that must end first was still going on, or after an event that a `!` forbids.
    Order,
    /// It is a sub-task that runs on past the `within`.
    Overrun,
}

impl Level<'_> {
    pub(super) fn note_misses(&self, track: &Track, awaited: &mut [Awaited], position: usize) {
        let (task, sight) = (self.cx.task(track.attempt.task), &self.sights[position]);
        for awaited in awaited {
            let Some(mut causes) = self.mismatch(task, awaited, position) else { continue };
            let distance = causes.iter().map(|cause| if matches!(cause, Cause::Binding(..)) { 2 } else { 3 }).sum();
            let (guards, owner) = match &task.steps[awaited.step] {
                Step::Take(pattern) => (&pattern.guards, self.tracer.owners[position]),
                Step::Observe(pattern) => (&pattern.guards, None),
                Step::Call(call) => (&call.guards, sight.owner),
                Step::End(_) => continue,
            };
            let overruns =
                sight.moment.root().is_some_and(|root| !track.attempt.is_in_time(task, root.extent.last.time));
            let could_take = sight.moment.holder_last().is_some() && matches!(task.steps[awaited.step], Step::Take(_))
                || self.taking(track, position).is_some();
            let cause = match owner {
                _ if !causes.is_empty() => causes.swap_remove(0),
                Some(owner) if could_take => Cause::Taken(owner),
                _ if could_take => continue,
                _ if overruns => Cause::Overrun,
                _ if self.is_barred(task, awaited, position) => Cause::TooSoon,
                _ if self.fails_condition(task, awaited, position) => Cause::Condition,
                _ if !guards.is_empty() => Cause::Guard,
                _ if task.proviso.is_some() && track.attempt.threads.iter().all(|thread| thread.broken == 0) => {
                    Cause::Proviso
                }
                _ => Cause::Order,
            };
            if awaited.miss.as_ref().is_none_or(|nearest| distance < nearest.distance) {
                awaited.miss = Some(Miss { position, cause, distance });
            }
        }
    }

    fn is_barred(&self, task: &Task, awaited: &Awaited, position: usize) -> bool {
        let (Step::Take(pattern) | Step::Observe(pattern)) = &task.steps[awaited.step] else { return false };
        !self.sights[position].moment.passes(pattern.filter)
    }

    fn fails_condition(&self, task: &Task, awaited: &Awaited, position: usize) -> bool {
        match &task.steps[awaited.step] {
            Step::Take(pattern) | Step::Observe(pattern) => {
                !pattern.criteria.is_empty() && pattern.ways(&self.tracer.events[position], &awaited.values).is_empty()
            }
            Step::Call(call) => !call.criteria.is_empty(),
            Step::End(_) => false,
        }
    }

    /// The tests of the awaited step that what is at `position` fails. `None` if it has another verb, or is another task.
    pub(super) fn mismatch(&self, task: &Task, awaited: &Awaited, position: usize) -> Option<Vec<Cause>> {
        let (grammar, moment) = (self.tracer.grammar, &self.sights[position].moment);
        match (&task.steps[awaited.step], moment.root()) {
            (Step::Take(pattern) | Step::Observe(pattern), ..) => {
                let cause = |(demand, found, variable): (_, _, Option<behaviorc_grammar::Variable>)| match variable {
                    Some(variable) => Cause::Binding(demand, found, task.origin.variables[variable.index()].clone()),
                    None => Cause::Field(demand, found),
                };
                Some(
                    grammar
                        .failed_tests(pattern, &awaited.values, &self.tracer.events[position])?
                        .into_iter()
                        .map(cause)
                        .collect(),
                )
            }
            (step @ Step::Call(call), Some(root)) if root.task == call.task => {
                let (mut values, demands) = (awaited.values.clone(), grammar.want(task, step, &awaited.values).demands);
                let conflict = |join: &behaviorc_grammar::Join<usize>| {
                    let found = root.extent.arguments[join.source]
                        .map(|value| self.cx.symbols.get(value).clone())
                        .filter(|found| !join.condition.apply(Some(found), &mut values))?;
                    let demand = demands
                        .iter()
                        .find(|demand| demand.field == grammar.task(call.task).origin.variables[join.source])?
                        .clone();
                    Some(match task.origin.variables.get(join.condition.variables().trailing_zeros() as usize) {
                        Some(variable) => Cause::Binding(demand, Some(found), variable.clone()),
                        None => Cause::Field(demand, Some(found)),
                    })
                };
                Some(call.joins.iter().filter_map(conflict).collect())
            }
            _ => None,
        }
    }
}
