//! One file for each command.

mod check;
mod compile;
mod new;
mod test;

use std::num::NonZeroUsize;

use behaviorc_diagnostic::Diagnostic;

use crate::console::{Console, Result};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    New(new::New),
    Check(check::Check),
    Compile(compile::Compile),
    Test(test::Test),
}

impl Command {
    pub(crate) fn run(self, console: &Console) -> Result {
        match self {
            Self::New(command) => command.run(console),
            Self::Check(command) => command.run(console),
            Self::Compile(command) => command.run(console),
            Self::Test(command) => command.run(console),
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
        let pool = rayon::ThreadPoolBuilder::new()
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
