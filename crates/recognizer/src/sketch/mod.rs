//! The provisional reading, for a host that cannot wait for the search to be sure.
//!
//! Each level has a leader that takes each moment as it comes, and offers its finished drafts to the level above at
//! once. Where it wastes something, the few moments around are read again. What the search makes final replaces the
//! sketch's own guess. Nothing goes the other way, so the final reading is the same with a sketch or without.

mod level;
mod repair;
mod seed;

use behaviorc_grammar::TaskId;

pub(crate) use self::level::{Entry, Level, Note};
use self::repair::Repair;
use crate::context::Context;
use crate::decisions::{Instances, Settled};
use crate::moment::{InstanceId, Moment, Place, Root, Stamp, Tasks};
use crate::search::{Draft, Group, Notice, is_wanted_above};
use crate::step::{Reason, Track};
use crate::view::View;

#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    /// From level 1.
    pub levels: Vec<Level>,
    /// No moment that is yet to come is earlier.
    pub now: Stamp,
    repair: Repair,
}

impl Sketch {
    pub(crate) fn new(levels: usize) -> Self {
        Self { levels: (1..=levels).map(Level::new).collect(), now: Stamp::MIN, repair: Repair::default() }
    }

    /// Lets time pass.
    #[inline]
    pub(crate) fn advance(&mut self, now: Stamp, cx: Context) {
        self.now = self.now.max(now);
        for at in 0..self.levels.len() {
            self.levels[at].advance(self.now, cx);
            self.tidy(at, cx);
        }
    }

    /// Takes the latest event, or a new version of it. With no filters, it is none of the sketch's business.
    pub(crate) fn observe(&mut self, moment: &Moment, is_new: bool, cx: Context) {
        let lowest = cx.plan.lowest_level(moment);
        for at in 0..self.levels.len() {
            if lowest == Some(at + 1) {
                self.levels[at].put(moment.clone(), self.now, cx);
            } else if !is_new && lowest.is_none_or(|lowest| at + 1 < lowest) {
                self.levels[at].remove(moment.position(), cx);
            }
            self.tidy(at, cx);
        }
    }

    /// A sketch of what `groups` have yet to decide.
    pub(crate) fn of_groups(groups: &[Group], now: Stamp, cx: Context) -> Self {
        let mut sketch = Self { now, ..Self::new(cx.plan.levels()) };
        // From the top, since a level's own moments come before those that the level below has yet to pass up.
        for at in (0..sketch.levels.len()).rev() {
            let queues = || groups.iter().map(|group| &group.queues[at]);
            for heritage in queues().filter_map(|queue| queue.heritage.as_deref()) {
                sketch.levels[at].inherit(heritage, now, cx);
            }
            let mut moments: Vec<&Moment> = queues().flat_map(|queue| &queue.moments).collect();
            moments.retain(|moment| !matches!(moment.place, Place::Passed | Place::Resumes(_)));
            moments.sort_by_key(|moment| moment.position());
            for moment in moments {
                sketch.levels[at].put(moment.clone(), moment.stamp, cx);
            }
            sketch.advance(now, cx);
        }
        sketch
    }

    /// Takes what the search has made final, which is `instances` from `known` on, and what it has ruled out.
    pub(crate) fn conform(&mut self, instances: &Instances, known: usize, notices: &[Notice], cx: Context) {
        for at in 0..self.levels.len() {
            for settled in instances.list[known..].iter().filter(|settled| cx.task(settled.id.task).level == at + 1) {
                self.finalize(at, settled, instances, cx);
            }
            for &notice in notices {
                match notice {
                    Notice::Decided { position, level } if level == at + 1 => self.decide(at, position, None, cx),
                    Notice::Spent { position, task } if cx.task(task).level == at + 1 => {
                        self.spend(at, position, task, cx)
                    }
                    _ => {}
                }
            }
            self.tidy(at, cx);
        }
    }

    fn finalize(&mut self, at: usize, settled: &Settled, instances: &Instances, cx: Context) {
        let (level, members) = (&mut self.levels[at], instances.members_of(settled));
        if let Some(id) = level.owner(settled.id.first).filter(|&id| level.leader.drafts[id].members == members) {
            level.dissolve(id, Some(Reason::Revised), cx);
        }
        let root = Root { task: settled.id.task, extent: settled.extent.clone(), aliases: Tasks::new() };
        let is_wanted = is_wanted_above(root.task, &[], at + 1, cx);
        for member in members {
            let place = if is_wanted { Place::inside(&root, settled.id.first, member.position) } else { Place::Taken };
            self.decide(at, member.position, Some(place), cx);
        }
    }

    /// The level is done with `position`, which the level above is to see in `place`, or else as it came.
    fn decide(&mut self, at: usize, position: usize, place: Option<Place>, cx: Context) {
        for lower in &mut self.levels[..at] {
            if let Some(entry) = lower.entry_mut(position) {
                entry.is_sealed = true;
            }
        }
        if at + 1 < self.levels.len()
            && let Some(entry) = self.levels[at].entry(position)
        {
            let level = &self.levels[at];
            let place = place.unwrap_or_else(|| level.place_above(&Entry { owner: None, ..entry.clone() }, cx));
            self.tell_above(at, position, place, cx);
        }
        self.levels[at].remove(position, cx);
    }

    fn spend(&mut self, at: usize, position: usize, task: TaskId, cx: Context) {
        let level = &mut self.levels[at];
        if let Some(entry) = level.entry_mut(position) {
            entry.moment.spent.push(task);
        }
        // One with members may be a final instance that is waiting for its parent, and goes with its members.
        if let Some(&id) =
            level.spawned.get(&(position, task)).filter(|&&id| level.leader.drafts[id].members.is_empty())
        {
            level.dissolve(id, None, cx);
        }
    }

