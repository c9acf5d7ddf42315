//! Warns of tests that a stream's events cannot pass, without waiting for an end that may never come.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::field::StateField;
use behaviorc_events::{Event, field, fold};
use behaviorc_grammar::{Field, Grammar};
use behaviorc_learn::audit::{Census, Findings};
use behaviorc_pack::Pack;

/// How many events are seen before the first warnings. There may be more after each ten times as many.
const FIRST_LOOK: usize = 1000;

pub(super) struct Fields<'a> {
    grammar: &'a Grammar,
    census: Census,
    findings: Findings,
    events: usize,
    next_look: usize,
    /// The messages that have been given.
    told: Vec<String>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(pack: &'a Pack) -> Self {
        // A game adds an object's state and an utterance's act after they have gone by here.
        let is_in_line = |tested: &Field| {
            let (name, of_act) = (tested.name(), [&*field::ACT, &field::SPEECH, &field::CONTENT, &field::REFERENT]);
            let is_state = [field::PRE, field::POST].iter().any(|prefix| fold(name.as_str()).starts_with(prefix));
            let of_player = |state: &StateField| {
                state.name == *name && [&*field::ACTOR, &field::TARGET, &field::OBJECT].contains(&&state.owner)
            };
            let is_state = is_state || pack.options.states.iter().any(of_player);
            !(is_state || pack.classifier.is_some() && of_act.contains(&name))
        };
        let census = Census::new(pack.grammar(), is_in_line);
        let findings = census.begin();
        Self { grammar: pack.grammar(), census, findings, events: 0, next_look: FIRST_LOOK, told: Vec::new() }
    }

    /// Takes note of an event, and returns any warnings that are due.
    #[inline]
    pub(super) fn note(&mut self, event: &Event) -> Vec<Diagnostic> {
        self.census.note(event, &mut self.findings);
        self.events += 1;
        if self.events <= FIRST_LOOK {
            self.findings.add_columns(event.fields().iter().map(|(name, _)| name));
        }
        if self.events < self.next_look {
            return Vec::new();
        }
        self.next_look *= 10;
        self.new_warnings()
    }

    pub(super) fn new_warnings(&mut self) -> Vec<Diagnostic> {
        let mut warnings = self.census.warnings(&self.findings, self.grammar);
        warnings.retain(|warning| !self.told.contains(&warning.message));
        self.told.extend(warnings.iter().map(|warning| warning.message.clone()));
        warnings
    }
}
