//! An open instance in an explanation, with its open sub-tasks.
//!
//! A node never changes once it is shared. A step copies the nodes on the way down to it, and no others.

use std::sync::Arc;

use behaviorc_events::{Key, Name, Time};
use behaviorc_grammar::{Assumed, Call, Edge, Inputs, State, Step, Task, TaskId};
use behaviorc_htn::Set;

use super::guide::{StateGuide, weight};
use super::trail::Trail;
use crate::context::Context;
use crate::moment::{InstanceId, Stamp};
use crate::step::{Reason, Thread, Totals};
use crate::symbols::Values;

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// Until it owns an event, it is known by the first that it saw.
    pub id: InstanceId,
    /// Its state is always `Some`.
    pub thread: Thread,
    /// For an HDDL task, the number of its method, and the objects that each variable may yet be.
    pub method: usize,
    pub ranges: Vec<Set>,
    pub began: Time,
    /// How many events it has taken to be missing, those of sub-tasks that it passed over included.
    pub missed: usize,
    pub totals: Option<Box<Totals>>,
    pub children: Vec<Child>,
    pub past: Past,
    /// The rest is worked out by [`Self::review`]. This is how likely it is to stop here; 0 if it is unfinished.
    pub stop: f64,
    /// Nodes that share it have the same future.
    pub digest: Key,
    /// The bits of the filters that it or a sub-task watches.
    pub watch_bits: u64,
    /// The last time at which it and its sub-tasks are as they are now.
    pub deadline: Time,
}

/// What a node has done. Nodes that differ only in this count as one.
#[derive(Clone, Debug, Default)]
pub(super) struct Past {
    pub members: Trail,
    /// How many events it and its sub-tasks have taken or seen.
    pub events: usize,
    /// The latest of those, and who did it.
    pub last: Stamp,
    pub actor: Option<Name>,
    /// The position of the latest that it or a sub-task owns.
    pub owned_at: Option<usize>,
    /// That of the latest that was a step of its own.
    pub stepped_at: Option<usize>,
    /// What it had when it last met its rule, if it has gone on since.
    pub kept: Option<Arc<Record>>,
}

#[derive(Clone, Debug)]
pub(super) struct Child {
    /// The parent's step.
    pub step: u32,
    pub node: Arc<Node>,
    /// Whether it is finished, with arguments that the parent accepts.
    pub is_done: bool,
    /// Whether the parent has gone on to a step that was meant to come after it.
    pub is_passed: bool,
    /// Whether it has taken a step since then.
    pub overlaps: bool,
    /// The parent's state before it began, while it is the parent's latest step.
    pub retreat: Option<u32>,
}

/// An instance that is open no more.
#[derive(Clone, Debug)]
pub(super) struct Record {
    pub id: InstanceId,
    pub arguments: Values,
    pub assumed: Assumed,
    pub members: Trail,
    pub events: usize,
    pub last: Stamp,
    pub actor: Option<Name>,
    /// Why it came to nothing, if it did. That is only recorded of the top of a tree.
    pub failure: Option<Reason>,
}

impl Node {
    /// One that has yet to take a step.
    pub(super) fn new(id: TaskId, start: u32, method: usize, now: Stamp, cx: Context) -> Self {
        let task = cx.task(id);
        let demands = task.methods.as_ref().map(|methods| &methods[method].demands);
        Self {
            id: InstanceId { first: now.position, task: id },
            thread: Thread::at(start, task),
            method,
            ranges: demands.map(|demands| demands.ranges.clone()).unwrap_or_default(),
            began: now.time,
            missed: 0,
            totals: task.proviso.as_ref().map(|proviso| Totals::new(&proviso.measures).into()),
            children: Vec::new(),
            past: Past { last: now, ..Past::default() },
            stop: 0.0,
            digest: Key(0),
            watch_bits: 0,
            deadline: Time::MAX,
        }
    }

