//! What the host has been told, so that it is told only what has changed, and has one last word on each instance.

use behaviorc_grammar::TaskId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::context::Context;
use crate::decisions::Decisions;
use crate::moment::{InstanceId, Member};
use crate::step::Reason;
use crate::symbols::Values;
use crate::updates::{Change, Outlook, Update};
use crate::view::View;

#[derive(Clone, Debug, Default)]
pub(crate) struct Reporter {
    /// The instances that have had no final word, by the position of their first event.
    pub told: FxHashMap<usize, SmallVec<[Told; 1]>>,
    /// How many of the final instances, and of the evictions, have been reported.
    pub reported: (usize, usize),
    /// Those that were told of, and whose fate is now known.
    pub due: Vec<InstanceId>,
    /// Those that the provisional reading has lost, for the next report.
    pub gone: Vec<(InstanceId, Reason)>,
    /// The instances that were final under an earlier pack, and are being read again for the sake of their parents.
    pub muted: FxHashSet<InstanceId>,
    /// How many of the final instances were so under that pack.
    pub carried: usize,
    /// Those that the last report abandoned for good.
    pub buried: Vec<InstanceId>,
    /// How many events there had been at the last report that had provisional updates.
    pub heard_until: usize,
    /// The instances that have finished in this report with no event since that one, as a last `!` lets them.
    finished_by_time: FxHashSet<InstanceId>,
    /// How many reports there have been.
    round: usize,
    /// The members that instances have gained in this one, each with the instance's number.
    gains: Vec<(Member, u64)>,
}

/// An instance as the host last heard of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Told {
    pub task: TaskId,
    pub members: Vec<Member>,
    pub arguments: Values,
    pub is_finished: bool,
    pub is_open: bool,
    /// Whether that was that it had been abandoned.
    pub is_gone: bool,
    /// Why it has gone, if that is known.
    pub reason: Option<Reason>,
    /// The instance that gained its first member as it went, if one did.
    pub read_as: Option<u64>,
    /// The last report in which it was shown.
    #[serde(skip)]
    pub round: usize,
}

impl Reporter {
    /// Notes that no more instances of `level` can start at `position`.
    #[inline]
    pub(crate) fn decide(&mut self, position: usize, level: usize, cx: Context) {
        for told in self.told.get(&position).map_or(&[][..], |told| told) {
            if cx.task(told.task).level == level {
                self.due.push(InstanceId { first: position, task: told.task });
            }
        }
    }

    /// Notes why an instance came to nothing, in case the host must be told.
    pub(crate) fn explain(&mut self, id: InstanceId, reason: Reason) {
        if let Some(told) = self.find(id).filter(|told| !told.is_gone) {
            told.reason.get_or_insert(reason);
        }
    }

    /// Notes that an instance has come to nothing for good.
    pub(crate) fn give_up(&mut self, id: InstanceId, reason: Reason) {
        if self.find(id).is_some() {
            self.gone.push((id, reason));
            self.due.push(id);
        }
    }

