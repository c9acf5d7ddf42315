//! Holds the engines against a brute-force reference, on small random grammars and logs.

mod brute_force;
mod random;

use std::sync::Arc;

use behaviorc_events::{Event, Name, Time, field};
use behaviorc_grammar::Grammar;
use behaviorc_recognizer::{Engine, Model, Recognizer, Settings};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use self::brute_force::{Labels, Readings};
use self::random::{Happening, Rule, grammar_text};

/// Enough events of another task that the session is not searched again as a short one.
const PADDING: usize = 30;

/// The engine's reading of `log`, which comes after `padding` events. `None` if the language refuses the grammar, as it
/// does a `!` with nothing before it.
fn recognize(rules: &[Rule], padding: usize, log: &[Happening], settings: Settings) -> Option<Labels> {
    let grammar = Grammar::from_text(&(grammar_text(rules) + "padding : pad() ;")).ok()?;
    let event = |happening: &Happening| {
        let object = (field::OBJECT.clone(), Name::new(&happening.object.to_string()));
        Event::new(Time::from_micros(happening.time * 1_000_000), Name::new(&happening.verb.to_string()), [object])
    };
    let pads = std::iter::repeat_n(Event::new(Time::ZERO, Name::new("pad"), []), padding);
    let events: Vec<_> = pads.chain(log.iter().map(event)).collect();
    let reading = Recognizer::new(Arc::new(Model::new(Arc::new(grammar), settings)), Vec::new()).read(&events).reading;
    let step = |instance: usize| {
        let instance = &reading.instances()[instance];
        (instance.task.as_str()[1..].parse().unwrap_or(usize::MAX), instance.first - padding)
    };
    let lineage = |owner: &Option<usize>| owner.iter().flat_map(|&owner| reading.lineage(owner)).map(step).collect();
    Some(reading.owners(events.len())[padding..].iter().map(lineage).collect())
}

fn holds_against_the_reference(rules: &[Rule], log: &[Happening]) -> Result<(), TestCaseError> {
    let (Some(found), Some(readings)) = (recognize(rules, 0, log, Settings::EXHAUSTIVE), Readings::of(rules, log))
    else {
        return Err(TestCaseError::reject("the grammar is refused, or leaves a value ambiguous"));
    };
    let context = format!("\n{}{log:?}", grammar_text(rules));
    prop_assert!(readings.allows(&found), "not a reading: {found:?}{context}");
    prop_assert_eq!(
        brute_force::merit(&found),
        brute_force::merit(readings.best()),
        "found {:?}, best {:?}{}",
        found,
        readings.best(),
        context
    );
    let lean = recognize(rules, PADDING, log, Settings { beam: 10_000, ..Settings::default() }).unwrap_or_default();
    prop_assert!(readings.allows(&lean), "a long session gave {lean:?}{context}");
    if found.iter().all(|lineage| lineage.len() < 2) {
        let owned = |labels: &Labels| labels.iter().filter(|lineage| !lineage.is_empty()).count();
        prop_assert_eq!(owned(&lean), owned(&found), "a long session gave {:?}, not {:?}{}", lean, found, context);
    }
    for beam in [1, 3] {
        let pruned = recognize(rules, 0, log, Settings { beam, lag: 2, max_open: 2, ..Settings::default() });
        prop_assert!(
            pruned.as_ref().is_some_and(|pruned| readings.allows(pruned)),
            "beam {beam} gave {pruned:?}{context}"
        );
    }
    let greedy = recognize(rules, 0, log, Settings { engine: Engine::Run, ..Settings::default() });
    prop_assert!(greedy.is_some_and(|greedy| greedy.len() == log.len()));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2010), max_global_rejects: 1 << 20, failure_persistence: None, ..ProptestConfig::with_cases(cases()) })]

    #[test]
    fn search_finds_the_best_reading_of_events(rules in random::flat_grammar(), log in random::log()) {
        holds_against_the_reference(&rules, &log)?;
    }

    #[test]
    fn search_finds_the_best_reading_of_a_hierarchy(rules in random::nested_grammar(), log in random::log()) {
        holds_against_the_reference(&rules, &log)?;
    }
}

/// `PROPTEST_CASES` asks for a longer run.
fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(1500)
}
