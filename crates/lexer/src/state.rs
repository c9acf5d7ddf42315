//! Object state, from which actions get their preconditions and effects (Orkin, "Tokenizing Physical Acts").

use behaviorc_events::{Event, Interner, Key, Name, Time, field};
use rustc_hash::FxHashMap;

type Fields = Vec<(Name, Name)>;

/// Follows the state of one session's objects. An action is held back until its effects are known.
pub(crate) struct Tracker {
    /// How long after an action a change still counts as its effect; `None` in a log with no time.
    moment: Option<Time>,
    states: FxHashMap<Key, Fields>,
    held: Option<Held>,
}

struct Held {
    time: Time,
    action: Name,
    object: Option<Name>,
    fields: Fields,
    /// The `post.` fields so far.
    after: Fields,
}

impl Tracker {
    pub(crate) fn new(moment: Option<Time>) -> Self {
        Self { moment, states: FxHashMap::default(), held: None }
    }

    /// Takes an action, and returns the one before it, which can have no more effects.
    pub(crate) fn act(&mut self, time: Time, action: Name, mut fields: Fields, names: &mut Interner) -> Option<Event> {
        let object = fields.iter().find(|(name, _)| *name == *field::OBJECT).map(|(_, object)| object.clone());
        let mut after = Fields::new();
        for (attribute, value) in
            object.as_ref().and_then(|object| self.states.get(&object.key())).into_iter().flatten()
        {
            add(&mut fields, names.name(&format!("{}{attribute}", field::PRE)), value.clone());
            after.push((names.name(&format!("{}{attribute}", field::POST)), value.clone()));
        }
        self.held.replace(Held { time, action, object, fields, after }).map(Held::release)
    }

    /// Takes one attribute of a state change.
    pub(crate) fn change(&mut self, time: Time, object: &Name, attribute: &Name, value: Name, names: &mut Interner) {
        if let Some(held) =
            self.held.as_mut().filter(|held| self.moment.is_none_or(|moment| time - held.time <= moment))
        {
            let effect = match &held.object {
                Some(own) if own == object => format!("{}{attribute}", field::POST),
                _ => format!("{}{}.{attribute}", field::POST, object.kind_str()),
            };
            set(&mut held.after, names.name(&effect), value.clone());
        }
        set(self.states.entry(object.key()).or_default(), attribute.clone(), value);
    }

    /// The last action.
    pub(crate) fn finish(self) -> Option<Event> {
        self.held.map(Held::release)
    }
}

impl Held {
    fn release(mut self) -> Event {
        self.after.into_iter().for_each(|(name, value)| add(&mut self.fields, name, value));
        Event::new(self.time, self.action, self.fields)
    }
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
