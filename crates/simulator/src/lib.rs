//! A seeded restaurant, after The Restaurant Game, that writes logs with true `task` and `act` labels.
//!
//! It is a world of its own and knows no grammar. A waitress and a customer each pursue goals against the state of the
//! world, so their tasks interleave; a chef and a bartender make what they are asked for; and players wander off,
//! change their minds, fumble and misbehave. Every figure measured on its logs is a simulated figure.

mod catalog;
mod chat;
mod customer;
mod game;
mod mischief;
mod plan;
mod record;
mod service;
mod waitress;
mod world;

pub use catalog::{KINDS, VERBS};
pub use game::play;
pub use record::{COLUMNS, Game};
pub use service::{Happening, Service, Verdict};
