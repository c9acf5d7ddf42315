//! The beam search of one level, with weights to score its moves and rules to allow them.

use std::collections::VecDeque;

use behaviorc_events::Time;
use behaviorc_grammar::TaskId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{BEHIND, Candidate, Context, Item, Move, Scorer, Situation, Weights, best_first, log_sum};
use crate::Model;
use crate::attempt::Attempt;
use crate::decisions::{Decisions, Ending};
use crate::list::{List, recycled};
use crate::moment::{GuardFn, Member, Moment, Scene};
use crate::search::{History, NodeId, Nodes, Scope, tasks_begun};

/// What each step of an instance costs if it never leads to a finish.
const WASTED_STEP: f32 = 3.0;

/// What it costs to start an instance, and to call an item noise. Training charges a wrong split less than a wrong
/// task, which leaves the weights too ready to break an instance up.
const START_COST: f32 = 2.0;
const NOISE_COST: f32 = 0.3;

/// How far below the best move another may score and still be followed.
const REACH: f32 = 6.0;

/// The share of the `beam` setting that the decoder keeps. Weights tell readings apart sooner than rules do, and its
/// hypotheses cost more.
const BEAM_DIVISOR: usize = 4;

/// By how much a rule that has no weights beats the best move that has: who adds a rule by hand means it.
const UNWEIGHTED_RULE: f32 = 2.0;

/// How many events may wait for the items after them.
const MOST_WAITING: usize = 4096;

