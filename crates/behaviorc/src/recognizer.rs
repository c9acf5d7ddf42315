//! Following one game.

use std::sync::Arc;

use behaviorc_events::Time;
use behaviorc_lexer::acts::{Classifier, Conversation};

use crate::{Error, Event, Guards, Pack, Reading};

/// Follows one game, an event at a time.
#[derive(Clone)]
pub struct Recognizer {
    tasks: behaviorc_recognizer::Recognizer,
    classifier: Option<Arc<Classifier>>,
    conversation: Conversation,
}

impl Recognizer {
    pub(crate) fn new(pack: &Pack, guards: &Guards) -> Result<Self, Error> {
        let tasks = behaviorc_recognizer::Recognizer::new(pack.0.model.clone(), guards.answers(pack.0.grammar())?);
        Ok(Self { tasks, classifier: pack.0.classifier.clone(), conversation: Conversation::default() })
    }

    /// Takes the next event. One that is earlier than the last is taken as happening now.
    ///
    /// An event with `text` and no `act` gets one from the pack's classifier, if it has one.
    pub fn observe(&mut self, event: &Event) {
        let mut event = event.to_inner();
        self.classifier.iter().for_each(|classifier| classifier.complete(&mut event, &mut self.conversation));
        self.tasks.observe(&event);
    }

    /// Moves time on to `seconds` with no event, so that time limits can run out.
    pub fn advance(&mut self, seconds: f64) {
        self.tasks.advance(Time::from_seconds(seconds).unwrap_or(Time::MIN));
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Reading {
        Reading(self.tasks.so_far())
    }

    /// Ends the game, and gives its final reading, in which steps that led nowhere are noise.
    pub fn finish(self) -> Reading {
        Reading(self.tasks.finish())
    }
}
