//! What a node can do next, and how likely each is.
//!
//! Wherever a rule offers a choice, each way is as likely as another, but for the priors of sub-tasks. Taking an event and
//! foretelling the next both choose through here, so the two cannot disagree.

use std::sync::Arc;

use behaviorc_events::Key;
use behaviorc_grammar::{Assumed, Edge, Shortcut, Step};

use super::guide::{rebound, weight};
use super::node::{Child, Node, Record};
use super::odds::{DETOUR, MISSED, Odds};
use crate::context::Context;
use crate::step::{binds_arguments, forget};

/// What a node may become.
#[derive(Clone)]
pub(super) struct Branch {
    pub node: Node,
    pub odds: Odds,
    /// The instances inside it that have closed on the way, sub-tasks first.
    pub closed: Vec<Arc<Record>>,
    /// The digest of the [prelude](super::descent::Descent::preludes) that it has taken in, if it has.
    pub adopted: Option<Key>,
}

/// How far an unfinished sub-task is taken to have got, when its parent goes on without it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaving {
    /// No further than was seen. If the next step must wait for it, there is no such step.
    AsSeen,
    /// To its end, by events that went unreported.
    AsMissed,
}

impl Node {
    /// The odds that its next event is one of `child`'s. Going back to a sub-task is a detour only the first time.
    pub(super) fn odds_of_child(&self, child: &Child, cx: Context) -> Odds {
        match (child.is_passed && child.is_done, child.overlaps) {
            (true, false) => Odds::CERTAIN.departing(DETOUR),
            (true, true) => Odds::CERTAIN.choosing(1.0 / (1.0 + self.choices(cx))),
            (false, _) => Odds::CERTAIN.choosing(1.0 / self.choices(cx)),
        }
    }

    /// The sub-tasks that it is busy with.
    fn current(&self) -> impl Iterator<Item = &Child> {
        self.children.iter().filter(|child| !child.is_passed || !child.is_done)
    }

    /// Whether the step of `edge` is meant to come while `child` goes on. More of a recursion never is.
    fn interleaves(&self, child: &Child, edge: &Edge, cx: Context) -> bool {
        let task = self.task(cx);
        let recurs = |step: u32| match &task.steps[step as usize] {
            Step::Call(call) => task.cycle.is_some() && cx.task(call.task).cycle == task.cycle,
            _ => false,
        };
        let running = (child.step, self.call(child.step, cx));
        cx.guide().task(self.id.task).interleaves(running, edge) && !recurs(child.step) && !recurs(edge.step)
    }

    fn is_free(&self, edge: &Edge, cx: Context) -> bool {
        self.current().all(|child| self.interleaves(child, edge, cx))
    }

    /// The weight of its current sub-tasks, and of the steps that can come beside them all.
    fn choices(&self, cx: Context) -> f64 {
        let free = self.state(cx).plain_edges().filter(|edge| self.is_free(edge, cx));
        self.current().count() as f64 + free.map(|edge| weight(edge, self.task(cx), cx.grammar)).sum::<f64>()
    }

    /// Whether it has an unfinished sub-task that `shortcut` would leave behind.
    pub(super) fn would_leave(&self, shortcut: &Shortcut, cx: Context) -> bool {
        let mut edges = shortcut.over.iter().chain([&shortcut.edge]);
        edges.any(|edge| self.children.iter().any(|child| !child.is_done && !self.interleaves(child, edge, cx)))
    }

    /// It at the far end of `shortcut`, before that step's event is looked at.
    pub(super) fn follow(&self, shortcut: &Shortcut, leaving: Leaving, cx: Context) -> Option<Branch> {
        let (task, budget) = (self.task(cx), self.task(cx).missing.unwrap_or(0));
        let must_wait = |child: &Child| self.waits_for(child, &shortcut.edge, cx) && !child.is_done;
        if self.missed + shortcut.cost > budget || leaving == Leaving::AsSeen && self.children.iter().any(must_wait) {
            return None;
        }
        let mut branch = Branch::new(self.clone(), Odds::CERTAIN);
        branch.node.keep_if_finished(cx);
        for edge in &shortcut.over {
            branch.cross(edge, leaving, cx)?;
            let step = &task.steps[edge.step as usize];
            match (step, cx.guide().length(step)) {
                (Step::Call(call), 0) => branch.odds = branch.odds.choosing(branch.node.chance_of_nothing(call, 0, cx)),
                (Step::End(label), _) => branch.pass_end(*label, cx)?,
                (_, count) => branch.assume(edge.step, count, cx)?,
            }
        }
        branch.cross(&shortcut.edge, leaving, cx)?;
        if branch.odds.weight > 0.0 { Some(branch) } else { None }
    }

