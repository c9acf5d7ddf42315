//! Reads a lane's journal again: to follow goals from the middle of a game, and to go on under another pack.

use behaviorc_events::{Event, Time};
use behaviorc_grammar::FilterId;

use super::Lane;
use crate::context::Asking;
use crate::decisions::{Decisions, Instances};
use crate::engine::Core;
use crate::explain::{Explainer, Part};
use crate::journal::{Journal, Logged, Pending};
use crate::model::Model;
use crate::moment::{InstanceId, Moment, Place, Stamp};
use crate::rows;
use crate::saved::Carried;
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

    /// From now on, it has goals. They start from the events that no final tree has.
    pub(crate) fn follow_goals(&mut self, model: &Model) {
        if self.goals.is_none() {
            let logged = self.logged(model);
            self.replay_goals(&logged, false, self.state.now, model);
        }
    }

    /// If goals `were_followed`, each event plays the parts that it had in them.
    pub(super) fn replay_goals(&mut self, logged: &[Logged], were_followed: bool, until: Time, model: &Model) {
        // Whatever there was to say about these events has been said.
        let (mut goals, mut said) = (Explainer::default(), Decisions::default());
        for logged in logged {
            let parts = match (were_followed, logged.is_offered) {
                (true, _) if logged.parts.is_empty() => continue,
                (true, _) => Some(&logged.parts[..]),
                (false, true) => None,
                (false, false) => Some(&[Part::Seen][..]),
            };
            let moment = self.row_of(logged, model);
            let asking = std::mem::replace(&mut self.host.asking, Asking::About(logged.position));
            goals.advance(moment.time(), self.context(model), &mut said);
            goals.push(&moment, &logged.event, parts, self.context(model), &mut said);
            self.host.asking = asking;
        }
        goals.advance(until, self.context(model), &mut said);
        goals.news.clear();
        self.goals = Some(goals.into());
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
        let Carried { decisions, mut reporter, logged, recent, answers, now, events, goals_at } = carried;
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
        if let Some(until) = goals_at {
            self.replay_goals(&logged, true, until, model);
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
