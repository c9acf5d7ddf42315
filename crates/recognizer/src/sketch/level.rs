//! One level of the sketch: its undecided moments, and the leader's drafts over them.

use std::collections::VecDeque;

use behaviorc_events::{Key, Time};
use behaviorc_grammar::TaskId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::seed::{Flaw, Seed};
use crate::context::Context;
use crate::moment::{InstanceId, Moment, Place, Root, Stamp, Tasks};
use crate::search::{Draft, Heritage, Leader, is_wanted_above};
use crate::step::Reason;
use crate::storage::{Agenda, Slab};

/// A draft with more members than this is never taken apart.
pub(super) const BIG: usize = 64;

/// The strand of the moments that no value links to others.
pub(super) const WIDE: Key = Key(0);

#[derive(Clone, Debug)]
pub(crate) struct Level {
    pub number: usize,
    pub entries: Slab<Entry>,
    by_position: FxHashMap<usize, u32>,
    /// For each linking value, the positions of the entries that have it, in order.
    strands: Slab<VecDeque<usize>>,
    lane_numbers: FxHashMap<Key, u32>,
    pub leader: Leader,
    /// For each draft.
    pub notes: Vec<Note>,
    /// The draft that each `&` event began.
    pub(super) spawned: FxHashMap<(usize, TaskId), u32>,
    deadlines: Agenda<(Time, usize, TaskId)>,
    /// The drafts that may have changed since the host last asked.
    pub dirty: Vec<u32>,
    /// The instances that the host was told of, and that have gone since.
    pub gone: Vec<(InstanceId, Reason)>,
    /// The positions about which the level above may have out-of-date news.
    pub(super) stale: Vec<usize>,
    /// The positions of the sub-tasks whose parent has changed. One with rivals may now be shown as another task.
    pub(super) rehomed: Vec<usize>,
    /// The places to read again.
    pub(super) seeds: Vec<Seed>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub moment: Moment,
    /// Whether a level above has decided it already, and so must hear no more of it.
    pub is_sealed: bool,
    #[serde(skip)]
    pub owner: Option<u32>,
}

/// What the host knows of a draft.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Note {
    pub told_as: Option<InstanceId>,
    /// How many of its members, from the first, are as they were then.
    pub intact: usize,
    /// Whether it is listed in [`Level::dirty`]. That may be by chance, so it is not saved: all are listed on restoring.
    #[serde(skip)]
    pub is_dirty: bool,
}

impl Level {
    pub(super) fn new(number: usize) -> Self {
        let mut leader = Leader::default();
        leader.reset(usize::MAX);
        Self {
            number,
            entries: Slab::default(),
            by_position: FxHashMap::default(),
            strands: Slab::default(),
            lane_numbers: FxHashMap::default(),
            leader,
            notes: Vec::new(),
            spawned: FxHashMap::default(),
            deadlines: Agenda::default(),
            dirty: Vec::new(),
            gone: Vec::new(),
            stale: Vec::new(),
            rehomed: Vec::new(),
            seeds: Vec::new(),
        }
    }

    /// Fills a new level from a saved one.
    pub(crate) fn restore(&mut self, entries: Vec<Entry>, drafts: Vec<(Draft, Note)>, now: Stamp, cx: Context) {
        for entry in entries {
            self.add(Entry { owner: None, ..entry }, cx);
        }
        for (mut draft, note) in drafts {
            let id = self.install(&mut draft, cx);
            self.notes.resize(self.leader.drafts.end() as usize, Note::default());
            self.notes[id as usize] = note;
            self.file(id, cx);
            self.mark_dirty(id);
        }
        self.leader.changed.clear();
        self.stale.clear();
        self.rehomed.clear();
        self.advance(now, cx);
    }

    /// Takes on the attempts of the likeliest reading that a level has inherited.
    pub(super) fn inherit(&mut self, heritage: &Heritage, now: Stamp, cx: Context) {
        let backlog = heritage.backlog.iter().map(|moment| moment.placed(Place::Taken));
        let members = heritage.resumed.iter().flat_map(|resumed| &resumed.members);
        let stand_ins = members.map(|member| Moment {
            stamp: Stamp { position: member.position, ..now },
            place: Place::Taken,
            ..Moment::default()
        });
        for moment in backlog.chain(stand_ins) {
            if self.entry(moment.position()).is_none() {
                self.add(Entry { moment, is_sealed: false, owner: None }, cx);
            }
        }
        for &number in heritage.readings.first().into_iter().flatten() {
            let resumed = &heritage.resumed[number as usize];
            if !resumed.members.is_empty() && resumed.members.iter().all(|member| self.owner(member.position).is_none())
            {
                self.install(
                    &mut Draft {
                        rivals: resumed.rivals.clone().into(),
                        members: resumed.members.clone(),
                        origin: None,
                    },
                    cx,
                );
            }
        }
        self.note_changes(Stamp::MIN, cx);
    }

