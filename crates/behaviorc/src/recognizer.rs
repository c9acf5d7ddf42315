//! Following one game.

use std::num::NonZeroUsize;

use behaviorc_events::{Key, Name};
use behaviorc_live::Live;

use crate::event::time;
use crate::{Doubt, Error, Event, Goals, Guards, Pack, Reading, Update};

/// Follows one game, an event at a time. [`Pack::recognizer`](crate::Pack::recognizer) makes one.
#[derive(Clone)]
pub struct Recognizer(pub(crate) Live);

impl Recognizer {
    /// Takes the next event. One that is earlier than the last is taken as happening now.
    ///
    /// An event with `text` and no `act` gets one from the pack's classifier, if it has one.
    pub fn observe(&mut self, event: &Event) {
        self.observe_numbered(event);
    }

    /// The same, and gives the number by which readings and updates know the event.
    pub fn observe_numbered(&mut self, event: &Event) -> usize {
        self.0.observe(event.inner.clone())
    }

    /// Notes that an object's attribute has a new value. Later actions on the object have it as `pre.attribute`, and
    /// the action just before has it as `post.attribute`.
    pub fn set_state(&mut self, seconds: f64, object: &str, attribute: &str, value: &str) {
        self.0.change(time(seconds), &Name::new(object), &Name::new(attribute), Name::new(value));
    }

    /// Moves time on to `seconds` with no event, so that time limits can run out.
    pub fn advance(&mut self, seconds: f64) {
        self.0.advance(time(seconds));
    }

    /// What has happened to tasks since this was last called.
    ///
    /// With hand-written rules it only reads off what has changed, so it can be called after every event. With learned
    /// weights it works out the best reading so far, which costs many times what an event does.
    pub fn updates(&mut self) -> impl Iterator<Item = Update> + use<> {
        self.0.updates().into_iter().map(Update)
    }

    /// The same, with only the updates that are final. The provisional ones wait for [`updates`](Self::updates).
    pub fn final_updates(&mut self) -> impl Iterator<Item = Update> + use<> {
        self.0.final_updates().into_iter().map(Update)
    }

    /// Works out [`Goals`] from now on, as events come, and has updates say when one is [given up](crate::Change::GaveUp).
    /// Called in the middle of a game, it starts from the events that no final task has.
    pub fn follow_goals(&mut self) {
        self.0.recognizer_mut().follow_goals();
    }

    /// The same, but only for goals whose first event has `value` in some field. A game that names each of its players here
    /// pays nothing for the goals of its other actors. Asking for [another value's](Self::goals_for) adds that one.
    pub fn follow_goals_for(&mut self, value: &str) {
        self.0.recognizer_mut().follow_goals_for(Key::of(value));
    }

    /// Everyone's goals. They are [followed](Self::follow_goals) from then on.
    pub fn goals(&mut self) -> Goals {
        self.goals_with(None)
    }

    /// The goals that have `value` as an argument or as their actor. What this costs does not depend on other players.
    pub fn goals_for(&mut self, value: &str) -> Goals {
        self.goals_with(Some(Key::of(value)))
    }

    fn goals_with(&mut self, value: Option<Key>) -> Goals {
        Goals { inner: self.0.recognizer_mut().goals(value), grammar: self.0.model().grammar().clone() }
    }

    /// Bounds what each later call to [`observe`](Self::observe) or [`advance`](Self::advance) does, in units of about one
    /// event looked at. The rest waits for the next call. With 0 there is no bound, and what is waiting is done now.
    ///
    /// Work is counted and not timed, so machines that make the same calls stay in step.
    pub fn set_budget(&mut self, units: usize) {
        self.0.recognizer_mut().set_budget(NonZeroUsize::new(units));
    }

    /// How many events and ticks are waiting for want of [budget](Self::set_budget).
    pub fn backlog(&self) -> usize {
        self.0.recognizer().backlog()
    }

    /// Goes on under another `pack`, just as [`Pack::restore`] would from a save. After an error it is as it was.
    pub fn swap_pack(&mut self, pack: &Pack, guards: &Guards) -> Result<(), Error> {
        *self = pack.restore(&self.save(), guards)?;
        Ok(())
    }

    /// Each place where a limit of the search may have changed the final reading, since the last
    /// [`forget`](Self::forget). With none, nothing was pruned or evicted that could have mattered.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        self.0.recognizer().doubts().map(Doubt)
    }

    /// About how many bytes it holds, leaving aside the pack.
    pub fn memory(&self) -> usize {
        self.0.memory()
    }

    /// The best reading so far, with the tasks that are finished and those in progress. Later events may revise it.
    pub fn so_far(&self) -> Reading {
        Reading { outcome: self.0.recognizer().so_far(), grammar: self.0.model().grammar().clone() }
    }

    /// Lets go of the tasks that are final, which readings, updates and goals then leave out. A game that calls this after
    /// [`updates`](Self::updates) runs for any length of time in the same memory.
    pub fn forget(&mut self) {
        self.0.forget();
    }

    /// Ends the game: every task becomes final, and steps that led nowhere become noise. Later events start afresh.
    pub fn end(&mut self) {
        self.0.end();
    }

    /// Ends the game, and gives its final reading.
    pub fn finish(mut self) -> Reading {
        self.end();
        self.so_far()
    }

    /// Its whole state, for a saved game. [`Pack::restore`](crate::Pack::restore) goes on from it.
    pub fn save(&self) -> Vec<u8> {
        self.0.save()
    }
}
