//! PDDL and HDDL: domains to actions, and PDDL problems to scenes.
//!
//! Requirements need not be declared, and letter case never matters. A condition or effect that is more than a literal
//! (`or`, `forall`, `when`, arithmetic) is kept whole, as one element of its component. Whatever else bears on which
//! plans are valid is listed as unread, so that the planner can refuse it by name.

mod declarations;
mod domain;
mod formula;
mod hierarchy;
mod notation;
mod problem;
mod types;
mod write;

pub use domain::read;
pub(crate) use formula::terms_of;
pub(crate) use notation::Notation;
pub use write::write;
