//! The beam search of one level, with weights to score its moves and rules to allow them.

use std::collections::VecDeque;

use behaviorc_events::{Event, Time};
use behaviorc_grammar::TaskId;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::history::History;
use super::renaming::Renamer;
use super::tracks::Tracks;
use super::{
    BEHIND, Candidate, Context as Features, Edition, Item, Move, Scorer, Situation, Table, Weights, best_first, log_sum,
};
use crate::context::Context;
use crate::decisions::{Decisions, Sink};
use crate::moment::{Moment, Passing, Place, Stamp};
use crate::settings::MOST_MEMBERS;
use crate::step::Track;
use crate::storage::Stack;

/// What each step of an instance costs if it never leads to a finish.
const WASTED_STEP: f32 = 3.0;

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
pub(crate) const RETIRED: u32 = u32::MAX;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Decoder {
    pub level: usize,
    /// The task of each class, if the rules have it at this level. After the weights' classes come the rules' others.
    pub tasks: Vec<Option<TaskId>>,
    /// The moments that wait for the items after them, and whether each is an item.
    pub waiting: VecDeque<(Moment, bool)>,
    /// The recent items. Those from `next_item` on are waiting.
    pub items: Vec<Item>,
    pub next_item: usize,
    pub origin: Option<Time>,
    pub tracks: Tracks,
    /// Best first.
    pub beam: Stack<Hypothesis>,
    pub history: History,
    #[serde(skip)]
    pub buffers: Buffers,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Hypothesis {
    /// Each open instance's tag is the number of its track.
    pub situation: Situation,
    /// The tracks that have only observed so far.
    pub observers: Vec<u32>,
    /// The tracks that have ended at this moment.
    pub retired: Vec<u32>,
    pub score: f32,
    pub link: u32,
    /// Whether its most recent instance has taken this moment's item.
    #[serde(skip)]
    pub has_taken: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Buffers {
    features: Features,
    scorer: Scorer,
    candidates: Vec<Candidate>,
    next: Stack<Hypothesis>,
    /// The outlook of each of those.
    outlooks: Vec<u64>,
}

/// How the rules allow a move.
#[derive(Clone, Copy)]
struct Allowed {
    /// The track that has taken the item, unless it is noise.
    taker: Option<u32>,
    /// The observer that this comes of, if any.
    observer: Option<u32>,
}

impl Decoder {
    /// The decoder of `level`, if the model has weights for it.
    pub(crate) fn new(level: usize, cx: Context) -> Option<Self> {
        let known = &cx.weights?.levels.get(level - 1).filter(|weights| !weights.tasks.is_empty())?.tasks;
        let mut tasks = vec![None; known.len() + 1];
        for (id, task) in cx.grammar.numbered_tasks().filter(|(id, task)| task.level == level && cx.plan.has(*id)) {
            match known.iter().position(|name| *name == task.name) {
                Some(index) => tasks[index + 1] = Some(id),
                None => tasks.push(Some(id)),
            }
        }
        Some(Self { level, tasks, beam: vec![Hypothesis::default()].into(), ..Self::default() })
    }

    /// Takes a moment. It `matters` if some rule of this level or above could take it or be changed by it.
    pub(crate) fn push(&mut self, passing: &Passing, matters: bool, cx: Context, decisions: &mut Decisions) {
        let (Some(weights), Passing { moment, event: Some(event) }) = (cx.weights, passing) else { return };
        let (own, schema) = (&weights.levels[self.level - 1], &weights.schema);
        self.origin.get_or_insert(event.time);
        let is_taken = || cx.plan.level(self.level).takes(moment);
        let item = match &moment.place {
            Place::Starts(root) if own.knows(cx.task(root.task).name.key()) || is_taken() => {
                Some(Item::sub_task(&cx.task(root.task).name, event, root.extent.last.time, schema))
            }
            Place::Free if own.knows(event.action.kind()) || is_taken() => {
                Some(Item::event(event, schema, cx.grammar.classes()))
            }
            _ => None,
        };
        if item.is_some() || matters {
            self.waiting.push_back((moment.clone(), item.is_some()));
        }
        match item {
            Some(item) => self.items.push(item),
            None => self.overhear(event, cx),
        }
        // The last item in sight must have heard all its background, so one more is awaited.
        let in_sight = weights.look_ahead + usize::from(weights.look_ahead > 0);
        while self.waiting.front().is_some_and(|(_, is_item)| !is_item || self.items.len() - self.next_item > in_sight)
            || self.waiting.len() > MOST_WAITING
        {
            self.step(cx, decisions);
        }
    }

    /// Takes an event that is no item.
    pub(crate) fn overhear(&mut self, event: &Event, cx: Context) {
        if let Some((last, weights)) = self.items.last_mut().zip(cx.weights) {
            last.overhear(event, &weights.schema);
        }
    }

    pub(crate) fn end(&mut self, now: Stamp, cx: Context, sink: &mut Sink) {
        while !self.waiting.is_empty() {
            self.step(cx, sink.decisions);
        }
        self.expire(&Moment { stamp: now, ..Moment::default() }, cx);
        let cost = |hypothesis: &Hypothesis| {
            let ended = hypothesis.tracks().filter(|_| sink.open.is_none());
            ended.map(|id| waste(&self.tracks[id])).sum::<f32>() - hypothesis.score
        };
        let Some(best) = self.beam.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))) else { return };
        let renamer = renamer(self.level, &self.tasks, cx);
        self.history.commit(best.link, 0, &self.tracks, renamer, sink);
        for id in best.tracks().chain(best.retired.iter().copied()) {
            self.history.settle(&self.tracks[id], now, renamer, sink);
        }
    }

    pub(crate) fn first_undecided(&self) -> Option<usize> {
        self.history.first_undecided(self.waiting.front().map(|(moment, _)| moment))
    }

    pub(crate) fn is_undecided(&self, first: usize) -> bool {
        self.history.is_undecided(first, self.waiting.front().map(|(moment, _)| moment))
    }

    /// Calls `visit` with the number of each track that is in use, wherever that stands.
    pub(crate) fn each_track_number(&mut self, mut visit: impl FnMut(&mut u32)) {
        for Hypothesis { situation, observers, retired, .. } in self.beam.iter_mut() {
            let tags = situation.open.iter_mut().map(|open| &mut open.tag).filter(|tag| **tag != RETIRED);
            tags.chain(observers).chain(retired).for_each(&mut visit);
        }
        self.history.steps.iter_mut().flat_map(|step| &mut step.retired).for_each(|(id, _)| visit(id));
    }

    /// Those of every hypothesis. One may come many times.
    pub(crate) fn open_tracks(&self) -> impl Iterator<Item = &Track> + Clone {
        self.beam.iter().flat_map(Hypothesis::tracks).map(|id| &self.tracks[id])
    }

    pub(crate) fn tracks_in_use(&mut self) -> impl Iterator<Item = &mut Track> {
        self.tracks.only(in_use(&self.beam, &self.history))
    }

    /// Drops the tracks that are not in use, and numbers the others in order of use.
    pub(crate) fn compact(&mut self) {
        let old = std::mem::take(&mut self.tracks).all;
        let (mut numbers, mut kept) = (vec![None; old.len()], Vec::new());
        self.each_track_number(|id| {
            *id = *numbers[*id as usize].get_or_insert_with(|| {
                kept.push(old[*id as usize].clone());
                kept.len() as u32 - 1
            });
        });
        self.tracks = kept.into();
    }

    /// Decides the oldest waiting moment.
    fn step(&mut self, cx: Context, decisions: &mut Decisions) {
        let Some(((moment, is_item), weights)) = self.waiting.pop_front().zip(cx.weights) else { return };
        self.expire(&moment, cx);
        let spawned = cx.plan.level(self.level).spawned_by(&moment);
        let observing: SmallVec<[u32; 4]> =
            spawned.iter().filter_map(|&task| self.tracks.spawn(task, &moment, cx)).collect();
        if is_item {
            self.choose(weights, &moment, cx);
        }
        self.history.begin_step(&moment);
        let is_seen = cx.plan.may_see(&moment, cx.plan.level(self.level));
        for hypothesis in self.beam.iter_mut() {
            let has_taken = std::mem::take(&mut hypothesis.has_taken);
            let taker = hypothesis.situation.open.first().filter(|_| has_taken).map(|open| open.tag);
            let spared = usize::from(has_taken);
            if is_seen {
                hypothesis.update(&mut self.tracks, spared, moment.stamp, |tracks, id| tracks.see(id, &moment, cx));
            } else if has_taken {
                hypothesis.retire_if_over(0, &self.tracks, moment.stamp);
            }
            hypothesis.make_room(weights.levels[self.level - 1].open, &observing, &self.tracks);
            let owner = taker.and_then(|id| self.tracks[id].progress.first);
            hypothesis.link = self.history.link(hypothesis.link, owner, &hypothesis.retired);
            hypothesis.retired.clear();
        }
        self.beam.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.link.cmp(&b.link)));
        let (best, link) = self.beam.first().map_or((0.0, 0), |best| (best.score, best.link));
        for hypothesis in self.beam.iter_mut() {
            hypothesis.score -= best;
        }
        let renamer = renamer(self.level, &self.tasks, cx);
        if is_item && renamer.is_some() {
            self.history.remember(moment, self.buffers.features.span);
        }
        if let Some(undecided) = self.history.due(cx.settings.lag) {
            let agreed = self.history.ancestor(link, undecided);
            self.beam.retain(|hypothesis| self.history.ancestor(hypothesis.link, undecided) == agreed);
            self.history.commit(link, undecided, &self.tracks, renamer, &mut Sink { decisions, open: None });
        }
        self.tracks.sweep(in_use(&self.beam, &self.history));
    }

    fn expire(&mut self, moment: &Moment, cx: Context) {
        self.tracks.begin_moment();
        let max_span = if self.level < cx.plan.levels() { cx.settings.max_span } else { usize::MAX };
        // An instance gains at most one member at each position.
        let age = self.first_undecided().map_or(0, |first| moment.position().saturating_sub(first));
        if cx.plan.level(self.level).is_timed || age > max_span.min(MOST_MEMBERS) {
            for hypothesis in self.beam.iter_mut() {
                hypothesis
                    .update(&mut self.tracks, 0, moment.stamp, |tracks, id| tracks.expire(id, moment, max_span, cx));
            }
        }
    }

    /// Replaces the beam with the best moves that the rules allow.
    fn choose(&mut self, weights: &Weights, moment: &Moment, cx: Context) {
        let mut buffers = std::mem::take(&mut self.buffers);
        self.list_candidates(weights, &mut buffers, moment, cx);
        let Buffers { features, candidates, next, outlooks, .. } = &mut buffers;
        next.clear();
        outlooks.clear();
        for (score, parent, choice) in best_first(candidates) {
            let Some(allowed) = self.allow(parent, choice, moment, cx) else { continue };
            let before = &self.beam[parent];
            let outlook = before.situation.outlook(choice, features.memory());
            if let Some(twin) = outlooks.iter().position(|&other| other == outlook) {
                next[twin].score = log_sum(next[twin].score, score);
                continue;
            }
            outlooks.push(outlook);
            let new = next.grow();
            before.situation.write_after(choice, &features.span, allowed.taker.unwrap_or(RETIRED), &mut new.situation);
            new.observers.clear();
            new.observers.extend(before.observers.iter().filter(|&&other| Some(other) != allowed.observer));
            new.retired.clone_from(&before.retired);
            (new.score, new.link, new.has_taken) = (score, before.link, allowed.taker.is_some());
            if next.len() == cx.settings.beam.div_ceil(BEAM_DIVISOR) {
                break;
            }
        }
        if !next.is_empty() {
            std::mem::swap(&mut self.beam, next);
        }
        self.buffers = buffers;
    }

    /// Scores the moves of each hypothesis for the next item, and keeps those within reach of the best.
    fn list_candidates(&mut self, weights: &Weights, buffers: &mut Buffers, moment: &Moment, cx: Context) {
        let Buffers { features, scorer, candidates, .. } = buffers;
        let (table, classes) = (&weights.levels[self.level - 1].table, weights.levels[self.level - 1].classes());
        features.fill(
            &self.items,
            self.next_item,
            &weights.schema,
            weights.look_ahead,
            self.origin.unwrap_or_default(),
        );
        scorer.begin(table, classes, features, |_| true);
        self.next_item += 1;
        if self.next_item > 4 * BEHIND {
            self.items.drain(..self.next_item - BEHIND);
            self.next_item = BEHIND;
        }
        candidates.clear();
        let mut floor = self.first_floor(table, scorer, features, moment, cx).unwrap_or(f32::MIN);
        for parent in 0..self.beam.len() {
            let (known, Hypothesis { situation, score, .. }) = (candidates.len(), &self.beam[parent]);
            let mut best = f32::MIN;
            // A rule with no weights is scored from the best move that has, so none may be skipped.
            let least = if self.tasks.len() > classes { f32::MIN } else { floor - score };
            let add = |choice: Move, gain| {
                best = best.max(gain);
                candidates.push((score + gain - choice.cost(), parent, choice));
            };
            scorer.moves(table, situation, features, least, |_| true, add);
            let unweighted = (0..situation.open.len()).filter(|&rank| situation.open[rank].class >= classes);
            let extensions = unweighted.map(|rank| (Move::Extend(rank), 1.0));
            for (choice, share) in extensions.chain((classes..self.tasks.len()).map(|class| (Move::Start(class), 0.9)))
            {
                candidates.push((score + best + share * UNWEIGHTED_RULE, parent, choice));
            }
            floor = self.raise(floor, &candidates[known..], moment, cx);
        }
        candidates.retain(|&(score, ..)| score >= floor);
    }

    /// Most items plainly go on with an open instance. That move is scored before any other, and then the context
    /// alone puts most of the others out of reach. The first edition always scored all the moves of its best hypothesis.
    fn first_floor(
        &mut self,
        table: &Table,
        scorer: &mut Scorer,
        features: &Features,
        moment: &Moment,
        cx: Context,
    ) -> Option<f32> {
        let best = self.beam.first().filter(|_| features.edition != Edition::First)?;
        let rank = scorer.favourite(&best.situation)?;
        let score = best.score + scorer.extension(table, &best.situation, rank, features, f32::MIN, |_| true)?;
        self.allow(0, Move::Extend(rank), moment, cx)?;
        Some(score - REACH)
    }

    /// The score below which moves are not followed, once these `candidates` are known. The rules have the last word on
    /// a move, so only one that they allow can raise the `floor`.
    fn raise(&mut self, floor: f32, candidates: &[Candidate], moment: &Moment, cx: Context) -> f32 {
        let mut allowed = |&&(_, parent, choice): &&Candidate| self.allow(parent, choice, moment, cx).is_some();
        match candidates.iter().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 - REACH > floor) {
            Some(best) if allowed(&best) => best.0 - REACH,
            Some(_) => candidates.iter().filter(allowed).fold(floor, |floor, next| floor.max(next.0 - REACH)),
            None => floor,
        }
    }

    fn allow(&mut self, parent: usize, choice: Move, moment: &Moment, cx: Context) -> Option<Allowed> {
        let Hypothesis { situation, observers, .. } = &self.beam[parent];
        let track = match choice {
            Move::Noise => return Some(Allowed { taker: None, observer: None }),
            Move::Extend(rank) if situation.open[rank].tag == RETIRED => return None,
            Move::Extend(rank) => situation.open[rank].tag,
            Move::Start(class) => {
                let task = self.tasks[class]?;
                for &observer in observers.iter().rev() {
                    if self.tracks[observer].attempt.task == task
                        && let Some(taker) = self.tracks.take(observer, moment, cx)
                    {
                        return Some(Allowed { taker: Some(taker), observer: Some(observer) });
                    }
                }
                self.tracks.blank(task, moment, cx)
            }
        };
        Some(Allowed { taker: Some(self.tracks.take(track, moment, cx)?), observer: None })
    }
}

