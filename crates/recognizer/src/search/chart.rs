//! The chart: every way in which any instance could run through a part, with ways that have the same future merged.
//!
//! A *node* is an attempt, and an *edge* is a step from one to another at some *row*, which is a moment of the part.
//! An instance may skip what it could take, so a node stays live after an edge leaves it. Only what is no choice, an
//! `&`, `!`, `unless` or time limit, moves everything on it to a *successor*.
//!
//! Once built it is read backwards, to find the edges that lead to a finish. The packer tries no others.

use behaviorc_events::Time;
use behaviorc_grammar::TaskId;
use rustc_hash::FxHashMap;

use super::index::{Concerned, Index};
use super::window::Window;
use crate::context::Context;
use crate::moment::{Moment, Place, Stamp};
use crate::step::{Attempt, Totals};
use crate::storage::{Sets, Stack, refill};

/// The work allowed for each unit of `beam`, to start with and at each row. An edge costs 1.
const FIRST_ALLOWANCE: usize = 1024;
const ROW_ALLOWANCE: usize = 2;
const NODE_COST: usize = 8;

/// The node of every attempt that has failed.
const FAILED: u32 = 0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Chart {
    pub nodes: Stack<Node>,
    /// In order of row.
    pub edges: Vec<Edge>,
    /// Rows are in one set if instances that could finish may contend for them.
    pub contests: Sets,
    /// The first row at which edges were left out, for want of allowance.
    pub pruned_at: Option<u32>,
    manner: Manner,
    /// The totals that have come to each loose node at this row. They are added after it, so that it counts only once.
    arriving: Vec<(u32, Box<Totals>)>,
    index: Index,
    concerned: Concerned,
    /// The live nodes, by their digests.
    live: FxHashMap<u64, u32>,
    allowance: usize,
    /// What the nodes that a row changes become, until all of those have been retired.
    seen: Stack<(u32, Attempt)>,
    tasks: Vec<TaskId>,
    blank: Attempt,
    next: Attempt,
    /// For each node, the first row at which an instance can be on it.
    reached: Vec<u32>,
}

/// Which paths a chart has. Only tasks that keep totals need any but the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Manner {
    /// Every one that an instance can take.
    #[default]
    Exact,
    /// Those and others: attempts that differ only in their totals are one node, which has the range of them all.
    Loose,
    /// Those on which an instance that keeps totals skips nothing that it could take.
    Unbroken,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub attempt: Attempt,
    digest: u64,
    deadline: Time,
    /// Whether an instance here can only stop, since it has skipped what it could have taken.
    is_spent: bool,
    pub successor: Option<Successor>,
    /// Whether an instance here is finished in the end, if it takes nothing more.
    pub can_stop: bool,
    /// How many steps it has then assumed.
    pub assumed: u8,
    /// Whether it is then still open at the end of the window.
    pub stays_open: bool,
    /// One past the last row at which it, or a successor, has a useful edge; 0 if it has none.
    pub useful_until: u32,
    /// The same, for hopeful edges.
    hopeful_until: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Successor {
    pub node: u32,
    /// The first row that finds everything moved there.
    pub from_row: u32,
    pub is_expiry: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub row: u32,
    pub kind: Kind,
    /// `None` if it begins an instance.
    pub from: Option<u32>,
    pub to: u32,
    /// Whether it is on the way to a finish.
    pub is_useful: bool,
    /// Whether it is on the way to an attempt that is still open, and so may yet be useful.
    pub is_hopeful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// It takes the event, or the sub-task as an instance of this task.
    Take(Option<TaskId>),
    /// It is a first step that only observes.
    Spawn,
    See,
    Expire,
}

