//! The tables of crowded sessions: how fast each workload is read at each size, and whether rightly.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::crowd::{Crowd, EVENTS, PLAYERS};
use super::kitchen::COPIES;
use super::process::Fastest;
use super::workloads::WORKLOADS;
use super::{ROUNDS, Setup};
use crate::tables::{header, row};

/// A run that takes this many seconds is not repeated, to keep the table quick.
const LONG: f64 = 1.0;

/// The way in which a session reaches the command.
#[derive(Clone, Copy)]
pub(super) enum Route {
    Csv,
    Stream,
}

struct Measured {
    rate: f64,
    /// How many events were given a wrong task or instance, at any level.
    misread: usize,
}

pub(super) fn table(setup: &Setup, route: Route) -> Result<String> {
    let (copies, pack) = (setup.kitchen.copies(COPIES)?, setup.scratch.join("crowd.bhv"));
    let before = setup.peers.clickhouse(&copies.path)?;
    let mut results = Vec::new();
    for workload in &WORKLOADS {
        fs::write(&pack, workload.rules)?;
        let mut sizes = Vec::new();
        for players in PLAYERS {
            sizes.push(measure(setup, route, &pack, &Crowd::play(workload, players, EVENTS, setup.seed))?);
        }
        results.push((workload.name, sizes));
    }
    let clickhouse = before.rate.max(setup.peers.clickhouse(&copies.path)?.rate);

    let first = format!("workload, in times ClickHouse's {clickhouse:.0} events a second");
    let mut table = header(&[&first, "1 player", "100", "10,000", "fastest over slowest", "exactly right"]);
    for (name, sizes) in results {
        let ratio = |size: &Measured| format!("{:.3}", size.rate / clickhouse);
        let mut cells: Vec<String> = sizes.iter().map(|size| size.as_ref().map_or(setup.too_slow(), ratio)).collect();
        cells.extend(summary(sizes));
        row(&mut table, &[name], &cells);
    }
    Ok(table)
}

/// How uneven the rates of a workload's sizes are, and whether all were read rightly.
fn summary(sizes: Vec<Option<Measured>>) -> [String; 2] {
    let rates: Vec<f64> = sizes.iter().flatten().map(|size| size.rate).collect();
    let misread: usize = sizes.iter().flatten().map(|size| size.misread).sum();
    let wrong = format!("no: {misread} events");
    if rates.len() < sizes.len() {
        return ["-".to_owned(), if misread > 0 { wrong } else { "-".to_owned() }];
    }
    let spread = rates.iter().copied().fold(0.0, f64::max) / rates.iter().copied().fold(f64::MAX, f64::min);
    [format!("{spread:.1}"), if misread > 0 { wrong } else { "yes".to_owned() }]
}

/// `None` if it passes the time limit.
fn measure(setup: &Setup, route: Route, pack: &Path, crowd: &Crowd) -> Result<Option<Measured>> {
    let (behaviorc, log) = (&setup.behaviorc, setup.scratch.join("crowd.csv"));
    let file = BufWriter::new(File::create(&log)?);
    match route {
        Route::Csv => crowd.write_csv(file)?,
        Route::Stream => crowd.write_json_lines(file)?,
    }
    let run = || match route {
        Route::Csv => behaviorc.compile(pack, &log, 1),
        Route::Stream => behaviorc.stream(pack, &log),
    };
    let Some(first) = run()? else { return Ok(None) };
    let paths = match route {
        Route::Csv => task_column(behaviorc.output())?,
        Route::Stream => closed_paths(behaviorc.output(), crowd.events.len())?,
    };
    let mut fastest = Fastest::Took(first);
    if first.seconds < LONG {
        for _ in 1..ROUNDS {
            fastest.run(run)?;
        }
    }
    let seconds = fastest.cost().unwrap_or(first).seconds;
    Ok(Some(Measured { rate: crowd.events.len() as f64 / seconds, misread: crowd.misread(&paths) }))
}

/// Each row's path, from the CSV that `compile` wrote.
pub(super) fn task_column(table: &Path) -> Result<Vec<String>> {
    let mut reader = csv::Reader::from_path(table)?;
    let column = reader.headers()?.iter().position(|name| name == "task").context("`compile` wrote no tasks")?;
    reader.records().map(|row| Ok(row?[column].to_owned())).collect()
}

/// The parts of a line of `stream`'s that tell the final reading.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Update {
    update: String,
    r#final: bool,
    id: u64,
    task: String,
    events: Vec<usize>,
    children: Vec<u64>,
}

/// The path of each of so many `events`, from the final `closed` updates that `stream` wrote.
fn closed_paths(updates: &Path, events: usize) -> Result<Vec<String>> {
    let mut closed = Vec::new();
    for line in BufReader::new(File::open(updates)?).lines() {
        let update: Update = serde_json::from_str(&line?)?;
        if update.r#final && update.update == "closed" {
            closed.push(update);
        }
    }
    let mut parents = HashMap::new();
    for parent in &closed {
        parents.extend(parent.children.iter().map(|&child| (child, parent)));
    }
    let mut paths = vec![String::new(); events];
    for instance in &closed {
        let lineage = std::iter::successors(Some(instance), |child| parents.get(&child.id).copied());
        let mut parts: Vec<String> = lineage.map(|instance| format!("{}#{}", instance.task, instance.id)).collect();
        parts.reverse();
        for &event in &instance.events {
            *paths.get_mut(event).context("`stream` named an event that it was not given")? = parts.join("/");
        }
    }
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_final_closings_make_the_streamed_reading() {
        let updates = r#"{"update":"closed","final":false,"id":7,"task":"loot","events":[2]}
            {"update":"closed","final":true,"id":5,"task":"fight","events":[1]}
            {"update":"started","final":true,"id":9,"task":"loot","events":[2]}
            {"update":"closed","final":true,"id":3,"task":"raid","events":[0,3],"children":[5]}
            {"update":"session_ended","reason":"input_ended"}"#;
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, updates).unwrap();
        assert_eq!(closed_paths(file.path(), 4).unwrap(), ["raid#3", "raid#3/fight#5", "", "raid#3"]);
    }
}
