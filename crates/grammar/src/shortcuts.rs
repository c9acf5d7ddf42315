//! The steps that can come next in a rule, if some before them are passed over.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Automaton, Edge};

/// A step, and the way to it.
#[derive(Clone, Debug)]
pub struct Shortcut {
    /// The edges that are passed over, in order.
    pub over: Vec<Edge>,
    /// What passing over them costs.
    pub cost: usize,
    /// The edge that is taken.
    pub edge: Edge,
}

/// Each step that can be taken from `state`, by passing over edges that cost at most `budget` in all. `price` gives
/// the cost of passing over an edge, if that is allowed.
///
/// An edge is passed over only where the step needs it. If it can as well be passed over afterwards, as a member of an
/// `all` can, then that is left until it has to be: for a later step, or to finish the rule.
pub fn shortcuts(
    automaton: &Automaton,
    state: u32,
    budget: usize,
    price: impl Fn(&Edge) -> Option<usize>,
) -> Vec<Shortcut> {
    let mut found: Vec<Shortcut> = Vec::new();
    // For a step and a state after it, the least that is paid to get there by a shortcut that has been found.
    let mut paid = FxHashMap::<(u32, u32), usize>::default();
    // The steps with which one of those finishes the rule.
    let mut finishing = FxHashSet::default();
    for (reached, cost, over) in detours(automaton, state, budget, &price) {
        for &edge in automaton.states[reached as usize].plain_edges() {
            let is_first_to_finish =
                !automaton.states[edge.target as usize].exits.is_empty() && finishing.insert(edge.step);
            let can_wait = !over.is_empty() && paid.get(&(edge.step, edge.target)).is_some_and(|&known| known <= cost);
            if can_wait && !is_first_to_finish {
                continue;
            }
            for (later, more, _) in detours(automaton, edge.target, budget - cost, &price) {
                let known = paid.entry((edge.step, later)).or_insert(cost + more);
                *known = (*known).min(cost + more);
            }
            found.push(Shortcut { over: over.clone(), cost, edge });
        }
    }
    found
}

/// Each state that passing over edges leads to, the cheapest first, with its cost and those edges.
fn detours(
    automaton: &Automaton,
    start: u32,
    budget: usize,
    price: &impl Fn(&Edge) -> Option<usize>,
) -> Vec<(u32, usize, Vec<Edge>)> {
    let mut reached = Vec::new();
    let mut seen = FxHashSet::default();
    let mut by_cost = vec![std::collections::VecDeque::new(); budget + 1];
    by_cost[0].push_back((start, Vec::new()));
    for cost in 0..=budget {
        while let Some((state, over)) = by_cost[cost].pop_front() {
            if !seen.insert(state) {
                continue;
            }
            for edge in automaton.states[state as usize].plain_edges().filter(|edge| !seen.contains(&edge.target)) {
                if let Some(queue) = price(edge).and_then(|price| by_cost.get_mut(cost.checked_add(price)?)) {
                    queue.push_back((edge.target, [&over[..], &[*edge]].concat()));
                }
            }
            reached.push((state, cost, over));
        }
    }
    reached
}
