//! Follows one game as it is played: object state, dialogue acts and tasks.

use behaviorc_events::{Event, Name, Time};
use behaviorc_lexer::Tracker;
use behaviorc_lexer::acts::Conversation;
use behaviorc_recognizer::{GuardFn, Outcome, Progress, Recognizer, Update};

use crate::Pack;
use crate::stored::{seal, unseal};

/// A saved game is sealed as weights are. Its body is the model's digest, and then the three parts of a [`Live`].
const MAGIC: &[u8; 8] = b"BHVCGAME";

/// It gives the same final reading as compiling the game's log would.
#[derive(Clone)]
pub struct Live {
    pack: Pack,
    tracker: Tracker,
    conversation: Conversation,
    recognizer: Recognizer,
}

impl Live {
    /// A game that has not begun. `guards` answer the grammar's guards, by number.
    pub fn new(pack: &Pack, guards: Vec<GuardFn>) -> Self {
        Self {
            tracker: Tracker::new(Some(pack.options.effect_window)),
            conversation: Conversation::default(),
            recognizer: Recognizer::new(pack.model.clone(), guards),
            pack: pack.clone(),
        }
    }

    /// The pack.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Takes an action. It is held back for its effects only if the pack tests any.
    pub fn observe(&mut self, mut event: Event) {
        self.pack.classifier.iter().for_each(|classifier| classifier.complete(&mut event, &mut self.conversation));
        let previous = self.tracker.act(event);
        let own = if self.pack.model.needs_effects() { None } else { self.tracker.release() };
        previous.iter().chain(&own).for_each(|event| self.recognizer.observe(event));
    }

    /// Takes a change to one attribute of an object.
    pub fn change(&mut self, time: Time, object: &Name, attribute: &Name, value: Name) {
        self.tracker.change(time, object, attribute, value);
    }

    /// Moves time on to `now`. While an action may yet have effects, time waits with it.
    pub fn advance(&mut self, now: Time) {
        if !self.tracker.awaits_effects(now) {
            self.release();
            self.recognizer.advance(now);
        }
    }

    /// The best reading so far.
    pub fn so_far(&self) -> Outcome {
        self.recognizer.so_far(self.tracker.held().as_ref())
    }

    /// What has changed since the last call.
    pub fn updates(&mut self) -> Vec<Update> {
        self.recognizer.updates(self.tracker.held().as_ref())
    }

    /// The same, for a host that only ever wants what is final.
    pub fn final_updates(&mut self) -> Vec<Update> {
        self.recognizer.final_updates()
    }

    /// Lets go of the instances that are final.
    pub fn forget(&mut self) {
        self.recognizer.forget();
    }

    /// Makes everything final.
    pub fn end(&mut self) {
        self.release();
        self.recognizer.end();
    }

    /// Everything that it has made of the game.
    pub fn save(&self) -> Vec<u8> {
        let parts = postcard::to_allocvec(&(&self.tracker, &self.conversation, self.recognizer.progress()));
        seal(MAGIC, &(self.pack.model.digest(), parts.unwrap_or_default()))
    }

    /// Goes on from a [save](Self::save), or says what is wrong with it.
    pub fn restore(pack: &Pack, guards: Vec<GuardFn>, saved: &[u8]) -> Result<Self, String> {
        let (digest, parts): (u64, Vec<u8>) = unseal(MAGIC, "it is not a saved recognizer", saved)?;
        if digest != pack.model.digest() {
            return Err("it was saved with a pack whose rules have other steps".to_owned());
        }
        let (tracker, conversation, progress): (_, _, Progress) =
            postcard::from_bytes(&parts).map_err(|_| "it is damaged")?;
        let recognizer = Recognizer::resume(pack.model.clone(), guards, progress);
        Ok(Self { pack: pack.clone(), tracker, conversation, recognizer })
    }

    fn release(&mut self) {
        self.tracker.release().iter().for_each(|event| self.recognizer.observe(event));
    }
}
