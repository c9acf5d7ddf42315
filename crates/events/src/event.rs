//! One thing that someone did or said.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Key, Name, Time, field};

/// An action or an utterance. Cloning shares the fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// When it happened.
    pub time: Time,
    /// The verb.
    pub action: Name,
    fields: Arc<SmallVec<[(Name, Name); 4]>>,
}

impl Event {
    /// An event with these fields and their values. An empty field is one that is left out.
    pub fn new(time: Time, action: Name, fields: impl IntoIterator<Item = (Name, Name)>) -> Self {
        Self { time, action, fields: Arc::new(fields.into_iter().collect()) }
    }

    /// The same event at another time.
    pub fn at(&self, time: Time) -> Self {
        Self { time, ..self.clone() }
    }

    /// Its fields, to change in place. They are copied only if a clone shares them.
    pub fn fields_mut(&mut self) -> &mut SmallVec<[(Name, Name); 4]> {
        Arc::make_mut(&mut self.fields)
    }

    /// Each field and its value.
    pub fn fields(&self) -> &[(Name, Name)] {
        &self.fields
    }

    /// The value of the field with this key.
    #[inline]
    pub fn get(&self, field: Key) -> Option<&Name> {
        self.fields.iter().find(|(name, _)| name.key() == field).map(|(_, value)| value)
    }

    /// The fields `arg1`, `arg2` and so on, which a step of a plan has.
    pub fn arguments(&self) -> impl Iterator<Item = &Name> {
        (0..).map_while(|place| self.get(field::argument(place).key()))
    }

    /// Who acted.
    pub fn actor(&self) -> Option<&Name> {
        self.get(field::ACTOR.key())
    }

    /// What was acted on.
    pub fn object(&self) -> Option<&Name> {
        self.get(field::OBJECT.key())
    }

    /// To whom, or where.
    pub fn target(&self) -> Option<&Name> {
        self.get(field::TARGET.key())
    }

    /// What was said.
    pub fn text(&self) -> Option<&Name> {
        self.get(field::TEXT.key())
    }

    /// The dialogue act.
    pub fn act(&self) -> Option<&Name> {
        self.get(field::ACT.key())
    }

    /// This event with `act` as its dialogue act, in place of any that it had.
    pub fn with_act(&self, act: &str) -> Self {
        let replaced = [&*field::ACT, &*field::SPEECH, &*field::CONTENT, &*field::REFERENT];
        let kept = self.fields.iter().filter(|(name, _)| !replaced.contains(&name)).cloned();
        let added = field::of_act(act).map(|(name, value)| (name.clone(), Name::new(value)));
        Self::new(self.time, self.action.clone(), kept.chain(added))
    }
}
