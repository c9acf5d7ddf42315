//! The host's answers to a pack's questions.

use std::sync::Arc;

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::Name;
use behaviorc_grammar::Grammar;
use behaviorc_recognizer::GuardFn;

use crate::Error;

/// Answers to the guards that a pack declares.
#[derive(Clone, Default)]
pub struct Guards(Vec<(Name, GuardFn)>);

impl Guards {
    /// No answers yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers the guard `name`. `answer` is given the event's time in seconds, and the arguments' values.
    ///
    /// It is called while that event is observed, for each set of arguments that some reading could need. Only a pack
    /// with learned weights may ask later, so with one of those, an answer that can change should go by the time.
    pub fn with(mut self, name: &str, answer: impl Fn(f64, &[&str]) -> bool + Send + Sync + 'static) -> Self {
        let answer: GuardFn = Arc::new(move |time, values| {
            answer(time.seconds(), &values.iter().map(Name::as_str).collect::<smallvec::SmallVec<[_; 8]>>())
        });
        self.0.push((Name::new(name), answer));
        self
    }

    /// The answer to each of the grammar's guards, or an error that names each that has none.
    pub(crate) fn answers(&self, grammar: &Grammar) -> Result<Vec<GuardFn>, Error> {
        let (mut answers, mut missing) = (Vec::new(), Vec::new());
        for guard in grammar.guards() {
            match self.0.iter().rfind(|(name, _)| *name == guard.name) {
                Some((_, answer)) => answers.push(answer.clone()),
                None => {
                    let error = Diagnostic::error(format!("the host has not registered the guard `{}`", guard.name));
                    missing.push(error.at(guard.place.clone()).hint("give it an answer, with `Guards::with`"));
                }
            }
        }
        if missing.is_empty() { Ok(answers) } else { Err(Error(missing)) }
    }
}
