//! Explains events from the top down, by trees whose roots are goals and whose branches may be unfinished.
//!
//! The search asks which tasks have been done. This asks which are being attempted, and so it keeps every
//! [explanation](explanation::Explanation) that is at all likely. It also reads the lanes whose tasks can be inside
//! themselves, which have no levels for the search to go by. docs/goals.md has the model.

mod arguments;
mod choices;
mod cluster;
mod descent;
mod directory;
mod explanation;
mod focus;
mod guide;
mod listing;
mod node;
mod odds;
mod reading;
mod setbacks;
mod trail;

use std::collections::BTreeMap;
use std::sync::Arc;

use behaviorc_events::{Event, Key, Time};
use behaviorc_grammar::TaskId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::choices::Branch;
use self::cluster::Cluster;
use self::descent::{Descent, Role};
pub(crate) use self::focus::Focus;
pub(crate) use self::guide::Guide;
use self::listing::Listing;
use self::node::Record;
use self::odds::{DETOUR, NEGLIGIBLE, NOISE, Odds};
use self::setbacks::Cause;
use crate::chain::Preview;
use crate::context::Context;
use crate::decisions::{Decisions, Doubt, Limit};
use crate::goal::{Goal, Goals};
use crate::moment::Moment;
use crate::step::Reason;
use crate::storage::{Agenda, Slab};
use crate::symbols::Values;
use crate::updates::{Change, Update};

/// How many clusters one event may join together. It is offered to those that were active last.
const MOST_JOINED: usize = 16;
/// How many closed instances an explanation may carry before the earlier ones are taken as they stand.
const MOST_CLOSED: usize = 64;
/// The share of the probability that may be dropped for want of room before that is reported.
const MOST_LOST: f64 = 0.05;

/// What an event has done in a cluster. With only these parts played again, the open clusters can be grown anew without
/// the ones that have closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Part {
    Seen,
    /// It was offered to the cluster's trees, and to new ones.
    Owned,
    /// It began the cluster, as an `&` step of this task.
    Began(TaskId),
    /// It was another cluster's, and turned their actor from this one.
    Diverted,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Explainer {
    /// Whether it makes the lane's reading, and not its goals.
    is_reader: bool,
    pub focus: Focus,
    /// It goes up whenever its goals may have changed.
    pub revision: u64,
    clusters: Slab<Cluster>,
    directory: directory::Directory,
    /// Each with the position of the cluster's first event, to break ties.
    deadlines: Agenda<(Time, usize)>,
    /// By the position of their latest event.
    by_age: Agenda<usize>,
    /// The goals that no later event can change, until they are forgotten.
    done: Vec<Arc<Goal>>,
    done_by_value: FxHashMap<Key, Vec<Arc<Goal>>>,
    /// The goals that have been given up since the host last asked.
    pub news: Vec<Update>,
}

impl Explainer {
    pub(crate) fn reader() -> Self {
        Self { is_reader: true, ..Self::default() }
    }

    pub(crate) fn with_focus(focus: Focus) -> Self {
        Self { focus, ..Self::default() }
    }

    /// Takes over what `old` has closed and has yet to report, having been grown again from the events of its open clusters.
    pub(crate) fn succeed(&mut self, old: Self) {
        self.news = old.news;
        self.revision += old.revision + 1;
        let own = std::mem::take(&mut self.done);
        (self.done, self.done_by_value) = (old.done, old.done_by_value);
        let known: FxHashSet<u64> = self.done.iter().map(|goal| goal.id).collect();
        for goal in own.into_iter().filter(|goal| !known.contains(&goal.id)) {
            self.list_as_done(goal);
        }
    }

