//! One file for each command.

mod actions;
mod agree;
mod annotate;
mod check;
mod compile;
mod eval;
mod explain;
mod fmt;
mod goals;
mod label;
mod learn;
mod lexicon;
pub(crate) mod library;
mod lsp;
mod new;
mod similar;
mod stats;
mod stream;
mod suggest;
mod test;

use std::num::NonZeroUsize;

use behaviorc_diagnostic::{Diagnostic, Interrupt};
use behaviorc_learn::Clusters;

use crate::console::{Console, Result};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    New(new::New),
    Check(check::Check),
    Compile(compile::Compile),
    Stats(stats::Stats),
    Similar(similar::Similar),
    Goals(goals::Goals),
    Stream(stream::Stream),
    Test(test::Test),
    Explain(explain::Explain),
    Fmt(fmt::Fmt),
    Lsp(lsp::Lsp),
    Annotate(annotate::Annotate),
    Lexicon(lexicon::Lexicon),
    Learn(learn::Learn),
    Label(label::Label),
    Eval(eval::Eval),
    Agree(agree::Agree),
    #[command(subcommand)]
    Library(library::Library),
    Suggest(suggest::Suggest),
    #[command(subcommand)]
    Actions(actions::Actions),
    Completions(fmt::Completions),
}

impl Command {
    pub(crate) fn run(self, console: &Console) -> Result {
        match self {
            Self::New(command) => command.run(console),
            Self::Check(command) => command.run(console),
            Self::Compile(command) => command.run(console),
            Self::Stats(command) => command.run(console),
            Self::Similar(command) => command.run(console),
            Self::Goals(command) => command.run(console),
            Self::Stream(command) => command.run(console),
            Self::Test(command) => command.run(console),
            Self::Explain(command) => command.run(console),
            Self::Fmt(command) => command.run(console),
            Self::Lsp(command) => command.run(console),
            Self::Annotate(command) => command.run(console),
            Self::Completions(command) => command.run(),
            Self::Lexicon(command) => command.run(console),
            Self::Learn(command) => command.run(console),
            Self::Label(command) => command.run(console),
            Self::Eval(command) => command.run(console),
            Self::Library(command) => command.run(console),
            Self::Suggest(command) => command.run(console),
            Self::Actions(command) => command.run(console),
            Self::Agree(command) => command.run(console),
        }
    }
}

/// The `--threads` flag.
#[derive(clap::Args)]
struct Threads {
    /// How many threads to use; the output does not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        const MOST: usize = 512;
        let interrupt = Interrupt::watched();
        let pool = rayon::ThreadPoolBuilder::new()
            .start_handler(move |_| interrupt.watch())
            .num_threads(self.threads.map_or(0, |threads| threads.get().min(MOST)))
            .build();
        pool.map_err(|error| Diagnostic::error(format!("cannot start threads: {error}")).hint("try `--threads 1`"))?
            .install(work)
    }
}

/// The `--engine` flag's values.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    /// A beam search for the best reading
    Search,
    /// Orkin's greedy RUN algorithm
    Run,
}

impl From<Engine> for behaviorc_recognizer::Engine {
    fn from(engine: Engine) -> Self {
        match engine {
            Engine::Search => Self::Search,
            Engine::Run => Self::Run,
        }
    }
}

/// The `--threshold` flag.
#[derive(clap::Args)]
struct Threshold {
    /// The share of all that is done to an object which makes an action one of its affordances
    #[arg(long, value_name = "SHARE", default_value_t = Clusters::THRESHOLD, value_parser = share)]
    threshold: f64,
}

fn share(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}

/// The flags that say how to learn.
#[derive(clap::Args)]
struct Learning {
    /// Write each distinct sequence as a rule, as Orkin does, and no weights
    #[arg(long, conflicts_with = "grammar")]
    exact: bool,
    /// How many events after each one the weights may look at; a live game waits for them
    #[arg(long, value_name = "N", default_value_t = behaviorc_learn::Options::default().look_ahead as u8)]
    look_ahead: u8,
    #[command(flatten)]
    threshold: Threshold,
}

impl Learning {
    fn options(&self) -> behaviorc_learn::Options {
        behaviorc_learn::Options {
            exact: self.exact,
            look_ahead: self.look_ahead.into(),
            threshold: self.threshold.threshold,
        }
    }
}
