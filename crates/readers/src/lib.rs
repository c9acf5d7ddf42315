//! One function for each parser and decoder. Given any bytes, each must return, and what it returns must be sound.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use behaviorc_events::Name;
use behaviorc_grammar::Grammar;
use behaviorc_grammar::syntax::format;
use behaviorc_interop::wordnet::{Dictionary, Part};
use behaviorc_interop::{bracket, btcpp, planning};
use behaviorc_lexer::blocks::{Gathered, Interest, Sizes};
use behaviorc_lexer::{Editor, LineReader, Log, Options, SessionClock, Survey, decode};
use behaviorc_library::{Advisor, Library};
use behaviorc_live::Live;
use behaviorc_pack::{Pack, TestFile};
use behaviorc_recognizer::{Engine, Model, Recognizer, Settings};
use behaviorc_taxonomy::Forest;

/// Every format of log, the cutting of a file into parts and blocks, the lines of a stream, and the annotator's editor.
pub fn logs(bytes: &[u8]) {
    read_in_every_way(bytes, &Options::default());
}

/// The same under a mapping or `[[lines]]`, and compiled. The bytes are a `pack.toml`, a line `---`, and the log.
pub fn mappings(bytes: &[u8]) {
    const RULES: &str = "snipe($t) : spot(targets: $t, data.level > 1) hit(actor: $a, target: $t, pre.pos.0: _) ;
        volley : snipe($t) _(data.hits.name: !$t)+ ;";
    let cut = bytes.windows(5).position(|window| window == b"\n---\n").unwrap_or(bytes.len());
    let (manifest, log) = (&bytes[..cut], bytes.get(cut + 5..).unwrap_or_default());
    let files = BTreeMap::from([("p/a.bhv".into(), RULES.into()), ("p/pack.toml".into(), manifest.to_vec())]);
    let Some(pack) = Pack::load(&files, Path::new("p"), &mut Vec::new()) else { return };
    for log in read_in_every_way(log, &pack.options) {
        for session in log.sessions {
            Recognizer::new(pack.model.clone(), Vec::new()).read(&session.events);
        }
    }
}

fn read_in_every_way(bytes: &[u8], options: &Options) -> Vec<Log> {
    let mut logs = Vec::new();
    for file in ["a.log", "a.csv", "a.jsonl", "a.xes", "a.plan"] {
        let log = Log::read(file, bytes, options);
        let events: usize = log.sessions.iter().map(|session| session.events.len()).sum();
        assert!(events + log.refused.len() <= log.table.row_count());
        let survey = Survey::new(file, bytes, (0, bytes), 16, options).ok().flatten();
        for part in survey.and_then(Survey::parts).into_iter().flatten() {
            let own = &bytes[part.bytes.start as usize..part.bytes.end as usize];
            part.read(file, &[&part.header, own].concat(), options);
        }
        edit(bytes, &log, options);
        logs.push(log);
    }
    in_blocks(bytes, options);
    let (mut stream, mut clock) = (LineReader::new("a", options), None);
    for (line, number) in String::from_utf8_lossy(bytes).lines().zip(1..) {
        if let Some(entry) = stream.read(line, number, &mut Vec::new()) {
            clock.get_or_insert_with(|| SessionClock::new(&entry, options.order)).take(&entry);
        }
    }
    stream.finish();
    logs
}

/// Labels every event of `log`, which was read from `bytes`.
fn edit(bytes: &[u8], log: &Log, options: &Options) {
    let Ok(editor) = Editor::new(bytes, &log.table, options) else { return };
    let labels = |&row: &usize| (row, vec![("act", "ask:\"why\"".to_owned()), ("task", format!("a, b#{row}"))]);
    let cells = log.sessions.iter().flat_map(|session| &session.rows).map(labels).collect();
    if let Ok(edited) = editor.with(&cells) {
        Log::read(log.table.file(), &edited, options);
    }
}

/// A table that is read in blocks has the diagnostics that it has when read whole.
fn in_blocks(bytes: &[u8], options: &Options) {
    let (interest, sizes) = (Interest { heeds: &|_| true, fields: &[] }, Sizes { block: 16, held: 256 });
    let Ok(Some(gathered)) = Gathered::read("a.csv", Arc::new(bytes.to_vec()), options, &interest, sizes) else {
        return;
    };
    let labelled = gathered.label(|| (), |(), session, _: &mut Vec<()>| session.skip());
    assert_eq!(labelled.ok().map(|(log, _)| log.diagnostics), Some(Log::read("a.csv", bytes, options).diagnostics));
}