impl Chart {
    /// Unless `is_offered` is empty, only the rows that it marks can be taken.
    pub(crate) fn build(&mut self, window: Window, manner: Manner, is_offered: &[bool], cx: Context) {
        self.manner = manner;
        self.nodes.clear();
        self.edges.clear();
        self.live.clear();
        self.index.reset(window.len());
        self.next.threads.clear();
        self.add_node(Stamp::MIN, cx);
        self.pruned_at = None;
        self.allowance = FIRST_ALLOWANCE.saturating_mul(cx.settings.beam);
        for (row, moment) in (0..).zip(window.moments()) {
            self.allowance = self.allowance.saturating_add(ROW_ALLOWANCE.saturating_mul(cx.settings.beam));
            self.find_concerned(row, moment, window.uses.is_timed, cx);
            self.see(row, moment, cx);
            if is_offered.get(row as usize) != Some(&false) {
                self.take(row, moment, cx);
                self.begin(row, moment, window, cx);
            }
            self.spawn(row, moment, window, cx);
            while let Some((id, totals)) = self.arriving.pop() {
                self.nodes[id as usize].attempt.totals.iter_mut().for_each(|own| own.widen(&totals));
            }
        }
        for id in 1..self.nodes.len() as u32 {
            if self.nodes[id as usize].successor.is_none() {
                self.expire(id, window.len() as u32, window.now, cx);
            }
        }
        self.read_backwards(window, cx);
    }

    /// Time is only applied to a node when an event concerns it.
    fn find_concerned(&mut self, row: u32, moment: &Moment, is_timed: bool, cx: Context) {
        let most = cx.settings.beam.saturating_mul(8);
        loop {
            self.index.find(moment, most, cx, &mut self.concerned);
            if !is_timed {
                return;
            }
            let mut has_changed = false;
            let (takers, watchers) = (self.concerned.takers.len(), self.concerned.watchers.len());
            for at in 0..takers + watchers {
                let id = if at < takers { self.concerned.takers[at] } else { self.concerned.watchers[at - takers] };
                has_changed |= self.expire(id, row, moment.stamp, cx);
            }
            if !has_changed {
                return;
            }
        }
    }

    #[inline]
    fn expire(&mut self, id: u32, row: u32, now: Stamp, cx: Context) -> bool {
        let node = &self.nodes[id as usize];
        if now.time <= node.deadline || node.successor.is_some() || !node.attempt.expire(now.time, cx, &mut self.next) {
            return false;
        }
        self.retire(id);
        let node = if self.next.has_failed() { FAILED } else { self.add_node(now, cx) };
        self.nodes[id as usize].successor = Some(Successor { node, from_row: row, is_expiry: true });
        self.add_edge(row, Kind::Expire, Some(id), node);
        true
    }

    fn see(&mut self, row: u32, moment: &Moment, cx: Context) {
        self.seen.clear();
        for at in 0..self.concerned.watchers.len() {
            let id = self.concerned.watchers[at];
            let attempt = &self.nodes[id as usize].attempt;
            let (from, next) = self.seen.grow();
            *from = id;
            if attempt.see(moment, cx, next).is_some() {
                self.retire(id);
                continue;
            }
            self.seen.pop();
            if attempt.is_over(moment.stamp) {
                self.retire(id);
            }
        }
        for at in 0..self.seen.len() {
            let (id, next) = &mut self.seen[at];
            let id = *id;
            std::mem::swap(next, &mut self.next);
            let node = self.node_of_next(moment.stamp, cx);
            self.nodes[id as usize].successor = Some(Successor { node, from_row: row + 1, is_expiry: false });
            self.add_edge(row, Kind::See, Some(id), node);
        }
    }

    fn take(&mut self, row: u32, moment: &Moment, cx: Context) {
        if self.concerned.is_cut_short {
            self.pruned_at.get_or_insert(row);
        }
        for at in (0..self.concerned.takers.len()).rev() {
            if self.allowance == 0 {
                self.pruned_at.get_or_insert(row);
                return;
            }
            let id = self.concerned.takers[at];
            if self.nodes[id as usize].is_spent {
                continue;
            }
            self.allowance -= 1;
            for offer in moment.offers() {
                if self.nodes[id as usize].attempt.take(offer, cx, &mut self.next) {
                    if self.manner == Manner::Unbroken && self.next.totals.is_some() {
                        self.spend(id, cx);
                    }
                    let node = self.node_of_next(moment.stamp, cx);
                    self.add_edge(row, Kind::Take(offer.task), Some(id), node);
                }
            }
        }
    }

