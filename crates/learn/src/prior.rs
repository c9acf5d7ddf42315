//! Learning for a pack that is given. The pack is the prior: what is learned is kept only if it reads unseen labels
//! better than the pack does.

use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Name, Session};
use behaviorc_grammar::Grammar;
use behaviorc_lexer::acts::{Classifier, Conversation};
use behaviorc_recognizer::Model;
use behaviorc_recognizer::weighted::Weights;

use crate::corpus::Corpus;
use crate::holdout::{self, Scores};
use crate::lesson::{Failure, no_labels, unusable};
use crate::rules::{Detail, Form, Ties, Writer};
use crate::training::{self, Setting, Trained};
use crate::{Learned, Options, acts, schema, warnings};

const FOLDS: usize = 3;

/// How many events of a conversation stay together, when utterances are held out.
const STRETCH: usize = 16;

/// No more folds are tried once this many instances have been read.
const ENOUGH: usize = 1000;

/// A way to get weights for the pack.
#[derive(Clone, Copy)]
enum Remedy {
    /// Move its own a little.
    Adjust,
    /// Train new ones for so many `levels`, from the lowest. As far as `trust` is below 1, they score as rules alone do.
    Train { levels: usize, trust: f32 },
}

/// Learns what a pack lacks, from whichever labels the sessions have: rules for new tasks, and weights or a classifier that
/// do better than its own. With it comes the model that those make of `given`.
pub fn fit(
    sessions: &[&Session],
    given: &Arc<Model>,
    classifier: Option<&Classifier>,
    options: &Options,
) -> Result<(Learned, Arc<Model>), Failure> {
    let new = acts::train(sessions);
    let has_acts = new.is_some();
    let new = new.filter(|_| classifier.is_none_or(|own| can_better(own, sessions)));
    // The rules will meet the acts that the classifier gives.
    let with_acts = |session: &&Session| {
        let mut session = Session::clone(session);
        if let Some(classifier) = new.as_ref().or(classifier) {
            classifier.complete_session(&mut session.events);
        }
        session
    };
    let sessions: Vec<Session> = sessions.iter().map(with_acts).collect();
    let (sessions, mut learned) =
        (&sessions.iter().collect::<Vec<_>>(), Learned { classifier: new, ..Learned::default() });
    let model = add_tasks(sessions, given, &mut learned)?;
    let corpus = Corpus::for_grammar(sessions, model.grammar())?;
    if corpus.tasks.is_empty() {
        return if has_acts { Ok((learned, model)) } else { Err(no_labels()) };
    }

    let mut as_given = Scores::default();
    as_given.add(&model, corpus.examples.iter().map(|example| example.session));
    let can_gain = !as_given.are_flawless() && corpus.levels() > 0 && !model.grammar().lanes()[0].is_top_down;
    let Some((remedy, before, after)) = can_gain.then(|| best_remedy(&corpus, &model, options)).flatten() else {
        let score = as_given.mean();
        learned.verdict =
            Some(format!("The pack scores {score:.3} on these labels, and new weights would not better that"));
        learned.weights = model.weights().is_none().then(Weights::none);
        return Ok((learned, model));
    };
    learned.verdict =
        Some(format!("On labels that were held out, new weights took the score from {before:.3} to {after:.3}"));
    let mut teacher = Teacher { corpus: &corpus, model: &model, options, trained: None };
    learned.weights = teacher.weights(remedy);
    learned.warnings.extend(teacher.trained.iter().flat_map(warnings::of_training));
    let model = Arc::new(model.reweighted(learned.weights.clone()));
    Ok((learned, model))
}

/// Whether a classifier that is trained on two thirds of the utterances gets more of the rest right than `given` does.
fn can_better(given: &Classifier, sessions: &[&Session]) -> bool {
    let stretches = sessions.iter().flat_map(|session| session.events.chunks(STRETCH));
    let (mut train, mut test) = (Vec::new(), Vec::new());
    for (number, events) in stretches.enumerate() {
        let side = if number % FOLDS == FOLDS - 1 { &mut test } else { &mut train };
        side.push(Session { events: events.to_vec(), ..Session::default() });
    }
    let right = |classifier: &Classifier| {
        let mut count = 0;
        for session in &test {
            let mut conversation = Conversation::default();
            for event in &session.events {
                let mut guess = if event.text().is_some() { event.with_act("") } else { event.clone() };
                classifier.complete(&mut guess, &mut conversation);
                count += usize::from(event.text().is_some() && event.act().is_some() && guess.act() == event.act());
            }
        }
        count
    };
    acts::train(&train.iter().collect::<Vec<_>>()).is_some_and(|new| right(&new) > right(given))
}