    fn waits_for(&self, child: &Child, edge: &Edge, cx: Context) -> bool {
        let call = self.call(child.step, cx);
        let used = match &self.task(cx).steps[edge.step as usize] {
            Step::Take(pattern) | Step::Observe(pattern) => pattern.variables,
            // A variable is bound anew only as the sub-task ends.
            Step::Call(next) => next.variables & rebound(call.joins.iter()),
            Step::End(_) => 0,
        };
        call.awaited_by & edge.marks.then != 0 || call.variables & used != 0
    }

    /// Notes what it stands as, should the step that it is about to take lead nowhere.
    pub(super) fn keep_if_finished(&mut self, cx: Context) {
        if self.is_finished() {
            self.past.kept = Some(Arc::new(self.record(None, cx)));
        }
    }

    /// Ends the sub-task at `place`, as finished.
    pub(super) fn close_child(&mut self, place: usize, closed: &mut Vec<Arc<Record>>, cx: Context) {
        let child = self.children.remove(place);
        let (call, mut node) = (self.call(child.step, cx), Arc::unwrap_or_clone(child.node));
        self.hand_down(call, &mut node, cx);
        let record = node.close(closed, cx);
        binds_arguments(call, &record.arguments, &mut self.thread.values, cx);
    }

    /// Ends it and its sub-tasks, as finished.
    pub(super) fn close(mut self, closed: &mut Vec<Arc<Record>>, cx: Context) -> Arc<Record> {
        while !self.children.is_empty() {
            self.close_child(0, closed, cx);
        }
        let record = Arc::new(self.record(None, cx));
        closed.push(record.clone());
        record
    }
}

impl Branch {
    pub(super) fn new(node: Node, odds: Odds) -> Self {
        Self { node, odds, closed: Vec::new(), adopted: None }
    }

    fn cross(&mut self, edge: &Edge, leaving: Leaving, cx: Context) -> Option<()> {
        let node = &self.node;
        if node.thread.broken & edge.marks.absent != 0 {
            return None;
        }
        let is_beside = node.current().next().is_some() && node.is_free(edge, cx);
        let beside = || weight(edge, node.task(cx), cx.grammar) / node.choices(cx);
        self.odds = self.odds.choosing(if is_beside { beside() } else { node.share(node.state_number(), edge, cx) });
        for place in (0..self.node.children.len()).rev() {
            self.node.children[place].retreat = None;
            self.leave_child(place, edge, leaving, cx)?;
        }
        let thread = &mut self.node.thread;
        (thread.state, thread.broken) = (Some(edge.target), thread.broken & edge.carried);
        forget(&mut thread.values, edge.marks.forget);
        Some(())
    }

    /// A finished sub-task can grow until its parent has taken two steps past it.
    fn leave_child(&mut self, place: usize, edge: &Edge, leaving: Leaving, cx: Context) -> Option<()> {
        let child = &self.node.children[place];
        let must_end = self.node.waits_for(child, edge, cx);
        if !must_end && self.node.interleaves(child, edge, cx) {
            return Some(());
        }
        let (step, is_passed) = (child.step, child.is_passed);
        let ends = if child.is_done {
            self.odds = self.odds.choosing(if is_passed { 1.0 } else { child.node.stop });
            must_end || is_passed
        } else if leaving == Leaving::AsMissed {
            self.assume(step, child.node.remaining(cx).max(1), cx)?;
            true
        } else if must_end {
            return None;
        } else {
            // Each step past a sub-task is a detour, until that shows that it is still going on.
            self.odds = self.odds.departing(if child.overlaps { 1.0 } else { DETOUR });
            false
        };
        self.node.children[place].is_passed = true;
        if ends {
            self.node.close_child(place, &mut self.closed, cx);
        }
        Some(())
    }

    /// Takes `count` events of `step` to have gone unreported.
    fn assume(&mut self, step: u32, count: usize, cx: Context) -> Option<()> {
        let budget = self.node.task(cx).missing.unwrap_or(0);
        self.node.missed = self.node.missed.checked_add(count).filter(|&missed| missed <= budget)?;
        self.node.thread.assumed = self.node.thread.assumed.and(Assumed::of(step), budget)?;
        self.node.past.events += count;
        self.odds = self.odds.departing(MISSED.powi(count as i32));
        Some(())
    }

    fn pass_end(&mut self, label: u32, cx: Context) -> Option<()> {
        let (place, end) = self.node.ending_child(label, self.node.latest_step(), cx)?;
        self.node.past.stepped_at = Some(end);
        self.node.close_child(place, &mut self.closed, cx);
        Some(())
    }
}
