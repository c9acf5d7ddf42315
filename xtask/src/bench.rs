//! `cargo xtask bench`: measures speed and memory beside the peers, and rewrites the tables of docs/performance.md.

use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use behaviorc_events::{Event, Name, Session, Time, field};
use behaviorc_lexer::Log;
use behaviorc_pack::{Disk, Live, Pack};
use behaviorc_recognizer::{Engine, Recognizer};

use crate::corpus::{save, write_table};
use crate::tables::{header, publish, row};
use crate::{output, release_binary, root};

/// How many times each rate is measured.
const ROUNDS: usize = 5;

/// Rebuild the tables of docs/performance.md; needs Linux, and python3 with eql and python-crfsuite
#[derive(clap::Args)]
pub(crate) struct Bench {
    /// The folder of corpora
    corpora: PathBuf,
    /// The folder of yardstick scripts [default: tools, beside the corpora]
    #[arg(long, value_name = "DIR")]
    tools: Option<PathBuf>,
    /// Leave the table of a live game as it is, which saves minutes
    #[arg(long)]
    only_rates: bool,
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        let corpora = self.corpora.canonicalize().context("there is no such folder of corpora")?;
        let tools = self.tools.unwrap_or_else(|| corpora.with_file_name("tools"));
        let kitchen = root().join("grammars/overcooked");
        let (pack, games) = (load(&kitchen)?, sessions(&corpora.join("overcooked.csv"))?);
        let setup =
            Setup { corpora, tools, binary: release_binary()?, scratch: tempfile::tempdir()?, kitchen, pack, games };
        // First, while the process has freed no memory that could hide what these take.
        if !self.only_rates {
            publish("performance.md", "live", &setup.live()?)?;
        }
        let (peers, scaling) = setup.rates()?;
        publish("performance.md", "peers", &peers)?;
        publish("performance.md", "scaling", &scaling)
    }
}

struct Setup {
    corpora: PathBuf,
    tools: PathBuf,
    binary: PathBuf,
    scratch: tempfile::TempDir,
    kitchen: PathBuf,
    pack: Pack,
    games: Vec<Session>,
}

impl Setup {
    fn rates(&self) -> Result<(String, String)> {
        let (homes, learned) = (self.corpora.join("two-residents.csv"), self.scratch.path().join("learned"));
        output(Command::new(&self.binary).arg("learn").arg(&homes).arg("-o").arg(&learned))?;
        let (homes, learned, crowded) = (sessions(&homes)?, load(&learned)?, self.crowded()?);
        let (greedy, events) = (self.pack.clone().with_engine(Engine::Run), count(&self.games) as f64);
        let (few, many) = (self.copies(4)?, self.copies(40)?);
        let [short, long] = [1, 10].map(|times| [joined(&self.games[0], times)]);
        // A shared machine's speed drifts, so all take turns, and each keeps its best.
        let mut best = [0.0_f64; 11];
        for _ in 0..ROUNDS {
            let whole = |log, copies: f64, threads| {
                Ok::<_, anyhow::Error>(copies * events / self.process(&self.kitchen, log, threads)?.0)
            };
            let rates = [
                self.peer("eql")?,
                rate(&self.pack, &self.games),
                rate(&crowded, &self.games),
                rate(&greedy, &self.games),
                rate(&self.pack, &short),
                rate(&self.pack, &long),
                whole(&few, 4.0, 1)?,
                whole(&many, 40.0, 1)?,
                whole(&many, 40.0, 2)?,
                self.peer("crf")?,
                rate(&learned, &homes),
            ];
            best = std::array::from_fn(|job| best[job].max(rates[job]));
        }
        let [eql, search, crowded, greedy, short, long, small, one, two, crf, weighted] = best;
        let [small_peak, peak] = [self.process(&self.kitchen, &few, 1)?.1, self.process(&self.kitchen, &many, 1)?.1];
        let mut peers = header(&["job", "peer", "events a second", "the peer's", "ratio"]);
        for (job, peer, own, theirs) in [
            ("Overcooked, `search`, in memory", "EQL", search, eql),
            ("Overcooked, `run`, in memory", "EQL", greedy, eql),
            ("40 copies, CSV to CSV, the whole process", "EQL", one, eql),
            ("two-residents, a learned pack, in memory", "CRFsuite", weighted, crf),
        ] {
            row(
                &mut peers,
                &[job, peer],
                &[format!("{own:.0}"), format!("{theirs:.0}"), format!("{:.2}", own / theirs)],
            );
        }

        let table = write_table(1, 9_890, &self.scratch.path().join("restaurant.csv"))?;
        let (seconds, megabytes) = self.process(&root().join("grammars/restaurant"), &table, 2)?;
        let mut scaling = header(&["change", "effect"]);
        for (change, effect) in [
            ("two threads, on the 40 copies", format!("{:.2} times the rate", two / one)),
            (
                "ten times the events, in ten times the sessions",
                format!("{:.1} times the time; a peak of {small_peak:.0} MB becomes {peak:.0} MB", 10.0 * small / one),
            ),
            ("one game ten times over, in one session", format!("{:.1} times the time", 10.0 * short / long)),
            ("ten times the rules, on other verbs", format!("{:.2} times the time", search / crowded)),
            (
                "9,890 simulated restaurant games, two threads",
                format!("{seconds:.0} s, with a peak of {megabytes:.0} MB"),
            ),
        ] {
            row(&mut scaling, &[change], &[effect]);
        }
        Ok((peers, scaling))
    }

