//! The worked examples of Balint, Allbeck and Bidarra.

use behaviorc_events::{Key, Name};
use behaviorc_grammar::Grammar;
use behaviorc_similarity::{Comparison, Metric, Options};
use behaviorc_taxonomy::Abilities;

/// Figures 1 to 3.
const FIGURES: &str = "
    class entity : person, button, key;
    class person : guard, prisoner;
    action approach(who: agent, goal: entity);
    template transfer(from: agent, to: prisoner, item: key);
    action give is transfer;
    action exchange is transfer does sequence(approach(from, to), give(from, to, item));
    action press(who: agent, what: button);
    action sound_alarm(who: agent, bell: button) does sequence(approach(who, bell), press(who, bell));
    action either(who: agent, bell: button) does selector(approach(who, bell), press(who, bell));
    action raise_alarm(who: agent, bell: button) does parallel(sound_alarm(who, bell));
    action pair(who: agent, a: guard, b: entity);
    action other_pair(who: agent, a: person, b: guard);
    action twins(who: agent, a: guard, b: guard);
";

fn abilities() -> Abilities {
    Grammar::from_text(FIGURES).expect("the figures are sound").abilities().clone()
}

fn distance(pair: [&str; 2], metric: Metric, taxonomy: bool, expand: bool) -> f32 {
    let abilities = abilities();
    let options = Options { metric, components: vec![Name::new("objects")], taxonomy, expand };
    let comparison = Comparison::new(
        &abilities,
        pair.iter().filter_map(|name| abilities.get(&Name::new(name))),
        &options,
        &mut Vec::new(),
    );
    let distance = comparison.matrix().distance(0, 1);
    if matches!(metric, Metric::Shape | Metric::Full) {
        assert_eq!(
            comparison.script(0, 1).iter().map(|edit| edit.cost).sum::<f32>(),
            distance,
            "the script is a cheapest one"
        );
    }
    distance
}

#[test]
fn exchange_and_give_are_two_quarters_alike_and_approach_and_give_not_at_all() {
    let similarity = |a, b| abilities().taxonomy.wu_palmer(Key::of(a), Key::of(b));
    assert_eq!(
        [similarity("exchange", "give"), similarity("approach", "give"), similarity("give", "give")],
        [2.0 / 4.0, 0.0, 1.0]
    );
}

#[test]
fn objects_are_a_multiset_and_match_their_ancestors_one_to_one() {
    let components = |pair, taxonomy| distance(pair, Metric::Components, taxonomy, false);
    assert_eq!([components(["approach", "press"], false), components(["approach", "press"], true)], [1.0, 0.0]);
    assert_eq!([components(["pair", "twins"], false), components(["pair", "other_pair"], true)], [2.0 / 3.0, 0.0]);
    assert_eq!(components(["approach", "twins"], true), 0.5);
}

#[test]
fn another_connector_costs_one() {
    assert_eq!(distance(["sound_alarm", "either"], Metric::Full, true, false), 1.0);
    assert_eq!(distance(["sound_alarm", "either"], Metric::Names, true, false), 0.0);
}

#[test]
fn renaming_costs_the_mean_of_the_taxonomy_and_the_components() {
    // The two approaches are one action with other objects; give and press have nothing in common.
    assert_eq!(distance(["exchange", "sound_alarm"], Metric::Full, true, false), 0.5 + 1.0);
    assert_eq!(distance(["exchange", "sound_alarm"], Metric::Full, false, false), 1.0 + 1.0);
    assert_eq!(distance(["exchange", "sound_alarm"], Metric::Shape, true, false), 1.0);
}

#[test]
fn a_sub_behavior_can_be_expanded() {
    assert_eq!(
        [false, true].map(|expand| distance(["raise_alarm", "sound_alarm"], Metric::Shape, true, expand)),
        [3.0, 1.0]
    );
}
