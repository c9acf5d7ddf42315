//! The project's chores, as `cargo xtask VERB`.

mod ci;
mod corpus;
mod eval;
mod examples;

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Ci(ci::Ci),
    Corpus(corpus::Corpus),
    Eval(eval::Eval),
    Examples(examples::Examples),
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Ci(chore) => chore.run(),
        Chore::Corpus(chore) => chore.run(),
        Chore::Eval(chore) => chore.run(),
        Chore::Examples(chore) => chore.run(),
    }
}

/// The checkout.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

/// Runs a `behaviorc` command in this process.
fn behaviorc(arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> Result<()> {
    let arguments: Vec<_> =
        std::iter::once("behaviorc".as_ref()).chain(arguments.iter().map(|argument| argument.as_ref())).collect();
    ensure!(behaviorc_cli::run(&arguments) == 0, "{arguments:?} failed");
    Ok(())
}

fn say(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}
