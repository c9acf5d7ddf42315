//! All pairs of a set of trees, on one thread, beside the `apted` crate.
//!
//! `BEHAVIORC_ACTIONS` names the folder that has `tree-distance/real-trees.bracket`. The lopsided trees are made here.

use std::path::PathBuf;

use apted::{APTED, BracketStringInputParser, StringUnitCostModel};
use behaviorc_similarity::{Comparison, Metric, Options};
use criterion::{Criterion, SamplingMode};

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("one thread starts");
    match std::env::var_os("BEHAVIORC_ACTIONS")
        .map(|folder| PathBuf::from(folder).join("tree-distance/real-trees.bracket"))
    {
        Some(path) => {
            compare(&mut criterion, "real", &std::fs::read_to_string(path).expect("the real trees can be read"))
        }
        None => behaviorc_benches::skip("trees-real", "BEHAVIORC_ACTIONS"),
    }
    type Leaning = fn(usize) -> bool;
    let shapes: [(&str, Leaning); 3] = [("left", |_| true), ("right", |_| false), ("zigzag", |depth| depth % 2 == 0)];
    for (name, leans_left) in shapes {
        compare(&mut criterion, name, &[7, 11].map(|labels| lopsided(labels, leans_left)).join("\n"));
    }
    criterion.final_summary();
}

/// A spine with a leaf at each joint: 1,001 nodes.
fn lopsided(labels: usize, leans_left: fn(usize) -> bool) -> String {
    (0..500).fold("{end}".to_owned(), |below, depth| {
        let (joint, leaf) = (depth % labels, format!("{{leaf{}}}", depth * 3 % labels));
        if leans_left(depth) { format!("{{{joint}{below}{leaf}}}") } else { format!("{{{joint}{leaf}{below}}}") }
    })
}

/// Parsing is left out on both sides. Our figure includes interning the labels and the forests.
fn compare(criterion: &mut Criterion, name: &str, text: &str) {
    let mut group = criterion.benchmark_group(format!("trees-{name}"));
    group.sampling_mode(SamplingMode::Flat);
    let abilities = behaviorc_interop::bracket::read("trees", text, &mut Vec::new());
    for (name, metric) in [("shape", Metric::Shape), ("full", Metric::Full)] {
        let options =
            Options { metric, components: abilities.components().into_iter().collect(), taxonomy: true, expand: false };
        group.bench_function(name, |bencher| {
            bencher.iter(|| Comparison::new(&abilities, abilities.runnable(), &options, &mut Vec::new()).matrix())
        });
    }
    let trees: Vec<_> = text.lines().map(|line| BracketStringInputParser::new().from_string(line)).collect();
    let all_pairs = || {
        let mut apted = APTED::new(StringUnitCostModel);
        (0..trees.len())
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .map(|(a, b)| f64::from(apted.compute_edit_distance(&trees[a], &trees[b])))
            .sum::<f64>()
    };
    group.bench_function("apted", |bencher| bencher.iter(all_pairs));
    group.finish();
}
