//! `behaviorc actions plan`

use std::fmt::Write;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Name;
use behaviorc_reason::planner::{Options, Outcome, Step, plan};
use behaviorc_taxonomy::{ASSERTIONS, CONDITIONS, Scene, Term};
use serde_json::{Value, json};

use super::sources::{Loaded, Sources};
use crate::console::{Console, Result, Stop, printable};

/// Find several different ways from a scene's start to its goals
#[derive(clap::Args)]
pub(crate) struct Plan {
    #[command(flatten)]
    sources: Sources,
    /// The scene, or PDDL problem, if the files have several
    #[arg(long, value_name = "NAME")]
    scene: Option<String>,
    /// How many different plans to look for
    #[arg(long, value_name = "N", default_value_t = Options::default().plans as u32, value_parser = clap::value_parser!(u32).range(1..))]
    plans: u32,
    /// How many random play-outs may be made
    #[arg(long, value_name = "N", default_value_t = Options::default().budget)]
    budget: usize,
    /// The most steps in a play-out
    #[arg(long, value_name = "N", default_value_t = Options::default().depth)]
    depth: usize,
    /// Fixes every choice
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Numbered steps
    Text,
    /// A list of plans, each a list of steps with `action` and `arguments`
    Json,
}

impl Plan {
    pub(super) fn run(self, console: &Console) -> Result {
        let Loaded { mut abilities, mut output, .. } = self.sources.load(console)?;
        // A plan for what is left of a file may not be one for the file.
        if console.has_failed() {
            return Err(Stop::Reported);
        }
        abilities.generalize(&[CONDITIONS.clone(), ASSERTIONS.clone()]);
        let scene = self.scene(&abilities.scenes)?;
        if scene.goals.is_empty() {
            let error = Diagnostic::error(format!("`{}` has no goals", scene.name)).at(scene.place.clone());
            return Err(error.hint("give it `wants`, or `:goal`; the planner does not decompose an `:htn`").into());
        }
        let outcome = plan(
            &abilities,
            scene,
            &Options { seed: self.seed, budget: self.budget, plans: self.plans as usize, depth: self.depth },
        )?;
        console.report_all(&outcome.warnings);
        if outcome.plans.is_empty() {
            return Err(failure(scene, &outcome).into());
        }
        let mut text = String::new();
        match self.format {
            Format::Json => {
                let step = |step: &Step| json!({ "action": step.action.as_str(), "arguments": step.arguments.iter().map(Name::as_str).collect::<Value>() });
                _ = writeln!(
                    text,
                    "{}",
                    outcome.plans.iter().map(|plan| plan.iter().map(step).collect::<Value>()).collect::<Value>()
                );
            }
            Format::Text => {
                for (plan, number) in outcome.plans.iter().zip(1..) {
                    _ = writeln!(
                        text,
                        "{}plan {number}: {}",
                        if number > 1 { "\n" } else { "" },
                        counted(plan.len(), "step")
                    );
                    plan.iter()
                        .zip(1..)
                        .for_each(|(step, at)| _ = writeln!(text, "{at:>4}  {}", printable(&step.to_string())));
                }
            }
        }
        output.write(text)?;
        output.finish()
    }

    fn scene<'a>(&self, scenes: &'a [Scene]) -> Result<&'a Scene> {
        let names: Vec<&str> = scenes.iter().map(|scene| scene.name.as_str()).collect();
        let error = match (&self.scene, scenes) {
            (_, []) => Diagnostic::error("these files have no scene to plan for")
                .hint("add `scene NAME(object: type) given … wants …;`, or name a PDDL problem"),
            (None, [only]) => return Ok(only),
            (None, _) => Diagnostic::error("these files have several scenes")
                .hint(format!("name one with `--scene`: {}", names.join(", "))),
            (Some(name), _) => match scenes.iter().find(|scene| scene.name == Name::verbatim(name)) {
                Some(scene) => return Ok(scene),
                None => Diagnostic::error(format!("no scene is named `{name}`")).suggest(
                    name,
                    names.iter().copied(),
                    &format!("there are: {}", names.join(", ")),
                ),
            },
        };
        Err(error.into())
    }
}

fn failure(scene: &Scene, outcome: &Outcome) -> Diagnostic {
    let unmet = outcome.unmet.iter().map(|goal: &Term| format!("`{goal}`")).collect::<Vec<_>>().join(", ");
    let error = if outcome.impossible {
        Diagnostic::error(format!("nothing can bring about {unmet}")).hint(
            "no action that can be reached asserts it; check the spelling, the objects' types and what is `given`",
        )
    } else if outcome.is_exhausted {
        Diagnostic::error(format!("there is no plan; the best left {unmet} unmet"))
            .hint("every state that can be reached was tried, so the goals rule one another out")
    } else {
        let tried = counted(outcome.play_outs, "play-out");
        Diagnostic::error(format!("no plan was found in {tried}; the best left {unmet} unmet"))
            .hint("the goals may rule one another out; if not, raise `--budget` or `--depth`")
    };
    error.at(scene.place.clone())
}
