//! A compiled corpus in one file, and what it says a character should do next.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod advice;
mod file;
mod follower;
pub mod script;

pub use advice::{Advisor, Chance, Suggestion};
pub use file::{Builder, Library, PackFiles, Rows, is_library};
pub use follower::Follower;
