//! Builds a taxonomy for some components, which the paper does by hand.

use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Action, Term};
use indexmap::IndexMap;

/// How to choose parents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Actions whose components are equal go under one template: the paper's "exact binary matching".
    Exact,
    /// The same, and then each set of elements goes under its largest subset.
    ///
    /// Every distinct set needs an action or template to hold it, so this reaches the floor of Eq. 6. At that floor a
    /// parent can only be another of the sets, so it also reaches the least Eq. 4 that the floor allows.
    Nest,
}

/// `abilities` in a new taxonomy, ready to generalize. Its links pass nothing down yet.
pub fn organize(abilities: &Abilities, components: &[Name], strategy: Strategy) -> Abilities {
    let mut organized = abilities.flattened();
    let mut numbers = indexmap::IndexSet::<(&Name, Term)>::new();
    let mut groups = IndexMap::<Vec<usize>, Vec<&Action>>::new();
    for action in abilities.runnable() {
        let elements = components.iter().flat_map(|component| {
            action.elements(component).into_owned().into_iter().map(move |term| (component, term))
        });
        let mut set: Vec<usize> = elements.map(|element| numbers.insert_full(element).0).collect();
        set.sort_unstable();
        groups.entry(set).or_default().push(action);
    }
    groups.shift_remove(&Vec::new());
    let heads: Vec<Name> = groups.values().map(|members| head(members, &mut organized)).collect();
    for (set, head) in groups.keys().zip(&heads).filter(|_| strategy == Strategy::Nest) {
        let is_subset =
            |other: &[usize]| other.len() < set.len() && other.iter().all(|element| set.binary_search(element).is_ok());
        // Of equally large subsets, the earliest. A parent is always smaller, so no link closes a cycle.
        if let Some((_, parent)) =
            groups.keys().zip(&heads).rev().filter(|(other, _)| is_subset(other)).max_by_key(|(other, _)| other.len())
        {
            _ = organized.taxonomy.link(parent, head);
        }
    }
    organized
}

/// What stands for a group: its one member, or a new template above them all.
fn head(members: &[&Action], organized: &mut Abilities) -> Name {
    let name = match members {
        [only] => return only.name.clone(),
        [a, b] => format!("{}_or_{}", a.label, b.label),
        _ => format!("like_{}", members[0].label),
    };
    let template = organized.add(Action::template(Name::verbatim(&name), members[0].place.clone()));
    members.iter().for_each(|member| _ = organized.taxonomy.link(&template, &member.name));
    template
}
