//! Builds one task, and checks what can only be seen in the whole of it.

use behaviorc_diagnostic::Diagnostic;

use super::definitions::Entry;
use super::inline::Inliner;
use super::{Context, Report, lookbacks};
use crate::lower::{TooLarge, lower};
use crate::syntax::ast::{Limit, LimitKind, Span, Word};
use crate::{Aggregate, Automaton, Filters, Origin, State, Step, Task, limits, liveness};

pub(super) fn build<'p>(entry: &Entry<'p>, context: &mut Context<'_, 'p>) -> Task {
    let mut inliner = Inliner::new(entry, context);
    let (shape, unless) = inliner.whole(entry);
    let (proviso, proviso_span) = inliner.whole_proviso(entry).unzip();
    let Inliner { layer, steps, spans, absences, variables, labels, mut damaged, .. } = inliner;
    let report = &mut context.report;
    let Word { name, span, .. } = &entry.base.name;
    if layer > 0 && name.as_str().contains(char::is_control) {
        report.error(*span, "the name of a task in a layer cannot have a control character", "choose another name");
    }
    let steps: Vec<Step> = steps.into_iter().collect();
    let lowered = if context.has_overflowed { Ok(Automaton::default()) } else { lower(&shape, &steps) };
    let automaton = lowered.unwrap_or_else(|TooLarge| {
        let hint = "a wide `all(…)` and nested counts multiply states; move some of their parts into sub-tasks";
        report.error(*span, format!("the automaton of `{name}` is too large"), hint);
        damaged = true;
        Automaton::default()
    });
    let (absences, absence_spans): (Vec<_>, Vec<_>) = absences.into_iter().unzip();
    let (unless, unless_spans) = unless.into_iter().unzip();
    let limits = [LimitKind::Within, LimitKind::Gap].map(|kind| {
        entry.parts().flat_map(|part| &part.limits).find(|limit| limit.kind == kind).map(|limit| limit.span)
    });
    let names = variables.iter().map(|word| word.name.clone()).collect();
    let mut task = Task {
        origin: Origin {
            shape,
            variables: names,
            steps: spans,
            absences: absence_spans,
            unless: unless_spans,
            limits,
            proviso: proviso_span,
        },
        name: name.clone(),
        place: report.place(*span),
        level: 0,
        layer,
        lane: 0,
        only_watches: false,
        parameters: entry.base.parameters.len().min(variables.len()),
        variables: variables.len(),
        within: limit(entry, LimitKind::Within, report).and_then(|limit| limit.time),
        gap: limit(entry, LimitKind::Gap, report).and_then(|limit| limit.time),
        prior: limit(entry, LimitKind::Prior, report).map_or(1.0, |limit| limit.number),
        missing: limit(entry, LimitKind::Missing, report).map(|limit| limit.number as usize),
        cycle: None,
        methods: None,
        unless,
        absences,
        lookbacks: Vec::new(),
        proviso,
        steps,
        automaton,
    };
    take_what_it_only_watches(&mut task);
    let leading = lookbacks::leading(&task);
    if leading != 0 {
        lookbacks::separate(&mut task, leading, context.filters, report);
    }
    liveness::survey(&mut task);
    if !damaged {
        check_ownership(&task, *span, report);
        check_absences(&task, leading, report);
        check_counts(&task, context.filters, report);
        if let Some(warning) = endless_watch(&task) {
            report.add(*span, warning);
        }
        check_bound(&task, *span, &variables, report);
        for [start, end] in labels.values() {
            if let (None, Some(Word { name, span, .. })) = (start, end) {
                report.error(
                    *span,
                    format!("`end({name})` has no start"),
                    format!("write `start({name})`, or `start(task as {name})`, before it"),
                );
            }
        }
    }
    task
}

/// Reports the mistakes in a token or fragment, whether or not any task uses it.
pub(super) fn check_alone<'p>(entry: &Entry<'p>, context: &mut Context<'_, 'p>) {
    Inliner::new(entry, context).whole(entry);
}

/// The limit of this kind, on the task or on one of its extensions.
fn limit(entry: &Entry, kind: LimitKind, report: &mut Report) -> Option<Limit> {
    let mut limits = entry.parts().flat_map(|part| &part.limits).filter(|limit| limit.kind == kind);
    let first = limits.next()?;
    for second in limits {
        let message = format!("`{}` has this limit already", entry.name());
        report.clash(second.span, first.span, message, "one limit covers the task and its extensions");
    }
    match kind {
        LimitKind::Within | LimitKind::Gap if first.time.is_none() => {
            report.error(first.span, "this duration is too long", "for no limit, leave it out");
        }
        LimitKind::Prior if !(1e-9..=1e9).contains(&first.number) => {
            report.error(first.span, "a prior is from 0.000000001 to 1,000,000,000", "the default is 1");
        }
        LimitKind::Missing if first.number > limits::MISSING as f64 => {
            let message = format!("at most {} steps may be missing", limits::MISSING);
            report.error(first.span, message, "make the others optional, with `?`");
        }
        _ => return Some(*first),
    }
    None
}

