//! Takes the best few of many candidates without sorting them all.

use super::Move;

/// A move, with its score and the number of the hypothesis that makes it.
pub type Candidate = (f32, usize, Move);

/// The candidates from the best down. Only as many are put in order as are asked for.
pub fn best_first(candidates: &mut [Candidate]) -> impl Iterator<Item = Candidate> {
    let order = |a: &Candidate, b: &Candidate| b.0.total_cmp(&a.0).then_with(|| (a.1, a.2).cmp(&(b.1, b.2)));
    let mut sorted = 0;
    (0..candidates.len()).map(move |index| {
        if index == sorted {
            let rest = &mut candidates[index..];
            let batch = rest.len().min(24 + 2 * sorted);
            rest.select_nth_unstable_by(batch - 1, order);
            rest[..batch].sort_unstable_by(order);
            sorted += batch;
        }
        candidates[index]
    })
}

/// `ln(e^a + e^b)`: the score of two paths that merge.
pub fn log_sum(a: f32, b: f32) -> f32 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