impl Hypothesis {
    pub(crate) fn tracks(&self) -> impl Iterator<Item = u32> + Clone {
        self.situation
            .open
            .iter()
            .map(|open| open.tag)
            .filter(|&tag| tag != RETIRED)
            .chain(self.observers.iter().copied())
    }

    /// Applies `change` to every track but the `spared` most recent, and retires those that are then over.
    fn update(
        &mut self,
        tracks: &mut Tracks,
        spared: usize,
        now: Stamp,
        change: impl Fn(&mut Tracks, u32) -> Option<u32>,
    ) {
        for rank in 0..self.situation.open.len() {
            let tag = &mut self.situation.open[rank].tag;
            if rank >= spared && *tag != RETIRED {
                *tag = change(tracks, *tag).unwrap_or(*tag);
            }
            self.retire_if_over(rank, tracks, now);
        }
        self.observers.retain_mut(|id| {
            *id = change(tracks, *id).unwrap_or(*id);
            !tracks[*id].attempt.is_over(now)
        });
    }

    fn retire_if_over(&mut self, rank: usize, tracks: &Tracks, now: Stamp) {
        let tag = &mut self.situation.open[rank].tag;
        if *tag != RETIRED && tracks[*tag].attempt.is_over(now) {
            self.score -= waste(&tracks[*tag]);
            self.retired.push(std::mem::replace(tag, RETIRED));
        }
    }

