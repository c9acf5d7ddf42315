//! What the examples share: a library of simulated games, and a waitress played by its suggestions alone. The co-op game
//! is here too, so that it can be tested and timed.

pub mod coop;

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Result, ensure};
use behaviorc::{Advisor, Event, Library, Suggestion};
use behaviorc_simulator::{Happening, Service, Verdict, play};

/// Simulates `games` dinners, and builds their library with `grammars/restaurant`, as `behaviorc library build` does.
/// Their true tasks are taken off first, so that the pack must find them.
pub fn library(games: u64) -> Result<Library> {
    let scratch = tempfile::tempdir()?;
    let (logs, file) = (scratch.path().join("games.log"), scratch.path().join("games.bhvl"));
    std::fs::write(&logs, (1..=games).map(|number| play(1, number).without_tasks().to_log()).collect::<String>())?;
    let pack = Path::new(env!("CARGO_MANIFEST_DIR")).join("../grammars/restaurant");
    let words = ["behaviorc", "library", "build", "-g"].map(OsStr::new);
    ensure!(
        behaviorc_cli::run(
            [&words[..], &[pack.as_os_str(), logs.as_os_str(), "-o".as_ref(), file.as_os_str()]].concat()
        ) == 0,
        "the library was not built"
    );
    Ok(Library::load(file)?)
}

/// What happened in the simulator, as a game would report it.
pub fn event(happening: &Happening) -> Event {
    happening
        .fields
        .iter()
        .fold(Event::new(happening.seconds, &happening.action), |event, (field, value)| event.with(field, value))
}

/// Has the waitress take the best next step of a task that the state of the world allows. She knows nothing of restaurants.
pub fn take_turn(advisor: &Advisor, service: &mut Service) {
    let is_allowed =
        |next: &Suggestion| next.goal().is_some() && service.allows("waitress", next.action(), &fields(next));
    let allowed = advisor.suggest("waitress", 1, is_allowed);
    allowed.iter().for_each(|best| _ = service.perform("waitress", best.action(), &fields(best)));
}

fn fields<'a>(suggestion: &'a Suggestion) -> impl Fn(&str) -> Option<String> + 'a {
    |field| suggestion.get(field).map(str::to_owned)
}

/// Serves the simulated customer of dinner `number`. No game of the library has that seed.
pub fn serve(library: &Library, number: u64) -> Result<Verdict> {
    let (mut service, mut advisor) = (Service::new(2, number), library.advisor()?);
    while let Some(news) = service.pass_time() {
        news.iter().for_each(|happening| advisor.observe(&event(happening)));
        take_turn(&advisor, &mut service);
    }
    Ok(service.verdict())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_waitress_serves_most_customers() {
        let library = super::library(40).unwrap();
        let served = (1..=5).filter(|&number| super::serve(&library, number).unwrap().succeeded).count();
        assert!(served >= 4, "{served} of 5");
    }
}
