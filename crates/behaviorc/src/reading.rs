//! What was found.

use behaviorc_events::{Instance, Name};
use behaviorc_recognizer::Outcome;

/// The tasks found in a game. An event in none of them is noise.
#[derive(Clone, Debug)]
pub struct Reading(pub(crate) Outcome);

impl Reading {
    /// Every task instance, in order of its first event; a parent comes before its sub-tasks.
    pub fn tasks(&self) -> impl Iterator<Item = Task<'_>> {
        (0..self.0.reading.instances().len()).map(|index| Task { reading: self, index })
    }

    /// How many instances were closed early because too many were open, or for too long.
    pub fn evictions(&self) -> usize {
        self.0.evictions.len()
    }
}

/// One occurrence of a task.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    reading: &'a Reading,
    index: usize,
}

impl<'a> Task<'a> {
    fn instance(&self) -> &'a Instance {
        &self.reading.0.reading.instances()[self.index]
    }

    /// The name of its rule.
    pub fn name(&self) -> &'a str {
        self.instance().task.as_str()
    }

    /// The value of the parameter at `position`, if it has one.
    pub fn argument(&self, position: usize) -> Option<&'a str> {
        self.instance().arguments.get(position)?.as_ref().map(Name::as_str)
    }

    /// Whether it has met its rule. It may still grow.
    pub fn is_finished(&self) -> bool {
        self.instance().finished
    }

    /// The events that it owns itself, numbered from 0 in the order in which they were observed.
    pub fn events(&self) -> &'a [usize] {
        &self.instance().events
    }

    /// The task that it is a part of.
    pub fn parent(&self) -> Option<Self> {
        self.instance().parent.map(|index| Self { index, ..*self })
    }

    /// Its sub-tasks, in order.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let reading = self.reading;
        self.instance().children.iter().map(move |&index| Self { reading, index })
    }
}
