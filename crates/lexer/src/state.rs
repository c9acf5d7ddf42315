//! Object state, from which actions get their preconditions and effects (Orkin, "Tokenizing Physical Acts").

use behaviorc_events::{Event, Key, Name, Time, field};
use rustc_hash::FxHashMap;

type Fields = Vec<(Name, Name)>;

/// Follows the state of one session's objects. An action is held back until its effects are known.
#[derive(Clone)]
pub struct Tracker {
    /// How long after an action a change still counts as its effect; `None` in a log with no time.
    moment: Option<Time>,
    states: FxHashMap<Key, Fields>,
    held: Option<Held>,
    /// The `pre.` and `post.` fields that have been spelled, by a digest of their parts.
    names: FxHashMap<Key, Name>,
}

#[derive(Clone)]
struct Held {
    time: Time,
    action: Name,
    object: Option<Name>,
    fields: Fields,
    /// The `post.` fields so far.
    after: Fields,
}

impl Tracker {
    /// `moment` is how long after an action a change is its effect, or `None` if there is no time.
    pub fn new(moment: Option<Time>) -> Self {
        Self { moment, states: FxHashMap::default(), held: None, names: FxHashMap::default() }
    }

    /// Takes an action, and returns the one before it, which can have no more effects.
    pub fn act(&mut self, time: Time, action: Name, mut fields: Fields) -> Option<Event> {
        let object = fields.iter().find(|(name, _)| *name == *field::OBJECT).map(|(_, object)| object.clone());
        let mut after = Fields::new();
        for (attribute, value) in
            object.as_ref().and_then(|object| self.states.get(&object.key())).into_iter().flatten()
        {
            add(&mut fields, spell(&mut self.names, field::PRE, None, attribute), value.clone());
            after.push((spell(&mut self.names, field::POST, None, attribute), value.clone()));
        }
        self.held.replace(Held { time, action, object, fields, after }).map(Held::release)
    }

    /// Takes one attribute of a state change.
    pub fn change(&mut self, time: Time, object: &Name, attribute: &Name, value: Name) {
        if let Some(held) =
            self.held.as_mut().filter(|held| self.moment.is_none_or(|moment| time - held.time <= moment))
        {
            let other = Some(object).filter(|&object| held.object.as_ref() != Some(object));
            set(&mut held.after, spell(&mut self.names, field::POST, other, attribute), value.clone());
        }
        set(self.states.entry(object.key()).or_default(), attribute.clone(), value);
    }

    /// The action that is held back, with its effects so far.
    pub fn release(&mut self) -> Option<Event> {
        self.held.take().map(Held::release)
    }
}

impl Held {
    fn release(mut self) -> Event {
        self.after.into_iter().for_each(|(name, value)| add(&mut self.fields, name, value));
        Event::new(self.time, self.action, self.fields)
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
