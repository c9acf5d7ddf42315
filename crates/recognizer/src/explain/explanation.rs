//! One way to account for a cluster's events: the trees that are open, and the instances that have closed.

use std::sync::Arc;

use behaviorc_events::{Key, Name};
use smallvec::SmallVec;

use super::choices::Branch;
use super::descent::Descent;
use super::node::{Node, Record};
use super::odds::{DETOUR, GIVEN_UP, Odds};
use super::reading::Merit;
use super::setbacks::{Cause, Fate, Remains};
use crate::context::Context;
use crate::step::Reason;

/// How many events may go to other trees, before one that could have had them is given up.
const MOST_PASSED_OVER: usize = 4;

/// Explanations with the same open trees have the same future, and are merged into one.
#[derive(Clone, Debug)]
pub(super) struct Explanation {
    pub odds: Odds,
    /// In order of their first events.
    pub trees: SmallVec<[Tree; 2]>,
    /// In order of closing, each with the share that has it among the explanations that were merged into this one.
    pub closed: Arc<Vec<(Arc<Record>, f64)>>,
    /// What those that finished are worth as a reading.
    pub merit: Merit,
    /// For how many events it has had more departures than the plainest explanation.
    pub odd_for: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub root: Arc<Node>,
    /// Whether its actor has turned to something else since its last step.
    pub is_set_aside: bool,
    /// Whether it is what is left of a goal that was given up, so that giving it up is no news.
    pub is_loose: bool,
    /// How many events that it could have had since its last step have gone to other trees.
    pub passed_over: usize,
}

impl Explanation {
    /// That of no events.
    pub(super) fn empty() -> Self {
        Self {
            odds: Odds::CERTAIN,
            trees: SmallVec::new(),
            closed: Arc::default(),
            merit: Merit::default(),
            odd_for: 0,
        }
    }

    pub(super) fn digest(&self) -> Key {
        self.trees.iter().fold(Key(0), |digest, tree| digest.and(tree.root.digest.0).and(tree.is_set_aside.into()))
    }

    /// Its [preludes](Descent::preludes) for the event of `descent`.
    pub(super) fn preludes(&self, descent: &Descent) -> Vec<Arc<Node>> {
        let roots = self.trees.iter().map(|tree| &tree.root);
        roots.filter(|root| root.past.members.is_empty() && descent.may_concern(root)).cloned().collect()
    }

    /// Both together, for two clusters that have become one.
    pub(super) fn beside(&self, other: &Self) -> Self {
        let mut trees: SmallVec<[Tree; 2]> = self.trees.iter().chain(&other.trees).cloned().collect();
        trees.sort_by_key(|tree| tree.root.id);
        let closed = Arc::new(self.closed.iter().chain(other.closed.iter()).cloned().collect());
        Self {
            odds: self.odds.and(other.odds),
            trees,
            closed,
            merit: self.merit + other.merit,
            odd_for: self.odd_for.max(other.odd_for),
        }
    }

    /// Takes in `other`, which has the same open trees and is no likelier.
    pub(super) fn absorb(&mut self, other: &Self) {
        let weight = self.odds.weight + other.odds.weight;
        if !Arc::ptr_eq(&self.closed, &other.closed) {
            let closed = Arc::make_mut(&mut self.closed);
            for (_, share) in closed.iter_mut() {
                *share *= self.odds.weight / weight;
            }
            // Both lists are in much the same order, so each search starts where the last ended.
            let mut from = 0;
            for (record, share) in other.closed.iter() {
                let share = share * other.odds.weight / weight;
                match (from..closed.len()).chain(0..from).find(|&place| closed[place].0.is_like(record)) {
                    Some(place) => (closed[place].1, from) = (closed[place].1 + share, place),
                    None if share > 1e-6 => closed.push((record.clone(), share)),
                    None => {}
                }
            }
        }
        self.add_odds(other);
    }

    /// The same, but it keeps only the past that makes the better reading.
    pub(super) fn absorb_reading(&mut self, mut other: Self) {
        if (other.merit_if_finished(), other.merit) > (self.merit_if_finished(), self.merit) {
            std::mem::swap(self, &mut other);
        }
        self.add_odds(&other);
    }

