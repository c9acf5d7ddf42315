//! The attempts that the hypotheses share. Each is stepped once an event, however many hypotheses hold it.

use std::cmp::Reverse;
use std::ops::Index;

use behaviorc_grammar::{Grammar, Linking, TaskId};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::foresight::Foresight;
use super::node::Node;
use super::score::{Score, Standing};
use crate::attempt::Attempt;
use crate::list::{List, recycled};
use crate::model::MOST_MEMBERS;
use crate::moment::{Scene, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct NodeId(u32);

recycled!(NodeId);

impl NodeId {
    pub(crate) fn numbered(number: u32) -> Self {
        Self(number)
    }

    pub(crate) fn number(self) -> u32 {
        self.0
    }
}

/// What a stage searches.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Scope {
    /// Its own level and all above, by every move.
    Thorough,
    /// The same, without the moves that cannot or are unlikely to do better than another. A parent that links by late
    /// values could only guess here, and is left to its own stage.
    Lean,
    /// Its own level, scored by weights.
    Weighted,
}

/// An arena of nodes, with what has become of each at the present moment.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Nodes {
    pub level: usize,
    nodes: Vec<Node>,
    /// For each node and [`Change`]: the moment at which it was last worked out, and the result.
    memos: Vec<[(usize, Option<NodeId>); 4]>,
    /// The same for changes that come of a sub-task, by parent and sub-task.
    #[serde(skip)]
    pair_memos: FxHashMap<(NodeId, NodeId, News), Option<NodeId>>,
    /// The attempts that have yet to take a first step, at the present moment.
    #[serde(skip)]
    blanks: FxHashMap<TaskId, NodeId>,
    moment: usize,
    /// No open attempt started before this position.
    oldest: usize,
    pub scope: Scope,
    /// For each task, whether a parent of it is searched for.
    sought: Vec<bool>,
    /// In a lean stage with a task that cannot link its sub-tasks at once.
    pub foresight: Option<Foresight>,
    free: Vec<NodeId>,
    sweep_at: usize,
}

#[derive(Clone, Copy)]
enum Change {
    Expire,
    Take,
    See,
    EndOfChild,
}

/// What a parent learns of a sub-task.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum News {
    /// It has just begun, and could be adopted.
    Began,
    /// The moment's event is within it.
    Grew,
    /// It has changed without an event of its own.
    Changed,
}

const FEWEST_TO_SWEEP: usize = 32;

impl Nodes {
    pub(crate) fn new(level: usize, scope: Scope, grammar: &Grammar) -> Self {
        let (nodes, memos, pair_memos, blanks, moment, oldest, sought, foresight, free) = Default::default();
        let sweep_at = FEWEST_TO_SWEEP;
        let mut new =
            Self { level, nodes, memos, pair_memos, blanks, moment, oldest, scope, sought, foresight, free, sweep_at };
        let tasks = || (0..).map(TaskId).zip(grammar.tasks());
        let mut sought = vec![false; grammar.tasks().len()];
        for (_, parent) in tasks().filter(|&(id, _)| new.searches(id, grammar)) {
            parent.sub_tasks().for_each(|child| sought[child.0 as usize] = true);
        }
        let looks_ahead = scope == Scope::Lean
            && tasks().any(|(id, task)| task.level == level && grammar.linking(id) != Linking::AtOnce);
        (new.sought, new.foresight) = (sought, looks_ahead.then(Foresight::default));
        new
    }

    /// Moves on to the moment at `position`, and says whether to [expire](Self::expire) the `open` nodes.
    pub(crate) fn begin_moment(
        &mut self,
        position: usize,
        max_span: usize,
        open: impl Iterator<Item = NodeId>,
        grammar: &Grammar,
    ) -> bool {
        self.moment += 1;
        self.pair_memos.clear();
        self.blanks.clear();
        // An attempt gains at most one member at each position.
        let is_young = |oldest: usize| position - oldest < max_span.min(MOST_MEMBERS);
        if !is_young(self.oldest) {
            self.oldest = open.filter_map(|id| self[id].attempt.id()).fold(position, |oldest, id| oldest.min(id.first));
        }
        grammar.is_timed() || !is_young(self.oldest)
    }

    /// Whether this stage searches for `task`.
    pub(crate) fn searches(&self, task: TaskId, grammar: &Grammar) -> bool {
        let level = grammar.task(task).level;
        match self.scope {
            Scope::Thorough => level >= self.level,
            Scope::Lean => level == self.level || level > self.level && grammar.linking(task) != Linking::ByLateValues,
            Scope::Weighted => level == self.level,
        }
    }

    /// Whether it searches for a parent of `task`.
    pub(crate) fn is_sought(&self, task: TaskId) -> bool {
        self.sought[task.0 as usize]
    }

