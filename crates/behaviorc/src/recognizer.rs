//! Following one game.

use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Name, Time};
use behaviorc_recognizer::GuardFn;

use crate::{Error, Event, Pack, Reading};

/// Follows one game, an event at a time.
#[derive(Clone)]
pub struct Recognizer(behaviorc_recognizer::Recognizer);

impl Recognizer {
    /// Takes the next event. One that is earlier than the last is taken as happening now.
    pub fn observe(&mut self, event: Event) {
        self.0.observe(&event.into_inner());
    }

    /// Moves time on to `seconds` with no event, so that time limits can run out.
    pub fn advance(&mut self, seconds: f64) {
        self.0.advance(Time::from_seconds(seconds).unwrap_or(Time::MIN));
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Reading {
        Reading(self.0.so_far())
    }

    /// Ends the game, and gives its final reading, in which steps that led nowhere are noise.
    pub fn finish(self) -> Reading {
        Reading(self.0.finish())
    }
}

/// Gathers the host's guards for a [`Recognizer`].
pub struct Builder {
    pack: Pack,
    guards: Vec<(Name, GuardFn)>,
}

impl Builder {
    pub(crate) fn new(pack: Pack) -> Self {
        Self { pack, guards: Vec::new() }
    }

    /// Answers the guard `name`. `answer` is given the event's time in seconds, and the arguments' values.
    ///
    /// It is mostly called during `observe` of that event. A step of a higher-level task may be asked about later,
    /// so an answer that depends on a changing world should go by the time.
    pub fn guard(mut self, name: &str, answer: impl Fn(f64, &[&str]) -> bool + Send + Sync + 'static) -> Self {
        let answer: GuardFn = Arc::new(move |event, values| {
            answer(event.time.seconds(), &values.iter().map(Name::as_str).collect::<Vec<_>>())
        });
        self.guards.push((Name::new(name), answer));
        self
    }

    /// The recognizer, or an error that names each of the pack's guards which has no answer.
    pub fn build(self) -> Result<Recognizer, Error> {
        let (mut answers, mut missing) = (Vec::new(), Vec::new());
        for guard in self.pack.0.grammar().guards() {
            match self.guards.iter().rfind(|(name, _)| *name == guard.name) {
                Some((_, answer)) => answers.push(answer.clone()),
                None => {
                    let error = Diagnostic::error(format!("the host has not registered the guard `{}`", guard.name));
                    missing.push(error.at(guard.place.clone()).hint("call `Builder::guard` with this name"));
                }
            }
        }
        if missing.is_empty() {
            Ok(Recognizer(behaviorc_recognizer::Recognizer::new(self.pack.0.model, answers)))
        } else {
            Err(Error(missing))
        }
    }
}
