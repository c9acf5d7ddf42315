//! The distances between every two of some actions.

use petgraph::unionfind::UnionFind;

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

    /// The groups of two or more actions that steps of at most `within` connect, in order.
    pub fn groups(&self, within: f32) -> Vec<Vec<usize>> {
        let mut sets = UnionFind::<usize>::new(self.rows.len());
        self.pairs().filter(|&(a, b)| self.distance(a, b) <= within).for_each(|(a, b)| _ = sets.union(a, b));
        let mut groups = indexmap::IndexMap::<usize, Vec<usize>>::new();
        (0..self.rows.len()).for_each(|action| groups.entry(sets.find_mut(action)).or_default().push(action));
        groups.into_values().filter(|group| group.len() > 1).collect()
    }
}
