//! JSON Lines: each session as one object, with its trees nested.

use behaviorc_events::{Name, Reading, Session, Time};
use behaviorc_lexer::Table;
use serde_json::{Map, Value, json};

pub(crate) fn session(table: &Table, session: &Session, reading: &Reading, out: &mut String) {
    let writer = Writer { table, session, reading };
    let owners = reading.owners(session.events.len());
    let noise = (0..session.events.len()).filter(|&position| owners[position].is_none());
    let object = json!({
        "file": table.file(),
        "session": session.name,
        "tasks": reading.roots().map(|root| writer.instance(root)).collect::<Value>(),
        "noise": noise.map(|position| writer.event(position)).collect::<Value>(),
    });
    out.push_str(&object.to_string());
    out.push('\n');
}

struct Writer<'a> {
    table: &'a Table,
    session: &'a Session,
    reading: &'a Reading,
}

impl Writer<'_> {
    fn instance(&self, index: usize) -> Value {
        let instance = &self.reading.instances()[index];
        json!({
            "task": instance.task.as_str(),
            "id": index + 1,
            "arguments": instance.arguments.iter().map(|value| value.as_ref().map(Name::as_str)).collect::<Value>(),
            "start": self.time(instance.first),
            "end": self.time(instance.last),
            "events": instance.events.iter().map(|&position| self.event(position)).collect::<Value>(),
            "tasks": instance.children.iter().map(|&child| self.instance(child)).collect::<Value>(),
        })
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
