//! Reads a lane's journal again: to follow goals from the middle of a game, and to go on under another pack.

use std::collections::BTreeSet;

use behaviorc_events::{Event, Key};
use behaviorc_grammar::FilterId;

use super::Lane;
use crate::context::Asking;
use crate::decisions::{Decisions, Instances};
use crate::engine::Core;
use crate::explain::{Explainer, Focus, Part};
use crate::journal::{Journal, Logged, Pending};
use crate::model::Model;
use crate::moment::{InstanceId, Moment, Place, Stamp};
use crate::rows;
use crate::saved::{Carried, Following};
use crate::step::Reason;
use crate::symbols::Values;
use crate::walk::Visitor;

impl Lane {
    /// The events that it has not done with.
    pub(super) fn logged(&self, model: &Model) -> Vec<Logged> {
        let Some(journal) = self.journal.clone() else { return Vec::new() };
        let mut lister = Lister { journal, pending: Pending::default() };
        lister.journal.note_finals(&self.state.decisions.instances);
        let mut core = self.state.core.without_sketch();
        lister.core(&mut core);

        let Lister { journal, mut pending } = lister;
        pending.offered.extend(core.offered(&journal, model.settings()));
        pending.parts.extend(self.goals.iter().flat_map(|goals| goals.parts()));
        pending.all.extend(pending.offered.iter().chain(pending.parts.iter().map(|(position, _)| position)));
        pending.offered.sort_unstable();
        pending.parts.sort_unstable();
        pending.parts.dedup();
        journal.spell(&pending, &self.symbols)
    }

    /// From now on, it has the goals of `value`; or with none, everyone's. They start from the events that no final tree has.
    #[inline]
    pub(crate) fn follow_goals(&mut self, value: Option<Key>, model: &Model) {
        if !self.goals.as_ref().is_some_and(|goals| goals.focus.covers(value)) {
            self.widen_focus(value, model);
        }
    }

    fn widen_focus(&mut self, value: Option<Key>, model: &Model) {
        let (logged, old) = (self.logged(model), self.goals.take());
        let before = old.as_ref().map_or(Focus::On(BTreeSet::new()), |old| old.focus.clone());
        let at = old.as_ref().map_or(self.state.now, |old| old.reached(self.state.now));
        let mut goals = self.replay_goals(&logged, &before, Following { focus: before.widened(value), at }, model);
        if let Some(old) = old {
            goals.succeed(*old);
        }
        self.goals = Some(goals);
    }

    /// Grows the goals of a save again.
    pub(super) fn resume_goals(&mut self, logged: &[Logged], following: Following, model: &Model) {
        self.goals = Some(self.replay_goals(logged, &following.focus.clone(), following, model));
    }

    /// An event that was in focus `before` plays the parts that it had then, and no others.
    fn replay_goals(
        &mut self,
        logged: &[Logged],
        before: &Focus,
        following: Following,
        model: &Model,
    ) -> Box<Explainer> {
        // Whatever there was to say about these events has been said.
        let (mut goals, mut said) = (Explainer::with_focus(following.focus), Decisions::default());
        for logged in logged {
            let is_new = goals.focus.admits(&logged.event) && !before.admits(&logged.event);
            let parts = match (is_new, logged.is_offered) {
                (true, true) => None,
                _ if !logged.parts.is_empty() => Some(&logged.parts[..]),
                (true, false) => Some(&[Part::Seen][..]),
                (false, _) => continue,
            };
            let moment = self.row_of(logged, model);
            let asking = std::mem::replace(&mut self.host.asking, Asking::About(logged.position));
            goals.advance(moment.time(), self.context(model), &mut said);
            goals.push(&moment, &logged.event, parts, self.context(model), &mut said);
            self.host.asking = asking;
        }
        goals.advance(following.at, self.context(model), &mut said);
        goals.news.clear();
        goals.into()
    }

