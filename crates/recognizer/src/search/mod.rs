//! The search for the best reading of a hand-written pack.
//!
//! An event joins the [`Group`] of those that share a linking value with it, and waits there. A group is judged when
//! enough has come, when its time has run out, or when the session ends. That goes a level at a time: the level's
//! queue is split into parts (`parts`), the best reading of each is found (`solver`), and as much of it as no later
//! event is likely to change is made final (`judge`). docs/architecture.md follows one trace through all of this.

mod arrivals;
mod chart;
mod complete;
mod directory;
mod eviction;
mod family;
mod group;
mod heritage;
mod index;
mod judge;
mod leader;
mod packer;
mod parts;
mod paths;
mod provisos;
mod queue;
mod shadows;
mod solver;
mod window;

use behaviorc_events::Time;

use self::arrivals::Arrivals;
use self::directory::{Directory, Ties, WIDE};
use self::family::Family;
pub(crate) use self::group::Group;
use self::group::Hearing;
pub(crate) use self::heritage::Heritage;
pub(crate) use self::judge::{Occasion, Pressure};
pub(crate) use self::leader::{Draft, Leader};
pub(crate) use self::queue::{Court, Notice, Outlet, Queue, is_wanted_above};
pub(crate) use self::shadows::Shadow;
pub(crate) use self::solver::Solver;
pub(crate) use self::window::{Found, Window};
use crate::context::Context;
use crate::decisions::Decisions;
use crate::guards;
use crate::moment::Moment;
use crate::storage::{Agenda, Slab};

#[derive(Clone, Debug, Default)]
pub(crate) struct Search {
    pub groups: Slab<Group>,
    /// How many moments it has had.
    pub count: usize,
    /// The position of the last.
    pub latest: usize,
    /// Empty buffers, for the queues of the next group to be judged.
    pub buffers: Vec<Vec<Moment>>,
    pub court: Court,
    directory: Directory,
    /// When each group's time runs out, with its birth to break ties.
    deadlines: Agenda<(Time, usize)>,
    /// The groups that may be complete, by the count at which they became so.
    maybe_complete: Agenda<usize>,
    /// The groups that have not been set aside as idle, each by a count at which it was active: not always the last.
    active: Agenda<usize>,
    /// Those that have, by when they were last active.
    parked: Agenda<usize>,
    /// How many groups have been set aside, and how many attempts are open in them.
    parked_groups: usize,
    parked_attempts: usize,
    /// A group with resumed attempts. Nothing tells which events those belong with, so it gets them all.
    heir: Option<u32>,
    family: Family,
    found: Vec<u32>,
}

impl Search {
    /// Takes the next moment. Time must have been [advanced](Self::advance) to it.
    pub(crate) fn push(&mut self, moment: &Moment, cx: Context, decisions: &mut Decisions) {
        let ties = Ties::of(moment, cx);
        (self.count, self.latest) = (self.count + 1, moment.position());
        let id = self.group_for(&ties, cx, decisions);
        if self.groups[id].parked.is_some() {
            self.unpark(id);
            self.active.set(id, Some(self.count));
        }
        let group = &mut self.groups[id];
        (group.last_active, group.until) = (self.count, group.until.max(Some(ties.until)));
        let (now, level) = (moment.time(), cx.plan.lowest_level(moment).unwrap_or(1));
        if Arrivals::can_hold(moment) {
            group.queues[level - 1].receive(moment, level, cx);
        } else {
            group.expand(&mut self.buffers);
            group.judged_at.get_or_insert(now);
            group.queues[level - 1].push(moment.clone(), level, cx);
        }
        if complete::may_end(moment, group.queues[0].len(), cx) {
            group.may_be_complete = true;
            self.maybe_complete.set(id, Some(self.count));
        }
        if group.queues[level - 1].is_full(cx) {
            self.judge(id, now, Pressure::None, cx, decisions);
        } else if cx.plan.has_deadlines || cx.settings.lag_seconds.is_some() {
            self.schedule(id);
        }
        while let Some((_, id)) = self.maybe_complete.pop_before(self.count.saturating_sub(cx.settings.lag)) {
            self.settle_if_complete(id, cx, decisions);
        }
        self.set_idle_aside(now, cx, decisions);
    }

    /// Makes the group final if it is complete, which its latest event may have made it.
    fn settle_if_complete(&mut self, id: u32, cx: Context, decisions: &mut Decisions) {
        let group = &mut self.groups[id];
        group.may_be_complete = false;
        self.maybe_complete.set(id, None);
        group.expand(&mut self.buffers);
        complete::settle(group, &mut self.court, cx, &mut decisions.instances);
        self.put_back(id, false, cx);
    }

