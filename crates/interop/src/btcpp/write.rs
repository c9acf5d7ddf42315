//! Actions as BehaviorTree.CPP 4 XML, by the rules of its `xml_parsing.cpp`. A node that was read from XML is written
//! as it was. Conditions and assertions go in the node model's metadata, in PDDL's notation.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Key, Name};
use behaviorc_taxonomy::{ASSERTIONS, Abilities, Action, Behavior, CONDITIONS, Connector, Element, Node, Origin, Term};
use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::built_in::{self, KINDS};
use super::loops::{Rewrite, Unfailing};
use super::model::{Entry, Model};
use super::xml::Lines;
use crate::names::Identifiers;
use crate::planning::Notation;

/// A tree for each action that has a behavior, the first of them the main one, and a model of every node. What it
/// cannot hold is added to `diagnostics`.
pub fn write(abilities: &Abilities, diagnostics: &mut Vec<Diagnostic>) -> String {
    let behaviors = abilities.actions.values().filter_map(|action| action.behavior.as_ref());
    let mut writer = Writer {
        abilities,
        names: Identifiers::new(&built_in::reserved()),
        ports: Identifiers::new(&["name", "ID"]),
        entries: Identifiers::new(&[]),
        recursions: recursions(abilities),
        leaves: behaviors
            .flat_map(Behavior::leaves)
            .map(|leaf| leaf.label.key())
            .chain(abilities.actions.keys().copied())
            .collect(),
        stand_ins: FxHashMap::default(),
        model: Model::default(),
        lines: Lines::default(),
        warnings: IndexMap::new(),
    };
    let trees = || abilities.actions.values().filter_map(|action| Some((action, action.behavior.as_ref()?)));
    // The host has registered these nodes under their names, so a tree of the same name is the one to give way.
    for (action, behavior) in trees() {
        for node in behavior.nodes().iter().filter(|node| !calls_tree(abilities, action, node)) {
            node.element.iter().for_each(|element| writer.names.reserve(id_of(element)));
        }
    }
    let mut root = Element::new("root").with("BTCPP_format", "4");
    if let Some((main, _)) = trees().next() {
        root = root.with("main_tree_to_execute", &writer.names.of(&main.name));
    }
    abilities.actions.values().for_each(|action| writer.declare(action));
    writer.lines.open(&root);
    let unfailing = Unfailing::of(abilities);
    trees().for_each(|(action, behavior)| writer.tree(action, behavior, &unfailing));
    writer.model.write(&mut writer.lines);
    writer.lines.close();
    diagnostics.extend(writer.warnings.into_values());
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}", writer.lines.text)
}

struct Writer<'a> {
    abilities: &'a Abilities,
    names: Identifiers,
    ports: Identifiers,
    /// The blackboard entries of the tree that is being written.
    entries: Identifiers,
    recursions: FxHashSet<(Key, Key)>,
    /// The name of every action and leaf.
    leaves: FxHashSet<Key>,
    /// The node that stands for each tree, where that is called from inside itself.
    stand_ins: FxHashMap<Key, String>,
    model: Model,
    lines: Lines,
    /// By the name of the node that each is about.
    warnings: IndexMap<String, Diagnostic>,
}