/// The rule language, its lints and its formatter. What follows a line `---` is a log, for both engines to read.
pub fn rules(bytes: &[u8]) {
    let Some(text) = decode("a.bhv", bytes, &mut Vec::new()) else { return };
    let (text, log) = text.split_once("\n---\n").unwrap_or((&text, ""));
    let grammar = Grammar::from_text(text).ok().map(Arc::new);
    if let Ok(tidy) = format("a.bhv", text) {
        assert_eq!(format("a.bhv", &tidy).ok().as_ref(), Some(&tidy));
        assert_eq!(Grammar::from_text(&tidy).is_ok(), grammar.is_some());
    }
    let Some(grammar) = grammar else { return };
    grammar.lints();
    for session in Log::read("a.log", log.as_bytes(), &Options::default()).sessions {
        for (engine, lag) in [(Engine::Search, 64), (Engine::Search, 4), (Engine::Run, 4)] {
            let settings = Settings {
                engine,
                lag,
                beam: 8,
                max_open: 8,
                max_span: 16,
                lag_seconds: None,
                explanations: 8,
                depth: 4,
                end_expires: lag % 2 == 1,
            };
            let mut recognizer = Recognizer::live(Arc::new(Model::new(grammar.clone(), settings)), Vec::new());
            for event in &session.events {
                recognizer.observe(event);
                recognizer.updates();
                recognizer.goals(event.actor().map(|actor| actor.key()));
            }
            let reading = recognizer.take_outcome().reading;
            let owned: usize = reading.instances().iter().map(|instance| instance.events.len()).sum();
            assert_eq!(owned, reading.owners(session.events.len()).iter().flatten().count());
        }
    }
}

/// An HDDL domain and its problem as a pack. What follows a line `---` is a plan, whose goals are asked for.
pub fn domains(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (text, plan) = text.split_once("\n---\n").unwrap_or((&text, ""));
    let files = [("p/a.hddl", text), ("p/pack.toml", "[search]\nmissing = 1\nexplanations = 8\ndepth = 4")];
    let files = BTreeMap::from(files.map(|(path, text)| (PathBuf::from(path), text.as_bytes().to_vec())));
    let Some(pack) = Pack::load(&files, Path::new("p"), &mut Vec::new()) else { return };
    for session in Log::read("a.plan", plan.as_bytes(), &pack.options).sessions {
        let mut recognizer = Recognizer::live(pack.model.clone(), Vec::new());
        for event in &session.events {
            recognizer.observe(event);
            recognizer.goals(None).next_steps(pack.grammar());
        }
        recognizer.take_outcome();
    }
}

/// A pack's `.test` file. One that has been updated has the same cases, which expect what they were given.
pub fn tests(bytes: &[u8]) {
    let Some(text) = decode("a.test", bytes, &mut Vec::new()) else { return };
    let Ok(file) = TestFile::parse("a.test", &text) else { return };
    for case in file.cases() {
        Log::read("a.test", file.log(case).as_bytes(), &Options::default());
    }
    let updated = file.expecting(&file.cases().iter().map(|case| (case, "tree\n".to_owned())).collect::<Vec<_>>());
    let again = TestFile::parse("a.test", &updated).expect("what was written can be read");
    assert!(again.cases().iter().map(|case| case.name).eq(file.cases().iter().map(|case| case.name)));
    assert!(again.cases().iter().all(|case| again.expected(case).trim() == "tree"));
}

/// WordNet. The bytes are a `data` file, a line `---`, and its `index`.
pub fn wordnet(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let Some((_, index)) = text.split_once("\n---\n") else { return };
    for part in [Part::Noun, Part::Verb] {
        let Some(dictionary) = Dictionary::new(part, index, bytes, index) else { continue };
        let (mut forest, mut senses) = (Forest::default(), Vec::new());
        for (word, number) in
            index.lines().filter_map(|line| line.split(' ').next()).zip(["1", "2", "0"].iter().cycle())
        {
            let name = Name::new(word);
            if let (None, Ok(sense)) = (forest.get(name.key()), dictionary.sense(word, Some(number))) {
                forest.insert(&name);
                senses.push((name, sense));
            }
        }
        dictionary.link(&senses, &mut forest);
    }
}

