//! Follows one session, in every lane of a pack.

mod restore;

use std::num::NonZeroUsize;
use std::sync::Arc;

use behaviorc_events::{Event, Key, Time};
use behaviorc_grammar::FilterId;

use crate::awaited::Awaited;
use crate::backlog::{Backlog, Input};
use crate::context::GuardFn;
use crate::decisions::Doubt;
use crate::goal::Goals;
use crate::lane::Lane;
use crate::model::Model;
use crate::outcome::{Caveats, Outcome};
use crate::updates::Update;

/// Follows one session. Its lanes share nothing but the tests of each event against the filters.
#[derive(Clone)]
pub struct Recognizer {
    model: Arc<Model>,
    /// There is always the main one.
    lanes: Vec<Lane>,
    /// The filters that the latest event passed.
    passed: Vec<FilterId>,
    /// Updates that were made for an earlier pack, and that the host has yet to be given.
    news: Vec<Update>,
    /// How much work one call may do. With none, there is no backlog.
    budget: Option<usize>,
    backlog: Backlog,
    answered: Answered,
}

/// For how many values the goals are kept.
const MOST_ANSWERS: usize = 32;

/// A game asks for the same players' goals in every frame, and in most frames nothing has happened.
#[derive(Clone, Default)]
struct Answered {
    /// The sum of the explainers' revisions, when these were listed.
    revision: u64,
    goals: Vec<(Option<Key>, Arc<Goals>)>,
}

impl Recognizer {
    /// A recognizer for a log, of which only what is final is wanted. `guards` answer the grammar's guards, by number,
    /// and may be asked long after the event.
    pub fn new(model: Arc<Model>, guards: Vec<GuardFn>) -> Self {
        Self::start(model, &guards, false)
    }

    /// A recognizer for a game, which has a provisional reading too.
    pub fn live(model: Arc<Model>, guards: Vec<GuardFn>) -> Self {
        Self::start(model, &guards, true)
    }

    fn start(model: Arc<Model>, guards: &[GuardFn], is_live: bool) -> Self {
        let lanes = (0..model.lanes()).map(|number| Lane::new(number, &model, guards.to_vec(), is_live)).collect();
        Self {
            model,
            lanes,
            passed: Vec::new(),
            news: Vec::new(),
            budget: None,
            backlog: Backlog::default(),
            answered: Answered::default(),
        }
    }

    /// The final reading of a whole session, as [`Self::take_outcome`] gives it.
    pub fn read(&mut self, events: &[Event]) -> Outcome {
        for event in events {
            self.observe(event);
        }
        self.take_outcome()
    }

    /// Takes the next event. One that is earlier than the last is taken as happening now.
    #[inline]
    pub fn observe(&mut self, event: &Event) {
        match self.budget {
            None => self.observe_now(event),
            Some(budget) => self.defer(Input::Observe(event.clone()), budget),
        }
    }

    #[inline]
    fn observe_now(&mut self, event: &Event) {
        self.test(event);
        for lane in &mut self.lanes {
            lane.observe(event, &self.passed, &self.model);
        }
    }

    /// Takes the next event into the provisional reading, until it is observed or foreseen anew.
    pub fn foresee(&mut self, event: &Event) {
        match self.budget {
            None => self.foresee_now(event),
            Some(budget) => self.defer(Input::Foresee(event.clone()), budget),
        }
    }

    fn foresee_now(&mut self, event: &Event) {
        self.test(event);
        for lane in &mut self.lanes {
            lane.foresee(event, &self.passed, &self.model);
        }
    }

    /// Whether it has been given an event to foresee that it has not yet been given to observe.
    pub fn has_foreseen(&self) -> bool {
        match self.backlog.inputs().iter().rfind(|input| !matches!(input, Input::Advance(_))) {
            Some(input) => matches!(input, Input::Foresee(_)),
            None => self.lanes.iter().all(|lane| lane.state.foreseen.is_some()),
        }
    }

    /// Bounds the work that each later call to observe or to advance does. What is left over waits for the next.
    /// With `None`, whatever is waiting is done now.
    pub fn set_budget(&mut self, budget: Option<NonZeroUsize>) {
        self.budget = budget.map(usize::from);
        if budget.is_none() {
            self.catch_up(usize::MAX);
        }
    }

    /// How many of the calls that it has been given it has yet to finish.
    pub fn backlog(&self) -> usize {
        self.backlog.inputs().len()
    }

    #[inline(never)]
    fn defer(&mut self, input: Input, budget: usize) {
        self.backlog.push(input);
        self.catch_up(budget);
    }

    /// Works through the backlog. Time can stop passing between any two deadlines, but an event is taken whole.
    fn catch_up(&mut self, mut allowance: usize) {
        while let Some(input) = self.backlog.inputs().front() {
            let now = match input {
                Input::Observe(event) => event.time,
                Input::Advance(now) => *now,
                Input::Foresee(_) => Time::MIN,
            };
            for lane in &mut self.lanes {
                allowance = allowance.saturating_sub(lane.advance_within(now, allowance, &self.model));
                if allowance == 0 {
                    return;
                }
            }
            match self.backlog.pop() {
                Some(Input::Observe(event)) => self.observe_now(&event),
                Some(Input::Foresee(event)) => self.foresee_now(&event),
                Some(Input::Advance(_)) | None => continue,
            }
            let work: usize = self.lanes.iter().map(|lane| 1 + lane.host.work.take()).sum();
            allowance = allowance.saturating_sub(work);
        }
    }

    #[inline]
    fn test(&mut self, event: &Event) {
        self.passed.clear();
        self.model.grammar().filters().find(event, &mut self.passed);
    }

