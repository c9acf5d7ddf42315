//! `behaviorc learn`

mod folder;

use std::path::PathBuf;

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Session;
use behaviorc_learn::Learned;
use behaviorc_pack::{Disk, Files, Pack};

pub(super) use self::folder::files;
use self::folder::{add_to, build_on, save};
use super::{Learning, Threads};
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::{Input, Mapping};

/// Learn a pack from logs that have `task` or `act` labels
#[derive(clap::Args)]
pub(crate) struct Learn {
    /// Annotated logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// The pack's folder [default: the pack given with -g]
    #[arg(short, long, value_name = "PACK", required_unless_present = "grammar")]
    output: Option<PathBuf>,
    /// Keep this pack's rules: add the tasks that it lacks, and fit weights if they do better
    #[arg(short, long, value_name = "PACK")]
    grammar: Option<PathBuf>,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    mapping: Mapping,
}

impl Learn {
    pub(super) fn run(self, console: &Console) -> Result {
        let folder = self.output.as_ref().or(self.grammar.as_ref()).cloned().unwrap_or_default();
        if folder.is_file() || folder.extension().is_some_and(|extension| extension == "bhv") {
            let error =
                Diagnostic::error(format!("`{}` names a file, and what is learned needs a folder", folder.display()));
            return Err(error.hint("name one with `-o`").into());
        }
        let pack = self.grammar.as_ref().map(|path| load_pack(path, console)).transpose()?;
        let in_place = self.grammar.as_ref().is_some_and(|rules| Disk.canonical(rules) == Disk.canonical(&folder));
        self.threads.run(|| {
            let logs = Input::read_all(&self.logs, &self.mapping.options(pack.as_ref()), console)?;
            let sessions: Vec<&Session> = logs.iter().flat_map(|log| &log.sessions).collect();
            let refusal = |pack: &Pack| {
                let compiler = Compiler::new(pack.clone(), console);
                sessions.iter().filter(|session| session.is_annotated()).find_map(|session| compiler.refusal(session))
            };
            if let Some(error) = pack.as_ref().and_then(refusal) {
                return Err(error.into());
            }
            let mut learned = match &pack {
                Some(pack) => {
                    behaviorc_learn::fit(&sessions, &pack.model, pack.classifier.as_deref(), &self.learning.options())?
                        .0
                }
                None => behaviorc_learn::learn(&sessions, &self.learning.options())?,
            };
            console.report_all(&learned.warnings);
            let summary = summary(&learned);
            match self.grammar.as_ref().zip(pack.as_ref()) {
                Some(_) if in_place => add_to(&folder, &mut learned)?,
                Some((path, pack)) => build_on(pack, path, &folder, &mut learned)?,
                None => save(&folder, &learned)?,
            }
            learned.verdict.iter().for_each(|verdict| console.note(verdict));
            console.note(&format!(
                "Learned {summary} from {}, into {}",
                counted(sessions.len(), "session"),
                folder.display()
            ));
            Ok(())
        })
    }
}

fn summary(learned: &Learned) -> String {
    let tasks = learned.weights.as_ref().filter(|weights| !weights.is_empty()).map(|weights| {
        format!("weights for {}", counted(weights.levels.iter().map(|level| level.tasks.len()).sum(), "task"))
    });
    let acts = learned
        .classifier
        .as_ref()
        .map(|classifier| format!("a classifier of {}", counted(classifier.labels.acts().len(), "act")));
    let rules = learned.rules.as_ref().map(|_| "rules".to_owned());
    let parts: Vec<String> = [rules, tasks, acts].into_iter().flatten().collect();
    if parts.is_empty() { "nothing new".to_owned() } else { parts.join(" and ") }
}
