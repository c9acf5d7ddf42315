//! A whole reading, and what was given up to reach it.

use std::cmp::Reverse;
use std::sync::Arc;

use behaviorc_events::{Instance, Name, Reading};
use behaviorc_grammar::{Grammar, TaskId, Want};

use crate::context::Context;
use crate::decisions::{Decisions, Doubt, Eviction, Limit};
use crate::moment::InstanceId;
use crate::numbering::Numbering;
use crate::updates::Outlook;
use crate::view::View;

/// A reading, and what was given up to reach it.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The task trees of the main lane.
    pub reading: Reading,
    /// Those of each other lane, in order. In one that only watches, an event may be in any number of instances.
    pub others: Vec<Reading>,
    /// Where it may not be the best.
    pub caveats: Caveats,
    /// For each lane.
    details: Vec<Details>,
}

#[derive(Clone, Debug)]
struct Details {
    /// For each of a reading's instances.
    ids: Vec<InstanceId>,
    numbering: Arc<Numbering>,
    /// For those that are open, by their place in the reading.
    outlooks: Vec<(usize, Outlook)>,
}

/// What was given up to reach a reading.
#[derive(Clone, Debug, Default)]
pub struct Caveats {
    /// The instances that were closed early.
    pub evictions: Vec<Evicted>,
    /// The places where the reading may not be the best, for any other reason.
    pub doubts: Vec<Doubt>,
}

/// An instance that was closed early to bound memory. If it had finished it stands, but can grow no more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evicted {
    /// Its task.
    pub task: TaskId,
    /// The position of the event at which it last took a step.
    pub last_step: usize,
    /// The limit that it passed.
    pub limit: Limit,
}

impl Outcome {
    /// The final instances of `decisions`, together with those that are `provisional`.
    pub(crate) fn new<'a>(decisions: &'a Decisions, provisional: Vec<View<'a>>, cx: Context) -> Self {
        let settled = &decisions.instances;
        let id_of = |at: usize| {
            settled.list.get(at).map_or_else(|| provisional[at - settled.list.len()].id, |settled| settled.id)
        };
        let mut order: Vec<_> =
            (0..settled.list.len() + provisional.len()).map(|at| (rank(id_of(at), cx), at)).collect();
        // They come in long runs, which this sort merges.
        order.sort_by_key(|&(rank, _)| rank);
        // A final instance may have been read again, after a change of pack.
        order.dedup_by_key(|&mut (rank, _)| rank);
        let ids: Vec<InstanceId> = order.iter().map(|&(_, at)| id_of(at)).collect();
        let (mut instances, mut outlooks) = (Vec::with_capacity(order.len()), Vec::new());
        for (place, &(_, at)) in order.iter().enumerate() {
            let own = settled.list.get(at).map(|own| View::settled(own, settled));
            let view = own.as_ref().unwrap_or_else(|| &provisional[at - settled.list.len()]);
            instances.push(instance(view, &ids, place, cx));
            if view.open.is_some() {
                outlooks.push((place, Outlook::of(view.open, cx)));
            }
        }
        let (reading, details) =
            (Reading::in_order(instances), vec![Details { ids, numbering: cx.host.numbering.clone(), outlooks }]);
        Self { reading, others: Vec::new(), caveats: Caveats::of(decisions), details }
    }

    /// Joins those of each lane.
    pub(crate) fn of_lanes(mut lanes: impl Iterator<Item = Self>) -> Self {
        let mut all = lanes.next().unwrap_or_default();
        for lane in lanes {
            all.others.push(lane.reading);
            all.caveats.add(lane.caveats);
            all.details.extend(lane.details);
        }
        all
    }

    /// The reading of one lane.
    pub fn lane(&self, lane: usize) -> &Reading {
        lane.checked_sub(1).map_or(&self.reading, |other| &self.others[other])
    }

    /// The reading of each lane.
    pub fn into_readings(self) -> Vec<Reading> {
        [self.reading].into_iter().chain(self.others).collect()
    }

    /// The number by which updates know the instance at this place in a lane's reading.
    pub fn number(&self, lane: usize, instance: usize, grammar: &Grammar) -> u64 {
        self.details[lane].numbering.number(self.details[lane].ids[instance], grammar)
    }

    /// The steps that it could take next. A closed one has none.
    pub fn expects(&self, lane: usize, instance: usize, grammar: &Grammar) -> Vec<Want> {
        let outlooks = &self.details[lane].outlooks;
        match outlooks.binary_search_by_key(&instance, |(place, _)| *place) {
            Ok(at) => outlooks[at].1.wants(grammar),
            Err(_) => Vec::new(),
        }
    }
}

impl Caveats {
    pub(crate) fn add(&mut self, other: Self) {
        self.evictions.extend(other.evictions);
        self.doubts.extend(other.doubts);
        self.doubts.sort_unstable_by_key(|doubt| (doubt.position, doubt.limit));
        self.doubts.dedup();
    }

    pub(crate) fn of(decisions: &Decisions) -> Self {
        let evicted = |&Eviction { id, last_step, limit }: &Eviction| Evicted { task: id.task, last_step, limit };
        let mut doubts = decisions.doubts.clone();
        doubts.sort_unstable_by_key(|doubt| (doubt.position, doubt.limit));
        doubts.dedup();
        Self { evictions: decisions.evictions.iter().map(evicted).collect(), doubts }
    }
}

/// The order of a reading's instances. A parent comes before the sub-task that it starts with.
#[inline]
pub(crate) fn rank(id: InstanceId, cx: Context) -> (usize, Reverse<u32>, TaskId) {
    (id.first, Reverse(cx.task(id.task).level as u32), id.task)
}

/// `view`, which is at `place` among `ids`.
fn instance(view: &View, ids: &[InstanceId], place: usize, cx: Context) -> Instance {
    let mut instance = Instance::new(Name::clone(&cx.task(view.id.task).name));
    instance.arguments = cx.symbols.names(&view.arguments).into_vec();
    (instance.finished, instance.assumed) = (view.is_finished, view.spell_assumed(cx));
    instance.events.reserve_exact(view.members.iter().filter(|member| member.task.is_none()).count());
    for member in view.members {
        let Some(child) = member.child() else {
            instance.events.push(member.position);
            continue;
        };
        // It may have been forgotten.
        let start = place + 1 + ids[place + 1..].partition_point(|id| id.first < child.first);
        let at = ids[start..].iter().take_while(|id| id.first == child.first).position(|&id| id == child);
        instance.children.extend(at.map(|at| start + at));
    }
    instance.children.sort_unstable();
    instance.events.sort_unstable();
    instance.first = view.id.first;
    instance.last = view.members.iter().map(|member| member.position).max().unwrap_or(view.id.first);
    instance
}
