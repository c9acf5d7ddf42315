//! `behaviorc stream`

use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use behaviorc_diagnostic::{Diagnostic, Place};
use behaviorc_events::{Name, Session, Time};
use behaviorc_lexer::{Content, Entry, Options, Table, limits, too_long};
use behaviorc_pack::{Live, unreadable};
use behaviorc_recognizer::Update;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Engine;
use crate::compiler::{Compiler, load_pack};
use crate::console::{Console, Result};
use crate::inputs::Mapping;
use crate::output::Output;

const NAME: &str = "stdin";

/// A line has only the keys that it needs, so the mapping is checked against this many together.
const SAMPLE: usize = 100;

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
        let (games, by_age) = Default::default();
        let mut sessions =
            Sessions { flags: &self, compiler, options, console, games, by_age, sample: Some(Table::new(NAME)) };
        // Lines are read on another thread, so that sessions can expire while none comes.
        let (sender, lines) = sync_channel(256);
        std::thread::spawn(move || read_lines(&sender));
        loop {
            let wait = sessions.idlest().map_or(self.idle, |(_, idle)| self.idle.saturating_sub(idle));
            match lines.recv_timeout(wait) {
                Ok((number, Ok(line))) => sessions.take(&line, number)?,
                Ok((_, Err(error))) => console.report(&error),
                Err(RecvTimeoutError::Timeout) => sessions.end_while("idle", |idle, _| idle >= self.idle)?,
                Err(RecvTimeoutError::Disconnected) => {
                    sessions.check_mapping();
                    return sessions.end_while("input_ended", |_, _| true);
                }
            }
        }
    }
}

fn read_lines(sender: &SyncSender<(usize, std::result::Result<String, Box<Diagnostic>>)>) {
    let mut input = std::io::stdin().lock();
    for number in 1.. {
        let mut bytes = Vec::new();
        let line = match input.by_ref().take(limits::LINE as u64 + 1).read_until(b'\n', &mut bytes) {
            Ok(0) => return,
            Ok(length) if length > limits::LINE => {
                _ = bytes.ends_with(b"\n") || input.skip_until(b'\n').is_ok();
                Err(too_long(NAME, number))
            }
            Ok(_) => String::from_utf8(bytes).map_err(|error| {
                let place = Place::line(NAME, number, String::from_utf8_lossy(error.as_bytes()).trim_end());
                Diagnostic::error("this line is not UTF-8").at(place).into()
            }),
            Err(error) => {
                _ = sender.send((number, Err(unreadable(NAME, &error).into())));
                return;
            }
        };
        if sender.send((number, line)).is_err() {
            return;
        }
    }
}

struct Sessions<'a> {
    flags: &'a Stream,
    compiler: Compiler,
    options: Options,
    console: &'a Console,
    games: FxHashMap<String, Game>,
    /// Each session's name and when it was last heard from, by the number of that line.
    by_age: BTreeMap<usize, (String, Instant)>,
    /// The columns of the first lines, until they have been checked.
    sample: Option<Table>,
}

struct Game {
    live: Live,
    last_line: usize,
    /// Its latest time. In a session with none, each event takes a second.
    now: Time,
    /// How its times are written, once a line has shown that.
    clock: Option<&'static str>,
    has_been_late: bool,
}

