//! Training and evaluation: object clusters, the dialogue act classifier, rules and weights, and how a pack fares on
//! logs. It does no I/O, and no game links it.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod acts;
pub mod audit;
mod clusters;
mod corpus;
pub mod evaluation;
mod holdout;
mod lesson;
mod prior;
mod rules;
mod schema;
mod training;
mod unexplained;
mod warnings;

pub use clusters::Clusters;
pub use lesson::{Learned, Options, learn};
pub use prior::fit;
pub use unexplained::{Proposal, unexplained};
