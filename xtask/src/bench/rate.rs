//! `cargo xtask rate`: one measurement in memory, in a process of its own.
//!
//! Each peer starts with a fresh heap, and so must behaviorc: after large tables have been freed, allocation is slower.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use behaviorc_recognizer::{Engine, Recognizer};

use super::in_memory::{self, Measurement};
use super::peers;
use crate::{say, target};

/// Print a pack's events a second on a CSV file's sessions, in memory, and how many instances it finds
#[derive(clap::Args)]
pub(crate) struct Rate {
    /// The pack
    pack: PathBuf,
    /// The CSV file
    table: PathBuf,
    /// Use the `run` engine
    #[arg(long)]
    greedy: bool,
}

impl Rate {
    pub(crate) fn run(self) -> Result<()> {
        let mut pack = in_memory::pack(&self.pack)?;
        if self.greedy {
            pack = pack.with_engine(Engine::Run);
        }
        let (sessions, mut recognizer) = (in_memory::sessions(&self.table)?, Recognizer::new(pack.model, Vec::new()));
        let Measurement { rate, found } = in_memory::measure(&sessions, |events| recognizer.read(events));
        say(format_args!("{rate:.0} {found}"))
    }
}

/// Runs this chore in a new process, from the optimized build that `bench` makes along with the command.
pub(super) fn measure(pack: &Path, table: &Path, engine: Engine) -> Result<Measurement> {
    let mut chore = Command::new(target().join("release/xtask"));
    chore.arg("rate").arg(pack).arg(table);
    if engine == Engine::Run {
        chore.arg("--greedy");
    }
    peers::measurement(&mut chore)
}
