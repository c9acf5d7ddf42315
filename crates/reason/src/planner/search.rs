//! Monte Carlo tree search. A state is worth the nearest that anything below it has come to the goals, by the
//! [estimate](super::estimate), and play-outs try the steps of its relaxed plan first. Every state that one meets joins
//! the tree, once.
//!
//! After each plan it begins a new tree, in which that plan's steps cost more. So the next is found by another way.

use indexmap::IndexMap;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxBuildHasher;

use super::estimate::Estimator;
use super::ground::Problem;
use super::logic::State;

/// What a step costs. Up to a tenth more is added at random, to choose among equals.
const STEP: u64 = 100;

/// By about how many steps a branch that has seldom been tried may look worse, and be tried.
const EXPLORATION: f64 = 2.0;

/// How many steps from one state a play-out compares, unless one comes nearer.
const COMPARED: usize = 4;

/// For how many steps a play-out goes on without coming nearer.
const PATIENCE: usize = 6;

pub(super) struct Search<'a> {
    problem: &'a Problem<'a>,
    estimator: Estimator,
    depth: usize,
    /// How many plans each operator has been in, and so what it costs.
    uses: Vec<u64>,
    prices: Vec<u64>,
    /// The start comes first.
    tree: IndexMap<State, Node, FxBuildHasher>,
    /// Whether the depth has kept a state of this tree from going on.
    is_cut: bool,
    /// The goals left unmet by the best state so far.
    pub unmet: Vec<usize>,
}

struct Node {
    /// The node before, and the operator that leads here from it.
    parent: Option<(usize, usize)>,
    depth: usize,
    /// `None` if the goals are out of reach from here.
    distance: Option<u64>,
    /// The operators that are left to try, from the last, and how many of those are helpful.
    untried: Vec<usize>,
    helpful: usize,
    children: Vec<usize>,
    /// The least distance at or below it from which anything is left to try.
    best: Option<u64>,
    /// How many play-outs have come through it, and how many of those began here.
    visits: u32,
    starts: u32,
}

impl Node {
    /// What it is worth to try another step from here.
    fn own_best(&self) -> Option<u64> {
        let distance = self.distance.filter(|_| !self.untried.is_empty())?;
        Some(if self.helpful > 0 { distance } else { distance + STEP })
    }
}

pub(super) enum PlayOut {
    Plan(Vec<usize>),
    Nothing,
    /// Every state within the depth has been met. If the depth never mattered, there is no plan at all.
    Exhausted {
        is_proof: bool,
    },
}

