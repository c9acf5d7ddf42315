//! Closes open instances early, to keep within `max_open`, `max_span` and the size of an instance.

use super::judge::{Judge, Occasion, Pressure};
use super::window::Window;
use crate::context::Context;
use crate::decisions::{Decisions, Eviction, Limit};
use crate::moment::InstanceId;
use crate::settings::MOST_MEMBERS;
use crate::storage::refill;

#[derive(Clone, Debug, Default)]
pub(super) struct Evictor {
    places: Vec<u32>,
    open: Vec<Open>,
    /// For each of the leader's drafts, whether it stays.
    stays: Vec<bool>,
}

/// An instance that is open. They are in order of how long they have been idle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Open {
    last_step: usize,
    id: InstanceId,
    members: usize,
    which: Which,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Which {
    /// One of the judge's instances, which has finished but can still grow.
    Finished(usize),
    /// One of the leader's drafts among the moments that those leave over.
    Draft(u32),
}

impl Judge {
    /// `level` has all of the level's moments, and need not list their places.
    pub(super) fn evict(&mut self, level: Window, occasion: Occasion, cx: Context, decisions: &mut Decisions) {
        let mut places = std::mem::take(&mut self.evictor.places);
        places.clear();
        places.extend(0..level.all.len() as u32);
        let window = Window { places: &places, ..level };
        self.list_open(window, cx);
        let allowed = if occasion.pressure == Pressure::Evict { 0 } else { cx.settings.max_open };
        let excess = self.evictor.open.len().saturating_sub(allowed);
        // What is held from before this position, and is in nothing that stays open, is let go.
        let mut cutoff = occasion.overdue_before;
        refill(&mut self.evictor.stays, self.solver.leader.drafts.end() as usize, false);
        for (rank, open) in self.evictor.open.iter().enumerate() {
            let limit = if rank < excess {
                cutoff = cutoff.max(open.last_step + 1);
                Limit::MaxOpen
            } else if open.id.first < occasion.overdue_before {
                Limit::MaxSpan
            } else if open.members > MOST_MEMBERS {
                Limit::Members
            } else {
                self.open += 1;
                if let Which::Draft(draft) = open.which {
                    self.evictor.stays[draft as usize] = true;
                }
                continue;
            };
            decisions.evictions.push(Eviction { id: open.id, last_step: open.last_step, limit });
            match open.which {
                Which::Finished(instance) => {
                    // The host hears of the eviction now, so the instance cannot wait for a parent to name it.
                    let (found, is_final) = &mut self.instances[instance];
                    found.aliases.clear();
                    *is_final = true;
                }
                Which::Draft(_) if limit == Limit::Members => cutoff = cutoff.max(open.last_step + 1),
                Which::Draft(_) => {}
            }
        }
        self.let_go(window, cutoff, occasion, cx);
        self.evictor.places = places;
    }

    fn list_open(&mut self, window: Window, cx: Context) {
        let is_left_over =
            |row: u32| self.verdicts[row as usize].is_held && self.verdicts[row as usize].owner.is_none();
        self.solver.lead(window, is_left_over, cx);
        let open = &mut self.evictor.open;
        open.clear();
        for (number, (found, is_final)) in self.instances.iter().enumerate() {
            if !is_final && !found.is_over {
                let id = InstanceId { first: found.first_position, task: found.task };
                let last_step = window.moment(found.last).position();
                open.push(Open { last_step, id, members: found.extent.members, which: Which::Finished(number) });
            }
        }
        for (number, draft) in self.solver.leader.drafts.iter().filter(|(_, draft)| !draft.is_over(window.now)) {
            let track = draft.foremost(window.now, cx);
            let (task, last_step) = (track.attempt.task, track.progress.touched);
            let origin = draft.origin.map(|position| (window.row_at(position), task));
            if origin.is_none_or(|origin| self.spawns.binary_search(&origin).is_ok()) {
                let id = track.id().unwrap_or(InstanceId { first: last_step, task });
                open.push(Open { last_step, id, members: draft.members.len(), which: Which::Draft(number) });
            }
        }
        open.sort_unstable();
    }

    fn let_go(&mut self, window: Window, cutoff: usize, occasion: Occasion, cx: Context) {
        let is_stale = |row: u32| {
            let moment = window.moment(row);
            moment.position() < cutoff || occasion.age(moment, 0, usize::MAX, cx).is_some()
        };
        for (found, is_final) in &mut self.instances {
            *is_final |= found.is_over && is_stale(found.first);
        }
        let mut first_held = u32::MAX;
        for (row, verdict) in (0..).zip(&mut self.verdicts) {
            verdict.is_held &= match (verdict.owner, self.solver.takers[row as usize]) {
                (Some(claim), _) => !self.instances[claim.instance as usize].1,
                (None, Some(taker)) if self.evictor.stays[taker.draft as usize] => true,
                _ => !is_stale(row),
            };
            if verdict.is_held {
                first_held = first_held.min(row);
            }
        }
        let drafts = self.solver.leader.drafts.iter().filter(|&(number, _)| self.evictor.stays[number as usize]);
        let by_drafts =
            drafts.filter_map(|(_, draft)| Some((window.row_at(draft.origin?), draft.rivals[0].attempt.task)));
        let by_instances = self.instances.iter().filter(|(_, is_final)| !is_final);
        self.spawns.retain(|&(row, _)| !is_stale(row));
        self.spawns.extend(by_drafts.chain(by_instances.filter_map(|(found, _)| Some((found.origin?, found.task)))));
        self.spawns.sort_unstable();
        let first = self.spawns.first().map_or(first_held, |&(row, _)| first_held.min(row));
        for verdict in self.verdicts.iter_mut().take(first as usize) {
            verdict.is_seen = false;
        }
    }
}
