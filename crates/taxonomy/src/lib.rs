//! Actions and their components, and the *is a* forests of actions and objects (Balint, Allbeck and Bidarra, section 3).
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

mod abilities;
mod action;
mod behavior;
mod forest;
mod generalize;
mod merge;
mod origin;
mod term;

pub use abilities::{Abilities, Scene};
pub use action::{AGENT, ANYTHING, ASSERTIONS, Action, BEHAVIOR, CONDITIONS, Heritage, OBJECTS, Parameter};
pub use behavior::{Behavior, Connector, Node, TooLarge};
pub use forest::{Forest, LinkError};
pub use generalize::{Load, Reduction};
pub use origin::{Domain, Element, Form, NodeModel, Origin, Unread};
pub use term::Term;
