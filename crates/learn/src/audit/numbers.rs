//! Tests of numbers that fail throughout some logs, since a value is never a number or a divisor is always zero.

use behaviorc_diagnostic::Diagnostic;
use behaviorc_events::{Event, Name, Session};
use behaviorc_grammar::{
    Amount, Condition, Criterion, Field, FilterId, Grammar, Inputs, Measure, Operator, Pattern, Span, Spelled, Step,
    Task,
};
use indexmap::IndexSet;

/// How many of a field's numbers are tried in a divisor.
const SAMPLES: usize = 4;

/// A warning for each such test, at its step or its `where`.
pub fn failing_numbers(grammar: &Grammar, sessions: &[&Session]) -> Vec<Diagnostic> {
    let mut by_filter = vec![Vec::new(); grammar.filters().count()];
    let mut passed = Vec::<FilterId>::new();
    for event in sessions.iter().flat_map(|session| &session.events) {
        grammar.filters().find(event, &mut passed);
        passed.drain(..).for_each(|filter| by_filter[filter.0 as usize].push(event));
    }
    let (logs, mut warnings) = (Logs { grammar, sessions, by_filter }, Vec::new());
    for task in grammar.tasks() {
        for (faults, span) in logs.faults_of(task) {
            for fault in faults {
                let warning = Diagnostic::warning(format!("in the logs, this test always fails: {fault}"));
                let hint = "a value that is no number fails a test, and so does a division by zero";
                warnings.push(warning.at(grammar.place(span)).hint(hint));
            }
        }
    }
    warnings.dedup();
    warnings
}

struct Logs<'a> {
    grammar: &'a Grammar,
    sessions: &'a [&'a Session],
    /// The events that pass each filter.
    by_filter: Vec<Vec<&'a Event>>,
}

/// Some of the values that a field or a variable has.
#[derive(Default)]
struct Seen {
    numbers: IndexSet<Name>,
    word: Option<Name>,
}

