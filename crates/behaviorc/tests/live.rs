//! Updates, saved games, and bounded memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use behaviorc::{Change, Event, Guards, Pack, Reading, Recognizer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const RULES: &str = "
carry($what) within 9s : lift(object: $what) !trip(object: $what) drop(object: $what) unless burn(object: $what) ;
polish($what) gap 4s : rub(object: $what, time -> $last)+ ;
move_in($what) : carry($what) polish($what)? &bell()? ;
day : move_in+ sleep() ;";

fn pack(rules: &str, search: &str) -> Pack {
    let files = [("p/a.bhv", rules.to_owned()), ("p/pack.toml", format!("[search]\n{search}"))];
    let files = BTreeMap::from(files.map(|(path, text)| (PathBuf::from(path), text.into_bytes())));
    Pack::load_from(&files, "p").expect("the rules are sound")
}

fn start(pack: &Pack) -> Recognizer {
    pack.recognizer().expect("the pack has no guards")
}

fn event(seconds: f64, verb: &str, object: &str) -> Event {
    Event::new(seconds, verb).with("object", object)
}

fn news(recognizer: &mut Recognizer) -> Vec<String> {
    recognizer.updates().map(|update| format!("{update}{}", if update.is_final() { "." } else { "?" })).collect()
}

/// Each instance's task, arguments, own events and sub-tasks, by its number.
type Trees = BTreeMap<u64, (String, Vec<Option<String>>, Vec<usize>, Vec<u64>)>;

fn trees(reading: &Reading) -> Trees {
    let tree = |task: behaviorc::Task| {
        let (arguments, children) = (task.arguments().map(|value| value.map(str::to_owned)), task.children());
        let parts = (
            task.name().to_owned(),
            arguments.collect(),
            task.events().to_vec(),
            children.map(|child| child.id()).collect(),
        );
        (task.id(), parts)
    };
    reading.tasks().map(tree).collect()
}

#[test]
fn a_task_is_told_of_from_its_start_to_its_final_close() {
    let mut recognizer = start(&pack("carry : lift(object: $o) drop(object: $o) ;\nday : carry sleep() ;", ""));
    recognizer.observe(&event(1.0, "lift", "crate#1"));
    assert_eq!(news(&mut recognizer), ["carry started?"]);
    let reading = recognizer.so_far();
    let expected: Vec<_> = reading.tasks().flat_map(|task| task.expects()).collect();
    assert_eq!((expected[0].name(), expected[0].get("object")), ("drop", Some("crate#1")));
    assert_eq!(expected[0].to_string(), "drop(object: crate#1)");
    assert_eq!(news(&mut recognizer), [""; 0]);
    recognizer.observe(&event(2.0, "drop", "crate#1"));
    assert_eq!(
        news(&mut recognizer),
        ["carry advanced?", "carry finished?", "carry closed?", "day started?", "day adopted?"]
    );
    recognizer.end();
    assert_eq!(news(&mut recognizer), ["day abandoned (ended).", "carry closed."]);
}

#[test]
fn an_abandoned_task_says_why() {
    let rules = "carry within 9s : lift(object: $o) !trip() drop() unless burn(object: $o) ;\nshow : lift() wave() ;";
    for (seconds, verb, reason) in
        [(2.0, "burn", "cancelled"), (2.0, "trip", "forbidden"), (11.0, "sing", "timed_out"), (2.0, "wave", "revised")]
    {
        let mut recognizer = start(&pack(rules, ""));
        recognizer.observe(&event(1.0, "lift", "crate"));
        assert_eq!(news(&mut recognizer), ["carry started?"]);
        recognizer.observe(&event(seconds, verb, "crate"));
        assert_eq!(news(&mut recognizer)[0], format!("carry abandoned ({reason})?"));
    }
}

#[test]
fn state_changes_give_preconditions_and_effects() {
    let mut recognizer = start(&pack("serve : move(pre.on: counter, post.on: table) ;", ""));
    recognizer.set_state(0.0, "pie#1", "on", "counter");
    recognizer.observe(&event(5.0, "move", "pie#1"));
    recognizer.advance(5.1);
    assert_eq!(recognizer.so_far().tasks().count(), 0);
    recognizer.set_state(5.2, "pie#1", "on", "table");
    assert_eq!(recognizer.so_far().tasks().count(), 1);
    recognizer.observe(&event(6.0, "move", "pie#1"));
    assert_eq!(recognizer.finish().tasks().map(|task| task.events().to_vec()).collect::<Vec<_>>(), [[0]]);
}

fn happenings() -> impl Strategy<Value = Vec<Event>> {
    let verb =
        prop::sample::select(&["lift", "lift", "drop", "drop", "rub", "trip", "burn", "bell", "sleep", "sing"][..]);
    prop::collection::vec((0..3_u8, verb, 0..3_u8), 0..80).prop_map(|steps| {
        let timed = steps.into_iter().scan(0.0, |now, (wait, verb, number)| {
            *now += f64::from(wait);
            Some(event(*now, verb, &format!("crate#{number}")))
        });
        timed.collect()
    })
}