/// BehaviorTree.CPP, PDDL, HDDL and bracket notation, and the writers of what they read.
pub fn actions(bytes: &[u8]) {
    let (text, diagnostics) = (String::from_utf8_lossy(bytes), &mut Vec::new());
    let trees = btcpp::read("a.xml", &text, &mut |_, _| Err("there are no files".to_owned()), diagnostics);
    for abilities in
        [trees, planning::read("a.pddl", &text, diagnostics), bracket::read("a.bracket", &text, diagnostics)]
    {
        planning::write("a", &abilities, &mut Vec::new());
        btcpp::write(&abilities, &mut Vec::new());
    }
}

/// `pack.toml`, weights, classifiers, saved recognizers and libraries. Weights and classifiers are also given a right
/// checksum, so that what lies behind it is reached.
pub fn stored(bytes: &[u8]) {
    let sealed = resealed(bytes);
    for (file, contents) in [("pack.toml", bytes), ("weights.bin", &sealed), ("acts.bin", &sealed), ("unread", bytes)] {
        let rules = (PathBuf::from("p/a.bhv"), b"carry : lift() say() ;\njob : carry+ ;".to_vec());
        let files = BTreeMap::from([rules, (Path::new("p").join(file), contents.to_vec())]);
        if let Some(pack) = Pack::load(&files, Path::new("p"), &mut Vec::new()) {
            let mut live =
                Live::restore(pack.setup(), Vec::new(), bytes).unwrap_or_else(|_| Live::new(pack.setup(), Vec::new()));
            let log = Log::read("a.log", b"1 ann lift crate\n2 ann say \"thank you\"", &pack.options);
            log.sessions.into_iter().flat_map(|session| session.events).for_each(|event| _ = live.observe(event));
            live.updates();
        }
    }
    _ = Library::open(Cursor::new(bytes)).and_then(|mut library| Advisor::new(&mut library));
}

/// The inside of a saved recognizer. The first byte chooses a point in a game at which to save, and each three after
/// it are a place in that save and a byte to put there. It is opened with its own pack, and with a patched one.
pub fn saves(bytes: &[u8]) {
    let rules = "carry($it) within 9s : lift(object: $it) !trip(object: $it) drop(object: $it) ;
        polish($it) : rub(object: $it)+ ;
        answer : &drop() rub() lift() ;
        move_in($it) : carry($it) polish($it)? ;
        day : move_in+ sleep() ;";
    let patched = format!(
        "nap missing 1 : trip() sleep() ;\n{}",
        rules.replace("answer", "reply").replace("polish($it)?", "rub()")
    );
    let [pack, patched] = [rules, &patched].map(|rules| {
        let files = [("p/a.bhv", rules), ("p/pack.toml", "[search]\nexplanations = 4")];
        let files = BTreeMap::from(files.map(|(path, text)| (PathBuf::from(path), text.as_bytes().to_vec())));
        Pack::load(&files, Path::new("p"), &mut Vec::new()).expect("the rules are sound")
    });
    let Some((&length, changes)) = bytes.split_first() else { return };
    let mut live = Live::new(pack.setup(), Vec::new());
    if length % 4 == 1 {
        live.recognizer_mut().follow_goals();
    }
    play(&mut live, 0..usize::from(length));
    let mut saved = live.save();
    for change in changes.chunks_exact(3) {
        let place = usize::from(u16::from_le_bytes([change[0], change[1]])) % saved.len();
        saved[place] = change[2];
    }
    go_on_from(&pack, &saved);
    go_on_from(&patched, &saved);
}

/// Gives `saved` a right checksum. If it then opens, the game goes on to its end.
pub fn go_on_from(pack: &Pack, saved: &[u8]) {
    let Ok(mut live) = Live::restore(pack.setup(), Vec::new(), &resealed(saved)) else { return };
    play(&mut live, 256..280);
    live.save();
    live.end();
    live.updates();
}

/// Plays one event at each of these seconds, and asks for updates after some of them.
fn play(live: &mut Live, seconds: Range<usize>) {
    let verbs = ["lift", "rub", "drop", "lift", "rub", "drop", "trip", "rub", "lift", "drop", "sleep"];
    let lines =
        seconds.map(|second| format!("{second} ann {} crate#{}\n", verbs[second % verbs.len()], second / 4 % 3));
    let log = Log::read("a.log", lines.collect::<String>().as_bytes(), &Options::default());
    for event in log.sessions.into_iter().flat_map(|session| session.events) {
        if live.observe(event).is_multiple_of(3) {
            live.updates();
        }
    }
}

/// The file with the checksum that its other bytes should have.
fn resealed(bytes: &[u8]) -> Vec<u8> {
    let body = &bytes[..bytes.len().saturating_sub(8)];
    [body, &xxhash_rust::xxh3::xxh3_64(body).to_le_bytes()].concat()
}
