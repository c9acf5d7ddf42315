//! The two reasoners of Balint, Allbeck and Bidarra's section 5.2. Both work on what a generalized taxonomy leaves.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

pub mod crowd;
pub mod planner;

use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Action};

/// The nearest of `action` and its ancestors that holds some of `components` for itself, or inherits less than all.
/// Actions that have the same one are interchangeable in those components.
fn holder<'a>(abilities: &'a Abilities, mut action: &'a Action, components: &[Name]) -> &'a Action {
    let only_inherits = |action: &Action, parent: &Action| {
        action.heritage.renamed.is_empty()
            && components.iter().all(|component| action.elements(component) == parent.elements(component))
    };
    while let Some(parent) = abilities.parent(action).filter(|parent| only_inherits(action, parent)) {
        action = parent;
    }
    action
}