    fn live(&self) -> Result<String> {
        let mut table = header(&["measure", "value"]);
        for (stream, drops) in [("tasks that finish", true), ("tasks that never do", false)] {
            let [early, late] = self.endless(drops)?;
            let growth = format!("{:.1} MB from the first million on", late - early);
            row(&mut table, &[&format!("growth over 10 million events in one session, of {stream}")], &[growth]);
        }
        let follow = |events: &[Event]| {
            let mut live = Live::new(&self.pack, Vec::new());
            events.iter().for_each(|event| live.observe(event.clone()));
            live
        };
        let before = megabytes("self", "VmRSS").context("this system has no /proc")?;
        let halfway = self.games.iter().cycle().map(|game| follow(&game.events[..game.events.len() / 2]));
        let alive: Vec<Live> = halfway.take(1000).collect();
        let each = megabytes("self", "VmRSS").unwrap_or(before) - before;
        row(&mut table, &["memory for each of 1,000 recognizers, halfway through a game"], &[format!("{each:.0} kB")]);
        let saved = alive.iter().map(|live| live.save().len()).sum::<usize>() / alive.len();
        row(&mut table, &["a saved one"], &[format!("{} kB", saved / 1000)]);
        let (mut observing, mut updating) = (Vec::new(), Vec::new());
        for (game, number) in self.games.iter().zip(0..) {
            let mut live = follow(&[]);
            for event in &game.events {
                observing.push(timed(|| live.observe(event.clone())));
                updating.extend((number % 10 == 0).then(|| timed(|| live.updates())));
            }
        }
        for (call, mut times) in [("`observe`", observing), ("`updates`", updating)] {
            times.sort_by(f64::total_cmp);
            let [median, high, worst] =
                [500, 900, 999].map(|thousandths| 1e6 * times[times.len() * thousandths / 1000]);
            let name = format!("{call}: median, 90th and 99.9th percentile");
            row(&mut table, &[&name], &[format!("{median:.1}, {high:.0} and {worst:.0} µs")]);
        }
        Ok(table)
    }

    /// This process's memory after one and after ten million events. One in ten starts a task, each with a new object.
    fn endless(&self, drops: bool) -> Result<[f64; 2]> {
        let folder = self.scratch.path().join("endless");
        let rules = "carry : lift(object: $it) drop(object: $it) ;\nshift : carry+ rest() ;";
        for (file, text) in [("rules.bhv", rules), ("pack.toml", "[search]\nmax_open = 16")] {
            save(&folder.join(file), |file| Ok(file.write_all(text.as_bytes())?))?;
        }
        let (mut live, mut sizes) = (Live::new(&load(&folder)?, Vec::new()), Vec::new());
        let verbs = ["lift", if drops { "drop" } else { "walk" }]
            .into_iter()
            .chain(["walk"; 8])
            .map(Name::new)
            .collect::<Vec<_>>();
        for round in 1..=1_000_000 {
            let object = [(field::OBJECT.clone(), Name::new(&format!("crate#{round}")))];
            let mut event = Event::new(Time::from_micros(round), verbs[0].clone(), object);
            for verb in &verbs {
                event.action.clone_from(verb);
                live.observe(event.clone());
            }
            live.final_updates();
            live.forget();
            sizes.extend([100_000, 1_000_000].contains(&round).then(|| megabytes("self", "VmRSS")).flatten());
        }
        sizes.try_into().map_err(|_| anyhow!("this system has no /proc"))
    }

