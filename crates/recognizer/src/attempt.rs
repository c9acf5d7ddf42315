//! An instance in the making. It is a value: each thing that can happen to it returns a new one.

use std::hash::{Hash, Hasher};

use behaviorc_events::{Name, Time};
use behaviorc_grammar::{Edge, Grammar, Span, State, Task, TaskId, Want};
use serde::{Deserialize, Serialize};

use crate::list::{List, recycled};
use crate::moment::{Extent, InstanceId, Moment, Root, Scene, Tally};
use crate::thread::{Child, Life, Thread};

type Threads = List<Thread>;

recycled!(Attempt, Option<Attempt>, Extent);

/// How many ways of reading one instance's steps are kept. Only a rule that binds in many ways comes near it.
const MOST_THREADS: usize = 256;

/// An instance that may or may not finish. It follows all of its rule's alternatives at once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub task: TaskId,
    threads: Threads,
    /// The time of its first step.
    began: Time,
    /// The position of its first event. `None` while it has only observed.
    first: Option<usize>,
    /// The position at which it, or a sub-task, last took a step.
    pub touched: usize,
    /// All that it has taken.
    pub taken: Extent,
    /// What it had taken when it last met its rule. Should it go no further, the rest is noise.
    pub kept: Option<Extent>,
    /// What to go back to if it is cancelled before the sub-tasks in `kept` have finished: one, or none.
    fallback: List<Extent>,
    /// Whether it meets its rule as it stands.
    pub finished: bool,
    /// Whether an `unless` could still come before one of its sub-tasks finishes.
    cancellable: bool,
}

impl Attempt {
    /// An attempt that has yet to take its first step.
    pub(crate) fn new(task: TaskId, scene: Scene) -> Self {
        Self::from_states(task, &[0], scene)
    }

    /// An attempt that takes up its rule at any of `states`.
    pub(crate) fn from_states(task: TaskId, states: &[u32], scene: Scene) -> Self {
        let threads = states.iter().map(|&state| Thread::at(state, scene.grammar.task(task), scene.time())).collect();
        let (began, touched) = (scene.time(), scene.moment.position);
        Self {
            task,
            threads,
            began,
            first: None,
            touched,
            taken: Extent::default(),
            kept: None,
            fallback: List::new(),
            finished: false,
            cancellable: false,
        }
    }

    /// The attempt that the event begins, if the task can start by observing it.
    pub(crate) fn observing(id: TaskId, scene: Scene) -> Option<Self> {
        let task = scene.grammar.task(id);
        let Moment { filter_bits, event, .. } = scene.moment;
        task.automaton.states.first().filter(|start| start.may_notice.pass(*filter_bits, event, &[]))?;
        let threads = observers(&[Thread::at(0, task, scene.time())], task, scene);
        (!threads.is_empty())
            .then(|| Self::from_states(id, &[], scene).settle(threads, scene.grammar, scene.moment.position))
    }

    pub(crate) fn id(&self) -> Option<InstanceId> {
        self.first.map(|first| InstanceId { first, task: self.task })
    }

    /// How many of its members stand, should it go no further.
    pub(crate) fn kept_members(&self) -> usize {
        self.kept.as_ref().map_or(0, |kept| kept.members)
    }

    /// Whether nothing can happen to it any more.
    pub(crate) fn is_over(&self) -> bool {
        self.threads.iter().all(|thread| thread.is_over() && !self.cancellable)
    }

    /// Whether no reading of its steps fits its rule any more.
    pub(crate) fn has_failed(&self) -> bool {
        self.threads.is_empty()
    }

    /// Whether `child` is one of its sub-tasks, and has not ended.
    pub(crate) fn holds(&self, child: InstanceId) -> bool {
        self.threads.first().is_some_and(|thread| thread.child(child).is_some())
    }

    /// Feeds `hasher` all that its future depends on.
    pub(crate) fn hash_future(&self, task: &Task, is_sought: bool, hasher: &mut impl Hasher) {
        let limits = (task.within.map(|_| self.began), self.cancellable.then_some(self.taken.finished_at));
        (self.task, self.first.is_some(), limits).hash(hasher);
        self.threads.iter().for_each(|thread| thread.hash_future(task, is_sought, hasher));
    }

    /// Whether `is_likely` holds of any of its threads. If so, the others are dropped.
    pub(crate) fn narrow(&mut self, is_likely: impl Fn(&Thread) -> bool) -> bool {
        let Some(first) = self.threads.iter().position(&is_likely) else { return false };
        let mut places = 0..;
        self.threads.retain(|thread| places.next().is_some_and(|at| at == first || at > first && is_likely(thread)));
        true
    }

    pub(crate) fn threads(&self) -> &[Thread] {
        &self.threads
    }

