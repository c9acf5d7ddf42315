//! One play-through.

use crate::{Event, Name};

/// The events of one play-through, in time order.
#[derive(Clone, Debug, Default)]
pub struct Session {
    /// What the log calls it.
    pub name: String,
    /// Whether the log gives times. If not, each event's time is its number.
    pub timed: bool,
    /// The cross-validation fold, if the log gives one.
    pub fold: Option<String>,
    /// The events.
    pub events: Vec<Event>,
    /// For each event, the row of the log that it came from.
    pub rows: Vec<usize>,
    /// For each event, its annotation. Kept apart from the events, so that no pattern or feature can read it.
    pub labels: Vec<Label>,
}

impl Session {
    /// Whether any of its events has a task, or is marked as noise.
    pub fn is_annotated(&self) -> bool {
        self.labels.iter().any(|label| *label != Label::Unknown)
    }
}

/// What an annotation says about one event.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Label {
    /// Not annotated.
    #[default]
    Unknown,
    /// The instances around the event, outermost first, each as `task#number`. With none, the event is noise.
    Path(Vec<Name>),
}

impl Label {
    /// Reads a `task` cell, such as `dinner#1/serve_food#7`, making each part's name with `name`.
    pub fn parse(cell: &str, mut name: impl FnMut(&str) -> Name) -> Self {
        if cell.trim() == "?" {
            return Self::Unknown;
        }
        let parts = cell.split('/').map(str::trim);
        let tight = |part: &str| match part.rsplit_once('#').filter(|(task, _)| task.ends_with(char::is_whitespace)) {
            Some((task, number)) => name(&format!("{}#{number}", task.trim_end())),
            None => name(part),
        };
        let is_noise = |part: &str| {
            let task = part.rsplit_once('#').map_or(part, |(task, _)| task.trim_end());
            part.is_empty() || task.eq_ignore_ascii_case("other")
        };
        Self::Path(parts.filter(|part| !is_noise(part)).map(tight).collect())
    }

    /// The path, unless the event is not annotated.
    pub fn path(&self) -> Option<&[Name]> {
        match self {
            Self::Unknown => None,
            Self::Path(path) => Some(path),
        }
    }
}
