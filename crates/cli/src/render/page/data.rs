//! Sessions as the page takes them. The types are in page/src/session.js and reading.js.

use behaviorc_events::{Event, Instance, Name, Reading, Session, field};
use behaviorc_grammar::Grammar;
use behaviorc_lexer::Table;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::render::escape_markup;

/// One session: its summary, and an element that the page parses only when it is opened.
pub(crate) fn element(table: &Table, session: &Session, readings: &[Reading], grammar: &Grammar) -> String {
    let lanes = grammar.lanes().iter().zip(readings);
    let layers: Value =
        lanes.map(|(lane, reading)| json!({ "name": lane.title(), "instances": instances(reading) })).collect();
    // JSON may spell `<` so, and then nothing in it can end its element.
    let text = |value: Value| value.to_string().replace('<', "\\u003c");
    format!(
        "<script type=\"application/json\" data-summary>{}</script>\n\
        <script type=\"application/json\" data-session=\"{}\">{}</script>\n",
        text(summary(table.file(), session, readings)),
        escape_markup(&session.name),
        text(json!({ "session": events(table, session), "layers": layers })),
    )
}

/// A `Summary`: what the list of sessions shows.
pub(crate) fn summary(file: &str, session: &Session, readings: &[Reading]) -> Value {
    let mut tasks = IndexMap::<&Name, usize>::new();
    for instance in readings.iter().flat_map(Reading::instances) {
        *tasks.entry(&instance.task).or_default() += 1;
    }
    let ends = session.events.first().zip(session.events.last()).filter(|_| session.timed);
    json!({
        "name": session.name,
        "file": file,
        "events": session.events.len(),
        "seconds": ends.map(|(first, last)| (last.time - first.time).seconds()),
        "actors": session.events.iter().filter_map(Event::actor).collect::<FxHashSet<_>>().len(),
        "tasks": tasks.iter().map(|(task, count)| json!([task.as_str(), count])).collect::<Value>(),
    })
}

/// A `SessionData`.
pub(crate) fn events(table: &Table, session: &Session) -> Value {
    let standard = [&*field::ACTOR, &*field::OBJECT, &*field::TARGET, &*field::TEXT, &*field::ACT];
    let derived = [&*field::SPEECH, &*field::CONTENT, &*field::REFERENT];
    let event = |(event, &row): (&Event, &usize)| {
        let [actor, object, target, text, act] = standard.map(|field| event.get(field.key()).map_or("", Name::as_str));
        let others = event.fields().iter().filter(|(name, _)| !standard.contains(&name) && !derived.contains(&name));
        let others: Value = others.map(|(name, value)| json!([name.as_str(), value.as_str()])).collect();
        json!([event.time.seconds(), table.line(row), actor, event.action.as_str(), object, target, text, act, others])
    };
    json!({ "timed": session.timed, "events": session.events.iter().zip(&session.rows).map(event).collect::<Value>() })
}

/// An `InstanceData` for each instance.
pub(crate) fn instances(reading: &Reading) -> Value {
    let instance = |(instance, number): (&Instance, usize)| {
        json!({
            "task": instance.task.as_str(),
            "number": number.to_string(),
            "arguments": instance.arguments.iter().map(|own| own.as_ref().map_or("_", Name::as_str)).collect::<Value>(),
            "parent": instance.parent,
            "events": instance.events,
        })
    };
    reading.instances().iter().zip(1..).map(instance).collect()
}
