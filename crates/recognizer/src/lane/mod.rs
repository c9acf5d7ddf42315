//! Follows one session in one lane: the tasks of a layer that own events, or those that only watch.

mod replay;
mod sweep;

use std::sync::Arc;

use behaviorc_events::{Event, Key, Name, Time};
use behaviorc_grammar::FilterId;

use self::sweep::Sweeper;
use crate::awaited::Awaited;
use crate::context::{Asking, Context, GuardFn, Host};
use crate::engine::State;
use crate::explain::Explainer;
use crate::goal::Goals;
use crate::journal::Journal;
use crate::labelling::each_label;
use crate::model::Model;
use crate::moment::{Moment, Stamp};
use crate::numbering::Numbering;
use crate::outcome::Outcome;
use crate::rows;
use crate::saved::{Damage, Following, Saved};
use crate::symbols::Symbols;
use crate::updates::Update;

#[derive(Clone)]
pub(crate) struct Lane {
    /// Its number in the model.
    pub number: usize,
    pub state: State,
    pub symbols: Symbols,
    pub host: Host,
    /// A game's recognizer has one.
    journal: Option<Journal>,
    /// Once they have been asked for.
    pub goals: Option<Box<Explainer>>,
    sweeper: Sweeper,
}

impl Lane {
    pub(crate) fn new(number: usize, model: &Model, guards: Vec<GuardFn>, is_live: bool) -> Self {
        let asking = if is_live { Asking::Never } else { Asking::Anytime };
        let (mut symbols, host) = (Symbols::default(), Host::new(guards, asking));
        for object in objects(model) {
            symbols.add(object.clone());
        }
        let state = State::new(is_live, model.context(number, &symbols, &host));
        let journal = if is_live { Some(Journal::default()) } else { None };
        Self { number, state, symbols, host, journal, goals: None, sweeper: Sweeper::default() }
    }

    /// Makes a new lane go on from one that was saved with the same rules.
    pub(crate) fn resume(&mut self, saved: Saved, model: &Model) -> Result<(), Damage> {
        let (logged, following) = (saved.logged.clone(), saved.following.clone());
        self.host.unasked_before = saved.host.unasked_before;
        (self.symbols, self.state) = saved.open(self.number, model, &self.host)?;
        if let Some(journal) = &mut self.journal {
            logged.iter().for_each(|logged| journal.add_logged(logged, &mut self.symbols));
        }
        if let Some(following) = following {
            self.resume_goals(&logged, following, model);
        }
        Ok(())
    }

    fn context<'a>(&'a self, model: &'a Model) -> Context<'a> {
        model.context(self.number, &self.symbols, &self.host)
    }

    pub(crate) fn save(&self, model: &Model) -> Saved {
        let following = self
            .goals
            .as_ref()
            .map(|goals| Following { focus: goals.focus.clone(), at: goals.reached(self.state.now) });
        Saved { following, ..Saved::of(&self.state, self.logged(model), self.context(model)) }
    }

    /// `passed` are the filters that the event passes, in every lane.
    #[inline]
    pub(crate) fn observe(&mut self, event: &Event, passed: &[FilterId], model: &Model) {
        self.advance(event.time, model);
        let plan = model.plan(self.number);
        // An event may have passed a filter when it was foreseen that it fails now, with all of its effects.
        let is_awaited = self.state.foreseen.is_some() || model.weights().is_some();
        if is_awaited || passed.iter().any(|&filter| plan.filter(filter).highest > 0) {
            let moment = self.row(event, passed, model);
            if let Some(journal) = self.journal.as_mut().filter(|_| !moment.filters.is_empty()) {
                journal.add(
                    event,
                    moment.stamp,
                    rows::barred(&moment, passed, model.grammar(), plan),
                    &mut self.symbols,
                );
            }
            let asking = self.begin_asking();
            let cx = model.context(self.number, &self.symbols, &self.host);
            self.state.observe(&moment, event, cx);
            if let Some(goals) = self.goals.as_mut().filter(|_| !moment.filters.is_empty()) {
                goals.push(&moment, event, None, cx, &mut self.state.decisions);
            }
            self.host.asking = asking;
        }
        if !plan.looking_back.is_empty() {
            let cx = model.context(self.number, &self.symbols, &self.host);
            self.state.recent.add(event, self.state.now, passed, cx);
        }
        self.state.foreseen = None;
        self.state.events += 1;
    }

