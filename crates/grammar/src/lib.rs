//! The rule language: packs of `.bhv` files in, automata out.
//!
//! `packs` gathers the files, [`syntax`] parses them, `resolve` gives names their meaning and inlines tokens and
//! fragments, and `lower` builds each task's automaton. Each stage goes on past a mistake, so one run finds them all.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

pub mod actions;
mod automaton;
mod describe;
mod filter;
mod formula;
mod grammar;
pub mod limits;
mod lints;
mod liveness;
mod lower;
mod missing;
mod packs;
mod pattern;
mod resolve;
mod shortcuts;
pub mod symbols;
pub mod syntax;
mod task;
mod ties;

pub use automaton::{Automaton, Edge, Marks, State};
pub use describe::{Demand, Want};
pub use filter::{Field, FilterId, Filters};
pub use formula::{Aggregate, Amount, Criterion, Inputs, Measure, Operator, Proviso, Range};
pub use grammar::{Grammar, Guard, Lane, World};
pub use lints::Mention;
pub use lower::Shape;
pub use missing::Assumed;
pub use packs::{PackText, SourceFile, Sources};
pub use pattern::{Call, Condition, GuardCall, Join, NameTable, Operand, Pattern, Spelled, Step, Variable};
pub use shortcuts::{Shortcut, shortcuts};
pub use syntax::ast::Span;
pub use task::{Lookback, Method, Origin, Task, TaskId};
