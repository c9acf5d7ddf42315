//! Trees and node models to actions. A node's ports are its objects, and a tree's are the blackboard entries that it uses.

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::Name;
use behaviorc_taxonomy::{
    ASSERTIONS, Abilities, Action, Behavior, CONDITIONS, Node, NodeModel, Origin, Term, TooLarge,
};
use indexmap::{IndexMap, IndexSet};

use super::built_in::KINDS;
use super::upgrade;
use super::xml::{Document, Element};
use crate::planning::terms_of;

/// Given the including file's name and an `include`'s path: the included file's name and text, or why there is none.
/// Every path to one file must give the same name.
pub type Includes<'a> = &'a mut dyn FnMut(&str, &str) -> Result<(String, String), String>;

/// The trees and declared nodes of `text`, and of the files that it includes.
pub fn read(file: &str, text: &str, includes: Includes, diagnostics: &mut Vec<Diagnostic>) -> Abilities {
    let mut reader = Reader { abilities: Abilities::default(), declared: Vec::new(), calls: Vec::new(), diagnostics };
    let mut files = vec![(file.to_owned(), text.to_owned())];
    let mut next = 0;
    while let Some((file, text)) = files.get(next).cloned() {
        next += 1;
        for (path, place) in reader.file(&file, &text) {
            match includes(&file, &path) {
                Ok(included) if files.iter().all(|(name, _)| *name != included.0) => files.push(included),
                Ok(_) => {}
                Err(cause) => {
                    let warning = Diagnostic::warning(format!("cannot include `{path}`: {cause}")).at(place);
                    reader.diagnostics.push(warning.hint("the path is relative to this file; its trees stay leaves"));
                }
            }
        }
    }
    reader.finish()
}

struct Reader<'a> {
    abilities: Abilities,
    /// The actions and conditions of the node models, and as templates, their subtrees.
    declared: Vec<Action>,
    /// Each subtree that is called, and where it first is.
    calls: Vec<(String, Place)>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Reader<'_> {
    /// Reads one file, and returns its includes.
    fn file(&mut self, file: &str, text: &str) -> Vec<(String, Place)> {
        let document = match Document::parse(file, text) {
            Ok(document) => document,
            Err(error) => {
                self.diagnostics.push(*error);
                return Vec::new();
            }
        };
        let main = document.elements.first().and_then(|root| root.get("main_tree_to_execute"));
        self.abilities.main_tree = self.abilities.main_tree.take().or(main.map(Name::verbatim));
        let (mut includes, mut at, mut understood) = (Vec::new(), 0, false);
        while let Some(element) = document.elements.get(at) {
            if element.is("BehaviorTree") {
                self.tree(&document, at, file);
            } else if element.is("TreeNodesModel") {
                self.declared.extend(document.children(at).filter_map(|node| declaration(&document, node)));
                self.abilities.node_models.extend(document.children(at).filter_map(|node| node_model(&document, node)));
            } else if let Some(path) = element.get("path").filter(|_| element.is("include")) {
                includes.push((path.to_owned(), document.place(at)));
            } else {
                at += 1;
                continue;
            }
            (at, understood) = (element.end, true);
        }
        if !understood {
            let hint = "behaviorc reads BehaviorTree.CPP's XML, versions 3 and 4";
            self.diagnostics.push(
                Diagnostic::error("this file has no `<BehaviorTree>` or `<TreeNodesModel>`")
                    .at(Place::file(file))
                    .hint(hint),
            );
        }
        includes
    }

    fn tree(&mut self, document: &Document, at: usize, file: &str) {
        let stem = std::path::Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or(file);
        let (name, place) =
            (document.elements[at].get("ID").filter(|id| !id.is_empty()).unwrap_or(stem), document.place(at));
        if document.children(at).next().is_none() {
            return self
                .diagnostics
                .push(Diagnostic::warning(format!("the tree `{name}` is empty, so it was left out")).at(place));
        }
        let mut action = Action { origin: Origin::Xml, ..Action::new(Name::verbatim(name), place.clone()) };
        let values =
            document.elements[at + 1..document.elements[at].end].iter().flat_map(|element| &element.attributes);
        let entries = values.filter_map(|(port, value)| {
            let entry = value.trim().trim_start_matches('$').strip_prefix('{')?.strip_suffix('}')?;
            Some(if entry == "=" { port } else { entry })
        });
        // `{=}` is the entry of the port's own name, and `{@x}` is the root's.
        let entries = entries.filter(|entry| !entry.is_empty() && !entry.starts_with('@'));
        for entry in entries.map(Name::verbatim).collect::<IndexSet<_>>() {
            action.add_parameter(entry.clone(), &entry);
        }
        match self.behavior(document, at) {
            Ok(behavior) => action.behavior = Some(behavior),
            Err(large) => return self.diagnostics.push(large.of(name).at(place)),
        }
        let first = self.abilities.get(&action.name).map(|first| first.place.clone());
        let given = self.abilities.add(action);
        if let Some(first) = first {
            let warning = Diagnostic::warning(format!("a second tree is named `{name}`, so it is called `{given}`"));
            self.diagnostics.push(warning.at(place).see(first, "first here"));
        }
    }

    fn behavior(&mut self, document: &Document, tree: usize) -> Result<Behavior, TooLarge> {
        let (mut behavior, mut ends) = (Behavior::default(), Vec::new());
        let is_old = document.elements[0].get("BTCPP_format").is_none_or(|version| version.trim() == "3");
        // A tree should have one root. Where it has several, they run in order.
        if document.children(tree).nth(1).is_some() {
            behavior.open(Name::verbatim("Sequence"))?;
            ends.push(document.elements[tree].end);
        }
        for at in tree + 1..document.elements[tree].end {
            let element = &document.elements[at];
            let label = Name::verbatim(label(element));
            let written = Some(upgrade::element(document, at, is_old).into());
            let is_subtree = element.is("SubTree") || element.is("SubTreePlus");
            if is_subtree && self.calls.iter().all(|(called, _)| called != label.as_str()) {
                self.calls.push((label.to_string(), document.place(at)));
            }
            // A `remap` is part of the sub-tree around it.
            if element.is("remap") {
            } else if !is_subtree
                && (element.end > at + 1
                    || ["Control", "Decorator", "Sequence", "Fallback", "Parallel"].iter().any(|tag| element.is(tag)))
            {
                behavior.open_node(Node { element: written, ..Node::leaf(label, Vec::new()) })?;
                ends.push(element.end);
            } else {
                let ports =
                    element.attributes.iter().filter(|(key, _)| key != "ID" && key != "name" && !key.starts_with('_'));
                let ports = ports.map(|(key, _)| Term::Word(Name::verbatim(key))).collect();
                behavior.push(Node { element: written, ..Node::leaf(label, ports) })?;
            }
            while ends.pop_if(|end| *end == at + 1).is_some() {
                behavior.close();
            }
        }
        Ok(behavior)
    }

    fn finish(mut self) -> Abilities {
        for (name, place) in self.calls {
            if self.abilities.actions.values().all(|action| action.label.as_str() != name) {
                let warning = Diagnostic::warning(format!("no tree is named `{name}`, so it stays a leaf")).at(place);
                let known = self.abilities.actions.values().map(|action| action.name.as_str());
                self.diagnostics.push(warning.suggest(&name, known, "define it here, or `include` the file that does"));
            }
        }
        for action in self.declared {
            match self.abilities.actions.get_mut(&action.name.key()) {
                None if action.runnable => _ = self.abilities.add(action),
                Some(tree) if !action.components.is_empty() => {
                    (tree.parameters, tree.components) = (action.parameters, action.components)
                }
                _ => {}
            }
        }
        // A tree whose ID differs from another's only in letter case has been renamed, but is called by that ID.
        let trees = self.abilities.actions.values().filter(|action| action.behavior.is_some());
        let mut by_id = IndexMap::new();
        trees.for_each(|tree| _ = by_id.entry(tree.label.to_string()).or_insert_with(|| tree.name.clone()));
        let behaviors = self.abilities.actions.values_mut().filter_map(|action| action.behavior.as_mut());
        for leaf in behaviors.flat_map(Behavior::leaves_mut) {
            leaf.action = by_id.get(leaf.label.as_str()).cloned();
        }
        self.abilities.link_leaves();
        self.abilities
    }
}

