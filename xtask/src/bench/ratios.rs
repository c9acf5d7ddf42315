//! The table of rates beside the peers.

use std::path::Path;

use anyhow::Result;
use behaviorc_recognizer::Engine;

use super::checkout::Checkout;
use super::in_memory::Measurement;
use super::kitchen::COPIES;
use super::process::Fastest;
use super::{ROUNDS, Setup, peers, rate};
use crate::corpus::write_table;
use crate::root;
use crate::tables::{header, row};

const RESTAURANT_GAMES: u64 = 300;

pub(super) fn table(setup: &Setup) -> Result<String> {
    let checkout = setup.against.as_deref().map(Checkout::build).transpose()?;
    let mut table = header(&["job", "peer", "events a second", "the peer's", "ratio"]);
    from_csv(setup, &mut table)?;
    overcooked_in_memory(setup, &mut table)?;

    let (homes, learned) = (setup.corpora.join("two-residents.csv"), setup.scratch.join("learned"));
    setup.behaviorc.learn(&homes, &learned)?;
    // Most of a turn of CRFsuite's goes on training, so it has only one.
    let job = "two-residents, a learned pack, in memory";
    let crfsuite = setup.peers.crfsuite(&homes)?;
    let own = rate::measure(&learned, &homes, Engine::Search)?;
    compare(&mut table, job, "CRFsuite", own.rate, crfsuite.rate);

    if let Some(checkout) = checkout {
        let games = write_table(1, RESTAURANT_GAMES, &setup.scratch.join("restaurant.csv"))?;
        let job = format!("{RESTAURANT_GAMES} simulated games, `grammars/restaurant`, in memory");
        beside_checkout(&mut table, &job, &checkout, &root().join("grammars/restaurant"), &games)?;
    }
    Ok(table)
}

fn from_csv(setup: &Setup, table: &mut String) -> Result<()> {
    let copies = setup.kitchen.copies(COPIES)?;
    let packs =
        [("three queries", peers::file("three-queries.bhv")), ("`grammars/overcooked`", setup.kitchen.pack.clone())];
    let (mut clickhouse, mut runs) = (0.0_f64, [Fastest::default(); 2]);
    for _ in 0..ROUNDS {
        clickhouse = clickhouse.max(setup.peers.clickhouse(&copies.path)?.rate);
        for ((_, pack), fastest) in packs.iter().zip(&mut runs) {
            fastest.run(|| setup.behaviorc.compile(pack, &copies.path, 1))?;
        }
    }
    for ((name, _), fastest) in packs.iter().zip(runs) {
        let job = format!("{COPIES} copies of Overcooked, {name}, CSV to CSV, the whole process");
        match fastest.cost() {
            Some(cost) => compare(table, &job, "ClickHouse", copies.rows as f64 / cost.seconds, clickhouse),
            None => row(table, &[&job, "ClickHouse"], &[setup.too_slow(), format!("{clickhouse:.0}"), "-".to_owned()]),
        }
    }
    Ok(())
}

fn overcooked_in_memory(setup: &Setup, table: &mut String) -> Result<()> {
    let copies = setup.kitchen.copies(COPIES)?;
    let (queries, kitchen) = (peers::file("three-queries.bhv"), &setup.kitchen.pack);
    let packs = [
        ("three queries", &queries, Engine::Search),
        ("`grammars/overcooked`", kitchen, Engine::Search),
        ("`grammars/overcooked` with `run`", kitchen, Engine::Run),
    ];
    let (mut varpulis, mut rates) = (0.0_f64, [0.0_f64; 3]);
    for _ in 0..ROUNDS {
        varpulis = varpulis.max(setup.peers.varpulis(&copies.path)?.rate);
        for ((_, pack, engine), best) in packs.iter().zip(&mut rates) {
            *best = best.max(rate::measure(pack, &copies.path, *engine)?.rate);
        }
    }
    for ((name, ..), rate) in packs.iter().zip(rates) {
        compare(table, &format!("{COPIES} copies of Overcooked, {name}, in memory"), "Varpulis", rate, varpulis);
    }
    Ok(())
}

/// The row says how many instances each found, since speed is easily had by finding fewer.
fn beside_checkout(table: &mut String, job: &str, checkout: &Checkout, pack: &Path, log: &Path) -> Result<()> {
    let faster = |a: Measurement, b: Measurement| if a.rate > b.rate { a } else { b };
    let (mut own, mut older) = (Measurement::default(), Measurement::default());
    for _ in 0..ROUNDS {
        own = faster(own, rate::measure(pack, log, Engine::Search)?);
        older = faster(older, checkout.measure(pack, log)?);
    }
    let (job, peer) = (format!("{job}: {} instances", own.found), format!("{}: {}", checkout.name, older.found));
    compare(table, &job, &peer, own.rate, older.rate);
    Ok(())
}

fn compare(table: &mut String, job: &str, peer: &str, own: f64, theirs: f64) {
    row(table, &[job, peer], &[format!("{own:.0}"), format!("{theirs:.0}"), format!("{:.2}", own / theirs)]);
}
