//! A saved or live game, under a pack that has changed.

use behaviorc::{Event, Guards, Pack, Reason, Recognizer};

const CARRY: &str = "carry($it) within 9s : lift(object: $it, weight > 5) drop(object: $it) ;";

fn pack(rules: &str) -> Pack {
    Pack::from_text(rules).expect("the rules are sound")
}

fn event(seconds: f64, verb: &str) -> Event {
    Event::new(seconds, verb).with("object", "crate#1").with("weight", "10")
}

/// A game in which a crate has been lifted, and the id of that `carry`.
fn lifted(rules: &str, guards: &Guards) -> (Recognizer, u64) {
    let mut recognizer = pack(rules).recognizer_with(guards).expect("each guard has an answer");
    recognizer.observe(&event(0.0, "sing"));
    recognizer.observe(&event(1.0, "lift"));
    let id = recognizer.updates().next().expect("it has started").id();
    (recognizer, id)
}

fn final_words(recognizer: &mut Recognizer) -> Vec<(u64, String)> {
    recognizer.end();
    let last = |word: &String| word.contains("closed") || word.contains("abandoned");
    let updates = recognizer.updates().filter(|update| update.is_final());
    updates.map(|update| (update.id(), update.to_string())).filter(|(_, word)| last(word)).collect()
}

#[test]
fn what_can_go_on_does_under_its_id() {
    for (patched, seconds) in [
        (format!("nap : yawn() sleep() ;\n{CARRY}"), 2.0),
        (format!("{CARRY}\nlayer songs;\nsong : hum() ;"), 2.0),
        (CARRY.replace("9s", "90s"), 50.0),
        (CARRY.replace("> 5", "> 7"), 2.0),
        (CARRY.replace("drop(", "walk()* drop("), 2.0),
        (format!("{CARRY}\nnest : open() nest? shut() ;"), 2.0),
    ] {
        let (before, id) = lifted(CARRY, &Guards::new());
        let mut recognizer = pack(&patched).restore(&before.save(), &Guards::new()).unwrap();
        recognizer.observe(&event(seconds, "drop"));
        assert_eq!(final_words(&mut recognizer), [(id, "carry closed".to_owned())], "{patched}");
    }
}

#[test]
fn what_cannot_is_abandoned_and_says_why() {
    for patched in [
        "carry($it) : drop(object: $it) lift(object: $it) ;".to_owned(),
        CARRY.replace("> 5", "> 50"),
        "nap : yawn() sleep() ;".to_owned(),
    ] {
        let (mut recognizer, id) = lifted(CARRY, &Guards::new());
        recognizer.swap_pack(&pack(&patched), &Guards::new()).unwrap();
        assert_eq!(final_words(&mut recognizer), [(id, "carry abandoned (rules_changed)".to_owned())], "{patched}");
    }
}

#[test]
fn a_save_under_lift_drop_finishes_nothing_under_drop_lift() {
    let (before, _) = lifted("carry : lift() drop() ;", &Guards::new());
    let mut recognizer = pack("carry : drop() lift() ;").restore(&before.save(), &Guards::new()).unwrap();
    recognizer.observe(&event(2.0, "lift"));
    assert_eq!(recognizer.finish().tasks().count(), 0);
}

#[test]
fn a_new_parent_adopts_what_is_under_way() {
    let (mut recognizer, id) = lifted(CARRY, &Guards::new());
    recognizer.swap_pack(&pack(&format!("day : carry sleep() ;\n{CARRY}")), &Guards::new()).unwrap();
    recognizer.observe(&event(2.0, "drop"));
    recognizer.observe(&event(3.0, "sleep"));
    let reading = recognizer.finish();
    let day = reading.tasks().find(|task| task.name() == "day").unwrap();
    assert_eq!(day.children().map(|child| child.id()).collect::<Vec<_>>(), [id]);
    assert_ne!(day.id(), id);
}

#[test]
fn a_guard_keeps_the_answer_that_it_gave_at_the_time() {
    let rules = "guard near(it);\ncarry($it) : lift(object: $it) if near($it) drop(object: $it) ;";
    let (mut recognizer, id) = lifted(rules, &Guards::new().with("near", |_, _| true));
    let patched = pack(&format!("guard dark();\nnap : sleep() if dark() ;\n{rules}"));
    recognizer.swap_pack(&patched, &Guards::new().with("near", |_, _| false).with("dark", |_, _| false)).unwrap();
    recognizer.observe(&event(2.0, "drop"));
    assert_eq!(final_words(&mut recognizer), [(id, "carry closed".to_owned())]);
}

#[test]
fn a_swap_that_fails_changes_nothing() {
    let (mut recognizer, _) = lifted(CARRY, &Guards::new());
    let before = recognizer.save();
    let error = recognizer.swap_pack(&pack("guard dark();\nnap : sleep() if dark() ;"), &Guards::new()).unwrap_err();
    assert!(error.to_string().contains("dark"), "{error}");
    assert_eq!(recognizer.save(), before);
}

#[test]
fn a_damaged_save_is_refused() {
    let (rules, saved) = (pack(CARRY), lifted(CARRY, &Guards::new()).0.save());
    for place in 0..saved.len() {
        let mut changed = saved.clone();
        changed[place] ^= 4;
        assert!(
            rules.restore(&changed, &Guards::new()).is_err() && rules.restore(&saved[..place], &Guards::new()).is_err()
        );
    }
    let newer = rules.restore(&[&saved[..8], &[9], &saved[9..]].concat(), &Guards::new());
    assert!(newer.err().unwrap().to_string().contains("version 9"));
}

#[test]
fn rules_that_only_change_places_lose_nothing() {
    let rules = [CARRY, "show($it) : lift(object: $it) wave() ;"];
    let (mut recognizer, _) = lifted(&rules.join("\n"), &Guards::new());
    recognizer.swap_pack(&pack(&[rules[1], rules[0]].join("\n")), &Guards::new()).unwrap();
    assert!(recognizer.updates().all(|update| update.reason() != Some(Reason::RulesChanged)));
}
