//! The RUN algorithm: Figure 3 of Orkin, Smith and Roy, "Behavior Compilation for AI in Games".
//!
//! The paper's "subsequence" is read as a contiguous piece of a rule, which is what leaves fragments to salvage.
//! Where several sequences could take an observation, the newest does.

use behaviorc_events::Time;
use behaviorc_grammar::{Grammar, TaskId};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Model;
use crate::attempt::Attempt;
use crate::decisions::{Decisions, Ending};
use crate::list::{List, recycled};
use crate::model::MOST_MEMBERS;
use crate::moment::{Moment, Scene};

/// RUN at one level.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    level: usize,
    max_span: usize,
    open: Vec<Sequence>,
    closed: Vec<Sequence>,
}

/// Observations that spell a piece of some rule.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Sequence {
    observations: List<Moment>,
    /// The rules that it is the beginning of, or the whole of.
    beginnings: List<Attempt>,
    /// The rules that it is a later piece of.
    pieces: List<Attempt>,
    /// Whether it has changed since salvage was last tried.
    changed: bool,
}

recycled!(bool);

impl Run {
    pub(crate) fn new(level: usize, max_span: usize) -> Self {
        Self { level, max_span, open: Vec::new(), closed: Vec::new() }
    }

    pub(crate) fn push(&mut self, scene: Scene, model: &Model, decisions: &mut Decisions) {
        self.expire(scene.grammar, scene.time(), scene.moment.position);
        self.place(scene, model.pieces());
        self.watch(scene);
        self.close_completed();
        self.salvage(scene);
        self.retire(scene, model.settings().max_open, decisions);
    }

    pub(crate) fn end(&mut self, ending: Ending, last: Scene, decisions: &mut Decisions) {
        self.expire(last.grammar, last.time(), last.moment.position);
        decisions.note_deadlines(self.open.iter().chain(&self.closed).flat_map(|sequence| &sequence.beginnings), last);
        self.close_completed();
        self.closed.drain(..).chain(self.open.drain(..)).for_each(|sequence| sequence.settle(ending, decisions));
    }

    pub(crate) fn first_undecided(&self) -> Option<usize> {
        self.open.iter().chain(&self.closed).filter_map(Sequence::first).min()
    }

    pub(crate) fn is_undecided(&self, first: usize) -> bool {
        self.open.iter().chain(&self.closed).any(|sequence| sequence.first() == Some(first))
    }

    fn sequences(&mut self) -> impl Iterator<Item = &mut Sequence> {
        self.open.iter_mut().chain(&mut self.closed)
    }

    fn expire(&mut self, grammar: &Grammar, now: Time, position: usize) {
        self.sequences().for_each(|sequence| sequence.update(|attempt| attempt.expire(grammar, now, position)));
    }

    /// Appends the observation to a sequence in Open; else adds it as a new one; else appends it to one in Closed.
    fn place(&mut self, scene: Scene, pieces: &Pieces) {
        if scene.moment.offer().is_none()
            || self
                .open
                .iter_mut()
                .rev()
                .any(|sequence| sequence.append(std::slice::from_ref(scene.moment), scene, false))
        {
            return;
        }
        let mut new = Sequence::default();
        for (task, states) in
            pieces.places_of(scene.moment).filter(|(task, _)| scene.grammar.task(*task).level == self.level)
        {
            if states.contains(&0) && new.beginnings.iter().all(|attempt| attempt.task != task) {
                new.beginnings.push(Attempt::new(task, scene));
            }
            new.pieces.push(Attempt::from_states(task, states, scene));
        }
        new.beginnings.sort_by_key(|attempt| attempt.task);
        if new.append(std::slice::from_ref(scene.moment), scene, false) {
            self.open.push(new);
        } else {
            self.closed
                .iter_mut()
                .rev()
                .any(|sequence| sequence.append(std::slice::from_ref(scene.moment), scene, true));
        }
    }

