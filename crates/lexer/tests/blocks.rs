//! A table that is read in blocks has the events, labels and diagnostics that it has when read whole.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use behaviorc_events::{Event, Key, Name, Time};
use behaviorc_lexer::blocks::{Gathered, Interest, Replay, Sizes, Step, Store};
use behaviorc_lexer::{Log, Options, Order, Table};
use proptest::prelude::*;

const FIELDS: [&str; 7] = ["on.0", "actor", "object", "text", "content", "pre.on", "post.on"];

/// Where players are known by ids, every event is played.
fn heeds(verb: &Name, options: &Options) -> bool {
    verb.as_str() != "walk" || !options.identities.is_empty()
}

/// What can be told of a file by either reader.
#[derive(Debug, Default, PartialEq)]
struct Account {
    columns: Vec<String>,
    /// Each session's name and its events.
    sessions: Vec<(String, Vec<String>)>,
    /// Each row's label and its cells. An event's label is its session, its number and its line.
    rows: Vec<String>,
    diagnostics: Vec<String>,
}

fn describe(event: &Event) -> String {
    let values = FIELDS.map(|field| event.get(Key::of(field)).map(Name::each));
    let values =
        values.map(|value| value.map(|members| members.iter().map(Name::as_str).collect::<Vec<_>>().join("+")));
    format!("{} {} {values:?}", event.time, event.action)
}

/// Only the last of a run of passed events has a time.
fn pass(count: usize, time: Time, events: &mut Vec<String>) {
    if let Some(last) = events.last_mut().filter(|last| last.starts_with("passed")) {
        "passed".clone_into(last);
    }
    events.extend(std::iter::repeat_n("passed".to_owned(), count - 1));
    events.push(format!("passed {time}"));
}

fn rows(table: &Table, labels: &[impl AsRef<str>]) -> Vec<String> {
    let row =
        |row: usize| format!("{} {:?}", labels[row].as_ref().escape_debug(), table.cells(row).collect::<Vec<_>>());
    (0..table.row_count()).map(row).collect()
}

fn whole(bytes: &[u8], options: &Options) -> Account {
    let log = Log::read("a.csv", bytes, options);
    let (mut labels, mut sessions) = (vec![String::new(); log.table.row_count()], Vec::new());
    for &row in &log.refused {
        labels[row].push('?');
    }
    for session in &log.sessions {
        let mut events = Vec::new();
        for (number, (event, &row)) in session.events.iter().zip(&session.rows).enumerate() {
            labels[row] = format!("{}/{number}/{}", session.name, log.table.line(row));
            if heeds(&event.action, options) { events.push(describe(event)) } else { pass(1, event.time, &mut events) }
        }
        sessions.push((session.name.clone(), events));
    }
    Account {
        columns: log.table.columns().iter().map(Name::to_string).collect(),
        sessions,
        rows: rows(&log.table, &labels),
        diagnostics: log.diagnostics.iter().map(|diagnostic| format!("{diagnostic:?}")).collect(),
    }
}

fn in_blocks<S: Store>(store: Arc<S>, options: &Options, sizes: Sizes) -> io::Result<Option<Account>> {
    let interest = Interest { heeds: &|verb| verb.as_str() != "walk", fields: &FIELDS.map(Key::of) };
    let Some(gathered) = Gathered::read("a.csv", store, options, &interest, sizes)? else { return Ok(None) };
    let label = |_: &mut (), session: &mut Replay, sessions: &mut Vec<_>| {
        let mut events = Vec::new();
        session.play(&mut |step| match step {
            Step::Event(event) => events.push(describe(event)),
            Step::Passed { count, time } => pass(count, time, &mut events),
        });
        for number in 0..events.len() {
            session.label(number, &format!("{}/{number}/{}", session.name(), session.line(number)));
        }
        sessions.push((session.name().to_owned(), events));
    };
    let (log, sessions) = gathered.label(|| (), label)?;
    let mut written = Vec::new();
    let render = |table: &Table, labels: &[&str]| {
        rows(table, labels).iter().flat_map(|row| [row, "\n"].concat().into_bytes()).collect::<Vec<u8>>()
    };
    log.write(render, None::<fn(&str, &[&str]) -> Vec<u8>>, |bytes| written.write_all(&bytes?))?;
    Ok(Some(Account {
        columns: log.table.columns().iter().map(Name::to_string).collect(),
        sessions: sessions.concat(),
        rows: String::from_utf8_lossy(&written).lines().map(str::to_owned).collect(),
        diagnostics: log.diagnostics.iter().map(|diagnostic| format!("{diagnostic:?}")).collect(),
    }))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).and_then(|()| packer.finish()).expect("memory can be written")
}