impl Sessions<'_> {
    fn idlest(&self) -> Option<(String, Duration)> {
        self.by_age.values().next().map(|(name, heard)| (name.clone(), heard.elapsed()))
    }

    fn check_mapping(&mut self) {
        let problems = self.sample.take().map(|sample| self.options.check(&sample)).unwrap_or_default();
        // A line with no action has been refused already.
        problems.iter().filter(|problem| !problem.is_error()).for_each(|warning| self.console.report(warning));
    }

    fn take(&mut self, line: &str, number: usize) -> Result {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            return Ok(());
        }
        let Entry { session, time, clock, columns, content } = match Entry::read(NAME, line, number, &self.options) {
            Ok(entry) => entry,
            Err(errors) => {
                self.console.report_all(&errors);
                return Ok(());
            }
        };
        if let Some(sample) = &mut self.sample {
            columns.iter().for_each(|column| _ = sample.add_column(column.as_str()));
        }
        if number >= SAMPLE {
            self.check_mapping();
        }
        let (name, place) = (session.unwrap_or(NAME.to_owned()), || Place::line(NAME, number, line));
        let timed = time.is_some() || !matches!(content, Content::Event(_));
        if let Some(error) = self.compiler.refusal(&Session { name: name.clone(), timed, ..Session::default() }) {
            self.console.report(&error.at(place()));
            return Ok(());
        }
        let pack = self.compiler.pack();
        let game = self.games.entry(name.clone()).or_insert_with(|| Game {
            live: Live::new(pack, pack.assumed_guards()),
            last_line: number,
            now: time.unwrap_or_default(),
            clock: None,
            has_been_late: false,
        });
        // A change of state, or the end, may leave its time out.
        if (time.is_some() || !timed)
            && let earlier = *game.clock.get_or_insert(clock)
            && earlier != clock
        {
            let error = Diagnostic::error(format!("this line has {clock}, but its session began with {earlier}"));
            self.console.report(&error.at(place()).hint("write all of a session's times in one way, or give none"));
            return Ok(());
        }
        self.by_age.remove(&std::mem::replace(&mut game.last_line, number));
        self.by_age.insert(number, (name.clone(), Instant::now()));
        if time.is_some_and(|time| time < game.now) && !std::mem::replace(&mut game.has_been_late, true) {
            let warning =
                Diagnostic::warning("this line is earlier than the one before, so it is taken as happening now");
            self.console.report(&warning.at(place()).hint("this is said once for each session"));
        }
        game.now =
            time.map_or(game.now + Time::from_micros(if timed { 0 } else { 1_000_000 }), |time| time.max(game.now));
        match content {
            Content::Event(mut event) => {
                event.time = game.now;
                game.live.observe(event);
            }
            Content::Change(object, attributes) => {
                attributes.into_iter().for_each(|(name, value)| game.live.change(game.now, &object, &name, value));
            }
            Content::Tick => game.live.advance(game.now),
            Content::End => {
                game.live.advance(game.now);
                return self.end(&name, "asked");
            }
        }
        Output::print(game.report(&name, self.flags.only_final))?;
        let flags = self.flags;
        self.end_while("idle", |idle, _| idle >= flags.idle)?;
        self.end_while("too_many", |_, open| open > flags.max_sessions.get())
    }

    /// Ends sessions, the idlest first, while `is_due` holds of how long that has been idle and how many are open.
    fn end_while(&mut self, reason: &str, is_due: impl Fn(Duration, usize) -> bool) -> Result {
        while let Some((name, _)) = self.idlest().filter(|&(_, idle)| is_due(idle, self.games.len())) {
            self.end(&name, reason)?;
        }
        Ok(())
    }

    fn end(&mut self, name: &str, reason: &str) -> Result {
        let Some(mut game) = self.games.remove(name) else { return Ok(()) };
        self.by_age.remove(&game.last_line);
        game.live.end();
        let last = json!({ "session": name, "update": "session_ended", "final": true, "reason": reason });
        Output::print(format!("{}{last}\n", game.report(name, self.flags.only_final)))
    }
}

impl Game {
    fn report(&mut self, session: &str, only_final: bool) -> String {
        let updates = if only_final { self.live.final_updates() } else { self.live.updates() };
        self.live.forget();
        updates.iter().map(|update| format!("{}\n", to_json(update, session, self.now))).collect()
    }
}

fn to_json(update: &Update, session: &str, now: Time) -> Value {
    let mut object = json!({
        "session": session,
        "time": now.seconds(),
        "update": update.change.word(),
        "final": update.is_final,
        "id": update.id,
        "task": update.task.as_str(),
    });
    let lists = [
        ("arguments", update.arguments.iter().map(|value| json!(value.as_ref().map(Name::as_str))).collect()),
        ("events", json!(update.events)),
        ("children", json!(update.children)),
        ("expects", update.expects.iter().map(ToString::to_string).collect::<Value>()),
    ];
    lists.into_iter().filter(|(_, list)| *list != json!([])).for_each(|(key, list)| object[key] = list);
    update.reason.into_iter().for_each(|reason| object["reason"] = reason.word().into());
    object
}
