//! `cargo xtask corpus`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use behaviorc_simulator::{COLUMNS, play};
use rayon::prelude::*;
use tempfile::NamedTempFile;

use crate::{behaviorc, root, say};

/// Simulate games in the restaurant, compile them, and build their library
#[derive(clap::Args)]
pub(crate) struct Corpus {
    /// How many games to play; the paper had 9890
    #[arg(long, default_value_t = 100)]
    games: u64,
    /// Fixes every game
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How to write the games
    #[arg(long, value_enum, default_value = "log")]
    format: Format,
    /// The folder to build in [default: target/corpus]
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A .log file for each game, in logs/
    Log,
    /// One table, games.csv, with ten folds
    Csv,
}

const FOLDS: u64 = 10;

impl Corpus {
    pub(crate) fn run(self) -> Result<()> {
        let out = self.out.clone().unwrap_or_else(|| root().join("target/corpus"));
        let logs = match self.format {
            Format::Log => write_logs(self.seed, self.games, &out.join("logs"))?,
            Format::Csv => vec![write_table(self.seed, self.games, &out.join("games.csv"))?],
        };
        let (pack, compiled) = (root().join("grammars/restaurant"), out.join("compiled.txt"));
        let library = out.join("library.bhvl");
        for (command, result) in [("compile --format text", &compiled), ("library build", &library)] {
            let mut arguments: Vec<&dyn AsRef<std::ffi::OsStr>> = vec![&"-g", &pack, &"-o", result];
            let words: Vec<&str> = command.split(' ').collect();
            arguments.splice(..0, words.iter().map(|word| word as _));
            // The logs are named one by one, since the folder may hold more from a larger build.
            arguments.extend(logs.iter().map(|log| log as &dyn AsRef<std::ffi::OsStr>));
            behaviorc(&arguments)?;
        }
        let raw = logs.iter().map(|log| Ok(fs::metadata(log)?.len())).sum::<Result<u64>>()?;
        say(format_args!("{} simulated games in {}", self.games, out.display()))?;
        say(format_args!("raw logs       {raw:>11} bytes"))?;
        for (name, path, note) in
            [("compiled text", compiled, " (the paper's real logs: 17.4)"), ("library", library, "")]
        {
            let size = fs::metadata(path)?.len();
            say(format_args!(
                "{name:<15}{size:>11} bytes, {:.1} times smaller{note}",
                raw as f64 / size.max(1) as f64
            ))?;
        }
        Ok(())
    }
}

fn write_logs(seed: u64, games: u64, folder: &Path) -> Result<Vec<PathBuf>> {
    let write = |number| {
        let game = play(seed, number);
        let path = folder.join(format!("{}.log", game.name));
        save(&path, |file| Ok(file.write_all(game.to_log().as_bytes())?))
    };
    (1..=games).into_par_iter().map(write).collect()
}

/// Writes the games as one table, and returns its path.
pub(crate) fn write_table(seed: u64, games: u64, path: &Path) -> Result<PathBuf> {
    save(path, |file| {
        let mut table = csv::Writer::from_writer(file);
        table.write_record(["session", "fold"].iter().chain(&COLUMNS))?;
        for number in 1..=games {
            let (game, fold) = (play(seed, number), (number % FOLDS).to_string());
            game.table_rows()
                .try_for_each(|row| table.write_record([game.name.as_str(), &fold].into_iter().chain(row)))?;
        }
        Ok(table.flush()?)
    })
}

/// Replaces the file at `path` with what `write` writes, whole or not at all, and returns its path.
pub(crate) fn save(path: &Path, write: impl FnOnce(&mut NamedTempFile) -> Result<()>) -> Result<PathBuf> {
    let attempt = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        write(&mut file)?;
        Ok(file.persist(path).map(drop)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path.to_owned())
}
