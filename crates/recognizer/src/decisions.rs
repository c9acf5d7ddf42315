//! What the engines have made final, and what they gave up on the way.

use behaviorc_grammar::TaskId;
use serde::{Deserialize, Serialize};

use crate::moment::{Extent, InstanceId, Member, Stamp};
use crate::step::{Reason, Track};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Decisions {
    pub instances: Instances,
    pub evictions: Vec<Eviction>,
    pub doubts: Vec<Doubt>,
    /// The attempts that have just come to nothing, and why, until the reporter has taken note.
    #[serde(skip)]
    pub failures: Vec<(InstanceId, Reason)>,
}

/// Instances that will not change again. A sub-task comes before its parent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Instances {
    pub list: Vec<Settled>,
    /// The members of each in turn.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settled {
    pub id: InstanceId,
    pub extent: Extent,
    /// Where its members start.
    pub start: usize,
}

/// An instance that was closed early to bound memory. If it had finished it stands, but can grow no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Eviction {
    pub id: InstanceId,
    /// The position of the event at which it last took a step.
    pub last_step: usize,
    pub limit: Limit,
}

/// A place where the reading may not be the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    /// The position of an event there.
    pub position: usize,
    /// What kept the search from being sure.
    pub limit: Limit,
}

/// A bound on the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Limit {
    /// There were more readings than `beam` lets it compare.
    Beam,
    /// `lag` made a choice final while another reading could still have won.
    Lag,
    /// `lag_seconds` did.
    LagSeconds,
    /// More than `max_open` instances were open.
    MaxOpen,
    /// An instance kept the levels above it waiting for more than `max_span` events.
    MaxSpan,
    /// An instance had as many members as any may have.
    Members,
    /// A reading needed a guard's answer that had not been asked for in time.
    Guard,
    /// An instance's variables could be bound in more ways than are followed.
    Ways,
    /// An instance had more different values than `distinct` tells apart.
    Distinct,
    /// There were more explanations than `explanations` has room for.
    Explanations,
    /// A task was inside itself as many times as `depth` allows.
    Depth,
    /// An action had an argument that the HDDL problem does not declare.
    Undeclared,
}

impl Limit {
    /// The setting to raise, if there is one.
    pub fn setting(self) -> Option<&'static str> {
        match self {
            Self::Beam => Some("beam"),
            Self::Lag => Some("lag"),
            Self::LagSeconds => Some("lag_seconds"),
            Self::MaxOpen => Some("max_open"),
            Self::MaxSpan => Some("max_span"),
            Self::Explanations => Some("explanations"),
            Self::Depth => Some("depth"),
            Self::Members | Self::Guard | Self::Ways | Self::Distinct | Self::Undeclared => None,
        }
    }

    /// What happened, in words.
    pub fn cause(self) -> &'static str {
        match self {
            Self::Beam => "there were more readings to compare than `beam` allows",
            Self::Lag => "`lag` made a task final while another reading could still have won",
            Self::LagSeconds => "`lag_seconds` made a task final while another reading could still have won",
            Self::MaxOpen => "more instances were open than `max_open` allows",
            Self::MaxSpan => "an instance was open for longer than `max_span` allows",
            Self::Explanations => "there were more ways to explain the events than `explanations` allows",
            Self::Depth => "recursion went as deep as `depth` allows",
            Self::Undeclared => {
                "an action had the wrong number of arguments, or one that is none of the problem's objects, and so was left out"
            }
            Self::Members => "an instance had more than 100,000 events and sub-tasks",
            Self::Guard => "a reading needed a guard's answer that had not been asked for in time",
            Self::Distinct => "an instance had over 1,000 different values, and `distinct` counts no more",
            Self::Ways => {
                "a variable met a list of over 1,024 members, or an instance could be bound in over 1,024 ways"
            }
        }
    }
}

/// Where an engine puts the tracks that it will step no more.
pub(crate) struct Sink<'a> {
    pub decisions: &'a mut Decisions,
    /// If the session goes on, those that are still open go here with their members. Otherwise they are ended.
    pub open: Option<&'a mut Vec<(Track, Vec<Member>)>>,
}

impl Sink<'_> {
    /// `members` are all that `track` took, in order.
    pub(crate) fn add(&mut self, track: &Track, members: &[Member], now: Stamp) {
        match &mut self.open {
            Some(open) if !track.attempt.is_over(now) => open.push((track.clone(), members.to_vec())),
            _ => self.decisions.settle(track, members),
        }
    }
}

impl Decisions {
    /// Records what `track` comes to if it goes no further. `members` are all that it took, in order.
    pub(crate) fn settle(&mut self, track: &Track, members: &[Member]) {
        let Some(id) = track.id() else { return };
        match (&track.progress.kept, track.progress.setback) {
            (Some(kept), _) => self.instances.add(id, kept.clone(), members),
            (None, Some(reason)) if track.attempt.has_failed() => self.failures.push((id, reason)),
            (None, _) => {}
        }
    }

    pub(crate) fn evict(&mut self, track: &Track, limit: Limit) {
        let last_step = track.progress.touched;
        let id = track.id().unwrap_or(InstanceId { first: last_step, task: track.attempt.task });
        self.evictions.push(Eviction { id, last_step, limit });
    }

    pub(crate) fn clear(&mut self) {
        self.instances.truncate(0);
        self.evictions.clear();
        self.doubts.clear();
    }
}

impl Instances {
    /// Adds an instance that has as many of `members` as its extent counts.
    pub(crate) fn add(&mut self, id: InstanceId, extent: Extent, members: &[Member]) {
        let start = self.members.len();
        self.members.extend(members.iter().take(extent.members));
        self.list.push(Settled { id, extent: Extent { members: self.members.len() - start, ..extent }, start });
    }

    /// Adds an instance, and returns the place of its members, for the caller to fill in.
    #[inline]
    pub(crate) fn reserve(&mut self, id: InstanceId, extent: Extent) -> usize {
        let start = self.members.len();
        self.members.resize(start + extent.members, Member::default());
        self.list.push(Settled { id, extent, start });
        start
    }

    pub(crate) fn members_of(&self, settled: &Settled) -> &[Member] {
        &self.members[settled.start..settled.start + settled.extent.members]
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        if let Some(first) = self.list.get(count) {
            self.members.truncate(first.start);
        }
        self.list.truncate(count);
    }

    /// Moves to `other` each instance for which `task_of` gives a task, as an instance of that task.
    pub(crate) fn move_some(&mut self, other: &mut Self, mut task_of: impl FnMut(InstanceId) -> Option<TaskId>) {
        let mut end = 0;
        let members = &mut self.members;
        self.list.retain_mut(|settled| {
            let own = settled.start..settled.start + settled.extent.members;
            if let Some(task) = task_of(settled.id) {
                other.add(InstanceId { task, ..settled.id }, settled.extent.clone(), &members[own]);
                return false;
            }
            members.copy_within(own, end);
            settled.start = end;
            end += settled.extent.members;
            true
        });
        members.truncate(end);
    }
}
