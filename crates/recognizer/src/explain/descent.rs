//! Every way in which a tree can have one event: by a step of one of its open instances, or of new ones below those.

use std::sync::Arc;

use behaviorc_events::{Key, Name};
use behaviorc_grammar::{Call, FilterId, Pattern, Shortcut, Step, TaskId};

use super::choices::{Branch, Leaving};
use super::node::{Child, Node};
use super::odds::{FAINTEST, NEGLIGIBLE, ODDEST, Odds};
use crate::context::Context;
use crate::moment::{Member, Moment, Offer};
use crate::step::ways_to_bind;

/// How many instances a certain tree may try to begin inside their own cycles, for one event. Less likely trees get fewer.
const ALLOWANCE: f64 = 256.0;
/// Such an instance is tried in any case if it is this likely.
const SURE: f64 = 0.05;

/// What is done with an event.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Own,
    /// It is an `&` step.
    See,
}

pub(super) struct Descent<'a> {
    pub moment: &'a Moment,
    pub actor: Option<&'a Name>,
    pub role: Role,
    /// Whether whole sub-tasks, or their ends, may be taken to have gone unreported. Those are no part of a reading.
    pub is_lenient: bool,
    pub cx: Context<'a>,
    /// Whether an instance that was already open has taken the event as a step of its own.
    pub has_stepped: bool,
    /// Whether recursion that was not [negligible](NEGLIGIBLE) has been left untried.
    pub is_cut_short: bool,
    /// The trees that have only seen `&` steps, and that could own the event. A parent meets a sub-task at its first own
    /// event, so it may go on with any instance in one of these in place of a new one.
    preludes: Vec<Arc<Node>>,
    /// No recursion that is less likely is tried.
    floor: f64,
    /// `None` once it has run out.
    allowance: Option<usize>,
}

/// Where a node stands in its tree.
#[derive(Clone, Copy, Default)]
struct Spot {
    /// How many times over a task is inside one of its own cycle, on the way down to it.
    recursion: usize,
    /// How many instances of its cycle would have the same first event, around it.
    nesting: u8,
}

impl<'a> Descent<'a> {
    pub(super) fn new(
        moment: &'a Moment,
        actor: Option<&'a Name>,
        role: Role,
        is_lenient: bool,
        cx: Context<'a>,
    ) -> Self {
        Self {
            moment,
            actor,
            role,
            is_lenient,
            cx,
            has_stepped: false,
            is_cut_short: false,
            preludes: Vec::new(),
            floor: 0.0,
            allowance: None,
        }
    }

    /// What the tree with this `root` may become. `weight` is how likely it is.
    pub(super) fn branches(&mut self, root: &Node, weight: f64) -> Vec<Branch> {
        let allowance = (ALLOWANCE * weight.sqrt()) as usize;
        if let Some(all) = self.try_down_to(FAINTEST, allowance.min(64), root) {
            return all;
        }
        // Recursion at a rule's start can branch without end, so it is followed as far down the odds as there is room for.
        let (mut floor, mut branches) = (SURE, self.try_down_to(SURE, usize::MAX, root).unwrap_or_default());
        while floor > FAINTEST
            && let Some(more) = self.try_down_to(floor / 16.0, allowance, root)
        {
            (floor, branches) = (floor / 16.0, more);
        }
        self.is_cut_short |= floor * weight > NEGLIGIBLE;
        branches
    }

    /// The same, where it may take in one of these [`preludes`](Self::preludes).
    pub(super) fn branches_with(&mut self, root: &Node, weight: f64, preludes: &[Arc<Node>]) -> Vec<Branch> {
        self.preludes.extend(preludes.iter().filter(|prelude| prelude.digest != root.digest).cloned());
        let branches = self.branches(root, weight);
        self.preludes.clear();
        branches
    }

    /// `None` if that takes more than `allowance`.
    fn try_down_to(&mut self, floor: f64, allowance: usize, root: &Node) -> Option<Vec<Branch>> {
        (self.floor, self.allowance) = (floor, Some(allowance));
        let branches = self.descend(root, Spot::default(), Odds::CERTAIN);
        self.allowance.map(|_| branches)
    }

    /// The trees of `task` that begin with the event. `weight` is how likely such a tree is.
    pub(super) fn beginnings(&mut self, task: TaskId, weight: f64) -> Vec<Branch> {
        let mut branches = Vec::new();
        if self.cx.guide().may_begin(task, self.moment) {
            let ways = Node::ways_to_begin(task, self.moment.stamp, self.cx);
            for way in &ways {
                let choose = |branch: Branch| Branch { odds: branch.odds.choosing(1.0 / ways.len() as f64), ..branch };
                branches.extend(self.branches(way, weight / ways.len() as f64).into_iter().map(choose));
            }
        }
        branches
    }

