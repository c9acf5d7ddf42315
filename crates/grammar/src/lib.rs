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
mod grammar;
pub mod limits;
mod lints;
mod liveness;
mod lower;
mod packs;
mod pattern;
mod resolve;
pub mod syntax;

pub use automaton::{Automaton, Edge, Marks, State};
pub use describe::{Demand, Want};
pub use filter::{Field, FilterId, Filters};
pub use grammar::{Grammar, Guard, Origin, Task, TaskId};
pub use lints::Mention;
pub use lower::Shape;
pub use packs::{PackText, SourceFile, Sources};
pub use pattern::{Call, Condition, GuardCall, Join, NameTable, Operand, Pattern, Step, Variable};
pub use syntax::ast::Span;
