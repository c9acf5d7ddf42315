//! Learning on small games, each made to show one thing: crowds, late evidence, boundaries, and a pack that is given.

use std::collections::BTreeSet;
use std::sync::Arc;

use behaviorc_events::Session;
use behaviorc_grammar::Grammar;
use behaviorc_learn::evaluation::Comparison;
use behaviorc_learn::{Learned, Options, fit, learn};
use behaviorc_lexer::Log;
use behaviorc_recognizer::{Change, Limit, Model, Recognizer, Settings};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// One round of one player, as `action,object,target,task` cells. It is given a number that no other round has.
type Round = fn(&mut ChaCha8Rng, usize) -> Vec<String>;

/// One session, in which everyone's rounds overlap.
fn crowd(play: Round, players: usize, rounds: usize, seed: u64) -> Session {
    let (mut dice, mut rows) = (ChaCha8Rng::seed_from_u64(seed), Vec::new());
    for player in 0..players {
        let mut clock = dice.random_range(0..5_000);
        for round in 0..rounds {
            for cells in play(&mut dice, player * rounds + round) {
                clock += dice.random_range(500..3_000);
                rows.push((clock, format!("{},player#{player},{cells}\n", f64::from(clock) / 1e3)));
            }
            clock += 30_000;
        }
    }
    rows.sort();
    session(&rows.into_iter().fold("time,actor,action,object,target,task\n".to_owned(), |text, (_, row)| text + &row))
}

fn session(table: &str) -> Session {
    Log::read("game.csv", table.as_bytes(), &Default::default()).sessions.swap_remove(0)
}

fn raid(dice: &mut ChaCha8Rng, number: usize) -> Vec<String> {
    let mut steps = vec![format!("enter,,,raid#{number}")];
    for part in 0..dice.random_range(1..5) {
        let own = number * 10 + part;
        if dice.random_bool(0.6) {
            let verbs = std::iter::repeat_n("hit", dice.random_range(1..4)).chain(["slay"]);
            steps.extend(verbs.map(|verb| format!("{verb},,ghoul#{own},raid#{number}/fight#{own}")));
        } else {
            steps.extend(["open,chest", "take,gem"].map(|step| format!("{step}#{own},,raid#{number}/loot#{own}")));
        }
    }
    [steps, vec![format!("leave,,,raid#{number}")]].concat()
}

/// Both tasks have the same verbs, in any order, and only the odds of their objects differ. No rule tells them apart.
fn chore(dice: &mut ChaCha8Rng, number: usize) -> Vec<String> {
    let (task, usual, other) = if dice.random_bool(0.5) { ("cook", "pot", "mop") } else { ("clean", "mop", "pot") };
    let step = |_| {
        let verb = ["take", "use", "drop"][dice.random_range(0..3)];
        format!("{verb},{},,{task}#{number}", if dice.random_bool(0.85) { usual } else { other })
    };
    (0..7).map(step).collect()
}

/// Which of two buildings came first names the opening, and many steps come between them.
fn opening(dice: &mut ChaCha8Rng, number: usize) -> Vec<String> {
    let (task, order) = if dice.random_bool(0.5) { ("rush", ["camp", "mine"]) } else { ("boom", ["mine", "camp"]) };
    let mut objects = Vec::new();
    for building in order {
        objects.extend((0..dice.random_range(10..14)).map(|_| ["hut", "wall", "farm"][dice.random_range(0..3)]));
        objects.push(building);
    }
    objects.into_iter().map(|object| format!("build,{object},,{task}#{number}")).collect()
}

fn rules(text: &str) -> Model {
    Model::new(Arc::new(Grammar::from_text(text).expect("the rules load")), Settings::default())
}

fn model(learned: &Learned) -> Arc<Model> {
    Arc::new(rules(learned.rules.as_ref().expect("there are rules")).with_weights(learned.weights.clone()))
}

fn learned_from(session: &Session) -> Learned {
    learn(&[session], &Options::default()).expect("it has labels")
}

fn f1(model: &Arc<Model>, session: &Session, level: usize) -> f64 {
    let reading = Recognizer::new(model.clone(), Vec::new()).read(&session.events).reading;
    let mut comparison = Comparison::default();
    comparison.add(&session.labels, &reading.labels(session.events.len()), level);
    comparison.instances().f1().unwrap_or(0.0)
}