    /// The node takes no more, and so stays in the index only if it has something to watch for.
    fn spend(&mut self, id: u32, cx: Context) {
        let node = &mut self.nodes[id as usize];
        node.is_spent = true;
        self.live.remove(&node.digest);
        let plan = cx.plan.task(node.attempt.task);
        if plan.watch_bits == 0 && !plan.has_ends {
            self.index.remove(id);
        }
    }

    fn begin(&mut self, row: u32, moment: &Moment, window: Window, cx: Context) {
        for offer in moment.offers() {
            window.uses.begun_by(offer, &mut self.tasks);
            for at in 0..self.tasks.len() {
                self.blank.reset(self.tasks[at], &[0], moment.time(), cx);
                if self.blank.take(offer, cx, &mut self.next) {
                    let node = self.node_of_next(moment.stamp, cx);
                    self.add_edge(row, Kind::Take(offer.task), None, node);
                }
            }
        }
    }

    fn spawn(&mut self, row: u32, moment: &Moment, window: Window, cx: Context) {
        for task in window.uses.spawned_by(moment) {
            self.blank.reset(task, &[0], moment.time(), cx);
            if self.blank.spawn(moment, cx, &mut self.next) {
                let node = self.node_of_next(moment.stamp, cx);
                self.add_edge(row, Kind::Spawn, None, node);
            }
        }
        if let Place::Resumes(number) = moment.place {
            for track in &window.resumed[number as usize].rivals {
                self.next.clone_from(&track.attempt);
                let node = self.node_of_next(moment.stamp, cx);
                self.add_edge(row, if track.attempt.has_member { Kind::Take(None) } else { Kind::Spawn }, None, node);
            }
        }
    }

    /// The live node that is like `self.next`, or else a new one.
    #[inline]
    fn node_of_next(&mut self, now: Stamp, cx: Context) -> u32 {
        if self.next.has_failed() {
            return FAILED;
        } else if self.next.is_over(now) {
            return self.add_node(now, cx);
        }
        let task = cx.task(self.next.task);
        let is_loose = self.manner == Manner::Loose;
        let digest = if is_loose { self.next.loose_digest(task) } else { self.next.digest(task) };
        let known = *self.live.entry(digest).or_insert(self.nodes.len() as u32);
        match self.nodes.get(known as usize) {
            Some(node) if node.attempt.is_like(&self.next, task) && !is_loose => return known,
            Some(node) if is_loose && node.attempt.is_loosely_like(&self.next, task) => {
                self.arriving.extend(self.next.totals.take().map(|totals| (known, totals)));
                return known;
            }
            _ => {}
        }
        let id = self.add_node(now, cx);
        self.nodes[id as usize].digest = digest;
        id
    }

    #[inline]
    fn add_node(&mut self, now: Stamp, cx: Context) -> u32 {
        let id = self.nodes.len() as u32;
        self.allowance = self.allowance.saturating_sub(NODE_COST);
        let node = self.nodes.grow();
        std::mem::swap(&mut node.attempt, &mut self.next);
        (node.digest, node.deadline, node.successor, node.useful_until, node.hopeful_until) =
            (0, Time::MAX, None, 0, 0);
        node.is_spent = false;
        if !node.attempt.is_over(now) {
            node.deadline = node.attempt.deadline(cx.task(node.attempt.task)).unwrap_or(Time::MAX);
            self.index.add(id, std::iter::once(&node.attempt), cx);
        }
        id
    }