impl Logs<'_> {
    fn faults_of(&self, task: &Task) -> Vec<(IndexSet<String>, Span)> {
        let mut found = Vec::new();
        for number in task.steps_in_use() {
            let faults = match &task.steps[number] {
                Step::Take(pattern) | Step::Observe(pattern) => self.in_pattern(pattern, task),
                Step::Call(call) => self.in_criteria(&call.criteria, task),
                Step::End(_) => continue,
            };
            found.push((faults, task.origin.steps[number]));
        }
        let absences = task.absences.iter().zip(&task.origin.absences);
        let forbidden = absences.flat_map(|(patterns, span)| patterns.iter().map(move |pattern| (pattern, span)));
        for (pattern, &span) in task.unless.iter().zip(&task.origin.unless).chain(forbidden) {
            found.push((self.in_pattern(pattern, task), span));
        }
        if let Some((proviso, span)) = task.proviso.as_ref().zip(task.origin.proviso) {
            let mut faults = self.in_criteria(std::slice::from_ref(&proviso.criterion), task);
            for (field, seen) in proviso.measures.iter().filter_map(|measure| self.of_measure(measure, task)) {
                faults.extend(seen.never_a_number(field.name().as_str()));
            }
            found.push((faults, span));
        }
        found
    }

    fn in_pattern(&self, pattern: &Pattern, task: &Task) -> IndexSet<String> {
        let mut faults = self.in_criteria(&pattern.criteria, task);
        for field in self.grammar.compared_fields(pattern) {
            // No event passes a filter whose own comparison always fails, so all that have its verb are looked at.
            let verbs: Option<Vec<_>> = self.grammar.verbs_of(pattern.filter).map(Iterator::collect);
            let events = self.sessions.iter().flat_map(|session| &session.events);
            let mut seen = Seen::default();
            seen.add(
                field,
                events.filter(|event| verbs.as_ref().is_none_or(|verbs| verbs.contains(&event.action.kind()))),
            );
            faults.extend(seen.never_a_number(field.name().as_str()));
        }
        for join in &pattern.joins {
            if let Condition::Compare(_, bound) = &join.condition {
                faults.extend(self.in_amount(bound, task));
            }
        }
        faults
    }

    fn in_criteria(&self, criteria: &[Criterion], task: &Task) -> IndexSet<String> {
        let mut faults = IndexSet::new();
        for test in criteria.iter().flat_map(Criterion::tests) {
            let is_plain = |amount: &Amount| matches!(amount, Amount::Value(_) | Amount::Variable(_));
            match test {
                Criterion::Same(left, right, _) if is_plain(left) && is_plain(right) => {}
                Criterion::Compare(left, _, right) | Criterion::Same(left, right, _) => {
                    faults.extend([left, right].into_iter().flat_map(|side| self.in_amount(side, task)));
                }
                _ => {}
            }
        }
        faults
    }

    fn in_amount(&self, amount: &Amount, task: &Task) -> Vec<String> {
        let used = amount.variables();
        let of = |variable| if used >> variable & 1 == 1 { self.of_variable(variable, task) } else { Seen::default() };
        let seen: Vec<Seen> = (0..task.variables).map(of).collect();
        let names = seen.iter().zip(&task.origin.variables);
        let mut faults: Vec<String> =
            names.filter_map(|(seen, name)| seen.never_a_number(&format!("${name}"))).collect();
        for part in amount.parts() {
            let Amount::Chain(_, rest) = part else { continue };
            if rest
                .iter()
                .any(|(operator, divisor)| *operator == Operator::Divide && self.is_always_zero(divisor, &seen, task))
            {
                faults.push("it divides by zero".to_owned());
            }
        }
        faults
    }

    fn is_always_zero(&self, amount: &Amount, seen: &[Seen], task: &Task) -> bool {
        if let Amount::Total(measure) = amount {
            let Some((_, seen)) = self.of_measure(&task.measures()[*measure], task) else { return false };
            return !seen.numbers.is_empty() && seen.numbers.iter().all(|name| name.number() == Some(0.0));
        }
        // Each variable goes through its samples at a pace of its own, so that two of one field do not keep in step.
        (0..SAMPLES * SAMPLES).all(|round| {
            let sample = |(variable, seen): (usize, &Seen)| {
                seen.numbers.get_index((round + variable * (round / SAMPLES)) % seen.numbers.len().max(1)).cloned()
            };
            let values: Vec<Option<Name>> = seen.iter().enumerate().map(sample).collect();
            amount.number(&Inputs::of(&Spelled, &values)) == Some(0.0)
        })
    }

    /// `None` unless it is made of a field's numbers.
    fn of_measure<'m>(&self, measure: &'m Measure, task: &Task) -> Option<(&'m Field, Seen)> {
        let (field, _) = measure.source.as_ref().filter(|_| measure.aggregate.is_of_numbers())?;
        let mut seen = Seen::default();
        task.taken().for_each(|pattern| seen.add(field, self.passing(pattern)));
        Some((field, seen))
    }

    /// Nothing is known of one that a sub-task may bind.
    fn of_variable(&self, variable: usize, task: &Task) -> Seen {
        let mut seen = Seen::default();
        if task.steps.iter().any(|step| matches!(step, Step::Call(call) if call.variables >> variable & 1 == 1)) {
            return seen;
        }
        for pattern in task.patterns() {
            let binding = pattern.joins.iter().filter(|join| join.condition.binds() >> variable & 1 == 1);
            binding.for_each(|join| seen.add(&join.source, self.passing(pattern)));
        }
        seen
    }

    fn passing(&self, pattern: &Pattern) -> impl Iterator<Item = &Event> {
        self.by_filter[pattern.filter.0 as usize].iter().copied()
    }
}

impl Seen {
    fn add<'a>(&mut self, field: &Field, events: impl Iterator<Item = &'a Event>) {
        for value in events.filter_map(|event| field.of(event)) {
            for member in value.each() {
                if self.numbers.len() == SAMPLES {
                    return;
                } else if member.number().is_some() {
                    self.numbers.insert(member.clone());
                } else {
                    self.word.get_or_insert_with(|| member.clone());
                }
            }
        }
    }

    fn never_a_number(&self, name: &str) -> Option<String> {
        let word = self.word.as_ref().filter(|_| self.numbers.is_empty())?;
        Some(format!("`{name}` is never a number, but such as `{word:.40}`"))
    }
}
