//! One level of a chain: an engine, and the events that wait for its decisions.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::run::Run;
use crate::context::Context;
use crate::decisions::{Decisions, Instances, Sink};
use crate::guards::recent;
use crate::moment::{Extent, InstanceId, Member, Moment, Passing, Place, Root, Stamp, Tasks};
use crate::search::{Court, Occasion, Outlet, Pressure, Queue, Window};
use crate::settings::Engine;
use crate::step::Track;
use crate::weighted::Decoder;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub level: usize,
    pub decider: Decider,
    /// The moments that it has seen and the next stage has not. The top stage keeps none.
    pub waiting: Option<VecDeque<Passing>>,
    /// The instance that took each member of a waiting moment, by the member's position.
    #[serde(with = "behaviorc_events::in_order")]
    pub claims: FxHashMap<usize, Claim>,
    /// The position after the last that it has seen.
    pub seen: usize,
    /// In a fork that left the waiting moments behind, the first of those.
    #[serde(skip)]
    pub left_behind: Option<Stamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Decider {
    /// For a level that has no weights, in a pack that has some.
    Rules(Queue),
    Weighted(Box<Decoder>),
    Run(Run),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub first: usize,
    /// `None` for an instance that is unfinished, in a preview.
    pub root: Option<Root>,
}

impl Stage {
    pub(crate) fn new(level: usize, cx: Context) -> Self {
        let decider = match (cx.settings.engine, Decoder::new(level, cx)) {
            (Engine::Search, Some(decoder)) => Decider::Weighted(decoder.into()),
            (Engine::Search, None) => Decider::Rules(Queue::default()),
            (Engine::Run, _) => Decider::Run(Run::new(level)),
        };
        let waiting = if level < cx.plan.levels() { Some(VecDeque::new()) } else { None };
        Self { level, decider, waiting, claims: FxHashMap::default(), seen: 0, left_behind: None }
    }

    /// A copy to end, for a preview. A long backlog is left out, and the levels above are previewed as they stand.
    pub(super) fn fork(&self) -> Self {
        const MOST_PREVIEWED: usize = 1024;
        let Some(backlog) = self.waiting.as_ref().filter(|waiting| waiting.len() > MOST_PREVIEWED) else {
            return self.clone();
        };
        let (decider, left_behind) = (self.decider.clone(), backlog.front().map(|passing| passing.moment.stamp));
        Self { decider, waiting: None, claims: FxHashMap::default(), left_behind, ..*self }
    }

    /// Whether an instance that starts at `first` could yet be settled.
    pub(crate) fn is_undecided(&self, first: usize) -> bool {
        first >= self.seen
            || match &self.decider {
                Decider::Rules(queue) => queue.oldest.is_some_and(|oldest| oldest.position <= first),
                Decider::Weighted(decoder) => decoder.is_undecided(first),
                Decider::Run(run) => run.is_undecided(first),
            }
    }

    /// The latest of the moments that it has yet to decide, or to pass on.
    pub(super) fn recent_moments(&self) -> impl Iterator<Item = &Moment> + Clone {
        let (queued, unread) = match &self.decider {
            Decider::Rules(queue) => (&queue.moments[..], None),
            Decider::Weighted(decoder) => (&[][..], Some(&decoder.waiting)),
            Decider::Run(_) => (&[][..], None),
        };
        let waiting = self.waiting.iter().flatten().map(|passing| &passing.moment);
        recent(waiting)
            .chain(recent(queued.iter()))
            .chain(recent(unread.into_iter().flatten().map(|(moment, _)| moment)))
    }

    /// The attempts that it is following, whose events it may no longer have.
    pub(super) fn tracks(&self) -> impl Iterator<Item = &Track> + Clone {
        let (resumed, decoder, run) = match &self.decider {
            Decider::Rules(queue) => (queue.resumed(), None, None),
            Decider::Weighted(decoder) => (&[][..], Some(decoder), None),
            Decider::Run(run) => (&[][..], None, Some(run)),
        };
        let sequences = run.into_iter().flat_map(|run| run.open.iter().chain(&run.closed));
        let by_run = sequences.flat_map(|sequence| sequence.beginnings.iter().chain(&sequence.pieces));
        let by_rules = resumed.iter().flat_map(|resumed| &resumed.rivals);
        by_rules.chain(by_run).chain(decoder.into_iter().flat_map(|decoder| decoder.open_tracks()))
    }

