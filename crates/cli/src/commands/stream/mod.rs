//! `behaviorc stream`

mod fields;
mod lines;
mod updates;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use behaviorc_diagnostic::{Diagnostic, Place, counted};
use behaviorc_lexer::{Content, Entry, LineReader, Options, Roster, SessionClock, Verdict};
use behaviorc_live::Live;
use behaviorc_recognizer::Limit;
use rustc_hash::FxHashMap;

use self::fields::Fields;
use self::lines::{Lines, NAME, Next};
use self::updates::UpdateWriter;
use super::Engine;
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::doubts;
use crate::inputs::Mapping;

/// Read events as JSON Lines from standard input, and write task updates as they happen
#[derive(clap::Args)]
pub(crate) struct Stream {
    /// The pack
    #[arg(short, long, value_name = "PACK")]
    grammar: PathBuf,
    /// End a session that has sent nothing for this long
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    idle: Duration,
    /// End the session that has been idle longest when more than this many are open
    #[arg(long, value_name = "N", default_value = "10000")]
    max_sessions: NonZeroUsize,
    /// Write only the updates that are final, which is many times faster
    #[arg(long = "final")]
    only_final: bool,
    /// After each event, write its actor's goals and next steps too; and say when a goal is given up
    #[arg(long)]
    goals: bool,
    /// How to choose among readings
    #[arg(long, value_enum, default_value = "search")]
    engine: Engine,
    #[command(flatten)]
    mapping: Mapping,
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give seconds, above 0")
}

impl Stream {
    pub(super) fn run(self, console: &Console) -> Result {
        let compiler = Compiler::new(load_pack(&self.grammar, console)?.with_engine(self.engine.into()), console);
        let options = self.mapping.options(Some(compiler.pack()));
        let mut sessions = Sessions {
            flags: &self,
            compiler: &compiler,
            options: &options,
            console,
            out: UpdateWriter::new(self.only_final),
            fields: Fields::new(compiler.pack()),
            games: FxHashMap::default(),
            by_age: BTreeMap::new(),
            crowded_out: 0,
        };
        let (mut lines, mut reader) = (Lines::of_stdin(), LineReader::new(NAME, &options));
        let mut diagnostics = Vec::new();
        loop {
            match lines.next() {
                Next::Line { text: "", .. } => {}
                Next::Line { number, text } => {
                    let entry = reader.read(text, number, &mut diagnostics);
                    for diagnostic in diagnostics.drain(..) {
                        sessions.report(&diagnostic)?;
                    }
                    if let Some(entry) = entry {
                        sessions.take(entry, text, number)?;
                    }
                }
                Next::Refused(error) => sessions.report(&error)?,
                Next::NotYet => {
                    // Whoever sends the lines may be waiting for the answer to the last.
                    sessions.out.flush()?;
                    if !lines.wait(sessions.time_to_expiry()) {
                        sessions.end_idle(Instant::now())?;
                    }
                }
                Next::End => break,
            }
        }
        for warning in reader.finish().into_iter().chain(sessions.fields.new_warnings()) {
            sessions.report(&warning)?;
        }
        while !sessions.games.is_empty() {
            sessions.end_idlest("input_ended")?;
        }
        sessions.out.flush()
    }
}

/// The sessions that are open.
struct Sessions<'a> {
    flags: &'a Stream,
    compiler: &'a Compiler,
    options: &'a Options,
    console: &'a Console,
    out: UpdateWriter,
    fields: Fields<'a>,
    games: FxHashMap<Rc<str>, Box<Game<'a>>>,
    /// Each session's name and when it was last heard from, by the number of that line.
    by_age: BTreeMap<usize, (Rc<str>, Instant)>,
    /// How many have been ended for want of room.
    crowded_out: usize,
}

struct Game<'a> {
    name: Rc<str>,
    live: Live,
    clock: SessionClock,
    roster: Roster<'a>,
    last_line: usize,
    /// The limits of the search that it has been warned of.
    warned: Vec<Limit>,
}

impl Game<'_> {
    /// A warning for each limit that may have changed its reading, and has not done so before.
    fn new_doubts(&mut self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for doubt in self.live.recognizer().doubts() {
            if !self.warned.contains(&doubt.limit) {
                self.warned.push(doubt.limit);
                warnings.push(doubts::doubt(&self.name, &format!("near event {}", doubt.position), doubt.limit));
            }
        }
        warnings
    }
}

