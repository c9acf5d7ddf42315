//! Goals and next steps, as JSON and as cells.

use behaviorc_answers::Kind;
use behaviorc_events::{Name, Time};
use behaviorc_grammar::Grammar;
use behaviorc_recognizer::{Goal, NextStep, Question};
use serde_json::{Value, json};

/// The columns of [`cells`].
pub(crate) const COLUMNS: [(&str, Kind); 8] = [
    ("task", Kind::Text),
    ("arguments", Kind::Text),
    ("probability", Kind::Number),
    ("progress", Kind::Number),
    ("next", Kind::Text),
    ("deadline", Kind::Number),
    ("assumed", Kind::Text),
    ("layer", Kind::Text),
];

/// With its likeliest next `steps`.
pub(crate) fn cells(goal: &Goal, steps: usize, grammar: &Grammar) -> Vec<String> {
    let task = grammar.task(goal.task);
    let step = |step: &NextStep| format!("{} {:.3}", step.want(grammar), step.probability);
    vec![
        task.name.to_string(),
        goal.arguments.iter().map(|value| value.as_ref().map_or("_", Name::as_str)).collect::<Vec<_>>().join(" "),
        format!("{:.3}", goal.probability),
        // Rounding must not make it look finished.
        format!("{:.2}", if goal.is_finished { goal.progress } else { goal.progress.min(0.99) }),
        goal.next.iter().take(steps).map(step).collect::<Vec<_>>().join("; "),
        goal.deadline.map(|deadline| deadline.to_string()).unwrap_or_default(),
        goal.spell_assumed(grammar).join("; "),
        grammar.layer_of(task).map(Name::to_string).unwrap_or_default(),
    ]
}

pub(crate) fn goal(goal: &Goal, grammar: &Grammar) -> Value {
    let task = grammar.task(goal.task);
    without_blanks(json!({
        "id": goal.id,
        "task": task.name.as_str(),
        "layer": grammar.layer_of(task).map(Name::as_str),
        "arguments": names(&goal.arguments),
        "actor": goal.actor.as_ref().map(Name::as_str),
        "probability": rounded(goal.probability),
        "progress": rounded(goal.progress),
        "finished": goal.is_finished,
        "deadline": goal.deadline.map(Time::seconds),
        "assumed": goal.spell_assumed(grammar),
        "next": goal.next.iter().map(|step| next_step(step, grammar)).collect::<Value>(),
    }))
}

pub(crate) fn next_step(step: &NextStep, grammar: &Grammar) -> Value {
    let want = step.want(grammar);
    let demand = |demand: &behaviorc_grammar::Demand| {
        let value = demand.value.as_ref().map(Name::as_str);
        without_blanks(json!({ "field": demand.field.as_str(), "value": value, "test": demand.to_string() }))
    };
    let question = |question: &Question| json!({ "guard": question.guard.as_str(), "arguments": names(&question.arguments), "expected": question.expected });
    without_blanks(json!({
        "action": want.name.as_str(),
        "demands": want.demands.iter().map(demand).collect::<Value>(),
        "guards": step.questions(grammar).iter().map(question).collect::<Value>(),
        "watched": Some(true).filter(|_| step.is_watched(grammar)),
        "task": grammar.task(step.task).name.as_str(),
        "deadline": step.deadline.map(Time::seconds),
        "probability": rounded(step.probability),
    }))
}

fn names(values: &[Option<Name>]) -> Value {
    values.iter().map(|value| value.as_ref().map(Name::as_str)).collect()
}

fn rounded(share: f64) -> f64 {
    (share * 1e3).round() / 1e3
}

/// An object without its nulls and its empty lists.
fn without_blanks(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    }
    object
}
