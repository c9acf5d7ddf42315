//! An event as the engines hold it: a row of numbers, with what the levels below have made of it.

use std::ops::{Add, AddAssign};

use behaviorc_events::{Event, Time};
use behaviorc_grammar::{Assumed, FilterId, TaskId};
use serde::{Deserialize, Serialize};

use crate::short::Short;
use crate::symbols::{Value, Values};

/// An event at one level.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Moment {
    pub stamp: Stamp,
    /// The filters that it passes, in order.
    pub filters: Filters,
    /// Their [bits](FilterId::bit).
    pub filter_bits: u64,
    /// Its fields' values, by slot. Only those that its filters' patterns join are filled in. A list has its first
    /// member there, and its others in further rounds of all the slots: see [`Slots`].
    pub values: Values,
    pub place: Place,
    /// The tasks that start with `&`, and that it can no longer begin.
    pub spent: Tasks,
}

/// An event's values or a sub-task's arguments, by slot.
///
/// With two slots, of which the second holds a list, an event's are `[ann, orc, none, imp, none, elf]`.
#[derive(Clone, Copy)]
pub(crate) struct Slots<'a> {
    values: &'a [Option<Value>],
    count: usize,
}

impl<'a> Slots<'a> {
    /// Each slot's only value.
    #[inline]
    pub(crate) fn single(values: &'a [Option<Value>]) -> Self {
        Self { values, count: values.len() }
    }

    /// Whether some slot has several values.
    #[inline]
    pub(crate) fn has_lists(self) -> bool {
        self.values.len() > self.count
    }

    /// The value in `slot`, if it has one, or the members of its list.
    #[inline]
    pub(crate) fn at(self, slot: usize) -> impl Iterator<Item = Value> {
        let mut next = slot;
        std::iter::from_fn(move || {
            let value = (*self.values.get(next)?)?;
            next += self.count;
            Some(value)
        })
    }
}

/// A moment on its way up a chain of stages. Weights look at more of its event than a row holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Passing {
    pub moment: Moment,
    pub event: Option<Event>,
}

pub(crate) type Filters = Short<FilterId, 7>;
pub(crate) type Tasks = Short<TaskId, 3>;

/// A point in a session. Time never goes back, so stamps are in the order of their events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub time: Time,
    /// The event's number in its session.
    pub position: usize,
}

/// What holds an event so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    /// Nothing: this level may take it.
    #[default]
    Free,
    /// It is the first event of this instance, which this level may adopt.
    Starts(Root),
    /// It is a later event of the instance that has these first and last positions.
    Within { first: usize, last: usize },
    /// It is in an instance that nothing can adopt any more.
    Taken,
    /// It has been passed up to the next level, and is kept only for `&`, `!` and `unless` to see.
    Passed,
    /// It is no event, but stands for the steps of this entry among the resumed attempts.
    Resumes(u32),
}

/// A finished instance of a lower level that has no parent yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Root {
    pub task: TaskId,
    pub extent: Extent,
    /// Other tasks that fit the same events with the same arguments. Its parent may choose one of them.
    pub aliases: Tasks,
}

/// What an instance covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// How many events and sub-tasks it owns.
    pub members: usize,
    /// Its last event, its sub-tasks' included.
    pub last: Stamp,
    /// When it and all its sub-tasks had first finished.
    pub finished_at: Stamp,
    pub tally: Tally,
    /// The bits of every filter that one of its events passes.
    pub filter_bits: u64,
    /// Its parameters' values.
    pub arguments: Values,
    /// The steps that it takes to have gone unreported.
    pub assumed: Assumed,
}

/// Events, by how deep they lie: an instance's own, its sub-tasks' own, and so on. The deepest are counted together.
///
/// An event `n` instances deep has one ancestor at each of `n` depths. So the sum of a reading's instances' tallies is
/// the events owned, then the events under a parent, and so on, which is the order in which readings are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Tally(pub [u32; 4]);

/// Names an instance. No two instances of one task can have the same first event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct InstanceId {
    pub first: usize,
    pub task: TaskId,
}

/// Something that an instance owns: the event at `position`, or the instance of `task` that starts there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub position: usize,
    pub task: Option<TaskId>,
}

/// One thing that an attempt could take at a moment: its event, or its root as an instance of `task`.
#[derive(Clone, Copy)]
pub(crate) struct Offer<'a> {
    pub moment: &'a Moment,
    pub task: Option<TaskId>,
}

