//! The numbers by which a host knows instances. One never changes, even when the pack does.

use behaviorc_events::Name;
use behaviorc_grammar::Grammar;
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
    tasks: Vec<Name>,
}

impl Numbering {
    /// It is above zero, and a JSON number can hold it.
    #[inline]
    pub(crate) fn number(&self, id: InstanceId, grammar: &Grammar) -> u64 {
        let name = &grammar.task(id.task).name;
        self.earlier_number(id, name).unwrap_or_else(|| number(id, self.offset, id.task.index(), grammar.tasks().len()))
    }

    /// The number of an instance of the task `name`, if it began under an earlier pack that had that task.
    #[inline]
    pub(crate) fn earlier_number(&self, id: InstanceId, name: &Name) -> Option<u64> {
        let mut runs = self.earlier.iter().filter(|run| id.first < run.until);
        runs.find_map(|run| {
            Some(number(id, run.offset, run.tasks.iter().position(|task| task == name)?, run.tasks.len()))
        })
    }

    /// Ends the run of a pack with these `tasks` after so many `events`, unless the `next` pack has the same ones.
    pub(crate) fn end_run(&mut self, tasks: Vec<Name>, events: usize, next: &Grammar) {
        if tasks.iter().eq(next.tasks().iter().map(|task| &task.name)) {
            return;
        }
        let next = self.offset.wrapping_add((events as u64).wrapping_mul(tasks.len() as u64));
        self.earlier.push(Run { until: events, offset: std::mem::replace(&mut self.offset, next), tasks });
    }
}

#[inline]
fn number(id: InstanceId, offset: u64, place: usize, count: usize) -> u64 {
    let own = (id.first as u64).wrapping_mul(count as u64).wrapping_add(place as u64 + 1);
    own.wrapping_add(offset).wrapping_add(u64::from(id.task.depth()) << 45)
}
