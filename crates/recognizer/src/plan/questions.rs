//! The guards that the host may have to answer about an event, and where their arguments can come from.
//!
//! The search may first need an answer long after its event, and by then the world has moved on. So each question that
//! any reading could ask is put while the event is being observed.

use behaviorc_events::Name;
use behaviorc_grammar::{Condition, FilterId, Grammar, GuardCall, Join, Operand, Step, Task, TaskId, Variable};

use super::add_new;

/// A guard, and where each of its arguments can come from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Question {
    pub guard: usize,
    pub arguments: Vec<Source>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Written(Name),
    /// This slot of the event itself.
    Own(usize),
    /// One of these slots of an event so far that passed that filter, or variables of an instance of that task.
    Earlier {
        events: Vec<(FilterId, usize)>,
        variables: Vec<(TaskId, usize)>,
    },
}

/// Each question, with a filter whose events it is about.
pub(super) fn all(tasks: &[(TaskId, &Task)], grammar: &Grammar) -> Vec<(FilterId, Question)> {
    let mut questions = Vec::new();
    for &(id, task) in tasks {
        for pattern in task.patterns() {
            for call in &pattern.guards {
                questions.push((pattern.filter, question(call, &pattern.joins, id, grammar)));
            }
        }
        for step in &task.steps {
            let Step::Call(call) = step else { continue };
            for guard in &call.guards {
                let question = question::<usize>(guard, &[], id, grammar);
                questions
                    .extend(taken_filters(call.task, grammar).into_iter().map(|filter| (filter, question.clone())));
            }
        }
    }
    questions
}

/// `joins` are those of the event that it is asked about.
fn question<S>(call: &GuardCall, joins: &[Join<S>], task: TaskId, grammar: &Grammar) -> Question {
    let source = |argument: &Operand| match argument {
        Operand::Value(name) => Source::Written(name.clone()),
        Operand::Variable(variable) => {
            let gives = |join: &&Join<S>| matches!(join.condition, Condition::Equal(own) | Condition::Rebind(own) if own == *variable);
            match joins.iter().rfind(gives) {
                Some(join) => Source::Own(join.slot),
                None => earlier(*variable, task, grammar),
            }
        }
    };
    Question { guard: call.guard, arguments: call.arguments.iter().map(source).collect() }
}

fn earlier(variable: Variable, task: TaskId, grammar: &Grammar) -> Source {
    let (mut events, mut variables) = (Vec::new(), vec![(task, variable.index())]);
    let mut pending = vec![(task, variable)];
    while let Some((task, variable)) = pending.pop() {
        for step in &grammar.task(task).steps {
            match step {
                Step::Take(pattern) | Step::Observe(pattern) => {
                    for join in pattern.joins.iter().filter(|join| join.condition.variables() & variable.bit() != 0) {
                        add_new(&mut events, (pattern.filter, join.slot));
                    }
                }
                Step::Call(call) => {
                    for join in call.joins.iter().filter(|join| join.condition.variables() & variable.bit() != 0) {
                        if !variables.contains(&(call.task, join.slot)) {
                            variables.push((call.task, join.slot));
                            pending.push((call.task, Variable(join.slot as u8)));
                        }
                    }
                }
                Step::End(_) => {}
            }
        }
    }
    Source::Earlier { events, variables }
}

/// The filters of the events that can lie in an instance of `task`.
fn taken_filters(task: TaskId, grammar: &Grammar) -> Vec<FilterId> {
    let (mut filters, mut tasks, mut next) = (Vec::new(), vec![task], 0);
    while let Some(&task) = tasks.get(next) {
        next += 1;
        for step in &grammar.task(task).steps {
            match step {
                Step::Take(pattern) => add_new(&mut filters, pattern.filter),
                Step::Call(call) => add_new(&mut tasks, call.task),
                Step::Observe(_) | Step::End(_) => {}
            }
        }
    }
    filters
}