    fn peer(&self, name: &str) -> Result<f64> {
        Ok(output(Command::new("python3").arg("-B").arg(self.tools.join("peer_speed.py")).arg(name))?.trim().parse()?)
    }

    /// The Overcooked table `count` times over, each copy's sessions under new names. Its first column is `session`.
    fn copies(&self, count: usize) -> Result<PathBuf> {
        let mut reader = csv::Reader::from_path(self.corpora.join("overcooked.csv"))?;
        let (names, rows) = (reader.headers()?.clone(), reader.records().collect::<Result<Vec<_>, _>>()?);
        save(&self.scratch.path().join(format!("{count}.csv")), |file| {
            let mut writer = csv::Writer::from_writer(file);
            writer.write_record(&names)?;
            for (copy, cells) in (0..count).flat_map(|copy| rows.iter().map(move |cells| (copy, cells))) {
                writer.write_record([&*format!("{}-{copy}", &cells[0])].into_iter().chain(cells.iter().skip(1)))?;
            }
            Ok(writer.flush()?)
        })
    }

    /// The Overcooked pack, with nine more rules for each of its own, on verbs that the games never have.
    fn crowded(&self) -> Result<Pack> {
        let rule = |number| format!("t{number} : a{number}(actor: $who) b{number}(actor: $who)+ ;\n");
        let rules: String = (0..9 * self.pack.grammar().tasks().len()).map(rule).collect();
        load(&save(&self.scratch.path().join("crowded.bhv"), |file| {
            Ok(write!(file, "use {:?};\n{rules}", self.kitchen)?)
        })?)
    }

    /// The seconds and the most megabytes that `compile` takes, from CSV to CSV.
    fn process(&self, pack: &Path, log: &Path, threads: usize) -> Result<(f64, f64)> {
        let mut compile = Command::new(&self.binary);
        compile.args(["compile", "--format", "csv", "--threads", &threads.to_string(), "-g"]).arg(pack).arg(log);
        let (start, mut process, mut peak) = (Instant::now(), compile.stdout(Stdio::null()).spawn()?, 0.0);
        while process.try_wait()?.is_none() {
            peak = megabytes(&process.id().to_string(), "VmHWM").unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(10));
        }
        ensure!(process.wait()?.success(), "{compile:?} failed");
        Ok((start.elapsed().as_secs_f64(), peak))
    }
}

fn load(path: &Path) -> Result<Pack> {
    Pack::load(&Disk, path, &mut Vec::new()).with_context(|| format!("{} does not load", path.display()))
}

fn sessions(path: &Path) -> Result<Vec<Session>> {
    Ok(Log::read("corpus.csv", &std::fs::read(path)?, &Default::default()).sessions)
}

fn count(sessions: &[Session]) -> usize {
    sessions.iter().map(|session| session.events.len()).sum()
}

/// The game, played so many times over in one session.
fn joined(game: &Session, times: usize) -> Session {
    let mut events: Vec<Event> = Vec::new();
    for _ in 0..times {
        let (start, known) = (events.last().map_or(Time::ZERO, |last| last.time), events.len());
        events.extend(game.events.iter().cloned());
        events[known..].iter_mut().for_each(|event| event.time = event.time + start);
    }
    Session { events, ..Session::default() }
}

/// Events a second, in memory, on this thread: the best of three, as the peers' is.
fn rate(pack: &Pack, sessions: &[Session]) -> f64 {
    let read =
        |session: &Session| drop(black_box(Recognizer::new(pack.model.clone(), Vec::new()).read(&session.events)));
    count(sessions) as f64 / (0..3).map(|_| timed(|| sessions.iter().for_each(read))).fold(f64::MAX, f64::min)
}

fn timed<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// One of the sizes in a process's status.
fn megabytes(process: &str, measure: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(measure))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
}