    /// Takes the next event. Time has been [advanced](Self::advance) to it. If it is being read again, it may be given the
    /// `parts` that it had before, and then has no others.
    pub(crate) fn push(
        &mut self,
        moment: &Moment,
        event: &Event,
        parts: Option<&[Part]>,
        cx: Context,
        decisions: &mut Decisions,
    ) {
        let may_be = |part| parts.is_none_or(|parts| parts.contains(&part));
        let (mut concerned, position) = (self.directory.concerned(moment, cx), moment.position());
        let is_in_focus = self.focus.admits(event);
        if !is_in_focus && concerned.is_empty() && parts.is_none() {
            return;
        }
        concerned.sort_unstable_by_key(|&id| {
            std::cmp::Reverse((self.clusters[id].events.last(), self.clusters[id].events.first()))
        });
        let is_lenient = !self.is_reader;
        let descent = |role| Descent::new(moment, event.actor(), role, is_lenient, cx);

        let is_misfit = is_undeclared(moment, event, cx);
        let is_offered = !is_misfit && !cx.plan.only_watches && moment.offer().is_some() && may_be(Part::Owned);
        let owner = if is_offered { self.assign(&mut concerned, descent(Role::Own), event) } else { None };
        let mut changed: Vec<u32> = owner.iter().map(|&(id, _)| id).collect();
        if cx.plan.only_watches || moment.filter_bits & cx.plan.family.watch_bits != 0 {
            for id in concerned {
                let has_seen = self.clusters[id].see(&mut descent(Role::See));
                if self.clusters[id].undergo(Cause::Event(moment), cx) || has_seen {
                    changed.push(id);
                }
            }
            changed.extend(self.spawn(descent(Role::See), |task| is_in_focus && may_be(Part::Began(task))));
        }
        let diverts =
            owner.is_some_and(|(_, chance)| chance > 0.5) || parts.is_some_and(|parts| parts.contains(&Part::Diverted));
        if let Some(actor) = event.actor().filter(|_| diverts) {
            for id in self.directory.busy_with(actor).into_iter().filter(|&id| owner.is_none_or(|(own, _)| id != own)) {
                self.clusters[id].parts.push((position, Part::Diverted));
                let unaware = self.clusters[id]
                    .explanations
                    .iter_mut()
                    .filter(|explanation| explanation.trees.iter().all(|tree| tree.root.past.last != moment.stamp));
                unaware.for_each(|explanation| _ = explanation.set_aside(Some(actor), None));
                changed.push(id);
            }
        }

        changed.sort_unstable_by_key(|&id| (self.clusters[id].events.first().copied(), id));
        changed.dedup();
        for id in changed {
            self.clusters[id].select(self.is_reader, cx);
            self.clusters[id].note_event(position);
            self.by_age.set(id, Some(position));
            self.review(id, cx, decisions);
        }
        while self.clusters.len() > cx.settings.max_open
            && let Some((position, id)) = self.by_age.pop_before(usize::MAX)
        {
            decisions.doubts.push(Doubt { position, limit: Limit::MaxOpen });
            self.retire(id, Reason::Evicted, cx, decisions);
        }
        if is_misfit {
            decisions.doubts.push(Doubt { position, limit: Limit::Undeclared });
        }
        // An instance whose last `!` has just been broken may be left with only steps for which it is too late.
        self.advance(moment.time(), cx, decisions);
    }

    /// Finds the event an owner in one cluster, which is made of all the `concerned` ones that could have it, or is new.
    /// Returns that cluster, and the chance that the event is not noise.
    fn assign(&mut self, concerned: &mut Vec<u32>, mut descent: Descent, event: &Event) -> Option<(u32, f64)> {
        let cx = descent.cx;
        let mut takers = concerned.iter().filter_map(|&id| Some((id, self.clusters[id].takes(&mut descent)?)));
        let first = takers.next();
        let mut others: Vec<u32> = takers.map(|(id, _)| id).take(MOST_JOINED).collect();
        let takers: Vec<u32> = first.iter().map(|&(id, _)| id).chain(others.iter().copied()).collect();
        let preludes: Vec<_> =
            takers.iter().flat_map(|&id| self.clusters[id].explanations[0].preludes(&descent)).collect();
        if !preludes.is_empty() {
            let parents = concerned
                .iter()
                .filter(|&&id| !takers.contains(&id) && self.clusters[id].could_adopt(&preludes, &mut descent));
            others.extend(parents.take(MOST_JOINED - others.len()));
        }
        let beginnings = beginnings(&mut descent, if first.is_some() { DETOUR } else { 1.0 });
        let variety = cx.grammar.world().varieties.get(&event.action.kind()).unwrap_or(&1.0);
        let mut noise = Odds::CERTAIN.departing(NOISE).choosing(1.0 / variety);

        let (id, mut takes) = match first {
            Some(first) => first,
            None if beginnings.is_empty() || !self.focus.admits(event) => return None,
            None => {
                // A first step that leads nowhere comes to the same as noise.
                if beginnings.iter().any(|branch| !has_assumed(branch)) {
                    noise = noise.departing(0.0);
                }
                let id = self.add(Cluster::new());
                (id, vec![Vec::new()])
            }
        };
        for &other in &others {
            let other = self.remove(other);
            self.clusters[id].absorb(other, cx);
            self.clusters[id].select(self.is_reader, cx);
        }
        let cluster = &mut self.clusters[id];
        if !others.is_empty() {
            cluster.events.sort_unstable();
            concerned.retain(|id| !others.contains(id));
            takes = cluster.takes(&mut descent).unwrap_or_else(|| vec![Vec::new(); cluster.explanations.len()]);
        }
        cluster.parts.push((descent.moment.position(), Part::Owned));
        if descent.is_cut_short || others.len() == MOST_JOINED {
            cluster.lost = 1.0;
        }
        Some((id, cluster.assign(takes, &beginnings, noise, event.actor(), cx)))
    }

