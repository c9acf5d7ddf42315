//! Finds the best reading of one part: the leader's if that is plainly the best, and otherwise by packing a chart.

use behaviorc_grammar::TaskId;

use super::chart::{Chart, Manner};
use super::leader::{Draft, Leader};
use super::packer::Packer;
use super::paths::Paths;
use super::provisos::Contest;
use super::window::{Claim, Finding, Found, Window};
use crate::context::Context;
use crate::moment::Place;
use crate::storage::refill;

/// Its buffers serve one part after another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Solver {
    /// The reading that was found last.
    pub finding: Finding,
    pub leader: Leader,
    /// For each row, the draft of the leader's that took it.
    pub takers: Vec<Option<Taker>>,
    pub chart: Chart,
    pub(super) packer: Packer,
    pub(super) paths: Paths,
    pub(super) packed: Finding,
    /// These four are only for tasks that keep totals.
    pub(super) exact_chart: Chart,
    pub(super) by_leader: Finding,
    pub(super) is_disputed: Vec<bool>,
    pub(super) contests: Vec<Contest>,
    /// For each draft, its place among the instances that were found.
    numbers: Vec<Option<u32>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Taker {
    pub draft: u32,
    /// How many members it had before.
    pub rank: usize,
}

impl Solver {
    /// Runs the leader over the rows, of which only those that `is_offered` passes can be taken.
    pub(crate) fn lead(&mut self, window: Window, is_offered: impl Fn(u32) -> bool, cx: Context) {
        self.leader.reset(window.len());
        self.takers.clear();
        for row in 0..window.len() as u32 {
            self.lead_row(row, window, is_offered(row), cx);
        }
        self.leader.expire_all(window.now, cx);
    }

    #[inline]
    fn lead_row(&mut self, row: u32, window: Window, is_offered: bool, cx: Context) {
        let moment = window.moment(row);
        let taker = match moment.place {
            Place::Resumes(_) if !is_offered => None,
            Place::Resumes(number) => {
                Some(Taker { draft: self.leader.resume(&window.resumed[number as usize], cx), rank: 0 })
            }
            _ => {
                let draft = self.leader.step(moment, is_offered, window.uses, cx);
                draft.map(|draft| Taker { draft, rank: self.leader.drafts[draft].members.len() - 1 })
            }
        };
        self.takers.push(taker);
    }

    /// Whether the leader's reading must be the best, if the attempts that took the rows that `may_wait` passes finish.
    /// If so, it is the finding. The leader is stopped at the first thing that it wastes.
    pub(crate) fn try_leader(&mut self, window: Window, may_wait: impl Fn(u32) -> bool, cx: Context) -> bool {
        self.leader.reset(window.len());
        self.takers.clear();
        for (row, moment) in (0..).zip(window.moments()) {
            self.lead_row(row, window, true, cx);
            let has_wasted = |&id: &u32| {
                let draft = &self.leader.drafts[id];
                draft.is_over(moment.stamp) && draft.best().kept_members() < draft.members.len()
            };
            if self.takers[row as usize].is_none() && window.uses.takes(moment)
                || self.leader.changed.iter().any(has_wasted)
            {
                return false;
            }
        }
        self.leader.expire_all(window.now, cx);
        self.gather_drafts(window, cx);
        self.is_leader_best(window, may_wait)
    }

    /// Makes the leader's finished instances the finding.
    pub(super) fn find_by_leader(&mut self, window: Window, cx: Context) {
        self.lead(window, |_| true, cx);
        self.gather_drafts(window, cx);
    }

    fn gather_drafts(&mut self, window: Window, cx: Context) {
        self.finding.reset(window.len());
        refill(&mut self.numbers, self.leader.drafts.end() as usize, None);
        for (row, taker) in (0..).zip(&self.takers) {
            let Some(Taker { draft: id, rank }) = *taker else { continue };
            let draft = &self.leader.drafts[id];
            if rank >= draft.best().kept_members() {
                continue;
            }
            let instance = *self.numbers[id as usize].get_or_insert_with(|| {
                self.finding.instances.push(found(draft, row, window, cx));
                self.finding.instances.len() as u32 - 1
            });
            self.finding.instances[instance as usize].last = row;
            self.finding.owners[row as usize] = Some(Claim { instance, task: draft.members[rank].task });
        }
    }

