//! The quadratic program: columns of K sum to 1, Kx = x, K is at least a floor, and K is nearest to uniform choice.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus, ZeroConeT};

/// At most this share of the smallest demand is taken up by the floors of the transitions into it.
const FLOOR: f64 = 0.1;

/// For each node, the chance of each of its `allowed` successors. If there are none: the node most at fault, and why.
pub(super) fn solve(rates: &[f64], allowed: &[Vec<usize>]) -> Result<Vec<Vec<f64>>, (usize, String)> {
    let program = Program::new(rates, allowed);
    let Some(solution) = program.run(false) else {
        // For each node, how much more arrives than it needs, as a share of its need.
        let misses: Vec<f64> = program.run(true).into_iter().flatten().skip(program.edges.len()).collect();
        let worst = misses.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).filter(|(_, miss)| **miss < -1e-6);
        return Err(match worst {
            Some((node, miss)) => {
                (node, format!("the transitions into it can bring only {:.0}% of what it needs", 100.0 * (1.0 + miss)))
            }
            None => (
                rates.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(node, _)| node),
                "it is too small beside the others for the solver".to_owned(),
            ),
        });
    };
    let mut chances = solution.into_iter().map(|chance| chance.max(program.floor));
    let column = |successors: &Vec<usize>| {
        let column: Vec<f64> = chances.by_ref().take(successors.len()).collect();
        let total: f64 = column.iter().sum();
        column.into_iter().map(|chance| chance / total).collect()
    };
    Ok(allowed.iter().map(column).collect())
}

struct Program<'a> {
    rates: &'a [f64],
    /// Each transition's two nodes, and its chance under uniform choice.
    edges: Vec<(usize, usize, f64)>,
    floor: f64,
}

impl<'a> Program<'a> {
    fn new(rates: &'a [f64], allowed: &[Vec<usize>]) -> Self {
        let edges: Vec<_> = allowed
            .iter()
            .enumerate()
            .flat_map(|(from, successors)| successors.iter().map(move |&to| (from, to, 1.0 / successors.len() as f64)))
            .collect();
        let mut sources = vec![0.0; rates.len()];
        edges.iter().for_each(|&(from, to, _)| sources[to] += rates[from]);
        let room = rates
            .iter()
            .zip(sources)
            .map(|(rate, sources)| rate / sources)
            .chain(edges.iter().map(|edge| edge.2))
            .fold(1.0, f64::min);
        Self { rates, edges, floor: FLOOR * room }
    }

    /// With `elastic`, Kx may miss x, and the misses are made least: they follow the chances in the solution.
    fn run(&self, elastic: bool) -> Option<Vec<f64>> {
        let (nodes, edges) = (self.rates.len(), self.edges.len());
        let variables = edges + if elastic { nodes } else { 0 };
        let (mut rows, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut entry = |row, column, value| {
            rows.push(row);
            columns.push(column);
            values.push(value);
        };
        for (edge, &(from, to, _)) in self.edges.iter().enumerate() {
            entry(from, edge, 1.0);
            // Each balance is divided by its own demand, so that a small one counts as much as a large.
            entry(nodes + to, edge, self.rates[from] / self.rates[to]);
            entry(2 * nodes + edge, edge, -1.0);
        }
        (edges..variables).for_each(|miss| entry(nodes + miss - edges, miss, -1.0));
        let constraints = CscMatrix::new_from_triplets(2 * nodes + edges, variables, rows, columns, values);
        let bounds = [vec![1.0; 2 * nodes], vec![-self.floor; edges]].concat();
        let weight = |variable: usize| if elastic && variable < edges { 1e-6 } else { 1.0 };
        let squares = CscMatrix::new_from_triplets(
            variables,
            variables,
            (0..variables).collect(),
            (0..variables).collect(),
            (0..variables).map(weight).collect(),
        );
        let linear: Vec<f64> = (0..variables)
            .map(|variable| self.edges.get(variable).map_or(0.0, |edge| -edge.2 * weight(variable)))
            .collect();
        let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
        let mut solver = DefaultSolver::new(
            &squares,
            &linear,
            &constraints,
            &bounds,
            &[ZeroConeT(2 * nodes), NonnegativeConeT(edges)],
            settings,
        )
        .ok()?;
        solver.solve();
        matches!(solver.solution.status, SolverStatus::Solved | SolverStatus::AlmostSolved).then_some(solver.solution.x)
    }
}
