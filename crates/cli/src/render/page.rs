//! The timeline: one page that needs nothing from the network. Its source is in `page/`.

use behaviorc_events::{Name, Reading, Session, field};
use behaviorc_grammar::Grammar;
use behaviorc_lexer::Table;
use serde_json::{Value, json};

const HTML: &str = include_str!("../../page/index.html");
const STYLE: &str = include_str!("../../page/timeline.css");

/// Plain scripts that share one scope, so that no bundler is needed.
const VIEWER: [&str; 5] = [
    include_str!("../../page/model.js"),
    include_str!("../../page/layout.js"),
    include_str!("../../page/drawing.js"),
    include_str!("../../page/timeline.js"),
    include_str!("../../page/controls.js"),
];

/// What a page is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// Showing the sessions that are written into it.
    Viewing,
    /// Editing the sessions that a server has.
    Annotating,
}

/// The page before its sessions, and after them.
pub(crate) fn frame(purpose: Purpose) -> (String, String) {
    let (own, connect) = match purpose {
        Purpose::Viewing => (vec![include_str!("../../page/viewer.js")], "'none'"),
        Purpose::Annotating => {
            (vec![include_str!("../../page/edits.js"), include_str!("../../page/editor.js")], "'self'")
        }
    };
    let (before, after) = HTML.split_once("<!-- sessions -->").unwrap_or((HTML, ""));
    (
        before.replace("/* style */", STYLE).replace("{connect}", connect),
        after.replace("/* script */", &[&VIEWER[..], &own].concat().concat()),
    )
}

/// A session, and after it each other lane that has instances, as a session of its own.
pub(crate) fn elements(table: &Table, session: &Session, readings: &[Reading], grammar: &Grammar) -> String {
    let mut html = element(table, session, &readings[0]);
    for (lane, reading) in grammar.lanes().iter().zip(readings).filter(|(_, reading)| !reading.instances().is_empty()) {
        if let Some(title) = lane.title() {
            let (session, reading) = excerpt(format!("{}: {title}", session.name), session, reading);
            html += &element(table, &session, &reading);
        }
    }
    html
}

/// The events that are in the instances of `reading`. One that several of them watch has a copy for each.
fn excerpt(name: String, session: &Session, reading: &Reading) -> (Session, Reading) {
    let (mut instances, mut members) = (reading.instances().to_vec(), Vec::new());
    for (index, instance) in instances.iter_mut().enumerate() {
        members.extend(instance.events.drain(..).map(|position| (position, index)));
        (instance.first, instance.last) = (usize::MAX, 0);
    }
    members.sort_unstable();
    let mut part = Session { name, timed: session.timed, ..Session::default() };
    for (position, index) in members {
        instances[index].events.push(part.events.len());
        part.events.push(session.events[position].clone());
        part.rows.push(session.rows[position]);
    }
    (part, Reading::new(instances))
}

/// One session, as an element that the page parses only when it is picked.
fn element(table: &Table, session: &Session, reading: &Reading) -> String {
    // JSON may spell `<` so, and then nothing in it can end the element.
    let json = data(table, session, reading).to_string().replace('<', "\\u003c");
    format!(
        "<script type=\"application/json\" data-session=\"{}\">{json}</script>\n",
        super::escape_markup(&session.name)
    )
}

/// The `SessionData` of page/model.js.
pub(crate) fn data(table: &Table, session: &Session, reading: &Reading) -> Value {
    let standard = [&*field::ACTOR, &*field::OBJECT, &*field::TARGET, &*field::TEXT, &*field::ACT];
    let derived = [&*field::SPEECH, &*field::CONTENT, &*field::REFERENT];
    let event = |(event, &row): (&behaviorc_events::Event, &usize)| {
        let [actor, object, target, text, act] = standard.map(|field| event.get(field.key()).map_or("", Name::as_str));
        let others = event
            .fields()
            .iter()
            .filter(|(name, _)| !standard.contains(&name) && !derived.contains(&name))
            .map(|(name, value)| json!([name.as_str(), value.as_str()]));
        json!([
            event.time.seconds(),
            table.line(row),
            actor,
            event.action.as_str(),
            object,
            target,
            text,
            act,
            others.collect::<Value>()
        ])
    };
    let instance = |(instance, number): (&behaviorc_events::Instance, usize)| {
        let arguments: Value =
            instance.arguments.iter().map(|value| value.as_ref().map_or("_", Name::as_str)).collect();
        json!({ "task": instance.task.as_str(), "number": number.to_string(), "arguments": arguments, "parent": instance.parent, "events": instance.events })
    };
    json!({
        "name": session.name,
        "timed": session.timed,
        "events": session.events.iter().zip(&session.rows).map(event).collect::<Value>(),
        "instances": reading.instances().iter().zip(1..).map(instance).collect::<Value>(),
        "unknown": [],
    })
}
