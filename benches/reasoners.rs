//! Figures 8 and 9 of Balint, Allbeck and Bidarra: both reasoners under each taxonomy, on the prison set and on ten
//! copies of it. Each iteration is another random problem, and the problems are the same under every taxonomy.
//!
//! criterion's spread is that of its batches, so the mean and deviation of single problems are printed as well.

use std::io::Write;
use std::time::Instant;

use behaviorc_diagnostic::Place;
use behaviorc_events::Name;
use behaviorc_pack::{Disk, load_actions};
use behaviorc_reason::{crowd, planner};
use behaviorc_similarity::{Strategy, organize};
use behaviorc_taxonomy::{ASSERTIONS, Abilities, Action, CONDITIONS, OBJECTS, Scene, Term};
use criterion::{Criterion, SamplingMode};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const PROBLEMS: u64 = 20;
const LOCATIONS: usize = 10;
const GOALS: usize = 5;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let path = behaviorc_benches::checkout().join("grammars/prison");
    let (prison, _) = load_actions(&Disk, &path, &mut Vec::new()).expect("the prison pack loads");
    let (objects, conditions) = ([OBJECTS.clone()], [CONDITIONS.clone(), ASSERTIONS.clone()]);
    for copies in [1, 10] {
        let wordnet = enlarged(&prison, copies);
        let taxonomies = [
            ("none", wordnet.flattened()),
            ("objects", organize(&wordnet, &objects, Strategy::Exact)),
            ("conditions", organize(&wordnet, &conditions, Strategy::Exact)),
            ("wordnet", wordnet),
        ];
        let scenes = scenes(&prison);
        for (name, taxonomy) in taxonomies {
            let generalized = |components: &[Name]| {
                let mut abilities = taxonomy.clone();
                abilities.generalize(components);
                abilities
            };
            let (for_crowds, for_plans) = (generalized(&objects), generalized(&conditions));
            measure(&mut criterion, &format!("crowd-x{copies}"), name, |seed| {
                crowd::solve(&for_crowds, &demands(&for_crowds, seed), None).map_or(0, |crowd| crowd.nodes)
            });
            measure(&mut criterion, &format!("plan-x{copies}"), name, |seed| {
                let options = planner::Options { seed, plans: 1, budget: 200, ..planner::Options::default() };
                planner::plan(&for_plans, &scenes[seed as usize], &options).map_or(0, |outcome| outcome.choices)
            });
        }
    }
    criterion.final_summary();
}

/// `solve` is given a problem's number, and returns how many nodes or actions it had to tell apart.
fn measure(criterion: &mut Criterion, group: &str, taxonomy: &str, solve: impl Fn(u64) -> usize) {
    let mut trials = Vec::new();
    criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(taxonomy, |bencher| {
        bencher.iter(|| {
            let start = Instant::now();
            let size = solve(trials.len() as u64 % PROBLEMS);
            trials.push((start.elapsed().as_secs_f64() * 1e3, size as f64));
        });
    });
    if !trials.is_empty() {
        let mean = |of: &dyn Fn(&(f64, f64)) -> f64| trials.iter().map(of).sum::<f64>() / trials.len() as f64;
        let (time, size) = (mean(&|trial| trial.0), mean(&|trial| trial.1));
        let deviation = mean(&|trial| (trial.0 - time).powi(2)).sqrt();
        _ = writeln!(
            std::io::stdout(),
            "{group}/{taxonomy}: {time:.2} ± {deviation:.2} ms a problem, of size {size:.0}"
        );
    }
}

/// Each action, and variants of it that differ in name alone, as siblings: a studio's ten ways to open a door.
fn enlarged(prison: &Abilities, copies: usize) -> Abilities {
    let mut enlarged = prison.clone();
    for (action, copy) in prison.runnable().flat_map(|action| (1..copies).map(move |copy| (action, copy))) {
        let name = Name::new(&format!("{}_{copy}", action.name));
        let name = enlarged.add(Action { label: name.clone(), name, ..action.clone() });
        if let Some(parent) = prison.taxonomy.parent(action.name.key()) {
            enlarged.taxonomy.link(parent, &name).expect("a new name closes no cycle");
        }
    }
    enlarged
}

fn demands(abilities: &Abilities, seed: u64) -> Vec<crowd::Demand> {
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    let pairs = (0..LOCATIONS).flat_map(|location| abilities.runnable().map(move |action| (action, location)));
    let demand = |(action, location): (&Action, usize)| crowd::Demand {
        action: action.name.clone(),
        location: Name::new(&location.to_string()),
        share: dice.random_range(0.05..1.0),
        duration: 1.0,
        place: Place::file("demands"),
    };
    pairs.map(demand).collect()
}

/// The pack's scene, with random goals from among those that can each be reached.
fn scenes(prison: &Abilities) -> Vec<Scene> {
    let scene = &prison.scenes[0];
    let with_goals = |goals: Vec<Term>| Scene { goals, ..scene.clone() };
    let fact = |head: &str, object: &Name| Term::new(Name::new(head), vec![Term::Word(object.clone())]);
    let facts = ["open", "trapped", "dazed", "active"]
        .into_iter()
        .flat_map(|head| scene.objects.iter().map(move |(object, _)| fact(head, object)));
    let once = planner::Options { plans: 1, ..planner::Options::default() };
    let is_reached = |goal: &Term| {
        planner::plan(prison, &with_goals(vec![goal.clone()]), &once).is_ok_and(|outcome| !outcome.plans.is_empty())
    };
    let goals: Vec<Term> = facts.filter(is_reached).collect();
    (0..PROBLEMS)
        .map(|seed| with_goals(goals.sample(&mut ChaCha8Rng::seed_from_u64(seed), GOALS).cloned().collect()))
        .collect()
}
