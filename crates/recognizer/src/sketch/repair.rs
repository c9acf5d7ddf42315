//! Reads a few moments of the sketch again, where its leader wasted one or met one out of order.

use behaviorc_events::Key;
use smallvec::SmallVec;

use super::level::{Level, WIDE, start_of};
use super::seed::{BEFORE, Flaw, Seed};
use crate::context::Context;
use crate::moment::{Moment, Place, Stamp, Tally};
use crate::search::{Draft, Found, Solver, Window};
use crate::step::{Attempt, Reason};

/// The most moments that are read again for a wasted event, and for drafts that are out of date.
const MOST_FOR_WASTE: usize = 32;
const MOST_WHEN_OUTDATED: usize = 160;

#[derive(Clone, Debug, Default)]
pub(super) struct Repair {
    solver: Solver,
    keys: Vec<Key>,
    positions: Vec<usize>,
    /// The drafts that may be taken apart.
    drafts: Vec<u32>,
    moments: Vec<Moment>,
    places: Vec<u32>,
    draft: Draft,
    spare: Attempt,
}

impl Repair {
    pub(super) fn repair(&mut self, level: &mut Level, seed: Seed, now: Stamp, cx: Context) {
        let Some(entry) = level.entry(seed.position) else { return };
        let is_unread = entry.owner.is_none();
        if seed.flaw == Flaw::Waste && !is_unread {
            return;
        }
        if !self.gather(level, seed, cx) {
            if seed.flaw == Flaw::Outdated && is_unread {
                level.step(seed.position, now, cx);
            }
            return;
        }
        cx.host.add_work(self.moments.len());
        let (mut moments, places) = (std::mem::take(&mut self.moments), std::mem::take(&mut self.places));
        let window = Window { all: &moments, places: &places, now, uses: cx.plan.level(level.number), resumed: &[] };
        let is_leader_best = self.solver.find_beside_leader(window, seed.flaw == Flaw::Outdated, cx);
        let kept = self.drafts.iter().filter_map(|&id| level.leader.drafts[id].best().progress.kept.as_ref());
        let (found, kept) = (self.solver.finding.merit().0, kept.fold(Tally::default(), |sum, kept| sum + kept.tally));
        let wins_tie = seed.flaw == Flaw::Tie && found == kept && self.finding_owns_earlier(level, &moments);
        if seed.flaw == Flaw::Outdated || found > kept || wins_tie {
            for &id in &self.drafts {
                level.dissolve(id, Some(Reason::Revised), cx);
            }
            if !is_leader_best || wins_tie {
                self.install_finding(level, &mut moments, &places, now, cx);
            }
            self.install_drafts(level, now, cx);
        }
        (self.moments, self.places) = (moments, places);
    }

    /// Whether the first of `moments` that only one of the finding and the level has in a finished instance is the finding's.
    fn finding_owns_earlier(&self, level: &Level, moments: &[Moment]) -> bool {
        let is_kept = |moment: &Moment| {
            let owner = level.owner(moment.position()).filter(|owner| self.drafts.contains(owner));
            let Some(draft) = owner.map(|owner| &level.leader.drafts[owner]) else { return false };
            draft.members.iter().take(draft.best().kept_members()).any(|member| member.position == moment.position())
        };
        self.solver.finding.owners.iter().map(Option::is_some).gt(moments.iter().map(is_kept))
    }

    /// Copies the moments around `seed`. False if there are too many, or nothing could come of them.
    fn gather(&mut self, level: &Level, seed: Seed, cx: Context) -> bool {
        let most = if seed.flaw == Flaw::Outdated { MOST_WHEN_OUTDATED } else { MOST_FOR_WASTE };
        self.keys.clear();
        self.keys.push(WIDE);
        self.add_keys(level, seed.position, cx);
        let before = |key: &Key| {
            let strand = level.strand(*key)?;
            strand.get(strand.partition_point(|&position| position < seed.position).saturating_sub(BEFORE)).copied()
        };
        let mut start =
            self.keys[usize::from(self.keys.len() > 1)..].iter().filter_map(before).fold(seed.position, usize::min);
        if !self.list_positions(level, start, seed, most, cx)
            || self.positions.len() == 1 && seed.flaw != Flaw::Outdated
        {
            return false;
        }
        self.choose_drafts(level, if seed.flaw == Flaw::Outdated { 0 } else { start }, cx);
        for at in 0..self.drafts.len() {
            let draft = &level.leader.drafts[self.drafts[at]];
            start = start.min(start_of(draft));
            for member in &draft.members {
                self.add_keys(level, member.position, cx);
            }
        }
        if !self.list_positions(level, start, seed, most, cx) {
            return false;
        }
        self.copy_moments(level, cx);
        true
    }

    fn add_keys(&mut self, level: &Level, position: usize, cx: Context) {
        for key in level.entry(position).map(|entry| level.keys(&entry.moment, cx)).unwrap_or_default() {
            if !self.keys.contains(&key) {
                self.keys.push(key);
            }
        }
    }

    /// Lists what the strands have from `start` on, unless that is more than `most`.
    fn list_positions(&mut self, level: &Level, start: usize, seed: Seed, most: usize, cx: Context) -> bool {
        self.positions.clear();
        self.positions.push(seed.position);
        for strand in self.keys.iter().filter_map(|&key| level.strand(key)) {
            let rest = strand.range(strand.partition_point(|&position| position < start)..);
            if rest.len() > most {
                return false;
            }
            self.positions.extend(rest);
        }
        self.positions.sort_unstable();
        self.positions.dedup();
        let is_few = self.positions.len() <= most;
        if is_few && seed.flaw != Flaw::Outdated {
            self.keep_related(level, seed, cx);
        }
        is_few
    }

