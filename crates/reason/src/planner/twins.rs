//! Objects that nothing tells apart, such as a hundred crates that no goal mentions. A plan seldom needs more than a few.

use behaviorc_events::Name;
use behaviorc_taxonomy::Term;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::setting::Setting;

/// How many of each set of twins are kept.
const KEPT: usize = 4;

/// The twins that are left out at first. Twins have the same types and start with the same facts, and no goal or
/// action names them.
pub(super) fn spare<'a>(setting: &Setting<'a>) -> FxHashSet<&'a Name> {
    let scene = setting.scene;
    let components = setting.actions.iter().flat_map(|action| action.components.values());
    let (mut named, mut pending) =
        (FxHashSet::default(), Vec::from_iter(scene.goals.iter().chain(components.flatten())));
    while let Some(term) = pending.pop() {
        named.insert(term.head());
        pending.extend(term.arguments());
    }

    let mut traits = IndexMap::<&Name, Vec<String>>::new();
    for (object, kind) in scene.objects.iter().filter(|(object, _)| !named.contains(object)) {
        traits.entry(object).or_default().push(format!("{kind} {}", scene.cast.contains(object)));
    }
    for fact in &scene.given {
        for object in mentioned(fact) {
            if let Some(own) = traits.get_mut(object) {
                own.push(without(fact, object).to_string());
            }
        }
    }
    let mut twins = IndexMap::<Vec<String>, Vec<&Name>>::new();
    for (object, mut traits) in traits {
        traits.sort();
        twins.entry(traits).or_default().push(object);
    }
    twins.into_values().flat_map(|objects| objects.into_iter().skip(KEPT)).collect()
}

fn mentioned(fact: &Term) -> IndexSet<&Name> {
    fact.arguments().iter().flat_map(|own| mentioned(own).into_iter().chain([own.head()])).collect()
}

/// `fact`, with a blank for `object`.
fn without(fact: &Term, object: &Name) -> Term {
    match fact {
        Term::Compound(head, arguments) => {
            Term::Compound(head.clone(), arguments.iter().map(|own| without(own, object)).collect())
        }
        _ if fact.head() == object => Term::Word(Name::new("?")),
        _ => fact.clone(),
    }
}
