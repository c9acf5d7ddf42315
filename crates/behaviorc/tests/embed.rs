//! The API, as a game uses it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use behaviorc::{Event, Guards, Pack, Reading};

fn summary(reading: &Reading) -> Vec<(&str, bool, Option<&str>)> {
    reading.tasks().map(|task| (task.name(), task.is_finished(), task.parent().map(|parent| parent.name()))).collect()
}

#[test]
fn tasks_in_progress_are_seen_at_every_level_and_dropped_at_the_end() {
    let pack = Pack::from_text("wash : soak() scrub() ; dry : wipe() stack() ; chores : wash dry ;").unwrap();
    let mut recognizer = pack.recognizer().unwrap();
    ["soak", "scrub", "wipe"].into_iter().for_each(|verb| recognizer.observe(&Event::new(0.0, verb)));
    assert_eq!(
        summary(&recognizer.so_far()),
        [("chores", false, None), ("wash", true, Some("chores")), ("dry", false, None)]
    );
    assert_eq!(summary(&recognizer.clone().finish()), [("wash", true, None)]);
    recognizer.observe(&Event::new(0.0, "stack"));
    assert_eq!(
        summary(&recognizer.so_far()),
        [("chores", true, None), ("wash", true, Some("chores")), ("dry", true, Some("chores"))]
    );
}

#[test]
fn the_hosts_tick_runs_a_limit_out() {
    let mut recognizer =
        Pack::from_text("ignored within 10s : say(speech: question) !say() ;").unwrap().recognizer().unwrap();
    recognizer.observe(&Event::new(0.0, "say").with("act", "question:price"));
    recognizer.advance(10.0);
    assert_eq!(summary(&recognizer.so_far()), [("ignored", false, None)]);
    recognizer.advance(10.1);
    assert_eq!(summary(&recognizer.so_far()), [("ignored", true, None)]);
}

#[test]
fn a_guard_is_the_hosts_to_answer() {
    let pack = Pack::from_text("guard near(a, b); whisper : speak(actor: $a, target: $b) if near($a, $b) ;").unwrap();
    let unregistered = pack.recognizer().err().unwrap().to_string();
    assert!(
        unregistered.starts_with("rules.bhv:1:7: error: the host has not registered the guard `near`"),
        "{unregistered}"
    );
    let mut recognizer = pack
        .recognizer_with(&Guards::new().with("near", |seconds, who| seconds < 5.0 && who == ["ann", "bob"]))
        .unwrap();
    for (seconds, target) in [(1.0, "cat"), (2.0, "bob"), (9.0, "bob")] {
        recognizer.observe(&Event::new(seconds, "speak").with("actor", "ann").with("target", target));
    }
    assert_eq!(recognizer.finish().tasks().map(|task| task.events()).collect::<Vec<_>>(), [[1]]);
}

#[test]
fn a_mod_extends_a_pack_in_the_games_own_assets() {
    let files = [
        ("base/pay.bhv", "pay : hand(object: cash) ;"),
        ("tips/tips.bhv", "use \"../base\";"),
        ("mod/cards.bhv", "use \"../base\"; use \"../tips\"; extend pay : swipe() ;"),
    ];
    let assets: BTreeMap<PathBuf, Vec<u8>> = files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
    let mut recognizer = Pack::load_from(&assets, "mod").unwrap().recognizer().unwrap();
    recognizer.observe(&Event::new(0.0, "swipe"));
    assert_eq!(summary(&recognizer.finish()), [("pay", true, None)]);
}
