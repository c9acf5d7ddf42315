//! Events whose explanations bear on one another, with the likeliest of those explanations.

use std::sync::Arc;

use behaviorc_events::{Key, Name, Time};
use rustc_hash::FxHashMap;

use super::Part;
use super::choices::Branch;
use super::descent::Descent;
use super::explanation::{Explanation, Tree};
use super::listing::Listing;
use super::node::{Node, Record};
use super::odds::{DETOUR, FAINTEST, NEGLIGIBLE, ODDEST, Odds};
use super::reading::best_readings;
use super::setbacks::Cause;
use crate::context::Context;

/// How many events an explanation with a departure has, to turn out better than those without.
pub(super) const PATIENCE: usize = 12;
/// How many trees one explanation may have open.
const MOST_TREES: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Cluster {
    /// The likeliest first. Their weights add up to 1.
    pub explanations: Vec<Explanation>,
    /// The positions of the events that have changed it.
    pub events: Vec<usize>,
    /// What those events did in it, beside being seen.
    pub parts: Vec<(usize, Part)>,
    /// What it is filed under.
    pub filed: Vec<Key>,
    /// The first events of the goals that have been reported as given up.
    pub given_up: Vec<usize>,
    /// The share of the probability that there has been no room for, and that has not been reported.
    pub lost: f64,
    /// Its goals, if they have been asked for since it last changed.
    pub listing: Option<Arc<Listing>>,
}

/// For each explanation of a cluster and each of its trees, what that may become by owning an event.
pub(super) type Takes = Vec<Vec<Vec<Branch>>>;

impl Cluster {
    pub(super) fn new() -> Self {
        Self { explanations: vec![Explanation::empty()], ..Self::default() }
    }

    /// `None` if no tree can have the event.
    pub(super) fn takes(&self, descent: &mut Descent) -> Option<Takes> {
        let mut known = FxHashMap::default();
        let mut takes = Takes::new();
        for explanation in &self.explanations {
            let (preludes, mut own) = (explanation.preludes(descent), Vec::new());
            for Tree { root, .. } in &explanation.trees {
                let weight = explanation.odds.weight;
                own.push(if root.past.members.is_empty() {
                    let cost = descent.cx.guide().cost_as_root(root.id.task);
                    let charge = |branch: Branch| Branch { odds: branch.odds.departing(cost), ..branch };
                    descent.branches_with(root, weight, &preludes).into_iter().map(charge).collect()
                } else if preludes.is_empty() && explanation.trees.len() > 1 {
                    // Explanations with several trees have most of them in common.
                    known.entry(Arc::as_ptr(root)).or_insert_with(|| descent.branches(root, weight)).clone()
                } else {
                    descent.branches_with(root, weight, &preludes)
                });
            }
            takes.push(own);
        }
        if takes.iter().flatten().all(Vec::is_empty) { None } else { Some(takes) }
    }

    /// Whether one of its trees could have the event by taking in one of `preludes`, which are other clusters'.
    pub(super) fn could_adopt(&self, preludes: &[Arc<Node>], descent: &mut Descent) -> bool {
        let mut roots = self.explanations.iter().flat_map(|own| &own.trees).map(|tree| &tree.root);
        roots.any(|root| !descent.branches_with(root, 1.0, preludes).is_empty())
    }

    /// Gives an event to each tree that `takes` it, to a new tree by each of `beginnings`, and at the odds of `noise`, to
    /// none. `beginnings` has the likeliest first. Returns the chance that it is not noise.
    pub(super) fn assign(
        &mut self,
        takes: Takes,
        beginnings: &[Branch],
        noise: Odds,
        actor: Option<&Name>,
        cx: Context,
    ) -> f64 {
        let (mut owning, mut untried) = (Vec::new(), 0.0);
        for ((explanation, takes), rank) in self.explanations.iter().zip(takes).zip(1..) {
            let could_take = takes.iter().flatten().any(|branch| branch.odds.plainness == 1.0);
            let mut explanation = explanation.clone();
            for (tree, _) in explanation.trees.iter_mut().zip(&takes).filter(|(_, branches)| !branches.is_empty()) {
                tree.passed_over += 1;
            }
            for (place, branches) in takes.into_iter().enumerate() {
                for branch in branches {
                    let mut next = explanation.clone();
                    next.set_aside(actor, Some(place));
                    next.grow(Some(place), branch, cx);
                    owning.push(next);
                }
            }
            let (plainness, mut turned) = (explanation.odds.plainness, explanation);
            turned.set_aside(actor, None);
            if could_take && turned.odds.plainness == plainness {
                turned.odds = turned.odds.departing(DETOUR);
            }
            // Most beginnings would be dropped at once, and are not worth copying.
            let plainest = if could_take { plainness } else { 0.0 };
            let (likeliest, rest) = beginnings.split_at((cx.settings.explanations / rank).max(1).min(beginnings.len()));
            untried += turned.odds.weight * rest.iter().map(|branch| branch.odds.weight).sum::<f64>();
            for branch in likeliest.iter().filter(|branch| turned.odds.and(branch.odds).plainness >= plainest * ODDEST)
            {
                let mut next = turned.clone();
                next.grow(None, branch.clone(), cx);
                owning.push(next);
            }
        }
        let owned: f64 = owning.iter().map(|explanation| explanation.odds.weight).sum();
        for explanation in &mut self.explanations {
            explanation.odds = explanation.odds.and(noise);
        }
        self.explanations.append(&mut owning);
        self.lost += untried / (untried + owned + noise.weight);
        owned / (owned + noise.weight)
    }