    /// Shows the event to the sequences that did not take it, and opens those that a leading `&` begins.
    fn watch(&mut self, scene: Scene) {
        let Moment { position, root, filters, .. } = scene.moment;
        for sequence in self.sequences().filter(|sequence| sequence.last() != Some(*position)) {
            sequence.update(|attempt| match root.as_ref().filter(|root| attempt.holds(root.id)) {
                Some(root) => (root.extent.last == *position).then(|| attempt.end_of(root, scene)),
                None => attempt.see(scene),
            });
        }
        let mut tasks: List<TaskId> =
            filters.iter().flat_map(|&filter| scene.grammar.begun_by_filter(filter)).copied().collect();
        tasks.retain(|&task| scene.grammar.task(task).level == self.level);
        tasks.sort_unstable();
        tasks.dedup();
        let begun = tasks.iter().filter_map(|&task| Attempt::observing(task, scene));
        self.open.extend(
            begun.map(|attempt| Sequence { beginnings: std::iter::once(attempt).collect(), ..Sequence::default() }),
        );
    }

    fn close_completed(&mut self) {
        let completed = self.open.extract_if(.., |sequence| sequence.label().is_some());
        self.closed.extend(completed.map(|sequence| Sequence { pieces: List::new(), ..sequence }));
    }

    /// Appends each fragment left in Open to a sequence in Closed, if together they make a complete rule.
    fn salvage(&mut self, scene: Scene) {
        let closed = &mut self.closed;
        let hosts_changed: List<bool> = closed.iter_mut().map(|host| std::mem::take(&mut host.changed)).collect();
        self.open.retain_mut(|fragment| {
            let (changed, first) = (std::mem::take(&mut fragment.changed), fragment.first());
            let mut hosts = closed
                .iter_mut()
                .zip(&hosts_changed)
                .rev()
                .filter(|(host, was)| (changed || **was || host.changed) && host.last() < first);
            !hosts.any(|(host, _)| host.append(&fragment.observations, scene, true))
        });
    }

    /// Lets go of the sequences that can change no more, and of the oldest when there are too many.
    fn retire(&mut self, scene: Scene, max_open: usize, decisions: &mut Decisions) {
        self.open.retain(|sequence| !sequence.beginnings.iter().chain(&sequence.pieces).all(Attempt::has_failed));
        let over = self.closed.extract_if(.., |sequence| sequence.beginnings.iter().all(Attempt::is_over));
        over.for_each(|sequence| sequence.settle(Ending::Final, decisions));
        let pieces = self.open.iter().filter(|sequence| sequence.beginnings.is_empty()).count();
        // Later pieces have a cap of their own, or a flood of them would push out every real beginning.
        let oldest_piece =
            self.open.iter().position(|sequence| sequence.beginnings.is_empty()).filter(|_| pieces > max_open);
        oldest_piece.into_iter().for_each(|oldest| _ = self.open.remove(oldest));
        for list in [&mut self.open, &mut self.closed] {
            let mut excess =
                list.iter().filter(|sequence| !sequence.beginnings.is_empty()).count().saturating_sub(max_open);
            let evicted = list.extract_if(.., |sequence| {
                let in_excess = excess > 0 && !sequence.beginnings.is_empty();
                excess -= usize::from(in_excess);
                in_excess
                    || sequence.observations.len() > MOST_MEMBERS
                    || sequence.first().is_some_and(|first| scene.moment.position - first > self.max_span)
            });
            for sequence in evicted {
                sequence.beginnings.iter().take(1).for_each(|attempt| decisions.evict(attempt, scene.grammar));
                sequence.settle(Ending::Final, decisions);
            }
        }
    }
}

impl Sequence {
    fn first(&self) -> Option<usize> {
        self.observations.first().map(|moment| moment.position)
    }

    fn last(&self) -> Option<usize> {
        self.observations.last().map(|moment| moment.position)
    }

    /// The earliest rule that it matches completely.
    fn label(&self) -> Option<&Attempt> {
        self.beginnings
            .iter()
            .find(|attempt| attempt.kept.as_ref().is_some_and(|kept| kept.members == self.observations.len()))
    }

