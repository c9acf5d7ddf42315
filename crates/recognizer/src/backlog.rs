//! What a host has given a recognizer, and the budget has not yet let it get to.

use std::collections::VecDeque;

use behaviorc_events::{Event, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Input {
    Observe(Event),
    Foresee(Event),
    Advance(Time),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Backlog {
    inputs: VecDeque<Input>,
    events: usize,
}

impl Backlog {
    pub(crate) fn of(inputs: VecDeque<Input>) -> Self {
        Self { events: inputs.iter().filter(|input| matches!(input, Input::Observe(_))).count(), inputs }
    }

    pub(crate) fn inputs(&self) -> &VecDeque<Input> {
        &self.inputs
    }

    /// How many of those are events to observe.
    pub(crate) fn events(&self) -> usize {
        self.events
    }

    pub(crate) fn push(&mut self, input: Input) {
        self.events += usize::from(matches!(input, Input::Observe(_)));
        match (self.inputs.back_mut(), input) {
            (Some(Input::Advance(last)), Input::Advance(now)) => *last = now.max(*last),
            (_, input) => self.inputs.push_back(input),
        }
    }

    pub(crate) fn pop(&mut self) -> Option<Input> {
        let input = self.inputs.pop_front()?;
        self.events -= usize::from(matches!(input, Input::Observe(_)));
        Some(input)
    }
}
