//! A domain's types: their parents, and the unions that `either` makes of them.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Name;
use behaviorc_htn::lists::{Item, Source, alternatives, declared};
use behaviorc_taxonomy::{ANYTHING, Domain, Forest, LinkError};

/// The types that `kind` names: one, the members of an `either`, or with none `object`.
pub(super) fn members(kind: Option<&Item>) -> Vec<Name> {
    let members: Vec<Name> = kind.map_or(&[][..], alternatives).iter().filter_map(|own| own.word.clone()).collect();
    if members.is_empty() { vec![ANYTHING.clone()] } else { members }
}

/// Each word of a list such as `a b - t`, with its type. One of the type `(either t u)` is of both, and comes twice.
pub(super) fn objects(items: &[Item]) -> Vec<(Name, Name)> {
    let mut objects = Vec::new();
    for (item, kind) in declared(items) {
        objects.extend(members(kind).into_iter().map(|kind| (Name::verbatim(item.text()), kind)));
    }
    objects
}

/// The one name for a parameter's type. `(either a b)` is `a_or_b`, which is then one of the domain's unions.
pub(super) fn name_of(kind: Option<&Item>, domain: &mut Domain) -> Name {
    let members = members(kind);
    if let [only] = &members[..] {
        return only.clone();
    }
    let mut name = Name::verbatim(&members.iter().map(Name::as_str).collect::<Vec<_>>().join("_or_"));
    while domain.types.contains_key(&name) || domain.unions.get(&name).is_some_and(|own| *own != members) {
        name = Name::verbatim(&format!("{name}_"));
    }
    domain.unions.insert(name.clone(), members);
    name
}

/// Reads `:types` into the domain, and each type's first parent into the taxonomy of objects.
pub(super) fn read(
    section: &Item,
    source: Source,
    domain: &mut Domain,
    forest: &mut Forest,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut second_parents = Vec::new();
    for (item, parents) in declared(section.rest()) {
        let name = Name::verbatim(item.text());
        forest.insert(&name);
        domain.types.entry(name.clone()).or_default();
        // Every type is an `object`, so that link says nothing.
        for parent in members(parents).into_iter().filter(|parent| *parent != *ANYTHING) {
            match forest.link(&parent, &name) {
                Ok(()) => {}
                Err(LinkError::SecondParent(_)) => second_parents.push(item),
                Err(cycle) => {
                    diagnostics.push(*source.error(item, cycle.describe(&name), "take one of these links out"));
                    continue;
                }
            }
            domain.types[&name].insert(parent.clone());
            domain.types.entry(parent).or_default();
        }
    }
    domain.types.shift_remove(&*ANYTHING);
    if let Some(first) = second_parents.first() {
        let count = counted(second_parents.len(), "such link");
        let warning = Diagnostic::warning(format!("`{}` has a second parent ({count} in all)", first.text()));
        let hint = "planning and HDDL export keep every parent, but a taxonomy has only the first";
        diagnostics.push(warning.at(source.place(first)).hint(hint));
    }
}
