//! The part of a domain before its tasks. It has every type, constant and predicate, used or not, since a problem may.

use std::fmt::Write;

use behaviorc_events::Name;
use behaviorc_taxonomy::{ANYTHING, Abilities};
use indexmap::IndexSet;

use super::notation::{Notation, Space};

/// Gives out the names of all that `abilities` declare, before any action can take one.
pub(super) fn claim_names(abilities: &Abilities, notation: &mut Notation) {
    let constants: Vec<&(Name, Name)> = abilities.domains.iter().flat_map(|domain| &domain.constants).collect();
    let of_classes = abilities.objects.top_down().filter(|name| constants.iter().all(|(own, _)| own != *name));
    let of_parameters = abilities.actions.values().flat_map(|action| &action.parameters).map(|own| own.kind());
    let of_scenes = abilities.scenes.iter().flat_map(|scene| &scene.objects).map(|(_, kind)| kind);
    let of_domains = abilities.domains.iter().flat_map(|domain| domain.types.keys());
    for kind in of_domains.chain(of_classes).chain(of_scenes).cloned().chain(of_parameters) {
        notation.kind(&kind);
    }
    for (name, kind) in constants {
        notation.constant(name, kind);
    }
    for domain in &abilities.domains {
        for (name, kinds) in &domain.predicates {
            notation.name(Space::Predicate(kinds.len()), name);
        }
        for (name, kinds) in &domain.functions {
            notation.name(Space::Function(kinds.len()), name);
        }
    }
}

/// The sections that declare all that `notation` has written.
pub(super) fn write(abilities: &Abilities, notation: &mut Notation) -> String {
    let [mut types, mut constants, mut predicates, mut functions] = [const { String::new() }; 4];
    // Writing one declaration may call for another, which then comes last.
    let mut next = 0;
    while let Some(((space, name), spelled)) = notation.written.get_index(next).map(|(a, b)| (a.clone(), b.clone())) {
        next += 1;
        match space {
            Space::Type => typed(&spelled, parents(abilities, &name), notation, &mut types),
            Space::Constant => typed(&spelled, types_of(abilities, notation, &name), notation, &mut constants),
            Space::Predicate(count) | Space::Function(count) => {
                let is_predicate = space == Space::Predicate(count);
                let lists =
                    abilities.domains.iter().map(|own| if is_predicate { &own.predicates } else { &own.functions });
                let declared: Vec<_> =
                    lists.flatten().filter(|(own, kinds)| *own == name && kinds.len() == count).collect();
                let section = if is_predicate { &mut predicates } else { &mut functions };
                _ = write!(section, "\n    ({spelled}");
                for at in 0..count {
                    _ = write!(section, " ?x{}", at + 1);
                    // Two domains may disagree.
                    if let [(_, kinds)] = declared[..] {
                        _ = write!(section, " - {}", notation.kind(&kinds[at]));
                    }
                }
                *section += if is_predicate { ")" } else { ") - number" };
            }
            Space::Action => {}
        }
    }
    if !functions.is_empty() {
        notation.requirements.insert(":numeric-fluents");
    }
    let requirements: String = notation.requirements.iter().map(|requirement| format!(" {requirement}")).collect();
    let mut text =
        format!("  (:requirements :hierarchy :typing :negative-preconditions :method-preconditions{requirements})\n");
    let sections = [("types", types), ("constants", constants), ("predicates", predicates), ("functions", functions)];
    for (title, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        _ = writeln!(text, "  (:{title}{body})");
    }
    text
}

/// A line for each of `kinds`.
fn typed(spelled: &str, mut kinds: IndexSet<Name>, notation: &mut Notation, section: &mut String) {
    if kinds.is_empty() {
        kinds.insert(ANYTHING.clone());
    }
    for kind in &kinds {
        _ = write!(section, "\n    {spelled} - {}", notation.kind(kind));
    }
}

fn parents(abilities: &Abilities, kind: &Name) -> IndexSet<Name> {
    let declared = abilities.domains.iter().find_map(|domain| domain.types.get(kind));
    // A pack may have a class `object` with others above it, but here nothing is above that.
    let mut above = abilities.objects.lineage(kind.key()).skip(1).filter(|own| **own != *ANYTHING);
    declared.cloned().unwrap_or_else(|| above.next().into_iter().cloned().collect())
}

/// What a domain or a scene declares the constant `name` to be, or else what its uses show.
fn types_of(abilities: &Abilities, notation: &Notation, name: &Name) -> IndexSet<Name> {
    let lists = abilities.domains.iter().map(|domain| &domain.constants);
    for list in lists.chain(abilities.scenes.iter().map(|scene| &scene.objects)) {
        let kinds: IndexSet<Name> = list.iter().filter(|(own, _)| own == name).map(|(_, kind)| kind.clone()).collect();
        if !kinds.is_empty() {
            return kinds;
        }
    }
    notation.constant_types.get(name).or(abilities.objects.get(name.key())).into_iter().cloned().collect()
}
