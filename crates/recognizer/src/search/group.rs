//! A group: undecided events that may end up in one tree, or contend for one. It decides its levels in turn.

use behaviorc_events::Time;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::arrivals::Arrivals;
use super::directory::Tie;
use super::family::{Family, SMALL};
use super::judge::{Occasion, Pressure};
use super::queue::{Court, Notice, Outlet, Queue};
use crate::context::Context;
use crate::decisions::{Decisions, Instances};
use crate::moment::{Moment, Stamp};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Group {
    /// From level 1.
    pub queues: SmallVec<[Queue; 2]>,
    /// Final instances that wait for a parent to choose among their aliases.
    pub withheld: Instances,
    /// The position of its first event, which orders groups that are due at the same time.
    pub born: usize,
    /// How many moments the search had had when this group got its last.
    pub last_active: usize,
    /// When it was last judged. `None` while it has all of its events.
    pub judged_at: Option<Time>,
    /// Whether its latest event may have made it [complete](super::complete), which has yet to be looked into.
    pub may_be_complete: bool,
    /// If it has been set aside as idle, how many attempts it has open.
    pub parked: Option<usize>,
    /// The values by which it is found. Some may be of moments that it has decided.
    pub ties: SmallVec<[Tie; 1]>,
    /// The last time at which a new event could be in a tree with one of its own.
    #[serde(skip)]
    pub until: Option<Time>,
}

/// When and why a group is judged.
#[derive(Clone, Copy)]
pub(super) struct Hearing {
    pub now: Time,
    /// The position of the session's latest event.
    pub latest: usize,
    pub pressure: Pressure,
}

impl Group {
    pub(crate) fn reset(&mut self, born: usize, levels: usize) {
        self.queues.resize_with(levels, Queue::default);
        debug_assert!(self.is_done() && self.ties.is_empty() && self.withheld.list.is_empty());
        (self.born, self.judged_at, self.parked, self.until) = (born, None, None, None);
        self.may_be_complete = false;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.queues.iter().all(Queue::is_empty)
    }

    /// Whether it has nothing to decide, and no shadow to follow.
    pub(crate) fn is_done(&self) -> bool {
        self.queues.iter().all(|queue| queue.is_empty() && queue.shadows.is_empty())
    }

    pub(crate) fn has_heritage(&self) -> bool {
        self.queues.iter().any(|queue| queue.heritage.is_some())
    }

    pub(crate) fn len(&self) -> usize {
        self.queues.iter().map(Queue::len).sum()
    }

    /// All that it has, if it has been [expanded](Self::expand).
    pub(crate) fn moments(&self) -> impl Iterator<Item = &Moment> {
        self.queues.iter().flat_map(|queue| &queue.moments)
    }

    /// Makes moments of all its events. A queue that has no buffer for them takes one of `buffers`.
    pub(super) fn expand(&mut self, buffers: &mut Vec<Vec<Moment>>) {
        for queue in &mut self.queues {
            if queue.moments.capacity() == 0 {
                queue.moments = buffers.pop().unwrap_or_default();
            }
            queue.arrivals.deliver(&mut queue.moments);
        }
    }

    /// Compresses each queue that has only events, and gives back its buffer, for the same level of the next group.
    pub(super) fn compress(&mut self, buffers: &mut Vec<Vec<Moment>>) {
        for queue in self.queues.iter_mut().rev() {
            if queue.moments.capacity() > 0 && queue.heritage.is_none() && queue.moments.iter().all(Arrivals::can_hold)
            {
                for moment in queue.moments.drain(..) {
                    queue.arrivals.add(&moment);
                }
                buffers.push(std::mem::take(&mut queue.moments));
            }
        }
    }

    /// The other's events come after its own, whichever of them are compressed.
    pub(super) fn absorb(&mut self, other: &mut Self, buffers: &mut Vec<Vec<Moment>>) {
        if other.moments().next().is_some() {
            self.expand(buffers);
        }
        for (own, others) in self.queues.iter_mut().zip(&mut other.queues) {
            own.absorb(others);
        }
        other.compress(buffers);
        other.withheld.move_some(&mut self.withheld, |id| Some(id.task));
        (self.born, self.judged_at) = (self.born.min(other.born), self.judged_at.max(other.judged_at));
        self.until = self.until.max(other.until);
    }

