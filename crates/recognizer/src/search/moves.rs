//! The moves open to one hypothesis at one moment, in the order in which ties are broken: the most recently active
//! attempt, then a new one by the order of the rules, then none.

use std::cmp::Reverse;

use behaviorc_grammar::TaskId;

use super::Hypothesis;
use super::draft::Draft;
use super::node::{News, NodeId, Nodes};
use crate::attempt::Attempt;
use crate::list::{List, recycled};
use crate::moment::{InstanceId, Member, Scene};

/// The attempts that a moment can begin, which are the same for every hypothesis.
pub(crate) struct Openings {
    /// Those that take what it offers.
    pub taking: List<NodeId>,
    /// Those of the stage's own level again, as one node of rivals, for when no parent adopts them.
    rivals: Option<NodeId>,
    /// Those that start by observing its event. That is no choice: every hypothesis gets them all.
    pub observing: List<NodeId>,
}

impl Openings {
    pub(crate) fn at(scene: Scene, nodes: &mut Nodes) -> Self {
        let Scene { grammar, moment, .. } = scene;
        let mut tasks: List<TaskId> =
            moment.filters.iter().flat_map(|&filter| grammar.begun_by_filter(filter)).copied().collect();
        if let Some(Member::Child(child)) = moment.offer() {
            tasks.extend(grammar.begun_by_task(child.task).iter().copied());
        }
        tasks.retain(|&task| nodes.searches(task, grammar));
        tasks.sort_unstable();
        tasks.dedup();
        let mut begin = |first_step: &dyn Fn(TaskId) -> Option<Attempt>| {
            tasks.iter().filter_map(|&task| first_step(task)).map(|attempt| nodes.add(attempt, None, grammar)).collect()
        };
        let taking: List<NodeId> = begin(&|task| Attempt::new(task, scene).take(scene));
        let observing = begin(&|task| Attempt::observing(task, scene));
        let own: List<NodeId> = taking.iter().copied().filter(|&node| nodes.is_open_to_rivals(node)).collect();
        let rivals = (own.len() > 1)
            .then(|| nodes.add_rivals(own.iter().map(|&node| nodes[node].attempt.clone()).collect(), None, grammar));
        Self { taking, rivals: rivals.flatten(), observing }
    }
}

/// Calls `emit` with each move's result, and with the attempt that took what the moment offered.
pub(super) fn each(
    hypothesis: &Hypothesis,
    openings: &Openings,
    nodes: &mut Nodes,
    scene: Scene,
    emit: &mut dyn FnMut(Draft, Option<InstanceId>),
) {
    let open = hypothesis.open.as_slice();
    let watchers = (0..open.len()).filter(|&index| nodes.see(open[index], scene).is_some()).collect();
    let mut moves = Moves { open, openings, watchers, taker: None, nodes, scene, emit };
    let mut unowned = Draft::of(hypothesis);
    if scene.moment.offer().is_some() {
        let existing = moves.willing(&unowned, |nodes, node| nodes.take(node, scene));
        let mut rivals = openings.rivals;
        for (index, node) in existing.iter().copied().chain(openings.taking.iter().map(|&node| (None, node))) {
            moves.taker = moves.nodes[node].attempt.id();
            let has_rivals = index.is_none() && openings.rivals.is_some() && moves.nodes.is_open_to_rivals(node);
            moves.grow(unowned.clone(), index, node, !has_rivals);
            if let Some(rivals) = rivals.take_if(|_| has_rivals) {
                let mut draft = unowned.clone();
                draft.set(open, None, rivals, moves.nodes);
                moves.finish(draft);
            }
        }
        moves.taker = None;
    } else if let Some(root) = &scene.moment.root
        && let Some(index) = open.iter().position(|&node| moves.nodes[node].attempt.holds(root.id))
    {
        let node = moves.nodes.within_child(open[index], scene);
        unowned.set(open, Some(index), node, moves.nodes);
        unowned.tell_ancestors(open, node, News::Grew, moves.nodes, scene);
    }
    moves.finish(unowned);
}

struct Moves<'a> {
    open: &'a [NodeId],
    openings: &'a Openings,
    /// The places of the attempts that the event changes, unless it is within them.
    watchers: List<usize>,
    taker: Option<InstanceId>,
    nodes: &'a mut Nodes,
    scene: Scene<'a>,
    emit: &'a mut dyn FnMut(Draft, Option<InstanceId>),
}

type Options = List<(Option<usize>, NodeId)>;

recycled!((Option<usize>, NodeId));

impl Moves<'_> {
    /// The open attempts that can take a step, most recently active first, each with what it becomes.
    fn willing(&mut self, draft: &Draft, mut step: impl FnMut(&mut Nodes, NodeId) -> Option<NodeId>) -> Options {
        let untouched = (0..self.open.len()).rev().filter(|&index| !draft.has_edited(index));
        let mut options: Options =
            untouched.filter_map(|index| Some((Some(index), step(self.nodes, self.open[index])?))).collect();
        options.sort_unstable_by_key(|(index, _)| {
            Reverse(index.map(|index| (self.nodes[self.open[index]].attempt.touched, index)))
        });
        options
    }

    /// Goes on from an attempt that has gained the moment's event. If that is its first, a parent may adopt it;
    /// `alone` says whether it may also go without.
    fn grow(&mut self, mut draft: Draft, index: Option<usize>, node: NodeId, alone: bool) {
        let scene = self.scene;
        draft.set(self.open, index, node, self.nodes);
        let (attempt, level) = (&self.nodes[node].attempt, self.nodes[node].level);
        let task = attempt.task;
        if attempt.id().is_some_and(|id| id.first < scene.moment.position) {
            draft.tell_ancestors(self.open, node, News::Grew, self.nodes, scene);
        } else if scene.grammar.parent_level(task) > 0 {
            let adopt = |nodes: &mut Nodes, parent| {
                (nodes[parent].level > level).then(|| nodes.tell(parent, News::Began, node, scene))?
            };
            let mut parents = self.willing(&draft, adopt);
            for &parent in scene.grammar.begun_by_task(task) {
                if !self.nodes.searches(parent, scene.grammar) {
                    continue;
                }
                let blank = self.nodes.blank(parent, scene);
                parents.extend(adopt(self.nodes, blank).map(|parent| (None, parent)));
            }
            parents.iter().for_each(|&(index, parent)| self.grow(draft.clone(), index, parent, true));
        }
        if alone {
            self.finish(draft);
        }
    }

    /// Shows the event to the attempts that it is not within.
    fn finish(&mut self, mut draft: Draft) {
        let outside: List<usize> = self.watchers.iter().copied().filter(|&index| !draft.has_edited(index)).collect();
        for &index in &outside {
            if let Some(node) = self.nodes.see(draft.get(self.open, index), self.scene) {
                draft.change(self.open, index, node, self.nodes, self.scene);
            }
        }
        self.openings.observing.iter().for_each(|&node| draft.set(self.open, None, node, self.nodes));
        (self.emit)(draft, self.taker);
    }
}