    /// Makes a cluster for each task that begins with the event as an `&` step, unless `may_begin` refuses it. Those do not
    /// compete, so each is certain, and only its parents are in doubt.
    fn spawn(&mut self, mut descent: Descent, may_begin: impl Fn(TaskId) -> bool) -> Vec<u32> {
        let mut by_task = BTreeMap::<TaskId, Vec<Branch>>::new();
        for branch in beginnings(&mut descent, 1.0) {
            let mut innermost = branch.node.id.task;
            branch.node.each(&mut |node| innermost = node.id.task);
            by_task.entry(innermost).or_default().push(branch);
        }
        let mut spawned = Vec::new();
        for (task, branches) in by_task.into_iter().filter(|&(task, _)| may_begin(task)) {
            let mut cluster = Cluster { parts: vec![(descent.moment.position(), Part::Began(task))], ..Cluster::new() };
            cluster.assign(vec![Vec::new()], &branches, Odds::CERTAIN.departing(0.0), None, descent.cx);
            spawned.push(self.add(cluster));
        }
        spawned
    }

    /// Lets time pass until `now`, or until the call's work is spent.
    pub(crate) fn advance(&mut self, now: Time, cx: Context, decisions: &mut Decisions) {
        while !cx.host.is_spent()
            && let Some(((deadline, _), id)) = self.deadlines.pop_before((now, 0))
        {
            self.clusters[id].undergo(Cause::Time(deadline + Time::from_micros(1)), cx);
            self.clusters[id].select(self.is_reader, cx);
            self.review(id, cx, decisions);
        }
    }

    /// The time until which it has let time pass. That is `now`, unless a budget has stopped it.
    pub(crate) fn reached(&self, now: Time) -> Time {
        self.clusters.iter().filter_map(|(_, cluster)| cluster.deadline()).fold(now, Time::min)
    }

    /// Makes everything final. What is unfinished is not given up, since nobody has had the chance to finish it.
    pub(crate) fn end(&mut self, cx: Context, decisions: &mut Decisions) {
        let mut order: Vec<_> =
            self.clusters.iter().map(|(id, cluster)| (cluster.events.first().copied(), id)).collect();
        order.sort_unstable();
        for (_, id) in order {
            self.retire(id, Reason::Ended, cx, decisions);
        }
    }

    /// Follows up a change to a cluster.
    fn review(&mut self, id: u32, cx: Context, decisions: &mut Decisions) {
        let cluster = &mut self.clusters[id];
        let (first, position) = (cluster.events[0], cluster.events[cluster.events.len() - 1]);
        cluster.listing = None;
        self.revision += 1;
        if cluster.lost > MOST_LOST {
            cluster.lost = 0.0;
            decisions.doubts.push(Doubt { position, limit: Limit::Explanations });
        }
        if cluster.explanations[0].trees.iter().any(|tree| depth(&tree.root, cx) >= cx.settings.depth) {
            decisions.doubts.push(Doubt { position, limit: Limit::Depth });
        }
        if !self.is_reader {
            self.news.extend(cluster.newly_given_up().iter().map(|record| given_up(record, cx)));
        }
        if cluster.is_over() && !(self.is_reader && cluster.may_read_better()) {
            return self.retire(id, Reason::Revised, cx, decisions);
        } else if cluster.events.len() > cx.settings.max_span {
            decisions.doubts.push(Doubt { position, limit: Limit::MaxSpan });
            return self.retire(id, Reason::Evicted, cx, decisions);
        }
        if cluster.explanations[0].closed.len() > MOST_CLOSED {
            self.shed(id, cx, decisions);
        }
        let cluster = &mut self.clusters[id];
        self.deadlines.set(id, cluster.deadline().map(|deadline| (deadline, first)));
        self.directory.file(id, cluster, cx);
    }

