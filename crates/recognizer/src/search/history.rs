//! The choices that are not yet final, and the members of the instances that they go on from.

use std::collections::VecDeque;
use std::ops::Range;

use behaviorc_grammar::Grammar;
use serde::{Deserialize, Serialize};

use super::node::Node;
use super::nodes::{NodeId, Nodes};
use crate::decisions::{Decisions, Ending};
use crate::list::{List, recycled};
use crate::moment::{InstanceId, Member, Moment};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    steps: VecDeque<Step>,
    /// What each instance that is still open owns for good, with the position of its first event, in that order.
    members: VecDeque<(usize, List<Member>)>,
}

/// What each hypothesis did at one moment.
#[derive(Clone, Serialize, Deserialize)]
struct Step {
    position: usize,
    offer: Option<Member>,
    links: List<Link>,
    retired: List<NodeId>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Link {
    /// The hypothesis's link in the step before.
    previous: usize,
    owner: Option<InstanceId>,
    /// The attempts that ended, in the step's list.
    retired: Range<usize>,
}

recycled!(Link);

impl History {
    /// If some choices are older than `lag` allows, how many may stay undecided. A batch is made final at once.
    pub(crate) fn due(&self, lag: usize) -> Option<usize> {
        (self.steps.len() > lag).then(|| lag - lag / 4)
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.steps.iter().flat_map(|step| &step.retired).copied()
    }

    /// `next` is the first moment that waits to be given a step.
    pub(crate) fn first_undecided(&self, next: Option<&Moment>) -> Option<usize> {
        self.members.front().map(|(first, _)| *first).or(self.first_unsettled(next))
    }

    /// Whether an instance that starts at `first` is open, or may yet be chosen.
    pub(crate) fn is_undecided(&self, first: usize, next: Option<&Moment>) -> bool {
        self.place(first).is_ok() || self.first_unsettled(next).is_some_and(|position| position <= first)
    }

    /// The position of the first moment whose choice is not final.
    fn first_unsettled(&self, next: Option<&Moment>) -> Option<usize> {
        self.steps.front().map(|step| step.position).or(next.map(|moment| moment.position))
    }

    fn place(&self, first: usize) -> Result<usize, usize> {
        self.members.binary_search_by_key(&first, |(first, _)| *first)
    }

    pub(crate) fn begin_step(&mut self, moment: &Moment) {
        self.steps.push_back(Step {
            position: moment.position,
            offer: moment.offer(),
            links: List::new(),
            retired: List::new(),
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
        let mut path = List::new();
        for step in self.steps.iter().rev().skip(undecided) {
            path.push(link);
            link = step.links[link].previous;
        }
        while let Some((link, step)) = path.pop().and_then(|link| Some((link, self.steps.pop_front()?))) {
            let link = &step.links[link];
            if let Some((owner, member)) = link.owner.zip(step.offer) {
                match self.place(owner.first) {
                    Ok(place) => self.members[place].1.push(member),
                    Err(place) => self.members.insert(place, (owner.first, std::iter::once(member).collect())),
                }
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
        let members = node
            .attempt
            .id()
            .and_then(|id| self.members.remove(self.place(id.first).ok()?))
            .map(|(_, members)| members);
        let unfinished =
            ending == Ending::Interim && !node.over && node.best().kept_members() < node.attempt.taken.members;
        decisions.settle(if unfinished { &node.attempt } else { node.best() }, members.unwrap_or_default(), ending);
    }
}
