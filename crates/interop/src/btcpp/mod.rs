//! BehaviorTree.CPP's XML, versions 3 and 4.

mod read;
mod write;
mod xml;

pub use read::{Includes, read};
pub use write::write;
