//! Generalization never changes what any action resolves to, in memory or once it is written out and read back.

use std::collections::BTreeSet;

use behaviorc_events::Name;
use behaviorc_grammar::actions::{self, Remainder};
use behaviorc_similarity::{Strategy as Organizing, organize};
use behaviorc_taxonomy::{Abilities, Action, Term};
use proptest::prelude::*;

fn load(mut text: &str) -> Option<(Abilities, Remainder)> {
    actions::load(&mut text, "a.bhv", &mut Vec::new())
}

/// All that each runnable action comes to.
fn resolved(abilities: &Abilities) -> Vec<String> {
    let describe = |action: &Action| {
        let terms: BTreeSet<String> = action
            .components
            .iter()
            .flat_map(|(name, terms)| terms.iter().map(move |term| format!("{name}: {term}")))
            .collect();
        format!("{} {:?} {terms:?} {:?}", action.name, action.parameters, action.behavior)
    };
    abilities.runnable().map(describe).collect()
}

/// Actions and templates with a few parameters and terms, linked in every way that the language has.
fn pack() -> impl Strategy<Value = String> {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    const KINDS: [&str; 5] = ["", ": agent", ": thing", ": door", ": key"];
    const TERMS: [&str; 7] =
        ["ready", "not ready", "near(a)", "near(a, b)", "not holds(b, c)", "near(d)", "lit(\"a\")"];
    let terms = || prop::sample::subsequence(TERMS.to_vec(), 0..4);
    let parameters = prop::sample::subsequence(NAMES.to_vec(), 0..=4).prop_shuffle().prop_flat_map(|names| {
        names
            .into_iter()
            .map(|name| prop::sample::select(KINDS.to_vec()).prop_map(move |kind| format!("{name}{kind}")))
            .collect::<Vec<_>>()
    });
    let action =
        (any::<bool>(), parameters, 0..7_usize, any::<prop::sample::Index>(), [terms(), terms(), terms()], 0..5_usize);
    prop::collection::vec(action, 1..9).prop_map(|actions| {
        let mut text = "class thing : door, key;\n".to_owned();
        for (number, (runnable, parameters, link, parent, terms, behavior)) in actions.into_iter().enumerate() {
            let parent = format!("x{}", parent.index(number.max(1)));
            let mut statement =
                format!("{} x{number}({})", if runnable { "action" } else { "template" }, parameters.join(", "));
            let mut after = String::new();
            match if number == 0 { 0 } else { link } {
                0 => {}
                1 | 2 => statement += &format!(" is {parent}"),
                3 => statement += &format!(" is {parent} except conditions, behavior"),
                _ => after = format!("action class {parent} : x{number};\n"),
            }
            for (lead, terms) in
                ["requires", "asserts", "with sounds:"].iter().zip(terms).filter(|(_, terms)| !terms.is_empty())
            {
                statement += &format!(" {lead} {}", terms.join(", "));
            }
            statement += if behavior == 0 { " does sequence(\"wave\"(a), x0);\n" } else { ";\n" };
            // A link may narrow a type in a way that is refused; such an action is left unlinked.
            text += &if load(&format!("{text}{statement}")).is_some() {
                statement + &after
            } else {
                format!("action x{number};\n")
            };
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_action_resolves_as_it_did(text in pack(), chosen in prop::sample::subsequence(vec!["objects", "conditions", "assertions", "sounds"], 1..=4), strategy in 0..4) {
        let (before, remainder) = load(&text).expect("the pack is sound");
        let components: Vec<Name> = chosen.into_iter().map(Name::new).collect();
        let mut after = match strategy {
            0 => before.clone(),
            1 => organize(&before, &components, Organizing::Exact),
            2 => organize(&before, &components, Organizing::Nest),
 _ => organize(&before, &components, Organizing::Factor),
        };
        let reduction = after.generalize(&components);
        prop_assert_eq!(resolved(&after), resolved(&before));
        let written = actions::write(&after, &remainder);
        let (read_back, _) = load(&written).unwrap_or_else(|| panic!("{text}\nbecame\n{written}"));
        prop_assert_eq!(resolved(&read_back), resolved(&before), "{}\nbecame\n{}", text, written);
        prop_assert_eq!(read_back.load(&components), reduction.after, "{}\nbecame\n{}", text, written);

        if strategy == 2 && after.actions.len() == after.runnable().count() + after.actions.values().filter(|action| action.name.as_str().contains('_')).count() {
            let set = |action: &Action| components.iter().map(|component| action.elements(component).iter().map(Term::to_string).collect::<BTreeSet<_>>()).collect::<Vec<_>>();
            let distinct: BTreeSet<_> = before.runnable().map(set).filter(|sets| sets.iter().any(|set| !set.is_empty())).collect();
            prop_assert_eq!(reduction.after.holders, distinct.len(), "{}\nbecame\n{}", text, written);
        }
    }
}
