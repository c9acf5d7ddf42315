//! `checkout PACK TABLE`: prints the events a second, in memory, of the behaviorc that it was built against, and the
//! number of instances found. `cargo xtask bench --against` writes its manifest.

#[path = "../src/bench/in_memory.rs"]
mod in_memory;

use std::path::PathBuf;

use anyhow::{Result, bail};
use behaviorc_recognizer::Recognizer;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [pack, table] = &arguments[..] else { bail!("usage: checkout PACK TABLE") };
    let (model, sessions) = (in_memory::pack(pack)?.model, in_memory::sessions(table)?);
    // The first release's recognizer reads one session, and leaves its buffers to the thread for the next.
    let measurement = in_memory::measure(&sessions, |events| Recognizer::new(model.clone(), Vec::new()).read(events));
    println!("{:.0} {}", measurement.rate, measurement.found);
    Ok(())
}
