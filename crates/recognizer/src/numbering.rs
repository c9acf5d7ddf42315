//! The numbers by which a host knows instances. One never changes, even when the pack does.

use behaviorc_events::Key;
use behaviorc_grammar::{Grammar, Task};
use serde::{Deserialize, Serialize};

use crate::moment::InstanceId;

/// An instance's number is worked out from its first event and its task's place in the pack. So each change to the
/// list of tasks begins a new run of numbers, and the instances that began before it keep those of their own run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Numbering {
    /// The oldest first.
    earlier: Vec<Run>,
    /// What the present run counts from.
    offset: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    /// How many events there had been when it ended.
    until: usize,
    offset: u64,
    /// The [`identity`] of each.
    tasks: Vec<Key>,
    /// The first position and the task of each instance that it abandoned for good, and that another pack might make again.
    buried: Vec<(usize, Key)>,
}

impl Numbering {
    /// It is above zero, and a JSON number can hold it.
    #[inline]
    pub(crate) fn number(&self, id: InstanceId, grammar: &Grammar) -> u64 {
        let earlier = if self.earlier.is_empty() {
            None
        } else {
            self.earlier_number(id, identity(grammar.task(id.task), grammar))
        };
        earlier.unwrap_or_else(|| number(id, self.offset, id.task.index(), grammar.tasks().len()))
    }

    /// The number of an instance of the task with this identity, if it began under an earlier pack, and every pack since
    /// has had that task. An instance that has had its last word is numbered anew, should it come back.
    pub(crate) fn earlier_number(&self, id: InstanceId, task: Key) -> Option<u64> {
        let mut earliest = None;
        for run in self.earlier.iter().rev().take_while(|run| id.first < run.until) {
            let Some(place) = run.tasks.iter().position(|own| *own == task) else { break };
            if run.buried.contains(&(id.first, task)) {
                break;
            }
            earliest = Some(number(id, run.offset, place, run.tasks.len()));
        }
        earliest
    }

    /// Ends the run of a pack with these `tasks` after so many `events`, unless the `next` pack can go on with it.
    pub(crate) fn end_run(&mut self, tasks: Vec<Key>, buried: Vec<(usize, Key)>, events: usize, next: &Grammar) {
        if buried.is_empty() && tasks.iter().copied().eq(next.tasks().iter().map(|task| identity(task, next))) {
            return;
        }
        let next = self.offset.wrapping_add((events as u64).wrapping_mul(tasks.len() as u64));
        self.earlier.push(Run { until: events, offset: std::mem::replace(&mut self.offset, next), tasks, buried });
    }
}

/// What makes a task of one pack the same as a task of another: its name and its lane.
pub(crate) fn identity(task: &Task, grammar: &Grammar) -> Key {
    let layer = grammar.layer_of(task).map_or(0, |layer| layer.key().0);
    task.name.key().and(layer).and(task.only_watches.into())
}

#[inline]
fn number(id: InstanceId, offset: u64, place: usize, count: usize) -> u64 {
    let own = (id.first as u64).wrapping_mul(count as u64).wrapping_add(place as u64 + 1);
    own.wrapping_add(offset).wrapping_add(u64::from(id.task.depth()) << 45)
}
