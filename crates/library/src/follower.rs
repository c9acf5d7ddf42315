//! Follows one game, to advise its characters.

use std::sync::{Arc, OnceLock};

use behaviorc_events::{Event, Name, Time};
use behaviorc_lexer::acts::Conversation;
use behaviorc_live::envelope::{DAMAGED, Envelope};
use behaviorc_recognizer::{GuardFn, Recognizer};

use crate::advice::{Memory, Occasion, Prospect, follow};
use crate::{Advisor, Chance, Suggestion};

/// A saved advisor's body is its memory, its conversation, and the bytes of its recognizer if it has one.
const SAVED: Envelope = Envelope { magic: b"BHVCADVR", version: 1, foreign: "it is not a saved advisor" };

/// It is given events only, never their annotations, so it can know nothing of what comes later.
#[derive(Clone)]
pub struct Follower {
    advisor: Arc<Advisor>,
    memory: Memory,
    conversation: Conversation,
    recognizer: Option<Recognizer>,
    /// The next steps of the recognizer's open tasks, once they have been asked for since the last event.
    prospects: OnceLock<Option<Vec<Prospect>>>,
}

impl Follower {
    /// A follower that has seen nothing. `guards` answer those of the library's pack.
    pub fn new(advisor: Arc<Advisor>, guards: Vec<GuardFn>) -> Self {
        let recognizer = advisor.model().map(|model| Recognizer::live(model.clone(), guards));
        let (memory, conversation) = (Memory::default(), Conversation::default());
        Self { advisor, memory, conversation, recognizer, prospects: OnceLock::new() }
    }

    /// All that it remembers of its game.
    pub fn save(&self) -> Vec<u8> {
        SAVED.seal(&(&self.memory, &self.conversation, self.recognizer.as_ref().map(Recognizer::save)))
    }

    /// Goes on from a [save](Self::save), whatever library that was made with, or says what is wrong with it.
    pub fn restore(advisor: Arc<Advisor>, guards: Vec<GuardFn>, saved: &[u8]) -> Result<Self, String> {
        let (_, (memory, conversation, tasks)): (_, (Memory, _, Option<Vec<u8>>)) = SAVED.open(saved)?;
        if !memory.is_sound() {
            return Err(DAMAGED.to_owned());
        }
        let mut follower = Self { memory, conversation, ..Self::new(advisor, guards.clone()) };
        if let Some((recognizer, model)) = follower.recognizer.as_mut().zip(follower.advisor.model()) {
            match tasks {
                Some(bytes) => {
                    *recognizer =
                        Recognizer::restore(model.clone(), guards, &bytes).map_err(|damage| damage.to_string())?
                }
                None => recognizer.pass(follower.memory.len(), Time::MIN),
            }
            if recognizer.events() != follower.memory.len() {
                return Err(DAMAGED.to_owned());
            }
        }
        Ok(follower)
    }

    /// Takes the next event.
    pub fn observe(&mut self, mut event: Event) {
        if let Some(classifier) = self.advisor.pack().and_then(|pack| pack.classifier.as_ref()) {
            classifier.complete(&mut event, &mut self.conversation);
        }
        self.advisor.remember(&event, &mut self.memory);
        if let Some(recognizer) = &mut self.recognizer {
            follow(recognizer, &event);
        }
        self.prospects.take();
    }

    fn occasion<'a>(&self, actor: Option<&'a Name>) -> Occasion<'_, 'a> {
        let prospects = self.prospects.get_or_init(|| self.advisor.prospects(self.recognizer.as_ref()?, &self.memory));
        Occasion { memory: &self.memory, prospects: prospects.as_deref(), actor }
    }

    /// Every move that is open to `actor`, the likeliest first.
    pub fn chances(&self, actor: Option<&Name>) -> Vec<Chance<'_>> {
        self.advisor.chances(self.occasion(actor))
    }

    /// The best `top` things for `actor` to do or say next, of those that `allow` passes.
    pub fn suggest(
        &self,
        actor: Option<&Name>,
        top: usize,
        allow: &mut dyn FnMut(&Suggestion) -> bool,
    ) -> Vec<Suggestion<'_>> {
        self.advisor.suggest(self.occasion(actor), top, allow)
    }
}
