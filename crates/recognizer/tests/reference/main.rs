//! Holds the engines against a brute-force reference, and against themselves, on random grammars and logs.
//!
//! The seed is fixed, so that a run can be repeated. `PROPTEST_RNG_SEED` gives another, and `PROPTEST_CASES` more cases.

mod brute_force;
mod changes;
mod random;

use std::cell::Cell;
use std::sync::Arc;

use behaviorc_events::{Event, Name, Time, field};
use behaviorc_grammar::Grammar;
use behaviorc_recognizer::{Engine, Model, Outcome, Recognizer, Settings};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use self::brute_force::{Labels, Readings, merit};
use self::random::{Expr, Happening, Pattern, Rule, Test, for_each_player, grammar_text};

/// The language refuses some random grammars, such as one with a `!` that has nothing before it.
fn model(rules: &str, settings: Settings) -> Result<Arc<Model>, TestCaseError> {
    let grammar = Grammar::from_text(rules).map_err(|_| TestCaseError::reject("the grammar is refused"))?;
    Ok(Arc::new(Model::new(Arc::new(grammar), settings)))
}

fn event(happening: &Happening) -> Event {
    let name = |letter: char| Name::new(&letter.to_string());
    let list = |also| Name::list("a list", vec![name(happening.object), name(also)]);
    let object = happening.also.map_or_else(|| name(happening.object), list);
    let [actor, amount] =
        [u32::from(happening.actor).into(), happening.amount()].map(|number: i64| Name::new(&number.to_string()));
    let fields = [(field::OBJECT.clone(), object), (field::ACTOR.clone(), actor), (Name::new("n"), amount)];
    Event::new(Time::from_micros(happening.time * 1_000_000), name(happening.verb), fields)
}

fn read(rules: &str, log: &[Happening], settings: Settings) -> Result<Outcome, TestCaseError> {
    Ok(Recognizer::new(model(rules, settings)?, Vec::new()).read(&log.iter().map(event).collect::<Vec<_>>()))
}

fn labels(outcome: &Outcome, events: usize) -> Labels {
    let reading = &outcome.reading;
    let step = |instance: usize| {
        let instance = &reading.instances()[instance];
        (instance.task.as_str()[1..].parse().expect("tasks are named by number"), instance.first)
    };
    let lineage = |owner: &Option<usize>| owner.iter().flat_map(|&owner| reading.lineage(owner)).map(step).collect();
    reading.owners(events).iter().map(lineage).collect()
}

fn owned(labels: &Labels) -> usize {
    labels.iter().filter(|lineage| !lineage.is_empty()).count()
}

fn holds_against_the_reference(rules: &[Rule], log: &[Happening]) -> Result<(), TestCaseError> {
    let text = grammar_text(rules);
    let outcome = read(&text, log, Settings::default())?;
    let readings = Readings::of(rules, log).ok_or(TestCaseError::reject("a value is ambiguous"))?;
    let (found, best, context) = (labels(&outcome, log.len()), readings.best(), format!("\n{text}{log:?}"));
    prop_assert!(readings.allows(&found), "not a reading: {found:?}{context}");
    if outcome.caveats.doubts.is_empty() {
        prop_assert_eq!(merit(&found), merit(best), "found {:?}, best {:?}{}", found, best, context);
    }
    for (beam, lag) in [(1, 1), (3, 2)] {
        let pruned = labels(&read(&text, log, Settings { beam, lag, max_open: 2, ..Settings::default() })?, log.len());
        prop_assert!(readings.allows(&pruned), "beam {beam} gave {pruned:?}{context}");
    }
    Ok(())
}

/// Whether the rule only takes events. `run` lets a fragment take up a rule without having watched what came before.
fn only_takes(expr: &Expr) -> bool {
    match expr {
        Expr::Take(_) => true,
        Expr::Sequence(parts) | Expr::Choice(parts) | Expr::All(parts) => parts.iter().all(only_takes),
        Expr::Repeat(body, ..) => only_takes(body),
        _ => false,
    }
}

/// Each player's reading, with events known by their place among that player's.
fn by_player(labels: &Labels, log: &[Happening], player: char) -> Labels {
    let places: Vec<usize> = (0..log.len()).filter(|&place| log[place].actor == player).collect();
    let own = |&(task, first): &(usize, usize)| (task, places.binary_search(&first).unwrap_or(usize::MAX));
    places.iter().map(|&place| labels[place].iter().map(own).collect()).collect()
}

