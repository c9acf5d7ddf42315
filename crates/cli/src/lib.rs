//! The `behaviorc` command line: arguments, files, progress and diagnostics.
//!
//! Internal to behaviorc: the commands and flags are the interface, and this library is not.

mod commands;
mod compiler;
mod console;
mod corpus;
mod doubts;
pub mod host;
mod inputs;
mod output;
mod pack_files;
mod panics;
mod render;
mod spool;
mod staged;
mod watch;

use std::ffi::OsString;

use clap::Parser;

use crate::commands::Command;
use crate::console::Console;

/// Infers the tasks that players are pursuing from what they do and say.
#[derive(Parser)]
#[command(name = "behaviorc", bin_name = "behaviorc", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

/// Runs a command line, and returns its exit status: 0 on success, 1 on bad input or a failed check, 2 on bad usage.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let console = Console::default();
    let result = command.run(&console);
    console.conclude(result)
}