    /// Puts to the host each question about `moment` that some reading may ask. It has not been pushed yet.
    pub(crate) fn ask_about(&mut self, moment: &Moment, cx: Context) {
        if guards::has_questions(moment, cx) {
            self.find_groups(&Ties::of(moment, cx));
            let groups = &self.groups;
            self.found.sort_unstable_by_key(|&id| groups[id].born);
            self.found.dedup();
            for &id in &self.found {
                self.groups[id].expand(&mut self.buffers);
            }
            let queues = self.found.iter().flat_map(|&id| &self.groups[id].queues);
            let moments = queues.flat_map(|queue| guards::recent(queue.moments.iter()));
            guards::ask(moment, moments, std::iter::empty(), cx);
        }
    }

    /// False if no group's time runs out before `now`.
    #[inline]
    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.deadlines.may_have_before((now, 0))
    }

    /// Judges each group whose time runs out before `now`. It is judged as of that time, however late this call is.
    #[inline]
    pub(crate) fn advance(&mut self, now: Time, cx: Context, decisions: &mut Decisions) {
        while !cx.host.is_spent()
            && let Some(((deadline, _), id)) = self.deadlines.pop_before((now, 0))
        {
            self.judge(id, deadline + Time::from_micros(1), Pressure::None, cx, decisions);
        }
    }

    /// Decides everything.
    pub(crate) fn end(&mut self, now: Time, cx: Context, decisions: &mut Decisions) {
        let mut order: Vec<(usize, u32)> = self.groups.iter().map(|(id, group)| (group.born, id)).collect();
        order.sort_unstable();
        let hearing = Hearing { now, latest: self.latest, pressure: Pressure::End };
        for (_, id) in order {
            let group = &mut self.groups[id];
            group.expand(&mut self.buffers);
            group.judge(hearing, &mut self.court, &mut self.family, cx, decisions);
            debug_assert!(group.is_done(), "the end leaves nothing undecided");
            group.compress(&mut self.buffers);
            group.ties.clear();
            self.groups.remove(id);
        }
        self.directory.clear();
        self.deadlines.clear();
        self.maybe_complete.clear();
        self.active.clear();
        self.parked.clear();
        (self.count, self.latest, self.parked_groups, self.parked_attempts, self.heir) = (0, 0, 0, 0, None);
    }

    /// A copy of each group, with all of its events as moments, in order of birth.
    pub(crate) fn expanded_groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> = self.groups.iter().map(|(_, group)| group.clone()).collect();
        for group in &mut groups {
            group.expand(&mut Vec::new());
        }
        groups.sort_unstable_by_key(|group| group.born);
        groups
    }

    /// Adds a group from a saved recognizer.
    pub(crate) fn restore(&mut self, mut group: Group, cx: Context) {
        for (queue, level) in group.queues.iter_mut().zip(1..) {
            queue.recount(level, cx);
        }
        group.until = group.moments().map(|moment| Ties::of(moment, cx).until).max();
        let id = self.groups.add();
        for tie in std::mem::take(&mut group.ties) {
            self.directory.add(tie, id, &mut group.ties);
        }
        if group.has_heritage() {
            self.heir = Some(id);
        }
        self.groups[id] = group;
        if self.groups[id].ties.is_empty() {
            self.refile(id, cx);
        }
        self.schedule(id);
        self.active.set(id, Some(self.groups[id].last_active));
        if self.groups[id].may_be_complete {
            self.maybe_complete.set(id, Some(self.groups[id].last_active));
        }
        if let Some(open) = self.groups[id].parked {
            self.park(id, open);
        }
    }

    /// The group for a moment with these ties, which are then listed. If they lead to several, those become one.
    #[inline]
    fn group_for(&mut self, ties: &Ties, cx: Context, decisions: &mut Decisions) -> u32 {
        let mut is_listed = self.find_groups(ties);
        // Other players' events may bring this about sooner, and so it must come about without them too.
        while let Some(&id) = self.found.iter().find(|&&id| self.groups[id].may_be_complete) {
            self.settle_if_complete(id, cx, decisions);
            is_listed = self.find_groups(ties);
        }
        let id = match self.found[..] {
            [] => {
                let id = self.groups.add();
                self.groups[id].reset(self.latest, cx.plan.levels());
                self.active.set(id, Some(self.count));
                id
            }
            [only] => only,
            _ => self.merge_found(),
        };
        if !is_listed {
            for &tie in &ties.list {
                self.directory.add(tie, id, &mut self.groups[id].ties);
            }
        }
        id
    }

    /// Fills `self.found` with the groups that `ties` lead to, and says whether all of them are listed.
    #[inline]
    fn find_groups(&mut self, ties: &Ties) -> bool {
        self.found.clear();
        self.found.extend(self.heir);
        let mut is_listed = true;
        for &tie in &ties.list {
            is_listed &= self.directory.find(tie, &mut self.found);
        }
        self.found.dedup();
        is_listed
    }

    fn merge_found(&mut self) -> u32 {
        let groups = &self.groups;
        self.found.sort_unstable_by_key(|&id| (Some(id) == self.heir, groups[id].len(), groups[id].born));
        self.found.dedup();
        let largest = self.found.pop().unwrap_or_default();
        while let Some(id) = self.found.pop() {
            let [kept, other] = self.groups.pair(largest, id);
            kept.absorb(other, &mut self.buffers);
            for tie in other.ties.drain(..) {
                self.directory.redirect(tie, largest);
                kept.ties.push(tie);
            }
            self.remove(id);
        }
        largest
    }

    /// Returns how many attempts stay open, if it is under pressure.
    fn judge(&mut self, id: u32, now: Time, pressure: Pressure, cx: Context, decisions: &mut Decisions) -> usize {
        let (group, hearing) = (&mut self.groups[id], Hearing { now, latest: self.latest, pressure });
        group.expand(&mut self.buffers);
        cx.host.add_work(1 + group.len());
        let open = group.judge(hearing, &mut self.court, &mut self.family, cx, decisions);
        let has_inherited = self.heir == Some(id) && !group.has_heritage();
        if has_inherited {
            self.heir = None;
        }
        self.put_back(id, has_inherited, cx);
        open
    }

    /// Compresses a group that has been read, and lists it as it is now, unless nothing is left of it.
    fn put_back(&mut self, id: u32, needs_ties: bool, cx: Context) {
        let group = &self.groups[id];
        if needs_ties || group.is_done() || group.ties.len() > 2 * group.len() {
            self.refile(id, cx);
        }
        self.groups[id].compress(&mut self.buffers);
        if self.groups[id].is_done() {
            self.remove(id);
        } else {
            self.schedule(id);
        }
    }

    /// Lists a group under only the ties of the moments that it has now, and those that its shadows wait on.
    fn refile(&mut self, id: u32, cx: Context) {
        let Group { queues, ties, .. } = &mut self.groups[id];
        let shadows = queues.iter().flat_map(|queue| queue.shadows.0.iter());
        let values = shadows.flat_map(|shadow| &shadow.track.attempt.threads).flat_map(|thread| &thread.values);
        let has_shadows = queues.iter().any(|queue| !queue.shadows.is_empty());
        ties.retain(|&mut tie| {
            let is_bound = || values.clone().flatten().any(|&value| cx.symbols.keys(value) == tie);
            let is_kept = has_shadows && (tie == WIDE || is_bound());
            if !is_kept {
                self.directory.remove(tie);
            }
            is_kept
        });
        for moment in queues.iter().flat_map(|queue| &queue.moments) {
            for &tie in &Ties::of(moment, cx).list {
                self.directory.add(tie, id, ties);
            }
        }
    }

    #[inline]
    fn schedule(&mut self, id: u32) {
        let group = &self.groups[id];
        self.deadlines.set(id, group.deadline().map(|deadline| (deadline, group.born)));
    }

    fn remove(&mut self, id: u32) {
        self.unpark(id);
        self.deadlines.set(id, None);
        if self.groups[id].may_be_complete {
            self.maybe_complete.set(id, None);
        }
        self.active.set(id, None);
        self.groups.remove(id);
    }

    /// Decides what it can in the groups that have long been idle, and evicts the idlest if too much stays open there.
    #[inline]
    fn set_idle_aside(&mut self, now: Time, cx: Context, decisions: &mut Decisions) {
        let settings = cx.settings;
        loop {
            let is_crowded = self.groups.len() - self.parked_groups > settings.max_open.saturating_mul(2);
            let idle_before = self.count.saturating_sub(settings.max_span);
            let Some((last_active, id)) = self.active.pop_before(if is_crowded { self.count } else { idle_before })
            else {
                break;
            };
            if self.groups[id].last_active > last_active {
                self.active.set(id, Some(self.groups[id].last_active));
                continue;
            }
            let pressure = if last_active < idle_before { Pressure::Idle } else { Pressure::Crowded };
            let open = self.judge(id, now, pressure, cx, decisions);
            if self.groups.has(id) {
                self.park(id, open.max(1));
            }
        }
        while self.parked_attempts > settings.max_open
            && let Some((_, id)) = self.parked.pop_before(usize::MAX)
        {
            self.judge(id, now, Pressure::Evict, cx, decisions);
            debug_assert!(!self.groups.has(id), "an eviction leaves nothing open");
        }
    }

    fn park(&mut self, id: u32, open: usize) {
        self.groups[id].parked = Some(open);
        (self.parked_groups, self.parked_attempts) =
            (self.parked_groups + 1, self.parked_attempts.saturating_add(open));
        self.active.set(id, None);
        self.parked.set(id, Some(self.groups[id].last_active));
    }

    #[inline]
    fn unpark(&mut self, id: u32) {
        if let Some(open) = self.groups[id].parked.take() {
            (self.parked_groups, self.parked_attempts) =
                (self.parked_groups - 1, self.parked_attempts.saturating_sub(open));
            self.parked.set(id, None);
        }
    }
}