#[test]
fn regular_play_gives_the_rules_that_a_person_would_write_for_any_crowd() {
    let learned = learned_from(&crowd(raid, 5, 30, 1));
    let text = learned.rules.as_deref().unwrap();
    for rule in [
        "fight($who, $target) gap 10s",
        ": hit(actor: $who, target: $target)+ slay(actor: $who, target: $target)\n",
        ": enter(actor: $who) (",
    ] {
        assert!(text.contains(rule), "{rule} is not in {text}");
    }
    let (model, test) = (model(&learned), crowd(raid, 200, 2, 2));
    assert!(model.weights().is_none());
    assert_eq!([1, 2].map(|level| f1(&model, &test, level)), [1.0, 1.0]);
}

#[test]
fn a_few_events_with_no_actor_leave_the_rules_tied_to_it() {
    let mut train = crowd(raid, 30, 5, 1);
    for event in train.events.iter_mut().step_by(100) {
        event.fields_mut().retain(|(field, _)| field.as_str() != "actor");
    }
    let learned = learned_from(&train);
    assert!(learned.warnings.iter().any(|warning| warning.message.contains("with none")), "{:?}", learned.warnings);
    assert!(f1(&model(&learned), &crowd(raid, 100, 2, 2), 2) > 0.95);
}

#[test]
fn a_task_that_changes_hands_binds_its_variable_anew() {
    let mut table = "actor,action,target,task\n".to_owned();
    for number in 0..40 {
        let [from, to] = [number % 5, (number + 2) % 5];
        table +=
            &format!("p{from},lift,,relay#{number}\np{from},give,p{to},relay#{number}\np{to},score,,relay#{number}\n");
    }
    let text = learned_from(&session(&table)).rules.unwrap();
    assert!(text.contains("lift(actor: $who) give(actor: $who, target -> $who) score(actor: $who)"), "{text}");
    assert!(!text.contains("gap"), "a log with no times shows no limit: {text}");
}

#[test]
fn weights_read_each_player_of_a_crowd_apart() {
    let learned = learned_from(&crowd(chore, 3, 40, 1));
    let (model, test) = (model(&learned), crowd(chore, 60, 3, 2));
    assert_eq!(model.weights().unwrap().schema.binding.as_ref().unwrap().as_str(), "actor");
    assert!(f1(&model, &test, 1) > 0.95, "{}", f1(&model, &test, 1));

    let mut cramped =
        Recognizer::new(Arc::new(model.with_settings(Settings { max_open: 8, ..Settings::default() })), vec![]);
    assert!(cramped.read(&test.events).caveats.doubts.iter().any(|doubt| doubt.limit == Limit::MaxOpen));

    let loosened = rules(&(learned.rules.unwrap() + "duet : sing() sing() ;")).with_weights(learned.weights);
    assert!(loosened.weights().unwrap().schema.binding.is_none());
}

#[test]
fn a_live_crowd_tells_of_each_task_once_whenever_it_is_saved() {
    let (model, test) = (model(&learned_from(&crowd(chore, 3, 40, 1))), crowd(chore, 6, 3, 2));
    let whole = Recognizer::new(model.clone(), Vec::new()).read(&test.events).reading;
    let (mut steady, mut saved) =
        (Recognizer::live(model.clone(), Vec::new()), Recognizer::live(model.clone(), Vec::new()));
    let mut updates = Vec::new();
    for event in &test.events {
        saved = Recognizer::restore(model.clone(), Vec::new(), &saved.save()).unwrap();
        saved.observe(event);
        steady.observe(event);
        assert_eq!(saved.so_far().reading, steady.so_far().reading);
        let news = steady.updates();
        assert_eq!(saved.updates(), news);
        updates.extend(news);
    }
    assert!(updates.iter().any(|update| update.change == Change::Advanced && !update.is_final));
    // Every task has a `gap`, so time alone closes them all.
    steady.advance(test.events.last().unwrap().time + model.patience().unwrap() + model.patience().unwrap());
    updates.extend(steady.updates());
    let closed = updates.iter().filter(|update| update.change == Change::Closed && update.is_final);
    let ids: Vec<u64> = closed.map(|update| update.id).collect();
    assert_eq!([ids.len(), BTreeSet::from_iter(&ids).len()], [whole.instances().len(); 2]);
    assert_eq!(saved.take_outcome().reading, whole);
}

