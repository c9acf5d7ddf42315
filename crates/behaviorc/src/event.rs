//! An event, as the host gives it.

use behaviorc_events::{Name, Time, field};

/// A verb, a field's name or a value, prepared once so that it need not be hashed or copied for each event.
///
/// It belongs to no pack or thread, and cloning it does not allocate.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(Name);

impl Symbol {
    /// The symbol spelled `text`.
    pub fn new(text: &str) -> Self {
        Self(Name::new(text))
    }

    /// Its spelling.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

/// Something that a player or character did or said.
///
/// Building one from text allocates, and cloning one does not. Nor, once it is warm, does refilling one from symbols:
///
/// ```
/// use behaviorc::{Event, Pack, Symbol};
///
/// let pack = Pack::from_text("crit($foe) : hit(target: $foe, damage > 50) ;")?;
/// let mut recognizer = pack.recognizer()?;
/// let [hit, target, damage, ghoul] = ["hit", "target", "damage", "ghoul"].map(Symbol::new);
/// let mut event = Event::new(0.0, "");
/// for (id, amount) in [(7, 20.0), (8, 72.5)] {
///     event.reset(1.0, &hit).set_entity(&target, &ghoul, id).set_number(&damage, amount);
///     recognizer.observe(&event);
/// }
/// assert_eq!(recognizer.finish().tasks().next().unwrap().argument(0), Some("ghoul#8"));
/// # Ok::<(), behaviorc::Error>(())
/// ```
#[derive(Debug)]
pub struct Event {
    pub(crate) inner: behaviorc_events::Event,
    /// The numbers and entities of earlier fillings, to respell.
    spare: Vec<Name>,
}

impl Event {
    /// An event with the verb `action`, at `seconds` on any clock. A time that is not a number means "now".
    pub fn new(seconds: f64, action: &str) -> Self {
        Self { inner: behaviorc_events::Event::new(time(seconds), Name::new(action), []), spare: Vec::new() }
    }

    /// Sets a field: `actor`, `object`, `target`, `text`, `act`, `pre.on`, or any other that the rules test.
    #[must_use]
    pub fn with(mut self, field: &str, value: &str) -> Self {
        self.set(&Symbol::new(field), &Symbol::new(value));
        self
    }

    /// The same event at another time, for a host that builds its common events once.
    #[must_use]
    pub fn at(&self, seconds: f64) -> Self {
        Self { inner: self.inner.at(time(seconds)), spare: Vec::new() }
    }

    /// Makes it an event with the verb `action` and no fields, at `seconds`.
    pub fn reset(&mut self, seconds: f64, action: &Symbol) -> &mut Self {
        self.inner.time = time(seconds);
        self.inner.action.clone_from(&action.0);
        let values = self.inner.fields_mut().drain(..).map(|(_, value)| value);
        self.spare.extend(values.filter(Name::is_scratch));
        self
    }

    /// Sets a field. An empty value leaves it out.
    pub fn set(&mut self, field: &Symbol, value: &Symbol) -> &mut Self {
        if field.0 == *field::ACT {
            self.inner = self.inner.with_act(value.as_str());
            return self;
        }
        let is_text = field.0 == *field::TEXT && value.0.has_identity();
        self.put(field, if is_text { Name::verbatim(value.as_str()) } else { value.0.clone() })
    }

    /// Sets a field to a number. One that is not finite leaves it out.
    pub fn set_number(&mut self, field: &Symbol, value: f64) -> &mut Self {
        let mut name = self.spare.pop().unwrap_or_else(Name::scratch);
        // Adding zero turns -0 into 0.
        if value.is_finite() {
            name.respell(format_args!("{}", value + 0.0), None)
        } else {
            name.respell(format_args!(""), None)
        }
        self.put(field, name)
    }

    /// Sets a field to one thing of a kind, such as `ghoul#7`.
    pub fn set_entity(&mut self, field: &Symbol, kind: &Symbol, id: u64) -> &mut Self {
        let mut name = self.spare.pop().unwrap_or_else(Name::scratch);
        name.respell(format_args!("{}#{id}", kind.0), Some(kind.as_str().len()).filter(|&length| length > 0));
        self.put(field, name)
    }

    fn put(&mut self, field: &Symbol, value: Name) -> &mut Self {
        let fields = self.inner.fields_mut();
        if let Some(at) = fields.iter().position(|(present, _)| *present == field.0) {
            self.spare.extend(Some(fields.remove(at).1).filter(Name::is_scratch));
        }
        if !value.as_str().is_empty() {
            fields.push((field.0.clone(), value));
        } else if value.is_scratch() {
            self.spare.push(value);
        }
        self
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self { inner: self.inner.clone(), spare: Vec::new() }
    }
}

pub(crate) fn time(seconds: f64) -> Time {
    Time::from_seconds(seconds).unwrap_or(Time::MIN)
}