    /// Closes all but the `most` recent instances, and adds the tracks that have begun by `observing`.
    fn make_room(&mut self, most: usize, observing: &[u32], tracks: &Tracks) {
        let kept = most.min(self.situation.open.len());
        for idle in self.situation.open.drain(kept..).filter(|open| open.tag != RETIRED) {
            self.score -= waste(&tracks[idle.tag]);
            self.retired.push(idle.tag);
        }
        self.observers.extend_from_slice(observing);
        self.observers.drain(..self.observers.len().saturating_sub(4 * most));
    }
}

fn renamer<'a>(level: usize, tasks: &'a [Option<TaskId>], cx: Context<'a>) -> Option<Renamer<'a>> {
    let weights = &cx.weights?.levels[level - 1];
    Some(Renamer { namer: weights.namer.as_ref()?, tasks: &tasks[..weights.classes()], cx })
}

fn in_use(beam: &[Hypothesis], history: &History) -> impl Iterator<Item = u32> {
    beam.iter()
        .flat_map(|hypothesis| hypothesis.tracks().chain(hypothesis.retired.iter().copied()))
        .chain(history.tracks())
}

/// What it costs for a track to go no further.
fn waste(track: &Track) -> f32 {
    WASTED_STEP * track.progress.taken.members.saturating_sub(track.kept_members()) as f32
}