/// The text of each of `layers`, of which the first is the main one, and then of `watcher`, in the last of them.
fn in_layers(layers: &[Vec<Rule>], watcher: &Rule) -> Vec<String> {
    let mut texts = vec![grammar_text(&layers[0])];
    for (rules, letter) in layers[1..].iter().zip('u'..) {
        let rename = |text: String, number| text.replace(&format!("t{number}"), &format!("{letter}{number}"));
        texts.push(format!("layer {letter};\n{}", (0..rules.len()).fold(grammar_text(rules), rename)));
    }
    texts.push(random::watching_text(watcher).replace("t0", "watcher"));
    texts
}

fn config(cases: u32) -> ProptestConfig {
    let mut config =
        ProptestConfig { max_global_rejects: 1 << 24, failure_persistence: None, ..ProptestConfig::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(2010);
    }
    config
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn search_finds_the_best_reading_of_events(rules in random::flat_grammar(), log in random::log(2..=8)) {
        holds_against_the_reference(&rules, &log)?;
    }

    #[test]
    fn search_finds_the_best_reading_of_a_hierarchy(rules in random::nested_grammar(), log in random::log(2..=7)) {
        holds_against_the_reference(&rules, &log)?;
    }

    #[test]
    fn search_finds_the_best_reading_of_lists(
        rules in prop_oneof![random::flat_grammar(), random::nested_grammar()],
        log in random::log_with_lists(2..=7),
    ) {
        holds_against_the_reference(&rules, &log)?;
    }

    #[test]
    fn search_finds_the_best_reading_with_totals_and_a_first_absence(rules in random::grammar_with_clauses(), log in random::log(2..=7)) {
        holds_against_the_reference(&rules, &log)?;
    }

    #[test]
    fn search_finds_the_most_events_with_a_step_missing(rules in random::flat_grammar(), log in random::log(2..=7)) {

let forgiving = rules.into_iter().filter(|rule| only_takes(&rule.body) ).map(|rule| Rule { missing: 1, gap: None, ..rule });
        let rules: Vec<Rule> = forgiving.collect();
        let (text, readings) = (grammar_text(&rules), Readings::of(&rules, &log).expect("no task has a parent"));
        let found = labels(&read(&text, &log, Settings::EXHAUSTIVE)?, log.len());
        prop_assert!(readings.allows(&found), "not a reading: {found:?}\n{text}{log:?}");
        prop_assert_eq!(owned(&found), owned(readings.best()), "found {:?}\n{}{:?}", found, text, log);
    }

    #[test]
    fn a_rule_that_only_watches_finds_every_match(rule in random::watching_rule(), log in random::log(2..=30)) {
        let text = random::watching_text(&rule);
        let found: Vec<_> = read(&text, &log, Settings::default())?.others[0].instances().iter().map(|one| one.events.clone()).collect();
        prop_assert_eq!(found, brute_force::watched(&rule, &log), "\n{}{:?}", text, log);
    }

    #[test]
    fn run_gives_a_reading_and_finds_a_task_that_is_alone(rules in random::flat_grammar(), log in random::log(2..=7)) {
        let rules: Vec<Rule> = rules.into_iter().filter(|rule| only_takes(&rule.body)).map(|rule| Rule { unless: None, ..rule }).collect();
        let (text, settings) = (grammar_text(&rules), Settings { engine: Engine::Run, ..Settings::default() });
        let found = labels(&read(&text, &log, settings.clone())?, log.len());
        let readings = Readings::of(&rules, &log).ok_or(TestCaseError::reject("a value is ambiguous"))?;
        prop_assert!(readings.allows(&found), "not a reading: {found:?}\n{text}{log:?}");
        // The events of one instance, with nothing between them, begin with something that `run` finds.
        if let Some(instance) = readings.best().iter().find(|lineage| !lineage.is_empty()) {
            let alone: Vec<_> = log.iter().zip(readings.best()).filter(|(_, own)| *own == instance).map(|(event, _)| *event).collect();
            prop_assert!(!read(&text, &alone, settings)?.reading.instances().is_empty(), "\n{text}{alone:?}");
        }
    }
}

