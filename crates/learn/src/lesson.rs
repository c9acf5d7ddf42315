//! All that is learned from one set of logs.

use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Session;
use behaviorc_grammar::Grammar;
use behaviorc_lexer::acts::Classifier;
use behaviorc_recognizer::weighted::{Schema, Weights};
use behaviorc_recognizer::{Model, Settings};

use crate::corpus::Corpus;
use crate::holdout::{self, Fold, Scores};
use crate::rules::{Detail, Form, Ties, Writer};
use crate::training::{self, Setting, Trained};
use crate::{Clusters, acts, schema, warnings};

/// Rules alone must have read this many unseen instances, before they are trusted without a look at weights.
const FEWEST_FLAWLESS: usize = 40;

/// Rules alone are not worth trying against weights whose rehearsal scored this much more.
const HOPELESS: f64 = 0.05;

/// How to learn.
#[derive(Clone, Debug)]
pub struct Options {
    /// Write Orkin's rules, one for each distinct sequence, and no weights.
    pub exact: bool,
    /// How many events after each one the weights may look at.
    pub look_ahead: usize,
    /// How likely an affordance must be to count towards an object's cluster.
    pub threshold: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { exact: false, look_ahead: 32, threshold: Clusters::THRESHOLD }
    }
}

/// The parts of a pack. Each is there only if the logs had the labels for it.
#[derive(Debug, Default)]
pub struct Learned {
    /// Classes and rules, as the text of a `.bhv` file. For a pack that was given, only those that it lacks.
    pub rules: Option<String>,
    /// The weights of `search`. They are empty if the rules do better with none.
    pub weights: Option<Weights>,
    /// The dialogue act classifier.
    pub classifier: Option<Classifier>,
    /// What decided whether there are weights, as a sentence.
    pub verdict: Option<String>,
    /// What may make the pack poor.
    pub warnings: Vec<Diagnostic>,
}

pub(crate) type Failure = Box<Diagnostic>;

/// Learns a pack from whichever of `task` and `act` the sessions have. The same sessions give the same pack.
pub fn learn(sessions: &[&Session], options: &Options) -> Result<Learned, Failure> {
    let corpus = Corpus::new(sessions)?;
    let mut learned = Learned { classifier: acts::train(sessions), ..Learned::default() };
    if corpus.tasks.is_empty() {
        return if learned.classifier.is_some() { Ok(learned) } else { Err(no_labels()) };
    }
    let lesson = Lesson::new(&corpus, options);
    learned.warnings.extend(warnings::of_annotations(&corpus, &lesson.ties));
    if options.exact {
        return Ok(Learned { rules: Some(lesson.rules(Form::Exact)), ..learned });
    }

    let folds = holdout::folds(&corpus, 2);
    let (strict, scores) = try_rules_alone(&folds, options);
    if !scores.are_flawless() || scores.instances() < FEWEST_FLAWLESS {
        let rules = lesson.rules(Form::Loose);
        let trained = lesson.train(&unweighted(&rules)?);
        if scores.mean() < trained.score() - HOPELESS || !scores.beat(&trial(Form::Loose, &folds, options)) {
            learned.warnings.extend(warnings::of_training(&trained));
            return Ok(Learned { rules: Some(rules), weights: Some(trained.weights), ..learned });
        }
    }
    let verdict =
        format!("The rules need no weights: alone, they scored {:.3} on labels that were held out", scores.mean());
    Ok(Learned { rules: Some(lesson.rules(strict)), weights: Some(Weights::none()), verdict: Some(verdict), ..learned })
}

/// The plainest form of rule that does as well as any, and how well.
fn try_rules_alone(folds: &[Fold], options: &Options) -> (Form, Scores) {
    let by_verb = trial(Form::Strict(Detail::Verb), folds, options);
    if !by_verb.are_flawless() {
        let by_token = trial(Form::Strict(Detail::Token), folds, options);
        if by_token.mean() > by_verb.mean() {
            return (Form::Strict(Detail::Token), by_token);
        }
    }
    (Form::Strict(Detail::Verb), by_verb)
}

/// How packs of this `form` read what they were not learned from. One that cannot be made scores nothing.
fn trial(form: Form, folds: &[Fold], options: &Options) -> Scores {
    let learn = |fold: &Fold| {
        let corpus = Corpus::new(&fold.train.iter().collect::<Vec<_>>()).ok().filter(|corpus| corpus.levels() > 0)?;
        let lesson = Lesson::new(&corpus, options);
        let model = unweighted(&lesson.rules(form)).ok()?;
        let weights = (form == Form::Loose).then(|| lesson.train(&model).weights);
        Some(Arc::new(model.with_weights(weights)))
    };
    let mut scores = Scores::default();
    for fold in folds {
        let Some(model) = learn(fold) else { return Scores::default() };
        scores.add(&model, &fold.test);
    }
    scores
}

/// What rules and weights are both made from.
struct Lesson<'a> {
    corpus: &'a Corpus<'a>,
    clusters: Clusters,
    ties: Ties,
    schema: Schema,
    look_ahead: usize,
}

impl<'a> Lesson<'a> {
    fn new(corpus: &'a Corpus<'a>, options: &Options) -> Self {
        let events = corpus.examples.iter().flat_map(|example| &example.session.events);
        let ties = if options.exact { Ties::default() } else { Ties::find(corpus, None) };
        let schema = schema::choose(corpus, ties.binding.clone());
        Self {
            corpus,
            clusters: Clusters::find(events, options.threshold),
            ties,
            schema,
            look_ahead: options.look_ahead,
        }
    }

    fn rules(&self, form: Form) -> String {
        let writer = Writer::new(self.corpus, &self.ties, &self.schema, self.clusters.forest());
        let rules = self.corpus.by_task().into_iter().map(|(name, instances)| writer.rule(name, &instances, form));
        self.clusters.declarations() + &rules.collect::<String>()
    }

    fn train(&self, model: &Model) -> Trained {
        training::train(self.corpus, Setting::new(&self.schema, self.look_ahead, model))
    }
}

fn unweighted(rules: &str) -> Result<Model, Failure> {
    let grammar = Grammar::from_text(rules).map_err(unusable)?;
    Ok(Model::new(Arc::new(grammar), Settings::default()))
}

/// The error for learned rules that do not load.
pub(crate) fn unusable(diagnostics: Vec<Diagnostic>) -> Failure {
    let cause = diagnostics.iter().find(|diagnostic| diagnostic.is_error()).map_or("", |error| &error.message);
    Diagnostic::error(format!("these labels make rules that cannot be used: {cause}"))
        .hint("give the task another name, or split it into sub-tasks")
        .into()
}

pub(crate) fn no_labels() -> Failure {
    let hint = "fill in the `task` column (`@ task#1` in a .log file) to learn rules, or `act` beside `text` to learn dialogue acts";
    Diagnostic::error("the logs have no labels to learn from").hint(hint).into()
}
