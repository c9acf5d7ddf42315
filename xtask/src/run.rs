//! Runs other programs, and shows which.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::say;

/// The words of `line`, to be run in `folder`.
pub(crate) fn command(line: &str, folder: &Path) -> Command {
    let mut words = line.split_whitespace();
    let program = words.next().unwrap_or_default();
    let mut command = Command::new(if cfg!(windows) && program == "npm" { "npm.cmd" } else { program });
    command.args(words).current_dir(folder);
    command
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    say(format_args!("$ {line}"))?;
    ensure!(command.status().with_context(|| format!("cannot run `{line}`"))?.success(), "`{line}` failed");
    Ok(())
}