impl Sessions<'_> {
    /// Reports after the updates so far, in case both go to one place.
    fn report(&mut self, diagnostic: &Diagnostic) -> Result {
        self.out.flush()?;
        self.console.report(diagnostic);
        Ok(())
    }

    /// Takes `entry`, which was read from `line`.
    fn take(&mut self, entry: Entry, line: &str, number: usize) -> Result {
        let (name, place) = (entry.session.unwrap_or(NAME), || Place::line(NAME, number, line));
        if entry.is_untimed_event()
            && let Some(error) = self.compiler.refusal_of_untimed(name)
        {
            return self.report(&error.at(place()));
        }
        let game = match self.games.get_mut(name) {
            Some(game) => game,
            None => {
                let pack = self.compiler.pack();
                let start = if self.flags.only_final { Live::only_final } else { Live::new };
                let mut live = start(pack.setup(), pack.model.assumed_guards());
                if self.flags.goals {
                    live.recognizer_mut().follow_goals();
                }
                let game = Box::new(Game {
                    name: name.into(),
                    live,
                    clock: SessionClock::new(&entry, self.options.order),
                    roster: Roster::new(&self.options.identities),
                    last_line: number,
                    warned: Vec::new(),
                });
                self.games.entry(game.name.clone()).or_insert(game)
            }
        };
        match game.clock.take(&entry) {
            Verdict::Taken => {}
            Verdict::Late(warning) => {
                self.out.flush()?;
                self.console.report(&warning.at(place()));
            }
            Verdict::Refused(error) => return self.report(&error.at(place())),
        }
        let (now, heard) = (game.clock.now(), Instant::now());
        self.by_age.remove(&game.last_line);
        self.by_age.insert(number, (game.name.clone(), heard));
        game.last_line = number;
        let (mut warnings, mut goals) = (Vec::new(), None);
        match entry.content {
            Content::Event(mut event) => {
                event.time = now;
                game.roster.identify(&mut event);
                warnings = self.fields.note(&event);
                let actor = event.actor().cloned();
                game.live.observe(event);
                if self.flags.goals {
                    goals = Some((game.live.recognizer_mut().goals(actor.as_ref().map(|actor| actor.key())), actor));
                }
            }
            Content::Change(mut object, attributes) => {
                game.roster.identify_object(&mut object, &attributes);
                for (attribute, value) in attributes {
                    game.live.change(now, &object, &attribute, value);
                }
            }
            Content::Tick => game.live.advance(now),
            Content::End => {
                game.live.advance(now);
                return self.end(name, "asked");
            }
        }
        warnings.extend(game.new_doubts());
        self.out.updates(name, now, &mut game.live)?;
        if let Some((goals, actor)) = goals {
            self.out.goals(name, now, actor.as_ref(), &goals, game.live.model().grammar());
        }
        warnings.iter().try_for_each(|warning| self.report(warning))?;
        self.end_idle(heard)?;
        while self.games.len() > self.flags.max_sessions.get() {
            self.make_room()?;
        }
        self.out.flush_if_stale(heard)
    }

    /// When the session that has been idle longest was last heard from.
    fn earliest_heard(&self) -> Option<Instant> {
        self.by_age.first_key_value().map(|(_, &(_, heard))| heard)
    }

    /// How long it will be until a session has been idle for too long.
    fn time_to_expiry(&self) -> Duration {
        self.flags.idle.saturating_sub(self.earliest_heard().map_or(Duration::ZERO, |heard| heard.elapsed()))
    }

    fn end_idle(&mut self, now: Instant) -> Result {
        while self.earliest_heard().is_some_and(|heard| now - heard >= self.flags.idle) {
            self.end_idlest("idle")?;
        }
        Ok(())
    }

    /// Ends the idlest session. The first time is warned of, and the tenth, the hundredth and so on.
    fn make_room(&mut self) -> Result {
        self.crowded_out += 1;
        if let Some((_, (name, _))) = self.by_age.first_key_value()
            && self.crowded_out == 10_usize.pow(self.crowded_out.ilog10())
        {
            let warning = Diagnostic::warning(format!(
                "the session `{name}` was ended for want of room, which makes {} so far",
                counted(self.crowded_out, "session")
            ));
            self.report(
                &warning.hint("if it sends more, it starts afresh; raise `--max-sessions`, or lower `--idle`"),
            )?;
        }
        self.end_idlest("too_many")
    }

    fn end_idlest(&mut self, reason: &str) -> Result {
        match self.by_age.pop_first() {
            Some((_, (name, _))) => self.end(&name, reason),
            None => Ok(()),
        }
    }

    fn end(&mut self, name: &str, reason: &str) -> Result {
        let Some(mut game) = self.games.remove(name) else { return Ok(()) };
        self.by_age.remove(&game.last_line);
        game.live.end();
        let warnings = game.new_doubts();
        self.out.updates(name, game.clock.now(), &mut game.live)?;
        self.out.session_ended(name, reason);
        warnings.iter().try_for_each(|warning| self.report(warning))
    }
}