    pub(crate) fn blank(&mut self, task: TaskId, scene: Scene) -> NodeId {
        let blank =
            self.blanks.get(&task).copied().unwrap_or_else(|| self.add(Attempt::new(task, scene), None, scene.grammar));
        self.blanks.insert(task, blank);
        blank
    }

    #[inline]
    pub(crate) fn expire(&mut self, id: NodeId, max_span: usize, scene: Scene) -> Option<NodeId> {
        let (Node { attempt, over, .. }, Scene { grammar, moment, .. }) = (&self[id], scene);
        let is_old = attempt.id().is_some_and(|id| moment.position - id.first > max_span);
        if !over && (is_old || attempt.taken.members > MOST_MEMBERS) {
            return self.once(id, Change::Expire, |nodes| {
                let (before, evicted) = (nodes[id].standing, nodes.evict(id, grammar));
                if !is_old {
                    nodes.nodes[evicted.0 as usize].standing.outgrow(&before);
                }
                Some(evicted)
            });
        }
        self[id].any(|attempt| grammar.task(attempt.task).is_timed()).then_some(())?;
        let expire = |attempt: &Attempt| attempt.expire(grammar, scene.time(), moment.position);
        self.once(id, Change::Expire, |nodes| nodes.change(id, expire, Attempt::clone, grammar))
    }

    #[inline]
    pub(crate) fn take(&mut self, id: NodeId, scene: Scene) -> Option<NodeId> {
        self.once(id, Change::Take, |nodes| {
            nodes[id].any(|attempt| attempt.may_take(scene)).then_some(())?;
            nodes.change(id, |attempt| attempt.take(scene), Attempt::ended, scene.grammar)
        })
    }

    #[inline]
    pub(crate) fn see(&mut self, id: NodeId, scene: Scene) -> Option<NodeId> {
        self.once(id, Change::See, |nodes| {
            let may_notice = nodes[id].any(|attempt| attempt.may_notice(scene));
            let see = |attempt: &Attempt| attempt.see(scene);
            let seen = may_notice.then(|| nodes.change(id, see, Attempt::clone, scene.grammar)).flatten();
            if seen.is_some() || !nodes.has_lost_support(id, scene) {
                return seen;
            }
            nodes.change(id, |attempt| Some(attempt.clone()), Attempt::clone, scene.grammar)
        })
    }

    /// Whether the node counted on the sub-task that the moment offers, and has no other in sight.
    fn has_lost_support(&mut self, id: NodeId, scene: Scene) -> bool {
        let is_supported = |foresight: &Foresight, attempt: &Attempt| {
            attempt.threads().iter().any(|thread| foresight.supports(thread, scene.grammar.task(attempt.task)))
        };
        self[id].supported == Some(true)
            && self.take(id, scene).is_some()
            && self.foresight.as_ref().is_some_and(|sight| !self[id].any(|one| is_supported(sight, one)))
    }

    /// What becomes of the attempt that holds the moment's root, at a later event of that root.
    pub(crate) fn within_child(&mut self, id: NodeId, scene: Scene) -> NodeId {
        let pass = |attempt: &Attempt| {
            let ending = scene
                .moment
                .root
                .as_ref()
                .filter(|root| root.extent.last == scene.moment.position && attempt.holds(root.id));
            Some(ending.map_or_else(|| attempt.clone(), |root| attempt.end_of(root, scene)))
        };
        self.once(id, Change::EndOfChild, |nodes| nodes.change(id, pass, Attempt::clone, scene.grammar)).unwrap_or(id)
    }

    /// Applies `step` to a node's attempts. If it changes any, `otherwise` is applied to those that it does not.
    #[inline(never)]
    fn change(
        &mut self,
        id: NodeId,
        step: impl Fn(&Attempt) -> Option<Attempt>,
        otherwise: fn(&Attempt) -> Attempt,
        grammar: &Grammar,
    ) -> Option<NodeId> {
        let node = &self[id];
        if node.rivals.is_empty() {
            return Some(self.add(step(&node.attempt)?, Some(id), grammar));
        }
        let mut stepped: List<_> = node.attempts().map(step).collect();
        stepped.iter().any(Option::is_some).then_some(())?;
        let attempts = node
            .attempts()
            .zip(stepped.drain(..))
            .map(|(attempt, stepped)| stepped.unwrap_or_else(|| otherwise(attempt)))
            .collect();
        self.add_rivals(attempts, Some(id), grammar)
    }

    /// What becomes of `parent` on the `news` of `child`. `None` if it cannot adopt it.
    pub(crate) fn tell(&mut self, parent: NodeId, news: News, child: NodeId, scene: Scene) -> Option<NodeId> {
        if let Some(&known) = self.pair_memos.get(&(parent, child, news)) {
            return known;
        }
        let (attempt, Node { attempt: sub_task, gain, .. }) = (&self[parent].attempt, &self[child]);
        let next = match news {
            News::Began => attempt.adopt(sub_task, scene),
            News::Grew => Some(attempt.hear(sub_task, Some(*gain), scene)),
            News::Changed => Some(attempt.hear(sub_task, None, scene)),
        };
        let next = next.map(|next| self.add(next, Some(parent), scene.grammar));
        self.pair_memos.insert((parent, child, news), next);
        next
    }