/// The tag of an instance whose attempt is over, but which the features still remember.
const RETIRED: u32 = u32::MAX;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Decoder {
    level: usize,
    max_span: usize,
    /// The task of each class, if the rules have it at this level. After the weights' classes come the rules' others.
    tasks: Vec<Option<TaskId>>,
    /// The moments that wait for the items after them, and whether each is an item.
    waiting: VecDeque<(Moment, bool)>,
    /// The recent items. Those from `next_item` on are waiting.
    items: Vec<Item>,
    next_item: usize,
    origin: Option<Time>,
    nodes: Nodes,
    /// Best first.
    beam: List<Hypothesis>,
    history: History,
    #[serde(skip)]
    context: Context,
    #[serde(skip)]
    scorer: Scorer,
    /// The place of the hypothesis with each outlook, at the present moment.
    #[serde(skip)]
    outlooks: FxHashMap<u64, usize>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Hypothesis {
    /// Each open instance's tag is its node.
    situation: Situation,
    /// The attempts that have only observed so far.
    observers: List<NodeId>,
    /// The attempts that have ended at this moment.
    retired: List<NodeId>,
    score: f32,
    link: usize,
}

recycled!(Hypothesis, (Hypothesis, bool), Candidate);

impl Decoder {
    /// The decoder of `level`, if the model has weights for it.
    pub(crate) fn new(level: usize, max_span: usize, model: &Model) -> Option<Self> {
        let weights = model.weights()?;
        let known = &weights.levels.get(level - 1).filter(|weights| !weights.tasks.is_empty())?.tasks;
        let mut tasks = vec![None; known.len() + 1];
        for (task, id) in model.grammar().tasks().iter().zip((0..).map(TaskId)).filter(|(task, _)| task.level == level)
        {
            match known.iter().position(|name| *name == task.name) {
                Some(index) => tasks[index + 1] = Some(id),
                None => tasks.push(Some(id)),
            }
        }
        let (waiting, items, history, context, scorer, outlooks) = Default::default();
        let (nodes, beam) =
            (Nodes::new(level, Scope::Weighted, model.grammar()), std::iter::once(Hypothesis::default()).collect());
        Some(Self {
            level,
            max_span,
            tasks,
            waiting,
            items,
            next_item: 0,
            origin: None,
            nodes,
            beam,
            history,
            context,
            scorer,
            outlooks,
        })
    }

    /// Takes a moment. It `matters` if some rule of this level or above could take it or be changed by it.
    pub(crate) fn push(
        &mut self,
        moment: &Moment,
        matters: bool,
        model: &Model,
        guards: &[GuardFn],
        decisions: &mut Decisions,
    ) {
        let Some(weights) = model.weights() else { return };
        let (grammar, schema, event) = (model.grammar(), &weights.schema, &moment.event);
        self.origin.get_or_insert(event.time);
        let item = match (moment.offer(), &moment.root) {
            (Some(Member::Child(id)), Some(root)) => {
                let task = &grammar.task(id.task).name;
                let wanted = weights.levels[self.level - 1].knows(task.key())
                    || grammar.is_taken_at(self.level, Some(id.task), &[]);
                wanted.then(|| Item::sub_task(task, event, root.extent.end, schema))
            }
            (Some(_), _) => {
                let wanted = weights.levels[self.level - 1].knows(event.action.kind())
                    || grammar.is_taken_at(self.level, None, &moment.filters);
                wanted.then(|| Item::event(event, schema, grammar.classes()))
            }
            (None, _) => None,
        };
        if item.is_some() || matters {
            self.waiting.push_back((moment.clone(), item.is_some()));
        }
        match item {
            Some(item) => self.items.push(item),
            None => self.items.last_mut().into_iter().for_each(|last| last.overhear(event, schema)),
        }
        // The last item in sight must have heard all its background, so one more is awaited.
        let in_sight = weights.look_ahead + usize::from(weights.look_ahead > 0);
        while self.waiting.front().is_some_and(|(_, is_item)| !is_item || self.items.len() - self.next_item > in_sight)
            || self.waiting.len() > MOST_WAITING
        {
            self.step(model, guards, decisions);
        }
    }

    pub(crate) fn end(&mut self, ending: Ending, scene: Scene, model: &Model, decisions: &mut Decisions) {
        while !self.waiting.is_empty() {
            self.step(model, scene.guards, decisions);
        }
        let grammar = scene.grammar;
        self.expire(scene);
        let all = self.beam.iter().flat_map(Hypothesis::nodes);
        decisions.note_deadlines(all.flat_map(|node| self.nodes[node].attempts()), scene);
        let open =
            |hypothesis: &Hypothesis| hypothesis.nodes().chain(hypothesis.retired.iter().copied()).collect::<Vec<_>>();
        let waste = |hypothesis: &Hypothesis| {
            hypothesis.nodes().filter(|_| ending == Ending::Final).map(|node| self.waste(node)).sum::<f32>()
        };
        let Some(best) = self.beam.iter().min_by(|a, b| (waste(a) - a.score).total_cmp(&(waste(b) - b.score))) else {
            return;
        };
        self.history.commit(best.link, 0, &self.nodes, grammar, decisions);
        open(best).into_iter().for_each(|node| self.history.settle(&self.nodes[node], ending, grammar, decisions));
    }

    pub(crate) fn first_undecided(&self) -> Option<usize> {
        self.history.first_undecided(self.waiting.front().map(|(moment, _)| moment))
    }

    pub(crate) fn is_undecided(&self, first: usize) -> bool {
        self.history.is_undecided(first, self.waiting.front().map(|(moment, _)| moment))
    }

    /// Decides the oldest waiting moment.
    fn step(&mut self, model: &Model, guards: &[GuardFn], decisions: &mut Decisions) {
        let Some(((moment, is_item), weights)) = self.waiting.pop_front().zip(model.weights()) else { return };
        let (grammar, settings) = (model.grammar(), model.settings());
        let scene = Scene { grammar, guards, moment: &moment };
        self.expire(scene);
        let begun = if grammar.starts_by_observing() { tasks_begun(scene, &self.nodes) } else { List::new() };
        let observing = begun.iter().filter_map(|&task| Attempt::observing(task, scene));
        let observing: List<NodeId> = observing.map(|attempt| self.nodes.add(attempt, None, grammar)).collect();
        let most = weights.levels[self.level - 1].open;
        let mut next = if is_item {
            self.choose(weights, settings.beam.div_ceil(BEAM_DIVISOR), scene)
        } else {
            self.beam.drain(..).map(|hypothesis| (hypothesis, false)).collect()
        };
        self.history.begin_step(&moment);
        self.beam = next
            .drain(..)
            .map(|(hypothesis, took)| self.finish_step(hypothesis, took, most, &observing, scene))
            .collect();
        self.beam.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.link.cmp(&b.link)));
        let (best, link) = self.beam.first().map_or((0.0, 0), |best| (best.score, best.link));
        self.beam.iter_mut().for_each(|hypothesis| hypothesis.score -= best);
        if let Some(undecided) = self.history.due(settings.lag) {
            let agreed = self.history.ancestor(link, undecided);
            self.beam.retain(|hypothesis| self.history.ancestor(hypothesis.link, undecided) == agreed);
            self.history.commit(link, undecided, &self.nodes, grammar, decisions);
        }
        self.nodes.sweep(self.beam.iter().flat_map(Hypothesis::nodes).chain(self.history.nodes()));
    }

    fn expire(&mut self, scene: Scene) {
        let open = self.beam.iter().flat_map(Hypothesis::nodes);
        if !self.nodes.begin_moment(scene.moment.position, self.max_span, open, scene.grammar) {
            return;
        }
        let mut beam = std::mem::take(&mut self.beam);
        beam.iter_mut().for_each(|hypothesis| {
            self.update(hypothesis, 0, |nodes, node, max_span| nodes.expire(node, max_span, scene))
        });
        self.beam = beam;
    }

    /// The best `width` moves that the rules allow, each with whether an instance took the item.
    fn choose(&mut self, weights: &Weights, width: usize, scene: Scene) -> List<(Hypothesis, bool)> {
        let (table, classes) = (&weights.levels[self.level - 1].table, weights.levels[self.level - 1].classes());
        self.context.fill(&self.items, self.next_item, weights.look_ahead, self.origin.unwrap_or_default());
        self.scorer.begin(table, classes, &self.context, |_| true);
        self.next_item += 1;
        if self.next_item > 4 * BEHIND {
            self.items.drain(..self.next_item - BEHIND);
            self.next_item = BEHIND;
        }
        let (mut candidates, mut floor) = (List::new(), f32::MIN);
        for parent in 0..self.beam.len() {
            let (known, Hypothesis { situation, score, .. }) = (candidates.len(), &self.beam[parent]);
            let mut best = f32::MIN;
            // A rule with no weights is scored from the best move that has, so none may be skipped.
            let least = if self.tasks.len() > classes { f32::MIN } else { floor - score };
            self.scorer.moves(
                table,
                situation,
                &self.context,
                least,
                |_| true,
                |choice, gain| {
                    best = best.max(gain);
                    candidates.push((score + gain - cost(choice), parent, choice));
                },
            );
            let extensions = (0..situation.open.len())
                .filter(|&rank| situation.open[rank].class >= classes)
                .map(|rank| (Move::Extend(rank), 1.0));
            let unweighted = extensions.chain((classes..self.tasks.len()).map(|class| (Move::Start(class), 0.9)));
            candidates
                .extend(unweighted.map(|(choice, share)| (score + best + share * UNWEIGHTED_RULE, parent, choice)));
            floor = self.raise(floor, &candidates[known..], scene);
        }
        candidates.retain(|&(score, ..)| score >= floor);
        let mut chosen = List::new();
        self.outlooks.clear();
        for (score, parent, choice) in best_first(&mut candidates) {
            let outlook = self.beam[parent].situation.outlook(choice);
            let Some((node, observer)) = self.allow(parent, choice, scene) else { continue };
            if let Some(&twin) = self.outlooks.get(&outlook) {
                let twin: &mut (Hypothesis, bool) = &mut chosen[twin];
                twin.0.score = log_sum(twin.0.score, score);
                continue;
            }
            self.outlooks.insert(outlook, chosen.len());
            let Hypothesis { situation, observers, retired, link, .. } = &self.beam[parent];
            let observers = observers.iter().copied().filter(|&other| Some(other) != observer).collect();
            let situation = situation.after(choice, &self.context.span, node.map_or(RETIRED, NodeId::number));
            chosen.push((
                Hypothesis { situation, observers, retired: retired.clone(), score, link: *link },
                node.is_some(),
            ));
            if chosen.len() == width {
                break;
            }
        }
        chosen
    }

    /// The score below which moves are not followed, once these `candidates` are known. The rules have the last word on
    /// a move, so only one that they allow can raise the `floor`.
    fn raise(&mut self, mut floor: f32, candidates: &[Candidate], scene: Scene) -> f32 {
        let mut allowed = |&&(_, parent, choice): &&Candidate| self.allow(parent, choice, scene).is_some();
        let best = candidates.iter().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 - REACH > floor);
        match best {
            Some(best) if allowed(&best) => floor = best.0 - REACH,
            Some(_) => floor = candidates.iter().filter(allowed).fold(floor, |floor, next| floor.max(next.0 - REACH)),
            None => {}
        }
        floor
    }

    /// If the rules allow `choice`: the attempt that takes the item, and the observer that it comes of.
    fn allow(&mut self, parent: usize, choice: Move, scene: Scene) -> Option<(Option<NodeId>, Option<NodeId>)> {
        let (Hypothesis { situation, observers, .. }, nodes) = (&self.beam[parent], &mut self.nodes);
        match choice {
            Move::Noise => Some((None, None)),
            Move::Extend(rank) => Some((Some(nodes.take(node_of(situation.open[rank].tag)?, scene)?), None)),
            Move::Start(class) => {
                let task = self.tasks[class]?;
                let mut waiting = observers.iter().rev().copied();
                let observed = waiting.find_map(|observer| {
                    Some((
                        Some((nodes[observer].attempt.task == task).then(|| nodes.take(observer, scene))??),
                        Some(observer),
                    ))
                });
                observed.or_else(|| {
                    let blank = nodes.blank(task, scene);
                    Some((Some(nodes.take(blank, scene)?), None))
                })
            }
        }
    }

    /// Shows the event to the attempts that did not take it, closes the idlest, and records the step.
    fn finish_step(
        &mut self,
        mut hypothesis: Hypothesis,
        took: bool,
        most: usize,
        observing: &[NodeId],
        scene: Scene,
    ) -> Hypothesis {
        let taker = hypothesis.situation.open.first().filter(|_| took).and_then(|open| node_of(open.tag));
        self.update(&mut hypothesis, usize::from(took), |nodes, node, _| match &scene.moment.root {
            Some(root) if nodes[node].attempt.holds(root.id) => Some(nodes.within_child(node, scene)),
            _ => nodes.see(node, scene),
        });
        let Hypothesis { situation, observers, retired, score, .. } = &mut hypothesis;
        let kept = most.min(situation.open.len());
        for idle in situation.open.drain(kept..).filter_map(|open| node_of(open.tag)) {
            *score -= self.waste(idle);
            retired.push(idle);
        }
        observers.extend(observing.iter().copied());
        let excess = observers.len().saturating_sub(4 * most);
        observers.drain(..excess);
        let owner = taker.and_then(|node| self.nodes[node].attempt.id());
        hypothesis.link = self.history.link(hypothesis.link, owner, hypothesis.retired.drain(..));
        hypothesis
    }

    /// Applies `change` to every attempt but the `spared` most recent, and retires those that are then over.
    fn update(
        &mut self,
        hypothesis: &mut Hypothesis,
        spared: usize,
        change: impl Fn(&mut Nodes, NodeId, usize) -> Option<NodeId>,
    ) {
        for (rank, open) in hypothesis.situation.open.iter_mut().enumerate() {
            let Some(node) = node_of(open.tag) else { continue };
            let node = if rank < spared { node } else { change(&mut self.nodes, node, self.max_span).unwrap_or(node) };
            open.tag = node.number();
            if self.nodes[node].over {
                open.tag = RETIRED;
                hypothesis.score -= self.waste(node);
                hypothesis.retired.push(node);
            }
        }
        hypothesis.observers.retain_mut(|node| {
            *node = change(&mut self.nodes, *node, self.max_span).unwrap_or(*node);
            !self.nodes[*node].over
        });
    }

    /// What it costs for an attempt to go no further.
    fn waste(&self, node: NodeId) -> f32 {
        let attempt = &self.nodes[node].attempt;
        WASTED_STEP * (attempt.taken.members - attempt.kept_members()) as f32
    }
}

impl Hypothesis {
    fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.situation.open.iter().filter_map(|open| node_of(open.tag)).chain(self.observers.iter().copied())
    }
}

fn cost(choice: Move) -> f32 {
    match choice {
        Move::Start(_) => START_COST,
        Move::Noise => NOISE_COST,
        Move::Extend(_) => 0.0,
    }
}

fn node_of(tag: u32) -> Option<NodeId> {
    (tag != RETIRED).then(|| NodeId::numbered(tag))
}
