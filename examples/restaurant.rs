//! You are the customer. Type what you say or do, and watch the waitress respond and the tasks be recognized.
//!
//! `cargo run --release -p behaviorc-examples --example restaurant`

use std::io::{BufRead, Write};

use anyhow::{Context, Result};
use behaviorc::{Advisor, Change, Recognizer};
use behaviorc_examples::{event, library, take_turn};
use behaviorc_simulator::{Happening, Service, VERBS};

const HELP: &str = "Type a line to say it, or a verb and a thing, such as `touch door`, `sit_on chair`, `eat steak` or \
                    `touch bill` to pay.\nAn empty line waits. End with Ctrl-D.";

fn main() -> Result<()> {
    let library = library(200)?;
    let recognizer = library.pack().context("the library has a pack")?.recognizer()?;
    let mut game = Game { service: Service::without_customer(7), advisor: library.advisor()?, recognizer };
    let mut out = std::io::stdout();
    write!(out, "{HELP}\n> ")?;
    out.flush()?;
    for line in std::io::stdin().lock().lines() {
        if !game.type_in(line?.trim()) {
            writeln!(out, "  (you cannot do that just now)")?;
        }
        let news = game.service.pass_time().unwrap_or_default();
        game.show(&news, &mut out)?;
        take_turn(&game.advisor, &mut game.service);
        let news = game.service.news();
        game.show(&news, &mut out)?;
        write!(out, "> ")?;
        out.flush()?;
    }
    Ok(())
}

struct Game {
    service: Service,
    advisor: Advisor,
    recognizer: Recognizer,
}

impl Game {
    /// What is said goes in with no dialogue act: the pack's classifier gives it one.
    fn type_in(&mut self, line: &str) -> bool {
        let (action, field, value) = line
            .split_once(' ')
            .filter(|(verb, _)| VERBS.contains(verb))
            .map_or(("say", "text", line), |(verb, thing)| (verb, "object", thing));
        line.is_empty()
            || self.service.perform("customer", action, &|wanted| (wanted == field).then(|| value.to_owned()))
    }

    fn show(&mut self, news: &[Happening], out: &mut impl Write) -> Result<()> {
        for happening in news {
            self.advisor.observe(&event(happening));
            self.recognizer.observe(&event(happening));
            if happening.get("actor") == Some("waitress") {
                let what = happening.get("text").map_or_else(
                    || format!("{} {}", happening.action, happening.get("object").unwrap_or_default()),
                    |text| format!("\"{text}\""),
                );
                writeln!(out, "  waitress: {what}")?;
            }
            for update in self
                .recognizer
                .updates()
                .filter(|update| !update.is_final() && matches!(update.change(), Change::Started | Change::Finished))
            {
                writeln!(out, "      [{update}]")?;
            }
        }
        Ok(())
    }
}
