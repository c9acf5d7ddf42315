//! The table of what a live game pays at each event, through the public interface.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use behaviorc::{Event, Pack, Recognizer};

use super::crowd::{Crowd, EVENTS, PLAYERS};
use super::workloads::{CONTEST, RAIDS};
use super::{ROUNDS, Setup};
use crate::tables::{header, row};

/// What a game does at each event.
type Call = fn(&mut Recognizer, &Event);

fn observe(recognizer: &mut Recognizer, event: &Event) {
    recognizer.observe(event);
}

fn observe_and_update(recognizer: &mut Recognizer, event: &Event) {
    recognizer.observe(event);
    for update in recognizer.updates() {
        black_box(update);
    }
}

/// In microseconds.
struct Latency {
    mean: f64,
    median: f64,
    /// The 99.9th percentile.
    high: f64,
    worst: f64,
}

pub(super) fn table(setup: &Setup) -> Result<String> {
    let names = ["workload", "players", "`observe`, µs: mean; median, 99.9th percentile, worst", "with `updates`"];
    let mut table = header(&[&names[..], &["ratio of the means"]].concat());
    for workload in [CONTEST, RAIDS] {
        let pack = Pack::from_text(workload.rules)?;
        for players in PLAYERS {
            let events = Crowd::play(&workload, players, EVENTS, setup.seed).live_events();
            let alone = measure(&pack, &events, observe, setup.limit)?;
            let both = measure(&pack, &events, observe_and_update, setup.limit)?;
            let spell = |latency: &Option<Latency>| match latency {
                Some(Latency { mean, median, high, worst }) => format!("{mean:.2}; {median:.2}, {high:.1}, {worst:.0}"),
                None => setup.too_slow(),
            };
            let ratio = match (&alone, &both) {
                (Some(alone), Some(both)) => format!("{:.1}", both.mean / alone.mean),
                _ => "-".to_owned(),
            };
            row(&mut table, &[workload.name, &players.to_string()], &[spell(&alone), spell(&both), ratio]);
        }
    }
    Ok(table)
}

/// Plays the session a few times, or as often as fits in `limit`. `None` if it does not fit once.
///
/// The same event costs the same in each play, so its least time is taken: that leaves out the pauses that the system
/// causes, and keeps those that the recognizer does. The mean is of plays with no clock between the events.
fn measure(pack: &Pack, events: &[Event], call: Call, limit: Duration) -> Result<Option<Latency>> {
    let deadline = Instant::now() + limit;
    let (mut each, mut whole) = (vec![Duration::MAX; events.len()], Duration::MAX);
    for _ in 0..ROUNDS {
        let Some(took) = time_whole(pack.recognizer()?, events, call, deadline) else { break };
        whole = whole.min(took);
        let mut recognizer = pack.recognizer()?;
        for (event, least) in events.iter().zip(&mut each) {
            let start = Instant::now();
            call(&mut recognizer, event);
            *least = start.elapsed().min(*least);
        }
    }
    if whole == Duration::MAX {
        return Ok(None);
    }
    each.sort_unstable();
    let microseconds = |thousandths: usize| 1e6 * each[(each.len() - 1) * thousandths / 1000].as_secs_f64();
    let mean = 1e6 * whole.as_secs_f64() / events.len() as f64;
    Ok(Some(Latency { mean, median: microseconds(500), high: microseconds(999), worst: microseconds(1000) }))
}

/// `None` if the `deadline` passes first.
fn time_whole(mut recognizer: Recognizer, events: &[Event], call: Call, deadline: Instant) -> Option<Duration> {
    const BETWEEN_LOOKS_AT_THE_CLOCK: usize = 64;
    let start = Instant::now();
    for batch in events.chunks(BETWEEN_LOOKS_AT_THE_CLOCK) {
        if Instant::now() > deadline {
            return None;
        }
        for event in batch {
            call(&mut recognizer, event);
        }
    }
    Some(start.elapsed())
}
