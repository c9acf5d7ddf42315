//! The moves open to one hypothesis at one moment, in the order in which ties are broken: the most recently active
//! attempt, then a new one by the order of the rules, then none.

use std::cmp::Reverse;

use behaviorc_grammar::TaskId;

use super::beam::Hypothesis;
use super::draft::Draft;
use super::nodes::{News, NodeId, Nodes, Scope};
use crate::attempt::Attempt;
use crate::list::{List, recycled};
use crate::moment::{InstanceId, Member, Scene};

/// What a moment opens up, which is the same for every hypothesis.
pub(super) struct Openings {
    /// The attempts that begin by taking what it offers.
    pub taking: List<NodeId>,
    /// Those of the stage's own level again, as one node of rivals, for when no parent adopts them.
    rivals: Option<NodeId>,
    /// Those that start by observing its event. That is no choice: every hypothesis gets them all.
    observing: List<NodeId>,
    /// Whether a move is refused if nothing in sight could finish its attempt.
    is_strict: bool,
    max_open: usize,
}

impl Openings {
    /// `open` are the attempts of all the hypotheses.
    pub(super) fn at(scene: Scene, open: impl Iterator<Item = NodeId>, max_open: usize, nodes: &mut Nodes) -> Self {
        let (grammar, tasks) = (scene.grammar, tasks_begun(scene, nodes));
        let mut begin = |first_step: &dyn Fn(TaskId) -> Option<Attempt>| {
            tasks.iter().filter_map(|&task| first_step(task)).map(|attempt| nodes.add(attempt, None, grammar)).collect()
        };
        let mut taking: List<NodeId> = begin(&|task| Attempt::new(task, scene).take(scene));
        let observing = begin(&|task| Attempt::observing(task, scene));
        let is_strict = nodes.foresight.as_ref().map(|foresight| foresight.is_complete).is_some_and(|is_complete| {
            let is_supported = |nodes: &Nodes, node: NodeId| nodes[node].supported == Some(true);
            is_complete
                || taking.iter().any(|&node| is_supported(nodes, node))
                || open.into_iter().any(|node| nodes.take(node, scene).is_some_and(|next| is_supported(nodes, next)))
        });
        taking.retain(|&node| !is_strict || nodes[node].supported != Some(false));
        let own = || taking.iter().map(|&node| &nodes[node]).filter(|node| node.level == nodes.level);
        let rivals = own().nth(1).map(|_| own().map(|node| node.attempt.clone()).collect());
        let rivals = rivals.and_then(|rivals| nodes.add_rivals(rivals, None, grammar));
        Self { taking, rivals, observing, is_strict, max_open }
    }
}

/// The tasks that the stage searches for, and that the moment may begin, in order.
pub(crate) fn tasks_begun(scene: Scene, nodes: &Nodes) -> List<TaskId> {
    let Scene { grammar, moment, .. } = scene;
    let by_filters = moment.filters.iter().flat_map(|&filter| grammar.begun_by_filter(filter));
    let by_child = match moment.offer() {
        Some(Member::Child(child)) => grammar.begun_by_task(child.task),
        _ => &[],
    };
    let mut tasks: List<TaskId> =
        by_filters.chain(by_child).copied().filter(|&task| nodes.searches(task, grammar)).collect();
    tasks.sort_unstable();
    tasks.dedup();
    tasks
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
    let mut watchers = List::new();
    for (index, &node) in open.iter().enumerate() {
        nodes.see(node, scene).into_iter().for_each(|_| watchers.push(index));
    }
    let mut moves = Moves { open, openings, watchers, taker: None, nodes, scene, emit };
    let mut unowned = Draft::of(hypothesis);
    if scene.moment.offer().is_some() {
        let take = |nodes: &mut Nodes, node| {
            nodes.take(node, scene).filter(|&next| !openings.is_strict || nodes[next].supported != Some(false))
        };
        let existing = moves.willing(&unowned, take);
        let mut rivals = openings.rivals;
        for (index, node) in existing.iter().copied().chain(openings.taking.iter().map(|&node| (None, node))) {
            moves.taker = moves.nodes[node].attempt.id();
            let has_rivals =
                index.is_none() && openings.rivals.is_some() && moves.nodes[node].level == moves.nodes.level;
            moves.grow(unowned.clone(), index, node, !has_rivals);
            if let Some(rivals) = rivals.take_if(|_| has_rivals) {
                let mut draft = unowned.clone();
                draft.set(open, None, rivals, moves.nodes);
                moves.finish(draft);
            }
        }
        if moves.nodes.scope == Scope::Lean && moves.outdoes_noise(&existing) {
            return;
        }
        moves.taker = None;
    } else if let Some(root) = &scene.moment.root
        && let Some(index) = open.iter().position(|&node| moves.nodes[node].any(|attempt| attempt.holds(root.id)))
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
        let mut options = Options::new();
        for (index, &node) in self.open.iter().enumerate().filter(|&(index, _)| !draft.has_edited(index)) {
            step(self.nodes, node).into_iter().for_each(|next| options.push((Some(index), next)));
        }
        options.sort_unstable_by_key(|(index, _)| {
            Reverse(index.map(|index| (self.nodes[self.open[index]].attempt.touched, index)))
        });
        options
    }

    /// Whether some move leaves open all that calling the event noise would. `existing` are the attempts that can take it.
    fn outdoes_noise(&mut self, existing: &Options) -> bool {
        // A new attempt need never take another step.
        let can_begin = !self.openings.taking.is_empty() && self.open.len() < self.openings.max_open;
        can_begin
            || existing.iter().filter_map(|&(index, taken)| Some((self.open[index?], taken))).any(|(node, taken)| {
                let seen = self.nodes.see(node, self.scene).unwrap_or(node);
                let (seen, taken) = (&self.nodes[seen], &self.nodes[taken]);
                // A parent would be let down by a sub-task that went on from a finish, and then failed.
                let is_alone = taken.level == self.nodes.level && !self.nodes.is_sought(taken.attempt.task);
                let assured = if is_alone { taken.best().kept_members() } else { 0 };
                let adds_nothing = seen.over || is_alone && seen.standing.own_future == taken.standing.own_future;
                taken.supported == Some(true) || adds_nothing && seen.best().kept_members() <= assured
            })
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
        } else if self.nodes.is_sought(task) {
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