    /// `odds` are those of coming this far, and are part of each branch's.
    fn descend(&mut self, node: &Node, spot: Spot, odds: Odds) -> Vec<Branch> {
        let (cx, mut branches) = (self.cx, Vec::new());
        if self.allowance.is_none() || odds.plainness < ODDEST {
            return branches;
        }
        cx.host.add_work(1);
        for (place, child) in node.children.iter().enumerate() {
            if !self.may_concern(&child.node) {
                continue;
            }
            let (call, mut own) = (node.call(child.step, cx), Node::clone(&child.node));
            if !node.hand_down(call, &mut own, cx) {
                continue;
            }
            let below = self.below(node, spot, call);
            for inner in self.descend(&own, below, odds.and(node.odds_of_child(child, cx))) {
                let mut parent = Branch::new(node.clone(), odds);
                parent.node.keep_if_finished(cx);
                branches.extend(self.ascend(parent, spot, place, inner));
            }
        }
        // An event that an instance only sees cancels it before it can be an `&` step.
        let is_watching = self.role == Role::See && !cx.plan.only_watches && node.past.events > 0;
        if !node.is_within_gap(self.moment.time(), cx)
            || is_watching && node.thread.is_cancelled(node.task(cx), self.moment, cx)
        {
            return branches;
        }
        for shortcut in node.guide(cx).moves.iter().filter(|shortcut| self.may_fit(node, shortcut)).collect::<Vec<_>>()
        {
            let may_assume =
                self.is_lenient && node.missed < node.task(cx).missing.unwrap_or(0) && node.would_leave(shortcut, cx);
            for leaving in [Leaving::AsSeen, Leaving::AsMissed].into_iter().take(1 + usize::from(may_assume)) {
                let Some(mut branch) = node.follow(shortcut, leaving, cx) else { continue };
                branch.odds = branch.odds.and(odds);
                match &node.task(cx).steps[shortcut.edge.step as usize] {
                    Step::Take(pattern) | Step::Observe(pattern) => self.take(branch, spot, pattern, &mut branches),
                    Step::Call(call) => {
                        let retreat = if shortcut.over.is_empty() { Some(node.state_number()) } else { None };
                        self.enter(&branch, spot, (shortcut.edge.step, call), retreat, &mut branches);
                    }
                    Step::End(_) => {}
                }
            }
        }
        branches
    }

    pub(super) fn may_concern(&self, node: &Node) -> bool {
        node.guide(self.cx).moves.iter().any(|shortcut| self.may_fit(node, shortcut))
            || node.children.iter().any(|child| self.may_concern(&child.node))
    }

    /// A quick test, by filters alone.
    fn may_fit(&self, node: &Node, shortcut: &Shortcut) -> bool {
        let (cx, steps) = (self.cx, &node.task(self.cx).steps);
        let passes = self.moment.passes(FilterId(shortcut.edge.trigger));
        let fits = match (&steps[shortcut.edge.step as usize], self.role) {
            (Step::Call(call), Role::Own) => cx.guide().may_begin(call.task, self.moment) || !self.preludes.is_empty(),
            // What an `&` step begins is a tree of its own, until a parent takes it in.
            (Step::Call(call), Role::See) => node.past.events == 0 && cx.guide().may_begin(call.task, self.moment),
            (Step::Take(_), role) => passes && (role == Role::See) == cx.plan.only_watches,
            // An instance does not see the events that it has itself.
            (Step::Observe(_), Role::See) => passes && node.past.owned_at != Some(self.moment.position()),
            _ => false,
        };
        let is_assumed_task = |step: &Step| matches!(step, Step::Call(_)) && cx.guide().length(step) > 0;
        fits && (self.is_lenient || !shortcut.over.iter().any(|edge| is_assumed_task(&steps[edge.step as usize])))
    }

    fn take(&mut self, branch: Branch, spot: Spot, pattern: &Pattern, branches: &mut Vec<Branch>) {
        let ways = ways_to_bind(pattern, &branch.node.thread.values, self.moment, self.cx);
        for (values, mut branch) in ways.iter().zip(std::iter::repeat_n(branch, ways.len())) {
            let was_open = branch.node.past.events > branch.node.missed;
            branch.node.thread.values.clone_from(values);
            let chance = branch.node.choose_objects(pattern, self.moment, self.cx);
            branch.odds = branch.odds.choosing(chance / ways.len() as f64);
            let member = Member { position: self.moment.position(), task: None };
            if chance > 0.0 && self.note(&mut branch.node, spot, Some(member)) {
                branch.node.review(self.cx);
                self.has_stepped |= was_open;
                branches.push(branch);
            }
        }
    }