proptest! {
    #![proptest_config(config(300))]

    /// On logs too long for the brute force, the reference is the search with no limits.
    #[test]
    fn limits_cost_no_events_without_a_word(rules in random::flat_grammar(), log in random::log(10..=18)) {
        let text = grammar_text(&rules);
        let outcome = read(&text, &log, Settings { beam: 4, ..Settings::default() })?;
        let best = labels(&read(&text, &log, Settings::EXHAUSTIVE)?, log.len());
        prop_assert!(!outcome.caveats.doubts.is_empty() || owned(&labels(&outcome, log.len())) == owned(&best), "\n{text}{log:?}");
    }

    #[test]
    fn players_who_share_no_values_are_read_as_each_would_be_alone(
        rules in prop_oneof![random::flat_grammar(), random::nested_grammar()],
        logs in proptest::collection::vec(random::log(1..=60), 2..=5),
        lag in prop_oneof![Just(64_usize), 2..8_usize],
    ) {
        let (text, settings) = (for_each_player(&rules), Settings { lag, ..Settings::default() });
        let own = |(log, player): (&Vec<Happening>, u8)| -> Vec<Happening> {
            let object = |object| char::from_u32(0x4e00 + 2 * u32::from(player) + u32::from(object == 'p')).unwrap_or(object);
            log.iter().map(|event| Happening { actor: player.into(), object: object(event.object), ..*event }).collect()
        };
        let logs: Vec<Vec<Happening>> = logs.iter().zip(b'r'..).map(own).collect();
        let mut crowd = logs.concat();
        crowd.sort_by_key(|event| event.time);
        // Time passes for everyone with anyone's event.
        let last = Happening { time: 1_000, verb: 'z', object: 'z', also: None, actor: 'z' };
        let together = labels(&read(&text, &[&crowd[..], &[last]].concat(), settings.clone())?, crowd.len());
        for log in &logs {
            let alone = labels(&read(&text, &[&log[..], &[last]].concat(), settings.clone())?, log.len());
            prop_assert_eq!(by_player(&together, &crowd, log[0].actor), alone, "\n{}{:?}", text, log);
        }
    }

    #[test]
    fn adding_a_layer_changes_no_other(
        layers in proptest::collection::vec(random::grammar_with_clauses(), 2..=3),
        watcher in random::watching_rule(),
        log in random::log(2..=100),
        lag in prop_oneof![Just(64_usize), 1..6_usize],
    ) {
        let (settings, texts) = (Settings { lag, beam: 4, ..Settings::default() }, in_layers(&layers, &watcher));
        let mut together = read(&texts.concat(), &log, settings.clone())?.into_readings();
        together.retain(|reading| !reading.instances().is_empty());
        let mut alone = Vec::new();
        for text in &texts {
            alone.extend(read(text, &log, settings.clone())?.into_readings());
        }
        alone.retain(|reading| !reading.instances().is_empty());
        prop_assert_eq!(together, alone, "\n{}{:?}", texts.concat(), log);
    }

    #[test]
    fn adding_a_parent_never_lowers_the_events_owned(rules in random::nested_grammar(), log in random::log(2..=100)) {
        let [without, with] = [&rules[..2], &rules[..]].map(|rules| read(&grammar_text(rules), &log, Settings::default()));
        let (without, with) = (without?, with?);
        let [before, after] = [&without, &with].map(|outcome| owned(&labels(outcome, log.len())));
        prop_assert!(after >= before || !with.caveats.doubts.is_empty(), "{before} became {after}\n{}{log:?}", grammar_text(&rules));
    }

    #[test]
    fn a_live_recognizer_ends_with_the_same_reading_through_saves(
        (text, log) in prop_oneof![
            (random::nested_grammar().prop_map(|rules| grammar_text(&rules)), prop_oneof![3 => random::log(2..=80), 1 => random::log_with_lists(2..=80)]),
            ((proptest::collection::vec(random::grammar_with_clauses(), 1..=2), random::watching_rule()).prop_map(|(layers, watcher)| in_layers(&layers, &watcher).concat()), random::log(2..=40)),
        ],
        end_expires in any::<bool>(),
        lag in prop_oneof![Just(64_usize), 1..6_usize],
        max_open in prop_oneof![Just(100_usize), 2..6_usize],
    ) {
        let settings = Settings { lag, max_open, max_span: 10 * max_open, beam: 8, end_expires, ..Settings::default() };
        let model = model(&text, settings.clone())?;
        let (mut steady, mut restored) = (Recognizer::live(model.clone(), Vec::new()), Recognizer::live(model.clone(), Vec::new()));
        let mut has_ended = std::collections::BTreeMap::new();
        for step in 0..=log.len() {
            for recognizer in [&mut steady, &mut restored] {
                match log.get(step) {
                    Some(happening) => recognizer.observe(&event(happening)),
                    None => recognizer.end(),
                }
            }
            let saved = restored.save();
            prop_assert!(steady.save() == saved, "equal states have other bytes, at step {step}\n{text}{log:?}");
            restored = Recognizer::restore(model.clone(), Vec::new(), &saved).map_err(|damage| TestCaseError::fail(damage.to_string()))?;
            let (so_far, updates) = (steady.so_far().reading, steady.updates());
            let members: usize = so_far.instances().iter().map(|instance| instance.events.len()).sum();
            prop_assert_eq!(members, so_far.owners(log.len()).iter().flatten().count(), "an event has two owners\n{}{:?}", text, log);
            prop_assert_eq!(&updates, &restored.updates());
            for update in updates {
                let is_last = update.is_final && ["closed", "abandoned"].contains(&update.change.word());
                prop_assert_ne!(has_ended.insert(update.id, is_last), Some(true), "{:?} came after a final word\n{}{:?}", update, text, log);
            }
        }
        prop_assert!(has_ended.values().all(|&has_ended| has_ended));
        prop_assert_eq!(steady.take_outcome().into_readings(), read(&text, &log, settings)?.into_readings());
    }
}

