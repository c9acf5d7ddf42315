//! An older behaviorc, as a peer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::in_memory::Measurement;
use super::peers;
use crate::{cargo, output, root, target};

/// xtask/peers/checkout.rs and coop.rs, built against the crates of another checkout.
pub(super) struct Checkout {
    /// The folder that has those programs.
    built: PathBuf,
    /// What a table calls it.
    pub name: String,
}

impl Checkout {
    /// `against` is the checkout's folder, or else a revision of this repository.
    pub(super) fn build(against: &str) -> Result<Self> {
        let (source, name) = if Path::new(against).is_dir() {
            let folder = Path::new(against).canonicalize()?;
            let commit = if folder.join(".git").exists() { commit(&folder, "HEAD").ok() } else { None };
            (folder, commit.unwrap_or_else(|| "before".to_owned()))
        } else {
            let commit = commit(root(), against).context("`--against` is neither a folder nor a revision")?;
            (export(&commit)?, commit)
        };
        let package = target().join("bench/checkout");
        fs::create_dir_all(&package)?;
        fs::write(package.join("Cargo.toml"), manifest(&source)?)?;
        fs::copy(source.join("Cargo.lock"), package.join("Cargo.lock"))?;
        output(cargo().args(["build", "--release", "--target-dir", "."]).current_dir(&package))?;
        Ok(Self { built: package.join("release"), name: format!("behaviorc {name}") })
    }

    /// As [`super::in_memory::measure`].
    pub(super) fn measure(&self, pack: &Path, table: &Path) -> Result<Measurement> {
        peers::measurement(self.program("checkout").arg(pack).arg(table))
    }

    pub(super) fn program(&self, name: &str) -> Command {
        Command::new(self.built.join(name))
    }
}

fn commit(repository: &Path, revision: &str) -> Result<String> {
    let mut git = Command::new("git");
    git.args(["rev-parse", "--short", "--verify", &format!("{revision}^{{commit}}")]).current_dir(repository);
    Ok(output(&mut git)?.trim().to_owned())
}

/// Writes out the files of `commit`, and returns their folder. They have the commit's date, so are built only once.
fn export(commit: &str) -> Result<PathBuf> {
    let folder = target().join("bench").join(commit);
    fs::create_dir_all(&folder)?;
    let archive = tempfile::NamedTempFile::new()?;
    output(
        Command::new("git").args(["archive", "--format=tar", commit, "-o"]).arg(archive.path()).current_dir(root()),
    )?;
    output(Command::new("tar").arg("-xf").arg(archive.path()).current_dir(&folder))?;
    Ok(folder)
}

/// The programs' manifest. It has the checkout's own profiles, so that its crates are optimized as its command was.
fn manifest(source: &Path) -> Result<String> {
    let workspace = fs::read_to_string(source.join("Cargo.toml")).context("`--against` is not a checkout")?;
    let (mut profiles, mut is_profile) = (String::new(), false);
    for line in workspace.lines() {
        if line.starts_with('[') {
            is_profile = line.starts_with("[profile.");
        }
        if is_profile {
            profiles.extend([line, "\n"]);
        }
    }
    let (program, coop, crates) = (peers::file("checkout.rs"), peers::file("coop.rs"), source.join("crates"));
    let (program, coop, crates) = (program.display(), coop.display(), crates.display());
    Ok(format!(
        "[package]
name = 'checkout'
edition = '2024'

[workspace]

[[bin]]
name = 'checkout'
path = '{program}'

[[bin]]
name = 'coop'
path = '{coop}'

[dependencies]
anyhow = '1'
behaviorc = {{ path = '{crates}/behaviorc' }}
behaviorc-events = {{ path = '{crates}/events' }}
behaviorc-lexer = {{ path = '{crates}/lexer', features = ['formats'] }}
behaviorc-pack = {{ path = '{crates}/pack' }}
behaviorc-recognizer = {{ path = '{crates}/recognizer' }}

{profiles}"
    ))
}
