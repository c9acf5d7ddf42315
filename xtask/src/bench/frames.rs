//! Times the frames of a recorded game. It is built against this behaviorc, and by `peers/coop.rs` against an older one.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use behaviorc::{Event, Pack, Recognizer};

/// In seconds.
pub(crate) struct Cost {
    pub mean: f64,
    pub worst: f64,
}

/// `recording` has a line for each frame: its time, and after a `;` each, its events as `verb field value …`.
///
/// `start` prepares each recognizer. In a frame the game gives its events and the time, reads the updates, lets `ask` find what the players are doing, and
/// forgets what is final. A frame costs the same in each play, so its least time is taken, which leaves out the system's pauses.
pub(crate) fn measure(
    rules: &str,
    recording: &str,
    plays: usize,
    start: impl Fn(&mut Recognizer),
    ask: impl Fn(&mut Recognizer),
) -> Result<Cost> {
    let frames: Vec<(f64, Vec<Event>)> = recording.lines().map(frame).collect::<Result<_>>()?;
    let (pack, mut least) = (Pack::from_text(rules)?, vec![Duration::MAX; frames.len()]);
    for _ in 0..plays {
        let mut recognizer = pack.recognizer()?;
        start(&mut recognizer);
        for ((seconds, events), least) in frames.iter().zip(&mut least) {
            let began = Instant::now();
            events.iter().for_each(|event| recognizer.observe(event));
            recognizer.advance(*seconds);
            black_box(recognizer.updates().count());
            ask(&mut recognizer);
            recognizer.forget();
            *least = began.elapsed().min(*least);
        }
    }
    let mean = least.iter().sum::<Duration>().as_secs_f64() / frames.len() as f64;
    Ok(Cost { mean, worst: least.iter().max().context("there are no frames")?.as_secs_f64() })
}

fn frame(line: &str) -> Result<(f64, Vec<Event>)> {
    let mut parts = line.split(';');
    let seconds: f64 = parts.next().unwrap_or_default().parse()?;
    let event = |text: &str| {
        let words: Vec<&str> = text.split(' ').collect();
        words[1..].chunks_exact(2).fold(Event::new(seconds, words[0]), |event, pair| event.with(pair[0], pair[1]))
    };
    Ok((seconds, parts.map(event).collect()))
}
