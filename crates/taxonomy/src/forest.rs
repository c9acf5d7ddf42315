//! The forest itself.

use behaviorc_events::{Key, Name};
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use rustc_hash::FxHashMap;

/// Names linked from parent to child, with no cycle and no second parent.
#[derive(Clone, Debug, Default)]
pub struct Forest {
    graph: DiGraph<Name, ()>,
    nodes: FxHashMap<Key, NodeIndex>,
}

/// Why a link was refused.
#[derive(Clone, Debug, PartialEq)]
pub enum LinkError {
    /// The child already has this other parent.
    SecondParent(Name),
    /// The child is already above the parent: these names, from the parent up to the child.
    Cycle(Vec<Name>),
}

impl LinkError {
    /// What is wrong with giving `child` this parent.
    pub fn describe(&self, child: &Name) -> String {
        match self {
            Self::SecondParent(parent) => format!("`{child}` is already in the class `{parent}`"),
            Self::Cycle(names) => {
                let chain: Vec<_> = names.iter().map(Name::as_str).collect();
                format!("`{child}` would be inside itself: {child} is in {}", chain.join(", which is in "))
            }
        }
    }
}

impl Forest {
    /// Adds `name` as a root, unless it is in the forest already.
    pub fn insert(&mut self, name: &Name) {
        self.node(name);
    }

    /// Puts `child` under `parent`, adding either if it is new.
    pub fn link(&mut self, parent: &Name, child: &Name) -> Result<(), LinkError> {
        let (from, to) = (self.node(parent), self.node(child));
        match self.parent(child.key()) {
            Some(present) if present == parent => return Ok(()),
            Some(present) => return Err(LinkError::SecondParent(present.clone())),
            None => {}
        }
        // The child is a root, so it closes a cycle only as the root above the parent.
        if self.lineage(parent.key()).last() == Some(child) {
            return Err(LinkError::Cycle(self.lineage(parent.key()).cloned().collect()));
        }
        self.graph.add_edge(from, to, ());
        Ok(())
    }

    fn node(&mut self, name: &Name) -> NodeIndex {
        *self.nodes.entry(name.key()).or_insert_with(|| self.graph.add_node(name.clone()))
    }

    /// Every name, in the order added.
    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.graph.node_weights()
    }

    /// The name with this key, as first spelled.
    pub fn get(&self, name: Key) -> Option<&Name> {
        self.nodes.get(&name).map(|&node| &self.graph[node])
    }

    /// The name directly above.
    pub fn parent(&self, name: Key) -> Option<&Name> {
        self.lineage(name).nth(1)
    }

    /// The name and those above it, nearest first. Nothing, if it is not in the forest.
    pub fn lineage(&self, name: Key) -> impl Iterator<Item = &Name> {
        let up = |node: &NodeIndex| self.graph.neighbors_directed(*node, Direction::Incoming).next();
        std::iter::successors(self.nodes.get(&name).copied(), up).map(|node| &self.graph[node])
    }

    /// The names directly below, in the order in which they were linked.
    pub fn children(&self, name: Key) -> Vec<&Name> {
        let below = self.nodes.get(&name).into_iter().flat_map(|&node| self.graph.neighbors(node));
        let mut children: Vec<_> = below.map(|node| &self.graph[node]).collect();
        children.reverse();
        children
    }

    /// Each parent and child, in the order in which they were linked.
    pub fn links(&self) -> impl Iterator<Item = (&Name, &Name)> {
        self.graph.raw_edges().iter().map(|edge| (&self.graph[edge.source()], &self.graph[edge.target()]))
    }

    /// Every name, tree by tree, each before its children.
    pub fn top_down(&self) -> impl Iterator<Item = &Name> {
        let mut pending: Vec<&Name> = self.graph.externals(Direction::Incoming).map(|root| &self.graph[root]).collect();
        pending.reverse();
        std::iter::from_fn(move || {
            pending.pop().inspect(|name| pending.extend(self.children(name.key()).into_iter().rev()))
        })
    }

    /// Whether `name` is `class`, or is below it.
    pub fn is_within(&self, name: Key, class: Key) -> bool {
        name == class || self.lineage(name).any(|above| above.key() == class)
    }

    /// Wu and Palmer's similarity (Balint's Eq. 2). Roots have depth 1, under a false root of depth 0.
    pub fn wu_palmer(&self, a: Key, b: Key) -> f64 {
        let [of_a, of_b] = [a, b].map(|name| self.lineage(name).collect::<Vec<_>>());
        let shared = of_a.iter().rev().zip(of_b.iter().rev()).take_while(|(a, b)| a == b).count();
        if a == b { 1.0 } else { (2 * shared) as f64 / (of_a.len() + of_b.len()).max(1) as f64 }
    }

    /// The name and all below it, each before its children. Nothing, if it is not in the forest.
    pub fn subtree(&self, name: Key) -> impl Iterator<Item = &Name> {
        let walk = self.nodes.get(&name).map(|&node| Dfs::new(&self.graph, node).iter(&self.graph));
        walk.into_iter().flatten().map(|node| &self.graph[node])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_keep_the_forest_a_forest() {
        let [food, dessert, pie, drink] = ["food", "dessert", "pie", "drink"].map(Name::new);
        let mut forest = Forest::default();
        forest.link(&dessert, &pie).unwrap();
        forest.link(&food, &dessert).unwrap();
        assert_eq!(forest.link(&food, &dessert), Ok(()));
        assert_eq!(forest.link(&drink, &pie), Err(LinkError::SecondParent(dessert.clone())));
        assert_eq!(forest.link(&pie, &food), Err(LinkError::Cycle(vec![pie.clone(), dessert.clone(), food.clone()])));
        assert_eq!(forest.link(&drink, &drink), Err(LinkError::Cycle(vec![drink])));
        assert_eq!(forest.subtree(food.key()).collect::<Vec<_>>(), [&food, &dessert, &pie]);
    }
}
