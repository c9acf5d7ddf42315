//! Follows one session.

use std::sync::Arc;

use behaviorc_events::{Event, Time};

use crate::context::{Asking, Context, GuardFn, Host};
use crate::engine::State;
use crate::labelling::each_label;
use crate::model::Model;
use crate::moment::{Moment, Stamp};
use crate::outcome::{Caveats, Outcome};
use crate::saved::{Damage, Saved};
use crate::symbols::{Symbols, Values};
use crate::updates::Update;
use crate::walk::Visitor;
use crate::{rows, v1};

/// Values and answers are not swept until there are this many.
const FEWEST_TO_SWEEP: usize = 512;

/// Follows one session.
#[derive(Clone)]
pub struct Recognizer {
    model: Arc<Model>,
    symbols: Symbols,
    host: Host,
    state: State,
    /// How many values and answers there may be before those that nothing needs are freed.
    sweep_at: usize,
    /// The positions of the moments that the last sweep met.
    positions: Vec<usize>,
}

impl Recognizer {
    /// A recognizer for a log, of which only what is final is wanted. `guards` answer the grammar's guards, by number,
    /// and may be asked long after the event.
    pub fn new(model: Arc<Model>, guards: Vec<GuardFn>) -> Self {
        Self::start(model, guards, false)
    }

    /// A recognizer for a game, which has a provisional reading too.
    pub fn live(model: Arc<Model>, guards: Vec<GuardFn>) -> Self {
        Self::start(model, guards, true)
    }

    fn start(model: Arc<Model>, guards: Vec<GuardFn>, is_live: bool) -> Self {
        let asking = if is_live { Asking::Never } else { Asking::Anytime };
        let (symbols, host) = (Symbols::default(), Host::new(guards, asking));
        let state = State::new(is_live, model.context(&symbols, &host));
        Self::of(model, symbols, host, state)
    }

    fn of(model: Arc<Model>, symbols: Symbols, host: Host, state: State) -> Self {
        Self { model, symbols, host, state, sweep_at: FEWEST_TO_SWEEP, positions: Vec::new() }
    }

    /// All that it has made of its session. That only has meaning with a model of the same [`Model::digest`].
    pub fn save(&self) -> Vec<u8> {
        Saved::of(&self.state, self.model.context(&self.symbols, &self.host)).to_bytes()
    }

    /// A live recognizer that goes on from [`Self::save`].
    pub fn restore(model: Arc<Model>, guards: Vec<GuardFn>, bytes: &[u8]) -> Result<Self, Damage> {
        Self::resume(Saved::from_bytes(bytes)?, model, guards)
    }

    /// The same, from what the first release saved.
    pub fn restore_v1(model: Arc<Model>, guards: Vec<GuardFn>, bytes: &[u8]) -> Result<Self, Damage> {
        Self::resume(v1::translate(bytes, &model)?, model, guards)
    }

    fn resume(saved: Saved, model: Arc<Model>, guards: Vec<GuardFn>) -> Result<Self, Damage> {
        let mut host = Host::new(guards, Asking::Never);
        host.unasked_before = saved.host.unasked_before;
        let (symbols, state) = saved.open(&model, &host)?;
        Ok(Self::of(model, symbols, host, state))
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
        self.advance(event.time);
        if self.model.heeds(&event.action) {
            self.give(event, State::observe);
        }
        self.state.foreseen = None;
        self.state.events += 1;
    }

    /// Takes the next event into the provisional reading, until it is observed or foreseen anew.
    pub fn foresee(&mut self, event: &Event) {
        self.give(event, State::foresee);
    }

    #[inline]
    fn give(&mut self, event: &Event, take: impl FnOnce(&mut State, &Moment, Option<Event>, Context)) {
        if self.symbols.len() + self.host.answers.get_mut().len() >= self.sweep_at {
            self.sweep();
        }
        let stamp = Stamp { time: event.time.max(self.state.now), position: self.state.events };
        let moment = rows::row(event, stamp, &self.model, &mut self.symbols);
        // Weights take every event as context.
        let event = self.model.weights().map(|_| event.at(stamp.time));
        let asking = self.host.asking;
        if asking == Asking::Never {
            self.host.asking = Asking::About(stamp.position);
        }
        take(&mut self.state, &moment, event, self.model.context(&self.symbols, &self.host));
        self.host.asking = asking;
    }

