//! XES (IEEE 1849), the event logs of process mining. A trace is a session.

use behaviorc_diagnostic::{Diagnostic, Place};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::{Table, limits};

/// The standard extensions' keys that are columns of ours.
const STANDARD: [(&str, &str); 3] = [("concept:name", "action"), ("time:timestamp", "time"), ("org:resource", "actor")];

type Cells = Vec<(String, String)>;

#[derive(Default)]
struct Trace {
    attributes: Cells,
    /// Each event's line, the bytes of its tag, and its attributes.
    events: Vec<(usize, std::ops::Range<usize>, Cells)>,
}

pub(super) fn read(text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    // The tag and the key of each element that is open.
    let mut open: Vec<(String, String)> = Vec::new();
    let (mut trace, mut traces, mut line, mut counted_to) = (Trace::default(), 0, 1, 0);
    let (span, cause) = loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let span = start..reader.buffer_position() as usize;
        match event {
            Err(error) => break (span, error.to_string()),
            Ok(Event::Eof) if open.is_empty() => return add(&mut trace, traces + 1, table),
            Ok(Event::Eof) => break (span, format!("`<{}>` is never closed", open[open.len() - 1].0)),
            Ok(Event::Start(_)) if open.len() >= limits::NESTING => {
                break (span, format!("elements are nested more than {} deep", limits::NESTING));
            }
            Ok(Event::Start(tag)) => {
                let name = tag.local_name().as_ref().to_owned();
                let (key, value) = match (attribute(&tag, "key"), attribute(&tag, "value")) {
                    _ if open.is_empty() && name != "log" => {
                        break (span, format!("its root is `<{name}>`, and not `<log>`"));
                    }
                    (Ok(key), Ok(value)) => (key, value),
                    (Err(cause), _) | (_, Err(cause)) => break (span, cause),
                };
                let within = |tag: &str| open.iter().any(|(open, _)| open == tag);
                let path = open
                    .iter()
                    .map(|(_, key)| key.as_str())
                    .chain([key.as_str()])
                    .filter(|key| !key.is_empty())
                    .collect::<Vec<_>>()
                    .join(".");
                match trace.events.last_mut().filter(|_| within("event")) {
                    _ if name == "event" => {
                        line += text.as_bytes()[counted_to..start].iter().filter(|&&byte| byte == b'\n').count();
                        counted_to = start;
                        trace.events.push((line, span, Vec::new()));
                    }
                    Some((.., cells)) if !key.is_empty() => cells.push((path, value)),
                    None if within("trace") && !key.is_empty() => trace.attributes.push((path, value)),
                    _ => {}
                }
                open.push((name, key));
            }
            Ok(Event::End(_)) if open.pop().is_some_and(|(tag, _)| tag == "trace") => {
                traces += 1;
                add(&mut trace, traces, table);
            }
            Ok(_) => {}
        }
    };
    let error =
        Diagnostic::error(format!("this is not an XES log: {cause}")).at(Place::in_text(table.file(), text, span));
    diagnostics.push(error.hint("the traces that end before this were read"));
}

fn attribute(tag: &BytesStart, name: &str) -> Result<String, String> {
    let Some(attribute) = tag.try_get_attribute(name).map_err(|error| error.to_string())? else {
        return Ok(String::new());
    };
    Ok(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?.trim().to_owned())
}

/// Moves a trace's events into `table`. Its own attributes become columns such as `case:region`.
fn add(trace: &mut Trace, number: usize, table: &mut Table) {
    let Trace { attributes, events } = std::mem::take(trace);
    let name = attributes
        .iter()
        .find(|(key, name)| key == STANDARD[0].0 && !name.is_empty())
        .map_or(format!("trace {number}"), |(_, name)| name.clone());
    let shared: Cells = attributes
        .into_iter()
        .filter(|(key, _)| key != STANDARD[0].0)
        .map(|(key, value)| (format!("case:{key}"), value))
        .collect();
    for (line, span, mut cells) in events {
        table.add_row(line, span);
        table.add_named("session", &name);
        cells.sort_by_key(|(key, _)| STANDARD.iter().all(|(standard, _)| standard != key));
        for (key, value) in cells.iter().chain(&shared) {
            let column =
                STANDARD.iter().find(|(standard, _)| standard == key).map_or(key.as_str(), |(_, column)| column);
            // An attribute that is named like one of the standard columns, or that is in a list, may come twice.
            let is_filled = |column: &str| table.cell(table.row_count() - 1, table.column(column)).is_some();
            let free = [column.to_owned(), format!("log.{column}")].into_iter().find(|column| !is_filled(column));
            free.into_iter().for_each(|column| table.add_named(&column, value));
        }
    }
}