    fn update(&mut self, mut change: impl FnMut(&Attempt) -> Option<Attempt>) {
        for attempt in self.beginnings.iter_mut().chain(&mut self.pieces) {
            if let Some(changed) = change(attempt) {
                *attempt = changed;
                self.changed = true;
            }
        }
    }

    /// Appends `observations`, if that leaves a piece of a rule or, with `complete`, a whole rule.
    fn append(&mut self, observations: &[Moment], scene: Scene, complete: bool) -> bool {
        let extended = |attempts: &[Attempt]| {
            attempts.iter().filter_map(|attempt| replay(attempt, observations, scene)).collect::<List<_>>()
        };
        let (beginnings, pieces) = (extended(&self.beginnings), extended(&self.pieces));
        let fits = if complete {
            beginnings.iter().any(|attempt| attempt.finished)
        } else {
            !beginnings.is_empty() || !pieces.is_empty()
        };
        if fits {
            self.observations.extend(observations.iter().cloned());
            (self.beginnings, self.pieces, self.changed) = (beginnings, pieces, true);
        }
        fits
    }

    fn settle(self, ending: Ending, decisions: &mut Decisions) {
        let in_progress = || self.beginnings.iter().find(|attempt| !attempt.is_over());
        if let Some(attempt) = self.label().or_else(in_progress) {
            decisions.settle(attempt, self.observations.iter().filter_map(Moment::offer).collect(), ending);
        }
    }
}

/// `attempt` after taking `observations`, which may lie in the past, as may the ends of the sub-tasks among them.
fn replay(attempt: &Attempt, observations: &[Moment], scene: Scene) -> Option<Attempt> {
    let (first, rest) = observations.split_first()?;
    let mut attempt = attempt.take(Scene { moment: first, ..scene })?;
    for (index, moment) in observations.iter().enumerate() {
        let next = rest.get(index);
        let until = next.map_or(scene.moment.position + 1, |next| next.position);
        for root in observations[..=index].iter().filter_map(|earlier| earlier.root.as_ref()) {
            if root.extent.last < until && attempt.holds(root.id) {
                attempt = attempt.end_of(root, Scene { moment, ..scene });
            }
        }
        if let Some(moment) = next {
            attempt = attempt.take(Scene { moment, ..scene })?;
        }
    }
    Some(attempt)
}

/// Where in which rules each observation can stand.
#[derive(Debug, Default)]
pub(crate) struct Pieces {
    events: Places,
    sub_tasks: Places,
}

/// For each filter or task: the rules that have it as a step, and the states before those steps.
type Places = FxHashMap<u32, Vec<(TaskId, Vec<u32>)>>;

impl Pieces {
    pub(crate) fn of(grammar: &Grammar) -> Self {
        let mut pieces = Self::default();
        for (task, id) in grammar.tasks().iter().zip((0..).map(TaskId)) {
            for (state, number) in task.automaton.states.iter().zip(0..) {
                for (edges, places) in [(&state.takes, &mut pieces.events), (&state.calls, &mut pieces.sub_tasks)] {
                    for edges in edges.chunk_by(|a, b| a.trigger == b.trigger) {
                        let rules = places.entry(edges[0].trigger).or_default();
                        match rules.last_mut().filter(|(last, _)| *last == id) {
                            Some((_, states)) => states.push(number),
                            None => rules.push((id, vec![number])),
                        }
                    }
                }
            }
        }
        pieces
    }

    fn places_of<'a>(&'a self, moment: &'a Moment) -> impl Iterator<Item = (TaskId, &'a [u32])> {
        let as_event =
            moment.filters.iter().filter(|_| moment.root.is_none()).filter_map(|filter| self.events.get(&filter.0));
        let as_sub_task = moment.root.iter().filter_map(|root| self.sub_tasks.get(&root.id.task.0));
        as_event.chain(as_sub_task).flatten().map(|(task, states)| (*task, states.as_slice()))
    }
}
