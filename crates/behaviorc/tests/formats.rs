//! What the first version of each format holds must open in every release. The fixtures are never made again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use behaviorc::{Advisor, Change, Event, Guards, Library, Pack, Reading, Recognizer};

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

/// Its weights read each actor apart, have bands for `size`, and name a haul again by the order of its loads.
#[test]
fn weights_of_version_2_open() {
    let mut recognizer = Pack::load(fixture("../v2/pack")).unwrap().recognizer().unwrap();
    let loads = |first, last| [&["box"; 6][..], &[first], &["box"; 6], &[last]].concat();
    for (step, (ann, bob)) in loads("gem", "ore").into_iter().zip(loads("ore", "gem")).enumerate() {
        for (actor, load) in [("ann", ann), ("bob", bob)] {
            recognizer
                .observe(&Event::new(step as f64, "load").with("actor", actor).with("object", load).with("size", "7"));
        }
    }
    let reading = recognizer.finish();
    let found: Vec<_> = finished(&reading).into_iter().map(|(task, events)| (task, events[0], events.len())).collect();
    assert_eq!(found, [("rich", 0, 14), ("poor", 1, 14)]);
}

#[test]
fn a_library_of_version_2_opens() {
    let mut advisor = Library::load(fixture("../v2/library.bhvl")).unwrap().advisor().unwrap();
    advisor.observe(&event(1.0, "lift"));
    let best = advisor.suggest("ann", 1, |_| true)[0];
    assert_eq!((best.action(), best.live("object"), best.goal()), ("drop", Some("crate#1"), Some("carry")));
}

/// It was saved after `lift`.
#[test]
fn a_saved_advisor_opens() {
    let library = Library::load(fixture("library.bhvl")).unwrap();
    let mut steady = library.advisor().unwrap();
    let at_start = steady.suggest("ann", 1, |_| true)[0].action().to_owned();
    steady.observe(&event(1.0, "lift"));
    let ranked = |advisor: &Advisor| -> Vec<(String, f32)> {
        advisor.suggest("ann", 3, |_| true).iter().map(|next| (next.action().to_owned(), next.score())).collect()
    };
    assert_ne!(ranked(&steady)[0].0, at_start);
    for saved in [std::fs::read(fixture("advisor.saved")).unwrap(), steady.save()] {
        assert_eq!(ranked(&library.restore(&saved, &Guards::new()).unwrap()), ranked(&steady));
        assert!(library.restore(&saved[..saved.len() - 1], &Guards::new()).is_err());
    }
}

