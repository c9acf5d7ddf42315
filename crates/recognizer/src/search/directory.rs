//! Finds the groups that an event belongs with, by the values that it shares with them.

use behaviorc_events::{Key, Time};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::context::Context;
use crate::moment::Moment;
use crate::short::Short;
use crate::symbols::Keys;

/// The key of every event of a wide task, or of a sub-task of one.
pub(super) const WIDE: Tie = Tie { key: Key(0), kind: Key(0) };

#[derive(Clone, Debug, Default)]
pub(super) struct Directory {
    groups: FxHashMap<Key, Listing>,
    /// For each kind, how many keys are of things of that kind with an identity.
    identified: FxHashMap<Key, usize>,
}

#[derive(Clone, Copy, Debug)]
struct Listing {
    group: u32,
    kind: Key,
}

/// A value that ties events together.
pub(crate) type Tie = Keys;

/// What links a moment to others, at any level.
pub(super) struct Ties {
    pub list: Short<Tie, 4>,
    /// The last time at which a new event could be linked to it.
    pub until: Time,
}

impl Ties {
    #[inline]
    pub(super) fn of(moment: &Moment, cx: Context) -> Self {
        let end = moment.end().time;
        let mut ties = Self { list: Short::new(), until: end };
        cx.plan.family.each(moment, |usage, values, _| {
            ties.until = ties.until.max(end.plus_limit(usage.reach));
            if !usage.wide.is_empty() {
                ties.add(WIDE);
            }
            for &slot in &usage.slots {
                for value in values.at(slot) {
                    ties.add(cx.symbols.keys(value));
                }
            }
        });
        ties
    }

    #[inline]
    fn add(&mut self, tie: Tie) {
        if !self.list.contains(&tie) {
            self.list.push(tie);
        }
    }
}

impl Directory {
    /// Adds the groups that `tie` leads to, to `found`, and says whether it is listed itself.
    #[inline]
    pub(super) fn find(&self, tie: Tie, found: &mut Vec<u32>) -> bool {
        if let Some(listing) = self.groups.get(&tie.key) {
            found.push(listing.group);
            return true;
        }
        // `steak#3` goes with plain `steak`, and so the first plain `steak` goes with every one so far.
        if tie.has_identity() {
            found.extend(self.groups.get(&tie.kind).map(|listing| listing.group));
        } else if !self.identified.is_empty() && self.identified.contains_key(&tie.kind) {
            found.extend(self.groups.values().filter(|listing| listing.kind == tie.kind).map(|listing| listing.group));
        }
        false
    }

    /// Lists `tie` for `group`, whose ties are `ties`, unless it is listed.
    #[inline]
    pub(super) fn add(&mut self, tie: Tie, group: u32, ties: &mut SmallVec<[Tie; 1]>) {
        if let std::collections::hash_map::Entry::Vacant(entry) = self.groups.entry(tie.key) {
            entry.insert(Listing { group, kind: tie.kind });
            ties.push(tie);
            if tie.has_identity() {
                *self.identified.entry(tie.kind).or_default() += 1;
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.groups.clear();
        self.identified.clear();
    }

    pub(super) fn redirect(&mut self, tie: Tie, group: u32) {
        if let Some(listing) = self.groups.get_mut(&tie.key) {
            listing.group = group;
        }
    }

    pub(super) fn remove(&mut self, Tie { key, .. }: Tie) {
        let Some(Listing { kind, .. }) = self.groups.remove(&key) else { return };
        if kind != key
            && let Some(count) = self.identified.get_mut(&kind)
        {
            *count -= 1;
            if *count == 0 {
                self.identified.remove(&kind);
            }
        }
    }
}
