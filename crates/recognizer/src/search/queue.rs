//! The moments that one level has yet to decide, and what it passes to the level above as it does.

use behaviorc_events::Time;
use behaviorc_grammar::TaskId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::arrivals::Arrivals;
use super::heritage::Heritage;
use super::judge::{Judge, Occasion, Pressure, Verdict};
use super::shadows::{self, Shadows};
use crate::context::Context;
use crate::decisions::{Decisions, Instances};
use crate::moment::{InstanceId, Member, Moment, Place, Root, Stamp};
use crate::step::Resumed;
use crate::storage::sort_large;

/// With more moments than this undecided, `lag_seconds` calls for fewer judgements.
const LONG: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Queue {
    /// They are put in order before each judgement.
    pub moments: Vec<Moment>,
    /// More of them, while they are compressed.
    #[serde(skip)]
    pub arrivals: Arrivals,
    /// How many moments the last judgement left.
    pub left: usize,
    /// When `lag_seconds` next calls for one.
    pub recheck_at: Option<Time>,
    pub heritage: Option<Box<Heritage>>,
    pub shadows: Shadows,
    /// The earliest that has not been passed up.
    #[serde(skip)]
    pub oldest: Option<Stamp>,
    /// The last time at which a new moment could be linked to one of these.
    #[serde(skip)]
    pub until: Option<Time>,
}

/// The buffers that judging a queue needs. One serves every queue.
#[derive(Clone, Debug, Default)]
pub(crate) struct Court {
    pub judge: Judge,
    /// What has been ruled out, if that is wanted.
    pub notices: Option<Vec<Notice>>,
    /// What has become of the sub-tasks that have just been decided, by their first positions.
    pub fates: FxHashMap<usize, Fate>,
    /// For each of the judge's instances, the place of its next member.
    cursors: Vec<usize>,
    pub(super) shadows: shadows::Room,
    order: Vec<(usize, usize)>,
}

/// Something that no reading will have, for whoever shows provisional ones.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Notice {
    /// No instance of `level` that is yet to be made final owns what is at `position`.
    Decided { position: usize, level: usize },
    /// The `&` event at `position` begins no more instances of `task`.
    Spent { position: usize, task: TaskId },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fate {
    /// This one of the judge's instances has it, as an instance of that task.
    Adopted(u32, Option<TaskId>),
    /// It is left for the levels above.
    PassedUp,
    /// It stays without a parent.
    Alone,
}

/// Where a level's decisions go.
pub(crate) struct Outlet<'a> {
    pub decisions: &'a mut Decisions,
    /// Final instances that wait for a parent to choose among their aliases.
    pub withheld: &'a mut Instances,
    pub above: Option<&'a mut Queue>,
}

impl Queue {
    #[inline]
    pub(crate) fn push(&mut self, moment: Moment, level: usize, cx: Context) {
        self.note_new(&moment, level, cx);
        self.moments.push(moment);
    }

    /// The same for an event, which waits compressed until its group is [expanded](super::Group::expand).
    #[inline]
    pub(super) fn receive(&mut self, moment: &Moment, level: usize, cx: Context) {
        self.note_new(moment, level, cx);
        self.arrivals.add(moment);
    }

    #[inline]
    fn note_new(&mut self, moment: &Moment, level: usize, cx: Context) {
        self.note(moment, level, cx);
        if let Some(limit) = cx.settings.lag_seconds {
            self.recheck_at.get_or_insert(moment.time() + limit);
        }
    }

    #[inline]
    fn note(&mut self, moment: &Moment, level: usize, cx: Context) {
        let end = moment.end().time;
        let mut until = if matches!(moment.place, Place::Resumes(_)) { Time::MAX } else { end };
        cx.plan.level(level).each(moment, |usage, _, _| until = until.max(end.plus_limit(usage.reach)));
        self.until = self.until.max(Some(until));
        if !matches!(moment.place, Place::Passed)
            && self.oldest.is_none_or(|oldest| moment.position() < oldest.position)
        {
            self.oldest = Some(moment.stamp);
        }
    }

    /// Works out again what follows from its moments.
    pub(crate) fn recount(&mut self, level: usize, cx: Context) {
        (self.oldest, self.until) = (None, None);
        let moments = std::mem::take(&mut self.moments);
        for moment in &moments {
            self.note(moment, level, cx);
        }
        self.moments = moments;
        if let Some(first) = self.heritage.as_ref().and_then(|heritage| heritage.oldest()) {
            self.oldest = Some(self.oldest.filter(|oldest| oldest.position < first.position).unwrap_or(first));
            self.until = Some(Time::MAX);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0 && self.heritage.is_none()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.moments.len() + self.arrivals.len()
    }

    /// Takes all of `other`'s moments.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        debug_assert!(other.heritage.is_none(), "a group that has one gets every event");
        self.moments.append(&mut other.moments);
        self.arrivals.absorb(&mut other.arrivals);
        self.shadows.absorb(&mut other.shadows);
        self.left += std::mem::take(&mut other.left);
        self.recheck_at = self.recheck_at.into_iter().chain(other.recheck_at.take()).min();
        self.oldest = self.oldest.into_iter().chain(other.oldest.take()).min();
        self.until = self.until.max(other.until.take());
    }

