//! `cargo xtask bench`: measures speed and memory beside the peers, and rewrites the tables of docs/performance.md.

mod answers;
mod checkout;
mod coop;
mod crowd;
mod crowds;
mod footprint;
mod frames;
mod in_memory;
mod kitchen;
mod latency;
mod memory;
mod peers;
mod process;
mod rate;
mod ratios;
mod scaling;
mod workloads;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;

use self::kitchen::Kitchen;
use self::peers::Peers;
use self::process::Behaviorc;
pub(crate) use self::rate::Rate;
use crate::tables::publish;
use crate::{release_binary, say};

/// How many turns each job gets. A shared machine's speed drifts, so jobs that are compared take turns, and each keeps
/// its best.
const ROUNDS: usize = 3;

/// Rebuild the tables of docs/performance.md; needs Linux and python3
#[derive(clap::Args)]
pub(crate) struct Bench {
    /// The folder of corpora, with overcooked.csv and two-residents.csv
    corpora: PathBuf,
    /// Rebuild only these tables
    #[arg(long, value_enum, value_name = "TABLE", value_delimiter = ',')]
    only: Vec<Table>,
    /// An older behaviorc to compare with: a checkout, or a revision of this one
    #[arg(long, value_name = "DIR|REVISION")]
    against: Option<String>,
    /// A Python that has xtask/peers/requirements.txt [default: target/venv, into which they are installed]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
    /// Give up on a run of the command, or on a live game, after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    limit: u64,
    /// Fixes the crowds
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// In the order in which they are measured. `Footprint` is first, before this process has freed any memory that could
/// hide what it measures.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    /// The memory of live recognizers
    Footprint,
    /// Rates beside ClickHouse, Varpulis, CRFsuite and an older behaviorc
    Peers,
    /// Crowded sessions, from CSV
    Crowds,
    /// The same, through `stream`
    Stream,
    /// More threads, events and rules
    Scaling,
    /// The cost of `observe` and `updates`
    Latency,
    /// The peak memory of `compile`
    Memory,
    /// Layers, and `similar`
    Answers,
    /// A frame of the co-op example
    Coop,
    /// The Python package, Parquet and Spark; needs Java
    Analysts,
}

/// What the tables are measured with.
struct Setup {
    corpora: PathBuf,
    scratch: PathBuf,
    kitchen: Kitchen,
    behaviorc: Behaviorc,
    peers: Peers,
    against: Option<String>,
    limit: Duration,
    seed: u64,
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        let corpora = self.corpora.canonicalize().context("there is no such folder of corpora")?;
        let (scratch, limit) = (tempfile::tempdir()?, Duration::from_secs(self.limit));
        let setup = Setup {
            kitchen: Kitchen::new(corpora.join("overcooked.csv"), scratch.path()),
            behaviorc: Behaviorc::new(release_binary()?, scratch.path(), limit),
            peers: Peers::new(self.python),
            corpora,
            scratch: scratch.path().to_owned(),
            against: self.against,
            limit,
            seed: self.seed,
        };
        for table in Table::value_variants() {
            if !self.only.is_empty() && !self.only.contains(table) {
                continue;
            }
            let name = table.to_possible_value().context("every table has a name")?;
            say(format_args!("Measuring `{}`\n", name.get_name()))?;
            let text = match table {
                Table::Footprint => footprint::table(&setup),
                Table::Peers => ratios::table(&setup),
                Table::Crowds => crowds::table(&setup, crowds::Route::Csv),
                Table::Stream => crowds::table(&setup, crowds::Route::Stream),
                Table::Scaling => scaling::table(&setup),
                Table::Latency => latency::table(&setup),
                Table::Answers => answers::table(&setup),
                Table::Coop => coop::table(&setup),
                Table::Analysts => setup.peers.analysts(&setup.kitchen.copies(kitchen::COPIES)?.path),
                Table::Memory => memory::table(&setup),
            }?;
            publish("performance.md", name.get_name(), &text)?;
        }
        Ok(())
    }
}

impl Setup {
    /// What a table says in place of a figure that took too long.
    fn too_slow(&self) -> String {
        format!("over {} s", self.limit.as_secs())
    }
}
