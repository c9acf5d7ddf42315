//! Infers the tasks that players are pursuing from what they do and say: nested, interleaved, noise set aside.
//!
//! Load a [`Pack`] of rules once, make a [`Recognizer`] for each game, and give it each [`Event`] as it happens.
//!
//! ```
//! use behaviorc::{Event, Pack};
//!
//! let pack = Pack::from_text("carry($what) : lift(object: $what) drop(object: $what) ;")?;
//! let mut recognizer = pack.recognizer()?;
//! recognizer.observe(&Event::new(1.0, "lift").with("object", "crate#1"));
//! recognizer.observe(&Event::new(2.0, "lift").with("object", "crate#2"));
//! recognizer.observe(&Event::new(3.0, "drop").with("object", "crate#1"));
//!
//! let reading = recognizer.so_far();
//! let tasks: Vec<_> = reading.tasks().map(|task| (task.name(), task.argument(0), task.is_finished())).collect();
//! assert_eq!(tasks, [("carry", Some("crate#1"), true), ("carry", Some("crate#2"), false)]);
//!
//! // Or ask only for what has changed, and keep the state in a saved game.
//! assert_eq!(recognizer.updates().count(), 4);
//! let mut recognizer = pack.restore(&recognizer.save(), &behaviorc::Guards::new())?;
//! recognizer.observe(&Event::new(4.0, "drop").with("object", "crate#2"));
//! let updates: Vec<_> = recognizer.updates().map(|update| update.to_string()).collect();
//! assert_eq!(updates, ["carry advanced", "carry finished", "carry closed"]);
//! # Ok::<(), behaviorc::Error>(())
//! ```

mod doubt;
mod error;
mod event;
mod goal;
mod guards;
mod library;
mod pack;
mod reading;
mod recognizer;
mod update;

pub use behaviorc_pack::Files;
pub use doubt::Doubt;
pub use error::{Diagnostic, Error};
pub use event::{Event, Symbol};
pub use goal::{Demand, Goal, Goals, NextStep, Question};
pub use guards::Guards;
pub use library::{Advisor, Library, Suggestion};
pub use pack::{Pack, Rule};
pub use reading::{Expected, Reading, Task};
pub use recognizer::Recognizer;
pub use update::{Change, Reason, Update};

/// The version of behaviorc.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
