//! `behaviorc actions`: Balint's tools.

mod compare;
mod crowd;
mod export;
mod list;
mod organize;
mod plan;
mod sources;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_taxonomy::{ASSERTIONS, Abilities, Action, CONDITIONS};

use crate::console::{Console, Result};

/// Compare, organize and reason about what characters can do
#[derive(clap::Subcommand)]
pub(crate) enum Actions {
    List(list::List),
    Compare(compare::Compare),
    Generalize(organize::Generalize),
    Organize(organize::Organize),
    Plan(plan::Plan),
    Crowd(crowd::Crowd),
    Export(export::Export),
}

impl Actions {
    pub(super) fn run(self, console: &Console) -> Result {
        match self {
            Self::List(command) => command.run(console),
            Self::Compare(command) => command.run(console),
            Self::Generalize(command) => command.run(console),
            Self::Plan(command) => command.run(console),
            Self::Crowd(command) => command.run(console),
            Self::Export(command) => command.run(console),
            Self::Organize(command) => command.run(console),
        }
    }
}

/// The `--component` flag.
#[derive(clap::Args)]
struct Components {
    /// The components that count: objects, conditions, assertions, condition-assertions, or any other's name [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    component: Vec<String>,
}

impl Components {
    fn of(&self, abilities: &Abilities) -> Result<Vec<Name>> {
        let mut known = abilities.components();
        if self.component.is_empty() {
            return Ok(known.into_iter().collect());
        }
        known.extend([CONDITIONS.clone(), ASSERTIONS.clone()]);
        let mut chosen = indexmap::IndexSet::new();
        for name in self.component.iter().map(|name| Name::verbatim(name)) {
            if name == Name::verbatim("condition-assertions") {
                chosen.extend([CONDITIONS.clone(), ASSERTIONS.clone()]);
            } else if known.contains(&name) {
                chosen.insert(name);
            } else {
                let names: Vec<&str> = known.iter().map(Name::as_str).chain(["condition-assertions"]).collect();
                let error = Diagnostic::error(format!("no action has a component named `{name}`"));
                return Err(error
                    .suggest(name.as_str(), names.iter().copied(), &format!("there are: {}", names.join(", ")))
                    .into());
            }
        }
        Ok(chosen.into_iter().collect())
    }
}

/// The position among `actions` of the one that the user means by `name`.
fn find(name: &str, actions: &[&Action]) -> Result<usize> {
    let wanted = Name::verbatim(name);
    let namesakes: Vec<&str> =
        actions.iter().filter(|action| action.label == wanted).map(|action| action.name.as_str()).take(6).collect();
    actions.iter().position(|action| action.name == wanted).ok_or_else(|| {
        let error = Diagnostic::error(format!("no action is named `{name}`"));
        match namesakes[..] {
            [] => error
                .suggest(
                    name,
                    actions.iter().map(|action| action.name.as_str()),
                    "`behaviorc actions list` shows the names",
                )
                .into(),
            _ => error.hint(format!("several files have one; say which, as in: {}", namesakes.join(", "))).into(),
        }
    })
}