    /// Whether enough has come to pay for a judgement, which reads again all that the last one left.
    #[inline]
    pub(crate) fn is_full(&self, cx: Context) -> bool {
        let settings = cx.settings;
        let mut due = (2 * self.left).saturating_add(settings.lag.saturating_mul(2).min(settings.max_span).max(1));
        if self.left <= settings.max_open {
            due = due.min(settings.max_open.saturating_add(settings.max_open / 4 + 1));
        }
        self.len() >= due
    }

    /// Decides all that it can of the moments before `occasion.now`. Returns how many attempts stay open, if pressed.
    pub(crate) fn judge(&mut self, occasion: Occasion, court: &mut Court, cx: Context, mut outlet: Outlet) -> usize {
        self.prepare(occasion, court, cx);
        let count = self.moments.partition_point(|moment| moment.position() < occasion.now.position);
        court.judge.judge(&self.moments[..count], self.resumed(), occasion, cx, outlet.decisions);
        let doubts = &mut outlet.decisions.doubts;
        self.shadows.follow(&self.moments[..count], &court.judge, occasion, &mut court.shadows, cx, doubts);
        self.find_fates(count, occasion.level, court, cx, &mut outlet);
        self.settle(count, court, &mut outlet);
        if let Some(heritage) = &mut self.heritage
            && heritage.release(&self.moments[..count], occasion.level, court, cx, &mut outlet)
        {
            self.heritage = None;
        }
        self.recheck_at = self.next_recheck(count, occasion, &court.judge, cx);
        self.pass_up(count, occasion, court, cx, outlet.above);
        self.left = self.moments.len();
        self.recount(occasion.level, cx);
        court.judge.open
    }

    /// Puts the moments in order, with those of any resumed attempts.
    pub(crate) fn prepare(&mut self, occasion: Occasion, court: &mut Court, cx: Context) {
        self.sort(court);
        if let Some(heritage) = &mut self.heritage {
            heritage.choose(&mut self.moments, occasion, &mut court.judge, cx);
        }
    }

    pub(super) fn sort(&mut self, court: &mut Court) {
        if !self.moments.is_sorted_by_key(Moment::position) {
            sort_large(&mut self.moments, Moment::position, &mut court.order);
        }
    }

    pub(crate) fn resumed(&self) -> &[Resumed] {
        self.heritage.as_ref().map_or(&[], |heritage| &heritage.resumed)
    }

    /// Notes what has become of the sub-tasks, and makes final those that were waiting to hear.
    fn find_fates(&self, count: usize, level: usize, court: &mut Court, cx: Context, outlet: &mut Outlet) {
        court.fates.clear();
        for (found, _) in &mut court.judge.instances {
            if outlet.above.is_none() || self.heritage.is_some() {
                found.aliases.clear();
            }
        }
        if level == 1 {
            return;
        }
        for (moment, verdict) in self.moments[..count].iter().zip(&court.judge.verdicts) {
            let Some(root) = moment.root().filter(|_| !verdict.is_held) else { continue };
            let fate = match verdict.owner {
                Some(claim) => Fate::Adopted(claim.instance, claim.task),
                None if is_wanted_above(root.task, &root.aliases, level, cx) => Fate::PassedUp,
                None => Fate::Alone,
            };
            court.fates.insert(moment.position(), fate);
        }
        outlet.withheld.move_some(&mut outlet.decisions.instances, |id| match court.fates.get(&id.first)? {
            Fate::Adopted(_, task) => *task,
            Fate::Alone => Some(id.task),
            Fate::PassedUp => None,
        });
    }

    /// Records the instances that are final.
    fn settle(&self, count: usize, court: &mut Court, outlet: &mut Outlet) {
        let Court { judge, cursors, .. } = court;
        cursors.clear();
        for (found, is_final) in &judge.instances {
            let id = InstanceId { first: found.first_position, task: found.task };
            let list = if found.aliases.is_empty() { &mut outlet.decisions.instances } else { &mut *outlet.withheld };
            cursors.push(if *is_final { list.reserve(id, found.extent.clone()) } else { 0 });
        }
        for (moment, verdict) in self.moments[..count].iter().zip(&judge.verdicts) {
            let Some(claim) = verdict.owner.filter(|_| !verdict.is_held) else { continue };
            let (found, cursor) = (&judge.instances[claim.instance as usize].0, &mut cursors[claim.instance as usize]);
            let list = if found.aliases.is_empty() { &mut outlet.decisions.instances } else { &mut *outlet.withheld };
            let own = [Member { position: moment.position(), task: claim.task }];
            let members = match (&moment.place, &self.heritage) {
                (Place::Resumes(number), Some(heritage)) => &heritage.resumed[*number as usize].members[..],
                _ => &own,
            };
            for &member in members.iter().take(found.extent.members) {
                list.members[*cursor] = member;
                *cursor += 1;
            }
        }
    }

