//! `behaviorc actions list`

use behaviorc_events::Name;
use behaviorc_taxonomy::{ASSERTIONS, Abilities, Action, CONDITIONS, OBJECTS};

use super::sources::{Loaded, Sources};
use crate::console::{Console, Result};
use crate::render::{columns, dot};

/// List actions, or draw their taxonomy
#[derive(clap::Args)]
pub(crate) struct List {
    #[command(flatten)]
    sources: Sources,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List the templates too
    #[arg(long)]
    templates: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table, for reading
    Text,
    /// The same, with each action's components spelled out
    Csv,
    /// The taxonomy of actions, for Graphviz
    Dot,
    /// The taxonomy of objects, for Graphviz
    ObjectsDot,
    /// One pack that has them all
    Bhv,
}

impl List {
    pub(super) fn run(self, console: &Console) -> Result {
        let Loaded { abilities, remainder, mut output } = self.sources.load(console)?;
        let listed = abilities.actions.values().filter(|action| action.runnable || self.templates);
        let header = ["name", "kind", "parent", "nodes", "objects", "conditions", "assertions", "file", "line"];
        output.write(match self.format {
            Format::Text => columns::aligned(&header[..7], listed.map(|action| row(&abilities, action, false))),
            Format::Csv => columns::csv(&header, listed.map(|action| row(&abilities, action, true))),
            Format::Dot => dot::actions(&abilities),
            Format::ObjectsDot => dot::objects(&abilities.objects),
            Format::Bhv => behaviorc_grammar::actions::write(&abilities, &remainder),
        })?;
        output.finish()
    }
}

fn row(abilities: &Abilities, action: &Action, in_full: bool) -> Vec<String> {
    let kind = match (action.runnable, &action.behavior) {
        (false, _) => "template",
        (true, None) => "primitive",
        (true, Some(_)) => "complex",
    };
    let component = |component: &Name| match action.elements(component) {
        elements if in_full => elements.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
        elements => elements.len().to_string(),
    };
    let parent = abilities.parent(action).map_or(String::new(), |parent| parent.name.to_string());
    let mut row = vec![action.name.to_string(), kind.to_owned(), parent, action.tree().nodes().len().to_string()];
    row.extend([&*OBJECTS, &*CONDITIONS, &*ASSERTIONS].map(component));
    row.extend([action.place.file.clone(), action.place.line.to_string()].into_iter().filter(|_| in_full));
    row
}