    /// Takes `count` events that the model does not [heed](Model::heeds), the last of them at `now`.
    pub fn pass(&mut self, count: usize, now: Time) {
        self.advance(now);
        self.state.events += count;
    }

    /// Moves time on to `now`, with no event.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        self.state.advance(now, self.model.context(&self.symbols, &self.host));
    }

    /// How many events it has observed.
    pub fn events(&self) -> usize {
        self.state.events
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Outcome {
        self.state.outcome(self.model.context(&self.symbols, &self.host))
    }

    /// What has changed since the last call.
    pub fn updates(&mut self) -> Vec<Update> {
        self.state.report(true, self.model.context(&self.symbols, &self.host))
    }

    /// The same, with only what is final.
    pub fn final_updates(&mut self) -> Vec<Update> {
        self.state.report(false, self.model.context(&self.symbols, &self.host))
    }

    /// The places where the final reading may not be the best, since it last [forgot](Self::forget).
    pub fn doubts(&self) -> impl Iterator<Item = crate::Doubt> {
        let evictions = self.state.decisions.evictions.iter();
        let evicted = evictions.map(|eviction| crate::Doubt { position: eviction.last_step, limit: eviction.limit });
        self.state.decisions.doubts.iter().copied().chain(evicted)
    }

    /// Lets go of the instances that are final, so that memory does not grow with the session.
    pub fn forget(&mut self) {
        self.state.decisions.clear();
        self.state.reporter.reported = (0, 0);
    }

    /// Makes everything final. Time does not advance. Later events start afresh.
    pub fn end(&mut self) {
        self.state.end(self.model.context(&self.symbols, &self.host));
    }

    /// Ends the session and gives its final reading. The recognizer is then as new, but keeps its buffers.
    pub fn take_outcome(&mut self) -> Outcome {
        self.end();
        let outcome = Outcome::new(&self.state.decisions, Vec::new(), self.model.context(&self.symbols, &self.host));
        self.start_again();
        outcome
    }

    /// The same, but instead calls `label` with the position of each event that a task owns, and that task's path.
    pub fn take_labels(&mut self, label: impl FnMut(usize, &str)) -> Caveats {
        self.end();
        let State { decisions, events, .. } = &self.state;
        each_label(&decisions.instances, *events, self.model.context(&self.symbols, &self.host), label);
        let caveats = Caveats::of(decisions);
        self.start_again();
        caveats
    }

    fn start_again(&mut self) {
        self.forget();
        self.host.answers.get_mut().clear();
        self.host.unasked_before = 0;
        (self.state.reporter, self.state.now, self.state.events) = (Default::default(), Time::MIN, 0);
    }

    /// About how many bytes it holds.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.symbols.bytes() + crate::footprint::of(&self.state, &self.host)
    }

    /// Frees the values and the answers that nothing refers to.
    fn sweep(&mut self) {
        self.positions.clear();
        let mut marker = Marker { symbols: &mut self.symbols, positions: &mut self.positions, visited: 0 };
        marker.state(&mut self.state);
        let visited = marker.visited;
        self.symbols.sweep();
        let answers = self.host.answers.get_mut();
        if !answers.is_empty() {
            self.positions.sort_unstable();
            answers.retain(|(position, _), _| self.positions.binary_search(position).is_ok());
        }
        let left = self.symbols.len() + answers.len();
        // Sweeps are far enough apart to cost little for each value. The bound moves in big steps, and only up, so that
        // a steady game soon has all the room that it will need.
        self.sweep_at = self.sweep_at.max((left + left.max(visited / 4)).next_power_of_two());
    }
}

struct Marker<'a> {
    symbols: &'a mut Symbols,
    positions: &'a mut Vec<usize>,
    visited: usize,
}

impl Visitor for Marker<'_> {
    fn values(&mut self, values: &mut Values) {
        self.visited += 1;
        for &value in values.iter().flatten() {
            self.symbols.mark(value);
        }
    }

    fn note_position(&mut self, position: usize) {
        self.positions.push(position);
    }
}
