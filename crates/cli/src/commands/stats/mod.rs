//! `behaviorc stats`

mod report;
mod sheets;

use behaviorc_answers::stats::{self, Contrast, Question, Sample, Value};
use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_grammar::Grammar;
use indexmap::IndexSet;

use super::Threads;
use crate::console::{Console, Result};
use crate::corpus::{Corpus, Sources};
use crate::inputs::Mapping;
use crate::output::Destination;

/// Show how often each task is begun and finished, how long it takes, and where it is given up
#[derive(clap::Args)]
pub(crate) struct Stats {
    #[command(flatten)]
    sources: Sources,
    /// Give figures for each value of a parameter, a column, `session`, `file` or `folder`
    #[arg(long, value_name = "KEY")]
    by: Option<String>,
    /// Set two cohorts side by side: `build` if it has two values, or `build=1.2,1.3`
    #[arg(long, value_name = "KEY[=A,B]", value_parser = cohorts)]
    compare: Option<Cohorts>,
    /// Count every lone first step as an attempt, even where they would drown the others
    #[arg(long)]
    lone: bool,
    /// The most values of `--by` to show for each task; CSV has them all
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    /// What to write [default: by the ending of the output's name, or else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    mapping: Mapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Tables, for reading
    Text,
    /// A row for each task and value of `--by`; with `--compare`, for each measure of those
    Csv,
    /// The same, as Parquet
    Parquet,
    /// A row for each step after which a task is given up: Parquet if the output's name ends so, or else CSV
    Funnel,
    /// One page with charts
    Html,
}

#[derive(Clone)]
struct Cohorts {
    key: Name,
    values: Option<[Value; 2]>,
}

fn cohorts(text: &str) -> std::result::Result<Cohorts, &'static str> {
    let Some((key, values)) = text.split_once('=') else {
        return Ok(Cohorts { key: Name::verbatim(text), values: None });
    };
    match <[Value; 2]>::try_from(values.split(',').map(|value| Value(Name::new(value.trim()))).collect::<Vec<_>>()) {
        Ok([one, other]) if one != other => Ok(Cohorts { key: Name::verbatim(key.trim()), values: Some([one, other]) }),
        _ => Err("give two different values, as in build=1.2,1.3"),
    }
}

/// All that is to be shown.
struct Findings<'a> {
    grammar: &'a Grammar,
    stats: stats::Stats,
    by: Option<Name>,
    top: usize,
    comparison: Option<Comparison>,
}

struct Comparison {
    key: Name,
    cohorts: [Value; 2],
    contrasts: Vec<Contrast>,
}

impl Stats {
    pub(super) fn run(self, console: &Console) -> Result {
        let cohort = self.compare.as_ref().map(|cohorts| cohorts.key.clone());
        let question = Question {
            by: self.by.as_deref().map(Name::verbatim),
            cohort,
            folders: self.sources.folders(),
            counts_lone: self.lone,
        };
        self.threads.run(|| {
            let corpus =
                Corpus::open(&self.sources, question.by.iter().chain(&question.cohort), &self.mapping, console)?;
            corpus.compiler.warn_of_untraced_methods(console);
            let (mut output, grammar) =
                (self.destination.open(corpus.paths(), console)?, corpus.compiler.pack().grammar());
            let samples = corpus.map(|compiled| Sample::of(compiled, &question), console)?;
            if let Some(by) = question.by.as_ref().filter(|_| !samples.iter().any(|sample| sample.has_groups)) {
                return Err(lacks(by, &corpus).into());
            }
            let comparison =
                self.compare.as_ref().map(|asked| compare(asked, &samples, &question, &corpus)).transpose()?;
            let stats = stats::Stats::of(&samples, grammar, &question);
            let findings = Findings { grammar, stats, by: question.by.clone(), top: self.top, comparison };
            output.put(match self.format() {
                Format::Text => findings.text().into(),
                Format::Csv => findings.table(false),
                Format::Parquet => findings.table(true),
                Format::Funnel => findings.funnel_table(output.takes_batches()),
                Format::Html => findings.html().into(),
            })?;
            output.finish()
        })
    }

    fn format(&self) -> Format {
        self.format.unwrap_or(match self.destination.ending() {
            Some("csv") => Format::Csv,
            _ if self.destination.is_parquet() => Format::Parquet,
            Some("html" | "htm") => Format::Html,
            _ => Format::Text,
        })
    }
}

fn lacks(key: &Name, corpus: &Corpus) -> Diagnostic {
    let parameters = corpus.compiler.pack().grammar().tasks().iter().flat_map(|task| task.parameter_names());
    corpus.lacks(key, &parameters.map(Name::as_str).chain(["session", "file", "folder"]).collect::<Vec<_>>())
}

fn compare(asked: &Cohorts, samples: &[Sample], question: &Question, corpus: &Corpus) -> Result<Comparison> {
    let (key, values) = (&asked.key, samples.iter().flat_map(|sample| &sample.cohorts).collect::<IndexSet<&Value>>());
    let some = values.iter().take(8).map(|value| format!("`{value}`")).collect::<Vec<_>>().join(", ");
    let cohorts = match (&asked.values, values.len()) {
        (_, 0) => return Err(lacks(key, corpus).into()),
        (Some(named), _) => named.clone(),
        (None, 2) => {
            let is_reversed = values[0].0.number().zip(values[1].0.number()).is_some_and(|(one, other)| one > other);
            [is_reversed, !is_reversed].map(|second| values[usize::from(second)].clone())
        }
        (None, count) => {
            let error = Diagnostic::error(format!("two cohorts can be compared, but `{key}` has {count}"));
            return Err(error.hint(format!("name two, as in `--compare {key}=A,B`; it has {some}")).into());
        }
    };
    if let Some(missing) = cohorts.iter().find(|cohort| !values.contains(cohort)) {
        return Err(Diagnostic::error(format!("`{key}` is never `{missing}`")).hint(format!("it has {some}")).into());
    }
    let contrasts = stats::compare(samples, corpus.compiler.pack().grammar(), question, &cohorts);
    Ok(Comparison { key: key.clone(), cohorts, contrasts })
}
