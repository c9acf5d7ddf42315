//! An instance as a host is shown it, whether it is final or provisional.

use behaviorc_grammar::Assumed;

use crate::context::Context;
use crate::decisions::{Instances, Settled};
use crate::moment::{InstanceId, Member, Stamp};
use crate::step::{Attempt, Track};
use crate::symbols::Values;

pub(crate) struct View<'a> {
    pub id: InstanceId,
    pub members: &'a [Member],
    /// How many of those, from the first, are known to be as the host last saw them.
    pub intact: usize,
    pub arguments: Values,
    pub assumed: Assumed,
    /// The position of its latest event, or of a sub-task's.
    pub last: usize,
    pub is_finished: bool,
    /// Its attempt, if that can go on.
    pub open: Option<&'a Attempt>,
}

impl<'a> View<'a> {
    /// `track`, which has taken `members`. `None` if it owns nothing, or has come to nothing.
    pub(crate) fn of(track: &'a Track, members: &'a [Member], intact: usize, now: Stamp, cx: Context) -> Option<Self> {
        let (attempt, kept) = (&track.attempt, track.progress.kept.as_ref());
        let open = if attempt.is_over(now) { None } else { Some(attempt) };
        let task = cx.task(attempt.task);
        let (count, arguments, assumed) = match open {
            Some(attempt) => (members.len(), attempt.arguments(task), attempt.assumed(task)),
            None => (kept?.members.min(members.len()), kept?.arguments.clone(), kept?.assumed),
        };
        Some(Self {
            id: track.id()?,
            members: &members[..count],
            intact,
            arguments,
            assumed,
            last: track.progress.taken.last.position,
            is_finished: kept.is_some(),
            open,
        })
    }

    /// The steps that it takes to have gone unreported, as a rule would spell them.
    #[inline]
    pub(crate) fn spell_assumed(&self, cx: Context) -> Vec<String> {
        if self.assumed.is_empty() {
            return Vec::new();
        }
        cx.grammar.spell_assumed(cx.task(self.id.task), self.assumed, &cx.symbols.names(&self.arguments))
    }

    pub(crate) fn settled(settled: &Settled, instances: &'a Instances) -> Self {
        let (members, arguments) = (instances.members_of(settled), settled.extent.arguments.clone());
        Self {
            id: settled.id,
            members,
            intact: 0,
            arguments,
            assumed: settled.extent.assumed,
            last: settled.extent.last.position,
            is_finished: true,
            open: None,
        }
    }
}
