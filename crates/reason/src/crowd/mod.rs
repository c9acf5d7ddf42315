//! The crowd solver, after Normoyle, Likhachev and Safonova: the chances of going from each activity to each other
//! that hold a crowd at a desired distribution.

mod flow;
mod program;

use behaviorc_diagnostic::{Diagnostic, Place, counted};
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
    /// The transitions that are allowed, but that nobody can take if the distribution is to hold.
    pub unused: Vec<(usize, usize)>,
    /// Whether the chances are the nearest to uniform choice. If demands differ too much in size, they only keep the
    /// distribution.
    pub is_nearest: bool,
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
    if let Some(node) = allowed.iter().position(Vec::is_empty) {
        return Err(unmet(first(node), "no transition leads away from it, or back to it"));
    }
    let rate = |demand: usize| demands[demand].share / demands[demand].duration;
    let rates: Vec<f64> = groups.iter().map(|members| members.iter().copied().map(rate).sum()).collect();
    if let Some(node) = rates.iter().position(|rate| !rate.is_normal()) {
        return Err(unmet(first(node), "its share over its duration is too small or too large a number"));
    }
    let floor = program::usual_floor(&rates, &allowed);
    let (mut unused, mut is_nearest) = (Vec::new(), true);
    // A transition that leaves its part must have no chance at all, which a solver cannot tell from a tiny one.
    let has_leak = parts_of(&allowed).1;
    let (allowed, chances) = match if has_leak { None } else { program::solve(&rates, &allowed, floor) } {
        Some(chances) => (allowed, chances),
        None => {
            let feasible =
                flow::solve(&rates, &allowed, floor).map_err(|own| unmet(first(own.node), &cause_of(&own)))?;
            for (from, successors) in allowed.iter().enumerate() {
                let lost = successors.iter().filter(|to| !feasible.allowed[from].contains(to));
                unused.extend(lost.map(|&to| (groups[from][0], groups[to][0])));
            }
            let nearest = program::solve(&rates, &feasible.allowed, feasible.floor);
            is_nearest = nearest.is_some();
            (feasible.allowed, nearest.unwrap_or(feasible.chances))
        }
    };
    let mut transitions = vec![Vec::new(); demands.len()];
    for ((members, successors), chances) in groups.iter().zip(&allowed).zip(chances) {
        let split = |(&to, chance): (&usize, f64)| {
            groups[to].iter().map(|&member| (member, chance * rate(member) / rates[to])).collect::<Vec<_>>()
        };
        let mut onward: Vec<(usize, f64)> = successors.iter().zip(chances).flat_map(split).collect();
        onward.sort_by_key(|&(to, _)| to);
        members.iter().for_each(|&member| transitions[member].clone_from(&onward));
    }
    Ok(Crowd { nodes: groups.len(), demands, transitions, parts: parts_of(&allowed).0, unused, is_nearest })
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

/// How many parts there are within which everyone can get everywhere, and whether any transition leaves its part.
fn parts_of(allowed: &[Vec<usize>]) -> (usize, bool) {
    let mut graph = DiGraph::<(), ()>::new();
    allowed.iter().for_each(|_| _ = graph.add_node(()));
    let edges =
        || allowed.iter().enumerate().flat_map(|(from, successors)| successors.iter().map(move |&to| (from, to)));
    graph.extend_with_edges(edges().map(|(from, to)| (from as u32, to as u32)));
    let (parts, mut part_of) = (kosaraju_scc(&graph), vec![0; allowed.len()]);
    parts.iter().enumerate().for_each(|(part, nodes)| nodes.iter().for_each(|node| part_of[node.index()] = part));
    (parts.len(), edges().any(|(from, to)| part_of[from] != part_of[to]))
}

fn cause_of(shortage: &flow::Shortage) -> String {
    // It must not round up to all.
    let percent = (1000.0 * shortage.share).round().min(999.0) / 10.0;
    match shortage.rivals {
        _ if shortage.share == 0.0 => "no transition leads to it".to_owned(),
        0 => format!("the transitions into it can bring only {percent}% of what it needs"),
        rivals => format!(
            "the transitions into it and {} can bring only {percent}% of what they need",
            counted(rivals, "other")
        ),
    }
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