/// `<Action ID="Wait"/>` and `<Wait/>` are the same node.
fn label(element: &Element) -> &str {
    let is_generic =
        ["Action", "Condition", "Control", "Decorator", "SubTree", "SubTreePlus"].iter().any(|tag| element.is(tag));
    element.get("ID").filter(|_| is_generic).unwrap_or(&element.tag)
}

fn declaration(document: &Document, at: usize) -> Option<Action> {
    let element = Some(&document.elements[at])
        .filter(|element| ["Action", "Condition", "SubTree"].iter().any(|tag| element.is(tag)))?;
    let mut action = Action::new(Name::verbatim(element.get("ID").filter(|id| !id.is_empty())?), document.place(at));
    action.origin = Origin::Xml;
    let ports =
        document.children(at).filter_map(|port| document.elements[port].get("name")).filter(|port| !port.is_empty());
    for port in ports.map(Name::verbatim).collect::<IndexSet<_>>() {
        action.add_parameter(port.clone(), &port);
    }
    for metadata in document.elements[at..element.end].iter().filter(|inner| inner.is("Metadata")) {
        for (key, component) in [("requires", &*CONDITIONS), ("asserts", &*ASSERTIONS)] {
            action.add(component, metadata.get(key).and_then(|text| terms_of(text, &action)).unwrap_or_default());
        }
    }
    Some(Action { runnable: !element.is("SubTree"), ..action })
}

fn node_model(document: &Document, at: usize) -> Option<(String, NodeModel)> {
    let element = &document.elements[at];
    let kind = KINDS.into_iter().find(|kind| element.is(kind))?.to_owned();
    let mut ports = Vec::new();
    for port in document.children(at).map(|port| &document.elements[port]) {
        if port.tag.ends_with("_port") && port.get("name").is_some() {
            let own = behaviorc_taxonomy::Element::new(&port.tag);
            let own = port.attributes.iter().fold(own, |own, (name, value)| own.with(name, value));
            ports.push((own, port.text.trim().to_owned()));
        }
    }
    Some((element.get("ID").filter(|id| !id.is_empty())?.to_owned(), NodeModel { kind, ports }))
}
