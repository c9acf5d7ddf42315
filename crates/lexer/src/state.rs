//! Object state, from which actions get their preconditions and effects (Orkin, "Tokenizing Physical Acts").

use behaviorc_events::field::StateField;
use behaviorc_events::{Event, Key, Name, Time, field, in_order};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

type Fields = Vec<(Name, Name)>;

/// Follows the state of one session's objects. An action is held back until its effects are known.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tracker {
    /// How long after an action a change still counts as its effect; `None` in a log with no time.
    moment: Option<Time>,
    #[serde(with = "in_order")]
    states: FxHashMap<Key, Fields>,
    held: Option<Held>,
    /// The `pre.` and `post.` fields that have been spelled, by a digest of their parts.
    #[serde(with = "in_order")]
    names: FxHashMap<Key, Name>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Held {
    event: Event,
    /// The `pre.` fields, and the states of its actor and others.
    before: Fields,
    /// The `post.` fields so far.
    after: Fields,
}

impl Tracker {
    /// `moment` is how long after an action a change is its effect, or `None` if there is no time.
    pub fn new(moment: Option<Time>) -> Self {
        Self { moment, states: FxHashMap::default(), held: None, names: FxHashMap::default() }
    }

    /// Changes how long after an action a change is its effect.
    pub fn set_window(&mut self, moment: Time) {
        self.moment = Some(moment);
    }

    /// Takes an action, and returns the one before it, which can have no more effects. The action gets those of
    /// the `wanted` fields that there is a state for.
    pub fn act(&mut self, event: Event, wanted: &[StateField]) -> Option<Event> {
        let (mut before, mut after) = (Fields::new(), Fields::new());
        let state = event.object().and_then(|object| self.states.get(&object.key()));
        for (attribute, value) in state.into_iter().flatten() {
            before.push((spell(&mut self.names, field::PRE, None, attribute), value.clone()));
            after.push((spell(&mut self.names, field::POST, None, attribute), value.clone()));
        }
        for StateField { name, owner, attribute } in wanted {
            let state = event.get(owner.key()).and_then(|owner| self.states.get(&owner.key()));
            let found = state.into_iter().flatten().find(|(own, _)| own == attribute);
            before.extend(found.map(|(_, value)| (name.clone(), value.clone())));
        }
        self.held.replace(Held { event, before, after }).map(Held::release)
    }

    /// Whether a change at `time` would be an effect of the action that is held back.
    pub fn awaits_effects(&self, time: Time) -> bool {
        self.held.as_ref().is_some_and(|held| self.moment.is_none_or(|moment| time - held.event.time <= moment))
    }

    /// Takes one attribute of a state change.
    pub fn change(&mut self, time: Time, object: &Name, attribute: &Name, value: Name) {
        let is_effect = self.awaits_effects(time);
        if let Some(held) = self.held.as_mut().filter(|_| is_effect) {
            let other = Some(object).filter(|&object| held.event.object() != Some(object));
            set(&mut held.after, spell(&mut self.names, field::POST, other, attribute), value.clone());
        }
        set(self.states.entry(object.key()).or_default(), attribute.clone(), value);
    }

    /// About how many bytes it holds.
    pub fn memory(&self) -> usize {
        const PER_NAME: usize = 96;
        let attributes: usize = self
            .states
            .values()
            .map(|fields| fields.capacity() * size_of::<(Name, Name)>() + fields.len() * 2 * PER_NAME)
            .sum();
        self.states.capacity() * size_of::<(Key, Fields)>() + attributes + self.names.len() * PER_NAME
    }

    /// The action that is held back, with its effects so far.
    pub fn held(&self) -> Option<Event> {
        self.held.clone().map(Held::release)
    }

    /// The same, which is then held no more.
    pub fn release(&mut self) -> Option<Event> {
        self.held.take().map(Held::release)
    }
}

impl Held {
    fn release(self) -> Event {
        if self.before.is_empty() && self.after.is_empty() {
            return self.event;
        }
        let mut fields = self.event.fields().to_vec();
        self.before.into_iter().chain(self.after).for_each(|(name, value)| add(&mut fields, name, value));
        Event::new(self.event.time, self.event.action, fields)
    }
}

/// The field for an `attribute` of the action's object, or of an `other`.
fn spell(names: &mut FxHashMap<Key, Name>, prefix: &str, other: Option<&Name>, attribute: &Name) -> Name {
    let key = attribute.key().and(prefix.len() as u64).and(other.map_or(0, |other| other.kind().0));
    names
        .entry(key)
        .or_insert_with(|| {
            Name::new(&format!(
                "{prefix}{}{attribute}",
                other.map_or(String::new(), |other| format!("{}.", other.kind_str()))
            ))
        })
        .clone()
}

/// Adds a field, unless the log gives it outright.
pub(crate) fn add(fields: &mut Fields, name: Name, value: Name) {
    if fields.iter().all(|(present, _)| *present != name) {
        fields.push((name, value));
    }
}

fn set(fields: &mut Fields, name: Name, value: Name) {
    match fields.iter_mut().find(|(present, _)| *present == name) {
        Some((_, present)) => *present = value,
        None => fields.push((name, value)),
    }
}