    pub(super) fn push(&mut self, passing: Passing, court: &mut Court, cx: Context, decisions: &mut Decisions) {
        let (moment, known) = (&passing.moment, decisions.instances.list.len());
        self.seen = moment.position().saturating_add(1);
        let is_wanted = |root: &Root| cx.grammar.parent_level(root.task) >= self.level;
        let matters = moment.filters.iter().any(|&filter| cx.plan.filter(filter).highest >= self.level)
            || moment.root().is_some_and(is_wanted)
            || cx.plan.has_ends && moment.holder_last() == Some(moment.position());
        // An idle stage must still let go of old instances, or the moments behind them would pile up.
        let backlog = self.waiting.as_ref().filter(|waiting| waiting.len() > cx.settings.max_span);
        match &mut self.decider {
            Decider::Weighted(decoder) => decoder.push(&passing, matters || backlog.is_some(), cx, decisions),
            _ if !matters && backlog.is_none() => {}
            Decider::Run(run) => run.push(moment, cx, decisions),
            Decider::Rules(queue) => {
                queue.push(queued(moment, queue), self.level, cx);
                if queue.is_full(cx) || backlog.is_some() {
                    let overdue_before = backlog.map_or(0, |waiting| waiting[waiting.len() / 2].moment.position());
                    let now = Stamp { position: self.seen, ..moment.stamp };
                    let occasion = Occasion {
                        level: self.level,
                        now,
                        latest: moment.position(),
                        pressure: Pressure::None,
                        overdue_before,
                    };
                    queue.judge(
                        occasion,
                        court,
                        cx,
                        Outlet { decisions, withheld: &mut Instances::default(), above: None },
                    );
                }
            }
        }
        self.claim_settled(&decisions.instances, known);
        if let Some(waiting) = &mut self.waiting {
            waiting.push_back(passing);
        }
    }

    /// Decides everything that is still open.
    pub(super) fn end(&mut self, now: Stamp, court: &mut Court, cx: Context, sink: &mut Sink) {
        let known = sink.decisions.instances.list.len();
        let known_open = sink.open.as_ref().map_or(0, |open| open.len());
        match &mut self.decider {
            Decider::Weighted(decoder) => decoder.end(now, cx, sink),
            Decider::Run(run) => run.end(now, cx, sink),
            Decider::Rules(queue) => {
                let occasion = Occasion {
                    level: self.level,
                    now,
                    latest: now.position,
                    pressure: Pressure::End,
                    overdue_before: 0,
                };
                if sink.open.is_some() {
                    preview(queue, occasion, court, cx, sink);
                } else {
                    queue.judge(
                        occasion,
                        court,
                        cx,
                        Outlet { decisions: sink.decisions, withheld: &mut Instances::default(), above: None },
                    );
                }
            }
        }
        self.claim_settled(&sink.decisions.instances, known);
        for (track, members) in sink.open.as_ref().map_or(&[][..], |open| &open[known_open..]) {
            if let Some(id) = track.id() {
                let extent =
                    track.progress.kept.as_ref().map(|kept| Extent { last: track.progress.taken.last, ..kept.clone() });
                self.claim(id, extent.as_ref(), members);
            }
        }
    }

    fn claim_settled(&mut self, instances: &Instances, known: usize) {
        for settled in &instances.list[known..] {
            self.claim(settled.id, Some(&settled.extent), instances.members_of(settled));
        }
    }

    pub(crate) fn claim(&mut self, id: InstanceId, extent: Option<&Extent>, members: &[Member]) {
        for member in members.iter().filter(|_| self.waiting.is_some()) {
            let root = extent.map(|extent| Root { task: id.task, extent: extent.clone(), aliases: Tasks::new() });
            self.claims.insert(member.position, Claim { first: id.first, root });
        }
    }

    /// The next moment for the stage above, if its fate at this level is known.
    pub(super) fn release(&mut self) -> Option<Passing> {
        let undecided = match &self.decider {
            Decider::Rules(queue) => queue.oldest.map(|oldest| oldest.position),
            Decider::Weighted(decoder) => decoder.first_undecided(),
            Decider::Run(run) => run.first_undecided(),
        };
        let waiting = self.waiting.as_mut()?;
        if undecided.is_some_and(|undecided| waiting.front().is_some_and(|next| next.moment.position() >= undecided)) {
            return None;
        }
        let mut passing = waiting.pop_front()?;
        let moment = &mut passing.moment;
        let (position, member) = (moment.position(), moment.member_position());
        let is_last = moment.holder_last().is_none_or(|last| last == position);
        if let Some(Claim { first, root }) = self.claims.get(&member) {
            moment.place = root.as_ref().map_or(Place::Taken, |root| Place::inside(root, *first, position));
            if is_last {
                self.claims.remove(&member);
            }
        }
        Some(passing)
    }
}

/// A later event of a sub-task that the queue has decided already must not wait there for news of it.
pub(crate) fn queued(moment: &Moment, queue: &Queue) -> Moment {
    let Place::Within { first, .. } = moment.place else { return moment.clone() };
    let root = queue.moments.binary_search_by_key(&first, Moment::position).map(|at| queue.moments[at].root());
    if matches!(root, Ok(Some(_)))
        || queue.resumed().iter().any(|resumed| resumed.members.iter().any(|member| member.position == first))
    {
        moment.clone()
    } else {
        moment.placed(Place::Taken)
    }
}

/// The leader's reading of the queue.
fn preview(queue: &mut Queue, occasion: Occasion, court: &mut Court, cx: Context, sink: &mut Sink) {
    queue.prepare(occasion, court, cx);
    let places: Vec<u32> = (0..queue.moments.len() as u32).collect();
    let uses = cx.plan.level(occasion.level);
    let window = Window { all: &queue.moments, places: &places, now: occasion.now, uses, resumed: queue.resumed() };
    court.judge.solver.lead(window, |_| true, cx);
    for (_, draft) in court.judge.solver.leader.drafts.iter() {
        sink.add(draft.foremost(occasion.now, cx), &draft.members, occasion.now);
    }
    *queue = Queue::default();
}
