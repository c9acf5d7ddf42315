//! The attempts that the hypotheses share. Each is stepped once an event, however many hypotheses hold it.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::ops::Index;

use behaviorc_grammar::{Grammar, TaskId};
use rustc_hash::{FxHashMap, FxHasher};
use serde::{Deserialize, Serialize};

use super::score::{Score, Standing, credit};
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

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Node {
    pub attempt: Attempt,
    /// Attempts at other tasks that began with the same event. While no parent cares which task an instance is, they
    /// go along together, and the events decide: a hypothesis for each would multiply with every such instance.
    rivals: List<Attempt>,
    pub level: usize,
    pub over: bool,
    /// Whether it was closed early, to bound memory.
    pub evicted: bool,
    pub standing: Standing,
    /// What it gained in the step that made it, which its ancestors gain too.
    gain: Tally,
}

impl Node {
    fn attempts(&self) -> impl Iterator<Item = &Attempt> {
        std::iter::once(&self.attempt).chain(&self.rivals)
    }

    /// The attempt that keeps the most, or of those that tie, the one at the earliest rule.
    pub(crate) fn best(&self) -> &Attempt {
        self.attempts().min_by_key(|attempt| (Reverse(attempt.kept_members()), attempt.task)).unwrap_or(&self.attempt)
    }
}

/// An arena of nodes, with what has become of each at the present moment.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Nodes {
    level: usize,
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
    /// Whether the search has pruned anything, and so is no longer exact.
    pub pruned: bool,
    /// Whether the levels above are searched along with this one.
    guided: bool,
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

const FEWEST_TO_SWEEP: usize = 128;

impl Nodes {
    pub(crate) fn new(level: usize) -> Self {
        let (nodes, memos, pair_memos, blanks, free) = Default::default();
        Self {
            level,
            nodes,
            memos,
            pair_memos,
            blanks,
            moment: 0,
            pruned: false,
            guided: true,
            free,
            sweep_at: FEWEST_TO_SWEEP,
        }
    }

    /// An arena for the attempts of one level only, which are scored by weights.
    pub(crate) fn alone(level: usize) -> Self {
        Self { guided: false, ..Self::new(level) }
    }

    pub(crate) fn begin_moment(&mut self) {
        self.moment += 1;
        self.pair_memos.clear();
        self.blanks.clear();
    }

    /// Whether this stage searches for `task`. A parent that links late can only guess at its sub-tasks here, so
    /// once exactness is lost anyway, it is left to its own stage: its guesses would crowd out real alternatives.
    pub(crate) fn searches(&self, task: TaskId, grammar: &Grammar) -> bool {
        let level = grammar.task(task).level;
        level == self.level || level > self.level && self.guided && !(self.pruned && grammar.links_late(task))
    }

    /// Whether it may share a node with rivals. Weights tell tasks apart from the first step, so under them it may not.
    pub(crate) fn is_open_to_rivals(&self, id: NodeId) -> bool {
        self.guided && self[id].level == self.level
    }

    pub(crate) fn blank(&mut self, task: TaskId, scene: Scene) -> NodeId {
        let blank =
            self.blanks.get(&task).copied().unwrap_or_else(|| self.add(Attempt::new(task, scene), None, scene.grammar));
        self.blanks.insert(task, blank);
        blank
    }

    pub(crate) fn expire(&mut self, id: NodeId, max_span: usize, scene: Scene) -> Option<NodeId> {
        self.once(id, Change::Expire, |nodes| {
            let Node { attempt, over, .. } = &nodes[id];
            let position = scene.moment.position;
            if !over && !nodes.searches(attempt.task, scene.grammar) {
                return Some(nodes.add(Attempt::from_states(attempt.task, &[], scene), None, scene.grammar));
            }
            let is_old = attempt.id().is_some_and(|id| position - id.first > max_span);
            if !over && (is_old || attempt.taken.members > MOST_MEMBERS) {
                return Some(nodes.evict(id, scene.grammar));
            }
            nodes.change(
                id,
                |attempt| attempt.expire(scene.grammar, scene.time(), position),
                Attempt::clone,
                scene.grammar,
            )
        })
    }

    pub(crate) fn take(&mut self, id: NodeId, scene: Scene) -> Option<NodeId> {
        self.once(id, Change::Take, |nodes| {
            nodes.change(id, |attempt| attempt.take(scene), Attempt::ended, scene.grammar)
        })
    }

    pub(crate) fn see(&mut self, id: NodeId, scene: Scene) -> Option<NodeId> {
        self.once(id, Change::See, |nodes| {
            nodes.change(id, |attempt| attempt.see(scene), Attempt::clone, scene.grammar)
        })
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
        let mut node = Node { attempt, rivals, level, over, evicted: false, standing: Standing::default(), gain };
        if self.guided {
            node.standing = self.standing(&node, grammar);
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

    fn standing(&self, node: &Node, grammar: &Grammar) -> Standing {
        let Attempt { taken, task, .. } = &node.attempt;
        let kept = node.best().kept.as_ref().map_or(Tally::default(), |kept| kept.tally);
        if node.over {
            return Standing { hope: self.worth(node), credit: credit(kept, kept), future: 0, own_future: 0 };
        }
        let mut hasher = FxHasher::default();
        node.attempts()
            .filter(|attempt| !attempt.is_over())
            .for_each(|attempt| attempt.hash_future(grammar.task(attempt.task), &mut hasher));
        let own_future = if node.level == self.level { scramble(hasher.finish()) } else { 0 };
        // A parent knows its sub-task by its id.
        node.attempt.id().filter(|_| grammar.parent_level(*task) > 0).hash(&mut hasher);
        let hope = Score::of(node.attempt.id().map(|_| taken), taken.members);
        Standing { hope, credit: credit(taken.tally, kept), future: scramble(hasher.finish()), own_future }
    }

    /// What a node scores if it goes no further. A parent above this stage's level cannot go back to what it had
    /// kept, since its sub-tasks may have changed since; the hypothesis in which it stopped there stands for that.
    fn worth(&self, node: &Node) -> Score {
        let Attempt { taken, finished, .. } = &node.attempt;
        Score::of(node.best().kept.as_ref().filter(|_| node.level == self.level || *finished), taken.members)
    }

    /// The score of a hypothesis with these open attempts and this `hope`, if the session ends here.
    pub(crate) fn final_score(&self, open: &[NodeId], hope: Score) -> Score {
        open.iter().fold(hope, |score, &id| score - self[id].standing.hope + self.worth(&self[id]))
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

/// SplitMix64's finalizer. Digests are summed, so each bit must depend on every other.
fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
