//! `varpulis-peer TABLE`: runs the queries of three-queries.bhv on Overcooked games with Varpulis's SASE+ engine, in
//! memory and on one thread. Prints its events a second, and the number of matches.
//!
//! An engine partitions by one field, so each key of several columns is joined into one before the clock starts.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use varpulis_core::{Event, Value};
use varpulis_sase::{PatternBuilder, SaseEngine, SasePattern, SelectionStrategy};

const RUNS: usize = 3;

/// The fields that hold the joined keys.
const CELL: &str = "cell";
const CARRIED: &str = "carried";

fn main() -> Result<(), Box<dyn Error>> {
    let table = std::env::args().nth(1).ok_or("usage: varpulis-peer TABLE")?;
    let events = read(&table)?;
    let (mut least, mut matches) = (Duration::MAX, 0);
    for _ in 0..RUNS {
        let mut engines = engines();
        let start = Instant::now();
        matches = count_matches(&mut engines, &events);
        least = least.min(start.elapsed());
    }
    println!("{:.0} {matches}", events.len() as f64 / least.as_secs_f64());
    Ok(())
}

fn engines() -> [SaseEngine; 3] {
    let verb = PatternBuilder::event;
    let is_from_board = PatternBuilder::field_eq("target", Value::Str("cutboard".into()));
    [
        engine(CELL, vec![verb("chop"), verb("cut"), PatternBuilder::event_where("pickup", is_from_board)]),
        engine(CELL, vec![verb("cook"), verb("pickup")]),
        engine(CARRIED, vec![verb("pickup"), verb("put")]),
    ]
}

fn engine(key: &str, steps: Vec<SasePattern>) -> SaseEngine {
    SaseEngine::new(PatternBuilder::seq(steps))
        .with_partition_by(key.to_owned())
        .with_strategy(SelectionStrategy::SkipTillNextMatch)
}

fn count_matches(engines: &mut [SaseEngine], events: &[Arc<Event>]) -> usize {
    let mut matches = 0;
    for event in events {
        for engine in engines.iter_mut() {
            if engine.has_interest(&event.event_type) {
                matches += engine.process_shared(Arc::clone(event)).len();
            }
        }
    }
    matches
}

fn read(table: &str) -> Result<Vec<Arc<Event>>, Box<dyn Error>> {
    let mut reader = csv::Reader::from_path(table)?;
    let header = reader.headers()?;
    let column = |name: &str| header.iter().position(|column| column == name).ok_or(format!("no column `{name}`"));
    let (session, actor, action) = (column("session")?, column("actor")?, column("action")?);
    let (object, target, at) = (column("object")?, column("target")?, column("at")?);
    let fields = [CELL, CARRIED, "target"].map(Arc::<str>::from);
    let mut events = Vec::new();
    for row in reader.records() {
        let row = row?;
        let values = [
            format!("{} {}", &row[session], &row[at]),
            format!("{} {} {}", &row[session], &row[actor], &row[object]),
            row[target].to_owned(),
        ];
        let mut event = Event::with_capacity(&row[action], fields.len());
        for (field, value) in fields.iter().zip(values) {
            event = event.with_field(Arc::clone(field), value);
        }
        events.push(Arc::new(event));
    }
    Ok(events)
}
