//! JSON Lines: each session as one object, with its trees nested.

use behaviorc_events::{Name, Reading, Session, Time, left_over};
use behaviorc_grammar::Grammar;
use behaviorc_lexer::Table;
use serde_json::{Map, Value, json};

/// `readings` has one for each lane of `grammar`.
pub(crate) fn session(table: &Table, session: &Session, readings: &[Reading], grammar: &Grammar, out: &mut String) {
    let writer = |reading| Writer { table, session, reading, grammar };
    let tasks = readings.iter().flat_map(|reading| reading.roots().map(|root| writer(reading).instance(root)));
    let noise =
        left_over(readings, session.events.len()).into_iter().map(|position| writer(&readings[0]).event(position));
    let object = json!({
        "file": table.file(),
        "session": session.name,
        "tasks": tasks.collect::<Value>(),
        "noise": noise.collect::<Value>(),
    });
    out.push_str(&object.to_string());
    out.push('\n');
}

struct Writer<'a> {
    table: &'a Table,
    session: &'a Session,
    reading: &'a Reading,
    grammar: &'a Grammar,
}

impl Writer<'_> {
    fn instance(&self, index: usize) -> Value {
        let instance = &self.reading.instances()[index];
        let task = self.grammar.task_named(&instance.task).map(|id| self.grammar.task(id));
        let mut object = json!({
            "task": instance.task.as_str(),
            "id": index + 1,
            "arguments": instance.arguments.iter().map(|value| value.as_ref().map(Name::as_str)).collect::<Value>(),
            "start": self.time(instance.first),
            "end": self.time(instance.last),
            "events": instance.events.iter().map(|&position| self.event(position)).collect::<Value>(),
            "tasks": instance.children.iter().map(|&child| self.instance(child)).collect::<Value>(),
            "parameters": task.into_iter().flat_map(|task| task.parameter_names()).map(Name::as_str).collect::<Value>(),
        });
        if let Some(layer) = task.and_then(|task| self.grammar.layer_of(task)) {
            object["layer"] = layer.as_str().into();
        }
        if !instance.assumed.is_empty() {
            object["assumed"] = instance.assumed.clone().into();
        }
        if task.is_some_and(|task| task.only_watches) {
            object["watched"] = true.into();
        }
        object
    }

    fn event(&self, position: usize) -> Value {
        let event = &self.session.events[position];
        let fields: Map<_, _> =
            event.fields().iter().map(|(name, value)| (name.as_str().to_lowercase(), value.as_str().into())).collect();
        json!({
            "line": self.table.line(self.session.rows[position]),
            "time": self.time(position),
            "action": event.action.as_str(),
            "fields": fields,
        })
    }

    fn time(&self, position: usize) -> Option<f64> {
        Some(self.session.events[position].time).filter(|_| self.session.timed).map(Time::seconds)
    }
}
