//! Makes a group final, if it is *complete*: one instance that no later event can better, and nothing else.
//!
//! Otherwise a `carry` of a crate that is never touched again would wait for `max_span` events. It is looked into when
//! the group's next event comes, or `lag` events of anyone's have.

use behaviorc_grammar::FilterId;
use smallvec::SmallVec;

use super::group::Group;
use super::queue::Court;
use super::window::Window;
use crate::context::Context;
use crate::decisions::Instances;
use crate::moment::{InstanceId, Moment, Stamp};

/// False if a group cannot be complete with `count` events, of which `last` is the last.
#[inline]
pub(super) fn may_end(last: &Moment, count: usize, cx: Context) -> bool {
    count < u64::BITS as usize
        && last.filters.iter().any(|&filter| cx.plan.filter(filter).closing_lengths >> count & 1 == 1)
}

/// If the expanded `group` is complete, moves it to `instances`. If not, it is left as it is.
pub(super) fn settle(group: &mut Group, court: &mut Court, cx: Context, instances: &mut Instances) {
    if !is_apart(group, cx) {
        return;
    }
    let queue = &mut group.queues[0];
    queue.sort(court);
    let Some(last) = queue.moments.last() else { return };
    let now = Stamp { position: last.position() + 1, ..last.stamp };
    let solver = &mut court.judge.solver;
    let places: SmallVec<[u32; 64]> = (0..queue.len() as u32).collect();
    let window = Window { all: &queue.moments, places: &places, now, uses: cx.plan.level(1), resumed: &[] };
    if solver.try_leader(window, |_| false, cx)
        && solver.is_unbeatable(window, cx)
        && let ([found], [Some(taker), ..]) = (&solver.finding.instances[..], &solver.takers[..])
        && found.extent.members == window.len()
    {
        let id = InstanceId { first: found.first_position, task: found.task };
        instances.add(id, found.extent.clone(), &solver.leader.drafts[taker.draft].members);
        queue.moments.clear();
        (queue.left, queue.recheck_at, queue.oldest, queue.until) = (0, None, None, None);
    }
}

/// Whether the group is only events that nothing has been made of yet and that no level above has a use for.
fn is_apart(group: &Group, cx: Context) -> bool {
    let queue = &group.queues[0];
    let is_for_level_one = |&filter: &FilterId| {
        let begun = &cx.plan.level(1).of_filter(filter).begins;
        cx.plan.filter(filter).highest == 1 && begun.iter().all(|&task| cx.grammar.parent_level(task) == 0)
    };
    group.judged_at.is_none()
        && group.len() == queue.len()
        && group.queues.iter().all(|queue| queue.shadows.is_empty() && queue.heritage.is_none())
        && queue.moments.iter().all(|moment| moment.filters.iter().all(is_for_level_one))
}
