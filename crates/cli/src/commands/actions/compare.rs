//! `behaviorc actions compare`

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::types::Float32Type;
use arrow_array::{ArrayRef, ListArray, RecordBatch, StringArray};
use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_similarity::{Comparison, Matrix, Options};
use behaviorc_taxonomy::Action;
use serde_json::{Value, json};

use super::sources::{Loaded, Sources};
use super::{Components, find};
use crate::commands::Threads;
use crate::console::{Console, Result, printable};
use crate::output::{Chunk, Output};
use crate::render::{columns, edits, heat_map};

/// The matrix takes memory in proportion to the square of their number, and the picture takes bytes.
const MOST_ACTIONS: usize = 20_000;
const MOST_DRAWN: usize = 1_000;

/// Measure how alike actions are
#[derive(clap::Args)]
pub(crate) struct Compare {
    #[command(flatten)]
    sources: Sources,
    /// What to measure [default: full; with --groups, components if any action has a condition or assertion]
    #[arg(long, value_enum)]
    metric: Option<Metric>,
    /// What to write
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Show only this action's nearest neighbours
    #[arg(long, value_name = "ACTION", conflicts_with_all = ["between", "groups"])]
    near: Option<String>,
    /// Show how two actions differ: the edit script, and the components
    #[arg(long, num_args = 2, value_names = ["A", "B"], conflicts_with_all = ["groups", "format"])]
    between: Vec<String>,
    /// Show the groups of interchangeable actions
    #[arg(long)]
    groups: bool,
    /// With --groups, the greatest distance at which two actions are joined
    #[arg(long, value_name = "DISTANCE", default_value_t = 0.0, requires = "groups")]
    within: f32,
    /// How many pairs or neighbours to show as text
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// How to turn a distance into a similarity [default: pair for text and --near, else l2]
    #[arg(long, value_enum)]
    similarity: Option<Similarity>,
    #[command(flatten)]
    components: Components,
    /// Ignore the taxonomies of actions and objects
    #[arg(long)]
    no_taxonomy: bool,
    /// Put each sub-action's own tree in place of its leaf
    #[arg(long)]
    expand: bool,
    /// Leave out the actions that have no behavior tree
    #[arg(long)]
    complex: bool,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Metric {
    /// The Levenshtein distance between the lists of leaves' names
    Names,
    /// The tree edit distance, with every edit costing 1
    Shape,
    /// The symmetric difference of the components, over their union
    Components,
    /// The tree edit distance, with renaming costed by taxonomy and components
    Full,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The most similar pairs, for reading
    Text,
    /// a,b,distance,similarity for each pair
    Csv,
    /// The names, and the matrices of distance and of both similarities
    Json,
    /// A heat map of similarity
    Svg,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Similarity {
    /// The paper's: 1 - distance / the L2 norm of the whole matrix
    L2,
    /// 1 - distance / (|A| + |B|), which does not depend on the other actions
    Pair,
}

struct Measured<'a> {
    comparison: &'a Comparison<'a>,
    matrix: Matrix,
    norm: f64,
}

impl Measured<'_> {
    fn similarity(&self, kind: Similarity, a: usize, b: usize) -> f64 {
        match (kind, self.matrix.distance(a, b)) {
            (_, 0.0) => 1.0,
            (Similarity::L2, distance) => 1.0 - f64::from(distance) / self.norm,
            (Similarity::Pair, distance) => self.comparison.pair_similarity(a, b, distance),
        }
    }

    fn name(&self, action: usize) -> &str {
        self.comparison.actions[action].name.as_str()
    }

    /// A row for each action: its name, and its distance from each.
    fn put_distances(&self, output: &mut Output) -> Result {
        let count = self.comparison.actions.len();
        let names = StringArray::from_iter_values((0..count).map(|action| self.name(action)));
        let rows = (0..count).map(|a| Some((0..count).map(move |b| Some(self.matrix.distance(a, b)))));
        let distances = ListArray::from_iter_primitive::<Float32Type, _, _>(rows);
        let batch =
            RecordBatch::try_from_iter([("action", Arc::new(names) as ArrayRef), ("distances", Arc::new(distances))]);
        output.put(Chunk::Batch(batch.map_err(|error| Diagnostic::error(error.to_string()))?))
    }

    fn row(&self, kind: Similarity, (a, b): (usize, usize), digits: i32) -> Vec<String> {
        let figures = [self.matrix.distance(a, b).into(), self.similarity(kind, a, b)]
            .map(|figure| rounded(figure, digits).to_string());
        [self.name(a), self.name(b)].map(str::to_owned).into_iter().chain(figures).collect()
    }
}

fn rounded(figure: f64, digits: i32) -> f64 {
    (figure * 10_f64.powi(digits)).round() / 10_f64.powi(digits)
}