    /// Takes `count` events that the model does not [heed](Model::heeds), the last of them at `now`. It is for a log,
    /// which has no budget.
    #[inline]
    pub fn pass(&mut self, count: usize, now: Time) {
        for lane in &mut self.lanes {
            lane.advance(now, &self.model);
            lane.state.events += count;
        }
    }

    /// Moves time on to `now`, with no event.
    pub fn advance(&mut self, now: Time) {
        match self.budget {
            None => self.pass(0, now),
            Some(budget) => self.defer(Input::Advance(now), budget),
        }
    }

    /// How many events it has been given.
    pub fn events(&self) -> usize {
        self.lanes[0].state.events + self.backlog.events()
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Outcome {
        Outcome::of_lanes(self.lanes.iter().map(|lane| lane.so_far(&self.model)))
    }

    /// What the open instances of that reading wait for, in the main lane.
    pub fn awaited(&self) -> Vec<Awaited> {
        self.lanes[0].awaited(&self.model)
    }

    /// From now on it works out everyone's goals as events come, and its updates say when one is given up.
    pub fn follow_goals(&mut self) {
        self.lanes.iter_mut().for_each(|lane| lane.follow_goals(None, &self.model));
    }

    /// The same, for only the goals whose first event has `value` in some field, beside those that it follows already.
    pub fn follow_goals_for(&mut self, value: Key) {
        self.lanes.iter_mut().for_each(|lane| lane.follow_goals(Some(value), &self.model));
    }

    /// The goals that have `value` as an argument or as their actor; or with none, all. It follows them from then on, and
    /// everyone's too unless it has been told [whose](Self::follow_goals_for).
    pub fn goals(&mut self, value: Option<Key>) -> Arc<Goals> {
        let mut revision = 0;
        for lane in &mut self.lanes {
            lane.follow_goals(value.filter(|_| lane.goals.is_some()), &self.model);
            revision += lane.goals.as_ref().map_or(0, |goals| goals.revision);
        }
        if self.answered.revision != revision || self.answered.goals.len() == MOST_ANSWERS {
            self.answered.revision = revision;
            self.answered.goals.clear();
        }
        if let Some((_, goals)) = self.answered.goals.iter().find(|(asked, _)| *asked == value) {
            return goals.clone();
        }
        let mut goals = Goals::default();
        for lane in &mut self.lanes {
            lane.list_goals(value, &self.model, &mut goals);
        }
        goals.sort();
        let goals = Arc::new(goals);
        self.answered.goals.push((value, goals.clone()));
        goals
    }

    /// What has changed since the last call.
    pub fn updates(&mut self) -> Vec<Update> {
        self.report(true)
    }

    /// The same, with only what is final.
    pub fn final_updates(&mut self) -> Vec<Update> {
        self.report(false)
    }

    fn report(&mut self, is_whole: bool) -> Vec<Update> {
        let mut updates = self.lanes[0].report(is_whole, &self.model);
        for lane in &mut self.lanes[1..] {
            updates.append(&mut lane.report(is_whole, &self.model));
        }
        if !self.news.is_empty() {
            updates.splice(0..0, self.news.drain(..));
        }
        updates
    }

    /// The places where the final reading may not be the best, since it last [forgot](Self::forget).
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        self.lanes.iter().map(|lane| &lane.state.decisions).flat_map(|decisions| {
            let evictions = decisions.evictions.iter();
            let evicted = evictions.map(|eviction| Doubt { position: eviction.last_step, limit: eviction.limit });
            decisions.doubts.iter().copied().chain(evicted)
        })
    }

    /// Lets go of the instances that are final, so that memory does not grow with the session.
    pub fn forget(&mut self) {
        self.lanes.iter_mut().for_each(Lane::forget);
    }

    /// The same, for its goals alone.
    pub fn forget_goals(&mut self) {
        self.lanes.iter_mut().flat_map(|lane| &mut lane.goals).for_each(|goals| goals.forget());
    }

    /// Makes everything final. Time does not advance, unless the settings say that it runs out. Later events start afresh.
    pub fn end(&mut self) {
        self.catch_up(usize::MAX);
        self.lanes.iter_mut().for_each(|lane| lane.end(&self.model));
    }

    /// Ends the session and gives its final reading. The recognizer is then as new, but keeps its buffers.
    pub fn take_outcome(&mut self) -> Outcome {
        self.end();
        let outcome = Outcome::of_lanes(self.lanes.iter().map(|lane| lane.final_outcome(&self.model)));
        self.lanes.iter_mut().for_each(Lane::start_again);
        outcome
    }

    /// The same, but instead calls `label` with the position of each event that a task owns, and that task's path.
    /// It goes through the layers in turn, and gives the number of each among those that own events.
    pub fn take_labels(&mut self, mut label: impl FnMut(usize, usize, &str)) -> Caveats {
        self.end();
        let owning = self.lanes.iter().filter(|lane| !self.model.plan(lane.number).only_watches);
        for (layer, lane) in owning.enumerate() {
            lane.each_label(&self.model, |position, path| label(layer, position, path));
        }
        let caveats = self.caveats();
        self.lanes.iter_mut().for_each(Lane::start_again);
        caveats
    }

    /// What has been given up so far, in all of its lanes.
    pub fn caveats(&self) -> Caveats {
        let mut caveats = Caveats::default();
        for lane in &self.lanes {
            caveats.add(Caveats::of(&lane.state.decisions));
        }
        caveats
    }

    /// About how many bytes it holds.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.lanes.iter().map(Lane::memory).sum::<usize>()
    }
}