const HEADER: &str = "session,time,actor,action,object,object_id,text,act,on";

/// A row under [`HEADER`], which is more often sound than not.
fn row() -> impl Strategy<Value = String> {
    let one_of = |cells: &'static [&'static str]| prop::sample::select(cells).prop_map(str::to_owned);
    let odd_time = one_of(&[
        "",
        "soon",
        "23:59:00",
        "0:00:01",
        "300",
        "12/31 23:59",
        "13/01/2026",
        "02/03/2026",
        "2026-03-01T10:00Z",
        "\"1,5\"",
    ]);
    let cells = (
        one_of(&["a", "a", "b", "c", "", " b", "\"c\""]),
        prop_oneof![6 => (0..40).prop_map(|halves| (f64::from(halves) / 2.0).to_string()), 1 => odd_time],
        one_of(&["ann", "zoë", "", "=1", "'=1", "bob\u{a0}"]),
        one_of(&["lift", "lift", "walk", "walk", "chat", "", ""]),
        one_of(&["", "pie", "pie#1", "cup"]),
        one_of(&["", "", "1"]),
        one_of(&[
            "",
            "",
            "",
            "",
            "",
            "",
            "hi",
            "\"a,b\"",
            "\"a\nb\n\"",
            "\"\"\"\n\n\"",
            "\"oops",
            "\"hi\" he said",
            "5\"",
        ]),
        one_of(&["", "", "ask:beer"]),
        one_of(&["", "shelf", "floor", "floor,", "floor,extra", "[1]", "\"[1,2]\""]),
    );
    let sound = cells.prop_map(|cells| <[String; 9]>::from(cells).join(","));
    prop_oneof![12 => sound, 1 => one_of(&["", ",,,,,,,,", HEADER, "a,3,ann,lift", "\""])]
}

fn options() -> impl Strategy<Value = Options> {
    let pair = |field: &str, value: &str| vec![(field.to_owned(), value.to_owned())];
    let from =
        |field: &str, columns: &[&str]| vec![(field.to_owned(), columns.iter().map(|&name| name.into()).collect())];
    prop::sample::select(vec![
        Options::default(),
        Options { order: Order::File, tested: ["on", "on.0"].map(Name::new).into(), ..Options::default() },
        Options { columns: from("session", &["$file", "session", "on.0"]), ..Options::default() },
        Options { columns: from("actor", &["on.1"]), ..Options::default() },
        Options { identities: vec![(Name::new("actor"), Name::new("on"))], ..Options::default() },
        Options::default(),
        Options { columns: from("actor", &["on"]), speech: vec!["chat".to_owned()], ..Options::default() },
        Options { constants: pair("content", "tea"), time: "ms".parse().ok(), ..Options::default() },
        Options { columns: from("time", &["nowhere"]), ..Options::default() },
        Options { columns: from("time", &["act"]), ..Options::default() },
        Options { time: "%H:%M:%S".parse().ok(), ..Options::default() },
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(3000) })]

    #[test]
    fn any_table_reads_as_it_does_whole(
        above in prop::sample::select(vec!["", "", "\u{feff}", "Monday\n\n"]),
        rows in prop::collection::vec(row(), 0..30),
        last in prop::sample::select(vec!["\n", ""]),
        separator in prop::sample::select(vec![",", ",", ";", "\t"]),
        line_end in prop::sample::select(vec!["\n", "\n", "\r\n", "\r"]),
        is_packed in prop::bool::weighted(0.1),
        options in options(),
        block in 1_usize..300,
        held in 0_usize..1500,
    ) {
        let text = format!("{above}{HEADER}\na,1,ann,lift,,,,,\n{}{last}", rows.join("\n"));
        let text = text.replace(',', separator).replace('\n', line_end);
        let bytes = if is_packed { gzip(text.as_bytes()) } else { text.into_bytes() };
        let expected = whole(&bytes, &options);
        match in_blocks(Arc::new(bytes), &options, Sizes { block, held }).unwrap() {
            Some(account) => prop_assert_eq!(account, expected),
            None => prop_assert!(options.time.is_some(), "only a format of time needs the whole of these files"),
        }
    }
}

