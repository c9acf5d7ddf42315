//! How alike actions are, and how to organize them (Balint, Allbeck and Bidarra, section 4).
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod comparison;
mod costs;
mod matrix;
mod organize;
mod sets;
mod trees;

pub use comparison::{Comparison, Edit, Metric, Options};
pub use costs::{Difference, Profile};
pub use matrix::Matrix;
pub use organize::{Strategy, organize};
pub use trees::{Rename, Tree, distances_from};