impl Writer<'_> {
    /// Puts `action` in the model.
    fn declare(&mut self, action: &Action) {
        let (is_tree, is_xml) = (action.behavior.is_some(), action.origin == Origin::Xml);
        let id = if is_xml && !is_tree { action.label.to_string() } else { self.names.of(&action.name) };
        if is_xml && id != action.name.as_str() && is_tree {
            let warning = Diagnostic::warning(format!("the tree `{}` is written as `{id}`", action.name));
            let hint = "a tree's ID must be a plain word, and no node's";
            self.warnings.insert(id.clone(), warning.at(action.place.clone()).hint(hint));
        }
        let port = |name: &Name, ports: &mut Identifiers| if is_xml { name.to_string() } else { ports.of(name) };
        let variables: Vec<(Name, String)> =
            action.parameters.iter().map(|own| (own.role.clone(), port(&own.name, &mut self.ports))).collect();
        let written = if is_xml { action.label.as_str() } else { "" };
        let entry = self.model.entry(&id, if is_tree { "SubTree" } else { "Action" }, written, self.abilities);
        // A port in a tree's model must be remapped, so a tree from XML has only those that it had.
        for (_, port) in variables.iter().filter(|_| !is_xml) {
            entry.add_port(if is_tree { "inout_port" } else { "input_port" }, port);
        }
        let mut notation = Notation::new(&self.abilities.domains);
        entry.metadata.clear();
        for (key, component) in [("requires", &*CONDITIONS), ("asserts", &*ASSERTIONS)] {
            let terms = action.elements(component);
            if !terms.is_empty() {
                entry
                    .metadata
                    .push(Element::new("Metadata").with(key, &notation.conjunction(terms.iter(), &variables)));
            }
        }
    }

    fn tree(&mut self, action: &Action, behavior: &Behavior, unfailing: &Unfailing) {
        self.entries = Identifiers::new(&[]);
        for parameter in &action.parameters {
            self.entries.reserve(&self.ports.of(&parameter.name));
        }
        self.lines.open(&Element::new("BehaviorTree").with("ID", &self.names.of(&action.name)));
        let nodes = behavior.nodes();
        let rewrites =
            if action.origin == Origin::Xml { vec![Rewrite::Keep; nodes.len()] } else { unfailing.rewrites(behavior) };
        // Where each node that is open ends, and how many elements were open before it.
        let mut open = vec![(nodes.len(), self.lines.depth() - 1)];
        for ((at, node), rewrite) in nodes.iter().enumerate().zip(rewrites) {
            open.push((at + node.size, self.lines.depth()));
            if node.is_connector {
                self.connector(action, node, behavior.children(at).count(), rewrite);
            } else if rewrite == Rewrite::ThenFail {
                self.lines.open(&Element::new("Sequence"));
                self.leaf(action, node);
                self.lines.leaf(&Element::new("AlwaysFailure"), "");
            } else {
                self.leaf(action, node);
            }
            while let Some((_, depth)) = open.pop_if(|(end, _)| *end == at + 1) {
                (depth..self.lines.depth()).for_each(|_| self.lines.close());
            }
        }
    }

    /// Opens the elements that a connector's children go in. A control needs a child, and a decorator exactly one.
    fn connector(&mut self, action: &Action, node: &Node, children: usize, rewrite: Rewrite) {
        let is_choice = matches!(rewrite, Rewrite::ToChoice | Rewrite::LoopOverChoice);
        let group = Element::new(if is_choice { "Fallback" } else { "Sequence" });
        if children == 0 {
            let fails = is_choice || Connector::like(&node.label) == Connector::Selector;
            return self.lines.leaf(&Element::new(if fails { "AlwaysFailure" } else { "AlwaysSuccess" }), "");
        }
        let mut takes_one = true;
        if !matches!(rewrite, Rewrite::ToChoice | Rewrite::ToSequence) {
            let element =
                node.element.as_deref().cloned().unwrap_or_else(|| self.own_connector(action, node, children));
            let guess = if children == 1 && element.tag != "Control" { "Decorator" } else { "Control" };
            let is_declared = self.abilities.node_models.contains_key(id_of(&element)) || element.tag == "Decorator";
            let kind = match built_in::kind_of(id_of(&element)) {
                Some(kind) => kind.to_owned(),
                None => {
                    let entry = self.note(&element, if element.tag == "Decorator" { "Decorator" } else { guess });
                    if children > 1 && !is_declared {
                        entry.node.kind = "Control".to_owned();
                    }
                    entry.node.kind.clone()
                }
            };
            takes_one = kind == "Decorator";
            let element = self.placed(element);
            self.lines.open(&element);
        }
        if takes_one && children > 1 {
            self.lines.open(&group);
        }
    }

    fn own_connector(&mut self, action: &Action, node: &Node, children: usize) -> Element {
        let element = match (Connector::named(&node.label), node.label.as_str()) {
            (Some(Connector::Selector), _) | (_, "FallbackStar") => Element::new("Fallback"),
            (Some(Connector::Parallel), _) => {
                Element::new("Parallel").with("success_count", "-1").with("failure_count", "1")
            }
            (Some(_), _) => Element::new("Sequence"),
            (_, "SequenceStar") => Element::new("SequenceWithMemory"),
            (_, "Repeat") => Element::new("Repeat").with("num_cycles", "-1"),
            (_, "RetryUntilSuccessful" | "RetryUntilSuccesful") => {
                Element::new("RetryUntilSuccessful").with("num_attempts", "-1")
            }
            (_, id) if built_in::kind_of(id).is_some_and(|kind| kind != "Action") => Element::new(id),
            // A leaf may have the same name.
            (_, id) if self.leaves.contains(&node.label.key()) => {
                Element::new(&self.names.of(&Name::verbatim(&format!("{id}_of"))))
            }
            _ => Element::new(&self.names.of(&node.label)),
        };
        if let Some(need) = built_in::unmet_need(&element.tag, children) {
            let warning = Diagnostic::warning(format!("`{}` needs {need}", element.tag));
            let warning = warning.at(action.place.clone()).hint("mend that by hand, or it will fail when it is ticked");
            self.warnings.entry(element.tag.clone()).or_insert(warning);
        }
        element
    }

    fn leaf(&mut self, caller: &Action, leaf: &Node) {
        let callee = self.abilities.definition(leaf);
        let mut element = leaf.element.as_deref().cloned().unwrap_or_else(|| self.own_leaf(caller, leaf));
        match callee.filter(|_| calls_tree(self.abilities, caller, leaf)) {
            Some(tree) if self.recursions.contains(&(caller.name.key(), tree.name.key())) => {
                element = named(element, "Action", &self.stand_in(caller, tree));
                element.attributes.retain(|(name, _)| name != "_autoremap");
                self.note(&element, "Action");
            }
            Some(tree) => element = named(element, "SubTree", &self.names.of(&tree.name)),
            None if element.tag == "SubTree" => {}
            None => _ = self.note(&element, if element.tag == "Condition" { "Condition" } else { "Action" }),
        }
        if element.tag == "SubTree"
            && !element.get("_autoremap").is_some_and(|on| ["true", "True", "TRUE", "1"].contains(&on))
        {
            let entry = self.model.entry(id_of(&element), "SubTree", leaf.label.as_str(), self.abilities);
            let missing: Vec<String> =
                entry.mandatory_ports().filter(|port| element.get(port).is_none()).map(str::to_owned).collect();
            for port in missing {
                element = element.with(&port, &self.unbound(&port));
            }
        }
        let element = self.placed(element);
        self.lines.leaf(&element, "");
    }

    /// Every port of the leaf's action is remapped. A leaf that has no definition is an event, with an event's fields.
    fn own_leaf(&mut self, caller: &Action, leaf: &Node) -> Element {
        let callee = self.abilities.definition(leaf);
        if callee.is_none() && ["AlwaysSuccess", "AlwaysFailure"].contains(&leaf.label.as_str()) {
            return Element::new(leaf.label.as_str());
        }
        let (id, ports): (String, Vec<String>) = match callee {
            Some(callee) if callee.origin == Origin::Xml => {
                (callee.label.to_string(), callee.parameters.iter().map(|own| own.name.to_string()).collect())
            }
            Some(callee) => {
                (self.names.of(&callee.name), callee.parameters.iter().map(|own| self.ports.of(&own.name)).collect())
            }
            None => {
                let field = |at: usize| {
                    ["actor", "object", "target"]
                        .get(at)
                        .map_or(format!("argument_{}", at + 1), |own| (*own).to_owned())
                };
                // It must not take the name of an action that differs only in letter case.
                let is_taken = self.abilities.get(&leaf.label).is_some();
                let name = if is_taken { Name::verbatim(&format!("{}_event", leaf.label)) } else { leaf.label.clone() };
                (self.names.of(&name), (0..leaf.arguments.len()).map(field).collect())
            }
        };
        let mut element = Element::new("Action").with("ID", &id);
        for (at, port) in ports.iter().enumerate() {
            let argument = leaf.arguments.get(at).filter(|_| leaf.arguments.len() == ports.len());
            let is_any = |word: &Name| {
                word.as_str() == "_"
                    || matches!(caller.origin, Origin::Planning(..))
                        && callee.is_some_and(|own| own.parameters[at].kind() == *word)
            };
            let value = match argument {
                Some(Term::Role(role)) => {
                    format!("{{{}}}", self.ports.of(caller.parameter(role).map_or(role, |own| &own.name)))
                }
                Some(term) if !is_any(term.head()) => {
                    match term.head().as_str().strip_prefix('?').filter(|name| !name.is_empty()) {
                        Some(local) => format!("{{{}}}", self.ports.of(&Name::verbatim(local))),
                        // Braces would make what was said the name of a blackboard entry.
                        None => term.head().as_str().replace('{', "(").replace('}', ")"),
                    }
                }
                _ => self.unbound(port),
            };
            element = element.with(port, &value);
        }
        element
    }

    /// An entry that nothing else in the tree uses.
    fn unbound(&mut self, port: &str) -> String {
        format!("{{{}}}", self.entries.fresh(&format!("any_{port}")))
    }

    /// The library builds every sub-tree as it loads, and so cannot have one inside itself.
    fn stand_in(&mut self, caller: &Action, tree: &Action) -> String {
        let names = &mut self.names;
        let id = self.stand_ins.entry(tree.name.key()).or_insert_with(|| names.fresh(&format!("{}_again", tree.name)));
        let message =
            format!("BehaviorTree.CPP cannot have `{}` inside itself, so there it is the action `{id}`", tree.name);
        let warning =
            Diagnostic::warning(message).at(caller.place.clone()).hint("register an action that runs the tree");
        self.warnings.entry(id.clone()).or_insert(warning);
        id.clone()
    }

    /// Puts a node that is used in the model, with the ports that it is given.
    fn note(&mut self, element: &Element, kind: &str) -> &mut Entry {
        let entry = self.model.entry(id_of(element), kind, id_of(element), self.abilities);
        for (port, _) in element.attributes.iter().filter(|(name, _)| built_in::is_port(name)) {
            entry.add_port("input_port", port);
        }
        entry
    }

    /// A `ReactiveSequence` looks its children up by their tags, so there a node's tag must be its name.
    fn placed(&self, mut element: Element) -> Element {
        let id = id_of(&element).to_owned();
        let is_tag = id.starts_with(|first: char| first.is_alphabetic())
            && id.chars().all(|own| own.is_alphanumeric() || "_-".contains(own));
        if self.lines.parent() == Some("ReactiveSequence") && element.tag != "SubTree" && is_tag {
            element.attributes.retain(|(name, _)| name != "ID");
            element.tag = id;
        }
        element
    }
}

