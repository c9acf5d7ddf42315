//! Joins the actions of several files, which were not written with one another's names in mind.

use behaviorc_events::{Key, Name};
use rustc_hash::FxHashMap;

use crate::{Abilities, Action, Behavior};

impl Abilities {
    /// All of `parts` as one set. Each comes with a qualifier, which goes before any name that another part also has:
    /// `patrol.MainTree`. A scene gains its domain's constants. An action that two parts define alike, as through a shared include, is kept once.
    pub fn merge(parts: Vec<(String, Self)>) -> Self {
        let mut rivals = FxHashMap::<Key, Vec<&Action>>::default();
        for action in parts.iter().flat_map(|(_, part)| part.actions.values()) {
            let known = rivals.entry(action.name.key()).or_default();
            if !known.iter().any(|other| is_same(other, action)) {
                known.push(action);
            }
        }
        let mut merged = Self::default();
        let mut given = FxHashMap::<(Key, usize), Name>::default();
        for (qualifier, part) in &parts {
            let first_new = merged.actions.len();
            let mut names = FxHashMap::default();
            for action in part.actions.values() {
                let rivals = &rivals[&action.name.key()];
                let which = rivals.iter().position(|other| is_same(other, action)).unwrap_or(0);
                let name = if rivals.len() > 1 {
                    Name::verbatim(&format!("{qualifier}.{}", action.name))
                } else {
                    action.name.clone()
                };
                let name = given
                    .entry((action.name.key(), which))
                    .or_insert_with(|| merged.add(Action { name, ..action.clone() }));
                names.insert(action.name.key(), name.clone());
            }
            for leaf in merged
                .actions
                .values_mut()
                .skip(first_new)
                .filter_map(|action| action.behavior.as_mut())
                .flat_map(Behavior::leaves_mut)
            {
                leaf.action = leaf.action.as_ref().and_then(|action| names.get(&action.key())).cloned();
            }
            // Where two files disagree about a parent, the first stands.
            part.taxonomy
                .links()
                .for_each(|(parent, child)| _ = merged.taxonomy.link(&names[&parent.key()], &names[&child.key()]));
            part.objects.names().for_each(|name| merged.objects.insert(name));
            part.objects.links().for_each(|(parent, child)| _ = merged.objects.link(parent, child));
            merged.scenes.extend(part.scenes.iter().cloned());
            merged.domains.extend(part.domains.iter().cloned());
            for (id, model) in &part.node_models {
                merged.node_models.entry(id.clone()).or_insert_with(|| model.clone());
            }
            let main_tree = part.main_tree.as_ref().and_then(|main| names.get(&main.key()));
            merged.main_tree = merged.main_tree.take().or(main_tree.cloned());
        }
        for scene in &mut merged.scenes {
            let own = merged.domains.iter().filter(|own| scene.domain.as_ref().is_none_or(|name| *name == own.name));
            for constant in own.flat_map(|domain| &domain.constants) {
                if !scene.objects.contains(constant) {
                    scene.objects.push(constant.clone());
                }
            }
        }
        merged.link_leaves();
        merged
    }

    /// Links each leaf that has no definition to the action of exactly its name, if there is one.
    pub fn link_leaves(&mut self) {
        let names: FxHashMap<String, Name> =
            self.actions.values().map(|action| (action.name.to_string(), action.name.clone())).collect();
        for leaf in
            self.actions.values_mut().filter_map(|action| action.behavior.as_mut()).flat_map(Behavior::leaves_mut)
        {
            leaf.action = leaf.action.take().or_else(|| names.get(leaf.label.as_str()).cloned());
        }
    }
}

/// Copies of a tree in two files are two actions, since finding them is the point; a node that both declare is one.
fn is_same(a: &Action, b: &Action) -> bool {
    let is_declaration = a.behavior.is_none() && a.components.is_empty();
    (&a.parameters, &a.components, &a.behavior, a.runnable) == (&b.parameters, &b.components, &b.behavior, b.runnable)
        && (is_declaration || a.place == b.place)
}
