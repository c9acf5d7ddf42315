//! A loop ends when its body fails. So in a body such as `a? b?`, which cannot, each pass must do something: `a | b`.

use behaviorc_events::{Key, Name};
use behaviorc_taxonomy::{Abilities, Behavior, Connector, Node};
use rustc_hash::FxHashSet;

/// What becomes of a node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rewrite {
    Keep,
    /// It is a loop, whose children are now alternatives.
    LoopOverChoice,
    /// It gives way to a sequence of its children.
    ToSequence,
    /// It gives way to a choice among its children.
    ToChoice,
    /// It is a sub-tree that cannot fail, so a failure is put after it.
    ThenFail,
}

/// The actions whose trees cannot fail.
pub(super) struct Unfailing(FxHashSet<Key>);

impl Unfailing {
    pub(super) fn of(abilities: &Abilities) -> Self {
        let mut unfailing = Self(FxHashSet::default());
        loop {
            let trees = abilities.actions.values().filter_map(|action| Some((&action.name, action.behavior.as_ref()?)));
            let is_new = |(name, tree): &(&Name, &Behavior)| {
                !unfailing.0.contains(&name.key()) && unfailing.can_fail(tree).first() == Some(&false)
            };
            let new: Vec<Key> = trees.filter(is_new).map(|(name, _)| name.key()).collect();
            if new.is_empty() {
                return unfailing;
            }
            unfailing.0.extend(new);
        }
    }

    /// For each node.
    fn can_fail(&self, behavior: &Behavior) -> Vec<bool> {
        let mut can_fail = vec![true; behavior.nodes().len()];
        for (at, node) in behavior.nodes().iter().enumerate().rev() {
            let mut children = behavior.children(at).map(|child| can_fail[child]);
            can_fail[at] = match (node.is_connector, Connector::like(&node.label), &node.action) {
                (false, _, Some(action)) => !self.0.contains(&action.key()),
                (false, _, None) => node.label.as_str() != "AlwaysSuccess",
                (_, Connector::Optional, _) => false,
                (_, Connector::Sequence | Connector::Parallel, _) => children.any(|can| can),
                (_, Connector::Selector, _) => children.all(|can| can),
                _ => true,
            };
        }
        can_fail
    }

    /// For each node of `behavior`.
    pub(super) fn rewrites(&self, behavior: &Behavior) -> Vec<Rewrite> {
        let (nodes, can_fail) = (behavior.nodes(), self.can_fail(behavior));
        let (mut rewrites, mut must_act) = (vec![Rewrite::Keep; nodes.len()], vec![false; nodes.len()]);
        for (at, node) in nodes.iter().enumerate() {
            let children: Vec<usize> = behavior.children(at).collect();
            let is_stripped = must_act[at] && (!can_fail[at] || is_loop(node));
            if !is_stripped && !is_loop(node) {
                continue;
            }
            let is_selector = Connector::like(&node.label) == Connector::Selector;
            let is_choice = is_selector || children.iter().all(|&child| !can_fail[child]);
            rewrites[at] = match (is_stripped, is_choice) {
                (true, _) if !node.is_connector => Rewrite::ThenFail,
                (true, true) => Rewrite::ToChoice,
                (true, false) => Rewrite::ToSequence,
                (false, true) => Rewrite::LoopOverChoice,
                (false, false) => Rewrite::Keep,
            };
            // A loop that is all there is in another adds nothing to it.
            for &child in children.iter().filter(|_| is_choice || is_stripped && children.len() == 1) {
                must_act[child] = true;
            }
        }
        rewrites
    }
}

fn is_loop(node: &Node) -> bool {
    node.is_connector && ["KeepRunningUntilFailure", "Repeat"].contains(&node.label.as_str())
}
