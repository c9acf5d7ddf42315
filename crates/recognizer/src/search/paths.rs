//! Turns the edges that the packer chose into instances.

use super::chart::{Chart, Edge, Kind};
use super::window::{Claim, Finding, Found, Window};
use crate::context::Context;
use crate::moment::{Extent, Place, Stamp, Tasks};

#[derive(Clone, Debug, Default)]
pub(crate) struct Paths {
    /// The instances of the present contest that may take more, the most recently active last.
    open: Vec<Path>,
    /// For each row that is owned, the row of its instance's next member.
    next_rows: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Debug)]
struct Path {
    node: u32,
    /// `None` while it has only observed.
    instance: Option<u32>,
    origin: Option<u32>,
    first_finished: Option<Stamp>,
}

impl Paths {
    pub(crate) fn follow(&mut self, chosen: &[u32], chart: &Chart, window: Window, cx: Context, finding: &mut Finding) {
        finding.reset(window.len());
        crate::storage::refill(&mut self.next_rows, window.len(), None);
        for &edge in chosen {
            let edge = &chart.edges[edge as usize];
            let mut path = Path { node: edge.to, instance: None, origin: None, first_finished: None };
            if edge.kind == Kind::Spawn {
                self.open.push(Path { origin: Some(edge.row), ..path });
                continue;
            }
            let is_source = |path: &Path| Some(chart.drift(path.node, edge.row)) == edge.from;
            if edge.from.is_some()
                && let Some(at) = self.open.iter().rposition(is_source)
            {
                path = self.open.remove(at);
                path.drift(edge.row, chart, window, cx);
                path.node = edge.to;
            }
            self.take(&mut path, edge, chart, window, finding);
            path.note_finish(window.moment(edge.row).stamp, chart, cx);
            if chart.nodes[path.node as usize].useful_until > edge.row + 1 {
                self.open.push(path);
            } else {
                path.end(chart, window, cx, finding);
            }
        }
        for path in self.open.drain(..) {
            path.end(chart, window, cx, finding);
        }
        for found in finding.instances.iter_mut().filter(|found| found.origin.is_none()) {
            self.find_aliases(found, &finding.owners, chart, cx);
        }
        if !window.resumed.is_empty() {
            super::heritage::add_kept(chart, window, finding);
        }
    }

    fn take(&mut self, path: &mut Path, edge: &Edge, chart: &Chart, window: Window, finding: &mut Finding) {
        let (Kind::Take(taken_as), moment) = (edge.kind, window.moment(edge.row)) else { return };
        let task = chart.nodes[edge.to as usize].attempt.task;
        let instance = *path.instance.get_or_insert_with(|| {
            let (aliases, extent, origin) = (Tasks::new(), Extent::default(), path.origin);
            finding.instances.push(Found {
                task,
                aliases,
                extent,
                first_position: moment.position(),
                first: edge.row,
                last: edge.row,
                origin,
                is_over: false,
            });
            finding.instances.len() as u32 - 1
        });
        let found = &mut finding.instances[instance as usize];
        if let Place::Resumes(number) = moment.place {
            let rivals = &window.resumed[number as usize].rivals;
            if let Some(track) = rivals.iter().find(|track| track.attempt.task == task) {
                found.extent = track.progress.taken.clone();
                path.first_finished = track.progress.kept.as_ref().map(|kept| kept.finished_at);
            }
        } else {
            // A resumed attempt may have taken nothing but `&` steps so far.
            if found.extent.members == 0 {
                found.first_position = moment.position();
            }
            found.extent.add(moment);
        }
        if found.last != edge.row {
            self.next_rows[found.last as usize] = Some(edge.row);
            found.last = edge.row;
        }
        finding.owners[edge.row as usize] = Some(Claim { instance, task: taken_as });
    }

    /// Looks for tasks with parents that could take the same members, and end with the same arguments.
    fn find_aliases(&self, found: &mut Found, owners: &[Option<Claim>], chart: &Chart, cx: Context) {
        let edges_at = |row: u32| {
            let kind = Kind::Take(owners[row as usize].and_then(|claim| claim.task));
            let edges = chart.edges[chart.edges.partition_point(|edge| edge.row < row)..].iter();
            edges.take_while(move |edge| edge.row == row).filter(move |edge| edge.is_useful && edge.kind == kind)
        };
        // An alias shares the extent, and so could not say which of its own steps it had assumed.
        if cx.task(found.task).level == cx.plan.levels() || !found.extent.assumed.is_empty() {
            return;
        }
        for start in edges_at(found.first).filter(|edge| edge.from.is_none()) {
            let task = chart.nodes[start.to as usize].attempt.task;
            if task == found.task || cx.grammar.parent_level(task) == 0 {
                continue;
            }
            let (mut node, mut row) = (Some(start.to), found.first);
            while let Some((from, next)) = node.zip(self.next_rows[row as usize]) {
                let from = Some(chart.drift(from, next));
                (node, row) = (edges_at(next).find(|edge| edge.from == from).map(|edge| edge.to), next);
            }
            let Some(last) = node.map(|node| &chart.nodes[chart.drift(node, u32::MAX) as usize]) else { continue };
            if last.can_stop && last.assumed == 0 && last.attempt.arguments(cx.task(task)) == found.extent.arguments {
                found.aliases.push(task);
            }
        }
    }
}

impl Path {
    /// Moves it as [`Chart::drift`] does, noting when it first finishes.
    fn drift(&mut self, row: u32, chart: &Chart, window: Window, cx: Context) {
        while let Some(successor) = chart.nodes[self.node as usize].successor
            && successor.from_row <= row
        {
            let attempt = &chart.nodes[self.node as usize].attempt;
            let stamp = if successor.is_expiry {
                attempt.out_of_time_at(cx.task(attempt.task))
            } else {
                window.moment(successor.from_row - 1).stamp
            };
            self.node = successor.node;
            self.note_finish(stamp, chart, cx);
        }
    }

    #[inline]
    fn note_finish(&mut self, now: Stamp, chart: &Chart, cx: Context) {
        let attempt = &chart.nodes[self.node as usize].attempt;
        if self.first_finished.is_none() && attempt.is_finished(cx.task(attempt.task)) {
            self.first_finished = Some(now);
        }
    }

    /// It takes nothing more.
    fn end(mut self, chart: &Chart, window: Window, cx: Context, finding: &mut Finding) {
        let Some(instance) = self.instance else { return };
        self.drift(u32::MAX, chart, window, cx);
        let (found, node) = (&mut finding.instances[instance as usize], &chart.nodes[self.node as usize]);
        debug_assert!(node.can_stop, "the packer only begins what it can finish");
        found.extent.arguments = node.attempt.arguments(cx.task(found.task));
        found.extent.assumed = node.attempt.assumed(cx.task(found.task));
        found.extent.finished_at = found.extent.finished_at.max(self.first_finished.unwrap_or_default());
        found.is_over = !node.stays_open;
    }
}
