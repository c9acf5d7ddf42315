//! No input makes a reader panic: not random bytes, not a fixture cut short anywhere, and not one with bytes changed.

use std::path::Path;

use behaviorc_readers::{actions, logs, rules, stored};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

type Reader = fn(&[u8]);

const FIXTURES: [(&str, Reader); 17] = [
    ("grammars/starter/logs/sample.log", logs),
    ("fixtures/logs/dinner.csv", logs),
    ("fixtures/logs/dinner.json", logs),
    ("fixtures/logs/dinner.xes", logs),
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

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn random_bytes_are_survived(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        [logs, rules, actions, stored].iter().for_each(|reader| reader(&bytes));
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
