//! HDDL domains, as far as a recognizer can follow them: tasks, their methods, and what those ask of their objects.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod demands;
mod facts;
pub mod lists;
mod network;
mod objects;
mod read;
mod slips;

pub use demands::Demands;
pub use network::{Compound, Method, Network, Subtask, Target};
pub use objects::{Objects, Set};
pub use read::read;
