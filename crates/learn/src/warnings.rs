//! What a learned pack cannot hold of its annotations, or has seen too little of.

use behaviorc_diagnostic::{Diagnostic, counted};
use behaviorc_events::Name;
use behaviorc_recognizer::Settings;

use crate::corpus::Corpus;
use crate::rules::Ties;
use crate::training::{MOST_OPEN, Trained};

pub(crate) fn of_annotations(corpus: &Corpus, ties: &Ties) -> Vec<Diagnostic> {
    let (mut warnings, tasks) = (Vec::from_iter(of_rare_tasks(corpus, |_| true)), corpus.by_task());
    if let Some(field) = ties.binding.as_ref().filter(|_| ties.breaks > 0) {
        let count = counted(ties.breaks, "instance");
        let warning =
            Diagnostic::warning(format!("the rules keep to one `{field}`, and so cannot read {count} as annotated"));
        warnings
            .push(warning.hint("so few were taken for slips; if they are right, take the variable out of their rules"));
    }
    let blanks: usize = tasks.iter().map(|(name, instances)| ties.blanks(name, instances)).sum();
    if blanks > 0 {
        let warning = Diagnostic::warning(format!(
            "the rules keep to one actor, and so cannot take {} with none",
            counted(blanks, "annotated event")
        ));
        warnings.push(warning.hint("fill in their actors, or give their rules `missing 1`"));
    }
    let max_span = Settings::default().max_span;
    for (name, instances) in &tasks {
        if instances.iter().any(|(_, instance)| instance.parent.is_some() && instance.last - instance.first > max_span)
        {
            let warning = Diagnostic::warning(format!("an instance of `{name}` lasts for more than {max_span} events"));
            warnings.push(warning.hint("raise `max_span` in pack.toml, or such a one will be closed early"));
        }
    }
    warnings
}

/// Names the tasks that get a rule from one instance.
pub(crate) fn of_rare_tasks(corpus: &Corpus, gets_rule: impl Fn(&Name) -> bool) -> Option<Diagnostic> {
    let tasks = corpus.by_task();
    let rare = tasks.iter().filter(|(name, instances)| instances.len() == 1 && gets_rule(name));
    let names: Vec<String> = rare.map(|(name, _)| format!("`{name}`")).collect();
    if names.is_empty() {
        return None;
    }
    let warning = Diagnostic::warning(format!("{} seen only once: {}", counted(names.len(), "task"), names.join(", ")));
    Some(warning.hint("a rule is written, but one instance shows little; annotate more, or check the spelling"))
}

pub(crate) fn of_training(trained: &Trained) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (report, level) in trained.reports.iter().zip(1..).filter(|(report, _)| report.out_of_reach > 0) {
        let warning = Diagnostic::warning(format!(
            "weights keep {MOST_OPEN} instances of a level open, and at level {level} that puts {} out of reach",
            counted(report.out_of_reach, "annotated step")
        ));
        warnings.push(
            warning.hint("log a field that all the events of a task share, such as the player, or split the sessions"),
        );
    }
    warnings
}
