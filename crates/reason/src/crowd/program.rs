//! The quadratic program: columns of K sum to 1, Kx = x, K is at least a floor, and K is nearest to uniform choice.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, ZeroConeT};

/// At most this share of the smallest demand is taken up by the floors of the transitions into it.
const FLOOR: f64 = 0.1;

/// By what share of its rate a node may miss it.
const TOLERANCE: f64 = 1e-6;

/// The floor that is tried first.
pub(super) fn usual_floor(rates: &[f64], allowed: &[Vec<usize>]) -> f64 {
    let mut sources = vec![0.0; rates.len()];
    for (from, successors) in allowed.iter().enumerate() {
        successors.iter().for_each(|&to| sources[to] += rates[from]);
    }
    let uniform = allowed.iter().map(|successors| 1.0 / successors.len() as f64);
    FLOOR * rates.iter().zip(sources).map(|(rate, sources)| rate / sources).chain(uniform).fold(1.0, f64::min)
}

/// For each node, the chance of each of its `allowed` successors, if the solver finds some that keep the `rates`.
pub(super) fn solve(rates: &[f64], allowed: &[Vec<usize>], floor: f64) -> Option<Vec<Vec<f64>>> {
    let mut solution = least_squares(rates, allowed, floor)?.into_iter().map(|chance| chance.max(floor));
    let (mut chances, mut arriving) = (Vec::new(), vec![0.0; rates.len()]);
    for (successors, rate) in allowed.iter().zip(rates) {
        let mut column: Vec<f64> = solution.by_ref().take(successors.len()).collect();
        let total: f64 = column.iter().sum();
        for (chance, &to) in column.iter_mut().zip(successors) {
            *chance /= total;
            arriving[to] += rate * *chance;
        }
        chances.push(column);
    }
    arriving.iter().zip(rates).all(|(own, rate)| (own / rate - 1.0).abs() < TOLERANCE).then_some(chances)
}

/// Where the solver stops, whether or not that is a solution.
fn least_squares(rates: &[f64], allowed: &[Vec<usize>], floor: f64) -> Option<Vec<f64>> {
    let nodes = rates.len();
    let (mut rows, mut columns, mut values, mut linear) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (from, successors) in allowed.iter().enumerate() {
        for &to in successors {
            let edge = linear.len();
            // Each balance is divided by its own demand, so that a small one counts as much as a large.
            rows.extend([from, nodes + to, 2 * nodes + edge]);
            values.extend([1.0, rates[from] / rates[to], -1.0]);
            columns.extend([edge; 3]);
            linear.push(-1.0 / successors.len() as f64);
        }
    }
    let edges = linear.len();
    let constraints = CscMatrix::new_from_triplets(2 * nodes + edges, edges, rows, columns, values);
    let bounds = [vec![1.0; 2 * nodes], vec![-floor; edges]].concat();
    let cones = [ZeroConeT(2 * nodes), NonnegativeConeT(edges)];
    let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
    let mut solver =
        DefaultSolver::new(&CscMatrix::identity(edges), &linear, &constraints, &bounds, &cones, settings).ok()?;
    solver.solve();
    Some(solver.solution.x)
}