    /// Makes the repairs that a level needs, and brings the level above up to date.
    #[inline]
    fn tidy(&mut self, at: usize, cx: Context) {
        if !self.levels[at].seeds.is_empty() || !self.levels[at].stale.is_empty() {
            self.repair(at, cx);
            self.pass_news_up(at, cx);
        }
        while let Some(position) = self.levels[at].rehomed.pop() {
            for lower in &mut self.levels[..at] {
                if let Some(owner) = lower.owner(position).filter(|&id| lower.leader.drafts[id].rivals.len() > 1) {
                    lower.mark_dirty(owner);
                }
            }
        }
    }

    fn repair(&mut self, at: usize, cx: Context) {
        let level = &mut self.levels[at];
        level.seeds.sort_unstable_by(|a, b| b.cmp(a));
        level.seeds.dedup();
        while let Some(seed) = level.seeds.pop() {
            self.repair.repair(level, seed, self.now, cx);
        }
    }

    fn pass_news_up(&mut self, at: usize, cx: Context) {
        let mut stale = std::mem::take(&mut self.levels[at].stale);
        stale.sort_unstable();
        stale.dedup();
        for position in stale.drain(..) {
            if let Some(entry) = self.levels[at].entry(position) {
                let place = self.levels[at].place_above(entry, cx);
                self.tell_above(at, position, place, cx);
            }
        }
        self.levels[at].stale = stale;
    }

    fn tell_above(&mut self, at: usize, position: usize, place: Place, cx: Context) {
        let Ok([level, above]) = self.levels.get_disjoint_mut([at, at + 1]) else { return };
        let Some(entry) = level.entry(position).filter(|entry| !entry.is_sealed) else { return };
        if cx.plan.matters_above(&entry.moment, &place, at + 1) {
            above.put(entry.moment.placed(place), self.now, cx);
        } else if above.entry(position).is_some() {
            for higher in &mut self.levels[at + 1..] {
                higher.remove(position, cx);
            }
        }
    }

    /// Whether `level`, or one below it, has yet to hear what became of the event at `position`.
    pub(crate) fn has(&self, position: usize, level: usize) -> bool {
        self.levels[..level].iter().any(|level| level.entry(position).is_some())
    }

    /// Whether `id` is one of a draft's rivals, even if another is shown.
    pub(crate) fn has_rival(&self, id: InstanceId, cx: Context) -> bool {
        let level = &self.levels[cx.task(id.task).level - 1];
        let mut rivals = level.owner(id.first).into_iter().flat_map(|owner| level.leader.drafts[owner].rivals.iter());
        rivals.any(|track| track.id() == Some(id) && !track.attempt.has_failed())
    }

    /// Moves the instances that the host was told of, and that have gone since, to `gone`.
    pub(crate) fn take_gone(&mut self, gone: &mut Vec<(InstanceId, Reason)>) {
        for level in &mut self.levels {
            gone.append(&mut level.gone);
        }
    }

    /// Calls `visit` with each instance, sub-tasks before their parents.
    pub(crate) fn each<'a>(&'a self, cx: Context, mut visit: impl FnMut(View<'a>)) {
        for (at, level) in self.levels.iter().enumerate() {
            for (_, draft) in level.leader.drafts.iter() {
                if let Some(view) = View::of(self.shown(at, draft, cx), &draft.members, 0, self.now, cx) {
                    visit(view);
                }
            }
        }
    }

    /// The same, for those that may have changed since the last call. One that is now of another task is added to `gone`.
    pub(crate) fn each_changed(
        &mut self,
        cx: Context,
        gone: &mut Vec<(InstanceId, Reason)>,
        mut visit: impl FnMut(View),
    ) {
        for at in 0..self.levels.len() {
            let mut dirty = std::mem::take(&mut self.levels[at].dirty);
            let drafts = &self.levels[at].leader.drafts;
            dirty.sort_unstable_by_key(|&id| {
                drafts.has(id).then(|| drafts[id].members.first().map(|first| first.position))
            });
            for id in dirty.drain(..) {
                let level = &self.levels[at];
                let mut note = Note { is_dirty: false, ..level.notes[id as usize] };
                if level.leader.drafts.has(id) {
                    let draft = &level.leader.drafts[id];
                    let view = View::of(self.shown(at, draft, cx), &draft.members, note.intact, self.now, cx);
                    let shown_as = view.as_ref().map(|view| view.id);
                    if let Some(told) = note.told_as.filter(|&told| Some(told) != shown_as) {
                        gone.push((told, level::setback(draft, told.task)));
                    }
                    (note.told_as, note.intact) = (shown_as, view.as_ref().map_or(0, |view| view.members.len()));
                    if let Some(view) = view {
                        visit(view);
                    }
                }
                self.levels[at].notes[id as usize] = note;
            }
            self.levels[at].dirty = dirty;
        }
    }

    /// The rival to show of a draft: the one that its parent has taken it as, if it has one.
    fn shown<'a>(&'a self, at: usize, draft: &'a Draft, cx: Context) -> &'a Track {
        let taken_as = |above: &Level| {
            let first = draft.members.first()?.position;
            let parent = &above.leader.drafts[above.owner(first)?];
            let task = parent.members.iter().rfind(|member| member.position == first)?.task?;
            draft.rivals.iter().find(|track| track.attempt.task == task)
        };
        let chosen = if draft.rivals.len() > 1 { self.levels[at + 1..].iter().find_map(taken_as) } else { None };
        chosen.unwrap_or_else(|| draft.foremost(self.now, cx))
    }
}
