//! The table of what layers cost, and of how well and how fast `similar` sets restless players apart.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use behaviorc_simulator::play;

use super::process::{Behaviorc, Fastest};
use super::{ROUNDS, Setup};
use crate::corpus::write_table;
use crate::root;
use crate::tables::{header, row};

/// Ten questions about the restaurant, most of which want the same events.
const QUESTIONS: [&str; 10] = [
    "carry($o) within 1m : pick_up(actor: $a, object: $o) put_down(actor: $a, object: $o) ;",
    "relay($o) within 2m : pick_up(object: $o) give(object: $o) put_down(object: $o) ;",
    "fidget($a) gap 10s : touch(actor: $a){2,} ;",
    "feast($a) gap 30s : eat(actor: $a)+ where count() >= 3 ;",
    "monologue($a) gap 20s : say(actor: $a){3,} unless say(actor: !$a) ;",
    "hoard($a) within 1m : pick_up(actor: $a)+ where distinct(object) >= 3 ;",
    "linger($o) within 5m : pick_up(object: $o, time: $t) put_down(object: $o, time >= $t + 20s) ;",
    "blurt($a) within 30s : !say() say(actor: $a) ;",
    "reply($a) within 10s : &say(actor: $b) &say(actor: $a, actor: !$b) ;",
    "snack($o) within 1m : pick_up(object: $o) eat(object: $o)+ put_down(object: $o) ;",
];

const GAMES: u64 = 1_000;

pub(super) fn table(setup: &Setup) -> Result<String> {
    let mut table = header(&["job", "result"]);
    let games = write_table(setup.seed, 3 * GAMES, &setup.scratch.join("layers.csv"))?;
    row(&mut table, &["ten layers, on 3,000 games, from CSV to CSV"], &[layers(setup, &games)?]);
    let games = write_table(setup.seed, GAMES, &setup.scratch.join("similar.csv"))?;
    let restless = |number| {
        let game = play(setup.seed, number);
        game.restless.into_iter().map(move |player| (game.name.clone(), player))
    };
    let restless: Vec<(String, &str)> = (1..=GAMES).flat_map(restless).collect();
    let sessions: HashSet<String> = restless.iter().map(|(game, _)| game.clone()).collect();
    let players: HashSet<String> = restless.iter().map(|(game, player)| format!("{game}/{player}")).collect();
    let behaviorc = setup.behaviorc.with_limit(Duration::from_secs(600));
    for (job, flags, truth) in [
        ("`similar`, on 1,000 games", &[][..], &sessions),
        ("`similar --by actor`, on their players", &["--by", "actor"], &players),
        ("the same, with `--groups 4`", &["--by", "actor", "--groups", "4"], &players),
    ] {
        row(&mut table, &[job], &[similar(&behaviorc, &games, flags, truth)?]);
    }
    Ok(table)
}

fn layers(setup: &Setup, games: &Path) -> Result<String> {
    let layered: String =
        QUESTIONS.iter().zip(0..).map(|(rule, number)| format!("layer q{number};\n{rule}\n")).collect();
    let mut packs = Vec::new();
    for (number, text) in [layered.as_str(), "nothing : never() ;"].into_iter().chain(QUESTIONS).enumerate() {
        let path = setup.scratch.join(format!("question-{number}.bhv"));
        fs::write(&path, text)?;
        packs.push((path, Fastest::default()));
    }
    for _ in 0..ROUNDS {
        for (pack, fastest) in &mut packs {
            fastest.run(|| setup.behaviorc.compile(pack, games, 1))?;
        }
    }
    let seconds: Option<Vec<f64>> = packs.iter().map(|(_, fastest)| Some(fastest.cost()?.seconds)).collect();
    let Some([together, reading, apart @ ..]) = seconds.as_deref() else { return Ok(setup.too_slow()) };
    let apart: f64 = apart.iter().sum();
    Ok(format!(
        "{:.2} times the time of their ten packs, or {:.2} times with nine readings taken off those",
        together / apart,
        together / (apart - 9.0 * reading)
    ))
}

fn similar(behaviorc: &Behaviorc, games: &Path, flags: &[&str], restless: &HashSet<String>) -> Result<String> {
    let cost =
        behaviorc.similar(&root().join("grammars/restaurant"), games, flags)?.context("`similar` took too long")?;
    // For each group, how many of its members are restless, and how many it has.
    let mut groups = BTreeMap::<String, (usize, usize)>::new();
    for record in csv::Reader::from_path(behaviorc.output())?.records() {
        let record = record?;
        let (found, all) = groups.entry(record[1].to_owned()).or_default();
        (*found, *all) = (*found + usize::from(restless.contains(&record[0])), *all + 1);
    }
    let chosen = groups.values().filter(|(found, all)| 2 * found > *all);
    let (found, all) = chosen.fold((0, 0), |sums, group| (sums.0 + group.0, sums.1 + group.1));
    let f1 = 2.0 * found as f64 / (all + restless.len()) as f64;
    Ok(format!(
        "{} groups; F1 {f1:.2}, with {found} of the {} restless among {all}; {:.1} s on two threads",
        groups.len(),
        restless.len(),
        cost.seconds
    ))
}
