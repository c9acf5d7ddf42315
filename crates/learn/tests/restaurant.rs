//! Learning end to end, on simulated games.

use std::sync::Arc;

use behaviorc_events::Session;
use behaviorc_grammar::Grammar;
use behaviorc_learn::evaluation::{Comparison, commonest_labels};
use behaviorc_learn::{Options, learn};
use behaviorc_lexer::Log;
use behaviorc_recognizer::{Model, Recognizer, Settings};

#[test]
fn twenty_games_teach_every_level_better_than_the_baseline() {
    let text: String = (1..=26).map(|number| behaviorc_simulator::play(5, number).to_log()).collect();
    let log = Log::read("games.log", text.as_bytes(), &Default::default());
    let sessions: Vec<&Session> = log.sessions.iter().collect();
    let (train, test) = sessions.split_at(20);
    let learned = learn(train, &Options::default()).unwrap();
    let grammar = Grammar::from_text(&learned.rules.unwrap()).unwrap();
    assert_eq!(grammar.levels(), 3);
    let model = Arc::new(Model::new(Arc::new(grammar), Settings::default()).with_weights(learned.weights));
    let f1 = |comparison: &Comparison| comparison.instances().f1().unwrap();
    for level in 1..=3 {
        let (mut found, mut baseline) = (Comparison::default(), Comparison::default());
        for (session, guessed) in test.iter().zip(commonest_labels(train, test, level)) {
            let reading = Recognizer::new(model.clone(), Vec::new()).read(&session.events).reading;
            found.add(&session.labels, &reading.labels(session.events.len()), level);
            baseline.add(&session.labels, &guessed, level);
        }
        assert!(
            f1(&found) > 0.8 && f1(&found) >= f1(&baseline),
            "level {level}: {} against {}",
            f1(&found),
            f1(&baseline)
        );
    }
}

#[test]
fn asking_for_the_reading_so_far_changes_nothing() {
    let text: String = (1..=4).map(|number| behaviorc_simulator::play(6, number).to_log()).collect();
    let log = Log::read("games.log", text.as_bytes(), &Default::default());
    let learned = learn(&log.sessions[1..].iter().collect::<Vec<_>>(), &Options::default()).unwrap();
    let grammar = Arc::new(Grammar::from_text(&learned.rules.unwrap()).unwrap());
    let mut live =
        Recognizer::new(Arc::new(Model::new(grammar, Settings::default()).with_weights(learned.weights)), Vec::new());
    let events = &log.sessions[0].events;
    let whole = live.clone().read(events);
    for (position, event) in events.iter().enumerate() {
        live.observe(event);
        if position % 20 == 19 {
            let so_far = live.so_far().reading;
            assert!(
                so_far
                    .instances()
                    .iter()
                    .map(|instance| instance.last)
                    .max()
                    .is_some_and(|last| (position - 15..=position).contains(&last))
            );
        }
    }
    assert_eq!(live.take_outcome().reading, whole.reading);
}
