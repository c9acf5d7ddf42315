//! The project's chores, as `cargo xtask VERB`.

mod bench;
mod ci;
mod corpus;
mod eval;
mod examples;
mod header;
mod packages;
mod run;
mod tables;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Bench(bench::Bench),
    Ci(ci::Ci),
    Corpus(corpus::Corpus),
    Csharp(packages::Csharp),
    Eval(eval::Eval),
    Examples(examples::Examples),
    Header(header::Header),
    Rate(bench::Rate),
    Vsix(packages::Vsix),
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Bench(chore) => chore.run(),
        Chore::Ci(chore) => chore.run(),
        Chore::Corpus(chore) => chore.run(),
        Chore::Csharp(chore) => chore.run(),
        Chore::Eval(chore) => chore.run(),
        Chore::Examples(chore) => chore.run(),
        Chore::Header(chore) => chore.run(),
        Chore::Rate(chore) => chore.run(),
        Chore::Vsix(chore) => chore.run(),
    }
}

/// The checkout.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

/// Where cargo builds.
fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), |folder| root().join(folder))
}

/// The project's own Python: `.ci/run` puts the linters in it, and `bench` the peers.
fn venv() -> PathBuf {
    target().join("venv")
}

fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// Runs a `behaviorc` command in this process.
fn behaviorc(arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> Result<()> {
    let arguments: Vec<_> =
        std::iter::once("behaviorc".as_ref()).chain(arguments.iter().map(|argument| argument.as_ref())).collect();
    ensure!(behaviorc_cli::run(&arguments) == 0, "{arguments:?} failed");
    Ok(())
}

/// Builds the `behaviorc` command with optimizations, and returns its path.
fn release_binary() -> Result<PathBuf> {
    // Naming both packages gives their dependencies the same features, so that none is built twice.
    output(
        cargo().args(["build", "--release", "--package", "behaviorc-cli", "--package", "xtask"]).current_dir(root()),
    )?;
    Ok(target().join("release/behaviorc"))
}

/// What a command that must succeed prints.
fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(done.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&done.stderr));
    Ok(String::from_utf8(done.stdout)?)
}

fn say(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(std::io::stdout(), "{line}")?)
}