#[test]
fn mixed_sessions_are_sorted_and_an_unheeded_action_ends_the_effects_of_the_last() {
    let text =
        "session,time,action,object,on\nb,5,lift,pie,\na,2,lift,cup,\nb,5,walk,,\nb,5,,pie,tray\nb,1,,pie,shelf\n";
    let account =
        in_blocks(Arc::new(Vec::from(text)), &Options::default(), Sizes { block: 1, held: 0 }).unwrap().unwrap();
    let lift = r#"5 lift [None, None, Some("pie"), None, None, Some("shelf"), Some("shelf")]"#;
    assert_eq!(account.sessions[0], ("b".to_owned(), vec![lift.to_owned(), "passed 5".to_owned()]));
    let labels: Vec<_> = account.rows.iter().filter_map(|row| row.split(' ').next()).collect();
    assert_eq!(labels, ["b/0/2", "a/0/3", "b/1/4", "", ""]);
}

#[test]
fn what_is_wrong_with_a_whole_file_is_left_to_the_reader_of_whole_files() {
    let sound = format!("time,action\n{}", "1,lift\n".repeat(5000));
    let packed = gzip(sound.as_bytes());
    for bytes in [
        [sound.as_bytes(), b"2,caf\xe9\n"].concat(),
        [sound.as_bytes(), b"2,\0\n"].concat(),
        format!("{sound}2,{}\n", "x".repeat(5 << 20)).into(),
        packed[..packed.len() - 4].to_vec(),
        sound.replace("action", "verb").into(),
        sound.replace("time", "ACTION").into(),
    ] {
        assert_eq!(in_blocks(Arc::new(bytes), &Options::default(), Sizes::default()).unwrap(), None);
    }
}

/// A file that someone else can write to.
#[derive(Default)]
struct Shared(Mutex<Vec<u8>>);

impl Shared {
    fn bytes(&self) -> std::sync::MutexGuard<'_, Vec<u8>> {
        self.0.lock().expect("no thread panics")
    }
}

impl Write for Shared {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Store for Shared {
    fn size(&self) -> u64 {
        self.bytes().size()
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.bytes().read_at(offset, bytes)
    }
}

#[test]
fn a_file_that_changes_between_the_passes_is_refused() {
    let (file, options) = (Arc::new(Shared(Mutex::new(Vec::from("time,action\n1,lift\n")))), Options::default());
    let interest = Interest { heeds: &|_| true, fields: &[] };
    let gathered = Gathered::read("a.csv", file.clone(), &options, &interest, Sizes::default()).unwrap().unwrap();
    let (log, _) = gathered.label(|| (), |_, session, _: &mut Vec<()>| session.skip()).unwrap();
    file.bytes()[14] = b'g';
    let written = log.write(|_, _| Vec::new(), None::<fn(&str, &[&str]) -> Vec<u8>>, |bytes| bytes.map(drop));
    assert_eq!(written.unwrap_err().to_string(), "it changed while it was being read");
}
