//! Orkin's compiled log: for each event a token, a time code, a task instance and a description.

use std::fmt::Write;

use behaviorc_diagnostic::counted;
use behaviorc_events::{Name, Reading, Session};
use behaviorc_grammar::Grammar;
use behaviorc_lexer::{Lexicon, Token};

use crate::console::printable;

/// The format has one instance for an event, so it shows the main layer. A last line for each other says what it lacks.
pub(crate) fn session(
    session: &Session,
    readings: &[Reading],
    grammar: &Grammar,
    lexicon: &mut Lexicon,
    out: &mut String,
) {
    let reading = &readings[0];
    _ = writeln!(out, "session {}", printable(&session.name));
    for (instance, number) in reading.instances().iter().zip(1..) {
        let parent = instance.parent.map_or(String::new(), |parent| format!(" in {}", parent + 1));
        _ = writeln!(out, "task {number} {}{parent}", printable(instance.task.as_str()));
    }
    for (event, owner) in session.events.iter().zip(reading.owners(session.events.len())) {
        let description = event.text().map(|text| format!("\"{text}\"")).unwrap_or_else(|| {
            let words = [event.actor(), Some(&event.action), event.object(), event.target()];
            words.into_iter().flatten().map(Name::kind_str).collect::<Vec<_>>().join(" ").replace('_', " ")
        });
        let token = lexicon.intern(Token::of(event));
        _ = writeln!(out, "{token} {} {} {}", event.time, owner.map_or(0, |owner| owner + 1), printable(&description));
    }
    for (title, reading) in
        grammar.lanes().iter().zip(readings).filter_map(|(lane, reading)| Some((lane.title()?, reading)))
    {
        _ = writeln!(out, "not shown: {}, {}", printable(&title), counted(reading.instances().len(), "task"));
    }
}
