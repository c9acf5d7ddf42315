//! One metric, over a list of actions.

use std::collections::BTreeSet;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Action, Behavior, Connector, Form, Node, OBJECTS, Origin};
use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::costs::Meaning;
use crate::trees::{self, Tree};
use crate::{Difference, Matrix, Profile};

/// What to measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The Levenshtein distance between the lists of the behaviors' leaves' names: the paper's baseline.
    Names,
    /// The tree edit distance, with every edit costing 1.
    Shape,
    /// The symmetric difference of the components, over their union.
    Components,
    /// The tree edit distance, with the paper's costs.
    Full,
}

/// How to measure.
#[derive(Clone, Debug)]
pub struct Options {
    /// The metric.
    pub metric: Metric,
    /// The components that count.
    pub components: Vec<Name>,
    /// Whether the taxonomies of actions and objects count.
    pub taxonomy: bool,
    /// Whether a sub-action stands for its own tree.
    pub expand: bool,
}

/// Actions, ready to be measured against one another.
pub struct Comparison<'a> {
    /// The actions. Methods name them by their positions here.
    pub actions: Vec<&'a Action>,
    metric: Metric,
    /// Whether any component counts but the objects.
    counts_logic: bool,
    taxonomies: Option<&'a Abilities>,
    profiles: Vec<Profile>,
    behaviors: Vec<Behavior>,
    trees: Vec<Tree>,
    meanings: IndexSet<Meaning, FxBuildHasher>,
}

