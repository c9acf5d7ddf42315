//! Where in which rules each observation can stand, for `run` to take a rule up in its middle.

use behaviorc_grammar::{Task, TaskId};
use rustc_hash::FxHashMap;

use crate::moment::Moment;

#[derive(Debug, Default)]
pub(crate) struct Pieces {
    events: Places,
    sub_tasks: Places,
}

/// For each filter or task: the rules that have it as a step, and the states before those steps.
type Places = FxHashMap<u32, Vec<(TaskId, Vec<u32>)>>;

impl Pieces {
    pub(crate) fn of<'a>(tasks: impl Iterator<Item = (TaskId, &'a Task)>) -> Self {
        let mut pieces = Self::default();
        for (id, task) in tasks {
            for (state, number) in task.automaton.states.iter().zip(0..) {
                for (edges, places) in [(&state.takes, &mut pieces.events), (&state.calls, &mut pieces.sub_tasks)] {
                    for edges in edges.chunk_by(|a, b| a.trigger == b.trigger) {
                        let rules = places.entry(edges[0].trigger).or_default();
                        match rules.last_mut().filter(|(last, _)| *last == id) {
                            Some((_, states)) => states.push(number),
                            None => rules.push((id, vec![number])),
                        }
                    }
                }
            }
        }
        pieces
    }

    pub(crate) fn places_of<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = (TaskId, &'a [u32])> {
        let as_event =
            moment.filters.iter().filter(|_| moment.root().is_none()).filter_map(|filter| self.events.get(&filter.0));
        let as_sub_task = moment.root().and_then(|root| self.sub_tasks.get(&root.task.0));
        as_event.chain(as_sub_task).flatten().map(|(task, states)| (*task, states.as_slice()))
    }
}
