//! Monte Carlo tree search, by UCT. A play-out's reward is the greatest share of the goals that it meets at once.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::ground::Problem;
use super::logic::State;

const EXPLORATION: f32 = 0.5;

/// How often a play-out takes a step that meets one more goal, when there is one.
const GREED: f64 = 0.8;

pub(super) struct Search<'a> {
    problem: &'a Problem<'a>,
    depth: usize,
    nodes: Vec<Node>,
    /// The goals left unmet by the best state so far.
    pub unmet: Vec<usize>,
}

#[derive(Default)]
struct Node {
    visits: f32,
    reward: f32,
    /// Each operator that has been tried from here, and the node that it leads to.
    children: Vec<(usize, usize)>,
}

/// One path from the start. It never returns to a state.
struct Path {
    operators: Vec<usize>,
    state: State,
    seen: FxHashSet<State>,
    most_met: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, depth: usize) -> Self {
        let unmet = (0..problem.goals.len()).filter(|&goal| !problem.goals[goal].holds(&problem.start)).collect();
        Self { problem, depth, nodes: vec![Node::default()], unmet }
    }

    /// Goes down the tree, adds a node, and plays on at random. Returns a plan, if that meets every goal.
    pub(super) fn play_out(&mut self, dice: &mut ChaCha8Rng) -> Option<Vec<usize>> {
        let (start, goals) = (&self.problem.start, self.problem.goals.len());
        let mut path = Path {
            operators: Vec::new(),
            state: start.clone(),
            seen: FxHashSet::from_iter([start.clone()]),
            most_met: self.met(start),
        };
        let (mut visited, mut in_tree) = (vec![0], true);
        while path.most_met < goals && path.operators.len() < self.depth {
            let options = self.options(&path);
            let node = &self.nodes[visited[visited.len() - 1]];
            let untried: Vec<&(usize, State)> = options
                .iter()
                .filter(|(operator, _)| !in_tree || node.children.iter().all(|(tried, _)| tried != operator))
                .collect();
            let (operator, state) = match self.pick(&untried, &path, dice) {
                Some(chosen) if std::mem::take(&mut in_tree) => {
                    let child = self.nodes.len();
                    self.nodes[visited[visited.len() - 1]].children.push((chosen.0, child));
                    self.nodes.push(Node::default());
                    visited.push(child);
                    chosen.clone()
                }
                Some(chosen) => chosen.clone(),
                None => {
                    let bound = |child: usize| {
                        self.nodes[child].reward / self.nodes[child].visits
                            + EXPLORATION * (node.visits.ln() / self.nodes[child].visits).sqrt()
                    };
                    let Some(&(operator, child)) =
                        node.children.iter().filter(|_| in_tree).max_by(|a, b| bound(a.1).total_cmp(&bound(b.1)))
                    else {
                        break;
                    };
                    visited.push(child);
                    (operator, self.problem.operators[operator].operator.apply(&path.state))
                }
            };
            self.advance(&mut path, operator, state);
        }
        for node in visited {
            self.nodes[node].visits += 1.0;
            self.nodes[node].reward += path.most_met as f32 / goals.max(1) as f32;
        }
        (path.most_met == goals).then(|| self.trim(path.operators))
    }

    fn met(&self, state: &State) -> usize {
        self.problem.goals.iter().filter(|goal| goal.holds(state)).count()
    }

    fn options(&self, path: &Path) -> Vec<(usize, State)> {
        let applicable = self
            .problem
            .operators
            .iter()
            .enumerate()
            .filter(|(_, grounded)| grounded.operator.condition.holds(&path.state));
        applicable
            .map(|(number, grounded)| (number, grounded.operator.apply(&path.state)))
            .filter(|(_, next)| !path.seen.contains(next))
            .collect()
    }

    fn pick<'o>(
        &self,
        options: &[&'o (usize, State)],
        path: &Path,
        dice: &mut ChaCha8Rng,
    ) -> Option<&'o (usize, State)> {
        let now = self.met(&path.state);
        let keeping =
            |least: usize| options.iter().copied().filter(|(_, next)| self.met(next) >= least).collect::<Vec<_>>();
        let favoured = [now + 1, now]
            .into_iter()
            .filter(|_| dice.random_bool(GREED))
            .map(keeping)
            .find(|favoured| !favoured.is_empty());
        favoured.as_deref().unwrap_or(options).choose(dice).copied()
    }

    fn advance(&mut self, path: &mut Path, operator: usize, state: State) {
        let goals = &self.problem.goals;
        path.most_met = path.most_met.max(self.met(&state));
        if goals.len() - path.most_met < self.unmet.len() {
            self.unmet = (0..goals.len()).filter(|&goal| !goals[goal].holds(&state)).collect();
        }
        path.operators.push(operator);
        path.seen.insert(state.clone());
        path.state = state;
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
            (self.met(&state) == self.problem.goals.len()).then_some(kept)
        };
        while let Some(shorter) = (0..plan.len()).find_map(|dropped| without(&plan, dropped)) {
            plan = shorter;
        }
        plan
    }
}
