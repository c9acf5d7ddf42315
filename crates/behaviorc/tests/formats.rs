//! What the first version of each format holds must open in every release. The fixtures are never made again.

use std::path::{Path, PathBuf};

use behaviorc::{Event, Guards, Library, Pack, Reading};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/formats/v1").join(name)
}

fn event(seconds: f64, verb: &str) -> Event {
    Event::new(seconds, verb).with("actor", "ann").with("object", "crate#1")
}

fn finished(reading: &Reading) -> Vec<(&str, &[usize])> {
    reading.tasks().filter(|task| task.is_finished()).map(|task| (task.name(), task.events())).collect()
}

#[test]
fn rules_weights_and_a_classifier_open() {
    let mut recognizer = Pack::load(fixture("pack")).unwrap().recognizer().unwrap();
    recognizer.observe(&event(1.0, "lift"));
    recognizer.observe(&event(2.0, "drop"));
    recognizer.observe(&Event::new(3.0, "say").with("actor", "bob").with("text", "thank you"));
    assert_eq!(finished(&recognizer.finish()), [("job", &[][..]), ("carry", &[0, 1]), ("thank", &[2])]);
}

#[test]
fn a_library_opens() {
    let mut advisor = Library::load(fixture("library.bhvl")).unwrap().advisor().unwrap();
    advisor.observe(&event(1.0, "lift"));
    let best = advisor.suggest("ann", 1, |_| true);
    assert_eq!((best[0].action(), best[0].get("object"), best[0].task()), ("drop", Some("crate"), Some("carry")));
}

/// Each was saved after `lift`, `drop` and `lift`, a second apart.
#[test]
fn saved_recognizers_open() {
    for (pack, saved) in [("pack", "weighted.saved"), ("pack/rules.bhv", "plain.saved")] {
        let saved = std::fs::read(fixture(saved)).unwrap();
        let mut recognizer = Pack::load(fixture(pack)).unwrap().restore(&saved, &Guards::new()).unwrap();
        recognizer.observe(&event(4.0, "drop"));
        let reading = recognizer.finish();
        let carries: Vec<_> = finished(&reading).into_iter().filter(|(task, _)| *task == "carry").collect();
        assert_eq!(carries, [("carry", &[0, 1][..]), ("carry", &[2, 3])]);
    }
}
