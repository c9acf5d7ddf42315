//! Events in, task trees out, an event at a time.
//!
//! A [`Recognizer`] is a chain of stages, one for each level of the grammar. A stage decides the instances of its
//! level, and hands each event on once it knows which instance, if any, holds it. Both engines move instances through
//! their rules with the same code (`attempt` and `thread`), and differ only in which instance gets each event.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod attempt;
mod decisions;
mod list;
mod model;
mod moment;
mod recognizer;
mod run;
mod search;
mod stage;
mod thread;
pub mod trace;
mod updates;
#[allow(dead_code)]
mod v1;
mod values;
pub mod weighted;

pub use decisions::{Eviction, Outcome};
pub use model::{Engine, Model, Settings};
pub use moment::GuardFn;
pub use recognizer::{Progress, Recognizer};
pub use updates::{Change, Reason, Update};
