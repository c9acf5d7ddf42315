//! The edit distance between ordered trees. Inserting or deleting a node costs 1, and renaming what the caller says.
//!
//! Zhang and Shasha's recurrence is over the forests that remain as a tree loses its rightmost root, or its rightmost
//! subtree. Real behaviors share most of their small forests, so whole batches of trees are compared in one table, in
//! which each distinct forest has one row or column. A tree that has too many forests whichever side it is taken apart
//! from, as a large zigzag does, is left to APTED.

mod forests;
mod robust;

use rayon::prelude::*;

use self::forests::{Forests, Side};
pub(crate) use self::robust::mapping;

/// A tree's nodes, each before its children.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Each node's, by a number of the caller's.
    pub labels: Vec<u32>,
    /// The size of each node's subtree.
    pub sizes: Vec<usize>,
}

/// The cost of renaming one label to another. It is symmetric.
pub type Rename<'a> = &'a (dyn Fn(u32, u32) -> f32 + Sync);

/// How many forests make a batch of columns, so that the rows being read stay in the first cache; and a batch of rows.
const COLUMNS: usize = 1024;
const ROWS: usize = 256;

impl Tree {
    pub(crate) fn depths(&self) -> Vec<usize> {
        let mut ends = Vec::new();
        let depth = |(node, size): (usize, &usize)| {
            while ends.pop_if(|end| *end <= node).is_some() {}
            ends.push(node + size);
            ends.len() - 1
        };
        self.sizes.iter().enumerate().map(depth).collect()
    }
}

/// Each tree's distances to those before it.
pub(crate) fn all_pairs(trees: &[Tree], rename: Rename) -> Vec<Vec<f32>> {
    let mut distances: Vec<Vec<f32>> = (0..trees.len()).map(|tree| vec![f32::NAN; tree]).collect();
    let mut sides =
        [Side::Right, Side::Left].map(|side| (side, trees.iter().map(|tree| side.forests(tree)).collect::<Vec<_>>()));
    sides.sort_by_key(|(_, counts)| counts.iter().map(|&count| count.min(Forests::MOST)).sum::<usize>());
    let [first, second] = sides.map(|(side, counts)| {
        (side, (0..trees.len()).filter(|&tree| counts[tree] <= Forests::MOST).collect::<Vec<_>>())
    });
    let left_over: Vec<usize> = second.1.iter().copied().filter(|tree| first.1.binary_search(tree).is_err()).collect();
    fill(trees, first.0, &first.1, &first.1, rename, &mut distances);
    fill(trees, second.0, &left_over, &second.1, rename, &mut distances);
    distances.par_iter_mut().enumerate().for_each(|(a, row)| {
        row.iter_mut()
            .enumerate()
            .filter(|(_, cell)| cell.is_nan())
            .for_each(|(b, cell)| *cell = robust::distance(&trees[a], &trees[b], rename));
    });
    distances
}

/// The distance of each tree from that at `one`.
pub fn distances_from(one: usize, trees: &[Tree], rename: Rename) -> Vec<f32> {
    trees.par_iter().map(|other| all_pairs(&[trees[one].clone(), other.clone()], rename)[1][0]).collect()
}

/// Works out the distance from each of `these` to each of `those`.
fn fill(trees: &[Tree], side: Side, these: &[usize], those: &[usize], rename: Rename, distances: &mut [Vec<f32>]) {
    if these.is_empty() {
        return;
    }
    let (rows, columns) = (Forests::batches(trees, these, side, ROWS), Forests::batches(trees, those, side, COLUMNS));
    let is_needed = |rows: &Forests, columns: &Forests| {
        these != those || columns.trees.first().map(|tree| tree.0) < rows.trees.last().map(|tree| tree.0)
    };
    let compare = |table: &mut Vec<f32>, rows: &Forests| {
        let mut found = Vec::new();
        for columns in columns.iter().filter(|columns| is_needed(rows, columns)) {
            behaviorc_diagnostic::Interrupt::check();
            rows.compare(columns, rename, table);
            for &(a, row) in &rows.trees {
                let wanted =
                    columns.trees.iter().filter(|&&(b, _)| if these.len() == those.len() { b < a } else { b != a });
                found.extend(
                    wanted
                        .map(|&(b, column)| (a.max(b) as u32, a.min(b) as u32, table[row * columns.count() + column])),
                );
            }
        }
        found
    };
    for group in rows.chunks(64) {
        for (a, b, distance) in group.par_iter().map_init(Vec::new, compare).collect::<Vec<_>>().into_iter().flatten() {
            distances[a as usize][b as usize] = distance;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The tree in which each node is up to `climb` levels above the deepest place open to it.
    fn tree(nodes: &[(u32, usize)]) -> Tree {
        let (mut sizes, mut open) = (vec![1; nodes.len()], Vec::new());
        for (node, &(_, climb)) in nodes.iter().enumerate() {
            open.truncate(open.len().saturating_sub(climb).max(1));
            open.iter().for_each(|&ancestor: &usize| sizes[ancestor] += 1);
            open.push(node);
        }
        Tree { labels: nodes.iter().map(|&(label, _)| label).collect(), sizes }
    }

    fn quarters(a: u32, b: u32) -> f32 {
        a.abs_diff(b).min(4) as f32 / 4.0
    }

    fn agrees_with_apted(trees: &[Tree]) {
        for (a, row) in all_pairs(trees, &quarters).iter().enumerate() {
            for (b, &distance) in row.iter().enumerate() {
                assert_eq!(distance, robust::distance(&trees[a], &trees[b], &quarters), "trees {a} and {b}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn batches_agree_with_apted(trees in prop::collection::vec(prop::collection::vec((0..6_u32, 0..3_usize), 1..30), 2..60)) {
            agrees_with_apted(&trees.iter().map(|nodes| tree(nodes)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn lopsided_trees_of_either_hand_agree_with_apted() {
        let spine = 70;
        let leaning_right: Vec<_> = (0..2 * spine).map(|node| (node % 5, usize::from(node % 2 == 0))).collect();
        let leaning_left: Vec<_> = (0..2 * spine).map(|node| (node % 3, if node < spine { 0 } else { 2 })).collect();
        let trees = [
            tree(&leaning_right),
            tree(&leaning_left),
            tree(&leaning_right[..131]),
            tree(&leaning_left[..135]),
            tree(&[(1, 0), (2, 0)]),
        ];
        assert!(Side::Right.forests(&trees[0]) > Forests::MOST && Side::Left.forests(&trees[1]) > Forests::MOST);
        agrees_with_apted(&trees);
    }
}