/// One line of an edit script. Each node comes with its depth in its own tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit<'a> {
    /// The node of the first tree, unless one is inserted.
    pub from: Option<(usize, &'a Node)>,
    /// The node of the second tree, unless one is deleted.
    pub to: Option<(usize, &'a Node)>,
    /// What the edit costs; 0 for a node that is kept.
    pub cost: f32,
}

impl<'a> Comparison<'a> {
    /// Prepares `actions`. One whose expanded tree is too large is left out, with an error in `diagnostics`.
    pub fn new(
        abilities: &'a Abilities,
        actions: impl IntoIterator<Item = &'a Action>,
        options: &Options,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let (profiles, behaviors, trees, meanings) = Default::default();
        let taxonomies = options.taxonomy.then_some(abilities);
        let mut comparison = Self {
            actions: Vec::new(),
            metric: options.metric,
            counts_logic: options.components.iter().any(|own| *own != *OBJECTS),
            taxonomies,
            profiles,
            behaviors,
            trees,
            meanings,
        };
        for action in actions {
            let behavior =
                match if options.expand { abilities.expanded(action) } else { Ok(action.tree().into_owned()) } {
                    Ok(behavior) => behavior,
                    Err(large) => {
                        diagnostics.push(
                            large
                                .of(action.name.as_str())
                                .at(action.place.clone())
                                .hint("it is within the limit unexpanded"),
                        );
                        continue;
                    }
                };
            let meaning = |node: &Node| match options.metric {
                Metric::Full => Meaning::of(node, abilities, &options.components),
                _ => Meaning::Label(node.label.to_string()),
            };
            let labels =
                behavior.nodes().iter().map(|node| comparison.meanings.insert_full(meaning(node)).0 as u32).collect();
            comparison.trees.push(Tree { labels, sizes: behavior.nodes().iter().map(|node| node.size).collect() });
            comparison.behaviors.push(behavior);
            comparison.profiles.push(Profile::of(action, &options.components));
            comparison.actions.push(action);
        }
        comparison
    }

    /// Every distance.
    pub fn matrix(&self) -> Matrix {
        let rows = match self.metric {
            Metric::Shape => trees::all_pairs(&self.trees, &|a, b| f32::from(u8::from(a != b))),
            Metric::Full => trees::all_pairs(&self.trees, &|a, b| self.rename(a, b)),
            Metric::Names | Metric::Components => {
                (0..self.actions.len()).into_par_iter().map(|a| (0..a).map(|b| self.distance(a, b)).collect()).collect()
            }
        };
        Matrix { rows }
    }

    /// One distance.
    pub fn distance(&self, a: usize, b: usize) -> f32 {
        match self.metric {
            Metric::Names => strsim::generic_levenshtein(&self.leaves(a), &self.leaves(b)) as f32,
            // Two actions with no components give no sign of being alike.
            Metric::Components => self.profiles[a]
                .cost(&self.profiles[b], self.taxonomies.map(|abilities| &abilities.objects))
                .unwrap_or(f32::from(u8::from(a != b))),
            Metric::Shape | Metric::Full => self.tree_distance(a, b),
        }
    }

    /// `1 - distance / (|A| + |B|)`, or for components, which are normalized already, `1 - distance`.
    /// Unlike the paper's similarity, it does not depend on the other actions.
    pub fn pair_similarity(&self, a: usize, b: usize, distance: f32) -> f64 {
        let most = match self.metric {
            Metric::Components => 1,
            Metric::Names => self.behaviors[a].leaves().count() + self.behaviors[b].leaves().count(),
            Metric::Shape | Metric::Full => self.trees[a].labels.len() + self.trees[b].labels.len(),
        };
        1.0 - f64::from(distance) / most.max(1) as f64
    }

    /// The groups of two or more actions that steps of at most `within` in `matrix` connect, in order.
    pub fn groups(&self, matrix: &Matrix, within: f32) -> Vec<Vec<usize>> {
        let mut sets = UnionFind::<usize>::new(self.actions.len());
        for (a, b) in matrix.pairs() {
            if !sets.equiv(a, b) && self.are_interchangeable(a, b, matrix.distance(a, b), within) {
                sets.union(a, b);
            }
        }
        let mut groups = IndexMap::<usize, Vec<usize>>::new();
        for action in 0..self.actions.len() {
            groups.entry(sets.find_mut(action)).or_default().push(action);
        }
        groups.into_values().filter(|group| group.len() > 1).collect()
    }

    /// No one metric sees all that can differ: components say nothing of behaviors, nor trees of their arguments.
    fn are_interchangeable(&self, a: usize, b: usize, distance: f32, within: f32) -> bool {
        let trees = [a, b].into_iter().filter(|&action| self.actions[action].behavior.is_some()).count();
        let by_components = self.metric == Metric::Components;
        // Two verbs are not alike just because nothing is said of either but the types of its objects.
        let is_bare = |action: usize| self.actions[action].components.is_empty();
        let wants_more = if by_components { self.counts_logic } else { within == 0.0 };
        if trees == 0 && wants_more && is_bare(a) && is_bare(b) {
            return false;
        }
        if trees == 0 || (within > 0.0 && !by_components) {
            return distance <= within;
        }
        let is_near = distance <= within || (by_components && self.profiles[a] == self.profiles[b]);
        if trees == 1 || !is_near {
            return false;
        }
        if within > 0.0 {
            return self.tree_distance(a, b) <= within;
        }
        let (one, other) = (self.behaviors[a].nodes(), self.behaviors[b].nodes());
        let order = |action: usize| match &self.actions[action].origin {
            Origin::Planning(_, Form::Method { orderings, .. }) => BTreeSet::from_iter(orderings),
            _ => BTreeSet::new(),
        };
        order(a) == order(b)
            && one.len() == other.len()
            && one.iter().zip(other).all(|(one, other)| do_the_same(one, other))
    }

    fn tree_distance(&self, a: usize, b: usize) -> f32 {
        trees::all_pairs(&[self.trees[a].clone(), self.trees[b].clone()], &|a, b| self.rename(a, b))[1][0]
    }

    /// How the components of two actions differ.
    pub fn difference(&self, a: usize, b: usize) -> Difference<'_> {
        self.profiles[a].difference(&self.profiles[b], self.taxonomies.map(|abilities| &abilities.objects))
    }

    /// A cheapest way to turn one tree into the other, with the nodes of both in order.
    pub fn script(&self, a: usize, b: usize) -> Vec<Edit<'_>> {
        let [from, to] = [a, b]
            .map(|tree| self.trees[tree].depths().into_iter().zip(self.behaviors[tree].nodes()).collect::<Vec<_>>());
        let (mut edits, mut next) = (Vec::new(), [0, 0]);
        for [i, j] in trees::mapping(&self.trees[a], &self.trees[b], &|a, b| self.rename(a, b))
            .into_iter()
            .chain([[from.len(), to.len()]])
        {
            edits.extend(from[next[0]..i].iter().map(|&node| Edit { from: Some(node), to: None, cost: 1.0 }));
            edits.extend(to[next[1]..j].iter().map(|&node| Edit { from: None, to: Some(node), cost: 1.0 }));
            if i < from.len() {
                edits.push(Edit {
                    from: Some(from[i]),
                    to: Some(to[j]),
                    cost: self.rename(self.trees[a].labels[i], self.trees[b].labels[j]),
                });
            }
            next = [i + 1, j + 1];
        }
        edits
    }

    fn rename(&self, a: u32, b: u32) -> f32 {
        if a == b { 0.0 } else { self.meanings[a as usize].cost(&self.meanings[b as usize], self.taxonomies) }
    }

    fn leaves(&self, action: usize) -> Vec<u32> {
        let nodes = self.behaviors[action].nodes().iter().zip(&self.trees[action].labels);
        nodes.filter(|(node, _)| !node.is_connector).map(|(_, &label)| label).collect()
    }
}

/// Whether two nodes differ in no more than how they are spelled. An XML node's `name` is only for people.
fn do_the_same(one: &Node, other: &Node) -> bool {
    let settings = |node: &Node| {
        let attributes = node.element.iter().flat_map(|element| &element.attributes);
        let mut settings: Vec<_> = attributes.filter(|(name, _)| name != "ID" && name != "name").cloned().collect();
        settings.sort();
        settings
    };
    let is_same_name =
        one.label == other.label && (one.element.is_none() || one.label.as_str() == other.label.as_str());
    let is_synonym =
        one.is_connector && Connector::named(&one.label).is_some_and(|own| Connector::named(&other.label) == Some(own));
    (one.is_connector, one.size, &one.action) == (other.is_connector, other.size, &other.action)
        && (is_same_name || is_synonym)
        && settings(one) == settings(other)
        && (one.element.is_some() || one.arguments == other.arguments)
}
