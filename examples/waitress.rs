//! A waitress played only by `suggest` serves 200 simulated customers, beside one who does whatever most often came next.
//!
//! `cargo run --release -p behaviorc-examples --example waitress`

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use anyhow::Result;
use behaviorc_examples::{library, serve};
use behaviorc_simulator::{Happening, Service, Verdict, play};

const GAMES: u64 = 500;
const DINNERS: u64 = 200;

fn main() -> Result<()> {
    let (library, habits) = (library(GAMES)?, Habits::learn());
    let advised: Vec<Verdict> = (1..=DINNERS).map(|number| serve(&library, number)).collect::<Result<_>>()?;
    let mut out = std::io::stdout();
    writeln!(out, "Simulated dinners paid for, with every ordered dish served, after {GAMES} simulated games:")?;
    for (name, verdicts) in [
        ("suggest", advised),
        ("most frequent next action", (1..=DINNERS).map(|number| habits.serve(number)).collect()),
    ] {
        let count = |test: fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| test(verdict)).count();
        writeln!(out, "  {name}: {} of {DINNERS}", count(|verdict| verdict.succeeded))?;
        let (unruly, served) = (count(|verdict| verdict.unruly), count(|verdict| verdict.succeeded && verdict.unruly));
        writeln!(out, "    {served} of the {unruly} whose customers act out of order")?;
        writeln!(
            out,
            "    {} with no unordered dish as well",
            count(|verdict| verdict.succeeded && verdict.wrong_dishes == 0)
        )?;
        writeln!(out, "    {} with no reminder", count(|verdict| verdict.succeeded && verdict.reminders == 0))?;
    }
    Ok(())
}

/// For each kind of event, what the waitress did next, commonest first. She has the same games, and the same veto.
struct Habits(HashMap<String, Vec<Happening>>);

impl Habits {
    fn learn() -> Self {
        let mut counts = HashMap::<String, BTreeMap<String, (usize, Happening)>>::new();
        for game in (1..=GAMES).map(|number| play(1, number)) {
            for pair in game.happenings.windows(2).filter(|pair| pair[1].get("actor") == Some("waitress")) {
                counts.entry(kind(&pair[0])).or_default().entry(kind(&pair[1])).or_insert((0, pair[1].clone())).0 += 1;
            }
        }
        let ranked = |next: BTreeMap<String, (usize, Happening)>| {
            let mut next: Vec<_> = next.into_values().collect();
            next.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
            next.into_iter().map(|(_, happening)| happening).collect()
        };
        Self(counts.into_iter().map(|(last, next)| (last, ranked(next))).collect())
    }

    fn serve(&self, number: u64) -> Verdict {
        let (mut service, mut last) = (Service::new(2, number), String::new());
        while let Some(news) = service.pass_time() {
            last = news.last().map_or(last, kind);
            self.0
                .get(&last)
                .into_iter()
                .flatten()
                .any(|next| service.perform("waitress", &next.action, &|field| next.get(field).map(str::to_owned)));
        }
        service.verdict()
    }
}

/// An event with no identities, time or wording.
fn kind(happening: &Happening) -> String {
    let values =
        happening.fields.iter().filter(|(field, _)| field != "text").filter_map(|(_, value)| value.split('#').next());
    [happening.action.as_str()].into_iter().chain(values).collect::<Vec<_>>().join(" ")
}