    /// Lets each tree that can take an event as an `&` step, and says whether any could.
    pub(super) fn see(&mut self, descent: &mut Descent) -> bool {
        let (mut seeing, mut blind) = (Vec::new(), Vec::new());
        for explanation in &self.explanations {
            // The first has seen nothing, until a tree has no choice but to.
            let (mut ways, mut has_seen) = (vec![explanation.clone()], false);
            for tree in &explanation.trees {
                descent.has_stepped = false;
                let branches = descent.branches(&tree.root, explanation.odds.weight);
                let earlier = if descent.has_stepped { std::mem::take(&mut ways) } else { ways.clone() };
                has_seen |= descent.has_stepped;
                for (way, branch) in earlier.iter().flat_map(|way| branches.iter().map(move |branch| (way, branch))) {
                    let mut next = way.clone();
                    let place = next.trees.iter().position(|own| Arc::ptr_eq(&own.root, &tree.root));
                    next.grow(place, branch.clone(), descent.cx);
                    ways.push(next);
                }
                ways.truncate(descent.cx.settings.explanations.max(2));
            }
            blind.extend(ways.drain(..usize::from(!has_seen)));
            seeing.append(&mut ways);
        }
        if seeing.is_empty() {
            return false;
        }
        for explanation in &mut blind {
            explanation.odds = explanation.odds.departing(DETOUR);
        }
        self.explanations = seeing;
        self.explanations.append(&mut blind);
        true
    }

    /// Says whether `cause` has changed it.
    pub(super) fn undergo(&mut self, cause: Cause, cx: Context) -> bool {
        let mut has_changed = false;
        for explanation in &mut self.explanations {
            let before = explanation.digest();
            explanation.undergo(cause, cx);
            has_changed |= explanation.digest() != before;
        }
        cx.host.add_work(self.explanations.len());
        has_changed
    }

    /// Takes in another cluster, whose trees could have the same event as its own.
    pub(super) fn absorb(&mut self, mut other: Self, cx: Context) {
        let mut pairs = Vec::new();
        for (rank, own) in (1..).zip(&self.explanations) {
            // Both are in order, so a pair that has as many before it as there is room for cannot be among the best.
            let partners = other.explanations.iter().take(cx.settings.explanations / rank);
            pairs.extend(partners.map(|partner| own.beside(partner)));
        }
        self.lost += other.lost + 1.0 - pairs.iter().map(|pair| pair.odds.weight).sum::<f64>();
        self.explanations = pairs;
        self.events.append(&mut other.events);
        self.parts.append(&mut other.parts);
        self.given_up.append(&mut other.given_up);
    }

    /// Merges the explanations that have the same future, drops the long shots, and keeps the likeliest of the rest.
    /// A reader also keeps those that would make the best readings, however unlikely they are.
    pub(super) fn select(&mut self, is_reader: bool, cx: Context) {
        let mut all = std::mem::take(&mut self.explanations);
        cx.host.add_work(all.len());
        let plainest = plainest(&all);
        Self::restrain(&mut all, plainest);
        all.sort_by(|a, b| b.odds.weight.total_cmp(&a.odds.weight));
        let (likeliest, total) = (all[0].odds.weight, all.iter().map(|own| own.odds.weight).sum::<f64>());
        let best = if is_reader { best_readings(&all) } else { [None; 2] };
        let (mut places, mut spared) = (FxHashMap::default(), Vec::new());
        for (rank, mut explanation) in all.into_iter().enumerate() {
            let Odds { weight, plainness } = explanation.odds;
            let is_long_shot =
                plainness < plainest * ODDEST || explanation.odd_for > PATIENCE && plainness < plainest / 2.0;
            let is_spared = best.contains(&Some(rank));
            if !is_spared && (weight < likeliest * FAINTEST || is_long_shot) {
                continue;
            }
            explanation.odds.weight = weight.max(likeliest * FAINTEST);
            if !is_reader {
                explanation.drop_passed_over(cx);
            }
            while explanation.trees.len() > MOST_TREES {
                explanation.evict(cx);
                self.lost += weight / total;
            }
            let digest = explanation.digest();
            spared.extend(Some(digest).filter(|_| is_spared));
            let place = *places.entry(digest).or_insert(self.explanations.len());
            match self.explanations.get_mut(place) {
                Some(known) if is_reader => known.absorb_reading(explanation),
                Some(known) => known.absorb(&explanation),
                None => self.explanations.push(explanation),
            }
        }
        self.explanations.sort_by(|a, b| b.odds.weight.total_cmp(&a.odds.weight));
        let room = cx.settings.explanations.min(self.explanations.len());
        let dropped = self.explanations.extract_if(room.., |own| !spared.contains(&own.digest()));
        self.lost += dropped.map(|own| own.odds.weight).sum::<f64>() / total;
        self.normalize();
    }