    fn add_odds(&mut self, other: &Self) {
        self.odds = Odds {
            weight: self.odds.weight + other.odds.weight,
            plainness: self.odds.plainness.max(other.odds.plainness),
        };
        self.odd_for = self.odd_for.min(other.odd_for);
    }

    /// Makes `branch` the tree at `place`, or with none, a new tree.
    pub(super) fn grow(&mut self, place: Option<usize>, branch: Branch, cx: Context) {
        let Branch { node, odds, closed, adopted } = branch;
        self.odds = self.odds.and(odds);
        let is_loose = place.is_some_and(|place| self.trees.remove(place).is_loose);
        if let Some(prelude) = self.trees.iter().position(|tree| Some(tree.root.digest) == adopted) {
            self.trees.remove(prelude);
        }
        let mut remains = Remains { closed, ..Remains::default() };
        if node.is_over(cx) {
            node.stop(Reason::Revised, &mut remains, cx);
        } else {
            self.add(Tree { root: Arc::new(node), is_set_aside: false, is_loose, passed_over: 0 });
        }
        self.take_remains(remains);
    }

    fn add(&mut self, tree: Tree) {
        self.trees.insert(self.trees.partition_point(|other| other.root.id <= tree.root.id), tree);
    }

    fn take_remains(&mut self, remains: Remains) {
        if remains.has_failure {
            self.odds = self.odds.departing(GIVEN_UP);
        }
        if !remains.closed.is_empty() {
            self.merit = remains.closed.iter().fold(self.merit, |merit, record| merit + record.merit());
            Arc::make_mut(&mut self.closed).extend(remains.closed.into_iter().map(|record| (record, 1.0)));
        }
        for root in remains.loose {
            self.add(Tree { root, is_set_aside: true, is_loose: true, passed_over: 0 });
        }
    }

    /// `actor` has turned to something other than these trees, but for the one at `except`. Says whether any was theirs.
    pub(super) fn set_aside(&mut self, actor: Option<&Name>, except: Option<usize>) -> bool {
        let mut has_any = false;
        for (place, tree) in self.trees.iter_mut().enumerate() {
            if !tree.is_set_aside && Some(place) != except && tree.root.past.actor.as_ref() == actor {
                let root = &tree.root;
                self.odds =
                    if root.is_finished() { self.odds.choosing(root.stop) } else { self.odds.departing(DETOUR) };
                (tree.is_set_aside, has_any) = (true, true);
            }
        }
        has_any
    }

    /// Lets `cause` act on each tree.
    pub(super) fn undergo(&mut self, cause: Cause, cx: Context) {
        let mut all = Remains::default();
        for place in (0..self.trees.len()).rev() {
            self.strike(place, cause, &mut all, cx);
        }
        self.take_remains(all);
    }

    /// Gives up the trees that their actors keep leaving for others with the same steps. With no time limit, each would
    /// otherwise contend for those steps for ever. Turning from them has been paid for already.
    pub(super) fn drop_passed_over(&mut self, cx: Context) {
        let mut remains = Remains::default();
        for place in (0..self.trees.len()).rev() {
            if self.trees[place].is_set_aside && self.trees[place].passed_over >= MOST_PASSED_OVER {
                self.strike(place, Cause::End(Reason::Revised), &mut remains, cx);
            }
        }
        self.take_remains(Remains { has_failure: false, ..remains });
    }

    /// Ends the tree that has been idle longest.
    pub(super) fn evict(&mut self, cx: Context) {
        let mut remains = Remains::default();
        if let Some(place) = (0..self.trees.len()).min_by_key(|&place| self.trees[place].root.past.last) {
            self.strike(place, Cause::End(Reason::Evicted), &mut remains, cx);
        }
        self.take_remains(Remains { has_failure: false, ..remains });
    }

    fn strike(&mut self, place: usize, cause: Cause, remains: &mut Remains, cx: Context) {
        match self.trees[place].root.undergo(cause, remains, cx) {
            Fate::Unchanged => {}
            Fate::Changed(root) => self.trees[place].root = root.into(),
            Fate::Closed(_) => _ = self.trees.remove(place),
            Fate::Failed(reason) => {
                let Tree { root, is_loose, .. } = self.trees.remove(place);
                if !is_loose && !root.past.members.is_empty() {
                    remains.closed.push(Arc::new(root.record(Some(reason), cx)));
                }
            }
        }
    }
}
