//! Runs of the `behaviorc` command, under a time limit.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::output;

/// The command. Each run writes over the output of the one before.
pub(super) struct Behaviorc {
    binary: PathBuf,
    output: PathBuf,
    errors: PathBuf,
    limit: Duration,
}

/// What a whole process took.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub seconds: f64,
    pub peak_megabytes: f64,
}

impl Behaviorc {
    pub(super) fn new(binary: PathBuf, scratch: &Path, limit: Duration) -> Self {
        Self { binary, output: scratch.join("output"), errors: scratch.join("errors"), limit }
    }

    /// The same command, under another limit.
    pub(super) fn with_limit(&self, limit: Duration) -> Self {
        Self { binary: self.binary.clone(), output: self.output.clone(), errors: self.errors.clone(), limit }
    }

    /// From `table` to its groups as CSV, on two threads. `None` if it passes the limit.
    pub(super) fn similar(&self, pack: &Path, table: &Path, flags: &[&str]) -> Result<Option<Cost>> {
        let mut command = Command::new(&self.binary);
        command.args(["similar", "--format", "csv", "--threads", "2", "-g"]).arg(pack).arg(table).args(flags);
        self.run(&mut command)
    }

    /// The file that holds what the last run wrote.
    pub(super) fn output(&self) -> &Path {
        &self.output
    }

    /// From `table` to CSV. `None` if it passes the limit.
    pub(super) fn compile(&self, pack: &Path, table: &Path, threads: usize) -> Result<Option<Cost>> {
        let mut command = Command::new(&self.binary);
        command.args(["compile", "--format", "csv", "--threads", &threads.to_string(), "-g"]).arg(pack).arg(table);
        self.run(&mut command)
    }

    /// From JSON `lines` to updates, the provisional ones included. `None` if it passes the limit.
    pub(super) fn stream(&self, pack: &Path, lines: &Path) -> Result<Option<Cost>> {
        self.run(Command::new(&self.binary).args(["stream", "-g"]).arg(pack).stdin(File::open(lines)?))
    }

    /// Learns a pack from `table`. This is not a measurement, and has no limit.
    pub(super) fn learn(&self, table: &Path, pack: &Path) -> Result<()> {
        output(Command::new(&self.binary).arg("learn").arg(table).arg("-o").arg(pack)).map(drop)
    }

    fn run(&self, command: &mut Command) -> Result<Option<Cost>> {
        const POLL: Duration = Duration::from_millis(1);
        command.stdout(File::create(&self.output)?).stderr(File::create(&self.errors)?);
        let start = Instant::now();
        let mut process = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
        let mut peak_megabytes = 0.0;
        loop {
            if let Some(status) = process.try_wait()? {
                let seconds = start.elapsed().as_secs_f64();
                ensure!(status.success(), "{command:?} failed:\n{}", std::fs::read_to_string(&self.errors)?);
                return Ok(Some(Cost { seconds, peak_megabytes }));
            }
            if start.elapsed() > self.limit {
                process.kill()?;
                process.wait()?;
                return Ok(None);
            }
            // The kernel keeps the peak, but only for as long as the process lives.
            peak_megabytes = megabytes(process.id(), "VmHWM").unwrap_or(peak_megabytes);
            std::thread::sleep(POLL);
        }
    }
}

/// The fastest of a job's runs. Once one has passed the limit with none before it, the job is not run again.
#[derive(Clone, Copy, Default)]
pub(super) enum Fastest {
    #[default]
    NotRun,
    TooSlow,
    Took(Cost),
}

impl Fastest {
    /// Gives the job one more turn.
    pub(super) fn run(&mut self, job: impl FnOnce() -> Result<Option<Cost>>) -> Result<()> {
        *self = match *self {
            Self::TooSlow => Self::TooSlow,
            Self::NotRun => job()?.map_or(Self::TooSlow, Self::Took),
            Self::Took(best) => Self::Took(job()?.filter(|cost| cost.seconds < best.seconds).unwrap_or(best)),
        };
        Ok(())
    }

    pub(super) fn cost(self) -> Option<Cost> {
        match self {
            Self::Took(cost) => Some(cost),
            Self::NotRun | Self::TooSlow => None,
        }
    }
}

/// One of the sizes in a process's status, such as `VmRSS`.
pub(super) fn megabytes(process: u32, size: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(size))?;
    let kibibytes: f64 = line.split_whitespace().nth(1)?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
