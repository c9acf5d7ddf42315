//! A final reading as one path for each event, for a caller that has no use for its trees.

use behaviorc_events::push_path_step;

use crate::context::Context;
use crate::decisions::Instances;
use crate::outcome::rank;

/// Calls `label` with the position of each of `events` events that one of `instances` owns, in order, and with the
/// path that [`Reading::paths`](behaviorc_events::Reading::paths) gives that instance.
pub(crate) fn each_label(instances: &Instances, events: usize, cx: Context, mut label: impl FnMut(usize, &str)) {
    let mut order: Vec<_> =
        instances.list.iter().enumerate().map(|(at, settled)| (rank(settled.id, cx), at, settled.id.task)).collect();
    order.sort_by_key(|&(rank, ..)| rank);
    let mut numbers = vec![0; order.len()];
    for (number, &(_, at, _)) in (1..).zip(&order) {
        numbers[at] = number;
    }
    // From the last, so that a parent marks where each of its sub-tasks starts. Each of those finds its parent's mark
    // there, and replaces it. So in the end each event has the number of its innermost instance, or else 0.
    let (mut marks, mut parents) = (vec![0; events], vec![0; order.len() + 1]);
    for (settled, &number) in instances.list.iter().zip(&numbers).rev() {
        parents[number] = marks[settled.id.first];
        for member in instances.members_of(settled) {
            marks[member.position] = number;
        }
    }
    // The paths, end to end. That of the instance numbered `n` ends at `ends[n]`.
    let (mut paths, mut ends) = (String::new(), vec![0]);
    for (number, &(.., task)) in (1..).zip(&order) {
        let parent = parents[number];
        if parent > 0 {
            paths.extend_from_within(ends[parent - 1]..ends[parent]);
            paths.push('/');
        }
        push_path_step(&cx.task(task).name, number, &mut paths);
        ends.push(paths.len());
    }
    for (position, &number) in marks.iter().enumerate().filter(|(_, number)| **number > 0) {
        label(position, &paths[ends[number - 1]..ends[number]]);
    }
}