    /// Leaves out the positions that no chain of shared tasks connects with the seed. How those are read cannot bear on it.
    fn keep_related(&mut self, level: &Level, seed: Seed, cx: Context) {
        let uses = cx.plan.level(level.number);
        let bits_at = |position| level.entry(position).map_or(0, |entry| uses.task_bits(&entry.moment));
        let all: SmallVec<[u64; MOST_FOR_WASTE]> = self.positions.iter().map(|&position| bits_at(position)).collect();
        let mut related = bits_at(seed.position);
        while let Some(more) = all.iter().find(|&bits| bits & related != 0 && bits & !related != 0) {
            related |= more;
        }
        // One that no task takes or watches is the end of a sub-task.
        let mut is_kept = all.iter().map(|&bits| bits == 0 || bits & related != 0);
        self.positions.retain(|_| is_kept.next() == Some(true));
    }

    /// Chooses the small drafts that have, or were begun by, those positions, and that start no earlier than `start`.
    fn choose_drafts(&mut self, level: &Level, start: usize, cx: Context) {
        self.drafts.clear();
        for entry in self.positions.iter().filter_map(|&position| level.entry(position)) {
            let tasks = cx.plan.level(level.number).spawned_by(&entry.moment);
            let spawned = tasks.iter().filter_map(|&task| level.spawned.get(&(entry.moment.position(), task)).copied());
            for id in spawned.chain(entry.owner) {
                let draft = &level.leader.drafts[id];
                let has_origin = draft.origin.is_none_or(|origin| level.entry(origin).is_some());
                if !self.drafts.contains(&id) && start_of(draft) >= start && has_origin && !level.is_big(id) {
                    self.drafts.push(id);
                }
            }
        }
    }

    /// What the other drafts have is only there to be seen.
    fn copy_moments(&mut self, level: &Level, cx: Context) {
        for &id in &self.drafts {
            let draft = &level.leader.drafts[id];
            self.positions.extend(draft.members.iter().map(|member| member.position).chain(draft.origin));
        }
        self.positions.sort_unstable();
        self.positions.dedup();
        self.moments.clear();
        for entry in self.positions.iter().filter_map(|&position| level.entry(position)) {
            let mut moment = entry.moment.clone();
            if entry.owner.is_some_and(|owner| !self.drafts.contains(&owner)) {
                moment.place = Place::Taken;
            }
            for task in cx.plan.level(level.number).spawned_by(&moment) {
                if level.spawned.get(&(moment.position(), task)).is_some_and(|id| !self.drafts.contains(id)) {
                    moment.spent.push(task);
                }
            }
            self.moments.push(moment);
        }
        self.places.clear();
        self.places.extend(0..self.moments.len() as u32);
    }

    /// Makes a draft of each instance that the chart found, and runs the leader over what those leave.
    fn install_finding(&mut self, level: &mut Level, moments: &mut [Moment], places: &[u32], now: Stamp, cx: Context) {
        let finding = std::mem::take(&mut self.solver.finding);
        for (number, found) in (0..).zip(&finding.instances) {
            let claim =
                |row: usize| finding.owners[row].filter(|claim| claim.instance == number).map(|claim| claim.task);
            self.retrace(found, moments, claim, now, cx);
            level.install(&mut self.draft, cx);
            if let Some(origin) = found.origin {
                moments[origin as usize].spent.push(found.task);
            }
        }
        let window = Window { all: moments, places, now, uses: cx.plan.level(level.number), resumed: &[] };
        self.solver.lead(window, |row| finding.owners[row as usize].is_none(), cx);
        self.solver.finding = finding;
    }

    /// Makes `self.draft` the instance `found`. For each of its rows, `claim` gives the task that it is taken as.
    fn retrace(
        &mut self,
        found: &Found,
        moments: &[Moment],
        claim: impl Fn(usize) -> Option<Option<behaviorc_grammar::TaskId>>,
        now: Stamp,
        cx: Context,
    ) {
        let mut tasks = found.aliases.clone();
        tasks.push(found.task);
        tasks.sort_unstable();
        let start = found.origin.unwrap_or(found.first) as usize;
        self.draft.reset(&tasks, &moments[start], cx);
        for (row, moment) in moments.iter().enumerate().skip(start) {
            self.draft.expire(moment.time(), cx, &mut self.spare);
            if found.origin == Some(row as u32) {
                self.draft.origin = Some(moment.position());
                self.draft.rivals[0].spawn(moment, cx, &mut self.spare);
            } else if let Some(task) = claim(row) {
                self.draft.take(crate::moment::Offer { moment, task }, cx, &mut self.spare);
            } else {
                self.draft.see(moment, cx, &mut self.spare);
            }
        }
        self.draft.expire(now.time, cx, &mut self.spare);
    }

    /// Moves the solver's leader's drafts to the level.
    fn install_drafts(&mut self, level: &mut Level, now: Stamp, cx: Context) {
        let seeds = level.seeds.len();
        for draft in self.solver.leader.drafts.iter_mut() {
            if !draft.is_over(now) || draft.best().kept_members() > 0 {
                level.install(draft, cx);
            }
        }
        level.note_changes(now, cx);
        // What is still wasted has just been looked into.
        level.seeds.truncate(seeds);
    }
}