impl Moment {
    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.stamp.position
    }

    #[inline]
    pub(crate) fn time(&self) -> Time {
        self.stamp.time
    }

    /// Its values, in a grammar that has `count` slots.
    #[inline]
    pub(crate) fn slots(&self, count: usize) -> Slots<'_> {
        Slots { values: &self.values, count }
    }

    #[inline]
    pub(crate) fn passes(&self, filter: FilterId) -> bool {
        self.filter_bits & filter.bit() != 0 && self.filters.contains(&filter)
    }

    /// When its event happened, or the sub-task that it starts ended.
    #[inline]
    pub(crate) fn end(&self) -> Stamp {
        self.root().map_or(self.stamp, |root| root.extent.last)
    }

    #[inline]
    pub(crate) fn root(&self) -> Option<&Root> {
        match &self.place {
            Place::Starts(root) => Some(root),
            _ => None,
        }
    }

    /// The position of the last event of the instance that holds it.
    #[inline]
    pub(crate) fn holder_last(&self) -> Option<usize> {
        match &self.place {
            Place::Starts(root) => Some(root.extent.last.position),
            Place::Within { last, .. } => Some(*last),
            _ => None,
        }
    }

    /// The position of the member that it would be part of: its own, or that of the first event of its holder.
    pub(crate) fn member_position(&self) -> usize {
        if let Place::Within { first, .. } = self.place { first } else { self.position() }
    }

    /// What it offers, leaving aliases aside.
    #[inline]
    pub(crate) fn offer(&self) -> Option<Offer<'_>> {
        match &self.place {
            Place::Free => Some(Offer { moment: self, task: None }),
            Place::Starts(root) => Some(Offer { moment: self, task: Some(root.task) }),
            _ => None,
        }
    }

    /// All that it offers, of which one can be taken.
    #[inline]
    pub(crate) fn offers(&self) -> impl Iterator<Item = Offer<'_>> {
        let aliases = self.root().map_or(&[][..], |root| &root.aliases);
        self.offer().into_iter().chain(aliases.iter().map(|&task| Offer { moment: self, task: Some(task) }))
    }

    /// What taking its offer adds to an instance's tally.
    #[inline]
    pub(crate) fn worth(&self) -> Tally {
        self.root().map_or(Tally::EVENT, |root| root.extent.tally.deeper())
    }

    /// A copy in another place.
    #[inline]
    pub(crate) fn placed(&self, place: Place) -> Self {
        Self {
            stamp: self.stamp,
            filters: self.filters.clone(),
            filter_bits: self.filter_bits,
            values: self.values.clone(),
            place,
            spent: Tasks::new(),
        }
    }
}

impl Stamp {
    /// Before every event.
    pub(crate) const MIN: Self = Self { time: Time::MIN, position: 0 };

    /// Before every event that is later than `time`, and after the others.
    pub(crate) fn just_after(time: Time) -> Self {
        Self { time: time + Time::from_micros(1), position: 0 }
    }
}

impl Default for Stamp {
    fn default() -> Self {
        Self::MIN
    }
}

impl Place {
    /// The place of the event at `position` in the instance `root`, which starts at `first`.
    pub(crate) fn inside(root: &Root, first: usize, position: usize) -> Self {
        if position == first {
            Self::Starts(root.clone())
        } else {
            Self::Within { first, last: root.extent.last.position }
        }
    }
}

impl Extent {
    /// Adds what `moment` offers.
    #[inline]
    pub(crate) fn add(&mut self, moment: &Moment) {
        self.members += 1;
        self.tally += moment.worth();
        if let Some(Root { extent, .. }) = moment.root() {
            self.last = self.last.max(extent.last);
            self.finished_at = self.finished_at.max(extent.finished_at);
            self.filter_bits |= extent.filter_bits;
        } else {
            self.last = self.last.max(moment.stamp);
            self.filter_bits |= moment.filter_bits;
        }
    }
}

impl Tally {
    pub(crate) const EVENT: Self = Self([1, 0, 0, 0]);

    /// The same events, as the parent counts them.
    #[inline]
    pub(crate) fn deeper(self) -> Self {
        let [own, children, grandchildren, deepest] = self.0;
        Self([0, own, children, grandchildren.saturating_add(deepest)])
    }
}

impl Add for Tally {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|depth| self.0[depth].saturating_add(other.0[depth])))
    }
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Member {
    /// The sub-task that it is, unless it is an event.
    pub(crate) fn child(self) -> Option<InstanceId> {
        self.task.map(|task| InstanceId { first: self.position, task })
    }
}

impl Offer<'_> {
    pub(crate) fn member(self) -> Member {
        Member { position: self.moment.position(), task: self.task }
    }
}
