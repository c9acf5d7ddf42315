//! All that is learned from one set of logs.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Session;
use behaviorc_grammar::Grammar;
use behaviorc_lexer::acts::Classifier;
use behaviorc_recognizer::weighted::Weights;

use crate::corpus::Corpus;
use crate::{Clusters, acts, rules, schema, training};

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
    /// Classes and rules, as the text of a `.bhv` file.
    pub rules: Option<String>,
    /// The weights of `search`.
    pub weights: Option<Weights>,
    /// The dialogue act classifier.
    pub classifier: Option<Classifier>,
    /// What may make the pack poor.
    pub warnings: Vec<Diagnostic>,
}

/// Learns a pack from whichever of `task` and `act` the sessions have. The same sessions give the same pack.
pub fn learn(sessions: &[&Session], options: &Options) -> Result<Learned, Box<Diagnostic>> {
    let corpus = Corpus::new(sessions)?;
    let mut learned = Learned { classifier: acts::train(sessions), ..Learned::default() };
    if corpus.tasks.is_empty() {
        return if learned.classifier.is_some() { Ok(learned) } else { Err(no_labels()) };
    }
    if let Some((name, _)) = corpus.tasks.values().find(|(name, _)| {
        name.as_str().contains('#') || ["?", "other"].contains(&name.as_str().to_lowercase().as_str())
    }) {
        let hint =
            "a label is `name` or `name#number`; `OTHER` and `?` take no number, and a name has no `#` of its own";
        return Err(Diagnostic::error(format!("a task cannot be named `{name}`")).hint(hint).into());
    }
    let clusters =
        Clusters::find(corpus.examples.iter().flat_map(|example| &example.session.events), options.threshold);
    let schema = schema::choose(&corpus);
    let write = if options.exact { rules::exact } else { rules::general };
    learned.rules = Some(clusters.declarations() + &write(&corpus, &schema, clusters.forest()));
    learned.weights = (!options.exact).then(|| training::train(&corpus, schema, clusters.forest(), options.look_ahead));
    learned.warnings.extend(rare_tasks(&corpus));
    Ok(learned)
}

/// Learns weights for the rules of `grammar`, and a classifier, from whichever labels the sessions have.
pub fn fit(sessions: &[&Session], grammar: &Grammar, options: &Options) -> Result<Learned, Box<Diagnostic>> {
    let corpus = Corpus::for_grammar(sessions, grammar)?;
    let mut learned = Learned { classifier: acts::train(sessions), ..Learned::default() };
    let names = || grammar.tasks().iter().map(|task| task.name.as_str());
    for (name, _) in corpus.tasks.values().filter(|(_, level)| *level == 0) {
        let warning = Diagnostic::warning(format!("the logs have the task `{name}`, but the pack has no rule for it"));
        learned.warnings.push(warning.suggest(name.as_str(), names(), "its label was ignored"));
    }
    if corpus.levels() > 0 {
        learned.weights =
            Some(training::train(&corpus, schema::choose(&corpus), grammar.classes(), options.look_ahead));
        learned.warnings.extend(rare_tasks(&corpus));
    } else if let Some((name, _)) = corpus.tasks.values().next() {
        let error = Diagnostic::error("none of the logs' tasks is in the pack");
        return Err(error.suggest(name.as_str(), names(), "to learn rules for them, leave out `-g`").into());
    } else if learned.classifier.is_none() {
        return Err(no_labels());
    }
    Ok(learned)
}

fn no_labels() -> Box<Diagnostic> {
    let hint = "fill in the `task` column (`@ task#1` in a .log file) to learn rules, or `act` beside `text` to learn dialogue acts";
    Diagnostic::error("the logs have no labels to learn from").hint(hint).into()
}

fn rare_tasks(corpus: &Corpus) -> Option<Diagnostic> {
    let instances = || corpus.examples.iter().flat_map(|example| example.reading.instances());
    let seen_once = corpus
        .tasks
        .values()
        .filter(|(name, _)| instances().filter(|instance| instance.task == *name).take(2).count() == 1);
    let names: Vec<_> = seen_once.map(|(name, _)| format!("`{name}`")).collect();
    let warning = Diagnostic::warning(format!("{} seen only once: {}", counted(names.len(), "task"), names.join(", ")));
    (!names.is_empty())
        .then(|| warning.hint("a rule is written, but one instance shows little; annotate more, or check the spelling"))
}