/// A rule of only `&` steps goes through them as any rule takes its own. Its lane is what keeps it from contending.
fn take_what_it_only_watches(task: &mut Task) {
    let states = &mut task.automaton.states;
    task.only_watches = states.iter().any(|state| !state.observes.is_empty())
        && states.iter().all(|state| state.takes.is_empty() && state.calls.is_empty());
    if !task.only_watches {
        return;
    }
    for state in states {
        std::mem::swap(&mut state.takes, &mut state.observes);
    }
    for step in &mut task.steps {
        if let Step::Observe(pattern) = step {
            *step = Step::Take(pattern.clone());
        }
    }
}

fn check_ownership(task: &Task, span: Span, report: &mut Report) {
    if task.automaton.states.iter().all(|state| state.takes.is_empty() && state.calls.is_empty()) {
        report.error(
            span,
            format!("`{}` has no event, so it can never be found", task.name),
            "give it a step with no `!`",
        );
    }
}

/// A rule that only watches begins at every first event, so with nothing to stop it, its output grows as their square.
fn endless_watch(task: &Task) -> Option<Diagnostic> {
    let repeats =
        task.automaton.states.iter().zip(0..).any(|(state, number)| state.edges().any(|edge| edge.target == number));
    if !task.only_watches || !repeats || task.is_timed() || !task.unless.is_empty() || !task.absences.is_empty() {
        return None;
    }
    let warning =
        format!("`{}` begins at every first event, and each instance goes on to the end of the session", task.name);
    let hint = "give it `within`, `gap` or `unless`; or for one instance to a run, drop the `&` and give it a layer";
    Some(Diagnostic::warning(warning).hint(hint))
}

fn check_counts(task: &Task, filters: &Filters, report: &mut Report) {
    for measure in task.measures() {
        if let Aggregate::Verbs(verbs) = &measure.aggregate
            && let Some((verb, span)) = verbs.written().first().zip(task.origin.proviso)
            && !task.taken().any(|pattern| filters.get(pattern.filter).may_have_verb(verbs))
        {
            let hint = "`count` takes a verb, a class or a sub-task, and counts the instance's own, not those after `&` or `!`";
            report.error(span, format!("`{}` takes no event with the verb `{verb}`", task.name), hint);
        }
    }
}

fn check_absences(task: &Task, leading: u64, report: &mut Report) {
    let states = &task.automaton.states;
    let reached = || states.iter().flat_map(State::edges).map(|edge| &states[edge.target as usize]);
    let in_force = reached().fold(leading, |bits, state| bits | state.absences);
    let last = reached().flat_map(|state| &state.exits).fold(0, |all, bits| all | bits);
    for (index, &span) in task.origin.absences.iter().enumerate() {
        if in_force >> index & 1 == 0 {
            report.error(
                span,
                "this `!` has no step before or after it, so it forbids nothing",
                "put a step beside it; `&event` marks a moment without owning it",
            );
        } else if last >> index & 1 == 1 && task.within.is_none() {
            let hint = format!("say how long it must hold: `{} within 30s : …`", task.name);
            report.error(span, "this `!` can come last, and nothing says how long it lasts", hint);
        }
    }
}

fn check_bound(task: &Task, own: Span, variables: &[Word], report: &mut Report) {
    let mut bound = task.patterns().fold(0, |bits, pattern| bits | pattern.private);
    for state in &task.automaton.states {
        for edge in state.takes.iter().chain(&state.observes).chain(&state.calls) {
            bound |= edge.marks.forget;
            match &task.steps[edge.step as usize] {
                Step::Take(pattern) | Step::Observe(pattern) => {
                    pattern.joins.iter().for_each(|join| bound |= join.condition.binds())
                }
                Step::Call(call) => bound |= call.variables,
                Step::End(_) => {}
            }
        }
    }
    // An action's objects all stand at its name, and its behavior need not use each.
    let is_unbound = |(index, word): &(usize, &Word)| bound >> index & 1 == 0 && word.span != own;
    for (index, Word { name, span, .. }) in variables.iter().enumerate().filter(is_unbound) {
        let others = variables.iter().enumerate().filter(|(other, _)| *other != index && bound >> other & 1 == 1);
        let known: Vec<String> = others.map(|(_, word)| format!("${}", word.name)).collect();
        let warning = Diagnostic::warning(format!("no step of `{}` binds `${name}`", task.name));
        let otherwise = format!("bind it in a step, as in `verb(actor: ${name})`");
        report.add(*span, warning.suggest(&format!("${name}"), known.iter().map(String::as_str), &otherwise));
    }
}
