//! Follows one game as it is played: object state, dialogue acts and tasks. It knows nothing of files or of syntax.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

pub mod envelope;
mod live;

pub use live::{Live, Setup};
