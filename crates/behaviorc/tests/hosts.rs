//! What a game with a frame budget relies on: cheap events, guards that are asked at once, and final words in good time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use behaviorc::{Change, Event, Guards, Pack, Recognizer, Symbol};

fn pack(rules: &str, search: &str) -> Pack {
    let files = [("p/a.bhv", rules.to_owned()), ("p/pack.toml", format!("[search]\n{search}"))];
    let files = BTreeMap::from(files.map(|(path, text)| (PathBuf::from(path), text.into_bytes())));
    Pack::load_from(&files, "p").expect("the rules are sound")
}

fn start(rules: &str, search: &str) -> Recognizer {
    pack(rules, search).recognizer().expect("the pack has no guards")
}

fn event(seconds: f64, verb: &str, object: &str) -> Event {
    Event::new(seconds, verb).with("object", object)
}

/// The tasks that have closed for good since the last call.
fn closed(recognizer: &mut Recognizer) -> Vec<String> {
    let closed = recognizer.final_updates().filter(|update| update.change() == Change::Closed);
    closed.map(|update| update.task().to_owned()).collect()
}

const CARRY: &str = "carry($it) within 5s : lift(object: $it) drop(object: $it, height > 1) ;";

#[test]
fn a_refilled_event_with_new_entities_and_numbers_allocates_nothing_once_warm() {
    let mut recognizer = start(CARRY, "");
    let [lift, drop, object, height, kind] = ["lift", "drop", "object", "height", "crate"].map(Symbol::new);
    let mut event = Event::new(0.0, "lift");
    let mut carry = |recognizer: &mut Recognizer, id: u32| {
        for verb in [&lift, &drop] {
            event.reset(f64::from(id), verb).set_entity(&object, &kind, u64::from(id)).set_number(&height, 1.5);
            recognizer.observe(&event);
        }
    };
    let mut work = |ids: std::ops::Range<u32>| {
        for id in ids {
            recognizer.forget();
            carry(&mut recognizer, id);
        }
    };
    work(10_000..14_000);
    assert_eq!(allocation_counter::measure(|| work(14_000..16_000)).count_total, 0);
    let reading = recognizer.finish();
    let last = reading.tasks().last().expect("the last carry is not forgotten");
    assert_eq!((last.arguments().next(), last.events()), (Some(Some("crate#15999")), &[11_998, 11_999][..]));
}

#[test]
fn observe_numbered_gives_the_number_that_readings_use() {
    let mut recognizer = start(CARRY, "");
    let events = [event(1.0, "sing", "song"), event(2.0, "lift", "jar"), event(3.0, "drop", "jar").with("height", "2")];
    let numbers = events.map(|event| recognizer.observe_numbered(&event));
    assert_eq!(numbers, [0, 1, 2]);
    assert_eq!(recognizer.finish().tasks().next().map(|task| task.events().to_vec()), Some(vec![1, 2]));
}

#[test]
fn time_alone_makes_final_what_can_no_longer_change() {
    let mut recognizer = start("polish($it) gap 4s : rub(object: $it)+ ;", "");
    recognizer.observe(&event(1.0, "rub", "jar"));
    recognizer.advance(4.0);
    assert_eq!(closed(&mut recognizer), [""; 0]);
    recognizer.advance(6.0);
    assert_eq!(closed(&mut recognizer), ["polish"]);
}

#[test]
fn a_task_that_nothing_could_better_is_final_after_lag_events_of_anyone() {
    let carry = "carry($it) : lift(object: $it) drop(object: $it) ;";
    for (others, expected) in [
        ("", &["carry"][..]),
        ("toss : lift(object: $it) throw(object: $it) ;", &["carry"]),
        ("juggle : lift(object: $it) throw(object: $it) catch(object: $it) ;", &[]),
        ("smash : drop(object: $it) kick(object: $it) kick(object: $it) ;", &[]),
    ] {
        let mut recognizer = start(&format!("{carry} {others}"), "lag = 2");
        recognizer.observe(&event(1.0, "lift", "jar"));
        recognizer.observe(&event(2.0, "drop", "jar"));
        for thing in ["pot", "pan", "cup"] {
            assert_eq!(closed(&mut recognizer), [""; 0]);
            recognizer.observe(&event(3.0, "lift", thing));
        }
        assert_eq!(closed(&mut recognizer), expected, "beside `{others}`");
    }
}

