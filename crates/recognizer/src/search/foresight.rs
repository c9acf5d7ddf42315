//! Whether the sub-tasks still to come could finish an attempt.
//!
//! A parent that links its sub-tasks by their values cannot tell which belong together until the one that links them
//! arrives, and the guesses in between would fill any beam. So its stage runs behind, and looks for that one first.

use std::collections::VecDeque;

use behaviorc_events::Name;
use behaviorc_grammar::{Call, Condition, Step, Task, TaskId};
use serde::{Deserialize, Serialize};

use crate::moment::{Member, Moment};
use crate::thread::{Thread, bits};
use crate::values::Values;

/// How many sub-tasks are tried for one thread. Past that, it has the benefit of the doubt.
const MOST_TRIES: usize = 256;

/// The values of a thread's first variables. Any others are taken to match.
type Bound<'a> = [Option<&'a Name>; 8];

/// The sub-tasks that the stage has yet to offer, with their arguments.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Foresight {
    coming: VecDeque<(TaskId, Values)>,
    /// Whether the session is over, so that no others will follow.
    pub is_complete: bool,
}

impl Foresight {
    /// Takes note of a moment that has joined the back of the queue.
    pub(crate) fn expect(&mut self, moment: &Moment) {
        if let (Some(Member::Child(id)), Some(root)) = (moment.offer(), &moment.root) {
            self.coming.push_back((id.task, root.extent.arguments.clone()));
        }
    }

    /// Takes note of one that has left its front.
    pub(crate) fn pass(&mut self, moment: &Moment) {
        if let Some(Member::Child(_)) = moment.offer() {
            self.coming.pop_front();
        }
    }

    /// Whether each sub-task that `thread` needs is in sight, with values that agree. Their order is not checked.
    pub(crate) fn supports(&self, thread: &Thread, task: &Task) -> bool {
        let bound = std::array::from_fn(|variable| thread.value(variable));
        self.supplies(thread.state(task).map_or(0, |state| state.needed), &bound, task, &mut { MOST_TRIES })
    }

    fn supplies<'a>(&'a self, needed: u64, bound: &Bound<'a>, task: &Task, tries: &mut usize) -> bool {
        let calls = bits(needed).filter_map(|step| match &task.steps[step] {
            Step::Call(call) => Some((step, call)),
            _ => None,
        });
        let known =
            (0..bound.len()).fold(0, |known, variable| known | u64::from(bound[variable].is_some()) << variable);
        // The step with the most values to match has the fewest candidates.
        let Some((step, call)) = calls.max_by_key(|(_, call)| (call.variables & known).count_ones()) else {
            return true;
        };
        let mut fitting = (self.coming.iter().filter(|(coming, _)| *coming == call.task))
            .filter_map(|(_, arguments)| bind(call, arguments, *bound, task.rebound));
        fitting.any(|bound| {
            *tries = tries.saturating_sub(1);
            *tries == 0 || self.supplies(needed & !(1 << step), &bound, task, tries)
        })
    }
}

/// `bound` with the `arguments` of a sub-task for `call`, unless they can never fit it.
fn bind<'a>(call: &Call, arguments: &'a Values, mut bound: Bound<'a>, rebound: u64) -> Option<Bound<'a>> {
    for join in &call.joins {
        let fits = match (&join.condition, &arguments[join.source]) {
            (Condition::Equal(variable), Some(argument)) if rebound & variable.bit() == 0 => {
                bound.get_mut(variable.index()).is_none_or(|value| value.get_or_insert(argument).agrees_with(argument))
            }
            (Condition::OneOf(listed, variables), Some(argument)) => !variables.is_empty() || listed.contains(argument),
            _ => true,
        };
        fits.then_some(())?;
    }
    Some(bound)
}
