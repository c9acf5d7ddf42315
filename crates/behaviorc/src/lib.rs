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
//! # Ok::<(), behaviorc::Error>(())
//! ```

mod error;
mod event;
mod guards;
mod library;
mod pack;
mod reading;
mod recognizer;

pub use behaviorc_pack::Files;
pub use error::Error;
pub use event::Event;
pub use guards::Guards;
pub use library::{Advisor, Library, Suggestion};
pub use pack::Pack;
pub use reading::{Reading, Task};
pub use recognizer::Recognizer;
