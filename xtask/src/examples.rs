//! `cargo xtask examples`

use std::fs;
use std::io::Write;

use anyhow::{Result, ensure};
use behaviorc_simulator::play;

use crate::corpus::save;
use crate::{behaviorc, root};

/// The seed of the games that the classifier learns from. The corpus has another, so it is never measured on them.
const CHAT_SEED: u64 = 2010;
const CHAT_GAMES: u64 = 300;

/// Remake the committed files that come from the simulator: the fixtures, the sample log and the classifier
#[derive(clap::Args)]
pub(crate) struct Examples {
    /// Change nothing, and fail if a log is out of date
    #[arg(long)]
    pub check: bool,
}

impl Examples {
    pub(crate) fn run(self) -> Result<()> {
        let fixtures = (1..=3)
            .map(|number| play(1, number))
            .map(|game| (format!("fixtures/restaurant/{}.log", game.name), game.to_log().into_bytes()));
        let sample = format!("// A simulated game, with its true labels after each @.\n{}", play(1, 4).to_log());
        let mut files: Vec<_> =
            fixtures.chain([("grammars/restaurant/logs/sample.log".to_owned(), sample.into_bytes())]).collect();
        // Training rounds differently from one maths library to another, so the classifier is not checked to the byte.
        if !self.check {
            files.push(("grammars/restaurant/acts.bin".to_owned(), classifier()?));
        }
        for (file, contents) in files {
            let path = root().join(&file);
            if self.check {
                ensure!(fs::read(&path)? == contents, "{file} is out of date; run `cargo xtask examples`");
            } else {
                save(&path, |file| Ok(file.write_all(&contents)?))?;
            }
        }
        Ok(())
    }
}

fn classifier() -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let (log, pack) = (scratch.path().join("chat.log"), scratch.path().join("pack"));
    let games: String = (1..=CHAT_GAMES).map(|number| play(CHAT_SEED, number).without_tasks().to_log()).collect();
    fs::write(&log, games)?;
    behaviorc(&[&"learn", &log, &"-o", &pack])?;
    Ok(fs::read(pack.join("acts.bin"))?)
}
