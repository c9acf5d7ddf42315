//! A cluster's explanations, summed up as goals and next steps.

use std::sync::Arc;

use behaviorc_events::{Name, Time};
use behaviorc_grammar::{Call, Condition, Step, TaskId};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::choices::Leaving;
use super::cluster::Cluster;
use super::node::{Node, Record};
use super::odds::{DETOUR, NEGLIGIBLE};
use crate::context::Context;
use crate::goal::{Goal, NextStep};
use crate::moment::InstanceId;
use crate::symbols::{Names, Value};

/// An explanation, or a way down to a next step, that is less likely than this adds nothing that would show.
const FAINT: f64 = NEGLIGIBLE / 100.0;

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub goals: Vec<Arc<Goal>>,
    /// What each actor is at: a whole tree, or all those that they may be at instead.
    pub pursuits: Vec<Pursuit>,
}

/// The trees of one task with the same first event and arguments.
#[derive(Debug)]
pub(super) struct Pursuit {
    pub goal: Arc<Goal>,
    /// Its probability, less as far as its actor has turned to something else.
    pub attention: f64,
}

type Map<K, V> = IndexMap<K, V, FxBuildHasher>;
type Row = Vec<Option<Value>>;

/// A step that may come next, with the values that it would be tested against.
#[derive(Clone)]
struct Prospect {
    step: (TaskId, u32, Names),
    chance: f64,
    deadline: Time,
}

/// What the explanations that have one instance add up to.
#[derive(Default)]
struct Sum {
    /// The instance as the likeliest of them has it, and that one's weight.
    likeliest: Option<Arc<Record>>,
    likeliest_weight: f64,
    weight: f64,
    /// These three are weighted by the explanations.
    progress: f64,
    finished: f64,
    attention: f64,
    deadline: Option<Time>,
    next: Map<(TaskId, u32, Names), (f64, Time)>,
}

impl Listing {
    pub(super) fn of(cluster: &Cluster, cx: Context) -> Self {
        let mut lister = Lister { sums: Map::default(), cx };
        for explanation in cluster.explanations.iter().filter(|own| own.odds.weight >= FAINT) {
            for tree in &explanation.trees {
                let attention = if tree.is_set_aside { DETOUR } else { 1.0 };
                lister.add(&tree.root, explanation.odds.weight, attention, &Setting::default());
            }
        }
        for (record, weight) in cluster.closed(|record| record.failure.is_none()) {
            let sum = lister.sums.entry((record.id, record.arguments.to_vec())).or_default();
            if weight > sum.likeliest_weight {
                (sum.likeliest, sum.likeliest_weight, sum.deadline) = (Some(record), weight, None);
            }
            (sum.weight, sum.progress, sum.finished) =
                (sum.weight + weight, sum.progress + weight, sum.finished + weight);
        }

        let mut listing = Self::default();
        for sum in lister.sums.into_values().filter(|sum| sum.weight >= NEGLIGIBLE) {
            let Some(record) = &sum.likeliest else { continue };
            let goal = Arc::new(Goal {
                progress: sum.progress / sum.weight,
                is_finished: sum.finished > sum.weight / 2.0,
                deadline: sum.deadline,
                next: next_steps(&sum, cx),
                ..done(record, sum.weight, cx)
            });
            if sum.attention > 0.0 {
                listing.pursuits.push(Pursuit { goal: goal.clone(), attention: sum.attention });
            }
            listing.goals.push(goal);
        }
        listing
    }
}

/// The goal that `record` is, with this probability.
pub(super) fn done(record: &Record, probability: f64, cx: Context) -> Goal {
    let task = cx.task(record.id.task);
    Goal {
        id: cx.number(record.id),
        task: record.id.task.nested(0),
        first: record.id.first,
        order: (task.level, std::cmp::Reverse(record.id.task.depth())),
        arguments: cx.symbols.names(&record.arguments),
        actor: record.actor.clone(),
        assumed: record.assumed,
        probability: probability.min(1.0),
        progress: 1.0,
        is_finished: true,
        deadline: None,
        next: Vec::new(),
    }
}

fn next_steps(sum: &Sum, cx: Context) -> Vec<NextStep> {
    let mut steps = Vec::new();
    for ((task, step, values), &(weight, deadline)) in &sum.next {
        let (values, deadline) = (values.clone(), Some(deadline).filter(|&time| time < Time::MAX));
        NextStep { task: *task, step: *step, values, deadline, probability: weight / sum.weight }
            .add_to(&mut steps, cx.grammar);
    }
    NextStep::rank(&mut steps);
    steps
}

/// What the instances around a node ask of it.
#[derive(Clone)]
struct Setting {
    deadline: Time,
    /// The parameters that must come to have values which a rule spells out, as in `get($who, sword)`.
    constants: Vec<(usize, Name)>,
}

