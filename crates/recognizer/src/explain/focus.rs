//! Whose goals are worked out.

use std::collections::BTreeSet;

use behaviorc_events::{Event, Key};
use serde::{Deserialize, Serialize};

/// Most of a game's actors are its own, and it has no need to guess at their goals.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Focus {
    #[default]
    Everyone,
    /// Only an event that has one of these values in some field can begin a cluster.
    On(BTreeSet<Key>),
}

impl Focus {
    pub(crate) fn admits(&self, event: &Event) -> bool {
        let Self::On(values) = self else { return true };
        event.fields().iter().flat_map(|(_, value)| value.each()).any(|value| values.contains(&value.key()))
    }

    /// Whether it takes in `value`; or with none, everyone.
    pub(crate) fn covers(&self, value: Option<Key>) -> bool {
        match self {
            Self::Everyone => true,
            Self::On(values) => value.is_some_and(|value| values.contains(&value)),
        }
    }

    /// One that [covers](Self::covers) `value` as well.
    pub(crate) fn widened(&self, value: Option<Key>) -> Self {
        match (self, value) {
            (Self::On(values), Some(value)) => Self::On(values.iter().copied().chain([value]).collect()),
            _ => Self::Everyone,
        }
    }
}