    /// Takes the earlier half of a cluster's closed instances as they stand.
    fn shed(&mut self, id: u32, cx: Context, decisions: &mut Decisions) {
        let cluster = &mut self.clusters[id];
        let mut ends: Vec<usize> =
            cluster.explanations[0].closed.iter().map(|(record, _)| record.last.position).collect();
        ends.sort_unstable();
        let position = ends[ends.len() / 2] + 1;
        let is_early = |record: &Record| record.last.position < position;
        let early = cluster.closed(is_early);
        if self.is_reader {
            cluster.commit(position, decisions);
        }
        for explanation in &mut cluster.explanations {
            Arc::make_mut(&mut explanation.closed).retain(|(record, _)| !is_early(record));
        }
        self.keep_done(early, cx);
    }

    fn retire(&mut self, id: u32, reason: Reason, cx: Context, decisions: &mut Decisions) {
        let mut cluster = self.remove(id);
        if self.is_reader {
            return cluster.conclude(reason, cx, decisions);
        }
        for explanation in &mut cluster.explanations {
            let odds = explanation.odds;
            explanation.undergo(Cause::End(reason), cx);
            explanation.odds = odds;
        }
        self.keep_done(cluster.closed(|_| true), cx);
    }

    fn keep_done(&mut self, records: Vec<(Arc<Record>, f64)>, cx: Context) {
        for (record, probability) in records {
            if self.is_reader || record.failure.is_some() || probability < NEGLIGIBLE {
                continue;
            }
            self.list_as_done(Arc::new(listing::done(&record, probability, cx)));
        }
    }

    fn list_as_done(&mut self, goal: Arc<Goal>) {
        for value in goal.arguments.iter().chain([&goal.actor]).flatten() {
            let goals = self.done_by_value.entry(value.key()).or_default();
            if !goals.last().is_some_and(|last| Arc::ptr_eq(last, &goal)) {
                goals.push(goal.clone());
            }
        }
        self.done.push(goal);
    }

    fn add(&mut self, cluster: Cluster) -> u32 {
        let id = self.clusters.add();
        self.clusters[id] = cluster;
        id
    }

    fn remove(&mut self, id: u32) -> Cluster {
        let mut cluster = std::mem::take(&mut self.clusters[id]);
        self.revision += 1;
        self.directory.remove(id, &mut cluster);
        self.deadlines.set(id, None);
        self.by_age.set(id, None);
        self.clusters.remove(id);
        cluster
    }

    pub(crate) fn forget(&mut self) {
        if !self.done.is_empty() {
            self.revision += 1;
            self.done.clear();
            self.done_by_value.clear();
        }
    }

    /// Adds the goals that have `value` as an argument or as their actor; or with none, all of them.
    pub(crate) fn list(&mut self, value: Option<Key>, cx: Context, goals: &mut Goals) {
        let ids: SmallVec<[u32; 8]> = match value {
            Some(value) => self.directory.mentioning(value).collect(),
            None => self.clusters.iter().map(|(id, _)| id).collect(),
        };
        let is_wanted = |goal: &Goal| value.is_none_or(|value| goal.mentions(value));
        for id in ids {
            let cluster = &mut self.clusters[id];
            let listing = cluster.listing.take().unwrap_or_else(|| Arc::new(Listing::of(cluster, cx)));
            goals.list.extend(listing.goals.iter().filter(|goal| is_wanted(goal)).cloned());
            let pursuits = listing.pursuits.iter().filter(|pursuit| is_wanted(&pursuit.goal));
            goals.pursuits.extend(pursuits.map(|pursuit| (pursuit.goal.clone(), pursuit.attention)));
            cluster.listing = Some(listing);
        }
        let done = value.map_or(Some(&self.done), |value| self.done_by_value.get(&value));
        goals.list.extend(done.into_iter().flatten().cloned());
    }