    pub(crate) fn entry(&self, position: usize) -> Option<&Entry> {
        self.by_position.get(&position).map(|&id| &self.entries[id])
    }

    pub(super) fn entry_mut(&mut self, position: usize) -> Option<&mut Entry> {
        self.by_position.get(&position).map(|&id| &mut self.entries[id])
    }

    pub(super) fn owner(&self, position: usize) -> Option<u32> {
        self.entry(position)?.owner
    }

    pub(super) fn strand(&self, key: Key) -> Option<&VecDeque<usize>> {
        self.lane_numbers.get(&key).map(|&strand| &self.strands[strand])
    }

    /// The strands that `moment` is in.
    pub(super) fn keys(&self, moment: &Moment, cx: Context) -> SmallVec<[Key; 4]> {
        let mut keys = SmallVec::new();
        let mut is_wide = cx.plan.has_ends && matches!(moment.place, Place::Within { .. });
        cx.plan.level(self.number).each(moment, |usage, values, _| {
            is_wide |= !usage.wide.is_empty();
            for value in usage.slots.iter().flat_map(|&slot| values.at(slot)) {
                let key = cx.symbols.keys(value).key;
                if !keys.contains(&key) {
                    keys.push(key);
                }
            }
        });
        if keys.is_empty() && is_wide {
            keys.push(WIDE);
        }
        keys
    }

    /// Adds an entry at a position that has none, and says whether it is the latest in each of its strands.
    pub(crate) fn add(&mut self, entry: Entry, cx: Context) -> bool {
        let (position, mut is_latest) = (entry.moment.position(), true);
        for key in self.keys(&entry.moment, cx) {
            let strand = *self.lane_numbers.entry(key).or_insert_with(|| self.strands.add());
            let strand = &mut self.strands[strand];
            if strand.back().is_none_or(|&last| last < position) {
                strand.push_back(position);
            } else {
                strand.insert(strand.partition_point(|&other| other < position), position);
                is_latest = false;
            }
        }
        let id = self.entries.add();
        self.entries[id] = entry;
        self.by_position.insert(position, id);
        is_latest
    }

    /// Takes out the entry at `position`, whatever draft has it.
    pub(super) fn take_out(&mut self, position: usize, cx: Context) {
        let Some(id) = self.by_position.remove(&position) else { return };
        for key in self.keys(&self.entries[id].moment, cx) {
            let Some(&number) = self.lane_numbers.get(&key) else { continue };
            let strand = &mut self.strands[number];
            if let Ok(at) = if strand.front() == Some(&position) { Ok(0) } else { strand.binary_search(&position) } {
                strand.remove(at);
            }
            if strand.is_empty() {
                self.strands.remove(number);
                self.lane_numbers.remove(&key);
            }
        }
        self.entries.remove(id);
    }

    /// Takes a new moment, or a new version of one.
    pub(super) fn put(&mut self, moment: Moment, now: Stamp, cx: Context) {
        let position = moment.position();
        let mut is_outdated = false;
        if let Some(&id) = self.by_position.get(&position) {
            let owner = self.entries[id].owner.filter(|&owner| self.is_big(owner));
            if self.is_much_the_same(&self.entries[id].moment, &moment, owner.is_some(), cx) {
                self.entries[id].moment.place = moment.place;
                return self.note_stale(position, cx);
            }
            self.remove(position, cx);
            is_outdated = true;
        }
        is_outdated |= !self.add(Entry { moment, is_sealed: false, owner: None }, cx);
        self.note_stale(position, cx);
        if is_outdated && !self.follows_big(position, cx) {
            self.seeds.push(Seed { position, flaw: Flaw::Outdated });
        } else {
            self.step(position, now, cx);
        }
    }

    /// Whether this level would treat both alike. A draft that is too big to read again is not told of small changes.
    fn is_much_the_same(&self, old: &Moment, new: &Moment, is_in_big: bool, cx: Context) -> bool {
        let uses = cx.plan.level(self.number);
        let is_alike = match (old.root(), new.root()) {
            (Some(old), Some(new)) => {
                let minds_end = uses.of_task(new.task).minds_end || new.extent.filter_bits & uses.watch_bits != 0;
                (old.task, &old.aliases, &old.extent.arguments) == (new.task, &new.aliases, &new.extent.arguments)
                    && (old.extent.last == new.extent.last || is_in_big || !minds_end)
            }
            _ => old.place == new.place || !uses.takes(old) && !uses.takes(new) && !cx.plan.may_see(new, uses),
        };
        is_alike && old.filters == new.filters && old.values == new.values
    }