    pub(super) fn task<'a>(&self, cx: Context<'a>) -> &'a Task {
        cx.task(self.id.task)
    }

    pub(super) fn state_number(&self) -> u32 {
        self.thread.state.unwrap_or_default()
    }

    pub(super) fn state<'a>(&self, cx: Context<'a>) -> &'a State {
        &self.task(cx).automaton.states[self.state_number() as usize]
    }

    pub(super) fn guide<'a>(&self, cx: Context<'a>) -> &'a StateGuide {
        cx.guide().state(self.id.task, self.state_number(), cx.grammar)
    }

    pub(super) fn call<'a>(&self, step: u32, cx: Context<'a>) -> &'a Call {
        match &self.task(cx).steps[step as usize] {
            Step::Call(call) => call,
            _ => unreachable!("a child is made only for a call"),
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.stop > 0.0
    }

    /// Whether nothing more can come of it, for better or worse.
    pub(super) fn is_over(&self, cx: Context) -> bool {
        let waits_out_absence = !self.is_finished() && self.thread.may_end_in_time(self.task(cx));
        self.children.iter().all(|child| child.node.is_over(cx))
            && self.guide(cx).moves.is_empty()
            && !waits_out_absence
    }

    /// The fewest events that would finish it.
    pub(super) fn remaining(&self, cx: Context) -> usize {
        let own = cx.guide().task(self.id.task).fewest[self.state_number() as usize];
        self.children.iter().fold(own, |sum, child| sum.saturating_add(child.node.remaining(cx)))
    }

    /// Works out what follows from the rest, once that has changed.
    pub(super) fn review(&mut self, cx: Context) {
        let task = self.task(cx);
        if let Some((proviso, totals)) = task.proviso.as_ref().zip(self.totals.as_ref()) {
            let inputs = Inputs { table: cx.symbols, values: &self.thread.values, totals: &totals.ranges };
            self.thread.falls_short = !proviso.criterion.may_hold(&inputs);
        }
        let can_stop = !self.thread.falls_short && !self.past.members.is_empty();
        self.stop = if can_stop { self.chance_of_ending(0, cx) } else { 0.0 };
        self.watch_bits = cx.plan.task(self.id.task).watch_bits;
        self.deadline = self.own_deadline(cx);
        for child in &self.children {
            self.watch_bits |= child.node.watch_bits;
            self.deadline = self.deadline.min(child.node.deadline);
        }
        self.digest = self.work_out_digest(task);
    }

    /// Whether its `where` could yet hold. One that tests variables might, since those may change.
    pub(super) fn may_meet_proviso(&self, cx: Context) -> bool {
        let Some((proviso, totals)) = self.task(cx).proviso.as_ref().zip(self.totals.as_ref()) else { return true };
        let totals = &totals.ahead(&proviso.measures);
        proviso.criterion.variables() != 0
            || proviso.criterion.may_hold(&Inputs { table: cx.symbols, values: &self.thread.values, totals })
    }

    /// How likely it is to take no more events. `depth` counts the empty sub-tasks that it is being asked about inside.
    pub(super) fn chance_of_ending(&self, depth: usize, cx: Context) -> f64 {
        let Some((over, last)) = &self.guide(cx).exit else { return 0.0 };
        if !self.children.iter().all(|child| child.is_done) {
            return 0.0;
        }
        let mut chance: f64 =
            self.children.iter().filter(|child| !child.is_passed).map(|child| child.node.stop).product();
        let (mut state, mut latest) = (self.state_number(), self.latest_step());
        for edge in over {
            chance *= self.share(state, edge, cx);
            if let Step::Call(call) = &self.task(cx).steps[edge.step as usize] {
                chance *= self.chance_of_nothing(call, depth, cx);
            } else {
                match self.ending_child(edge.trigger, latest, cx) {
                    Some((_, end)) if self.thread.broken & edge.marks.absent == 0 => latest = Some(end),
                    _ => return 0.0,
                }
            }
            state = edge.target;
        }
        chance / cx.guide().state(self.id.task, *last, cx.grammar).total
    }

    /// The position of its latest step, which for a sub-task is that of its first event.
    pub(super) fn latest_step(&self) -> Option<usize> {
        self.past.stepped_at.max(self.past.members.last().map(|member| member.position))
    }

    /// The place of the sub-task with this `label`, and the position of its last event, if it has finished no earlier than
    /// the step `before` its `end(…)`.
    pub(super) fn ending_child(&self, label: u32, before: Option<usize>, cx: Context) -> Option<(usize, usize)> {
        let has_label = |child: &Child| self.call(child.step, cx).label == Some(label);
        let place = self.children.iter().position(|child| has_label(child) && child.is_done)?;
        let end = self.children[place].node.past.last.position;
        if Some(end) >= before { Some((place, end)) } else { None }
    }

    /// Whether its `gap` leaves time for a step of its own at `now`. It may be open for longer, to wait out a last `!`.
    pub(super) fn is_within_gap(&self, now: Time, cx: Context) -> bool {
        self.task(cx).gap.is_none_or(|gap| now <= self.past.last.time + gap)
            || self.children.iter().any(|child| !child.is_done)
    }

    /// How likely the sub-task of `call` is to need no event.
    pub(super) fn chance_of_nothing(&self, call: &Call, depth: usize, cx: Context) -> f64 {
        // Each level of empty sub-tasks multiplies the ways to try, and more than a few are only ever recursion.
        const DEEPEST: usize = 4;
        if depth > DEEPEST {
            return 0.0;
        }
        let ways = self.ways_to_call(call, self.past.last, cx);
        ways.iter().map(|way| way.chance_of_ending(depth + 1, cx)).sum::<f64>() / ways.len().max(1) as f64
    }

    /// How often `edge` is chosen in `state`.
    pub(super) fn share(&self, state: u32, edge: &Edge, cx: Context) -> f64 {
        weight(edge, self.task(cx), cx.grammar) / cx.guide().state(self.id.task, state, cx.grammar).total
    }

    /// When its own `within` or `gap` runs out. No `gap` is counted while it waits for a sub-task, or for a last `!`.
    pub(super) fn own_deadline(&self, cx: Context) -> Time {
        let task = self.task(cx);
        let mut deadline = task.within.map_or(Time::MAX, |within| self.began + within);
        let is_waiting = || {
            !self.children.iter().all(|child| child.is_done) || self.thread.may_end_in_time(task) && !self.is_finished()
        };
        if let Some(gap) = task.gap.filter(|_| !is_waiting()) {
            deadline = deadline.min(self.past.last.time + gap);
        }
        deadline
    }

    fn work_out_digest(&self, task: &Task) -> Key {
        let Thread { broken, values, .. } = &self.thread;
        let mut digest =
            Key(self.id.first as u64).and(self.id.task.0.into()).and(self.state_number().into()).and(*broken);
        digest = digest.and(self.missed as u64).and(self.past.kept.is_some().into()).and(self.deadline.micros() as u64);
        for value in values {
            digest = digest.and(value.map_or(0, |value| value.index() as u64 + 1));
        }
        if task.methods.is_some() || self.totals.is_some() {
            let mut hasher = rustc_hash::FxHasher::default();
            std::hash::Hash::hash(&self.ranges, &mut hasher);
            self.totals.iter().for_each(|totals| totals.digest(&mut hasher));
            digest = digest.and(std::hash::Hasher::finish(&hasher));
        }
        for child in &self.children {
            digest = digest.and(child.node.digest.0).and(u64::from(child.step) << 1 | u64::from(child.is_passed));
        }
        digest
    }

    pub(super) fn arguments(&self, cx: Context) -> Values {
        let mut arguments = self.thread.values.clone();
        arguments.truncate(self.task(cx).parameters);
        arguments
    }

    pub(super) fn record(&self, failure: Option<Reason>, cx: Context) -> Record {
        let Past { members, events, last, actor, .. } = self.past.clone();
        Record {
            id: self.id,
            arguments: self.arguments(cx),
            assumed: self.thread.assumed,
            members,
            events,
            last,
            actor,
            failure,
        }
    }

    /// Calls `visit` with it, and with each open instance inside it.
    pub(super) fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for child in &self.children {
            child.node.each(visit);
        }
    }
}

impl Record {
    /// Whether both are the same instance with the same outcome, whatever their members.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.id == other.id && self.arguments == other.arguments && self.failure == other.failure
    }
}
