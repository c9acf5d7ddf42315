//! The `TreeNodesModel` of an export: every node that is not built in, with every port that it is given.

use behaviorc_taxonomy::{Abilities, Element, NodeModel};
use indexmap::IndexMap;

use super::built_in;
use super::xml::Lines;

#[derive(Default)]
pub(super) struct Model {
    nodes: IndexMap<String, Entry>,
}

pub(super) struct Entry {
    pub node: NodeModel,
    /// Each `Metadata` element.
    pub metadata: Vec<Element>,
}

impl Model {
    /// The entry for `id`: what a file declared of the node that it called `written`, or else a new one of this `kind`.
    pub(super) fn entry(&mut self, id: &str, kind: &str, written: &str, abilities: &Abilities) -> &mut Entry {
        self.nodes.entry(id.to_owned()).or_insert_with(|| {
            let declared =
                abilities.node_models.get(written).filter(|own| (own.kind == "SubTree") == (kind == "SubTree"));
            let node = declared.cloned().unwrap_or_else(|| NodeModel { kind: kind.to_owned(), ports: Vec::new() });
            Entry { node, metadata: Vec::new() }
        })
    }

    pub(super) fn write(&self, lines: &mut Lines) {
        lines.open(&Element::new("TreeNodesModel"));
        for (id, Entry { node, metadata }) in self.nodes.iter().filter(|(id, _)| built_in::kind_of(id).is_none()) {
            let element = Element::new(&node.kind).with("ID", id);
            if node.ports.is_empty() && metadata.is_empty() {
                lines.leaf(&element, "");
                continue;
            }
            lines.open(&element);
            for (port, description) in &node.ports {
                lines.leaf(port, description);
            }
            if !metadata.is_empty() {
                lines.open(&Element::new("MetadataFields"));
                metadata.iter().for_each(|element| lines.leaf(element, ""));
                lines.close();
            }
            lines.close();
        }
        lines.close();
    }
}

impl Entry {
    /// Adds the port `name`, unless it has it.
    pub(super) fn add_port(&mut self, direction: &str, name: &str) {
        if self.node.ports.iter().all(|(port, _)| port.get("name") != Some(name)) {
            self.node.ports.push((Element::new(direction).with("name", name), String::new()));
        }
    }

    /// The ports that have no default, which a sub-tree's caller must therefore remap.
    pub(super) fn mandatory_ports(&self) -> impl Iterator<Item = &str> {
        let ports = self.node.ports.iter().map(|(port, _)| port);
        ports.filter(|port| port.get("default").is_none_or(str::is_empty)).filter_map(|port| port.get("name"))
    }
}
