//! The engine for tasks that only watch.
//!
//! They own nothing, so there is nothing to choose: an instance begins at each first event, and takes the next that
//! fits. It is final as soon as it can take no more.

use behaviorc_events::Time;
use behaviorc_grammar::TaskId;
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::decisions::{Decisions, Limit};
use crate::moment::{InstanceId, Moment, Stamp};
use crate::search::{Draft, Leader};
use crate::settings::MOST_MEMBERS;
use crate::step::Reason;
use crate::storage::Agenda;
use crate::view::View;

/// No instance comes before it.
const FIRST: InstanceId = InstanceId { first: 0, task: TaskId(0) };

#[derive(Clone, Debug)]
pub(crate) struct Watch {
    /// Each of its drafts is open, and has one rival.
    pub leader: Leader,
    deadlines: Agenda<(Time, InstanceId)>,
    /// By the position of their last step.
    by_age: Agenda<(usize, InstanceId)>,
    /// The drafts that have changed since the host was last shown them, if it has a provisional reading.
    unshown: Option<FxHashSet<u32>>,
}

impl Watch {
    pub(crate) fn new(is_live: bool) -> Self {
        let mut leader = Leader::default();
        leader.reset(usize::MAX);
        let unshown = if is_live { Some(FxHashSet::default()) } else { None };
        Self { leader, deadlines: Agenda::default(), by_age: Agenda::default(), unshown }
    }

    /// One that goes on from [`Self::drafts`].
    pub(crate) fn restore(drafts: Vec<Draft>, cx: Context) -> Self {
        let mut watch = Self::new(true);
        for mut draft in drafts {
            let id = watch.leader.insert(&mut draft, cx);
            watch.schedule(id, cx);
        }
        watch
    }

    /// The open instances, in order.
    pub(crate) fn drafts(&self) -> Vec<&Draft> {
        let mut drafts: Vec<&Draft> = self.leader.drafts.iter().map(|(_, draft)| draft).collect();
        drafts.sort_unstable_by_key(|draft| name(draft));
        drafts
    }

    /// The position of the earliest event that an open instance has.
    pub(crate) fn earliest(&self) -> Option<usize> {
        self.leader.drafts.iter().map(|(_, draft)| name(draft).first).min()
    }

    /// False if no instance's time runs out before `now`.
    #[inline]
    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.deadlines.may_have_before((now, FIRST))
    }

    pub(crate) fn advance(&mut self, now: Stamp, cx: Context, decisions: &mut Decisions) {
        while !cx.host.is_spent()
            && let Some((_, id)) = self.deadlines.pop_before((now.time, FIRST))
        {
            self.leader.changed.clear();
            self.leader.expire(id, now, cx);
            self.review(id, now, cx, decisions);
        }
    }

    /// Takes the next moment. Time has been advanced to it.
    pub(crate) fn push(&mut self, moment: &Moment, cx: Context, decisions: &mut Decisions) {
        self.leader.share(moment, cx.plan.level(1), cx);
        let Leader { changed, drafts, .. } = &mut self.leader;
        changed.sort_unstable_by_key(|&id| name(&drafts[id]));
        changed.dedup();
        for at in 0..self.leader.changed.len() {
            self.review(self.leader.changed[at], moment.stamp, cx, decisions);
        }
        let after_all = (usize::MAX, FIRST);
        while self.leader.drafts.len() > cx.settings.max_open
            && let Some((_, id)) = self.by_age.pop_before(after_all)
        {
            self.evict(id, Limit::MaxOpen, decisions);
        }
    }

    /// Makes everything final.
    pub(crate) fn end(&mut self, decisions: &mut Decisions) {
        let mut open: Vec<_> = self.leader.drafts.iter().map(|(id, draft)| (name(draft), id)).collect();
        open.sort_unstable();
        for (_, id) in open {
            self.settle(id, Reason::Ended, decisions);
        }
    }

    /// The open instances, in order; with `only_changed`, those that have changed since this was last asked for.
    pub(crate) fn views(&self, only_changed: bool, now: Stamp, cx: Context) -> Vec<View<'_>> {
        let drafts = match &self.unshown {
            Some(unshown) if only_changed => unshown.iter().map(|&id| &self.leader.drafts[id]).collect(),
            Some(_) => self.drafts(),
            None => Vec::new(),
        };
        let mut views: Vec<View> =
            drafts.iter().filter_map(|draft| View::of(&draft.rivals[0], &draft.members, usize::MAX, now, cx)).collect();
        views.sort_unstable_by_key(|view| view.id);
        views
    }

    pub(crate) fn note_shown(&mut self) {
        self.unshown.iter_mut().for_each(FxHashSet::clear);
    }

    fn review(&mut self, id: u32, now: Stamp, cx: Context, decisions: &mut Decisions) {
        cx.host.add_work(1);
        let draft = &self.leader.drafts[id];
        if draft.is_over(now) {
            self.settle(id, draft.rivals[0].progress.setback.unwrap_or(Reason::Revised), decisions);
        } else if draft.members.len() >= MOST_MEMBERS {
            self.evict(id, Limit::Members, decisions);
        } else {
            self.schedule(id, cx);
        }
    }

    fn schedule(&mut self, id: u32, cx: Context) {
        let draft = &self.leader.drafts[id];
        let (track, name) = (&draft.rivals[0], name(draft));
        self.deadlines.set(id, track.attempt.deadline(cx.task(name.task)).map(|deadline| (deadline, name)));
        self.by_age.set(id, Some((track.progress.touched, name)));
        if let Some(unshown) = &mut self.unshown {
            unshown.insert(id);
        }
    }

    fn evict(&mut self, id: u32, limit: Limit, decisions: &mut Decisions) {
        decisions.evict(&self.leader.drafts[id].rivals[0], limit);
        self.settle(id, Reason::Evicted, decisions);
    }

    /// `reason` is why it has come to nothing, if it has.
    fn settle(&mut self, id: u32, reason: Reason, decisions: &mut Decisions) {
        let draft = &self.leader.drafts[id];
        match &draft.rivals[0].progress.kept {
            Some(kept) => decisions.instances.add(name(draft), kept.clone(), &draft.members),
            None => decisions.failures.push((name(draft), reason)),
        }
        self.leader.remove(id);
        self.deadlines.set(id, None);
        self.by_age.set(id, None);
        if let Some(unshown) = &mut self.unshown {
            unshown.remove(&id);
        }
    }
}

fn name(draft: &Draft) -> InstanceId {
    InstanceId { first: draft.members[0].position, task: draft.rivals[0].attempt.task }
}