    /// Notes that the session has ended, so that every instance's fate is known.
    pub(crate) fn end(&mut self) {
        for (id, reason) in std::mem::take(&mut self.gone).into_iter().filter(|(_, reason)| *reason != Reason::Revised)
        {
            self.explain(id, reason);
        }
        for (&first, told) in &mut self.told {
            for told in told {
                if told.is_open {
                    told.reason.get_or_insert(Reason::Ended);
                }
                self.due.push(InstanceId { first, task: told.task });
            }
        }
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = InstanceId> {
        self.told.iter().flat_map(|(&first, told)| told.iter().map(move |told| InstanceId { first, task: told.task }))
    }

    fn find(&mut self, id: InstanceId) -> Option<&mut Told> {
        self.told.get_mut(&id.first)?.iter_mut().find(|told| told.task == id.task)
    }

    fn remove(&mut self, id: InstanceId) -> Option<Told> {
        let others = self.told.get_mut(&id.first)?;
        let told = others.remove(others.iter().position(|told| told.task == id.task)?);
        if others.is_empty() {
            self.told.remove(&id.first);
        }
        Some(told)
    }

    /// Starts a report, with the instances that have become final.
    pub(crate) fn report_final(&mut self, decisions: &Decisions, cx: Context, updates: &mut Vec<Update>) {
        self.round += 1;
        self.gains.clear();
        self.buried.clear();
        self.finished_by_time.clear();
        let evicted = self.evicted(decisions);
        for (number, settled) in decisions.instances.list.iter().enumerate().skip(self.reported.0) {
            if !self.muted.is_empty() && number >= self.carried && self.muted.remove(&settled.id) {
                continue;
            }
            let view = View::settled(settled, &decisions.instances);
            let told = self.remove(view.id).filter(|told| !told.is_gone);
            if view.last < self.heard_until && has_just_finished(told.as_ref(), &view) {
                self.finished_by_time.insert(view.id);
            }
            let same = progress(told.as_ref(), &view, true, cx, updates);
            note_gains(&view, same, cx, &mut self.gains);
            let mut closed = update(Change::Closed, true, &view, cx);
            add_members(view.members, &mut closed, cx);
            if evicted.binary_search(&view.id).is_ok() {
                closed.reason = Some(Reason::Evicted);
            }
            updates.push(closed);
        }
    }

    /// Goes on with a provisional instance.
    pub(crate) fn report_provisional(&mut self, view: View, cx: Context, updates: &mut Vec<Update>) {
        if !self.muted.is_empty() && self.muted.contains(&view.id) || self.is_made_of_leftovers(&view) {
            return;
        }
        let known = self.told.entry(view.id.first).or_default();
        let at = known.iter().position(|told| told.task == view.id.task).unwrap_or_else(|| {
            known.push(Told::unknown(view.id.task));
            known.len() - 1
        });
        let told = &mut known[at];
        let last_heard = Some(&*told).filter(|told| !told.is_gone);
        if view.last < self.heard_until && has_just_finished(last_heard, &view) {
            self.finished_by_time.insert(view.id);
        }
        let same = progress(last_heard, &view, false, cx, updates);
        if view.open.is_none() && (told.is_gone || told.is_open) {
            updates.push(update(Change::Closed, false, &view, cx));
        }
        note_gains(&view, same, cx, &mut self.gains);
        told.members.truncate(same);
        told.members.extend_from_slice(&view.members[same..]);
        (told.arguments, told.is_finished, told.is_open) = (view.arguments, view.is_finished, view.open.is_some());
        (told.is_gone, told.reason, told.read_as, told.round) = (false, None, None, self.round);
    }

    /// Whether it is unfinished, and is only in the reading because another has let go of old steps. The player has not
    /// started anything, and so the host hears of it only if it takes another step.
    fn is_made_of_leftovers(&mut self, view: &View) -> bool {
        if view.is_finished || view.last >= self.heard_until {
            return false;
        }
        let latest = view.members.last().and_then(|member| member.child());
        let is_news = latest.is_some_and(|child| self.finished_by_time.contains(&child));
        !is_news && self.find(view.id).is_none_or(|told| told.is_gone)
    }

    /// Ends the report with what has been given up. That goes first, since its events may have gone to what follows.
    /// Unless the report `is_whole`, it has only final updates.
    pub(crate) fn report_given_up(
        &mut self,
        decisions: &Decisions,
        is_whole: bool,
        cx: Context,
        updates: &mut Vec<Update>,
    ) {
        let mut given_up = Vec::new();
        let mut evicted = self.evicted(decisions);
        if !evicted.is_empty() {
            let mut closed: Vec<InstanceId> =
                decisions.instances.list[self.reported.0..].iter().map(|settled| settled.id).collect();
            closed.sort_unstable();
            evicted.retain(|id| closed.binary_search(id).is_err());
        }
        self.reported = (decisions.instances.list.len(), decisions.evictions.len());
        let (mut gone, round) = (std::mem::take(&mut self.gone), self.round);
        gone.retain(|&(id, _)| self.find(id).is_some_and(|told| told.round != round && !told.is_gone));
        for &(id, reason) in gone.iter().filter(|(_, reason)| *reason != Reason::Revised) {
            self.explain(id, reason);
        }
        self.find_successors(gone.iter().map(|&(id, _)| id));
        for id in evicted {
            let told = self.remove(id).unwrap_or_else(|| Told::unknown(id.task));
            given_up.push((id, told.abandoned(id, true, Reason::Evicted, cx)));
        }
        // What time or a clause has stopped is told provisionally first, even if it is final at once, so that a host
        // which acts on provisional updates alone hears of it.
        self.due.sort_unstable();
        for (id, reason) in gone.drain(..if is_whole { gone.len() } else { 0 }) {
            let is_only_final = reason == Reason::Revised && self.due.binary_search(&id).is_ok();
            if let Some(told) = self.find(id).filter(|told| !told.is_gone && !is_only_final) {
                let reason = *told.reason.get_or_insert(Reason::Revised);
                told.is_gone = true;
                given_up.push((id, told.abandoned(id, false, reason, cx)));
            }
        }
        while let Some(id) = self.due.pop() {
            if let Some(told) = self.remove(id) {
                given_up.push((id, told.abandoned(id, true, told.reason.unwrap_or(Reason::Revised), cx)));
            }
        }
        self.gone = gone;
        if !given_up.is_empty() {
            given_up.sort_by_key(|&(id, _)| id);
            self.buried.extend(given_up.iter().filter(|(_, update)| update.is_final).map(|&(id, _)| id));
            updates.splice(0..0, given_up.into_iter().map(|(_, update)| update));
        }
    }

    /// Notes what has become of the first member of each instance that is `gone`, or whose fate is due.
    fn find_successors(&mut self, gone: impl Iterator<Item = InstanceId>) {
        let key = |member: &Member| (member.position, member.task.is_some());
        let mut is_sorted = false;
        for id in gone.chain(self.due.iter().copied()) {
            let told = self.told.get_mut(&id.first).and_then(|told| told.iter_mut().find(|told| told.task == id.task));
            let Some(told) = told.filter(|told| !told.is_gone) else { continue };
            if !std::mem::replace(&mut is_sorted, true) {
                self.gains.sort_unstable_by_key(|(member, number)| (key(member), *number));
            }
            let place = told
                .members
                .first()
                .map(|first| self.gains.binary_search_by_key(&key(first), |(member, _)| key(member)));
            told.read_as = place.and_then(Result::ok).map(|place| self.gains[place].1);
        }
    }

    /// The instances that have been evicted since the last report, in order.
    fn evicted(&self, decisions: &Decisions) -> Vec<InstanceId> {
        let mut ids: Vec<InstanceId> =
            decisions.evictions[self.reported.1..].iter().map(|eviction| eviction.id).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

impl Told {
    /// One that the host knows nothing of.
    fn unknown(task: TaskId) -> Self {
        let (members, arguments) = (Vec::new(), Values::new());
        Self {
            task,
            members,
            arguments,
            is_finished: false,
            is_open: false,
            is_gone: true,
            reason: None,
            read_as: None,
            round: 0,
        }
    }

    fn abandoned(&self, id: InstanceId, is_final: bool, reason: Reason, cx: Context) -> Update {
        Update {
            reason: Some(reason),
            read_as: self.read_as,
            ..Update::new(Change::Abandoned, is_final, id, &self.arguments, cx)
        }
    }
}

/// Notes the members of `view` after the first so many, which are the `same` as before. Those of a rule that only
/// watches are taken from no other.
#[inline]
fn note_gains(view: &View, same: usize, cx: Context, gains: &mut Vec<(Member, u64)>) {
    if same < view.members.len() && !cx.plan.only_watches {
        let number = cx.number(view.id);
        gains.extend(view.members[same..].iter().map(|&member| (member, number)));
    }
}

/// Adds how an instance has got on since it was `told` of, and returns how many of its members are as they were.
fn progress(told: Option<&Told>, view: &View, is_final: bool, cx: Context, updates: &mut Vec<Update>) -> usize {
    let known = told.map_or(&[][..], |told| &told.members);
    let intact = view.intact.min(known.len()).min(view.members.len());
    let same = intact + known[intact..].iter().zip(&view.members[intact..]).take_while(|(a, b)| a == b).count();
    let gained = &view.members[same..];
    if told.is_none() || same < known.len() || gained.iter().any(|member| member.task.is_none()) {
        let mut moved = update(if told.is_none() { Change::Started } else { Change::Advanced }, is_final, view, cx);
        add_members(gained, &mut moved, cx);
        moved.children.clear();
        updates.push(moved);
    }
    if gained.iter().any(|member| member.task.is_some()) {
        let mut adopted = update(Change::Adopted, is_final, view, cx);
        add_members(gained, &mut adopted, cx);
        adopted.events.clear();
        updates.push(adopted);
    }
    if has_just_finished(told, view) {
        updates.push(update(Change::Finished, is_final, view, cx));
    }
    same
}

fn has_just_finished(told: Option<&Told>, view: &View) -> bool {
    view.is_finished && told.is_none_or(|told| !told.is_finished)
}

fn update(change: Change, is_final: bool, view: &View, cx: Context) -> Update {
    let (assumed, expects) = (view.spell_assumed(cx), Outlook::of(view.open, cx));
    Update { assumed, expects, ..Update::new(change, is_final, view.id, &view.arguments, cx) }
}

fn add_members(members: &[Member], update: &mut Update, cx: Context) {
    for member in members {
        match member.child() {
            Some(child) => update.children.push(cx.number(child)),
            None => update.events.push(member.position),
        }
    }
}
