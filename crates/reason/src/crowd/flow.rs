//! Whether any chances at all keep the distribution. Each node sends out its rate and must take in as much, so that is
//! a maximum flow. It is in whole numbers, and so is exact however small one demand is beside another.

use petgraph::algo::{dinics, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};

/// The largest rate is this many units.
const UNITS: f64 = (1_u128 << 100) as f64;

/// Shares that are meant to balance, such as 0.1 and 0.2 against 0.3, may miss by this much of what is needed.
const ROUNDING: f64 = 1e-12;

/// A node that needs more than can come to it.
pub(super) struct Shortage {
    pub node: usize,
    /// How many others draw on the same nodes.
    pub rivals: usize,
    /// The share of what they all need that can come.
    pub share: f64,
}

/// Chances that keep the distribution, of which none is below the floor unless it must be 0.
pub(super) struct Feasible {
    /// For each node, its successors that can have a chance above 0.
    pub allowed: Vec<Vec<usize>>,
    pub floor: f64,
    pub chances: Vec<Vec<f64>>,
}

/// The floor is at most `highest`, and within a factor of 8 of the most that there is room for.
pub(super) fn solve(rates: &[f64], allowed: &[Vec<usize>], highest: f64) -> Result<Feasible, Shortage> {
    let largest = rates.iter().copied().fold(0.0, f64::max);
    let units: Vec<u128> = rates.iter().map(|rate| ((rate / largest * UNITS) as u128).max(1)).collect();
    let flows = Flows::most(&units, &units, allowed);
    if let Some(shortage) = flows.shortage(&units, allowed) {
        return Err(shortage);
    }
    let (sent, taken, allowed) = (flows.sent(), flows.taken(allowed), flows.usable(allowed));
    let mut floor = highest;
    loop {
        // Half of what there is room for leaves the least squares some choice.
        if let Some(flows) = Flows::above(2.0 * floor, &sent, &taken, &allowed) {
            let chances = flows
                .0
                .iter()
                .zip(&sent)
                .map(|(own, &sent)| own.iter().map(|&flow| flow as f64 / sent as f64).collect());
            return Ok(Feasible { chances: chances.collect(), floor, allowed });
        }
        floor /= 4.0;
    }
}

/// For each node, what it sends to each of its successors.
struct Flows(Vec<Vec<u128>>);

impl Flows {
    fn most(supplies: &[u128], needs: &[u128], allowed: &[Vec<usize>]) -> Self {
        let count = supplies.len() as u32;
        let (source, sink) = (2 * count, 2 * count + 1);
        let mut graph = DiGraph::<(), u128>::new();
        for (from, successors) in (0..).zip(allowed) {
            graph.extend_with_edges(successors.iter().map(|&to| (from, count + to as u32, supplies[from as usize])));
        }
        graph.extend_with_edges((0..).zip(supplies).map(|(node, &supply)| (source, node, supply)));
        graph.extend_with_edges((0..).zip(needs).map(|(node, &need)| (count + node, sink, need)));
        let mut flows = dinics(&graph, NodeIndex::from(source), NodeIndex::from(sink)).1.into_iter();
        Self(allowed.iter().map(|successors| flows.by_ref().take(successors.len()).collect()).collect())
    }

    /// Flows that meet every need, and of which each is at least the share `floor` of its node's supply.
    fn above(floor: f64, supplies: &[u128], needs: &[u128], allowed: &[Vec<usize>]) -> Option<Self> {
        let least: Vec<u128> = supplies.iter().map(|&supply| (supply as f64 * floor) as u128).collect();
        let (mut supplies, mut needs) = (supplies.to_vec(), needs.to_vec());
        for (from, successors) in allowed.iter().enumerate() {
            for &to in successors {
                supplies[from] = supplies[from].checked_sub(least[from])?;
                needs[to] = needs[to].checked_sub(least[from])?;
            }
        }
        let mut flows = Self::most(&supplies, &needs, allowed);
        if flows.sent() != supplies {
            return None;
        }
        for (own, least) in flows.0.iter_mut().zip(least) {
            own.iter_mut().for_each(|flow| *flow += least);
        }
        Some(flows)
    }

    fn sent(&self) -> Vec<u128> {
        self.0.iter().map(|own| own.iter().sum()).collect()
    }

    fn taken(&self, allowed: &[Vec<usize>]) -> Vec<u128> {
        let mut taken = vec![0; allowed.len()];
        for (&to, flow) in allowed.iter().flatten().zip(self.0.iter().flatten()) {
            taken[to] += flow;
        }
        taken
    }

    /// From the node that is furthest short, it gathers every node that takes from those which could feed it. Together
    /// they need more than those have, and the largest is blamed.
    fn shortage(&self, needs: &[u128], allowed: &[Vec<usize>]) -> Option<Shortage> {
        let (sent, taken) = (self.sent(), self.taken(allowed));
        let is_short = |node: usize| (needs[node] - sent[node].min(taken[node])) as f64 > ROUNDING * needs[node] as f64;
        (0..needs.len()).find(|&node| is_short(node))?;
        let shortest = (0..needs.len()).rev().max_by_key(|&node| needs[node] - taken[node])?;
        let mut feeders = vec![Vec::new(); needs.len()];
        for (from, successors) in allowed.iter().enumerate() {
            successors.iter().for_each(|&to| feeders[to].push(from));
        }
        let (mut short, mut next, mut supply) = (indexmap::IndexSet::from([shortest]), 0, 0);
        let mut is_counted = vec![false; needs.len()];
        while let Some(&node) = short.get_index(next) {
            next += 1;
            for &from in &feeders[node] {
                if !std::mem::replace(&mut is_counted[from], true) {
                    supply += needs[from];
                    short.extend(
                        allowed[from].iter().zip(&self.0[from]).filter(|&(_, &flow)| flow > 0).map(|(to, _)| to),
                    );
                }
            }
        }
        let need: u128 = short.iter().map(|&node| needs[node]).sum();
        let node = short.iter().copied().rev().max_by_key(|&node| needs[node])?;
        Some(Shortage { node, rivals: short.len() - 1, share: supply as f64 / need as f64 })
    }

    /// The transitions that have a flow, or could have one if others gave way: those on a cycle of the residual graph.
    fn usable(&self, allowed: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let count = allowed.len();
        let mut residual = DiGraph::<(), ()>::new();
        (0..2 * count).for_each(|_| _ = residual.add_node(()));
        for (from, (successors, flows)) in allowed.iter().zip(&self.0).enumerate() {
            for (&to, &flow) in successors.iter().zip(flows) {
                let (from, to) = (NodeIndex::new(from), NodeIndex::new(count + to));
                residual.add_edge(from, to, ());
                if flow > 0 {
                    residual.add_edge(to, from, ());
                }
            }
        }
        let mut parts = vec![0; 2 * count];
        for (part, nodes) in kosaraju_scc(&residual).into_iter().enumerate() {
            nodes.into_iter().for_each(|node| parts[node.index()] = part);
        }
        let usable = |(from, successors): (usize, &Vec<usize>)| {
            successors.iter().copied().filter(|&to| parts[from] == parts[count + to]).collect()
        };
        allowed.iter().enumerate().map(usable).collect()
    }
}
