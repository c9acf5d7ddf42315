//! How far a state is from the goals: the cost of a plan for a world in which nothing is ever undone. This is Hoffmann
//! and Nebel's relaxed plan, with each fact reached in the way whose conditions are cheapest in sum.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ground::Problem;
use super::logic::{Formula, State};

const UNREACHED: u64 = u64::MAX;

pub(super) struct Estimate {
    /// 0 only if the goals are met.
    pub distance: u64,
    /// The operators that can be applied, and are in the relaxed plan.
    pub helpful: Vec<usize>,
    /// The others that can be applied.
    pub others: Vec<usize>,
}

/// A graph in which a node is reached once all of its inputs are, or any. The first nodes are the facts, two for each.
pub(super) struct Estimator {
    nodes: Vec<Node>,
    facts: usize,
    /// The nodes that need nothing.
    free: Vec<usize>,
    goal: usize,
    /// For each operator, the node of its condition.
    conditions: Vec<usize>,
    marks: Vec<Mark>,
    queue: BinaryHeap<Reverse<(u64, usize)>>,
}

#[derive(Default)]
struct Node {
    /// Empty, for a node that needs any one input.
    needs: Vec<usize>,
    feeds: Vec<usize>,
    /// The operator that reaching it takes.
    operator: Option<usize>,
}

/// What one estimate knows of a node.
#[derive(Clone, Copy)]
struct Mark {
    cost: u64,
    /// The sum of the inputs that have been reached, and how many have not.
    sum: u64,
    missing: usize,
    /// The input by which it was reached, if it needs any one.
    by: usize,
    is_planned: bool,
}

impl Estimator {
    pub(super) fn new(problem: &Problem) -> Self {
        let facts = problem.world.fact_count();
        let nodes = std::iter::repeat_with(Node::default).take(2 * facts).collect();
        let (free, conditions, marks) = (Vec::new(), Vec::new(), Vec::new());
        let mut graph = Self { nodes, facts, free, goal: 0, conditions, marks, queue: BinaryHeap::new() };
        for (number, grounded) in problem.operators.iter().enumerate() {
            let condition = graph.add_formula(&grounded.operator.condition);
            let taken = graph.add_all(vec![condition]);
            graph.nodes[taken].operator = Some(number);
            graph.conditions.push(condition);
            for (when, fact, value) in &grounded.operator.effects {
                let mut cause = taken;
                if *when != Formula::TRUE {
                    let when = graph.add_formula(when);
                    cause = graph.add_all(vec![taken, when]);
                }
                graph.nodes[cause].feeds.push(literal(*fact, *value));
            }
        }
        let goals = problem.goals.iter().map(|goal| graph.add_formula(goal)).collect();
        graph.goal = graph.add_all(goals);
        graph
    }

    fn add_formula(&mut self, formula: &Formula) -> usize {
        let (Formula::All(parts) | Formula::Any(parts)) = formula else {
            return formula.literals().first().map_or(0, |&(fact, value)| literal(fact, value));
        };
        let inputs: Vec<usize> = parts.iter().map(|part| self.add_formula(part)).collect();
        if matches!(formula, Formula::All(_)) { self.add_all(inputs) } else { self.add_any(&inputs) }
    }

    fn add_any(&mut self, inputs: &[usize]) -> usize {
        let node = self.nodes.len();
        inputs.iter().for_each(|&input| self.nodes[input].feeds.push(node));
        self.nodes.push(Node::default());
        node
    }

    fn add_all(&mut self, inputs: Vec<usize>) -> usize {
        let node = self.add_any(&inputs);
        if inputs.is_empty() {
            self.free.push(node);
        }
        self.nodes[node].needs = inputs;
        node
    }

    /// `None` if the goals are out of reach. Each operator has one of `prices`, which are above 0.
    pub(super) fn estimate(&mut self, state: &State, prices: &[u64]) -> Option<Estimate> {
        self.explore(state, prices)?;
        let mut estimate = Estimate { distance: 0, helpful: Vec::new(), others: Vec::new() };
        let (mut pending, mut is_used) = (vec![self.goal], vec![false; prices.len()]);
        while let Some(node) = pending.pop() {
            let mark = &mut self.marks[node];
            if mark.cost == 0 || std::mem::replace(&mut mark.is_planned, true) {
                continue;
            }
            let Node { needs, operator, .. } = &self.nodes[node];
            pending.extend(if needs.is_empty() { std::slice::from_ref(&mark.by) } else { needs });
            if let Some(operator) = *operator {
                is_used[operator] = true;
                estimate.distance += prices[operator];
            }
        }
        for (operator, &condition) in self.conditions.iter().enumerate() {
            if self.marks[condition].cost == 0 {
                if is_used[operator] { &mut estimate.helpful } else { &mut estimate.others }.push(operator);
            }
        }
        Some(estimate)
    }

    /// Finds the cost of each node that is cheaper than the goal, by Dijkstra's method.
    fn explore(&mut self, state: &State, prices: &[u64]) -> Option<()> {
        let unreached =
            |node: &Node| Mark { cost: UNREACHED, sum: 0, missing: node.needs.len(), by: 0, is_planned: false };
        self.marks.clear();
        self.marks.extend(self.nodes.iter().map(unreached));
        self.queue.clear();
        // Most nodes cost just what their last input does, and these skip the queue.
        let mut at_once: Vec<usize> = (0..self.facts).map(|fact| literal(fact, state.has(fact))).collect();
        at_once.extend(&self.free);
        at_once.iter().for_each(|&node| self.marks[node].cost = 0);
        loop {
            while let Some(node) = at_once.pop() {
                let cost = self.marks[node].cost;
                for &next in &self.nodes[node].feeds {
                    let mark = &mut self.marks[next];
                    let own = if mark.missing > 0 {
                        mark.missing -= 1;
                        mark.sum = mark.sum.saturating_add(cost);
                        let price = self.nodes[next].operator.map_or(0, |operator| prices[operator]);
                        if mark.missing > 0 { UNREACHED } else { mark.sum.saturating_add(price).min(UNREACHED - 1) }
                    } else {
                        cost
                    };
                    if own < mark.cost {
                        (mark.cost, mark.by) = (own, node);
                        if own == cost { at_once.push(next) } else { self.queue.push(Reverse((own, next))) }
                    }
                }
            }
            if self.marks[self.goal].cost != UNREACHED {
                return Some(());
            }
            let Reverse((_, node)) = self.queue.pop()?;
            at_once.push(node);
        }
    }
}

fn literal(fact: usize, value: bool) -> usize {
    2 * fact + usize::from(value)
}