    /// Whether it can yet be read at all levels at once. Until then, time decides none of them without the others.
    fn is_small(&self) -> bool {
        self.queues.len() > 1 && self.judged_at.is_none() && self.len() <= SMALL
    }

    /// The time after which it must be judged, even if no event has come.
    #[inline]
    pub(super) fn deadline(&self) -> Option<Time> {
        let is_small = self.is_small();
        let mut deadline = if is_small { self.until.unwrap_or(Time::MAX) } else { Time::MAX };
        for queue in &self.queues {
            for time in [queue.recheck_at, queue.until.filter(|_| !is_small)].into_iter().flatten() {
                if Some(time) >= self.judged_at {
                    deadline = deadline.min(time);
                }
            }
        }
        if deadline == Time::MAX { None } else { Some(deadline) }
    }

    /// Judges each level that is due. Returns how many attempts stay open, if it is under pressure.
    pub(super) fn judge(
        &mut self,
        hearing: Hearing,
        court: &mut Court,
        family: &mut Family,
        cx: Context,
        decisions: &mut Decisions,
    ) -> usize {
        let (is_small, known) = (self.is_small(), decisions.instances.list.len());
        if is_small {
            family.moments.clear();
            family.moments.extend(self.moments().cloned());
            family.moments.sort_unstable_by_key(Moment::position);
        }
        let present = Stamp { time: hearing.now, position: hearing.latest.saturating_add(1) };
        let (mut now, mut open) = (present, 0);
        for level in 1..=self.queues.len() {
            let mut occasion =
                Occasion { level, now, latest: hearing.latest, pressure: hearing.pressure, overdue_before: 0 };
            if self.is_due(occasion, cx) {
                open += self.judge_level(occasion, court, cx, decisions);
            } else if let queue = &mut self.queues[level - 1]
                && queue.is_empty()
            {
                queue.shadows.wait_until(now, &mut court.shadows, cx, &mut decisions.doubts);
            }
            if let Some(position) = self.overdue_before(level, hearing.latest, cx) {
                occasion.overdue_before = position;
                self.judge_level(occasion, court, cx, decisions);
            }
            // The levels above can only be sure of what comes before all that is undecided here.
            if let Some(oldest) = self.queues[level - 1].oldest.filter(|oldest| oldest.position < now.position) {
                now = oldest;
            }
        }
        if is_small && self.is_empty() {
            family.improve(&mut decisions.instances, known, present, cx);
            for level in 1..=self.queues.len() {
                for moment in &family.moments {
                    court.notify(Notice::Decided { position: moment.position(), level });
                }
            }
        }
        if hearing.pressure != Pressure::None {
            self.queues.iter_mut().for_each(|queue| queue.shadows.0.clear());
        }
        self.judged_at = Some(hearing.now);
        if self.is_empty() {
            self.withheld.move_some(&mut decisions.instances, |id| Some(id.task));
            (self.judged_at, self.until) = (None, None);
        }
        open
    }

    fn is_due(&self, occasion: Occasion, cx: Context) -> bool {
        let queue = &self.queues[occasion.level - 1];
        let has_passed = |time: Option<Time>| time.is_some_and(|time| time < occasion.now.time);
        !queue.is_empty()
            && (occasion.pressure != Pressure::None
                || queue.is_full(cx)
                || has_passed(queue.until)
                || has_passed(queue.recheck_at))
    }

    /// If more than `max_span` moments wait above `level` for it to decide, a position that half of them are before.
    fn overdue_before(&self, level: usize, latest: usize, cx: Context) -> Option<usize> {
        let (above, oldest) = (&self.queues[level..], self.queues[level - 1].oldest?.position);
        let most_waiting =
            above.iter().map(|queue| queue.moments.len()).sum::<usize>().min(latest.saturating_sub(oldest));
        if most_waiting <= cx.settings.max_span {
            return None;
        }
        let waiting = || {
            above.iter().flat_map(|queue| &queue.moments).map(Moment::position).filter(|&position| position > oldest)
        };
        let count = waiting().count();
        if count > cx.settings.max_span { waiting().nth(count / 2) } else { None }
    }

    fn judge_level(&mut self, occasion: Occasion, court: &mut Court, cx: Context, decisions: &mut Decisions) -> usize {
        let (own, above) = self.queues.split_at_mut(occasion.level);
        let outlet = Outlet { decisions, withheld: &mut self.withheld, above: above.first_mut() };
        own[occasion.level - 1].judge(occasion, court, cx, outlet)
    }
}
