//! A chain for each value of the field that binds a learned pack's instances, so that a player is read in a crowd as
//! they would be alone.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use behaviorc_events::{Event, Key, Time};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Chain, Preview};
use crate::context::Context;
use crate::decisions::{Decisions, Doubt, Limit};
use crate::moment::{Moment, Passing, Stamp};
use crate::weighted::OVERHEARD;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Crowd {
    /// By the position of each one's latest event, and so the one idle longest first.
    pub parties: BTreeMap<usize, Box<Party>>,
    /// The last few events, whoever's they were, each after its position.
    overheard: VecDeque<(usize, Event)>,
    /// The position of each value's latest event.
    #[serde(skip)]
    latest: FxHashMap<Key, usize>,
    /// The value of each event at which an undecided instance could begin.
    #[serde(skip)]
    homes: FxHashMap<usize, Key>,
}

/// The events that have one value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Party {
    value: Key,
    pub chain: Chain,
    /// The positions of its events, from the first that is undecided.
    positions: VecDeque<usize>,
    /// When the latest was.
    active: Time,
    /// It stands until the party's next event, or its next deadline.
    #[serde(skip)]
    preview: OnceLock<Arc<Preview>>,
}

impl Crowd {
    /// Rebuilds what is not saved.
    pub(crate) fn index(&mut self) {
        for (&latest, party) in &self.parties {
            self.latest.insert(party.value, latest);
            self.homes.extend(party.positions.iter().map(|&position| (position, party.value)));
        }
    }

    fn party(&self, value: Key) -> Option<&Party> {
        self.parties.get(self.latest.get(&value)?).map(Box::as_ref)
    }

    pub(crate) fn push(&mut self, passing: Passing, cx: Context, decisions: &mut Decisions) {
        let (Some(event), stamp) = (passing.event.clone(), passing.moment.stamp) else { return };
        if let Some(value) = value_of(&event, cx) {
            let known = self.latest.insert(value, stamp.position);
            let party = known.and_then(|latest| self.parties.remove(&latest));
            let mut party = party.unwrap_or_else(|| Party::new(value, cx).into());
            self.let_overhear(&mut party.chain, known, cx);
            party.chain.push(passing, cx, decisions);
            (party.active, party.preview) = (stamp.time, OnceLock::new());

            party.positions.push_back(stamp.position);
            self.homes.insert(stamp.position, value);
            while let Some(&first) = party.positions.front()
                && party.chain.stages.iter().all(|stage| !stage.is_undecided(first))
            {
                party.positions.pop_front();
                self.homes.remove(&first);
            }
            self.parties.insert(stamp.position, party);
        }
        if self.overheard.len() >= OVERHEARD {
            self.overheard.pop_front();
        }
        self.overheard.push_back((stamp.position, event));
        if self.parties.len() > cx.settings.max_open
            && let Some(position) = self.end_idlest(stamp, cx, decisions)
        {
            decisions.doubts.push(Doubt { position, limit: Limit::MaxOpen });
        }
    }

    /// Gives `chain` the others' events since its own `latest`.
    fn let_overhear(&self, chain: &mut Chain, latest: Option<usize>, cx: Context) {
        for (_, event) in self.overheard.iter().filter(|(position, _)| Some(*position) > latest) {
            chain.overhear(event, cx);
        }
    }

    /// Ends the parties that have been idle for too long to have an instance that could go on.
    pub(crate) fn advance(&mut self, now: Stamp, cx: Context, decisions: &mut Decisions) {
        let Some(patience) = cx.plan.patience else { return };
        while self.parties.first_key_value().is_some_and(|(_, party)| now.time - party.active > patience) {
            self.end_idlest(now, cx, decisions);
        }
    }

    /// Returns the position of its latest event.
    fn end_idlest(&mut self, now: Stamp, cx: Context, decisions: &mut Decisions) -> Option<usize> {
        let (latest, mut party) = self.parties.pop_first()?;
        self.latest.remove(&party.value);
        for position in &party.positions {
            self.homes.remove(position);
        }
        party.chain.end(after(latest, now), cx, decisions);
        Some(latest)
    }

    /// Decides everything.
    pub(crate) fn end(&mut self, now: Stamp, cx: Context, decisions: &mut Decisions) {
        while self.end_idlest(now, cx, decisions).is_some() {}
        self.overheard.clear();
    }

    /// As [`Chain::ask_about`].
    pub(crate) fn ask_about(&self, moment: &Moment, event: &Event, cx: Context) {
        match value_of(event, cx).and_then(|value| self.party(value)) {
            Some(party) => party.chain.ask_about(moment, cx),
            None => Chain::of(Vec::new()).ask_about(moment, cx),
        }
    }

    /// Whether an instance of `level` that starts at `first` could yet be settled.
    pub(crate) fn is_undecided(&self, first: usize, level: usize) -> bool {
        let is_foreseen = self.overheard.back().is_none_or(|&(last, _)| last < first);
        let party = self.homes.get(&first).and_then(|&value| self.party(value));
        is_foreseen || party.is_some_and(|party| party.chain.stages[level - 1].is_undecided(first))
    }

    /// Drops the previews that a deadline has outdated.
    pub(crate) fn refresh(&mut self, now: Time) {
        for party in self.parties.values_mut() {
            if party.preview.get().is_some_and(|preview| !preview.stands_at(now)) {
                party.preview = OnceLock::new();
            }
        }
    }

    /// The provisional reading of each party, with `next` taken into account.
    pub(crate) fn previews(&self, next: Option<&Passing>, now: Stamp, cx: Context) -> Vec<Arc<Preview>> {
        let coming = next.and_then(|passing| value_of(passing.event.as_ref()?, cx));
        let mut previews = Vec::new();
        for (&latest, party) in self.parties.iter().filter(|(_, party)| Some(party.value) != coming) {
            let make = || Arc::new(party.chain.preview(None, after(latest, now), cx));
            let kept = party.preview.get_or_init(make);
            previews.push(if kept.stands_at(now.time) { kept.clone() } else { make() });
        }
        if let Some(value) = coming {
            let mut chain = self.party(value).map_or_else(|| Chain::new(cx), |party| party.chain.clone());
            self.let_overhear(&mut chain, self.latest.get(&value).copied(), cx);
            previews.push(chain.preview(next.cloned(), now, cx).into());
        }
        previews
    }
}

impl Party {
    fn new(value: Key, cx: Context) -> Self {
        Self { value, chain: Chain::new(cx), positions: VecDeque::new(), active: Time::MIN, preview: OnceLock::new() }
    }
}

fn value_of(event: &Event, cx: Context) -> Option<Key> {
    Some(event.get(cx.weights?.schema.binding.as_ref()?.key())?.key())
}

/// The present, for a party whose `latest` event was at that position. Others' events are no part of its clock.
fn after(latest: usize, now: Stamp) -> Stamp {
    Stamp { position: latest.saturating_add(1), ..now }
}