    fn row_of(&mut self, logged: &Logged, model: &Model) -> Moment {
        let (grammar, plan, mut passed) = (model.grammar(), model.plan(self.number), Vec::new());
        grammar.filters().find(&logged.event, &mut passed);
        let is_barred = |filter: &FilterId| {
            logged.barred.iter().flat_map(|&task| &grammar.task(task).lookbacks).any(|own| own.first.filter == *filter)
        };
        let filters =
            passed.into_iter().filter(|&filter| plan.filter(filter).highest > 0 && !is_barred(&filter)).collect();
        let mut moment = Moment {
            stamp: Stamp { time: logged.event.time, position: logged.position },
            filters,
            ..Moment::default()
        };
        rows::fill_values(&mut moment, &logged.event, grammar, plan, &mut self.symbols);
        moment
    }

    /// Makes a new lane go on from what was `carried` out of a save.
    pub(crate) fn carry_on(&mut self, carried: Carried, model: &Model) {
        let Carried { decisions, mut reporter, logged, recent, answers, now, events, following } = carried;
        for logged in logged.iter().filter(|logged| logged.is_offered) {
            reporter.muted.extend(logged.finals.iter().map(|&task| InstanceId { first: logged.position, task }));
        }
        let known = decisions.instances.list.len();
        (self.state.decisions, self.state.reporter, self.host.inherited) = (decisions, reporter, answers);
        for logged in &logged {
            self.replay(logged, model);
        }
        self.state.events = events;
        self.advance(now, model);
        if let Some(following) = following {
            self.resume_goals(&logged, following, model);
        }
        self.host.inherited = Default::default();
        for event in recent {
            self.recall(&event, model);
        }
        self.abandon_what_is_lost(known, model);
    }

    fn replay(&mut self, logged: &Logged, model: &Model) {
        self.state.events = logged.position;
        self.advance(logged.event.time, model);
        let mut moment = self.row_of(logged, model);
        if !logged.is_offered {
            moment.place = Place::Taken;
        }
        if let Some(journal) = &mut self.journal {
            journal.add_logged(logged, &mut self.symbols);
        }
        // Any event would begin an instance of a rule that only watches.
        if logged.is_offered || !matches!(self.state.core, Core::Watch(_)) {
            self.host.asking = Asking::About(logged.position);
            self.state.observe(&moment, &logged.event, model.context(self.number, &self.symbols, &self.host));
            self.host.asking = Asking::Never;
        }
    }

    /// Lets a `!` that comes first look back at `event`.
    fn recall(&mut self, event: &Event, model: &Model) {
        let mut passed = Vec::new();
        model.grammar().filters().find(event, &mut passed);
        self.state.recent.add(event, event.time, &passed, model.context(self.number, &self.symbols, &self.host));
    }

    /// The host is to hear of each instance that it knows, and that the events no longer make. The first `known`
    /// instances were final before.
    fn abandon_what_is_lost(&mut self, known: usize, model: &Model) {
        let cx = model.context(self.number, &self.symbols, &self.host);
        let mut present = self.state.provisional_ids(cx);
        present.extend(self.state.decisions.instances.list[known..].iter().map(|settled| settled.id));
        present.sort_unstable();
        self.state.reporter.due.retain(|id| present.binary_search(id).is_err());
        let mut told: Vec<InstanceId> = self.state.reporter.ids().collect();
        told.sort_unstable();
        for id in told {
            let is_rival = matches!(&self.state.core, Core::Search(_, Some(sketch)) if sketch.has_rival(id, cx));
            let is_lost = !is_rival && present.binary_search(&id).is_err();
            let may_return = self.state.is_undecided(id, cx);
            let reporter = &mut self.state.reporter;
            reporter.gone.push((id, if is_lost { Reason::RulesChanged } else { Reason::Revised }));
            if is_lost && !may_return {
                reporter.explain(id, Reason::RulesChanged);
                reporter.due.push(id);
            }
        }
    }
}

/// Finds the pending events in a copy of a lane's state.
struct Lister {
    journal: Journal,
    pending: Pending,
}

impl Visitor for Lister {
    fn values(&mut self, _: &mut Values) {}

    fn note_moment(&mut self, moment: &Moment) {
        self.pending.all.push(moment.position());
        if moment.offer().is_some() {
            self.pending.offered.push(moment.position());
        }
    }

    fn note_member(&mut self, position: usize) {
        self.pending.offered.push(position);
    }

    fn note_seen(&mut self, position: usize) {
        self.pending.all.push(position);
    }

    fn note_instances(&mut self, instances: &Instances) {
        self.journal.note_holders(instances, 0);
    }
}
