//! The crowd solver, after Normoyle, Likhachev and Safonova: the chances of going from each activity to each other
//! that hold a crowd at a desired distribution.

mod program;

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, OBJECTS};
use indexmap::{IndexMap, IndexSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// Up to this many nodes, if no transitions are given, any may follow any.
const DENSE: usize = 40;

/// Past that, a node leads to itself and to those this far before and after it.
const STRIDES: [usize; 5] = [1, 2, 7, 19, 53];

/// How much of the crowd should be doing one action at one location.
#[derive(Clone, Debug)]
pub struct Demand {
    /// The action.
    pub action: Name,
    /// The location.
    pub location: Name,
    /// Its share of the crowd at any moment, relative to the others'.
    pub share: f64,
    /// How long it takes. What lasts twice as long is chosen half as often.
    pub duration: f64,
    /// Where it is asked for.
    pub place: Place,
}

/// An action and a location, either of which may be any.
pub type Activities = [Option<Name>; 2];

/// Transitions that are allowed: from any of some activities, to any of others.
pub type Rule = [Activities; 2];

/// The chances.
#[derive(Clone, Debug)]
pub struct Crowd {
    /// The demands that are above zero.
    pub demands: Vec<Demand>,
    /// For each, the demands that may follow it, each with its probability.
    pub transitions: Vec<Vec<(usize, f64)>>,
    /// How many nodes were solved for, once actions with the same objects were taken as one.
    pub nodes: usize,
    /// How many parts the demands fall into, between which nobody moves. With several, the crowd keeps to the
    /// distribution only if each part starts with its share.
    pub parts: usize,
}

/// Solves for `demands`. The taxonomy of `abilities` should have been generalized for objects.
pub fn solve(abilities: &Abilities, demands: &[Demand], rules: Option<&[Rule]>) -> Result<Crowd, Box<Diagnostic>> {
    let demands: Vec<Demand> = demands.iter().filter(|demand| demand.share > 0.0).cloned().collect();
    if demands.is_empty() {
        return Err(Diagnostic::error("no demand is above zero")
            .hint("give at least one action a share of the crowd")
            .into());
    }
    let groups = groups(abilities, &demands, rules.unwrap_or_default());
    let first = |group: usize| &demands[groups[group][0]];
    let successors = |from: usize| -> Vec<usize> {
        let count = groups.len();
        match rules {
            Some(rules) => {
                let open: Vec<&Rule> =
                    rules.iter().filter(|[start, _]| covers(abilities, start, first(from))).collect();
                (0..count).filter(|&to| open.iter().any(|[_, end]| covers(abilities, end, first(to)))).collect()
            }
            None if count <= DENSE => (0..count).collect(),
            None => {
                let steps = STRIDES.iter().flat_map(|stride| [stride % count, count - stride % count]);
                [0].into_iter()
                    .chain(steps)
                    .map(|step| (from + step) % count)
                    .collect::<IndexSet<_>>()
                    .into_iter()
                    .collect()
            }
        }
    };
    let allowed: Vec<Vec<usize>> = (0..groups.len()).map(successors).collect();
    let parts = check_returns(&allowed).map_err(|(node, cause)| unmet(first(node), cause))?;
    let rate = |demand: usize| demands[demand].share / demands[demand].duration;
    let rates: Vec<f64> = groups.iter().map(|members| members.iter().copied().map(rate).sum()).collect();
    let chances = program::solve(&rates, &allowed).map_err(|(node, cause)| unmet(first(node), &cause))?;
    let mut transitions = vec![Vec::new(); demands.len()];
    for ((members, successors), chances) in groups.iter().zip(&allowed).zip(chances) {
        let split = |(&to, chance): (&usize, f64)| {
            groups[to].iter().map(|&member| (member, chance * rate(member) / rates[to])).collect::<Vec<_>>()
        };
        let mut onward: Vec<(usize, f64)> = successors.iter().zip(chances).flat_map(split).collect();
        onward.sort_by_key(|&(to, _)| to);
        members.iter().for_each(|&member| transitions[member].clone_from(&onward));
    }
    Ok(Crowd { nodes: groups.len(), demands, transitions, parts })
}

/// Actions that have the same objects by the taxonomy are one node at a location, unless the rules tell them apart.
fn groups(abilities: &Abilities, demands: &[Demand], rules: &[Rule]) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<usize>>::new();
    for (number, demand) in demands.iter().enumerate() {
        let holder = abilities
            .get(&demand.action)
            .map_or(&demand.action, |action| &crate::holder(abilities, action, std::slice::from_ref(&OBJECTS)).name);
        let covering: Vec<usize> = rules
            .iter()
            .flatten()
            .enumerate()
            .filter(|(_, activities)| covers(abilities, activities, demand))
            .map(|(at, _)| at)
            .collect();
        groups.entry((holder, &demand.location, covering)).or_default().push(number);
    }
    groups.into_values().collect()
}

fn covers(abilities: &Abilities, [action, location]: &Activities, demand: &Demand) -> bool {
    location.as_ref().is_none_or(|location| *location == demand.location)
        && action.as_ref().is_none_or(|action| abilities.taxonomy.is_within(demand.action.key(), action.key()))
}

/// Every allowed transition is taken sometimes, so each must have a way back. Returns the number of separate parts.
fn check_returns(allowed: &[Vec<usize>]) -> Result<usize, (usize, &'static str)> {
    let mut graph = DiGraph::<(), ()>::new();
    allowed.iter().for_each(|_| _ = graph.add_node(()));
    let edges =
        || allowed.iter().enumerate().flat_map(|(from, successors)| successors.iter().map(move |&to| (from, to)));
    graph.extend_with_edges(edges().map(|(from, to)| (from as u32, to as u32)));
    let (parts, mut part_of) = (kosaraju_scc(&graph), vec![0; allowed.len()]);
    parts.iter().enumerate().for_each(|(part, nodes)| nodes.iter().for_each(|node| part_of[node.index()] = part));
    if let Some(node) = allowed.iter().position(Vec::is_empty) {
        return Err((node, "no transition leads away from it, or back to it"));
    }
    let leak = edges().find(|&(from, to)| part_of[from] != part_of[to]);
    leak.map_or(Ok(parts.len()), |(from, _)| Err((from, "some who leave it can never come back")))
}

fn unmet(demand: &Demand, cause: &str) -> Box<Diagnostic> {
    let error = Diagnostic::error(format!(
        "the demand for `{}` at `{}` cannot be met: {cause}",
        demand.action, demand.location
    ));
    error.at(demand.place.clone()).hint("change its share, or allow more transitions, such as from it to itself").into()
}

impl Crowd {
    /// The share of choices that each demand should get: the `x` of `Kx = x`.
    pub fn rates(&self) -> Vec<f64> {
        let total: f64 = self.demands.iter().map(|demand| demand.share / demand.duration).sum();
        self.demands.iter().map(|demand| demand.share / demand.duration / total).collect()
    }

    /// A distribution, after everyone has chosen once more.
    pub fn advance(&self, distribution: &[f64]) -> Vec<f64> {
        let mut next = vec![0.0; distribution.len()];
        self.transitions
            .iter()
            .zip(distribution)
            .for_each(|(onward, share)| onward.iter().for_each(|&(to, chance)| next[to] += share * chance));
        next
    }
}
