//! What a reading is worth.

use std::ops::{Add, Sub};

use crate::moment::{DEPTHS, Extent, Tally};

use serde::{Deserialize, Serialize};

/// The objective, compared in order: events in finished instances; events under finished parents, level by level;
/// fewest instances; fewest steps that led nowhere, so that a tie goes by the events really owned; and in a lean
/// beam, which has only wasted steps where another would have noise, the earliest events.
///
/// An event `n` instances deep has exactly one ancestor that counts it at depth `n`, so instances' scores just add.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Score([i64; DEPTHS + 3]);

impl Score {
    /// The score of an instance that took `members` members, and keeps `kept`.
    pub(crate) fn of(kept: Option<&Extent>, members: usize, is_lean: bool) -> Self {
        let mut score = [0; DEPTHS + 3];
        if let Some(kept) = kept {
            score[DEPTHS + 2] = if is_lean { -(kept.positions as i64) } else { 0 };
            score.iter_mut().zip(kept.tally.0).for_each(|(slot, count)| *slot = count.into());
            score[DEPTHS] = -1;
        }
        score[DEPTHS + 1] = kept.map_or(0, |kept| kept.members as i64) - members as i64;
        Self(score)
    }
}

/// The objective as one number. Steps that have yet to lead to a finish earn three quarters, or in doubt, one.
pub(crate) fn credit(taken: Tally, kept: Tally, is_doubted: bool) -> i64 {
    const WORTH: [i64; DEPTHS] = [1 << 28, 1 << 20, 1 << 13, 1 << 8, 1 << 5, 1 << 3, 1 << 2, 1 << 1];
    let share = if is_doubted { 1 } else { 3 };
    let quarters = |depth: usize| share * i64::from(taken.0[depth]) + (4 - share) * i64::from(kept.0[depth]);
    let events: i64 = (0..DEPTHS).map(|depth| WORTH[depth] * quarters(depth)).sum();
    events - i64::from(taken != Tally::default())
}

/// The part that one attempt plays in a hypothesis, or the sum of those parts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Standing {
    /// The score, should every open attempt finish. It decides between hypotheses with the same future.
    pub hope: Score,
    /// Decides which hypotheses to keep.
    pub credit: i64,
    /// A digest of what the open attempts can go on to do.
    pub future: u64,
    /// The same, for the attempts of the stage's own level.
    pub own_future: u64,
    /// How many open attempts need a sub-task that is not in sight.
    pub doubts: i32,
}

impl Add for Score {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + other.0[index]))
    }
}

impl Sub for Score {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] - other.0[index]))
    }
}

impl Standing {
    /// For an attempt that is evicted for its size. Unless that pays, and putting it off gains nothing, the beam stops
    /// each attempt just short of the limit, and keeps them all.
    pub(crate) fn outgrow(&mut self, before: &Self) {
        self.credit = before.credit + 1;
        self.hope.0[DEPTHS + 2] = before.hope.0[DEPTHS + 2];
    }

    /// Replaces one attempt's part with another.
    pub(crate) fn exchange(&mut self, old: &Self, new: &Self) {
        self.hope = self.hope - old.hope + new.hope;
        self.credit += new.credit - old.credit;
        self.doubts += new.doubts - old.doubts;
        self.future = self.future.wrapping_sub(old.future).wrapping_add(new.future);
        self.own_future = self.own_future.wrapping_sub(old.own_future).wrapping_add(new.own_future);
    }
}
