//! `checkout PACK TABLE`: prints the events a second, in memory, of the behaviorc that it was built against, and the
//! number of instances found. `cargo xtask bench --against` writes its manifest.

#[path = "../src/bench/in_memory.rs"]
mod in_memory;

use std::path::PathBuf;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [pack, table] = &arguments[..] else { bail!("usage: checkout PACK TABLE") };
    let measurement = in_memory::measure(&in_memory::pack(pack)?, &in_memory::sessions(table)?);
    println!("{:.0} {}", measurement.rate, measurement.found);
    Ok(())
}