impl<'a> Search<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, depth: usize) -> Self {
        Self {
            problem,
            estimator: Estimator::new(problem),
            depth,
            uses: vec![0; problem.operators.len()],
            prices: Vec::new(),
            tree: IndexMap::default(),
            is_cut: false,
            unmet: unmet(problem, &problem.start),
        }
    }

    pub(super) fn play_out(&mut self, dice: &mut ChaCha8Rng) -> PlayOut {
        if self.tree.is_empty() {
            let price = |&uses: &u64| STEP * (1 + dice.random_range(uses..=2 * uses)) + dice.random_range(0..STEP / 10);
            self.prices = self.uses.iter().map(price).collect();
            self.is_cut = false;
            self.add(self.problem.start.clone(), None, dice);
        }
        if self.tree[0].distance != Some(0) && self.tree[0].best.is_none() {
            return PlayOut::Exhausted { is_proof: !self.is_cut };
        }
        let mut at = self.select();
        let (mut nearest, mut idle) = (self.tree[at].distance, 0);
        while nearest != Some(0)
            && idle < PATIENCE
            && let Some(next) = self.step_from(at, dice)
        {
            at = next;
            idle = if self.tree[at].distance < nearest { 0 } else { idle + 1 };
            nearest = nearest.min(self.tree[at].distance);
        }
        if nearest != Some(0) {
            self.back_up(at);
            return PlayOut::Nothing;
        }
        let links = std::iter::successors(self.tree[at].parent, |&(node, _)| self.tree[node].parent);
        let mut plan: Vec<usize> = links.map(|(_, operator)| operator).collect();
        plan.reverse();
        let plan = self.trim(plan);
        plan.iter().for_each(|&operator| self.uses[operator] += 1);
        self.tree.clear();
        PlayOut::Plan(plan)
    }

    /// Goes down the tree by lower confidence bounds, until a node's own untried steps look better than its children.
    fn select(&mut self) -> usize {
        let mut at = 0;
        loop {
            let node = &self.tree[at];
            let bound = |distance: u64, tries: u32| {
                let doubt = (f64::from(node.visits + 1).ln() / f64::from(tries + 1)).sqrt();
                distance as f64 / STEP as f64 - EXPLORATION * doubt
            };
            let of_child = |&child: &usize| Some((child, bound(self.tree[child].best?, self.tree[child].visits)));
            let own = node.own_best().map(|distance| (at, bound(distance, node.starts)));
            let best =
                own.into_iter().chain(node.children.iter().filter_map(of_child)).min_by(|a, b| a.1.total_cmp(&b.1));
            match best {
                Some((child, _)) if child != at => at = child,
                _ => break,
            }
        }
        self.tree[at].starts += 1;
        at
    }

    /// Tries a few of the untried steps from a node, and returns the best new node from which the goals are in reach.
    fn step_from(&mut self, at: usize, dice: &mut ChaCha8Rng) -> Option<usize> {
        let (mut best, mut compared) = (None::<(u64, usize)>, 0);
        while compared < COMPARED
            && let Some(operator) = self.tree[at].untried.pop()
        {
            let (state, node) = self.tree.get_index_mut(at)?;
            node.helpful = node.helpful.saturating_sub(1);
            let (next, distance) = (self.problem.operators[operator].operator.apply(state), node.distance);
            if self.tree.contains_key(&next) {
                continue;
            }
            compared += 1;
            let child = self.add(next, Some((at, operator)), dice);
            self.tree[at].children.push(child);
            if let Some(own) = self.tree[child].distance.filter(|&own| best.is_none_or(|(least, _)| own < least)) {
                best = Some((own, child));
            }
            // The others are seldom better than a helpful step, even one that looks no nearer.
            if best.is_some_and(|(least, _)| Some(least) < distance || self.tree[at].helpful == 0) {
                break;
            }
        }
        best.map(|(_, child)| child)
    }

    fn add(&mut self, state: State, parent: Option<(usize, usize)>, dice: &mut ChaCha8Rng) -> usize {
        let depth = parent.map_or(0, |(node, _)| self.tree[node].depth + 1);
        let (untried, children) = (Vec::new(), Vec::new());
        let mut node =
            Node { parent, depth, distance: None, untried, helpful: 0, children, best: None, visits: 0, starts: 0 };
        if let Some(mut estimate) = self.estimator.estimate(&state, &self.prices) {
            node.distance = Some(estimate.distance);
            if depth < self.depth {
                estimate.helpful.shuffle(dice);
                estimate.others.shuffle(dice);
                node.helpful = estimate.helpful.len();
                node.untried = [estimate.others, estimate.helpful].concat();
            } else {
                self.is_cut = true;
            }
        }
        node.best = node.own_best();
        let unmet = unmet(self.problem, &state);
        if unmet.len() < self.unmet.len() {
            self.unmet = unmet;
        }
        self.tree.insert_full(state, node).0
    }

    fn back_up(&mut self, last: usize) {
        let mut next = Some(last);
        while let Some(at) = next {
            let below = self.tree[at].children.iter().filter_map(|&child| self.tree[child].best);
            let best = below.chain(self.tree[at].own_best()).min();
            let node = &mut self.tree[at];
            node.best = best;
            node.visits += 1;
            next = node.parent.map(|(parent, _)| parent);
        }
    }

    /// Takes out each step, with the later ones that then cannot be taken, if the goals are still met.
    fn trim(&self, mut plan: Vec<usize>) -> Vec<usize> {
        let without = |plan: &[usize], dropped: usize| {
            let (mut state, mut kept) = (self.problem.start.clone(), Vec::new());
            for (_, &number) in plan.iter().enumerate().filter(|&(at, _)| at != dropped) {
                let operator = &self.problem.operators[number].operator;
                if operator.condition.holds(&state) {
                    state = operator.apply(&state);
                    kept.push(number);
                }
            }
            unmet(self.problem, &state).is_empty().then_some(kept)
        };
        let mut length = usize::MAX;
        while std::mem::replace(&mut length, plan.len()) != plan.len() {
            let mut dropped = 0;
            while dropped < plan.len() {
                match without(&plan, dropped) {
                    Some(shorter) => plan = shorter,
                    None => dropped += 1,
                }
            }
        }
        plan
    }
}

fn unmet(problem: &Problem, state: &State) -> Vec<usize> {
    (0..problem.goals.len()).filter(|&goal| !problem.goals[goal].holds(state)).collect()
}
