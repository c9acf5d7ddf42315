//! The events that the open instances of the provisional reading wait for.
//!
//! Goals have next steps too, weighed by how likely each explanation is. These are of the one reading that owns the most
//! events, so they cost far less, and a task stays among them however often its actor turns from it.

use behaviorc_grammar::{Call, Condition, Edge, Step, TaskId};

use crate::context::Context;
use crate::goal::NextStep;
use crate::step::Attempt;
use crate::symbols::Names;

/// How many of an attempt's threads are looked at, and how many sub-tasks are opened for it.
const MOST_THREADS: usize = 4;
const MOST_OPENED: usize = 64;

/// An event that an open instance could take next, or that could begin its next sub-task.
#[derive(Clone, Debug)]
pub struct Awaited {
    /// The event. It has no probability or deadline of its own.
    pub step: NextStep,
    /// The instance's task, and the state of its rule.
    pub waiter: (TaskId, u32),
    /// Whether the instance owns anything yet.
    pub has_begun: bool,
    /// Whether it has met its rule, and needs no more.
    pub is_finished: bool,
}

/// Adds those of `attempt` to `all`.
pub(crate) fn add(attempt: &Attempt, cx: Context, all: &mut Vec<Awaited>) {
    let (task, mut opener) = (cx.task(attempt.task), Opener { steps: Vec::new(), opened: Vec::new(), cx });
    for thread in attempt.threads.iter().take(MOST_THREADS) {
        let Some(state) = thread.state else { continue };
        let (values, known) = (cx.symbols.names(&thread.values), opener.steps.len());
        let edges = task.automaton.states[state as usize].plain_edges();
        for edge in edges.filter(|edge| edge.marks.absent & thread.broken == 0) {
            opener.add(attempt.task, edge, &values);
        }
        all.extend(opener.steps[known..].iter().map(|step| Awaited {
            step: step.clone(),
            waiter: (attempt.task, state),
            has_begun: attempt.has_member,
            is_finished: attempt.is_finished(task),
        }));
    }
}

struct Opener<'a> {
    steps: Vec<NextStep>,
    /// The sub-tasks whose first steps are among those, each with its values.
    opened: Vec<(TaskId, Names)>,
    cx: Context<'a>,
}

impl Opener<'_> {
    /// Adds the step of `edge`; or if that is a sub-task, its first steps.
    fn add(&mut self, task: TaskId, edge: &Edge, values: &Names) {
        match &self.cx.task(task).steps[edge.step as usize] {
            Step::Take(pattern) | Step::Observe(pattern) => {
                let used = pattern.variables & !pattern.private & !edge.marks.forget;
                let values = values.iter().enumerate().map(|(at, value)| value.clone().filter(|_| used >> at & 1 == 1));
                let step =
                    NextStep { task, step: edge.step, values: values.collect(), deadline: None, probability: 1.0 };
                if !self.steps.contains(&step) {
                    self.steps.push(step);
                }
            }
            Step::Call(call) => {
                let inner = (call.task, arguments(call, values, self.cx));
                if self.opened.len() == MOST_OPENED || self.opened.contains(&inner) {
                    return;
                }
                self.opened.push(inner.clone());
                let start = self.cx.task(call.task).automaton.states.first();
                for first in start.into_iter().flat_map(|state| state.plain_edges()) {
                    self.add(call.task, first, &inner.1);
                }
            }
            Step::End(_) => {}
        }
    }
}

/// The values with which the sub-task of `call` would begin.
fn arguments(call: &Call, values: &Names, cx: Context) -> Names {
    let mut inner = Names::from_elem(None, cx.task(call.task).variables);
    for join in &call.joins {
        if let Condition::Equal(variable) = join.condition {
            inner[join.source] = values.get(variable.index()).cloned().flatten();
        }
    }
    inner
}
