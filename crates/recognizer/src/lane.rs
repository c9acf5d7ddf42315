//! Follows one session in one lane: the tasks of a layer that own events, or those that only watch.

use behaviorc_events::{Event, Time};
use behaviorc_grammar::FilterId;

use crate::context::{Asking, Context, GuardFn, Host};
use crate::engine::State;
use crate::labelling::each_label;
use crate::model::Model;
use crate::moment::{Moment, Stamp};
use crate::outcome::Outcome;
use crate::rows;
use crate::saved::{Damage, Saved};
use crate::symbols::{Symbols, Values};
use crate::updates::Update;
use crate::walk::Visitor;

/// Values and answers are not swept until there are this many.
const FEWEST_TO_SWEEP: usize = 512;

#[derive(Clone)]
pub(crate) struct Lane {
    /// Its number in the model.
    pub number: usize,
    pub state: State,
    symbols: Symbols,
    host: Host,
    /// How many values and answers there may be before those that nothing needs are freed.
    sweep_at: usize,
    /// The positions of the moments that the last sweep met.
    positions: Vec<usize>,
}

impl Lane {
    pub(crate) fn new(number: usize, model: &Model, guards: Vec<GuardFn>, is_live: bool) -> Self {
        let asking = if is_live { Asking::Never } else { Asking::Anytime };
        let (symbols, host) = (Symbols::default(), Host::new(guards, asking));
        let state = State::new(is_live, model.context(number, &symbols, &host));
        Self { number, state, symbols, host, sweep_at: FEWEST_TO_SWEEP, positions: Vec::new() }
    }

    pub(crate) fn resume(number: usize, saved: Saved, model: &Model, guards: Vec<GuardFn>) -> Result<Self, Damage> {
        let mut host = Host::new(guards, Asking::Never);
        host.unasked_before = saved.host.unasked_before;
        let (symbols, state) = saved.open(number, model, &host)?;
        Ok(Self { number, state, symbols, host, sweep_at: FEWEST_TO_SWEEP, positions: Vec::new() })
    }

    fn context<'a>(&'a self, model: &'a Model) -> Context<'a> {
        model.context(self.number, &self.symbols, &self.host)
    }

    pub(crate) fn save(&self, model: &Model) -> Saved {
        Saved::of(&self.state, self.context(model))
    }

    /// `passed` are the filters that the event passes, in every lane.
    #[inline]
    pub(crate) fn observe(&mut self, event: &Event, passed: &[FilterId], model: &Model) {
        self.advance(event.time, model);
        let plan = model.plan(self.number);
        // An event may have passed a filter when it was foreseen that it fails now, with all of its effects.
        let is_awaited = self.state.foreseen.is_some() || model.weights().is_some();
        if is_awaited || passed.iter().any(|&filter| plan.filter(filter).highest > 0) {
            self.give(event, passed, model, State::observe);
        }
        if !plan.looking_back.is_empty() {
            let cx = model.context(self.number, &self.symbols, &self.host);
            self.state.recent.add(event, self.state.now, passed, cx);
        }
        self.state.foreseen = None;
        self.state.events += 1;
    }

    pub(crate) fn foresee(&mut self, event: &Event, passed: &[FilterId], model: &Model) {
        self.give(event, passed, model, State::foresee);
    }

    #[inline]
    fn give(
        &mut self,
        event: &Event,
        passed: &[FilterId],
        model: &Model,
        take: impl FnOnce(&mut State, &Moment, Option<Event>, Context),
    ) {
        if self.symbols.len() + self.host.answers.get_mut().len() >= self.sweep_at {
            self.sweep();
        }
        let stamp = Stamp { time: event.time.max(self.state.now), position: self.state.events };
        let mut moment = rows::bare(event, stamp, passed, &self.state.recent, self.context(model));
        rows::fill_values(&mut moment, event, model.grammar(), model.plan(self.number), &mut self.symbols);
        let asking = self.host.asking;
        if asking == Asking::Never {
            self.host.asking = Asking::About(stamp.position);
        }
        let cx = model.context(self.number, &self.symbols, &self.host);
        // Weights take every event as context.
        take(&mut self.state, &moment, cx.weights.map(|_| event.at(stamp.time)), cx);
        self.host.asking = asking;
    }

    #[inline]
    pub(crate) fn advance(&mut self, now: Time, model: &Model) {
        if self.state.may_be_due(now) {
            self.state.advance(now, model.context(self.number, &self.symbols, &self.host));
        } else {
            self.state.now = self.state.now.max(now);
        }
    }

    pub(crate) fn so_far(&self, model: &Model) -> Outcome {
        self.state.outcome(self.context(model))
    }

    pub(crate) fn report(&mut self, is_whole: bool, model: &Model) -> Vec<Update> {
        self.state.report(is_whole, model.context(self.number, &self.symbols, &self.host))
    }

    pub(crate) fn forget(&mut self) {
        self.state.decisions.clear();
        self.state.reporter.reported = (0, 0);
    }

    pub(crate) fn end(&mut self, model: &Model) {
        self.state.end(model.context(self.number, &self.symbols, &self.host));
    }

    pub(crate) fn final_outcome(&self, model: &Model) -> Outcome {
        Outcome::new(&self.state.decisions, Vec::new(), self.context(model))
    }

    pub(crate) fn each_label(&self, model: &Model, label: impl FnMut(usize, &str)) {
        each_label(&self.state.decisions.instances, self.state.events, self.context(model), label);
    }

    /// Makes one that has ended as new, but for its buffers.
    pub(crate) fn start_again(&mut self) {
        self.forget();
        self.host.answers.get_mut().clear();
        self.host.unasked_before = 0;
        (self.state.reporter, self.state.now, self.state.events) = (Default::default(), Time::MIN, 0);
    }

    pub(crate) fn memory(&self) -> usize {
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
