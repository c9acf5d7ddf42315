//! The first format's events, extents and attempts, as today's.

use std::collections::BTreeMap;

use behaviorc_events::{Event, Key, Time};
use behaviorc_grammar::Assumed;
use behaviorc_grammar::{FilterId, TaskId};

use super::{DAMAGED, layout};
use crate::context::Host;
use crate::model::Model;
use crate::moment::{Extent, InstanceId, Member, Moment, Place, Root, Stamp, Tally, Tasks};
use crate::rows;
use crate::saved::Damage;
use crate::step::{Attempt, Progress, Running, Thread, Track};
use crate::symbols::Symbols;

pub(super) struct Converter<'a> {
    pub model: &'a Model,
    pub symbols: Symbols,
    /// The host's answers at the events that have been converted.
    pub answers: Vec<((usize, Key), bool)>,
    /// The time of each event whose time is known, by its position.
    times: BTreeMap<usize, Time>,
    /// The position of the last event of each final instance that has events waiting.
    lasts: BTreeMap<InstanceId, usize>,
}

impl<'a> Converter<'a> {
    pub(super) fn new(progress: &layout::Progress, model: &'a Model) -> Self {
        let (mut times, mut lasts) = (BTreeMap::new(), BTreeMap::new());
        for stage in &progress.stages {
            let mut moments: Vec<&layout::Moment> = stage.waiting.iter().flatten().collect();
            match &stage.decider {
                layout::Decider::Search(search) => {
                    moments.extend(search.waiting.iter().chain(search.whole.iter().flatten()))
                }
                layout::Decider::Weighted(decoder) => moments.extend(decoder.waiting.iter().map(|(moment, _)| moment)),
                layout::Decider::Run(_) => {}
            }
            times.extend(moments.iter().map(|moment| (moment.position, moment.event.time)));
            let roots = moments.iter().filter_map(|moment| moment.root.as_ref());
            for root in roots.chain(stage.claims.iter().map(|(_, root)| root)) {
                lasts.insert(id(root.id), root.extent.last);
            }
        }
        Self { model, symbols: Symbols::default(), answers: Vec::new(), times, lasts }
    }

    /// A stamp that falls among those of the events which are left as the event at `position` did.
    fn stamp(&self, position: usize) -> Stamp {
        Stamp { time: self.times.range(..=position).next_back().map_or(Time::MIN, |(_, &time)| time), position }
    }

    pub(super) fn extent(&mut self, extent: &layout::Extent) -> Extent {
        let [own, children, grandchildren, deeper @ ..] = extent.tally;
        Extent {
            assumed: Assumed::default(),
            members: extent.members,
            last: Stamp { time: if extent.members == 0 { Time::MIN } else { extent.end }, position: extent.last },
            finished_at: self.stamp(extent.finished_at),
            tally: Tally([own, children, grandchildren, deeper.into_iter().fold(0, u32::saturating_add)]),
            // Nothing says which filters its events passed.
            filter_bits: u64::MAX,
            arguments: self.symbols.values(&extent.arguments),
        }
    }

    pub(super) fn root(&mut self, root: &layout::Root) -> Root {
        Root { task: TaskId(root.id.task), extent: self.extent(&root.extent), aliases: Tasks::new() }
    }

    pub(super) fn moment(&mut self, old: &layout::Moment) -> Result<Moment, Damage> {
        if old.filters.iter().any(|&filter| filter as usize >= self.model.grammar().filters().count()) {
            return Err(DAMAGED);
        }
        let mut moment = Moment { stamp: Stamp { time: old.event.time, position: old.position }, ..Moment::default() };
        let (filters, plan) = (old.filters.iter().map(|&filter| FilterId(filter)), self.model.plan(0));
        moment.filters.extend(filters.filter(|&filter| plan.filter(filter).highest > 0));
        rows::fill_values(&mut moment, &event(&old.event), self.model.grammar(), plan, &mut self.symbols);
        if let Some(root) = &old.root {
            moment.place = Place::inside(&self.root(root), root.id.first, old.position);
        }
        for answer in &old.answers {
            self.answers.push(((old.position, Host::digest(answer.guard, answer.arguments.iter())), answer.held));
        }
        Ok(moment)
    }

    pub(super) fn track(&mut self, old: &layout::Attempt) -> Track {
        let mut attempt = Attempt {
            task: TaskId(old.task),
            began: old.began,
            active: old.threads.iter().map(|thread| thread.active).max().unwrap_or_default(),
            ripe_at: if old.cancellable { self.stamp(old.taken.finished_at) } else { Stamp::MIN },
            has_member: old.first.is_some(),
            ..Attempt::default()
        };
        for thread in &old.threads {
            let known = thread.children.iter().filter(|child| matches!(child.life, layout::Life::Known));
            let running = known
                .filter_map(|child| Some(Running { step: child.step, last: *self.lasts.get(&id(child.id))? }))
                .collect();
            attempt.threads.push(Thread {
                assumed: Assumed::default(),
                state: thread.state,
                broken: thread.broken,
                falls_short: false,
                values: self.symbols.values(&thread.values),
                running,
            });
        }
        attempt
            .holding
            .extend(attempt.threads.iter().take(1).flat_map(|thread| &thread.running).map(|running| running.last));
        let progress = Progress {
            first: old.first,
            touched: old.touched,
            taken: Extent { arguments: Default::default(), ..self.extent(&old.taken) },
            kept: old.kept.as_ref().map(|kept| self.extent(kept)),
            fallback: old.fallback.first().map(|fallback| self.extent(fallback)),
            setback: None,
        };
        Track { attempt, progress }
    }
}

pub(super) fn event(event: &layout::Event) -> Event {
    Event::new(event.time, event.action.clone(), event.fields.iter().cloned())
}

pub(super) fn id(id: layout::InstanceId) -> InstanceId {
    InstanceId { first: id.first, task: TaskId(id.task) }
}

pub(super) fn member(member: layout::Member) -> Member {
    match member {
        layout::Member::Event(position) => Member { position, task: None },
        layout::Member::Child(child) => Member { position: child.first, task: Some(TaskId(child.task)) },
    }
}

pub(super) fn members(members: &[layout::Member]) -> Vec<Member> {
    members.iter().copied().map(member).collect()
}