    /// Whether the leader's finding must be the best, if the attempts that took the rows that `may_wait` passes finish.
    ///
    /// It is, if it owns every row that a rule could take, and no reading could do so with fewer instances,
    /// or with fewer steps assumed.
    fn is_leader_best(&self, window: Window, may_wait: impl Fn(u32) -> bool) -> bool {
        let (mut only_first, mut only_last) = (0, 0);
        for (row, moment) in (0..).zip(window.moments()) {
            if self.finding.owners[row as usize].is_none() {
                let waits = |taker: Taker| may_wait(row) && !self.leader.drafts[taker.draft].is_over(window.now);
                if window.uses.takes(moment) && !self.takers[row as usize].is_some_and(waits) {
                    return false;
                }
            } else if self.finding.instances.len() > 1 {
                let is_resumed = matches!(moment.place, Place::Resumes(_));
                let (mut can_follow, mut can_precede) = (false, is_resumed);
                window.uses.each(moment, |usage, _, takes| {
                    can_follow |= takes && usage.can_follow;
                    can_precede |= takes && usage.can_precede;
                });
                only_first += usize::from(!can_follow);
                only_last += usize::from(!can_precede);
            }
        }
        self.finding.instances.len() <= only_first.max(only_last).max(1) && self.finding.assumed() == 0
    }

    /// Makes the best reading the finding, and returns a row at which there may be a better still.
    pub(crate) fn find_by_chart(&mut self, window: Window, cx: Context) -> Option<u32> {
        if window.uses.has_totals {
            return self.find_with_provisos(window, cx);
        }
        self.chart.build(window, Manner::Exact, &[], cx);
        let mut doubted_at = Some(0);
        self.packed.reset(window.len());
        if self.packer.pack(&mut self.chart, window, cx.settings.beam) {
            self.paths.follow(&self.packer.chosen, &self.chart, window, cx, &mut self.packed);
            doubted_at = self.packer.doubted_at.or(self.chart.pruned_at);
        }
        // A search that was cut short may have done worse than the leader.
        if doubted_at.is_some() {
            self.find_by_leader(window, cx);
        }
        if doubted_at.is_none() || self.packed.merit() >= self.finding.merit() {
            std::mem::swap(&mut self.packed, &mut self.finding);
        }
        // Where nothing is left out, nothing can have been lost.
        let is_left_out =
            |row: &u32| self.finding.owners[*row as usize].is_none() && window.uses.takes(window.moment(*row));
        let doubted_at = doubted_at?;
        (doubted_at..window.len() as u32).chain(0..doubted_at).find(is_left_out)
    }

    /// Finds the best reading, as if the session ended with the window.
    pub(crate) fn find_best(&mut self, window: Window, cx: Context) -> Option<u32> {
        if self.try_leader(window, |_| false, cx) { None } else { self.find_by_chart(window, cx) }
    }

    /// The same, but the leader goes through every row, and keeps its drafts. Says whether it does as well as the finding.
    pub(crate) fn find_beside_leader(&mut self, window: Window, may_wait: bool, cx: Context) -> bool {
        self.find_by_leader(window, cx);
        let by_leader = self.finding.merit();
        if !self.is_leader_best(window, |_| may_wait) {
            self.find_by_chart(window, cx);
        }
        self.finding.merit() == by_leader
    }

    /// Whether no later event can lead to a better reading of the window than the finding.
    ///
    /// That is so if it owns every row, each instance is as long as any that its first row could begin, and no other row
    /// begins anything. Then no reading has room for more events in the instances that begin here.
    pub(crate) fn is_unbeatable(&self, window: Window, cx: Context) -> bool {
        for (row, moment) in (0..).zip(window.moments()) {
            let length = match self.finding.owners[row as usize] {
                Some(claim) => {
                    let found = &self.finding.instances[claim.instance as usize];
                    if !found.is_over || moment.place != Place::Free {
                        return false;
                    }
                    // Any task that a later row could begin is longer than 0.
                    if found.first == row { found.extent.members } else { 0 }
                }
                None if window.uses.takes(moment) => return false,
                None => 0,
            };
            let mut is_beaten = !window.uses.spawned_by(moment).is_empty();
            window.uses.each(moment, |usage, _, takes| {
                is_beaten |=
                    takes && usage.begins.iter().any(|&task| cx.plan.task(task).most_ahead[0] as usize > length);
            });
            if is_beaten {
                return false;
            }
        }
        true
    }

    /// The row of the `&` event that began each draft, and its task, if the draft is still open.
    pub(crate) fn open_spawns(&self, window: Window) -> impl Iterator<Item = (u32, TaskId)> {
        let open = self.leader.drafts.iter().filter(move |(_, draft)| !draft.is_over(window.now));
        open.filter_map(move |(_, draft)| Some((window.row_at(draft.origin?), draft.rivals[0].attempt.task)))
    }
}

fn found(draft: &Draft, first: u32, window: Window, cx: Context) -> Found {
    let best = draft.best();
    let extent = best.progress.kept.clone().unwrap_or_default();
    let aliases = draft.aliases(cx);
    let origin = draft.origin.map(|position| window.row_at(position));
    let first_position = best.progress.first.unwrap_or(window.moment(first).position());
    Found {
        task: best.attempt.task,
        aliases,
        extent,
        first_position,
        first,
        last: first,
        origin,
        is_over: draft.is_over(window.now),
    }
}
