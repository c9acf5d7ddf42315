//! What a stage sees of one event.

use std::cell::RefCell;
use std::sync::Arc;

use behaviorc_events::{Event, Name, Time};
use behaviorc_grammar::{FilterId, Grammar, TaskId};
use serde::{Deserialize, Serialize};

use crate::list::{List, recycled};
use crate::values::Values;

/// An event, with what the levels below have made of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Moment {
    /// The event's position in its session.
    pub position: usize,
    pub event: Event,
    /// The filters that it passes.
    pub filters: List<FilterId>,
    /// Their [bits](FilterId::bit).
    pub filter_bits: u64,
    /// The outermost instance that holds it so far.
    pub root: Option<Root>,
    /// The host's answers, kept so that a higher stage, which runs later, gets the answers that held at the time.
    answers: RefCell<List<Answer>>,
}

/// A guard, its arguments, and whether it held.
type Answer = (usize, List<Name>, bool);

recycled!(Answer, Member, Moment);

impl Moment {
    pub(crate) fn new(position: usize, event: Event, filters: List<FilterId>) -> Self {
        let filter_bits = filters.iter().fold(0, |bits, filter| bits | filter.bit());
        Self { position, event, filters, filter_bits, root: None, answers: RefCell::default() }
    }

    /// The filters that `event` passes, in order.
    #[inline]
    pub(crate) fn filters_of(event: &Event, grammar: &Grammar) -> List<FilterId> {
        let mut filters = List::new();
        grammar.filters().find(event, &mut filters);
        filters.sort_unstable();
        filters
    }

    /// What an instance could take here: the event if nothing holds it, or else an instance that starts with it.
    pub(crate) fn offer(&self) -> Option<Member> {
        match &self.root {
            None => Some(Member::Event(self.position)),
            Some(root) => (root.id.first == self.position && root.adoptable).then_some(Member::Child(root.id)),
        }
    }
}

/// Names an instance. No two instances of one task can have the same first event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct InstanceId {
    pub first: usize,
    pub task: TaskId,
}

impl InstanceId {
    /// The same, as one number above zero.
    pub(crate) fn number(self, grammar: &Grammar) -> u64 {
        self.first as u64 * grammar.tasks().len() as u64 + u64::from(self.task.0) + 1
    }
}

/// Something that an instance owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Member {
    Event(usize),
    Child(InstanceId),
}

impl Member {
    pub(crate) fn position(self) -> usize {
        match self {
            Self::Event(position) | Self::Child(InstanceId { first: position, .. }) => position,
        }
    }
}

/// An instance of a lower level, whose whole life is known.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Root {
    pub id: InstanceId,
    pub extent: Extent,
    /// False for an instance still in progress, in a reading taken in mid-session.
    pub adoptable: bool,
}

/// How far an instance reaches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// How many events and sub-tasks it owns.
    pub members: usize,
    /// The sum of the positions at which they start.
    pub positions: u64,
    /// The position of its last event, its sub-tasks' included.
    pub last: usize,
    /// The time of that event.
    pub end: Time,
    /// The position by which it and all its sub-tasks had first finished.
    pub finished_at: usize,
    pub tally: Tally,
    /// Its parameters' values.
    pub arguments: Values,
}

/// The events in an instance, by depth: its own, its sub-tasks' own, and so on. The deepest are counted together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally(pub [u32; DEPTHS]);

pub(crate) const DEPTHS: usize = 8;

impl Tally {
    pub(crate) const EVENT: Self = Self([1, 0, 0, 0, 0, 0, 0, 0]);

    /// The same events, as the parent counts them.
    pub(crate) fn deeper(self) -> Self {
        let mut counts = [0; DEPTHS];
        counts[1..].copy_from_slice(&self.0[..DEPTHS - 1]);
        counts[DEPTHS - 1] = counts[DEPTHS - 1].saturating_add(self.0[DEPTHS - 1]);
        Self(counts)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|depth| self.0[depth].saturating_add(other.0[depth])))
    }
}

/// The host's answer to a guard, given the event at which it is asked and the arguments' values.
pub type GuardFn = Arc<dyn Fn(&Event, &[Name]) -> bool + Send + Sync>;

/// Everything that a step may look at.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub grammar: &'a Grammar,
    pub guards: &'a [GuardFn],
    pub moment: &'a Moment,
}

impl Scene<'_> {
    pub(crate) fn time(&self) -> Time {
        self.moment.event.time
    }

    /// The host's answer. A guard that it has not registered does not hold.
    pub(crate) fn ask(&self, guard: usize, arguments: List<Name>) -> bool {
        let mut answers = self.moment.answers.borrow_mut();
        if let Some((.., answer)) = answers.iter().find(|(asked, about, _)| *asked == guard && *about == arguments) {
            return *answer;
        }
        let answer = self.guards.get(guard).is_some_and(|host| host(&self.moment.event, &arguments));
        answers.push((guard, arguments, answer));
        answer
    }
}
