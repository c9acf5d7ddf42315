//! `coop RULES RECORDING PLAYS`: prints the mean and the worst seconds of a frame that reads `updates` and `so_far`, in the
//! behaviorc that it was built against. `cargo xtask bench --against` writes its manifest.

#[path = "../src/bench/frames.rs"]
mod frames;

use std::fs::read_to_string;
use std::hint::black_box;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [rules, recording, plays] = &arguments[..] else { bail!("usage: coop RULES RECORDING PLAYS") };
    let ask = |recognizer: &mut behaviorc::Recognizer| _ = black_box(recognizer.so_far().tasks().count());
    let cost = frames::measure(&read_to_string(rules)?, &read_to_string(recording)?, plays.parse()?, |_| {}, ask)?;
    println!("{} {}", cost.mean, cost.worst);
    Ok(())
}
