//! One game.

use std::sync::Arc;

use behaviorc_events::field::StateField;
use behaviorc_events::{Event, Name, Time};
use behaviorc_lexer::Tracker;
use behaviorc_lexer::acts::{Classifier, Conversation};
use behaviorc_recognizer::{GuardFn, Model, Recognizer, Update};

use crate::envelope::Envelope;

/// A saved game's body is the model's digest, and then the bytes of the tracker, the conversation and the recognizer.
const SAVED: Envelope = Envelope { magic: b"BHVCGAME", version: 2, foreign: "it is not a saved recognizer" };

/// What the games of one pack share.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The rules, and how to search them.
    pub model: Arc<Model>,
    /// Gives acts to utterances that have none.
    pub classifier: Option<Arc<Classifier>>,
    /// How long after an action a state change still counts as its effect.
    pub effect_window: Time,
    /// The fields that rules ask for, and that may be the state of another field's value.
    pub states: Arc<[StateField]>,
}

/// It gives the same final reading as compiling the game's log would.
#[derive(Clone)]
pub struct Live {
    setup: Setup,
    tracker: Tracker,
    conversation: Conversation,
    recognizer: Recognizer,
}

impl Live {
    /// A game that has not begun. `guards` answer the grammar's guards, by number.
    pub fn new(setup: Setup, guards: Vec<GuardFn>) -> Self {
        Self::with(Recognizer::live(setup.model.clone(), guards), setup)
    }

    /// The same, for a host that only ever wants what is final, and whose guards can be asked at any time.
    pub fn only_final(setup: Setup, guards: Vec<GuardFn>) -> Self {
        Self::with(Recognizer::new(setup.model.clone(), guards), setup)
    }

    fn with(recognizer: Recognizer, setup: Setup) -> Self {
        Self {
            tracker: Tracker::new(Some(setup.effect_window)),
            conversation: Conversation::default(),
            recognizer,
            setup,
        }
    }

    /// The rules, and how they are searched.
    pub fn model(&self) -> &Arc<Model> {
        &self.setup.model
    }

    /// What it has made of the game, with any action that is held back in its provisional reading.
    pub fn recognizer(&self) -> &Recognizer {
        &self.recognizer
    }

    /// The same, to ask for goals or to set a budget. Events and time go through [`Self::observe`] and the like.
    pub fn recognizer_mut(&mut self) -> &mut Recognizer {
        &mut self.recognizer
    }

    /// Takes an action, and returns its number. It is held back for its effects only if the pack tests any.
    pub fn observe(&mut self, mut event: Event) -> usize {
        if let Some(classifier) = &self.setup.classifier {
            classifier.complete(&mut event, &mut self.conversation);
        }
        if let Some(previous) = self.tracker.act(event, &self.setup.states) {
            self.recognizer.observe(&previous);
        }
        let number = self.recognizer.events();
        if self.setup.model.needs_effects() {
            self.foresee()
        } else {
            self.release()
        }
        number
    }

    /// Takes a change to one attribute of an object.
    pub fn change(&mut self, time: Time, object: &Name, attribute: &Name, value: Name) {
        let is_effect = self.tracker.awaits_effects(time);
        self.tracker.change(time, object, attribute, value);
        if is_effect {
            self.foresee();
        }
    }

    /// Moves time on to `now`. While an action may yet have effects, time waits with it.
    pub fn advance(&mut self, now: Time) {
        if !self.tracker.awaits_effects(now) {
            self.release();
            self.recognizer.advance(now);
        }
    }

    /// What has changed since the last call.
    pub fn updates(&mut self) -> Vec<Update> {
        self.recognizer.updates()
    }

    /// The same, with only what is final.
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

    /// About how many bytes it holds.
    pub fn memory(&self) -> usize {
        self.recognizer.memory() + self.tracker.memory()
    }

    /// Everything that it has made of the game.
    pub fn save(&self) -> Vec<u8> {
        let mut parts = postcard::to_allocvec(&(&self.tracker, &self.conversation)).unwrap_or_default();
        parts.extend(self.recognizer.save());
        SAVED.seal(&(self.setup.model.digest(), parts))
    }

    /// Goes on from a [save](Self::save), or says what is wrong with it.
    pub fn restore(setup: Setup, guards: Vec<GuardFn>, saved: &[u8]) -> Result<Self, String> {
        let (version, (digest, parts)): (_, (u64, Vec<u8>)) = SAVED.open(saved)?;
        if version == 1 && digest != setup.model.digest() {
            return Err("it was saved in the first format, with a pack whose rules have other steps".to_owned());
        }
        let ((tracker, conversation), rest) = postcard::take_from_bytes(&parts).map_err(|_| "it is damaged")?;
        let restore = if version == 1 { Recognizer::restore_v1 } else { Recognizer::restore };
        let recognizer = restore(setup.model.clone(), guards, rest).map_err(|damage| damage.to_string())?;
        let mut live = Self { setup, tracker, conversation, recognizer };
        live.tracker.set_window(live.setup.effect_window);
        if version == 1 || !live.recognizer.has_foreseen() {
            live.foresee();
        }
        Ok(live)
    }

    fn foresee(&mut self) {
        if let Some(event) = self.tracker.held() {
            self.recognizer.foresee(&event);
        }
    }

    fn release(&mut self) {
        if let Some(event) = self.tracker.release() {
            self.recognizer.observe(&event);
        }
    }
}