/// Follows `events` live, going through a saved game at `cut`, and checks that each task gets one last word.
fn streamed(pack: &Pack, events: &[Event], cut: usize) -> Trees {
    let (mut recognizer, mut closed, mut has_ended) = (start(pack), Trees::new(), BTreeMap::new());
    for position in 0..=events.len() {
        if position == cut {
            recognizer = pack.restore(&recognizer.save(), &Guards::new()).expect("a save opens");
        }
        match events.get(position) {
            Some(event) => recognizer.observe(event),
            None => recognizer.end(),
        }
        for update in recognizer.updates() {
            let is_last = update.is_final() && matches!(update.change(), Change::Closed | Change::Abandoned);
            assert_ne!(has_ended.insert(update.id(), is_last), Some(true), "{update} came after a final word");
            let arguments = update.arguments().map(|value| value.map(str::to_owned)).collect();
            let tree = (update.task().to_owned(), arguments, update.events().to_vec(), update.children().to_vec());
            closed.extend((is_last && update.change() == Change::Closed).then_some((update.id(), tree)));
        }
        recognizer.forget();
    }
    assert!(has_ended.values().all(|&ended| ended));
    closed
}

fn batch(pack: &Pack, events: &[Event]) -> Trees {
    let mut recognizer = start(pack);
    events.iter().for_each(|event| recognizer.observe(event));
    trees(&recognizer.finish())
}

fn learned() -> Pack {
    Pack::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/formats/v1/pack"))
        .expect("the first format opens")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(96) })]

    #[test]
    fn streaming_through_a_saved_game_gives_the_reading_of_the_whole(events in happenings(), cut in 0..80_usize, kind in 0..4_usize) {
        let pack = ["", "beam = 3\nlag = 4", "max_open = 2\nlag = 8"].get(kind).map_or_else(learned, |search| pack(RULES, search));
        prop_assert_eq!(streamed(&pack, &events, cut), batch(&pack, &events));
    }

    /// A restored recognizer does not know when it was last asked, so it works its updates out in full.
    #[test]
    fn updates_are_skipped_only_when_there_are_none(events in happenings(), kind in 0..2_usize) {
        let pack = pack(&format!("{RULES}\nwait within 5s : bell() !sleep() ;"), ["", "lag = 4"][kind]);
        let (mut running, mut restored) = (start(&pack), start(&pack));
        for (event, now) in events.iter().zip((0..).step_by(2).map(f64::from)) {
            for wait in [None, Some(0.0), Some(0.5), Some(1.5)] {
                restored = pack.restore(&restored.save(), &Guards::new()).expect("a save opens");
                for recognizer in [&mut running, &mut restored] {
                    match wait {
                        None => recognizer.observe(&event.at(now)),
                        Some(wait) => recognizer.advance(now + wait),
                    }
                }
                prop_assert_eq!(news(&mut running), news(&mut restored));
            }
        }
    }
}

/// Work with no end: things are carried and polished, and with `drops` false, lifted and never put down.
fn chores(drops: bool) -> impl FnMut(&mut Recognizer, usize) {
    let verbs = ["lift", "sing", if drops { "drop" } else { "lift" }, "rub", "rub", "bell", "sleep"];
    let events: Vec<Event> =
        (0..5).flat_map(|number| verbs.map(|verb| event(0.0, verb, &format!("crate#{number}")))).collect();
    let mut now = 0.0;
    move |recognizer, rounds| {
        for event in events.iter().cycle().take(rounds * events.len()) {
            now += 0.25;
            recognizer.observe(&event.at(now));
            recognizer.forget();
        }
    }
}

#[test]
fn once_warm_observe_allocates_nothing() {
    for pack in [pack(RULES, ""), learned()] {
        let (mut recognizer, mut work) = (start(&pack), chores(true));
        work(&mut recognizer, 200);
        assert_eq!(allocation_counter::measure(|| work(&mut recognizer, 50)).count_total, 0);
    }
}

#[test]
fn tasks_that_never_finish_are_evicted_with_notice_and_take_no_more_memory() {
    let pack = pack("carry : lift(object: $o) drop(object: $o) ;\nday : carry+ sleep() ;", "max_open = 8");
    let (mut recognizer, mut work) = (start(&pack), chores(false));
    work(&mut recognizer, 200);
    assert_eq!(allocation_counter::measure(|| work(&mut recognizer, 400)).bytes_current, 0);
    (0..100).for_each(|_| recognizer.observe(&event(0.0, "lift", "crate#1")));
    assert!(news(&mut recognizer).contains(&"carry abandoned (evicted).".to_owned()));
}
