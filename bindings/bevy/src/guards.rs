//! The game's answers to a pack's guards, which may look at the world.

use std::sync::{Arc, PoisonError, RwLock};

use bevy_ecs::prelude::*;

/// Answers to the guards that a pack declares.
#[derive(Default)]
pub struct Guards {
    answers: behaviorc::Guards,
    /// An answer outlives any borrow, so the game's world is moved here while they may be asked.
    lent: Option<Arc<RwLock<World>>>,
}

impl Guards {
    /// No answers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers the guard `name`, from the world and its arguments' values. [`entity_of`](crate::entity_of) reads those.
    #[must_use]
    pub fn with(self, name: &str, answer: impl Fn(&World, &[&str]) -> bool + Send + Sync + 'static) -> Self {
        let lent = self.lent.unwrap_or_default();
        let world = lent.clone();
        let answer = move |_, values: &[&str]| answer(&world.read().unwrap_or_else(PoisonError::into_inner), values);
        Self { answers: self.answers.with(name, answer), lent: Some(lent) }
    }

    pub(crate) fn answers(&self) -> &behaviorc::Guards {
        &self.answers
    }

    /// Lets the answers see `world` while `work` is done.
    pub(crate) fn lend<T>(&self, world: &mut World, work: impl FnOnce() -> T) -> T {
        let Some(lent) = &self.lent else { return work() };
        let mut loan = Loan { world, lent };
        loan.swap();
        work()
    }
}

/// It gives the world back even if an answer panics.
struct Loan<'a> {
    world: &'a mut World,
    lent: &'a RwLock<World>,
}

impl Loan<'_> {
    fn swap(&mut self) {
        std::mem::swap(self.world, &mut self.lent.write().unwrap_or_else(PoisonError::into_inner));
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}
