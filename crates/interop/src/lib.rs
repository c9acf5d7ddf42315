//! Other tools' formats for actions: BehaviorTree.CPP, PDDL and HDDL, bracket notation, and WordNet. It does no I/O.
//!
//! A reader goes on past a mistake where it can, and returns what it could read.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

pub mod bracket;
pub mod btcpp;
mod names;
pub mod planning;
pub mod wordnet;
