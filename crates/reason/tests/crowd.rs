//! The solver's chances hold a crowd where it is wanted.

use behaviorc_diagnostic::Place;
use behaviorc_events::Name;
use behaviorc_reason::crowd::{Crowd, Demand, Rule, solve};
use behaviorc_taxonomy::Abilities;
use proptest::prelude::{ProptestConfig, prop, proptest};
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

/// One action at as many places as there are `shares`, with these transitions between the places.
fn between_places(shares: &[f64], transitions: &[(usize, usize)]) -> Result<Crowd, String> {
    let place = |number: usize| Name::new(&format!("place{number}"));
    let demand = |(number, &share): (usize, &f64)| Demand {
        action: Name::new("wait"),
        location: place(number),
        share,
        duration: 1.0,
        place: Place::file("demands"),
    };
    let demands: Vec<Demand> = shares.iter().enumerate().map(demand).collect();
    let rules: Vec<Rule> = transitions.iter().map(|&(from, to)| [from, to].map(|at| [None, Some(place(at))])).collect();
    let crowd = solve(&Abilities::default(), &demands, Some(&rules)).map_err(|error| error.message)?;
    let rates = crowd.rates();
    for (next, rate) in crowd.advance(&rates).iter().zip(&rates) {
        assert!((next / rate - 1.0).abs() < 1e-5, "{next} for {rate}");
    }
    for (from, onward) in crowd.transitions.iter().enumerate() {
        assert!((onward.iter().map(|(_, chance)| chance).sum::<f64>() - 1.0).abs() < 1e-9);
        assert!(onward.iter().all(|&(to, chance)| chance > 0.0 && transitions.contains(&(from, to))));
    }
    Ok(crowd)
}

#[test]
fn a_transition_that_nobody_can_take_is_named_and_the_rest_solved() {
    let one_way = between_places(&[1.0, 2.0], &[(0, 0), (0, 1), (1, 1)]).unwrap();
    assert_eq!((one_way.unused, one_way.parts), (vec![(0, 1)], 2));
    let tight = between_places(&[0.3, 0.1, 0.2], &[(0, 1), (0, 2), (1, 0), (2, 0), (1, 1)]).unwrap();
    assert!(tight.transitions[1].iter().all(|&(to, chance)| to == 0 || chance < 1e-9));
}

#[test]
fn the_demand_that_needs_too_much_is_blamed() {
    let ring = between_places(&[1.0, 10.0, 1.0], &[(0, 1), (1, 2), (2, 0)]).unwrap_err();
    assert!(ring.contains("`place1`") && ring.contains("only 10% of what it needs"), "{ring}");
    let star = between_places(&[4.0, 2.0, 3.0, 50.0], &[(0, 1), (0, 2), (1, 0), (2, 0), (3, 3)]).unwrap_err();
    assert!(star.contains("`place2`") && star.contains("and 1 other can bring only 80%"), "{star}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]

    #[test]
    fn any_strongly_connected_crowd_with_self_loops_is_solved(
        magnitudes in prop::collection::vec(0.0..1.0_f64, 1..14),
        spread in 0.0..14.0_f64,
        more in prop::collection::vec((0..14_usize, 0..14_usize), 0..20),
    ) {
        let shares: Vec<f64> = magnitudes.iter().map(|magnitude| 10_f64.powf(magnitude * spread)).collect();
        let count = shares.len();
        let ring = (0..count).flat_map(|at| [(at, at), (at, (at + 1) % count)]);
        let transitions: Vec<_> = ring.chain(more.iter().map(|(from, to)| (from % count, to % count))).collect();
        let crowd = between_places(&shares, &transitions).unwrap();
        assert_eq!((crowd.parts, crowd.unused), (1, Vec::new()));
    }
}
