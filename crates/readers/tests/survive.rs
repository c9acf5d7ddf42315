//! No input makes a reader panic: not random bytes, not a fixture cut short anywhere, and not one with bytes changed.

use std::path::Path;

use behaviorc_pack::{Disk, Pack};
use behaviorc_readers::{actions, domains, go_on_from, logs, mappings, rules, saves, stored, tests, wordnet};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

type Reader = fn(&[u8]);

const FIXTURES: [(&str, Reader); 24] = [
    ("grammars/starter/logs/sample.log", logs),
    ("fixtures/logs/dinner.csv", logs),
    ("fixtures/logs/dinner.json", logs),
    ("fixtures/logs/dinner.xes", logs),
    ("fixtures/goals/errands.txt", domains),
    ("fixtures/goals/errands.plan", logs),
    ("fixtures/logs/mapped-table.txt", mappings),
    ("fixtures/logs/mapped-json.txt", mappings),
    ("fixtures/logs/mapped-lines.txt", mappings),
    ("grammars/starter/tests/rules.test", tests),
    ("fixtures/actions/wordnet.txt", wordnet),
    ("fixtures/mistakes/layout.txt", rules),
    ("grammars/starter/rules.bhv", rules),
    ("grammars/pub/pub.bhv", rules),
    ("fixtures/actions/trees/guard.xml", actions),
    ("fixtures/actions/planning/courier.hddl", actions),
    ("fixtures/actions/planning/vault.pddl", actions),
    ("fixtures/actions/shapes.bracket", actions),
    ("fixtures/formats/v1/pack/pack.toml", stored),
    ("fixtures/formats/v1/pack/weights.bin", stored),
    ("fixtures/formats/v1/pack/acts.bin", stored),
    ("fixtures/formats/v1/library.bhvl", stored),
    ("fixtures/formats/v1/plain.saved", stored),
    ("fixtures/formats/v1/weighted.saved", stored),
];

fn read(file: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file)).expect("the fixture is there")
}

#[test]
fn every_fixture_may_be_cut_short_anywhere() {
    for (file, reader) in FIXTURES {
        let bytes = read(file);
        (0..=bytes.len()).for_each(|length| reader(&bytes[..length]));
    }
}

#[test]
fn a_save_of_the_first_format_that_is_changed_inside_is_survived() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/formats/v1");
    for (pack, saved) in [
        ("pack", "weighted.saved"),
        ("pack/rules.bhv", "plain.saved"),
        ("saved/packs/watching.bhv", "saved/leading-watch.saved"),
    ] {
        let pack = Pack::load(&Disk, &root.join(pack), &mut Vec::new()).expect("the pack loads");
        let saved = std::fs::read(root.join(saved)).expect("the fixture is there");
        for place in (0..saved.len()).step_by(saved.len().div_ceil(500)) {
            for byte in [0, 1, saved[place].wrapping_add(1)] {
                let mut changed = saved.clone();
                changed[place] = byte;
                go_on_from(&pack, &changed);
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn random_bytes_are_survived(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        [logs, mappings, rules, domains, tests, actions, wordnet, stored].iter().for_each(|reader| reader(&bytes));
    }

    #[test]
    fn a_save_that_is_changed_inside_is_survived(length in 0..90_u8, changes in prop::collection::vec((any::<u16>(), 0..12_u8), 1..3)) {
        let changes = changes.into_iter().flat_map(|(place, byte)| [place as u8, (place >> 8) as u8, byte]);
        saves(&[length].into_iter().chain(changes).collect::<Vec<_>>());
    }

    #[test]
    fn changed_fixtures_are_survived(fixture in any::<Index>(), changes in prop::collection::vec(any::<(Index, Index, Option<u8>)>(), 1..4)) {
        let (file, reader) = fixture.get(&FIXTURES);
        let mut bytes = read(file);
        for (to, from, new) in changes {
            *to.get_mut(&mut bytes) = new.unwrap_or(*from.get(&bytes));
        }
        reader(&bytes);
    }
}