    pub(crate) fn foresee(&mut self, event: &Event, passed: &[FilterId], model: &Model) {
        let (moment, asking) = (self.row(event, passed, model), self.begin_asking());
        self.state.foresee(&moment, event, model.context(self.number, &self.symbols, &self.host));
        self.host.asking = asking;
    }

    #[inline]
    fn row(&mut self, event: &Event, passed: &[FilterId], model: &Model) -> Moment {
        self.sweep_if_due(model);
        let stamp = Stamp { time: event.time.max(self.state.now), position: self.state.events };
        let mut moment = rows::bare(event, stamp, passed, &self.state.recent, self.context(model));
        rows::fill_values(&mut moment, event, model.grammar(), model.plan(self.number), &mut self.symbols);
        moment
    }

    /// Lets the host be asked about the next event, and returns when it could be asked before.
    #[inline]
    fn begin_asking(&mut self) -> Asking {
        let asking = self.host.asking;
        if asking == Asking::Never {
            self.host.asking = Asking::About(self.state.events);
        }
        asking
    }

    #[inline]
    pub(crate) fn advance(&mut self, now: Time, model: &Model) {
        if self.state.may_be_due(now) {
            self.state.advance(now, model.context(self.number, &self.symbols, &self.host));
        } else {
            self.state.now = self.state.now.max(now);
        }
        if let Some(goals) = &mut self.goals {
            goals.advance(
                self.state.now,
                model.context(self.number, &self.symbols, &self.host),
                &mut self.state.decisions,
            );
        }
    }

    /// The same, but it stops once it has done `allowance` units of work. Returns how many it has done.
    pub(crate) fn advance_within(&mut self, now: Time, allowance: usize, model: &Model) -> usize {
        self.host.work.set(0);
        self.host.allowance = Some(allowance);
        self.advance(now, model);
        self.host.allowance = None;
        self.host.work.take()
    }

    pub(crate) fn list_goals(&mut self, value: Option<Key>, model: &Model, all: &mut Goals) {
        if let Some(goals) = &mut self.goals {
            goals.list(value, model.context(self.number, &self.symbols, &self.host), all);
        }
    }

    pub(crate) fn set_numbering(&mut self, numbering: Arc<Numbering>) {
        self.host.numbering = numbering;
    }

    pub(crate) fn so_far(&self, model: &Model) -> Outcome {
        self.state.outcome(self.context(model))
    }

    pub(crate) fn awaited(&self, model: &Model) -> Vec<Awaited> {
        self.state.awaited(self.context(model))
    }

    pub(crate) fn report(&mut self, is_whole: bool, model: &Model) -> Vec<Update> {
        let mut updates = self.state.report(is_whole, model.context(self.number, &self.symbols, &self.host));
        if let Some(journal) = &mut self.journal {
            journal.note_buried(&self.state.reporter.buried);
        }
        if let Some(goals) = &mut self.goals {
            updates.append(&mut goals.news);
        }
        updates
    }

    pub(crate) fn forget(&mut self) {
        if let Some(journal) = &mut self.journal {
            journal.note_finals(&self.state.decisions.instances);
            journal.noted = 0;
        }
        if let Some(goals) = &mut self.goals {
            goals.forget();
        }
        self.state.decisions.clear();
        (self.state.reporter.reported, self.state.reporter.carried) = ((0, 0), 0);
    }

    pub(crate) fn end(&mut self, model: &Model) {
        let cx = model.context(self.number, &self.symbols, &self.host);
        if let Some(goals) = &mut self.goals {
            goals.advance(cx.time_at_end(self.state.now), cx, &mut self.state.decisions);
            goals.end(cx, &mut self.state.decisions);
        }
        self.state.end(cx);
        if let Some(journal) = &mut self.journal {
            journal.sweep();
        }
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
        let beside =
            self.journal.as_ref().map_or(0, Journal::bytes) + self.goals.as_ref().map_or(0, |goals| goals.bytes());
        size_of::<Self>() + self.symbols.bytes() + beside + crate::footprint::of(&self.state, &self.host)
    }
}

/// The objects of an HDDL problem, which are a lane's first values.
fn objects(model: &Model) -> &[Name] {
    model.grammar().world().objects.as_ref().map_or(&[], |objects| objects.names())
}
