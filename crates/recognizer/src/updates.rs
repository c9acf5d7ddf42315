//! What has changed since the host last asked: the difference between two readings.

use std::collections::{BTreeMap, VecDeque};

use behaviorc_events::{Name, Time};
use behaviorc_grammar::{Grammar, Want};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::decisions::{Decisions, Settled};
use crate::moment::{GuardFn, InstanceId, Member, Moment, Scene};

/// How many recent events are kept, to tell why an instance was abandoned.
const RECENT: usize = 256;

/// Something that has happened to an instance.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// What.
    pub change: Change,
    /// Whether no later event can revise it.
    pub is_final: bool,
    /// The instance's number, which is the same in every update about it.
    pub id: u64,
    /// Its task.
    pub task: Name,
    /// Its parameters' values, as they stand.
    pub arguments: Vec<Option<Name>>,
    /// The events that it has gained; or in a final [`Change::Closed`], all that it owns itself.
    pub events: Vec<usize>,
    /// The sub-tasks that it has adopted; or in a final [`Change::Closed`], all of them.
    pub children: Vec<u64>,
    /// Why it was abandoned, or closed early.
    pub reason: Option<Reason>,
    /// The steps that it could take next.
    pub expects: Vec<Want>,
}

/// What can happen to an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It has taken its first step.
    Started,
    /// The events that it owns have changed.
    Advanced,
    /// It has adopted sub-tasks.
    Adopted,
    /// It has met its rule, and may still grow.
    Finished,
    /// It can grow no more.
    Closed,
    /// It has come to nothing.
    Abandoned,
}

impl Change {
    /// The word for it.
    pub fn word(self) -> &'static str {
        ["started", "advanced", "adopted", "finished", "closed", "abandoned"][self as usize]
    }
}

/// Why an instance came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// Its `within` or `gap` ran out.
    TimedOut,
    /// An `unless` matched.
    Cancelled,
    /// An event came that a `!` step forbids.
    Forbidden,
    /// Too many instances were open, or it was open for too long.
    Evicted,
    /// Its events are now read in another way.
    Revised,
    /// The session ended first.
    Ended,
}

impl Reason {
    /// The word for it.
    pub fn word(self) -> &'static str {
        ["timed_out", "cancelled", "forbidden", "evicted", "revised", "ended"][self as usize]
    }
}

/// What the host has been told.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reporter {
    /// Each instance that has had no final word, as last reported; and if it was abandoned since, the reason.
    told: BTreeMap<InstanceId, (Settled, Option<Reason>)>,
    /// How many of the final instances, and of the evictions, have been reported.
    pub reported: (usize, usize),
    recent: VecDeque<Moment>,
}

/// The recognizer, as a report sees it.
pub(crate) struct State<'a> {
    pub grammar: &'a Grammar,
    pub guards: &'a [GuardFn],
    pub decided: &'a Decisions,
    pub preview: Decisions,
    /// The event that the preview has seen and the recognizer has not.
    pub held: Option<Moment>,
    pub now: Time,
    pub has_ended: bool,
    /// Whether an instance with this first event could still be part of the final reading.
    pub is_undecided: &'a dyn Fn(InstanceId) -> bool,
}

impl Reporter {
    pub(crate) fn note(&mut self, moment: &Moment) {
        if !self.told.is_empty() {
            self.recent.drain(..self.recent.len().saturating_sub(RECENT - 1));
            self.recent.push_back(moment.clone());
        }
    }

