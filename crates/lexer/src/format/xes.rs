//! XES (IEEE 1849), the event logs of process mining. A trace is a session.

use behaviorc_diagnostic::{Diagnostic, Place};
use indexmap::IndexMap;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::mapping::XES_NAMES;
use crate::members::{one_or_list, spell_list};
use crate::{SessionNames, Table, limits};

const CONCEPT_NAME: &str = "concept:name";

/// By their keys, each after those of the attributes around it.
type Attributes = IndexMap<String, Values>;

/// A key that comes again makes a list too.
#[derive(Default)]
struct Values {
    all: Vec<String>,
    is_list: bool,
}

struct Element {
    tag: String,
    key: String,
}

#[derive(Default)]
struct Traces {
    present: Trace,
    count: usize,
    names: SessionNames,
}

#[derive(Default)]
struct Trace {
    attributes: Attributes,
    /// Each event's line, the bytes of its tag, and its attributes.
    events: Vec<(usize, std::ops::Range<usize>, Attributes)>,
}

pub(super) fn read(text: &str, table: &mut Table, diagnostics: &mut Vec<Diagnostic>) {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    let (mut traces, mut line, mut counted_to) = (Traces::default(), 1, 0);
    let (span, cause) = loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event();
        let span = start..reader.buffer_position() as usize;
        match event {
            Err(error) => break (span, error.to_string()),
            Ok(Event::Eof) if open.is_empty() => return traces.end(table),
            Ok(Event::Eof) => break (span, format!("`<{}>` is never closed", open[open.len() - 1].tag)),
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
                let within = |tag: &str| open.iter().any(|element| element.tag == tag);
                let trace = &mut traces.present;
                match trace.events.last_mut().filter(|_| within("event")) {
                    _ if name == "event" => {
                        line += text.as_bytes()[counted_to..start].iter().filter(|&&byte| byte == b'\n').count();
                        counted_to = start;
                        trace.events.push((line, span, Attributes::new()));
                    }
                    Some((.., attributes)) => add(&open, &name, &key, value, attributes),
                    None if within("trace") => add(&open, &name, &key, value, &mut trace.attributes),
                    None => {}
                }
                open.push(Element { tag: name, key });
            }
            Ok(Event::End(_)) if open.pop().is_some_and(|element| element.tag == "trace") => traces.end(table),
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

impl Traces {
    /// Moves the present trace's events into `table`. Its own attributes become columns such as `case:region`.
    fn end(&mut self, table: &mut Table) {
        let Trace { mut attributes, events } = std::mem::take(&mut self.present);
        self.count += 1;
        let name = attributes.shift_remove(CONCEPT_NAME).map(Values::into_cell).filter(|name| !name.is_empty());
        let name = self.names.unique(&name.unwrap_or_else(|| format!("trace {}", self.count)));
        let shared: Vec<_> =
            attributes.into_iter().map(|(key, values)| (format!("case:{key}"), values.into_cell())).collect();
        for (line, span, mut attributes) in events {
            table.add_row(line, span);
            table.add_named("session", &name);
            let field_of = |key: &str| XES_NAMES[..3].iter().find(|(_, name)| *name == key).map(|&(field, _)| field);
            attributes.sort_by_cached_key(|key, _| field_of(key).is_none());
            let own: Vec<_> = attributes.into_iter().map(|(key, values)| (key, values.into_cell())).collect();
            for (key, cell) in own.iter().chain(&shared) {
                let column = field_of(key).unwrap_or(key);
                // An attribute may be named like one of the standard columns.
                if !table.add_unless_filled(column, cell) {
                    table.add_unless_filled(&format!("log.{column}"), cell);
                }
            }
        }
    }
}

/// Adds an attribute that is inside the `open` elements. If it is a member of a list, it is added to that too.
fn add(open: &[Element], tag: &str, key: &str, value: String, attributes: &mut Attributes) {
    let path = |elements: &[Element], last: &str| {
        let keys = elements.iter().map(|element| element.key.as_str()).chain([last]);
        keys.filter(|key| !key.is_empty()).collect::<Vec<_>>().join(".")
    };
    let parent = open.iter().rposition(|element| element.tag != "values");
    if let Some(list) = parent.filter(|&parent| open[parent].tag == "list" && !value.is_empty()) {
        attributes.entry(path(&open[..=list], "")).or_default().all.push(value.clone());
    }
    if !key.is_empty() {
        let values = attributes.entry(path(open, key)).or_default();
        values.is_list |= tag == "list";
        values.all.extend(Some(value).filter(|value| !value.is_empty()));
    }
}

impl Values {
    fn into_cell(self) -> String {
        if self.is_list && !self.all.is_empty() { spell_list(self.all) } else { one_or_list(self.all) }
    }
}
