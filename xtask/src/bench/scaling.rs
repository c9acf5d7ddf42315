//! The table of what more threads, events and rules do.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use behaviorc_events::Session;
use behaviorc_pack::Pack;
use behaviorc_recognizer::Recognizer;

use super::crowds::task_column;
use super::kitchen::COPIES;
use super::process::{Cost, Fastest};
use super::{ROUNDS, Setup, in_memory};
use crate::corpus::write_table;
use crate::root;
use crate::tables::{header, row};

/// All of the corpus's games.
const EVERY_GAME: usize = usize::MAX;

/// How many games the corpus of Orkin, Smith and Roy has.
const PAPERS_GAMES: u64 = 9_890;

pub(super) fn table(setup: &Setup) -> Result<String> {
    let kitchen = &setup.kitchen;
    let (few, many) = (kitchen.copies(COPIES / 10)?.path, kitchen.copies(COPIES)?.path);
    let (short, long) = (kitchen.joined(EVERY_GAME, 1)?.path, kitchen.joined(EVERY_GAME, 10)?.path);
    let mut table = header(&["change", "effect"]);
    let mut add = |change: &str, effect: Option<String>| {
        row(&mut table, &[change], &[effect.unwrap_or_else(|| setup.too_slow())]);
    };

    let [few, one, two] = take_turns(setup, [(&few, 1), (&many, 1), (&many, 2)])?;
    add(&format!("two threads, on the {COPIES} copies"), one.zip(two).map(times_the_rate));
    add("ten times the events, in ten times the sessions", few.zip(one).map(times_the_time));

    let [once, one, two] = take_turns(setup, [(&short, 1), (&long, 1), (&long, 2)])?;
    add("all of the games in one session, and then ten times over", once.zip(one).map(times_the_time));
    let dishes = dishes(setup, &short)?.zip(dishes(setup, &long)?);
    add("the same", dishes.map(|(few, many)| format!("{few} instances of `make_dish` become {many}")));
    add("two threads, on that longer session", one.zip(two).map(times_the_rate));

    let pack = in_memory::pack(&kitchen.pack)?;
    let short = in_memory::sessions(&kitchen.joined(11, 1)?.path)?;
    let long = in_memory::sessions(&kitchen.joined(11, 10)?.path)?;
    let growth = 10.0 * slowdown((&pack, &short), (&pack, &long));
    add("11 games in one session, and then ten times over, in memory", Some(format!("{growth:.1} times the time")));

    let games = in_memory::sessions(&kitchen.corpus)?;
    let growth = slowdown((&pack, &games), (&with_idle_rules(setup, &pack)?, &games));
    add("ten times the rules, on other verbs, in memory", Some(format!("{growth:.2} times the time")));

    let games = write_table(1, PAPERS_GAMES, &setup.scratch.join("restaurant.csv"))?;
    let cost = setup.behaviorc.compile(&root().join("grammars/restaurant"), &games, 2)?;
    let effect = cost.map(|cost| format!("{:.1} s, with a peak of {:.0} MB", cost.seconds, cost.peak_megabytes));
    add("9,890 simulated restaurant games, two threads", effect);
    Ok(table)
}

/// The cost of compiling each table with the Overcooked pack, on so many threads.
fn take_turns(setup: &Setup, jobs: [(&Path, usize); 3]) -> Result<[Option<Cost>; 3]> {
    let mut runs = [Fastest::default(); 3];
    for _ in 0..ROUNDS {
        for ((table, threads), fastest) in jobs.into_iter().zip(&mut runs) {
            fastest.run(|| setup.behaviorc.compile(&setup.kitchen.pack, table, threads))?;
        }
    }
    Ok(runs.map(Fastest::cost))
}

fn times_the_rate((before, after): (Cost, Cost)) -> String {
    format!("{:.2} times the rate", before.seconds / after.seconds)
}

fn times_the_time((before, after): (Cost, Cost)) -> String {
    let (growth, was, is) = (after.seconds / before.seconds, before.peak_megabytes, after.peak_megabytes);
    format!("{growth:.1} times the time; a peak of {was:.0} MB becomes {is:.0} MB")
}

/// How many whole dishes are found in a table of one session, which shows that a long one does not lose its parents.
fn dishes(setup: &Setup, table: &Path) -> Result<Option<usize>> {
    if setup.behaviorc.compile(&setup.kitchen.pack, table, 1)?.is_none() {
        return Ok(None);
    }
    let paths = task_column(setup.behaviorc.output())?;
    let roots = paths.iter().filter_map(|path| path.split('/').next());
    Ok(Some(roots.filter(|root| root.starts_with("make_dish#")).collect::<HashSet<_>>().len()))
}

/// How many times as much an event costs in the second job as in the first, in memory.
fn slowdown(first: (&Pack, &[Session]), second: (&Pack, &[Session])) -> f64 {
    let rate = |(pack, sessions): (&Pack, &[Session])| {
        let mut recognizer = Recognizer::new(pack.model.clone(), Vec::new());
        in_memory::measure(sessions, |events| recognizer.read(events)).rate
    };
    let (mut before, mut after) = (0.0_f64, 0.0_f64);
    for _ in 0..ROUNDS {
        before = before.max(rate(first));
        after = after.max(rate(second));
    }
    before / after
}

/// The Overcooked pack, with nine more rules for each of its own, on verbs that the games never have.
fn with_idle_rules(setup: &Setup, pack: &Pack) -> Result<Pack> {
    let mut rules = format!("use {:?};\n", setup.kitchen.pack);
    for number in 0..9 * pack.grammar().tasks().len() {
        rules += &format!("t{number} : a{number}(actor: $who) b{number}(actor: $who)+ ;\n");
    }
    let path = setup.scratch.join("idle.bhv");
    fs::write(&path, rules)?;
    in_memory::pack(&path)
}
