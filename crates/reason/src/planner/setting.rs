//! What a scene is planned with: its domain's actions and types. Whatever the planner cannot honour is refused here.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Key, Name};
use behaviorc_taxonomy::{AGENT, ANYTHING, ASSERTIONS, Abilities, Action, Domain, Origin, Scene, Term};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub(super) struct Setting<'a> {
    pub abilities: &'a Abilities,
    pub scene: &'a Scene,
    /// The one that the scene names or, if it names none, all that there are.
    pub domains: Vec<&'a Domain>,
    pub actions: Vec<&'a Action>,
    /// The objects of each type that has any, in the scene's order.
    members: FxHashMap<Key, IndexSet<&'a Name>>,
}

pub(super) fn refusal(cause: &str, place: &Place) -> Box<Diagnostic> {
    let hint = "the planner takes facts, `not`, `and`, `or`, `imply`, `=`, quantifiers and `when`";
    Diagnostic::error(format!("cannot plan with this: {cause}")).at(place.clone()).hint(hint).into()
}

impl<'a> Setting<'a> {
    pub(super) fn new(abilities: &'a Abilities, scene: &'a Scene) -> Result<Self, Box<Diagnostic>> {
        let is_named = |name: &Name| scene.domain.as_ref().is_none_or(|own| own == name);
        let domains: Vec<&Domain> = abilities.domains.iter().filter(|domain| is_named(&domain.name)).collect();
        if let Some(name) = scene.domain.as_ref().filter(|_| domains.len() != 1 && !abilities.domains.is_empty()) {
            let names: Vec<String> = abilities.domains.iter().map(|domain| format!("`{}`", domain.name)).collect();
            let message = format!(
                "`{}` is a problem for the domain `{name}`, and these files have {}",
                scene.name,
                names.join(", ")
            );
            return Err(Diagnostic::error(message)
                .at(scene.place.clone())
                .hint("name its own domain's file, and that once")
                .into());
        }
        if let Some(unread) = scene.unread.iter().chain(domains.iter().flat_map(|domain| &domain.unread)).next() {
            return Err(refusal(&unread.what, &unread.place));
        }
        let is_own = |action: &&Action| !matches!(&action.origin, Origin::Planning(domain, _) if !is_named(domain));
        let actions: Vec<&Action> = abilities.runnable().filter(is_own).collect();
        if let Some(timed) = actions.iter().find(|action| is_durative(action)) {
            return Err(refusal(&format!("`{}` is a durative action", timed.name), &timed.place));
        }

        let mut setting = Self { abilities, scene, domains, actions, members: FxHashMap::default() };
        for (object, kind) in &scene.objects {
            let cast = scene.cast.contains(object).then_some(&*AGENT);
            for kind in setting.lineage(kind).into_iter().chain(cast) {
                setting.members.entry(kind.key()).or_default().insert(object);
            }
        }
        Ok(setting)
    }

    /// `kind`, and every type above it.
    fn lineage(&self, kind: &'a Name) -> IndexSet<&'a Name> {
        let (mut lineage, mut next) = (IndexSet::from([kind]), 0);
        while let Some(&kind) = lineage.get_index(next) {
            next += 1;
            match self.domains.iter().find_map(|domain| domain.types.get(kind)) {
                Some(parents) if self.is_problem() => lineage.extend(parents),
                // The taxonomy is of every file, so it may have another domain's links.
                None if self.is_problem() => {}
                parents => {
                    lineage.extend(parents.into_iter().flatten().chain(self.abilities.objects.parent(kind.key())))
                }
            }
        }
        // Only now, since a pack may have a class of this name with others above it.
        lineage.insert(&ANYTHING);
        lineage
    }

    /// Whether it is a PDDL problem, with its domain.
    pub(super) fn is_problem(&self) -> bool {
        self.scene.domain.is_some() && !self.domains.is_empty()
    }

    /// The objects that are of any of `kinds`.
    pub(super) fn objects_of<'k>(&self, kinds: impl IntoIterator<Item = &'k Name>) -> IndexSet<&'a Name> {
        let mut objects = IndexSet::new();
        for kind in kinds {
            let members: Vec<Key> = match self.domains.iter().find_map(|domain| domain.unions.get(kind)) {
                Some(members) => members.iter().map(Name::key).collect(),
                // A pack that was written from a domain has `(either a b)` as the type `a_or_b`.
                None if !self.is_problem() && self.abilities.objects.children(kind.key()).is_empty() => {
                    kind.as_str().split("_or_").map(Key::of).chain([kind.key()]).collect()
                }
                None => vec![kind.key()],
            };
            objects.extend(members.iter().filter_map(|member| self.members.get(member)).flatten().copied());
        }
        objects
    }

    /// Whether `kind` is a slip: a quantifier over it would hold or fail whatever the objects are.
    pub(super) fn lacks_type(&self, kind: &Name) -> bool {
        self.is_problem()
            && *kind != *ANYTHING
            && !self.members.contains_key(&kind.key())
            && self.domains.iter().all(|domain| !domain.types.contains_key(kind))
    }

    pub(super) fn is_object(&self, name: &Name) -> bool {
        self.members.get(&ANYTHING.key()).is_some_and(|objects| objects.contains(name))
    }

    /// PDDL lets a function of no arguments go without its parentheses.
    pub(super) fn is_function(&self, name: &Name) -> bool {
        !self.is_object(name) && self.domains.iter().flat_map(|domain| &domain.functions).any(|(own, _)| own == name)
    }

    pub(super) fn is_derived(&self, predicate: &Name) -> bool {
        self.domains.iter().any(|domain| domain.derived.contains(predicate))
    }
}

/// Whether it has a duration, and effects that come `at start` or `at end`, as in a pack that was written from a domain.
fn is_durative(action: &Action) -> bool {
    let is_timed = |term: &Term| match term.arguments() {
        [moment, _] => term.head().as_str() == "at" && ["start", "end"].contains(&moment.head().as_str()),
        _ => false,
    };
    !action.elements(&Name::new("duration")).is_empty() && action.elements(&ASSERTIONS).iter().any(is_timed)
}