#[test]
fn a_complete_task_of_two_players_is_final_after_lag_events_with_or_without_a_save() {
    let pack = pack("trade : offer(actor: $a) ask(actor: $b) give(actor: $a, target: $b) ;", "lag = 2");
    for is_saved in [false, true] {
        let mut recognizer = pack.recognizer().expect("the pack has no guards");
        recognizer.observe(&Event::new(1.0, "offer").with("actor", "ann"));
        if is_saved {
            recognizer = pack.restore(&recognizer.save(), &Guards::new()).expect("a save opens");
        }
        recognizer.observe(&Event::new(2.0, "ask").with("actor", "bob"));
        recognizer.observe(&Event::new(3.0, "give").with("actor", "ann").with("target", "bob"));
        (0..3).for_each(|_| recognizer.observe(&Event::new(4.0, "ask").with("actor", "cy")));
        assert_eq!(closed(&mut recognizer), ["trade"]);
    }
}

#[test]
fn a_guard_on_two_earlier_values_is_asked_about_each_pair_in_a_crowd() {
    let pack = pack("guard near(a, b); duel : hit(actor: $a, target: $b) slay() if near($a, $b) ;", "");
    let guards = Guards::new().with("near", |_, who| who == ["p0", "q0"]);
    let mut recognizer = pack.recognizer_with(&guards).expect("the guard is given");
    for number in 0..40 {
        recognizer.observe(
            &Event::new(1.0, "hit").with("actor", &format!("p{number}")).with("target", &format!("q{number}")),
        );
    }
    recognizer.observe(&Event::new(2.0, "slay"));
    assert_eq!(recognizer.finish().tasks().map(|task| task.events().to_vec()).collect::<Vec<_>>(), [[0, 40]]);
}

#[test]
fn sub_tasks_on_new_objects_do_not_wait_for_a_parent_that_never_ends() {
    let mut recognizer = start("carry : lift(object: $it) drop(object: $it) ; shift : carry+ rest() ;", "");
    for number in 0..1_000 {
        for verb in ["lift", "drop"] {
            recognizer.observe(&event(f64::from(number), verb, &format!("crate#{number}")));
        }
    }
    assert!(closed(&mut recognizer).len() > 900);
}

#[test]
fn lag_seconds_is_overrun_by_at_most_a_quarter_of_a_long_wait() {
    let rules = "carry : lift(object: $it)+ drop(object: $it) ; shift : carry+ rest() ;";
    let mut recognizer = start(rules, "lag_seconds = 10");
    for number in 0..1_000 {
        for verb in ["lift", "drop"] {
            recognizer.observe(&event(f64::from(number), verb, &format!("crate#{number}")));
        }
    }
    recognizer.observe(&Event::new(1_000.0, "rest"));
    recognizer.advance(1_000.0 + 10.0 + 250.0 + 1.0);
    assert_eq!(closed(&mut recognizer).last().map(String::as_str), Some("shift"));
}

#[test]
fn lag_seconds_makes_final_a_task_with_no_time_limit() {
    for (search, expected) in [("", &[][..]), ("lag_seconds = 10", &["carry"][..])] {
        let mut recognizer = start("carry($it) : lift(object: $it) drop(object: $it) ;", search);
        recognizer.observe(&event(1.0, "lift", "jar"));
        recognizer.observe(&event(2.0, "drop", "jar"));
        recognizer.advance(100.0);
        assert_eq!(closed(&mut recognizer), expected, "with `{search}`");
    }
}

