//! Behavior trees, held flat so that nothing need recurse over a deep one.

use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Name, fold};

use crate::{Element, Term};

/// An ordered tree of connectors and sub-actions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Behavior {
    /// Each node before its children.
    nodes: Vec<Node>,
    /// While it is being built, the connectors that have not been closed.
    open: Vec<usize>,
}

/// A connector, or a sub-action.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its name, as its file spells it.
    pub label: Name,
    /// Whether it joins other nodes. It may have none to join.
    pub is_connector: bool,
    /// The action that defines a leaf, if one does.
    pub action: Option<Name>,
    /// What a leaf is given.
    pub arguments: Vec<Term>,
    /// The number of nodes in its subtree, itself included.
    pub size: usize,
    /// How it was written, if it comes from XML.
    pub element: Option<Arc<Element>>,
}

/// What a connector does with its children, as far as its name shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Connector {
    /// All of them, in order.
    Sequence,
    /// One of them.
    Selector,
    /// All of them, in any order.
    Parallel,
    /// All of them in order, once or more.
    Repeat,
    /// All of them in order, or none.
    Optional,
    /// Something else, such as inverting a result.
    Other,
}

/// A tree would pass [`Behavior::MOST_NODES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl TooLarge {
    /// The error, for the behavior of `action`.
    pub fn of(self, action: &str) -> Diagnostic {
        Diagnostic::error(format!("the behavior of `{action}` has more than {} nodes", Behavior::MOST_NODES))
            .hint("split it into subtrees, and compare those")
    }
}

impl Behavior {
    /// The most nodes that a tree may have. Comparing two takes memory in proportion to the product of their sizes.
    pub const MOST_NODES: usize = 5_000;

    /// Every node, each before its children.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The nodes that are not connectors, in order.
    pub fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| !node.is_connector)
    }

    /// The same, to link or rename.
    pub fn leaves_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.nodes.iter_mut().filter(|node| !node.is_connector)
    }

    /// The positions of the children of the node at `parent`.
    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = parent + self.nodes[parent].size;
        let within = move |at: usize| (at < end).then_some(at);
        std::iter::successors(within(parent + 1), move |&at| within(at + self.nodes[at].size))
    }

    /// Adds a leaf to the connector that is open.
    pub fn push(&mut self, leaf: Node) -> Result<(), TooLarge> {
        (self.nodes.len() < Self::MOST_NODES).then(|| self.nodes.push(leaf)).ok_or(TooLarge)
    }

    /// Adds a connector, which takes every node until it is closed.
    pub fn open(&mut self, label: Name) -> Result<(), TooLarge> {
        self.open_node(Node::leaf(label, Vec::new()))
    }

    /// The same, for a connector that has more than a label.
    pub fn open_node(&mut self, node: Node) -> Result<(), TooLarge> {
        self.push(Node { is_connector: true, ..node })?;
        self.open.push(self.nodes.len() - 1);
        Ok(())
    }

    /// Closes the innermost open connector, and returns it.
    pub fn close(&mut self) -> Option<&mut Node> {
        let at = self.open.pop()?;
        self.nodes[at].size = self.nodes.len() - at;
        Some(&mut self.nodes[at])
    }

    /// How many connectors are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// It with each role in its leaves' arguments replaced.
    pub fn substitute(&self, value_of: &dyn Fn(&Name) -> Term) -> Self {
        let mut behavior = self.clone();
        behavior
            .leaves_mut()
            .flat_map(|leaf| &mut leaf.arguments)
            .for_each(|argument| *argument = argument.substitute(value_of));
        behavior
    }

    /// The tree of one leaf.
    pub fn single(leaf: Node) -> Self {
        Self { nodes: vec![leaf], open: Vec::new() }
    }
}

impl Node {
    /// A leaf that no action defines yet.
    pub fn leaf(label: Name, arguments: Vec<Term>) -> Self {
        Self { label, is_connector: false, action: None, arguments, size: 1, element: None }
    }

    /// A leaf that `action` defines.
    pub fn call(action: &Name, arguments: Vec<Term>) -> Self {
        Self { action: Some(action.clone()), ..Self::leaf(action.clone(), arguments) }
    }
}

impl Connector {
    /// The connector that `label` is another word for: `Fallback` is a selector.
    pub fn named(label: &Name) -> Option<Self> {
        match &*fold(label.as_str()) {
            "sequence" | "sequencer" | "and" => Some(Self::Sequence),
            "selector" | "fallback" | "or" => Some(Self::Selector),
            "parallel" | "join" => Some(Self::Parallel),
            _ => None,
        }
    }

    /// The connector that `label` is a variety of: `ReactiveFallback` is a selector.
    pub fn like(label: &Name) -> Self {
        const WORDS: [(&[&str], Connector); 5] = [
            (&["sequence"], Connector::Sequence),
            (&["selector", "fallback", "switch", "roundrobin"], Connector::Selector),
            (&["parallel"], Connector::Parallel),
            (&["forcesuccess"], Connector::Optional),
            (&["repeat", "retry", "keeprunning", "loop"], Connector::Repeat),
        ];
        let name = fold(label.as_str());
        let variety = || {
            WORDS
                .iter()
                .find(|(words, _)| words.iter().any(|word| name.contains(word)))
                .map(|&(_, connector)| connector)
        };
        Self::named(label).or_else(variety).unwrap_or(Self::Other)
    }
}
