//! The simulated world is the size of the paper's.

use std::collections::BTreeSet;

use behaviorc_simulator::{KINDS, VERBS, play};

#[test]
fn games_are_the_size_of_the_papers() {
    let games: Vec<_> = (1..=300).map(|number| play(1, number)).collect();
    let rows = || games.iter().flat_map(|game| &game.rows);
    let distinct = |part: &dyn Fn(&[String; 11]) -> Option<&str>| {
        rows().filter_map(part).filter(|value| !value.is_empty()).collect::<BTreeSet<_>>()
    };
    let utterances = rows().filter(|row| row[2] == "say").count() / games.len();
    let actions = rows().filter(|row| VERBS.contains(&row[2].as_str())).count() / games.len();
    assert!(
        (80..=88).contains(&actions) && (37..=43).contains(&utterances),
        "{actions} actions, {utterances} utterances"
    );
    assert_eq!([0, 1, 2].map(|part| distinct(&|row| row[6].split(':').nth(part)).len()), [8, 23, 16]);
    assert_eq!(distinct(&|row| row[3].split('#').next()), KINDS.concat().into_iter().collect());
    assert_eq!(KINDS.concat().len(), 47);
    assert_eq!(distinct(&|row| row[7].rsplit('/').next()?.split('#').next()).len(), 28);
}

#[test]
fn a_seed_fixes_a_game() {
    assert_eq!(play(7, 3), play(7, 3));
    assert_ne!(play(7, 3).rows, play(8, 3).rows);
}
