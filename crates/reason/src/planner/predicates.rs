//! What can be told from the names of predicates alone, before any object is put into an action.

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_events::{Name, fold};
use behaviorc_taxonomy::{ANYTHING, ASSERTIONS, Action, CONDITIONS, Term};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::setting::Setting;
use super::world::NUMERIC_EFFECTS;

/// The facts that `terms` are made of, however they are joined.
fn atoms<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vec<&'a Term> {
    let (mut atoms, mut pending) = (Vec::new(), Vec::from_iter(terms));
    while let Some(term) = pending.pop() {
        match (&*fold(term.head().as_str()), term.arguments()) {
            ("forall" | "exists", [.., body]) => pending.push(body),
            ("and" | "or" | "not" | "imply" | "when" | "value_of", parts) => pending.extend(parts),
            (_, parts) => {
                atoms.push(term);
                pending.extend(parts.iter().filter(|part| !part.arguments().is_empty()));
            }
        }
    }
    atoms
}

fn atoms_in<'a>(action: &'a Action, component: &Name) -> Vec<&'a Term> {
    atoms(action.components.get(component).into_iter().flatten())
}

/// The actions that assert some predicate of the goals, or of another such action.
pub(super) fn bearing_on_goals<'a>(setting: &Setting<'a>) -> FxHashSet<&'a Name> {
    let mut wanted: FxHashSet<&Name> = atoms(&setting.scene.goals).into_iter().map(Term::head).collect();
    let (mut bearing, mut known) = (FxHashSet::default(), usize::MAX);
    while std::mem::replace(&mut known, bearing.len()) != bearing.len() {
        for &action in &setting.actions {
            let asserted = atoms_in(action, &ASSERTIONS);
            if asserted.iter().any(|atom| wanted.contains(atom.head())) && bearing.insert(&action.name) {
                // An effect's own conditions are among these.
                wanted.extend(asserted.into_iter().chain(atoms_in(action, &CONDITIONS)).map(Term::head));
            }
        }
    }
    bearing
}

/// A warning for each predicate or type that a domain does not declare as it is used. Such a fact is just never true,
/// so a slip in its spelling can let a wrong plan through.
pub(super) fn slips(setting: &Setting) -> Vec<Diagnostic> {
    let ([domain], scene) = (&setting.domains[..], setting.scene) else { return Vec::new() };
    let mut uses = vec![(atoms(scene.goals.iter().chain(&scene.given)), &scene.place)];
    for action in &setting.actions {
        uses.extend([&*CONDITIONS, &*ASSERTIONS].map(|component| (atoms_in(action, component), &action.place)));
    }
    let mut slips = IndexMap::new();
    for (atoms, place) in uses.into_iter().filter(|_| !domain.predicates.is_empty()) {
        for atom in atoms.into_iter().filter(|atom| atom.head().as_str().starts_with(char::is_alphabetic)) {
            let (name, count) = (atom.head(), atom.arguments().len());
            let is_built_in = name.as_str() == "derived" || NUMERIC_EFFECTS.contains(&name.as_str());
            let mut declared = domain.predicates.iter().chain(&domain.functions);
            if !is_built_in && !declared.any(|(own, kinds)| own == name && kinds.len() == count) {
                slips
                    .entry(format!("the domain declares no `{name}` with {}", counted(count, "argument")))
                    .or_insert(place);
            }
        }
    }
    for (object, kind) in scene.objects.iter().filter(|_| !domain.types.is_empty()) {
        if *kind != *ANYTHING && !domain.types.contains_key(kind) {
            slips.entry(format!("the domain declares no type `{kind}`, which `{object}` has")).or_insert(&scene.place);
        }
    }
    let warning =
        |(message, place): (String, &Place)| Diagnostic::warning(message).at(place.clone()).hint("check the spelling");
    slips.into_iter().map(warning).collect()
}
