//! An event, as the host gives it.

use behaviorc_events::{Name, Time, field};

/// Something that a player or character did or said. Building one allocates, and cloning one does not.
#[derive(Clone, Debug)]
pub struct Event(pub(crate) behaviorc_events::Event);

impl Event {
    /// An event with the verb `action`, at `seconds` on any clock. A time that is not a number means "now".
    pub fn new(seconds: f64, action: &str) -> Self {
        Self(behaviorc_events::Event::new(time(seconds), Name::new(action), []))
    }

    /// Sets a field: `actor`, `object`, `target`, `text`, `act`, `pre.on`, or any other that the rules test.
    #[must_use]
    pub fn with(self, field: &str, value: &str) -> Self {
        let name = Name::new(field);
        if name == *field::ACT {
            return Self(self.0.with_act(value));
        }
        let value = if name == *field::TEXT { Name::verbatim(value) } else { Name::new(value) };
        let mut fields: Vec<_> = self.0.fields().iter().filter(|(present, _)| *present != name).cloned().collect();
        fields.extend((!value.as_str().is_empty()).then_some((name, value)));
        Self(behaviorc_events::Event::new(self.0.time, self.0.action, fields))
    }

    /// The same event at another time, for a host that builds its common events once.
    #[must_use]
    pub fn at(&self, seconds: f64) -> Self {
        let mut event = self.clone();
        event.0.time = time(seconds);
        event
    }
}

pub(crate) fn time(seconds: f64) -> Time {
    Time::from_seconds(seconds).unwrap_or(Time::MIN)
}
