//! Visits everything in a recognizer's state that refers to values or to the grammar by number.

use behaviorc_grammar::TaskId;

use crate::chain::{Chain, Decider};
use crate::decisions::{Decisions, Instances};
use crate::engine::{Core, State};
use crate::moment::{Moment, Passing, Place};
use crate::reporter::Told;
use crate::search::{Draft, Group, Queue};
use crate::step::Track;
use crate::symbols::Values;

pub(crate) trait Visitor {
    /// Whether equal states must be visited in the same order. That takes an allocation.
    const MINDS_ORDER: bool = true;
    /// Whether the provisional reading is visited too.
    const MINDS_SKETCH: bool = true;

    fn values(&mut self, values: &mut Values);

    fn arguments(&mut self, _task: TaskId, arguments: &mut Values) {
        self.values(arguments);
    }

    /// Called with the position of each event about which the host's answers may yet be needed.
    fn note_position(&mut self, _position: usize) {}

    /// Called with the position of each member of an open instance, where its moment is not kept.
    fn note_member(&mut self, _position: usize) {}

    /// The same, for an event that has borne on one.
    fn note_seen(&mut self, _position: usize) {}

    /// Called with each list of final instances.
    fn note_instances(&mut self, _instances: &Instances) {}

    /// Called before the values in it are visited.
    fn note_moment(&mut self, _moment: &Moment) {}

    /// The same.
    fn note_track(&mut self, _track: &Track) {}

    fn moment(&mut self, moment: &mut Moment) {
        self.note_moment(moment);
        self.note_position(moment.position());
        if let Some(root) = moment.root() {
            self.note_position(root.extent.last.position);
        }
        self.values_of(moment);
    }

    /// One that has been decided, and is kept only to name its instance.
    fn past_moment(&mut self, moment: &mut Moment) {
        self.values_of(moment);
    }

    fn values_of(&mut self, moment: &mut Moment) {
        self.values(&mut moment.values);
        if let Place::Starts(root) = &mut moment.place {
            self.arguments(root.task, &mut root.extent.arguments);
        }
    }

    fn track(&mut self, track: &mut Track) {
        self.note_track(track);
        for thread in &mut track.attempt.threads {
            self.values(&mut thread.values);
        }
        self.values(&mut track.progress.taken.arguments);
        for extent in track.progress.kept.iter_mut().chain(&mut track.progress.fallback) {
            self.arguments(track.attempt.task, &mut extent.arguments);
        }
    }

    fn draft(&mut self, draft: &mut Draft) {
        draft.rivals.iter_mut().for_each(|track| self.track(track));
    }

    fn instances(&mut self, instances: &mut Instances) {
        self.note_instances(instances);
        for settled in &mut instances.list {
            self.arguments(settled.id.task, &mut settled.extent.arguments);
        }
    }

    fn queue(&mut self, queue: &mut Queue) {
        queue.moments.iter_mut().for_each(|moment| self.moment(moment));
        queue.shadows.0.iter_mut().for_each(|shadow| self.track(&mut shadow.track));
        if let Some(heritage) = &mut queue.heritage {
            heritage.backlog.iter_mut().for_each(|moment| self.moment(moment));
            heritage.resumed.iter_mut().flat_map(|resumed| &mut resumed.rivals).for_each(|track| self.track(track));
        }
    }

    fn group(&mut self, group: &mut Group) {
        group.queues.iter_mut().for_each(|queue| self.queue(queue));
        self.instances(&mut group.withheld);
    }

    fn chain(&mut self, chain: &mut Chain) {
        for stage in &mut chain.stages {
            stage.waiting.iter_mut().flatten().for_each(|passing| self.moment(&mut passing.moment));
            let roots = stage.claims.iter_mut().filter_map(|(position, claim)| Some((*position, claim.root.as_mut()?)));
            if Self::MINDS_ORDER {
                let mut roots: Vec<_> = roots.collect();
                roots.sort_unstable_by_key(|(position, _)| *position);
                roots.into_iter().for_each(|(_, root)| self.arguments(root.task, &mut root.extent.arguments));
            } else {
                roots.for_each(|(_, root)| self.arguments(root.task, &mut root.extent.arguments));
            }
            match &mut stage.decider {
                Decider::Rules(queue) => self.queue(queue),
                Decider::Weighted(decoder) => {
                    decoder.waiting.iter_mut().for_each(|(moment, _)| self.moment(moment));
                    decoder.tracks_in_use().for_each(|track| self.track(track));
                    decoder.history.past.iter_mut().for_each(|(moment, _)| self.past_moment(moment));
                    let history = &decoder.history;
                    let members = history.members.iter().flat_map(|(_, members)| members);
                    for member in members.chain(history.steps.iter().flat_map(|step| step.offer.as_slice())) {
                        self.note_member(member.position);
                    }
                }
                Decider::Run(run) => {
                    for sequence in run.open.iter_mut().chain(&mut run.closed) {
                        sequence.observations.iter_mut().for_each(|moment| self.moment(moment));
                        sequence.beginnings.iter_mut().chain(&mut sequence.pieces).for_each(|track| self.track(track));
                    }
                }
            }
        }
    }

    /// What every recognizer has, whatever its engine, and whether it is live or saved.
    fn beside_engine<'a>(
        &mut self,
        decisions: &mut Decisions,
        told: impl Iterator<Item = &'a mut Told>,
        foreseen: &mut Option<Passing>,
    ) {
        self.instances(&mut decisions.instances);
        for told in told {
            self.arguments(told.task, &mut told.arguments);
        }
        if let Some(passing) = foreseen {
            self.moment(&mut passing.moment);
        }
    }

    /// The events that are compressed are visited as copies, so this is not for a visitor that changes values.
    fn state(&mut self, state: &mut State) {
        self.beside_engine(&mut state.decisions, state.reporter.told.values_mut().flatten(), &mut state.foreseen);
        self.core(&mut state.core);
    }

    /// The same.
    fn core(&mut self, core: &mut Core) {
        match core {
            Core::Trees(explainer) => {
                explainer.each_values(|values| self.values(&mut values.clone()));
                explainer.parts().for_each(|(position, _)| self.note_seen(position));
            }
            Core::Chain(chain) => self.chain(chain),
            Core::Crowd(crowd) => crowd.parties.values_mut().for_each(|party| self.chain(&mut party.chain)),
            Core::Watch(watch) => watch.leader.drafts.iter_mut().for_each(|draft| self.draft(draft)),
            Core::Search(search, sketch) => {
                for group in search.groups.iter_mut() {
                    self.group(group);
                    for queue in &group.queues {
                        queue.arrivals.each(|copy| self.moment(copy));
                    }
                }
                for level in sketch.iter_mut().filter(|_| Self::MINDS_SKETCH).flat_map(|sketch| &mut sketch.levels) {
                    level.entries.iter_mut().for_each(|entry| self.moment(&mut entry.moment));
                    level.leader.drafts.iter_mut().for_each(|draft| self.draft(draft));
                }
            }
        }
    }
}
