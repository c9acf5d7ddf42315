//! Changes to a hypothesis, kept apart from it so that the many which are pruned cost no copy.

use super::beam::Hypothesis;
use super::nodes::{News, NodeId, Nodes};
use super::score::Standing;
use crate::list::{List, recycled};
use crate::moment::Scene;

/// Edits to a list of open attempts, which each method is given as `open`.
#[derive(Clone)]
pub(super) struct Draft {
    /// Each changed or added attempt, by its place in the list.
    edits: List<(u32, NodeId)>,
    len: usize,
    pub standing: Standing,
}

recycled!((u32, NodeId), (usize, usize, usize));

impl Draft {
    pub(super) fn of(hypothesis: &Hypothesis) -> Self {
        Self { edits: List::new(), len: hypothesis.open.len(), standing: hypothesis.standing }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn get(&self, open: &[NodeId], index: usize) -> NodeId {
        self.edits.iter().find(|&&(at, _)| at as usize == index).map_or_else(|| open[index], |&(_, node)| node)
    }

    pub(super) fn has_edited(&self, index: usize) -> bool {
        self.edits.iter().any(|&(at, _)| at as usize == index)
    }

    /// Puts `node` at `index`, or at the end if that is `None`.
    pub(super) fn set(&mut self, open: &[NodeId], index: Option<usize>, node: NodeId, nodes: &Nodes) {
        let old = index.map_or(Standing::default(), |index| nodes[self.get(open, index)].standing);
        self.standing.exchange(&old, &nodes[node].standing);
        let index = index.unwrap_or(self.len) as u32;
        self.len = self.len.max(index as usize + 1);
        match self.edits.iter_mut().find(|(at, _)| *at == index) {
            Some((_, edited)) => *edited = node,
            None => self.edits.push((index, node)),
        }
    }

    /// Puts `node`, which has gained no event, at `index`, and tells its ancestors.
    pub(super) fn change(&mut self, open: &[NodeId], index: usize, node: NodeId, nodes: &mut Nodes, scene: Scene) {
        self.set(open, Some(index), node, nodes);
        self.tell_ancestors(open, node, News::Changed, nodes, scene);
    }

    pub(super) fn tell_ancestors(
        &mut self,
        open: &[NodeId],
        mut child: NodeId,
        news: News,
        nodes: &mut Nodes,
        scene: Scene,
    ) {
        while let Some(index) = self.parent_of(open, child, nodes) {
            let Some(parent) = nodes.tell(self.get(open, index), news, child, scene) else { return };
            self.set(open, Some(index), parent, nodes);
            child = parent;
        }
    }

    fn parent_of(&self, open: &[NodeId], child: NodeId, nodes: &Nodes) -> Option<usize> {
        let id = nodes[child].attempt.id().filter(|id| nodes.is_sought(id.task))?;
        let level = nodes[child].level;
        (0..self.len).rev().find(|&index| {
            let node = &nodes[self.get(open, index)];
            node.level > level && node.attempt.holds(id)
        })
    }

    /// Evicts the attempts that have been idle longest, until no level has more than `max_open`.
    pub(super) fn evict_idlest(&mut self, open: &[NodeId], max_open: usize, nodes: &mut Nodes, scene: Scene) {
        let described =
            (0..self.len).map(|index| (&nodes[self.get(open, index)], index)).filter(|(node, _)| !node.over);
        let mut by_level: List<_> = described.map(|(node, index)| (node.level, node.attempt.touched, index)).collect();
        by_level.sort_unstable();
        for level in by_level.chunk_by(|a, b| a.0 == b.0) {
            for &(.., index) in &level[..level.len().saturating_sub(max_open)] {
                let evicted = nodes.evict(self.get(open, index), scene.grammar);
                self.change(open, index, evicted, nodes, scene);
            }
        }
    }

    /// Makes the edits, and returns the standing that results.
    pub(super) fn apply(&self, open: &mut List<NodeId>) -> Standing {
        // Additions were made in the order of their places.
        for &(index, node) in &self.edits {
            match open.get_mut(index as usize) {
                Some(slot) => *slot = node,
                None => open.push(node),
            }
        }
        self.standing
    }
}
