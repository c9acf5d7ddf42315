//! Groups of subjects around their most typical members, and what sets each apart.

use std::cmp::Reverse;

use behaviorc_similarity::Matrix;
use indexmap::IndexMap;

use super::{Label, Subject};

/// The most groups that are tried, when no count is given.
const MOST_TRIED: usize = 8;

/// Subjects that play alike.
#[derive(Clone, Debug)]
pub struct Group {
    /// Each by its number, with its distance from the most typical, which is first.
    pub members: Vec<(usize, f32)>,
    /// From -1 to 1, how much nearer its members are to one another than to the next group: their mean silhouette.
    pub separation: f32,
    /// How it differs from all other subjects, the clearest difference first.
    pub traits: Vec<Trait>,
}

/// How often two sets of subjects have one task, or one verb in no task.
#[derive(Clone, Debug)]
pub struct Trait {
    /// Which.
    pub label: Label,
    /// The mean count in the one set.
    pub own: f64,
    /// That in the other.
    pub others: f64,
}

pub(super) fn find(subjects: &[Subject], matrix: &Matrix, count: Option<usize>) -> Vec<Group> {
    let all = subjects.len();
    let counts = match count {
        Some(count) => count.min(all)..=count.min(all),
        None => 2.min(all)..=MOST_TRIED.min(all / 2).max(2.min(all)),
    };
    let (mut medoids, mut best) = (Vec::new(), None::<(f32, Partition)>);
    while medoids.len() < *counts.end() {
        let Some(next) = best_addition(&medoids, all, matrix) else { break };
        medoids.push(next);
        let partition = Partition::refined(&mut medoids, all, matrix);
        let score = if medoids.len() < *counts.start() { f32::MIN } else { partition.silhouettes.iter().sum() };
        if best.as_ref().is_none_or(|(most, _)| score > *most || *most == f32::MIN) {
            best = Some((score, partition));
        }
    }
    let Some((_, Partition { medoids, owners, silhouettes })) = best else { return Vec::new() };
    let group = |(number, medoid): (usize, usize)| {
        let (own, others): (Vec<usize>, Vec<usize>) = (0..all).partition(|&subject| owners[subject] == number);
        let mut members: Vec<_> = own.iter().map(|&member| (member, matrix.distance(member, medoid))).collect();
        members.sort_by(|a, b| (a.0 != medoid).cmp(&(b.0 != medoid)).then(a.1.total_cmp(&b.1)));
        let separation = own.iter().map(|&member| silhouettes[member]).sum::<f32>() / own.len() as f32;
        let [own, others] = [own, others].map(|set| set.into_iter().map(|at| &subjects[at]).collect::<Vec<_>>());
        Group { members, separation, traits: traits(&own, &others) }
    };
    let mut groups: Vec<Group> = medoids.into_iter().enumerate().map(group).collect();
    groups.sort_by_key(|group| Reverse(group.members.len()));
    groups
}

/// The subject that, as one more medoid, brings the others nearest to theirs. `None` if each is the same as a medoid.
fn best_addition(medoids: &[usize], all: usize, matrix: &Matrix) -> Option<usize> {
    let nearest = |subject| medoids.iter().map(|&medoid| matrix.distance(subject, medoid)).fold(f32::MAX, f32::min);
    let present: Vec<f32> = (0..all).map(nearest).collect();
    let cost = |new: usize| {
        (0..all).map(|other| f64::from(matrix.distance(new, other).min(present[other])).powi(2)).sum::<f64>()
    };
    let candidates = (0..all).filter(|&subject| present[subject] > 0.0).map(|subject| (cost(subject), subject));
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, subject)| subject)
}

struct Partition {
    medoids: Vec<usize>,
    /// For each subject, the number of its medoid.
    owners: Vec<usize>,
    silhouettes: Vec<f32>,
}

impl Partition {
    /// Gives each subject to its nearest medoid, and moves each medoid to the middle of its group, until none moves.
    fn refined(medoids: &mut Vec<usize>, all: usize, matrix: &Matrix) -> Self {
        const MOST_ROUNDS: usize = 50;
        let owners_of = |medoids: &[usize]| -> Vec<usize> {
            let nearness = |subject, number: usize| matrix.distance(subject, medoids[number]);
            let nearest =
                |subject| (0..medoids.len()).min_by(|&a, &b| nearness(subject, a).total_cmp(&nearness(subject, b)));
            let own = |subject| medoids.iter().position(|&medoid| medoid == subject);
            (0..all).map(|subject| own(subject).or_else(|| nearest(subject)).unwrap_or(0)).collect()
        };
        let mut owners = owners_of(medoids);
        for _ in 0..MOST_ROUNDS {
            let middle = |number: usize| {
                let members: Vec<usize> = (0..all).filter(|&subject| owners[subject] == number).collect();
                let spread =
                    |one| members.iter().map(|&other| f64::from(matrix.distance(one, other)).powi(2)).sum::<f64>();
                let spreads = members.iter().map(|&member| (spread(member), member));
                spreads.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(medoids[number], |(_, member)| member)
            };
            let moved: Vec<usize> = (0..medoids.len()).map(middle).collect();
            if moved == *medoids {
                break;
            }
            *medoids = moved;
            owners = owners_of(medoids);
        }
        let silhouettes = (0..all).map(|subject| silhouette(subject, &owners, medoids.len(), matrix)).collect();
        Self { medoids: medoids.clone(), owners, silhouettes }
    }
}

/// Rousseeuw's, which is 0 for a subject that is alone in its group.
fn silhouette(subject: usize, owners: &[usize], groups: usize, matrix: &Matrix) -> f32 {
    let mut sums = vec![(0.0, 0.0); groups];
    for (other, &owner) in owners.iter().enumerate().filter(|&(other, _)| other != subject) {
        sums[owner] = (sums[owner].0 + matrix.distance(subject, other), sums[owner].1 + 1.0);
    }
    let (sum, count) = sums.swap_remove(owners[subject]);
    let outside = sums.iter().map(|(sum, count)| sum / count).reduce(f32::min);
    match outside {
        Some(outside) if count > 0.0 && outside + sum > 0.0 => (outside - sum / count) / outside.max(sum / count),
        _ => 0.0,
    }
}

/// The labels whose counts differ between the two sets, in order of that difference over its spread.
pub(super) fn traits(own: &[&Subject], others: &[&Subject]) -> Vec<Trait> {
    // For each label and side, the mean of its counts and of their squares.
    let mut moments = IndexMap::<&Label, [(f64, f64); 2]>::new();
    for (side, set) in [own, others].into_iter().enumerate() {
        for subject in set {
            let mut counts = IndexMap::<&Label, f64>::new();
            subject.nodes.iter().skip(1).for_each(|node| *counts.entry(&node.label).or_default() += 1.0);
            for (label, count) in counts {
                let (mean, square) = &mut moments.entry(label).or_default()[side];
                (*mean, *square) = (*mean + count / set.len() as f64, *square + count * count / set.len() as f64);
            }
        }
    }
    let clarity = |sides: &[(f64, f64); 2]| {
        let variance: f64 = sides.iter().map(|(mean, square)| square - mean * mean).sum();
        // Counts that never vary would make any difference infinitely clear.
        (sides[0].0 - sides[1].0).abs() / (variance.max(0.0) + 0.25).sqrt()
    };
    moments.retain(|_, sides| clarity(sides) > 1e-6 && !others.is_empty());
    moments.sort_by(|_, a, _, b| clarity(b).total_cmp(&clarity(a)));
    moments.into_iter().map(|(label, [(own, _), (others, _)])| Trait { label: label.clone(), own, others }).collect()
}
