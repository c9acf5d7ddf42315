//! One explanation as a reading, for a lane that cannot be read a level at a time.

use std::cmp::Reverse;

use super::cluster::Cluster;
use super::explanation::Explanation;
use super::node::{Node, Record};
use super::setbacks::Cause;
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
        if let Some(best) = self.explanations.iter().rev().max_by_key(|explanation| merit(explanation)) {
            best.closed.iter().for_each(|(record, _)| record.settle(decisions));
        }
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

/// The events in finished instances; then how many instances are around each of them; then the fewest assumed.
fn merit(explanation: &Explanation) -> (usize, usize, Reverse<usize>) {
    let (mut owned, mut nested, mut assumed) = (0, 0, 0);
    for (record, _) in explanation.closed.iter().filter(|(record, _)| record.failure.is_none()) {
        owned += record.members.to_vec().iter().filter(|member| member.task.is_none()).count();
        nested += record.events - record.assumed.len();
        assumed += record.assumed.len();
    }
    (owned, nested, Reverse(assumed))
}

impl Record {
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
    Track { attempt, progress: Progress { first: Some(node.id.first), kept, ..Progress::default() } }
}
