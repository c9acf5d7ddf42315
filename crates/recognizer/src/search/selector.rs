//! Which of one moment's candidates go on.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::list::{List, recycled};
use crate::moment::InstanceId;

/// How many hypotheses that differ only above this stage's level are kept ahead of worse ones that differ at it.
const GUESSES: usize = 3;

/// A hypothesis one event on, held as its difference from the one before.
pub(super) struct Candidate {
    pub parent: usize,
    pub draft: Draft,
    /// The attempt that took what the moment offered.
    pub taker: Option<InstanceId>,
    pub noise: u64,
}

type Rank = (Reverse<i64>, u64, usize);

recycled!(Candidate, Rank);

/// Its table is kept from one moment to the next only for its capacity.
#[derive(Clone, Default)]
pub(super) struct Selector(FxHashMap<u64, usize>);

impl Selector {
    /// The places of the candidates that score best among those with the same future.
    pub(super) fn merge(&mut self, candidates: &[Candidate]) -> List<usize> {
        let merit = |index: usize| (&candidates[index].draft.standing.hope, Reverse(candidates[index].noise));
        if candidates.len() == 1 {
            return [0].as_slice().into();
        }
        self.0.clear();
        for (index, candidate) in candidates.iter().enumerate() {
            let holder = self.0.entry(candidate.draft.standing.future).or_insert(index);
            if *holder != index && merit(index) > merit(*holder) {
                *holder = index;
            }
        }
        let mut kept: List<usize> = self.0.values().copied().collect();
        kept.sort_unstable();
        kept
    }

    /// Drops from `kept` those that trail the best, and have more attempts in doubt.
    pub(super) fn drop_doubtful(kept: &mut List<usize>, candidates: &[Candidate]) {
        let standing = |index: usize| &candidates[index].draft.standing;
        if let Some(best) = kept.iter().map(|&index| standing(index)).max_by_key(|best| (best.credit, -best.doubts)) {
            kept.retain(|&index| standing(index).doubts <= best.doubts);
        }
    }

    /// Cuts `kept` to the `width` most promising. They stay in order.
    pub(super) fn prune(&mut self, kept: &mut List<usize>, candidates: &[Candidate], width: usize) {
        let credit = |index: usize| candidates[index].draft.standing.credit;
        let mut order: List<Rank> =
            kept.iter().map(|&index| (Reverse(credit(index)), candidates[index].noise, index)).collect();
        order.sort_unstable();
        self.0.clear();
        kept.clear();
        let mut later = List::new();
        for &(.., index) in &order {
            let made = self.0.entry(candidates[index].draft.standing.own_future).or_default();
            *made += 1;
            if *made <= GUESSES { kept.push(index) } else { later.push(index) }
        }
        kept.extend(later.iter().copied());
        kept.truncate(width);
        kept.sort_unstable();
    }
}
