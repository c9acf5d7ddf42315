//! What time, `unless` and `!` do to a tree. None of them is a choice.

use std::sync::Arc;

use behaviorc_events::Time;

use super::node::{Node, Record};
use crate::context::Context;
use crate::moment::{Member, Moment};
use crate::step::{Reason, binds_arguments};

#[derive(Clone, Copy)]
pub(super) enum Cause<'a> {
    /// Time has passed until this.
    Time(Time),
    Event(&'a Moment),
    /// The session ends, or the tree is evicted.
    End(Reason),
}

/// What becomes of a node.
pub(super) enum Fate {
    Unchanged,
    Changed(Box<Node>),
    /// It can take no more steps, and stands.
    Closed(Arc<Record>),
    Failed(Reason),
}

/// What a setback leaves of a tree, beside its root.
#[derive(Default)]
pub(super) struct Remains {
    /// The instances that have closed, sub-tasks first.
    pub closed: Vec<Arc<Record>>,
    /// The open sub-tasks of instances that have failed. They go on by themselves.
    pub loose: Vec<Arc<Node>>,
    /// Whether any instance has failed.
    pub has_failure: bool,
}

impl Node {
    pub(super) fn undergo(&self, cause: Cause, remains: &mut Remains, cx: Context) -> Fate {
        let is_concerned = match cause {
            Cause::Time(now) => self.deadline < now,
            Cause::Event(moment) => self.watch_bits & moment.filter_bits != 0,
            Cause::End(_) => true,
        };
        if !is_concerned {
            return Fate::Unchanged;
        }
        let (mut node, mut has_changed, mut failure) = (self.clone(), false, None);
        for place in (0..node.children.len()).rev() {
            match node.children[place].node.undergo(cause, remains, cx) {
                Fate::Unchanged => continue,
                Fate::Changed(child) => {
                    let call = node.call(node.children[place].step, cx);
                    node.children[place].is_done = child.is_finished() && node.accepts(call, &child, cx);
                    node.children[place].node = child.into();
                }
                Fate::Closed(record) => {
                    let step = node.children.remove(place).step;
                    let call = node.call(step, cx);
                    if !binds_arguments(call, &record.arguments, &mut node.thread.values, cx) {
                        failure = Some(Reason::Revised);
                    }
                }
                Fate::Failed(reason) if !node.retreat(place) => failure = Some(reason),
                Fate::Failed(_) => {}
            }
            has_changed = true;
        }
        if has_changed {
            node.review(cx);
        }
        if let Some(reason) = failure {
            return node.fail(reason, remains);
        }
        let stopped_by = match cause {
            Cause::Time(now) if node.own_deadline(cx) < now => Some(Reason::TimedOut),
            Cause::Event(moment) if node.past.owned_at != Some(moment.position()) => {
                node.watch(moment, &mut has_changed, cx)
            }
            Cause::End(reason) => Some(reason),
            _ => None,
        };
        match stopped_by {
            Some(reason) => node.stop(reason, remains, cx),
            None if node.is_over(cx) => node.stop(Reason::Revised, remains, cx),
            None if has_changed => Fate::Changed(node.into()),
            None => Fate::Unchanged,
        }
    }

    /// Sees an event that is not its own, and says what stops it, if anything does.
    fn watch(&mut self, moment: &Moment, has_changed: &mut bool, cx: Context) -> Option<Reason> {
        let task = self.task(cx);
        // An `&` step that it has just taken is not forbidden to it.
        if self.past.stepped_at == Some(moment.position()) {
            return None;
        } else if self.thread.is_cancelled(task, moment, cx) {
            return Some(Reason::Cancelled);
        }
        let broken = self.thread.absences_broken(task, moment, cx);
        if broken != 0 {
            match self.thread.after_breaking(broken, task).filter(|thread| thread.state.is_some()) {
                Some(thread) => (self.thread, *has_changed) = (thread, true),
                None => return Some(Reason::Forbidden),
            }
            self.review(cx);
        }
        None
    }

    /// Goes back to before its sub-task at `place`, which has failed, so that another may be begun. False if it cannot.
    fn retreat(&mut self, place: usize) -> bool {
        let child = self.children.remove(place);
        let Some(state) = child.retreat else { return false };
        let id = child.node.id;
        if self.past.members.last() == Some(Member { position: id.first, task: Some(id.task) }) {
            self.past.members.pop();
        }
        self.thread.state = Some(state);
        self.past.events = self.past.events.saturating_sub(child.node.past.events);
        !self.past.members.is_empty()
    }

    /// It takes no more steps.
    pub(super) fn stop(self, reason: Reason, remains: &mut Remains, cx: Context) -> Fate {
        let is_waited_out = reason == Reason::TimedOut
            && self.thread.may_end_in_time(self.task(cx))
            && !self.past.members.is_empty()
            && self.children.iter().all(|child| child.is_done);
        if self.is_finished() || is_waited_out {
            Fate::Closed(self.close(&mut remains.closed, cx))
        } else {
            self.fail(reason, remains)
        }
    }

    /// What it had when it last met its rule still stands.
    fn fail(self, reason: Reason, remains: &mut Remains) -> Fate {
        remains.loose.extend(self.children.into_iter().map(|child| child.node));
        match self.past.kept {
            Some(kept) => {
                remains.closed.push(kept.clone());
                Fate::Closed(kept)
            }
            None => {
                remains.has_failure = true;
                Fate::Failed(reason)
            }
        }
    }
}
