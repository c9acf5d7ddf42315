//! Follows one game, to advise its characters.

use std::sync::{Arc, OnceLock};

use behaviorc_events::{Event, Name, Reading};
use behaviorc_lexer::acts::Conversation;
use behaviorc_recognizer::{GuardFn, Recognizer};

use crate::advice::Memory;
use crate::{Advisor, Suggestion};

/// It is given events only, never their annotations, so it can know nothing of what comes later.
#[derive(Clone)]
pub struct Follower {
    advisor: Arc<Advisor>,
    memory: Memory,
    conversation: Conversation,
    recognizer: Option<Recognizer>,
    /// The tasks so far, once they have been asked for since the last event.
    tasks: OnceLock<Option<Reading>>,
}

impl Follower {
    /// A follower that has seen nothing. `guards` answer those of the library's pack.
    pub fn new(advisor: Arc<Advisor>, guards: Vec<GuardFn>) -> Self {
        let recognizer = advisor.pack().map(|pack| Recognizer::live(pack.model.clone(), guards));
        Self {
            advisor,
            memory: Memory::default(),
            conversation: Conversation::default(),
            recognizer,
            tasks: OnceLock::new(),
        }
    }

    /// Takes the next event.
    pub fn observe(&mut self, mut event: Event) {
        if let Some(classifier) = self.advisor.pack().and_then(|pack| pack.classifier.as_ref()) {
            classifier.complete(&mut event, &mut self.conversation);
        }
        self.advisor.remember(&event, &mut self.memory);
        self.recognizer.iter_mut().for_each(|recognizer| recognizer.observe(&event));
        self.tasks.take();
    }

    /// The tasks so far, if the library has a pack.
    pub fn tasks(&self) -> Option<&Reading> {
        self.tasks.get_or_init(|| self.recognizer.as_ref().map(|recognizer| recognizer.so_far().reading)).as_ref()
    }

    /// The best `top` things for `actor` to do or say next, of those that `allow` passes.
    pub fn suggest(
        &self,
        actor: Option<&Name>,
        top: usize,
        allow: &mut dyn FnMut(&Suggestion) -> bool,
    ) -> Vec<Suggestion<'_>> {
        self.advisor.suggest(&self.memory, self.tasks(), actor, top, allow)
    }
}