    /// How its parent sees it.
    pub(crate) fn as_child(&self) -> Option<Child> {
        let life = if self.is_over() { Life::Over } else { Life::Growing };
        Some(Child::new(self.id()?, life, self.finished, self.taken.arguments.clone()))
    }

    /// False if it certainly cannot take what the moment offers.
    #[inline]
    pub(crate) fn may_take(&self, scene: Scene) -> bool {
        let task = scene.grammar.task(self.task);
        scene.moment.root.is_some() || self.threads.iter().any(|thread| thread.may_take(task, scene))
    }

    /// False if seeing the event certainly leaves it as it is.
    #[inline]
    pub(crate) fn may_notice(&self, scene: Scene) -> bool {
        let task = scene.grammar.task(self.task);
        task.unless.iter().any(|pattern| pattern.filter.bit() & scene.moment.filter_bits != 0)
            || self.threads.iter().any(|thread| thread.may_notice(task, scene))
    }

    /// Takes what the moment offers, if it can: the event, or the instance of a lower level that starts with it.
    pub(crate) fn take(&self, scene: Scene) -> Option<Self> {
        scene.moment.offer()?;
        let Some(root) = &scene.moment.root else { return self.take_event(scene) };
        let life = if scene.grammar.awaits_ends(self.task) { Life::Known } else { Life::Over };
        let child = Child::new(root.id, life, true, root.extent.arguments.clone());
        let next = self.adopt_child(&child, &root.extent, scene)?;
        if life == Life::Known && root.extent.last == scene.moment.position {
            Some(next.end_of(root, scene)).filter(|next| !next.has_failed())
        } else {
            Some(next)
        }
    }

    fn take_event(&self, scene: Scene) -> Option<Self> {
        let task = scene.grammar.task(self.task);
        let mut threads = Threads::new();
        for thread in self.threads.iter().filter(|thread| thread.may_take(task, scene)) {
            thread.take(task, scene, &mut threads);
        }
        let event = Extent { last: scene.moment.position, end: scene.time(), tally: Tally::EVENT, ..Extent::default() };
        (!threads.is_empty() && self.is_in_time(task, event.end))
            .then(|| self.grown(threads, 1, &event, event.tally, scene))
    }

    /// Adopts `child`, which has just taken its first event and is still being searched for.
    pub(crate) fn adopt(&self, child: &Self, scene: Scene) -> Option<Self> {
        let news = child.as_child()?;
        let next =
            self.adopt_child(&Child::new(news.id, Life::Growing, news.finished, news.arguments), &child.taken, scene)?;
        Some(next.hear(child, Some(Tally::default()), scene)).filter(|next| !next.has_failed())
    }

    fn adopt_child(&self, child: &Child, extent: &Extent, scene: Scene) -> Option<Self> {
        let task = scene.grammar.task(self.task);
        let mut threads = Threads::new();
        for (thread, state) in self.threads.iter().filter_map(|thread| Some((thread, thread.state(task)?))) {
            threads.extend(
                Edge::on(&state.calls, child.id.task.0)
                    .filter_map(|edge| thread.adopt(edge, child, extent.end, task, scene)),
            );
        }
        (!threads.is_empty() && self.is_in_time(task, extent.end))
            .then(|| self.grown(threads, 1, extent, extent.tally.deeper(), scene))
    }

    /// Takes in a change to `child`. `gain` is what the child has gained, if this moment's event is within it.
    pub(crate) fn hear(&self, child: &Self, gain: Option<Tally>, scene: Scene) -> Self {
        let task = scene.grammar.task(self.task);
        let Some(news) = child.as_child() else { return self.clone() };
        let Some(gain) = gain else {
            let threads = self.threads.iter().filter_map(|thread| thread.hear(&news, None, task, scene.grammar));
            return self.with(threads.collect(), scene.grammar, scene.moment.position);
        };
        let mut threads = Threads::new();
        if self.is_in_time(task, child.taken.end) {
            // The child's end is passed before it is known to have ended, while the threads still list it.
            let growing = Child::new(news.id, Life::Growing, news.finished, news.arguments.clone());
            for thread in self
                .threads
                .iter()
                .filter_map(|thread| thread.hear(&growing, Some(child.taken.end), task, scene.grammar))
            {
                threads.extend(thread.pass_end(news.id, task, scene));
                threads.push(thread);
            }
        }
        if news.life == Life::Over {
            threads = threads.iter().filter_map(|thread| thread.hear(&news, None, task, scene.grammar)).collect();
        }
        self.grown(threads, 0, &child.taken, gain.deeper(), scene)
    }

