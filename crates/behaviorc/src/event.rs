//! An event, as the host gives it.

use behaviorc_events::{Name, Time, field};

/// Something that a player or character did or said.
#[derive(Clone, Debug)]
pub struct Event {
    time: Time,
    action: Name,
    fields: Vec<(Name, Name)>,
}

impl Event {
    /// An event with the verb `action`, at `seconds` on any clock. A time that is not a number means "now".
    pub fn new(seconds: f64, action: &str) -> Self {
        Self { time: Time::from_seconds(seconds).unwrap_or(Time::MIN), action: Name::new(action), fields: Vec::new() }
    }

    /// Sets a field: `actor`, `object`, `target`, `text`, `act`, `pre.on`, or any other that the rules test.
    pub fn with(mut self, field: &str, value: &str) -> Self {
        let name = Name::new(field);
        if name == *field::ACT {
            field::of_act(value).for_each(|(name, part)| self.set(name.clone(), Name::new(part)));
        } else {
            let value = if name == *field::TEXT { Name::verbatim(value) } else { Name::new(value) };
            self.set(name, value);
        }
        self
    }

    fn set(&mut self, name: Name, value: Name) {
        self.fields.retain(|(present, _)| *present != name);
        self.fields.extend((!value.as_str().is_empty()).then_some((name, value)));
    }

    pub(crate) fn to_inner(&self) -> behaviorc_events::Event {
        behaviorc_events::Event::new(self.time, self.action.clone(), self.fields.clone())
    }
}