/// `<Action ID="Wait"/>` and `<Wait/>` are the same node.
fn id_of(element: &Element) -> &str {
    element.get("ID").filter(|_| KINDS.contains(&element.tag.as_str())).unwrap_or(&element.tag)
}

/// `element`, as the node `id` of that `kind`.
fn named(element: Element, kind: &str, id: &str) -> Element {
    let others = element.attributes.iter().filter(|(name, _)| name != "ID");
    others.fold(Element::new(kind).with("ID", id), |own, (name, value)| own.with(name, value))
}

/// In XML, a node that is not marked as a sub-tree is one only if no node has its name.
fn calls_tree(abilities: &Abilities, caller: &Action, node: &Node) -> bool {
    let Some(callee) = abilities.definition(node).filter(|callee| callee.behavior.is_some()) else { return false };
    let Some(element) = node.element.as_deref().filter(|element| element.tag != "SubTree") else { return true };
    let is_declared = abilities.node_models.get(id_of(element)).is_some_and(|model| model.kind != "SubTree");
    !is_declared && built_in::kind_of(id_of(element)).is_none() && callee.name != caller.name
}

/// Each caller and callee whose call is cut, so that no tree is inside itself: those that go back in the list of actions.
fn recursions(abilities: &Abilities) -> FxHashSet<(Key, Key)> {
    let mut calls = DiGraph::<(), ()>::new();
    for (from, caller) in abilities.actions.values().enumerate() {
        let leaves =
            caller.behavior.iter().flat_map(Behavior::leaves).filter(|leaf| calls_tree(abilities, caller, leaf));
        let callees = leaves.filter_map(|leaf| abilities.actions.get_index_of(&leaf.action.as_ref()?.key()));
        calls.extend_with_edges(callees.map(|to| (from as u32, to as u32)));
    }
    let mut parts = vec![0; calls.node_count()];
    for (part, members) in kosaraju_scc(&calls).into_iter().enumerate() {
        members.into_iter().for_each(|member| parts[member.index()] = part);
    }
    let pairs = calls.raw_edges().iter().map(|edge| (edge.source().index(), edge.target().index()));
    let back = pairs.filter(|&(from, to)| parts[from] == parts[to] && to <= from);
    back.map(|(from, to)| (abilities.actions[from].name.key(), abilities.actions[to].name.key())).collect()
}