#[test]
fn more_tasks_at_once_than_weights_can_hold_are_warned_of() {
    let mut crowded = crowd(chore, 40, 1, 1);
    crowded.events.iter_mut().for_each(|event| event.fields_mut().retain(|(field, _)| field.as_str() != "actor"));
    let warnings = learned_from(&crowded).warnings;
    assert!(warnings.iter().any(|warning| warning.message.contains("out of reach")), "{warnings:?}");
}

#[test]
fn evidence_that_comes_late_names_an_instance() {
    let given = Arc::new(rules("rush gap 10s : build()+ ; boom gap 10s : build()+ ;"));
    let options = Options { look_ahead: 2, ..Options::default() };
    let (_, fitted) = fit(&[&crowd(opening, 1, 90, 1)], &given, None, &options).unwrap();
    let test = crowd(opening, 1, 60, 2);
    assert!(f1(&given, &test, 1) < 0.7);
    assert!(f1(&fitted, &test, 1) > 0.95, "{}", f1(&fitted, &test, 1));
}

/// A side keeps the ball through a touch or two by the other, and loses it when the other goes on.
fn football(seed: u64) -> Session {
    let (mut dice, mut table) = (ChaCha8Rng::seed_from_u64(seed), "team,action,task\n".to_owned());
    for possession in 0..150 {
        let (own, other) = if possession % 2 == 0 { ("red", "blue") } else { ("blue", "red") };
        for spell in 0..dice.random_range(1..4) {
            let touches = if spell == 0 { 0 } else { dice.random_range(1..3) };
            for team in std::iter::repeat_n(other, touches).chain(std::iter::repeat_n(own, dice.random_range(4..7))) {
                table += &format!("{team},kick,possession#{possession}\n");
            }
        }
    }
    session(&table)
}

#[test]
fn a_change_that_lasts_ends_an_instance_and_a_stray_value_does_not() {
    let score = f1(&model(&learned_from(&football(1))), &football(2), 1);
    assert!(score > 0.95, "{score}");
}

const RAIDS: &str = "
    fight($who) : hit(actor: $who, target: $foe)+ slay(actor: $who, target: $foe) ;
    raid($who) : enter(actor: $who) fight($who)* leave(actor: $who) ;";

#[test]
fn a_task_that_a_pack_lacks_is_added_and_its_parent_extended() {
    let (learned, fitted) = fit(&[&crowd(raid, 4, 10, 1)], &Arc::new(rules(RAIDS)), None, &Options::default()).unwrap();
    let text = learned.rules.unwrap();
    assert!(text.contains("loot($who)") && text.contains("extend raid") && !text.contains("hit("), "{text}");
    assert_eq!([1, 2].map(|level| f1(&fitted, &crowd(raid, 50, 2, 2), level)), [1.0, 1.0]);
}

#[test]
fn a_few_labels_with_slips_in_them_leave_a_good_pack_as_it_is() {
    let given = Arc::new(rules(&format!(
        "{RAIDS} extend raid : enter(actor: $who) (fight($who) | loot($who))+ leave(actor: $who) ;
        loot($who) : open(actor: $who) take(actor: $who) ;"
    )));
    let mut labelled = crowd(raid, 2, 4, 1);
    for label in labelled.labels.iter_mut().step_by(9) {
        *label = behaviorc_events::Label::Path(Vec::new());
    }
    let (learned, fitted) = fit(&[&labelled], &given, None, &Options::default()).unwrap();
    assert!(learned.rules.is_none() && fitted.weights().is_none(), "{:?}", learned.verdict);
}

#[test]
fn a_pack_that_has_weights_is_no_worse_for_a_few_more_labels() {
    let (given, test) = (model(&learned_from(&crowd(chore, 3, 40, 1))), crowd(chore, 10, 10, 2));
    let (_, fitted) = fit(&[&crowd(chore, 1, 6, 3)], &given, None, &Options::default()).unwrap();
    assert!(f1(&fitted, &test, 1) >= f1(&given, &test, 1));
}
