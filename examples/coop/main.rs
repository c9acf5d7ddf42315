//! Four simulated players, each with a companion, among thirty villagers. `mod.rs` has the companion.
//!
//! `cargo run --release -p behaviorc-examples --example coop`

use std::io::Write;

use anyhow::Result;
use behaviorc_examples::coop::{GOALS, Game, Helper, pack};

const GAME: Game = Game { seed: 7, seconds: 2 * 3600, dropped: 0.0, helper: Helper::Goals };

fn main() -> Result<()> {
    let mut out = std::io::stdout();
    for dropped in [0.0, 0.05] {
        let score = Game { dropped, ..GAME }.play(&pack(0)?)?;
        writeln!(out, "Two simulated hours, with {:.0}% of events unreported:", 100.0 * dropped)?;
        writeln!(
            out,
            "  {} goals finished: {} were the likeliest goal, and the final reading has {}",
            score.finished, score.found, score.read
        )?;
        writeln!(
            out,
            "  {} quits: {} were told just once, with {} false alarms",
            score.quits, score.quits_told_once, score.false_alarms
        )?;
        writeln!(out, "  {} rewards too many, and {} tasks started by nobody", score.extra_rewards, score.ghosts)?;
    }

    writeln!(out, "Seconds that a goal takes, with a companion who goes by:")?;
    let seconds = |helper, first| Ok::<_, anyhow::Error>(Game { helper, ..GAME }.play(&pack(first)?)?.seconds_a_goal());
    writeln!(out, "  nothing: {:.1}", seconds(Helper::Idle, 0)?)?;
    for (first, goal) in GOALS.iter().enumerate() {
        writeln!(out, "  the best reading, if `{goal}` is the first rule: {:.1}", seconds(Helper::Reading, first)?)?;
    }
    writeln!(out, "  goals: {:.1}", seconds(Helper::Goals, 0)?)?;
    Ok(())
}
