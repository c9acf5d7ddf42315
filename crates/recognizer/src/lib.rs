//! Events in, task trees out, an event at a time.
//!
//! A [`Recognizer`] has a `lane` for each layer. That makes a row of each event (`moment`), and hands it to an engine:
//! `search` for hand-written rules, a `chain` for weights and for `run`, or `watch` for rules that own nothing. All of
//! them move instances through their rules with the same code (`step`).
//! Beside the search, a `sketch` keeps the provisional reading. `explain` works from the top down: it gives the goals,
//! and reads rules that are recursive. docs/architecture.md has a glossary and a worked trace.
//!
//! Each module uses only those above it in this list.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod short;
mod storage;
mod symbols;
mod weights;

mod moment;

mod plan;

mod settings;

mod context;
mod numbering;

mod step;

mod decisions;

mod search;
mod view;

mod sketch;
mod watch;
pub mod weighted;

mod chain;

mod backlog;
mod explain;
mod goal;
mod journal;
mod model;
mod recent;

mod rows;
mod updates;

mod awaited;
mod outcome;
mod reporter;

mod guards;
mod labelling;

mod engine;

mod footprint;
mod walk;

mod saved;

mod v1;

mod lane;

mod recognizer;
pub mod trace;

pub use awaited::Awaited;
pub use context::GuardFn;
pub use decisions::{Doubt, Limit};
pub use goal::{Goal, Goals, NextStep, Question};
pub use model::Model;
pub use outcome::{Caveats, Evicted, Outcome};
pub use recognizer::Recognizer;
pub use saved::Damage;
pub use settings::{Engine, Settings};
pub use step::Reason;
pub use symbols::Names;
pub use updates::{Change, Outlook, Update};
