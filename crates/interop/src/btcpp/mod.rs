//! BehaviorTree.CPP's XML. Versions 3 and 4 are read, and 4 is written.

mod built_in;
mod loops;
mod model;
mod read;
mod upgrade;
mod write;
mod xml;

pub use read::{Includes, read};
pub use write::write;
