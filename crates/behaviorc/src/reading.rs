//! What was found.

use std::fmt;
use std::sync::Arc;

use behaviorc_events::{Instance, Key, Name};
use behaviorc_grammar::{Grammar, Want};
use behaviorc_recognizer::Outcome;

/// The tasks found in a game. An event in none of them is noise.
#[derive(Clone, Debug)]
pub struct Reading {
    pub(crate) outcome: Outcome,
    pub(crate) grammar: Arc<Grammar>,
}

impl Reading {
    /// Every task instance of every layer, in order of its first event; a parent comes before its sub-tasks.
    pub fn tasks(&self) -> impl Iterator<Item = Task<'_>> {
        let of_lane =
            |lane| (0..self.outcome.lane(lane).instances().len()).map(move |index| Task { reading: self, lane, index });
        let mut tasks: Vec<Task> = (0..=self.outcome.others.len()).flat_map(of_lane).collect();
        tasks.sort_by_key(|task| task.instance().first);
        tasks.into_iter()
    }

    /// How many instances were closed early because too many were open, or for too long.
    pub fn evictions(&self) -> usize {
        self.outcome.caveats.evictions.len()
    }
}

/// One occurrence of a task.
#[derive(Clone, Copy, Debug)]
pub struct Task<'a> {
    reading: &'a Reading,
    lane: usize,
    index: usize,
}

impl<'a> Task<'a> {
    fn instance(&self) -> &'a Instance {
        &self.reading.outcome.lane(self.lane).instances()[self.index]
    }

    /// The number by which [updates](crate::Update::id) know it.
    pub fn id(&self) -> u64 {
        self.reading.outcome.number(self.lane, self.index, &self.reading.grammar)
    }

    /// The name of its rule.
    pub fn name(&self) -> &'a str {
        self.instance().task.as_str()
    }

    /// The layer that its rule is in, unless that is the main one.
    pub fn layer(&self) -> Option<&'a str> {
        self.reading.grammar.lanes()[self.lane].layer.as_ref().map(Name::as_str)
    }

    /// The value of the parameter at `position`, if it has one.
    pub fn argument(&self, position: usize) -> Option<&'a str> {
        self.instance().arguments.get(position)?.as_ref().map(Name::as_str)
    }

    /// The value of each of its parameters, where it has one.
    pub fn arguments(&self) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
        self.instance().arguments.iter().map(|value| value.as_ref().map(Name::as_str))
    }

    /// The steps that it could take next. It has none once it is closed.
    pub fn expects(&self) -> impl Iterator<Item = Expected> + use<> {
        self.reading.outcome.expects(self.lane, self.index, &self.reading.grammar).into_iter().map(Expected)
    }

    /// The steps that it takes to have gone unreported, as a rule would spell them.
    pub fn assumed(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.instance().assumed.iter().map(String::as_str)
    }

    /// Whether it has met its rule. It may still grow.
    pub fn is_finished(&self) -> bool {
        self.instance().finished
    }

    /// The events that it owns itself, numbered from 0 in the order in which they were observed. For a rule that
    /// only watches, they are those that it watched.
    pub fn events(&self) -> &'a [usize] {
        &self.instance().events
    }

    /// The task that it is a part of.
    pub fn parent(&self) -> Option<Self> {
        self.instance().parent.map(|index| Self { index, ..*self })
    }

    /// Its sub-tasks, in order.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'a> {
        let parent = *self;
        self.instance().children.iter().map(move |&index| Self { index, ..parent })
    }
}

/// A step that a task could take next. It displays as a rule would spell it, such as `drop(object: crate#2)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expected(Want);

impl Expected {
    /// The verb, the class of verbs, or the sub-task. It is `_` for any verb.
    pub fn name(&self) -> &str {
        self.0.name.as_str()
    }

    /// Whether it is a sub-task, and not an event.
    pub fn is_task(&self) -> bool {
        self.0.is_task
    }

    /// The value or class that a field, or a sub-task's parameter, must have, if only one will do.
    pub fn get(&self, field: &str) -> Option<&str> {
        self.0.value(Key::of(field)).map(Name::as_str)
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
