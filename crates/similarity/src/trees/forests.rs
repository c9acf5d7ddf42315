//! The distinct forests of a batch of trees, and the table of distances between two batches.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Rename, Tree};

/// The side from which trees are taken apart.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Left,
    Right,
}

impl Side {
    /// The children of `node`, ending with the one that is taken away first.
    fn children(self, tree: &Tree, node: usize) -> Vec<usize> {
        let within = |at: usize| (at < node + tree.sizes[node]).then_some(at);
        let mut children: Vec<usize> =
            std::iter::successors(within(node + 1), |&at| within(at + tree.sizes[at])).collect();
        if matches!(self, Self::Left) {
            children.reverse();
        }
        children
    }

    /// At most how many forests `tree` has: the sizes of its key roots, summed.
    pub(super) fn forests(self, tree: &Tree) -> usize {
        let key_roots = (0..tree.sizes.len()).flat_map(|node| self.children(tree, node).into_iter().skip(1));
        tree.sizes.len() + key_roots.map(|root| tree.sizes[root]).sum::<usize>()
    }
}

/// A forest, by the smaller ones that the recurrence needs. Forest 0 is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Forest {
    /// It without its last root.
    without_root: u16,
    /// It without its last tree; 0 if it is one tree.
    without_tree: u16,
    /// Its last tree if it has several, and otherwise the batch's number for the label of its root.
    last: u16,
    size: u16,
}

pub(super) struct Forests {
    /// By size, so that none depends on its neighbour, and the processor can work on many at once.
    forests: Vec<Forest>,
    labels: Vec<u32>,
    /// Each tree's number in the whole list, and its forest.
    pub trees: Vec<(usize, usize)>,
}

#[derive(Default)]
struct Builder {
    forests: IndexSet<Forest, FxBuildHasher>,
    labels: IndexSet<u32, FxBuildHasher>,
    trees: Vec<(usize, usize)>,
}

impl Forests {
    /// The most forests that one tree may bring. A table of two such trees takes 64 MiB.
    pub(super) const MOST: usize = 4096;

    /// The `chosen` trees, in order, in batches of about `size` forests.
    pub(super) fn batches(trees: &[Tree], chosen: &[usize], side: Side, size: usize) -> Vec<Self> {
        let (mut batches, mut builder) = (Vec::new(), Builder::default());
        for &number in chosen {
            builder.add(number, &trees[number], side);
            if builder.forests.len() >= size {
                batches.push(std::mem::take(&mut builder).finish());
            }
        }
        batches.extend((!builder.trees.is_empty()).then(|| builder.finish()));
        batches
    }

    pub(super) fn count(&self) -> usize {
        self.forests.len()
    }

    /// Fills `table` with a row for each of these forests, and a column for each of `columns`.
    pub(super) fn compare(&self, columns: &Self, rename: Rename, table: &mut Vec<f32>) {
        let width = columns.count();
        table.resize(table.len().max(self.count() * width), 0.0);
        table.iter_mut().zip(&columns.forests).for_each(|(cell, forest)| *cell = forest.size.into());
        let renames: Vec<f32> =
            self.labels.iter().flat_map(|&a| columns.labels.iter().map(move |&b| rename(a, b))).collect();
        for (number, forest) in self.forests.iter().enumerate().skip(1) {
            let (earlier, rest) = table.split_at_mut(number * width);
            let (row, row_of) = (&mut rest[..width], |forest: u16| &earlier[usize::from(forest) * width..][..width]);
            row[0] = forest.size.into();
            if forest.without_tree == 0 {
                let renames = &renames[usize::from(forest.last) * columns.labels.len()..][..columns.labels.len()];
                columns.against_tree(row, row_of(forest.without_root), row_of(0), renames);
            } else {
                columns.against_forest(
                    row,
                    row_of(forest.without_root),
                    row_of(forest.without_tree),
                    row_of(forest.last),
                );
            }
        }
    }

    fn against_tree(&self, row: &mut [f32], without_root: &[f32], sizes: &[f32], renames: &[f32]) {
        for (at, column) in self.forests.iter().enumerate().skip(1) {
            let (shorter, last) = (usize::from(column.without_root), usize::from(column.last));
            let matched = match column.without_tree {
                0 => without_root[shorter] + renames[last],
                before => sizes[usize::from(before)] + row[last],
            };
            row[at] = least(least(without_root[at], row[shorter]) + 1.0, matched);
        }
    }

    fn against_forest(&self, row: &mut [f32], without_root: &[f32], without_tree: &[f32], last_tree: &[f32]) {
        for (at, column) in self.forests.iter().enumerate().skip(1) {
            let last = if column.without_tree == 0 { at } else { column.last.into() };
            let matched = without_tree[usize::from(column.without_tree)] + last_tree[last];
            row[at] = least(least(without_root[at], row[usize::from(column.without_root)]) + 1.0, matched);
        }
    }
}

/// One instruction, where `f32::min` takes several for the sake of NaN.
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

impl Builder {
    fn add(&mut self, number: usize, tree: &Tree, side: Side) {
        self.forests.insert(Forest::default());
        let mut subtrees = vec![0; tree.sizes.len()];
        for node in (0..tree.sizes.len()).rev() {
            let children =
                side.children(tree, node).into_iter().fold(0, |before, child| self.append(before, subtrees[child]));
            let last = self.labels.insert_full(tree.labels[node]).0 as u16;
            subtrees[node] =
                self.intern(Forest { without_root: children, without_tree: 0, last, size: tree.sizes[node] as u16 });
        }
        self.trees.push((number, subtrees.first().map_or(0, |&root| root.into())));
    }

    /// The forest `before`, followed by the forest `after`.
    fn append(&mut self, before: u16, after: u16) -> u16 {
        if before == 0 {
            return after;
        }
        let smaller =
            |&forest: &u16| Some(self.forests[usize::from(forest)].without_root).filter(|&smaller| smaller != 0);
        let growing: Vec<u16> = std::iter::successors(Some(after), smaller).collect();
        // Each part of `after`, with `before` in front of it, by the part's size.
        let mut joined = vec![before];
        for part in growing.into_iter().rev() {
            let Forest { without_tree, last, size, .. } = self.forests[usize::from(part)];
            let forest = Forest {
                without_root: joined[joined.len() - 1],
                without_tree: joined[usize::from(self.forests[usize::from(without_tree)].size)],
                last: if without_tree == 0 { part } else { last },
                size: self.forests[usize::from(before)].size + size,
            };
            joined.push(self.intern(forest));
        }
        joined[joined.len() - 1]
    }

    fn intern(&mut self, forest: Forest) -> u16 {
        self.forests.insert_full(forest).0 as u16
    }

    fn finish(self) -> Forests {
        let mut order: Vec<usize> = (0..self.forests.len()).collect();
        order.sort_by_key(|&old| (self.forests[old].size, self.forests[old].without_tree == 0));
        let mut renumbered = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&old, new)| renumbered[old] = new);
        let new = |old: u16| renumbered[usize::from(old)];
        let relink = |Forest { without_root, without_tree, last, size }| Forest {
            without_root: new(without_root),
            without_tree: new(without_tree),
            last: if without_tree == 0 { last } else { new(last) },
            size,
        };
        Forests {
            forests: order.iter().map(|&old| relink(self.forests[old])).collect(),
            labels: self.labels.into_iter().collect(),
            trees: self.trees.into_iter().map(|(number, forest)| (number, renumbered[forest].into())).collect(),
        }
    }
}
