//! What the search is given, and what it finds there.

use std::cmp::Reverse;

use behaviorc_grammar::TaskId;

use crate::moment::{Extent, Moment, Place, Stamp, Tally, Tasks};
use crate::plan::Uses;
use crate::step::Resumed;

/// The moments of one part, as far as they are known.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a> {
    /// All of the level's moments.
    pub all: &'a [Moment],
    /// The place among those of each row.
    pub places: &'a [u32],
    /// No moment that is yet to come is earlier.
    pub now: Stamp,
    pub uses: &'a Uses,
    pub resumed: &'a [Resumed],
}

impl<'a> Window<'a> {
    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    #[inline]
    pub(crate) fn moment(&self, row: u32) -> &'a Moment {
        &self.all[self.places[row as usize] as usize]
    }

    pub(crate) fn moments(&self) -> impl Iterator<Item = &'a Moment> + use<'a> {
        let all = self.all;
        self.places.iter().map(move |&place| &all[place as usize])
    }

    /// The first row that is not before `position`.
    pub(crate) fn row_at(&self, position: usize) -> u32 {
        self.places.partition_point(|&place| self.all[place as usize].position() < position) as u32
    }

    /// What a reading loses by leaving `row` out.
    #[inline]
    pub(crate) fn worth(&self, row: u32) -> Tally {
        let moment = self.moment(row);
        let Place::Resumes(number) = moment.place else { return moment.worth() };
        // What a resumed attempt has kept stands in any case.
        let progress = || self.resumed[number as usize].rivals.iter().map(|track| &track.progress);
        let taken = progress().map(|progress| progress.taken.tally).max().unwrap_or_default();
        let kept = progress().filter_map(|progress| Some(progress.kept.as_ref()?.tally)).max().unwrap_or_default();
        Tally(std::array::from_fn(|depth| taken.0[depth].saturating_sub(kept.0[depth])))
    }
}

/// The finished instances of one reading of a window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Finding {
    pub instances: Vec<Found>,
    /// For each row, the instance that owns what it offers.
    pub owners: Vec<Option<Claim>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub task: TaskId,
    pub aliases: Tasks,
    pub extent: Extent,
    /// The position of its first event.
    pub first_position: usize,
    /// The rows of its first and last members.
    pub first: u32,
    pub last: u32,
    /// The row of the `&` event that began it, if one did.
    pub origin: Option<u32>,
    /// Whether it can grow no more.
    pub is_over: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub instance: u32,
    /// For a sub-task, the task that it is taken as.
    pub task: Option<TaskId>,
}

impl Finding {
    pub(crate) fn reset(&mut self, rows: usize) {
        self.instances.clear();
        crate::storage::refill(&mut self.owners, rows, None);
    }

    /// Higher for the better reading.
    pub(crate) fn merit(&self) -> (Tally, Reverse<usize>, Reverse<usize>) {
        let tally = self.instances.iter().fold(Tally::default(), |sum, found| sum + found.extent.tally);
        (tally, Reverse(self.instances.len()), Reverse(self.assumed()))
    }

    /// How many steps its instances take to have gone unreported.
    pub(super) fn assumed(&self) -> usize {
        self.instances.iter().map(|found| found.extent.assumed.len()).sum()
    }
}
