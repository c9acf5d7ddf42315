//! A list that only grows at its end, so that many explanations can share its beginning.

use std::sync::Arc;

use crate::moment::Member;

/// An instance's members.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail(Option<Arc<Link>>);

#[derive(Debug)]
struct Link {
    member: Member,
    /// How many of the members up to this one are events.
    events: usize,
    earlier: Trail,
}

impl Trail {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// How many are events, and not sub-tasks.
    pub(super) fn events(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.events)
    }

    pub(super) fn last(&self) -> Option<Member> {
        self.0.as_ref().map(|link| link.member)
    }

    pub(super) fn push(&mut self, member: Member) {
        let events = self.events() + usize::from(member.task.is_none());
        self.0 = Some(Arc::new(Link { member, events, earlier: std::mem::take(self) }));
    }

    pub(super) fn pop(&mut self) {
        *self = self.0.as_ref().map(|link| link.earlier.clone()).unwrap_or_default();
    }

    pub(super) fn to_vec(&self) -> Vec<Member> {
        let links = std::iter::successors(self.0.as_ref(), |link| link.earlier.0.as_ref());
        let mut members: Vec<Member> = links.map(|link| link.member).collect();
        members.reverse();
        members
    }
}

/// In a loop, since a trail may be far longer than the stack is deep.
impl Drop for Trail {
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut link) = next.and_then(Arc::into_inner) {
            next = link.earlier.0.take();
        }
    }
}
