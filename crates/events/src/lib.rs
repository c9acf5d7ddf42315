//! The data that every other crate speaks: names, time, events, sessions and task trees.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod event;
pub mod field;
pub mod in_order;
mod name;
mod reading;
mod session;
mod time;

pub use event::Event;
pub use name::{Interner, Key, Name, fold, number};
pub use reading::{Instance, Reading, left_over, push_path_step};
pub use session::{Label, Session};
pub use time::Time;