    /// Passes the last event of `root`, one of its sub-tasks.
    pub(crate) fn end_of(&self, root: &Root, scene: Scene) -> Self {
        let task = scene.grammar.task(self.task);
        let news = Child::new(root.id, Life::Over, true, root.extent.arguments.clone());
        let ways = self.threads.iter().flat_map(|thread| thread.pass_end(root.id, task, scene).chain([thread.clone()]));
        let threads = ways.filter_map(|thread| thread.hear(&news, None, task, scene.grammar)).collect();
        self.with(threads, scene.grammar, scene.moment.position)
    }

    /// What it becomes on seeing an event that is neither its own nor a sub-task's, if that changes it.
    pub(crate) fn see(&self, scene: Scene) -> Option<Self> {
        let task = scene.grammar.task(self.task);
        self.may_notice(scene).then_some(())?;
        let position = scene.moment.position;
        let cancelled = self.threads.iter().any(|thread| thread.is_cancelled(task, scene));
        let mut threads = None;
        if cancelled {
            let too_early = self.taken.finished_at > position;
            let fate = |thread: &Thread| {
                if thread.is_cancelled(task, scene) {
                    thread.closed_if_finished(task).filter(|_| !too_early)
                } else {
                    Some(thread.clone())
                }
            };
            threads = Some(self.threads.iter().filter_map(fate).collect::<Threads>());
        }
        let threads = watch(threads.as_ref().unwrap_or(&self.threads), task, scene).or(threads)?;
        let mut next = self.with(threads, scene.grammar, position);
        if cancelled {
            next.fall_back(position);
        }
        next.touched = position;
        Some(next)
    }

    /// What it becomes when the time is `now`, before the event at `position`, if that changes it.
    pub(crate) fn expire(&self, grammar: &Grammar, now: Time, position: usize) -> Option<Self> {
        let task = grammar.task(self.task);
        let fate = |thread: &Thread| thread.expire(task, now, !self.is_in_time(task, now));
        Some(self.with(task.is_timed().then(|| changed(&self.threads, fate))??, grammar, position))
    }

    /// The last time at which it is sure to be as it is `now`, unless no time limit lies ahead.
    pub(crate) fn deadline(&self, grammar: &Grammar, now: Time) -> Option<Time> {
        let task = grammar.task(self.task);
        let gaps = self.threads.iter().filter_map(|thread| thread.deadline(task));
        gaps.chain(task.within.map(|within| self.began + within)).filter(|&deadline| deadline >= now).min()
    }

    /// It as it stands, with no future.
    pub(crate) fn ended(&self) -> Self {
        Self { threads: Threads::new(), ..self.clone() }
    }

