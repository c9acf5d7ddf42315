//! The table of what a frame of the co-op example costs.

use std::fmt::Write;
use std::hint::black_box;

use anyhow::{Context, Result};
use behaviorc::Recognizer;
use behaviorc_examples::coop::{self, FRAME_RATE, Game, Helper, RULES};

use super::Setup;
use super::checkout::Checkout;
use super::frames::{Cost, measure};
use crate::output;
use crate::tables::{header, row};

const SECONDS: u32 = 300;
const BUDGET: usize = 16;
const PLAYS: usize = 7;
const PLAYERS: [&str; 4] = ["player#0", "player#1", "player#2", "player#3"];

pub(super) fn table(setup: &Setup) -> Result<String> {
    let recording = record(setup.seed)?;
    let ask = |recognizer: &mut Recognizer| {
        for player in PLAYERS {
            black_box(recognizer.goals_for(player).iter().map(|goal| goal.probability()).sum::<f64>());
        }
    };
    let follow_players = |recognizer: &mut Recognizer| {
        for player in PLAYERS {
            recognizer.follow_goals_for(player);
        }
    };
    let follow_within_budget = |recognizer: &mut Recognizer| {
        follow_players(recognizer);
        recognizer.set_budget(BUDGET);
    };
    let cost = |rules: &str, start: &dyn Fn(&mut Recognizer)| measure(rules, &recording, PLAYS, start, ask);
    let plain = without_additions(RULES);
    let mut rows = vec![
        ("`updates`, and each player's goals".to_owned(), cost(RULES, &follow_players)?),
        (format!("the same, with a budget of {BUDGET}"), cost(RULES, &follow_within_budget)?),
        ("with the villagers' goals followed too".to_owned(), cost(RULES, &Recognizer::follow_goals)?),
        ("the first, with no `missing` or `prior`".to_owned(), cost(&plain, &follow_players)?),
    ];
    let mut peer = None;
    if let Some(against) = &setup.against {
        let checkout = Checkout::build(against)?;
        let (rules, frames) = (setup.scratch.join("village.bhv"), setup.scratch.join("village.txt"));
        std::fs::write(&rules, plain)?;
        std::fs::write(&frames, &recording)?;
        let printed = output(checkout.program("coop").arg(rules).arg(frames).arg(PLAYS.to_string()))?;
        let (mean, worst) = printed.trim().split_once(' ').context("the peer printed no figures")?;
        let (mean, worst) = (mean.parse()?, worst.parse()?);
        rows.push((format!("{}: `updates` and `so_far`, with neither", checkout.name), Cost { mean, worst }));
        peer = Some(Cost { mean, worst });
    }

    let mut table = header(&["a frame reads", "mean, µs", "worst, µs", "times less than the peer: mean, worst"]);
    for (name, Cost { mean, worst }) in rows {
        let ratios =
            peer.as_ref().map_or("-".to_owned(), |peer| format!("{:.0}, {:.0}", peer.mean / mean, peer.worst / worst));
        row(&mut table, &[&name], &[format!("{:.1}", 1e6 * mean), format!("{:.0}", 1e6 * worst), ratios]);
    }
    Ok(table)
}

/// The frames in which people are at work.
fn record(seed: u64) -> Result<String> {
    let score = Game { seed, seconds: SECONDS, dropped: 0.0, helper: Helper::Goals }.play(&coop::pack(0)?)?;
    let mut text = String::new();
    for (frame, happenings) in (0..SECONDS * FRAME_RATE).zip(score.frames) {
        write!(text, "{}", f64::from(frame) / f64::from(FRAME_RATE))?;
        for happening in happenings {
            write!(text, ";{} actor {}", happening.action, happening.actor)?;
            happening.field.iter().try_for_each(|(field, value)| write!(text, " {field} {value}"))?;
        }
        text.push('\n');
    }
    Ok(text)
}

/// `rules` without the words that the first release lacks, and the number after each.
fn without_additions(rules: &str) -> String {
    let mut text = rules.to_owned();
    for (word, number) in ["missing", "prior"].into_iter().flat_map(|word| (1..10).map(move |number| (word, number))) {
        text = text.replace(&format!(" {word} {number}"), "");
    }
    text
}
