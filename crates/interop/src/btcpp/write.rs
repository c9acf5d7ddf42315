//! Actions as BehaviorTree.CPP 4 XML. Conditions and assertions go in the node model's metadata, in PDDL's notation.

use std::fmt::Write;

use behaviorc_events::Name;
use behaviorc_taxonomy::{ASSERTIONS, Abilities, Action, Behavior, CONDITIONS, Connector, Node, Term};
use quick_xml::escape::escape;

use crate::names::Identifiers;
use crate::planning::Notation;

/// The nodes that the library has of its own.
const BUILT_IN: [&str; 16] = [
    "Action",
    "AlwaysFailure",
    "AlwaysSuccess",
    "Condition",
    "Delay",
    "Fallback",
    "Inverter",
    "Parallel",
    "Repeat",
    "root",
    "Script",
    "Sequence",
    "SetBlackboard",
    "Sleep",
    "SubTree",
    "Timeout",
];

/// A tree for each action that has a behavior, the first of them the main one, and a model of every node.
pub fn write(abilities: &Abilities) -> String {
    let mut writer = Writer {
        abilities,
        names: Identifiers::new(&BUILT_IN),
        ports: Identifiers::new(&["name", "ID"]),
        text: String::new(),
    };
    let trees = || abilities.actions.values().filter_map(|action| Some((action, action.behavior.as_ref()?)));
    let main = trees()
        .next()
        .map_or(String::new(), |(action, _)| format!(" main_tree_to_execute=\"{}\"", writer.names.of(&action.name)));
    _ = writeln!(writer.text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<root BTCPP_format=\"4\"{main}>");
    trees().for_each(|(action, behavior)| writer.tree(action, behavior));
    writer.text += "  <TreeNodesModel>\n";
    abilities.actions.values().for_each(|action| writer.model(action));
    writer.text + "  </TreeNodesModel>\n</root>\n"
}

struct Writer<'a> {
    abilities: &'a Abilities,
    names: Identifiers,
    ports: Identifiers,
    text: String,
}

impl Writer<'_> {
    fn tree(&mut self, action: &Action, behavior: &Behavior) {
        _ = writeln!(self.text, "  <BehaviorTree ID=\"{}\">", self.names.of(&action.name));
        let mut open: Vec<(usize, String)> = Vec::new();
        for (at, node) in behavior.nodes().iter().enumerate() {
            let line = match (node.is_connector, connector(node)) {
                (false, _) => self.leaf(action, node),
                (true, (tag, _)) if node.size == 1 => {
                    format!("<{}/>", if tag == "Fallback" { "AlwaysFailure" } else { "AlwaysSuccess" })
                }
                (true, (tag, attributes)) => {
                    open.push((at + node.size, tag.clone()));
                    format!("<{tag}{attributes}>")
                }
            };
            _ = writeln!(self.text, "{}{line}", indent(open.len() - usize::from(node.size > 1)));
            while let Some((_, tag)) = open.pop_if(|(end, _)| *end == at + 1) {
                _ = writeln!(self.text, "{}</{tag}>", indent(open.len()));
            }
        }
        self.text += "  </BehaviorTree>\n";
    }

    fn leaf(&mut self, caller: &Action, leaf: &Node) -> String {
        let callee = self.abilities.definition(leaf);
        let tag = if callee.is_some_and(|callee| callee.behavior.is_some()) { "SubTree" } else { "Action" };
        let mut line = format!("<{tag} ID=\"{}\"", self.names.of(callee.map_or(&leaf.label, |callee| &callee.name)));
        for (parameter, argument) in callee.iter().flat_map(|callee| &callee.parameters).zip(&leaf.arguments) {
            let value = match (argument, argument.head().as_str()) {
                (_, "_") => continue,
                (Term::Role(role), _) => {
                    format!("{{{}}}", self.ports.of(caller.parameter(role).map_or(role, |own| &own.name)))
                }
                (_, word) if word.starts_with('?') && word.len() > 1 => {
                    format!("{{{}}}", self.ports.of(&Name::verbatim(&word[1..])))
                }
                // Braces would make what was said the name of a blackboard entry, and XML has no control characters.
                (_, word) => word.replace('{', "(").replace('}', ")").replace(char::is_control, " "),
            };
            _ = write!(line, " {}=\"{}\"", self.ports.of(&parameter.name), escape(value));
        }
        line + "/>"
    }

    fn model(&mut self, action: &Action) {
        let tag = if action.behavior.is_some() { "SubTree" } else { "Action" };
        let port = if action.behavior.is_some() { "inout_port" } else { "input_port" };
        let mut inside: String = action
            .parameters
            .iter()
            .map(|parameter| format!("      <{port} name=\"{}\"/>\n", self.ports.of(&parameter.name)))
            .collect();
        let mut notation = Notation::new();
        let variables: Vec<(Name, String)> = action
            .parameters
            .iter()
            .map(|parameter| (parameter.role.clone(), self.ports.of(&parameter.name)))
            .collect();
        let metadata = [("requires", &*CONDITIONS), ("asserts", &*ASSERTIONS)]
            .into_iter()
            .filter(|(_, component)| !action.elements(component).is_empty());
        let metadata: String = metadata
            .map(|(key, component)| {
                format!(
                    "        <Metadata {key}=\"{}\"/>\n",
                    escape(notation.conjunction(action.elements(component).iter(), &variables))
                )
            })
            .collect();
        if !metadata.is_empty() {
            _ = write!(inside, "      <MetadataFields>\n{metadata}      </MetadataFields>\n");
        }
        let name = self.names.of(&action.name);
        self.text += &if inside.is_empty() {
            format!("    <{tag} ID=\"{name}\"/>\n")
        } else {
            format!("    <{tag} ID=\"{name}\">\n{inside}    </{tag}>\n")
        };
    }
}

fn indent(depth: usize) -> String {
    "  ".repeat(2 + depth.min(40))
}

/// A connector's tag, and the attributes that it cannot do without.
fn connector(node: &Node) -> (String, &'static str) {
    match (Connector::named(&node.label), node.label.as_str()) {
        (Some(Connector::Selector), _) => ("Fallback".to_owned(), ""),
        (Some(Connector::Parallel), _) => ("Parallel".to_owned(), " success_count=\"-1\" failure_count=\"1\""),
        (Some(_), _) => ("Sequence".to_owned(), ""),
        (_, "SequenceStar") => ("SequenceWithMemory".to_owned(), ""),
        (_, "Repeat") => ("Repeat".to_owned(), " num_cycles=\"-1\""),
        (_, "RetryUntilSuccessful" | "RetryUntilSuccesful") => {
            ("RetryUntilSuccessful".to_owned(), " num_attempts=\"-1\"")
        }
        (_, other) => (Identifiers::new(&[]).fresh(other), ""),
    }
}
