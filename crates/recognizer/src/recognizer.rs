//! Follows one session, in every lane of a pack.

use std::sync::Arc;

use behaviorc_events::{Event, Time};
use behaviorc_grammar::FilterId;

use crate::context::GuardFn;
use crate::decisions::Doubt;
use crate::lane::Lane;
use crate::model::Model;
use crate::outcome::{Caveats, Outcome};
use crate::saved::{Damage, Saved};
use crate::updates::Update;
use crate::v1;

/// Follows one session. Its lanes share nothing but the tests of each event against the filters.
#[derive(Clone)]
pub struct Recognizer {
    model: Arc<Model>,
    /// There is always the main one.
    lanes: Vec<Lane>,
    /// The filters that the latest event passed.
    passed: Vec<FilterId>,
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
        Self { model, lanes, passed: Vec::new() }
    }

    /// All that it has made of its session. That only has meaning with a model of the same [`Model::digest`].
    pub fn save(&self) -> Vec<u8> {
        Saved::to_bytes(&self.lanes.iter().map(|lane| lane.save(&self.model)).collect::<Vec<_>>())
    }

    /// A live recognizer that goes on from [`Self::save`].
    pub fn restore(model: Arc<Model>, guards: Vec<GuardFn>, bytes: &[u8]) -> Result<Self, Damage> {
        Self::resume(Saved::from_bytes(bytes)?, model, &guards)
    }

    /// The same, from what the first release saved.
    pub fn restore_v1(model: Arc<Model>, guards: Vec<GuardFn>, bytes: &[u8]) -> Result<Self, Damage> {
        Self::resume(vec![v1::translate(bytes, &model)?], model, &guards)
    }

    fn resume(saved: Vec<Saved>, model: Arc<Model>, guards: &[GuardFn]) -> Result<Self, Damage> {
        if saved.len() != model.lanes() || saved.iter().any(|lane| lane.events != saved[0].events) {
            return Err(Damage("it has other layers than the pack"));
        }
        let resume = |(number, saved)| Lane::resume(number, saved, &model, guards.to_vec());
        let lanes = saved.into_iter().enumerate().map(resume).collect::<Result<_, _>>()?;
        Ok(Self { model, lanes, passed: Vec::new() })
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
        self.test(event);
        for lane in &mut self.lanes {
            lane.observe(event, &self.passed, &self.model);
        }
    }

    /// Takes the next event into the provisional reading, until it is observed or foreseen anew.
    pub fn foresee(&mut self, event: &Event) {
        self.test(event);
        for lane in &mut self.lanes {
            lane.foresee(event, &self.passed, &self.model);
        }
    }

    #[inline]
    fn test(&mut self, event: &Event) {
        self.passed.clear();
        self.model.grammar().filters().find(event, &mut self.passed);
    }

    /// Takes `count` events that the model does not [heed](Model::heeds), the last of them at `now`.
    #[inline]
    pub fn pass(&mut self, count: usize, now: Time) {
        for lane in &mut self.lanes {
            lane.advance(now, &self.model);
            lane.state.events += count;
        }
    }

    /// Moves time on to `now`, with no event.
    pub fn advance(&mut self, now: Time) {
        self.pass(0, now);
    }

    /// How many events it has observed.
    pub fn events(&self) -> usize {
        self.lanes[0].state.events
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Outcome {
        Outcome::of_lanes(self.lanes.iter().map(|lane| lane.so_far(&self.model)))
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

    /// Makes everything final. Time does not advance, unless the settings say that it runs out. Later events start afresh.
    pub fn end(&mut self) {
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
        let mut caveats = Caveats::default();
        for lane in &mut self.lanes {
            caveats.add(Caveats::of(&lane.state.decisions));
            lane.start_again();
        }
        caveats
    }

    /// About how many bytes it holds.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.lanes.iter().map(Lane::memory).sum::<usize>()
    }
}
