//! The events that no judgement has met yet, of all groups together.
//!
//! In a crowd, most of what waits is such events. They are less than half the size of moments, and are written one
//! after another, so an arrival touches no memory that is only its group's. A group only has buffers for moments while
//! it is being judged, or if a judgement has left it some.

use crate::moment::{Filters, Moment, Place, Stamp, Tasks};
use crate::symbols::Values;

#[derive(Clone, Debug, Default)]
pub(crate) struct Inbox {
    /// Those that are free have no values.
    pub events: Vec<Arrival>,
    /// For each event, the next in its list. These lie together, so that following a list waits for no event to load.
    next: Vec<u32>,
    free: Arrivals,
    /// Empty buffers, for the queues of the next group to be judged.
    pub buffers: Vec<Vec<Moment>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Arrival {
    pub stamp: Stamp,
    filters: Filters,
    pub values: Values,
}

/// A list of some of the inbox's events.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arrivals {
    first: u32,
    last: u32,
    pub count: usize,
}

impl Inbox {
    /// Adds the event of `moment`, which nothing holds yet, to the end of `list`.
    #[inline]
    pub(super) fn add(&mut self, moment: &Moment, list: &mut Arrivals) {
        debug_assert!(moment.place == Place::Free && moment.spent.is_empty());
        let arrival = Arrival { stamp: moment.stamp, filters: moment.filters.clone(), values: moment.values.clone() };
        let at = if self.free.count == 0 {
            self.events.push(arrival);
            self.next.push(0);
            self.events.len() as u32 - 1
        } else {
            let at = self.free.first;
            self.events[at as usize] = arrival;
            (self.free.first, self.free.count) = (self.next[at as usize], self.free.count - 1);
            at
        };
        self.join(list, Arrivals { first: at, last: at, count: 1 });
    }

    /// Adds `more` to the end of `list`.
    #[inline]
    pub(super) fn join(&mut self, list: &mut Arrivals, more: Arrivals) {
        if list.count == 0 {
            *list = more;
        } else if more.count > 0 {
            self.next[list.last as usize] = more.first;
            (list.last, list.count) = (more.last, list.count + more.count);
        }
    }

    /// Moves the events of `list` to `moments`.
    pub(super) fn deliver(&mut self, list: &mut Arrivals, moments: &mut Vec<Moment>) {
        let (mut list, mut at) = (std::mem::take(list), 0);
        moments.reserve(list.count);
        for rank in 0..list.count {
            at = if rank == 0 { list.first } else { self.next[at as usize] };
            let Arrival { stamp, filters, values } = &mut self.events[at as usize];
            moments.push(Moment {
                stamp: *stamp,
                filter_bits: filters.iter().fold(0, |bits, filter| bits | filter.bit()),
                filters: std::mem::take(filters),
                values: std::mem::take(values),
                place: Place::Free,
                spent: Tasks::new(),
            });
        }
        self.join(&mut list, self.free);
        self.free = list;
    }
}