    /// Begins the sub-task of `call`, which is `parent`'s `step`, with the event.
    fn enter(
        &mut self,
        parent: &Branch,
        spot: Spot,
        (step, call): (u32, &Call),
        retreat: Option<u32>,
        branches: &mut Vec<Branch>,
    ) {
        let below = self.below(&parent.node, spot, call);
        if below.recursion >= self.cx.settings.depth {
            return;
        }
        // What is inside a new instance of its own cycle is what there is no end to.
        if below.recursion > 0 && parent.node.past.events == parent.node.missed {
            if parent.odds.weight < self.floor {
                return;
            }
            self.allowance = self.allowance.and_then(|left| left.checked_sub(1));
        }
        let ways = parent.node.ways_to_call(call, self.moment.stamp, self.cx);
        let odds = parent.odds.choosing(1.0 / ways.len() as f64);
        let mut ways: Vec<(Node, Option<Key>)> = ways.into_iter().map(|way| (way, None)).collect();
        for prelude in &self.preludes {
            prelude.each(&mut |node| {
                if node.id.task == call.task {
                    let mut way = node.clone();
                    if parent.node.hand_down(call, &mut way, self.cx) {
                        ways.push((way, Some(prelude.digest)));
                    }
                }
            });
        }
        for (way, adopted) in ways {
            let inners = self.descend(&way, below, odds);
            let node = if inners.is_empty() { continue } else { Arc::new(way) };
            for inner in inners {
                let mut parent = Branch { adopted, ..parent.clone() };
                // In order of step, so that the order in which they began does not tell equal futures apart.
                let place = parent.node.children.partition_point(|child| child.step <= step);
                let child =
                    Child { step, node: node.clone(), is_done: false, is_passed: false, overlaps: false, retreat };
                parent.node.children.insert(place, child);
                branches.extend(self.ascend(parent, spot, place, inner));
            }
        }
    }

    /// `parent`, once its sub-task at `place` has become `inner`.
    fn ascend(&self, mut parent: Branch, spot: Spot, place: usize, mut inner: Branch) -> Option<Branch> {
        let (cx, node) = (self.cx, &mut parent.node);
        let call = node.call(node.children[place].step, cx);
        let is_new = node.children[place].node.past.members.is_empty();
        let member =
            if is_new { Some(Member { position: inner.node.id.first, task: Some(inner.node.id.task) }) } else { None };
        if !node.take_up(call, &inner.node, cx) || !self.note(node, spot, member) {
            return None;
        }
        let (is_done, is_over) =
            (inner.node.is_finished() && node.accepts(call, &inner.node, cx), inner.node.is_over(cx));
        if is_over && !is_done {
            return None;
        }
        let child = &mut node.children[place];
        (child.node, child.is_done, child.overlaps) = (Arc::new(inner.node), is_done, child.is_passed);
        parent.closed.append(&mut inner.closed);
        if is_over && call.label.is_none() {
            node.close_child(place, &mut parent.closed, cx);
        }
        node.review(cx);
        Some(Branch { odds: inner.odds, adopted: parent.adopted.or(inner.adopted), ..parent })
    }

    /// Adds the event to the past of `node`, as part of `member` if that is new. False if its `where` cannot have it.
    fn note(&self, node: &mut Node, spot: Spot, member: Option<Member>) -> bool {
        let (moment, past) = (self.moment, &mut node.past);
        (past.last, past.events) = (moment.stamp, past.events + 1);
        if member.is_some_and(|member| member.task.is_none()) {
            past.stepped_at = Some(moment.position());
        }
        if self.role == Role::See && !self.cx.plan.only_watches {
            return true;
        }
        if past.members.is_empty() {
            (node.id.first, node.id.task) = (moment.position(), node.id.task.nested(spot.nesting));
        }
        (past.owned_at, past.actor) = (Some(moment.position()), self.actor.cloned());
        if let Some(member) = member {
            past.members.push(member);
        }
        let offer = Offer { moment, task: member.and_then(|member| Some(member.task?.nested(0))) };
        let measures = self.cx.task(node.id.task).measures();
        node.totals.as_mut().is_none_or(|totals| totals.add(offer, measures, self.cx)) && node.may_meet_proviso(self.cx)
    }

    /// Where the sub-task of `call` stands.
    fn below(&self, parent: &Node, spot: Spot, call: &Call) -> Spot {
        let cycle = parent.task(self.cx).cycle;
        if cycle.is_none() || cycle != self.cx.task(call.task).cycle {
            return Spot::default();
        }
        let nesting = if parent.past.members.is_empty() { spot.nesting.saturating_add(1) } else { 0 };
        Spot { recursion: spot.recursion + 1, nesting }
    }
}