    pub(crate) fn report(&mut self, mut state: State) -> Vec<Update> {
        let (grammar, decided) = (state.grammar, state.decided);
        let (settled, evictions) = (&decided.instances[self.reported.0..], &decided.evictions[self.reported.1..]);
        self.reported = (decided.instances.len(), decided.evictions.len());
        let mut evicted: FxHashSet<InstanceId> = evictions.iter().map(|eviction| eviction.id).collect();
        let mut before = std::mem::take(&mut self.told);
        let mut updates = Vec::new();
        for instance in settled {
            let told = before.remove(&instance.root.id).filter(|(_, gone)| gone.is_none());
            progress(told.as_ref().map(|(told, _)| told), instance, true, grammar, &mut updates);
            let reason = evicted.remove(&instance.root.id).then_some(Reason::Evicted);
            updates.push(Update {
                reason,
                ..update(Change::Closed, true, instance, grammar).with(&instance.members, grammar)
            });
        }
        for instance in std::mem::take(&mut state.preview.instances) {
            let told = before.remove(&instance.root.id).filter(|(_, gone)| gone.is_none()).map(|(told, _)| told);
            progress(told.as_ref(), &instance, false, grammar, &mut updates);
            if instance.open.is_none() && told.is_none_or(|told| told.open.is_some()) {
                updates.push(update(Change::Closed, false, &instance, grammar));
            }
            self.told.insert(instance.root.id, (instance, None));
        }
        // What is given up is told first, since its events may have gone to what follows.
        let mut given_up = Vec::new();
        for (id, (told, gone)) in before {
            let was_evicted = evicted.remove(&id).then_some(Reason::Evicted);
            let reason = was_evicted.or(gone).unwrap_or_else(|| self.reason(&told, &state));
            let is_final = was_evicted.is_some() || !(state.is_undecided)(id);
            if is_final || gone.is_none() {
                let abandoned = update(Change::Abandoned, is_final, &told, grammar);
                given_up.push(Update { reason: Some(reason), expects: Vec::new(), ..abandoned });
            }
            self.told.extend((!is_final).then_some((id, (told, Some(reason)))));
        }
        let unannounced = evictions.iter().filter(|eviction| evicted.contains(&eviction.id));
        given_up.extend(unannounced.map(|eviction| Update {
            reason: Some(Reason::Evicted),
            ..Update::bare(Change::Abandoned, true, eviction.id, grammar)
        }));
        self.recent.clear();
        given_up.append(&mut updates);
        given_up
    }

    /// The search drops a failed attempt without a word, so the one last reported is shown the events since.
    fn reason(&self, told: &Settled, state: &State) -> Reason {
        let Some(attempt) = &told.open else { return Reason::Revised };
        let is_late = |time| attempt.expire(state.grammar, time, usize::MAX).is_some_and(|next| next.has_failed());
        for moment in self.recent.iter().chain(&state.held).filter(|moment| moment.position > attempt.touched) {
            let scene = Scene { grammar: state.grammar, guards: state.guards, moment };
            if is_late(moment.event.time) {
                return Reason::TimedOut;
            }
            if let Some((is_unless, _)) = attempt.stopped_by(scene) {
                return if is_unless { Reason::Cancelled } else { Reason::Forbidden };
            }
        }
        match () {
            () if is_late(state.now) => Reason::TimedOut,
            () if state.preview.evictions.iter().any(|eviction| eviction.id == told.root.id) => Reason::Evicted,
            () if state.has_ended => Reason::Ended,
            () => Reason::Revised,
        }
    }
}

/// How `instance` has got on since it was `told` of.
fn progress(told: Option<&Settled>, instance: &Settled, is_final: bool, grammar: &Grammar, updates: &mut Vec<Update>) {
    let known = told.map_or(&[][..], |told| &told.members);
    let same = known.iter().zip(&instance.members).take_while(|(known, member)| known == member).count();
    let about = |change| update(change, is_final, instance, grammar);
    let (gained, lost) = (&instance.members[same..], &known[same..]);
    let is_event = |member: &Member| matches!(member, Member::Event(_));
    if told.is_none() || !lost.is_empty() || gained.iter().any(is_event) {
        let change = if told.is_none() { Change::Started } else { Change::Advanced };
        updates.push(Update { children: Vec::new(), ..about(change).with(gained, grammar) });
    }
    if !gained.iter().all(is_event) {
        updates.push(Update { events: Vec::new(), ..about(Change::Adopted).with(gained, grammar) });
    }
    if instance.root.adoptable && told.is_none_or(|told| !told.root.adoptable) {
        updates.push(about(Change::Finished));
    }
}

fn update(change: Change, is_final: bool, instance: &Settled, grammar: &Grammar) -> Update {
    Update {
        arguments: instance.root.extent.arguments.to_vec(),
        expects: instance.open.as_ref().map(|attempt| attempt.wants(grammar)).unwrap_or_default(),
        ..Update::bare(change, is_final, instance.root.id, grammar)
    }
}

impl Update {
    fn bare(change: Change, is_final: bool, id: InstanceId, grammar: &Grammar) -> Self {
        let (arguments, events, children, expects) = Default::default();
        let (id, task) = (id.number(grammar), grammar.task(id.task).name.clone());
        Self { change, is_final, id, task, arguments, events, children, reason: None, expects }
    }

    fn with(mut self, members: &[Member], grammar: &Grammar) -> Self {
        for member in members {
            match *member {
                Member::Event(position) => self.events.push(position),
                Member::Child(id) => self.children.push(id.number(grammar)),
            }
        }
        self
    }
}
