//! The table of the memory that live recognizers hold, through the public interface.

use std::fs;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use behaviorc::{Event, Pack, Recognizer};

use super::Setup;
use super::kitchen::Row;
use super::process::megabytes;
use crate::tables::{header, row};

pub(super) fn table(setup: &Setup) -> Result<String> {
    let mut table = header(&["measure", "value"]);
    for (tasks, second_verb) in [("tasks that finish", "drop"), ("tasks that never do", "walk")] {
        let value = match endless(setup, second_verb)? {
            Some(growth) => format!("{growth:.1} MB from the first million on"),
            None => setup.too_slow(),
        };
        row(&mut table, &[&format!("growth over 10 million events in one session, of {tasks}")], &[value]);
    }

    const RECOGNIZERS: usize = 1000;
    let (pack, rows) = (Pack::load(&setup.kitchen.pack)?, setup.kitchen.rows()?);
    let games: Vec<&[Row]> = rows.chunk_by(|a, b| a.session == b.session).collect();
    let before = resident_megabytes()?;
    let mut alive = Vec::new();
    for game in games.iter().cycle().take(RECOGNIZERS) {
        alive.push(follow(&pack, &game[..game.len() / 2])?);
    }
    let each = 1e3 * (resident_megabytes()? - before) / RECOGNIZERS as f64;
    row(&mut table, &["memory for each of 1,000 recognizers, halfway through a game"], &[format!("{each:.0} kB")]);
    let saved = alive.iter().map(|recognizer| recognizer.save().len()).sum::<usize>() / RECOGNIZERS;
    row(&mut table, &["a saved one"], &[format!("{:.1} kB", saved as f64 / 1e3)]);
    Ok(table)
}

/// How many megabytes this process gains from one million events to ten. `None` if that passes the time limit.
///
/// A round is ten events: the `lift` of a new crate, `second_verb` on the same crate, and eight that no rule has.
fn endless(setup: &Setup, second_verb: &str) -> Result<Option<f64>> {
    const CRATES: u32 = 1_000_000;
    const BETWEEN_UPDATES: u32 = 100;
    let folder = setup.scratch.join("endless");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("rules.bhv"), "carry : lift(object: $it) drop(object: $it) ;\nshift : carry+ rest() ;")?;
    fs::write(folder.join("pack.toml"), "[search]\nmax_open = 16")?;
    let mut recognizer = Pack::load(&folder)?.recognizer()?;
    let (start, walk, mut early) = (Instant::now(), Event::new(0.0, "walk"), 0.0);
    for number in 1..=CRATES {
        let (seconds, object) = (f64::from(number), format!("crate#{number}"));
        for verb in ["lift", second_verb] {
            recognizer.observe(&Event::new(seconds, verb).with("object", &object));
        }
        for _ in 0..8 {
            recognizer.observe(&walk.at(seconds));
        }
        if number.is_multiple_of(BETWEEN_UPDATES) {
            black_box(recognizer.updates().count());
            recognizer.forget();
            if start.elapsed() > setup.limit {
                return Ok(None);
            }
        }
        if number == CRATES / 10 {
            early = resident_megabytes()?;
        }
    }
    Ok(Some(resident_megabytes()? - early))
}

fn follow(pack: &Pack, rows: &[Row]) -> Result<Recognizer> {
    let mut recognizer = pack.recognizer()?;
    for row in rows {
        let mut event = Event::new(row.seconds, row.action());
        for (field, value) in row.fields().filter(|&(field, value)| field != "action" && !value.is_empty()) {
            event = event.with(field, value);
        }
        recognizer.observe(&event);
    }
    Ok(recognizer)
}

fn resident_megabytes() -> Result<f64> {
    megabytes(std::process::id(), "VmRSS").context("this system has no /proc")
}
