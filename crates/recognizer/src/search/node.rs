//! An attempt as the search holds it, and the part that it plays in a hypothesis.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};

use behaviorc_grammar::Grammar;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::score::{Score, Standing, credit};
use crate::attempt::Attempt;
use crate::list::List;
use crate::moment::Tally;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Node {
    pub attempt: Attempt,
    /// Attempts at other tasks that began with the same event. While no parent cares which task an instance is, they
    /// go along together, and the events decide: a hypothesis for each would multiply with every such instance.
    pub(super) rivals: List<Attempt>,
    pub level: usize,
    pub over: bool,
    /// Whether it was closed early, to bound memory.
    pub evicted: bool,
    /// Whether the sub-tasks in sight could finish it, if its stage looks ahead for its task.
    pub(super) supported: Option<bool>,
    pub(super) standing: Standing,
    /// What it gained in the step that made it, which its ancestors gain too.
    pub(super) gain: Tally,
}

impl Node {
    pub(crate) fn attempts(&self) -> impl Iterator<Item = &Attempt> {
        std::iter::once(&self.attempt).chain(&self.rivals)
    }

    #[inline]
    pub(super) fn any(&self, test: impl Fn(&Attempt) -> bool) -> bool {
        test(&self.attempt) || self.rivals.iter().any(test)
    }

    /// The attempt that keeps the most, or of those that tie, the one at the earliest rule.
    pub(crate) fn best(&self) -> &Attempt {
        let rank = |attempt: &Attempt| (Reverse(attempt.kept_members()), attempt.task);
        self.rivals.iter().fold(&self.attempt, |best, rival| if rank(rival) < rank(best) { rival } else { best })
    }

    /// Its standing in the stage of `level`. `is_sought` says whether a parent is being searched for along with it.
    pub(super) fn appraise(&self, level: usize, is_sought: bool, is_lean: bool, grammar: &Grammar) -> Standing {
        let Attempt { taken, .. } = &self.attempt;
        let kept = self.best().kept.as_ref().map_or(Tally::default(), |kept| kept.tally);
        if self.over {
            return Standing {
                hope: self.worth(level, is_lean),
                credit: credit(kept, kept, false),
                ..Standing::default()
            };
        }
        let mut hasher = FxHasher::default();
        for attempt in self.attempts().filter(|attempt| !attempt.is_over()) {
            attempt.hash_future(grammar.task(attempt.task), is_sought, &mut hasher);
        }
        let own_future = if self.level == level { scramble(hasher.finish()) } else { 0 };
        // A parent knows its sub-task by its id.
        self.attempt.id().filter(|_| is_sought).hash(&mut hasher);
        // A rival may have finished where the others go on. And a lean beam may have no hypothesis in which the steps
        // since were noise, so there, how many are at stake is part of the future too.
        let at_stake = taken.members - self.best().kept_members();
        (self.level == level).then(|| if is_lean { at_stake } else { at_stake.min(1) }).hash(&mut hasher);
        let is_doubted = self.supported == Some(false);
        Standing {
            hope: Score::of(self.attempt.id().map(|_| taken), taken.members, is_lean),
            credit: credit(taken.tally, kept, is_doubted),
            future: scramble(hasher.finish()),
            own_future,
            doubts: is_doubted.into(),
        }
    }

    /// What it scores if it goes no further. A parent above the stage's `level` cannot go back to what it had kept,
    /// since its sub-tasks may have changed since; the hypothesis in which it stopped there stands for that.
    pub(super) fn worth(&self, level: usize, is_lean: bool) -> Score {
        let Attempt { taken, finished, .. } = &self.attempt;
        let kept = self.best().kept.as_ref().filter(|_| self.level == level || *finished);
        Score::of(kept, taken.members, is_lean)
    }
}

/// SplitMix64's finalizer. Digests are summed, so each bit must depend on every other.
fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
