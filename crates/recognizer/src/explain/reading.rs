//! One explanation as a reading, for a lane that cannot be read a level at a time.

use std::cmp::Reverse;

use super::cluster::{Cluster, PATIENCE};
use super::explanation::Explanation;
use super::node::{Node, Record};
use super::setbacks::Cause;
use super::trail::Trail;
use crate::chain::Preview;
use crate::context::Context;
use crate::decisions::{Decisions, Doubt, Limit};
use crate::moment::Extent;
use crate::step::{Attempt, Progress, Reason, Track};

impl Cluster {
    /// Ends every tree, and makes final the explanation that then reads best. Of those that tie, it is the likeliest.
    pub(super) fn conclude(mut self, reason: Reason, cx: Context, decisions: &mut Decisions) {
        for explanation in &mut self.explanations {
            while !explanation.trees.is_empty() {
                explanation.undergo(Cause::End(reason), cx);
            }
        }
        if let Some(best) = self.explanations.iter().rev().max_by_key(|explanation| explanation.merit) {
            best.closed.iter().for_each(|(record, _)| record.settle(decisions));
        }
    }

    /// Whether an explanation that is still open, however unlikely, has kept up with the best reading so far.
    pub(super) fn may_read_better(&self) -> bool {
        let best = self.explanations.iter().map(|own| own.merit.owned).max().unwrap_or(0);
        let mut open = self.explanations.iter().filter(|own| !own.trees.is_empty() && own.odd_for <= PATIENCE);
        open.any(|own| own.merit_if_finished().owned >= best)
    }

    /// Makes final what the likeliest explanation closed before `position`, and drops those that say otherwise.
    pub(super) fn commit(&mut self, position: usize, decisions: &mut Decisions) {
        let early = |explanation: &Explanation| {
            let records = explanation.closed.iter().filter(|(record, _)| record.last.position < position);
            let mut all: Vec<_> = records.map(|(record, _)| (record.id, record.last, record.failure)).collect();
            all.sort_unstable_by_key(|&(id, ..)| id);
            all
        };
        let chosen = early(&self.explanations[0]);
        let dropped: f64 =
            self.explanations.extract_if(.., |own| early(own) != chosen).map(|own| own.odds.weight).sum();
        if dropped > 0.1 {
            decisions.doubts.push(Doubt { position, limit: Limit::Lag });
        }
        self.normalize();
        for (record, _) in self.explanations[0].closed.iter().filter(|(record, _)| record.last.position < position) {
            record.settle(decisions);
        }
    }

    /// Adds the likeliest explanation as it stands.
    pub(super) fn preview(&self, preview: &mut Preview) {
        let likeliest = &self.explanations[0];
        likeliest.closed.iter().for_each(|(record, _)| record.settle(&mut preview.decisions));
        for tree in &likeliest.trees {
            let mut nodes = Vec::new();
            tree.root.each(&mut |node| nodes.push(node));
            // Sub-tasks come first.
            for node in nodes.into_iter().rev().filter(|node| !node.past.members.is_empty()) {
                preview.open.push((track(node), node.past.members.to_vec()));
            }
        }
    }
}

/// What some instances are worth as a reading. More is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Merit {
    owned: usize,
    /// Each event, once for each instance around it.
    nested: usize,
    assumed: Reverse<usize>,
    instances: Reverse<usize>,
}

impl Merit {
    fn of(members: &Trail, events: usize, assumed: usize) -> Self {
        Self {
            owned: members.events(),
            nested: events.saturating_sub(assumed),
            assumed: Reverse(assumed),
            instances: Reverse(1),
        }
    }
}

impl std::ops::Add for Merit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            owned: self.owned + other.owned,
            nested: self.nested + other.nested,
            assumed: Reverse(self.assumed.0 + other.assumed.0),
            instances: Reverse(self.instances.0 + other.instances.0),
        }
    }
}

/// The places of the explanation that would read best if nothing more came, and of the one that would if all finished.
pub(super) fn best_readings(all: &[Explanation]) -> [Option<usize>; 2] {
    let places = || (0..all.len()).rev();
    [
        places().max_by_key(|&place| all[place].merit_now()),
        places().max_by_key(|&place| (all[place].merit_if_finished(), all[place].merit)),
    ]
}

impl Explanation {
    fn merit_now(&self) -> Merit {
        self.merit_with(|node| match &node.past.kept {
            _ if node.is_finished() => node.merit(),
            Some(kept) => kept.merit(),
            None => Merit::default(),
        })
    }

    pub(super) fn merit_if_finished(&self) -> Merit {
        self.merit_with(Node::merit)
    }

    fn merit_with(&self, of_open: impl Fn(&Node) -> Merit) -> Merit {
        let mut merit = self.merit;
        for tree in &self.trees {
            tree.root.each(&mut |node| merit = merit + of_open(node));
        }
        merit
    }
}

impl Node {
    fn merit(&self) -> Merit {
        Merit::of(&self.past.members, self.past.events, self.thread.assumed.len())
    }
}

impl Record {
    pub(super) fn merit(&self) -> Merit {
        if self.failure.is_some() {
            Merit::default()
        } else {
            Merit::of(&self.members, self.events, self.assumed.len())
        }
    }

    fn settle(&self, decisions: &mut Decisions) {
        if let Some(reason) = self.failure {
            return decisions.failures.push((self.id, reason));
        }
        let (members, arguments) = (self.members.to_vec(), self.arguments.clone());
        let extent =
            Extent { members: members.len(), last: self.last, arguments, assumed: self.assumed, ..Extent::default() };
        decisions.instances.add(self.id, extent, &members);
    }
}

/// An open node, as the other engines would hold it.
fn track(node: &Node) -> Track {
    let attempt =
        Attempt { task: node.id.task, threads: vec![node.thread.clone()], has_member: true, ..Attempt::default() };
    let kept = if node.is_finished() || node.past.kept.is_some() { Some(Extent::default()) } else { None };
    let taken = Extent { last: node.past.last, ..Extent::default() };
    Track { attempt, progress: Progress { first: Some(node.id.first), taken, kept, ..Progress::default() } }
}