    fn next_recheck(&self, count: usize, occasion: Occasion, judge: &Judge, cx: Context) -> Option<Time> {
        let limit = cx.settings.lag_seconds?;
        let held = self.moments[..count].iter().zip(&judge.verdicts).filter(|(_, verdict)| verdict.is_held);
        let waiting = held.map(|(moment, _)| moment).chain(&self.moments[count..]);
        let now = occasion.now.time;
        let next = waiting.clone().map(|moment| moment.time() + limit).find(|&time| time >= now);
        if waiting.clone().count() <= LONG {
            return next;
        }
        // A judgement reads all of them again, so a long queue waits for a quarter of the time that it took to grow.
        let age = now - waiting.map(Moment::time).min()?;
        next.max(Some(now + Time::from_micros(age.micros() / 4)))
    }

    /// Hands up each moment whose fate is known, and drops it unless some attempt must see it again.
    fn pass_up(
        &mut self,
        count: usize,
        occasion: Occasion,
        court: &mut Court,
        cx: Context,
        mut above: Option<&mut Queue>,
    ) {
        if occasion.pressure == Pressure::End && above.is_none() {
            return self.moments.clear();
        }
        let (level, uses) = (occasion.level, cx.plan.level(occasion.level));
        let (mut place, mut spawns) = (0, 0..0);
        self.moments.retain_mut(|moment| {
            let (verdict, position) = (court.judge.verdicts[..count].get(place).copied(), moment.position());
            let live = court.judge.spawns[spawns.end..].iter().take_while(|&&(at, _)| at as usize == place).count();
            (place, spawns) = (place + 1, spawns.end..spawns.end + live);
            for task in uses.spawned_by(moment).into_iter().filter(|_| verdict.is_some()) {
                if court.judge.spawns[spawns.clone()].iter().all(|&(_, live)| live != task) {
                    moment.spent.push(task);
                    court.notify(Notice::Spent { position, task });
                }
            }
            if matches!(moment.place, Place::Resumes(_)) {
                return verdict.is_none_or(|verdict| verdict.is_held || live > 0);
            } else if !matches!(moment.place, Place::Passed) {
                let Some(fate) = court.fate_of(moment, verdict, occasion.pressure) else { return true };
                if verdict.is_none_or(|verdict| verdict.owner.is_none()) {
                    court.notify(Notice::Decided { position, level });
                }
                court.hand_up(moment, fate, level, cx, above.as_deref_mut());
                moment.place = Place::Passed;
            }
            verdict.map_or_else(|| uses.watches(moment), |verdict| verdict.is_seen || live > 0)
        });
    }
}

impl Court {
    /// `None` while it is undecided. A moment that was too late to be judged has no verdict.
    #[inline]
    fn fate_of(&self, moment: &Moment, verdict: Option<Verdict>, pressure: Pressure) -> Option<Fate> {
        match moment.place {
            Place::Within { first, .. } if matches!(pressure, Pressure::End | Pressure::Evict) => {
                Some(self.fates.get(&first).copied().unwrap_or(Fate::Alone))
            }
            Place::Within { first, .. } => self.fates.get(&first).copied(),
            Place::Starts(_) => self.fates.get(&moment.position()).copied(),
            _ => match verdict.filter(|verdict| !verdict.is_held)?.owner {
                Some(claim) => Some(Fate::Adopted(claim.instance, None)),
                None => Some(Fate::PassedUp),
            },
        }
    }

    /// Gives `moment` to the level above, as its `fate` at `level` leaves it, if any level above has a use for it.
    #[inline]
    pub(super) fn hand_up(
        &mut self,
        moment: &Moment,
        fate: Fate,
        level: usize,
        cx: Context,
        above: Option<&mut Queue>,
    ) {
        let Some(above) = above else { return };
        let position = moment.position();
        let place = match fate {
            Fate::PassedUp => moment.place.clone(),
            Fate::Alone => Place::Taken,
            Fate::Adopted(instance, _) => {
                let found = &self.judge.instances[instance as usize].0;
                if !is_wanted_above(found.task, &found.aliases, level, cx) {
                    Place::Taken
                } else if position == found.first_position {
                    Place::Starts(Root {
                        task: found.task,
                        extent: found.extent.clone(),
                        aliases: found.aliases.clone(),
                    })
                } else {
                    Place::Within { first: found.first_position, last: found.extent.last.position }
                }
            }
        };
        if cx.plan.matters_above(moment, &place, level) {
            above.push(moment.placed(place), level + 1, cx);
        } else {
            for level in level + 1..=cx.plan.levels() {
                self.notify(Notice::Decided { position, level });
            }
        }
    }

    #[inline]
    pub(super) fn notify(&mut self, notice: Notice) {
        if let Some(notices) = &mut self.notices {
            notices.push(notice);
        }
    }
}

/// Whether a task above `level` could adopt an instance of `task`, which may also be one of `aliases`.
#[inline]
pub(crate) fn is_wanted_above(task: TaskId, aliases: &[TaskId], level: usize, cx: Context) -> bool {
    cx.grammar.parent_level(task) > level || aliases.iter().any(|&alias| cx.grammar.parent_level(alias) > level)
}