    /// No later row can reach the node, or leave it.
    #[inline]
    fn retire(&mut self, id: u32) {
        self.index.remove(id);
        if let std::collections::hash_map::Entry::Occupied(entry) = self.live.entry(self.nodes[id as usize].digest)
            && *entry.get() == id
        {
            entry.remove();
        }
    }

    #[inline]
    fn add_edge(&mut self, row: u32, kind: Kind, from: Option<u32>, to: u32) {
        self.edges.push(Edge { row, kind, from, to, is_useful: false, is_hopeful: false });
    }

    fn read_backwards(&mut self, window: Window, cx: Context) {
        self.contests.reset(window.len());
        for node in self.nodes.iter_mut().filter(|node| node.successor.is_none()) {
            node.can_stop = !node.attempt.has_failed() && node.attempt.is_finished(cx.task(node.attempt.task));
            node.assumed = if node.can_stop { node.attempt.assumed(cx.task(node.attempt.task)).len() as u8 } else { 0 };
            node.stays_open = !node.attempt.is_over(window.now);
        }
        for edge in self.edges.iter_mut().rev() {
            let to = &self.nodes[edge.to as usize];
            // What the target does at this same row is not open to an instance that only arrives with it.
            let after = |until: u32| if until > edge.row + 1 || edge.kind == Kind::Expire { until } else { 0 };
            let (useful_until, hopeful_until) = (after(to.useful_until), after(to.hopeful_until));
            let (can_stop, assumed, stays_open) = (to.can_stop, to.assumed, to.stays_open);
            edge.is_useful = can_stop || useful_until > 0;
            edge.is_hopeful = stays_open || hopeful_until > 0;
            let is_choice = matches!(edge.kind, Kind::Take(_) | Kind::Spawn);
            if is_choice && useful_until > 0 {
                self.contests.join(edge.row, useful_until - 1);
            }
            let Some(from) = edge.from else { continue };
            let from = &mut self.nodes[from as usize];
            let (useful_until, hopeful_until) = if is_choice {
                (u32::from(edge.is_useful) * (edge.row + 1), u32::from(edge.is_hopeful) * (edge.row + 1))
            } else {
                (from.can_stop, from.assumed, from.stays_open) = (can_stop, assumed, stays_open);
                (useful_until, hopeful_until)
            };
            if useful_until > 0 && from.useful_until > 0 {
                self.contests.join(useful_until - 1, from.useful_until - 1);
            }
            from.useful_until = from.useful_until.max(useful_until);
            from.hopeful_until = from.hopeful_until.max(hopeful_until);
        }
    }

    /// Whether what `edge` takes is an instance's first member.
    #[inline]
    pub(crate) fn begins_instance(&self, edge: &Edge) -> bool {
        edge.from.is_none_or(|from| !self.nodes[from as usize].attempt.has_member)
    }

    /// Where an instance at `node` is when `row` comes, if it takes nothing before that.
    #[inline]
    pub(crate) fn drift(&self, mut node: u32, row: u32) -> u32 {
        while let Some(successor) = self.nodes[node as usize].successor
            && successor.from_row <= row
        {
            node = successor.node;
        }
        node
    }

    /// Calls `visit` with each edge that can be reached by the choices that `is_allowed` passes, and its attempt's task.
    pub(crate) fn reach(&mut self, is_allowed: impl Fn(&Edge, TaskId) -> bool, mut visit: impl FnMut(&Edge, TaskId)) {
        refill(&mut self.reached, self.nodes.len(), u32::MAX);
        for edge in &self.edges {
            // An instance that arrives at a row cannot leave at that row too, unless it is time that moved it.
            if edge.from.is_some_and(|from| self.reached[from as usize] > edge.row) {
                continue;
            }
            let task = self.nodes[edge.to as usize].attempt.task;
            if matches!(edge.kind, Kind::See | Kind::Expire) || is_allowed(edge, task) {
                let reached = &mut self.reached[edge.to as usize];
                *reached = (*reached).min(edge.row + u32::from(edge.kind != Kind::Expire));
                visit(edge, task);
            }
        }
    }
}
