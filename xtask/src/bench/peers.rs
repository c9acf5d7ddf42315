//! Installs, builds and runs the programs in xtask/peers.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::in_memory::Measurement;
use crate::tables::header;
use crate::{cargo, output, root, target, venv};

/// The other tools. Each is made ready only when it is first asked for.
pub(super) struct Peers {
    python: OnceCell<PathBuf>,
}

impl Peers {
    /// `python` has the peers' packages, if it is given.
    pub(super) fn new(python: Option<PathBuf>) -> Self {
        Self { python: python.map(OnceCell::from).unwrap_or_default() }
    }

    /// The three queries, from a CSV file of Overcooked games.
    pub(super) fn clickhouse(&self, table: &Path) -> Result<Measurement> {
        self.script("clickhouse", table)
    }

    /// Tags the sessions of two-residents.csv, in memory.
    pub(super) fn crfsuite(&self, table: &Path) -> Result<Measurement> {
        self.script("crfsuite", table)
    }

    /// The three queries, in memory.
    pub(super) fn varpulis(&self, table: &Path) -> Result<Measurement> {
        let (manifest, built) = (file("varpulis/Cargo.toml"), target().join("bench/varpulis"));
        let mut run = cargo();
        run.args(["run", "--release", "--locked", "--manifest-path"]).arg(manifest).arg("--target-dir").arg(built);
        measurement(run.arg("--").arg(table))
    }

    /// The table of the Python package beside ClickHouse and Polars, on a CSV file of Overcooked games.
    pub(super) fn analysts(&self, table: &Path) -> Result<String> {
        let python = self.python()?;
        output(Command::new(python).args(["-m", "pip", "install"]).arg(root().join("crates/python[spark]")))?;
        let rows = output(Command::new(python).arg("-B").arg(file("analysts.py")).arg(table))?;
        Ok(header(&["job", "peer", "one session after another", "shuffled together"]) + &rows)
    }

    fn script(&self, peer: &str, table: &Path) -> Result<Measurement> {
        measurement(Command::new(self.python()?).arg(file("peers.py")).arg(peer).arg(table))
    }

    fn python(&self) -> Result<&PathBuf> {
        if let Some(python) = self.python.get() {
            return Ok(python);
        }
        let installed = install()?;
        Ok(self.python.get_or_init(|| installed))
    }
}

/// Installs the peers' packages in the project's own Python, and returns that.
fn install() -> Result<PathBuf> {
    let python = venv().join("bin/python");
    if !python.exists() {
        output(Command::new("python3").args(["-m", "venv"]).arg(venv()))?;
    }
    output(Command::new(&python).args(["-m", "pip", "install", "--requirement"]).arg(file("requirements.txt")))?;
    Ok(python)
}

/// A file in xtask/peers.
pub(super) fn file(name: &str) -> PathBuf {
    root().join("xtask/peers").join(name)
}

/// Runs one of the programs. Each prints its events a second, and then how many things it found.
pub(super) fn measurement(program: &mut Command) -> Result<Measurement> {
    let printed = output(program)?;
    let (rate, found) = printed.trim().split_once(' ').with_context(|| format!("{program:?} printed {printed:?}"))?;
    Ok(Measurement { rate: rate.parse()?, found: found.parse()? })
}
