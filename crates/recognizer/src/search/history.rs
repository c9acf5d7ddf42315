//! The choices that are not yet final, and the members of the instances that they go on from.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use behaviorc_grammar::Grammar;

use super::node::{Node, NodeId, Nodes};
use crate::moment::{InstanceId, Member, Moment};
use crate::stage::{Decisions, Ending};

#[derive(Clone, Default)]
pub(crate) struct History {
    steps: VecDeque<Step>,
    /// What each instance that is still open owns for good, by the position of its first event.
    members: BTreeMap<usize, Vec<Member>>,
}

/// What each hypothesis did at one moment.
#[derive(Clone)]
struct Step {
    position: usize,
    offer: Option<Member>,
    links: Vec<Link>,
    retired: Vec<NodeId>,
}

#[derive(Clone)]
struct Link {
    /// The hypothesis's link in the step before.
    previous: usize,
    owner: Option<InstanceId>,
    /// The attempts that ended, in the step's list.
    retired: Range<usize>,
}

impl History {
    /// If some choices are older than `lag` allows, how many may stay undecided. A batch is made final at once.
    pub(crate) fn due(&self, lag: usize) -> Option<usize> {
        (self.steps.len() > lag).then(|| lag - lag / 4)
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.steps.iter().flat_map(|step| &step.retired).copied()
    }

    pub(crate) fn first_undecided(&self) -> Option<usize> {
        self.members.keys().next().copied().or(self.steps.front().map(|step| step.position))
    }

    pub(crate) fn begin_step(&mut self, moment: &Moment) {
        self.steps.push_back(Step {
            position: moment.position,
            offer: moment.offer(),
            links: Vec::new(),
            retired: Vec::new(),
        });
    }

    /// Records what one hypothesis did in the present step, and returns its link.
    pub(crate) fn link(
        &mut self,
        previous: usize,
        owner: Option<InstanceId>,
        retired: impl Iterator<Item = NodeId>,
    ) -> usize {
        let Some(step) = self.steps.back_mut() else { return previous };
        let start = step.retired.len();
        step.retired.extend(retired);
        step.links.push(Link { previous, owner, retired: start..step.retired.len() });
        step.links.len() - 1
    }

    /// The link that `link` comes of, `back` steps before.
    pub(crate) fn ancestor(&self, link: usize, back: usize) -> usize {
        self.steps.iter().rev().take(back).fold(link, |link, step| step.links[link].previous)
    }

    /// Makes the choices that lead to `link` final, but for the last `undecided`.
    pub(crate) fn commit(
        &mut self,
        link: usize,
        undecided: usize,
        nodes: &Nodes,
        grammar: &Grammar,
        decisions: &mut Decisions,
    ) {
        let mut link = self.ancestor(link, undecided);
        let steps: Vec<Step> = self.steps.drain(..self.steps.len() - undecided).collect();
        let mut path = Vec::with_capacity(steps.len());
        for step in steps.iter().rev() {
            path.push((step, &step.links[link]));
            link = step.links[link].previous;
        }
        for (step, link) in path.into_iter().rev() {
            if let Some((owner, member)) = link.owner.zip(step.offer) {
                self.members.entry(owner.first).or_default().push(member);
            }
            step.retired[link.retired.clone()]
                .iter()
                .for_each(|&node| self.settle(&nodes[node], Ending::Final, grammar, decisions));
        }
    }

    pub(crate) fn settle(&mut self, node: &Node, ending: Ending, grammar: &Grammar, decisions: &mut Decisions) {
        if node.evicted {
            decisions.evict(&node.attempt, grammar);
        }
        let members = node.attempt.id().and_then(|id| self.members.remove(&id.first));
        let unfinished =
            ending == Ending::Interim && !node.over && node.best().kept_members() < node.attempt.taken.members;
        decisions.settle(if unfinished { &node.attempt } else { node.best() }, members.unwrap_or_default(), ending);
    }
}
