//! What a live recognizer reports, as plain objects.

use std::collections::BTreeMap;

use pyo3::prelude::*;

/// Something that has happened to one occurrence of a task.
#[pyclass(frozen, get_all, module = "behaviorc")]
pub(crate) struct Update {
    change: &'static str,
    is_final: bool,
    id: u64,
    task: String,
    layer: Option<String>,
    arguments: Vec<Option<String>>,
    events: Vec<usize>,
    children: Vec<u64>,
    reason: Option<&'static str>,
}

impl From<behaviorc::Update> for Update {
    fn from(update: behaviorc::Update) -> Self {
        Self {
            change: update.change().word(),
            is_final: update.is_final(),
            id: update.id(),
            task: update.task().to_owned(),
            layer: update.layer().map(str::to_owned),
            arguments: owned(update.arguments()),
            events: update.events().to_vec(),
            children: update.children().to_vec(),
            reason: update.reason().map(behaviorc::Reason::word),
        }
    }
}

#[pymethods]
impl Update {
    fn __repr__(&self) -> String {
        format!("<Update {} {}>", call(&self.task, &self.arguments), self.change)
    }
}

/// One occurrence of a task in a reading.
#[pyclass(frozen, get_all, module = "behaviorc")]
pub(crate) struct Task {
    id: u64,
    name: String,
    layer: Option<String>,
    arguments: Vec<Option<String>>,
    is_finished: bool,
    events: Vec<usize>,
    parent: Option<u64>,
}

impl From<behaviorc::Task<'_>> for Task {
    fn from(task: behaviorc::Task) -> Self {
        Self {
            id: task.id(),
            name: task.name().to_owned(),
            layer: task.layer().map(str::to_owned),
            arguments: owned(task.arguments()),
            is_finished: task.is_finished(),
            events: task.events().to_vec(),
            parent: task.parent().map(|parent| parent.id()),
        }
    }
}

#[pymethods]
impl Task {
    fn __repr__(&self) -> String {
        format!("<Task {}>", call(&self.name, &self.arguments))
    }
}

/// A task that a player may be attempting.
#[pyclass(frozen, get_all, module = "behaviorc")]
pub(crate) struct Goal {
    id: u64,
    name: String,
    layer: Option<String>,
    arguments: Vec<Option<String>>,
    actor: Option<String>,
    probability: f64,
    progress: f64,
    is_finished: bool,
    deadline: Option<f64>,
    next_steps: Vec<NextStep>,
}

impl From<behaviorc::Goal<'_>> for Goal {
    fn from(goal: behaviorc::Goal) -> Self {
        Self {
            id: goal.id(),
            name: goal.name().to_owned(),
            layer: goal.layer().map(str::to_owned),
            arguments: owned(goal.arguments()),
            actor: goal.actor().map(str::to_owned),
            probability: goal.probability(),
            progress: goal.progress(),
            is_finished: goal.is_finished(),
            deadline: goal.deadline(),
            next_steps: goal.next_steps().map(NextStep::from).collect(),
        }
    }
}

#[pymethods]
impl Goal {
    fn __repr__(&self) -> String {
        format!("<Goal {} {:.3}>", call(&self.name, &self.arguments), self.probability)
    }
}

/// An event that could come next in a goal.
#[pyclass(frozen, get_all, skip_from_py_object, module = "behaviorc")]
#[derive(Clone)]
pub(crate) struct NextStep {
    action: String,
    fields: BTreeMap<String, String>,
    pattern: String,
    probability: f64,
    deadline: Option<f64>,
}

impl From<behaviorc::NextStep<'_>> for NextStep {
    fn from(step: behaviorc::NextStep) -> Self {
        let fields = step.demands().filter_map(|demand| Some((demand.field().to_owned(), demand.value()?.to_owned())));
        Self {
            action: step.action().to_owned(),
            fields: fields.collect(),
            pattern: step.to_string(),
            probability: step.probability(),
            deadline: step.deadline(),
        }
    }
}

#[pymethods]
impl NextStep {
    fn __repr__(&self) -> String {
        format!("<NextStep {} {:.3}>", self.pattern, self.probability)
    }
}

fn owned<'a>(values: impl Iterator<Item = Option<&'a str>>) -> Vec<Option<String>> {
    values.map(|value| value.map(str::to_owned)).collect()
}

/// As in `fight(ann, _)`.
fn call(task: &str, arguments: &[Option<String>]) -> String {
    format!("{task}({})", Vec::from_iter(arguments.iter().map(|value| value.as_deref().unwrap_or("_"))).join(", "))
}
