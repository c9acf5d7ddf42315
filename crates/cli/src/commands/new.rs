//! `behaviorc new`

use std::path::PathBuf;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_grammars as grammars;

use crate::console::{Console, Result};
use crate::output::Output;

/// Make a pack, with a sample log and a test
#[derive(clap::Args)]
pub(crate) struct New {
    /// The folder to make
    dir: PathBuf,
    /// The pack to start from
    #[arg(long, value_enum, default_value = "starter")]
    example: Example,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Example {
    /// A few commented rules
    Starter,
    /// A waitress and a customer: most of the language at work
    Restaurant,
}

impl New {
    pub(super) fn run(self, console: &Console) -> Result {
        let dir = self.dir.display();
        if self.dir.exists() && !self.dir.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Diagnostic::error(format!("`{dir}` already exists")).hint("name a new or empty folder").into());
        }
        let files = match self.example {
            Example::Starter => grammars::STARTER,
            Example::Restaurant => grammars::RESTAURANT,
        };
        files.iter().try_for_each(|(path, contents)| Output::save(&self.dir.join(path), contents))?;
        console.note(&format!("Made the pack {dir}. Try:"));
        console.note(&format!("  behaviorc compile -g {dir} {}", self.dir.join("logs").display()));
        console.note(&format!("  behaviorc test {dir}"));
        Ok(())
    }
}
