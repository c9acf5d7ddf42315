//! The table of what a live game pays at each event, through the public interface.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use behaviorc::{Event, Pack, Recognizer};

use super::crowd::{Crowd, EVENTS, PLAYERS};
use super::workloads::{CONTEST, RAIDS};
use super::{ROUNDS, Setup};
use crate::tables::{header, row};

/// How often a game says what time it is.
const TICKS_A_SECOND: f64 = 60.0;

enum Input {
    Event(Event),
    Tick(f64),
}

/// What a game does with each input.
type Call = fn(&mut Recognizer, &Input);

fn observe(recognizer: &mut Recognizer, input: &Input) {
    match input {
        Input::Event(event) => recognizer.observe(event),
        Input::Tick(seconds) => recognizer.advance(*seconds),
    }
}

fn observe_and_update(recognizer: &mut Recognizer, input: &Input) {
    observe(recognizer, input);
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
        let [.., most] = PLAYERS;
        for (players, has_ticks) in PLAYERS.map(|players| (players, false)).into_iter().chain([(most, true)]) {
            let events = inputs(&Crowd::play(&workload, players, EVENTS, setup.seed), has_ticks);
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
            let players = if has_ticks { format!("{players}, with ticks") } else { players.to_string() };
            row(&mut table, &[workload.name, &players], &[spell(&alone), spell(&both), ratio]);
        }
    }
    Ok(table)
}

fn inputs(crowd: &Crowd, has_ticks: bool) -> Vec<Input> {
    let (mut inputs, mut frame) = (Vec::new(), 0.0);
    for (seconds, event) in crowd.live_events() {
        while has_ticks && frame / TICKS_A_SECOND < seconds {
            inputs.push(Input::Tick(frame / TICKS_A_SECOND));
            frame += 1.0;
        }
        inputs.push(Input::Event(event));
    }
    inputs
}

/// Plays the session a few times, or as often as fits in `limit`. `None` if it does not fit once.
///
/// The same event costs the same in each play, so its least time is taken: that leaves out the pauses that the system
/// causes, and keeps those that the recognizer does. The mean is of plays with no clock between the events.
fn measure(pack: &Pack, events: &[Input], call: Call, limit: Duration) -> Result<Option<Latency>> {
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
fn time_whole(mut recognizer: Recognizer, events: &[Input], call: Call, deadline: Instant) -> Option<Duration> {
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