    /// A node that stands for an attempt at `task` which there was no room to open.
    pub(crate) fn turn_away(&mut self, task: TaskId, scene: Scene) -> NodeId {
        let blank = self.blank(task, scene);
        self.evict(blank, scene.grammar)
    }

    pub(crate) fn evict(&mut self, id: NodeId, grammar: &Grammar) -> NodeId {
        let evicted = self.change(id, |attempt| Some(attempt.ended()), Attempt::clone, grammar).unwrap_or(id);
        self.nodes[evicted.0 as usize].evicted = true;
        evicted
    }

    #[inline]
    fn once(&mut self, id: NodeId, change: Change, work: impl FnOnce(&mut Self) -> Option<NodeId>) -> Option<NodeId> {
        let (moment, known) = self.memos[id.0 as usize][change as usize];
        if moment == self.moment {
            return known;
        }
        let next = work(self);
        self.memos[id.0 as usize][change as usize] = (self.moment, next);
        next
    }

    /// Adds `attempt`, which is new or else what `before` has become.
    pub(crate) fn add(&mut self, attempt: Attempt, before: Option<NodeId>, grammar: &Grammar) -> NodeId {
        self.insert(attempt, List::new(), before, grammar)
    }

    /// Adds `attempts`, if there are any, as one node. The first that can go on speaks for it.
    pub(crate) fn add_rivals(
        &mut self,
        mut attempts: List<Attempt>,
        before: Option<NodeId>,
        grammar: &Grammar,
    ) -> Option<NodeId> {
        attempts.sort_unstable_by_key(|attempt| (attempt.is_over(), Reverse(attempt.taken.members), attempt.task));
        let mut attempts = attempts.drain(..);
        let first = attempts.next()?;
        Some(self.insert(
            first,
            attempts.filter(|rival| !rival.is_over() || rival.kept.is_some()).collect(),
            before,
            grammar,
        ))
    }

    fn insert(&mut self, attempt: Attempt, rivals: List<Attempt>, before: Option<NodeId>, grammar: &Grammar) -> NodeId {
        let had = before.map_or(Tally::default(), |before| self[before].attempt.taken.tally);
        let gain = Tally(std::array::from_fn(|depth| attempt.taken.tally.0[depth].saturating_sub(had.0[depth])));
        let (level, over) = (grammar.task(attempt.task).level, attempt.is_over());
        let mut node =
            Node { attempt, rivals, level, over, evicted: false, supported: None, standing: Standing::default(), gain };
        self.look_ahead(&mut node, grammar);
        if self.scope != Scope::Weighted {
            let is_sought = self.is_sought(node.attempt.task);
            node.standing = node.appraise(self.level, is_sought, self.scope == Scope::Lean, grammar);
        }
        if let Some(id) = self.free.pop() {
            self.nodes[id.0 as usize] = node;
            self.memos[id.0 as usize] = Default::default();
            return id;
        }
        self.nodes.push(node);
        self.memos.push(Default::default());
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Drops the node's threads that nothing in sight could finish, unless that is all of them.
    fn look_ahead(&self, node: &mut Node, grammar: &Grammar) {
        let Some(foresight) = &self.foresight else { return };
        if node.level == self.level && !node.any(|attempt| grammar.linking(attempt.task) == Linking::AtOnce) {
            let attempts = std::iter::once(&mut node.attempt).chain(&mut node.rivals);
            node.supported = Some(attempts.fold(false, |any, attempt| {
                let task = grammar.task(attempt.task);
                any | attempt.narrow(|thread| foresight.supports(thread, task))
            }));
        }
    }

    /// The score of a hypothesis with these open attempts and this `hope`, if the session ends here.
    pub(crate) fn final_score(&self, open: &[NodeId], hope: Score) -> Score {
        open.iter().fold(hope, |score, &id| {
            score - self[id].standing.hope + self[id].worth(self.level, self.scope == Scope::Lean)
        })
    }

    /// Frees every node but those `in_use`, once enough have been made for that to be worth the time.
    pub(crate) fn sweep(&mut self, in_use: impl Iterator<Item = NodeId>) {
        if self.nodes.len() - self.free.len() < self.sweep_at {
            return;
        }
        let mut used = std::iter::repeat_n(false, self.nodes.len()).collect::<List<_>>();
        in_use.for_each(|id| used[id.0 as usize] = true);
        self.free.clear();
        self.free.extend((0..).map(NodeId).zip(&used).filter_map(|(id, used)| (!used).then_some(id)));
        self.sweep_at = FEWEST_TO_SWEEP.max(2 * (self.nodes.len() - self.free.len()));
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}
