//! One pair at a time, by Pawlik and Augsten's APTED: slower on most trees, but never worse than cubic.

use apted::{APTED, CostModel, Node};

use super::{Rename, Tree};

struct Costs<'a>(Rename<'a>);

impl CostModel<u32> for Costs<'_> {
    fn del(&self, _: &Node<u32>) -> f32 {
        1.0
    }

    fn ins(&self, _: &Node<u32>) -> f32 {
        1.0
    }

    fn ren(&self, a: &Node<u32>, b: &Node<u32>) -> f32 {
        self.0(*a.node_data(), *b.node_data())
    }
}

pub(super) fn distance(a: &Tree, b: &Tree, rename: Rename) -> f32 {
    APTED::new(Costs(rename)).compute_edit_distance(&nested(a), &nested(b))
}

/// The pairs of nodes that a cheapest edit script keeps or renames, in order.
pub(crate) fn mapping(a: &Tree, b: &Tree, rename: Rename) -> Vec<[usize; 2]> {
    let (trees, mut apted) = ([a, b].map(nested), APTED::new(Costs(rename)));
    apted.compute_edit_distance(&trees[0], &trees[1]);
    // APTED numbers nodes from 1, each after its children, and gives 0 for none.
    let [of_a, of_b] = [a, b].map(|tree| {
        let mut nodes = vec![None; tree.sizes.len() + 1];
        tree.depths()
            .into_iter()
            .enumerate()
            .for_each(|(node, depth)| nodes[node + tree.sizes[node] - depth] = Some(node));
        nodes
    });
    let mut pairs: Vec<_> = apted
        .compute_edit_mapping()
        .into_iter()
        .filter_map(|[i, j]| Some([of_a[i as usize]?, of_b[j as usize]?]))
        .collect();
    pairs.sort_unstable();
    pairs
}

fn nested(tree: &Tree) -> Node<u32> {
    let mut finished: Vec<(usize, Node<u32>)> = Vec::new();
    for (at, &label) in tree.labels.iter().enumerate().rev() {
        let mut node = Node::new(label);
        while let Some((_, child)) = finished.pop_if(|(child, _)| *child < at + tree.sizes[at]) {
            node.add_child(child);
        }
        finished.push((at, node));
    }
    finished.pop().map_or_else(|| Node::new(0), |(_, root)| root)
}