impl Default for Setting {
    fn default() -> Self {
        Self { deadline: Time::MAX, constants: Vec::new() }
    }
}

impl Setting {
    fn constant(&self, variable: usize) -> Option<&Name> {
        self.constants.iter().find(|(own, _)| *own == variable).map(|(_, name)| name)
    }

    /// That of the sub-task of `call`.
    fn below(&self, call: &Call, cx: Context) -> Self {
        let mut constants = Vec::new();
        for join in call.joins.iter().filter(|join| cx.guide().task(call.task).constant >> join.slot & 1 == 1) {
            let constant = match &join.condition {
                Condition::OneOf(values, others) if values.written().len() == 1 && others.is_empty() => {
                    values.written().first()
                }
                Condition::Equal(variable) => self.constant(variable.index()),
                _ => None,
            };
            constants.extend(constant.map(|name| (join.slot, name.clone())));
        }
        Self { deadline: self.deadline, constants }
    }
}

struct Lister<'a> {
    sums: Map<(InstanceId, Row), Sum>,
    cx: Context<'a>,
}

impl Lister<'_> {
    /// Adds `node` and its sub-tasks, as an explanation of this `weight` has them, and returns its next steps.
    fn add(&mut self, node: &Node, weight: f64, attention: f64, outer: &Setting) -> Vec<Prospect> {
        let (cx, mut prospects) = (self.cx, Vec::new());
        let own_deadline = node.own_deadline(cx);
        let setting = Setting { deadline: outer.deadline.min(own_deadline), ..outer.clone() };
        for child in &node.children {
            let mut own = Node::clone(&child.node);
            node.hand_down(node.call(child.step, cx), &mut own, cx);
            let share = node.odds_of_child(child, cx).weight;
            let inner = self.add(&own, weight, 0.0, &setting.below(node.call(child.step, cx), cx));
            prospects
                .extend(inner.into_iter().map(|prospect| Prospect { chance: prospect.chance * share, ..prospect }));
        }
        self.foretell(node, 1.0, NEGLIGIBLE / 10.0 / weight.sqrt(), &setting, &mut prospects);

        let sum = self.sums.entry((node.id, node.arguments(cx).to_vec())).or_default();
        if weight > sum.likeliest_weight {
            (sum.likeliest, sum.likeliest_weight) = (Some(Arc::new(node.record(None, cx))), weight);
            sum.deadline = Some(own_deadline).filter(|&time| time < Time::MAX);
        }
        // One that waits only for time, or for its `where`, is as far along as if it had one step left.
        let remaining = if node.is_finished() { 0 } else { node.remaining(cx).max(1) };
        sum.progress += weight * node.past.events as f64 / (node.past.events as f64 + remaining as f64);
        sum.finished += if node.is_finished() { weight } else { 0.0 };
        (sum.weight, sum.attention) = (sum.weight + weight, sum.attention + weight * attention);
        for Prospect { step, chance, deadline } in &prospects {
            sum.next.entry(step.clone()).or_insert((0.0, *deadline)).0 += weight * chance;
        }
        prospects
    }

    /// Adds the events that could be the next of `node`'s own, or the first of a new sub-task of it. Only those that
    /// need no departure from the rules count.
    fn foretell(&self, node: &Node, chance: f64, floor: f64, setting: &Setting, prospects: &mut Vec<Prospect>) {
        let cx = self.cx;
        for shortcut in node.guide(cx).moves.iter().filter(|shortcut| shortcut.cost == 0) {
            let branch = node.follow(shortcut, Leaving::AsSeen, cx).filter(|branch| branch.odds.plainness == 1.0);
            let Some(branch) = branch else { continue };
            let chance = chance * branch.odds.weight;
            match &node.task(cx).steps[shortcut.edge.step as usize] {
                Step::Call(call) if chance >= floor => {
                    let (ways, below) = (branch.node.ways_to_call(call, node.past.last, cx), setting.below(call, cx));
                    for way in &ways {
                        self.foretell(way, chance / ways.len() as f64, floor, &below, prospects);
                    }
                }
                Step::Take(pattern) | Step::Observe(pattern) => {
                    let used = pattern.variables & !pattern.private;
                    let mut values = cx.symbols.names(&branch.node.thread.values);
                    for (at, value) in values.iter_mut().enumerate() {
                        *value = value.take().or_else(|| setting.constant(at).cloned()).filter(|_| used >> at & 1 == 1);
                    }
                    let step = (node.id.task.nested(0), shortcut.edge.step, values);
                    prospects.push(Prospect { step, chance, deadline: setting.deadline });
                }
                Step::Call(_) | Step::End(_) => {}
            }
        }
    }
}
