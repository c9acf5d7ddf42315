//! The solver's chances hold a crowd where it is wanted.

use behaviorc_diagnostic::Place;
use behaviorc_events::Name;
use behaviorc_reason::crowd::{Demand, solve};
use behaviorc_taxonomy::Abilities;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn demands(count: usize, dice: &mut ChaCha8Rng) -> Vec<Demand> {
    let demand = |number: usize| Demand {
        action: Name::new(&format!("action{}", number / 10)),
        location: Name::new(&format!("place{}", number % 10)),
        share: if number == 3 { 0.0 } else { dice.random_range(0.05..1.0) },
        duration: dice.random_range(1..4).into(),
        place: Place::file("demands"),
    };
    (0..count).map(demand).collect()
}

#[test]
fn the_chances_sum_to_one_and_keep_the_distribution() {
    for count in [2, 12, 210] {
        let crowd = solve(&Abilities::default(), &demands(count, &mut ChaCha8Rng::seed_from_u64(1)), None).unwrap();
        assert_eq!(crowd.demands.len(), count - usize::from(count > 3));
        for onward in &crowd.transitions {
            assert!(onward.iter().all(|&(_, chance)| chance > 0.0));
            assert!((onward.iter().map(|(_, chance)| chance).sum::<f64>() - 1.0).abs() < 1e-6);
        }
        let rates = crowd.rates();
        assert!(crowd.advance(&rates).iter().zip(&rates).all(|(next, rate)| (next - rate).abs() < 1e-6));
    }
}

#[test]
fn a_simulated_crowd_that_starts_in_one_place_spreads_to_the_demands() {
    let mut dice = ChaCha8Rng::seed_from_u64(2);
    let crowd = solve(&Abilities::default(), &demands(60, &mut dice), None).unwrap();
    let mut spent = vec![0.0; crowd.demands.len()];
    for _ in 0..400 {
        let mut at = 0;
        for step in 0..600 {
            spent[at] += if step < 100 { 0.0 } else { crowd.demands[at].duration };
            let (mut roll, onward) = (dice.random::<f64>(), &crowd.transitions[at]);
            let chosen = onward.iter().find(|(_, chance)| {
                roll -= chance;
                roll < 0.0
            });
            at = chosen.unwrap_or(&onward[0]).0;
        }
    }
    let (time, wanted): (f64, f64) = (spent.iter().sum(), crowd.demands.iter().map(|demand| demand.share).sum());
    let misplaced: f64 =
        spent.iter().zip(&crowd.demands).map(|(spent, demand)| (spent / time - demand.share / wanted).abs()).sum();
    assert!(misplaced / 2.0 < 0.02, "{misplaced}");
}
