//! Forests of names, in which each has at most one parent: the *is a* taxonomies of objects and actions.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod forest;

pub use forest::{Forest, LinkError};