    /// The provisional reading.
    pub(crate) fn preview(&self) -> Preview {
        let mut clusters: Vec<&Cluster> = self.clusters.iter().map(|(_, cluster)| cluster).collect();
        clusters.sort_by_key(|cluster| cluster.events.first());
        let mut preview = Preview::default();
        clusters.into_iter().for_each(|cluster| cluster.preview(&mut preview));
        preview
    }

    /// The parts that events have had in what is still open, each with the event's position.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (usize, Part)> {
        self.clusters.iter().flat_map(|(_, cluster)| {
            cluster.events.iter().map(|&position| (position, Part::Seen)).chain(cluster.parts.iter().copied())
        })
    }

    /// Whether the event at `position` is one of those.
    pub(crate) fn has(&self, position: usize) -> bool {
        self.clusters.iter().any(|(_, cluster)| cluster.events.binary_search(&position).is_ok())
    }

    /// Calls `visit` with all the values that it holds.
    pub(crate) fn each_values(&self, mut visit: impl FnMut(&Values)) {
        for explanation in self.clusters.iter().flat_map(|(_, cluster)| &cluster.explanations) {
            explanation.closed.iter().for_each(|(record, _)| visit(&record.arguments));
            for tree in &explanation.trees {
                tree.root.each(&mut |node| {
                    visit(&node.thread.values);
                    node.past.kept.iter().for_each(|kept| visit(&kept.arguments));
                });
            }
        }
    }

    /// About how many bytes it holds. Explanations share much, so each is counted as one node and one record.
    pub(crate) fn bytes(&self) -> usize {
        let each = size_of::<explanation::Explanation>() + size_of::<node::Node>() + size_of::<Record>();
        let of =
            |cluster: &Cluster| size_of::<Cluster>() + cluster.explanations.len() * each + 24 * cluster.events.len();
        self.clusters.iter().map(|(_, cluster)| of(cluster)).sum::<usize>() + self.done.len() * size_of::<Goal>()
    }
}

/// Each new tree that could have the event, the likeliest first. `weight` is about how likely it is that any begins.
fn beginnings(descent: &mut Descent, weight: f64) -> Vec<Branch> {
    let mut all = Vec::new();
    for root in &descent.cx.guide().roots {
        let weigh = |branch: Branch| Branch { odds: branch.odds.choosing(root.share).departing(root.cost), ..branch };
        all.extend(descent.beginnings(root.task, weight * root.share * root.cost).into_iter().map(weigh));
    }
    all.sort_by(|a, b| b.odds.weight.total_cmp(&a.odds.weight));
    all
}

fn has_assumed(branch: &Branch) -> bool {
    let mut has_assumed = branch.closed.iter().any(|record| !record.assumed.is_empty());
    branch.node.each(&mut |node| has_assumed |= node.missed > 0);
    has_assumed
}

/// The most instances of one cycle that are open inside one another, from `node` down.
fn depth(node: &node::Node, cx: Context) -> usize {
    let cycle = node.task(cx).cycle;
    let of = |child: &node::Child| {
        depth(&child.node, cx) + usize::from(cycle.is_some() && child.node.task(cx).cycle == cycle)
    };
    node.children.iter().map(of).max().unwrap_or(cycle.is_some().into())
}

/// Whether an action of an HDDL domain has too many arguments or too few, or one that its problem does not declare.
fn is_undeclared(moment: &Moment, event: &Event, cx: Context) -> bool {
    let world = cx.grammar.world();
    let Some(&arity) = world.arities.get(&event.action.kind()) else { return false };
    // A rule beside the domain may have a use for any event.
    if cx.grammar.numbered_tasks().any(|(id, task)| task.methods.is_none() && cx.plan.has(id)) {
        return false;
    }
    let is_unknown =
        |&value| world.objects.as_ref().is_some_and(|objects| objects.number(cx.symbols.keys(value).key).is_none());
    event.arguments().count() != arity || moment.values.iter().flatten().any(is_unknown)
}

fn given_up(record: &Record, cx: Context) -> Update {
    Update { reason: record.failure, ..Update::new(Change::GaveUp, true, record.id, &record.arguments, cx) }
}
