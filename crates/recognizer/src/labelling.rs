//! A final reading as one path for each event, for a caller that has no use for its trees.

use behaviorc_events::push_path_step;

use crate::context::Context;
use crate::decisions::Instances;
use crate::outcome::rank;

/// Calls `label` with the position of each of `events` events that one of `instances` owns, in order, and with the
/// path that [`Reading::paths`](behaviorc_events::Reading::paths) gives that instance.
pub(crate) fn each_label(instances: &Instances, events: usize, cx: Context, mut label: impl FnMut(usize, &str)) {
    let mut order: Vec<_> =
        (0..).zip(&instances.list).map(|(at, settled): (usize, _)| (rank(settled.id, cx), at)).collect();
    order.sort_unstable();
    // A parent comes first, and marks where each of its sub-tasks starts. Each of those finds its parent's mark there,
    // and replaces it. So in the end each event has the number of its innermost instance, or else 0.
    let mut marks = vec![0; events];
    // The paths, end to end. That of the instance numbered `n` ends at `ends[n]`.
    let (mut paths, mut ends) = (String::new(), vec![0]);
    for (number, &(_, at)) in (1..).zip(&order) {
        let settled = &instances.list[at];
        let parent = marks[settled.id.first];
        if parent > 0 {
            paths.extend_from_within(ends[parent - 1]..ends[parent]);
            paths.push('/');
        }
        push_path_step(&cx.task(settled.id.task).name, number, &mut paths);
        ends.push(paths.len());
        for member in instances.members_of(settled) {
            marks[member.position] = number;
        }
    }
    for (position, &number) in marks.iter().enumerate().filter(|(_, number)| **number > 0) {
        label(position, &paths[ends[number - 1]..ends[number]]);
    }
}