    /// The number of each step that could come next, with the values that it would be tested against.
    pub(crate) fn next_steps<'a>(
        &'a self,
        grammar: &'a Grammar,
    ) -> impl Iterator<Item = (usize, Vec<Option<Name>>)> + 'a {
        let task = grammar.task(self.task);
        self.threads.iter().flat_map(move |thread| {
            thread
                .state(task)
                .into_iter()
                .flat_map(State::edges)
                .map(move |edge| (edge.step as usize, thread.values(task, grammar).to_vec()))
        })
    }

    /// The distinct steps that could come next.
    pub(crate) fn wants(&self, grammar: &Grammar) -> Vec<Want> {
        const MOST: usize = 64;
        let (task, mut wants) = (grammar.task(self.task), Vec::new());
        for (step, values) in self.next_steps(grammar).take(MOST) {
            let want = grammar.want(task, &task.steps[step], &values);
            wants.extend((!wants.contains(&want)).then_some(want));
        }
        wants
    }

    /// Whether the event is one of its `&` steps.
    pub(crate) fn observes(&self, scene: Scene) -> bool {
        !observers(&self.threads, scene.grammar.task(self.task), scene).is_empty()
    }

    /// The clause or `!` step that matches the event, and whether it is an `unless`.
    pub(crate) fn stopped_by(&self, scene: Scene) -> Option<(bool, Span)> {
        let task = scene.grammar.task(self.task);
        let seen = |pattern, is_unless| self.threads.iter().any(|thread| thread.sees(pattern, is_unless, task, scene));
        let in_force =
            self.threads.iter().filter_map(|thread| thread.state(task)).fold(0, |bits, state| bits | state.absences);
        let forbidding = || {
            (0..task.absences.len())
                .find(|&at| in_force >> at & 1 == 1 && task.absences[at].iter().any(|pattern| seen(pattern, false)))
        };
        task.unless
            .iter()
            .position(|pattern| seen(pattern, true))
            .map(|at| (true, task.origin.unless[at]))
            .or_else(|| Some((false, task.origin.absences[forbidding()?])))
    }

    pub(crate) fn is_in_time(&self, task: &Task, time: Time) -> bool {
        task.within.is_none_or(|within| time - self.began <= within)
    }

    /// It with `members` more members, and with `gain` more events, which reach as far as `reach`.
    fn grown(&self, threads: Threads, members: usize, reach: &Extent, gain: Tally, scene: Scene) -> Self {
        let position = scene.moment.position;
        let mut next = Self { first: self.first.or(Some(position)), touched: position, ..self.without_threads() };
        let taken = &mut next.taken;
        taken.members += members;
        taken.positions += (members * position) as u64;
        taken.tally = taken.tally.plus(gain);
        taken.finished_at = taken.finished_at.max(reach.finished_at);
        if reach.last >= taken.last {
            (taken.last, taken.end) = (reach.last, reach.end);
        }
        next = next.settle(threads, scene.grammar, position);
        if members > 0 && next.cancellable {
            // This step hides its events from `unless`, so nothing that they could have cancelled may outlast it.
            next.fall_back(position);
        }
        next
    }

    /// Unless it stands finished, gives up what it kept on the strength of sub-tasks unfinished at `position`.
    fn fall_back(&mut self, position: usize) {
        if !self.finished && self.kept.as_ref().is_some_and(|kept| kept.finished_at > position) {
            self.kept = self.fallback.pop();
        }
    }

    fn with(&self, threads: Threads, grammar: &Grammar, position: usize) -> Self {
        self.without_threads().settle(threads, grammar, position)
    }

    fn without_threads(&self) -> Self {
        let (taken, kept, fallback) = (self.taken.clone(), self.kept.clone(), self.fallback.clone());
        Self { threads: Threads::new(), taken, kept, fallback, ..*self }
    }

    /// Takes `threads` for its own, and works out whether it has finished.
    fn settle(mut self, mut threads: Threads, grammar: &Grammar, position: usize) -> Self {
        let mut distinct = 0;
        for index in 0..threads.len() {
            if distinct < MOST_THREADS && !threads[..distinct].contains(&threads[index]) {
                threads.swap(distinct, index);
                distinct += 1;
            }
        }
        threads.truncate(distinct);
        self.threads = threads;
        let task = grammar.task(self.task);
        self.cancellable = !task.unless.is_empty() && self.taken.finished_at > position;
        let finished = self.threads.iter().find_map(|thread| thread.finished_values(task, grammar));
        self.finished = finished.is_some() && self.first.is_some();
        let arguments = (0..task.parameters).map(|parameter| match &finished {
            Some(values) => values[parameter].as_ref(),
            None => Thread::agreed(&self.threads, parameter),
        });
        if !arguments.clone().eq(self.taken.arguments.iter().map(Option::as_ref)) {
            self.taken.arguments = arguments.map(Option::<&Name>::cloned).collect();
        }
        if self.finished {
            // A sub-task that a lower stage has settled counts as finished from its start, which only `unless` can tell.
            let finished_at = self.taken.finished_at.max(self.kept.as_ref().map_or(position, |kept| kept.finished_at));
            let earlier = self.kept.replace(Extent { finished_at, ..self.taken.clone() });
            let is_at_risk = finished_at > position && !task.unless.is_empty();
            if let Some(earlier) = earlier.filter(|earlier| is_at_risk && earlier.finished_at <= position) {
                self.fallback = std::iter::once(earlier).collect();
            }
        }
        self
    }
}

/// What `threads` become by their `&` and `!` steps, if that changes them.
fn watch(threads: &[Thread], task: &Task, scene: Scene) -> Option<Threads> {
    let mut observers = observers(threads, task, scene);
    if observers.is_empty() {
        return changed(threads, |thread| thread.break_absences(task, scene));
    }
    // An `&` step is no choice, so the other alternatives are lost. What was finished stays so, if it leads nowhere.
    if !observers.iter().any(|thread| thread.may_end(task)) {
        observers.extend(threads.iter().filter_map(|thread| thread.clone().closed(thread.may_end(task))));
    }
    Some(observers)
}

fn observers(threads: &[Thread], task: &Task, scene: Scene) -> Threads {
    let mut observers = Threads::new();
    threads.iter().for_each(|thread| thread.observe(task, scene, &mut observers));
    observers
}

/// What is left of `threads`, if any has a `fate`, which is what is left of that one.
fn changed(threads: &[Thread], fate: impl Fn(&Thread) -> Option<Option<Thread>>) -> Option<Threads> {
    let (first, left) = threads.iter().enumerate().find_map(|(at, thread)| Some((at, fate(thread)?)))?;
    let later = threads[first + 1..].iter().filter_map(|thread| fate(thread).unwrap_or_else(|| Some(thread.clone())));
    Some(threads[..first].iter().cloned().chain(left).chain(later).collect())
}
