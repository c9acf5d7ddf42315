//! The recognizer's rate on events that have already been read.
//!
//! xtask/peers/checkout.rs builds this file against older checkouts too, so it uses nothing else of xtask.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use behaviorc_events::{Event, Session};
use behaviorc_lexer::Log;
use behaviorc_pack::{Disk, Pack};
use behaviorc_recognizer::Outcome;

/// A job is run again and again until it has had this long, and its fastest run counts.
const PATIENCE: Duration = Duration::from_millis(500);

/// How behaviorc or a peer did.
#[derive(Clone, Copy, Default)]
pub(crate) struct Measurement {
    /// Events a second.
    pub rate: f64,
    /// How many instances, matches or tags it found.
    pub found: usize,
}

/// Has `read` find the tasks of each session, on this thread.
pub(crate) fn measure(sessions: &[Session], mut read: impl FnMut(&[Event]) -> Outcome) -> Measurement {
    let events: usize = sessions.iter().map(|session| session.events.len()).sum();
    let (began, mut best) = (Instant::now(), Measurement::default());
    while began.elapsed() < PATIENCE {
        let (start, mut found) = (Instant::now(), 0);
        for session in sessions {
            found += read(&session.events).reading.instances().len();
        }
        best = Measurement { rate: best.rate.max(events as f64 / start.elapsed().as_secs_f64()), found };
    }
    best
}

pub(crate) fn pack(path: &Path) -> Result<Pack> {
    Pack::load(&Disk, path, &mut Vec::new()).with_context(|| format!("{} does not load", path.display()))
}

pub(crate) fn sessions(table: &Path) -> Result<Vec<Session>> {
    let bytes = std::fs::read(table).with_context(|| format!("cannot read {}", table.display()))?;
    let log = Log::read("table.csv", &bytes, &Default::default());
    ensure!(log.refused.is_empty() && !log.sessions.is_empty(), "{} is not a sound log", table.display());
    Ok(log.sessions)
}
