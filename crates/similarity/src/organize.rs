//! Builds a taxonomy for some components, which the paper does by hand.

use behaviorc_events::Name;
use behaviorc_taxonomy::{Abilities, Action, Term};
use indexmap::IndexMap;

use crate::sets::{is_within, shared_parts};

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
    /// The same, with a template for each part that several sets share, where that saves elements. It gives up the
    /// floor of Eq. 6 for a lower Eq. 4.
    Factor,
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
    let mut heads: Vec<Name> = groups.values().map(|members| head(members, &mut organized)).collect();
    let mut sets: Vec<Vec<usize>> = groups.keys().cloned().collect();
    for (part, holders) in if strategy == Strategy::Factor { shared_parts(&sets) } else { Vec::new() } {
        let first = groups[holders[0]][0];
        let name = Name::verbatim(&format!("core_of_{}_and_{}", first.label, groups[holders[1]][0].label));
        heads.push(organized.add(Action::template(name, first.place.clone())));
        sets.push(part);
    }
    for (set, head) in sets.iter().zip(&heads).filter(|_| strategy != Strategy::Exact) {
        // Of equally large subsets, the earliest. A parent is always smaller, so no link closes a cycle.
        if let Some((_, parent)) = sets
            .iter()
            .zip(&heads)
            .rev()
            .filter(|(other, _)| is_within(other, set))
            .max_by_key(|(other, _)| other.len())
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