#[test]
fn guards_are_asked_only_while_their_event_is_observed() {
    let rules = "guard near(it);\nguard light(it);\ncarry($it) : lift(object: $it) drop() if near($it) ;
        job : carry($it) if light($it) ;";
    let weights = include_bytes!("../../../fixtures/formats/v1/pack/weights.bin").to_vec();
    let learned = BTreeMap::from([("p/a.bhv".into(), rules.into()), ("p/weights.bin".into(), weights)]);
    let in_turn = |second: usize| event(second as f64, ["lift", "drop"][second % 2], &format!("crate#{}", second / 2));
    for pack in [pack(rules, "lag = 4"), Pack::load_from(&learned, "p").expect("the pack is sound")] {
        assert_eq!(carries_and_late_questions(&pack, in_turn), (20, 0));
    }

    let rules = "guard near(it);\ncarry($it) : lift(object: $it) drop(object: $it) if near($it) ;\nday : carry+ ;";
    let contending = |second: usize| event(second as f64, ["lift", "lift", "drop", "drop"][second % 4], "jar");
    assert_eq!(carries_and_late_questions(&pack(rules, "lag = 4"), contending), (20, 0));
}

fn carries_and_late_questions(pack: &Pack, event_at: impl Fn(usize) -> Event) -> (usize, usize) {
    let (observed, late) = (Arc::new(AtomicUsize::new(usize::MAX)), Arc::new(AtomicUsize::new(0)));
    let (own_observed, own_late) = (observed.clone(), late.clone());
    let answer = move |seconds: f64, _: &[&str]| {
        if own_observed.load(Ordering::Relaxed) != seconds as usize {
            own_late.fetch_add(1, Ordering::Relaxed);
        }
        true
    };
    let guards = Guards::new().with("near", answer.clone()).with("light", answer);
    let mut recognizer = pack.recognizer_with(&guards).expect("the guards are given");
    for second in 0..40 {
        observed.store(second, Ordering::Relaxed);
        recognizer.observe(&event_at(second));
        observed.store(usize::MAX, Ordering::Relaxed);
        recognizer.updates().count();
    }
    recognizer.end();
    assert_eq!(recognizer.doubts().count(), 0);
    (recognizer.finish().tasks().filter(|task| task.name() == "carry").count(), late.load(Ordering::Relaxed))
}

#[test]
fn players_who_keep_meeting_and_parting_take_no_more_memory() {
    let rules = "wave($x) within 1s : raise(actor: $x) lower(actor: $x) ;
        call($x) within 5s : shout(actor: $y){3} answer(actor: $x, target: $y) ;
        hail within 8s : wave($x) call($x) ;";
    let mut recognizer = start(rules, "lag_seconds = 2");
    let mut sizes = Vec::new();
    for round in 0..2_000 {
        let seconds = f64::from(30 * round);
        for (verb, actor) in [("shout", "y"), ("shout", "y"), ("shout", "y"), ("raise", "x"), ("lower", "x")] {
            recognizer.observe(&Event::new(seconds, verb).with("actor", actor));
        }
        recognizer.observe(&Event::new(seconds + 3.0, "answer").with("actor", "x").with("target", "y"));
        recognizer.updates().count();
        recognizer.forget();
        sizes.push(recognizer.memory());
    }
    assert_eq!(sizes[1_999], sizes[99]);
}

#[test]
fn a_key_with_too_many_open_attempts_is_reported_and_its_memory_is_bounded() {
    let mut recognizer = start("carry($it) : lift(object: $it) drop(object: $it) ;", "max_open = 50");
    let mut sizes = Vec::new();
    for _ in 0..3 {
        recognizer.forget();
        (0..2_000).for_each(|_| recognizer.observe(&event(1.0, "lift", "jar")));
        sizes.push(recognizer.memory());
    }
    assert!(recognizer.doubts().any(|doubt| doubt.setting() == Some("max_open")));
    assert!(sizes[0] > start(CARRY, "").memory() && sizes[2] < 2 * sizes[0], "{sizes:?}");
}