/// One recursive rule has the whole layer read from the top down, which does not try every reading.
#[test]
fn a_layer_with_recursion_has_a_reading_and_nearly_always_the_most_events() {
    let (tried, short) = (Cell::new(0), Cell::new(0));
    let grammars = prop_oneof![random::flat_grammar(), random::nested_grammar(), random::grammar_with_clauses()];
    let result = TestRunner::new(config(2000)).run(&(grammars, random::log(2..=7)), |(rules, log)| {
        let text = grammar_text(&rules) + "t9 : open() t9? shut() ;";
        let found = labels(&read(&text, &log, Settings::default())?, log.len());
        let readings = Readings::of(&rules, &log).ok_or(TestCaseError::reject("a value is ambiguous"))?;
        prop_assert!(readings.allows(&found), "not a reading: {found:?}\n{text}{log:?}");
        tried.set(tried.get() + 1);
        short.set(short.get() + usize::from(owned(&found) < owned(readings.best())));
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(short.get() * 100 < tried.get(), "{short:?} of {tried:?}");
}

#[test]
fn a_parents_own_event_can_bind_a_sub_tasks_value_and_test_it() {
    let a = |test| Pattern('a', test, Test::Any);
    let rule = |body| Rule { body, within: None, gap: None, unless: None, before: None, proviso: None, missing: 0 };
    let choice = Expr::Choice(vec![Expr::Take(a(Test::Any)), Expr::Observe(a(Test::Equal))]);
    let rules = [
        rule(Expr::Sequence(vec![Expr::Take(Pattern('b', Test::Any, Test::Any)), choice])),
        rule(Expr::Then(Expr::Call(0, Test::Equal).into(), Expr::Take(a(Test::Equal)).into())),
    ];
    let log = ['b', 'a'].map(|verb| Happening { time: 0, verb, object: 'p', also: None, actor: 'm' });
    let outcome = read(&grammar_text(&rules), &log, Settings::default()).unwrap();
    assert_eq!(labels(&outcome, 2), [vec![(0, 0), (1, 0)], vec![(1, 0)]]);
}

#[test]
fn a_sub_task_that_no_value_holds_together_is_still_tied_to_its_siblings() {
    let rules = "t0($x) : c(object: $x) ;\nt1($x) : b(object: $x) &b() ;\nt2($x) : t0($x) t1($x) ;";
    let log = [('c', 'q'), ('b', 'q'), ('b', 'p')].map(|(verb, object)| Happening {
        time: 0,
        verb,
        object,
        also: None,
        actor: 'm',
    });
    let outcome = read(rules, &log, Settings::default()).unwrap();
    assert_eq!(labels(&outcome, 3), [vec![(0, 0), (2, 0)], vec![(1, 1), (2, 0)], vec![]]);
}