/// It was saved with `v1/pack/rules.bhv`, while following goals, after the same events as those of version 1.
#[test]
fn a_recognizer_of_version_2_opens_with_its_own_pack_and_with_another() {
    let rules = std::fs::read_to_string(fixture("pack/rules.bhv")).unwrap();
    let saved = std::fs::read(fixture("../v2/plain.saved")).unwrap();
    for rules in [format!("nap : sleep() ;\n{rules}"), rules] {
        let mut recognizer = Pack::from_text(&rules).unwrap().restore(&saved, &Guards::new()).unwrap();
        assert_eq!(recognizer.goals_for("ann").next_steps().next().unwrap().action(), "drop");
        recognizer.observe(&event(4.0, "drop"));
        let reading = recognizer.finish();
        let carries: Vec<_> = finished(&reading).into_iter().filter(|(task, _)| *task == "carry").collect();
        assert_eq!(carries, [("carry", &[0, 1][..]), ("carry", &[2, 3])]);
    }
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

/// Each `.txt` in `saved` goes with a recognizer that version 1 saved. `saved/README.md` has the notation.
#[test]
fn saved_recognizers_go_on_as_they_would_have() {
    let mut paths: Vec<_> = std::fs::read_dir(fixture("saved")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    assert!(!paths.is_empty());
    let mut failed = Vec::new();
    for path in paths {
        let case = std::fs::read_to_string(&path).unwrap();
        for host in [Host::AsksAtEachStep, Host::AsksAtTheEnd, Host::SavesAgain] {
            // One case's panic must not hide how the others fare.
            if std::panic::catch_unwind(|| go_on(&case, host)).is_err() {
                failed.push(format!("{}, with a host that {host:?}", path.file_name().unwrap().display()));
            }
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

/// How the host treats a restored recognizer. None of this may change the result.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Host {
    AsksAtEachStep,
    AsksAtTheEnd,
    SavesAgain,
}

fn go_on(case: &str, host: Host) {
    let pack = Pack::load(fixture("saved").join(setting(case, "pack"))).expect("the pack loads");
    let saved = std::fs::read(fixture("saved").join(setting(case, "saved"))).expect("the save is there");
    let mut recognizer = pack.restore(&saved, &guards()).expect("the save opens");
    if host == Host::SavesAgain {
        recognizer = pack.restore(&recognizer.save(), &guards()).expect("the new save opens");
    }
    let mut updates = Vec::new();
    for line in section(case, "after") {
        play(&mut recognizer, line);
        if host == Host::AsksAtEachStep {
            updates.extend(recognizer.updates());
        }
    }
    recognizer.end();
    updates.extend(recognizer.updates());
    let reading = recognizer.finish();
    assert_eq!(spell(&reading), section(case, "reading"));
    assert_eq!(reading.evictions().to_string(), setting(case, "evictions"));

    // Every id that the host has heard of, with the final words that it has had.
    let mut final_words: BTreeMap<u64, Vec<Change>> = BTreeMap::new();
    for (key, words) in [("open", &[][..]), ("closed", &[Change::Closed]), ("abandoned", &[Change::Abandoned])] {
        for id in setting(case, key).split_whitespace() {
            final_words.insert(id.parse().expect("an id is a number"), words.to_vec());
        }
    }
    for update in &updates {
        let words = final_words.entry(update.id()).or_default();
        assert!(words.is_empty(), "`{update}` came after the final word on {}", update.id());
        if update.is_final() && matches!(update.change(), Change::Closed | Change::Abandoned) {
            words.push(update.change());
        }
    }
    for task in reading.tasks() {
        assert_eq!(final_words.remove(&task.id()), Some(vec![Change::Closed]), "{} is in the reading", task.id());
    }
    for (id, words) in final_words {
        let was_forgotten = setting(case, "closed").split_whitespace().any(|closed| closed == id.to_string());
        assert!(was_forgotten || words == [Change::Abandoned], "{id} is not in the reading, and had {words:?}");
    }
}

/// The answers that the host gave before each save, too.
fn guards() -> Guards {
    Guards::new().with("near", |_, values| values[1] != "tower").with("daylight", |seconds, _| seconds < 100.0)
}

/// The value in a line `key: value`.
fn setting<'a>(case: &'a str, key: &str) -> &'a str {
    let value = case.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
    value.unwrap_or_else(|| panic!("the case has no `{key}`")).trim()
}

/// The lines from `[name]` up to the next empty one.
fn section<'a>(case: &'a str, name: &str) -> Vec<&'a str> {
    let (_, rest) = case.split_once(&format!("[{name}]\n")).unwrap_or_else(|| panic!("the case has no `[{name}]`"));
    rest.lines().take_while(|line| !line.is_empty()).collect()
}

fn play(recognizer: &mut Recognizer, line: &str) {
    let (seconds, step) = line.split_once(' ').expect("a step follows its time");
    let seconds = seconds.parse().expect("a time is a number");
    if let Some((verb, fields)) = step.trim_end_matches(')').split_once('(') {
        let mut event = Event::new(seconds, verb);
        for (field, value) in fields.split(", ").filter_map(|field| field.split_once(": ")) {
            event = event.with(field, value);
        }
        return recognizer.observe(&event);
    }
    match step.split(' ').collect::<Vec<_>>()[..] {
        ["tick"] => recognizer.advance(seconds),
        ["set", object, attribute, value] => recognizer.set_state(seconds, object, attribute, value),
        _ => panic!("`{line}` is not a step"),
    }
}

/// A line for each task: its id, name and arguments, its own events, and its sub-tasks' ids.
fn spell(reading: &Reading) -> Vec<String> {
    let mut lines = Vec::new();
    for task in reading.tasks() {
        let arguments: Vec<_> = task.arguments().map(|argument| argument.unwrap_or("_")).collect();
        let children: Vec<_> = task.children().map(|child| child.id()).collect();
        let (id, name, events) = (task.id(), task.name(), task.events());
        lines.push(format!("{id} {name}({}) events {events:?} children {children:?}", arguments.join(", ")));
    }
    lines
}