    /// Holds each explanation below the likeliest of the plainest, by the root of what its departures cost. A long task makes
    /// many choices, whose odds would otherwise come to outweigh any departure that avoids them.
    fn restrain(all: &mut [Explanation], plainest: f64) {
        let plain = all.iter().filter(|own| own.odds.plainness >= plainest / 2.0);
        let bound = plain.map(|own| own.odds.weight).fold(0.0, f64::max);
        for Explanation { odds, .. } in all.iter_mut().filter(|own| own.odds.plainness < plainest / 2.0) {
            odds.weight = odds.weight.min(bound * (odds.plainness / plainest).sqrt());
        }
    }

    pub(super) fn normalize(&mut self) {
        let total: f64 = self.explanations.iter().map(|own| own.odds.weight).sum();
        let plainest = plainest(&self.explanations);
        for Explanation { odds, .. } in &mut self.explanations {
            *odds = Odds { weight: odds.weight / total, plainness: odds.plainness / plainest };
        }
    }

    /// Notes that the event at `position` has changed it.
    pub(super) fn note_event(&mut self, position: usize) {
        self.events.push(position);
        for explanation in &mut self.explanations {
            explanation.odd_for = if explanation.odds.plainness < 0.5 { explanation.odd_for + 1 } else { 0 };
        }
    }

    /// Whether so little of it is open that it is not worth keeping.
    pub(super) fn is_over(&self) -> bool {
        let open = self.explanations.iter().filter(|explanation| !explanation.trees.is_empty());
        open.map(|explanation| explanation.odds.weight).sum::<f64>() < NEGLIGIBLE
    }

    pub(super) fn deadline(&self) -> Option<Time> {
        let trees = self.explanations.iter().flat_map(|explanation| &explanation.trees);
        trees.map(|tree| tree.root.deadline).min().filter(|&deadline| deadline < Time::MAX)
    }

    /// Each closed instance that `is_wanted` passes, with its probability.
    pub(super) fn closed(&self, is_wanted: impl Fn(&Record) -> bool) -> Vec<(Arc<Record>, f64)> {
        let (mut found, mut places) = (Vec::<(Arc<Record>, f64)>::new(), FxHashMap::default());
        for explanation in &self.explanations {
            for (record, share) in explanation.closed.iter().filter(|(record, _)| is_wanted(record)) {
                let place = *places.entry((record.id, &record.arguments[..], record.failure)).or_insert(found.len());
                if place == found.len() {
                    found.push((record.clone(), 0.0));
                }
                found[place].1 += share * explanation.odds.weight;
            }
        }
        found
    }

    /// For each first event whose goal has now more likely been given up than not, the likeliest of what it was.
    pub(super) fn newly_given_up(&mut self) -> Vec<Arc<Record>> {
        let mut failures = self.closed(|record| record.failure.is_some() && !self.given_up.contains(&record.id.first));
        failures.sort_by(|a, b| a.0.id.first.cmp(&b.0.id.first).then(b.1.total_cmp(&a.1)));
        let mut records = Vec::new();
        for rivals in failures.chunk_by(|a, b| a.0.id.first == b.0.id.first) {
            if rivals.iter().map(|(_, probability)| probability).sum::<f64>() > 0.5 {
                self.given_up.push(rivals[0].0.id.first);
                records.push(rivals[0].0.clone());
            }
        }
        records
    }
}

/// The plainness of the explanation with the least against it.
fn plainest(all: &[Explanation]) -> f64 {
    all.iter().map(|own| own.odds.plainness).fold(0.0, f64::max)
}