impl Compare {
    pub(super) fn run(self, console: &Console) -> Result {
        self.threads.run(|| {
            let Loaded { abilities, mut output, .. } = self.sources.load(console)?;
            let has_logic = abilities.runnable().any(|action| !action.components.is_empty());
            let metric =
                match self.metric.unwrap_or(if self.groups && has_logic { Metric::Components } else { Metric::Full }) {
                    Metric::Names => behaviorc_similarity::Metric::Names,
                    Metric::Shape => behaviorc_similarity::Metric::Shape,
                    Metric::Components => behaviorc_similarity::Metric::Components,
                    Metric::Full => behaviorc_similarity::Metric::Full,
                };
            // An object that only matches through the taxonomy cannot stand in for the other both ways.
            let taxonomy = !(self.no_taxonomy || self.groups && self.within == 0.0);
            let options =
                Options { metric, components: self.components.of(&abilities)?, taxonomy, expand: self.expand };
            let mut actions: Vec<&Action> =
                abilities.runnable().filter(|action| !self.complex || action.behavior.is_some()).collect();
            if !self.between.is_empty() {
                let all: Vec<&Action> = abilities.actions.values().collect();
                actions = self.between.iter().map(|name| Ok(all[find(name, &all)?])).collect::<Result<_>>()?;
            }
            let most = if self.format == Format::Svg { MOST_DRAWN } else { MOST_ACTIONS };
            if actions.len() > most {
                return Err(Diagnostic::error(format!(
                    "there are {} actions, and this takes at most {most}",
                    actions.len()
                ))
                .hint("name fewer files, or give `--complex`")
                .into());
            }
            let mut diagnostics = Vec::new();
            let comparison = Comparison::new(&abilities, actions, &options, &mut diagnostics);
            console.report_log(&diagnostics);
            match comparison.actions.len() {
                2 if !self.between.is_empty() => output.write(edits::between(&comparison, metric))?,
                _ if !self.between.is_empty() => {}
                _ => {
                    let matrix = comparison.matrix();
                    self.write(&Measured { comparison: &comparison, norm: matrix.norm(), matrix }, &mut output)?;
                }
            }
            output.finish()
        })
    }

    fn write(&self, measured: &Measured, output: &mut Output) -> Result {
        const HEADER: [&str; 4] = ["a", "b", "distance", "similarity"];
        let count = measured.comparison.actions.len();
        let near = self.near.as_ref().map(|name| find(name, &measured.comparison.actions)).transpose()?;
        let kind = self.similarity.unwrap_or(if near.is_some() || self.format == Format::Text {
            Similarity::Pair
        } else {
            Similarity::L2
        });
        let closest = |most: usize| {
            let mut pairs: Vec<_> = match near {
                Some(a) => (0..count).filter(|&b| b != a).map(|b| (a, b)).collect(),
                None => measured.matrix.pairs().collect(),
            };
            // Of pairs that are equally alike, the larger trees have more to share.
            let size = |&(a, _): &(usize, usize)| {
                measured.comparison.actions[a].behavior.as_ref().map_or(1, |behavior| behavior.nodes().len())
            };
            let order = |x: &(usize, usize), y: &(usize, usize)| {
                measured
                    .similarity(kind, y.0, y.1)
                    .total_cmp(&measured.similarity(kind, x.0, x.1))
                    .then((size(y), x).cmp(&(size(x), y)))
            };
            if most < pairs.len() {
                pairs.select_nth_unstable_by(most, order);
                pairs.truncate(most);
            }
            pairs.sort_unstable_by(order);
            pairs
        };
        match self.format {
            _ if self.groups => output.write(self.groups(measured)?),
            Format::Text => {
                let title = format!("{}; the most similar:\n\n", counted(count, "action"));
                output.write(
                    title
                        + &columns::aligned(
                            &HEADER,
                            closest(self.top).into_iter().map(|pair| measured.row(kind, pair, 3)),
                        ),
                )
            }
            Format::Csv if near.is_some() => {
                output.write(columns::csv(&HEADER, closest(count).into_iter().map(|pair| measured.row(kind, pair, 6))))
            }
            Format::Csv => {
                output.write(columns::csv(&HEADER, []))?;
                (0..count).try_for_each(|a| {
                    output.write(columns::csv(&[], (a + 1..count).map(|b| measured.row(kind, (a, b), 6))))
                })
            }
            _ if near.is_some() => Err(Diagnostic::error("`--near` is written as text or CSV").into()),
            Format::Json if output.is_hosted() => measured.put_distances(output),
            Format::Json => {
                let matrix = |cell: &dyn Fn(usize, usize) -> f64| {
                    (0..count).map(|a| (0..count).map(|b| rounded(cell(a, b), 6)).collect::<Value>()).collect::<Value>()
                };
                let object = json!({
                    "actions": (0..count).map(|action| measured.name(action)).collect::<Value>(),
                    "distance": matrix(&|a, b| measured.matrix.distance(a, b).into()),
                    "similarity": matrix(&|a, b| measured.similarity(Similarity::L2, a, b)),
                    "pair_similarity": matrix(&|a, b| measured.similarity(Similarity::Pair, a, b)),
                });
                output.write(format!("{object}\n"))
            }
            Format::Svg => output
                .write(heat_map::svg(&(0..count).map(|action| measured.name(action)).collect::<Vec<_>>(), &|a, b| {
                    measured.similarity(kind, a, b)
                })),
        }
    }

    fn groups(&self, measured: &Measured) -> Result<String> {
        let groups: Vec<Vec<&str>> = measured
            .comparison
            .groups(&measured.matrix, self.within)
            .iter()
            .map(|group| group.iter().map(|&action| measured.name(action)).collect())
            .collect();
        Ok(match self.format {
            Format::Text => groups.iter().fold(
                format!("{} of interchangeable actions\n", counted(groups.len(), "group")),
                |mut text, group| {
                    _ = writeln!(text, "  {}", printable(&group.join(", ")));
                    text
                },
            ),
            Format::Csv => columns::csv(
                &["group", "name"],
                groups.iter().zip(1..).flat_map(|(group, number)| {
                    group.iter().map(move |name| vec![format!("{number}"), (*name).to_owned()])
                }),
            ),
            Format::Json => format!("{}\n", json!({ "groups": groups })),
            Format::Svg => return Err(Diagnostic::error("`--groups` is written as text, CSV or JSON").into()),
        })
    }
}
