//! The distances between every two of some actions.

use crate::trees::{self, Rename, Tree};

/// A symmetric matrix with zeros on its diagonal.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// Each action's distances to those before it.
    pub(crate) rows: Vec<Vec<f32>>,
}

impl Matrix {
    /// The edit distances between `trees`.
    pub fn of_trees(trees: &[Tree], rename: Rename) -> Self {
        Self { rows: trees::all_pairs(trees, rename) }
    }

    /// The distance between two actions, by their positions.
    pub fn distance(&self, a: usize, b: usize) -> f32 {
        if a == b { 0.0 } else { self.rows[a.max(b)][a.min(b)] }
    }

    /// Each pair once, the earlier action first, in order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let count = self.rows.len();
        (0..count).flat_map(move |a| (a + 1..count).map(move |b| (a, b)))
    }

    /// The L2 norm of the whole matrix.
    pub fn norm(&self) -> f64 {
        (2.0 * self.rows.iter().flatten().map(|&distance| f64::from(distance).powi(2)).sum::<f64>()).sqrt()
    }
}
