//! Which sessions or players are alike, by the edit distance between their trees of tasks.
//!
//! Balint, Allbeck and Bidarra compare the behavior trees of actions, and name players' traces as the next thing to
//! compare. Here a session is such a tree. To put one task in another's place costs less the nearer they are in a
//! taxonomy, which is made of the pack's hierarchy and its classes.

mod groups;
mod subject;

use behaviorc_events::Name;
use behaviorc_grammar::Grammar;
use behaviorc_similarity::{Matrix, Tree};
use behaviorc_taxonomy::Forest;
use indexmap::IndexSet;

pub use self::groups::{Group, Trait};
pub use self::subject::{Label, Subject};

/// The most subjects that are put in groups, which takes the distance between every two.
pub const MOST_GROUPED: usize = 5_000;

/// Some subjects, ready to compare.
pub struct Likeness<'a> {
    subjects: &'a [Subject],
    labels: IndexSet<&'a Label>,
    trees: Vec<Tree>,
    tasks: Forest,
    classes: &'a Forest,
}

impl<'a> Likeness<'a> {
    /// `grammar` is the one that they were compiled with.
    pub fn new(subjects: &'a [Subject], grammar: &'a Grammar) -> Self {
        let mut labels = IndexSet::new();
        let mut tree = |subject: &'a Subject| Tree {
            labels: subject.nodes.iter().map(|node| labels.insert_full(&node.label).0 as u32).collect(),
            sizes: subject.nodes.iter().map(|node| node.size).collect(),
        };
        let trees = subjects.iter().map(&mut tree).collect();
        let mut tasks = Forest::default();
        for parent in grammar.tasks() {
            tasks.insert(&parent.name);
            // A task that has several parents goes under the first.
            parent.sub_tasks().for_each(|child| _ = tasks.link(&parent.name, &grammar.task(child).name));
        }
        Self { subjects, labels, trees, tasks, classes: grammar.classes() }
    }

    /// The others, each with its distance from `subject`, the nearest first.
    pub fn nearest(&self, subject: usize) -> Vec<(usize, f32)> {
        let costs = self.costs();
        let distances = behaviorc_similarity::distances_from(subject, &self.trees, &|a, b| costs.of(a, b));
        let mut others: Vec<(usize, f32)> =
            distances.into_iter().enumerate().filter(|&(other, _)| other != subject).collect();
        others.sort_by(|a, b| a.1.total_cmp(&b.1));
        others
    }

    /// The distance between every two.
    fn matrix(&self) -> Matrix {
        let costs = self.costs();
        Matrix::of_trees(&self.trees, &|a, b| costs.of(a, b))
    }

    /// It in `count` groups, the largest first; or with no count, in as many as stand apart best.
    pub fn groups(&self, count: Option<usize>) -> Vec<Group> {
        groups::find(self.subjects, &self.matrix(), count)
    }

    /// What sets one subject apart from another, the greatest difference first.
    pub fn differences(&self, subject: usize, from: usize) -> Vec<Trait> {
        groups::traits(&[&self.subjects[subject]], &[&self.subjects[from]])
    }

    fn costs(&self) -> Costs {
        // Past this, a label that is rare enough to come so late is like no other.
        const MOST: usize = 2_048;
        let labels: Vec<&Label> = self.labels.iter().take(MOST).copied().collect();
        Costs(labels.iter().map(|a| labels.iter().map(|b| self.cost(a, b)).collect()).collect())
    }

    /// The paper's Eq. 2, with 1 for things of different kinds.
    fn cost(&self, a: &Label, b: &Label) -> f32 {
        let by = |taxonomy: &Forest, a: &Name, b: &Name| 1.0 - taxonomy.wu_palmer(a.key(), b.key()) as f32;
        match (a, b) {
            _ if a == b => 0.0,
            (Label::Task(a), Label::Task(b)) => by(&self.tasks, a, b),
            (Label::LeftOver(a), Label::LeftOver(b)) => by(self.classes, a, b),
            _ => 1.0,
        }
    }
}

/// The cost of putting one label in another's place, by their numbers.
struct Costs(Vec<Vec<f32>>);

impl Costs {
    fn of(&self, a: u32, b: u32) -> f32 {
        let known = self.0.get(a as usize).and_then(|row| row.get(b as usize));
        known.copied().unwrap_or(if a == b { 0.0 } else { 1.0 })
    }
}