    /// Whether a big draft has the latest entry of a strand. Such a draft takes a late sub-task as if it had just begun.
    fn follows_big(&self, position: usize, cx: Context) -> bool {
        let Some(entry) = self.entry(position) else { return false };
        let latest = self.keys(&entry.moment, cx).into_iter().filter_map(|key| self.strand(key)?.back());
        latest.filter_map(|&last| self.owner(last)).any(|owner| self.is_big(owner))
    }

    /// Whether it is too big to read again, or has members whose events are gone.
    pub(super) fn is_big(&self, id: u32) -> bool {
        let members = &self.leader.drafts[id].members;
        let is_gone = |position| self.entry(position).is_none_or(|entry| entry.moment.offer().is_none());
        members.len() > BIG || members.first().is_some_and(|first| is_gone(first.position))
    }

    /// Takes out a moment that has turned out not to be there, or not to be anyone's.
    pub(super) fn remove(&mut self, position: usize, cx: Context) {
        if let Some(id) = self.owner(position) {
            let is_big = self.is_big(id);
            let members = &mut self.leader.drafts[id].members;
            match members.iter().rposition(|member| member.position == position) {
                Some(at) if is_big && at > 0 => {
                    members.remove(at);
                    self.notes[id as usize].intact = self.notes[id as usize].intact.min(at);
                    self.mark_dirty(id);
                }
                _ => {
                    let other = members.iter().map(|member| member.position).find(|&other| other != position);
                    self.seeds.extend(other.map(|position| Seed { position, flaw: Flaw::Outdated }));
                    self.dissolve(id, Some(Reason::Revised), cx);
                }
            }
        }
        self.take_out(position, cx);
    }

    /// Gives the entry at `position` to the leader.
    pub(super) fn step(&mut self, position: usize, now: Stamp, cx: Context) {
        let Some(&id) = self.by_position.get(&position) else { return };
        let (entry, uses) = (&mut self.entries[id], cx.plan.level(self.number));
        let known = entry.moment.spent.len();
        for task in
            uses.spawned_by(&entry.moment).into_iter().filter(|&task| self.spawned.contains_key(&(position, task)))
        {
            entry.moment.spent.push(task);
        }
        entry.owner = self.leader.step(&entry.moment, true, uses, cx);
        entry.moment.spent.truncate(known);
        if entry.moment.root().is_some() {
            self.rehomed.push(position);
        }
        if entry.owner.is_none() && uses.takes(&entry.moment) {
            self.seeds.push(Seed { position, flaw: Flaw::Waste });
        }
        if let Some(earlier) = self.earlier_claimant(position, cx) {
            self.seeds.push(Seed { position: earlier, flaw: Flaw::Tie });
        }
        self.note_changes(now, cx);
        // A draft whose last `!` has just been broken may be left with only steps for which it is too late.
        self.advance(now, cx);
    }

    /// Lets time pass for the drafts whose limits run out before `now`.
    #[inline]
    pub(super) fn advance(&mut self, now: Stamp, cx: Context) {
        while !cx.host.is_spent()
            && let Some((_, id)) = self.deadlines.pop_before((now.time, 0, TaskId(0)))
        {
            cx.host.add_work(1);
            self.leader.expire(id, now, cx);
            self.note_changes(now, cx);
        }
    }

    /// Follows up each draft that the leader has made or changed.
    pub(crate) fn note_changes(&mut self, now: Stamp, cx: Context) {
        if self.notes.len() < self.leader.drafts.end() as usize {
            self.notes.resize(self.leader.drafts.end() as usize, Note::default());
        }
        while let Some(id) = self.leader.changed.pop() {
            if self.leader.drafts.has(id) {
                self.note_change(id, now, cx);
            }
        }
    }

