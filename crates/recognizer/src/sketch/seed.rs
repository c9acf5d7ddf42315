//! The places where the sketch must be read again.

use super::level::Level;
use crate::context::Context;
use crate::moment::Moment;
use crate::search::Draft;
use crate::step::{Attempt, Track};

/// How many entries before a seed are looked at, in each of its strands.
pub(super) const BEFORE: usize = 12;

/// A place where the leader may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    pub position: usize,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flaw {
    /// It has left the moment out.
    Waste,
    /// It has finished a later draft, where the final reading may give the same steps to one that begins here.
    Tie,
    /// Its drafts there no longer fit the moments.
    Outdated,
}

impl Level {
    /// If the entry at `position` has just finished its draft: an earlier entry that is in no finished one, and that might
    /// have led to the same. Ties go to the earliest event, and a host must not hear of one finish under two ids.
    pub(super) fn earlier_claimant(&self, position: usize, cx: Context) -> Option<usize> {
        let last = self.entry(position)?;
        let draft = &self.leader.drafts[last.owner?];
        if draft.members.len() < 2 || draft.best().progress.kept.as_ref()?.finished_at.position < position {
            return None;
        }
        let first = &self.entry(draft.members[0].position)?.moment;
        let begins_alike = |other: &Moment| match (other.root(), first.root()) {
            (Some(other), Some(first)) => other.task == first.task,
            _ => other.offer().is_some() && other.filter_bits & first.filter_bits != 0,
        };
        let could_finish = |rival: &Draft| {
            let takes = |track: &Track| {
                last.moment.offers().any(|offer| track.attempt.take(offer, cx, &mut Attempt::default()))
            };
            rival.rivals.iter().any(takes)
        };
        let is_claimant = |position: &usize| {
            let Some(entry) = self.entry(*position) else { return false };
            match entry.owner.map(|owner| &self.leader.drafts[owner]) {
                Some(rival) => rival.best().kept_members() == 0 && (begins_alike(&entry.moment) || could_finish(rival)),
                None => begins_alike(&entry.moment),
            }
        };
        let earliest = |key| {
            let strand = self.strand(key)?;
            let end = strand.partition_point(|&earlier| earlier < first.position());
            strand.range(end.saturating_sub(BEFORE)..end).copied().find(is_claimant)
        };
        self.keys(first, cx).into_iter().filter_map(earliest).max()
    }
}
