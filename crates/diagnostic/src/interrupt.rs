//! Stops long work from another thread, as Ctrl-C in a notebook must, and the next keystroke in an editor.
//!
//! The work unwinds from its next [`Interrupt::check`], so no function on the way has to know, and whoever began it
//! catches that. No game ever raises one.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that some threads watch. Clones share it.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

thread_local! {
    static WATCHED: RefCell<Interrupt> = RefCell::default();
}

impl Interrupt {
    /// The one that this thread watches, for the threads that it starts.
    pub fn watched() -> Self {
        WATCHED.with_borrow(Self::clone)
    }

    /// Has this thread watch it from now on.
    pub fn watch(&self) {
        WATCHED.set(self.clone());
    }

    /// Asks the threads that watch it to stop.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been raised.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Unwinds, with no message, if the one that this thread watches has been raised.
    #[inline]
    pub fn check() {
        if WATCHED.with_borrow(Self::is_raised) {
            std::panic::resume_unwind(Box::new("interrupted"));
        }
    }
}