    fn note_change(&mut self, id: u32, now: Stamp, cx: Context) {
        let draft = &self.leader.drafts[id];
        let kept = draft.best().kept_members();
        if draft.is_over(now) && kept < draft.members.len().max(1) {
            if let Some(wasted) = draft.members.get(kept) {
                self.seeds.push(Seed { position: wasted.position, flaw: Flaw::Waste });
            }
            if kept == 0 {
                return self.dissolve(id, None, cx);
            }
            while self.leader.drafts[id].members.len() > kept
                && let Some(member) = self.leader.drafts[id].members.pop()
            {
                self.set_owner(member.position, None, cx);
            }
        }
        self.file(id, cx);
        let draft = &self.leader.drafts[id];
        if self.number < cx.plan.levels() {
            let is_watched =
                draft.best().progress.taken.filter_bits & cx.plan.family.watch_bits != 0 || cx.plan.has_ends;
            if is_watched && kept > 0 && draft.members.len() <= BIG {
                self.stale.extend(draft.members.iter().map(|member| member.position));
            } else if kept > 0 {
                self.stale.extend(draft.members.first().map(|first| first.position));
            }
        }
        self.mark_dirty(id);
    }

    /// Lists a draft by its origin and its deadline.
    fn file(&mut self, id: u32, cx: Context) {
        let draft = &self.leader.drafts[id];
        let task = draft.rivals[0].attempt.task;
        if let Some(origin) = draft.origin {
            self.spawned.insert((origin, task), id);
        }
        let deadline =
            draft.rivals.iter().filter_map(|track| track.attempt.deadline(cx.task(track.attempt.task))).min();
        self.deadlines.set(id, deadline.map(|deadline| (deadline, start_of(draft), task)));
    }

    pub(super) fn mark_dirty(&mut self, id: u32) {
        if !std::mem::replace(&mut self.notes[id as usize].is_dirty, true) {
            self.dirty.push(id);
        }
    }

    /// Takes over `draft`, whose members have entries and no owner.
    pub(crate) fn install(&mut self, draft: &mut Draft, cx: Context) -> u32 {
        let id = self.leader.insert(draft, cx);
        for at in 0..self.leader.drafts[id].members.len() {
            let position = self.leader.drafts[id].members[at].position;
            self.set_owner(position, Some(id), cx);
        }
        id
    }

    /// Drops a draft. If the host knows of it, it is told `reason`, or else what stopped it.
    pub(super) fn dissolve(&mut self, id: u32, reason: Option<Reason>, cx: Context) {
        let note = &mut self.notes[id as usize];
        let draft = &self.leader.drafts[id];
        if let Some(told) = note.told_as.take() {
            self.gone.push((told, reason.unwrap_or_else(|| setback(draft, told.task))));
        }
        note.intact = 0;
        if let Some(origin) = draft.origin {
            self.spawned.remove(&(origin, draft.rivals[0].attempt.task));
        }
        while let Some(member) = self.leader.drafts[id].members.pop() {
            self.set_owner(member.position, None, cx);
        }
        self.deadlines.set(id, None);
        self.leader.remove(id);
    }

    fn set_owner(&mut self, position: usize, owner: Option<u32>, cx: Context) {
        if let Some(entry) = self.entry_mut(position) {
            entry.owner = owner;
            if entry.moment.root().is_some() {
                self.rehomed.push(position);
            }
        }
        self.note_stale(position, cx);
    }

    #[inline]
    fn note_stale(&mut self, position: usize, cx: Context) {
        if self.number < cx.plan.levels() {
            self.stale.push(position);
        }
    }

    /// The place in which the level above should see `entry`.
    pub(super) fn place_above(&self, entry: &Entry, cx: Context) -> Place {
        let position = entry.moment.position();
        let Some(owner) = entry.owner else {
            return match entry.moment.root() {
                Some(root) if !is_wanted_above(root.task, &root.aliases, self.number, cx) => Place::Taken,
                _ => entry.moment.place.clone(),
            };
        };
        let draft = &self.leader.drafts[owner];
        let (best, aliases): (_, Tasks) = (draft.best(), draft.aliases(cx));
        match (best.id(), &best.progress.kept) {
            (Some(id), Some(kept))
                if position <= kept.last.position && is_wanted_above(id.task, &aliases, self.number, cx) =>
            {
                if position == id.first {
                    Place::Starts(Root { task: id.task, extent: kept.clone(), aliases })
                } else {
                    Place::Within { first: id.first, last: kept.last.position }
                }
            }
            _ => Place::Taken,
        }
    }
}

/// The position of its first step.
pub(super) fn start_of(draft: &Draft) -> usize {
    draft.origin.or(draft.members.first().map(|first| first.position)).unwrap_or(draft.rivals[0].progress.touched)
}

/// Why the draft is no longer an instance of `task`.
pub(super) fn setback(draft: &Draft, task: TaskId) -> Reason {
    let rival = draft.rivals.iter().find(|track| track.attempt.task == task && track.attempt.has_failed());
    rival.and_then(|track| track.progress.setback).unwrap_or(Reason::Revised)
}