/// `given`, with a rule for each task that it lacks. Those, and the alternatives that their parents need, go in `learned`.
fn add_tasks(sessions: &[&Session], given: &Arc<Model>, learned: &mut Learned) -> Result<Arc<Model>, Failure> {
    let grammar = given.grammar();
    let (labelled, mut is_lacking) = (Corpus::for_grammar(sessions, grammar)?, false);
    for (name, _) in labelled.tasks.values().filter(|(_, level)| *level == 0) {
        learned.warnings.push(if is_new(name, grammar) {
            is_lacking = true;
            let warning = Diagnostic::warning(format!("the pack had no rule for `{name}`, so one was added"));
            warning.suggest(name.as_str(), grammar.tasks().iter().map(|task| task.name.as_str()), "look it over")
        } else {
            let warning = Diagnostic::warning(format!("`{name}` is not in the main layer, so its label was ignored"));
            warning.hint("only that layer's tasks own the events of the `task` column")
        });
    }
    if !is_lacking {
        return Ok(given.clone());
    }

    let corpus = Corpus::new(sessions)?;
    learned.warnings.extend(warnings::of_rare_tasks(&corpus, |name| is_new(name, grammar)));
    let (ties, schema) = (Ties::find(&corpus, Some(grammar)), schema::choose(&corpus, None));
    let writer = Writer::new(&corpus, &ties, &schema, grammar.classes());
    let mut best = (f64::MIN, given.clone());
    for detail in [Detail::Verb, Detail::Token] {
        let rules = new_rules(&corpus, &writer, grammar, Form::Strict(detail));
        let extended = grammar.with_file("learned.bhv", &rules).map_err(unusable)?;
        let weights = given.weights().map(|own| Weights::clone(own));
        let model = Arc::new(Model::new(Arc::new(extended), given.settings().clone()).with_weights(weights));
        let mut scores = Scores::default();
        scores.add(&model, corpus.examples.iter().map(|example| example.session));
        if scores.mean() > best.0 {
            (best, learned.rules) = ((scores.mean(), model), Some(rules));
        }
    }
    Ok(best.1)
}

fn is_new(name: &Name, grammar: &Grammar) -> bool {
    grammar.tasks().iter().all(|task| task.name != *name)
}

fn new_rules(corpus: &Corpus, writer: &Writer, grammar: &Grammar, form: Form) -> String {
    let mut rules = String::new();
    for (name, mut instances) in corpus.by_task() {
        if is_new(name, grammar) {
            rules += &writer.rule(name, &instances, form);
            continue;
        }
        instances.retain(|(example, instance)| {
            instance.children.iter().any(|&child| is_new(&example.reading.instances()[child].task, grammar))
        });
        if !instances.is_empty() {
            rules += &writer.extension(name, &instances, form);
        }
    }
    rules
}

/// The remedy that does best on labels that it has not seen, if that beats `model`; with the scores of both.
fn best_remedy(corpus: &Corpus, model: &Arc<Model>, options: &Options) -> Option<(Remedy, f64, f64)> {
    let mut remedies = Vec::from_iter(model.weights().map(|_| Remedy::Adjust));
    for levels in 1..=corpus.levels() {
        remedies.extend([0.3, 1.0].map(|trust| Remedy::Train { levels, trust }));
    }
    let (mut before, mut after) = (Scores::default(), vec![Scores::default(); remedies.len()]);
    for fold in holdout::folds(corpus, FOLDS) {
        let own = Corpus::for_grammar(&fold.train.iter().collect::<Vec<_>>(), model.grammar()).ok()?;
        let mut teacher = Teacher { corpus: &own, model, options, trained: None };
        before.add(model, &fold.test);
        for (&remedy, scores) in remedies.iter().zip(&mut after) {
            scores.add(&Arc::new(model.reweighted(teacher.weights(remedy))), &fold.test);
        }
        if before.instances() >= ENOUGH {
            break;
        }
    }
    let better = remedies.into_iter().zip(after).filter(|(_, scores)| scores.beat(&before));
    let (remedy, after) = better.min_by(|a, b| b.1.mean().total_cmp(&a.1.mean()))?;
    Some((remedy, before.mean(), after.mean()))
}

/// Gives the weights of any remedy, and trains new ones only once.
struct Teacher<'a> {
    corpus: &'a Corpus<'a>,
    model: &'a Model,
    options: &'a Options,
    trained: Option<Trained>,
}

impl Teacher<'_> {
    fn weights(&mut self, remedy: Remedy) -> Option<Weights> {
        let Self { corpus, model, options, .. } = *self;
        let Remedy::Train { levels, trust } = remedy else {
            let own = model.weights()?;
            return Some(training::adjust(corpus, own, Setting::new(&own.schema, own.look_ahead, model)));
        };
        let trained = self.trained.get_or_insert_with(|| {
            let binding = Ties::binding_of(corpus).filter(|field| model.untied_task(field).is_none());
            training::train(corpus, Setting::new(&schema::choose(corpus, binding), options.look_ahead, model))
        });
        let mut weights = trained.weights.clone();
        weights.levels.truncate(levels);
        weights.levels.iter_mut().for_each(|level| training::temper(level, trust));
        Some(weights)
    }
}
