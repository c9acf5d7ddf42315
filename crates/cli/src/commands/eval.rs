//! `behaviorc eval`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::{Event, Label, Session};
use behaviorc_learn::evaluation::{Comparison, commonest_labels, depth};
use behaviorc_pack::Pack;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::{Engine, Learning, Threads, learn};
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result, Stop};
use crate::inputs::{Input, Mapping};
use crate::output::Destination;
use crate::render::scores::{self, LevelScores};

const FOLDS: usize = 10;

/// Measure accuracy against annotations: of learning, by cross-validation, or of a given pack
#[derive(clap::Args)]
pub(crate) struct Eval {
    /// Annotated logs, folders of them, or - for standard input
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// Measure this pack as it is, in place of cross-validating
    #[arg(short, long, value_name = "PACK")]
    grammar: Option<PathBuf>,
    /// Deal the sessions into this many folds [default: the `fold` column if there is one, else 10]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// Learn each fold's pack from at most this many sessions
    #[arg(long, value_name = "N", conflicts_with = "grammar", value_parser = clap::value_parser!(u32).range(1..))]
    train_sessions: Option<u32>,
    /// Ignore the acts in the sessions that are tested, so that the classifier must give them
    #[arg(long)]
    predict_acts: bool,
    /// How to choose among readings
    #[arg(long, value_enum, default_value = "search")]
    engine: Engine,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The measures, a table by task, and the commonest confusions
    Text,
    /// The measures, as a JSON object for each level
    Jsonl,
}

struct Fold<'a> {
    train: Vec<&'a Session>,
    test: Vec<&'a Session>,
}

impl Eval {
    pub(super) fn run(self, console: &Console) -> Result {
        let given = self.grammar.as_ref().map(|path| load_pack(path, console)).transpose()?;
        let given = given.map(|pack| Compiler::new(pack.with_engine(self.engine.into()), console));
        self.threads.run(|| {
            let logs = Input::read_all(&self.logs, &self.mapping.options(given.as_ref().map(Compiler::pack)), console)?;
            let mut output = self.destination.open(logs.iter().map(|log| log.table.file().as_ref()), console)?;
            let sessions: Vec<&Session> =
                logs.iter().flat_map(|log| &log.sessions).filter(|session| session.is_annotated()).collect();
            if let Some(error) =
                given.iter().find_map(|given| sessions.iter().find_map(|session| given.refusal(session)))
            {
                return Err(error.into());
            }
            let folds = self.folds(&sessions)?;
            console.begin_progress("Evaluating", folds.len() as u64);
            let predict = |fold: &Fold| {
                let predicted = match &given {
                    Some(compiler) => self.predict(compiler, fold),
                    None => self.predict(&self.learn(fold, console)?, fold),
                };
                console.progress().inc(1);
                Ok(predicted)
            };
            let predicted =
                folds.par_iter().map(predict).collect::<Vec<Result<_>>>().into_iter().collect::<Result<Vec<_>>>()?;
            let levels: Vec<_> = (1..=depth(sessions.iter().flat_map(|session| &session.labels)))
                .map(|level| score(&folds, &predicted, level))
                .collect();
            console.progress().finish_and_clear();
            if let Some(given) = &given {
                given.note_columns(logs.iter().flat_map(|log| log.standard().columns()));
                given.report_fields(console);
            }
            let method = self
                .grammar
                .as_ref()
                .map_or(format!("{}-fold cross-validation", folds.len()), |path| path.display().to_string());
            output.write(match self.format {
                Format::Text => scores::text(&format!("{method} on {}", counted(sessions.len(), "session")), &levels),
                Format::Jsonl => scores::jsonl(&levels),
            })?;
            output.finish()
        })
    }

    fn folds<'a>(&self, sessions: &[&'a Session]) -> Result<Vec<Fold<'a>>> {
        if depth(sessions.iter().flat_map(|session| &session.labels)) == 0 {
            let hint = "fill in the `task` column; to measure dialogue acts, run `label` and then `agree`";
            return Err(Diagnostic::error("the logs have no tasks to measure against").hint(hint).into());
        }
        let by_column: Option<Vec<&String>> =
            sessions.iter().map(|session| session.fold.as_ref().filter(|_| self.folds.is_none())).collect();
        let mut names = IndexSet::new();
        let mut numbers: Vec<usize> = by_column.into_iter().flatten().map(|name| names.insert_full(name).0).collect();
        if names.len() < 2 {
            numbers =
                (0..sessions.len()).map(|index| index % self.folds.map_or(FOLDS, |folds| folds as usize)).collect();
        }
        let fold = |fold| {
            let side = |tested| {
                sessions
                    .iter()
                    .zip(&numbers)
                    .filter(move |(_, number)| (**number == fold) == tested)
                    .map(|(session, _)| *session)
            };
            let train: Vec<_> = side(false).collect();
            // Evenly spaced, since neighbours in a log are often alike.
            let wanted = self.train_sessions.map_or(train.len(), |wanted| train.len().min(wanted as usize));
            Fold {
                train: (0..wanted).map(|index| train[index * train.len() / wanted]).collect(),
                test: side(true).collect(),
            }
        };
        let folds: Vec<_> = (0..=numbers.iter().copied().max().unwrap_or(0)).map(fold).collect();
        if folds.len() < 2 && self.grammar.is_none() {
            let hint = "annotate another, split this one with a `session` column, or measure a pack with `-g`";
            return Err(Diagnostic::error("cross-validation needs at least two annotated sessions, and there is one")
                .hint(hint)
                .into());
        }
        Ok(folds)
    }

    /// The pack goes through the files that `learn` would write, so that this measures what a user would get.
    fn learn(&self, fold: &Fold, console: &Console) -> Result<Compiler> {
        let learned = behaviorc_learn::learn(&fold.train, &self.learning.options())?;
        let folder = Path::new("learned");
        let files: BTreeMap<_, _> =
            learn::files(&learned).into_iter().map(|(name, bytes)| (folder.join(name), bytes)).collect();
        let mut diagnostics = Vec::new();
        let pack = Pack::load(&files, folder, &mut diagnostics);
        console.report_all(&diagnostics);
        Ok(Compiler::new(pack.ok_or(Stop::Reported)?.with_engine(self.engine.into()), console))
    }

    fn predict(&self, compiler: &Compiler, fold: &Fold) -> Vec<Vec<Label>> {
        let predict = |session: &&Session| {
            let hidden = |event: &Event| {
                if self.predict_acts && event.text().is_some() { event.with_act("") } else { event.clone() }
            };
            let mut events: Vec<Event> = session.events.iter().map(hidden).collect();
            compiler.read(&mut events).reading.labels(events.len())
        };
        fold.test.par_iter().map(predict).collect()
    }
}

fn score(folds: &[Fold], predicted: &[Vec<Vec<Label>>], level: usize) -> LevelScores {
    let mut scores = LevelScores { level, pack: Comparison::default(), baseline: Comparison::default() };
    for (Fold { train, test }, predicted) in folds.iter().zip(predicted) {
        for ((session, predicted), baseline) in test.iter().zip(predicted).zip(commonest_labels(train, test, level)) {
            scores.pack.add(&session.labels, predicted, level);
            if !train.is_empty() {
                scores.baseline.add(&session.labels, &baseline, level);
            }
        }
    }
    scores
}
